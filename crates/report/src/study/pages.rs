//! The order of a report's tables and plots in `report.html` and in `summary.md`.

use super::contents::{Contents, ReportTables};
use super::index::StudyIndex;
use super::pivot::PerformanceTable;
use super::plots::NamedPlot;
use super::{ademp, solved};
use crate::{Cell, Page, Table};

/// A browser grows slow with more rows in a table, so `report.html` leaves them to other files.
const MOST_ROWS_IN_HTML: usize = 400;
/// The most tables of one kind in `report.html`.
const MOST_TABLES_IN_HTML: usize = 40;
/// The main table is shown whole up to this many rows, whatever estimands it has.
const MOST_ROWS_UNSPLIT: usize = 12;

/// `page` followed by the results, the design, and last the tables that compare methods.
pub(super) fn markdown(mut page: Page, contents: &Contents) -> String {
    let tables = &contents.tables;
    let add = |page: &mut Page, table: &Table| {
        if !table.rows.is_empty() {
            page.table(table.clone());
        }
    };
    page.heading("Results");
    let performance = tables.performance.iter().map(|own| &own.table);
    for table in (tables.solved.iter().chain(performance)).chain(&tables.ratios) {
        add(&mut page, table);
    }
    add(&mut page, &tables.looks);
    for bounds in contents.plots.iter().filter(|own| own.is_of_bounds()) {
        add_plot(&mut page, bounds);
    }
    add(&mut page, &tables.failures);
    page.heading("Design");
    for table in tables.design.iter().chain([&tables.numerical_errors]) {
        add(&mut page, table);
    }
    add_comparisons(&mut page, tables, |tables| {
        tables.into_iter().cloned().collect()
    });
    page.markdown()
}

/// `page` followed by the leading plot and its tables, then the other results, then the design.
pub(super) fn html(mut page: Page, index: &StudyIndex, contents: &Contents) -> String {
    let (tables, leading) = (&contents.tables, contents.plots.first());
    page.heading("Results");
    leading.inspect(|plot| add_plot(&mut page, plot));
    tables.solved.iter().for_each(|table| add(&mut page, table));
    let estimand = leading.and_then(NamedPlot::estimand);
    let estimand = estimand.filter(|&at| at < index.shown_estimands);
    let (main, others) = main_and_others(index, &tables.performance, estimand);
    add_performance(&mut page, index, &main);

    let plots = contents.plots.iter().skip(1);
    let (bounds, plots): (Vec<_>, Vec<_>) = plots.partition(|own| own.is_of_bounds());
    if !tables.looks.rows.is_empty() {
        page.heading("Looks and bounds");
        add(&mut page, &tables.looks);
        bounds.iter().for_each(|plot| add_plot(&mut page, plot));
    }
    if !plots.is_empty() {
        page.heading("More plots");
        plots.iter().for_each(|plot| add_plot(&mut page, plot));
        if index.study.layout.plots.is_empty() {
            page.paragraph(
                "For other plots, list them as `plots` in the study's [report] table, or give \
                 --plots to summarise.",
            );
        }
    }
    if !(others.is_empty() && tables.ratios.is_empty()) {
        page.heading("More tables");
        add_performance(&mut page, index, &others);
        let ratios = bounded(tables.ratios.iter().collect());
        ratios.into_iter().for_each(|table| page.table(table));
    }
    add_comparisons(&mut page, tables, bounded);
    page.heading("Failures");
    if tables.failures.rows.is_empty() {
        page.paragraph(solved::no_failures(index));
    }
    add(&mut page, &tables.failures);
    add_design(&mut page, index, tables);
    page.html()
}

/// The tables of the leading plot's `estimand`, or else of the first, and then the other tables.
/// A long table that has its estimands one below another is divided between the two.
fn main_and_others(
    index: &StudyIndex,
    tables: &[PerformanceTable],
    estimand: Option<usize>,
) -> (Vec<PerformanceTable>, Vec<PerformanceTable>) {
    let is_main = |own: &PerformanceTable| own.estimands.contains(&estimand.unwrap_or(0));
    let (mut main, mut others): (Vec<_>, Vec<_>) = tables.iter().cloned().partition(is_main);
    let has_own_rows = !index.study.layout.rows.is_empty();
    let Some(estimand) = estimand.filter(|_| !has_own_rows) else {
        return (main, others);
    };
    let name = Cell::text(index.estimands[estimand]);
    for own in &mut main {
        let is_long = own.table.rows.len() > MOST_ROWS_UNSPLIT;
        if is_long && own.starts_with_estimand && own.estimands.len() > 1 {
            let mut rest = own.clone();
            rest.table = own.table.with_rows(|row| row[0] != name);
            rest.table.title += ", continued";
            rest.estimands.remove(&estimand);
            others.push(rest);
            own.table = own.table.with_rows(|row| row[0] == name);
            own.estimands = [estimand].into();
        }
    }
    (main, others)
}

/// Adds the design under the ADEMP headings.
fn add_design(page: &mut Page, index: &StudyIndex, tables: &ReportTables) {
    let [settings, scenarios, truths, methods, measures] = &tables.design;
    page.heading("Aims");
    page.paragraph(ademp::aims(index));
    page.heading("Data-generating mechanisms");
    page.paragraph(ademp::mechanisms(index));
    add(page, settings);
    add(page, scenarios);
    page.heading("Estimands");
    page.paragraph(ademp::estimands(index));
    add(page, truths);
    let errors = bounded(vec![&tables.numerical_errors]);
    page.folded("Numerical accuracy of the true values", errors);
    for (heading, table) in [("Methods", methods), ("Performance measures", measures)] {
        page.heading(heading);
        let mut table = table.clone();
        if !index.study.layout.captions.contains_key(&table.name) {
            table.title.clear();
        }
        add(page, &table);
    }
}

/// Adds the paired differences and the tables on common replications, folded away. `shown` gives
/// as much of some tables as the page can hold.
fn add_comparisons(page: &mut Page, tables: &ReportTables, shown: fn(Vec<&Table>) -> Vec<Table>) {
    let [paired, common] = [&tables.paired, &tables.common].map(|tables| {
        let needed = tables.iter().filter(|own| !own.is_redundant);
        shown(needed.map(|own| &own.table).collect())
    });
    if !(paired.is_empty() && common.is_empty()) {
        page.heading("Paired comparisons");
        page.folded(
            "Each method's differences from its reference method",
            paired,
        );
        page.folded(
            "Performance in the replications that all methods have",
            common,
        );
    }
}

/// Adds tables of performance, each with a note that spells out its abbreviations.
fn add_performance(page: &mut Page, index: &StudyIndex, tables: &[PerformanceTable]) {
    let shown = bounded(tables.iter().map(|own| &own.table).collect());
    for (mut table, own) in shown.into_iter().zip(tables) {
        (table.notes).extend(ademp::abbreviations(index, &own.estimands));
        page.table(table);
    }
}

fn add_plot(page: &mut Page, plot: &NamedPlot) {
    page.plot(format!("plots/{}.svg", plot.name), plot.plot.clone());
}

fn add(page: &mut Page, table: &Table) {
    (bounded(vec![table]).into_iter()).for_each(|table| page.table(table));
}

/// As much of `tables` as a browser shows well, with notes on what is left out.
fn bounded(mut tables: Vec<&Table>) -> Vec<Table> {
    tables.retain(|table| !table.rows.is_empty());
    let mut shown = Vec::from_iter(tables.iter().take(MOST_TABLES_IN_HTML).copied().cloned());
    for table in &mut shown {
        let rows = table.rows.len();
        if rows > MOST_ROWS_IN_HTML {
            table.rows.truncate(MOST_ROWS_IN_HTML);
            table.note(format!(
                "These are the first {MOST_ROWS_IN_HTML} of {rows} rows. summary.md and the \
                 folder tables have them all."
            ));
        }
    }
    if let Some(last) = shown
        .last_mut()
        .filter(|_| tables.len() > MOST_TABLES_IN_HTML)
    {
        last.note(format!(
            "summary.md and the folder tables have all {} tables of this kind.",
            tables.len()
        ));
    }
    shown
}
