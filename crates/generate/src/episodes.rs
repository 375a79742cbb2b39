//! Recurrent events as (start, stop] rows: one for each event, and one for the time after the last.

use survlab_core::Frame;

use crate::{Design, DesignError, Intervention, Recipe, Recurrence, Term, Variable};

/// The column that numbers the subjects, from 1.
pub const ID: &str = "id";
/// The column of the times at which rows start: the previous event's, or that of entry.
pub const START: &str = "start";
/// The column of the times at which rows end.
pub const STOP: &str = "stop";
/// The column that is 1 where a row ends in a recurrent event.
pub const EVENT: &str = "event";
/// The column that is 1 for a recurrent event, 2 for the terminal event and 0 for censoring.
pub const CAUSE: &str = "cause";
/// The column of the number of a subject's events before the row.
pub const COUNT: &str = "count";
/// The columns that rows have beside their subjects' variables, `cause` only with a terminal event.
pub const COLUMNS: [&str; 6] = [ID, START, STOP, EVENT, CAUSE, COUNT];

/// The most values in the rows of one sample: 800 MB.
const MOST_VALUES: usize = 100_000_000;

/// The follow-up of some subjects, with their events.
pub(crate) struct Episodes {
    entries: Vec<f64>,
    /// The end of each subject's follow-up; NaN if a missing value leaves their events unknown.
    ends: Vec<f64>,
    is_terminated: Vec<bool>,
    /// Each event's subject and time. One subject's events are in order.
    events: Vec<(usize, f64)>,
}

impl Episodes {
    /// Subjects with no events yet. A terminal event at the time of censoring is seen.
    pub fn new(entries: Vec<f64>, censoring: &[f64], terminal: &[f64]) -> Self {
        let end = |row: usize| match (entries[row] + censoring[row] + terminal[row]).is_nan() {
            true => f64::NAN,
            false => censoring[row].min(terminal[row]),
        };
        let is_terminated =
            |row: usize| terminal[row].is_finite() && terminal[row] <= censoring[row];
        Self {
            ends: (0..entries.len()).map(end).collect(),
            is_terminated: (0..entries.len()).map(is_terminated).collect(),
            events: Vec::new(),
            entries,
        }
    }

    pub fn ends(&self) -> &[f64] {
        &self.ends
    }

    pub fn events(&self) -> usize {
        self.events.len()
    }

    /// Whether a subject is ever at risk.
    pub fn is_followed(&self, subject: usize) -> bool {
        self.entries[subject] < self.ends[subject]
    }

    /// Adds a subject's next event if it comes during their follow-up, and says whether it does.
    pub fn record(&mut self, subject: usize, time: f64) -> bool {
        if time.is_nan() {
            self.ends[subject] = f64::NAN;
        }
        let is_seen = time < self.ends[subject];
        self.events.extend(is_seen.then_some((subject, time)));
        is_seen
    }

    /// Each subject's number of events.
    pub fn counts(&self) -> Vec<f64> {
        let none = |end: &f64| if end.is_nan() { f64::NAN } else { 0.0 };
        let mut counts = Vec::from_iter(self.ends.iter().map(none));
        for &(subject, _) in &self.events {
            counts[subject] += 1.0;
        }
        counts
    }

    /// The rows of `subjects`, by subject and then by time. One who is never at risk has none, and
    /// one whose events are not known has one, with no `stop` and no `event`.
    fn rows(mut self, subjects: &Frame) -> Frame {
        self.events.sort_by_key(|&(subject, _)| subject);
        let mut events = self.events.iter().peekable();
        let (mut owners, mut columns) = (Vec::new(), COLUMNS.map(|_| Vec::new()));
        for (subject, &end) in self.ends.iter().enumerate() {
            let (mut start, mut count) = (self.entries[subject], 0.0);
            let mut add_row = |stop: f64, event: f64, cause: f64| {
                let row = [(subject + 1) as f64, start, stop, event, cause, count];
                (columns.iter_mut().zip(row)).for_each(|(column, value)| column.push(value));
                owners.push(subject);
                (start, count) = (stop, count + 1.0);
            };
            while let Some(&(_, time)) = events.next_if(|(owner, _)| *owner == subject) {
                if !end.is_nan() {
                    add_row(time, 1.0, 1.0);
                }
            }
            if end.is_nan() {
                add_row(end, f64::NAN, f64::NAN);
            } else if self.is_followed(subject) {
                add_row(end, 0.0, 2.0 * f64::from(self.is_terminated[subject]));
            }
        }
        let mut rows = Frame::new(owners.len());
        for (name, column) in COLUMNS.into_iter().zip(columns) {
            rows.set(name, column);
        }
        let repeated = subjects.select(&owners);
        for (name, column) in repeated
            .columns()
            .filter(|(name, _)| !COLUMNS.contains(name))
        {
            rows.set(name, column.clone());
        }
        rows
    }
}

impl Design {
    /// The variable that counts recurrent events, with its recipe, if the design has one.
    pub fn recurrence(&self) -> Option<(&Variable, &Recurrence)> {
        self.variables()
            .iter()
            .find_map(|variable| match &variable.recipe {
                Recipe::Recurrence(recurrence) => Some((variable, &**recurrence)),
                _ => None,
            })
    }

    /// The rows of the subjects that `draw` gives: one each, unless their events recur.
    ///
    /// # Errors
    /// If the subjects cannot be drawn, or have too many events.
    pub fn rows_of(
        &self,
        draw: impl FnOnce(&Intervention) -> Result<Frame, DesignError>,
    ) -> Result<Frame, DesignError> {
        let mut set = Intervention::default();
        let Some((variable, recurrence)) = self.recurrence() else {
            return draw(&set);
        };
        // Unless a formula uses the count, the events need be drawn only once, below.
        if !self.uses(&variable.name) {
            set.0.push((
                Recurrence::FOLLOW_UP.into(),
                Term::parse(&variable.key, "0")?,
            ));
        }
        let mut subjects = draw(&set)?;
        let episodes = recurrence.episodes(&mut subjects)?;
        let counts = episodes.counts();
        variable.check(&counts, &subjects)?;
        subjects.set(&variable.name, counts);
        let columns = COLUMNS.len() + subjects.names().count();
        if (subjects.rows() + episodes.events()) * columns > MOST_VALUES {
            let message = format!("a sample's rows times its columns may be at most {MOST_VALUES}");
            return Err(DesignError::new(&variable.key, message));
        }
        let mut rows = episodes.rows(&subjects);
        if !recurrence.has_terminal_event() {
            rows.remove(CAUSE);
        }
        Ok(rows)
    }
}

/// The `rows` that have begun by `date`, given each one's date of `entry`, and the number of their
/// subjects.
pub(crate) fn begun(rows: &Frame, entry: &[f64], date: f64) -> (Frame, usize) {
    let [start, count] =
        [START, COUNT].map(|name| rows.numbers(name).expect("these are (start, stop] rows"));
    let kept = Vec::from_iter((0..rows.rows()).filter(|&row| entry[row] + start[row] < date));
    let subjects = kept.iter().filter(|&&row| count[row] == 0.0).count();
    (rows.select(&kept), subjects)
}
