//! The supervised and semi-supervised estimators of Li et al., run to convergence.

use survlab_core::{Failure, StreamKey, sample::ItrSample, standard_normal};

use super::ascent::FIRST_STEP;
use super::protocol::check_positive;
use super::scores::check_sample;
use super::start::FittedStart;
use super::{
    Ascent, AscentOptions, Imputation, KernelImputation, Rule, RuleFit, Scores, Start, Summit,
};
use crate::linalg;

/// The most times that the semi-supervised fit imputes.
const MAX_ROUNDS: usize = 200;

/// The settings of [`supervised`] and [`semi_supervised`].
#[derive(Clone, Debug, PartialEq)]
pub struct ConvergedOptions {
    /// The starts of the supervised search. One that has no estimate is skipped.
    pub starts: Vec<Start>,
    /// Further starts, in random directions.
    pub random_starts: usize,
    /// The settings of each ascent.
    pub ascent: AscentOptions,
    /// c in the imputation bandwidth h = c · n^(−1/3), on the index of standardised covariates.
    pub kernel_bandwidth: f64,
    /// Perturbed refits for the standard errors, each a whole search; 0 for none.
    pub resamples: usize,
}

impl Default for ConvergedOptions {
    fn default() -> Self {
        Self {
            starts: vec![Start::LeastSquares, Start::Aft],
            random_starts: 4,
            ascent: AscentOptions::default(),
            kernel_bandwidth: 0.2,
            resamples: 0,
        }
    }
}

/// `sup`: of the ascents from each start, the one with the highest smoothed value of `scores`.
///
/// # Errors
/// If an option is out of range, the sample has too few events or one arm, or covariates are
/// collinear.
pub fn supervised(
    sample: &ItrSample,
    scores: &Scores,
    options: &ConvergedOptions,
    key: StreamKey,
) -> Result<RuleFit, Failure> {
    Search::new(sample, sample.labelled(), scores, options, key)?.fit(|_, summit, _| Ok(summit))
}

/// `ss`: from the supervised fit, alternates kernel imputation and ascent until β settles.
///
/// # Errors
/// As for [`supervised`].
pub fn semi_supervised(
    sample: &ItrSample,
    scores: &Scores,
    options: &ConvergedOptions,
    key: StreamKey,
) -> Result<RuleFit, Failure> {
    let kernel = KernelImputation::new(options.kernel_bandwidth, options.ascent.numerics);
    semi_supervised_with(&kernel, sample, scores, options, key)
}

/// [`semi_supervised`] with any `imputation`.
///
/// # Errors
/// As for [`supervised`].
pub fn semi_supervised_with(
    imputation: &impl Imputation,
    sample: &ItrSample,
    scores: &Scores,
    options: &ConvergedOptions,
    key: StreamKey,
) -> Result<RuleFit, Failure> {
    Search::new(sample, sample.rows(), scores, options, key)?.fit(|search, summit, multipliers| {
        search.alternate(imputation.clone(), summit, multipliers)
    })
}

struct Search<'a> {
    ascent: Ascent,
    starts: Vec<FittedStart<'a>>,
    scores: &'a Scores,
    options: &'a ConvergedOptions,
    rows: usize,
    key: StreamKey,
}

impl<'a> Search<'a> {
    fn new(
        sample: &'a ItrSample,
        rows: usize,
        scores: &'a Scores,
        options: &'a ConvergedOptions,
        key: StreamKey,
    ) -> Result<Self, Failure> {
        check_positive(&[
            ("decision_bandwidth", options.ascent.decision_bandwidth),
            ("kernel_bandwidth", options.kernel_bandwidth),
            ("tolerance", options.ascent.tolerance),
        ])?;
        check_sample(sample, rows)?;
        scores.check(sample)?;
        // Collinear covariates leave β undefined, from whichever start.
        Start::LeastSquares.fit(sample, scores)?;

        let ascent = Ascent::new(&sample.covariates, sample.labelled(), rows, options.ascent);
        let mut starts = Vec::new();
        let mut failure = Failure::new("the search needs at least one start");
        for start in &options.starts {
            match start.fit(sample, scores) {
                Ok(start) => starts.push(start),
                Err(reason) if matches!(start, Start::Given(_)) => return Err(reason),
                Err(reason) => failure = reason,
            }
        }
        let stream = &mut key.child("starts").stream();
        for _ in 0..options.random_starts {
            let theta =
                Vec::from_iter((0..=ascent.scalings().len()).map(|_| standard_normal(stream)));
            let rule = Rule::from_standardised(&theta, ascent.scalings())?;
            starts.push(Start::Given(rule.coefficients().to_vec()).fit(sample, scores)?);
        }
        if starts.is_empty() {
            return Err(failure);
        }
        Ok(Self {
            ascent,
            starts,
            scores,
            options,
            rows,
            key,
        })
    }

    /// The supervised search followed by `finish`, on the sample and on each perturbation of it.
    fn fit(
        &self,
        finish: impl Fn(&Self, Summit, &[f64]) -> Result<Summit, Failure> + Sync,
    ) -> Result<RuleFit, Failure> {
        let ones = vec![1.0; self.rows];
        let run = |perturbation: Option<&[f64]>| {
            let multipliers = perturbation.unwrap_or(&ones);
            let weights = self.scores.supervised_weights(multipliers);
            let starts = self
                .starts
                .iter()
                .filter_map(|start| start.under(perturbation).ok());
            finish(self, self.highest(&weights, starts)?, multipliers)
        };
        let summit = run(None)?;
        let fit = RuleFit {
            rule: summit.rule,
            se: None,
            steps: summit.steps,
            flag: (!summit.converged)
                .then(|| "the search reached its step limit before converging".into()),
        };
        let refit = |xi: &[f64]| Ok(run(Some(xi))?.rule);
        Ok(fit.with_perturbation(self.options.resamples, self.rows, self.key, refit))
    }

    fn highest(
        &self,
        weights: &[f64],
        starts: impl Iterator<Item = Rule>,
    ) -> Result<Summit, Failure> {
        // Rules that treat everyone tie. The margin keeps rounding from choosing among them.
        let margin = 1e-9 * weights.iter().map(|weight| weight.abs()).sum::<f64>();
        let mut best: Option<Summit> = None;
        for start in starts {
            let summit = self.ascent.climb(weights, &start)?;
            if best
                .as_ref()
                .is_none_or(|best| summit.value > best.value + margin)
            {
                best = Some(summit);
            }
        }
        best.ok_or_else(|| Failure::new("no start has an estimate"))
    }

    /// Seeks a β that is the summit under the μ̂ imputed at that β.
    ///
    /// μ̂ is rough in β, so full moves often cycle. Only a share of each is taken, which Aitken's
    /// secant rule sets from the last two moves.
    fn alternate(
        &self,
        mut imputation: impl Imputation,
        mut summit: Summit,
        multipliers: &[f64],
    ) -> Result<Summit, Failure> {
        let scalings = self.ascent.scalings();
        let mut theta = summit.rule.standardised(scalings);
        let (mut index, mut weights) = (vec![0.0; self.rows], vec![0.0; self.rows]);
        let (mut last_move, mut share, mut steps) = (vec![0.0; theta.len()], 1.0, summit.steps);
        let (tolerance, mut expected) = (self.options.ascent.tolerance, FIRST_STEP);
        for round in 0..MAX_ROUNDS {
            self.ascent.index(&theta, &mut index);
            imputation.impute(&index, self.scores.values(), multipliers, &mut weights);
            self.scores
                .semi_supervised_weights(multipliers, &mut weights);
            // Until β settles, a summit is needed only to a tenth of the move that it leads to.
            let precision = tolerance.max(0.1 * share * expected);
            let first_step = expected.max(4.0 * precision).min(FIRST_STEP);
            let start = Rule::from_standardised(&theta, scalings)?;
            summit = self
                .ascent
                .climb_to(precision, first_step, &weights, &start)?;
            steps += summit.steps;

            let (before, mut agreement) = (linalg::norm(&last_move), 0.0);
            let target = summit.rule.standardised(scalings);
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
