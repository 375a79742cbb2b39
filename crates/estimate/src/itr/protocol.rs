//! The published protocol: the fixed-step ascent that regenerates the tables of Li et al.
//!
//! It mostly ends at its step limit and not at a maximum, and its result depends on the units of
//! time and of the covariates. To analyse data, use the converged estimators.

use survlab_core::{Failure, StreamKey, sample::ItrSample};

use super::scores::check_sample;
use super::{Imputation, KernelImputation, Numerics, Rule, RuleFit, Scores, SmoothedValue, Start};
use crate::linalg;

/// The protocol stops after a step shorter than this.
const SHORTEST_STEP: f64 = 1e-4;

/// The three estimators that follow the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// `published-sup`: the labelled rows alone.
    Supervised,
    /// `published-ss`: imputed scores and the bandwidth of all rows.
    SemiSupervised,
    /// `bandwidth-control`: the supervised weights with the bandwidth of all rows.
    BandwidthControl,
}

/// The settings of the protocol. The defaults regenerate the published tables.
#[derive(Clone, Debug, PartialEq)]
pub struct ProtocolOptions {
    /// A step is the gradient times this, which is 1/(2r) in the paper's terms.
    pub step_size: f64,
    /// The most steps to take.
    pub max_steps: usize,
    /// c in the decision bandwidth b = c · m^(−1/5) · min(sd, IQR/1.34).
    pub decision_bandwidth: f64,
    /// c in the imputation bandwidth h = c · n^(−1/3).
    pub kernel_bandwidth: f64,
    /// The first β.
    pub start: Start,
    /// Perturbed refits for the standard errors; 0 for none.
    pub resamples: usize,
    /// The fast kernels or their plain twins.
    pub numerics: Numerics,
}

impl Default for ProtocolOptions {
    fn default() -> Self {
        Self {
            step_size: 0.25,
            max_steps: 30,
            decision_bandwidth: 0.9,
            kernel_bandwidth: 0.2,
            start: Start::Aft,
            resamples: 0,
            numerics: Numerics::Fast,
        }
    }
}

/// Refuses the first of the named options that is not a positive number.
pub(super) fn check_positive(options: &[(&str, f64)]) -> Result<(), Failure> {
    match options
        .iter()
        .find(|(_, value)| !(value.is_finite() && *value > 0.0))
    {
        Some((name, _)) => Err(Failure::new(format!("`{name}` must be a positive number"))),
        None => Ok(()),
    }
}

impl Protocol {
    /// Runs the protocol on `scores`, which in the paper are [`Scores::inverse_weighted`].
    ///
    /// # Errors
    /// If an option is out of range, the sample has too few events or one arm, or the start
    /// has no estimate.
    pub fn fit(
        self,
        sample: &ItrSample,
        scores: &Scores,
        options: &ProtocolOptions,
        key: StreamKey,
    ) -> Result<RuleFit, Failure> {
        check_positive(&[
            ("step_size", options.step_size),
            ("decision_bandwidth", options.decision_bandwidth),
            ("kernel_bandwidth", options.kernel_bandwidth),
        ])?;
        let (indexed, weighted) = match self {
            Self::Supervised => (sample.labelled(), sample.labelled()),
            Self::SemiSupervised => (sample.rows(), sample.rows()),
            Self::BandwidthControl => (sample.rows(), sample.labelled()),
        };
        check_sample(sample, indexed)?;
        scores.check(sample)?;
        let start = options.start.fit(sample, scores)?;
        let run = |start: &Rule, multipliers: &[f64]| {
            let value = SmoothedValue::new(sample.covariates.columns(), indexed, options.numerics);
            self.ascend(value, scores, multipliers, start, options)
        };
        let refit = |xi: &[f64]| Ok(run(&start.under(Some(xi))?, xi)?.rule);
        let fit = run(&start.rule, &vec![1.0; weighted])?;
        Ok(fit.with_perturbation(options.resamples, weighted, key, refit))
    }

    fn ascend(
        self,
        mut value: SmoothedValue,
        scores: &Scores,
        multipliers: &[f64],
        start: &Rule,
        options: &ProtocolOptions,
    ) -> Result<RuleFit, Failure> {
        let mut imputation = KernelImputation::new(options.kernel_bandwidth, options.numerics);
        let mut weights = scores.supervised_weights(multipliers);
        weights.resize(multipliers.len(), 0.0);
        let mut beta = start.coefficients().to_vec();
        let (mut gradient, mut trial) = (beta.clone(), beta.clone());
        let (rows, mut steps) = (value.index().len(), 0);
        while steps < options.max_steps {
            value.move_to(&beta, options.decision_bandwidth, rows);
            if self == Self::SemiSupervised {
                imputation.impute(value.index(), scores.values(), multipliers, &mut weights);
                scores.semi_supervised_weights(multipliers, &mut weights);
            }
            let current = value.value_and_gradient(&weights, &mut gradient);
            for ((trial, beta), slope) in trial.iter_mut().zip(&beta).zip(&gradient) {
                *trial = beta + options.step_size * slope;
            }
            let slope = linalg::norm(&gradient);
            let length = options.step_size * slope;
            if !(current + length).is_finite() {
                return Err(Failure::new(
                    "the gradient overflowed: rescale the times or the covariates",
                ));
            }
            // With δ = ∇V/(2r), the gain ∇V·δ − r‖δ‖² that a step must make is ‖∇V‖ ‖δ‖/2.
            if value.value_at(&trial, &weights) < current + slope * length / 2.0 {
                break;
            }
            beta.copy_from_slice(&trial);
            linalg::normalise(&mut beta);
            steps += 1;
            if length < SHORTEST_STEP {
                break;
            }
        }
        Ok(RuleFit {
            rule: Rule::new(beta)?,
            se: None,
            steps,
            flag: None,
        })
    }
}

#[cfg(test)]
mod tests {
    use survlab_core::{Covariates, sample::Outcomes, standard_normal};

    use super::*;
    use crate::itr::{ConvergedOptions, semi_supervised};
    use crate::vector::at_every_level;

    #[test]
    fn whole_fits_and_their_resamples_have_the_same_bits_at_every_vector_level() {
        let key = StreamKey::new(2026);
        let stream = &mut key.stream();
        let [x, y, noise] =
            [(); 3].map(|()| Vec::from_iter((0..403).map(|_| standard_normal(stream))));
        let sample = ItrSample {
            outcomes: Outcomes {
                time: (0..101)
                    .map(|i| libm::exp(x[i] * (i % 2) as f64 + noise[i]))
                    .collect(),
                event: (0..101).map(|i| i % 5 > 0).collect(),
            },
            treatment: (0..403).map(|i| i % 2 == 1).collect(),
            covariates: Covariates::new(403).with("x", x).with("y", y),
        };
        let scores = Scores::inverse_weighted(&sample);
        let options = ProtocolOptions {
            resamples: 3,
            ..ProtocolOptions::default()
        };
        let fit = || {
            [
                Protocol::Supervised
                    .fit(&sample, &scores, &options, key)
                    .unwrap(),
                Protocol::SemiSupervised
                    .fit(&sample, &scores, &options, key)
                    .unwrap(),
                semi_supervised(&sample, &scores, &ConvergedOptions::default(), key).unwrap(),
            ]
        };
        // The level is forced for one thread, so the resamples must stay on it.
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(1)
            .build()
            .unwrap();
        let fits = pool.install(|| at_every_level(fit));
        assert!(fits.iter().all(|fit| fit == &fits[0]));
    }
}
