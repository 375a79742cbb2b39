//! Parametric regressions with delayed entry, strata, weights and a shared frailty.
//!
//! Each is S(t | x) = G(s(log t) + γ'x), where G is the survival function of a distribution's
//! residual. A straight s gives an accelerated failure time model, and a natural cubic spline gives
//! Royston and Parmar's model.

mod basis;
mod design;
mod likelihood;
mod monotone;

use survlab_core::Failure;
use survlab_core::sample::TrialSample;
use survlab_core::vector::map;

use self::design::{Block, Design};
use self::likelihood::ParametricLikelihood;
use super::frailty::{Clusters, marginal_link, maximise_with_frailty};
use super::likelihood_fit::Solution;
use super::search::Search;
use super::{
    AftDistribution, Course, FittedModel, Frailty, Gradient, Influence, LikelihoodFit, Linearised,
    Link, RegressionError,
};
use crate::maximiser::Maximum;

/// The weights of the barrier against a negative hazard, in events. The last costs the log-likelihood
/// about 1e-4. It comes twice, since the spline's least slope is then so small that a Newton step
/// which counts as the last still changes the barrier's curvature.
const BARRIER_WEIGHTS: [f64; 6] = [1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-4];

/// The form of s, and how it differs between strata.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TimeCurve {
    /// log T = β'(1, x) + σε, with a σ for each stratum.
    Accelerated,
    /// Each stratum has its own knots and spline, with at most this many degrees of freedom.
    Spline(usize),
}

/// A fitted parametric regression.
#[derive(Clone, Debug)]
pub(crate) struct Parametric {
    /// The likelihood, last evaluated at its maximum.
    likelihood: ParametricLikelihood,
    solution: Solution,
    rows: usize,
}

impl Parametric {
    /// The maximum likelihood fit, among models whose hazard is nowhere negative. A `frailty` needs
    /// the Weibull or the exponential `distribution`.
    ///
    /// # Errors
    /// If the sample does not suit the model, or its baseline has no estimate.
    pub fn fit(
        sample: &TrialSample,
        distribution: AftDistribution,
        curve: TimeCurve,
        frailty: Option<Frailty>,
    ) -> Result<Self, Failure> {
        let clusters = frailty.map(|_| Clusters::of(sample)).transpose()?;
        let design = Design::new(sample, distribution, curve)?;
        let has_knots = design.blocks.iter().any(|block| block.basis.size() > 1);
        let mut likelihood = ParametricLikelihood::new(design, distribution, clusters);
        let mut top = maximise(&mut likelihood, &[0.0]);
        let is_sound = |(maximum, _): &(Maximum, _)| {
            has_shape(&likelihood.design, maximum) && likelihood.barrier().is_finite()
        };
        if has_knots && !top.as_ref().is_some_and(is_sound) {
            top = maximise(&mut likelihood, &BARRIER_WEIGHTS);
        }
        let failure = || match sample.entry() {
            Some(_) => Failure::new(
                "the fit did not converge: with delayed entry, the hazard before the first entries may have no finite estimate",
            ),
            None => RegressionError::NotConverged.into(),
        };
        let (top, design) = (top.ok_or_else(failure)?, &likelihood.design);
        if !has_shape(design, &top.0) {
            return Err(Failure::new(
                "the baseline has no estimate: there are too few distinct event times for its terms",
            ));
        }
        Ok(Self {
            solution: Solution::new(top, &design.covariates, design.first_covariate),
            rows: sample.outcomes().rows(),
            likelihood,
        })
    }

    /// The log time ratio of the regressor at `column`, in an accelerated failure time model.
    pub fn log_time_ratio(&self, column: usize) -> Linearised {
        let block = &self.likelihood.design.blocks[0];
        let (place, knots) = (block.places[1], &block.basis.knots);
        let rise = self.solution.maximum.parameters[place];
        let (slope, scale) = (self.slope(column), (knots[1] - knots[0]) / rise);
        let (value, mut gradient) = (
            -scale * slope.value,
            map(&slope.gradient, |own| -scale * own),
        );
        gradient[place] = -value / rise;
        Linearised { value, gradient }
    }

    fn block(&self, stratum: usize) -> Option<&Block> {
        let mut blocks = self.likelihood.design.blocks.iter();
        blocks.find(|block| block.stratum == stratum)
    }

    /// The derivatives of a block's baseline at `time` in its coefficients. The baseline is linear in them.
    fn baseline_terms(&self, block: &Block, time: f64) -> impl Iterator<Item = f64> {
        let (log_time, scalings) = (
            libm::log(time),
            self.likelihood.design.covariates.scalings(),
        );
        let curve = block
            .basis
            .functions
            .iter()
            .map(move |function| function.at(log_time));
        let at_zero = scalings
            .iter()
            .map(|scaling| -scaling.centre / scaling.spread);
        std::iter::once(1.0).chain(curve).chain(at_zero)
    }
}

/// Whether every parameter of the baselines' shapes has an estimate.
fn has_shape(design: &Design, maximum: &Maximum) -> bool {
    design
        .shapes()
        .all(|place| maximum.unidentified[place].is_none())
}

/// Climbs with each of the `barrier_weights` in turn, and gives the last maximum as
/// [`maximise_with_frailty`] does. Its value leaves the barrier out.
fn maximise(
    likelihood: &mut ParametricLikelihood,
    barrier_weights: &[f64],
) -> Option<(Maximum, Option<f64>)> {
    let (design, has_frailty) = (&likelihood.design, likelihood.clusters.is_some());
    let (event_weight, events) = design.events();
    let mut start = design.start.clone();
    start.extend(has_frailty.then_some(0.0));
    let (mut search, mut top) = (Search::new(start.len(), design.fixed, event_weight), None);
    let hazards_squared = |likelihood: &ParametricLikelihood| {
        (likelihood.clusters.as_ref()).map_or(0.0, Clusters::hazards_squared)
    };
    // The events' mean weight is rounded to a power of 2, so that no row's weight moves the barrier.
    let unit = libm::exp2(libm::log2(event_weight / events as f64).round());
    for weight in barrier_weights {
        likelihood.barrier_weight = weight * unit;
        let (mut maximum, se_at_boundary) = match has_frailty {
            true => maximise_with_frailty(&mut search, likelihood, start, hazards_squared)?,
            false => (search.climb(likelihood, start, None)?, None),
        };
        if *weight > 0.0 {
            maximum.value -= likelihood.barrier_weight * likelihood.barrier();
        }
        start = maximum.parameters.clone();
        top = Some((maximum, se_at_boundary));
    }
    top
}

impl LikelihoodFit for Parametric {
    fn solution(&self) -> &Solution {
        &self.solution
    }

    fn slope(&self, column: usize) -> Linearised {
        let design = &self.likelihood.design;
        let unit = 1.0 / design.covariates.scalings()[column].spread;
        self.solution
            .parameter(design.first_covariate + column, unit)
    }

    fn scores_along(&self, direction: &[f64]) -> Vec<f64> {
        let parameters = &self.solution.maximum.parameters;
        self.likelihood
            .scores_along(parameters, direction, self.rows)
    }
}

impl FittedModel for Parametric {
    fn link(&self) -> Link {
        let parameters = &self.solution.maximum.parameters;
        match self.likelihood.distribution {
            _ if self.likelihood.clusters.is_some() => {
                marginal_link(parameters[parameters.len() - 1])
            }
            AftDistribution::Weibull | AftDistribution::Exponential => Link::Hazard,
            AftDistribution::Lognormal => Link::Normal,
            AftDistribution::Loglogistic => Link::Logistic,
        }
    }

    fn slopes(&self, stratum: usize) -> Vec<f64> {
        let design = &self.likelihood.design;
        let block = self.block(stratum).unwrap_or(&design.blocks[0]);
        let coefficients = block.coefficients(&self.solution.maximum.parameters);
        let own = coefficients[block.curve().end..]
            .iter()
            .zip(design.covariates.scalings());
        own.map(|(slope, scaling)| slope / scaling.spread).collect()
    }

    fn baseline(&self, stratum: usize, times: &[f64]) -> Vec<f64> {
        let Some(block) = self.block(stratum) else {
            return vec![f64::NEG_INFINITY; times.len()];
        };
        let coefficients = block.coefficients(&self.solution.maximum.parameters);
        let at = |&time: &f64| match time {
            ..=0.0 => f64::NEG_INFINITY,
            f64::INFINITY => f64::INFINITY,
            _ => {
                let terms = self.baseline_terms(block, time).zip(&coefficients);
                terms.map(|(term, coefficient)| term * coefficient).sum()
            }
        };
        times.iter().map(at).collect()
    }

    fn course(&self, stratum: usize) -> Course {
        let curved = self.block(stratum).filter(|block| block.basis.size() > 1);
        Course::Smooth {
            knots: curved.map_or(Vec::new(), |block| map(&block.basis.knots, libm::exp)),
            end: f64::INFINITY,
        }
    }

    fn influence(&self, _: &TrialSample, gradient: &Gradient) -> Influence {
        let (design, parameters) = (&self.likelihood.design, &self.solution.maximum.parameters);
        let mut total = vec![0.0; parameters.len()];
        for part in &gradient.strata {
            let block = self.block(part.stratum).unwrap_or(&design.blocks[0]);
            let mut own = vec![0.0; block.columns.len()];
            let slopes = part.slopes.iter().zip(design.covariates.scalings());
            for (sum, (slope, scaling)) in own[block.curve().end..].iter_mut().zip(slopes) {
                *sum = slope / scaling.spread;
            }
            for &(time, slope) in &part.baseline {
                let terms = own.iter_mut().zip(self.baseline_terms(block, time));
                terms.for_each(|(sum, term)| *sum += slope * term);
            }
            block.add_gradient(parameters, &own, &mut total);
        }
        if self.likelihood.clusters.is_some() {
            total[parameters.len() - 1] = gradient.frailty_variance;
        }
        self.influence_on(&total)
    }
}
