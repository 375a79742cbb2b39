//! How the whole analysis of a treatment rule grows with the number of labelled rows.
//!
//! Each line fits the rule, the tests and the cross-fitted value, without resampling. A
//! quadratic method would take 100 times as long for 10 times the rows.

mod memory;

use cpu_time::ProcessTime;
use survlab_core::sample::{ItrSample, Outcomes};
use survlab_core::{Covariates, StreamKey, open_uniform, standard_exponential, standard_normal};
use survlab_estimate::itr::{CensoringModel, ItrOptions, OutcomeModel, analyse};

/// Four uniform covariates, with about 40% censored.
fn sample(labelled: usize, unlabelled: usize) -> ItrSample {
    let (stream, rows) = (&mut StreamKey::new(2026).stream(), labelled + unlabelled);
    let mut covariates = Covariates::new(rows);
    for name in ["x1", "x2", "x3", "x4"] {
        covariates.push(
            name,
            (0..rows)
                .map(|_| 2.0 * open_uniform(stream) - 1.0)
                .collect(),
        );
    }
    let treatment: Vec<bool> = (0..rows).map(|_| open_uniform(stream) < 0.5).collect();
    let baseline = covariates.linear_predictor(&[0.25, -0.25, 0.25, 0.25]);
    let contrast = covariates.linear_predictor(&[1.0, 0.0, 1.0, -1.0]);
    let outcome = |row: usize| {
        let mean = baseline[row] + f64::from(treatment[row]) * contrast[row];
        let time = libm::exp(mean + standard_normal(stream));
        let limit = 2.5 * standard_exponential(stream);
        (time.min(limit), time <= limit)
    };
    let (time, event) = (0..labelled).map(outcome).unzip();
    ItrSample::new(Outcomes::new(time, event).unwrap(), treatment, covariates).unwrap()
}

fn main() {
    let cox = ItrOptions {
        censoring_model: Some(CensoringModel::Cox),
        outcome_model: Some(OutcomeModel::Cox),
        ..ItrOptions::default()
    };
    println!("| models | unlabelled | 5,000 labelled | 50,000 labelled | ratio |");
    println!("|---|--:|--:|--:|--:|");
    for (models, options) in [("default", ItrOptions::default()), ("Cox", cox)] {
        for unlabelled in [0, 1_000_000] {
            let [small, large] = [5_000, 50_000].map(|labelled| {
                let sample = sample(labelled, unlabelled);
                let started = ProcessTime::now();
                let analysis = analyse(&sample, &options, StreamKey::new(2026));
                assert!(analysis.is_ok_and(|analysis| analysis.values.is_some()));
                started.elapsed().as_secs_f64()
            });
            let ratio = large / small;
            println!("| {models} | {unlabelled} | {small:.2} s | {large:.2} s | {ratio:.1} |");
        }
    }
    if let Some(peak) = memory::peak() {
        println!("\nPeak memory: {peak}");
    }
}
