//! A method with what all methods share: its horizon, its bootstrap, its intervals and its test.

use std::ops::Range;

use survlab_core::options::{Given, Key, OptionError, Options};
use survlab_core::sample::TrialSample;
use survlab_core::{Alternative, Estimate, Failure, StreamKey};

use super::bootstrap::with_bootstrap_variances;
use super::hypothesis::{Hypothesis, wald_p_value};
use super::propensity::{Propensity, PropensityWeighted};
use super::shared_options::{
    LikelihoodOptions, NULL, Naming, Reach, RegressionOptions, Resampling, Statistic, null,
};
use super::standardised::{self, Standardised};
use super::{
    Ability, Answer, Estimand, Estimator, Fitted, Form, HORIZON, JointTest, Method, NO_EFFECT,
    Predictor, Quantity, Question, Scale, Target, TargetPopulation, clusters, imputed,
    likelihood_ratio,
};
use crate::frame::{ModelFrame, Term};

/// What a method is told beside its options.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout<'a> {
    /// A regression's terms.
    pub terms: &'a [Term],
    /// Whether the sample has two arms.
    pub has_arms: bool,
    /// The side on which tests reject.
    pub alternative: Alternative,
    /// The horizon, unless the method has its own. It is infinite for the end of follow-up.
    pub horizon: Option<f64>,
    /// Whom the rows are weighted to resemble, if the sample has the covariates of a propensity.
    pub propensity: Option<TargetPopulation>,
    /// Whether a term uses time.
    pub depends_on_time: bool,
    /// Whether a regression's answers must have [`predictors`](Answer::predictors).
    pub predicts: bool,
    /// Whether it will be fitted to several imputations.
    pub imputes: bool,
}

/// A method that is ready to fit samples of one layout.
pub struct Analysis {
    method: &'static Method,
    estimator: Box<dyn Estimator>,
    quantities: Vec<&'static Quantity>,
    /// The quantities that it reads from curves at the horizon.
    readings: Vec<&'static Quantity>,
    propensity: Option<TargetPopulation>,
    predicts: bool,
    has_arms: bool,
    alternative: Alternative,
    hypothesis: Option<Hypothesis>,
    suffix: Option<String>,
    horizon: f64,
    shortens_horizon: bool,
    resamples: usize,
}

impl Analysis {
    /// The options of `method`: its own, and the shared ones that suit it.
    pub fn keys(method: &Method) -> Vec<Key> {
        let likelihood = match method.can(Ability::Likelihood) {
            true => LikelihoodOptions::keys(),
            false => &[],
        };
        let shared = match method.form {
            Form::Regression => [
                RegressionOptions::keys(),
                likelihood,
                Reach::keys(),
                NULL,
                Naming::keys(),
            ]
            .concat(),
            Form::Curves => [Reach::keys(), NULL, Naming::keys()].concat(),
            Form::Summary => Naming::keys().to_vec(),
            Form::Test => Vec::new(),
        };
        [(method.options)(), &shared, Resampling::keys()].concat()
    }

    /// Whether the options that are `given` ask a regression for marginal curves.
    pub fn standardises(given: &Given) -> bool {
        RegressionOptions::read(given).is_ok_and(|options| options.standardise)
    }

    /// `method` with those of its [`keys`](Self::keys) that are `given`.
    ///
    /// # Errors
    /// If an option is wrong, or does not suit the layout.
    pub fn new(
        method: &'static Method,
        given: &Given,
        layout: Layout<'_>,
    ) -> Result<Self, OptionError> {
        let (mut estimator, reach) = ((method.prepare)(given)?, Reach::read(given)?);
        let (resamples, horizon) = (
            Resampling::read(given)?.resamples,
            reach.horizon.or(layout.horizon),
        );
        let quantities = method
            .quantities
            .iter()
            .filter(|quantity| estimator.gives(quantity));
        let (mut readings, quantities): (Vec<&Quantity>, _) =
            quantities.partition(|own| own.is_of_a_curve());
        if method.form == Form::Regression && RegressionOptions::read(given)?.standardise {
            readings = standardised::quantities(method.response).into();
            estimator = Box::new(Standardised(estimator));
        }
        if let Some(target) = layout.propensity {
            estimator = Box::new(PropensityWeighted(estimator, target));
        }
        let refuse = |key: &str, problem: &str| {
            Err(OptionError::new(
                key,
                problem.replace("METHOD", method.name),
            ))
        };
        match (method.form, readings.is_empty()) {
            (_, false) if horizon.is_none() => {
                return refuse(
                    "horizon",
                    "is missing: `METHOD` needs a `horizon` in the design, or one of its own",
                );
            }
            (_, false) if layout.depends_on_time => {
                return refuse("standardise", "needs terms that do not change with time");
            }
            (Form::Regression, true) if reach != Reach::default() => {
                return refuse(
                    "horizon",
                    "is for a regression's marginal curves; add `standardise`",
                );
            }
            _ if layout.depends_on_time && !method.can(Ability::TimeDependence) => {
                return refuse(
                    "terms",
                    "use `t`, which is no column; `METHOD` takes no time-dependent terms, and `cox` does",
                );
            }
            _ => {}
        }
        let hypothesis = Hypothesis::new(method, given, layout, readings.first().copied())?;
        let by_likelihood = LikelihoodOptions::read(given)?.statistic == Statistic::LikelihoodRatio;
        if by_likelihood && (resamples > 0 || layout.propensity.is_some() || layout.imputes) {
            return refuse(
                "statistic",
                "must be \"wald\" with resamples, weights or imputation",
            );
        }
        let analysis = Self {
            hypothesis: hypothesis.filter(|_| resamples > 0 || !method.needs_resamples(false)),
            predicts: layout.predicts && method.form == Form::Regression && !layout.depends_on_time,
            propensity: layout.propensity,
            has_arms: layout.has_arms,
            alternative: layout.alternative,
            suffix: Naming::read(given)?.suffix,
            horizon: horizon.unwrap_or(f64::NAN),
            shortens_horizon: reach.shorten_horizon || horizon == Some(f64::INFINITY),
            method,
            estimator,
            quantities,
            readings,
            resamples,
        };
        if by_likelihood {
            analysis.require_test("statistic")?;
        } else if null(given)? != 0.0 {
            analysis.require_test("null")?;
        }
        Ok(analysis)
    }

    /// Insists that it gives `no_effect`, which the option `key` needs.
    ///
    /// # Errors
    /// If it has no test.
    pub fn require_test(&self, key: &str) -> Result<(), OptionError> {
        let remedy = match self.method.form {
            _ if self.hypothesis.is_some() => return Ok(()),
            Form::Regression => "name one of its terms as `test`",
            _ if self.has_arms => "give it `resamples`",
            _ => "name its arms as `treatment`",
        };
        let problem = format!(
            "needs a test, and `{}` has no test here; {remedy}",
            self.method.name
        );
        Err(OptionError::new(key, problem))
    }

    /// Its method.
    pub fn method(&self) -> &'static Method {
        self.method
    }

    /// The side on which its tests reject.
    pub fn alternative(&self) -> Alternative {
        self.alternative
    }

    /// What `no_effect` tests, in words; empty if it has no test.
    pub fn tested(&self) -> &str {
        self.hypothesis
            .as_ref()
            .map_or("", |hypothesis| &hypothesis.subject)
    }

    /// The time at which it reads curves; `None` if that depends on the sample, or it reads none.
    pub fn fixed_horizon(&self) -> Option<f64> {
        (self.reads_curves() && !self.shortens_horizon).then_some(self.horizon)
    }

    /// Whether it reads curves at a horizon, as a regression does if it standardises.
    pub fn reads_curves(&self) -> bool {
        !self.readings.is_empty()
    }

    /// Whether its test is by the likelihood ratio.
    pub fn tests_by_likelihood(&self) -> bool {
        (self.hypothesis.as_ref()).is_some_and(|own| own.statistic == Statistic::LikelihoodRatio)
    }

    /// `sample`, with any propensity weights that it gives it.
    ///
    /// # Errors
    /// If the propensity has no fit.
    pub fn weighted(&self, sample: &TrialSample) -> Result<TrialSample, Failure> {
        match self.propensity {
            Some(target) => Ok(sample
                .clone()
                .weighted(Propensity::of(sample, target)?.weights)?),
            None => Ok(sample.clone()),
        }
    }

    /// All that it gives for a sample whose regressors are called `columns`.
    pub fn estimands(&self, columns: &[String]) -> Vec<Estimand> {
        let mut estimands = self.asked(columns);
        let horizon = (self.reads_curves() && self.shortens_horizon).then_some(&HORIZON);
        let test = self.hypothesis.as_ref().map(|_| &NO_EFFECT);
        estimands.extend(
            horizon
                .into_iter()
                .chain(test)
                .map(|it| it.of(Target::Everyone)),
        );
        estimands
    }

    /// The name of one of its estimands in results.
    pub fn name(&self, estimand: &Estimand) -> String {
        self.suffixed(estimand, estimand.name())
    }

    fn suffixed(&self, estimand: &Estimand, name: String) -> String {
        match &self.suffix {
            Some(suffix) if estimand.quantity.scale != Scale::Statistic => {
                format!("{name}:{suffix}")
            }
            _ => name,
        }
    }

    /// The estimands that the method itself is asked for.
    fn asked(&self, columns: &[String]) -> Vec<Estimand> {
        let is_coefficient = |quantity: &&Quantity| {
            self.method.form == Form::Regression && quantity.scale == Scale::LogRatio
        };
        let (ratios, others): (Vec<&Quantity>, Vec<_>) =
            self.quantities.iter().copied().partition(is_coefficient);
        let mut estimands = Vec::new();
        for ratio in ratios {
            estimands.extend(
                columns
                    .iter()
                    .map(|name| ratio.of(Target::Term(name.clone()))),
            );
        }
        estimands.extend(others.into_iter().map(|other| other.of(Target::Everyone)));
        let first = if self.has_arms {
            Target::Difference
        } else {
            Target::Everyone
        };
        estimands.extend(
            self.readings
                .iter()
                .map(|reading| reading.of(first.clone())),
        );
        for reading in self.readings.iter().filter(|_| self.has_arms) {
            estimands.extend([Target::Control, Target::Treated].map(|arm| reading.of(arm)));
        }
        estimands
    }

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
