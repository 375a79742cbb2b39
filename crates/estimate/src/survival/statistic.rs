//! An estimate together with what its standard error is made from.

use super::Influence;

/// One number that a sample gives, with each row's influence on it.
#[derive(Clone, Debug, PartialEq)]
pub struct Statistic {
    /// The estimate.
    pub value: f64,
    /// Each row's influence, which gives the [standard error](Influence::se).
    pub influence: Influence,
}
