//! From a model frame to an analysis's answer, with its bootstrap, its intervals and its test.

use std::ops::Range;

use survlab_core::sample::TrialSample;
use survlab_core::{Estimate, Failure, StreamKey};

use super::bootstrap::with_bootstrap_variances;
use super::hypothesis::wald_p_value;
use super::{
    Analysis, Answer, Estimand, Fitted, HORIZON, JointTest, NO_EFFECT, Predictor, Question,
    clusters, imputed, likelihood_ratio,
};
use crate::frame::ModelFrame;

impl Analysis {
    fn question<'a>(&self, frame: &'a ModelFrame, estimands: &'a [Estimand]) -> Question<'a> {
        let is_asked = |estimand: &Estimand| ![HORIZON, NO_EFFECT].contains(estimand.quantity);
        Question {
            estimands: &estimands[..estimands.partition_point(is_asked)],
            horizon: self.horizon_of(&frame.sample),
            is_resample: false,
            needs_influence: false,
            needs_model: self.predicts || self.tests_by_likelihood(),
            time_dependent: frame.time_dependent.as_ref(),
        }
    }

    /// The likelihood-ratio test of the regressors at `columns`.
    ///
    /// # Errors
    /// If the model has no likelihood for this sample, or no fit.
    pub fn likelihood_ratio(
        &self,
        frame: &ModelFrame,
        columns: Range<usize>,
    ) -> Result<JointTest, Failure> {
        let estimands = self.asked(frame.sample.regressors().names());
        let question = self.question(frame, &estimands);
        let fitted = self.estimator.fit(&frame.sample, &question)?;
        likelihood_ratio::test(
            &*self.estimator,
            (&frame.sample, &question),
            &fitted,
            columns,
        )
    }

    /// Fits the method. Only the bootstrap uses `key`.
    ///
    /// # Errors
    /// If the sample gives no estimate at all.
    pub fn fit(&self, frame: &ModelFrame, key: StreamKey) -> Result<Answer, Failure> {
        let estimands = self.estimands(frame.sample.regressors().names());
        let fitted = self.fitted(frame, &estimands, key)?;
        let predictors = Vec::from_iter(self.predictor(frame, &fitted));
        self.answer(frame, estimands, fitted, predictors)
    }

    /// Fits the method to this many `draws` of a `completed` sample, each from a stream below `key`,
    /// and pools the fits by Rubin's rules.
    ///
    /// # Errors
    /// If one of the samples gives no estimate at all.
    pub fn fit_imputed(
        &self,
        draws: usize,
        mut completed: impl FnMut(StreamKey) -> Result<ModelFrame, Failure>,
        key: StreamKey,
    ) -> Result<Answer, Failure> {
        let streams = |draw: usize| key.child("imputation").index(draw as u64);
        let (mut frame, mut fits, mut predictors) =
            (completed(streams(0))?, Vec::new(), Vec::new());
        let estimands = self.estimands(frame.sample.regressors().names());
        let rows = frame.sample.outcomes().rows();
        for draw in 0..draws {
            if draw > 0 {
                frame = completed(streams(draw))?;
            }
            if frame.sample.outcomes().rows() != rows
                || self.estimands(frame.sample.regressors().names()) != estimands
            {
                return Err(Failure::new(
                    "the imputed values leave a term without a value, or change its columns",
                ));
            }
            let fitted = self.fitted(&frame, &estimands, key.index(draw as u64))?;
            predictors.extend(self.predictor(&frame, &fitted));
            fits.push(Fitted {
                influence: Vec::new(),
                model: None,
                ..fitted
            });
        }
        let pooled = imputed::pooled(
            fits,
            frame.sample.with_events_of_interest().outcomes().events(),
        )?;
        self.answer(&frame, estimands, pooled, predictors)
    }

    fn predictor(&self, frame: &ModelFrame, fitted: &Fitted) -> Option<Predictor> {
        let model = fitted.model.clone().filter(|_| self.predicts)?;
        Some(Predictor::new(frame, model))
    }

    /// The method's values for `estimands`, with their final standard errors.
    fn fitted(
        &self,
        frame: &ModelFrame,
        estimands: &[Estimand],
        key: StreamKey,
    ) -> Result<Fitted, Failure> {
        let (sample, method, question) =
            (&frame.sample, self.method, self.question(frame, estimands));
        let mut fitted = self.estimator.fit(sample, &question)?;
        if self.resamples > 0 {
            let estimator = &*self.estimator;
            fitted = with_bootstrap_variances(
                fitted,
                estimator,
                sample,
                &question,
                self.resamples,
                key,
            )?;
        } else if !method.needs_resamples(false)
            && method.needs_resamples(sample.has_dependent_events())
        {
            return Err(Failure::new(
                "the events are not independent, so the method needs `resamples`",
            ));
        }
        fitted.warning =
            clusters::review(sample, &question, &mut fitted)?.or(fitted.warning.take());
        Ok(fitted)
    }

    /// Adds names, intervals and tests to what was `fitted`.
    fn answer(
        &self,
        frame: &ModelFrame,
        estimands: Vec<Estimand>,
        mut fitted: Fitted,
        predictors: Vec<Predictor>,
    ) -> Result<Answer, Failure> {
        let question = self.question(frame, &estimands);
        let estimate = |(at, (estimand, &(value, se))): (usize, (&Estimand, &(f64, f64)))| {
            let freedom = fitted.freedom(at);
            let estimate = estimand.estimate_with_freedom(value, se, freedom);
            let p_value =
                |null: f64| wald_p_value(self.alternative, estimand, value - null, (se, freedom));
            Estimate {
                p_value: estimand.null().and_then(p_value),
                name: self.suffixed(estimand, estimate.name),
                ..estimate
            }
        };
        let mut estimates = Vec::with_capacity(estimands.len());
        estimates.extend(
            estimands
                .iter()
                .zip(&fitted.values)
                .enumerate()
                .map(estimate),
        );
        for (at, reason) in std::mem::take(&mut fitted.flags) {
            estimates[at].flag = Some(reason);
        }
        if let Some(own) = estimands.iter().find(|it| *it.quantity == HORIZON) {
            estimates.push(Estimate::new(self.name(own), question.horizon));
        }
        let mut answer = Answer {
            warning: fitted.warning.take(),
            covariance: fitted.covariance.take(),
            log_likelihood: fitted.log_likelihood,
            pooled: fitted.pooled.clone(),
            horizon: self.reads_curves().then_some(question.horizon),
            estimands: Vec::new(),
            estimates,
            predictors,
        };
        if let Some(hypothesis) = &self.hypothesis {
            let by_likelihood = |columns| {
                likelihood_ratio::test(
                    &*self.estimator,
                    (&frame.sample, &question),
                    &fitted,
                    columns,
                )
            };
            let test = hypothesis.test(frame, (&estimands, &answer), &fitted, by_likelihood)?;
            answer.estimates.push(test);
        }
        Ok(Answer {
            estimands,
            ..answer
        })
    }

    fn horizon_of(&self, sample: &TrialSample) -> f64 {
        if !self.shortens_horizon || !self.reads_curves() {
            return self.horizon;
        }
        let mut last = [f64::NAN; 2];
        for (row, &time) in sample.outcomes().time().iter().enumerate() {
            let arm = usize::from(sample.treatment().is_some_and(|arms| arms[row]));
            last[arm] = last[arm].max(time);
        }
        let time = sample.outcomes().time();
        let of_stratum = |rows: &[usize]| rows.iter().fold(0.0, |last, &row| time[row].max(last));
        let of_strata = sample.strata().into_iter().flat_map(|strata| strata.iter());
        of_strata
            .map(of_stratum)
            .chain(last)
            .fold(self.horizon, f64::min)
    }
}
