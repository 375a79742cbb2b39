//! Time per fit of the cure model in its main design, beside the floor: the exponentials that
//! its likelihood cannot do without. Turnbull's estimate is also timed against R's `survfit`.

mod memory;

use std::hint::black_box;
use std::process::Command;

use cpu_time::ThreadTime;
use survlab_core::sample::{CureSample, Interval};
use survlab_core::{Covariates, StreamKey, open_uniform};
use survlab_estimate::cure::{CureFit, CureOptions};
use survlab_estimate::survival::Turnbull;
use survlab_estimate::vector::exp_in_place;

/// A sample of the main design of `configs/cure.toml`.
fn draw(rows: usize, rep: u64) -> CureSample {
    let mut stream = StreamKey::new(2026).index(rep).stream();
    let mut uniform = |low: f64, high: f64| low + (high - low) * open_uniform(&mut stream);
    let (mut origin, mut event, mut z1, mut z2) = (vec![], vec![], vec![], vec![]);
    for row in 0..rows {
        z1.push(uniform(0.0, 1.0).round());
        z2.push(uniform(-1.0, 1.0));
        let risk = libm::exp(0.5 * (z1[row] - z2[row]));
        let (start, end) = (uniform(0.0, 3.0), uniform(3.0, 12.0));
        let mut time = start + 2.0 * libm::pow(-libm::log(uniform(0.0, 1.0)) / risk, 2.0 / 3.0);
        if uniform(0.0, 1.0 + libm::exp(0.5) * risk) < 1.0 {
            time = f64::INFINITY;
        }
        let mut gap = Interval::new(0.0, 0.0);
        while gap.right < start {
            gap = Interval::new(gap.right, gap.right + uniform(0.5, 1.5));
        }
        origin.push(gap);
        while gap.right < time {
            let next = gap.right + uniform(0.5, 1.5);
            gap = Interval::new(gap.right, if next > end { f64::INFINITY } else { next });
        }
        event.push(gap);
    }
    let covariates = Covariates::new(rows).with("z1", z1).with("z2", z2);
    CureSample::new(origin, event, covariates).unwrap()
}

/// The result of `work`, and its processor time in milliseconds.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = ThreadTime::now();
    (black_box(work()), started.elapsed().as_secs_f64() * 1e3)
}

fn milliseconds_per_exponential() -> f64 {
    let mut values = [0.0; 1024];
    let ((), time) = timed(|| {
        for _ in 0..10_000 {
            values.fill(-1.0);
            exp_in_place(black_box(&mut values));
        }
    });
    time / 1024e4
}

/// Prints the mean costs over `samples`.
fn report(label: &str, samples: impl Iterator<Item = CureSample>, exponential: f64) {
    let (mut count, mut sums) = (0.0, [0.0; 3]);
    for sample in samples {
        let options = CureOptions::default();
        let (fit, whole) = timed(|| CureFit::new(&sample, &options, StreamKey::new(0)).unwrap());
        // One for each of 8 possible origins at each finite end, and one for each linear predictor.
        let terms = |(origin, event): (&Interval, &Interval)| {
            (2 - usize::from(event.is_censored())) * if origin.is_exact() { 1 } else { 8 } + 2
        };
        let terms: usize = sample.origin().iter().zip(sample.event()).map(terms).sum();
        // The tests against no cure take three more maxima, counted here as equal to the first.
        let floor = (4 * terms * (fit.iterations() + 1)) as f64 * exponential;
        for (sum, value) in sums.iter_mut().zip([whole, fit.iterations() as f64, floor]) {
            *sum += value;
        }
        count += 1.0;
    }
    let [whole, steps, floor] = sums.map(|sum| sum / count);
    println!(
        "| {label} | {whole:.2} | {steps:.1} | {:.1} | {} |",
        whole / floor,
        memory::peak().unwrap_or_default()
    );
}

/// The milliseconds that `survfit` takes, if R and its survival package are installed.
fn survfit(times: &[Interval]) -> Option<f64> {
    let ends = times
        .iter()
        .map(|time| format!("{:.4},{:.4}", time.left, time.right));
    let script = format!(
        "library(survival); x <- matrix(c({}), 2) + 1; \
         t <- system.time(survfit(Surv(x[1, ], x[2, ], type = 'interval2') ~ 1)); \
         cat(1000 * sum(t[1:2]))",
        ends.collect::<Vec<_>>().join(",\n")
    );
    let mut file = tempfile::NamedTempFile::new().ok()?;
    std::io::Write::write_all(&mut file, script.as_bytes()).ok()?;
    let output = Command::new("Rscript").arg(file.path()).output().ok()?;
    String::from_utf8(output.stdout).ok()?.parse().ok()
}

fn main() {
    let exponential = milliseconds_per_exponential();
    println!("Cure model, one thread, processor time");
    println!("| n | ms per fit | Newton steps | times the floor | peak memory |");
    println!("|---|---|---|---|---|");
    for (rows, reps) in [(400, 1000), (4000, 100), (40_000, 10)] {
        report(
            &rows.to_string(),
            (0..reps).map(|rep| draw(rows, rep)),
            exponential,
        );
    }
    let drawn = draw(10_000, 0);
    let mut origins = drawn.origin().to_vec();
    for origin in origins.iter_mut().step_by(2) {
        *origin = Interval::new(origin.midpoint(), origin.midpoint());
    }
    let mixed =
        CureSample::new(origins, drawn.event().to_vec(), drawn.covariates().clone()).unwrap();
    report(
        "10000, half the origins known",
        [mixed].into_iter(),
        exponential,
    );

    let origins = draw(400, 0).origin().to_vec();
    let ((), ours) = timed(|| (0..100).for_each(|_| drop(black_box(Turnbull::fit(&origins)))));
    match survfit(&origins) {
        Some(theirs) => println!(
            "Turnbull at n = 400: {:.2} ms, and {theirs:.0} ms in survfit: {:.0} times as fast",
            ours / 100.0,
            theirs / ours * 100.0
        ),
        None => println!("Turnbull against survfit: skipped, since it needs R with survival"),
    }
}
