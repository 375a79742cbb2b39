//! Writes a folder's data files from its chunks.

use serde::Serialize;
use survlab_core::summary::StudySummary;

use super::parquet::{ReplicationRow, ReplicationsFile};
use super::{ScenarioResults, write_summary};
use crate::execute::{complete_replications, planned_replications};
use crate::{Error, Folder, Observer};

const REPLICATIONS: &str = "replications.parquet";
const SUMMARY: &str = "summary.parquet";
const TIMINGS: &str = "timings.json";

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
/// [`Error::Stopped`] at the observer's request, and those of the file system.
pub fn write_results(folder: &Folder, observer: &dyn Observer) -> Result<StudySummary, Error> {
    let (plan, chunks) = (folder.plan(), folder.chunks());
    let (outline, path) = (&plan.outline, folder.path().join(REPLICATIONS));
    let unwritable = Error::io("write", &path);
    let mut file = ReplicationsFile::create(&path, outline).map_err(&unwritable)?;
    let mut summary = outline.clone();
    let mut timings = Vec::new();
    for (index, scenario) in summary.scenarios.iter_mut().enumerate() {
        if observer.should_stop() {
            return Err(Error::Stopped);
        }
        let planned = planned_replications(plan, &chunks, index, 0)?;
        let reps = complete_replications(plan, &chunks, index, 0..planned)?;
        let results = ScenarioResults::load(plan, &chunks, index, &reps)?;
        (scenario.planned, scenario.replications) = (planned.into(), reps.count());
        scenario.performance = results.performance(plan, reps.count() as usize);
        scenario.facts.extend(results.observed());

        let mut series = Vec::new();
        for (method, results) in outline.methods.iter().zip(&results.methods) {
            let estimands = results.estimands.iter();
            series.extend(estimands.map(|(it, records)| (&method.label, it.row_name(), records)));
            timings.push(Timing {
                scenario: &outline.scenarios[index].id,
                method: &method.label,
                fits: reps.count(),
                seconds: results.seconds,
            });
        }
        let rows = reps
            .ranges()
            .flatten()
            .enumerate()
            .flat_map(|(position, rep)| {
                series
                    .iter()
                    .map(move |(method, estimand, records)| ReplicationRow {
                        rep: rep + 1,
                        method,
                        estimand,
                        record: &records[position],
                    })
            });
        file.append(index, rows).map_err(&unwritable)?;
    }
    file.finish().map_err(&unwritable)?;
    write_summary(&folder.path().join(SUMMARY), &summary)?;
    folder.write_json(TIMINGS, &timings)?;
    Ok(summary)
}
