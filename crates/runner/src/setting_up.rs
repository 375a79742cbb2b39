//! What is being done to set up scenarios, so that a command can show it while it waits.

use std::sync::Mutex;

use crate::locked;

/// Each task that is under way, from the oldest on, with its number.
static UNDER_WAY: Mutex<Tasks> = Mutex::new(Tasks {
    started: 0,
    open: Vec::new(),
});

struct Tasks {
    started: u64,
    open: Vec<(u64, String)>,
}

/// The set-up of one scenario, which is under way until this is dropped.
pub(crate) struct Task(u64);

impl Task {
    /// Starts a task. `activity` completes a sentence such as "survlab is …".
    pub fn start(activity: String) -> Self {
        let mut tasks = locked(&UNDER_WAY);
        tasks.started += 1;
        let number = tasks.started;
        tasks.open.push((number, activity));
        Self(number)
    }

    pub fn turn_to(&self, activity: &str) {
        let mut tasks = locked(&UNDER_WAY);
        if let Some((_, own)) = tasks.open.iter_mut().find(|(number, _)| *number == self.0) {
            activity.clone_into(own);
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        locked(&UNDER_WAY)
            .open
            .retain(|(number, _)| *number != self.0);
    }
}

/// What the oldest set-up that is under way in this process is doing, as in "calibrating `rate`",
/// and how many set-ups have finished.
pub fn setting_up() -> Option<(String, u64)> {
    let tasks = locked(&UNDER_WAY);
    let (_, activity) = tasks.open.first()?;
    Some((activity.clone(), tasks.started - tasks.open.len() as u64))
}
