//! The options that the methods of one form all have.

use survlab_core::formula::Formula;
use survlab_core::options::{Given, Key, Kind, OptionError, Value};
use survlab_core::{Frame, choice, keys, options};

options! {
    /// The options of every method.
    Resampling {
        /// Bootstrap resamples, of clusters if there are any, from which the standard errors come.
        resamples: usize = 0 => Kind::RESAMPLES,
    }
}

options! {
    /// The options of a regression.
    RegressionOptions {
        /// The term whose test is `no_effect`; by default `treatment`.
        test: Option<String> = None,
        /// Whether to add survival and the restricted mean at `horizon` (with competing events, the
        /// risk and the time lost), averaged over the sample with everyone in each arm.
        standardise: bool = false,
    }
}

choice! {
    /// How a regression's term is tested.
    Statistic {
        /// By its estimate over its standard error.
        Wald = "wald",
        /// By the fall in the log-likelihood when it is left out.
        LikelihoodRatio = "likelihood-ratio",
    }
}

options! {
    /// The options of a regression that has a likelihood.
    LikelihoodOptions {
        /// The statistic of `no_effect`.
        statistic: Statistic = Statistic::Wald,
    }
}

options! {
    /// The options of a method that reads curves.
    Reach {
        /// The time at which this method reads its curves; by default the design's or, in `fit`, the
        /// end of follow-up.
        horizon: Option<f64> = None => Kind::POSITIVE,
        /// Whether the horizon is brought forward to the earliest of the arms' last observed times.
        shorten_horizon: bool = false,
    }
}

options! {
    /// The options of a method that has estimates.
    Naming {
        /// Added to each estimand's name after a colon, so that another endpoint has truths of its own.
        suffix: Option<String> = None,
    }
}

pub const NULL: &[Key] = keys![
    /// The tested estimate's value under the null hypothesis, such as "log(1.3)" for non-inferiority.
    Key::new("null", Kind::Formula).default("0"),
];

/// The value of the option `null`.
pub fn null(given: &Given) -> Result<f64, OptionError> {
    let formula = match given.get("null") {
        None => return Ok(0.0),
        Some(Value::Formula(formula)) => Ok(formula.clone()),
        Some(value) => Formula::parse(value.text().unwrap_or(&value.to_string())),
    };
    let value = formula.and_then(|formula| formula.evaluate(&Frame::new(1)));
    let problem = match value {
        Ok(value) if value[0].is_finite() => return Ok(value[0]),
        Ok(_) => "must be a finite number".to_owned(),
        Err(error) => format!("must be a number, or a formula of numbers: {error}"),
    };
    Err(OptionError::new("null", problem))
}
