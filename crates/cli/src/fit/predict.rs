//! `survlab predict`: a saved rule on new patients.

use std::path::PathBuf;

use survlab_analyse::itr::{Advice, RULE_FILE, SavedRule};

use super::Reading;
use super::folder::check_target;
use crate::error::Error;
use crate::output::{message, print, warn, write_file};

/// The largest file that is read as a saved rule. No real rule comes near this size.
const MOST_BYTES: u64 = 1 << 24;

#[derive(Debug, clap::Args)]
pub struct Predict {
    /// The rule.json that `fit itr --out` wrote, or its folder
    rule: PathBuf,
    /// A table with the rule's covariates, in the same units
    data: PathBuf,
    /// The column of patient ids [default: the fit's column, if this table has it]
    #[arg(long, value_name = "COL")]
    id: Option<String>,
    /// Recommend a treatment only for the rows on which a formula is true
    #[arg(long = "where", value_name = "FORMULA", allow_hyphen_values = true)]
    filter: Option<String>,
    #[command(flatten)]
    reading: Reading,
    /// Write the CSV to this file, not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Let --out replace a file
    #[arg(long, requires = "out")]
    replace: bool,
}

impl Predict {
    /// The saved rule, and its recommendation for each patient.
    pub fn advise(&mut self) -> Result<(SavedRule, Advice), Error> {
        if self.rule.is_dir() {
            self.rule.push(RULE_FILE);
        }
        let name = self.rule.display();
        let bytes = survlab_io::read_at_most(&self.rule, MOST_BYTES)
            .map_err(|error| Error::Input(format!("cannot read {name}: {error}")))?;
        let rule = SavedRule::parse(&String::from_utf8_lossy(&bytes))
            .map_err(|problem| Error::Input(format!("{name}: {problem}")))?;
        let table = self.reading.read(&self.data)?;
        let advice = rule.predict(&table, self.id.as_deref(), self.filter.as_deref())?;
        Ok((rule, advice))
    }

    pub fn execute(mut self) -> Result<(), Error> {
        let (rule, advice) = self.advise()?;
        let csv = survlab_io::to_csv(&advice.rows);
        match &self.out {
            None => print(&csv)?,
            Some(path) if path.is_dir() => {
                let message = format!("--out takes a file, and {} is a folder", path.display());
                return Err(Error::Input(message));
            }
            Some(path) => {
                check_target(
                    path,
                    csv.as_bytes(),
                    &[&self.data, &self.rule],
                    self.replace,
                )?;
                write_file(path, &csv)?;
            }
        }
        warn(&advice.warnings);
        // Of two arms, the controls are the rest.
        let arms = rule
            .arms
            .iter()
            .zip(&advice.by_arm)
            .skip(usize::from(rule.arms.len() == 2));
        let counts = arms.map(|(arm, count)| format!("{} = {arm} for {count}", rule.treatment));
        message(&format!(
            "The rule recommends {} of {} patients.",
            Vec::from_iter(counts).join(", "),
            advice.advised
        ));
        Ok(())
    }
}
