//! An analysis in words and tables.

use survlab_core::{Choice, Estimate};
use survlab_estimate::itr::{Analysis, ItrOptions, Method, Propensity, Values};
use survlab_report::{Cell, Format, Table};

use super::patients::Patients;
use crate::fit::text::{FIGURE, estimates_table, p_equals};

const LEVEL: f64 = 0.05;

fn rejects(test: &Estimate) -> bool {
    test.p_value.is_some_and(|p| p < LEVEL)
}

fn p_of(test: &Estimate) -> String {
    test.p_value.map_or("no test".into(), p_equals)
}

/// The headline: whether the data support treating patients differently.
pub fn verdict(analysis: &Analysis) -> String {
    let (effect, heterogeneity) = (&analysis.no_effect, &analysis.no_heterogeneity);
    let (p_effect, p_heterogeneity) = (p_of(effect), p_of(heterogeneity));
    match (&heterogeneity.flag, rejects(effect), rejects(heterogeneity)) {
        (Some(reason), ..) => format!("The effect of treatment could not be tested: {reason}."),
        (_, _, true) => format!(
            "The effect of treatment differs between patients (test of no heterogeneity: \
             {p_heterogeneity}; of no effect: {p_effect}). Whether a rule gains from that is \
             shown by its value."
        ),
        (_, true, false) => format!(
            "Treatment has an effect (test of no effect: {p_effect}), but there is no evidence \
             that it differs between patients (test of no heterogeneity: {p_heterogeneity}). \
             Giving everyone the better arm may do as well as the rule."
        ),
        (_, false, false) => format!(
            "There is no evidence that the effect of treatment differs between patients (test of \
             no heterogeneity: {p_heterogeneity}; of no effect: {p_effect}). The differences \
             between the rule's recommendations may be noise."
        ),
    }
}

/// What someone who has only the saved rule should be told.
pub fn cautions(analysis: &Analysis) -> Vec<String> {
    let unsupported = (!rejects(&analysis.no_heterogeneity)).then(|| {
        format!(
            "the fit found no evidence that the effect of treatment differs between patients \
             ({}), so the differences between these recommendations may be noise",
            p_of(&analysis.no_heterogeneity)
        )
    });
    analysis.flag.iter().cloned().chain(unsupported).collect()
}

/// A warning for the methods that exist to regenerate a paper's tables.
pub fn protocol_warning(method: Method) -> Option<String> {
    let protocol = [
        Method::PublishedSup,
        Method::PublishedSs,
        Method::BandwidthControl,
    ];
    protocol.contains(&method).then(|| {
        format!(
            "{} stops before it converges, and its rule depends on the units of time and of the \
             covariates; it is for regenerating published tables, not for advising patients",
            method.name()
        )
    })
}

/// The method and what it assumed.
pub fn settings(patients: &Patients<'_>, options: &ItrOptions, analysis: &Analysis) -> String {
    let propensity = match options.propensity {
        Propensity::Known(probability) => format!("taken to be {probability}"),
        Propensity::Logistic => {
            "estimated, assuming that the covariates hold every confounder".into()
        }
    };
    let chosen = options.horizon.map_or(", its 90th percentile", |_| "");
    let score = options.score.map(|score| ("score", score.name()));
    let search = options.search.map(|search| ("search", search.name()));
    let swapped = score.into_iter().chain(search);
    let swapped: String = swapped
        .map(|(part, name)| format!(", with the {part} {name}"))
        .collect();
    format!(
        "The method is {}{swapped}. The probability of {} is {propensity}. The horizon is {} = {}{chosen}.",
        options.method.name(),
        patients.arm(true),
        patients.time.name(),
        FIGURE.show(analysis.horizon),
    )
}

pub fn coefficients(patients: &Patients<'_>, options: &ItrOptions, analysis: &Analysis) -> Table {
    let title = format!("The rule: {} if the index is positive", patients.arm(true));
    let mut table = estimates_table(&title, "Term", &analysis.coefficients);
    let mut note = "The index is the intercept plus each estimate times its covariate, in the \
                    table's own units."
        .to_owned();
    if analysis.coefficients == analysis.direction {
        note += " The estimates are scaled to length 1, so an interval that excludes 0 is no \
                 evidence of an effect.";
    } else {
        table.columns.push(vec!["At length 1".into()]);
        for (row, unit) in table.rows.iter_mut().zip(&analysis.direction) {
            row.push(Cell::number(unit.estimate, FIGURE));
        }
    }
    if analysis.coefficients.iter().any(|term| term.se.is_some()) {
        note += &match options.resamples {
            0 => " SEs are from the sandwich formula.".into(),
            resamples => format!(" SEs are from {resamples} resamples."),
        };
    }
    table.note(note);
    table.notes.extend(patients.coding.references());
    table
}

pub fn values(patients: &Patients<'_>, horizon: f64, values: &Values) -> Table {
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
        FIGURE.show(horizon)
    );
    let mut table = estimates_table(&title, "Policy", &estimates);
    table.note("Cross-fitted: each patient is judged by a rule fitted without them.");
    table
}

/// How many are advised each arm, by the arm that they received.
pub fn advice(patients: &Patients<'_>, index: &[f64]) -> Table {
    let mut table = Table::new("Recommendations", ["Recommended", "Patients", "Share"]);
    let received = |treated: bool| vec!["Received".to_owned(), patients.arm(treated)];
    table.columns.extend([true, false].map(received));
    for treat in [true, false] {
        let count = |treated: bool| {
            let rows = index.iter().zip(&patients.sample.treatment);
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
    table
}
