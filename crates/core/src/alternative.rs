//! The side on which a test rejects.

use crate::{choice, normal};

choice! {
    /// The way in which a treatment that does good moves an estimand.
    Direction {
        /// Down, as it does a hazard ratio.
        Lower = "lower",
        /// Up, as it does a restricted mean.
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
        /// Either side.
        #[default]
        TwoSided = "two-sided",
        /// Treatment does good.
        Benefit = "benefit",
        /// Treatment does harm.
        Harm = "harm",
        /// Benefit for a treatment effect whose direction is known, and otherwise below 0.
        Less = "less",
        /// Harm for such an effect, and otherwise above 0.
        Greater = "greater",
    }
}

impl Alternative {
    /// Whether it means nothing for an estimand whose direction of benefit is unknown.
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
