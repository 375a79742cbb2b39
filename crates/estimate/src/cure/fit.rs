//! A fitted cure model: its coefficients, cure fractions and survival curves.

use survlab_core::sample::CureSample;
use survlab_core::{Covariates, Estimate, Failure, Fit, StreamKey, stats};

use super::design::Design;
use super::identification::degeneracies;
use super::origins::Origins;
use super::solution::Solution;
use super::{CureEvidence, CureOptions, Doubt, FollowUp};
use crate::resample::Refits;

/// The sieve maximum likelihood fit of the mixture cure Cox model.
///
/// A subject is susceptible with probability p = 1/(1 + exp(−α − β'z)), and then survives
/// for t after the origin with probability exp(−Λ0(t)·exp(θ'z)).
#[derive(Clone, Debug)]
pub struct CureFit {
    design: Design,
    solution: Solution,
    follow_up: FollowUp,
    evidence: Option<CureEvidence>,
    doubts: Vec<Doubt>,
    resamples_used: usize,
    origins_depend_on_covariates: bool,
}

impl CureFit {
    /// Fits `sample`. Only a bootstrap draws from `key`.
    ///
    /// # Errors
    /// On no events, unusable covariates or options, or an outlying time.
    /// A fit that the data do not identify is no error: see [`doubts`](Self::doubts).
    pub fn new(
        sample: &CureSample,
        options: &CureOptions,
        key: StreamKey,
    ) -> Result<Self, Failure> {
        options.check_all()?;
        if sample.events() == 0 {
            return Err(Failure::new("no subject has an event"));
        }
        let design = Design::new(sample.covariates(), options)?;
        let columns = design.columns(sample.covariates())?;
        let origins = Origins::new(sample, options);
        let mut solution = Solution::find(sample.event(), &origins, &columns, options)?;
        let follow_up = FollowUp::measure(sample.event(), &origins);

        let mut doubts = degeneracies(&solution, &columns, sample.rows());
        let mut resamples_used = 0;
        if options.resamples > 0 && doubts.is_empty() {
            // Each resample has its own origin distribution and knots, and so carries their error.
            let refits = Refits::bootstrap(options.resamples, &[sample.rows()], key, |rows, _| {
                let drawn = Some(sample.select(&rows)).filter(|drawn| drawn.events() > 0)?;
                let columns = design.columns(drawn.covariates()).ok()?;
                let origins = Origins::new(&drawn, options);
                let solution = Solution::find(drawn.event(), &origins, &columns, options).ok()?;
                degeneracies(&solution, &columns, rows.len())
                    .is_empty()
                    .then_some(solution.psi)
            });
            (solution.covariance, resamples_used) = (refits.covariance(), refits.kept.len());
            doubts.extend(
                refits
                    .counts
                    .is_unstable()
                    .then_some(Doubt::UnstableBootstrap),
            );
        }
        let weigh = || CureEvidence::weigh(sample.event(), &origins, &columns, options, &solution);
        let evidence = options.cure.then(weigh);
        if let Some(evidence) = evidence.filter(|_| options.plateau > 0.0) {
            if follow_up.share() < options.plateau {
                doubts.insert(0, Doubt::ShortFollowUp);
            } else if !evidence.suffices() {
                doubts.insert(0, Doubt::NoCureFits);
            }
        }
        Ok(Self {
            design,
            solution,
            follow_up,
            evidence,
            doubts,
            resamples_used,
            origins_depend_on_covariates: origins.depend_on_covariates,
        })
    }

    /// Why the numbers cannot be taken at face value, the most basic reason first.
    pub fn doubts(&self) -> &[Doubt] {
        &self.doubts
    }

    /// Whether the model has a cure part that the data identify.
    pub fn identifies_cure(&self) -> bool {
        let denies = |doubt: &Doubt| *doubt != Doubt::LatencyDiverges;
        self.design.incidence.is_some() && !self.doubts.iter().any(denies)
    }

    /// `incidence:intercept` (α), `incidence:<name>` (β) and `latency:<name>` (θ), in the
    /// covariates' own units, with Wald intervals and p-values.
    pub fn coefficients(&self) -> Vec<Estimate> {
        let estimate = |(name, weights): (String, Vec<f64>)| {
            let flag = self.doubts.first().map(Doubt::to_string);
            Estimate {
                flag,
                ..self.solution.combine(&name, &weights).with_wald_test()
            }
        };
        self.design.contrasts().into_iter().map(estimate).collect()
    }

    /// 1 − p for each of `rows`, with an interval from the logit scale. `None` unless the fit
    /// [identifies a cure](Self::identifies_cure).
    ///
    /// # Errors
    /// If `rows` lacks a covariate of the model.
    pub fn cure_fractions(&self, rows: &Covariates) -> Result<Option<Vec<Estimate>>, Failure> {
        let columns = self.design.columns(rows)?;
        let fraction = |row| {
            let log_odds = self
                .solution
                .combine("cure_fraction", &columns.log_odds(row));
            let estimate = cured(log_odds.estimate);
            Estimate {
                estimate,
                se: log_odds.se.map(|se| se * estimate * (1.0 - estimate)),
                lower: log_odds.upper.map(cured),
                upper: log_odds.lower.map(cured),
                ..log_odds
            }
        };
        Ok(self
            .identifies_cure()
            .then(|| (0..rows.rows()).map(fraction).collect()))
    }

    /// For each of `rows`, the probability 1 − p + p·Su(t) of no event by each of `times`
    /// after the origin.
    ///
    /// # Errors
    /// If `rows` lacks a covariate of the model.
    pub fn survival(&self, rows: &Covariates, times: &[f64]) -> Result<Vec<Vec<f64>>, Failure> {
        let columns = self.design.columns(rows)?;
        let Solution { sieve, gamma, .. } = &self.solution;
        let curve = |row| {
            let predictor = |weights: Vec<f64>| self.solution.combine("", &weights).estimate;
            let risk = libm::exp(predictor(columns.log_risk(row)));
            let cured = match self.design.incidence {
                Some(_) => cured(predictor(columns.log_odds(row))),
                None => 0.0,
            };
            let susceptible = |time| libm::exp(-risk * sieve.cumulative_hazard(gamma, time));
            times
                .iter()
                .map(|&time| cured + (1.0 - cured) * susceptible(time))
                .collect()
        };
        Ok((0..rows.rows()).map(curve).collect())
    }

    /// The sieve's knots, from 0 to τ, the longest time to event that the data allow.
    pub fn knots(&self) -> &[f64] {
        &self.solution.sieve.knots
    }

    /// The maximised log-likelihood, given the origin intervals.
    pub fn log_likelihood(&self) -> f64 {
        self.solution.log_likelihood
    }

    /// The number of Newton steps taken.
    pub fn iterations(&self) -> usize {
        self.solution.iterations
    }

    /// Whether the origins were given a distribution that depends on the covariates.
    pub fn origins_depend_on_covariates(&self) -> bool {
        self.origins_depend_on_covariates
    }

    /// The evidence for a plateau.
    pub fn follow_up(&self) -> FollowUp {
        self.follow_up
    }

    /// The likelihood ratio tests against the model with no cure part; `None` if no cure part was
    /// fitted.
    pub fn evidence(&self) -> Option<CureEvidence> {
        self.evidence
    }

    /// The number of resamples behind the standard errors; 0 without a bootstrap. A fit that
    /// diverges or is singular is not resampled.
    pub fn resamples_used(&self) -> usize {
        self.resamples_used
    }
}

impl From<CureFit> for Fit {
    fn from(fit: CureFit) -> Self {
        Self {
            estimates: fit.coefficients(),
            flag: fit.doubts.first().map(Doubt::to_string),
            ..Self::default()
        }
    }
}

fn cured(log_odds: f64) -> f64 {
    stats::expit(-log_odds)
}
