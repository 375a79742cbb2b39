//! `survlab status`.

use survlab_report::{Cell, Table};
use survlab_runner::{Folder, IfUnable, Overrides, Plan, Ranges, ScenarioStatus};

use super::arguments::{StudyArguments, scenario_cells, scenario_table};
use crate::error::Error;
use crate::output;

/// A larger study is listed only where something is missing or has failed.
const MOST_LISTED_WHOLE: usize = 100;

#[derive(clap::Args)]
#[command(mut_arg("config", |arg| arg.help("The study's TOML file, or a results folder")))]
pub struct Status {
    #[command(flatten)]
    study: StudyArguments,
}

impl Status {
    pub fn execute(self) -> Result<(), Error> {
        let (plan, folder) = if !self.study.config.is_dir() {
            let mut study = self.study.load_with_sources(IfUnable::TrustSoftware)?;
            if study.is_unsolved() {
                let progress = study.search_progress(&self.study.folder())?;
                let ended = progress.ended.iter().filter(|&&ended| ended).count();
                let searches = format!("{ended} of {} searches done", progress.ended.len());
                match progress.solved {
                    Some(solved) => study = solved,
                    None => return output::print(&format!("incomplete: {searches}\n")),
                }
                output::print(&format!("{searches}\n\n"))?;
            }
            let mut plan = study.uncalibrated_plan();
            // A precision is judged on the measures, which need the truths.
            if !plan.target.precision.is_empty() {
                plan = study.plan()?;
            }
            (plan, self.study.folder())
        } else if Folder::is_unrecorded(&self.study.config) {
            return output::print(
                "incomplete: a run has begun here, but records its study only when the searches of \
                 its `[solve]` have ended.\nGive `survlab status` the study's TOML file to count \
                 them; `survlab run` resumes.\n",
            );
        } else if self.study.overrides() == Overrides::default() {
            (Folder::stored_plan(&self.study.config)?, self.study.config)
        } else {
            return Err(Error::Input(
                "options that change a study need its TOML file".into(),
            ));
        };
        let scenarios = survlab_runner::status(&plan, &folder)?;
        let table = listing(&plan, &scenarios);
        if !table.rows.is_empty() {
            output::print(&(table.text() + "\n"))?;
        }
        output::print(&totals(&plan, &scenarios))
    }
}

fn listing(plan: &Plan, scenarios: &[ScenarioStatus]) -> Table {
    let outline = &plan.outline;
    let varying = outline.varying_factors();
    let headings = [
        "method",
        "done",
        "missing",
        "failed",
        "missing reps",
        "failed reps",
    ];
    let mut table = scenario_table(&outline.title, outline, &varying, &headings);
    let whole = scenarios.len() * outline.methods.len() <= MOST_LISTED_WHOLE;
    for (index, status) in scenarios.iter().enumerate() {
        for (position, method) in outline.methods.iter().enumerate() {
            let (missing, failed) = (&status.missing[position], &status.failed[position]);
            if !whole && missing.is_empty() && failed.is_empty() {
                continue;
            }
            let done = u64::from(status.planned) - missing.count();
            let mut row = scenario_cells(outline, &varying, index);
            row.push(Cell::text(method.marked_label()));
            row.extend([done, missing.count(), failed.count()].map(Cell::count));
            row.extend([missing, failed].map(|reps| Cell::text(reps.to_string())));
            table.push(row);
        }
    }
    table
}

/// A line with the counts of fits. Fits that scenarios share count once, as they do in a run.
fn totals(plan: &Plan, scenarios: &[ScenarioStatus]) -> String {
    let (mut planned, mut missing, mut failed) = (0, 0, 0);
    for (status, methods) in scenarios.iter().zip(plan.distinct_fits()) {
        let count = |reps: &[Ranges]| methods.iter().map(|&it| reps[it].count()).sum::<u64>();
        planned += u64::from(status.planned) * methods.len() as u64;
        missing += count(&status.missing);
        failed += count(&status.failed);
    }
    let mut lacking = scenarios.iter().flat_map(|it| &it.missing);
    let complete = lacking.all(Ranges::is_empty);
    let mut text = format!(
        "{}: {} fits done, of which {failed} failed; {missing} missing\n",
        if complete { "complete" } else { "incomplete" },
        planned - missing
    );
    if scenarios.iter().any(|status| status.damaged > 0) {
        text += "Some chunks are damaged. Their fits count as missing, and a run computes them again.\n";
    }
    if !complete && !plan.target.precision.is_empty() {
        text += "`precision` may call for more replications once these are done.\n";
    }
    text
}
