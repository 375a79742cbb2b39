//! The sentences and tables of a fitted treatment rule.

use survlab_core::Estimate;
use survlab_estimate::itr::{Horizon, ItrOptions, Propensity, RuleFit, Verdict};
use survlab_report::{Cell, Format, Table};

use super::patients::ItrPatients;
use crate::text::{FIGURE, estimates_table, p_equals};

pub fn p_of(test: &Estimate) -> String {
    test.p_value.map_or("no test".into(), p_equals)
}

/// The headline: whether the data support treating patients differently.
pub fn verdict(effect: &Estimate, heterogeneity: &Estimate) -> String {
    let (p_effect, p_heterogeneity) = (p_of(effect), p_of(heterogeneity));
    match Verdict::of(effect, heterogeneity) {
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
             Giving everyone the same arm may do as well as the rule."
        ),
        Verdict::NoEvidence => format!(
            "There is no evidence that the effect of treatment differs between patients (test of \
             no heterogeneity: {p_heterogeneity}; of no effect: {p_effect}). The differences \
             between the rule's recommendations may be noise."
        ),
    }
}

/// A paragraph on the method, the propensity and the horizon.
pub fn settings(patients: &ItrPatients<'_>, options: &ItrOptions, horizon: Horizon) -> String {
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
    let chosen = if matches!(horizon, Horizon::Percentile(_)) {
        ", the 90th percentile of the observed times"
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
        match patients.sample.arm_count() {
            2 => patients.arm(true),
            _ => "each arm".into(),
        },
        patients.time.name(),
        FIGURE.show(horizon.time()),
    )
}

/// The title of the table of the index for a `pair` of arms.
pub fn rule_title(patients: &ItrPatients<'_>, pair: [u8; 2]) -> String {
    let [first, second] = pair.map(|arm| patients.arm(arm));
    match patients.sample.arm_count() {
        2 => format!("The rule: {second} if the index is positive"),
        _ => format!("{second} is preferred to {first} if this index is positive"),
    }
}

pub fn coefficients(patients: &ItrPatients<'_>, pair: [u8; 2], analysis: &RuleFit) -> Table {
    let title = rule_title(patients, pair);
    let mut table = estimates_table(FIGURE, &title, "Term", &analysis.coefficients);
    let mut note = "The index is the intercept plus each estimate times its covariate, in the \
                    table's own units. The estimates describe whom the rule treats. Their intervals \
                    are not tests of effect modification; the test of heterogeneity is."
        .to_owned();
    if analysis.coefficients == analysis.direction {
        note += " The estimates are normalised to unit length.";
    } else {
        table.columns.push(vec!["Normalised coefficient".into()]);
        for (row, unit) in table.rows.iter_mut().zip(&analysis.direction) {
            row.push(Cell::number(unit.estimate, FIGURE));
        }
    }
    if analysis.coefficients.iter().any(|term| term.se.is_some()) {
        note += &match analysis.resamples {
            0 => " SEs are asymptotic, without resampling.".into(),
            resamples => format!(" SEs are from {resamples} resamples."),
        };
    } else if analysis.resamples == 0 {
        note += " There are no intervals: they need --resamples, and a global search has none.";
    }
    table.note(note);
    table.notes.extend(patients.coding.references());
    table
}

/// The table of `estimates`: the rule's value, each arm's, and the gain over each arm, with the
/// arms in the page's order.
pub fn values(
    patients: &ItrPatients<'_>,
    horizon: Horizon,
    splits: usize,
    estimates: Vec<Estimate>,
) -> Table {
    let arms = Vec::from_iter(
        patients
            .arms_in_order()
            .into_iter()
            .map(|arm| patients.arm(arm)),
    );
    let names = ["The rule".to_owned()]
        .into_iter()
        .chain(arms.iter().map(|arm| format!("{arm} for all")))
        .chain(arms.iter().map(|arm| format!("Gain over {arm} for all")));
    let estimates: Vec<Estimate> = (estimates.into_iter().zip(names))
        .map(|(row, name)| Estimate { name, ..row })
        .collect();
    let title = format!(
        "The value: mean time without an event up to {} = {}",
        patients.time.name(),
        FIGURE.show(horizon.time())
    );
    let mut table = estimates_table(FIGURE, &title, "Policy", &estimates);
    let averaged = match splits {
        1 => String::new(),
        splits => format!(" The value is averaged over {splits} repetitions of the cross-fitting."),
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
            "A curved rule would do better than this linear one; try --method dr-additive"
        }
        (true, true, true) => "This curved rule does better than a linear one",
        (true, false, _) => "A linear rule does better than a curved one",
        (false, _, false) => {
            "There is no evidence that a curved rule would do better than this linear one"
        }
        (false, _, true) => {
            "There is no evidence that this curved rule does better than a linear one"
        }
    };
    format!(
        "{finding}. The curved rule's cross-fitted gain in value is {}{}.",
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

/// Whether treatment is the better arm on average; `None` if the average `effect` is flagged or its
/// interval includes 0.
pub fn is_treatment_better(effect: &Estimate) -> Option<bool> {
    effect
        .p_value
        .filter(|&p| p < 0.05 && effect.flag.is_none())
        .map(|_| effect.estimate > 0.0)
}

/// The average `effect`, stated for the arm that it favours.
pub fn average_effect(patients: &ItrPatients<'_>, horizon: f64, effect: &Estimate) -> String {
    if let Some(reason) = &effect.flag {
        return format!(
            "These data cannot show which arm is better on average, since {reason}. Keep the \
             others with --where to compare the arms among them."
        );
    }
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

/// The table of patients by the arm `advised` and the arm received. `doubted` is the number of
/// patients whose expected gain favours another arm.
pub fn advice(patients: &ItrPatients<'_>, advised: &[u8], doubted: usize) -> Table {
    let mut table = Table::new("Recommendations", ["Recommended", "Patients", "Share"]);
    let arms = patients.arms_in_order();
    let received = |&arm: &u8| vec!["Received".to_owned(), patients.arm(arm)];
    table.columns.extend(arms.iter().map(received));
    for arm in &arms {
        let count = |received: &u8| {
            let rows = advised.iter().zip(patients.sample.arms());
            rows.filter(|&row| row == (arm, received)).count() as u64
        };
        let counts = Vec::from_iter(arms.iter().map(count));
        let total: u64 = counts.iter().sum();
        let cells = [
            patients.arm(*arm).into(),
            Cell::count(total),
            Cell::number(total as f64 / advised.len() as f64, Format::Percent(1)),
        ];
        table.push(cells.into_iter().chain(counts.into_iter().map(Cell::count)));
    }
    if doubted > 0 {
        let other = if arms.len() == 2 {
            "the other arm"
        } else {
            "the runner-up"
        };
        table.note(format!(
            "Each patient's expected gain is estimated separately from the rule. For {doubted} \
             patients it favours {other}, so their recommendation is in doubt."
        ));
    }
    table
}
