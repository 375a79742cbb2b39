//! The additive working models: of the arm, of the event time and of the censoring time.
//!
//! Each takes the ridge weights of an `earlier` fit, if this one is to a resample.

use survlab_core::sample::Outcomes;
use survlab_core::stats::expit;
use survlab_core::{Covariates, Failure};

use super::censoring::{Stratum, ceiling, censorings};
use super::outcome::{Law, OutcomeFit};
use super::working_terms::{ArmTerms, Predictor, WorkingTerms};
use crate::additive::{Hazards, Penalty, Rows, Terms, Tuned};
use crate::logistic;
use crate::standardised::Scaling;
use crate::survival::{Aft, AftDistribution, log_times, lognormal_contribution};

/// The penalty of the outcome model's terms. They gain precision, so they pay no extra price.
const LEARNED: Penalty = Penalty::Learned(0.0);
/// The penalty of the propensity and censoring models' terms. A needless one only adds noise to the
/// weights, so it also pays AIC's price of 2.
const WARY: Penalty = Penalty::Learned(2.0);

/// About the most that a standardised term adds to the log hazard of censoring. A date of entry
/// may order the censoring times perfectly, and an unbounded coefficient would overflow.
const STEEPEST: f64 = 25.0;

/// e = P(A = 1 | x) for each row, and the positions in the basis of the terms in use. Linear
/// terms are not shrunk, since that would leave some confounding in.
pub(super) fn propensity(
    terms: WorkingTerms,
    earlier: Option<&Tuned>,
) -> (Vec<f64>, Vec<usize>, Tuned) {
    let (arms, free) = (terms.treatment, Penalty::Fixed(1e-6));
    let signs = logistic::signed_weights(arms, None);
    let mut likelihood = Rows::new(arms.len(), |index, curvatures| {
        logistic::evaluate(&signs, index, curvatures)
    });
    let columns = Terms::default().with_basis(terms.basis(), None, [free, free, WARY]);
    let fit = columns.fit_from(earlier, &mut likelihood);
    let used = (0..fit.theta.len()).filter(|&j| fit.theta[j] != 0.0);
    (
        fit.predictor.into_iter().map(expit).collect(),
        used.collect(),
        fit.tuned,
    )
}

/// The lognormal model, or Cox's if the residuals are more like a Weibull model's. Curves that
/// are left out make residuals look normal, so that finding is checked with them in.
pub(super) fn outcome(
    terms: WorkingTerms,
    outcomes: &Outcomes,
    earlier: Option<&OutcomeFit>,
) -> Result<OutcomeFit, Failure> {
    let everyone = [Vec::from_iter(0..outcomes.rows())];
    match earlier.map(|fit| (&fit.laws[..], fit.tuned.as_ref())) {
        Some(([Law::Lognormal(_)], tuned)) => return lognormal(terms, outcomes, LEARNED, tuned),
        Some(([Law::Hazards(_)], _)) => return Ok(cox(terms, outcomes, &everyone, earlier)),
        _ => {}
    }
    let is_weibull = |fit: &OutcomeFit| {
        is_more_like_weibull(
            outcomes,
            fit.predictor.observed(terms.covariates, terms.treatment),
        )
    };
    if !is_weibull(&lognormal(terms, outcomes, Penalty::ABSENT, None)?) {
        let fit = lognormal(terms, outcomes, LEARNED, None)?;
        if !is_weibull(&fit) {
            return Ok(fit);
        }
    }
    Ok(cox(terms, outcomes, &everyone, None))
}

/// Cox's model of the event time. Its `strata` are all rows, or the rows of each arm.
pub(super) fn cox(
    terms: WorkingTerms,
    outcomes: &Outcomes,
    strata: &[Vec<usize>],
    earlier: Option<&OutcomeFit>,
) -> OutcomeFit {
    let alike = earlier.filter(|fit| fit.laws.len() == strata.len());
    let earlier = alike.and_then(|fit| fit.tuned.as_ref());
    let mut likelihood = Hazards::new(outcomes, strata);
    let penalties = [Penalty::ABSENT, prognostic(terms), LEARNED];
    let arm = match strata {
        [_] => Penalty::SLIGHT,
        _ => Penalty::ABSENT,
    };
    let fit = with_both_arms(Terms::default(), terms, penalties, [arm, LEARNED])
        .fit_from(earlier, &mut likelihood);
    let law = |(stratum, rows): (usize, &Vec<usize>)| {
        let jumps = likelihood.jumps(stratum, &fit.predictor);
        Law::Hazards(
            jumps
                .map(|(at, size)| (outcomes.time()[rows[at]], size))
                .collect(),
        )
    };
    OutcomeFit {
        predictor: predictor(terms, &fit.theta),
        laws: strata.iter().enumerate().map(law).collect(),
        tuned: Some(fit.tuned),
    }
}

fn lognormal(
    terms: WorkingTerms,
    outcomes: &Outcomes,
    curved: Penalty,
    earlier: Option<&Tuned>,
) -> Result<OutcomeFit, Failure> {
    let (event, logs) = (outcomes.event(), log_times(outcomes)?);
    let Scaling { centre, spread } = Scaling::of(&logs);
    let response: Vec<f64> = logs.iter().map(|log| (log - centre) / spread).collect();
    let mut likelihood = Rows::new(event.len(), |residuals, curvatures| {
        let mut total = 0.0;
        for (row, (slope, curvature)) in residuals.iter_mut().zip(curvatures).enumerate() {
            let value;
            [value, *slope, *curvature] = match event[row] || outcomes.time()[row] > 0.0 {
                true => lognormal_contribution(*slope, event[row]),
                false => [0.0; 3],
            };
            total += value;
        }
        total
    });
    let columns = Terms::of_residual(&response, outcomes.events());
    let penalties = [Penalty::SLIGHT, prognostic(terms), curved];
    let fit = with_both_arms(columns, terms, penalties, [Penalty::SLIGHT, LEARNED])
        .fit_from(earlier, &mut likelihood);
    let scale = spread / fit.theta[0];
    let mut location: Vec<f64> = fit.theta[1..].iter().map(|theta| -scale * theta).collect();
    location[0] += centre;
    Ok(OutcomeFit {
        predictor: predictor(terms, &location),
        laws: vec![Law::Lognormal(scale)],
        tuned: Some(fit.tuned),
    })
}

/// Whether a Weibull model has a higher likelihood than a lognormal one, each with the `location`
/// of log T as its covariate.
fn is_more_like_weibull(outcomes: &Outcomes, location: Vec<f64>) -> bool {
    let mut covariates = Covariates::new(location.len());
    if location.iter().any(|&it| it != location[0]) {
        covariates.push("location", location);
    }
    let fit = |law| Ok::<_, Failure>(Aft::new(outcomes, &covariates, law)?.fit()?.log_likelihood);
    match (
        fit(AftDistribution::Weibull),
        fit(AftDistribution::Lognormal),
    ) {
        (Ok(weibull), Ok(lognormal)) => weibull > lognormal,
        // Cox's model needs no σ, which such data do not determine.
        _ => true,
    }
}

/// The penalty of a linear term in the baseline of an outcome model. In a group that nearly always
/// gets one arm, the group's own term and its interaction with the arm are nearly the same column.
/// If both were shrunk they would share its prognosis, and half would pass for an effect of treatment.
fn prognostic(terms: WorkingTerms) -> Penalty {
    match terms.overlap_is_poor {
        true => Penalty::SLIGHT,
        false => LEARNED,
    }
}

/// Adds the baseline's terms, and then the contrast's with the arm coded ±½. `arm` is the penalty
/// of the arm itself, and `modifier` that of its product with a linear term.
fn with_both_arms<'a>(
    columns: Terms<'a>,
    terms: WorkingTerms<'a>,
    [intercept, linear, curved]: [Penalty; 3],
    [arm, modifier]: [Penalty; 2],
) -> Terms<'a> {
    let columns = columns.with_basis(terms.basis(), None, [intercept, linear, curved]);
    let penalties = match terms.arm {
        ArmTerms::Absent => return columns,
        ArmTerms::MainEffect => [arm, Penalty::ABSENT, Penalty::ABSENT],
        ArmTerms::Interactions => [arm, modifier, curved],
    };
    let halves = Vec::from_iter(terms.treatment.iter().map(|&a| f64::from(a) - 0.5));
    columns.with_basis(terms.basis(), Some(&halves), penalties)
}

fn predictor(terms: WorkingTerms, theta: &[f64]) -> Predictor {
    let (baseline, contrast) = theta.split_at(terms.basis().columns.len());
    let arm = |half: f64| {
        let mut theta = baseline.to_vec();
        crate::vector::add_multiple(&mut theta, half, contrast);
        terms.basis().function(&theta)
    };
    Predictor {
        arms: [-0.5, 0.5].map(arm),
        contrast_covariance: None,
        dropped: Vec::new(),
    }
}

/// Cox's model of the censorings before the `horizon`, with a baseline hazard for each arm.
pub(super) fn censoring(
    terms: WorkingTerms,
    outcomes: &Outcomes,
    arms: [Vec<usize>; 2],
    horizon: f64,
    earlier: Option<&Tuned>,
) -> Result<(Vec<Stratum>, Tuned), Failure> {
    let (censorings, _) = censorings(outcomes, horizon)?;
    let mut likelihood = Hazards::new(&censorings, &arms);
    // Under a perfect order, the log-likelihood gains about log θ for each censoring.
    let bounded = Terms::default().with_least_ridge(censorings.events() as f64 / STEEPEST.powi(2));
    let penalties = [Penalty::ABSENT, WARY, WARY];
    let columns = with_both_arms(bounded, terms, penalties, [Penalty::ABSENT, WARY]);
    let fit = columns.fit_from(earlier, &mut likelihood);
    let stratum = |(arm, rows): (usize, Vec<usize>)| {
        let (mut times, mut hazards, mut total) = (Vec::new(), Vec::new(), 0.0);
        for (at, size) in likelihood.jumps(arm, &fit.predictor) {
            let time = outcomes.time()[rows[at]];
            if times.last() == Some(&time) {
                times.pop();
                hazards.pop();
            }
            total += size;
            times.push(time);
            hazards.push(total);
        }
        Stratum {
            predictors: rows.iter().map(|&row| fit.predictor[row]).collect(),
            rows,
            times,
            hazards,
            ceiling: ceiling(outcomes.rows()),
        }
    };
    let strata = arms.into_iter().enumerate().map(stratum).collect();
    Ok((strata, fit.tuned))
}
