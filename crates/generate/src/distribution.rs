//! The distributions that design formulas may call.
//!
//! Each is a transform of one or two uniform numbers, so that the same code serves random
//! samples and the lattice, and gives the same bits on every CPU.

use std::f64::consts::TAU;

use libm::{cos, exp, expm1, log, log1p, pow};
use survlab_core::formula::Operand;
use survlab_core::normal;

/// Each name with how it is called.
const USAGE: [(&str, &str); 10] = [
    ("normal", "normal(mean, sd) with sd ≥ 0"),
    ("uniform", "uniform(min, max) with min ≤ max"),
    ("bernoulli", "bernoulli(p) with p from 0 to 1"),
    ("choice", "choice(a, b, ...) with at least one value"),
    ("exponential", "exponential(rate) with rate > 0"),
    ("logistic", "logistic(location, scale) with scale ≥ 0"),
    (
        "extreme_value",
        "extreme_value(location, scale) with scale ≥ 0",
    ),
    ("t", "t(df) with df > 0"),
    ("lognormal", "lognormal(meanlog, sdlog) with sdlog ≥ 0"),
    ("weibull", "weibull(shape, scale) with both > 0"),
];

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    USAGE.iter().map(|(name, _)| *name)
}

/// How to write the draw that R makes with `function`.
pub(crate) fn instead_of(function: &str) -> Option<&'static str> {
    const IN_R: [&str; USAGE.len()] = [
        "rnorm", "runif", "rbinom", "sample", "rexp", "rlogis", "rgumbel", "rt", "rlnorm",
        "rweibull",
    ];
    Some(USAGE[IN_R.iter().position(|name| *name == function)?].1)
}

/// One draw for each row. Parameters may differ between rows.
pub(crate) fn draw(
    name: &str,
    arguments: &[Operand<'_>],
    mut uniforms: impl FnMut() -> Vec<f64>,
) -> Result<Vec<f64>, String> {
    let u = uniforms();
    let exponential = |u: f64| -log1p(-u);
    let values = match (name, arguments) {
        ("normal", [mean, sd]) => located(u, mean, sd, normal::quantile),
        ("logistic", [location, scale]) => located(u, location, scale, |u| log(u / (1.0 - u))),
        ("extreme_value", [location, scale]) => {
            located(u, location, scale, |u| log(exponential(u)))
        }
        ("lognormal", [mean, sd]) => {
            located(u, mean, sd, normal::quantile).map(|logs| logs.into_iter().map(exp).collect())
        }
        ("uniform", [min, max]) => transform(u, |row, u| {
            let (min, max) = (min.at(row), max.at(row));
            (min <= max).then_some(min + (max - min) * u)
        }),
        ("bernoulli", [p]) => transform(u, |row, u| {
            let p = p.at(row);
            (0.0..=1.0).contains(&p).then_some(f64::from(u < p))
        }),
        ("choice", values) => transform(u, |row, u| {
            Some(values.get((u * values.len() as f64) as usize)?.at(row))
        }),
        ("exponential", [rate]) => transform(u, |row, u| {
            (rate.at(row) > 0.0).then(|| exponential(u) / rate.at(row))
        }),
        ("weibull", [shape, scale]) => transform(u, |row, u| {
            let (shape, scale) = (shape.at(row), scale.at(row));
            (shape > 0.0 && scale > 0.0).then(|| scale * pow(exponential(u), 1.0 / shape))
        }),
        ("t", [df]) => {
            // The polar form of the bivariate t (Bailey, 1994), which is exact for any df.
            let turn = uniforms();
            transform(u, |row, u| {
                let df = df.at(row);
                (df > 0.0).then(|| (df * expm1(-2.0 * log(u) / df)).sqrt() * cos(TAU * turn[row]))
            })
        }
        _ => None,
    };
    values.ok_or_else(|| {
        let usage = USAGE.iter().find(|(known, _)| *known == name);
        format!("write {}", usage.map_or(name, |(_, usage)| usage))
    })
}

/// Replaces each uniform by a draw; `None` if a row's parameters are impossible.
fn transform(mut u: Vec<f64>, draw: impl Fn(usize, f64) -> Option<f64>) -> Option<Vec<f64>> {
    for (row, value) in u.iter_mut().enumerate() {
        *value = draw(row, *value)?;
    }
    Some(u)
}

fn located(
    u: Vec<f64>,
    location: &Operand<'_>,
    scale: &Operand<'_>,
    standard: impl Fn(f64) -> f64,
) -> Option<Vec<f64>> {
    transform(u, |row, u| {
        (scale.at(row) >= 0.0).then(|| location.at(row) + scale.at(row) * standard(u))
    })
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{
        ContinuousCDF, Exp, Gumbel, LogNormal, Normal, StudentsT, Uniform, Weibull,
    };
    use survlab_core::{Frame, StreamKey};

    use crate::{Source, Term};

    const ROWS: usize = 20_000;

    fn sample(text: &str) -> Result<Vec<f64>, String> {
        let term = Term::parse("x", text).unwrap();
        let drawn = Source::random(StreamKey::new(1)).draw(&term, &Frame::new(ROWS));
        drawn.map_err(|error| error.message)
    }

    /// Kolmogorov's statistic passes 2.3/√n with probability 5e-5 when the law is right.
    fn follows(text: &str, cdf: impl Fn(f64) -> f64) -> bool {
        let mut values = sample(text).unwrap();
        values.sort_by(f64::total_cmp);
        let gap = |(rank, &x)| (cdf(x) - (rank as f64 + 0.5) / ROWS as f64).abs();
        let mut gaps = values.iter().enumerate().map(gap);
        gaps.all(|gap| gap < 2.3 / (ROWS as f64).sqrt())
    }

    #[test]
    fn continuous_draws_follow_independent_cdfs() {
        let law = Normal::new(1.0, 2.0).unwrap();
        assert!(follows("normal(1, 2)", |x| law.cdf(x)));
        assert!(!follows("normal(1, 2.3)", |x| law.cdf(x)));
        assert!(follows("normal(1, 1.2) + normal(0, 1.6)", |x| law.cdf(x)));
        let law = Uniform::new(-1.0, 3.0).unwrap();
        assert!(follows("uniform(-1, 3)", |x| law.cdf(x)));
        let law = Exp::new(2.0).unwrap();
        assert!(follows("exponential(2)", |x| law.cdf(x)));
        let law = StudentsT::new(0.0, 1.0, 2.5).unwrap();
        assert!(follows("t(2.5)", |x| law.cdf(x)));
        let law = LogNormal::new(0.5, 0.7).unwrap();
        assert!(follows("lognormal(0.5, 0.7)", |x| law.cdf(x)));
        let law = Weibull::new(1.5, 2.0).unwrap();
        assert!(follows("weibull(1.5, 2)", |x| law.cdf(x)));
        let maximum = Gumbel::new(-1.0, 2.0).unwrap();
        assert!(follows("extreme_value(1, 2)", |x| 1.0 - maximum.cdf(-x)));
        assert!(follows("logistic(1, 2)", |x| {
            0.5 + 0.5 * libm::tanh((x - 1.0) / 4.0)
        }));
    }

    #[test]
    fn discrete_draws_have_their_probabilities() {
        for (text, value, probability) in [
            ("bernoulli(0.3)", 1.0, 0.3),
            ("choice(4, 5, 6, 6)", 6.0, 0.5),
        ] {
            let hits = sample(text)
                .unwrap()
                .iter()
                .filter(|&&x| x == value)
                .count();
            // Four standard errors.
            assert!((hits as f64 / ROWS as f64 - probability).abs() < 0.0142);
        }
    }

    #[test]
    fn impossible_parameters_are_answered_with_the_usage() {
        let usage = "write normal(mean, sd) with sd ≥ 0";
        assert_eq!(sample("normal(0, -1)").unwrap_err(), usage);
        assert_eq!(sample("normal(0)").unwrap_err(), usage);
        for text in ["bernoulli(1.2)", "choice()", "uniform(1, 0)", "t(0)"] {
            assert!(sample(text).unwrap_err().starts_with("write "), "{text}");
        }
    }
}
