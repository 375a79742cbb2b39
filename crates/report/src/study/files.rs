//! The files of a study's report: `summary.md`, `report.html`, `tables/` and `plots/`.

use std::collections::HashMap;

use survlab_core::summary::{StudySummary, View};

use super::index::StudyIndex;
use super::{ademp, listings, notes, pivot, plots};
use crate::escape::latex;
use crate::{Page, Table};

/// Past these a browser grows slow, so `report.html` leaves the rest to the other files.
const MOST_ROWS_IN_HTML: usize = 400;
const MOST_TABLES_IN_HTML: usize = 40;
const LONGEST_FILE_NAME: usize = 60;

const BRACKETS: &str = "Monte Carlo standard errors are in brackets.";

/// The files of a study's report: the path of each within the results folder, and its content.
/// The first is `summary.md`. Paths hold only lowercase ASCII letters, digits and `-_./`.
pub fn files(study: &StudySummary) -> Vec<(String, String)> {
    let index = StudyIndex::new(study);
    let tables = ReportTables::new(&index);
    let mut files = Files::default();
    files.add("summary.md", markdown(&index, &tables));
    let html = html(&index, &tables, &mut files);
    files.add("report.html", html);

    let mut document = format!(include_str!("preamble.tex"), title = latex(&study.title));
    for table in tables.results().chain(tables.design()) {
        let path = files.path("tables", &table.title);
        let mut alone = table.clone();
        if tables.performance.iter().any(|it| std::ptr::eq(it, table)) {
            alone.notes.insert(0, BRACKETS.into());
        }
        document += &format!("\\input{{{}}}\\clearpage\n", &path["tables/".len()..]);
        files.add(&format!("{path}.csv"), table.csv());
        files.add(&format!("{path}.tex"), alone.latex());
    }
    files.add("tables/all.tex", document + "\\end{document}\n");
    files.written
}

struct ReportTables {
    performance: Vec<Table>,
    failures: Table,
    settings: Table,
    scenarios: Table,
    truths: Table,
    methods: Table,
    measures: Table,
}

impl ReportTables {
    fn new(index: &StudyIndex) -> Self {
        Self {
            performance: [pivot::tables(index, View::Own), pivot::comparisons(index)].concat(),
            failures: listings::failures(index),
            settings: listings::design(index),
            scenarios: listings::scenarios(index),
            truths: listings::truths(index),
            methods: listings::methods(index),
            measures: ademp::measures(index),
        }
    }

    fn results(&self) -> impl Iterator<Item = &Table> {
        let tables = self.performance.iter().chain([&self.failures]);
        tables.filter(|table| !table.rows.is_empty())
    }

    fn design(&self) -> impl Iterator<Item = &Table> {
        let tables = [
            &self.settings,
            &self.scenarios,
            &self.truths,
            &self.methods,
            &self.measures,
        ];
        tables.into_iter().filter(|table| !table.rows.is_empty())
    }
}

#[derive(Default)]
struct Files {
    written: Vec<(String, String)>,
    uses: HashMap<String, usize>,
}

impl Files {
    fn add(&mut self, path: &str, content: String) {
        self.written.push((path.to_owned(), content));
    }

    /// A new path in `folder`, with no extension, made from the letters and digits of `title`.
    fn path(&mut self, folder: &str, title: &str) -> String {
        let words = title.split(|c: char| !c.is_ascii_alphanumeric());
        let mut name = survlab_core::joined(words.filter(|word| !word.is_empty()), "-");
        name.truncate(LONGEST_FILE_NAME);
        let path = format!("{folder}/{}", name.to_lowercase());
        let uses = self.uses.entry(path.clone()).or_default();
        *uses += 1;
        if *uses == 1 {
            path
        } else {
            format!("{path}_{uses}")
        }
    }
}

fn opening(index: &StudyIndex) -> Page {
    let study = index.study;
    let mut page = Page::new(&study.title);
    page.paragraph(format!("{} {BRACKETS}", notes::size(study)));
    for wish in notes::unmet_wishes(index) {
        page.paragraph(wish);
    }
    page
}

fn markdown(index: &StudyIndex, tables: &ReportTables) -> String {
    let mut page = opening(index);
    if index.study.layout.aim.is_some() {
        page.paragraph(ademp::aims(index));
    }
    page.heading("Results");
    tables.results().for_each(|table| page.table(table.clone()));
    page.heading("Design");
    tables.design().for_each(|table| page.table(table.clone()));
    page.markdown()
}

/// The page, whose plots are also added to `files`.
fn html(index: &StudyIndex, tables: &ReportTables, files: &mut Files) -> String {
    let mut page = opening(index);
    page.heading("Aims");
    page.paragraph(ademp::aims(index));
    page.heading("Data-generating mechanisms");
    page.paragraph(ademp::mechanisms(index));
    add(&mut page, &tables.settings);
    add(&mut page, &tables.scenarios);
    page.heading("Estimands");
    page.paragraph(ademp::estimands(index));
    add(&mut page, &tables.truths);
    for (heading, table) in [
        ("Methods", &tables.methods),
        ("Performance measures", &tables.measures),
    ] {
        page.heading(heading);
        let mut untitled = table.clone();
        untitled.title.clear();
        add(&mut page, &untitled);
    }

    page.heading("Results");
    for table in tables.performance.iter().take(MOST_TABLES_IN_HTML) {
        add(&mut page, table);
    }
    if tables.performance.len() > MOST_TABLES_IN_HTML {
        let all = tables.performance.len();
        page.paragraph(format!(
            "summary.md and the folder tables have all {all} tables."
        ));
    }
    page.heading("Failures");
    if tables.failures.rows.is_empty() {
        page.paragraph("No fit failed or was flagged.");
    }
    add(&mut page, &tables.failures);

    for estimand in 0..index.shown_estimands.min(plots::MOST_ESTIMANDS) {
        let name = index.estimands[estimand];
        let plots = plots::of_estimand(index, estimand);
        if !plots.is_empty() {
            page.heading(format!("Plots: {name}"));
        }
        for (kind, plot) in plots {
            let name: String = name.chars().take(LONGEST_FILE_NAME / 3).collect();
            let path = files.path("plots", &format!("{name} {kind}")) + ".svg";
            files.add(&path, plot.svg());
            page.plot(path, plot);
        }
    }
    if index.shown_estimands > plots::MOST_ESTIMANDS {
        page.paragraph(format!(
            "Only the first {} estimands have plots. The layout's estimands can choose others.",
            plots::MOST_ESTIMANDS
        ));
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
