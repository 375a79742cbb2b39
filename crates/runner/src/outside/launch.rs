//! Which interpreter loads which file.

use std::path::{Path, PathBuf};

use survlab_core::options::Value;

use super::system;

/// An interpreter, and our scripts for it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Language {
    /// The language's name in a study file.
    pub name: &'static str,
    /// Each script's name and text. The first is the one that is run.
    pub(super) scripts: &'static [(&'static str, &'static str)],
    /// What comes between the user's command and the script's path.
    pub(super) arguments: &'static [&'static str],
    /// The files that the interpreter reads from the folder in which it starts.
    pub(super) startup_files: &'static [&'static str],
}

pub(crate) const R: Language = Language {
    name: "r",
    scripts: &[
        ("worker.R", include_str!("worker.R")),
        ("profile.R", include_str!("profile.R")),
        ("usage.R", include_str!("usage.R")),
    ],
    // An environment of its own keeps the script and the user's globals out of each other's way.
    arguments: &["-e", "source(commandArgs(TRUE),new.env(parent=baseenv()))"],
    startup_files: &[".Rprofile", ".Renviron"],
};

pub(crate) const PYTHON: Language = Language {
    name: "python",
    scripts: &[
        ("worker.py", include_str!("worker.py")),
        ("survlab_usage.py", include_str!("survlab_usage.py")),
    ],
    // Unbuffered, so that printing stays with its fit; and no bytecode in the user's folder.
    arguments: &["-u", "-B"],
    startup_files: &[],
};

impl Language {
    pub fn named(name: &str) -> Option<&'static Self> {
        [&R, &PYTHON].into_iter().find(|it| it.name == name)
    }
}

/// What a worker is started with. Workers of equal launches can stand in for each other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Launch {
    pub(super) language: &'static Language,
    pub(super) command: Vec<String>,
    pub(super) function: String,
    /// The function's file and then those that it depends on, each with its content's digest.
    /// Their folders are absolute and free of links.
    pub(super) files: Vec<(PathBuf, u128)>,
    /// The function's file as the study names it.
    pub(super) shown: PathBuf,
}

impl Launch {
    /// `files` are files or lists of them, of which the first defines `function`.
    ///
    /// # Errors
    /// If `command` cannot be split into words.
    pub fn new<'a>(
        language: &'static Language,
        command: &str,
        function: &str,
        files: impl IntoIterator<Item = &'a Value>,
    ) -> Result<Self, &'static str> {
        let command = words_of(command, cfg!(windows)).filter(|words| !words.is_empty());
        let files = Vec::from_iter(files.into_iter().flat_map(listed));
        Ok(Self {
            language,
            command: command.ok_or("`command` is empty, or has an open quote")?,
            function: function.to_owned(),
            shown: files[0].0.to_owned(),
            files: Vec::from_iter(files.into_iter().map(|(path, it)| (located(path), it))),
        })
    }

    pub(super) fn folder(&self) -> &Path {
        self.files[0].0.parent().unwrap_or(Path::new("/"))
    }

    /// The folder to start in, and the command. That is the function's folder if it has startup
    /// files, as a project of renv does. Paths in the command start where survlab is run.
    pub(super) fn start(&self) -> (&Path, Vec<PathBuf>) {
        let arguments = self.command[1..].iter().map(PathBuf::from);
        let words = [program_named(&self.command[0])]
            .into_iter()
            .chain(arguments);
        let mut startup = self.language.startup_files.iter();
        if !startup.any(|name| self.folder().join(name).exists()) {
            return (Path::new("."), words.collect());
        }
        let anchored = |word: PathBuf| if word.is_file() { located(&word) } else { word };
        (self.folder(), words.map(anchored).collect())
    }
}

/// Splits `command` as a Unix shell does, unless the whole of it is the path of a file. On Windows a
/// backslash separates folders, and so is no escape.
fn words_of(command: &str, is_windows: bool) -> Option<Vec<String>> {
    if Path::new(command).is_file() {
        return Some(vec![command.to_owned()]);
    }
    if !is_windows {
        return shlex::split(command);
    }
    // No command holds a NUL, so one can stand for each backslash meanwhile.
    let words = shlex::split(&command.replace('\\', "\0"))?;
    Some(words.iter().map(|word| word.replace('\0', "\\")).collect())
}

/// The program that a command's first word stands for. `python3` is the Python of the session that
/// called survlab, or else the platform's usual one. So a study, and with it the keys of its stored
/// fits, can be the same everywhere.
fn program_named(word: &str) -> PathBuf {
    match word {
        "python3" => {
            std::env::var_os("SURVLAB_PYTHON").map_or(system::PYTHON_PROGRAM.into(), Into::into)
        }
        _ => word.into(),
    }
}

fn listed(value: &Value) -> Vec<(&Path, u128)> {
    match value {
        Value::File { path, digest } => vec![(path, *digest)],
        Value::List(items) => items.iter().flat_map(listed).collect(),
        _ => Vec::new(),
    }
}

/// `path` as a worker sees it, whose working directory has its links resolved.
fn located(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or(path.to_owned());
    let folder = path
        .parent()
        .and_then(|folder| dunce::canonicalize(folder).ok());
    let whole = folder.zip(path.file_name()).map(|(it, name)| it.join(name));
    whole.unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backslash_is_an_escape_on_unix_and_separates_folders_on_windows() {
        assert_eq!(
            words_of(r"my\ python -S", false).unwrap(),
            ["my python", "-S"]
        );
        for (command, program) in [
            (r"C:\Python313\python.exe -S", r"C:\Python313\python.exe"),
            (
                r#""C:\Program Files\R\Rscript.exe" -S"#,
                r"C:\Program Files\R\Rscript.exe",
            ),
            (
                r"'\\server\my tools\python' -S",
                r"\\server\my tools\python",
            ),
        ] {
            assert_eq!(words_of(command, true).unwrap(), [program, "-S"]);
        }
    }

    #[test]
    fn the_path_of_a_program_needs_no_quotes() {
        let folder = tempfile::tempdir().unwrap();
        let program = folder.path().join("O'Brien's R");
        std::fs::write(&program, "").unwrap();
        let program = program.to_str().unwrap();
        assert_eq!(words_of(program, cfg!(windows)).unwrap(), [program]);
    }
}
