//! A progress bar on a terminal, and a few plain lines elsewhere.

use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use survlab_runner::Observer;

use crate::error::Error;
use crate::output::{self, duration};
use crate::{events, stop};

/// Plain lines come no oftener than this, and no oftener than each tenth of the work.
const QUIET: Duration = Duration::from_secs(5);

/// A set-up is shown once it has taken this long, and then at the longer interval.
const SLOW_SET_UP: Duration = Duration::from_secs(3);
const BETWEEN_SET_UP_LINES: Duration = Duration::from_secs(10);
/// How often a set-up is looked at.
const GLANCE: Duration = Duration::from_millis(100);

/// Until it is dropped, this says what a slow set-up of scenarios is doing.
pub struct SetUpLines {
    /// The thread that writes the lines ends when this closes.
    _open: Sender<()>,
}

impl SetUpLines {
    pub fn start() -> Self {
        Self::above(ProgressBar::hidden())
    }

    fn above(bar: ProgressBar) -> Self {
        let (_open, closed) = mpsc::channel();
        let watch = move || {
            let (mut spent, mut due) = (Duration::ZERO, SLOW_SET_UP);
            while closed.recv_timeout(GLANCE) == Err(RecvTimeoutError::Timeout) {
                let Some((activity, finished)) = survlab_runner::setting_up() else {
                    continue;
                };
                spent += GLANCE;
                if spent >= due {
                    let so_far = duration(spent.as_secs_f64());
                    let line =
                        format!("setting up for {so_far}: {activity}; scenarios done: {finished}");
                    bar.suspend(|| output::message(&line));
                    due += BETWEEN_SET_UP_LINES;
                }
            }
        };
        // A study can do without these lines if no thread can be started.
        std::thread::Builder::new().spawn(watch).ok();
        Self { _open }
    }
}

pub struct Progress {
    bar: ProgressBar,
    last_line: Mutex<(Instant, u64)>,
    _set_up: SetUpLines,
}

impl Progress {
    /// From here on, Ctrl-C and SIGTERM ask the run to stop instead of ending the process.
    pub fn start() -> Result<Self, Error> {
        stop::heed_requests()?;
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} fits, {eta} left");
        let bar = ProgressBar::new(0).with_style(style.expect("the template is valid"));
        Ok(Self {
            _set_up: SetUpLines::above(bar.clone()),
            bar,
            last_line: Mutex::new((Instant::now(), 0)),
        })
    }

    /// Clears the bar, and tells a stop at a signal from a failure.
    pub fn finish<T>(&self, result: Result<T, survlab_runner::Error>) -> Result<T, Error> {
        self.bar.finish_and_clear();
        result.map_err(|error| match error {
            survlab_runner::Error::Stopped => Error::Signal(stop::requested().unwrap_or(0)),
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
        stop::requested().is_some()
    }
}
