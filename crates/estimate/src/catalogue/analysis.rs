//! A method with what all methods share: its horizon, its bootstrap, its intervals and its test.

use std::ops::Range;

use nalgebra::DMatrix;
use survlab_core::formula::Formula;
use survlab_core::options::{Given, Key, Kind, OptionError, Options, Value};
use survlab_core::sample::TrialSample;
use survlab_core::{
    Alternative, Estimate, Failure, Frame, StreamKey, keys, options, suggest, tails, wald_z,
};

use super::bootstrap::with_bootstrap_variances;
use super::{
    Estimand, Estimator, Fitted, Form, HORIZON, Method, NO_EFFECT, Quantity, Question, Scale, Target,
    is_same_name,
};
use crate::frame::{Expansion, ModelFrame, Term};
use crate::linalg::Cholesky;
use crate::survival::MaxCombo;

/// With fewer clusters, standard errors that allow for them are too small by about 5% or more.
const FEW_CLUSTERS: usize = 30;
const TREATMENT: &str = "treatment";

options! {
    /// The options of every method.
    Resampling {
        /// Bootstrap resamples, of clusters if there are any, from which the standard errors come.
        resamples: usize = 0 => Kind::RESAMPLES,
    }
}

options! {
    /// The options of a regression.
    Testing {
        /// The term whose Wald test is `no_effect`; by default `treatment`.
        test: Option<String> = None,
    }
}

options! {
    /// The options of a method that reads curves.
    Reach {
        /// The time at which this method reads its curves; by default the design's or, in `fit`, the
        /// end of follow-up.
        horizon: Option<f64> = None => Kind::POSITIVE,
        /// Whether the horizon is brought forward to the earliest of the arms' last observed times.
        shorten_horizon: bool = false,
    }
}

options! {
    /// The options of a method that has estimates.
    Naming {
        /// Added to each estimand's name after a colon, so that another endpoint has truths of its own.
        suffix: Option<String> = None,
    }
}

const NULL: &[Key] = keys![
    /// The tested estimate's value under the null hypothesis, such as "log(1.3)" for non-inferiority.
    Key::new("null", Kind::Formula).default("0"),
];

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
}

/// What `no_effect` tests.
#[derive(Clone, Debug, PartialEq)]
enum Tested {
    /// All the columns of the term at this position.
    Term(usize),
    /// The column with this name, of a term that has several.
    Column(String),
    /// The difference between the arms in the method's first quantity.
    Difference,
    /// The method's own scores.
    Scores,
}

/// A method that is ready to fit samples of one layout.
pub struct Analysis {
    method: &'static Method,
    estimator: Box<dyn Estimator>,
    quantities: Vec<&'static Quantity>,
    has_arms: bool,
    alternative: Alternative,
    tested: Option<Tested>,
    null: f64,
    suffix: Option<String>,
    horizon: f64,
    shortens_horizon: bool,
    resamples: usize,
}

/// What an [`Analysis`] finds in one sample.
#[derive(Clone, Debug)]
pub struct Answer {
    /// What was estimated.
    pub estimands: Vec<Estimand>,
    /// The estimate of each. One that has a null value has a p-value on the analysis's side.
    pub estimates: Vec<Estimate>,
    /// The covariance of a regression's first quantity, over its columns.
    pub covariance: Option<DMatrix<f64>>,
    /// The time at which any curves were read.
    pub horizon: f64,
    /// A lowercase reason to trust the standard errors less.
    pub warning: Option<String>,
}

/// Wald's test that several coefficients are all 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JointTest {
    /// Its chi-squared statistic.
    pub statistic: f64,
    /// The number of coefficients that have an estimate.
    pub freedom: usize,
    /// Its p-value.
    pub p_value: f64,
}

impl Analysis {
    /// The options of `method`: its own, and the shared ones that suit it.
    pub fn keys(method: &Method) -> Vec<Key> {
        let shared = match method.form {
            Form::Regression => [Testing::keys(), NULL, Naming::keys()].concat(),
            Form::Curves => [Reach::keys(), NULL, Naming::keys()].concat(),
            Form::Test => Vec::new(),
        };
        [(method.options)(), &shared, Resampling::keys()].concat()
    }

    /// `method` with those of its [`keys`](Self::keys) that are `given`.
    ///
    /// # Errors
    /// If an option is wrong, or does not suit the layout.
    pub fn new(method: &'static Method, given: &Given, layout: Layout<'_>) -> Result<Self, OptionError> {
        let (estimator, reach) = ((method.prepare)(given)?, Reach::read(given)?);
        let (resamples, horizon) = (Resampling::read(given)?.resamples, reach.horizon.or(layout.horizon));
        let has_errors = resamples > 0 || !method.needs_resamples(false);
        let tested = match method.form {
            Form::Regression => tested_term(Testing::read(given)?.test, layout.terms)?,
            Form::Curves if horizon.is_none() => {
                let problem = format!("must be set for `{}`, in the design or in the method", method.name);
                return Err(OptionError::new("horizon", problem));
            }
            Form::Curves => layout.has_arms.then_some(Tested::Difference),
            Form::Test if layout.has_arms => Some(Tested::Scores),
            Form::Test => {
                let problem = format!(
                    "is missing, and `{}` needs two arms: a column of that name, or a formula as that option",
                    method.name
                );
                return Err(OptionError::new(TREATMENT, problem));
            }
        };
        let analysis = Self {
            quantities: Vec::from_iter(method.quantities.iter().filter(|it| estimator.gives(it))),
            has_arms: layout.has_arms,
            alternative: layout.alternative,
            tested: tested.filter(|_| has_errors),
            null: null(given)?,
            suffix: Naming::read(given)?.suffix,
            horizon: horizon.unwrap_or(f64::NAN),
            shortens_horizon: reach.shorten_horizon || horizon == Some(f64::INFINITY),
            method,
            estimator,
            resamples,
        };
        match analysis.null == 0.0 {
            true => Ok(analysis),
            false => analysis.require_test("null").map(|()| analysis),
        }
    }

    /// Insists that it gives `no_effect`, which the option `key` needs.
    ///
    /// # Errors
    /// If it has no test.
    pub fn require_test(&self, key: &str) -> Result<(), OptionError> {
        let remedy = match self.method.form {
            _ if self.tested.is_some() => return Ok(()),
            Form::Regression => "name one of its terms as `test`",
            _ if self.has_arms => "give it `resamples`",
            _ => "name its arms as `treatment`",
        };
        let problem = format!("needs a test, and `{}` has no test here; {remedy}", self.method.name);
        Err(OptionError::new(key, problem))
    }

    /// Its method.
    pub fn method(&self) -> &'static Method {
        self.method
    }

    /// The time at which it reads curves; `None` if that depends on the sample, or it reads none.
    pub fn fixed_horizon(&self) -> Option<f64> {
        (self.method.form == Form::Curves && !self.shortens_horizon).then_some(self.horizon)
    }

    /// All that it gives for a sample whose regressors are called `columns`.
    pub fn estimands(&self, columns: &[String]) -> Vec<Estimand> {
        let mut estimands = self.asked(columns);
        let horizon = (self.method.form == Form::Curves && self.shortens_horizon).then_some(&HORIZON);
        let test = self.tested.as_ref().map(|_| &NO_EFFECT);
        estimands.extend(horizon.into_iter().chain(test).map(|it| it.of(Target::Everyone)));
        estimands
    }

    /// The name of one of its estimands in results.
    pub fn name(&self, estimand: &Estimand) -> String {
        self.suffixed(estimand, estimand.name())
    }

    fn suffixed(&self, estimand: &Estimand, name: String) -> String {
        match &self.suffix {
            Some(suffix) if estimand.quantity.scale != Scale::Statistic => format!("{name}:{suffix}"),
            _ => name,
        }
    }

    /// The estimands that the method itself is asked for.
    fn asked(&self, columns: &[String]) -> Vec<Estimand> {
        let quantities = || self.quantities.iter().copied();
        match self.method.form {
            Form::Regression => {
                let terms = || columns.iter().cloned().map(Target::Term);
                quantities().flat_map(|it| terms().map(|term| it.of(term))).collect()
            }
            _ if self.has_arms => {
                let levels = |it: &'static Quantity| [Target::Control, Target::Treated].map(|arm| it.of(arm));
                let differences = quantities().map(|it| it.of(Target::Difference));
                differences.chain(quantities().flat_map(levels)).collect()
            }
            _ => quantities().map(|it| it.of(Target::Everyone)).collect(),
        }
    }

    /// Fits the method. Only the bootstrap uses `key`.
    ///
    /// # Errors
    /// If the sample gives no estimate at all.
    pub fn fit(&self, frame: &ModelFrame, key: StreamKey) -> Result<Answer, Failure> {
        let (sample, method) = (&frame.sample, self.method);
        let (estimands, horizon) = (self.estimands(sample.regressors().names()), self.horizon_of(sample));
        let asked = estimands.partition_point(|it| self.quantities.contains(&it.quantity));
        let question = Question {
            estimands: &estimands[..asked],
            horizon,
            is_resample: false,
        };
        let mut fitted = self.estimator.fit(sample, &question)?;
        if self.resamples > 0 {
            let estimator = &*self.estimator;
            fitted = with_bootstrap_variances(fitted, estimator, sample, &question, self.resamples, key)?;
        } else if !method.needs_resamples(false) && method.needs_resamples(sample.has_dependent_events()) {
            return Err(Failure::new("the events are not independent, so the method needs `resamples`"));
        }
        let clusters = sample.clusters().map_or(usize::MAX, |clusters| clusters.iter().len());
        if clusters < FEW_CLUSTERS {
            withhold_errors_without_replication(sample, &mut fitted)?;
        }

        let estimate = |(estimand, &(value, se)): (&Estimand, &(f64, f64))| {
            let estimate = estimand.estimate(value, se);
            Estimate {
                p_value: (estimand.null()).and_then(|null| self.wald_p_value(estimand, value - null, se)),
                name: self.suffixed(estimand, estimate.name),
                ..estimate
            }
        };
        let mut estimates = Vec::with_capacity(estimands.len());
        estimates.extend(estimands.iter().zip(&fitted.values).map(estimate));
        for (at, reason) in std::mem::take(&mut fitted.flags) {
            estimates[at].flag = Some(reason);
        }
        if let Some(own) = estimands.iter().find(|it| *it.quantity == HORIZON) {
            estimates.push(Estimate::new(self.name(own), horizon));
        }
        let mut answer = Answer {
            warning: (clusters < FEW_CLUSTERS).then(|| {
                format!("there are fewer than {FEW_CLUSTERS} clusters, so standard errors are too small and tests reject too often")
            }),
            covariance: fitted.covariance.take(),
            estimands,
            estimates,
            horizon,
        };
        let test = self.tested.as_ref().map(|tested| self.test(tested, frame, &answer, &fitted));
        answer.estimates.extend(test.transpose()?);
        Ok(answer)
    }

    fn horizon_of(&self, sample: &TrialSample) -> f64 {
        if !self.shortens_horizon {
            return self.horizon;
        }
        let mut last = [f64::NAN; 2];
        for (row, &time) in sample.outcomes().time().iter().enumerate() {
            let arm = usize::from(sample.treatment().is_some_and(|arms| arms[row]));
            last[arm] = last[arm].max(time);
        }
        self.horizon.min(last[0]).min(last[1])
    }

    /// Wald's z for an estimate that is `distance` from its null value, negative for a benefit.
    fn z(estimand: &Estimand, distance: f64, se: f64) -> f64 {
        let z = wald_z(distance, se);
        estimand.benefit().map_or(z, |direction| direction.as_harm(z))
    }

    fn wald_p_value(&self, estimand: &Estimand, distance: f64, se: f64) -> Option<f64> {
        let has_side = estimand.benefit().is_some() || !self.alternative.needs_direction();
        let p_value = self.alternative.p_value(Self::z(estimand, distance, se));
        (has_side && !p_value.is_nan()).then_some(p_value)
    }

    /// The estimate of `no_effect`.
    fn test(
        &self,
        tested: &Tested,
        frame: &ModelFrame,
        answer: &Answer,
        fitted: &Fitted,
    ) -> Result<Estimate, Failure> {
        let found = |statistic, p_value| Estimate::new(NO_EFFECT.name, statistic).with_p_value(p_value);
        let none = |reason: &str| Estimate::unavailable(NO_EFFECT.name, reason);
        let position = |target: Target| {
            let is_it = |estimand: &Estimand| match (&estimand.target, &target) {
                (Target::Term(own), Target::Term(name)) => is_same_name(own, name),
                (own, _) => *own == target,
            };
            answer.estimands.iter().position(is_it).map(|at| at..at + 1)
        };
        let columns = match (tested, &fitted.scores) {
            (Tested::Scores, Some(scores)) => {
                let MaxCombo { z, p_value } = MaxCombo::of(scores, self.alternative)?;
                return Ok(found(z, p_value));
            }
            (Tested::Term(term), _) => frame.coding.places().nth(*term),
            (Tested::Column(name), _) => position(Target::Term(name.clone())),
            _ => position(Target::Difference),
        };
        let Some(columns) = columns else {
            return Ok(none("the tested level does not occur in the sample"));
        };
        let estimates = &answer.estimates[columns.clone()];
        let flag = estimates.iter().find_map(|estimate| estimate.flag.clone());
        let test = if let [estimate] = estimates {
            let (estimand, se) = (&answer.estimands[columns.start], estimate.se.unwrap_or(f64::NAN));
            let distance = estimate.estimate - self.null;
            let p_value = self.wald_p_value(estimand, distance, se);
            p_value.map(|p_value| found(Self::z(estimand, distance, se), p_value))
        } else if self.alternative != Alternative::TwoSided || self.null != 0.0 {
            return Ok(none("a term with several columns has no side or null value; name one of them as `test`"));
        } else {
            (answer.joint_test(columns)).map(|test| found(test.statistic, test.p_value))
        };
        let test = test.unwrap_or_else(|| none("the tested estimate has no standard error above 0"));
        Ok(Estimate {
            flag: flag.or(test.flag),
            ..test
        })
    }
}

impl Answer {
    /// The test of those of a regression's `columns` that have an estimate, if it has an answer.
    pub fn joint_test(&self, columns: Range<usize>) -> Option<JointTest> {
        let covariance = self.covariance.as_ref()?;
        let kept = Vec::from_iter(columns.filter(|&column| self.estimates[column].se.is_some()));
        let among = covariance.select_rows(&kept).select_columns(&kept);
        let mut whitened = Vec::from_iter(kept.iter().map(|&at| self.estimates[at].estimate));
        Cholesky::new(among).ok()?.whiten(&mut whitened);
        let statistic = whitened.iter().map(|z| z * z).sum();
        (!kept.is_empty()).then(|| JointTest {
            p_value: tails::chi_squared(statistic, kept.len()),
            freedom: kept.len(),
            statistic,
        })
    }
}

/// The term called `test` or, without that, the treatment if no other term uses it.
fn tested_term(test: Option<String>, terms: &[Term]) -> Result<Option<Tested>, OptionError> {
    let Some(name) = test else {
        let is_treatment = |term: &Term| match &term.parts[..] {
            [only] => term.label.as_ref().unwrap_or(&only.variable) == TREATMENT,
            _ => false,
        };
        let stands_alone = |&own: &usize| {
            let (sources, others) = (terms[own].sources(), terms.iter().enumerate());
            let mut others = others.filter(|(at, _)| *at != own).flat_map(|(_, term)| term.sources());
            !others.any(|source| sources.contains(&source))
        };
        return Ok(terms.iter().position(is_treatment).filter(stands_alone).map(Tested::Term));
    };
    if let Some(position) = terms.iter().position(|term| is_same_name(term.name(), &name)) {
        return Ok(Some(Tested::Term(position)));
    }
    // Levels are known only in a sample, so a name such as `stage=2` is checked by its variable.
    let has_such_levels = |term: &Term| {
        let mut parts = term.parts.iter();
        let is_factor = |expansion: &Expansion| matches!(expansion, Expansion::Factor | Expansion::AsItLooks);
        let stems = parts.by_ref().filter(|part| is_factor(&part.expansion)).map(|part| &part.variable);
        stems.chain(&term.label).any(|stem| name.contains(&format!("{stem}=")))
    };
    match terms.iter().any(has_such_levels) {
        true => Ok(Some(Tested::Column(name))),
        false => {
            let hint = suggest(&name, terms.iter().map(Term::name));
            Err(OptionError::new("test", format!("names `{name}`, which is no term; {hint}")))
        }
    }
}

fn null(given: &Given) -> Result<f64, OptionError> {
    let formula = match given.get("null") {
        None => return Ok(0.0),
        Some(Value::Formula(formula)) => Ok(formula.clone()),
        Some(value) => Formula::parse(value.text().unwrap_or(&value.to_string())),
    };
    let value = formula.and_then(|formula| formula.evaluate(&Frame::new(1)));
    let problem = match value {
        Ok(value) if value[0].is_finite() => return Ok(value[0]),
        Ok(_) => "must be a finite number".to_owned(),
        Err(error) => format!("must be a number, or a formula of numbers: {error}"),
    };
    Err(OptionError::new("null", problem))
}

/// Removes the standard errors of contrasts between clusters where there are no more clusters
/// than such contrasts and a mean: nothing then shows how clusters vary.
fn withhold_errors_without_replication(sample: &TrialSample, fitted: &mut Fitted) -> Result<(), Failure> {
    let clusters = Vec::from_iter(sample.clusters().into_iter().flat_map(|it| it.iter()));
    let is_shared = |value: &dyn Fn(usize) -> f64| {
        (clusters.iter()).all(|rows| rows.iter().all(|&row| value(row) == value(rows[0])))
    };
    let columns = sample.regressors().columns();
    let between = Vec::from_iter((0..columns.len()).filter(|&j| is_shared(&|row| columns[j][row])));
    if clusters.len() <= between.len() + 1 {
        for (at, (_, se)) in fitted.values.iter_mut().enumerate() {
            if clusters.len() == 1 || between.contains(&(at % columns.len())) {
                *se = f64::NAN;
            }
        }
    }
    let are_arms = |arms: &[bool]| clusters.len() <= 2 && is_shared(&|row| f64::from(arms[row]));
    if sample.treatment().is_some_and(are_arms) {
        fitted.values.iter_mut().for_each(|(_, se)| *se = f64::NAN);
        if fitted.scores.is_some() {
            return Err(Failure::new("a test needs more than one cluster in an arm"));
        }
    }
    Ok(())
}
