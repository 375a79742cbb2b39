//! The tables that describe a study: its design, scenarios, true values, methods and failures.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use survlab_core::summary::Fact;
use survlab_core::{distinct, joined};

use super::index::{Entry, StudyIndex};
use super::notes::shortened;
use crate::table::places_for;
use crate::{Cell, Format, Table};

const FACT_DIGITS: usize = 4;
const FACT: Format = Format::Significant(FACT_DIGITS);

/// The settings that all scenarios share.
pub(super) fn design(index: &StudyIndex) -> Table {
    let study = index.study;
    let mut table = Table::new("Settings of every scenario", ["setting", "value"]);
    // A test set of no subjects is no part of the design.
    let is_in_use = |(name, value): &&(String, String)| name != "test_size" || value != "0";
    for (name, value) in study.design.iter().filter(is_in_use) {
        table.push([Cell::text(name), Cell::text(value)]);
    }
    for factor in &index.factors[..index.names()] {
        let is_listed = study.design.iter().any(|(name, _)| *name == factor.name);
        if let ([level], false) = (factor.labels.as_slice(), is_listed) {
            table.push([Cell::text(&factor.name), Cell::text(level)]);
        }
    }
    table
}

/// Each scenario's levels, its calibrated constants and what its samples achieved.
pub(super) fn scenarios(index: &StudyIndex) -> Table {
    let scenarios = &index.study.scenarios;
    let mut factors = index.labelling.clone();
    let varying = index.study.varying_factors().into_iter();
    let others: Vec<usize> = varying.filter(|factor| !factors.contains(factor)).collect();
    // Listed scenarios can differ in many long settings, which read better as one column of text.
    let as_text = others.len() > 2;
    if !as_text {
        factors.extend(&others);
    }
    let facts = fact_names(index, |fact| !fact.is_numerical_error());
    let headings = names(index, &factors).chain(as_text.then_some("settings"));
    let headings = headings
        .chain(["replications"])
        .chain(facts.iter().copied());
    let mut table = Table::new("Scenarios", headings);
    table.labels = index.labelling.len();
    for (position, scenario) in scenarios.iter().enumerate() {
        let mut row: Vec<Cell> = labels(index, &factors, position).collect();
        if as_text {
            row.push(index.settings(&others, position).into());
        }
        row.push(Cell::count(scenario.replications));
        row.extend(facts.iter().map(|name| {
            let fact = scenario.facts.iter().find(|fact| fact.name == *name);
            fact.map_or(Cell::Empty, |fact| {
                Cell::figure(fact.value, fact.mcse, FACT)
            })
        }));
        table.push(row);
    }
    with_aligned_decimals(table)
}

/// The numerical errors of the true values that were computed by integration.
pub(super) fn numerical_errors(index: &StudyIndex) -> Table {
    let errors = fact_names(index, Fact::is_numerical_error);
    let headings = names(index, &index.labelling).chain(errors.iter().copied());
    let mut table = Table::new("Numerical errors of the true values", headings);
    table.labels = index.labelling.len();
    for (position, scenario) in index.study.scenarios.iter().enumerate() {
        let error = |name: &&str| match scenario.facts.iter().find(|fact| fact.name == *name) {
            Some(fact) => Cell::number(fact.value, Format::Significant(2)),
            None => Cell::Empty,
        };
        if scenario.facts.iter().any(Fact::is_numerical_error) {
            table.push(labels(index, &index.labelling, position).chain(errors.iter().map(error)));
        }
    }
    table.note(
        "These true values were computed by numerical integration. Bias and coverage share their \
         error, which matters only if it is not small beside the Monte Carlo SE of the bias.",
    );
    table
}

/// The headings of the facts that are `wanted`, in order of appearance.
fn fact_names<'a>(index: &StudyIndex<'a>, wanted: fn(&Fact) -> bool) -> Vec<&'a str> {
    let facts = index.study.scenarios.iter().flat_map(|own| &own.facts);
    distinct(facts.filter(|fact| wanted(fact)).map(|fact| &*fact.name))
}

/// The true value of each estimand, by the factors that it changes with. If methods have different
/// ones, as at horizons of their own, each method has a row.
pub(super) fn truths(index: &StudyIndex) -> Table {
    let entries = index.entries.iter();
    let stated = entries.filter_map(|entry| Some((entry, entry.performance.truth?)));
    let mut first = HashMap::new();
    let by_method = (stated.clone()).any(|(entry, truth)| {
        *first
            .entry((entry.scenario, entry.estimand))
            .or_insert(truth)
            != truth
    });
    let mut truths = vec![BTreeMap::<_, BTreeMap<_, _>>::new(); index.study.scenarios.len()];
    for (entry, truth) in stated.clone() {
        let row = truths[entry.scenario].entry(by_method.then_some(entry.performance.method));
        row.or_default().insert(entry.estimand, truth);
    }
    let estimands = BTreeSet::from_iter(stated.map(|(entry, _)| entry.estimand));
    let known = || (0..truths.len()).filter(|&scenario| !truths[scenario].is_empty());

    let mut factors = index.labelling.clone();
    for spare in &index.labelling {
        let fewer: Vec<usize> = factors.iter().copied().filter(|f| f != spare).collect();
        let mut first = BTreeMap::new();
        // Scenarios with no truth count too, or a row would seem to stand for them.
        if (0..truths.len())
            .all(|at| *first.entry(index.levels(&fewer, at)).or_insert(&truths[at]) == &truths[at])
        {
            factors = fewer;
        }
    }

    let headings = estimands.iter().map(|&estimand| index.estimands[estimand]);
    let stubs = names(index, &factors).chain(by_method.then_some("method"));
    let mut table = Table::new("True values", stubs.chain(headings));
    table.labels = factors.len() + usize::from(by_method);
    let mut seen = HashSet::new();
    for scenario in known().filter(|&scenario| seen.insert(index.levels(&factors, scenario))) {
        for (method, row) in &truths[scenario] {
            let method = method.map(|at| Cell::Text(index.study.methods[at].marked_label()));
            let values = estimands.iter().map(|estimand| row.get(estimand));
            let values =
                values.map(|truth| truth.map_or(Cell::Empty, |&truth| Cell::number(truth, FACT)));
            table.push(
                labels(index, &factors, scenario)
                    .chain(method)
                    .chain(values),
            );
        }
    }
    with_aligned_decimals(table)
}

/// What each method is, and its options.
pub(super) fn methods(index: &StudyIndex) -> Table {
    let mut table = Table::new("Methods", ["method", "description", "options"]);
    for method in &index.study.methods {
        let about = match method.method.is_empty() || method.method == method.label {
            true => method.about.clone(),
            false => format!("{}: {}", method.method, method.about),
        };
        let options = method.options.iter().filter(|it| it.0 != "reference");
        let options = options.map(|(name, value)| format!("{name} = {value}"));
        let reference = method
            .reference
            .iter()
            .map(|it| format!("reference = {it}"));
        let options = joined(options.chain(reference), ", ");
        table.push([method.marked_label(), about, options].map(Cell::Text));
    }
    for (column, heading) in [(2, "options"), (1, "description")] {
        if table.rows.iter().all(|row| row[column] == Cell::text("")) {
            table.remove_column(heading);
        }
    }
    table
}

/// Every failed or flagged fit, with the reasons. Estimands with the same counts and reasons share a row.
pub(super) fn failures(index: &StudyIndex) -> Table {
    let headings = [
        "method",
        "estimands",
        "failed",
        "flagged",
        "out of",
        "reasons",
    ];
    let headings = names(index, &index.labelling).chain(headings);
    let mut table = Table::new("Failed and flagged fits", headings);
    table.labels = index.labelling.len() + 2;
    let fit = |entry: &Entry| (entry.scenario, entry.performance.method);
    let mut seen = HashSet::new();
    for entries in index.entries.chunk_by(|a, b| fit(a) == fit(b)) {
        let (scenario, method) = fit(&entries[0]);
        let mut outcomes: BTreeMap<_, Vec<&str>> = BTreeMap::new();
        for result in entries.iter().map(|entry| entry.performance) {
            if result.n_failed + result.n_flagged > 0 {
                let (failed, flagged) = (result.n_failed, result.n_flagged);
                let outcome = (failed, flagged, result.n_ok, &result.reasons);
                outcomes.entry(outcome).or_default().push(&result.estimand);
            }
        }
        let level = |&factor: &usize| match index.ignores(method, factor) {
            true => "any",
            false => index.factors[factor].label(scenario),
        };
        let levels: Vec<&str> = index.labelling.iter().map(level).collect();
        if outcomes.is_empty() || !seen.insert((levels.clone(), method)) {
            continue;
        }
        for ((failed, flagged, ok, reasons), estimands) in outcomes {
            let estimands = match estimands.len() == entries.len() && entries.len() > 1 {
                true => "all".into(),
                false => estimands.join(", "),
            };
            let reasons = reasons
                .iter()
                .map(|(why, count)| format!("{} ({count})", shortened(why)));
            let mut row: Vec<Cell> = levels.iter().map(|&level| level.into()).collect();
            row.extend([index.study.methods[method].marked_label(), estimands].map(Cell::Text));
            row.extend([failed, flagged, failed + flagged + ok].map(Cell::count));
            row.push(joined(reasons, "; ").into());
            table.push(row);
        }
    }
    table
}

/// Gives the facts in each column the decimal places of the largest, unless that would leave one
/// with under two significant digits.
fn with_aligned_decimals(mut table: Table) -> Table {
    for column in 0..table.columns.len() {
        let rows = table.rows.iter_mut();
        let facts = rows.filter_map(|row| match &mut row[column] {
            Cell::Number { value, format, .. } if *format == FACT => Some((value.abs(), format)),
            _ => None,
        });
        let facts: Vec<(f64, &mut Format)> = facts.collect();
        let largest = facts.iter().map(|fact| fact.0).fold(0.0, f64::max);
        let keeps_digits = |size: f64| size == 0.0 || size > largest / 100.0;
        if largest > 1e-5 && facts.iter().all(|fact| keeps_digits(fact.0)) {
            let aligned = Format::Decimals(places_for(largest, FACT_DIGITS));
            facts.into_iter().for_each(|(_, format)| *format = aligned);
        }
    }
    table
}

fn names<'a>(index: &'a StudyIndex, factors: &'a [usize]) -> impl Iterator<Item = &'a str> {
    factors.iter().map(|&at| index.factors[at].name.as_str())
}

fn labels(index: &StudyIndex, factors: &[usize], scenario: usize) -> impl Iterator<Item = Cell> {
    factors
        .iter()
        .map(move |&factor| index.factors[factor].label(scenario).into())
}
