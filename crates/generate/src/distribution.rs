//! The distributions that design formulas may call.
//!
//! Each row's draw is a function of its own one or two uniform numbers, so that the same code
//! serves random samples and the lattice. Where a quantile function is cheap it is that function,
//! and otherwise the number seeds a sampler.

use std::f64::consts::TAU;

use libm::{cos, exp, expm1, log, pow};
use rand::{RngExt, SeedableRng};
use rand_distr::{Beta, Binomial, Distribution, Gamma, Poisson};
use survlab_core::formula::{Operand, Usage};
use survlab_core::vector::{all, exps, log_in_place, logs, normal_quantiles, update};

use crate::law::Law;
use crate::{Source, usage};

/// Counts with a larger mean are left to a sampler, since the search from 0 grows with it.
const LARGEST_SEARCHED: f64 = 60.0;

/// What each distribution is, in the names of its arguments.
const MEANINGS: [(&str, &str); 18] = [
    ("normal", "The normal distribution"),
    ("uniform", "The continuous uniform distribution"),
    ("bernoulli", "1 with probability p, and otherwise 0"),
    (
        "choice",
        "One of the arguments, each with equal probability",
    ),
    (
        "categorical",
        "1, 2, … with probabilities in proportion to the arguments",
    ),
    ("binomial", "The number of successes in `size` trials"),
    ("poisson", "The Poisson distribution"),
    (
        "gamma",
        "The gamma distribution with mean shape/rate, rounded to about 7 digits",
    ),
    ("beta", "The beta distribution, rounded to about 7 digits"),
    (
        "exponential",
        "An event time with the constant hazard `rate`",
    ),
    ("logistic", "The logistic distribution"),
    (
        "extreme_value",
        "location + scale·log E with E ~ Exp(1): the error of a Weibull model",
    ),
    ("t", "Student's t distribution"),
    ("lognormal", "An event time whose logarithm is normal"),
    (
        "weibull",
        "An event time with cumulative hazard (t/scale)^shape",
    ),
    (
        "loglogistic",
        "An event time with survival 1/(1 + (t/scale)^shape)",
    ),
    (
        "gompertz",
        "An event time with hazard rate·exp(shape·t). If shape < 0, some times are infinite",
    ),
    (
        "piecewise",
        "An event time whose hazard starts at the first rate, and changes at each time to the next",
    ),
];

impl Source {
    /// Every distribution that a design's formulas may draw from, for the reference.
    ///
    /// # Panics
    /// If a distribution has no meaning declared.
    pub fn distributions() -> Vec<Usage> {
        let describe = |name: &str| {
            let meaning = MEANINGS.iter().find(|(known, _)| *known == name);
            let (_, meaning) = meaning.unwrap_or_else(|| panic!("`{name}` has no meaning"));
            let usage = usage::of(name);
            let (_, rest) = usage.split_once('(').expect("a usage has arguments");
            let (arguments, limits) = rest.split_once(')').expect("a usage has arguments");
            let help = format!("{meaning}. Call it{limits}.");
            Usage::new([format!("{name}({arguments})")], help)
        };
        usage::names().map(describe).collect()
    }
}

/// One draw for each row. Parameters may differ between rows, and a missing one gives a missing
/// draw.
pub(crate) fn draw(
    name: &str,
    arguments: &[Operand<'_>],
    mut uniforms: impl FnMut() -> Vec<f64>,
) -> Result<Vec<f64>, String> {
    let rows = Rows {
        uniforms: uniforms(),
        arguments,
    };
    let values = match (name, arguments) {
        ("normal", [_, _]) => rows.located(normal_quantiles),
        ("logistic", [_, _]) => rows.located(|uniforms| {
            uniforms.iter_mut().for_each(|u| *u /= 1.0 - *u);
            logs(uniforms);
        }),
        ("extreme_value", [_, _]) => rows.located(|uniforms| {
            rising_exponentials(uniforms);
            logs(uniforms);
        }),
        ("lognormal", [_, _]) => rows.located(normal_quantiles).map(|mut values| {
            exps(&mut values);
            values
        }),
        ("uniform", [min, _]) => {
            let width = |min: f64, max: f64| max - min;
            let (mut values, widths) = (rows.uniforms, Operand::fold(arguments, width));
            update(&mut values, &widths, |u, width| width * u);
            update(&mut values, min.values(), |part, min| min + part);
            all(&widths, |it| it.is_nan() | (it >= 0.0)).then_some(values)
        }
        ("bernoulli", [p]) => {
            let (mut values, p) = (rows.uniforms, p.values());
            update(&mut values, p, |u, p| {
                if p.is_nan() { p } else { f64::from(u < p) }
            });
            all(p, |p| p.is_nan() | (0.0..=1.0).contains(&p)).then_some(values)
        }
        ("choice", values) => {
            rows.map(|row, u| Some(values.get((u * values.len() as f64) as usize)?.at(row)))
        }
        ("categorical", weights) => {
            rows.map(|row, u| category(weights.iter().map(|it| it.at(row)), u))
        }
        ("poisson", [mean]) => rows.map(|row, u| poisson(mean.at(row), u)),
        ("binomial", [size, p]) => rows.map(|row, u| binomial(size.at(row), p.at(row), u)),
        ("gamma", [shape, rate]) => rows.map(|row, u| match (shape.at(row), rate.at(row)) {
            (shape, rate) if rate > 0.0 && shape.is_finite() => {
                Some(sampled(Gamma::new(shape, 1.0).ok()?, u) / rate)
            }
            _ => None,
        }),
        ("beta", [a, b]) => rows.map(|row, u| {
            let (a, b) = (a.at(row), b.at(row));
            Some(sampled(
                Beta::new(a, b).ok().filter(|_| (a + b).is_finite())?,
                u,
            ))
        }),
        ("t", [df]) => {
            // The polar form of the bivariate t (Bailey, 1994), which is exact for any df.
            let turn = uniforms();
            rows.map(|row, u| {
                let df = df.at(row);
                (df > 0.0).then(|| (df * expm1(-2.0 * log(u) / df)).sqrt() * cos(TAU * turn[row]))
            })
        }
        _ => {
            let law = Law::new(
                name,
                arguments.iter().map(|it| it.values().to_vec()).collect(),
            );
            let mut levels = rows.uniforms;
            rising_exponentials(&mut levels);
            law.map(|law| law.times_at(levels))
        }
    };
    values.ok_or_else(|| usage::of(name))
}

/// −log u for each of some `uniforms`, which is an Exp(1) draw.
pub(crate) fn minus_logs(uniforms: &mut [f64]) {
    log_in_place(uniforms);
    update(uniforms, &[-1.0], |log, sign| sign * log);
}

/// −log(1 − u) for each of some `uniforms`: an Exp(1) draw that rises with its uniform.
pub(crate) fn rising_exponentials(uniforms: &mut [f64]) {
    update(uniforms, &[1.0], |u, one| one - u);
    minus_logs(uniforms);
}

struct Rows<'a> {
    uniforms: Vec<f64>,
    arguments: &'a [Operand<'a>],
}

impl Rows<'_> {
    /// Replaces each uniform by a draw; `None` if a row's parameters are impossible.
    fn map(mut self, draw: impl Fn(usize, f64) -> Option<f64>) -> Option<Vec<f64>> {
        for (row, value) in self.uniforms.iter_mut().enumerate() {
            let missing = || {
                self.arguments
                    .iter()
                    .map(|it| it.at(row))
                    .find(|it| it.is_nan())
            };
            *value = draw(row, *value).or_else(missing)?;
        }
        Some(self.uniforms)
    }

    /// The location plus the scale times the `standard` draws.
    fn located(self, standard: impl Fn(&mut [f64])) -> Option<Vec<f64>> {
        let [location, scale] = [0, 1].map(|it| self.arguments[it].values());
        let (mut values, row) = (self.uniforms, |at| {
            self.arguments.iter().map(move |it| it.at(at))
        });
        let is_possible = |at| self.arguments[1].at(at) >= 0.0 || row(at).any(f64::is_nan);
        if !all(scale, |it| it >= 0.0) && !(0..values.len()).all(is_possible) {
            return None;
        }
        standard(&mut values);
        update(&mut values, scale, |standard, scale| scale * standard);
        update(&mut values, location, |spread, location| location + spread);
        Some(values)
    }
}

/// 1, 2, … in proportion to the `weights`.
fn category(weights: impl Iterator<Item = f64> + Clone, u: f64) -> Option<f64> {
    let total: f64 = weights.clone().sum();
    // 1 − 0.9 − 0.1 is a little below 0.
    let is_possible =
        total > 0.0 && total.is_finite() && weights.clone().all(|it| it > -1e-12 * total);
    let mut left = u * total;
    let passed = weights.take_while(|weight| {
        left -= weight;
        left > 1e-15 * total
    });
    is_possible.then(|| 1.0 + passed.count() as f64)
}

fn poisson(mean: f64, u: f64) -> Option<f64> {
    match (0.0..=LARGEST_SEARCHED).contains(&mean) {
        true => Some(count(exp(-mean), |k| mean / (k + 1.0), u)),
        false => Some(seeded(u).sample(Poisson::new(mean).ok()?)),
    }
}

fn binomial(size: f64, p: f64, u: f64) -> Option<f64> {
    if !(size >= 0.0 && size.fract() == 0.0 && size < 1e15 && (0.0..=1.0).contains(&p)) {
        return None;
    }
    Some(match p {
        _ if p > 0.5 => size - binomial(size, 1.0 - p, 1.0 - u)?,
        _ if size * p > LARGEST_SEARCHED => {
            seeded(u).sample(Binomial::new(size as u64, p).ok()?) as f64
        }
        _ => count(
            pow(1.0 - p, size),
            |k| (size - k) / (k + 1.0) * p / (1.0 - p),
            u,
        )
        .min(size),
    })
}

/// The quantile at `u` of a count K, from `chance` = P(K = 0) and `ratio`(k) = P(K = k + 1)/P(K = k).
fn count(mut chance: f64, ratio: impl Fn(f64) -> f64, mut u: f64) -> f64 {
    let mut k = 0.0;
    while u > chance && chance > 0.0 {
        (u, chance, k) = (u - chance, chance * ratio(k), k + 1.0);
    }
    k
}

fn seeded(u: f64) -> rand_pcg::Pcg64Mcg {
    SeedableRng::seed_from_u64(u.to_bits())
}

/// The sampler may call the platform's `exp` and `ln`, whose last bit varies by CPU. Rounding to
/// the precision of an `f32` hides that.
fn sampled(law: impl Distribution<f64>, u: f64) -> f64 {
    const DROPPED: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    f64::from_bits((seeded(u).sample(law).to_bits() + (1 << (DROPPED - 1))) >> DROPPED << DROPPED)
}

#[cfg(test)]
pub(crate) mod tests {
    use statrs::distribution::{
        Beta, Binomial, ContinuousCDF, DiscreteCDF, Exp, Gamma, Gumbel, LogNormal, Normal, Poisson,
        StudentsT, Uniform, Weibull,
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
    pub fn follow(mut values: Vec<f64>, cdf: impl Fn(f64) -> f64) -> bool {
        values.sort_by(f64::total_cmp);
        let (rows, mut below) = (values.len() as f64, 0.0);
        values.chunk_by(|a, b| a == b).all(|tied| {
            below += tied.len() as f64;
            (cdf(tied[0]) - below / rows).abs() < 2.3 / rows.sqrt()
        })
    }

    fn follows(text: &str, cdf: impl Fn(f64) -> f64) -> bool {
        follow(sample(text).unwrap(), cdf)
    }

    #[test]
    fn a_power_of_a_drawn_value_is_exact_where_it_can_be() {
        let mut roots = sample("choice(0, 0.01, 2.25, 1e6)^0.5 + choice(1, 27)^(1/3)*1e4").unwrap();
        roots.sort_by(f64::total_cmp);
        roots.dedup();
        assert_eq!(
            roots,
            [1e4, 3e4]
                .map(|it| [0.0, 0.1, 1.5, 1e3].map(|root| it + root))
                .concat()
        );
        assert!(sample("bernoulli(0.7*exp(log(1/0.7)*bernoulli(0.5)))").is_ok());
        let law = Weibull::new(1.4, 1.0).unwrap();
        assert!(follows("(-log(uniform(0, 1)))^(1/1.4)", |t| law.cdf(t)));
    }

    #[test]
    fn gamma_beta_and_survival_draws_follow_independent_cdfs() {
        for (shape, other) in [
            (0.05, 0.7),
            (0.8, 0.8),
            (1.0, 3.0),
            (4.0, 2.0),
            (900.0, 30.0),
        ] {
            let law = Gamma::new(shape, other).unwrap();
            assert!(
                follows(&format!("gamma({shape}, {other})"), |x| law.cdf(x)),
                "{shape}"
            );
            let law = Beta::new(shape, other).unwrap();
            assert!(
                follows(&format!("beta({shape}, {other})"), |x| law.cdf(x)),
                "{shape}"
            );
        }
        let unit = Exp::new(1.0).unwrap();
        assert!(follows("gompertz(0.2, 0.5)", |t| unit
            .cdf(2.5 * libm::expm1(0.2 * t))));
        assert!(follows("piecewise(0.1, 3, 1)", |t| unit
            .cdf(0.1 * t + 0.9 * (t - 3.0).max(0.0))));
        assert!(follows("loglogistic(2, 3)", |t| t * t / (9.0 + t * t)));
    }

    #[test]
    fn counts_follow_independent_cdfs_on_both_sides_of_the_change_of_sampler() {
        for mean in [0.3, 7.0, 59.0, 61.0, 5000.0] {
            let law = Poisson::new(mean).unwrap();
            assert!(
                follows(&format!("poisson({mean})"), |k| law.cdf(k as u64)),
                "{mean}"
            );
            assert!(!follows(&format!("poisson({mean}*1.2)"), |k| law.cdf(k as u64)));
        }
        for (size, p) in [
            (1, 0.3),
            (12, 0.9),
            (100, 0.5),
            (1000, 0.3),
            (5, 1.0),
            (0, 0.5),
        ] {
            let law = Binomial::new(p, size).unwrap();
            assert!(
                follows(&format!("binomial({size}, {p})"), |k| law.cdf(k as u64)),
                "{size}"
            );
        }
        assert!(follows("categorical(2, 0, 5, 3)", |k| [
            0.2,
            f64::NAN,
            0.7,
            1.0
        ][k as usize - 1]));
    }

    #[test]
    fn a_missing_parameter_gives_a_missing_draw() {
        for name in crate::usage::names().filter(|&name| name != "choice") {
            let one = ["bernoulli", "poisson", "exponential", "t", "piecewise"].contains(&name);
            let text = format!("is.na({name}({}))", if one { "NA" } else { "1, NA" });
            assert_eq!(sample(&text).unwrap()[0], 1.0, "{name}");
        }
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
