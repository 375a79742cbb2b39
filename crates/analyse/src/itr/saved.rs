//! A rule as a file. It holds what is needed to advise a new patient, and nothing of the fitted
//! patients but each covariate's range, levels or knots.

use serde::{Deserialize, Serialize};
use survlab_core::{Column, Covariates, Frame};
use survlab_estimate::additive::{Additive, Curve, Product};
use survlab_estimate::itr::{ArmChoice, ArmsRule, ExpectedGain};
use survlab_io::{DataTable, MissingCode, TableColumn};

use super::patients::ItrPatients;
use crate::read::coding::{Coded, Coding};
use crate::read::cohort::places;

/// The rule's name in an `--out` folder.
pub const RULE_FILE: &str = "rule.json";

const KIND: &str = "survlab treatment rule";
/// The format of a linear rule.
const LINEAR_FORMAT: u64 = 1;
/// The format of a rule with curves, which a reader of linear rules would misread.
const CURVED_FORMAT: u64 = 2;
/// The format of a rule with terms such as splines or products, which earlier readers do not know.
const TERMS_FORMAT: u64 = 3;
/// The format of a rule among three or more arms.
const ARMS_FORMAT: u64 = 4;

/// Treat when the intercept plus the sum of each coefficient times its covariate, with any
/// curves and products, is positive. A rule among several arms has `pairs` instead.
#[derive(Debug, Serialize, Deserialize)]
pub struct SavedRule {
    /// The method that fitted the rule.
    pub method: String,
    /// The treatment's column.
    pub treatment: String,
    /// The treatment column's values for the controls and for the treated, or for each of several arms.
    pub arms: Vec<String>,
    pub(super) id: Option<String>,
    pub(super) covariates: Coding,
    /// The formulas of the covariates that are computed from other columns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) formulas: Vec<String>,
    /// The fit's `--missing`, which holds for new patients too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) missing: Vec<MissingCode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) intercept: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) coefficients: Vec<Coefficient>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) curves: Vec<Curve>,
    /// The products of pairs of covariates, in a curved rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) products: Option<Vec<Product>>,
    /// Each patient's gain from treatment. It changes no decision, so a reader that does not know it
    /// reads the rule rightly, and it needs no format of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) expected_gain: Option<ExpectedGain>,
    /// For three or more arms, the comparison of each pair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) pairs: Option<ArmsRule>,
    /// Reasons to doubt the rule, which `predict` repeats.
    pub cautions: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Coefficient {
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
    /// The saved form of a rule that was fitted to these `patients`, still without its index.
    pub(super) fn without_index(
        patients: &ItrPatients<'_>,
        method: &str,
        cautions: Vec<String>,
    ) -> Self {
        let table = patients.cohort.table;
        Self {
            method: method.into(),
            treatment: patients.treatment.name().into(),
            arms: patients.arms.clone(),
            id: patients.id.map(|id| id.name().into()),
            covariates: patients.coding.clone(),
            formulas: crate::read::coding::formulas(&patients.coding, table),
            missing: table.missing_codes().to_vec(),
            intercept: None,
            coefficients: Vec::new(),
            curves: Vec::new(),
            products: None,
            expected_gain: None,
            pairs: None,
            cautions,
        }
    }

    /// The text of `rule.json`.
    pub fn to_json(&self) -> String {
        let versioned = Versioned {
            kind: KIND,
            format: self.format(),
            rule: self,
        };
        format!("{:#}\n", serde_json::json!(versioned))
    }

    /// The earliest format that can hold this rule.
    fn format(&self) -> u64 {
        let is_plain =
            |coded: &Coded| matches!(coded, Coded::Number { .. } | Coded::Category { .. });
        match (
            self.covariates.0.iter().all(is_plain),
            self.curves.is_empty(),
        ) {
            _ if self.pairs.is_some() => ARMS_FORMAT,
            (false, _) => TERMS_FORMAT,
            (true, false) => CURVED_FORMAT,
            (true, true) => LINEAR_FORMAT,
        }
    }

    /// The rule in the text of a `rule.json`.
    ///
    /// # Errors
    /// If it is no rule, is damaged, or has a later format.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}');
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
        if (LINEAR_FORMAT..=ARMS_FORMAT).all(|format| json["format"] != format) {
            return Err(format!(
                "the rule has format {}, and this survlab reads formats 1 to {ARMS_FORMAT}; use the version \
                 that wrote it, or fit it again",
                json["format"]
            ));
        }
        let rule: Self =
            serde_json::from_str(text).map_err(|error| format!("the rule is damaged: {error}"))?;
        let is_whole = match &rule.pairs {
            Some(pairs) => {
                let (arms, terms) = (u8::try_from(rule.arms.len()), rule.covariates.names().len());
                json["format"] == ARMS_FORMAT
                    && arms.is_ok_and(|arms| arms > 2 && pairs.fits(arms, terms))
            }
            None if rule.intercept.is_none() => {
                return Err("the rule is damaged: missing field `intercept`".into());
            }
            None => rule.arms.len() == 2,
        };
        if !is_whole {
            return Err(
                "the rule is damaged: it lacks a whole index for each pair of its arms".into(),
            );
        }
        if rule.pairs.is_some() {
            return Ok(rule);
        }
        let names = rule.coefficients.iter().map(|term| &term.name);
        if !names.eq(&rule.covariates.names()) {
            return Err(
                "the rule is damaged: its coefficients are not those of its covariates".into(),
            );
        }
        let is_whole =
            rule.curves.is_empty() == rule.products.is_none() && rule.function().is_whole();
        if json["format"] != rule.format() || !is_whole {
            return Err("the rule is damaged: its curves do not fit its covariates".into());
        }
        let fits = |gain: &ExpectedGain| {
            let terms = gain.function.coefficients.len();
            gain.horizon > 0.0 && terms == rule.coefficients.len() + 1 && gain.function.is_whole()
        };
        if !rule.expected_gain.iter().all(fits) {
            return Err(
                "the rule is damaged: its expected gain does not fit its covariates".into(),
            );
        }
        Ok(rule)
    }

    /// The rule's index: positive means treat.
    pub(super) fn function(&self) -> Additive {
        let slopes = self.coefficients.iter().map(|term| term.value);
        Additive {
            coefficients: self.intercept.into_iter().chain(slopes).collect(),
            curves: self.curves.clone(),
            products: self.products.clone().unwrap_or_default(),
        }
    }

    /// The number of these rows to which the rule gives each arm.
    pub(super) fn counts(&self, covariates: &Covariates) -> Vec<usize> {
        let arms = match &self.pairs {
            Some(pairs) => pairs.decide(covariates),
            None => Vec::from_iter(
                self.function()
                    .at(covariates)
                    .iter()
                    .map(|&z| u8::from(z > 0.0)),
            ),
        };
        let mut counts = vec![0; self.arms.len()];
        for arm in arms {
            counts[usize::from(arm)] += 1;
        }
        counts
    }

    /// The advice for the table's `rows`. `covariates` are those of the rows `complete`, in any
    /// order, and the other rows get none.
    pub(super) fn recommendations(
        &self,
        table: &DataTable,
        id: Option<TableColumn<'_>>,
        rows: &[usize],
        (complete, covariates): (&[usize], &Covariates),
    ) -> Frame {
        let on_rows = |values: Vec<f64>| {
            let mut of_table = vec![f64::NAN; table.rows()];
            for (&row, value) in complete.iter().zip(values) {
                of_table[row] = value;
            }
            Vec::from_iter(rows.iter().map(|&row| of_table[row]))
        };
        let mut frame = places(table, rows);
        if let Some(id) = id {
            let ids = rows.iter().map(|&row| Some(id.written(row).into_owned()));
            frame.set("id", Column::Text(ids.collect()));
        }
        if let Some(pairs) = &self.pairs {
            let choices = pairs.choose(covariates);
            let labels = |arm: fn(&ArmChoice) -> u8| {
                let numbers = on_rows(choices.iter().map(|choice| arm(choice).into()).collect());
                let label =
                    |&number: &f64| (!number.is_nan()).then(|| self.arms[number as usize].clone());
                Column::Text(numbers.iter().map(label).collect())
            };
            frame.set("recommended", labels(|choice| choice.arm));
            frame.set("runner_up", labels(|choice| choice.runner_up));
            frame.set(
                "index",
                on_rows(choices.iter().map(|choice| choice.index).collect()),
            );
            if let Some(gains) = pairs.expected_gains(covariates, &choices) {
                frame.set("expected_gain", on_rows(gains));
            }
            return frame;
        }
        let index = on_rows(self.function().at(covariates));
        let treat = index.iter().map(|&z| (!z.is_nan()).then_some(z > 0.0));
        let label = |treat: bool| self.arms[usize::from(treat)].clone();
        let labels = treat.clone().map(|treat| treat.map(label));
        frame.set("recommended", Column::Text(labels.collect()));
        let flags = treat.map(|treat| treat.map_or(f64::NAN, f64::from));
        frame.set("treat", flags.collect::<Vec<f64>>());
        frame.set("index", index);
        if let Some(gain) = &self.expected_gain {
            frame.set("expected_gain", on_rows(gain.at(covariates)));
        }
        frame
    }
}
