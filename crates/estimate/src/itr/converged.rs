//! The supervised and semi-supervised estimators of Li et al., run to convergence.

use survlab_core::options::Kind;
use survlab_core::{Failure, StreamKey, options, standard_normal};

use super::Rule;
use super::ascent::{Ascent, FIRST_STEP, Summit};
use super::chain::Chain;
use super::kernel::Imputation;
use super::learner::{Learned, Resampling};
use super::scores::Scores;
use super::smoothed_value::Smoothing;
use super::start::{FittedStart, Start};
use super::support::check_events;
use crate::linalg;
use crate::resample::Refits;
use crate::standardised::Standardised;

/// The limit on rounds of imputation in the semi-supervised fit.
const MAX_ROUNDS: usize = 200;

options! {
    /// The options of a [`SmoothedSearch`].
    ConvergedOptions {
        /// The starting rule of the search. "several" keeps the best ascent from the least-squares
        /// rule, the AFT rule and random rules. "truth" makes the method an oracle.
        start: Start = Start::Several,
        /// The number of random starting rules, when start is "several".
        random_starts: usize = 4 => Kind::Count(0, 10_000),
        /// The largest number of steps in a search.
        max_steps: usize = 1000 => Kind::Count(0, 100_000),
        /// A search has converged when the normalised coefficients move by less than this.
        tolerance: f64 = 1e-5 => Kind::PROBABILITY,
    }
}

/// A search of the smoothed value of some scores.
pub(super) struct SmoothedSearch<'a> {
    pub chain: &'a Chain<'a>,
    pub options: &'a ConvergedOptions,
    pub smoothing: &'a Smoothing,
    /// The number of perturbed refits, each a whole search. With 0, any resampling is left to the
    /// bootstrap.
    pub perturbations: usize,
    pub key: StreamKey,
}

impl SmoothedSearch<'_> {
    /// `sup`: of the ascents from each start, the one with the highest smoothed value.
    pub fn supervised(&self, scores: &Scores) -> Result<Learned, Failure> {
        self.fit(self.chain.sample.labelled(), scores, |_, summit, _| {
            Ok(summit)
        })
    }

    /// `ss`: from the supervised fit, alternates imputation and ascent until β settles.
    pub fn semi_supervised(
        &self,
        scores: &Scores,
        imputation: &impl Imputation,
    ) -> Result<Learned, Failure> {
        self.fit(
            self.chain.sample.rows(),
            scores,
            |climber, summit, multipliers| {
                climber.alternate(imputation.clone(), summit, multipliers)
            },
        )
    }

    /// The supervised search followed by `finish`, on the first `rows` rows and on each
    /// perturbation of them.
    fn fit(
        &self,
        rows: usize,
        scores: &Scores,
        finish: impl Fn(&Climber, Summit, &[f64]) -> Result<Summit, Failure> + Sync,
    ) -> Result<Learned, Failure> {
        let (sample, options) = (self.chain.sample, self.options);
        check_events(sample)?;
        scores.check()?;
        let ascent = Ascent {
            design: Standardised::by_first(&sample.covariates().head(rows), sample.labelled()),
            labelled: sample.labelled(),
            smoothing: self.smoothing,
            max_steps: options.max_steps,
        };
        let starts = self.starts(&ascent, scores)?;
        let (climber, ones) = (
            Climber {
                ascent,
                scores,
                tolerance: options.tolerance,
            },
            vec![1.0; rows],
        );
        let run = |perturbation: Option<&[f64]>| {
            let multipliers = perturbation.unwrap_or(&ones);
            let weights = scores.supervised_weights(multipliers);
            let starts = starts
                .iter()
                .filter_map(|start| start.under(perturbation).ok());
            finish(&climber, climber.highest(&weights, starts)?, multipliers)
        };
        let summit = run(None)?;
        let refit = |xi: &[f64]| Some(run(Some(xi)).ok()?.rule.coefficients().to_vec());
        Ok(Learned {
            resampling: match self.perturbations {
                0 => Resampling::Bootstrap,
                count => Resampling::Perturbed(Refits::perturbation(count, rows, self.key, refit)),
            },
            steps: summit.steps,
            flag: (!summit.converged)
                .then(|| "the search reached its step limit before converging".into()),
            ..summit.rule.coefficients().to_vec().into()
        })
    }

    fn starts<'a>(
        &'a self,
        ascent: &Ascent,
        scores: &'a Scores,
    ) -> Result<Vec<FittedStart<'a>>, Failure> {
        let given = self.smoothing.start_at.as_deref();
        let fitted = |start| FittedStart::new(start, given, self.chain, scores);
        if self.options.start != Start::Several || given.is_some() {
            return Ok(vec![fitted(self.options.start)?]);
        }
        let mut starts = vec![fitted(Start::LeastSquares)?];
        starts.extend(fitted(Start::Aft));
        let stream = &mut self.key.child("starts").stream();
        for _ in 0..self.options.random_starts {
            let theta = Vec::from_iter((0..ascent.design.width()).map(|_| standard_normal(stream)));
            starts.push(Rule::new(ascent.rule(&theta)?.coefficients().to_vec())?.into());
        }
        Ok(starts)
    }
}

/// The state that a fit and its perturbed refits share.
struct Climber<'a> {
    ascent: Ascent<'a>,
    scores: &'a Scores,
    tolerance: f64,
}

impl Climber<'_> {
    fn highest(
        &self,
        weights: &[f64],
        starts: impl Iterator<Item = Rule>,
    ) -> Result<Summit, Failure> {
        // Rules that treat everyone tie. The margin keeps rounding from choosing among them.
        let margin = 1e-9 * weights.iter().map(|weight| weight.abs()).sum::<f64>();
        let mut best: Option<Summit> = None;
        for start in starts {
            let summit = self
                .ascent
                .climb(self.tolerance, FIRST_STEP, weights, &start)?;
            if best
                .as_ref()
                .is_none_or(|best| summit.value > best.value + margin)
            {
                best = Some(summit);
            }
        }
        best.ok_or_else(|| Failure::new("no start has an estimate"))
    }

    /// Seeks a β that maximises the smoothed value under the μ̂ imputed at that β.
    ///
    /// μ̂ is rough in β, so full moves often cycle. Only a share of each is taken, which Aitken's
    /// secant rule sets from the last two moves.
    fn alternate(
        &self,
        mut imputation: impl Imputation,
        mut summit: Summit,
        multipliers: &[f64],
    ) -> Result<Summit, Failure> {
        let (mut theta, mut weights) = (
            self.ascent.point(&summit.rule),
            vec![0.0; multipliers.len()],
        );
        let (mut last_move, mut share, mut steps) = (vec![0.0; theta.len()], 1.0, summit.steps);
        let (tolerance, mut expected) = (self.tolerance, FIRST_STEP);
        for round in 0..MAX_ROUNDS {
            let index = self.ascent.design.index(&theta);
            imputation.impute(&index, self.scores.values(), multipliers, &mut weights);
            self.scores
                .semi_supervised_weights(multipliers, &mut weights);
            // Until β settles, a maximum is needed only to a tenth of the move that it leads to.
            let precision = tolerance.max(0.1 * share * expected);
            let first_step = expected.max(4.0 * precision).min(FIRST_STEP);
            let start = self.ascent.rule(&theta)?;
            summit = self.ascent.climb(precision, first_step, &weights, &start)?;
            steps += summit.steps;

            let (before, mut agreement) = (linalg::norm(&last_move), 0.0);
            let target = self.ascent.point(&summit.rule);
            for ((last, target), theta) in last_move.iter_mut().zip(target).zip(&theta) {
                agreement += *last * (target - theta);
                *last = target - theta;
            }
            let distance = linalg::norm(&last_move);
            expected = distance.max(precision);
            if round > 0 && summit.steps > 0 {
                let change = before * before - 2.0 * agreement + distance * distance;
                let secant = (before * before - agreement) / change;
                let factor = if secant > 0.0 {
                    secant.clamp(0.25, 2.0)
                } else {
                    2.0
                };
                share = f64::min(share * factor, 1.0);
            }
            if share * distance < tolerance && precision == tolerance {
                return Ok(Summit { steps, ..summit });
            }
            theta
                .iter_mut()
                .zip(&last_move)
                .for_each(|(theta, step)| *theta += share * step);
            linalg::normalise(&mut theta);
        }
        Ok(Summit {
            steps,
            converged: false,
            ..summit
        })
    }
}
