//! What every fit does around its analysis: its table, its folder, and what it prints.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Map, Value, json};
use survlab_analyse::{DataTable, Findings, Request, TableError};
use survlab_core::DEFAULT_SEED;
use survlab_core::options::{Given, OptionType};

use super::Reading;
use super::folder::{OutFolder, RECORD};
use crate::error::Error;
use crate::flags::Numeral;
use crate::output::{message, print, warn};

/// The version of the JSON's layout.
const FORMAT: u32 = 2;
/// A fit with more rows × resamples than this is slow, so a note says why.
const NOTICEABLE_WORK: usize = 2_000_000;

/// The arguments that every fit takes.
#[derive(Debug, clap::Args)]
pub struct CommonArgs {
    /// The table: CSV, TSV or space-separated, with or without gzip; Excel; or Parquet
    data: PathBuf,
    /// Use only the rows on which a formula is true, as in 'etype == 2 & rx != "Lev"'
    #[arg(long = "where", value_name = "FORMULA", allow_hyphen_values = true)]
    filter: Option<String>,
    #[command(flatten)]
    reading: Reading,
    /// Keep only the first of a patient's rows that are identical in the columns in use
    #[arg(long)]
    distinct: bool,
    /// Warn, and do not stop, at repeated or summary rows, codes such as 9999, and selectively
    /// missing times
    #[arg(long)]
    as_is: bool,
    /// The random seed: a number, or the stream that `survlab replay` prints
    #[arg(long, value_name = "S", default_value = DEFAULT_SEED.to_string())]
    seed: Numeral,
    /// Write the results, with tables and plots, to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Let --out replace the files of another analysis
    #[arg(long, requires = "out")]
    replace: bool,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

impl CommonArgs {
    pub fn request(&self) -> Result<Request, Error> {
        let refused = |_| Error::Input("--seed must be a whole number of at least 0".into());
        Ok(Request {
            filter: self.filter.clone(),
            distinct: self.distinct,
            as_is: self.as_is,
            key: self.seed.0.parse().map_err(refused)?,
            with_files: self.out.is_some(),
        })
    }

    /// The table to fit, and any `other` that is read in the same way.
    pub fn tables(&self, other: Option<&Path>) -> Result<(DataTable, Option<DataTable>), Error> {
        let other = other.map(|path| self.reading.read_another(path));
        Ok((self.reading.read(&self.data)?, other.transpose()?))
    }

    /// Runs the analysis called `fit`, which `values` define. An `--out` that holds another is
    /// refused before any work. `files` says what `--out` would add.
    pub fn run<T: Serialize>(
        self,
        (fit, files): (&str, &str),
        values: &[Given],
        analyse: impl FnOnce(&DataTable, &Request) -> Result<Findings<T>, TableError>,
    ) -> Result<(), Error> {
        let seed = &self.seed.0;
        let request = self.request()?;
        let seed = seed.parse::<u64>().map_or(json!(seed), Value::from);
        let mut options =
            json!({ "data": file_name(&self.data), "where": self.filter, "seed": seed });
        for (name, value) in values.iter().flatten() {
            options[name] = json!(value);
        }
        for (name, value) in fields(json!(self.reading)) {
            options[name] = value;
        }
        for (name, is_set) in [("distinct", self.distinct), ("as_is", self.as_is)] {
            if is_set {
                options[name] = json!(true);
            }
        }
        let mut record = fields(
            json!({ "format": FORMAT, "survlab": env!("CARGO_PKG_VERSION"), "fit": fit, "options": options }),
        );
        let open = |path| OutFolder::open(path, &self.data, self.replace, &record);
        let folder = self.out.as_deref().map(open).transpose()?;

        let table = self.reading.read(&self.data)?;
        let resamples = values
            .iter()
            .find_map(|it| usize::from_value(it.get("resamples")?));
        if let Some(count) = resamples.filter(|count| table.rows() * count > NOTICEABLE_WORK) {
            message(&format!(
                "Refitting {count} resamples; --resamples 0 skips them."
            ));
        }
        let mut findings = analyse(&table, &request)?;
        record.extend(fields(json!(findings)));
        let printed = match self.json {
            true => print(&format!("{:#}\n", json!(record))),
            false => print(&findings.page.text()),
        };
        warn(&findings.warnings);
        if let Some(folder) = folder {
            let names = findings.files.iter().map(|file| json!(file.0));
            record.insert("files".into(), names.collect());
            let json = format!("{:#}\n", json!(record));
            findings.files.push((RECORD.into(), json.into()));
            folder.write(&findings.files)?;
        } else if !self.json {
            message(&format!("Add --out DIR for {files}."));
        }
        printed
    }
}

/// The last part of `path`. Results should not reveal, or depend on, the folder that the data were
/// in.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

fn fields(object: Value) -> Map<String, Value> {
    serde_json::from_value(object).expect("it is written as an object")
}
