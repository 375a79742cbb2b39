//! Replications on every thread.
//!
//! Workers take one replication at a time from a queue, and hand each fit to the saver as it ends.
//! The calling thread has them stored, and never waits for a fit, so it can stop at once.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::saver::Saver;
use crate::halt::Halt;
use crate::simulator::Simulator;
use crate::{Error, Folder, Observer, Ranges, Study};

/// How often the calling thread reports progress and looks for a stop.
const TICK: Duration = Duration::from_millis(20);

/// What one scenario lacks.
pub(super) struct Work {
    pub scenario: usize,
    /// Each method that lacks something, with what.
    pub missing: Vec<(usize, Ranges)>,
}

/// Work that is under way. It goes, and its simulator with it, after its last replication.
struct Job {
    work: Work,
    /// The saver's number of its first cell.
    first_cell: usize,
    simulator: OnceLock<Result<Arc<dyn Simulator>, Halt>>,
}

/// Computes and stores `work`. `has_run` is how long the run has lasted.
pub(super) fn compute(
    study: &Arc<Study>,
    folder: &Folder,
    work: Vec<Work>,
    has_run: &dyn Fn() -> Duration,
    observer: &dyn Observer,
) -> Result<(), Error> {
    let cells = work
        .iter()
        .flat_map(|it| it.missing.iter().map(|(method, _)| (it.scenario, *method)));
    let saver = Arc::new(Saver::new(study, folder, cells));
    let jobs = work.into_iter().scan(0, |cells, work| {
        let first_cell = std::mem::replace(cells, *cells + work.missing.len());
        Some(Arc::new(Job {
            work,
            first_cell,
            simulator: OnceLock::new(),
        }))
    });
    let queue = Mutex::new(jobs.flat_map(|job| {
        let missing = job.work.missing.iter().flat_map(|(_, reps)| reps.ranges());
        let reps = Ranges::from_iter(missing).ranges().flatten();
        reps.map(move |rep| (job.clone(), rep))
    }));
    let (sender, errors) = channel();
    let shared = (study.clone(), saver.clone());
    rayon::spawn_broadcast(move |_| work_through(&shared.0, &queue, &shared.1, &sender));

    let mut saved_at = has_run();
    let ended = loop {
        let heard = errors.recv_timeout(TICK);
        observer.advance(saver.take_count());
        match heard {
            _ if observer.should_stop() => break Err(Error::Stopped),
            Ok(error) => break Err(error),
            Err(RecvTimeoutError::Disconnected) => break Ok(()),
            Err(RecvTimeoutError::Timeout) if saver.is_due(saved_at, has_run()) => {
                if let Err(error) = saver.save() {
                    break Err(error);
                }
                saved_at = has_run();
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
    };
    let saved = saver.close(matches!(ended, Err(Error::Stopped)));
    saved.and(ended).and(saver.first_kill())
}

fn work_through(
    study: &Study,
    queue: &Mutex<impl Iterator<Item = (Arc<Job>, u32)>>,
    saver: &Saver,
    errors: &Sender<Error>,
) {
    let (mut cells, mut methods) = (Vec::new(), Vec::new());
    let mut replicate = |job: &Job, rep: u32| {
        cells.clear();
        methods.clear();
        for (cell, (method, missing)) in (job.first_cell..).zip(&job.work.missing) {
            if missing.contains(rep) && !saver.has_given_up(cell) {
                cells.push(cell);
                methods.push(*method);
            }
        }
        if methods.is_empty() {
            return Ok(());
        }
        let prepare = || {
            let simulator = study.simulator_for_run(job.work.scenario);
            simulator.map_err(|error| Halt::Unable(error.to_string()))
        };
        let simulator = job.simulator.get_or_init(prepare).as_ref();
        let outcomes = simulator.map_err(Halt::clone)?.replicate(rep, &methods);
        (cells.iter().zip(outcomes)).try_for_each(|(&cell, fit)| saver.push(cell, rep, fit))
    };
    let take = || queue.lock().ok()?.next();
    while let Some((job, rep)) = take() {
        if let Err(error) = replicate(&job, rep) {
            errors.send(error).ok();
            return;
        }
    }
}
