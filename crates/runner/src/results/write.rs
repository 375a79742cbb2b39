//! Writes a folder's tables from its chunks.

use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;
use survlab_core::summary::{ScenarioSummary, StudySummary};

use super::cell::KEPT_BYTES;
use super::parquet::{ReplicationsFile, write_scenarios};
use super::precision::{need, survey};
use super::scenario::Scenario;
use super::write_summary;
use crate::store::{REPLICATIONS, SCENARIOS, SUMMARY, TIMINGS};
use crate::{Error, Folder, Observer};

/// Scenarios are summarised side by side, as many as may have about this many fits.
const FITS_AT_ONCE: usize = 100_000;
/// The row groups that are encoded side by side.
const GROUPS_AT_ONCE: usize = 6;

/// A line of `timings.json`: the wall time of a method's fits in a scenario, added up.
#[derive(Serialize)]
struct Timing<'a> {
    scenario: &'a str,
    method: &'a str,
    fits: u64,
    seconds: f64,
}

/// Merges the chunks of `folder`, writes the tables of whatever they hold, and gives the summary.
/// A scenario is summarised over the replications that all its methods have. `reports` gives the
/// files for people, each a relative path with its content.
///
/// # Errors
/// [`Error::Input`] if the folder holds no fits, [`Error::Stopped`] at the observer's request,
/// and those of the file system. The earlier tables are then still there.
pub fn write_tables(
    folder: &Folder,
    reports: impl FnOnce(&StudySummary) -> Vec<(String, Vec<u8>)>,
    observer: &dyn Observer,
) -> Result<StudySummary, Error> {
    folder.chunks().merge_all(observer)?;
    let (state, draft) = (folder.state()?, folder.tables().draft()?);
    let draft = draft.path();
    let (summary, timings) = write_replications(folder, &draft.join(REPLICATIONS), observer)?;
    if summary.scenarios.iter().all(|it| it.replications == 0) {
        return Err(Error::Input(format!(
            "{} holds no replication that every method has; run the study",
            folder.path().display()
        )));
    }
    write_summary(&draft.join(SUMMARY), &summary)?;
    write_scenarios(&draft.join(SCENARIOS), &summary)?;
    observer.go_on()?;
    let mut files = reports(&summary);
    let timings = serde_json::to_string_pretty(&timings).expect("plain data can be encoded");
    files.push((TIMINGS.to_owned(), (timings + "\n").into()));
    files.par_iter().try_for_each(|(name, content)| {
        let written = survlab_io::write_atomically(&draft.join(name), content);
        written.map_err(Error::io("write", &folder.path().join(name)))
    })?;
    let mut names = vec![REPLICATIONS, SUMMARY, SCENARIOS];
    names.extend(files.iter().map(|(name, _)| name.as_str()));
    (folder.tables()).publish(draft, &names, (folder.plan(), state), &summary, observer)?;
    Ok(summary)
}

/// Writes every record to `path`, and gives their summary and timings.
fn write_replications<'a>(
    folder: &'a Folder,
    path: &Path,
    observer: &dyn Observer,
) -> Result<(StudySummary, Vec<Timing<'a>>), Error> {
    let (plan, chunks) = (folder.plan(), folder.chunks());
    let (mut summary, mut timings) = (plan.outline.clone(), Vec::new());
    let shown = folder.path().join(REPLICATIONS);
    let unwritable = Error::io("write", &shown);
    let mut file = ReplicationsFile::create(path, &plan.outline).map_err(&unwritable)?;
    let planned = |index| Ok(need(plan, &chunks, index, 0, &|| observer.go_on())?.known);
    let planned = (0..plan.cells.len()).into_par_iter().map(planned);
    let planned: Vec<u32> = planned.collect::<Result<_, Error>>()?;
    let longest = planned.iter().copied().max().unwrap_or(1) as usize;
    let at_once = (FITS_AT_ONCE / (longest * summary.methods.len())).clamp(1, 64);

    let mut outlines = Vec::from_iter(summary.scenarios.iter_mut().enumerate());
    for batch in outlines.chunks_mut(at_once) {
        let surveyed = |&(index, _): &(usize, _)| survey(plan, &chunks, index, planned[index]);
        let surveys: Vec<_> = batch.par_iter().map(surveyed).collect::<Result<_, _>>()?;
        let room = KEPT_BYTES / batch.len() as u64;
        let opened = batch
            .par_iter()
            .zip(&surveys)
            .map(|(&(index, _), (holdings, held))| {
                let reps = held.ranges().flatten().collect();
                Ok((
                    index,
                    Scenario::open(plan, index, holdings, reps, room, observer)?,
                ))
            });
        let scenarios: Vec<_> = opened.collect::<Result<_, Error>>()?;
        for (index, scenario) in &scenarios {
            let methods = plan.outline.methods.iter().zip(&scenario.cells);
            timings.extend(methods.map(|(method, cell)| Timing {
                scenario: &plan.outline.scenarios[*index].id,
                method: &method.label,
                fits: scenario.reps.len() as u64,
                seconds: cell.seconds,
            }));
        }
        let summarise = || {
            let outlines = batch.par_iter_mut().zip(&scenarios);
            outlines.try_for_each(|((index, outline), (_, scenario))| {
                outline.planned = planned[*index].into();
                fill_in(outline, scenario, observer)
            })
        };
        let (written, summarised) = rayon::join(
            || append(&mut file, &scenarios, &shown, observer),
            summarise,
        );
        written.and(summarised)?;
    }
    file.writer.finish().map_err(&unwritable)?;
    Ok((summary, timings))
}

/// Adds the rows of `scenarios`, each with its number, to the `file` that is `shown` as this.
fn append(
    file: &mut ReplicationsFile<'_>,
    scenarios: &[(usize, Scenario<'_>)],
    shown: &Path,
    observer: &dyn Observer,
) -> Result<(), Error> {
    let groups = scenarios
        .iter()
        .flat_map(|it| it.1.row_groups().map(move |reps| (it, reps)));
    for groups in Vec::from_iter(groups).chunks(GROUPS_AT_ONCE) {
        observer.go_on()?;
        let encoded = groups.par_iter().map(|&((index, scenario), reps)| {
            let encoded = file.encode(*index, reps, &scenario.columns(reps)?);
            encoded.map_err(Error::io("write", shown))
        });
        for group in encoded.collect::<Result<Vec<_>, Error>>()? {
            file.writer
                .append(group)
                .map_err(Error::io("write", shown))?;
        }
    }
    Ok(())
}

fn fill_in(
    outline: &mut ScenarioSummary,
    scenario: &Scenario<'_>,
    observer: &dyn Observer,
) -> Result<(), Error> {
    let (performance, facts) = rayon::join(
        || scenario.performance(observer),
        || scenario.cells[0].observed(&scenario.reps),
    );
    outline.replications = scenario.reps.len() as u64;
    outline.performance = performance?;
    outline.facts.extend(facts?);
    Ok(())
}
