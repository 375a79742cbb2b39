//! The methods, and the parts that they are made of.

use survlab_core::{Failure, choice};

use super::ConvergedOptions;

choice! {
    /// A way to fit a rule.
    Method {
        /// Logistic regression of the sign of the doubly robust score, weighted by its size.
        DrLogistic = "dr-logistic",
        /// The smoothed value of the doubly robust score.
        DrSmoothed = "dr-smoothed",
        /// The treatment terms of the outcome model.
        QLearning = "q-learning",
        /// Outcome weighted learning: the hinge loss, weighted by the pseudo-outcome.
        Owl = "owl",
        /// The highest quantile of survival.
        Quantile = "quantile",
        /// The supervised estimator of Li, Chen, Li and Zhou, run to convergence.
        Sup = "sup",
        /// Their semi-supervised estimator, run to convergence.
        Ss = "ss",
        /// The protocol that regenerates their supervised figures.
        PublishedSup = "published-sup",
        /// The protocol that regenerates their semi-supervised figures.
        PublishedSs = "published-ss",
        /// `published-sup` with the bandwidth of `published-ss`.
        BandwidthControl = "bandwidth-control",
    }
}

choice! {
    /// Each row's estimate of what treatment gains. π is the probability of the arm received.
    Score {
        /// (2A − 1) ΔY / {2π G(Y−)}.
        InverseWeighted = "ipw",
        /// (2A − 1) R / 2π, where the pseudo-outcome R is doubly robust to censoring.
        PseudoOutcome = "pseudo-outcome",
        /// m₁ − m₀ + (2A − 1)(R − m_A)/π, times e(1 − e) if the propensity e is estimated.
        DoublyRobust = "doubly-robust",
    }
}

choice! {
    /// How scores become a rule.
    Search {
        /// Weighted logistic regression of their signs.
        Logistic = "logistic",
        /// The weighted hinge loss, with a cross-validated ridge penalty.
        Hinge = "hinge",
        /// Ascent of the kernel-smoothed value.
        Smoothed = "smoothed",
        /// Global search of the value itself.
        Global = "global",
    }
}

choice! {
    /// How `ss` predicts the score of an unlabelled row.
    ImputationModel {
        /// Kernel regression on the rule's index.
        Kernel = "kernel",
        /// Least squares on the covariates.
        Linear = "linear",
    }
}

choice! {
    /// The working model of the censoring time.
    CensoringModel {
        /// One Kaplan–Meier curve for everyone.
        KaplanMeier = "km",
        /// A Kaplan–Meier curve for each arm.
        ByArm = "km-by-arm",
        /// Cox's model in (X, A, A·X).
        Cox = "cox",
    }
}

choice! {
    /// The working model of the event time, in (X, A, A·X).
    OutcomeModel {
        /// The lognormal accelerated failure time model.
        Aft = "aft",
        /// Cox's model.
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
        /// Nothing: the unlabelled rows are left out.
        LabelledOnly = "labelled-only",
    }
}

/// P(A = 1 | x).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Propensity {
    /// Estimated by logistic regression on the labelled rows.
    Logistic,
    /// The same known probability for everyone, as in a trial.
    Known(f64),
}

/// The settings of [`analyse`](super::analyse). The default is the default analysis of data.
#[derive(Clone, Debug, PartialEq)]
pub struct ItrOptions {
    /// The method.
    pub method: Method,
    /// τ: the outcome is min(T, τ). By default the 90th percentile of the labelled times.
    /// The methods of Li et al. fit their rule to uncut times unless this is set.
    pub horizon: Option<f64>,
    /// The probability of treatment.
    pub propensity: Propensity,
    /// The model of the censoring time.
    pub censoring_model: CensoringModel,
    /// The model of the event time.
    pub outcome_model: OutcomeModel,
    /// A score in place of the method's own.
    pub score: Option<Score>,
    /// A search in place of the method's own.
    pub search: Option<Search>,
    /// The imputation of `ss`.
    pub imputation: ImputationModel,
    /// By default the value takes labels to be missing at random, and the rule of `ss`
    /// takes them to be missing completely at random, as its authors do.
    pub labelling: Option<Labelling>,
    /// The starts and bandwidths of a smoothed search. Its own `resamples` is not used.
    pub smoothing: ConvergedOptions,
    /// The quantile that `quantile` maximises.
    pub level: f64,
    /// Folds for cross-fitting the value; 0 for no value.
    pub folds: usize,
    /// Resamples for standard errors; 0 for none.
    pub resamples: usize,
}

impl Default for ItrOptions {
    fn default() -> Self {
        Self {
            method: Method::DrLogistic,
            horizon: None,
            propensity: Propensity::Logistic,
            censoring_model: CensoringModel::KaplanMeier,
            outcome_model: OutcomeModel::Aft,
            score: None,
            search: None,
            imputation: ImputationModel::Kernel,
            labelling: None,
            smoothing: ConvergedOptions::default(),
            level: 0.5,
            folds: 5,
            resamples: 0,
        }
    }
}

impl Method {
    /// The score and the search that make up the method, if it is made of those.
    pub fn parts(self) -> Option<(Score, Search)> {
        match self {
            Self::DrLogistic => Some((Score::DoublyRobust, Search::Logistic)),
            Self::DrSmoothed => Some((Score::DoublyRobust, Search::Smoothed)),
            Self::Owl => Some((Score::PseudoOutcome, Search::Hinge)),
            Self::Sup | Self::Ss => Some((Score::InverseWeighted, Search::Smoothed)),
            _ => None,
        }
    }
}

impl ItrOptions {
    /// The method's parts, with any replacements.
    pub(super) fn parts(&self) -> Option<(Score, Search)> {
        let (score, search) = self.method.parts()?;
        Some((self.score.unwrap_or(score), self.search.unwrap_or(search)))
    }

    /// Checks the options alone, before any data are read.
    ///
    /// # Errors
    /// If a number is out of range, or the method has no use for an option that is set.
    pub fn check(&self) -> Result<(), Failure> {
        let inside = |p: f64| p > 0.0 && p < 1.0;
        let replaced = self.score.is_some() || self.search.is_some();
        let classifies = matches!(self.search, Some(Search::Logistic | Search::Hinge));
        let problem = if self.horizon.is_some_and(|t| !(t > 0.0 && t.is_finite())) {
            "`horizon` must be a positive time"
        } else if matches!(self.propensity, Propensity::Known(p) if !inside(p)) {
            "`propensity` must be strictly between 0 and 1"
        } else if !inside(self.level) {
            "`level` must be strictly between 0 and 1"
        } else if self.folds == 1 {
            "`folds` must be at least 2, or 0 for no value"
        } else if self.resamples == 1 {
            "`resamples` must be at least 2, or 0 for none"
        } else if replaced && self.method.parts().is_none() {
            "`score` and `search` apply only to dr-logistic, dr-smoothed, owl, sup and ss"
        } else if self.method == Method::Ss && classifies {
            "the `search` of ss must be smoothed or global"
        } else if self.method != Method::Ss && self.imputation != ImputationModel::Kernel {
            "`imputation` applies only to ss"
        } else {
            return Ok(());
        };
        Err(Failure::new(problem))
    }
}
