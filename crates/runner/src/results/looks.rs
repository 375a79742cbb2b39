//! The protocol's table, from what each method stores of its looks.

use std::path::Path;

use survlab_core::summary::{
    Fact, LookFigure, LookMeasure, LookSummary, Measure, Performance, StudySummary,
};
use survlab_core::{Alternative, Choice};
use survlab_io::Cells;

use super::parquet::{ScenarioColumns, numbers, write_rows};
use super::scenario::Scenario;
use crate::Error;
use crate::families::general::stopping::{EFFICACY, FUTILITY};
use crate::family::{at_any_look, at_look};

/// The table as data. A study has it only if some method has bounds.
pub(super) const FILE: &str = "looks.parquet";

/// Whether `fact` is a method's statistic of one look, and so no fact about the scenario.
pub(super) fn is_of_a_method(fact: &Fact) -> bool {
    let name = at_any_look(&fact.name);
    name != fact.name && LookMeasure::from_name(name).is_some()
}

/// The looks of each method that has bounds. `first` are the means of the first method's statistics.
pub(super) fn summarise(
    scenario: &Scenario<'_>,
    performance: &[Performance],
    first: &[Fact],
) -> Result<Vec<LookSummary>, Error> {
    let (mut looks, alternative) = (Vec::new(), scenario.plan.outline.alternative());
    for lines in performance.chunk_by(|a, b| a.method == b.method) {
        let method = lines[0].method;
        let stopped = |reason: &str, look: usize| {
            let name = at_look(reason, look);
            let line = lines.iter().find(|line| line.estimand == name)?;
            line.figure(Measure::Mean)?.value
        };
        if stopped(EFFICACY, 1).or(stopped(FUTILITY, 1)).is_none() {
            continue;
        }
        let facts = match method {
            0 => first.to_vec(),
            _ => scenario.cells[method].observed(&scenario.reps)?,
        };
        let mut power = 0.0;
        for look in 1.. {
            let stored = |measure: LookMeasure| {
                let name = at_look(measure.name(), look);
                let fact = facts.iter().find(|fact| fact.name == name)?;
                Some((fact.value, fact.mcse))
            };
            if stored(LookMeasure::Date).is_none() {
                break;
            }
            let share = |share: f64| {
                let variance = (share * (1.0 - share)).max(0.0) / scenario.reps.len() as f64;
                (share, Some(variance.sqrt()))
            };
            let efficacy = stopped(EFFICACY, look);
            power += efficacy.unwrap_or(0.0);
            let figure = |&measure: &LookMeasure| {
                use LookMeasure::*;
                let (value, mcse) = match measure {
                    EfficacyP => nominal_p(alternative, stored(EfficacyZ)?),
                    FutilityP => nominal_p(alternative, stored(FutilityZ)?),
                    StopEfficacy => share(efficacy?),
                    StopFutility => share(stopped(FUTILITY, look)?),
                    CumulativePower => share(efficacy.and(Some(power))?),
                    _ => stored(measure)?,
                };
                Some(LookFigure {
                    measure,
                    value,
                    mcse,
                })
            };
            let figures = LookMeasure::ALL.iter().filter_map(figure).collect();
            looks.push(LookSummary {
                method,
                look,
                figures,
            });
        }
    }
    Ok(looks)
}

/// The p-value of a mean bound, with the Monte Carlo error that follows from the bound's.
fn nominal_p(alternative: Alternative, (z, mcse): (f64, Option<f64>)) -> (f64, Option<f64>) {
    let error = |mcse: f64| (alternative.tail(z - mcse) - alternative.tail(z + mcse)) / 2.0;
    (alternative.tail(z), mcse.map(error))
}

/// Writes a row for each scenario, method, look and measure.
pub(super) fn write(path: &Path, summary: &StudySummary) -> Result<(), Error> {
    let scenarios = ScenarioColumns::new(summary);
    let mut rows = Vec::new();
    for (index, scenario) in summary.scenarios.iter().enumerate() {
        for look in &scenario.looks {
            rows.extend(look.figures.iter().map(|figure| (index, look, figure)));
        }
    }
    // A parameter may have the column's usual name.
    let is_taken = summary.factors.iter().any(|factor| factor == "look");
    let number = if is_taken { "look_number" } else { "look" };
    write_rows(path, &rows, |rows| {
        let (looks, figures) = (rows.iter().map(|row| row.1), rows.iter().map(|row| row.2));
        let labels = looks
            .clone()
            .map(|look| Some(&*summary.methods[look.method].label));
        let measures = figures.clone().map(|figure| Some(figure.measure.name()));
        let mut columns = scenarios.for_rows(rows.iter().map(|row| row.0));
        columns.extend([
            ("method", Cells::Text(labels.collect())),
            (
                number,
                Cells::Integers(looks.map(|look| Some(look.look as i64)).collect()),
            ),
            ("measure", Cells::Text(measures.collect())),
            (
                "value",
                numbers(figures.clone().map(|figure| Some(figure.value))),
            ),
            ("mcse", numbers(figures.map(|figure| figure.mcse))),
        ]);
        columns
    })
}
