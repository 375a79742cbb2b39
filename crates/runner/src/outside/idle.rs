//! The workers that wait between calls, so that a user's file is not loaded for each fit.

use std::sync::{LazyLock, Mutex};

use super::launch::Launch;
use super::worker::Worker;
use crate::locked;

/// The workers that are in no call, the longest unused first.
static IDLE: Mutex<Vec<(&Launch, Worker)>> = Mutex::new(Vec::new());

/// Keeps a worker for the next call of the function that `launch` loads.
pub(super) fn keep(launch: &'static Launch, worker: Worker) {
    locked(&IDLE).push((launch, worker));
}

/// Takes the worker that was last kept for `launch`, if it is still alive.
pub(super) fn take(launch: &'static Launch) -> Option<Worker> {
    let mut idle = locked(&IDLE);
    let at = idle
        .iter()
        .rposition(|&(kept, _)| std::ptr::eq(kept, launch))?;
    let (_, worker) = idle.remove(at);
    drop(idle);
    worker.is_alive().then_some(worker)
}

/// Ends an idle worker, if a new one would leave too few descriptors for the results' files.
pub(super) fn make_room() {
    const RESERVED: u64 = 48;
    static LIMIT: LazyLock<u64> =
        LazyLock::new(|| rlimit::increase_nofile_limit(8192).unwrap_or(256));
    let most = LIMIT.saturating_sub(RESERVED) / Worker::DESCRIPTORS;
    let mut idle = locked(&IDLE);
    if !idle.is_empty() && (idle.len() + rayon::current_num_threads()) as u64 >= most {
        idle.remove(0);
    }
}
