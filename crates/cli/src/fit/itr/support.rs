//! Whether the labelled rows can support a rule: their follow-up, overlap and censoring.

use survlab_core::sample::Outcomes;
use survlab_core::{Covariates, normal};
use survlab_estimate::itr::default_horizon;
use survlab_estimate::survival::{Cox, CoxOptions};
use survlab_io::TableError;

use super::comparison::{STRONG_EVIDENCE, observed};
use super::patients::Patients;
use crate::fit::coding::Coded;
use crate::fit::levels::Levels;
use crate::fit::text::FIGURE;

/// The labelled rows that `keep` chooses, by time. At a tie the event comes first.
fn by_time(patients: &Patients<'_>, keep: impl Fn(usize) -> bool) -> Vec<usize> {
    let Outcomes { time, event } = &patients.sample.outcomes;
    let mut rows: Vec<usize> = (0..time.len()).filter(|&row| keep(row)).collect();
    rows.sort_by(|&a, &b| time[a].total_cmp(&time[b]).then(event[b].cmp(&event[a])));
    rows
}

/// The end of an arm's follow-up, with a warning, if the default horizon lies beyond it: from
/// there on that arm's survival would come from the outcome model alone.
pub fn earlier_horizon(patients: &Patients<'_>) -> Option<(f64, String)> {
    let outcomes = &patients.sample.outcomes;
    let usual = default_horizon(outcomes);
    let last_of = |arm| by_time(patients, |row| patients.sample.treatment[row] == arm).pop();
    let mut lasts = [false, true].into_iter().filter_map(last_of);
    // An arm that ends in an event has a whole curve.
    let last = lasts.find(|&row| !outcomes.event[row] && outcomes.time[row] < usual)?;
    let warning = format!(
        "the horizon is where follow-up ends for {}, since that is before the 90th percentile \
         of the times, {}",
        patients.arm(patients.sample.treatment[last]),
        FIGURE.show(usual)
    );
    Some((outcomes.time[last], warning))
}

/// Refuses a horizon that no one reaches, or that everyone reaches without an event.
pub fn check_horizon(patients: &Patients<'_>, horizon: Option<f64>) -> Result<(), TableError> {
    let horizon = horizon.unwrap_or_else(|| default_horizon(&patients.sample.outcomes));
    let Outcomes { time, event } = &patients.sample.outcomes;
    let refuse = |row: usize, problem: &str, rank: &str, remedy: &str| {
        let message = format!(
            "{problem} the horizon of {horizon}: this time, {}, is the {rank}; give {remedy} \
             --horizon, in the unit of this column",
            time[row]
        );
        Err(patients.time.error(patients.rows[row], message))
    };
    let longest = by_time(patients, |_| true).pop();
    if let Some(row) = longest.filter(|&row| time[row] < horizon) {
        return refuse(row, "no one is under follow-up at", "longest", "an earlier");
    }
    match by_time(patients, |row| event[row]).first() {
        Some(&row) if time[row] >= horizon => {
            refuse(row, "no event occurs before", "first event's", "a later")
        }
        _ => Ok(()),
    }
}

/// Refuses arms that the estimated `propensity` tells apart without an error.
pub fn check_overlap(patients: &Patients<'_>, propensity: &[f64]) -> Result<(), TableError> {
    let arms = &patients.sample.treatment[..propensity.len()];
    let mut guesses = propensity.iter().zip(arms);
    if guesses.any(|(&probability, &treated)| (probability > 0.5) != treated) {
        return Ok(());
    }
    let separates = |values: &[f64]| {
        let [control, treated] = [false, true].map(|arm| {
            let own = values.iter().zip(arms).filter(|row| *row.1 == arm);
            own.fold((f64::INFINITY, f64::NEG_INFINITY), |(min, max), (&x, _)| {
                (min.min(x), max.max(x))
            })
        });
        control.1 < treated.0 || treated.1 < control.0
    };
    let mut covariates = patients.sample.covariates.iter();
    let cause = match covariates.find(|(_, values)| separates(values)) {
        Some((name, _)) => format!("the covariate `{name}` determines"),
        None => "the covariates together determine".into(),
    };
    Err(patients.selection.table().error(format!(
        "{cause} `{}` on every labelled row, so no patient has a match in the other arm; leave \
         out any covariate that records or follows from the treatment",
        patients.treatment.name()
    )))
}

/// A warning for each level of the rule, reference levels too, whose labelled rows share an arm.
pub fn levels_in_one_arm(patients: &Patients<'_>) -> Result<Vec<String>, TableError> {
    let (sample, mut warnings) = (&patients.sample, Vec::new());
    for coded in &patients.coding.0 {
        let Coded::Category {
            column,
            levels,
            indicators,
        } = coded
        else {
            continue;
        };
        let cells = patients.selection.table().column(column)?;
        let found = Levels::of(cells, &patients.rows[..sample.labelled()])?;
        let mut treated = vec![0; found.levels.len()];
        for (&code, &arm) in found.codes.iter().zip(&sample.treatment) {
            treated[code] += usize::from(arm);
        }
        let in_rule = match indicators.len() + 1 == levels.len() {
            true => levels,
            false => indicators,
        };
        for code in in_rule.iter().filter_map(|label| found.find(label)) {
            let level = &found.levels[code];
            if [0, level.count].contains(&treated[code]) {
                warnings.push(format!(
                    "every labelled row with `{column}={}` (rows: {}) has {}, so the data do not \
                     show which arm is better for such patients; merge this level with another",
                    level.label,
                    level.count,
                    patients.arm(treated[code] > 0)
                ));
            }
        }
    }
    Ok(warnings)
}

/// A warning if the arm or a covariate plainly predicts censoring before the `horizon`, by the
/// likelihood ratio of a Cox model in it alone.
pub fn doubt_pooled_censoring(patients: &Patients<'_>, horizon: f64) -> Option<String> {
    let outcomes = &patients.sample.outcomes;
    let rows = outcomes.time.iter().zip(&outcomes.event);
    let censorings = Outcomes {
        time: outcomes.time.clone(),
        event: rows
            .map(|(&time, event)| !event && time < horizon)
            .collect(),
    };
    let observed = observed(patients).head(outcomes.rows());
    let predicts = |(name, values): &(&str, &[f64])| {
        let alone = Covariates::new(values.len()).with(name, values.to_vec());
        Cox::fit(&censorings, &alone, CoxOptions::default()).is_ok_and(|fit| {
            let ratio = 2.0 * (fit.log_likelihood - fit.null_log_likelihood);
            normal::two_sided_p(ratio.max(0.0).sqrt()) < STRONG_EVIDENCE
        })
    };
    let predictors = observed.iter().filter(predicts);
    let names: Vec<String> = predictors.map(|(name, _)| format!("`{name}`")).collect();
    (!names.is_empty()).then(|| {
        format!(
            "censoring depends on {} (p < {STRONG_EVIDENCE}), but one curve models it for \
             everyone, so the results rest on the outcome model; add --censoring-model cox",
            names.join(", ")
        )
    })
}
