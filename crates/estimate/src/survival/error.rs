//! Why a Cox or AFT model has no fit.

use survlab_core::Failure;

use crate::maximiser::Unidentified;
use crate::standardised::Standardised;

/// Why a regression has no estimate.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RegressionError {
    /// No event has a positive weight.
    #[error("there are no events")]
    NoEvents,
    /// A weight is negative or not finite, or there is not one for each row.
    #[error("the model needs one finite weight of at least 0 for each row")]
    Weights,
    /// The AFT likelihood keeps rising as σ shrinks.
    #[error("the AFT scale heads to 0: too few distinct event times for this many terms")]
    ExactFit,
    /// The iterations ran out while an intercept or a scale was still moving.
    #[error("the fit did not converge")]
    NotConverged,
    /// A robust variance was asked for, but there is only one cluster.
    #[error("a robust standard error needs more than one cluster")]
    OneCluster,
    /// Weights for censoring cannot be worked out, for this reason.
    #[error("{0}")]
    Censoring(&'static str),
    /// One covariate is at fault: its position, its name and what is wrong.
    #[error("`{1}` {2}")]
    Covariate(usize, String, Fault),
}

/// What is wrong with a covariate of a regression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Fault {
    #[error("has a missing or infinite value")]
    NotFinite,
    #[error("is constant among the subjects at risk")]
    Constant,
    #[error("is constant, or collinear with the covariates before it")]
    Collinear,
    #[error("has a coefficient that heads to infinity, as when one group has no events")]
    Infinite,
    #[error("has a coefficient that was still moving: the fit did not converge")]
    StillMoving,
}

impl RegressionError {
    /// The position of the covariate at fault, if one is.
    pub fn position(&self) -> Option<usize> {
        match self {
            Self::Covariate(position, ..) => Some(*position),
            _ => None,
        }
    }

    /// Whether the error is that a coefficient heads to infinity.
    pub fn is_infinite(&self) -> bool {
        matches!(self, Self::Covariate(_, _, Fault::Infinite))
    }

    pub(super) fn blame(design: &Standardised, position: usize, fault: Fault) -> Self {
        Self::Covariate(position, design.names()[position].clone(), fault)
    }

    /// An error for each covariate of `design` that is `unidentified`; `None` if all are.
    pub(super) fn of_each(
        design: &Standardised,
        unidentified: &[Option<Unidentified>],
    ) -> Option<Vec<Self>> {
        let errors = Self::of_any(design, unidentified);
        (errors.len() < unidentified.len()).then_some(errors)
    }

    /// An error for each covariate of `design` that is `unidentified`, even if all are.
    pub(super) fn of_any(
        design: &Standardised,
        unidentified: &[Option<Unidentified>],
    ) -> Vec<Self> {
        let error = |(position, why): (usize, &Option<Unidentified>)| {
            let fault = match (*why)? {
                Unidentified::Aliased => Fault::Collinear,
                Unidentified::Infinite => Fault::Infinite,
            };
            Some(Self::blame(design, position, fault))
        };
        Vec::from_iter(unidentified.iter().enumerate().filter_map(error))
    }

    pub(super) fn check_finite(design: &Standardised) -> Result<(), Self> {
        let mut scalings = design.scalings().iter();
        let unusable = scalings.position(|it| !(it.centre.is_finite() && it.spread.is_normal()));
        unusable.map_or(Ok(()), |position| {
            Err(Self::blame(design, position, Fault::NotFinite))
        })
    }

    pub(super) fn check_weights(weights: &[f64], rows: usize) -> Result<(), Self> {
        let usable =
            weights.len() >= rows && weights.iter().all(|w| (0.0..f64::INFINITY).contains(w));
        usable.then_some(()).ok_or(Self::Weights)
    }
}

impl From<RegressionError> for Failure {
    fn from(error: RegressionError) -> Self {
        Self(error.to_string())
    }
}
