//! The names in a results folder, and where tables go that new ones would not contain.

use std::fs;
use std::path::Path;

use crate::{Error, Observer};

pub(super) const MANIFEST: &str = "study.json";
pub(super) const RECEIPT: &str = "tables.json";
/// What is made from the chunks, and is replaced when they change.
pub(super) const TABLES: [&str; 9] = [
    "replications.parquet",
    "summary.parquet",
    "summary.md",
    "summary.txt",
    "timings.json",
    "report.html",
    "tables",
    "plots",
    RECEIPT,
];

/// Moves the tables to `previous/<number>/`, with a copy of `study.json`.
pub(super) fn set_tables_aside(folder: &Path, observer: &dyn Observer) -> Result<(), Error> {
    let mut tables = TABLES.to_vec();
    tables.retain(|name| folder.join(name).exists());
    if tables.is_empty() {
        return Ok(());
    }
    let mut places = (1..).map(|number| folder.join(format!("previous/{number}")));
    let place = places
        .find(|place| !place.exists())
        .expect("some number is free");
    fs::create_dir_all(&place).map_err(Error::io("create", &place))?;
    fs::copy(folder.join(MANIFEST), place.join(MANIFEST)).map_err(Error::io("write", &place))?;
    for name in tables {
        fs::rename(folder.join(name), place.join(name)).map_err(Error::io("write", &place))?;
    }
    observer.notice(&format!(
        "the tables in {} have results that new ones would lack; they are now in {}",
        folder.display(),
        place.display()
    ));
    Ok(())
}
