//! Errors and warnings in terms of the user's columns, with the flags that remedy them.

use std::collections::BTreeSet;

use survlab_core::Estimate;
use survlab_estimate::itr::{Doubt, Horizon, ItrError, Verdict};
use survlab_io::TableError;

use super::page::p_of;
use super::patients::ItrPatients;
use crate::read::coding::Coded;
use crate::read::levels::Levels;

/// Turns a refusal to fit into an error at its place in the table.
pub fn refusal(patients: &ItrPatients<'_>, error: ItrError) -> TableError {
    let at_row = |row: usize, horizon: f64, [problem, rank, remedy]: [&str; 3]| {
        let message = format!(
            "{problem} the horizon of {horizon}: this time, {}, is the {rank}; give {remedy} \
             --horizon, in the unit of this column",
            patients.sample.outcomes().time()[row]
        );
        patients.time.error(patients.rows[row], message)
    };
    match error {
        ItrError::LateHorizon { horizon, row } => at_row(
            row,
            horizon,
            ["no one is under follow-up at", "longest", "an earlier"],
        ),
        ItrError::EarlyHorizon { horizon, row } => at_row(
            row,
            horizon,
            ["no event occurs before", "first event's", "a later"],
        ),
        ItrError::NoOverlap { covariate } => patients.cohort.table.error(format!(
            "{} `{}` on every {}, so no patient has a match in the other arm; leave \
             out any covariate that records or follows from the treatment",
            covariate.map_or("the covariates together determine".into(), |name| format!(
                "the covariate `{name}` determines"
            )),
            patients.treatment.name(),
            patients.labelled("row")
        )),
        ItrError::InPair { arms, error } => {
            let [first, second] = arms.map(|arm| patients.arm(arm));
            let problem = match *error {
                ItrError::NoOverlap {
                    covariate: Some(name),
                } => format!(
                    "the covariate `{name}` determines which of them a patient got; leave it out if \
                     it records or follows from the treatment"
                ),
                other => format!("{other}; merge these arms, or leave one out with --where"),
            };
            let message = format!("no rule can be fitted between {first} and {second}: {problem}");
            patients.cohort.table.error(message)
        }
        other => patients
            .cohort
            .table
            .error(format!("no rule can be fitted: {other}")),
    }
}

fn worded(patients: &ItrPatients<'_>, doubt: &Doubt) -> String {
    match doubt {
        Doubt::InPair { arms, doubt } => {
            let [first, second] = arms.map(|arm| patients.arm(arm));
            format!(
                "with {first} as control and {second} as treated, {}",
                worded(patients, doubt)
            )
        }
        Doubt::ContradictedPropensity { .. } => {
            format!("{doubt}; leave out --propensity to estimate it")
        }
        Doubt::DependentCensoring { .. } => format!("{doubt}; use --censoring-model additive"),
        _ => doubt.to_string(),
    }
}

/// The warnings about an analysis, apart from the method's flag.
pub fn of_analysis(patients: &ItrPatients<'_>, horizon: Horizon, doubts: &[Doubt]) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Horizon::EndOfArm(_, arm) = horizon {
        let arm = patients.arm(arm);
        warnings.push(format!("the horizon is where follow-up ends for {arm}, since that is before the 90th percentile of the times"));
    }
    warnings.extend(doubts.iter().map(|doubt| worded(patients, doubt)));
    warnings
}

/// The cautions that are saved with the rule, apart from the method's flag.
pub fn of_rule(
    patients: &ItrPatients<'_>,
    [no_effect, no_heterogeneity]: [&Estimate; 2],
    doubts: &[Doubt],
) -> Vec<String> {
    let mut cautions = Vec::new();
    if Verdict::of(no_effect, no_heterogeneity) != Verdict::Heterogeneous {
        cautions.push(format!(
            "the fit found no evidence that the effect of treatment differs between patients \
             ({}), so the differences between these recommendations may be noise",
            p_of(no_heterogeneity)
        ));
    }
    let travelling = doubts.iter().filter(|doubt| travels(doubt));
    cautions.extend(travelling.map(|doubt| worded(patients, doubt)));
    if doubts.iter().any(is_poor_overlap) {
        cautions.push(
            "some kinds of patient in the fit almost always got the same arm, so the advice for such \
             patients rests on the models, and not on a comparison"
                .into(),
        );
    }
    cautions
}

/// The doubt itself, whichever pair of arms it is about.
fn without_pair(doubt: &Doubt) -> &Doubt {
    match doubt {
        Doubt::InPair { doubt, .. } => without_pair(doubt),
        _ => doubt,
    }
}

fn is_poor_overlap(doubt: &Doubt) -> bool {
    matches!(without_pair(doubt), Doubt::ExtremePropensity { .. })
}

/// Whether a doubt is saved with the rule in its own words.
fn travels(doubt: &Doubt) -> bool {
    matches!(
        without_pair(doubt),
        Doubt::Protocol | Doubt::ContradictedPropensity { .. }
    )
}

/// Whether the expected `gain` of treatment over control contradicts a two-arm rule's `index`.
pub fn gain_contradicts(index: f64, gain: f64) -> bool {
    (index > 0.0) != (gain > 0.0)
}

/// A warning for each level of the rule, reference levels too, whose labelled rows lack an arm.
pub fn levels_in_one_arm(patients: &ItrPatients<'_>) -> Result<Vec<String>, TableError> {
    let (sample, mut warnings) = (&patients.sample, Vec::new());
    for coded in survlab_core::distinct(patients.coding.parts()) {
        let Coded::Category {
            column,
            levels,
            indicators,
        } = coded
        else {
            continue;
        };
        let cells = patients.cohort.table.column(column)?;
        let found = Levels::of(cells, &patients.rows[..sample.labelled()])?;
        let mut arms_of_level = vec![BTreeSet::new(); found.levels.len()];
        for (&code, &arm) in found.codes.iter().zip(sample.arms()) {
            arms_of_level[code].insert(arm);
        }
        let in_rule = match indicators.len() + 1 == levels.len() {
            true => levels,
            false => indicators,
        };
        for code in in_rule.iter().filter_map(|label| found.find(label)) {
            let level = &found.levels[code];
            if arms_of_level[code].len() < patients.arms.len() {
                let arms = arms_of_level[code].iter().map(|&arm| patients.arm(arm));
                warnings.push(format!(
                    "every {} with `{column}={}` (rows: {}) has {}, so the data do not \
                     show which arm is better for such patients; merge this level with another",
                    patients.labelled("row"),
                    level.label,
                    level.count,
                    Vec::from_iter(arms).join(" or ")
                ));
            }
        }
    }
    Ok(warnings)
}
