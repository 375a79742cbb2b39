//! The measure of one method at one value, from the stored fits.

use std::collections::BTreeMap;

use survlab_core::summary::{Figure, Measure};
use survlab_core::{Choice, distinct, joined, suggest};
use survlab_estimate::catalogue::{NO_EFFECT, is_same_name};

use crate::performance::Measured;
use crate::results::stored_series;
use crate::store::Chunks;
use crate::{Error, Plan, Ranges};

/// The measure of one estimand.
#[derive(Clone, Debug)]
pub(super) struct Measurement {
    pub estimand: String,
    /// `None` if no fit gives the measure.
    pub figure: Option<Figure>,
    /// The fits that failed or were flagged, counted by their reasons.
    pub failures: BTreeMap<String, u32>,
    /// Whether the measure is a mean of zeros and ones.
    pub is_binary: bool,
}

impl Measurement {
    /// The number of fits that failed or were flagged.
    pub fn failed(&self) -> u32 {
        self.failures.values().sum()
    }
}

/// `measure` on the replications `reps` of a scenario and a method, for each estimand that
/// `is_wanted`. It is `None` if some of those fits are not stored.
pub(super) fn measurements(
    plan: &Plan,
    chunks: &Chunks,
    (scenario, method): (usize, usize),
    reps: &Ranges,
    measure: Measure,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Option<Vec<Measurement>>, Error> {
    let mut series = Vec::new();
    for method in methods_behind(plan, method, measure) {
        match stored_series(plan, chunks, (scenario, method), reps, is_wanted)? {
            Some(own) => series.push(own),
            None => return Ok(None),
        }
    }
    let measurements = series[0].iter().map(|own| {
        let reference = series.get(1).and_then(|all| own.rival_in(all));
        let measured = |records| Measured::new(records, own.role, plan.outline.alpha);
        let reference = reference.map(|reference| measured(&reference.records));
        let own_measured = measured(&own.records);
        let figure = (own_measured.figures(reference.as_ref(), |other| other == measure)).pop();
        let is_indicator = |term: &f64| term.is_nan() || [0.0, 1.0].contains(term);
        let is_binary = match measure {
            Measure::Mean => own_measured.column(measure).iter().all(is_indicator),
            _ => measure.is_share() && !measure.is_score(),
        };
        let mut failures = BTreeMap::new();
        for reason in own.records.headlines(false) {
            let reason = reason.unwrap_or("no reason given");
            *failures.entry(reason.to_owned()).or_default() += 1;
        }
        Measurement {
            estimand: own.estimand.clone(),
            figure: figure.filter(|figure| figure.value.is_some()),
            failures,
            is_binary,
        }
    });
    Ok(Some(measurements.collect()))
}

/// The methods whose fits `measure` needs: `method`, and its reference if the two are compared.
pub(super) fn methods_behind(
    plan: &Plan,
    method: usize,
    measure: Measure,
) -> impl Iterator<Item = usize> {
    let reference = plan.reference_of(method).filter(|_| measure.is_relative());
    [method].into_iter().chain(reference)
}

/// The estimand to solve for, among those `measured` for the method `label`: the `stated` one, or
/// else the test of no effect, or else the only one.
///
/// # Errors
/// A message, if nothing is stated and several would do.
pub(super) fn chosen_estimand(
    measured: &[&str],
    stated: Option<&str>,
    measure: Measure,
    label: &str,
) -> Result<Option<String>, String> {
    let is_of_test = matches!(measure, Measure::Power | Measure::PowerAnswered);
    let has_test = is_of_test && measured.contains(&NO_EFFECT.name);
    let wanted = stated.or(has_test.then_some(NO_EFFECT.name));
    match (wanted, &distinct(measured.iter().copied())[..]) {
        (Some(wanted), names) => {
            let name = names.iter().find(|name| is_same_name(name, wanted));
            Ok(name.map(|&name| name.to_owned()))
        }
        (None, names @ ([] | [_])) => Ok(names.first().map(|&name| name.to_owned())),
        (None, names) => Err(format!(
            "`{label}` gives `{}` for several estimands; choose one with `estimand`: {}",
            measure.name(),
            joined(names.iter().map(|name| format!("\"{name}\"")), ", ")
        )),
    }
}

/// Why nothing can be solved for, when only the estimands `measured` have the measure.
pub(super) fn nothing_measured(
    measured: &[&str],
    stated: Option<&str>,
    measure: Measure,
) -> String {
    let measure = measure.name();
    match stated.filter(|_| !measured.is_empty()) {
        Some(stated) => {
            let hint = suggest(stated, distinct(measured.iter().copied()));
            format!("no method gives `{measure}` for `{stated}`; {hint}")
        }
        None => format!(
            "no method gives `{measure}` at any value tried. It may need a truth, a standard error or \
             a `reference` that they lack, or every fit may have failed; run the study without \
             `[solve]` to see"
        ),
    }
}
