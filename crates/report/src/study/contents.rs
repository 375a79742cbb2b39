//! The tables and plots of a report, each with its name and its caption.

use std::collections::HashMap;

use survlab_core::suggest;
use survlab_core::summary::{StudySummary, View};

use super::index::StudyIndex;
use super::{ademp, listings, pivot, plots, ratios, solved};
use crate::{Plot, Table};

const LONGEST_NAME: usize = 60;

/// A name, of a file and of its LaTeX label, is made from the study's own words. So a new label
/// or caption breaks no paper that cites it.
pub(super) struct Contents {
    pub(super) tables: ReportTables,
    pub(super) plots: Vec<NamedPlot>,
    /// A sentence for each caption that has no table or plot.
    pub(super) unmet: Vec<String>,
}

pub(super) struct NamedPlot {
    /// The estimand that it shows, unless it is about the whole study.
    pub(super) estimand: Option<usize>,
    pub(super) name: String,
    pub(super) plot: Plot,
}

impl Contents {
    /// `index` is that of `study` under its labels.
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
        let mut plots = Vec::from_iter(solved::plot(index).map(|mut plot| {
            let name = names.add("solved");
            captions.get(&name).inspect(|caption| plot.retitle(caption));
            NamedPlot {
                estimand: None,
                name,
                plot,
            }
        }));
        for estimand in 0..index.shown_estimands.min(plots::MOST_ESTIMANDS) {
            let own = unlabelled.as_ref().unwrap_or(index).estimands[estimand];
            let own: String = own.chars().take(LONGEST_NAME / 3).collect();
            for (kind, mut plot) in plots::of_estimand(index, estimand) {
                let name = names.add(&format!("{own} {kind}"));
                if let Some(caption) = captions.get(&name) {
                    plot.retitle(caption);
                }
                plots.push(NamedPlot {
                    estimand: Some(estimand),
                    name,
                    plot,
                });
            }
        }
        let unknown = captions.keys().filter(|name| !names.all.contains(name));
        let unmet = unknown.map(|name| {
            let hint = suggest(name, names.all.iter().map(String::as_str));
            format!("The layout has a caption for `{name}`, which is no table or plot; {hint}")
        });
        Self {
            tables,
            plots,
            unmet: unmet.collect(),
        }
    }
}

pub(super) struct ReportTables {
    pub(super) solved: Option<Table>,
    pub(super) performance: Vec<Table>,
    pub(super) failures: Table,
    /// The settings, scenarios, true values, methods and measures.
    pub(super) design: [Table; 5],
}

impl ReportTables {
    fn new(index: &StudyIndex) -> Self {
        Self {
            performance: [
                pivot::tables(index, View::Own),
                pivot::comparisons(index),
                ratios::tables(index),
            ]
            .concat(),
            solved: solved::table(index),
            failures: listings::failures(index),
            design: [
                listings::design(index),
                listings::scenarios(index),
                listings::truths(index),
                listings::methods(index),
                ademp::measures(index),
            ],
        }
    }

    pub(super) fn results(&self) -> impl Iterator<Item = &Table> {
        let tables = (self.solved.iter().chain(&self.performance)).chain([&self.failures]);
        tables.filter(|table| !table.rows.is_empty())
    }

    pub(super) fn design(&self) -> impl Iterator<Item = &Table> {
        self.design.iter().filter(|table| !table.rows.is_empty())
    }

    fn all_mut(&mut self) -> impl Iterator<Item = &mut Table> {
        let results = self.performance.iter_mut().chain([&mut self.failures]);
        (self.solved.iter_mut().chain(results)).chain(&mut self.design)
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
        let words = title.split(|c: char| !c.is_ascii_alphanumeric());
        let mut name =
            survlab_core::joined(words.filter(|word| !word.is_empty()), "-").to_lowercase();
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
