//! Risk by a given time as a function of the index: by the Cox model if the index is its log
//! hazard, and otherwise by a kernel-weighted Kaplan–Meier estimate.

use survlab_core::sample::{Outcomes, UShapeSample};
use survlab_core::stats::range;
use survlab_core::vector::{exp_in_place, on_lanes, update};
use survlab_core::{Failure, choice, stats};

use super::scan::grid;
use super::{RiskIndex, cox};
use crate::vector::{products_from_last, sums_from_first};

choice! {
    /// The standard deviation of the Gaussian kernel.
    Bandwidth {
        /// Half the authors' rule, which takes away most of its smoothing bias.
        Half = "half",
        /// 1.06 sd(H) n^(−1/5), as in the authors' simulations.
        Authors = "authors",
    }
}

impl Bandwidth {
    /// The bandwidth for these values of the index.
    pub fn of(self, index: &[f64]) -> f64 {
        let rule = 1.06 * stats::sd(index) * libm::pow(index.len() as f64, -0.2);
        match self {
            Self::Half => rule / 2.0,
            Self::Authors => rule,
        }
    }
}

/// Beran's estimate of S(t | H = h): Kaplan–Meier with weights exp(−(Hⱼ − h)² / 2 bandwidth²).
pub struct KernelKaplanMeier {
    /// The index in units of √2 bandwidths, latest subject first.
    scaled: Vec<f64>,
    unit: f64,
    /// 1 for each subject who has an event by the time in question, and 0 for the others.
    fails: Vec<f64>,
    weights: Vec<f64>,
    at_risk: Vec<f64>,
}

impl KernelKaplanMeier {
    /// Prepares the estimate at `time`, from each subject's `index`.
    ///
    /// # Errors
    /// If `time` is beyond the longest follow-up, or the bandwidth is not positive.
    pub fn new(
        outcomes: &Outcomes,
        index: &[f64],
        bandwidth: f64,
        time: f64,
    ) -> Result<Self, Failure> {
        within_follow_up(outcomes, time)?;
        if bandwidth.is_nan() || bandwidth <= 0.0 {
            return Err(Failure::new(
                "the risk index does not vary, so there is no risk curve",
            ));
        }
        let (rows, unit) = (
            outcomes.latest_first(),
            std::f64::consts::SQRT_2 * bandwidth,
        );
        let fails = |&row: &usize| outcomes.event()[row] && outcomes.time()[row] <= time;
        Ok(Self {
            scaled: rows.iter().map(|&row| index[row] / unit).collect(),
            unit,
            fails: rows.iter().map(fails).map(f64::from).collect(),
            weights: vec![0.0; rows.len()],
            at_risk: vec![0.0; rows.len()],
        })
    }

    /// S(t | `level`), and the total weight behind it.
    pub fn at(&mut self, level: f64) -> (f64, f64) {
        let level = level / self.unit;
        let (weights, at_risk) = (&mut self.weights, &mut self.at_risk);
        update(weights, &self.scaled, |_, own| {
            -(own - level) * (own - level)
        });
        exp_in_place(weights);
        at_risk.copy_from_slice(weights);
        at_risk[0] += f64::MIN_POSITIVE;
        sums_from_first(at_risk);
        // Tied events need no care: their factors telescope into the one for their time.
        let subjects = weights.iter_mut().zip(&self.fails).zip(&*at_risk);
        on_lanes!(_unit => subjects.for_each(|((own, fails), all)| *own = 1.0 - *own * fails / all));
        products_from_last(weights);
        (weights[0], at_risk[at_risk.len() - 1])
    }
}

/// Refuses a time at which the data say nothing about survival.
pub(super) fn within_follow_up(outcomes: &Outcomes, time: f64) -> Result<(), Failure> {
    if outcomes.time().iter().any(|&followed| followed >= time) {
        return Ok(());
    }
    Err(Failure(format!(
        "time {time} is beyond the longest follow-up"
    )))
}

/// 1 − S(t | h): the risk by one time, which never falls as the index h rises.
#[derive(Clone, Debug, PartialEq)]
pub struct RiskCurve(Estimator);

#[derive(Clone, Debug, PartialEq)]
enum Estimator {
    /// Kernel estimates on 101 values of h, made non-decreasing, and linear between them.
    Kernel { levels: Vec<f64>, risks: Vec<f64> },
    /// The risk of a Cox model: 1 − exp(−exp(h + `log_baseline`)).
    Cox { log_baseline: f64 },
}

impl RiskCurve {
    /// The risk by `time` along `index`. For a log hazard it is that of a subject who is free of
    /// the event at `from`. Any other index needs the `bandwidth`, and has no `from`.
    pub(super) fn of(
        index: &dyn RiskIndex,
        sample: &UShapeSample,
        bandwidth: Bandwidth,
        from: Option<f64>,
        time: f64,
    ) -> Result<Self, Failure> {
        let values = index.values(sample.subjects());
        match index.is_log_hazard() {
            true => Self::cox(sample, &values, from, time),
            false => Self::new(sample.outcomes(), &values, bandwidth, time),
        }
    }

    /// The kernel estimate of the risk by `time`, over the range of the subjects' `index`.
    ///
    /// # Errors
    /// As [`KernelKaplanMeier::new`].
    pub fn new(
        outcomes: &Outcomes,
        index: &[f64],
        bandwidth: Bandwidth,
        time: f64,
    ) -> Result<Self, Failure> {
        let mut kernel = KernelKaplanMeier::new(outcomes, index, bandwidth.of(index), time)?;
        let levels = grid(range(index));
        let raw = levels.iter().map(|&level| kernel.at(level));
        let risks = pool_violators(raw.map(|(survival, weight)| (1.0 - survival, weight)));
        Ok(Self(Estimator::Kernel { levels, risks }))
    }

    /// The risk of the Cox model with these `log_hazards`, and Efron's baseline.
    fn cox(
        sample: &UShapeSample,
        log_hazards: &[f64],
        from: Option<f64>,
        time: f64,
    ) -> Result<Self, Failure> {
        within_follow_up(sample.outcomes(), time)?;
        let mut likelihood = cox::likelihood(sample, None, 0);
        let in_order = Vec::from_iter(likelihood.rows().iter().map(|&row| log_hazards[row]));
        if !likelihood.value(&in_order).is_finite() {
            return Err(Failure::new(
                "the fitted hazards are too far apart to give a risk",
            ));
        }
        let counts = |&(row, _): &(usize, f64)| {
            let event = sample.outcomes().time()[row];
            event <= time && from.is_none_or(|from| from < event)
        };
        let jumps = likelihood.hazard_jumps().filter(counts);
        let hazard_of_highest: f64 = jumps.map(|(_, jump)| jump).sum();
        Ok(Self(Estimator::Cox {
            log_baseline: libm::log(hazard_of_highest) - range(log_hazards).1,
        }))
    }

    /// The risk at a value of the index. A kernel estimate is constant beyond the subjects' values.
    pub fn risk(&self, level: f64) -> f64 {
        match &self.0 {
            Estimator::Kernel { levels, risks } => interpolate(levels, risks, level),
            Estimator::Cox { log_baseline } => -libm::expm1(-libm::exp(level + log_baseline)),
        }
    }

    /// The largest index whose risk is at most `risk`: none if even the lowest risk is higher,
    /// and infinite if even the highest is not.
    pub fn highest_level(&self, risk: f64) -> Option<f64> {
        match &self.0 {
            Estimator::Cox { log_baseline } => Some(libm::log(-libm::log1p(-risk)) - log_baseline),
            Estimator::Kernel { levels, risks } => {
                match risks.partition_point(|&known| known <= risk) {
                    0 => None,
                    all if all == risks.len() => Some(f64::INFINITY),
                    _ => Some(interpolate(risks, levels, risk)),
                }
            }
        }
    }
}

/// The line through the points, whose `xs` never fall, at `x`; on a run of equal `xs`, its end.
fn interpolate(xs: &[f64], ys: &[f64], x: f64) -> f64 {
    match xs.partition_point(|&known| known <= x) {
        0 => ys[0],
        all if all == xs.len() => ys[all - 1],
        next => {
            let share = (x - xs[next - 1]) / (xs[next] - xs[next - 1]);
            ys[next - 1] + share * (ys[next] - ys[next - 1])
        }
    }
}

/// Isotonic regression of the (value, weight) pairs, by pooling adjacent violators. The weights
/// keep a lone subject in a tail from outvoting the crowded middle.
fn pool_violators(points: impl Iterator<Item = (f64, f64)>) -> Vec<f64> {
    let mut pools: Vec<(f64, f64, usize)> = Vec::new();
    for (mut value, mut weight) in points {
        let mut count = 1;
        while let Some((before, its_weight, its_count)) = pools.pop_if(|pool| pool.0 > value) {
            weight += its_weight;
            value += (before - value) * (its_weight / weight);
            count += its_count;
        }
        pools.push((value, weight, count));
    }
    let values = pools.iter().map(|&(value, _, count)| vec![value; count]);
    values.flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn violators_are_pooled_by_weight_as_far_back_as_needed() {
        let points = [(0.0, 1.0), (4.0, 1.0), (6.0, 1.0), (1.0, 2.0), (9.0, 1.0)];
        let pooled = pool_violators(points.into_iter());
        let expected = [0.0, 3.0, 3.0, 3.0, 9.0];
        assert!(
            pooled
                .iter()
                .zip(expected)
                .all(|(a, b)| (a - b).abs() < 1e-14)
        );
    }

    /// The risk sets at times 2, 3 and 4 have total hazards 1 + 2, 2 + 4 and 4.
    #[test]
    fn the_cox_risk_sums_the_jumps_within_its_period_among_those_who_have_entered() {
        let outcomes = Outcomes::new(vec![2.0, 3.0, 4.0], vec![true; 3]).unwrap();
        let subjects = survlab_core::sample::Subjects::new("x", vec![0.0; 3]);
        let sample = UShapeSample::new(outcomes, subjects).unwrap();
        let sample = sample.entering(vec![0.0, 1.0, 2.0]).unwrap();
        let log_hazards = [1.0, 2.0, 4.0].map(libm::log);
        for (from, hazard) in [(None, 1.0 / 3.0 + 1.0 / 6.0), (Some(2.0), 1.0 / 6.0)] {
            let curve = RiskCurve::cox(&sample, &log_hazards, from, 3.5).unwrap();
            let risk = 1.0 - libm::exp(-2.0 * hazard);
            assert!((curve.risk(log_hazards[1]) - risk).abs() < 1e-12);
            assert!((curve.highest_level(risk).unwrap() - log_hazards[1]).abs() < 1e-12);
        }
    }

    #[test]
    fn the_highest_level_is_the_far_end_of_a_flat_stretch() {
        let curve = RiskCurve(Estimator::Kernel {
            levels: vec![0.0, 1.0, 2.0, 3.0],
            risks: vec![0.125, 0.25, 0.25, 0.75],
        });
        assert_eq!(curve.highest_level(0.1), None);
        assert_eq!(curve.highest_level(0.25), Some(2.0));
        assert_eq!(curve.highest_level(0.5), Some(2.5));
        assert_eq!(curve.highest_level(0.75), Some(f64::INFINITY));
        assert_eq!([-1.0, 2.5, 9.0].map(|h| curve.risk(h)), [0.125, 0.5, 0.75]);
    }
}
