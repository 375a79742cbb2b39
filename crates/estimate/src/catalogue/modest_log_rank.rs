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
    /// The options of `modest-log-rank`. Exactly one of the two must be set.
    Modesty {
        /// The time t* after which the weights stop growing: they are 1/max(S(t−), S(t*)), where S is the
        /// pooled Kaplan–Meier curve. Set this or `s_star`.
        t_star: Option<f64> = None => Kind::NOT_NEGATIVE,
        /// The survival probability s* below which the weights stop growing: they are 1/max(S(t−), s*). Set
        /// this or `t_star`.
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
