//! The report of a study, from its summary.

mod arrangement;
mod digits;
mod index;
mod listings;
mod notes;
mod pivot;
mod terminal;

use survlab_core::summary::StudySummary;

pub use terminal::terminal;

use crate::Page;
use index::Index;

/// The files of a study's report: the path of each within the results folder, and its content.
pub fn files(study: &StudySummary) -> Vec<(String, String)> {
    let index = Index::new(study);
    let mut page = Page::new(&study.title);
    page.paragraph(notes::size(study) + " Monte Carlo standard errors are in brackets.");
    page.heading("Results");
    let results = pivot::tables(&index)
        .into_iter()
        .chain([listings::failures(&index)]);
    results
        .filter(|table| !table.rows.is_empty())
        .for_each(|table| page.table(table));
    page.heading("Design");
    let design = [
        listings::design,
        listings::scenarios,
        listings::truths,
        listings::methods,
    ];
    let design = design.into_iter().map(|listing| listing(&index));
    design
        .filter(|table| !table.rows.is_empty())
        .for_each(|table| page.table(table));
    vec![("summary.md".into(), page.markdown())]
}
