//! The result of a fit: typed values, a page and files.

use std::collections::BTreeMap;

use serde::Serialize;
use survlab_core::{Column, DEFAULT_SEED, Estimate, Frame, StreamKey};
use survlab_io::to_csv;
use survlab_report::{Cell, Page, Plot, Table, glyph_warnings};

use crate::read::cohort::{Cohort, Dropped};

/// The settings that every fit shares, apart from its columns' roles and its method's options.
#[derive(Clone, Debug)]
pub struct Request {
    /// Use only the rows on which this formula is true.
    pub filter: Option<String>,
    /// Of a patient's rows that are alike in the columns in use, use only the first.
    pub distinct: bool,
    /// Only warn of repeated or summary rows, of codes such as 9999, and of times missing selectively.
    pub as_is: bool,
    /// The key from which all of the fit's random streams are derived.
    pub key: StreamKey,
    /// Whether to make the plots and [`Findings::files`], which takes time on a large table.
    pub with_files: bool,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            filter: None,
            distinct: false,
            as_is: false,
            key: StreamKey::new(DEFAULT_SEED),
            with_files: false,
        }
    }
}

/// What a fit found. A number that is not finite is serialised as null.
#[derive(Debug, Serialize)]
pub struct Findings<T> {
    /// How many of the table's rows were used and dropped.
    pub rows: RowCounts,
    /// The results that are particular to this kind of fit.
    #[serde(flatten)]
    pub details: T,
    /// The estimates, each with a flag that gives the reason if the data do not support it.
    pub estimates: Vec<Estimate>,
    /// Warnings for the user, each a sentence that starts in lower case.
    pub warnings: Vec<String>,
    /// The findings as text, tables and plots, without the warnings.
    #[serde(skip)]
    pub page: Page,
    /// Each file's name and content, if they were asked for.
    #[serde(skip)]
    pub files: Vec<(String, Vec<u8>)>,
}

/// How many of a table's rows a fit used.
#[derive(Debug, Serialize)]
pub struct RowCounts {
    /// The number of rows in the table.
    pub read: usize,
    /// The number of rows that the fit used.
    pub used: usize,
    /// Further counts among the rows used, such as `events`.
    #[serde(flatten)]
    pub kinds: BTreeMap<&'static str, usize>,
    /// The rows that were dropped, by reason.
    pub dropped: Vec<Dropped>,
}

/// Findings as they are gathered, in the order in which people will read them.
pub(crate) struct Draft<'a> {
    pub warnings: Vec<String>,
    cohort: &'a Cohort<'a>,
    kinds: BTreeMap<&'static str, usize>,
    page: Page,
    files: Option<Vec<(String, Vec<u8>)>>,
}

impl<'a> Draft<'a> {
    pub fn new(title: &str, cohort: &'a Cohort<'a>, request: &Request) -> Self {
        let file = cohort.table.path().file_name().unwrap_or_default();
        Self {
            warnings: cohort.warnings.clone(),
            cohort,
            kinds: BTreeMap::new(),
            page: Page::new(format!("{title}: {}", file.display())),
            files: request.with_files.then(Vec::new),
        }
    }

    pub fn say(&mut self, paragraph: impl Into<String>) {
        self.page.paragraph(paragraph);
    }

    pub fn table(&mut self, table: Table) {
        self.page.table(table);
    }

    /// Adds a plot to the page, and as the SVG file `name` with a PDF beside it, if files were asked for.
    pub fn plot(&mut self, name: &str, plot: impl FnOnce() -> Plot) {
        if let Some(files) = &mut self.files {
            let plot = plot();
            files.push((name.into(), plot.svg().into()));
            let (pdf_name, pdf) = (name.replace(".svg", ".pdf"), plot.to_pdf());
            let warnings = glyph_warnings([(pdf_name.as_str(), &pdf)]);
            self.warnings.extend(warnings);
            files.push((pdf_name, pdf.bytes));
            self.page.plot(name, plot);
        }
    }

    pub fn file(&mut self, name: &str, content: impl FnOnce() -> String) {
        if let Some(files) = &mut self.files {
            files.push((name.into(), content().into()));
        }
    }

    /// Records how many rows were used and dropped. `kinds` are further counts, such as
    /// `("events", 299)`.
    pub fn rows(&mut self, kinds: &[(&'static str, usize)]) {
        let cohort = self.cohort;
        let (read, used) = (cohort.table.rows(), cohort.kept.len());
        let counts = Vec::from_iter(kinds.iter().map(|(name, count)| format!("{count} {name}")));
        self.say(format!(
            "{read} rows were read and {used} used: {}.",
            counts.join(", ")
        ));
        if used < read {
            let mut dropped = Table::new("", ["Dropped because", "Rows", "First at"]);
            for Dropped { reason, rows } in &cohort.dropped {
                let count = Cell::count(rows.len() as u64);
                let first = cohort.table.place(rows[0]);
                dropped.push([Cell::text(reason), count, first.into()]);
            }
            self.table(dropped);
            self.file("dropped.csv", || to_csv(&cohort.dropped_frame()));
        }
        self.kinds.extend(kinds.iter().copied());
    }

    pub fn finish<T>(mut self, details: T, estimates: Vec<Estimate>) -> Findings<T> {
        if let Some(files) = &mut self.files {
            let mut page = self.page.clone();
            self.warnings
                .iter()
                .for_each(|it| page.paragraph(format!("Warning: {it}.")));
            files.push(("fit.html".into(), page.html().into()));
            files.push(("fit.md".into(), page.markdown().into()));
            files.push((
                "estimates.csv".into(),
                to_csv(&estimates_frame(&estimates)).into(),
            ));
        }
        Findings {
            rows: RowCounts {
                read: self.cohort.table.rows(),
                used: self.cohort.kept.len(),
                kinds: self.kinds,
                dropped: self.cohort.dropped.clone(),
            },
            details,
            estimates,
            warnings: self.warnings,
            page: self.page,
            files: self.files.unwrap_or_default(),
        }
    }
}

fn estimates_frame(estimates: &[Estimate]) -> Frame {
    let texts =
        |cell: fn(&Estimate) -> Option<String>| Column::Text(estimates.iter().map(cell).collect());
    let numbers = |cell: fn(&Estimate) -> Option<f64>| -> Vec<f64> {
        let cells = estimates.iter().map(cell);
        cells.map(|value| value.unwrap_or(f64::NAN)).collect()
    };
    let mut frame = Frame::new(estimates.len());
    frame.set("name", texts(|row| Some(row.name.clone())));
    frame.set("estimate", numbers(|row| Some(row.estimate)));
    frame.set("se", numbers(|row| row.se));
    frame.set("lower", numbers(|row| row.lower));
    frame.set("upper", numbers(|row| row.upper));
    frame.set("p_value", numbers(|row| row.p_value));
    frame.set("flag", texts(|row| row.flag.clone()));
    frame
}
