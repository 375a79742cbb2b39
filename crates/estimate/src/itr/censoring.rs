//! The working model of the censoring time: G(t) = P(C > t | x, a) for each labelled row.

use survlab_core::{Failure, sample::Outcomes};

use super::working_terms::WorkingTerms;
use crate::survival::KaplanMeier;

/// With a smaller G(τ | x) than this, a patient counts as one who cannot be followed to τ.
pub(super) const LEAST_FOLLOW_UP: f64 = 0.05;

/// Rows that share a baseline: G(t) = exp{−hazard(t) · e^predictor}.
pub(super) struct Stratum {
    pub rows: Vec<usize>,
    /// The linear predictor of each of `rows`.
    pub predictors: Vec<f64>,
    /// The distinct censoring times, ascending.
    pub times: Vec<f64>,
    /// The cumulative baseline hazard at each of `times`.
    pub hazards: Vec<f64>,
    /// The largest allowed 1/G. From the jump that would pass it, G is held constant.
    pub ceiling: f64,
}

/// The largest allowed 1/G in a censoring model with covariates. One covariate may nearly fix the
/// censoring time, as the date of entry does, and a patient followed past it would then outweigh
/// all the others. The limit grows as √n, so that the bias fades as fast as the standard error.
pub(super) fn ceiling(rows: usize) -> f64 {
    ((rows as f64).sqrt() / 2.0).max(10.0)
}

impl Stratum {
    pub fn kaplan_meier(outcomes: &Outcomes, rows: Vec<usize>) -> Self {
        let curve = KaplanMeier::censoring(&outcomes.select(&rows));
        let steps = curve.steps().iter();
        Self {
            predictors: vec![0.0; rows.len()],
            rows,
            times: steps.clone().map(|step| step.time).collect(),
            hazards: steps.map(|step| -libm::log(step.survival)).collect(),
            ceiling: f64::INFINITY,
        }
    }

    pub fn cox(terms: WorkingTerms, outcomes: &Outcomes) -> Result<Self, Failure> {
        let (censorings, distinct) = censorings(outcomes, f64::INFINITY)?;
        let (predictor, cox) = terms.cox(&censorings)?;
        let baseline = cox.baseline(0);
        Ok(Self {
            rows: (0..outcomes.rows()).collect(),
            predictors: predictor.observed(terms.covariates, terms.treatment),
            times: baseline
                .times
                .iter()
                .map(|&rank| distinct[rank as usize / 2])
                .collect(),
            hazards: baseline.hazards,
            ceiling: ceiling(outcomes.rows()),
        })
    }

    /// How many of the censoring times are strictly before `time`.
    pub fn jumps_before(&self, time: f64) -> usize {
        self.times.partition_point(|&jump| jump < time)
    }

    /// How many of the first `jumps` jumps leave 1/G within the ceiling.
    pub fn within_ceiling(&self, jumps: usize, predictor: f64) -> usize {
        let most = libm::log(self.ceiling) * libm::exp(-predictor);
        self.hazards[..jumps].partition_point(|&hazard| hazard <= most)
    }

    /// 1/G after the first `jumps` jumps.
    pub fn weight(&self, jumps: usize, predictor: f64) -> f64 {
        let hazard = self.hazards[..jumps].last();
        hazard.map_or(1.0, |hazard| libm::exp(hazard * libm::exp(predictor)))
    }
}

/// The censorings before `horizon` as events, and the distinct times. An event leaves the risk
/// set just before a censoring at its time, so the k-th time becomes 2k for one and 2k + 1 for
/// the other.
pub(super) fn censorings(
    outcomes: &Outcomes,
    horizon: f64,
) -> Result<(Outcomes, Vec<f64>), Failure> {
    let mut distinct = outcomes.time().to_vec();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup();
    let row = |(&time, &event): (&f64, &bool)| {
        let rank = 2 * distinct.partition_point(|&other| other < time) + usize::from(!event);
        (rank as f64, !event && time < horizon)
    };
    let (ranks, censored) = outcomes
        .time()
        .iter()
        .zip(outcomes.event())
        .map(row)
        .unzip();
    Ok((Outcomes::new(ranks, censored)?, distinct))
}

/// A fitted censoring model. At a tie the event comes first.
pub(super) struct CensoringFit(pub Vec<Stratum>);

impl CensoringFit {
    /// How many rows have a chance below [`LEAST_FOLLOW_UP`] of staying uncensored to the `horizon`.
    pub fn rows_out_of_reach(&self, horizon: f64) -> usize {
        let count = |stratum: &Stratum| {
            let hazard = stratum.hazards[..stratum.jumps_before(horizon)].last();
            let limit = libm::log(-libm::log(LEAST_FOLLOW_UP) / hazard.unwrap_or(&0.0));
            stratum
                .predictors
                .iter()
                .filter(|&&predictor| predictor > limit)
                .count()
        };
        self.0.iter().map(count).sum()
    }

    /// Δ/G(Y−) for each row, with Y cut at `horizon` and Δ = 1 for those who reach it.
    pub fn weights(&self, outcomes: &Outcomes, horizon: f64) -> Vec<f64> {
        let mut weights = vec![0.0; outcomes.rows()];
        for stratum in &self.0 {
            for (&row, &predictor) in stratum.rows.iter().zip(&stratum.predictors) {
                let time = outcomes.time()[row];
                if outcomes.event()[row] || time >= horizon {
                    let jumps = stratum.jumps_before(time.min(horizon));
                    weights[row] =
                        stratum.weight(stratum.within_ceiling(jumps, predictor), predictor);
                }
            }
        }
        weights
    }
}
