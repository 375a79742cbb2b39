//! The options that the methods of one form all have.

use survlab_core::formula::Formula;
use survlab_core::options::{Given, Key, Kind, OptionError, Value};
use survlab_core::{Frame, choice, keys, options};

options! {
    /// The options of every method.
    Resampling {
        /// The number of bootstrap resamples from which standard errors and tests come; 0 keeps the
        /// method's own. Clusters are resampled if there are any, or else subjects, or else rows.
        resamples: usize = 0 => Kind::RESAMPLES,
    }
}

options! {
    /// The options of a regression.
    RegressionOptions {
        /// The term that `no_effect` tests, or one level of it such as "stage=3"; by default `treatment`,
        /// if no other term uses it. A term of several columns gets a chi-squared test, which has no side.
        test: Option<String> = None,
        /// Whether to add regression-standardised (marginal) survival and restricted means at `horizon` or,
        /// with competing events, cumulative incidence and time lost. Each subject's curve is predicted
        /// under both arms, and the curves are averaged.
        standardise: bool = false,
    }
}

choice! {
    /// How a regression's term is tested.
    Statistic {
        /// Wald's test: the estimate divided by its standard error.
        Wald = "wald",
        /// The likelihood-ratio test against the model without the term.
        LikelihoodRatio = "likelihood-ratio",
    }
}

options! {
    /// The options of a regression that has a likelihood.
    LikelihoodOptions {
        /// The test that gives `no_effect`. For a single column the likelihood-ratio statistic is given as
        /// its signed root. That test cannot be used with weights, resamples or imputation, nor with
        /// clusters unless there is a frailty.
        statistic: Statistic = Statistic::Wald,
    }
}

options! {
    /// The options of a method that reads curves.
    Reach {
        /// The time at which this method estimates survival or incidence, and up to which restricted means
        /// run. By default it is the design's horizon or, in `fit`, the end of follow-up in the arm where
        /// that comes first.
        horizon: Option<f64> = None => Kind::POSITIVE,
        /// Whether to reduce the horizon, where needed, to the earliest of the last observed times of the
        /// arms and strata. The estimand `horizon` gives the one that was used.
        shorten_horizon: bool = false,
    }
}

options! {
    /// The options of a method that has estimates.
    Naming {
        /// A label added to each estimand's name after a colon, so that another endpoint has truths of its
        /// own: "pfs" gives `log_hr:treatment:pfs`.
        suffix: Option<String> = None,
    }
}

pub const NULL: &[Key] = keys![
    /// The value of the tested estimand under the null hypothesis. For example, "log(1.3)" with the
    /// alternative "benefit" tests non-inferiority of a hazard ratio.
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
