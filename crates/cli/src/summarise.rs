//! `survlab summarise`: tables and plots from anyone's per-replication results.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use survlab_core::summary::{Layout, Measure, StudySummary};
use survlab_io::Table;
use survlab_runner::performance::{Columns, summarise_table};

use crate::error::Error;
use crate::output;

const RECEIPT: &str = "summarised.json";
const PARQUET: &str = "summary.parquet";
/// What this command writes in a folder.
const WRITTEN: [&str; 5] = [PARQUET, "summary.md", "report.html", "tables", "plots"];

#[derive(clap::Args)]
pub struct Summarise {
    /// A CSV, TSV or Parquet file with a row for each fit, in any order
    file: PathBuf,
    /// The column of estimates; a fit with none has failed
    #[arg(long, value_name = "COL")]
    estimate: String,
    /// The column of standard errors
    #[arg(long, value_name = "COL")]
    se: Option<String>,
    /// The true value, or the column that holds it
    #[arg(long, value_name = "VALUE|COL", allow_hyphen_values = true)]
    truth: Option<String>,
    /// The column that names the method
    #[arg(long, value_name = "COL")]
    method: Option<String>,
    /// The column that numbers the replications, and so pairs the methods
    #[arg(long, value_name = "COL")]
    rep: String,
    /// The method that EFF and relative precision compare the others with
    #[arg(long, value_name = "NAME", requires = "method")]
    reference: Option<String>,
    /// The columns that tell scenarios apart
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    by: Vec<String>,
    /// The column that names the estimand, if there are several
    #[arg(long, value_name = "COL")]
    estimand: Option<String>,
    /// The column of the lower ends of 95% intervals [default: Wald's, from --se]
    #[arg(long, value_name = "COL", requires = "upper")]
    lower: Option<String>,
    /// The column of their upper ends
    #[arg(long, value_name = "COL", requires = "lower")]
    upper: Option<String>,
    /// The column of p-values [default: Wald's test of 0, from --se]
    #[arg(long, value_name = "COL")]
    p_value: Option<String>,
    /// The level of the tests behind power
    #[arg(long, default_value_t = 0.05, value_parser = level)]
    alpha: f64,
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    look: Look,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Layout")]
struct Look {
    /// The report's title [default: the file's name]
    #[arg(long)]
    title: Option<String>,
    /// What runs down a table, outermost first: factors, scenario, method, estimand, measure
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    rows: Vec<String>,
    /// What runs across a table, in the same words
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
    /// The measures to show, in order
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = Measure::parse)]
    measures: Vec<Measure>,
    /// The estimands to show, in order
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    estimands: Vec<String>,
    /// Decimal places; MSE gets one more, and percentages two fewer
    #[arg(long, value_parser = clap::value_parser!(u8).range(..=Layout::MOST_DIGITS as i64))]
    digits: Option<u8>,
}

/// The contents of `summarised.json`: what the folder was made from, and which files are ours.
#[derive(Serialize, Deserialize)]
struct Receipt {
    format_version: u32,
    program_version: String,
    source: String,
    columns: serde_json::Value,
    alpha: f64,
    files: Vec<String>,
}

impl Summarise {
    pub fn execute(self) -> Result<(), Error> {
        let table = Table::read(&self.file)?;
        let source = fs::canonicalize(&self.file).unwrap_or(self.file.clone());
        let source = source.display().to_string();
        let earlier = claim(&self.out, &source)?;
        let columns = Columns {
            estimate: self.estimate,
            se: self.se,
            lower: self.lower,
            upper: self.upper,
            p_value: self.p_value,
            truth: self.truth,
            method: self.method,
            estimand: self.estimand,
            rep: self.rep,
            by: trimmed(&self.by),
            reference: self.reference,
        };
        let imported = summarise_table(&table, &columns, self.alpha)?;
        for warning in table.notes().iter().chain(&imported.warnings) {
            output::message(&format!("warning: {warning}"));
        }
        let mut summary = imported.summary;
        summary.layout = self.look.layout(&summary)?;
        let name = || {
            self.file
                .file_stem()
                .unwrap_or_default()
                .display()
                .to_string()
        };
        summary.title = self.look.title.unwrap_or_else(name);

        let files = survlab_report::files(&summary);
        let receipt = Receipt {
            format_version: survlab_runner::FORMAT_VERSION,
            program_version: env!("CARGO_PKG_VERSION").into(),
            source,
            columns: serde_json::json!(columns),
            alpha: self.alpha,
            files: files.iter().map(|(name, _)| name.clone()).collect(),
        };
        // The receipt goes first, so that the same command can finish what an interruption left.
        let json = serde_json::to_string_pretty(&receipt).expect("plain data can be encoded");
        for (name, text) in [(RECEIPT.to_owned(), json + "\n")].iter().chain(&files) {
            let path = self.out.join(name);
            survlab_io::write_atomically(&path, text.as_bytes())
                .map_err(survlab_runner::Error::io("write", &path))?;
        }
        survlab_runner::write_summary(&self.out.join(PARQUET), &summary)?;
        for name in earlier.iter().filter(|name| !receipt.files.contains(name)) {
            if WRITTEN.iter().any(|it| Path::new(name).starts_with(it)) && !name.contains("..") {
                // A leftover that cannot be removed does the new tables no harm.
                fs::remove_file(self.out.join(name)).ok();
            }
        }
        output::print(&survlab_report::terminal(&summary))?;
        output::message(&format!(
            "the report is {}",
            self.out.join("report.html").display()
        ));
        Ok(())
    }
}

impl Look {
    fn layout(&self, summary: &StudySummary) -> Result<Layout, Error> {
        let layout = Layout {
            rows: trimmed(&self.rows),
            columns: trimmed(&self.columns),
            measures: self.measures.clone(),
            estimands: trimmed(&self.estimands),
            digits: self.digits.map(usize::from),
            aim: None,
        };
        let factors: Vec<&str> = summary.factors.iter().map(String::as_str).collect();
        layout
            .check(&factors)
            .map_err(|(key, fault)| Error::Input(format!("--{key}: {fault}")))?;
        Ok(layout)
    }
}

/// The files of an earlier summary of `source` in `folder`. Anyone else's are not replaced.
fn claim(folder: &Path, source: &str) -> Result<Vec<String>, Error> {
    let receipt = fs::read(folder.join(RECEIPT)).ok();
    let receipt = receipt.and_then(|bytes| serde_json::from_slice::<Receipt>(&bytes).ok());
    let fault = match receipt {
        Some(receipt) if receipt.source == source => return Ok(receipt.files),
        Some(receipt) => format!("holds the summary of another file, {}", receipt.source),
        None if folder.is_file() => "is a file".into(),
        None => match WRITTEN
            .iter()
            .chain(&["study.json"])
            .find(|it| folder.join(it).exists())
        {
            Some(name) => format!("already holds `{name}`"),
            None => return Ok(Vec::new()),
        },
    };
    let folder = folder.display();
    Err(Error::Input(format!(
        "{folder} {fault}; choose another folder with --out"
    )))
}

fn trimmed(names: &[String]) -> Vec<String> {
    names.iter().map(|name| name.trim().to_owned()).collect()
}

fn level(text: &str) -> Result<f64, &'static str> {
    let level = text
        .parse()
        .ok()
        .filter(|level| 0.0 < *level && *level < 1.0);
    level.ok_or("a level is a number between 0 and 1, such as 0.05")
}
