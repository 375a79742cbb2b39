//! The published protocol on samples of case 4, against `scripts/protocol.R` and against the floor.
//!
//! Times are mean CPU times on one thread, and include the AFT start. Both programs refit with
//! the same multipliers, so they take the same steps. The floor is the time of the Φ and φ
//! evaluations of those steps, with nothing else.

#[path = "../tests/r_protocol/mod.rs"]
mod r_protocol;

use std::hint::black_box;

use cpu_time::ProcessTime;
use survlab_core::sample::{ItrSample, Outcomes};
use survlab_core::{Covariates, StreamKey, open_uniform, standard_exponential, standard_normal};
use survlab_estimate::itr::{ItrOptions, Method, Propensity, fit_rule};
use survlab_estimate::vector;

/// The number of steps varies widely between samples, so one would not do.
const SAMPLES: u64 = 8;
const RESAMPLES: usize = 4;

/// How long to repeat each piece of work.
const SECONDS: f64 = 0.1;

const METHODS: [(&str, usize); 2] = [("published-sup", 500), ("published-ss", 2500)];

fn case_4(key: StreamKey) -> ItrSample {
    let stream = &mut key.stream();
    let mut covariates = Covariates::new(2500);
    for name in ["x1", "x2", "x3", "x4"] {
        let draws = (0..2500).map(|_| open_uniform(stream));
        let column = draws.map(|u| {
            if name == "x1" {
                u.round()
            } else {
                2.0 * u - 1.0
            }
        });
        covariates.push(name, column.collect());
    }
    let treatment = Vec::from_iter((0..2500).map(|_| open_uniform(stream) < 0.5));
    let baseline = covariates.linear_predictor(&[0.25, -0.25, 0.25, 0.25]);
    let contrast = covariates.linear_predictor(&[1.0, 0.0, 1.0, -1.0]);
    let (mut times, mut events) = (Vec::new(), Vec::new());
    for row in 0..500 {
        let mean = baseline[row] + f64::from(treatment[row]) * contrast[row];
        let time = libm::exp(mean + standard_normal(stream));
        // This rate censors 10%.
        let censoring = standard_exponential(stream) / 0.036_51;
        times.push(time.min(censoring));
        events.push(time <= censoring);
    }
    ItrSample::new(Outcomes::new(times, events).unwrap(), treatment, covariates).unwrap()
}

fn seconds<T>(mut work: impl FnMut() -> T) -> f64 {
    let (start, mut calls) = (ProcessTime::now(), 0.0);
    while start.elapsed().as_secs_f64() < SECONDS {
        (0..50).for_each(|_| drop(black_box(work())));
        calls += 50.0;
    }
    start.elapsed().as_secs_f64() / calls
}

/// One pass of the protocol's loop needs Φ and φ at β, and Φ at the trial point.
fn floor_of_a_pass(sample: &ItrSample, rows: usize) -> f64 {
    let index = &sample.covariates().columns()[1];
    let (weights, mut densities) = (vec![1.0; rows], vec![0.0; rows]);
    seconds(|| {
        vector::weighted_cdf_and_pdf(black_box(&weights), index, 5.0, &mut densities)
            + vector::weighted_cdf(black_box(&weights), index, 5.0)
    })
}

/// Sums over the samples.
#[derive(Default)]
struct Totals {
    passes: f64,
    ours: f64,
    exact: f64,
    binned: f64,
    floor: f64,
}

/// For each method, the totals of its fits and of its resampled fits.
fn measure() -> [[Totals; 2]; 2] {
    let mut totals: [[Totals; 2]; 2] = Default::default();
    for sample in 0..SAMPLES {
        let key = StreamKey::new(2026).index(sample);
        let sample = case_4(key);
        let r = r_protocol::run(&sample, RESAMPLES, key, SECONDS);
        for ((method, rows), totals) in METHODS.into_iter().zip(&mut totals) {
            let [fit, with_refits] = [0, RESAMPLES].map(|resamples| {
                let options = ItrOptions {
                    method: Method::named(method),
                    propensity: Propensity::Known(0.5),
                    resamples,
                    ..ItrOptions::default()
                };
                seconds(|| fit_rule(&sample, &options, key).unwrap())
            });
            totals[0].ours += fit;
            totals[1].ours += (with_refits - fit) / RESAMPLES as f64;
            let pass = floor_of_a_pass(&sample, rows);
            for row in r.iter().filter(|row| row.method.starts_with(method)) {
                let totals = &mut totals[usize::from(row.refit)];
                if row.method == method {
                    totals.passes += row.passes;
                    totals.exact += row.seconds;
                    totals.floor += pass * row.passes;
                } else {
                    totals.binned += row.seconds;
                }
            }
        }
    }
    totals
}

fn main() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    let totals = pool.unwrap().install(measure);
    println!("Published protocol, {SAMPLES} samples of case 4 (n = 500, N = 2000), one thread\n");
    println!(
        "| method | per | passes | survlab | R | R / survlab | binned R | binned R / survlab | floor | survlab / floor |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    let mean = |total: f64| total / SAMPLES as f64;
    for ((method, ..), totals) in METHODS.iter().zip(totals) {
        for (per, totals) in ["fit", "resampled fit"].iter().zip(totals) {
            let against = |peer: f64| match peer > 0.0 {
                true => format!("{:.1} ms | {:.0}", 1e3 * mean(peer), peer / totals.ours),
                false => "|".into(),
            };
            println!(
                "| {method} | {per} | {:.1} | {:.0} µs | {} | {} | {:.0} µs | {:.1} |",
                mean(totals.passes),
                1e6 * mean(totals.ours),
                against(totals.exact),
                against(totals.binned),
                1e6 * mean(totals.floor),
                totals.ours / totals.floor,
            );
        }
    }
}
