//! `[report]`: how the tables are arranged.

use survlab_core::options::{Kind, OptionError};
use survlab_core::summary::{Layout, Measure};

survlab_core::options! {
    /// The keys of `[report]`.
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
        };
        layout.check(factors).map(|()| layout)
    }
}
