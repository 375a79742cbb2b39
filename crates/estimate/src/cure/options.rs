//! The choices in a fit of the cure model.

use std::ops::Bound::Included;

use survlab_core::options::{Kind, OptionError, Options};

use super::sieve::Sieve;
use super::{OriginMethod, Tail};

/// The most interior knots of a sieve.
pub(super) const MOST_KNOTS: usize = 50;

survlab_core::options! {
    /// How to fit the cure model.
    CureOptions {
        /// How to treat an interval-censored origin. "sieve" sums the likelihood over Turnbull's
        /// estimate of its distribution; "midpoint" imputes the interval's midpoint, which
        /// attenuates hazard ratios.
        method: OriginMethod = OriginMethod::Turnbull,
        /// Whether to give all origins one distribution, even where the data show that it depends
        /// on the covariates.
        pool_origins: bool = false,
        /// Whether the model has a cure part. Without one it is a Cox model, whose cumulative
        /// hazard has a linear tail.
        cure: bool = true,
        /// The covariates of the incidence part, the odds of being susceptible; all covariates if
        /// unset.
        incidence: Option<Vec<String>> = None,
        /// The covariates of the latency part, the hazard of susceptible subjects; all covariates
        /// if unset.
        latency: Option<Vec<String>> = None,
        /// The survival of susceptible subjects after the last possible event. With "linear", their
        /// cumulative hazard continues in a straight line. With "zero", whoever is still free of
        /// the event is cured, and intervals cover too seldom if events in fact go on.
        tail: Tail = Tail::Linear,
        /// The number of interior knots of the baseline hazard. If unset, it is the fifth root of
        /// the number of rows, rounded down, and at least 3. With fewer, a falling hazard is more
        /// often mistaken for cure; with very many, a true cure is missed.
        knots: Option<usize> = None => Kind::Count(0, MOST_KNOTS as u64),
        /// The share of censored subjects who must be followed beyond the last events for a cure
        /// fraction to be reported. 0 turns off this check and the tests against the model with no
        /// cure part.
        plateau: f64 = 0.05 => Kind::Number(Included(0.0), Included(1.0)),
        /// The number of bootstrap resamples of subjects; with 0, standard errors come from the
        /// information matrix.
        resamples: usize = 0 => Kind::RESAMPLES,
    }
}

impl CureOptions {
    /// The number of interior knots for a sample of this many `subjects`.
    pub(super) fn interior_knots(&self, subjects: usize) -> usize {
        self.knots.unwrap_or(Sieve::default_knots(subjects))
    }

    /// Checks each option, and that they fit together.
    ///
    /// # Errors
    /// The first that does not.
    pub fn check_all(&self) -> Result<(), OptionError> {
        match !self.cure && self.incidence.iter().flatten().next().is_some() {
            true => Err(OptionError::new(
                "incidence",
                "has no use in a model without cure",
            )),
            false => self.check(),
        }
    }
}
