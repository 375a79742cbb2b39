//! Which interpreter loads which file.

use std::path::{Path, PathBuf};

use survlab_core::options::Value;

/// An interpreter, and our scripts for it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Language {
    /// Its name in a config.
    pub name: &'static str,
    /// Each script's name and text. The first is the one that is run.
    pub(super) scripts: &'static [(&'static str, &'static str)],
    /// What comes between the user's command and the script's path.
    pub(super) arguments: &'static [&'static str],
    /// The files that it reads from the folder in which it starts.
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
        let command = shlex::split(command).filter(|words| !words.is_empty());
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
        let words = self.command.iter().map(PathBuf::from);
        let mut startup = self.language.startup_files.iter();
        if !startup.any(|name| self.folder().join(name).exists()) {
            return (Path::new("."), words.collect());
        }
        let anchored = |word: PathBuf| if word.is_file() { located(&word) } else { word };
        (self.folder(), words.map(anchored).collect())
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
    let folder = path.parent().and_then(|it| it.canonicalize().ok());
    let whole = folder.zip(path.file_name()).map(|(it, name)| it.join(name));
    whole.unwrap_or(path)
}
