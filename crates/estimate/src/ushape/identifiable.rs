//! The samples that no U-shaped index can be fitted to.

use survlab_core::sample::{Subjects, UShapeSample};
use survlab_core::{Covariates, Failure};

use crate::check_rank;

/// The most subgroups in one fit.
pub const MOST_SUBGROUPS: usize = 20;
/// The most parameters in one fit. A search without derivatives is lost well before this.
pub const MOST_PARAMETERS: usize = 100;

/// Refuses a sample whose index the data cannot determine, and names the cause.
pub(super) fn check(sample: &UShapeSample) -> Result<(), Failure> {
    let subjects = &sample.subjects();
    let parts = subjects.parts();
    let groups = subjects.groups();
    if groups > MOST_SUBGROUPS {
        return Err(Failure(format!(
            "there are more than {MOST_SUBGROUPS} subgroups: merge some, or use the variable as a covariate"
        )));
    }
    if 3 * groups - 1 + parts.iter().map(|part| part.names().len()).sum::<usize>() > MOST_PARAMETERS
    {
        return Err(Failure(format!(
            "the model has more than {MOST_PARAMETERS} parameters: use fewer covariates"
        )));
    }
    (0..groups).try_for_each(|group| check_group(sample, group))?;
    check_arm(subjects, &subjects.left)?;
    check_arm(subjects, &subjects.right)
}

fn check_group(sample: &UShapeSample, group: usize) -> Result<(), Failure> {
    let subjects = &sample.subjects();
    let members = subjects.members(group);
    if let Some(all) = &subjects.subgroups {
        let place = format!("subgroup `{}` of `{}`", all.levels[group], all.name);
        if members.is_empty() {
            return Err(Failure(format!("{place} is empty")));
        }
        if !members.iter().any(|&row| sample.outcomes().event()[row]) {
            return Err(Failure(format!(
                "{place} has no events, so its critical point cannot be estimated"
            )));
        }
    }
    let mut distinct = Vec::new();
    for value in members.iter().map(|&row| subjects.biomarker[row]) {
        if distinct.len() < 3 && !distinct.contains(&value) {
            distinct.push(value);
        }
    }
    let fault = match distinct.len() {
        3 => return Ok(()),
        2 => "has only two values",
        _ => "is constant",
    };
    let within = subjects.subgroups.as_ref();
    let within = within.map(|all| format!(" in subgroup `{}`", all.levels[group]));
    Err(Failure(format!(
        "the biomarker `{}` {fault}{}: a U shape needs at least three different values",
        subjects.biomarker_name,
        within.unwrap_or_default()
    )))
}

/// Refuses an arm whose columns are collinear. They are the subgroups, the biomarker, the shared
/// covariates and the arm's `own`.
fn check_arm(subjects: &Subjects, own: &Covariates) -> Result<(), Failure> {
    let mut design = indicators(subjects);
    design.push(&subjects.biomarker_name, subjects.biomarker.clone());
    for (name, column) in subjects.shared.iter().chain(own.iter()) {
        design.push(name, column.to_vec());
    }
    Ok(check_rank(&design)?)
}

/// A 0/1 column for each subgroup but the first.
pub(super) fn indicators(subjects: &Subjects) -> Covariates {
    let mut columns = Covariates::new(subjects.rows());
    if let Some(all) = &subjects.subgroups {
        for (group, level) in all.levels.iter().enumerate().skip(1) {
            let column = all.member.iter().map(|&member| f64::from(member == group));
            columns.push(&format!("{}={level}", all.name), column.collect());
        }
    }
    columns
}
