//! Survival and the restricted mean from interval-censored times, by Turnbull's estimate in each arm.
//!
//! The data do not say where in an innermost interval its mass lies, so it is spread evenly.

use survlab_core::Failure;
use survlab_core::sample::{Interval, TrialSample};

use super::{Estimator, Fitted, Form, Method, Question, RESTRICTED_MEAN, SURVIVAL, Variance};
use crate::frame::Response;
use crate::survival::{ByArm, Turnbull};

pub(super) const METHOD: Method = Method {
    name: "turnbull",
    version: 1,
    title: "Turnbull's curves",
    about: "Survival and the restricted mean at `horizon`, from each arm's interval-censored times.",
    response: Response::Intervals,
    form: Form::Curves,
    extra_roles: &[],
    abilities: &[],
    variance: Variance::Missing,
    quantities: &[RESTRICTED_MEAN, SURVIVAL],
    options: || &[],
    prepare: |_| Ok(Box::new(Nonparametric)),
};

struct Nonparametric;

impl Estimator for Nonparametric {
    fn fit(&self, sample: &TrialSample, question: &Question<'_>) -> Result<Fitted, Failure> {
        let (mut survival, mut mean, horizon) = ([1.0; 2], [question.horizon; 2], question.horizon);
        for (arm, own) in sample.arms().iter().enumerate() {
            let fit = Turnbull::fit(&own.intervals())?;
            // A ratio of two sums is exactly 0 or 1 where it should be; a test would magnify any rounding.
            let (mut gone, mut left_over) = (0.0, 0.0);
            for (&Interval { left, right }, mass) in fit.support.iter().zip(&fit.masses) {
                let end = right.min(horizon);
                let passed = match (right <= horizon, left < horizon) {
                    (true, _) => 1.0,
                    (false, true) if right.is_infinite() && !question.is_resample => {
                        return Err(Failure::new(ByArm::ENDS_EARLY));
                    }
                    (false, true) => (horizon - left) / (right - left),
                    (false, false) => 0.0,
                };
                gone += mass * passed;
                left_over += mass * (1.0 - passed);
                mean[arm] -= mass * passed * (horizon - left.midpoint(end));
            }
            survival[arm] = left_over / (gone + left_over);
        }
        Ok(Fitted::of_curves(question, |quantity| ByArm {
            value: match *quantity == SURVIVAL {
                true => survival,
                false => mean,
            },
            variance: [f64::NAN; 2],
            ..ByArm::default()
        }))
    }
}
