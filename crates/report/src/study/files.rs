//! The files of a study's report: `summary.md`, `report.html`, `tables/` and `plots/`.

use std::cmp::Reverse;

use rayon::prelude::*;
use survlab_core::summary::{MethodInfo, StudySummary};

use super::contents::{Contents, NamedPlot};
use super::index::StudyIndex;
use super::labels::relabelled;
use super::{ademp, notes, plots};
use crate::escape::latex;
use crate::{Page, Plot, Table};

/// Past these a browser grows slow, so `report.html` leaves the rest to the other files.
const MOST_ROWS_IN_HTML: usize = 400;
const MOST_TABLES_IN_HTML: usize = 40;

const BRACKETS: &str = "Monte Carlo standard errors are in brackets.";

/// The files of a study's report: the path of each within the results folder, and its content.
/// The first is `summary.md`, and the first plot is the one to show where there is room for one.
/// Paths hold only lowercase ASCII letters, digits and `-_./`.
pub fn files(study: &StudySummary) -> Vec<(String, Vec<u8>)> {
    let (shown, unmet) = relabelled(study);
    let index = StudyIndex::new(&shown);
    let contents = Contents::new(study, &index);
    let mut opening = Page::new(&study.title);
    opening.paragraph(format!("{} {BRACKETS}", notes::size(study)));
    let aim = Vec::from_iter(study.layout.aim.iter().map(|_| ademp::aims(&index)));
    for sentence in [
        aim,
        unmet,
        contents.unmet.clone(),
        notes::unmet_wishes(&index),
    ]
    .concat()
    {
        opening.paragraph(sentence);
    }

    let mut files = Vec::new();
    let mut add = |path: String, content: Vec<u8>| files.push((path, content));
    let tables = &contents.tables;
    add(
        "summary.md".into(),
        markdown(opening.clone(), &contents).into(),
    );
    add(
        "report.html".into(),
        html(opening, &index, &contents).into(),
    );
    let document = |body: String| {
        let preamble = format!(include_str!("preamble.tex"), title = latex(&study.title));
        format!("{preamble}{body}\\end{{document}}\n").into()
    };
    let mut inputs = String::new();
    for table in tables.results().chain(tables.design()) {
        let (name, mut alone) = (&table.name, table.clone());
        if (tables.performance.iter().chain([&tables.looks])).any(|own| own.name == *name) {
            alone.notes.insert(0, BRACKETS.into());
        }
        inputs += &format!("\\input{{{name}}}\\clearpage\n");
        add(format!("tables/{name}.csv"), table.csv().into());
        add(format!("tables/{name}.tex"), alone.latex().into());
    }
    add("tables/all.tex".into(), document(inputs));
    let float = |named: &NamedPlot| format!("{}\\clearpage\n", named.plot.latex(&named.name));
    let mut floats = String::from_iter(contents.plots.iter().map(float));
    let plots = leading_plot_first(&contents.plots, &shown);
    let pdfs: Vec<_> = plots.par_iter().map(|named| named.plot.pdf()).collect();
    for (NamedPlot { name, plot, .. }, pdf) in plots.into_iter().zip(pdfs) {
        add(format!("plots/{name}.svg"), plot.svg().into());
        add(format!("plots/{name}.pdf"), pdf);
    }
    if let Some((name, plot)) = &contents.bounds {
        add(format!("plots/{name}.svg"), plot.svg().into());
        add(format!("plots/{name}.pdf"), plot.pdf());
        floats += &format!("{}\\clearpage\n", plot.latex(name));
    }
    if !floats.is_empty() {
        add("plots/all.tex".into(), document(floats));
    }
    files
}

/// `plots` in their order, but led by the earliest of those that draw the most methods.
fn leading_plot_first<'a>(plots: &'a [NamedPlot], study: &StudySummary) -> Vec<&'a NamedPlot> {
    let labels = Vec::from_iter(study.methods.iter().map(MethodInfo::marked_label));
    let methods = |plot: &Plot| labels.iter().filter(|label| plot.draws(label)).count();
    let mut plots = Vec::from_iter(plots);
    if let Some(leading) = (0..plots.len()).min_by_key(|&at| Reverse(methods(&plots[at].plot))) {
        plots[..=leading].rotate_right(1);
    }
    plots
}

fn markdown(mut page: Page, contents: &Contents) -> String {
    let tables = &contents.tables;
    page.heading("Results");
    for table in tables.results() {
        page.table(table.clone());
        if let Some((name, plot)) = &contents.bounds
            && table.name == tables.looks.name
        {
            page.plot(format!("plots/{name}.svg"), plot.clone());
        }
    }
    page.heading("Design");
    tables.design().for_each(|table| page.table(table.clone()));
    page.markdown()
}

fn html(mut page: Page, index: &StudyIndex, contents: &Contents) -> String {
    let tables = &contents.tables;
    page.heading("Results");
    tables.solved.iter().for_each(|table| add(&mut page, table));
    for table in tables.performance.iter().take(MOST_TABLES_IN_HTML) {
        add(&mut page, table);
    }
    if tables.performance.len() > MOST_TABLES_IN_HTML {
        let all = tables.performance.len();
        page.paragraph(format!(
            "summary.md and the folder tables have all {all} tables."
        ));
    }
    if let Some((name, plot)) = &contents.bounds {
        page.heading("Looks and bounds");
        add(&mut page, &tables.looks);
        page.plot(format!("plots/{name}.svg"), plot.clone());
    }
    page.heading("Failures");
    if tables.failures.rows.is_empty() {
        page.paragraph(super::solved::no_failures(index));
    }
    add(&mut page, &tables.failures);

    for plots in contents.plots.chunk_by(|a, b| a.estimand == b.estimand) {
        page.heading(match plots[0].estimand {
            Some(estimand) => format!("Plots: {}", index.estimands[estimand]),
            None => "Plots".into(),
        });
        for named in plots {
            page.plot(format!("plots/{}.svg", named.name), named.plot.clone());
        }
    }
    if index.shown_estimands > plots::MOST_ESTIMANDS {
        page.paragraph(format!(
            "Only the first {} estimands have plots. The layout's estimands can choose others.",
            plots::MOST_ESTIMANDS
        ));
    }

    let [settings, scenarios, truths, methods, measures] = &tables.design;
    page.heading("Aims");
    page.paragraph(ademp::aims(index));
    page.heading("Data-generating mechanisms");
    page.paragraph(ademp::mechanisms(index));
    add(&mut page, settings);
    add(&mut page, scenarios);
    page.heading("Estimands");
    page.paragraph(ademp::estimands(index));
    add(&mut page, truths);
    for (heading, table) in [("Methods", methods), ("Performance measures", measures)] {
        page.heading(heading);
        let mut table = table.clone();
        if !index.study.layout.captions.contains_key(&table.name) {
            table.title.clear();
        }
        add(&mut page, &table);
    }
    page.html()
}

/// Adds as much of `table` as a browser shows well.
fn add(page: &mut Page, table: &Table) {
    let (mut table, rows) = (table.clone(), table.rows.len());
    if rows > MOST_ROWS_IN_HTML {
        table.rows.truncate(MOST_ROWS_IN_HTML);
        table.note(format!(
            "These are the first {MOST_ROWS_IN_HTML} of {rows} rows. summary.md and the folder \
             tables have them all."
        ));
    }
    if rows > 0 {
        page.table(table);
    }
}
