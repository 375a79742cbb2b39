//! Buffers finished fits and writes them to chunks. No fit waits for an earlier one.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use crate::digest::{CellKey, Digest};
use crate::halt::Halt;
use crate::outside::Function;
use crate::results::check_estimand_count;
use crate::simulator::Outcome;
use crate::store::{ChunkFile, Chunks, Unsaved};
use crate::{Error, Folder, Study, locked};

/// The wait between saves is a twentieth of the run so far, within these bounds.
const WAITS: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(60)];
/// The number of unsaved bytes that triggers a save. At four times as many, the workers wait.
const BACKLOG: usize = 16 << 20;
/// The number of files that are written in parallel, since each write waits for the disk.
const WRITERS: usize = 4;
/// A cell is given up for this run once this number of its fits, and most of them, were killed.
const KILLS: u32 = 3;

pub(super) type Fitted = (u32, Result<Outcome, Halt>);

pub(super) struct Saver {
    chunks: Chunks,
    /// A digest of the study's cells, for the lists of sources.
    form: Digest,
    cells: Vec<Cell>,
    /// Fits and bytes since they were last taken.
    count: AtomicU64,
    backlog: AtomicUsize,
    is_closed: AtomicBool,
    first_kill: OnceLock<Halt>,
}

struct Cell {
    key: CellKey,
    label: String,
    editions: Vec<(&'static Function, Digest)>,
    progress: Mutex<Progress>,
    is_given_up: AtomicBool,
    last_file: Mutex<Option<ChunkFile>>,
}

#[derive(Default)]
struct Progress {
    unsaved: Unsaved,
    fitted: u32,
    killed: u32,
}

impl Saver {
    /// A saver for the cells of these scenarios and methods, which it numbers from 0.
    pub fn new(
        study: &Study,
        folder: &Folder,
        cells: impl Iterator<Item = (usize, usize)>,
    ) -> Self {
        let cell = |(scenario, method): (usize, usize)| Cell {
            key: folder.plan().cells[scenario][method],
            label: study.methods[method].label.clone(),
            editions: study.editions_in(scenario, method),
            progress: Mutex::default(),
            is_given_up: AtomicBool::new(false),
            last_file: Mutex::default(),
        };
        Self {
            chunks: folder.chunks(),
            form: Digest::of_json(&folder.plan().cells),
            cells: cells.map(cell).collect(),
            count: AtomicU64::new(0),
            backlog: AtomicUsize::new(0),
            is_closed: AtomicBool::new(false),
            first_kill: OnceLock::new(),
        }
    }

    /// Takes in `fits` of a cell, each with its replication.
    ///
    /// # Errors
    /// If the worker should not go on.
    pub fn push(&self, cell: usize, fits: &mut Vec<Fitted>) -> Result<(), Error> {
        while self.backlog.load(Relaxed) > 4 * BACKLOG && !self.is_closed.load(Relaxed) {
            std::thread::sleep(WAITS[0] / 20);
        }
        let cell = &self.cells[cell];
        let mut progress = locked(&cell.progress);
        if self.is_closed.load(Relaxed) {
            return Err(Error::Stopped);
        }
        for (rep, fit) in fits.drain(..) {
            match fit {
                Ok(outcome) => {
                    let statistics = outcome.observed.len();
                    (self.backlog).fetch_add(progress.unsaved.push(rep, outcome), Relaxed);
                    self.count.fetch_add(1, Relaxed);
                    progress.fitted += 1;
                    let mut names = progress.unsaved.names();
                    let count = names.len().saturating_sub(statistics);
                    check_estimand_count(&cell.label, count, &mut names)?;
                }
                Err(halt @ Halt::Killed(_)) => {
                    self.first_kill.get_or_init(|| halt);
                    progress.killed += 1;
                    let is_hopeless = progress.killed >= KILLS.max(progress.fitted);
                    cell.is_given_up.store(is_hopeless, Relaxed);
                }
                Err(halt) => return Err(halt.into()),
            }
        }
        Ok(())
    }

    /// Whether a user's function takes part in a cell's fits.
    pub fn is_outside(&self, cell: usize) -> bool {
        !self.cells[cell].editions.is_empty()
    }

    pub fn has_given_up(&self, cell: usize) -> bool {
        self.cells[cell].is_given_up.load(Relaxed)
    }

    /// An error if any fit is missing because it was killed.
    pub fn first_kill(&self) -> Result<(), Error> {
        self.first_kill
            .get()
            .map_or(Ok(()), |it| Err(it.clone().into()))
    }

    /// The fits that have ended since the last call.
    pub fn take_count(&self) -> u64 {
        self.count.swap(0, Relaxed)
    }

    /// Whether to save now. Both times are since the run began.
    pub fn is_due(&self, saved_at: Duration, now: Duration) -> bool {
        let wait = (now / 20).clamp(WAITS[0], WAITS[1]);
        now >= saved_at + wait || self.backlog.load(Relaxed) > BACKLOG
    }

    pub fn save(&self) -> Result<(), Error> {
        self.backlog.store(0, Relaxed);

        let due = Vec::from_iter(
            self.cells
                .iter()
                .filter_map(|cell| Some((cell, locked(&cell.progress).unsaved.take()?))),
        );
        // Listed after the fits are taken, the sources have all that those came from.
        let mut lists = HashMap::new();
        for &(function, edition) in due.iter().flat_map(|(cell, _)| &cell.editions) {
            if let Entry::Vacant(entry) = lists.entry(edition) {
                entry.insert(self.chunks.editions.record(function, edition, self.form)?);
            }
        }
        let helpers = WRITERS.min(due.len() / WRITERS);
        let due = Mutex::new(due.into_iter());
        let next = || locked(&due).next();
        let write = || {
            std::iter::from_fn(next).try_for_each(|(cell, fits)| {
                let sources = Vec::from_iter(cell.editions.iter().map(|it| lists[&it.1]));
                (self.chunks).save(cell.key, fits, &sources, &mut locked(&cell.last_file))
            })
        };
        std::thread::scope(|scope| {
            let helpers = Vec::from_iter((1..helpers).map(|_| scope.spawn(write)));
            let join =
                |it: std::thread::ScopedJoinHandle<'_, _>| it.join().expect("it does not panic");
            helpers.into_iter().map(join).fold(write(), Result::and)
        })
    }

    /// Saves what is left, and takes no more. The signal that stops a run may have reached a
    /// program that a user's function started, so its latest failures are then left out.
    pub fn close(&self, is_stopped: bool) -> Result<(), Error> {
        self.is_closed.store(true, Relaxed);
        for cell in self
            .cells
            .iter()
            .filter(|it| is_stopped && !it.editions.is_empty())
        {
            locked(&cell.progress).unsaved.forget_failures();
        }
        self.save()
    }
}
