//! A method with what all methods share: its horizon, its bootstrap, its intervals and its test.

use survlab_core::options::{Given, Key, OptionError, Options};
use survlab_core::sample::TrialSample;
use survlab_core::{Alternative, Estimate, Failure, StreamKey};

use super::bootstrap::with_bootstrap_variances;
use super::hypothesis::{Hypothesis, TREATMENT, Tested, tested_term, wald_p_value};
use super::shared_options::{NULL, Naming, Reach, Resampling, Testing, null};
use super::{
    Answer, Estimand, Estimator, Form, HORIZON, Method, NO_EFFECT, Quantity, Question, Scale,
    Target, clusters,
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
}

/// A method that is ready to fit samples of one layout.
pub struct Analysis {
    method: &'static Method,
    estimator: Box<dyn Estimator>,
    quantities: Vec<&'static Quantity>,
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
    pub fn new(
        method: &'static Method,
        given: &Given,
        layout: Layout<'_>,
    ) -> Result<Self, OptionError> {
        let (estimator, reach) = ((method.prepare)(given)?, Reach::read(given)?);
        let (resamples, horizon) = (
            Resampling::read(given)?.resamples,
            reach.horizon.or(layout.horizon),
        );
        let has_errors = resamples > 0 || !method.needs_resamples(false);
        let tested = match method.form {
            Form::Regression => tested_term(Testing::read(given)?.test, layout.terms)?,
            Form::Curves if horizon.is_none() => {
                let problem = format!(
                    "is missing: `{}` needs a `horizon` in the design, or one of its own",
                    method.name
                );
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
        let null = null(given)?;
        let hypothesis = tested.filter(|_| has_errors).map(|tested| Hypothesis {
            subject: match &tested {
                Tested::Term(position) => layout.terms[*position].name().to_owned(),
                Tested::Column(name) => name.clone(),
                Tested::Difference => format!("the difference in {}", method.quantities[0].label),
                Tested::Scores => "equal hazards".to_owned(),
            },
            alternative: layout.alternative,
            tested,
            null,
        });
        let analysis = Self {
            quantities: Vec::from_iter(method.quantities.iter().filter(|it| estimator.gives(it))),
            has_arms: layout.has_arms,
            alternative: layout.alternative,
            hypothesis,
            suffix: Naming::read(given)?.suffix,
            horizon: horizon.unwrap_or(f64::NAN),
            shortens_horizon: reach.shorten_horizon || horizon == Some(f64::INFINITY),
            method,
            estimator,
            resamples,
        };
        match null == 0.0 {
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
        (self.method.form == Form::Curves && !self.shortens_horizon).then_some(self.horizon)
    }

    /// All that it gives for a sample whose regressors are called `columns`.
    pub fn estimands(&self, columns: &[String]) -> Vec<Estimand> {
        let mut estimands = self.asked(columns);
        let horizon =
            (self.method.form == Form::Curves && self.shortens_horizon).then_some(&HORIZON);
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
        let quantities = || self.quantities.iter().copied();
        match self.method.form {
            Form::Regression => {
                let terms = || columns.iter().cloned().map(Target::Term);
                let (ratios, others): (Vec<&Quantity>, Vec<_>) =
                    quantities().partition(|quantity| quantity.scale == Scale::LogRatio);
                let coefficients = |ratio: &'static Quantity| terms().map(|term| ratio.of(term));
                let others = others.into_iter().map(|other| other.of(Target::Everyone));
                let coefficients = ratios.into_iter().flat_map(coefficients);
                coefficients.chain(others).collect()
            }
            _ if self.has_arms => {
                let levels = |it: &'static Quantity| {
                    [Target::Control, Target::Treated].map(|arm| it.of(arm))
                };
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
        let (estimands, horizon) = (
            self.estimands(sample.regressors().names()),
            self.horizon_of(sample),
        );
        let asked = estimands.partition_point(|it| self.quantities.contains(&it.quantity));
        let question = Question {
            estimands: &estimands[..asked],
            horizon,
            is_resample: false,
            needs_influence: false,
            needs_model: false,
        };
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
        let warning = clusters::review(sample, &mut fitted)?;

        let estimate = |(estimand, &(value, se)): (&Estimand, &(f64, f64))| {
            let estimate = estimand.estimate(value, se);
            Estimate {
                p_value: (estimand.null())
                    .and_then(|null| wald_p_value(self.alternative, estimand, value - null, se)),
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
            warning,
            covariance: fitted.covariance.take(),
            estimands,
            estimates,
            horizon: (method.form == Form::Curves).then_some(horizon),
        };
        let test = self
            .hypothesis
            .as_ref()
            .map(|hypothesis| hypothesis.test(frame, &answer, &fitted));
        answer.estimates.extend(test.transpose()?);
        Ok(answer)
    }

    fn horizon_of(&self, sample: &TrialSample) -> f64 {
        if !self.shortens_horizon || self.method.form != Form::Curves {
            return self.horizon;
        }
        let mut last = [f64::NAN; 2];
        for (row, &time) in sample.outcomes().time().iter().enumerate() {
            let arm = usize::from(sample.treatment().is_some_and(|arms| arms[row]));
            last[arm] = last[arm].max(time);
        }
        self.horizon.min(last[0]).min(last[1])
    }
}
