//! The summary of a whole study, by scenario, method and estimand.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Digest, Figure, LookSummary, Measure, Solved, View};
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
    /// The heading of the fact in tables.
    pub name: String,
    /// The value of the fact.
    pub value: f64,
    /// The Monte Carlo standard error, if the value is a mean over the samples drawn.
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

    /// Whether the fact is the numerical error of a computed true value. Stored fits and
    /// `scenarios.parquet` keep only a fact's heading, so the heading decides.
    pub fn is_numerical_error(&self) -> bool {
        let name = self.name.strip_prefix("large ").unwrap_or(&self.name);
        name.starts_with("error of ")
    }
}

/// A method as a study ran it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MethodInfo {
    /// The method's label in the study file.
    pub label: String,
    /// The method's name in the catalogue.
    pub method: String,
    /// One sentence that describes the method.
    pub about: String,
    /// The options that the config sets, as written.
    pub options: Vec<(String, String)>,
    /// The label of the reference method, with which this method is compared.
    pub reference: Option<String>,
    /// Whether the method was given a true value.
    pub oracle: bool,
    /// The factors that the method's results do not depend on. Tables show it once for all their levels.
    pub ignores: Vec<String>,
    /// The estimands that the method gives in any scenario; empty if only its fits can tell.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub estimands: Vec<String>,
    /// The estimands for which the method has no true value in some scenario, each with the reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub without_truth: Vec<(String, String)>,
}

impl MethodInfo {
    /// The [`method`](Self::method) of a family of hypotheses, which takes other methods' tests together.
    pub const HYPOTHESES: &str = "hypotheses";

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
    /// The number of replications with a usable estimate.
    pub n_ok: u64,
    /// The replications that the method flagged.
    pub n_flagged: u64,
    /// The replications with no estimate.
    pub n_failed: u64,
    /// The commonest reasons for flags and failures, with their counts.
    pub reasons: Vec<(String, u64)>,
    /// The commonest warnings of the usable fits, with their counts.
    pub warnings: Vec<(String, u64)>,
    /// Whether the estimate is only a test's statistic.
    pub is_test: bool,
    /// Whether a trial's efficacy bounds decide its rejections, whatever `alpha` is.
    #[serde(default)]
    pub is_decided_by_bounds: bool,
    /// The measures that apply, in the order of [`Measure`].
    pub figures: Vec<Figure>,
    /// The measures on the replications that all methods have ([`View::Common`]).
    pub common: Vec<Figure>,
    /// The measures minus the reference method's ([`View::Paired`]).
    pub paired: Vec<Figure>,
    /// The distribution of the estimates and intervals, or of the first score if there are scores.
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
    /// The `scenario` of the results files: the name in the study file, or a hash of its design.
    pub id: String,
    /// The scenario's name in the study file, if it has one.
    pub name: Option<String>,
    /// The scenario's level of each of [`StudySummary::factors`].
    pub levels: Vec<Level>,
    /// Calibrated constants, and what the samples achieved.
    pub facts: Vec<Fact>,
    /// The replications summarised.
    pub replications: u64,
    /// The replications asked for: more than were summarised if the run is unfinished.
    pub planned: u64,
    /// The results, ordered by method and then by estimand.
    pub performance: Vec<Performance>,
    /// The looks of the methods that have bounds, by method and then in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub looks: Vec<LookSummary>,
}

/// The choice of tables and plots: a study's `[report]` table. What is left empty is chosen to suit
/// the study.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// What runs down a table, outermost first: factors' names and [`Layout::WORDS`].
    pub rows: Vec<String>,
    /// What runs across a table. Whatever varies and is in neither list gets a table for each level.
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
    /// The plots to write, in order: measures, [`Layout::PLOT_WORDS`] and the names of plots' files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plots: Vec<String>,
    /// The scenarios that plots show, each as a scenario's name or as `FACTOR = LEVEL`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plot_scenarios: Vec<String>,
}

impl Layout {
    /// What `rows` and `columns` may name besides factors.
    pub const WORDS: [&str; 4] = ["scenario", "method", "estimand", "measure"];

    /// The largest value of `digits`.
    pub const MOST_DIGITS: usize = 12;

    /// What `plots` may name besides measures: sets of plots, and then kinds of plot.
    pub const PLOT_WORDS: [&str; 13] = [
        "default",
        "all",
        "none",
        "solved",
        "bounds",
        "stopping",
        "by-estimand",
        "over-time",
        "distribution",
        "zip",
        "nested-loop",
        "paired",
        "common",
    ];

    /// The ASCII letters and digits of `text` in lower case, with a hyphen between words, as in
    /// the name of a table's or a plot's file.
    pub fn file_name(text: &str) -> String {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric());
        crate::joined(words.filter(|word| !word.is_empty()), "-").to_lowercase()
    }

    /// Each of `plot_scenarios` as a factor and its level. A name is a level of `scenario`.
    pub fn plotted_levels(&self) -> impl Iterator<Item = (&str, &str)> {
        self.plot_scenarios.iter().map(|text| {
            let (factor, level) = text.split_once('=').unwrap_or(("scenario", text));
            (factor.trim(), level.trim())
        })
    }

    /// Checks the layout against the names of a study's factors.
    ///
    /// # Errors
    /// If a list has an unknown or a repeated name. The error names that list.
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
        self.check_plots(factors)?;
        let twice =
            (0..self.measures.len()).find(|&at| self.measures[..at].contains(&self.measures[at]));
        let problem =
            |at: usize| format!("has `{}`, which is listed twice", self.measures[at].name());
        twice.map_or(Ok(()), |at| Err(OptionError::new("measures", problem(at))))
    }

    /// Only the results show which estimands there are, so the estimand with which a plot's name
    /// starts is not checked here.
    fn check_plots(&self, factors: &[&str]) -> Result<(), OptionError> {
        let endings = || Measure::NAMES.iter().copied().chain(Self::PLOT_WORDS);
        for plot in &self.plots {
            // A number at the end tells apart two plots that would have the same name.
            let name = Self::file_name(plot.trim_end_matches(|c: char| c.is_ascii_digit()));
            let ends_with = |ending| format!("-{name}").ends_with(&format!("-{ending}"));
            if Measure::parse(plot).is_err() && !endings().map(Self::file_name).any(ends_with) {
                let hint = suggest(name.rsplit('-').next().unwrap_or(plot), endings());
                let problem =
                    format!("has `{plot}`, which names no measure or kind of plot; {hint}");
                return Err(OptionError::new("plots", problem));
            }
        }
        let known = || factors.iter().copied().chain(["scenario"]);
        for (factor, _) in self.plotted_levels() {
            if !known().any(|known| known == factor) {
                let hint = suggest(factor, known());
                let problem = format!("has `{factor}`, which is not a factor; {hint}");
                return Err(OptionError::new("plot_scenarios", problem));
            }
        }
        Ok(())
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
    /// The choice of the study's tables and plots.
    pub layout: Layout,
    /// What the study's `[solve]` found.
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

    /// The positions of the factors that differ between scenarios.
    pub fn varying_factors(&self) -> Vec<usize> {
        let varies = |&factor: &usize| {
            let mut pairs = self.scenarios.windows(2);
            pairs.any(|pair| pair[0].levels[factor] != pair[1].levels[factor])
        };
        (0..self.factors.len()).filter(varies).collect()
    }
}
