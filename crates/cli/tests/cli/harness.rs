//! A scratch folder in which to run `survlab`, and readers for what it writes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use survlab_core::Column;

/// A row of a results file: each cell as text, with numbers in full and nulls empty.
pub type Row = BTreeMap<String, String>;

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    std::path::absolute(root.join(path)).unwrap()
}

/// A file in the folder that the environment's `variable` names.
pub fn external(variable: &str, name: &str) -> String {
    format!("{}/{name}", std::env::var(variable).expect(variable))
}

/// How a command ended.
#[derive(Debug)]
pub struct Ended {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ended {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

/// A temporary working folder.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with one file in it.
    pub fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let scratch = Self::new();
        scratch.write(name, content);
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        survlab_io::write_atomically(&self.path(name), content.as_ref()).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_survlab"));
        command.args(arguments).current_dir(self.0.path());
        command
    }

    /// Runs `script` with the shell that `launcher` starts. In the script, `$0` is `survlab`.
    #[cfg(unix)]
    pub fn in_shell(&self, launcher: &[&str], script: &str) -> Ended {
        let mut command = Command::new(launcher[0]);
        command
            .args(&launcher[1..])
            .args(["-c", script, env!("CARGO_BIN_EXE_survlab")]);
        command.current_dir(self.0.path()).output().unwrap().into()
    }

    /// Runs `survlab`, which must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Ended {
        let ended = Ended::from(self.command(arguments).output().unwrap());
        assert_eq!(ended.code, Some(0), "{arguments:?}: {}", ended.stderr);
        ended
    }

    /// Runs `survlab` with `--json`, and gives what it prints.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> serde_json::Value {
        serde_json::from_str(&self.run(&[arguments, &["--json"]].concat()).stdout).unwrap()
    }

    /// Runs `survlab`, which must refuse its input, and gives the message.
    #[track_caller]
    pub fn refusal(&self, arguments: &[&str]) -> String {
        let ended = Ended::from(self.command(arguments).output().unwrap());
        assert_eq!(ended.code, Some(2), "{arguments:?}: {}", ended.stderr);
        ended.stderr
    }

    /// The rows of a Parquet or CSV file.
    pub fn rows(&self, name: &str) -> Vec<Row> {
        rows(&self.path(name))
    }
}

/// The rows of a Parquet or CSV file.
pub fn rows(path: &Path) -> Vec<Row> {
    let table = survlab_io::DataTable::read(path).unwrap();
    let frame = table.frame(table.names()).unwrap();
    let cell = |column: &Column, row: usize| match column {
        Column::Numbers(values) if values[row].is_nan() => String::new(),
        Column::Numbers(values) => values[row].to_string(),
        Column::Text(values) => values[row].clone().unwrap_or_default(),
    };
    let row = |row| {
        frame
            .columns()
            .map(|(name, it)| (name.to_owned(), cell(it, row)))
            .collect()
    };
    (0..frame.rows()).map(row).collect()
}

/// The rows that have all these cells.
pub fn select(rows: &[Row], cells: &[(&str, &str)]) -> Vec<Row> {
    let matches = |row: &&Row| cells.iter().all(|(name, value)| row[*name] == *value);
    rows.iter().filter(matches).cloned().collect()
}
