//! The baseline distribution of an event time, as a config writes it.

use survlab_core::Frame;

use crate::law::Law;
use crate::{DesignError, Term, usage};

/// A call such as `weibull(1.5, 10)`, whose arguments may differ between subjects.
#[derive(Clone, Debug, PartialEq)]
pub struct Baseline {
    key: String,
    name: &'static str,
    arguments: Vec<Term>,
}

impl Baseline {
    /// Reads a formula that is one call.
    ///
    /// # Errors
    /// If it is anything else.
    pub fn new(term: &Term) -> Result<Self, DesignError> {
        let call = term.formula.call().and_then(|(name, arguments)| {
            Some((Law::names().find(|&known| known == name)?, arguments))
        });
        let Some((name, arguments)) = call else {
            let message = "write one of exponential(rate), weibull(shape, scale), \
                gompertz(shape, rate), lognormal(meanlog, sdlog), loglogistic(shape, scale) and \
                piecewise(rate, time, rate, ...), with nothing around it";
            return Err(DesignError::new(&term.key, message));
        };
        let key = || term.key.clone();
        let arguments = arguments.into_iter().map(|formula| Term {
            key: key(),
            formula,
        });
        Ok(Self {
            key: key(),
            name,
            arguments: arguments.collect(),
        })
    }

    /// The formulas of the distribution's parameters.
    pub fn arguments(&self) -> &[Term] {
        &self.arguments
    }

    pub(crate) fn law(&self, subjects: &Frame) -> Result<Law, DesignError> {
        let one = Frame::new(1);
        let rows = |term: &Term| {
            if term.formula.names().next().is_some() {
                subjects
            } else {
                &one
            }
        };
        let arguments = self
            .arguments
            .iter()
            .map(|term| term.evaluate_any(rows(term)));
        let law = Law::new(self.name, arguments.collect::<Result<_, _>>()?);
        law.ok_or_else(|| DesignError::new(&self.key, usage::of(self.name)))
    }

    /// The shape, if this is one Weibull distribution: the only kind under which proportional
    /// hazards and proportional times are the same thing.
    pub fn weibull_shape(&self) -> Option<f64> {
        self.law(&Frame::new(1)).ok()?.weibull_shape()
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::LN_2;

    use super::*;

    fn law(text: &str) -> Result<Law, DesignError> {
        Baseline::new(&Term::parse("baseline", text).unwrap())?.law(&Frame::new(1))
    }

    #[test]
    fn cumulative_hazards_match_hand_algebra_and_invert() {
        for (text, at_two) in [
            ("exponential(log(2)/4)", LN_2 / 2.0),
            ("weibull(3, 4)", 0.125),
            ("gompertz(log(2), 1)", 3.0 / LN_2),
            ("gompertz(-log(2), 1)", 0.75 / LN_2),
            ("gompertz(0, 3)", 6.0),
            ("lognormal(log(2), 5)", LN_2),
            // −log(1 − Φ(1)), from R.
            ("lognormal(0, log(2))", 1.841_021_645_009_263_6),
            ("loglogistic(3, 2)", LN_2),
            ("piecewise(1, 0.5, 0, 1, 3, 4, 0.1)", 3.5),
            ("piecewise(9, 0, 1)", 2.0),
        ] {
            let law = law(text).unwrap();
            assert!(
                (law.cumulative_hazards(&[2.0])[0] - at_two).abs() < 1e-14,
                "{text}"
            );
            for time in [0.01, 0.4, 1.5, 2.0, 7.0] {
                let back = law.times_at(law.cumulative_hazards(&[time]))[0];
                assert!((back / time - 1.0).abs() < 1e-11, "{text} at {time}");
            }
        }
    }

    #[test]
    fn a_hazard_that_dies_out_leaves_some_without_an_event() {
        for text in ["gompertz(-1, 1)", "piecewise(1, 1, 0)", "exponential(0)"] {
            assert_eq!(law(text).unwrap().times_at(vec![1.5]), [f64::INFINITY]);
        }
    }

    #[test]
    fn anything_but_one_possible_call_is_answered_with_the_usage() {
        for text in [
            "0.1",
            "2*exponential(1)",
            "pmin(weibull(1.5, 10), 5)",
            "weibull(0, 1)",
            "exponential(1/0)",
            "piecewise(1, 2)",
            "piecewise(1, 2, 1, 1, 1)",
        ] {
            assert!(
                law(text).err().unwrap().message.starts_with("write "),
                "{text}"
            );
        }
    }
}
