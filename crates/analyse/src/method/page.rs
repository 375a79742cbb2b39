//! A method's findings in sentences and tables, made from the types of its estimands.

use survlab_core::sample::{Cause, TrialSample};
use survlab_core::{Alternative, Estimate};
use survlab_estimate::catalogue::{
    Analysis, Answer, ArmCurve, Estimand, Form, HORIZON, NO_EFFECT, Scale, Target,
};
use survlab_report::{Cell, Format, Table};

use super::patients::Patients;
use crate::findings::Draft;
use crate::text::{FIGURE, capitalised, estimates_table, p_equals};

/// A table of ratios for each quantity, and a test of each term that has several columns.
pub fn regression(
    draft: &mut Draft<'_>,
    patients: &Patients<'_>,
    analysis: &Analysis,
    answer: &Answer,
) {
    let curves = patients
        .frame
        .coding
        .0
        .iter()
        .filter(|coded| coded.is_curved());
    let of_curves = Vec::from_iter(curves.flat_map(|coded| coded.names()));
    let found = Vec::from_iter(answer.estimands.iter().zip(&answer.estimates));
    for rows in found.chunk_by(|a, b| a.0.quantity == b.0.quantity) {
        if matches!(rows[0].0.target, Target::Term(_)) {
            draft.table(coefficients(rows, &of_curves));
        }
    }
    let by_likelihood = analysis.tests_by_likelihood();
    let title = if by_likelihood {
        "Likelihood-ratio tests of terms"
    } else {
        "Wald tests of whole terms"
    };
    let mut tests = Table::new(title, ["Term", "Chi-squared", "df", "p"]);
    let terms = patients.terms.iter().zip(patients.frame.coding.places());
    for (term, columns) in terms.filter(|(_, columns)| by_likelihood || columns.len() > 1) {
        let test = match by_likelihood {
            true => analysis.likelihood_ratio(&patients.frame, columns).ok(),
            false => answer.joint_test(columns),
        };
        if let Some(test) = test {
            tests.push([
                Cell::text(term.name()),
                Cell::number(test.statistic, Format::Decimals(2)),
                Cell::count(test.freedom as u64),
                Cell::number(test.p_value, Format::PValue),
            ]);
        }
    }
    if !tests.rows.is_empty() {
        draft.table(tests);
    }
    if let Some(references) = patients.frame.coding.references() {
        draft.say(references);
    }
}

/// The table of one quantity's coefficients. Log ratios are also shown as ratios, except for the spline and
/// polynomial columns `of_curves`, whose ratios have no interpretation.
fn coefficients(rows: &[(&Estimand, &Estimate)], of_curves: &[String]) -> Table {
    let quantity = rows[0].0.quantity;
    let (label, is_ratio) = (
        capitalised(quantity.label),
        quantity.scale == Scale::LogRatio,
    );
    let headings = [
        "Term",
        &label,
        "Lower 95%",
        "Upper 95%",
        "Coefficient",
        "SE",
        "p",
    ];
    let mut table = Table::new(format!("{label}s"), headings);
    for (estimand, estimate) in rows {
        let Target::Term(name) = &estimand.target else {
            continue;
        };
        let shown = [Some(estimate.estimate), estimate.lower, estimate.upper].map(|value| {
            Cell::number(
                if is_ratio {
                    value.map(libm::exp)
                } else {
                    value
                },
                FIGURE,
            )
        });
        let shown = shown.map(|cell| {
            if of_curves.contains(name) {
                Cell::Empty
            } else {
                cell
            }
        });
        let rest = [
            Cell::number(estimate.estimate, FIGURE),
            Cell::number(estimate.se, Format::Significant(3)),
            Cell::number(estimate.p_value, Format::PValue),
        ];
        table.push([Cell::text(name)].into_iter().chain(shown).chain(rest));
    }
    table
}

/// Adds the table of each arm's size, events and median time.
pub fn arms(draft: &mut Draft<'_>, patients: &Patients<'_>, curves: &[ArmCurve]) {
    let (sample, names) = (&patients.frame.sample, patients.arm_names());
    let mut table = Table::new("", ["Group", "Rows", "Events", "Median time"]);
    for ((arm, name), curve) in sample.arms().iter().zip(&names).zip(curves) {
        table.push([
            Cell::text(name),
            Cell::count(arm.outcomes().rows() as u64),
            Cell::count(events(arm) as u64),
            curve
                .median()
                .map_or("not reached".into(), |median| Cell::number(median, FIGURE)),
        ]);
    }
    draft.table(table);
}

/// Adds the table of estimates that are neither coefficients nor read from curves. A log ratio is shown as
/// a ratio.
pub fn summaries(draft: &mut Draft<'_>, answer: &Answer) {
    let row = |(estimand, estimate): (&Estimand, &Estimate)| {
        let quantity = estimand.quantity;
        let is_other = !quantity.is_of_a_curve() && ![HORIZON, NO_EFFECT].contains(quantity);
        let mut row = Estimate {
            name: capitalised(quantity.label),
            ..estimate.clone()
        };
        if quantity.scale == Scale::LogRatio {
            (row.estimate, row.se) = (libm::exp(row.estimate), None);
            (row.lower, row.upper) = (row.lower.map(libm::exp), row.upper.map(libm::exp));
        }
        (is_other && estimand.target == Target::Everyone).then_some(row)
    };
    let rows = Vec::from_iter(
        answer
            .estimands
            .iter()
            .zip(&answer.estimates)
            .filter_map(row),
    );
    if !rows.is_empty() {
        draft.table(estimates_table(FIGURE, "", "Quantity", &rows));
    }
}

/// Says how many values of each column were imputed, and how often.
pub fn imputation<'a>(
    draft: &mut Draft<'_>,
    counts: impl Iterator<Item = (&'a str, usize)>,
    draws: usize,
) {
    let counts = survlab_core::joined(
        counts.map(|(name, count)| format!("{count} of {name}")),
        ", ",
    );
    draft.say(format!(
        "Missing values were imputed {draws} times ({counts}), and the fits pooled by Rubin's rules. Any \
         curves or balance shown are those of the first imputation."
    ));
}

/// Adds the tables of estimates at the horizon, if there is one.
pub fn readings(draft: &mut Draft<'_>, patients: &Patients<'_>, answer: &Answer) {
    let (Some(horizon), names) = (answer.horizon, patients.arm_names()) else {
        return;
    };
    let mut found = Vec::from_iter(answer.estimands.iter().zip(&answer.estimates));
    found.retain(|(estimand, _)| estimand.quantity.is_of_a_curve());
    for quantity in survlab_core::distinct(found.iter().map(|(estimand, _)| estimand.quantity)) {
        let mut own = Vec::from_iter(
            found
                .iter()
                .filter(|(estimand, _)| estimand.quantity == quantity),
        );
        own.sort_by_key(|(estimand, _)| estimand.target == Target::Difference);
        let row = |(estimand, estimate): &(&Estimand, &Estimate)| Estimate {
            name: match estimand.target {
                Target::Difference => "difference".into(),
                Target::Treated => names[1].clone(),
                _ => names[0].clone(),
            },
            ..(*estimate).clone()
        };
        let reach = if quantity.scale == Scale::Time {
            "up to"
        } else {
            "at"
        };
        let title = format!(
            "{} {reach} {} = {}",
            capitalised(quantity.label),
            patients.time,
            brief(horizon)
        );
        draft.table(estimates_table(
            FIGURE,
            &title,
            "Group",
            &Vec::from_iter(own.into_iter().map(row)),
        ));
    }
}

/// Adds the sentences that give the test, and say where the standard errors come from.
pub fn inference(
    draft: &mut Draft<'_>,
    patients: &Patients<'_>,
    analysis: &Analysis,
    answer: &Answer,
    resamples: u64,
) {
    let mut found = answer.estimands.iter().zip(&answer.estimates);
    let test = found.find(|(estimand, _)| estimand.quantity.scale == Scale::Statistic);
    let mut sentences = Vec::new();
    if let Some((_, test)) = test
        && let Some(p_value) = test.p_value
    {
        let (statistic, p_value) = (Format::Decimals(2).show(test.estimate), p_equals(p_value));
        sentences.push(format!(
            "The test of {} has the statistic {statistic} and {p_value}.",
            analysis.tested()
        ));
    }
    if let [control, treated] = &patients.arm_names()[..] {
        sentences.push(match analysis.method().form {
            Form::Regression => format!("The term treatment compares {treated} with {control}."),
            Form::Summary => format!("A win is a pair in which the patient with {treated} does better than the one with {control}."),
            Form::Curves => format!("Each difference is {treated} minus {control}."),
            Form::Test => format!("The statistic is negative if {treated} has fewer events than expected."),
        });
    }
    if analysis.method().form == Form::Regression && analysis.reads_curves() {
        sentences.push("The curves are standardised: each is the model's prediction, averaged over all the patients as if they were in that group.".into());
    }
    sentences.extend(match analysis.alternative() {
        Alternative::TwoSided => None,
        Alternative::Benefit | Alternative::Less => {
            Some("P-values are one-sided, for the alternative that events come later.".into())
        }
        Alternative::Harm | Alternative::Greater => {
            Some("P-values are one-sided, for the alternative that events come earlier.".into())
        }
    });
    let sample = &patients.frame.sample;
    let units = match (sample.clusters(), sample.subjects()) {
        (Some(_), _) => "clusters",
        (None, Some(_)) => "subjects",
        (None, None) => "rows",
    };
    sentences.extend((resamples > 0).then(|| {
        format!("Standard errors are from {resamples} bootstrap resamples of the {units}.")
    }));
    if !sentences.is_empty() {
        draft.say(sentences.join(" "));
    }
}

fn events(arm: &TrialSample) -> usize {
    let of_interest =
        |causes: &[Cause]| causes.iter().filter(|&&it| it == Cause::OfInterest).count();
    arm.causes().map_or(arm.outcomes().events(), of_interest)
}

/// A number as it was typed, or to four digits if that is long.
fn brief(value: f64) -> String {
    Some(value.to_string())
        .filter(|text| text.len() <= 8)
        .unwrap_or_else(|| FIGURE.show(value))
}
