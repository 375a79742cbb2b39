//! `survlab summarise`: tables and plots from anyone's per-replication results.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use survlab_core::options::{Key, OptionType, Options, Value};
use survlab_core::summary::StudySummary;
use survlab_report::Report;
use survlab_runner::ReportOptions;
use survlab_runner::performance::{ResultRoles, summarise_table};

use crate::error::Error;
use crate::fit::Reading;
use crate::flags::{Declared, Flags};
use crate::{events, output};

const RECEIPT: &str = "summarised.json";
const PARQUET: &str = "summary.parquet";
/// What this command writes in a folder.
const WRITTEN: [&str; 5] = [PARQUET, "summary.md", "report.html", "tables", "plots"];

/// The file in which a package's run keeps the plots that have no files of their own, so that
/// `plot()` can show any of them. It holds a list of [`OtherPlot`].
pub const OTHER_PLOTS: &str = "plots/others.json";

/// A plot that the report does not have, as SVG for the screen and for a paper.
#[derive(Serialize, Deserialize)]
pub struct OtherPlot {
    pub name: String,
    pub svg: String,
    pub paper_svg: String,
}

/// The report of a study or of a summarised table, with [`OTHER_PLOTS`] if it is for a package.
pub fn report(summary: &StudySummary) -> Report {
    let mut report = survlab_report::report(summary);
    if events::is_for_a_package() {
        let others = survlab_report::other_plots(summary).into_iter();
        let others = Vec::from_iter(others.map(|(name, plot)| OtherPlot {
            name,
            svg: plot.svg(),
            paper_svg: plot.paper_svg(),
        }));
        let json = serde_json::to_vec(&others).expect("plain data can be encoded");
        report.files.push((OTHER_PLOTS.into(), json));
    }
    report
}

#[derive(clap::Args)]
pub struct Summarise {
    /// A table with a row for each fit, in any order: CSV, TSV, Excel or Parquet
    file: PathBuf,
    /// The folder in which to write the report
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The report's title [default: the file's name]
    #[arg(long)]
    title: Option<String>,
    /// The text to show in place of the name of a method, an estimand, a factor or a level
    #[arg(long, value_name = "NAME=TEXT", value_parser = named_text, help_heading = "Layout")]
    label: Vec<(String, String)>,
    /// The title of a table or a plot, by the name of its file without the extension
    #[arg(long, value_name = "NAME=TEXT", value_parser = named_text, help_heading = "Layout")]
    caption: Vec<(String, String)>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    flags: Flags<Self>,
    /// What to record as the table's origin, in place of its path.
    #[arg(skip)]
    pub source: Option<String>,
}

fn named_text(argument: &str) -> Result<(String, String), &'static str> {
    let (name, text) = argument.split_once('=').ok_or("write NAME=TEXT")?;
    Ok((name.trim().into(), text.trim().into()))
}

impl Declared for Summarise {
    fn headings() -> Vec<(&'static str, Vec<Key>)> {
        let layout = ("Layout", ReportOptions::keys().to_vec());
        vec![("The results", ResultRoles::keys().to_vec()), layout]
    }
}

/// The contents of `summarised.json`: what the folder was made from, and which files are ours.
#[derive(Serialize, Deserialize)]
struct Provenance {
    format_version: u32,
    program_version: String,
    source: String,
    columns: serde_json::Value,
    alpha: f64,
    files: Vec<String>,
}

impl Summarise {
    pub fn execute(self) -> Result<(), Error> {
        let table = self.reading.read(&self.file)?;
        let source = fs::canonicalize(&self.file).unwrap_or(self.file.clone());
        let source = self.source.unwrap_or(source.display().to_string());
        let earlier = claim(&self.out, &source)?;
        let mut given = self.flags.0;
        for value in given.values_mut() {
            if let Some(lists) = Vec::<String>::from_value(value) {
                let names = lists.iter().flat_map(|list| list.split(','));
                *value = Value::List(names.map(|it| Value::Text(it.trim().into())).collect());
            }
        }
        let (columns, look) = (ResultRoles::read(&given)?, ReportOptions::read(&given)?);
        let imported = summarise_table(&table, &columns)?;
        for warning in table.notes().iter().chain(&imported.warnings) {
            output::message(&format!("warning: {warning}"));
        }
        let mut summary = imported.summary;
        summary.layout =
            look.layout(&Vec::from_iter(summary.factors.iter().map(String::as_str)))?;
        summary.layout.labels.extend(self.label);
        summary.layout.captions.extend(self.caption);
        let name = self.file.file_stem().unwrap_or_default().display();
        summary.title = self.title.unwrap_or(name.to_string());

        let Report { files, warnings } = report(&summary);
        let mut names = files.iter().map(|(name, _)| name);
        if let Some(name) = names.find(|it| !earlier.contains(it) && self.out.join(it).exists()) {
            let path = self.out.join(name);
            let message = format!("survlab did not write {}; move it", path.display());
            return Err(Error::Input(message));
        }
        let receipt = Provenance {
            format_version: 1,
            program_version: env!("CARGO_PKG_VERSION").into(),
            source,
            columns: serde_json::json!(columns.values()),
            alpha: columns.alpha,
            files: files.iter().map(|(name, _)| name.clone()).collect(),
        };
        // The receipt goes first, so that the same command can finish what an interruption left.
        let json = serde_json::to_string_pretty(&receipt).expect("plain data can be encoded");
        for (name, text) in [(RECEIPT.to_owned(), (json + "\n").into())]
            .iter()
            .chain(&files)
        {
            output::write_file(&self.out.join(name), text)?;
        }
        survlab_runner::write_summary(&self.out.join(PARQUET), &summary)?;
        for name in earlier.iter().filter(|name| !receipt.files.contains(name)) {
            survlab_io::remove_leftover(&self.out, name, &WRITTEN);
        }
        output::print(&survlab_report::terminal(&summary))?;
        output::warn(&warnings);
        let report = self.out.join("report.html");
        output::message(&format!("the report is {}", report.display()));
        Ok(())
    }
}

/// The files of an earlier summary of `source` in `folder`. A folder with other results is refused.
fn claim(folder: &Path, source: &str) -> Result<Vec<String>, Error> {
    let receipt = fs::read(folder.join(RECEIPT)).ok();
    let receipt = receipt.and_then(|bytes| serde_json::from_slice::<Provenance>(&bytes).ok());
    let mut names = WRITTEN.iter().chain(&["study.json"]);
    let fault = match receipt {
        Some(receipt) if receipt.source == source => return Ok(receipt.files),
        Some(receipt) => format!("holds the summary of another file, {}", receipt.source),
        None if folder.is_file() => "is a file".into(),
        None => match names.find(|it| folder.join(it).exists()) {
            Some(name) => format!("already holds `{name}`"),
            None => return Ok(Vec::new()),
        },
    };
    let folder = folder.display();
    Err(Error::Input(format!(
        "{folder} {fault}; choose another folder with --out"
    )))
}
