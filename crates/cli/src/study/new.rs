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

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[derive(clap::Args)]
pub struct New {
    /// The file to write; `.toml` is added if it is missing
    name: PathBuf,
    /// The study to copy, such as case1, cure or literature/morris
    #[arg(long, value_name = "STUDY", default_value = "starter")]
    from: String,
}

impl New {
    pub fn execute(self) -> Result<(), Error> {
        let is_wanted = |name: &str| {
            [name, file_name(name)]
                .iter()
                .any(|it| it.eq_ignore_ascii_case(self.from.trim_end_matches(".toml")))
        };
        let Some((_, text)) = studies().find(|(name, _)| is_wanted(name)) else {
            let hint = suggest(&self.from, studies().map(|(name, _)| file_name(name)));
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
        // The functions that the study names go beside it.
        for (name, script) in survlab_studies::FILES
            .iter()
            .map(|it| (file_name(it.0), it.1))
        {
            if text.contains(&format!("file = \"{name}\"")) {
                output::write_new(&path.with_file_name(name), script)?;
                output::message(&format!("wrote {}", path.with_file_name(name).display()));
            }
        }
        output::write_new(&path, text)?;
        output::message(&format!("wrote {}; `survlab run` runs it", path.display()));
        Ok(())
    }
}
