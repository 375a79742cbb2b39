//! The studies that ship with survlab.

/// Each file under `configs/`, in order of path: its path from there, with `/`, and its text.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// A study file under `configs/`.
#[derive(Clone, Copy, Debug)]
pub struct Shipped {
    /// The study's path below `configs/`, without `.toml`.
    path: &'static str,
    /// The text of the study file.
    pub text: &'static str,
}

impl Shipped {
    /// Every one.
    pub fn all() -> impl Iterator<Item = Self> {
        FILES.iter().filter_map(|&(path, text)| {
            let path = path.strip_suffix(".toml")?;
            Some(Self { path, text })
        })
    }

    /// The one called `name`, with or without its folder, in any letter case.
    pub fn find(name: &str) -> Option<Self> {
        Self::all().find(|it| {
            [it.path, it.name()]
                .iter()
                .any(|it| it.eq_ignore_ascii_case(name))
        })
    }

    /// The study's name, without its folder.
    pub fn name(self) -> &'static str {
        file_name(self.path)
    }

    /// The name and the text of each file of functions that it needs beside it.
    pub fn scripts(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let named = FILES.iter().map(|&(path, text)| (file_name(path), text));
        named.filter(move |(name, _)| self.text.contains(&format!("file = \"{name}\"")))
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
