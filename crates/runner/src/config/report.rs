//! `[report]`: how the tables are arranged.

use survlab_core::keys;
use survlab_core::options::{Key, Kind, OptionError, Options};
use survlab_core::summary::{Layout, Measure};

use super::{ConfigError, Settings};

survlab_core::options! {
    /// The keys of `[report]` that arrange the tables.
    ReportOptions {
        /// What the study is for, to open the report.
        aim: Option<String> = None,
        /// What runs down a table, outermost first: factors, scenario, method, estimand, measure.
        rows: Vec<String> = Vec::new(),
        /// What runs across a table, in the same words.
        columns: Vec<String> = Vec::new(),
        /// The measures to show, in order.
        measures: Vec<String> = Vec::new(),
        /// The estimands to show, in order.
        estimands: Vec<String> = Vec::new(),
        /// Decimal places; MSE gets one more, and percentages two fewer.
        digits: Option<usize> = None => Kind::Count(0, Layout::MOST_DIGITS as u64),
    }
}

const WORDING: &[Key] = keys![
    /// What to show in place of the name of a method, an estimand, a factor, a level or a scenario.
    Key::new("labels", Kind::Table(&Kind::Text)).optional(),
    /// The titles of tables and plots, by their files' names without the ending.
    Key::new("captions", Kind::Table(&Kind::Text)).optional(),
];

/// Every key of `[report]`.
pub(crate) fn keys() -> Vec<Key> {
    [ReportOptions::keys(), WORDING].concat()
}

/// The layout that `[report]` gives a study with these `factors`.
pub(crate) fn layout(report: &Settings, factors: &[&str]) -> Result<Layout, ConfigError> {
    let table = |key| {
        let entries = report.table(key);
        entries
            .map(|it| (it.leaf().to_owned(), report.text(&it.key).to_owned()))
            .collect()
    };
    let options: ReportOptions = report.read()?;
    Ok(Layout {
        labels: table("labels"),
        captions: table("captions"),
        ..options.layout(factors).map_err(report.refuse())?
    })
}

impl ReportOptions {
    /// The layout of a study with these `factors`.
    ///
    /// # Errors
    /// If a list has a name that is unknown, or has one twice.
    pub fn layout(self, factors: &[&str]) -> Result<Layout, OptionError> {
        let measures: Result<_, _> = self.measures.iter().map(|it| Measure::parse(it)).collect();
        let layout = Layout {
            measures: measures
                .map_err(|it| OptionError::new("measures", format!("has an {it}")))?,
            rows: self.rows,
            columns: self.columns,
            estimands: self.estimands,
            digits: self.digits,
            aim: self.aim,
            ..Layout::default()
        };
        layout.check(factors).map(|()| layout)
    }
}
