//! The protocol's table, from what each method stores of its looks.

use std::path::Path;

use survlab_core::normal::Z_95;
use survlab_core::summary::{
    Fact, LookFigure, LookMeasure, LookSummary, Measure, Performance, StudySummary,
};
use survlab_core::{Alternative, Choice};
use survlab_io::Cells;

use super::cell::Statistic;
use super::parquet::{ScenarioColumns, numbers, write_rows};
use super::scenario::Scenario;
use crate::Error;
use crate::families::general::stopping::{EFFICACY, FUTILITY};
use crate::family::{at_any_look, at_look};

/// The table as data. A study has it only if some method has bounds.
pub(super) const FILE: &str = crate::columns::LOOKS.name;

/// Whether `fact` is a method's statistic of one look, and so no fact about the scenario.
pub(super) fn is_of_a_method(fact: &Fact) -> bool {
    let name = at_any_look(&fact.name);
    name != fact.name && LookMeasure::from_name(name).is_some()
}

/// The looks of each method that has bounds. `first` are the first method's statistics.
pub(super) fn summarise(
    scenario: &Scenario<'_>,
    performance: &[Performance],
    first: &[Statistic],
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
        let statistics = match method {
            0 => first,
            _ => &scenario.cells[method].observed(&scenario.reps)?,
        };
        let mut power = 0.0;
        for look in 1.. {
            let stored = |measure: LookMeasure| {
                let name = at_look(measure.name(), look);
                statistics.iter().find(|statistic| statistic.name == name)
            };
            let Some(dates) = stored(LookMeasure::Date) else {
                break;
            };
            // A sample has no bound at a look that follows its final analysis, or spends nothing.
            let bound = |measure: LookMeasure| {
                let bounds = &stored(measure)?.values;
                let is_usual = 2 * bounds.len() >= dates.values.len();
                is_usual.then(|| order_statistic(bounds, (bounds.len() - 1) / 2))
            };
            let share = |share: f64| {
                let variance = (share * (1.0 - share)).max(0.0) / scenario.reps.len() as f64;
                (share, Some(variance.sqrt()))
            };
            let efficacy = stopped(EFFICACY, look);
            power += efficacy.unwrap_or(0.0);
            let figure = |&measure: &LookMeasure| {
                use LookMeasure::*;
                let (value, mcse) = match measure {
                    EfficacyP => nominal_p(alternative, bound(EfficacyZ)?),
                    FutilityP => nominal_p(alternative, bound(FutilityZ)?),
                    EfficacyZ | FutilityZ => bound(measure)?,
                    CumulativeAlpha => {
                        // Alpha falls as z rises, so its upper median goes with the lower one of z.
                        let alphas = &stored(measure)?.values;
                        order_statistic(alphas, alphas.len() / 2)
                    }
                    StopEfficacy => share(efficacy?),
                    StopFutility => share(stopped(FUTILITY, look)?),
                    CumulativePower => share(efficacy.and(Some(power))?),
                    Events | Date | Patients => {
                        let mean = stored(measure)?.mean();
                        (mean.value, mean.mcse)
                    }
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

/// The median of `values`, taken at the `middle` rank from 0. Unless all are the same, it has a Monte
/// Carlo error, from the ranks that bound its 95% interval. Unlike a mean, a median is the same
/// bound whether it is taken of z, of the nominal p-value or of the first look's alpha.
fn order_statistic(values: &[f64], middle: usize) -> (f64, Option<f64>) {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let last = sorted.len() - 1;
    let reach = (Z_95 * (sorted.len() as f64).sqrt() / 2.0).ceil() as usize;
    let width = sorted[(middle + reach).min(last)] - sorted[middle.saturating_sub(reach)];
    let varies = sorted[0] != sorted[last];
    (sorted[middle], varies.then_some(width / (2.0 * Z_95)))
}

/// The p-value of a bound, with the Monte Carlo error that follows from the bound's.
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
