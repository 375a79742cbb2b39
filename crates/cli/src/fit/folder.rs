//! The `--out` folder. Nothing in it changes without `--replace`, and the input never does.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use survlab_report::wrapped;

use crate::error::Error;
use crate::output::{message, write_file};

/// The file that says which analysis a folder holds, and lists its other files.
pub const RECORD: &str = "fit.json";

#[derive(Debug)]
pub struct OutFolder {
    path: PathBuf,
    input: PathBuf,
    replace: bool,
    /// The files of the analysis that is there now.
    earlier: Vec<PathBuf>,
}

impl OutFolder {
    /// Checks that the folder holds no analysis whose record differs from `analysis`.
    pub fn open(
        path: &Path,
        input: &Path,
        replace: bool,
        analysis: &Map<String, Value>,
    ) -> Result<Self, Error> {
        if path.exists() && !path.is_dir() {
            let message = format!("--out takes a folder, and {} is a file", path.display());
            return Err(Error::Input(message));
        }
        let record = fs::read(path.join(RECORD)).ok();
        let record = record.map(|bytes| serde_json::from_slice(&bytes).unwrap_or(Value::Null));
        let differs = |record: &Value| analysis.iter().any(|(key, value)| record[key] != *value);
        if !replace && record.as_ref().is_some_and(differs) {
            return Err(Error::Input(format!(
                "{} holds another analysis; choose another --out, or add --replace",
                path.display()
            )));
        }
        let names = record.iter().flat_map(|record| record["files"].as_array());
        let names = names.flatten().filter_map(Value::as_str);
        let names = names.filter(|name| Path::new(name).file_name() == Some(name.as_ref()));
        Ok(Self {
            earlier: names.map(|name| path.join(name)).collect(),
            path: path.to_owned(),
            input: input.to_owned(),
            replace,
        })
    }

    /// Writes all of `files` or, if any is refused, none. Files left from a replaced analysis
    /// are removed, so that the folder never mixes two.
    pub fn write(&self, files: &[(String, Vec<u8>)]) -> Result<(), Error> {
        let paths: Vec<PathBuf> = files.iter().map(|(name, _)| self.path.join(name)).collect();
        for (path, (_, content)) in paths.iter().zip(files) {
            check_target(path, content, &[&self.input], self.replace)?;
        }
        for (path, (_, content)) in paths.iter().zip(files) {
            write_file(path, content)?;
        }
        for stale in &self.earlier {
            if self.replace && !paths.contains(stale) && !is_same_file(stale, &self.input) {
                // It may be gone already.
                let _ = fs::remove_file(stale);
            }
        }
        let names: Vec<&str> = files.iter().map(|(name, _)| name.as_str()).collect();
        let (folder, names) = (self.path.display(), names.join(", "));
        message(&wrapped(&format!("Wrote to {folder}: {names}")));
        Ok(())
    }
}

/// Refuses to put `content` at `path` if that would change an input or, without `replace`,
/// any file.
pub fn check_target(
    path: &Path,
    content: &[u8],
    inputs: &[&Path],
    replace: bool,
) -> Result<(), Error> {
    let problem = if inputs.iter().any(|input| is_same_file(path, input)) {
        "is an input; choose another --out"
    } else if replace || !path.exists() || fs::read(path).is_ok_and(|old| old == content) {
        return Ok(());
    } else {
        "exists, with other content; choose another --out, or add --replace"
    };
    let message = format!("nothing was written: {} {problem}", path.display());
    Err(Error::Input(message))
}

fn is_same_file(first: &Path, second: &Path) -> bool {
    matches!((first.canonicalize(), second.canonicalize()), (Ok(a), Ok(b)) if a == b)
}
