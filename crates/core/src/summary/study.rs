//! The summary of a whole study, by scenario, method and estimand.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Digest, Figure, Measure, Solved, View};
use crate::options::OptionError;
use crate::{Alternative, Choice, suggest};

/// The value of a factor in one scenario.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Level {
    /// A count.
    Integer(i64),
    /// Any other number.
    Number(f64),
    /// A formula, a choice or a list, as written.
    Text(String),
    /// The factor is not set in this scenario.
    Unset,
}

impl Level {
    /// The level as a number, if it is one.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(count) => Some(count as f64),
            Self::Number(value) => Some(value),
            Self::Text(_) | Self::Unset => None,
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(count) => count.fmt(out),
            Self::Number(value) => value.fmt(out),
            Self::Text(text) => text.fmt(out),
            Self::Unset => Ok(()),
        }
    }
}

/// A named number about a scenario, such as its calibrated censoring rate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    /// Its heading in tables.
    pub name: String,
    /// Its value.
    pub value: f64,
    /// Its Monte Carlo standard error, if it is a mean over the samples drawn.
    pub mcse: Option<f64>,
}

impl Fact {
    /// A fact that the design fixes.
    pub fn new(name: impl Into<String>, value: f64) -> Self {
        Self {
            name: name.into(),
            value,
            mcse: None,
        }
    }
}

/// A method as a study ran it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MethodInfo {
    /// Its label in the config.
    pub label: String,
    /// Its name in the catalogue.
    pub method: String,
    /// One sentence on what it is.
    pub about: String,
    /// The options that the config sets, as written.
    pub options: Vec<(String, String)>,
    /// The label of the method that it is compared with.
    pub reference: Option<String>,
    /// Whether it was given a true value.
    pub oracle: bool,
    /// Factors that its figures do not depend on, so that tables show it once for all levels.
    pub ignores: Vec<String>,
    /// The estimands that it gives in any scenario; empty if only its fits can tell.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub estimands: Vec<String>,
    /// Those for which it has no truth in some scenario, each with the reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub without_truth: Vec<(String, String)>,
}

impl MethodInfo {
    /// The name to show wherever the method appears; it marks an oracle.
    pub fn marked_label(&self) -> String {
        match self.oracle {
            true => format!("{} (oracle)", self.label),
            false => self.label.clone(),
        }
    }
}

/// How one method did on one estimand in one scenario.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Performance {
    /// The method's position in [`StudySummary::methods`].
    pub method: usize,
    /// The estimand.
    pub estimand: String,
    /// The true value, if it is the same in every replication.
    pub truth: Option<f64>,
    /// The replications that count.
    pub n_ok: u64,
    /// The replications that the method flagged.
    pub n_flagged: u64,
    /// The replications with no estimate.
    pub n_failed: u64,
    /// The commonest reasons for flags and failures, with their counts.
    pub reasons: Vec<(String, u64)>,
    /// The commonest warnings of the fits that count, with their counts.
    pub warnings: Vec<(String, u64)>,
    /// Whether the estimate is only a test's statistic.
    pub is_test: bool,
    /// Whether a trial's efficacy bounds decide its rejections, whatever `alpha` is.
    #[serde(default)]
    pub is_decided_by_bounds: bool,
    /// The measures that apply, in the order of [`Measure`].
    pub figures: Vec<Figure>,
    /// Those of [`View::Common`].
    pub common: Vec<Figure>,
    /// Those of [`View::Paired`].
    pub paired: Vec<Figure>,
    /// The shape of the estimates and intervals; for scores, of the first one.
    pub digest: Digest,
}

impl Performance {
    /// The figure for `measure`, if that applies.
    pub fn figure(&self, measure: Measure) -> Option<&Figure> {
        self.figure_in(View::Own, measure)
    }

    /// The figure for `measure` in `view`, if there is one.
    pub fn figure_in(&self, view: View, measure: Measure) -> Option<&Figure> {
        let figures = match view {
            View::Own => &self.figures,
            View::Common => &self.common,
            View::Paired => &self.paired,
        };
        figures.iter().find(|figure| figure.measure == measure)
    }
}

/// The results of one scenario.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScenarioSummary {
    /// The `scenario` of the results files: its name in the config, or a hash of its design.
    pub id: String,
    /// Its name in the config, if it has one.
    pub name: Option<String>,
    /// Its level of each of [`StudySummary::factors`].
    pub levels: Vec<Level>,
    /// Calibrated constants, and what the samples achieved.
    pub facts: Vec<Fact>,
    /// The replications summarised.
    pub replications: u64,
    /// The replications asked for: more than were summarised if the run is unfinished.
    pub planned: u64,
    /// By method, then estimand.
    pub performance: Vec<Performance>,
}

/// How tables are arranged: a config's `[report]` table. What is left empty is chosen to suit
/// the study.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// What runs down a table, outermost first: factors' names and [`Layout::WORDS`].
    pub rows: Vec<String>,
    /// What runs across it. Whatever varies and is in neither list gets a table for each level.
    pub columns: Vec<String>,
    /// The measures to show, in order.
    pub measures: Vec<Measure>,
    /// The estimands to show, in order.
    pub estimands: Vec<String>,
    /// Decimal places. MSE gets one more, and percentages two fewer.
    pub digits: Option<usize>,
    /// What the study is for, in the author's words, to open the report.
    pub aim: Option<String>,
    /// What to show in place of the name of a method, an estimand, a factor, a level or a scenario.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    /// The titles of tables and plots, by their files' names without the ending.
    #[serde(default)]
    pub captions: BTreeMap<String, String>,
}

impl Layout {
    /// What `rows` and `columns` may name besides factors.
    pub const WORDS: [&str; 4] = ["scenario", "method", "estimand", "measure"];

    /// The largest value of `digits`.
    pub const MOST_DIGITS: usize = 12;

    /// Checks the layout against the names of a study's factors.
    ///
    /// # Errors
    /// At the list that is at fault.
    pub fn check(&self, factors: &[&str]) -> Result<(), OptionError> {
        let known = || factors.iter().copied().chain(Self::WORDS);
        let mut placed = Vec::new();
        for (list, names) in [("rows", &self.rows), ("columns", &self.columns)] {
            for name in names {
                if !known().any(|known| known == name) {
                    let hint = suggest(name, known());
                    let problem = format!("has `{name}`, which is not a factor; {hint}");
                    return Err(OptionError::new(list, problem));
                }
                if placed.contains(&name) {
                    let problem = format!("has `{name}`, which is placed twice");
                    return Err(OptionError::new(list, problem));
                }
                placed.push(name);
            }
        }
        let twice =
            (0..self.measures.len()).find(|&at| self.measures[..at].contains(&self.measures[at]));
        let problem =
            |at: usize| format!("has `{}`, which is listed twice", self.measures[at].name());
        twice.map_or(Ok(()), |at| Err(OptionError::new("measures", problem(at))))
    }
}

/// Everything that a report shows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StudySummary {
    /// The study's title.
    pub title: String,
    /// The seed, if survlab drew the samples.
    pub seed: Option<u64>,
    /// The level of the tests behind `power`.
    pub alpha: f64,
    /// The design settings that all scenarios share, as written.
    pub design: Vec<(String, String)>,
    /// The names of the factors. One may have the same level in every scenario.
    pub factors: Vec<String>,
    /// The methods, in the config's order.
    pub methods: Vec<MethodInfo>,
    /// The scenarios, in the grid's order.
    pub scenarios: Vec<ScenarioSummary>,
    /// How its tables are arranged.
    pub layout: Layout,
    /// What its `[solve]` found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub solved: Option<Solved>,
}

impl StudySummary {
    /// Every result, by scenario, then method, then estimand.
    pub fn performance(&self) -> impl Iterator<Item = &Performance> {
        self.scenarios.iter().flat_map(|it| &it.performance)
    }

    /// The side on which the tests reject.
    pub fn alternative(&self) -> Alternative {
        let stated = self.design.iter().find(|(key, _)| key == "alternative");
        stated
            .and_then(|(_, side)| Alternative::from_name(side))
            .unwrap_or_default()
    }

    /// The names of the scenarios' facts, in order of appearance.
    pub fn fact_names(&self) -> Vec<&str> {
        let facts = self.scenarios.iter().flat_map(|it| &it.facts);
        crate::distinct(facts.map(|fact| fact.name.as_str()))
    }
    /// The positions of the factors that differ between scenarios.
    pub fn varying_factors(&self) -> Vec<usize> {
        let varies = |&factor: &usize| {
            let mut pairs = self.scenarios.windows(2);
            pairs.any(|pair| pair[0].levels[factor] != pair[1].levels[factor])
        };
        (0..self.factors.len()).filter(varies).collect()
    }
}
