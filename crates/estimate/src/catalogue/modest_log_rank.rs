//! Magirr and Burman's modestly weighted log-rank test.

use survlab_core::options;
use survlab_core::options::{Given, Kind, OptionError, Options};

use super::log_rank::Weighted;
use super::{Ability, Estimator, Form, Method, Variance};
use crate::frame::{Response, Role};
use crate::survival::Weighting;

pub(super) const METHOD: Method = Method {
    name: "modest-log-rank",
    version: 4,
    title: "Modestly weighted log-rank test",
    about: "Magirr and Burman's modestly weighted log-rank test.",
    response: Response::RiskSets,
    form: Form::Test,
    extra_roles: &[Role::Entry, Role::Strata, Role::Weights],
    abilities: &[Ability::CensoringWeights],
    variance: Variance::Robust,
    quantities: &[],
    options: Modesty::keys,
    prepare,
};

options! {
    /// The options of `modest-log-rank`, which needs one of them.
    Modesty {
        /// The time from which the weights 1/S(t−) stop growing.
        t_star: Option<f64> = None => Kind::NOT_NEGATIVE,
        /// The survival from which the weights stop growing, in place of that time.
        s_star: Option<f64> = None => Kind::PROBABILITY,
    }
}

fn prepare(given: &Given) -> Result<Box<dyn Estimator>, OptionError> {
    let Modesty { t_star, s_star } = Modesty::read(given)?;
    let weighting = match (t_star, s_star) {
        (Some(time), None) => Weighting::ModestUntil(time),
        (None, Some(floor)) => Weighting::ModestAbove(floor),
        _ => {
            let problem = "or `s_star` must be set for `modest-log-rank`, but not both";
            return Err(OptionError::new("t_star", problem));
        }
    };
    Ok(Box::new(Weighted(vec![weighting])))
}
