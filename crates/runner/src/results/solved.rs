//! The stored fits that a search reads, and `solved.parquet`.

use std::path::Path;

use survlab_core::Choice;
use survlab_core::summary::{Root, Solution, StudySummary};
use survlab_io::Cells;

use super::cell::{Cell, KEPT_BYTES};
use super::parquet::{ScenarioColumns, numbers, write_rows};
use crate::performance::Series;
use crate::store::Chunks;
use crate::{Error, Plan, Ranges};

/// The records in `reps` of a scenario and a method, for each estimand that `is_wanted`. It is
/// `None` if some of those fits are not stored.
pub(crate) fn stored_series(
    plan: &Plan,
    chunks: &Chunks,
    (scenario, method): (usize, usize),
    reps: &Ranges,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Option<Vec<Series>>, Error> {
    let holdings = chunks.survey(plan.cells[scenario][method], reps)?;
    if holdings.held != *reps {
        return Ok(None);
    }
    let reps = Vec::from_iter(reps.ranges().flatten());
    let cell = Cell::open(plan, (scenario, method), &holdings, &reps, KEPT_BYTES / 8)?;
    let names = cell.estimands.iter().map(|(own, _)| own.name.as_str());
    let mut names = Vec::from_iter(names.filter(|name| is_wanted(name)));
    names.sort_unstable();
    cell.series(&names, &reps).map(Some)
}

/// Writes a row for each search of `summary`, if it has any.
pub(super) fn write_solved(path: &Path, summary: &StudySummary) -> Result<(), Error> {
    let Some(solved) = &summary.solved else {
        return Ok(());
    };
    let scenarios = ScenarioColumns::new(summary);
    let solutions = Vec::from_iter(&solved.solutions);
    write_rows(path, &solutions, |rows| {
        let rows = || rows.iter().copied();
        let same = |text| Cells::Text(rows().map(|_| Some(text)).collect());
        let of_root = |part: fn(Root) -> f64| numbers(rows().map(|row| row.root.map(part)));
        let label = |row: &Solution| Some(summary.methods[row.method].label.as_str());
        let ids = rows().map(|row| Some(row.id.as_str()));
        let estimands = rows().map(|row| row.estimand.as_deref());
        let statuses = rows().map(|row| Some(row.status.name()));
        let replications = rows().map(|row| Some(row.replications() as i64));

        let mut columns = scenarios.for_rows(rows().map(|row| row.scenario));
        columns.retain(|(name, _)| !["scenario", &solved.parameter].contains(name));
        columns.insert(0, ("scenario", Cells::Text(ids.collect())));
        columns.extend([
            ("method", Cells::Text(rows().map(label).collect())),
            ("parameter", same(solved.parameter.as_str())),
            ("value", of_root(|root| root.value)),
            ("lower", of_root(|root| root.lower)),
            ("upper", of_root(|root| root.upper)),
            ("estimand", Cells::Text(estimands.collect())),
            ("measure", same(solved.measure.name())),
            ("target", numbers(rows().map(|row| Some(row.target)))),
            ("status", Cells::Text(statuses.collect())),
            ("replications", Cells::Integers(replications.collect())),
        ]);
        columns
    })
}
