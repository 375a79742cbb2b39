//! The side on which a test rejects.

use crate::{choice, normal};

choice! {
    /// The way in which a treatment that does good moves an estimand.
    Direction {
        /// Benefit lowers the estimand, as it does a hazard ratio.
        Lower = "lower",
        /// Benefit raises the estimand, as it does a restricted mean.
        Higher = "higher",
    }
}

impl Direction {
    /// `value`, or its negative: whichever is below 0 when treatment does good.
    pub fn as_harm(self, value: f64) -> f64 {
        match self {
            Self::Lower => value,
            Self::Higher => -value,
        }
    }
}

choice! {
    /// The alternative hypothesis of a test. Its methods take a statistic that is negative when
    /// treatment does good, as [`Direction::as_harm`] makes it.
    #[derive(Default)]
    Alternative {
        /// Tests reject on either side.
        #[default]
        TwoSided = "two-sided",
        /// Tests reject for a later or rarer event: a hazard ratio below 1, a time ratio above 1, a
        /// longer restricted mean, a lower incidence, or a gain from a treatment rule.
        Benefit = "benefit",
        /// Tests reject for an earlier or more frequent event.
        Harm = "harm",
        /// Benefit for the estimands of the standard methods, and below 0 for any other estimand.
        Less = "less",
        /// Harm for the estimands of the standard methods, and above 0 for any other estimand.
        Greater = "greater",
    }
}

impl Alternative {
    /// Whether this alternative can be used only for an estimand whose direction of benefit is
    /// known.
    pub fn needs_direction(self) -> bool {
        matches!(self, Self::Benefit | Self::Harm)
    }

    /// How far the standard normal statistic `z` lies on this side.
    pub fn towards(self, z: f64) -> f64 {
        match self {
            Self::TwoSided => z.abs(),
            Self::Benefit | Self::Less => -z,
            Self::Harm | Self::Greater => z,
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

    /// The p-value on this side of a symmetric test, from its `two_sided` one and the sign of `z`.
    pub fn halve(self, two_sided: f64, z: f64) -> f64 {
        match self {
            Self::TwoSided => two_sided,
            _ if self.towards(z) > 0.0 => two_sided / 2.0,
            _ => 1.0 - two_sided / 2.0,
        }
    }
}
