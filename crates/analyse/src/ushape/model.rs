//! The fitted model in words and formulas, from which a reader can recompute the critical point.

use survlab_core::sample::Subjects;
use survlab_core::stats::range;
use survlab_core::{Covariates, distinct, joined};
use survlab_estimate::ushape::Index;
use survlab_report::Format;

use crate::read::columns::in_formula;
use crate::text::FIGURE;

/// The significant digits of a critical point: four, and one more for each leading digit that all
/// values of the biomarker share, as with blood pH.
pub fn digits(biomarker: &[f64]) -> usize {
    let (low, high) = range(biomarker);
    4 + libm::log10(low.abs().max(high.abs()) / (high - low)) as usize
}

pub fn name(subjects: &Subjects) -> &'static str {
    subjects
        .subgroups
        .as_ref()
        .map_or("common-slope", |_| "subgroup")
}

/// `age = 53, male = 0` for the first row of `parts`, if they have any column.
pub fn values(parts: &[&Covariates]) -> Option<String> {
    let columns = parts.iter().flat_map(|part| part.iter());
    let listed = distinct(columns.map(|(name, values)| {
        let value = FIGURE.show(values[0]).parse().unwrap_or(values[0]);
        format!("{} = {value}", in_formula(name))
    }));
    (!listed.is_empty()).then(|| listed.join(", "))
}

/// A sentence on the shared covariates that have `splines`, each with its degrees of freedom.
pub fn splines(splines: &[(&str, usize)], averaged: bool) -> String {
    let listed = splines
        .iter()
        .map(|(name, freedom)| format!("{} ({freedom} df)", in_formula(name)));
    let models = match averaged {
        true => "Every Cox model here has",
        false => "The index is linear in each covariate, but the Cox models of the arms have",
    };
    format!(
        "{models} a natural spline in {}, which fits better than a line by AICc.",
        joined(listed, " and ")
    )
}

/// The model's name and formula, then each group's fitted index and critical point, which
/// is shown with this many `digits`. If the V is one of the `averaged` curves, it has their
/// splines.
pub fn paragraphs(
    index: &Index,
    subjects: &Subjects,
    digits: usize,
    averaged: Option<&[(&str, usize)]>,
) -> Vec<String> {
    // The critical point's terms may nearly cancel.
    let format = Format::Significant(digits + 2);
    let x = in_formula(&subjects.biomarker_name);
    let optional = |part: &Covariates, text| if part.names().is_empty() { "" } else { text };
    let left = optional(&subjects.left, " + left");
    let right = optional(&subjects.right, " + right");
    let (a, groups) = match &subjects.subgroups {
        Some(all) => (
            " + a",
            format!(
                " Each value of {} has its own a, b0 and b1, and a = 0 in the first; all share the \
             left slope and the relation between H and risk.",
                in_formula(&all.name)
            ),
        ),
        None => ("", String::new()),
    };
    let curved = |(name, _): &(&str, usize)| format!(" + spline({})", in_formula(name));
    let splines = String::from_iter(averaged.unwrap_or_default().iter().map(curved));
    let role = if averaged.is_some() {
        "is the V among the averaged curves"
    } else {
        "was fitted"
    };
    let mut paragraphs = vec![format!(
        "The {} model {role}: risk rises with H = max(-{x}{a}{left}, b0 + b1*{x}{right}){}. \
         It is lowest at {x} = (-b0{a}{left}{})/(1 + b1).{groups}",
        name(subjects),
        optional(&subjects.shared, " + shared"),
        right.replace('+', "-"),
    )];
    for (group, lines) in index.groups.iter().enumerate() {
        let a = match group {
            0 => String::new(),
            _ => signed(lines.left_intercept, format),
        };
        let label = subjects
            .subgroups
            .as_ref()
            .map(|all| format!("{}={}: ", all.name, all.levels[group]));
        paragraphs.push(format!(
            "{}H = max(-{x}{a}{}, {}{}*{x}{}){}{splines}",
            label.unwrap_or_default(),
            terms(&index.left, &subjects.left, format),
            format.show(lines.right_intercept),
            signed(lines.right_slope, format),
            terms(&index.right, &subjects.right, format),
            terms(&index.shared, &subjects.shared, format),
        ));
    }
    paragraphs
}

fn signed(value: f64, format: Format) -> String {
    let sign = if value < 0.0 { '-' } else { '+' };
    format!(" {sign} {}", format.show(value.abs()))
}

fn terms(coefficients: &[f64], covariates: &Covariates, format: Format) -> String {
    let named = coefficients.iter().zip(covariates.names());
    named
        .map(|(&value, name)| format!("{}*{}", signed(value, format), in_formula(name)))
        .collect()
}
