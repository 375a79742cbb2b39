//! The MaxCombo test.

use survlab_core::options;
use survlab_core::options::{Given, Kind, OptionError, Options};

use super::log_rank::Weighted;
use super::{Ability, Estimator, Form, Method, Variance};
use crate::frame::{Response, Role};
use crate::survival::{LogRankWeights, Weighting};

pub(super) const METHOD: Method = Method {
    name: "maxcombo",
    version: 4,
    title: "MaxCombo test",
    about: "The most extreme of several weighted log-rank tests.",
    response: Response::RiskSets,
    form: Form::Test,
    extra_roles: &[Role::Entry, Role::Strata, Role::Weights],
    abilities: &[Ability::CensoringWeights],
    variance: Variance::Robust,
    quantities: &[],
    options: Combination::keys,
    prepare,
};

options! {
    /// The options of `maxcombo`.
    Combination {
        /// The Fleming–Harrington exponent ρ of each weighted log-rank test. Up to three tests may be
        /// listed, or four if every exponent is 0 or 1.
        rho: Vec<f64> = vec![0.0, 0.0, 1.0, 1.0] => Kind::List(&Kind::NOT_NEGATIVE),
        /// The Fleming–Harrington exponent γ of each weighted log-rank test, in the order of `rho`.
        gamma: Vec<f64> = vec![0.0, 1.0, 0.0, 1.0] => Kind::List(&Kind::NOT_NEGATIVE),
    }
}

fn prepare(given: &Given) -> Result<Box<dyn Estimator>, OptionError> {
    let Combination { rho, gamma } = Combination::read(given)?;
    // The four weights with powers of 0 and 1 span only three dimensions.
    let are_usual = rho
        .iter()
        .chain(&gamma)
        .all(|power| [0.0, 1.0].contains(power));
    let most = if are_usual { 4 } else { 3 };
    if rho.len() != gamma.len() || !(1..=most).contains(&rho.len()) {
        let problem =
            "and `gamma` must be given for each of up to three tests, or four if all are 0 or 1";
        return Err(OptionError::new("rho", problem));
    }
    let weighting = |(rho, gamma)| Weighting::FlemingHarrington(LogRankWeights { rho, gamma });
    Ok(Box::new(Weighted(
        rho.into_iter().zip(gamma).map(weighting).collect(),
    )))
}
