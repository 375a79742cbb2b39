//! An estimate of a study's running time, from a few of its fits.

use std::time::{Duration, Instant};

use crate::{Error, Plan, Study};

/// How many scenarios are tried, spread over the grid.
const TRIED: usize = 6;
/// Each scenario is timed for this long, and for at least one replication.
const BUDGET: Duration = Duration::from_millis(150);

/// A method with more resamples is timed with this many, and its time scaled up.
const RESAMPLES: usize = 20;

/// The seconds that one replication of every scenario takes on one thread. Methods that start
/// another program are not run, and not counted.
///
/// # Errors
/// A mistake in a scenario, or if no thread can be started.
pub fn seconds_per_replication(study: &Study, plan: &Plan) -> Result<f64, Error> {
    let mut study = study.clone();
    let scales = Vec::from_iter(study.methods.iter_mut().map(|it| it.shorten(RESAMPLES)));
    let built_in = |&method: &usize| study.methods[method].is_built_in();
    let methods: Vec<usize> = (0..study.methods.len()).filter(built_in).collect();
    let scenarios = plan.cells.len();
    let tried = TRIED.min(scenarios);
    let (mut drawing, mut fitting) = (0.0, vec![0.0; study.methods.len()]);
    // A pool of one keeps a method's resampling loop on one thread too.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    let pool = pool.map_err(|error| Error::Io {
        action: "start a thread".into(),
        source: std::io::Error::other(error),
    })?;
    for index in 0..tried {
        let mut simulator = study.simulator(index * (scenarios - 1) / (tried - 1).max(1))?;
        // The first draw may work out truths, which is no part of a replication's cost.
        simulator.accept_rough_truths();
        drop(simulator.frame(0));
        let started = Instant::now();
        let mut replications: Vec<Vec<_>> = Vec::new();
        while replications.is_empty() || (started.elapsed() < BUDGET && replications.len() < 100) {
            let rep = replications.len() as u32;
            let outcomes = pool.install(|| Result::from_iter(simulator.replicate(rep, &methods)));
            replications.push(outcomes?);
        }
        let weight = 1.0 / (tried * replications.len()) as f64;
        drawing += weight * started.elapsed().as_secs_f64();
        for (&method, outcome) in replications.iter().flat_map(|it| methods.iter().zip(it)) {
            fitting[method] += weight * f64::from(outcome.seconds);
            drawing -= weight * f64::from(outcome.seconds);
        }
    }
    let fits = plan.distinct_fits().into_iter().flatten();
    let fits: f64 = fits.map(|method| fitting[method] * scales[method]).sum();
    Ok(fits + drawing * scenarios as f64)
}
