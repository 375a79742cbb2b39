//! The options that every learner has.

use survlab_core::options::{Given, Kind, OptionError, OptionType, Options, Value};
use survlab_core::{choice, options};

choice! {
    /// The working model of the censoring time.
    CensoringModel {
        /// Cox's model with penalised additive terms, and a baseline hazard for each arm.
        Additive = "additive",
        /// One Kaplan–Meier curve for everyone.
        KaplanMeier = "km",
        /// A Kaplan–Meier curve for each arm.
        ByArm = "km-by-arm",
        /// Cox's model in (X, A, A·X).
        Cox = "cox",
    }
}

choice! {
    /// The working model of the event time.
    OutcomeModel {
        /// Penalised additive terms in the lognormal model or Cox's, whichever fits better.
        /// An estimated propensity then has such terms too.
        Additive = "additive",
        /// The lognormal accelerated failure time model in (X, A, A·X).
        Aft = "aft",
        /// Cox's model in (X, A, A·X).
        Cox = "cox",
    }
}

choice! {
    /// What is assumed of which rows have labels.
    Labelling {
        /// Missing at random: rows are weighted by a logistic model of being labelled.
        Logistic = "logistic",
        /// Missing completely at random.
        Constant = "constant",
        /// No assumption: the unlabelled rows are left out.
        LabelledOnly = "labelled-only",
    }
}

/// The source of the propensity score, P(A = 1 | x).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Propensity {
    /// Estimated by logistic regression on the labelled rows.
    Logistic,
    /// One known probability of treatment for everyone, as in a trial.
    Known(f64),
}

impl OptionType for Propensity {
    const KIND: Kind = Kind::Either(&Kind::PROBABILITY, &Kind::Choice(&["logistic"]));

    fn from_value(value: &Value) -> Option<Self> {
        Some(f64::from_value(value).map_or(Self::Logistic, Self::Known))
    }

    fn to_value(&self) -> Option<Value> {
        Some(match self {
            Self::Logistic => Value::Text("logistic".into()),
            Self::Known(probability) => Value::Number(*probability),
        })
    }
}

/// One of the [`learners`](super::learners), with whatever options of its own are set.
#[derive(Clone, Debug, PartialEq)]
pub struct Method {
    /// The learner's name.
    pub name: String,
    /// Values for its [`keys`](super::LearnerEntry::keys).
    pub options: Given,
}

impl Method {
    /// The learner of this name, with its defaults.
    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            options: Given::new(),
        }
    }

    /// Sets an option, as in `Method::named("ss").with("imputation", "linear")`.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl ToString) -> Self {
        self.options
            .insert(key.to_owned(), Value::Text(value.to_string()));
        self
    }
}

impl OptionType for Method {
    const KIND: Kind = Kind::Text;

    fn from_value(value: &Value) -> Option<Self> {
        value.text().map(Self::named)
    }

    fn to_value(&self) -> Option<Value> {
        self.name.to_value()
    }
}

options! {
    /// The settings of [`analyse`](super::analyse).
    ItrOptions {
        /// The method that fits the rule.
        method: Method = Method::named("dr-logistic"),
        /// The probability of treatment, if a trial fixed it, or "logistic" to estimate it from the
        /// covariates and confounders. With three or more arms, a number must be each arm's equal
        /// share. A study that does not set it uses the design's, if that is a constant; the
        /// published protocol then assumes equal allocation.
        propensity: Propensity = Propensity::Logistic,
        /// The horizon τ of the restricted mean survival time. If unset, it is a study design's
        /// horizon, or else the 90th percentile of the observed times, or the end of an arm's
        /// follow-up if that is earlier and its last patient is censored.
        /// With `score = "ipw"`, times are truncated only if this option
        /// is set. The rule of q-learning does not depend on it.
        horizon: Option<f64> = None => Kind::POSITIVE,
        /// The working model of censoring: a penalised additive Cox model, one Kaplan–Meier curve,
        /// one for each arm, or a linear Cox model with treatment interactions. If unset, it is
        /// "additive", but "km" for the rules of q-learning, sup, ss and the published protocol.
        censoring_model: Option<CensoringModel> = None,
        /// The working model of the event time: a penalised additive model, or a linear lognormal
        /// AFT or Cox model with treatment interactions. If unset, it is "additive", but "aft" for
        /// the rules of q-learning, sup, ss and the published protocol.
        outcome_model: Option<OutcomeModel> = None,
        /// The assumption about which rows have an outcome: "logistic" for missing at random,
        /// "constant" for missing completely at random, or "labelled-only" to ignore the other
        /// rows. If unset, it is "logistic" for a value and "constant" for the rule of ss.
        labelling: Option<Labelling> = None,
        /// The number of folds for cross-fitting the rule's value; 0 for no value.
        folds: usize = 5 => Kind::Either(&Kind::Count(0, 0), &Kind::Count(2, 1000)),
        /// The number of splits into folds, over which the value is averaged. If unset, it is about
        /// 9000/n with five folds and two arms, from 1 to 20; in a study it is 1.
        splits: Option<usize> = None => Kind::Count(1, 1000),
        /// The number of resamples for the coefficients' standard errors: perturbations for the
        /// estimators of Li et al., and bootstrap samples otherwise. With 0, dr-logistic and
        /// q-learning use a formula.
        resamples: usize = 0 => Kind::RESAMPLES,
    }
}

/// The working models in force.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Models {
    pub censoring: CensoringModel,
    pub outcome: OutcomeModel,
}

impl Models {
    pub const ADDITIVE: Self = Self {
        censoring: CensoringModel::Additive,
        outcome: OutcomeModel::Additive,
    };
    /// The working models that define the published methods.
    pub const CLASSICAL: Self = Self {
        censoring: CensoringModel::KaplanMeier,
        outcome: OutcomeModel::Aft,
    };
}

impl ItrOptions {
    /// The working models that are set, and else the `usual` ones.
    pub(super) fn models(&self, usual: Models) -> Models {
        Models {
            censoring: self.censoring_model.unwrap_or(usual.censoring),
            outcome: self.outcome_model.unwrap_or(usual.outcome),
        }
    }

    /// The options for each pair among `arm_count` arms.
    ///
    /// # Errors
    /// If a stated propensity is not an equal share, to two decimals.
    pub fn within_pairs(&self, arm_count: u8) -> Result<Self, OptionError> {
        let share = 1.0 / f64::from(arm_count);
        match self.propensity {
            Propensity::Known(_) if arm_count == 2 => Ok(self.clone()),
            Propensity::Logistic => Ok(self.clone()),
            Propensity::Known(stated) if (stated - share).abs() < 0.0051 => Ok(Self {
                propensity: Propensity::Known(0.5),
                ..self.clone()
            }),
            Propensity::Known(_) => Err(OptionError::new(
                "propensity",
                format!(
                    "can only be {share:.3} with {arm_count} arms, for a trial that allocates \
                     equally; leave it out to estimate the probabilities"
                ),
            )),
        }
    }

    /// As [`Options::read`], with every other name taken for an option of the method.
    ///
    /// # Errors
    /// As `read`. The method's own options are checked by [`entry`](Self::entry).
    pub fn with_method(given: &Given) -> Result<Self, OptionError> {
        let mut options = Self::read(given)?;
        options.method.options.clone_from(given);
        options
            .method
            .options
            .retain(|name, _| Self::keys().iter().all(|key| key.name != name));
        Ok(options)
    }
}
