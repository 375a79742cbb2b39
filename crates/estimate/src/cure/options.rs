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
        /// Whether an origin known only to an interval is summed over Turnbull's estimate, or
        /// imputed at its midpoint, which shrinks hazard ratios.
        method: OriginMethod = OriginMethod::Turnbull,
        /// Whether all origins have one distribution, even where the data show that it depends
        /// on the covariates.
        pool_origins: bool = false,
        /// Whether the model has a cure part. Without one it is a Cox model with a linear tail.
        cure: bool = true,
        /// The covariates of the odds of being susceptible; all if unset.
        incidence: Option<Vec<String>> = None,
        /// The covariates of the hazard; all if unset.
        latency: Option<Vec<String>> = None,
        /// Susceptible subjects' survival after the last possible event: from a cumulative hazard
        /// that continues in a straight line, or zero, so that whoever is still free of it is cured.
        tail: Tail = Tail::Linear,
        /// The spline's interior knots; if unset, the fifth root of the number of rows, rounded
        /// down, and at least 3.
        knots: Option<usize> = None => Kind::Count(0, MOST_KNOTS as u64),
        /// The share of censored subjects who must outlast the last events, to identify a cure;
        /// 0 turns off this check and the tests against the model with no cure part.
        plateau: f64 = 0.05 => Kind::Number(Included(0.0), Included(1.0)),
        /// Bootstrap resamples of subjects; with 0, standard errors come from the information matrix.
        resamples: usize = 0 => Kind::RESAMPLES,
    }
}

impl CureOptions {
    /// The sieve's interior knots for so many `subjects`.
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
