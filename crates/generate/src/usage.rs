//! The names of the distributions that design formulas may call, and how each is written.

/// Each distribution's name, the name of R's function for it, and its arguments.
const USAGE: [(&str, &str, &str); 18] = [
    ("normal", "rnorm", "(mean, sd) with sd ≥ 0"),
    ("uniform", "runif", "(min, max) with min ≤ max"),
    ("bernoulli", "rbern", "(p) with p from 0 to 1"),
    ("choice", "sample", "(a, b, ...) with at least one value"),
    (
        "categorical",
        "rmultinom",
        "(p1, p2, ...) with weights ≥ 0, not all 0",
    ),
    (
        "binomial",
        "rbinom",
        "(size, p) with a whole size ≥ 0, and p from 0 to 1",
    ),
    ("poisson", "rpois", "(mean) with mean ≥ 0"),
    ("gamma", "rgamma", "(shape, rate) with both finite and > 0"),
    ("beta", "rbeta", "(shape1, shape2) with both > 0"),
    ("exponential", "rexp", "(rate) with rate ≥ 0"),
    ("logistic", "rlogis", "(location, scale) with scale ≥ 0"),
    (
        "extreme_value",
        "rgumbel",
        "(location, scale) with scale ≥ 0",
    ),
    ("t", "rt", "(df) with df > 0"),
    ("lognormal", "rlnorm", "(meanlog, sdlog) with sdlog > 0"),
    ("weibull", "rweibull", "(shape, scale) with both > 0"),
    ("loglogistic", "rllogis", "(shape, scale) with both > 0"),
    ("gompertz", "rgompertz", "(shape, rate) with rate ≥ 0"),
    (
        "piecewise",
        "rpexp",
        "(rate, time, rate, ...) with rates ≥ 0 and rising times ≥ 0",
    ),
];

/// The name of every distribution.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    USAGE.iter().map(|(name, ..)| *name)
}

/// How to write the draw that we or R call `function`.
pub(crate) fn of(function: &str) -> String {
    let mut known = USAGE
        .iter()
        .filter(|it| it.0 == function || it.1 == function);
    known.next().map_or(String::new(), |(name, _, usage)| {
        format!("write {name}{usage}")
    })
}
