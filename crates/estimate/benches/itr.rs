//! The published protocol on a case 4 sample, against `scripts/protocol.R` and against the floor.
//!
//! All times are CPU times on one thread, and include the AFT start. Both programs refit with the
//! same multipliers, so they take the same steps. The floor is the time of the Φ and φ
//! evaluations of those steps, with nothing else.

#[path = "../tests/itr_sample/mod.rs"]
mod itr_sample;

use std::hint::black_box;

use cpu_time::ProcessTime;
use survlab_core::{StreamKey, sample::ItrSample};
use survlab_estimate::itr::{Protocol, ProtocolOptions, Scores};
use survlab_estimate::vector;

const RESAMPLES: usize = 20;

/// How long to repeat each piece of work.
const SECONDS: f64 = 1.0;

fn seconds<T>(mut work: impl FnMut() -> T) -> f64 {
    let (start, mut calls) = (ProcessTime::now(), 0.0);
    while start.elapsed().as_secs_f64() < SECONDS {
        (0..20).for_each(|_| drop(black_box(work())));
        calls += 20.0;
    }
    start.elapsed().as_secs_f64() / calls
}

/// One pass of the protocol's loop needs Φ and φ at β, and Φ at the trial point.
fn floor_of_a_pass(sample: &ItrSample, rows: usize) -> f64 {
    let index = &sample.covariates.columns()[1];
    let (weights, mut densities) = (vec![1.0; rows], vec![0.0; rows]);
    seconds(|| {
        vector::weighted_cdf_and_pdf(black_box(&weights), index, 5.0, &mut densities)
            + vector::weighted_cdf(black_box(&weights), index, 5.0)
    })
}

fn compare() {
    let (sample, key) = (itr_sample::read(), StreamKey::new(2026));
    let r = itr_sample::r_protocol::run(RESAMPLES, key, SECONDS);
    println!("Published protocol, case 4 (n = 500, N = 2000), one thread");
    println!(
        "| method | per | passes | survlab | R | R / survlab | binned R | binned R / survlab | floor | survlab / floor |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    for (method, protocol, rows) in [
        ("published-sup", Protocol::Supervised, sample.labelled()),
        ("published-ss", Protocol::SemiSupervised, sample.rows()),
    ] {
        let [fit, with_refits] = [0, RESAMPLES].map(|resamples| {
            let options = ProtocolOptions {
                resamples,
                ..ProtocolOptions::default()
            };
            seconds(|| {
                protocol
                    .fit(&sample, &Scores::inverse_weighted(&sample), &options, key)
                    .unwrap()
            })
        });
        let pass = floor_of_a_pass(&sample, rows);
        for (per, refit, ours) in [
            ("fit", false, fit),
            (
                "resampled fit",
                true,
                (with_refits - fit) / RESAMPLES as f64,
            ),
        ] {
            let find = |method: &str| {
                r.iter()
                    .find(|row| row.method == method && row.refit == refit)
            };
            let against = |seconds: f64| format!("{:.1} ms | {:.0}", 1e3 * seconds, seconds / ours);
            let exact = find(method).unwrap();
            let binned =
                find(&format!("{method}-binned")).map_or("|".into(), |row| against(row.seconds));
            let floor = pass * exact.passes;
            println!(
                "| {method} | {per} | {:.1} | {:.0} µs | {} | {binned} | {:.0} µs | {:.1} |",
                exact.passes,
                1e6 * ours,
                against(exact.seconds),
                1e6 * floor,
                ours / floor,
            );
        }
    }
}

fn main() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    pool.unwrap().install(compare);
}
