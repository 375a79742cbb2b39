//! The working model of the event time, and the restricted means that it predicts.

use survlab_core::{Covariates, Failure, normal, sample::Outcomes, stats};

use super::panels::{self, AtNodes, NODES};
use super::working_terms::{Predictor, WorkingTerms};
use crate::additive::{Additive, Tuned};
use crate::survival::AftDistribution;
use crate::vector::exps;

/// The distribution of T given the linear predictor.
pub(super) enum Law {
    /// log T is normal about the predictor, with this σ.
    Lognormal(f64),
    /// The hazard is e^predictor times these jumps, as (time, size) in order of time.
    Hazards(Vec<(f64, f64)>),
}

/// An outcome model, fitted to times that are not cut at any horizon.
pub(super) struct OutcomeFit {
    pub predictor: Predictor,
    /// The distribution of T: one for both arms, or the controls' and then the treated's.
    pub laws: Vec<Law>,
    /// The ridge weights that an additive model learned.
    pub tuned: Option<Tuned>,
}

impl OutcomeFit {
    /// The distribution of T in one arm.
    pub fn law(&self, treated: bool) -> &Law {
        &self.laws[usize::from(treated).min(self.laws.len() - 1)]
    }

    /// The difference of the arms' predictors, positive where treatment helps. If each arm has its
    /// own law, it is 0 where a typical one of these patients gains nothing up to the `horizon`.
    pub fn contrast(&self, covariates: &Covariates, horizon: f64) -> Additive {
        let [control, treated] = &self.predictor.arms;
        let mut contrast = match self.law(false) {
            Law::Lognormal(_) => treated.clone().plus(-1.0, control),
            Law::Hazards(_) => control.clone().plus(-1.0, treated),
        };
        if let [untreated_law, treated_law] = &self.laws[..] {
            let typical = stats::mean(&control.at(covariates));
            let target = untreated_law.means(&[typical], horizon)[0];
            // Bisection for the log hazard ratio at which the treated have the controls' mean.
            let mut break_even = 0.0;
            for step in (0..24).map(|halvings| libm::ldexp(4.0, -halvings)) {
                let mean = treated_law.means(&[typical + break_even], horizon)[0];
                break_even += step.copysign(mean - target);
            }
            contrast.coefficients[0] += break_even;
        }
        contrast
    }

    /// The lognormal model, or Cox's, in linear terms.
    pub fn linear(is_cox: bool, terms: WorkingTerms, outcomes: &Outcomes) -> Result<Self, Failure> {
        if !is_cox {
            let (predictor, scale) = terms.aft(outcomes, AftDistribution::Lognormal)?;
            let laws = vec![Law::Lognormal(scale)];
            return Ok(Self {
                predictor,
                laws,
                tuned: None,
            });
        }
        let (predictor, cox) = terms.cox(outcomes)?;
        let baseline = cox.baseline(0);
        let before = [0.0].iter().chain(&baseline.hazards);
        let sizes = (baseline.hazards.iter().zip(before)).map(|(now, then)| now - then);
        let laws = vec![Law::Hazards(
            baseline.times.iter().copied().zip(sizes).collect(),
        )];
        Ok(Self {
            predictor,
            laws,
            tuned: None,
        })
    }

    /// m_a(x) = E[min(T, τ) | x, a] for each row, without treatment and with it.
    pub fn restricted_means(&self, covariates: &Covariates, horizon: f64) -> [Vec<f64>; 2] {
        [false, true].map(|treated| {
            let predictors = self.predictor.arms[usize::from(treated)].at(covariates);
            let law = self.law(treated);
            panels::interpolate(&predictors, law.panel_width(), |nodes| {
                law.means(nodes, horizon)
            })
        })
    }
}

impl Law {
    /// A width over which the means are smooth enough in the predictor for [`panels`].
    /// Φ has no zero within 2.8 of the real line, and exp(−eᶻ) is bounded within π/2 of it.
    pub fn panel_width(&self) -> f64 {
        match self {
            Self::Lognormal(scale) => 2.0 * scale,
            Self::Hazards(_) => 1.0,
        }
    }

    /// E[min(T, τ)] at each of up to [`NODES`] `predictors`.
    fn means(&self, predictors: &[f64], horizon: f64) -> AtNodes {
        self.conditional_means(&[f64::NEG_INFINITY], horizon)(predictors)[0]
    }

    /// The function from up to [`NODES`] predictors to their Q(t) = E[min(T, τ) | T > t] at each of
    /// `times`, which ascend and are below the horizon τ.
    pub fn conditional_means(
        &self,
        times: &[f64],
        horizon: f64,
    ) -> impl Fn(&[f64]) -> Vec<AtNodes> {
        let logs: Vec<f64> = match self {
            Self::Lognormal(_) => times
                .iter()
                .map(|t| libm::log(t.max(0.0) / horizon))
                .collect(),
            Self::Hazards(_) => Vec::new(),
        };
        move |predictors| match self {
            Self::Lognormal(scale) => {
                let mut means = vec![[0.0; NODES]; times.len()];
                for (node, &location) in predictors.iter().enumerate() {
                    let curve = lognormal_means(location, *scale, &logs, horizon);
                    for (at_time, mean) in means.iter_mut().zip(curve) {
                        at_time[node] = mean;
                    }
                }
                means
            }
            Self::Hazards(jumps) => step_means(predictors, jumps, times, horizon),
        }
    }
}

/// Q(t) under the lognormal model, at the times whose log(t/τ) are `logs`.
///
/// # Numerics
/// Φ underflows 38 σ into its tail. From 30 σ on, where Q(t) − t is near tσ/30 and shrinking,
/// the model is moved up to keep t at 30 σ.
fn lognormal_means(location: f64, scale: f64, logs: &[f64], horizon: f64) -> Vec<f64> {
    const FURTHEST: f64 = 30.0;
    let centre = location - libm::log(horizon);
    if centre > FURTHEST * scale {
        return vec![horizon; logs.len()];
    }
    let curve = |centre: f64| {
        let end = -centre / scale;
        // E[T; t < T < τ] is a difference of two normal tails: take those on the smaller side.
        let side = if end > scale { -1.0 } else { 1.0 };
        let (mean, beyond) = (libm::exp(centre + scale * scale / 2.0), normal::cdf(-end));
        let end_tail = normal::cdf(side * (end - scale));
        move |log: f64| {
            let start = (log - centre) / scale;
            let between = side * (end_tail - normal::cdf(side * (start - scale)));
            horizon * ((mean * between + beyond) / normal::cdf(-start)).min(1.0)
        }
    };
    let usual = curve(centre);
    let mean = |&log: &f64| match log - FURTHEST * scale {
        least if least > centre => curve(least)(log),
        _ => usual(log),
    };
    logs.iter().map(mean).collect()
}

/// Q(t) under a hazard with jumps. It works back from the horizon, so that no survival probability
/// is ever a divisor.
fn step_means(
    predictors: &[f64],
    jumps: &[(f64, f64)],
    times: &[f64],
    horizon: f64,
) -> Vec<AtNodes> {
    let ratios = panels::at_nodes(predictors, libm::exp);
    let first = times.first().copied().unwrap_or(horizon);
    let jumps = jumps
        .iter()
        .filter(|jump| first < jump.0 && jump.0 < horizon);
    let mut surviving = Vec::from_iter(
        jumps
            .clone()
            .map(|jump| ratios.map(|ratio| -jump.1 * ratio)),
    );
    exps(surviving.as_flattened_mut());
    let mut later = jumps.rev().zip(surviving.iter().rev()).peekable();
    let mut means = vec![[0.0; NODES]; times.len()];
    let mut current = [horizon; NODES];
    for (slot, &time) in means.iter_mut().zip(times).rev() {
        while let Some((&(at, _), shares)) = later.next_if(|(jump, _)| jump.0 > time) {
            for (mean, share) in current.iter_mut().zip(shares) {
                *mean = at + (*mean - at) * share;
            }
        }
        *slot = current;
    }
    means
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lognormal_means_match_the_integral_of_the_survival_curve() {
        for (location, scale) in [(0.3, 1.0), (-4.0, 0.5), (5.0, 2.0), (0.0, 6.0)] {
            let survival = |t: f64| normal::cdf((location - libm::log(t)) / scale);
            let means = Law::Lognormal(scale).conditional_means(&[0.5, 2.0], 3.0)(&[location]);
            for (start, mean) in [0.5, 2.0].into_iter().zip(means) {
                let step = (3.0 - start) / 20_000.0;
                let heights = (0..20_000).map(|k| survival(start + (f64::from(k) + 0.5) * step));
                let expected = start + step * heights.sum::<f64>() / survival(start);
                assert!((mean[0] - expected).abs() < 1e-7, "{location}, {scale}");
            }
        }
    }

    #[test]
    fn far_tails_stay_between_the_time_and_the_horizon() {
        for location in [-1e4, -60.0, 60.0, 1e4] {
            let means = Law::Lognormal(0.7).conditional_means(&[0.0, 1.0], 3.0)(&[location]);
            assert!((0.0..=3.0).contains(&means[0][0]) && (1.0..=3.0).contains(&means[1][0]));
            assert_eq!(means[1][0] < 1.1, location < 0.0);
        }
    }

    #[test]
    fn step_means_match_hand_algebra_with_an_event_at_time_zero() {
        let half = libm::log(2.0);
        let law = Law::Hazards(vec![(0.0, half), (2.0, half), (9.0, half)]);
        let means = law.conditional_means(&[f64::NEG_INFINITY, 0.0, 2.0], 4.0)(&[0.0]);
        for (mean, expected) in means.into_iter().zip([1.5, 3.0, 4.0]) {
            assert!((mean[0] - expected).abs() < 1e-14);
        }
    }
}
