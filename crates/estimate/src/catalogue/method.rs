//! What a method declares, and what its fit hands back.

use std::sync::Arc;

use nalgebra::DMatrix;
use survlab_core::Failure;
use survlab_core::options::{Given, Key, OptionError, Options};
use survlab_core::sample::TrialSample;

use super::estimand::{Estimand, Quantity, Target};
use crate::frame::{Recomputed, Response, Role};
use crate::impute::Pooled;
use crate::survival::{ByArm, FittedModel, Influence, RegressionError, Scores, Statistic};

/// What kind of answer a method gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A coefficient for each column of its terms.
    Regression,
    /// Each arm's quantities at a horizon, and their differences.
    Curves,
    /// Only a test of two arms.
    Test,
    /// Some quantities of the whole sample, and a test if it compares two arms.
    Summary,
}

/// A feature that only some methods support.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ability {
    /// The method takes inverse probability of censoring weights, which change with time.
    CensoringWeights,
    /// The method's terms may depend on time.
    TimeDependence,
    /// The method has a likelihood, and so a likelihood-ratio test.
    Likelihood,
}

/// What a method's own standard errors allow for. The bootstrap supplies the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variance {
    /// The standard errors allow for clusters, and for several events in one subject.
    Robust,
    /// The standard errors assume independent events.
    Independent,
    /// The method has no standard errors of its own.
    Missing,
}

/// A method of the catalogue.
#[derive(Clone, Copy, Debug)]
pub struct Method {
    /// The method's name in a study file, and after `survlab fit`.
    pub name: &'static str,
    /// The version of the method's numerics. Raise it when the same sample and options give other bits, so
    /// that stored results are computed again.
    pub version: u32,
    /// The heading of the page that `survlab fit` writes.
    pub title: &'static str,
    /// A description of the method, in one sentence.
    pub about: &'static str,
    /// The kind of outcome that the method analyses.
    pub response: Response,
    /// The kind of answer that the method gives.
    pub form: Form,
    /// The roles that the method takes beside those of its response and its form, which are
    /// [`Role::Where`], [`Role::Cluster`], and terms or [`Role::Treatment`].
    pub extra_roles: &'static [Role],
    /// The optional features that the method supports.
    pub abilities: &'static [Ability],
    /// The kinds of dependence that the method's own standard errors allow for.
    pub variance: Variance,
    /// The quantities that the method can estimate. The first is the one that is tested.
    pub quantities: &'static [Quantity],
    /// The keys of the method's own options.
    pub options: fn() -> &'static [Key],
    /// Reads the method's own options, and returns its estimator.
    pub prepare: fn(&Given) -> Result<Box<dyn Estimator>, OptionError>,
}

impl Method {
    /// Every role that the method takes.
    pub fn roles(&self) -> Vec<Role> {
        let arms = matches!(self.form, Form::Curves | Form::Test).then_some(Role::Treatment);
        let id = self.extra_roles.contains(&Role::Entry).then_some(Role::Id);
        let roles = [
            self.response.roles(),
            &[Role::Where],
            arms.as_slice(),
            self.extra_roles,
        ];
        [&roles.concat(), &[Role::Cluster][..], id.as_slice()].concat()
    }

    /// Whether the method has this `ability`.
    pub fn can(&self, ability: Ability) -> bool {
        self.abilities.contains(&ability)
    }

    /// Whether the method can take propensity weights: it must compare arms and take weights.
    pub fn takes_propensity(&self) -> bool {
        let has_arms = self.form != Form::Summary || self.extra_roles.contains(&Role::Treatment);
        has_arms && self.extra_roles.contains(&Role::Weights)
    }

    /// Whether the method's estimates can be pooled over imputations of missing covariates.
    pub fn takes_imputation(&self) -> bool {
        matches!(self.form, Form::Regression | Form::Curves)
    }

    /// Whether the method needs the bootstrap for its standard errors, on a sample whose events are
    /// `dependent` or not.
    pub fn needs_resamples(&self, dependent: bool) -> bool {
        match self.variance {
            Variance::Robust => false,
            Variance::Independent => dependent,
            Variance::Missing => true,
        }
    }
}

/// For [`Method::prepare`], where the struct of a method's options is its estimator.
pub(super) fn from_options<O: Options + Estimator + 'static>(
    given: &Given,
) -> Result<Box<dyn Estimator>, OptionError> {
    Ok(Box::new(O::read(given)?))
}

/// A method with its own options read.
pub trait Estimator: Send + Sync {
    /// Whether the estimator gives this one of its method's quantities, under its options.
    fn gives(&self, _quantity: &Quantity) -> bool {
        true
    }

    /// The formulas of the outcomes on which subjects are compared, for [`Response::Hierarchy`].
    fn compared(&self) -> Vec<String> {
        Vec::new()
    }

    /// Answers `question` from `sample`.
    ///
    /// # Errors
    /// If the sample gives no estimate at all.
    fn fit(&self, sample: &TrialSample, question: &Question<'_>) -> Result<Fitted, Failure>;
}

/// What a fit is asked for.
#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    /// What to estimate. For a regression it is each log ratio in turn, for every column, and then
    /// each of its other quantities.
    pub estimands: &'a [Estimand],
    /// The time at which curves are read.
    pub horizon: f64,
    /// Whether the sample is a bootstrap resample. Its fit needs no standard errors, and a curve that ends
    /// before the horizon is extended as a flat line.
    pub is_resample: bool,
    /// Whether the fit must give its [`influence`](Fitted::influence), from which a wrapper works out
    /// the standard errors.
    pub needs_influence: bool,
    /// Whether a regression must give its [`model`](Fitted::model).
    pub needs_model: bool,
    /// The terms that depend on time, if any do.
    pub time_dependent: Option<&'a Recomputed>,
}

impl Question<'_> {
    /// The estimands that are a regression's coefficients. They come first.
    pub fn coefficients(&self) -> &[Estimand] {
        let is_coefficient = |estimand: &Estimand| matches!(estimand.target, Target::Term(_));
        &self.estimands[..self.estimands.partition_point(is_coefficient)]
    }
}

/// A method's answer to a [`Question`].
#[derive(Clone, Debug, Default)]
pub struct Fitted {
    /// For each estimand, its estimate and standard error. Either is NaN if there is none.
    pub values: Vec<(f64, f64)>,
    /// The positions of the doubtful `values`, each with the reason for the doubt.
    pub flags: Vec<(usize, String)>,
    /// The covariance of a regression's first quantity, over its columns.
    pub covariance: Option<DMatrix<f64>>,
    /// The statistics of a test.
    pub scores: Option<Scores>,
    /// The maximised log-likelihood, if it is valid for a likelihood-ratio test.
    pub log_likelihood: Option<f64>,
    /// The number of a regression's columns that are constant, or collinear with the others.
    pub aliased: usize,
    /// The imputations' estimates, if the values come from them by Rubin's rules.
    pub pooled: Option<Pooled>,
    /// A lowercase reason to trust the standard errors less.
    pub warning: Option<String>,
    /// If it is asked for, the rows' influence on each estimate, and then on each of the `scores`.
    pub influence: Vec<Influence>,
    /// If it is asked for, a regression's survival at any covariates and time.
    pub model: Option<Arc<dyn FittedModel>>,
}

impl Fitted {
    /// A regression's `values` for the coefficients that `question` asks for, less those of the `lost`
    /// columns. The values of any other quantities are to be added.
    pub(super) fn of_regression(
        question: &Question<'_>,
        value: impl Fn(&Quantity, usize) -> (f64, f64),
        covariance: DMatrix<f64>,
        lost: &[RegressionError],
    ) -> Self {
        let (columns, mut fitted) = (covariance.nrows(), Self::default());
        for (at, estimand) in question.coefficients().iter().enumerate() {
            let fault = lost.iter().find(|it| it.position() == Some(at % columns));
            fitted
                .flags
                .extend(fault.map(|fault| (at, fault.to_string())));
            fitted.values.push(match fault {
                Some(_) => (f64::NAN, f64::NAN),
                None => value(estimand.quantity, at % columns),
            });
        }
        fitted.covariance = Some(covariance);
        fitted.aliased = lost.iter().filter(|fault| !fault.is_infinite()).count();
        fitted
    }

    /// These `statistics` of `sample`, with the sandwich's standard errors.
    pub(super) fn of_statistics(
        statistics: impl IntoIterator<Item = Statistic>,
        sample: &TrialSample,
    ) -> Self {
        let parts = statistics
            .into_iter()
            .map(|own| ((own.value, f64::NAN), own.influence));
        let (values, influence) = parts.unzip();
        let mut fitted = Self {
            values,
            influence,
            ..Self::default()
        };
        fitted.take_errors_from_influence(sample);
        fitted
    }

    /// The degrees of freedom of the standard error of value number `at`.
    pub(super) fn freedom(&self, at: usize) -> f64 {
        self.pooled
            .as_ref()
            .map_or(f64::INFINITY, |pooled| pooled.freedom(at))
    }

    /// Replaces the standard errors and the covariance with sandwich estimates from the rows'
    /// [`influence`](Self::influence). A single cluster gives none.
    pub(super) fn take_errors_from_influence(&mut self, sample: &TrialSample) {
        let units = sample
            .units()
            .map_or(sample.outcomes().rows(), |units| units.iter().len());
        for ((value, se), influence) in self.values.iter_mut().zip(&self.influence) {
            *se = if value.is_nan() || units < 2 {
                f64::NAN
            } else {
                influence.se(sample)
            };
        }
        if let Some(covariance) = &mut self.covariance {
            *covariance = Influence::covariance(&self.influence[..covariance.nrows()], sample);
        }
    }

    /// The estimands of `question`, from each quantity's value in each arm.
    pub(super) fn of_curves(question: &Question<'_>, by_arm: impl Fn(&Quantity) -> ByArm) -> Self {
        let mut fitted = Self::default();
        for estimand in question.estimands {
            let ByArm {
                value,
                variance,
                covariance,
                influence: [control, treated],
            } = by_arm(estimand.quantity);
            let (value, variance, influence) = match estimand.target {
                Target::Difference => (
                    value[1] - value[0],
                    variance[0] + variance[1] - 2.0 * covariance,
                    treated.plus(-1.0, &control),
                ),
                Target::Treated => (value[1], variance[1], treated),
                _ => (value[0], variance[0], control),
            };
            // Rounding may leave a variance just below 0, and NaN must stay NaN.
            (fitted.values).push((value, if variance < 0.0 { 0.0 } else { variance.sqrt() }));
            fitted
                .influence
                .extend(question.needs_influence.then_some(influence));
        }
        fitted
    }
}

impl From<Scores> for Fitted {
    fn from(scores: Scores) -> Self {
        Self {
            scores: Some(scores),
            ..Self::default()
        }
    }
}
