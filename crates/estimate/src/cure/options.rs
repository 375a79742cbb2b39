//! The choices in a fit of the cure model.

use super::{OriginMethod, Tail};

/// The most interior knots that a sieve may have.
pub const MOST_KNOTS: usize = 50;

/// How to fit the cure model.
#[derive(Clone, Debug, PartialEq)]
pub struct CureOptions {
    /// How an origin known only to an interval is treated.
    pub origin: OriginMethod,
    /// Whether some subjects may be cured. If not, the fit is a Cox model with a linear tail.
    pub cure: bool,
    /// The covariates of the odds of being susceptible; `None` for all of the sample's.
    pub incidence: Option<Vec<String>>,
    /// The covariates of the susceptible subjects' hazard; `None` for all of the sample's.
    pub latency: Option<Vec<String>>,
    /// What susceptible subjects' survival does after the last possible event.
    pub tail: Tail,
    /// The number of interior knots; `None` for ⌊n^(1/5)⌋.
    pub knots: Option<usize>,
    /// The least share of censored subjects who must be followed past the last events for
    /// the cure fraction to count as identified. With 0, follow-up is not checked at all.
    pub plateau: f64,
    /// Bootstrap resamples of subjects, each with its own origin distribution and knots.
    /// With 0, standard errors come from the information matrix.
    pub resamples: usize,
}

impl Default for CureOptions {
    fn default() -> Self {
        Self {
            origin: OriginMethod::default(),
            cure: true,
            incidence: None,
            latency: None,
            tail: Tail::default(),
            knots: None,
            plateau: 0.05,
            resamples: 0,
        }
    }
}

impl CureOptions {
    /// The first option that is out of range, and what it should be.
    pub fn problem(&self) -> Option<(&'static str, String)> {
        if self.knots.is_some_and(|knots| knots > MOST_KNOTS) {
            Some((
                "knots",
                format!("the sieve may have at most {MOST_KNOTS} knots"),
            ))
        } else if !(0.0..=1.0).contains(&self.plateau) {
            Some(("plateau", "the plateau is a share, from 0 to 1".into()))
        } else if self.resamples == 1 {
            Some(("resamples", "a bootstrap needs at least 2 resamples".into()))
        } else if !self.cure
            && self
                .incidence
                .as_ref()
                .is_some_and(|names| !names.is_empty())
        {
            Some((
                "incidence",
                "a model without cure has no incidence covariates".into(),
            ))
        } else {
            None
        }
    }
}
