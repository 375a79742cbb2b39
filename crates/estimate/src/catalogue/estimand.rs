//! What a method estimates: a quantity with its scale and direction, and the term or arm that it refers to.

use survlab_core::{Direction, Estimate, normal, student};

/// The scale of a quantity, which decides how its intervals are formed and how it is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// The logarithm of a ratio, for one unit of a term.
    LogRatio,
    /// A probability. One group's interval is symmetric in log(−log p).
    Probability,
    /// A length of time.
    Time,
    /// A difference between the arms, which is 0 if there is no effect.
    Contrast,
    /// A number that cannot be negative. Its interval is symmetric in its logarithm.
    Positive,
    /// The statistic of a test.
    Statistic,
}

/// A kind of thing that methods estimate. A method may declare one of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quantity {
    /// The prefix of the names of the quantity's estimands, such as `log_hr`.
    pub name: &'static str,
    /// The quantity's name in a sentence; for a log ratio, the name of the ratio.
    pub label: &'static str,
    /// The scale on which the quantity's intervals are formed.
    pub scale: Scale,
    /// The direction in which the quantity moves when events come later, if it has one.
    pub benefit: Option<Direction>,
}

/// The log hazard ratio.
pub const LOG_HAZARD_RATIO: Quantity = Quantity {
    name: "log_hr",
    label: "hazard ratio",
    scale: Scale::LogRatio,
    benefit: Some(Direction::Lower),
};

/// The log time ratio of an accelerated failure time model.
pub const LOG_TIME_RATIO: Quantity = Quantity {
    name: "log_time_ratio",
    label: "time ratio",
    scale: Scale::LogRatio,
    benefit: Some(Direction::Higher),
};

/// The probability of survival beyond the horizon, P(T > τ).
pub const SURVIVAL: Quantity = Quantity {
    name: "survival",
    label: "survival",
    scale: Scale::Probability,
    benefit: Some(Direction::Higher),
};

/// The restricted mean survival time, the mean of min(T, τ).
pub const RESTRICTED_MEAN: Quantity = Quantity {
    name: "rmst",
    label: "restricted mean survival time",
    scale: Scale::Time,
    benefit: Some(Direction::Higher),
};

/// The cumulative incidence of the event of interest by τ.
pub const INCIDENCE: Quantity = Quantity {
    name: "incidence",
    label: "cumulative incidence",
    scale: Scale::Probability,
    benefit: Some(Direction::Lower),
};

/// The mean time lost to the event of interest by τ.
pub const TIME_LOST: Quantity = Quantity {
    name: "rmtl",
    label: "restricted mean time lost",
    scale: Scale::Time,
    benefit: Some(Direction::Lower),
};

/// The τ that a method used, where it may shorten it.
pub const HORIZON: Quantity = Quantity {
    name: "horizon",
    label: "horizon",
    scale: Scale::Time,
    benefit: None,
};

/// Every method's test of the treatment, so that one table compares their power.
pub const NO_EFFECT: Quantity = Quantity {
    name: "no_effect",
    label: "test of no effect",
    scale: Scale::Statistic,
    benefit: Some(Direction::Lower),
};

/// The term, arm or contrast that an estimand refers to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// The regression's column with this name.
    Term(String),
    /// The treated arm minus the control arm.
    Difference,
    /// The control arm.
    Control,
    /// The treated arm.
    Treated,
    /// The whole of a sample that has no arms.
    Everyone,
}

/// A quantity for one term, arm or contrast.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Estimand {
    /// The quantity that is estimated.
    pub quantity: &'static Quantity,
    /// The term, arm or contrast that the quantity refers to.
    pub target: Target,
}

impl Quantity {
    /// The estimand of this quantity for `target`.
    pub fn of(&'static self, target: Target) -> Estimand {
        Estimand {
            quantity: self,
            target,
        }
    }

    /// Whether the quantity is read from a curve at a horizon.
    pub fn is_of_a_curve(&self) -> bool {
        [SURVIVAL, RESTRICTED_MEAN, INCIDENCE, TIME_LOST].contains(self)
    }

    /// The inverse of [`Estimand::name`], which passes over a suffix.
    pub(super) fn estimand_named(&'static self, name: &str) -> Option<Estimand> {
        let rest = name.strip_prefix(self.name)?;
        let (ending, detail) = rest.split_once(':').unwrap_or((rest, ""));
        let target = match (self.scale, ending, detail.split(':').next()) {
            (Scale::Statistic, ..) => rest.is_empty().then_some(Target::Everyone)?,
            (Scale::LogRatio, "", _) => Target::Term(detail.into()),
            (_, "_difference", _) => Target::Difference,
            (_, "", Some("control")) => Target::Control,
            (_, "", Some("treated")) => Target::Treated,
            (_, "", _) => Target::Everyone,
            _ => return None,
        };
        Some(self.of(target))
    }
}

impl Estimand {
    /// The estimand's name in results, such as `log_hr:age` or `rmst_difference`.
    pub fn name(&self) -> String {
        let [mark, detail] = match &self.target {
            Target::Term(name) => [":", name],
            Target::Difference => ["_", "difference"],
            Target::Control => [":", "control"],
            Target::Treated => [":", "treated"],
            Target::Everyone => ["", ""],
        };
        [self.quantity.name, mark, detail].concat()
    }

    /// The estimand's value under no effect; `None` for one group's level, which has no such value.
    pub fn null(&self) -> Option<f64> {
        let is_contrast = matches!(self.target, Target::Term(_) | Target::Difference);
        let has_null = matches!(
            self.quantity.scale,
            Scale::LogRatio | Scale::Contrast | Scale::Statistic
        );
        (is_contrast || has_null).then_some(0.0)
    }

    /// The side of the [null value](Self::null) on which events come later.
    pub fn benefit(&self) -> Option<Direction> {
        self.null().and(self.quantity.benefit)
    }

    /// As [`estimate`](Self::estimate), with Student's interval if `freedom` is finite.
    pub fn estimate_with_freedom(&self, value: f64, se: f64, freedom: f64) -> Estimate {
        if !(freedom.is_finite() && se.is_finite()) {
            return self.estimate(value, se);
        }
        Estimate {
            se: Some(se),
            ..self.estimate(
                value,
                se * student::critical_value(0.05, freedom) / normal::Z_95,
            )
        }
    }

    /// The estimate `value`, with a 95% interval on the quantity's scale unless `se` is NaN.
    pub fn estimate(&self, value: f64, se: f64) -> Estimate {
        let wald = Estimate::new(self.name(), value).with_se(se);
        if self.quantity.scale == Scale::Positive && self.null().is_none() && se > 0.0 {
            let factor = libm::exp(normal::Z_95 * se / value);
            return match value > 0.0 {
                true => wald.with_interval(value / factor, value * factor),
                false => wald.with_interval(0.0, normal::Z_95 * se),
            };
        }
        let is_probability = self.quantity.scale == Scale::Probability && self.null().is_none();
        if !(is_probability && se > 0.0 && 0.0 < value && value < 1.0) {
            return wald;
        }
        let power = libm::exp(-normal::Z_95 * se / (value * libm::log(value)));
        wald.with_interval(libm::pow(value, power), libm::pow(value, 1.0 / power))
    }
}

/// Whether two estimand names are equal, ignoring spaces, since a term's name is its formula.
pub fn is_same_name(first: &str, second: &str) -> bool {
    // Each fit looks its truths up by name, and most other names end differently.
    if first.trim_ascii_end().as_bytes().last() != second.trim_ascii_end().as_bytes().last() {
        return false;
    }
    let [first, second] = [first, second].map(|name| name.bytes().filter(|&byte| byte != b' '));
    first.eq(second)
}

#[cfg(test)]
mod tests {
    use super::super::{METHODS, estimand};
    use super::*;

    #[test]
    fn every_estimand_is_known_by_its_name() {
        for quantity in METHODS.iter().flat_map(|method| method.quantities) {
            let targets = match quantity.scale {
                Scale::LogRatio => vec![Target::Term("treatment*stage=2".into())],
                _ => vec![
                    Target::Difference,
                    Target::Control,
                    Target::Treated,
                    Target::Everyone,
                ],
            };
            for own in targets.into_iter().map(|target| quantity.of(target)) {
                assert_eq!(estimand(&own.name()).as_ref(), Some(&own));
                let with_suffix = estimand(&format!("{}:pfs", own.name())).unwrap();
                assert_eq!(with_suffix.benefit(), own.benefit());
            }
        }
        assert_eq!(
            [estimand("survival_gain"), estimand("log_hrs")],
            [None, None]
        );
    }
}
