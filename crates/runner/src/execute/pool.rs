//! Replications on every thread.
//!
//! Workers take replications from a queue, and hand each fit to the saver as it ends. Quick ones go
//! in batches, since every handover costs a trip between cores.
//! The calling thread has them stored, and never waits for a fit, so it can stop at once.

use std::iter::Peekable;
use std::ops::Range;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::saver::{Fitted, Saver};
use crate::halt::Halt;
use crate::simulator::Simulator;
use crate::{Error, Folder, Observer, Ranges, Study};

/// How often the calling thread reports progress and looks for a stop.
const TICK: Duration = Duration::from_millis(20);
/// A batch lasts about this long.
const BATCH: Duration = Duration::from_micros(500);

/// What one scenario lacks.
pub(super) struct Work {
    pub scenario: usize,
    /// Each method that lacks fits, with the replications that it lacks.
    pub missing: Vec<(usize, Ranges)>,
}

/// A scenario's work that is under way. It is dropped, with its simulator, after its last
/// replication.
struct Job {
    work: Work,
    /// The saver's number for the job's first cell.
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
    let runs = jobs.flat_map(|job| {
        let missing = job.work.missing.iter().flat_map(|(_, reps)| reps.ranges());
        let runs = Ranges::from_iter(missing).ranges();
        runs.map(move |reps| (job.clone(), reps))
    });
    let queue = Mutex::new(runs.peekable());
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
    queue: &Mutex<Peekable<impl Iterator<Item = (Arc<Job>, Range<u32>)>>>,
    saver: &Saver,
    errors: &Sender<Error>,
) {
    // The first cell of the last job, and how many of its replications make a batch.
    let mut pace = (0, 1);
    let take = |(first_cell, count): (usize, u32)| {
        let mut queue = queue.lock().ok()?;
        let (job, left) = queue.peek_mut()?;
        let count = if job.first_cell == first_cell {
            count
        } else {
            1
        };
        let reps = left.start..left.end.min(left.start.saturating_add(count));
        left.start = reps.end;
        let job = job.clone();
        queue.next_if(|it| it.1.is_empty());
        Some((job, reps))
    };
    while let Some((job, reps)) = take(pace) {
        let (started, count) = (Instant::now(), reps.len() as u32);
        if let Err(error) = job.replicate(study, reps, saver) {
            errors.send(error).ok();
            return;
        }
        // A user's function may hang at any time, and must hold up no other fit.
        let is_outside = job.cells().any(|cell| saver.is_outside(cell));
        let fitting = f64::from(count) * BATCH.div_duration_f64(started.elapsed());
        let most = if is_outside { 1 } else { 2 * count };
        pace = (job.first_cell, (fitting as u32).clamp(1, most));
    }
}

impl Job {
    /// The saver's numbers for the job's cells.
    fn cells(&self) -> Range<usize> {
        self.first_cell..self.first_cell + self.work.missing.len()
    }

    fn replicate(&self, study: &Study, reps: Range<u32>, saver: &Saver) -> Result<(), Error> {
        let mut held: Vec<Vec<Fitted>> = self.cells().map(|_| Vec::new()).collect();
        let (mut cells, mut methods) = (Vec::new(), Vec::new());
        for rep in reps.clone() {
            cells.clear();
            methods.clear();
            for (cell, (method, missing)) in self.cells().zip(&self.work.missing) {
                if missing.contains(rep) && !saver.has_given_up(cell) {
                    cells.push(cell);
                    methods.push(*method);
                }
            }
            if methods.is_empty() {
                continue;
            }
            let prepare = || {
                let simulator = study.simulator_for_run(self.work.scenario);
                simulator.map_err(|error| Halt::Unable(error.to_string()))
            };
            let simulator = self.simulator.get_or_init(prepare).as_ref();
            let outcomes = simulator.map_err(Halt::clone)?.replicate(rep, &methods);
            for (&cell, fit) in cells.iter().zip(outcomes) {
                let held = &mut held[cell - self.first_cell];
                held.push((rep, fit));
                if reps.len() == 1 {
                    saver.push(cell, held)?;
                }
            }
        }
        let mut left = self.cells().zip(&mut held).filter(|it| !it.1.is_empty());
        left.try_for_each(|(cell, held)| saver.push(cell, held))
    }
}
