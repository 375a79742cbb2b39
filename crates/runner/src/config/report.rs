//! `[report]`: the choice and the layout of tables and plots.

use survlab_core::keys;
use survlab_core::options::{Key, Kind, OptionError, Options};
use survlab_core::summary::{Layout, Measure};

use super::{ConfigError, Settings};

survlab_core::options! {
    /// The keys of `[report]` that choose and arrange the tables and plots.
    ReportOptions {
        /// A sentence or two on what the study is for, with which the report opens.
        aim: Option<String> = None,
        /// What runs down a table, outermost first: names of factors, and the words scenario,
        /// method, estimand and measure. By default it is whatever `columns` does not name.
        rows: Vec<String> = Vec::new(),
        /// What runs across a table, in the same words as `rows`. By default it is the first of
        /// measure, estimand and method that `rows` does not name. A factor that is in neither
        /// list gets a table for each of its levels.
        columns: Vec<String> = Vec::new(),
        /// The performance measures to tabulate, in order, each by its name (coverage) or its
        /// heading (CP). By default the usual measures that apply are shown.
        measures: Vec<String> = Vec::new(),
        /// The estimands to tabulate and plot, in order. By default all are shown.
        estimands: Vec<String> = Vec::new(),
        /// The number of decimal places. MSE gets one more, PCD one fewer, and other percentages
        /// two fewer. By default it is 3, or what suits an estimand on a very small or large scale.
        digits: Option<usize> = None => Kind::Count(0, Layout::MOST_DIGITS as u64),
        /// The plots to write; the first opens the report. Each is a measure (coverage), a kind
        /// of plot (zip, distribution, over-time, nested-loop, paired, common, by-estimand,
        /// solved, bounds, stopping), the name of one plot's file (x1-bias), or one of the words
        /// default, all and none. By default a few plots are chosen to suit the study.
        plots: Vec<String> = Vec::new(),
        /// The scenarios that the plots show, each by its name or as a level of a factor, such as
        /// "n = 200". A scenario is shown if it has one of the listed levels of every listed factor.
        /// By default all are shown, and the tables always have them all.
        plot_scenarios: Vec<String> = Vec::new(),
    }
}

const WORDING: &[Key] = keys![
    /// The text to show in place of the name of a method, an estimand, a factor, a level or a scenario.
    Key::new("labels", Kind::Table(&Kind::Text)).optional(),
    /// The titles of tables and plots, by the names of their files without the extension.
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
            .map(|entry| (entry.leaf().to_owned(), report.text(&entry.key).to_owned()))
            .collect()
    };
    let mut options: ReportOptions = report.read()?;
    if report.has("plots") && options.plots.is_empty() {
        options.plots.push("none".into());
    }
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
            plots: self.plots,
            plot_scenarios: self.plot_scenarios,
            ..Layout::default()
        };
        layout.check(factors).map(|()| layout)
    }
}
