//! The keys of `cohort`, and the reading of the table that they name.

use std::path::{Path, PathBuf};

use survlab_core::options::{Key, Kind};
use survlab_core::{distinct, key, keys};
use survlab_generate::{CohortColumn, Term};
use survlab_io::{DataTable, TableError};

use super::columns;
use crate::config::{ConfigError, Settings};

const NAMES: Kind = Kind::List(&Kind::Text);
const FIELDS: &[Key] = keys![
    /// The table's path, from the study file's folder. In R and Python it may be a data frame.
    Key::new("file", Kind::Text),
    /// The columns that become covariates; by default all.
    Key::new("columns", NAMES),
    /// Numeric columns that are the codes of a factor. Text is a factor anyway. A factor has up to
    /// 50 levels, in a data frame's order or else alphabetically, and the first is the reference.
    /// In `trial` and `custom` its estimands have names such as `log_hr:stage=III`. In the other
    /// families it becomes indicators such as `stage=III`, and its name stands for all of them in a
    /// list of covariates.
    Key::new("factors", NAMES),
    /// The rows to use, as a formula in any of the table's columns. A missing value in a row that
    /// is used is an error.
    Key::new("where", Kind::Formula),
    /// Codes that mean a missing value, as "VALUE" or "COLUMN=VALUE".
    Key::new("missing", NAMES),
    /// The sheet of a workbook.
    Key::new("sheet", Kind::Text),
];

/// The key `cohort`, which every family's design has.
pub(crate) const KEY: Key = key! {
    /// A table of patients whose rows are drawn with replacement to give the covariates: its path,
    /// or { file = "patients.csv", columns = ["age", "stage"] }. Further covariates may use its
    /// columns. The cohort is the population for truths and calibration.
    Key::new("cohort", Kind::Either(&Kind::Text, &Kind::Record(FIELDS))).optional()
};

const FILE: &str = "cohort.file";
const COLUMNS: &str = "cohort.columns";
const FACTORS: &str = "cohort.factors";
const WHERE: &str = "cohort.where";

/// The prefix of the files in which the R and Python packages hand over data frames.
const DATA_FRAME: &str = "data frame ";
/// The most columns of a cohort, which is the most covariates of a design.
const MOST_COLUMNS: usize = 200;

/// What a scenario asks of a table. Scenarios that ask the same share one reading.
#[derive(PartialEq)]
pub(super) struct Request {
    /// The key that names the table.
    pub key: &'static str,
    pub path: PathBuf,
    /// The table's name in messages, as the study has it.
    name: String,
    sheet: Option<String>,
    missing: Vec<String>,
    columns: Option<Vec<String>>,
    factors: Vec<String>,
    condition: Option<Term>,
}

impl Request {
    /// The request that `design` makes. Paths start at `folder`, and data frames are in
    /// `data_frames`.
    pub fn of(
        design: &Settings,
        folder: &Path,
        data_frames: Option<&Path>,
    ) -> Result<Self, ConfigError> {
        let key = match design.get(KEY.name) {
            Some(_) => KEY.name,
            None => design.require(KEY.name, "file").map(|_| FILE)?,
        };
        let name = design.text(key);
        let folder = (data_frames.filter(|_| name.starts_with(DATA_FRAME))).unwrap_or(folder);
        Ok(Self {
            key,
            path: folder.join(name),
            name: name.to_owned(),
            sheet: design.optional("cohort.sheet"),
            missing: design.optional("cohort.missing").unwrap_or_default(),
            columns: design.optional(COLUMNS),
            factors: design.optional(FACTORS).unwrap_or_default(),
            condition: design.optional_term(WHERE),
        })
    }

    /// The chosen columns on the chosen rows. Errors are placed in `design`.
    pub fn read(&self, design: &Settings) -> Result<Vec<CohortColumn>, ConfigError> {
        let placed = |key: &'static str| {
            move |error: TableError| {
                let path = self.path.display().to_string();
                let key = if design.has(key) { key } else { self.key };
                match self.name.starts_with(DATA_FRAME) {
                    true => design.error(key, error.to_string().replace(&path, "the cohort")),
                    false => design.error(key, error.to_string()),
                }
            }
        };
        let table = DataTable::read_sheet(&self.path, self.sheet.as_deref());
        let table = table.map_err(placed(self.key))?.with_missing(&self.missing);
        let names = match &self.columns {
            Some(names) => Vec::from_iter(names.iter().map(String::as_str)),
            None => Vec::from_iter(table.names()),
        };
        if !(1..=MOST_COLUMNS).contains(&names.len()) {
            let message = format!("name from 1 to {MOST_COLUMNS} of the cohort's `columns`");
            return Err(design.error(KEY.name, message));
        }
        let names = distinct(names);
        if let Some(stray) = (self.factors.iter()).find(|name| !names.contains(&name.as_str())) {
            let message = format!("`{stray}` is not among the cohort's `columns`");
            return Err(design.error(FACTORS, message));
        }
        let mut rows = Vec::from_iter(0..table.rows());
        if let Some(condition) = &self.condition {
            let frame = table.frame(condition.formula.names());
            let meets = condition.evaluate_any(&frame.map_err(placed(WHERE))?);
            let meets = meets.map_err(design.locate())?;
            rows.retain(|&row| meets[row].abs() > 0.0);
        }
        if rows.is_empty() {
            return Err(design.error(WHERE, "no row of the cohort meets this condition"));
        }
        let read = |name: &str| {
            let is_coded = self.factors.iter().any(|factor| factor == name);
            columns::read(name, table.column(name)?, &rows, is_coded)
        };
        let columns: Result<_, _> = names.into_iter().map(read).collect();
        columns.map_err(placed(COLUMNS))
    }
}
