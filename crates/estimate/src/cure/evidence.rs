//! The evidence against the model with no cure part.

use survlab_core::sample::Interval;
use survlab_core::tails;

use super::CureOptions;
use super::design::Columns;
use super::origins::Origins;
use super::solution::Solution;

/// A time of follow-up is wild at this many times the 99th percentile.
const WILD: f64 = 2.0;

/// A test of the Cox model in which nobody is cured, against the mixture.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct LikelihoodRatio {
    /// Twice the gain in log-likelihood. It can be negative, since the models' tails differ.
    /// NaN if one of them cannot be fitted.
    pub statistic: f64,
    /// The number of incidence coefficients.
    pub freedom: usize,
    /// From χ², which is only a guide: "nobody is cured" is on the edge of the mixture.
    pub p_value: f64,
}

impl LikelihoodRatio {
    /// The level at which a test rejects.
    pub const LEVEL: f64 = 0.05;

    /// Whether the mixture fits better than chance explains.
    pub fn rejects(&self) -> bool {
        self.p_value < Self::LEVEL
    }
}

/// Two tests, since a cure part with covariates also fits better wherever hazards are not
/// proportional. Without covariates only the shape of the survival curve counts.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct CureEvidence {
    /// The test of the model as it was asked for.
    pub with_covariates: LikelihoodRatio,
    /// The test with no covariate in either part.
    pub without_covariates: LikelihoodRatio,
}

impl CureEvidence {
    /// `mixture` is the maximum for the same arguments.
    pub(super) fn weigh(
        events: &[Interval],
        origins: &Origins,
        columns: &Columns,
        options: &CureOptions,
        mixture: &Solution,
    ) -> Self {
        let tamed = without_wild_follow_up(events, origins);
        let events = tamed.as_deref().unwrap_or(events);
        let maximum = |incidence: Vec<Vec<f64>>, latency: Vec<Vec<f64>>| {
            let found = Solution::find(events, origins, &Columns { incidence, latency }, options);
            found.map_or(f64::NAN, |it| it.log_likelihood)
        };
        let test = |gain: f64, freedom| LikelihoodRatio {
            statistic: 2.0 * gain,
            freedom,
            p_value: tails::chi_squared(2.0 * gain, freedom),
        };
        let whole = match tamed {
            Some(_) => maximum(columns.incidence.clone(), columns.latency.clone()),
            None => mixture.log_likelihood,
        };
        let gain = whole - maximum(vec![], columns.latency.clone());
        let plain_gain = match columns.coefficients() {
            1 => gain,
            _ => maximum(columns.incidence[..1].to_vec(), vec![]) - maximum(vec![], vec![]),
        };
        Self {
            with_covariates: test(gain, columns.incidence.len()),
            without_covariates: test(plain_gain, 1),
        }
    }

    /// Whether both tests reject.
    pub fn suffices(&self) -> bool {
        self.with_covariates.rejects() && self.without_covariates.rejects()
    }
}

/// The events with each wild censoring time brought back to the usual longest follow-up, if any
/// is wild. Without a cure such a time is so unlikely that it alone would decide the tests.
fn without_wild_follow_up(events: &[Interval], origins: &Origins) -> Option<Vec<Interval>> {
    let followed = |row: usize| events[row].left - origins.mean(row);
    let mut times = Vec::from_iter((0..events.len()).map(followed));
    times.sort_unstable_by(|a, b| b.total_cmp(a));
    let usual = *times
        .get(1 + times.len() / 100)
        .filter(|&&time| time > 0.0)?;
    let is_wild = |row: usize| events[row].is_censored() && followed(row) > WILD * usual;
    let tamed = |row: usize| match is_wild(row) {
        true => Interval::new(origins.mean(row) + usual, f64::INFINITY),
        false => events[row],
    };
    let rows = 0..events.len();
    rows.clone().any(is_wild).then(|| rows.map(tamed).collect())
}
