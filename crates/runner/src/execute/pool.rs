//! Replications on every thread, and their way into chunks.
//!
//! Workers take one replication at a time from a queue. The calling thread puts their results
//! back in order and stores them, and never waits for a fit, so it can stop at once.

use std::collections::{BTreeMap, HashMap};
use std::sync::mpsc::{SyncSender, TryRecvError, sync_channel};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use crate::digest::CellKey;
use crate::halt::Halt;
use crate::simulator::{Outcome, Simulator};
use crate::store::{Chunks, Editions};
use crate::{Error, Folder, Observer, Ranges, Study};

/// The longest chunk, which bounds the memory of the writer and the cost of a damaged file.
const MOST_IN_CHUNK: usize = 10_000;
/// Replications that may wait for the writer.
const BACKLOG: usize = 8192;
/// Polling spares the workers the cost of waking the writer for each replication.
const POLL: Duration = Duration::from_millis(5);

/// What one scenario lacks, for each method.
pub(super) struct Work {
    pub scenario: usize,
    pub missing: Vec<Ranges>,
}

struct Task {
    scenario: usize,
    rep: u32,
    methods: Vec<usize>,
    /// Prepared by the first of the scenario's tasks, and dropped with the last.
    simulator: Arc<OnceLock<Result<Box<dyn Simulator>, String>>>,
}

struct Finished {
    scenario: usize,
    rep: u32,
    outcomes: Result<Vec<(usize, Outcome)>, Halt>,
}

impl Work {
    fn tasks(self) -> impl Iterator<Item = Task> {
        let simulator = Arc::new(OnceLock::new());
        let reps: Ranges = self.missing.iter().flat_map(Ranges::ranges).collect();
        reps.ranges().flatten().map(move |rep| Task {
            scenario: self.scenario,
            rep,
            methods: (0..self.missing.len())
                .filter(|&it| self.missing[it].contains(rep))
                .collect(),
            simulator: simulator.clone(),
        })
    }
}

pub(super) fn compute(
    study: &Arc<Study>,
    folder: &Folder,
    work: Vec<Work>,
    observer: &dyn Observer,
) -> Result<(), Error> {
    let missing = work.iter().flat_map(|it| &it.missing);
    let fits = missing.map(Ranges::count).sum();
    if fits == 0 {
        return Ok(());
    }
    observer.plan(fits);
    let (sender, receiver) = sync_channel(BACKLOG);
    let queue = Mutex::new(work.into_iter().flat_map(Work::tasks).enumerate());
    let shared = study.clone();
    rayon::spawn_broadcast(move |_| work_through(&shared, &queue, &sender));

    let mut writer = Writer::new(study, folder);
    let mut early: BTreeMap<usize, Finished> = BTreeMap::new();
    let mut next = 0;
    loop {
        if observer.should_stop() {
            // Fits still in the channel are left: the signal may have reached a method's own
            // process too, and that is no failure of the method.
            early
                .into_values()
                .try_for_each(|finished| writer.push(finished))?;
            writer.flush()?;
            return Err(Error::Stopped);
        }
        match receiver.try_recv() {
            Ok((position, finished)) => {
                observer.advance(finished.outcomes.as_ref().map_or(0, Vec::len) as u64);
                early.insert(position, finished);
                while let Some(finished) = early.remove(&next) {
                    writer.push(finished)?;
                    next += 1;
                }
            }
            Err(TryRecvError::Empty) => std::thread::sleep(POLL),
            Err(TryRecvError::Disconnected) => return writer.flush(),
        }
        if Instant::now() >= writer.due {
            writer.flush()?;
        }
    }
}

fn work_through(
    study: &Study,
    queue: &Mutex<impl Iterator<Item = (usize, Task)>>,
    results: &SyncSender<(usize, Finished)>,
) {
    let take = || queue.lock().ok()?.next();
    while let Some((position, task)) = take() {
        let prepare = || study.simulator(task.scenario).map_err(|it| it.to_string());
        let simulator = task.simulator.get_or_init(prepare).as_ref();
        let outcomes = simulator
            .map_err(|it| Halt::Unable(it.clone()))
            .and_then(|it| {
                it.replicate(task.rep, &task.methods)
                    .collect::<Result<Vec<_>, _>>()
            });
        let finished = Finished {
            scenario: task.scenario,
            rep: task.rep,
            outcomes: outcomes.map(|it| task.methods.into_iter().zip(it).collect()),
        };
        if results.send((position, finished)).is_err() {
            return;
        }
    }
}

/// Gathers consecutive replications of each cell into chunks.
struct Writer<'a> {
    cells: &'a [Vec<CellKey>],
    chunks: Chunks,
    study: &'a Study,
    editions: Editions,
    /// For each method of the current scenario, the first replication and the outcomes.
    open: HashMap<usize, (u32, Vec<Outcome>)>,
    scenario: usize,
    started: Instant,
    due: Instant,
}

impl<'a> Writer<'a> {
    const LEAST_WAIT: Duration = Duration::from_millis(200);
    const MOST_WAIT: Duration = Duration::from_secs(60);

    fn new(study: &'a Study, folder: &'a Folder) -> Self {
        Self {
            cells: &folder.plan().cells,
            chunks: folder.chunks(),
            study,
            editions: Editions::of(folder.path()),
            open: HashMap::new(),
            scenario: 0,
            started: Instant::now(),
            due: Instant::now() + Self::LEAST_WAIT,
        }
    }

    fn push(&mut self, finished: Finished) -> Result<(), Error> {
        if finished.scenario != self.scenario || finished.outcomes.is_err() {
            self.flush()?;
            self.scenario = finished.scenario;
        }
        for (method, outcome) in finished.outcomes? {
            let (first, outcomes) = self
                .open
                .entry(method)
                .or_insert((finished.rep, Vec::new()));
            if *first + outcomes.len() as u32 != finished.rep || outcomes.len() == MOST_IN_CHUNK {
                for &(function, edition) in &self.study.editions {
                    self.editions.record(function, edition)?;
                }
                let cell = self.cells[self.scenario][method];
                self.chunks.write(cell, *first, std::mem::take(outcomes))?;
                *first = finished.rep;
            }
            outcomes.push(outcome);
        }
        Ok(())
    }

    /// Stores everything. The wait grows with the run, so that a crash costs at most a
    /// twentieth of it, and a long run does not leave a great many files.
    fn flush(&mut self) -> Result<(), Error> {
        for &(function, edition) in &self.study.editions {
            self.editions.record(function, edition)?;
        }
        for (method, (first, outcomes)) in self.open.drain() {
            self.chunks
                .write(self.cells[self.scenario][method], first, outcomes)?;
        }
        let wait = (self.started.elapsed() / 20).clamp(Self::LEAST_WAIT, Self::MOST_WAIT);
        self.due = Instant::now() + wait;
        Ok(())
    }
}
