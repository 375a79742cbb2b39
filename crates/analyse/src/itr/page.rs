//! An analysis in words and tables.

use survlab_core::Estimate;
use survlab_estimate::itr::{Analysis, Horizon, ItrOptions, Propensity, RuleFit, Values, Verdict};
use survlab_report::{Cell, Format, Table};

use super::patients::ItrPatients;
use crate::text::{FIGURE, estimates_table, p_equals};

pub fn p_of(test: &Estimate) -> String {
    test.p_value.map_or("no test".into(), p_equals)
}

/// The headline: whether the data support treating patients differently.
pub fn verdict(analysis: &Analysis) -> String {
    let (effect, heterogeneity) = (&analysis.no_effect, &analysis.no_heterogeneity);
    let (p_effect, p_heterogeneity) = (p_of(effect), p_of(heterogeneity));
    match analysis.verdict() {
        Verdict::Untested => format!(
            "The effect of treatment could not be tested: {}.",
            heterogeneity.flag.as_deref().unwrap_or_default()
        ),
        Verdict::Heterogeneous => format!(
            "The effect of treatment differs between patients (test of no heterogeneity: \
             {p_heterogeneity}; of no effect: {p_effect}). Whether a rule gains from that is \
             shown by its value."
        ),
        Verdict::CommonEffect => format!(
            "Treatment has an effect (test of no effect: {p_effect}), but there is no evidence \
             that it differs between patients (test of no heterogeneity: {p_heterogeneity}). \
             Giving everyone the better arm may do as well as the rule."
        ),
        Verdict::NoEvidence => format!(
            "There is no evidence that the effect of treatment differs between patients (test of \
             no heterogeneity: {p_heterogeneity}; of no effect: {p_effect}). The differences \
             between the rule's recommendations may be noise."
        ),
    }
}

/// The method and what it assumed.
pub fn settings(patients: &ItrPatients<'_>, options: &ItrOptions, analysis: &Analysis) -> String {
    let confounders = match patients.sample.confounders().names() {
        [] => String::new(),
        names => format!(
            " The analysis also adjusts for {}, on which the rule does not depend.",
            names.join(", ")
        ),
    };
    let propensity = match options.propensity {
        Propensity::Known(probability) => format!("taken to be {probability}"),
        Propensity::Logistic => "estimated, assuming that no confounder is left out".into(),
    };
    let chosen = if matches!(analysis.horizon, Horizon::Percentile(_)) {
        ", its 90th percentile"
    } else {
        ""
    };
    let keys = options.entry().map_or(&[][..], |entry| &entry.keys);
    let set = (options.method.options.iter())
        .filter(|(name, _)| keys.iter().any(|key| key.name == *name))
        .map(|(key, value)| format!(", with {key} = {value}"));
    let swapped: String = set.collect();
    format!(
        "The method is {}{swapped}. The probability of {} is {propensity}. The horizon is {} = {}{chosen}.{confounders}",
        options.method.name,
        patients.arm(true),
        patients.time.name(),
        FIGURE.show(analysis.horizon.time()),
    )
}

pub fn coefficients(patients: &ItrPatients<'_>, analysis: &RuleFit) -> Table {
    let title = format!("The rule: {} if the index is positive", patients.arm(true));
    let mut table = estimates_table(FIGURE, &title, "Term", &analysis.coefficients);
    let mut note = "The index is the intercept plus each estimate times its covariate, in the \
                    table's own units. The estimates place the boundary between the arms: an \
                    interval that excludes 0 does not show that a covariate modifies the effect."
        .to_owned();
    if analysis.coefficients == analysis.direction {
        note += " The estimates are scaled to length 1.";
    } else {
        table.columns.push(vec!["At length 1".into()]);
        for (row, unit) in table.rows.iter_mut().zip(&analysis.direction) {
            row.push(Cell::number(unit.estimate, FIGURE));
        }
    }
    if analysis.coefficients.iter().any(|term| term.se.is_some()) {
        note += &match analysis.resamples {
            0 => " SEs are by formula, without resampling.".into(),
            resamples => format!(" SEs are from {resamples} resamples."),
        };
    } else if analysis.resamples == 0 {
        note += " Intervals would take resamples, and a search that is not global.";
    }
    table.note(note);
    table.notes.extend(patients.coding.references());
    table
}

pub fn values(patients: &ItrPatients<'_>, analysis: &Analysis, values: &Values) -> Table {
    let (all, none) = (patients.arm(true), patients.arm(false));
    let names = [
        "The rule".into(),
        format!("{all} for all"),
        format!("{none} for all"),
        format!("Gain over {all} for all"),
        format!("Gain over {none} for all"),
    ];
    let estimates = values.clone().into_array().into_iter().zip(names);
    let estimates: Vec<Estimate> = estimates
        .map(|(row, name)| Estimate { name, ..row })
        .collect();
    let title = format!(
        "The value: mean time without an event up to {} = {}",
        patients.time.name(),
        FIGURE.show(analysis.horizon.time())
    );
    let mut table = estimates_table(FIGURE, &title, "Policy", &estimates);
    let averaged = match analysis.splits {
        1 => String::new(),
        splits => format!(" It is the mean over {splits} splits into folds."),
    };
    table.note(format!(
        "Cross-fitted: each patient is judged by a rule fitted without them.{averaged}"
    ));
    table
}

/// Whether a rule whose boundary curves does better than a line.
pub fn curve_or_line(gain: &Estimate, is_curved: bool) -> String {
    let is_clear = gain.p_value.is_some_and(|p| p < 0.05);
    let finding = match (is_clear, gain.estimate > 0.0, is_curved) {
        (true, true, false) => {
            "A curved rule would do better than this line; try --method dr-additive"
        }
        (true, true, true) => "This curved rule does better than a line",
        (true, false, _) => "A line does better than a curved rule",
        (false, _, false) => {
            "There is no evidence that a curved rule would do better than this line"
        }
        (false, _, true) => "There is no evidence that this curved rule does better than a line",
    };
    format!(
        "{finding}. The curve's cross-fitted gain in value is {}{}.",
        FIGURE.show(gain.estimate),
        interval(gain, 1.0)
    )
}

/// The 95% interval of `sign` times an estimate, in brackets after a space, if there is one.
fn interval(estimate: &Estimate, sign: f64) -> String {
    let Some((lower, upper)) = estimate.lower.zip(estimate.upper) else {
        return String::new();
    };
    let (one, other) = (sign * lower, sign * upper);
    let [from, to] = [one.min(other), one.max(other)].map(|end| FIGURE.show(end));
    format!(" (95% interval {from} to {to})")
}

/// Whether treatment is the better arm on average; none if the interval of its `effect` includes 0.
pub fn is_treatment_better(effect: &Estimate) -> Option<bool> {
    effect
        .p_value
        .filter(|&p| p < 0.05)
        .map(|_| effect.estimate > 0.0)
}

/// The average `effect`, stated for the arm that it favours.
pub fn average_effect(patients: &ItrPatients<'_>, horizon: f64, effect: &Estimate) -> String {
    let favours_treatment = effect.estimate >= 0.0;
    let [ahead, behind] = [favours_treatment, !favours_treatment].map(|arm| patients.arm(arm));
    let finding = match is_treatment_better(effect) {
        Some(_) => format!("On average, {ahead} is the better arm"),
        None => "On average, neither arm is shown to be better".into(),
    };
    format!(
        "{finding}. Up to {} = {}, the mean time without an event is {} longer with {ahead} than \
         with {behind}{}.",
        patients.time.name(),
        FIGURE.show(horizon),
        FIGURE.show(effect.estimate.abs()),
        interval(effect, 1.0_f64.copysign(effect.estimate))
    )
}

/// How many are advised each arm, by the arm that they received. `gains` may be empty.
pub fn advice(patients: &ItrPatients<'_>, index: &[f64], gains: &[f64]) -> Table {
    let mut table = Table::new("Recommendations", ["Recommended", "Patients", "Share"]);
    let received = |treated: bool| vec!["Received".to_owned(), patients.arm(treated)];
    table.columns.extend([true, false].map(received));
    for treat in [true, false] {
        let count = |treated: bool| {
            let rows = index.iter().zip(patients.sample.treatment());
            rows.filter(|&(&z, &arm)| (z > 0.0) == treat && arm == treated)
                .count() as u64
        };
        let (treated, controls) = (count(true), count(false));
        let share = (treated + controls) as f64 / index.len() as f64;
        table.push([
            patients.arm(treat).into(),
            Cell::count(treated + controls),
            Cell::number(share, Format::Percent(1)),
            Cell::count(treated),
            Cell::count(controls),
        ]);
    }
    let differs = |&(&index, &gain): &(&f64, &f64)| (index > 0.0) != (gain > 0.0);
    if let differing @ 1.. = index.iter().zip(gains).filter(differs).count() {
        table.note(format!(
            "Each patient's expected gain is estimated apart from the rule. For {differing} \
             patients it favours the other arm, so their recommendation is in doubt."
        ));
    }
    table
}
