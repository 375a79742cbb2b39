//! The arguments that every `fit` takes.

use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};
use survlab_core::StreamKey;

/// Flatten this into a subcommand's arguments. What is serialised defines the analysis.
#[derive(Debug, clap::Args, Serialize)]
pub struct CommonArgs {
    /// The table: CSV, TSV, space-separated or Parquet
    #[serde(serialize_with = "file_name")]
    pub data: PathBuf,
    /// Use only the rows on which a formula is true, as in 'etype == 2 & rx != "Lev"'
    #[arg(long = "where", value_name = "FORMULA", allow_hyphen_values = true)]
    #[serde(rename = "where")]
    pub filter: Option<String>,
    /// Resamples for intervals; 0 for none
    #[arg(long, value_name = "B", value_parser = clap::value_parser!(u32).range(..=100_000))]
    resamples: Option<u32>,
    /// The seed of everything random
    #[arg(long, value_name = "S", default_value_t = 2026)]
    seed: u64,
    /// Write the results, with tables and plots, to this folder
    #[arg(long, value_name = "DIR")]
    #[serde(skip)]
    pub out: Option<PathBuf>,
    /// Let --out replace the files of another analysis
    #[arg(long, requires = "out")]
    #[serde(skip)]
    pub replace: bool,
    /// Print the results as JSON
    #[arg(long)]
    #[serde(skip)]
    pub json: bool,
}

impl CommonArgs {
    /// `--resamples`, or this fit's default.
    pub fn resamples_or(&self, default: usize) -> usize {
        self.resamples.map_or(default, |count| count as usize)
    }

    /// The root of the fit's random streams.
    pub fn key(&self) -> StreamKey {
        StreamKey::new(self.seed)
    }
}

/// Results should not reveal, or depend on, the folder that the data were in.
pub fn file_name<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.file_name().unwrap_or_default().to_string_lossy())
}
