//! `survlab tables`, which is also how every run ends.

use std::path::PathBuf;

use survlab_core::summary::StudySummary;
use survlab_runner::{Folder, Observer, Target};

use super::progress::Progress;
use crate::error::Error;
use crate::output;

/// What a run prints, kept so that a finished study need not be summarised again.
const PRINTED: &str = "summary.txt";

#[derive(clap::Args)]
pub struct Tables {
    /// The results folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Tables {
    pub fn execute(self) -> Result<(), Error> {
        let progress = Progress::start()?;
        let folder =
            Folder::open(&self.folder, &progress).or_else(|it| progress.finish(Err(it)))?;
        write_and_print(&folder, &progress)
    }
}

/// Prints the folder's tables if they are complete and current, and says whether they were.
pub fn print_stored(folder: &Folder) -> Result<bool, Error> {
    match std::fs::read_to_string(folder.path().join(PRINTED)) {
        Ok(text) if folder.has_current_tables() => output::print(&text).map(|()| true),
        _ => Ok(false),
    }
}

pub fn write_and_print(folder: &Folder, progress: &Progress) -> Result<(), Error> {
    let summary = progress.finish(survlab_runner::write_results(folder, progress))?;
    let printed = survlab_report::terminal(&summary);
    let mut files = survlab_report::files(&summary);
    files.push((PRINTED.to_owned(), printed.clone()));
    let short = summary
        .scenarios
        .iter()
        .filter(|it| it.replications < it.planned)
        .count();
    folder.write_reports(&files, short == 0)?;
    output::print(&printed)?;
    if short > 0 {
        progress.notice(&format!(
            "the tables are partial: {short} of {} scenarios lack replications; see `survlab status`",
            summary.scenarios.len()
        ));
    } else {
        note_unmet_precision(&summary, &folder.plan().target, progress);
    }
    Ok(())
}

fn note_unmet_precision(summary: &StudySummary, target: &Target, progress: &Progress) {
    for &(measure, most) in &target.precision {
        let worst = summary.scenarios.iter().filter_map(|scenario| {
            let errors = scenario
                .performance
                .iter()
                .filter_map(|it| it.figure(measure)?.mcse);
            errors.reduce(f64::max)
        });
        let (worst, name): (Vec<f64>, _) = (worst.collect(), measure.name());
        let unmet = worst.iter().filter(|&&mcse| mcse > most).count();
        if worst.is_empty() {
            progress.notice(&format!(
                "no method gives `{name}`, so its precision had no effect"
            ));
        } else if unmet > 0 {
            progress.notice(&format!(
                "the Monte Carlo SE of `{name}` is still above {most} in {unmet} scenarios \
                 after {} replications; raise `replications`",
                target.replications
            ));
        }
    }
}
