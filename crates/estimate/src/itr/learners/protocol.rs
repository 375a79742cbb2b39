//! The published protocol: the fixed-step ascent that regenerates the tables of Li et al.
//!
//! It mostly ends at its step limit and not at a maximum, and its result depends on the units of
//! time and of the covariates. To analyse data, use the converged estimators.

use survlab_core::options::{Given, Kind, OptionError, Options};
use survlab_core::{Failure, StreamKey, options};

use crate::itr::Rule;
use crate::itr::chain::{Chain, Score};
use crate::itr::doubts::Doubt;
use crate::itr::kernel::{Imputation, KernelImputation, KernelOptions};
use crate::itr::learner::{Learned, Learner, LearnerEntry, Resampling};
use crate::itr::options::Models;
use crate::itr::scores::Scores;
use crate::itr::smoothed_value::{SmoothedValue, Smoothing};
use crate::itr::start::{FittedStart, Start};
use crate::itr::support::check_events;
use crate::linalg;
use crate::resample::Refits;

/// The protocol stops after a step shorter than this.
const SHORTEST_STEP: f64 = 1e-4;

options! {
    /// The options of the protocol. The defaults regenerate the published tables.
    ProtocolOptions {
        /// The starting rule of the search: from the AFT model, from the least-squares regression
        /// of the scores, or the true rule, which makes the method an oracle.
        start: Start = Start::Aft => Kind::Choice(&["aft", "least-squares", "truth"]),
        /// The multiple of the gradient that makes one step, which is 1/(2r) in Li et al.
        step_size: f64 = 0.25 => Kind::POSITIVE,
        /// The largest number of steps in a search.
        max_steps: usize = 30 => Kind::Count(0, 100_000),
    }
}

/// What the unlabelled rows are used for.
#[derive(Clone, Copy, PartialEq)]
enum Unlabelled {
    Nothing,
    Bandwidth,
    Imputation,
}

struct Protocol {
    unlabelled: Unlabelled,
    options: ProtocolOptions,
    smoothing: Smoothing,
    kernel: KernelOptions,
}

pub(super) fn entries() -> Vec<LearnerEntry> {
    let entry = |name, unlabelled, about, build| {
        let imputes = unlabelled == Unlabelled::Imputation;
        let kernel = if imputes { KernelOptions::keys() } else { &[] };
        LearnerEntry {
            uses_unlabelled: unlabelled != Unlabelled::Nothing,
            imputes,
            is_published: true,
            models: Models::CLASSICAL,
            ..LearnerEntry::new(
                name,
                3,
                about,
                &[ProtocolOptions::keys(), Smoothing::keys(), kernel],
                build,
            )
        }
    };
    vec![
        entry(
            "published-sup",
            Unlabelled::Nothing,
            "The supervised estimator of Li et al., with the settings that regenerate their tables.",
            |given| build(given, Unlabelled::Nothing),
        ),
        entry(
            "published-ss",
            Unlabelled::Imputation,
            "The semi-supervised estimator of Li et al., with the settings that regenerate their tables.",
            |given| build(given, Unlabelled::Imputation),
        ),
        entry(
            "bandwidth-control",
            Unlabelled::Bandwidth,
            "published-sup with the bandwidth of published-ss, and no imputation.",
            |given| build(given, Unlabelled::Bandwidth),
        ),
    ]
}

fn build(given: &Given, unlabelled: Unlabelled) -> Result<Learner, OptionError> {
    let protocol = Protocol {
        unlabelled,
        options: ProtocolOptions::read(given)?,
        smoothing: Smoothing::read(given)?,
        kernel: KernelOptions::read(given)?,
    };
    Ok(Box::new(move |chain, resamples, key| {
        protocol.fit(chain, resamples, key)
    }))
}

impl Protocol {
    fn fit(&self, chain: &Chain, resamples: usize, key: StreamKey) -> Result<Learned, Failure> {
        let (sample, scores) = (
            chain.sample,
            Scores::new(chain.scores(Score::InverseWeighted)?),
        );
        let (indexed, weighted) = match self.unlabelled {
            Unlabelled::Nothing => (sample.labelled(), sample.labelled()),
            Unlabelled::Bandwidth => (sample.rows(), sample.labelled()),
            Unlabelled::Imputation => (sample.rows(), sample.rows()),
        };
        check_events(sample)?;
        scores.check()?;
        let start = FittedStart::new(
            self.options.start,
            self.smoothing.start_at.as_deref(),
            chain,
            &scores,
        )?;
        let run = |start: &Rule, multipliers: &[f64]| {
            let value = SmoothedValue::new(
                sample.covariates().columns(),
                indexed,
                self.smoothing.numerics,
            );
            self.ascend(value, &scores, multipliers, start)
        };
        let (beta, steps) = run(&start.rule, &vec![1.0; weighted])?;
        let refit = |xi: &[f64]| Some(run(&start.under(Some(xi)).ok()?, xi).ok()?.0);
        Ok(Learned {
            resampling: Resampling::Perturbed(Refits::perturbation(
                resamples, weighted, key, refit,
            )),
            steps,
            doubt: Some(Doubt::Protocol),
            ..beta.into()
        })
    }

    /// Runs the protocol from a start, and returns β and the number of steps taken.
    fn ascend(
        &self,
        mut value: SmoothedValue,
        scores: &Scores,
        multipliers: &[f64],
        start: &Rule,
    ) -> Result<(Vec<f64>, usize), Failure> {
        let options = &self.options;
        let mut imputation =
            KernelImputation::new(self.kernel.kernel_bandwidth, self.smoothing.numerics);
        let mut weights = scores.supervised_weights(multipliers);
        weights.resize(multipliers.len(), 0.0);
        let mut beta = start.coefficients().to_vec();
        let (mut gradient, mut trial) = (beta.clone(), beta.clone());
        let (rows, mut steps) = (value.index().len(), 0);
        while steps < options.max_steps {
            value.move_to(&beta, self.smoothing.decision_bandwidth, rows);
            if self.unlabelled == Unlabelled::Imputation {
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
        Ok((beta, steps))
    }
}
