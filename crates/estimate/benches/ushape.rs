//! The concordance and the Cox model against R's `survival`, and the time of a U-shape fit.
//!
//! All times are CPU time on one thread. R gets the same data, and must give the same answers.

use std::error::Error;
use std::hint::black_box;
use std::process::{Command, Stdio};

use cpu_time::ProcessTime;
use survlab_core::sample::{Outcomes, Subjects, UShapeSample};
use survlab_core::{StreamKey, open_uniform, standard_normal};
use survlab_estimate::survival::{Concordance, Cox, CoxOptions};
use survlab_estimate::ushape::{Averaged, Comparator, Mce, Questions, UShapeOptions};

const PEER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/bench_ushape.R");

/// The design of scenario S05, and its true index.
fn simulate(rows: usize) -> (UShapeSample, Vec<f64>) {
    let mut stream = StreamKey::new(2026).stream();
    let (mut times, mut events, mut columns) = (Vec::new(), Vec::new(), [const { Vec::new() }; 4]);
    for _ in 0..rows {
        let x = 15.0 * open_uniform(&mut stream) - 5.0;
        let (z1, z2) = (
            standard_normal(&mut stream),
            open_uniform(&mut stream).round(),
        );
        let index = (3.0 * z1 - x).max(2.0 * x - 3.0 * z2);
        let time = 10.0 / (1.0 + libm::exp((index - 3.0 * standard_normal(&mut stream)) / 5.0));
        let limit = 0.3 + 8.0 * open_uniform(&mut stream);
        times.push(time.min(limit));
        events.push(time <= limit);
        for (column, value) in columns.iter_mut().zip([x, z1, z2, index]) {
            column.push(value);
        }
    }
    let [x, z1, z2, index] = columns;
    let mut subjects = Subjects::new("x", x);
    subjects.left.push("z1", z1);
    subjects.right.push("z2", z2);
    let outcomes = Outcomes::new(times, events).unwrap();
    (UShapeSample::new(outcomes, subjects).unwrap(), index)
}

/// Microseconds for one call, over half a second of calls. Each is told its number.
fn micros<T>(mut work: impl FnMut(usize) -> T) -> f64 {
    let (started, mut calls) = (ProcessTime::now(), 0);
    while started.elapsed().as_secs_f64() < 0.5 {
        for _ in 0..=calls / 4 {
            black_box(work(calls));
            calls += 1;
        }
    }
    started.elapsed().as_secs_f64() * 1e6 / calls as f64
}

/// The numbers that the R script prints for `task` on these data.
fn peer(task: &str, sample: &UShapeSample, index: &[f64]) -> Result<Vec<f64>, Box<dyn Error>> {
    let mut command = Command::new("Rscript");
    let command = command
        .args([PEER, task])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command
        .spawn()
        .map_err(|error| format!("cannot start Rscript: {error}"))?;
    let mut table = csv::Writer::from_writer(child.stdin.take().ok_or("no pipe to R")?);
    table.write_record(["time", "event", "x", "z1", "z2", "index"])?;
    let (outcomes, subjects) = (sample.outcomes(), sample.subjects());
    for (row, index) in index.iter().enumerate() {
        let (z1, z2) = (
            subjects.left.columns()[0][row],
            subjects.right.columns()[0][row],
        );
        let (time, event) = (outcomes.time()[row], u8::from(outcomes.event()[row]));
        table.serialize((time, event, subjects.biomarker[row], z1, z2, index))?;
    }
    drop(table);
    let printed = String::from_utf8(child.wait_with_output()?.stdout)?;
    Ok(printed
        .split_whitespace()
        .map(str::parse)
        .collect::<Result<_, _>>()?)
}

fn concordance(rows: usize) -> Result<(), Box<dyn Error>> {
    let (sample, index) = simulate(rows);
    let [theirs, concordant] = peer("concordance", &sample, &index)?[..] else {
        return Err("R gave no time for the concordance".into());
    };
    let mut prepared = Concordance::new(sample.outcomes())?;
    assert_eq!(prepared.count(&index).concordant as f64, concordant);
    // With one input the CPU would learn the branches by heart, which a search never allows.
    let mut stream = StreamKey::new(1).stream();
    let inputs: Vec<(Outcomes, Vec<f64>)> = (0..200_000 / rows)
        .map(|_| {
            let mut order: Vec<usize> = (0..rows).collect();
            rand::seq::SliceRandom::shuffle(&mut order[..], &mut stream);
            let nearby = index.iter().map(|h| h + 0.1 * standard_normal(&mut stream));
            (sample.outcomes().select(&order), nearby.collect())
        })
        .collect();
    let sorting = micros(|call| Concordance::new(&inputs[call % inputs.len()].0));
    let counting = micros(|call| prepared.count(&inputs[call % inputs.len()].1));
    println!(
        "concordance, n = {rows}: {sorting:.1} µs to sort the times + {counting:.1} µs to count; \
         concordancefit {theirs:.0} µs; {:.0} times as fast ({:.0} with the times sorted)",
        theirs / (sorting + counting),
        theirs / counting
    );
    Ok(())
}

fn cox(rows: usize) -> Result<(), Box<dyn Error>> {
    let (sample, index) = simulate(rows);
    let [formula, engine, log_likelihood] = peer("cox", &sample, &index)?[..] else {
        return Err("R gave no time for the Cox model".into());
    };
    let covariates = survlab_core::Covariates::from(&sample.to_frame()).keep(2..5);
    let fit = |_| Cox::fit(sample.outcomes(), &covariates, CoxOptions::default());
    assert!((fit(0)?.log_likelihood - log_likelihood).abs() < 1e-6);
    let ours = micros(fit);
    println!(
        "Cox, n = {rows}, 3 covariates: {ours:.0} µs; {:.0} times as fast as coxph, {:.1} times coxph.fit",
        formula / ours,
        engine / ours
    );
    Ok(())
}

fn fits(rows: usize) {
    let (sample, _) = simulate(rows);
    let questions = Questions::new(sample.subjects().select(&[0]));
    let mce = |resamples| {
        let options = UShapeOptions {
            resamples,
            ..UShapeOptions::default()
        };
        micros(|call| Mce::fit(&sample, &questions, &options, StreamKey::new(call as u64)).unwrap())
    };
    let (fit, start) = (
        mce(0),
        micros(|_| Comparator::TwoLine.fit(&sample, &questions, None)),
    );
    println!(
        "mce, n = {rows}: {:.1} ms for a fit, of which about {:.1} for its two-line Cox start; \
         {:.2} ms for each resample",
        fit / 1e3,
        start / 1e3,
        (mce(100) - fit) / 1e5
    );
    let [fit, resampled] = [0, 100].map(|resamples| {
        let options = UShapeOptions {
            resamples,
            ..UShapeOptions::default()
        };
        micros(|call| {
            Averaged::fit(&sample, &questions, &options, StreamKey::new(call as u64)).unwrap()
        })
    });
    let (fit, resample) = (fit / 1e3, (resampled - fit) / 1e5);
    println!("averaged, n = {rows}: {fit:.1} ms for a fit; {resample:.2} ms for each resample");
}

fn main() -> Result<(), Box<dyn Error>> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build_global()?;
    [200, 500, 1000].into_iter().for_each(fits);
    concordance(1000)?;
    concordance(100_000)?;
    cox(500)
}
