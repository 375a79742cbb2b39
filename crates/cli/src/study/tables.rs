//! `survlab tables`, which is also how every run ends.

use std::path::PathBuf;

use survlab_core::Choice;
use survlab_core::summary::{Figure, Measure, ScenarioSummary, StudySummary};
use survlab_runner::{Folder, Observer, Target};

use super::progress::Progress;
use crate::error::Error;
use crate::summarise::{OTHER_PLOTS, report};
use crate::{events, output};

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
        let merged = |folder: Folder| folder.merge_chunks(&progress).map(|()| folder);
        let folder = Folder::open(&self.folder, &progress).and_then(merged);
        let folder = folder.or_else(|it| progress.finish(Err(it)))?;
        write_and_print(&folder, &progress)
    }
}

/// Prints the folder's tables if they are complete and current, and says whether they were.
pub fn print_stored(folder: &Folder) -> Result<bool, Error> {
    if events::is_for_a_package() && !folder.path().join(OTHER_PLOTS).exists() {
        return Ok(false);
    }
    match std::fs::read_to_string(folder.path().join(PRINTED)) {
        Ok(text) if folder.has_current_tables() => output::print(&text).map(|()| true),
        _ => Ok(false),
    }
}

/// Writes the folder's tables and report, and prints the tables.
pub fn write_and_print(folder: &Folder, progress: &Progress) -> Result<(), Error> {
    let (mut printed, mut warnings) = (String::new(), Vec::new());
    let reports = |summary: &StudySummary| {
        printed = survlab_report::terminal(summary);
        let report = report(summary);
        let mut files = report.files;
        warnings = report.warnings;
        files.push((PRINTED.to_owned(), printed.clone().into()));
        files
    };
    let written = survlab_runner::write_tables(folder, reports, progress);
    let summary = progress.finish(written.and_then(|it| progress.go_on().map(|()| it)))?;
    let scenarios = summary.scenarios.iter();
    let short = scenarios.filter(|it| it.replications < it.planned).count();
    output::print(&printed)?;
    output::warn(&warnings);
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
        let name = measure.name();
        let figures = |scenario| figures(scenario, measure);
        let unmet = |&scenario: &_| figures(scenario).any(|figure| !target.is_met_by(figure));
        let unmet = summary.scenarios.iter().filter(unmet).count();
        let mut all = summary.scenarios.iter().flat_map(figures);
        if all.all(|figure| figure.n_used == 0) {
            progress.notice(&format!(
                "no fit gives `{name}`, so its precision had no effect"
            ));
        } else if unmet > 0 {
            progress.notice(&format!(
                "after {} replications, {unmet} scenarios have not reached a Monte Carlo SE of \
                 {most} for `{name}` on {} usable fits; raise `replications`",
                target.replications,
                Target::FIRST_CHECK
            ));
        }
    }
}

fn figures(scenario: &ScenarioSummary, measure: Measure) -> impl Iterator<Item = &Figure> {
    let lines = scenario.performance.iter();
    lines.filter_map(move |line| line.figure(measure))
}
