//! A rule as a file: all that it takes to advise a new patient, and nothing of the old ones
//! but each covariate's range or levels.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};
use survlab_core::{Column, Covariates, Frame};
use survlab_io::{Table, TableColumn};

use crate::error::Error;
use crate::fit::coding::Coding;
use crate::fit::selection::places;

/// The rule's name in an `--out` folder.
pub const RULE_FILE: &str = "rule.json";

const KIND: &str = "survlab treatment rule";
/// Raise this when an older program would misread the file.
const FORMAT: u64 = 1;
/// No rule comes near this size.
const MOST_BYTES: u64 = 1 << 24;

/// Treat when the intercept plus the sum of each coefficient times its covariate is positive.
#[derive(Debug, Serialize, Deserialize)]
pub struct SavedRule {
    pub method: String,
    pub treatment: String,
    /// The treatment column's values for the controls and for the treated.
    pub arms: [String; 2],
    pub id: Option<String>,
    pub covariates: Coding,
    pub intercept: f64,
    pub coefficients: Vec<Coefficient>,
    /// Reasons to doubt the rule, which travel with it.
    pub cautions: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Coefficient {
    pub name: String,
    pub value: f64,
}

#[derive(Serialize)]
struct Versioned<'a> {
    kind: &'static str,
    format: u64,
    #[serde(flatten)]
    rule: &'a SavedRule,
}

impl SavedRule {
    pub fn to_json(&self) -> String {
        let versioned = Versioned {
            kind: KIND,
            format: FORMAT,
            rule: self,
        };
        format!("{:#}\n", serde_json::json!(versioned))
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        let name = path.display();
        let mut text = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MOST_BYTES).read_to_end(&mut text))
            .map_err(|error| Error::Input(format!("cannot read {name}: {error}")))?;
        let text = String::from_utf8_lossy(&text);
        Self::parse(text.trim_start_matches('\u{feff}'))
            .map_err(|problem| Error::Input(format!("{name}: {problem}")))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let not_a_rule = |cause: String| {
            format!(
                "this is not a saved rule{cause}; `survlab fit itr --out DIR` writes one to DIR/{RULE_FILE}"
            )
        };
        let json: serde_json::Value =
            serde_json::from_str(text).map_err(|error| not_a_rule(format!(" ({error})")))?;
        if json["kind"] != KIND {
            return Err(not_a_rule(String::new()));
        }
        if json["format"] != FORMAT {
            return Err(format!(
                "the rule has format {}, and this survlab reads format {FORMAT}; use the version \
                 that wrote it, or fit it again",
                json["format"]
            ));
        }
        let rule: Self =
            serde_json::from_str(text).map_err(|error| format!("the rule is damaged: {error}"))?;
        let names = rule.coefficients.iter().map(|term| &term.name);
        if !names.eq(&rule.covariates.names()) {
            return Err(
                "the rule is damaged: its coefficients are not those of its covariates".into(),
            );
        }
        Ok(rule)
    }

    /// The rule's index for each row: positive means treat.
    pub fn index(&self, covariates: &Covariates) -> Vec<f64> {
        let slopes: Vec<f64> = self.coefficients.iter().map(|term| term.value).collect();
        let sums = covariates.linear_predictor(&slopes).into_iter();
        sums.map(|sum| self.intercept + sum).collect()
    }

    /// The advice for the table's `rows`, from each one's index; none where that is NaN.
    pub fn recommendations(
        &self,
        table: &Table,
        id: Option<TableColumn<'_>>,
        rows: &[usize],
        index: Vec<f64>,
    ) -> Frame {
        let mut frame = places(table, rows);
        if let Some(id) = id {
            let ids = rows.iter().map(|&row| Some(id.written(row).into_owned()));
            frame.set("id", Column::Text(ids.collect()));
        }
        let treat = index.iter().map(|&z| (!z.is_nan()).then_some(z > 0.0));
        let label = |treat: bool| self.arms[usize::from(treat)].clone();
        let labels = treat.clone().map(|treat| treat.map(label));
        frame.set("recommended", Column::Text(labels.collect()));
        let flags = treat.map(|treat| treat.map_or(f64::NAN, f64::from));
        frame.set("treat", flags.collect::<Vec<f64>>());
        frame.set("index", index);
        frame
    }
}
