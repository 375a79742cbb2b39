//! Writes a folder's tables from its chunks.

use std::path::Path;
use std::sync::Mutex;

use rayon::prelude::*;
use serde::Serialize;
use survlab_core::summary::{ScenarioSummary, StudySummary};

use super::cell::KEPT_BYTES;
use super::looks;
use super::parquet::{ReplicationsFile, write_scenarios};
use super::precision::{need, survey};
use super::scenario::Scenario;
use super::solved::write_solved;
use super::write_summary;
use crate::store::{REPLICATIONS, SCENARIOS, SOLVED, SUMMARY, TIMINGS};
use crate::{Error, Folder, Observer, locked};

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

/// Merges the small chunks of `folder`, writes the tables of whatever it holds, and gives the
/// summary. A scenario is summarised over the replications that all its methods have. `reports`
/// gives the files for people, each a relative path with its content.
///
/// # Errors
/// [`Error::Input`] if the folder holds no fits, [`Error::Stopped`] at the observer's request,
/// and those of the file system. The earlier tables are then still there.
pub fn write_tables(
    folder: &Folder,
    reports: impl FnOnce(&StudySummary) -> Vec<(String, Vec<u8>)>,
    observer: &dyn Observer,
) -> Result<StudySummary, Error> {
    folder.chunks().merge_all(true, observer)?;
    let (state, draft) = (folder.state()?, folder.tables().draft()?);
    let draft = draft.path();
    let unwritable = |error| Error::io("write", &folder.path().join(REPLICATIONS))(error);
    let file = ReplicationsFile::create(&draft.join(REPLICATIONS), &folder.plan().outline);
    let file = file.map_err(unwritable)?;
    let (summary, timings) = write_replications(folder, &file, observer)?;
    if summary.scenarios.iter().all(|it| it.replications == 0) {
        return Err(Error::Input(format!(
            "{} holds no replication that every method has; run the study",
            folder.path().display()
        )));
    }
    let has_looks = summary.scenarios.iter().any(|it| !it.looks.is_empty());
    let write_others = || {
        write_summary(&draft.join(SUMMARY), &summary)?;
        write_scenarios(&draft.join(SCENARIOS), &summary)?;
        if has_looks {
            looks::write(&draft.join(looks::FILE), &summary)?;
        }
        write_solved(&draft.join(SOLVED), &summary)?;
        observer.go_on()?;
        let mut files = reports(&summary);
        let timings = serde_json::to_string_pretty(&timings).expect("plain data can be encoded");
        files.push((TIMINGS.to_owned(), (timings + "\n").into()));
        files.par_iter().try_for_each(|(name, content)| {
            let written = survlab_io::write_atomically(&draft.join(name), content);
            written.map_err(Error::io("write", &folder.path().join(name)))
        })?;
        Ok::<_, Error>(files)
    };
    // The largest file reaches the disk while the others are made.
    let (finished, files) = std::thread::scope(|scope| {
        let (finished, files) = (scope.spawn(|| file.writer.finish()), write_others());
        (finished.join().expect("it does not panic"), files)
    });
    let files = finished.map_err(unwritable).and(files)?;
    let mut names = vec![REPLICATIONS, SUMMARY, SCENARIOS];
    names.extend(has_looks.then_some(looks::FILE));
    names.extend(summary.solved.as_ref().map(|_| SOLVED));
    names.extend(files.iter().map(|(name, _)| name.as_str()));
    (folder.tables()).publish(draft, &names, (folder.plan(), state), &summary, observer)?;
    Ok(summary)
}

/// Writes every record to `file`, and gives their summary and timings.
fn write_replications<'a>(
    folder: &'a Folder,
    file: &ReplicationsFile<'_>,
    observer: &dyn Observer,
) -> Result<(StudySummary, Vec<Timing<'a>>), Error> {
    let (plan, chunks) = (folder.plan(), folder.chunks());
    let (mut summary, mut timings) = (plan.outline.clone(), Vec::new());
    let (shown, mut groups) = (folder.path().join(REPLICATIONS), 0);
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
            || append(file, groups, &scenarios, &shown, observer),
            summarise,
        );
        groups += written?;
        summarised?;
    }
    Ok((summary, timings))
}

/// Adds the rows of `scenarios`, each with its number, to the `file` that is `shown` as this and
/// has `before` row groups. It gives the count of the new ones.
fn append(
    file: &ReplicationsFile<'_>,
    before: usize,
    scenarios: &[(usize, Scenario<'_>)],
    shown: &Path,
    observer: &dyn Observer,
) -> Result<usize, Error> {
    let groups = scenarios
        .iter()
        .flat_map(|it| it.1.row_groups().map(move |reps| (it, reps)));
    let groups = Vec::from_iter(groups);
    // They are taken in order, so that few wait in memory for their turn in the file.
    let queue = Mutex::new(groups.iter().zip(before..));
    (0..GROUPS_AT_ONCE).into_par_iter().try_for_each(|_| {
        let mut groups = std::iter::from_fn(|| locked(&queue).next());
        groups.try_for_each(|(&((index, scenario), reps), number)| {
            let columns = observer.go_on().and_then(|()| scenario.columns(reps));
            let written = columns.and_then(|columns| {
                let written = file.write(number, *index, reps, &columns);
                written.map_err(Error::io("write", shown))
            });
            // Those after a failure could never be written.
            written.inspect_err(|_| locked(&queue).by_ref().for_each(drop))
        })
    })?;
    Ok(groups.len())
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
    let facts = facts?;
    outline.looks = looks::summarise(scenario, &outline.performance, &facts)?;
    outline.facts.extend(
        facts
            .iter()
            .map(|statistic| statistic.mean())
            .filter(|fact| !looks::is_of_a_method(fact)),
    );
    Ok(())
}
