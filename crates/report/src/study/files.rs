//! The files of a study's report: `summary.md`, `report.html`, `tables/` and `plots/`.

use rayon::prelude::*;
use survlab_core::summary::StudySummary;

use super::contents::Contents;
use super::index::StudyIndex;
use super::labels::relabelled;
use super::plots::Chooser;
use super::{ademp, notes, pages};
use crate::escape::latex;
use crate::{Page, Plot, glyph_warnings};

const BRACKETS: &str = "Monte Carlo standard errors are in brackets.";

/// The report of a study.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    /// The path of each file within the results folder, and its content. The first is
    /// `summary.md`, and the first plot is the one that opens the report. Paths hold only
    /// lowercase ASCII letters, digits and `-_./`.
    pub files: Vec<(String, Vec<u8>)>,
    /// Warnings of characters that the PDFs cannot show.
    pub warnings: Vec<String>,
}

/// Makes the report of `study`.
pub fn report(study: &StudySummary) -> Report {
    let (shown, unmet) = relabelled(study);
    let index = StudyIndex::new(&shown);
    let contents = Contents::new(study, &index);
    let mut opening = Page::new(&study.title);
    let aim = Vec::from_iter(study.layout.aim.iter().map(|_| ademp::aims(&index)));
    let size = vec![format!("{} {BRACKETS}", notes::size(study))];
    let wishes = notes::unmet_wishes(&index);
    for sentence in [aim, size, unmet, contents.unmet.clone(), wishes].concat() {
        opening.paragraph(sentence);
    }

    let mut files = Vec::new();
    let mut add = |path: String, content: Vec<u8>| files.push((path, content));
    let markdown = pages::markdown(opening.clone(), &contents);
    add("summary.md".into(), markdown.into());
    let html = pages::html(opening, &index, &contents);
    add("report.html".into(), html.into());
    let document = |body: String| {
        let preamble = format!(include_str!("preamble.tex"), title = latex(&study.title));
        format!("{preamble}{body}\\end{{document}}\n").into()
    };

    let mut inputs = String::new();
    let with_brackets = contents.tables.with_brackets().map(|table| (table, true));
    let tables = with_brackets.chain(contents.tables.others().map(|table| (table, false)));
    for (table, has_brackets) in tables.filter(|(table, _)| !table.rows.is_empty()) {
        let (name, mut alone) = (&table.name, table.clone());
        if has_brackets {
            alone.notes.insert(0, BRACKETS.into());
        }
        inputs += &format!("\\input{{{name}}}\\clearpage\n");
        add(format!("tables/{name}.csv"), table.csv().into());
        add(format!("tables/{name}.tex"), alone.latex().into());
    }
    add("tables/all.tex".into(), document(inputs));

    let plots = contents.plots.par_iter();
    let pdfs: Vec<_> = plots
        .map(|own| (format!("plots/{}.pdf", own.name), own.plot.to_pdf()))
        .collect();
    let warnings = glyph_warnings(pdfs.iter().map(|(path, pdf)| (path.as_str(), pdf)));
    let mut floats = String::new();
    for (own, (path, pdf)) in contents.plots.iter().zip(pdfs) {
        add(format!("plots/{}.svg", own.name), own.plot.svg().into());
        add(path, pdf.bytes);
        floats += &format!("{}\\clearpage\n", own.plot.latex(&own.name));
    }
    if !floats.is_empty() {
        add("plots/all.tex".into(), document(floats));
    }
    Report { files, warnings }
}

/// The plots that `plots = ["all"]` would add to the report of `study`, by name. There are none
/// if the layout chooses its plots.
pub fn other_plots(study: &StudySummary) -> Vec<(String, Plot)> {
    if !study.layout.plots.is_empty() {
        return Vec::new();
    }
    let shown = relabelled(study).0;
    let (index, unlabelled) = (StudyIndex::new(&shown), StudyIndex::new(study));
    let mut chooser = Chooser::new(&index, &unlabelled);
    let written = chooser.plots.len();
    chooser.add("all");
    let others = chooser.plots.into_iter().skip(written);
    others.map(|own| (own.name, own.plot)).collect()
}
