//! The Monte Carlo errors of the medians, the ratios and the measures of error and width.

use survlab_core::stats::{mean, sd};
use survlab_core::summary::Measure::{self, *};
use survlab_core::summary::Status;
use survlab_core::{StreamKey, normal};

use crate::performance::{Measured, Records, Role};

const MEASURES: [Measure; 9] = [
    Median,
    MedianBias,
    Rmse,
    Mae,
    IntervalWidth,
    Ratio,
    MedianRatio,
    RatioLower,
    RatioUpper,
];

/// Estimates of the truth 0.5, with intervals of these half-widths.
fn records(estimates: Vec<f64>, halves: &[f64]) -> Records {
    let mut records = Records::blank(estimates.len());
    let ends = |side: f64| {
        estimates
            .iter()
            .zip(halves)
            .map(|(b, half)| b + side * half)
            .collect()
    };
    (records.lower, records.upper) = (ends(-1.0), ends(1.0));
    records.truth.fill(0.5);
    records.status.fill(Status::Ok);
    records.estimate = estimates;
    records
}

#[test]
fn four_estimates_give_the_values_by_hand() {
    let records = records(vec![3.5, 0.5, -0.5, 1.5], &[1.0, 2.0, 3.0, 6.0]);
    let measured = Measured::new(&records, Role::Effect, 0.05);
    let [ratio, median, lower, upper] = [1.25, 1.0, -1.75, 4.25].map(libm::exp);
    let expected = [
        1.0,
        0.5,
        2.75_f64.sqrt(),
        1.25,
        6.0,
        ratio,
        median,
        lower,
        upper,
    ];
    for (measure, expected) in MEASURES.into_iter().zip(expected) {
        let value = measured.figure(measure, &[true; 4], None).value.unwrap();
        assert!((value - expected).abs() < 1e-12, "{measure:?}: {value}");
    }
}

/// The spread of 600 studies is known to 3%, so 12% is four standard errors.
#[test]
fn each_monte_carlo_error_is_the_spread_of_its_figure_over_seeds() {
    const REPLICATIONS: usize = 400;
    let shapes: [fn(f64) -> f64; 2] = [|z| 0.6 + 0.3 * z, |z| 0.3 * libm::exp(0.5 * z)];
    for shape in shapes {
        let study = |seed: u64| {
            let draws = |label: &str| StreamKey::new(seed).child(label).uniforms(REPLICATIONS);
            let shared = draws("shared");
            ["own", "reference"].map(|label| {
                let mixed =
                    |(u, v): (&f64, f64)| 0.95 * normal::quantile(*u) + 0.3 * normal::quantile(v);
                let estimates = shared.iter().zip(draws(label)).map(mixed).map(shape);
                records(estimates.collect(), &draws(&format!("{label} width")))
            })
        };
        let studies = Vec::from_iter((0..600).map(study));
        for (measure, is_paired) in MEASURES
            .into_iter()
            .flat_map(|measure| [(measure, false), (measure, true)])
        {
            let figures = studies.iter().map(|methods| {
                let [own, reference] = methods
                    .each_ref()
                    .map(|records| Measured::new(records, Role::Effect, 0.05));
                let figure = match is_paired {
                    true => own.difference(measure, &reference),
                    false => own.figure(measure, &[true; REPLICATIONS], None),
                };
                (figure.value.unwrap(), figure.mcse.unwrap())
            });
            let (values, errors): (Vec<f64>, Vec<f64>) = figures.unzip();
            let ratio = mean(&errors) / sd(&values);
            assert!(
                (ratio - 1.0).abs() < 0.12,
                "{measure:?}, paired: {is_paired}: {ratio}"
            );
        }
    }
}
