//! `survlab new`.

use std::path::PathBuf;

use survlab_core::suggest;
use survlab_studies::Shipped;

use crate::error::Error;
use crate::output;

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
        let Some(study) = Shipped::find(self.from.trim_end_matches(".toml")) else {
            let hint = suggest(&self.from, Shipped::all().map(Shipped::name));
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
        for (name, script) in study.scripts() {
            output::write_new(&path.with_file_name(name), script)?;
            output::message(&format!("wrote {}", path.with_file_name(name).display()));
        }
        output::write_new(&path, study.text)?;
        output::message(&format!("wrote {}; `survlab run` runs it", path.display()));
        Ok(())
    }
}
