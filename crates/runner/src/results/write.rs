//! Writes a folder's data files from its chunks.

use rayon::prelude::*;
use serde::Serialize;
use survlab_core::summary::{ScenarioSummary, StudySummary};
use survlab_io::RowGroup;

use super::parquet::{ReplicationRow, ReplicationsFile};
use super::{ScenarioResults, write_summary};
use crate::execute::{complete_replications, planned_replications};
use crate::{Error, Folder, Observer, Ranges};

const REPLICATIONS: &str = "replications.parquet";
const SUMMARY: &str = "summary.parquet";
const TIMINGS: &str = "timings.json";

/// Scenarios are summarised side by side, as many as hold about this many fits.
const FITS_IN_MEMORY: usize = 200_000;

/// The files that [`write_results`] writes.
pub(crate) const FILES: [&str; 3] = [REPLICATIONS, SUMMARY, TIMINGS];

/// A line of `timings.json`: the wall time of a method's fits in a scenario, added up.
#[derive(Serialize)]
struct Timing<'a> {
    scenario: &'a str,
    method: &'a str,
    fits: u64,
    seconds: f64,
}

/// Writes the Parquet files and the timings of whatever `folder` holds, and gives the summary.
/// A scenario is summarised over the replications that all its methods have.
///
/// # Errors
/// [`Error::Input`] if the folder holds no fits, [`Error::Stopped`] at the observer's request,
/// and those of the file system.
pub fn write_results(folder: &Folder, observer: &dyn Observer) -> Result<StudySummary, Error> {
    let (plan, chunks) = (folder.plan(), folder.chunks());
    let mut summary = plan.outline.clone();
    let survey = |(index, scenario): (usize, &mut ScenarioSummary)| {
        let planned = planned_replications(plan, &chunks, index, 0)?;
        let reps = complete_replications(plan, &chunks, index, 0..planned)?;
        (scenario.planned, scenario.replications) = (planned.into(), reps.count());
        Ok(reps)
    };
    let scenarios = summary.scenarios.par_iter_mut().enumerate();
    let held: Vec<Ranges> = scenarios.map(survey).collect::<Result<_, Error>>()?;
    let longest = held.iter().map(Ranges::count).max().unwrap_or(0) as usize;
    if longest == 0 {
        return Err(Error::Input(format!(
            "{} holds no replication that every method has; run the study",
            folder.path().display()
        )));
    }
    folder.keep_fuller_tables(&summary, observer)?;

    let path = folder.path().join(REPLICATIONS);
    let unwritable = Error::io("write", &path);
    let mut file = ReplicationsFile::create(&path, &plan.outline).map_err(&unwritable)?;
    let mut timings = Vec::new();
    let at_once = (FITS_IN_MEMORY / (longest * summary.methods.len()))
        .clamp(1, 2 * rayon::current_num_threads());
    let mut scenarios: Vec<_> = summary.scenarios.iter_mut().enumerate().collect();
    for group in scenarios.chunks_mut(at_once) {
        if observer.should_stop() {
            return Err(Error::Stopped);
        }
        let done = group
            .par_iter_mut()
            .map(|(index, scenario)| summarise(folder, &file, *index, &held[*index], scenario));
        for (batches, times) in done.collect::<Result<Vec<_>, Error>>()? {
            for batch in batches {
                file.writer.append(batch).map_err(&unwritable)?;
            }
            timings.extend(times);
        }
    }
    file.writer.finish().map_err(&unwritable)?;
    write_summary(&folder.path().join(SUMMARY), &summary)?;
    folder.write_json(TIMINGS, &timings)?;
    Ok(summary)
}

/// Fills in `scenario`, which is number `index`, and gives its rows and its timings.
fn summarise<'a>(
    folder: &'a Folder,
    file: &ReplicationsFile<'_>,
    index: usize,
    reps: &Ranges,
    scenario: &mut ScenarioSummary,
) -> Result<(Vec<RowGroup>, Vec<Timing<'a>>), Error> {
    let plan = folder.plan();
    let results = ScenarioResults::load(plan, &folder.chunks(), index, reps)?;
    scenario.performance = results.performance(plan, reps.count() as usize);
    scenario.facts.extend(results.observed());

    let (mut series, mut timings) = (Vec::new(), Vec::new());
    for (method, results) in plan.outline.methods.iter().zip(&results.methods) {
        let estimands = results.estimands.iter();
        series.extend(estimands.map(|(it, records)| (&method.label, it.row_name(), records)));
        timings.push(Timing {
            scenario: &plan.outline.scenarios[index].id,
            method: &method.label,
            fits: reps.count(),
            seconds: results.seconds,
        });
    }
    let numbered = reps.ranges().flatten().enumerate();
    let rows = numbered.flat_map(|(position, rep)| {
        series
            .iter()
            .map(move |(method, estimand, records)| ReplicationRow {
                rep: rep + 1,
                method,
                estimand,
                record: &records[position],
            })
    });
    let batches = file
        .encode(index, rows)
        .map_err(Error::io("write", folder.path()))?;
    Ok((batches, timings))
}
