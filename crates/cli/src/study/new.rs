//! `survlab new`.

use std::path::PathBuf;

use include_dir::{Dir, include_dir};
use survlab_core::suggest;

use crate::error::Error;
use crate::output;

/// The repository's `configs/`, through a link that keeps them inside the published package.
static STUDIES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/studies");

#[derive(clap::Args)]
pub struct New {
    /// The file to write; `.toml` is added if it is missing
    name: PathBuf,
    /// The study to copy, such as case1, ushape or cure
    #[arg(long, value_name = "STUDY", default_value = "starter")]
    from: String,
}

impl New {
    pub fn execute(self) -> Result<(), Error> {
        let study = STUDIES.get_file(format!("{}.toml", self.from.to_lowercase()));
        let Some(text) = study.and_then(|file| file.contents_utf8()) else {
            let names = STUDIES
                .files()
                .filter_map(|it| it.path().to_str()?.strip_suffix(".toml"));
            let hint = suggest(&self.from, names);
            return Err(Error::Input(format!(
                "--from: no study is called `{}`; {hint}",
                self.from
            )));
        };
        let mut path = self.name;
        if path.extension().is_none_or(|extension| extension != "toml") {
            path.add_extension("toml");
        }
        if path.exists() {
            return Err(Error::Input(format!(
                "{} exists; choose another name",
                path.display()
            )));
        }
        output::write_new(&path, text)?;
        output::message(&format!("wrote {}; `survlab run` runs it", path.display()));
        Ok(())
    }
}
