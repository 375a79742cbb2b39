//! A progress bar on a terminal, a few plain lines elsewhere, and the signals that stop a run.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use survlab_runner::Observer;

use crate::error::Error;
use crate::events;
use crate::output::{self, duration};

/// Plain lines come no oftener than this, and no oftener than each tenth of the work.
const QUIET: Duration = Duration::from_secs(5);

pub struct Progress {
    bar: ProgressBar,
    last_line: Mutex<(Instant, u64)>,
    /// The number of the signal received, or 0.
    signal: Arc<AtomicUsize>,
}

impl Progress {
    /// From here on, Ctrl-C and SIGTERM ask the run to stop instead of ending the process.
    pub fn start() -> Result<Self, Error> {
        let signal = Arc::new(AtomicUsize::new(0));
        for number in [SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(number, signal.clone(), number as usize)
                .map_err(|error| Error::Failure(format!("cannot catch signals: {error}")))?;
        }
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} fits, {eta} left");
        Ok(Self {
            bar: ProgressBar::new(0).with_style(style.expect("the template is valid")),
            last_line: Mutex::new((Instant::now(), 0)),
            signal,
        })
    }

    /// Clears the bar, and tells a stop at a signal from a failure.
    pub fn finish<T>(&self, result: Result<T, survlab_runner::Error>) -> Result<T, Error> {
        self.bar.finish_and_clear();
        result.map_err(|error| match error {
            survlab_runner::Error::Stopped => {
                Error::Signal(self.signal.load(Ordering::SeqCst) as u8)
            }
            other => other.into(),
        })
    }
}

impl Observer for Progress {
    fn plan(&self, fits: u64) {
        self.bar.inc_length(fits);
        self.bar.reset_eta();
    }

    fn advance(&self, fits: u64) {
        self.bar.inc(fits);
        let (done, all) = (self.bar.position(), self.bar.length().unwrap_or(0));
        let mut last_line = self.last_line.lock().expect("nothing panics under it");
        let (when, then) = *last_line;
        let line = || {
            let left = self.bar.elapsed().as_secs_f64() * (all - done) as f64 / done as f64;
            format!("{done}/{all} fits, {} left", duration(left))
        };
        if done > then
            && !events::progress(line)
            && (done - then) * 10 >= all
            && when.elapsed() >= QUIET
            && self.bar.is_hidden()
        {
            output::message(&line());
            *last_line = (Instant::now(), done);
        }
    }

    fn notice(&self, message: &str) {
        self.bar.suspend(|| output::note(message));
    }

    fn should_stop(&self) -> bool {
        self.signal.load(Ordering::SeqCst) != 0
    }
}
