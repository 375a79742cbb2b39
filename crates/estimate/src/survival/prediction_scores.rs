//! How well predictions fit fresh, censored subjects: the Brier score and the calibration slope.
//! Their concordance is [`c_index`](super::c_index).

use survlab_core::sample::{Cause, Outcomes, TrialSample};
use survlab_core::{Covariates, Estimate, Failure, vector};

use super::censoring_curve::CensoringCurve;
use super::{Cox, Statistic, Ties};

/// The mean squared difference between each subject's predicted risk of the event by `horizon`,
/// and whether they had it. Where events compete, the event is the one of interest.
///
/// Subjects whose state at the horizon is known are weighted by the inverse of the Kaplan–Meier
/// chance of that, over all strata, and the influence allows for its estimation. The value is that of
/// R's `riskRegression::Score`, except that a subject censored at the horizon itself is known to be
/// free of the event. So the horizon may be the end of follow-up.
///
/// ```
/// use survlab_core::Covariates;
/// use survlab_core::sample::{Outcomes, TrialSample};
/// use survlab_estimate::survival::brier_score;
///
/// let outcomes = Outcomes::new(vec![1.0, 2.0, 4.0], vec![true, false, true])?;
/// let sample = TrialSample::new(outcomes, None, Covariates::new(3))?;
/// // The third subject stands for the second too.
/// let brier = brier_score(&sample, &[0.5, 0.4, 0.25], 3.0)?;
/// assert_eq!(brier.value, (0.25 + 2.0 * 0.0625) / 3.0);
/// # Ok::<(), survlab_core::Failure>(())
/// ```
///
/// # Errors
/// If a risk is not from 0 to 1, follow-up ends before the horizon, or subjects enter late.
pub fn brier_score(
    sample: &TrialSample,
    risks: &[f64],
    horizon: f64,
) -> Result<Statistic, Failure> {
    check_risks(risks)?;
    check_count(sample, risks)?;
    if (sample.entry()).is_some_and(|entry| entry.iter().any(|&time| time > 0.0)) {
        return Err(Failure::new("the Brier score takes no delayed entry"));
    }
    let outcomes = sample.outcomes();
    let (rows, time, event) = (outcomes.latest_first(), outcomes.time(), outcomes.event());
    let reaching = rows.partition_point(|&row| time[row] >= horizon);
    if reaching == 0 && !rows.first().is_some_and(|&row| event[row]) {
        return Err(Failure::new("no subject is followed to the horizon"));
    }
    let curve = CensoringCurve::new(sample, rows);
    let weight = |row: usize| sample.weights().map_or(1.0, |weights| weights[row]);
    // G just before the horizon is G just before the first time that reaches it.
    let place_of_weight = |at: usize| at.max(reaching.saturating_sub(1));
    let (mut losses, mut by_place) = (vec![0.0; rows.len()], vec![0.0; rows.len()]);
    for (at, &row) in rows.iter().enumerate() {
        let is_case = (sample.causes()).map_or(event[row], |all| all[row] == Cause::OfInterest);
        let error = f64::from(is_case & (time[row] <= horizon)) - risks[row];
        let is_known = event[row] | (at < reaching);
        losses[at] = f64::from(is_known) * error * error / curve.before[place_of_weight(at)];
        by_place[place_of_weight(at)] += weight(row) * losses[at];
    }
    let total = (sample.weights()).map_or(rows.len() as f64, crate::vector::sum);
    let value = crate::vector::sum(&by_place) / total;
    let (through_weights, mut influence) = (curve.derivatives(&by_place), vec![0.0; rows.len()]);
    for (at, &row) in rows.iter().enumerate() {
        influence[row] = weight(row) * (losses[at] - value - through_weights[at]) / total;
    }
    Ok(Statistic {
        value,
        influence: influence.into(),
    })
}

/// Cox's coefficient of a linear `predictor`, with follow-up cut at the `horizon` if there is one.
/// It is 1 for a calibrated predictor, and below 1 for one that is too extreme. For predicted
/// risks, give their [`log_cumulative_hazards`]. Where events compete the model is Fine and Gray's.
/// The estimate is named `calibration_slope`.
///
/// ```
/// use survlab_core::Covariates;
/// use survlab_core::sample::{Outcomes, TrialSample};
/// use survlab_estimate::survival::{calibration_slope, log_cumulative_hazards};
///
/// let outcomes = Outcomes::new(vec![1.0, 2.0, 3.0, 4.0], vec![true; 4])?;
/// let sample = TrialSample::new(outcomes, None, Covariates::new(4))?;
/// let predictor = log_cumulative_hazards(&[0.6, 0.8, 0.3, 0.4])?;
/// assert!(calibration_slope(&sample, &predictor, Some(3.5))?.estimate > 0.0);
/// # Ok::<(), survlab_core::Failure>(())
/// ```
///
/// # Errors
/// If the model has no fit.
pub fn calibration_slope(
    sample: &TrialSample,
    predictor: &[f64],
    horizon: Option<f64>,
) -> Result<Estimate, Failure> {
    let sample = calibration_sample(sample, predictor, horizon)?;
    let (slope, se) = if sample.causes().is_some() {
        let model = Cox::subdistribution(&sample)?.with_an_estimate()?;
        (model.coefficients[0], model.influences()[0].se(&sample))
    } else {
        let is_robust = sample.weights().is_some() || sample.has_dependent_events();
        let model = Cox::of(&sample, Ties::Efron, is_robust)?;
        (model.coefficients[0], model.se(0))
    };
    Ok(Estimate::new("calibration_slope", slope).with_se(se))
}

/// The sample with `predictor` as its one regressor, and its follow-up cut at the `horizon`.
///
/// # Errors
/// If there is not a finite predictor for each row.
pub fn calibration_sample(
    sample: &TrialSample,
    predictor: &[f64],
    horizon: Option<f64>,
) -> Result<TrialSample, Failure> {
    check_count(sample, predictor)?;
    let (horizon, time) = (horizon.unwrap_or(f64::INFINITY), sample.outcomes().time());
    let enters_in_time = |&row: &usize| sample.entry().is_none_or(|entry| entry[row] < horizon);
    let rows = Vec::from_iter((0..time.len()).filter(enters_in_time));
    let kept = |column: &[f64]| Vec::from_iter(rows.iter().map(|&row| column[row]));
    let has_event = |&row: &usize| sample.outcomes().event()[row] & (time[row] <= horizon);
    let outcomes = Outcomes::new(
        rows.iter().map(|&row| time[row].min(horizon)).collect(),
        rows.iter().map(has_event).collect(),
    )?;
    let regressors = Covariates::new(rows.len()).with("prediction", kept(predictor));
    let mut cut = TrialSample::new(outcomes, None, regressors)?;
    if let Some(entry) = sample.entry() {
        cut = cut.entering(kept(entry))?;
    }
    if let Some(weights) = sample.weights() {
        cut = cut.weighted(kept(weights))?;
    }
    if let Some(strata) = sample.strata() {
        cut = cut.stratified(&[kept(&strata.labels())])?;
    }
    if let Some(units) = sample.units() {
        cut = cut.clustered(kept(&units.labels()))?;
    }
    if let Some(causes) = sample.causes() {
        let of_interest = rows.iter().map(|&row| causes[row] == Cause::OfInterest);
        cut = cut.competing(&Vec::from_iter(of_interest))?;
    }
    Ok(cut)
}

/// log(−log(1 − risk)) for each risk: the linear predictor of a proportional hazards model, but for a
/// constant. A risk of 0 or 1 is moved inwards by the machine's precision, to keep the result finite.
///
/// # Errors
/// If a risk is not from 0 to 1.
pub fn log_cumulative_hazards(risks: &[f64]) -> Result<Vec<f64>, Failure> {
    check_risks(risks)?;
    let mut values = vector::map(risks, |risk| -risk.clamp(f64::EPSILON, 1.0 - f64::EPSILON));
    vector::log1ps(&mut values);
    values.iter_mut().for_each(|value| *value = -*value);
    vector::logs(&mut values);
    Ok(values)
}

fn check_risks(risks: &[f64]) -> Result<(), Failure> {
    match vector::all(risks, |risk| (0.0..=1.0).contains(&risk)) {
        true => Ok(()),
        false => Err(Failure::new(
            "a predicted risk is missing, or not from 0 to 1",
        )),
    }
}

fn check_count(sample: &TrialSample, predictions: &[f64]) -> Result<(), Failure> {
    match predictions.len() == sample.outcomes().rows() {
        true => Ok(()),
        false => Err(Failure::new("there is not one prediction for each row")),
    }
}
