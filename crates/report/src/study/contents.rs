//! The tables and plots of a report, each with its name and its caption.

use std::collections::HashMap;

use survlab_core::suggest;
use survlab_core::summary::{Layout, StudySummary, View};

use super::index::StudyIndex;
use super::pivot::PerformanceTable;
use super::plots::{Chooser, NamedPlot};
use super::{ademp, listings, pivot, protocol, ratios, solved};
use crate::Table;

const LONGEST_NAME: usize = 60;

/// The tables and plots of a report. The name of each file, and of its LaTeX label, is made from
/// the study's own words, so a new label or caption breaks no paper that cites it.
pub(super) struct Contents {
    pub(super) tables: ReportTables,
    /// The plots to write. The first opens the report.
    pub(super) plots: Vec<NamedPlot>,
    /// A sentence for each caption, plot or plotted scenario that the study does not have.
    pub(super) unmet: Vec<String>,
}

impl Contents {
    /// The contents of the report of `study`. `index` has the same study under its labels.
    pub(super) fn new(study: &StudySummary, index: &StudyIndex) -> Self {
        let captions = &study.layout.captions;
        let unlabelled = (!study.layout.labels.is_empty()).then(|| StudyIndex::new(study));
        let mut tables = ReportTables::new(index);
        let titles = match &unlabelled {
            Some(index) => ReportTables::new(index).titles(),
            None => tables.titles(),
        };
        let mut names = Names::default();
        for (table, title) in tables.all_mut().zip(titles) {
            table.name = names.add(&title);
            if let Some(caption) = captions.get(&table.name) {
                table.title.clone_from(caption);
            }
        }
        let mut chooser = Chooser::new(index, unlabelled.as_ref().unwrap_or(index));
        let mut known = names.all;
        known.extend(chooser.plots.iter().map(|plot| plot.name.clone()));
        if captions.keys().any(|name| !known.contains(name)) {
            known.extend(chooser.every_name());
        }
        for name in captions.keys().filter(|name| !known.contains(name)) {
            let hint = suggest(name, known.iter().map(String::as_str));
            chooser.unmet.push(format!(
                "[report] has a caption for `{name}`, which is no table or plot; {hint}"
            ));
        }
        Self {
            tables,
            plots: chooser.plots,
            unmet: chooser.unmet,
        }
    }
}

pub(super) struct ReportTables {
    pub(super) solved: Option<Table>,
    pub(super) performance: Vec<PerformanceTable>,
    pub(super) paired: Vec<PerformanceTable>,
    pub(super) common: Vec<PerformanceTable>,
    pub(super) ratios: Vec<Table>,
    /// The protocol's table, which has no rows unless a method has bounds.
    pub(super) looks: Table,
    pub(super) failures: Table,
    /// The settings, scenarios, true values, methods and measures.
    pub(super) design: [Table; 5],
    pub(super) numerical_errors: Table,
}

impl ReportTables {
    fn new(index: &StudyIndex) -> Self {
        Self {
            solved: solved::table(index),
            performance: pivot::tables(index, View::Own),
            paired: pivot::tables(index, View::Paired),
            common: pivot::tables(index, View::Common),
            ratios: ratios::tables(index),
            looks: protocol::table(index),
            failures: listings::failures(index),
            design: [
                listings::design(index),
                listings::scenarios(index),
                listings::truths(index),
                listings::methods(index),
                ademp::measures(index),
            ],
            numerical_errors: listings::numerical_errors(index),
        }
    }

    /// The tables of results whose figures have Monte Carlo SEs in brackets.
    pub(super) fn with_brackets(&self) -> impl Iterator<Item = &Table> {
        let views = [&self.performance, &self.paired, &self.common];
        let tables = views.into_iter().flatten().map(|own| &own.table);
        tables.chain(&self.ratios).chain([&self.looks])
    }

    /// The other tables: the solved values, the failures and the design.
    pub(super) fn others(&self) -> impl Iterator<Item = &Table> {
        let tables = self.solved.iter().chain([&self.failures]);
        tables.chain(&self.design).chain([&self.numerical_errors])
    }

    fn all_mut(&mut self) -> impl Iterator<Item = &mut Table> {
        let views = [&mut self.performance, &mut self.paired, &mut self.common];
        (self.solved.iter_mut())
            .chain(views.into_iter().flatten().map(|own| &mut own.table))
            .chain(&mut self.ratios)
            .chain([&mut self.looks, &mut self.failures])
            .chain(&mut self.design)
            .chain([&mut self.numerical_errors])
    }

    fn titles(&mut self) -> Vec<String> {
        self.all_mut().map(|table| table.title.clone()).collect()
    }
}

#[derive(Default)]
struct Names {
    all: Vec<String>,
    uses: HashMap<String, usize>,
}

impl Names {
    /// A new name, made from the letters and digits of `title`.
    fn add(&mut self, title: &str) -> String {
        let mut name = Layout::file_name(title);
        name.truncate(LONGEST_NAME);
        let uses = self.uses.entry(name.clone()).or_default();
        *uses += 1;
        if *uses > 1 {
            name += &format!("_{uses}");
        }
        self.all.push(name.clone());
        name
    }
}
