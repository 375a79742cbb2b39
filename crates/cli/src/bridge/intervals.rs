//! `confint` at any level.

use serde::Deserialize;
use serde_json::{Value, json};
use survlab_core::{normal, student};

use crate::error::Error;

/// An interval counts as a Wald interval if its limits are within this share of its width of the
/// Wald limits.
const TOLERANCE: f64 = 1e-8;

/// A function of the estimate, its derivative, and its inverse.
type Scale = [fn(f64) -> f64; 3];

/// The scales on which the estimators make Wald intervals: the estimate's own, the logarithm, the
/// log-log of a survival probability, and the logit.
const SCALES: [Scale; 4] = [
    [|x| x, |_| 1.0, |y| y],
    [libm::log, |x| 1.0 / x, libm::exp],
    [
        |x| -libm::log(-libm::log(x)),
        |x| -1.0 / (x * libm::log(x)),
        |y| libm::exp(-libm::exp(-y)),
    ],
    [
        |x| libm::log(x / (1.0 - x)),
        |x| 1.0 / (x * (1.0 - x)),
        |y| 1.0 / (1.0 + libm::exp(-y)),
    ],
];

#[derive(Deserialize)]
pub struct IntervalCall {
    rows: Vec<Row>,
    level: Value,
}

/// An estimate with its 95% interval.
#[derive(Deserialize)]
struct Row {
    name: String,
    estimate: Option<f64>,
    se: Option<f64>,
    lower: Option<f64>,
    upper: Option<f64>,
    /// The degrees of freedom, if the interval is a t interval.
    df: Option<f64>,
}

pub fn at_level(call: &IntervalCall) -> Result<Value, Error> {
    let level = call.level.as_f64().filter(|&p| 0.0 < p && p < 1.0);
    let level = level.ok_or(Error::Input("`level` must be between 0 and 1".into()))?;
    let ends = call.rows.iter().map(|row| row.interval(level));
    let (lower, upper): (Vec<f64>, Vec<f64>) = ends.collect::<Result<_, _>>()?;
    Ok(json!({ "lower": lower, "upper": upper }))
}

impl Row {
    /// The interval at `level`, computed on the scale that reproduces the row's 95% interval.
    fn interval(&self, level: f64) -> Result<(f64, f64), Error> {
        let (Some(estimate), Some(lower), Some(upper)) = (self.estimate, self.lower, self.upper)
        else {
            return Ok((f64::NAN, f64::NAN));
        };
        let wald = |[forward, slope, back]: Scale, level: f64| {
            let z = match self.df {
                Some(freedom) => student::critical_value(1.0 - level, freedom),
                None => normal::quantile(0.5 + level / 2.0),
            };
            let reach = z * self.se.unwrap_or(f64::NAN) * slope(estimate);
            let centre = forward(estimate);
            (back(centre - reach), back(centre + reach))
        };
        let is_its_own = |scale: &Scale| {
            let ends = wald(*scale, 0.95);
            (ends.0 - lower).abs() + (ends.1 - upper).abs() <= TOLERANCE * (upper - lower)
        };
        let scale = SCALES.into_iter().find(is_its_own).ok_or_else(|| {
            Error::Input(format!(
                "the interval of `{}` is not a Wald interval, so it is known only \
                 at the level 0.95",
                self.name
            ))
        })?;
        Ok(wald(scale, level))
    }
}
