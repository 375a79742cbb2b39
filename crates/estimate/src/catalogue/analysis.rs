//! A method with what all methods share: its wrappers, its horizon, its estimands and its test.

use survlab_core::options::{Given, Key, OptionError, Options};
use survlab_core::sample::TrialSample;
use survlab_core::{Alternative, Failure};

use super::hypothesis::Hypothesis;
use super::propensity::{Propensity, PropensityWeighted};
use super::shared_options::{
    LikelihoodOptions, NULL, Naming, Reach, RegressionOptions, Resampling, Statistic, null,
};
use super::standardised::{self, Standardised};
use super::{
    Ability, Estimand, Estimator, Form, HORIZON, Method, NO_EFFECT, Quantity, Scale, Target,
    TargetPopulation,
};
use crate::frame::{Role, Term};

/// The layout of the samples that a method will be fitted to, and what is wanted of its fits.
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
    /// The target population of propensity weights, if the sample has the covariates of a propensity model.
    pub propensity: Option<TargetPopulation>,
    /// Whether a term uses time.
    pub depends_on_time: bool,
    /// Whether a regression's answers must have [`predictors`](super::Answer::predictors).
    pub predicts: bool,
    /// Whether the method will be fitted to several imputations.
    pub imputes: bool,
}

/// A method that is ready to fit samples of one layout.
pub struct Analysis {
    pub(super) method: &'static Method,
    pub(super) estimator: Box<dyn Estimator>,
    pub(super) quantities: Vec<&'static Quantity>,
    /// The quantities that the method reads from curves at the horizon.
    pub(super) readings: Vec<&'static Quantity>,
    pub(super) propensity: Option<TargetPopulation>,
    pub(super) predicts: bool,
    pub(super) tests_by_likelihood: bool,
    pub(super) has_arms: bool,
    pub(super) alternative: Alternative,
    pub(super) hypothesis: Option<Hypothesis>,
    pub(super) suffix: Option<String>,
    pub(super) horizon: f64,
    pub(super) shortens_horizon: bool,
    pub(super) resamples: usize,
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
                    "use `t`, which is not a column; `METHOD` takes no time-dependent terms, and `cox` does",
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
            tests_by_likelihood: by_likelihood,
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
        if null(given)? != 0.0 {
            analysis.require_test("null")?;
        }
        Ok(analysis)
    }

    /// Checks that the analysis gives the test `no_effect`, which the option `key` needs.
    ///
    /// # Errors
    /// If it has no test.
    pub fn require_test(&self, key: &str) -> Result<(), OptionError> {
        let remedy = match self.method.form {
            _ if self.hypothesis.is_some() => return Ok(()),
            Form::Regression => "name one of its terms as `test`",
            _ if self.has_arms => "give it `resamples`",
            _ if self.method.roles().contains(&Role::Treatment) => "name its arms as `treatment`",
            _ => "it compares no arms, so run it in a design without bounds",
        };
        let problem = format!(
            "needs a test, and `{}` has no test here; {remedy}",
            self.method.name
        );
        Err(OptionError::new(key, problem))
    }

    /// The method that the analysis fits.
    pub fn method(&self) -> &'static Method {
        self.method
    }

    /// The alternative hypothesis of the analysis's tests.
    pub fn alternative(&self) -> Alternative {
        self.alternative
    }

    /// What `no_effect` tests, in words; empty if it has no test.
    pub fn tested(&self) -> &str {
        self.hypothesis
            .as_ref()
            .map_or("", |hypothesis| &hypothesis.subject)
    }

    /// The horizon at which curves are read; `None` if it depends on the sample, or no curves are read.
    pub fn fixed_horizon(&self) -> Option<f64> {
        (self.reads_curves() && !self.shortens_horizon).then_some(self.horizon)
    }

    /// Whether the analysis reads curves at a horizon, as a regression does if it standardises.
    pub fn reads_curves(&self) -> bool {
        !self.readings.is_empty()
    }

    /// Whether terms are tested by the likelihood ratio, and not by Wald's test.
    pub fn tests_by_likelihood(&self) -> bool {
        self.tests_by_likelihood
    }

    /// `sample` with its estimated propensity weights, if the analysis uses any.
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

    /// Every estimand of the analysis, for a sample whose regressors are called `columns`.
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

    /// The name of `estimand` in results, with any suffix.
    pub fn name(&self, estimand: &Estimand) -> String {
        self.suffixed(estimand, estimand.name())
    }

    pub(super) fn suffixed(&self, estimand: &Estimand, name: String) -> String {
        match &self.suffix {
            Some(suffix) if estimand.quantity.scale != Scale::Statistic => {
                format!("{name}:{suffix}")
            }
            _ => name,
        }
    }

    /// The estimands that the method itself is asked for.
    pub(super) fn asked(&self, columns: &[String]) -> Vec<Estimand> {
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
}
