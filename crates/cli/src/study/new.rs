//! `survlab new`.

use std::path::PathBuf;

use survlab_core::suggest;

use crate::error::Error;
use crate::output;

/// The name and the text of each shipped study.
fn studies() -> impl Iterator<Item = (&'static str, &'static str)> + Clone {
    let files = survlab_studies::FILES.iter();
    files.filter_map(|&(path, text)| Some((path.strip_suffix(".toml")?, text)))
}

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
        let is_wanted = |name: &str| name.eq_ignore_ascii_case(&self.from);
        let Some((_, text)) = studies().find(|(name, _)| is_wanted(name)) else {
            let hint = suggest(&self.from, studies().map(|(name, _)| name));
            let message = format!("--from: no study is called `{}`; {hint}", self.from);
            return Err(Error::Input(message));
        };
        let mut path = self.name;
        if path.extension().is_none_or(|extension| extension != "toml") {
            path.add_extension("toml");
        }
        if path.exists() {
            let message = format!("{} exists; choose another name", path.display());
            return Err(Error::Input(message));
        }
        output::write_new(&path, text)?;
        output::message(&format!("wrote {}; `survlab run` runs it", path.display()));
        Ok(())
    }
}
