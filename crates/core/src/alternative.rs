//! The side on which a test rejects.

use crate::{choice, normal};

choice! {
    /// The alternative hypothesis of a test of 0, in R's words.
    #[derive(Default)]
    Alternative {
        /// Either side.
        #[default]
        TwoSided = "two-sided",
        /// Below 0.
        Less = "less",
        /// Above 0.
        Greater = "greater",
    }
}

impl Alternative {
    /// How far the standard normal statistic `z` lies on this side.
    pub fn towards(self, z: f64) -> f64 {
        match self {
            Self::TwoSided => z.abs(),
            Self::Less => -z,
            Self::Greater => z,
        }
    }

    /// The chance under the null hypothesis of a statistic at least `distance` [towards](Self::towards) it.
    pub fn tail(self, distance: f64) -> f64 {
        let sides = if self == Self::TwoSided { 2.0 } else { 1.0 };
        sides * normal::cdf(-distance)
    }

    /// The p-value of `z`.
    pub fn p_value(self, z: f64) -> f64 {
        self.tail(self.towards(z))
    }
}
