//! Two-arm trials and regressions with right censoring.

mod contrasts;
mod design;
mod regression;

pub(crate) use design::Trial;

use survlab_core::{Estimate, Fit, normal};

use crate::family::Method;

/// Every method's test of the treatment, so that one table compares their power.
const NO_EFFECT: &str = "no_effect";

fn methods() -> Vec<Method<Trial>> {
    vec![
        regression::cox(),
        regression::aft(),
        contrasts::kaplan_meier(),
        contrasts::log_rank(),
    ]
}

/// The test with the standard normal statistic `z`, which is negative when treatment does good.
fn no_effect(z: f64) -> Estimate {
    Estimate::new(NO_EFFECT, z).with_p_value(normal::two_sided_p(z))
}

fn fit(estimates: Vec<Estimate>) -> Fit {
    Fit {
        estimates,
        ..Fit::default()
    }
}
