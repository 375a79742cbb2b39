//! Who is at risk and who has the event, in each of two arms, at each event time.

use std::ops::Range;

use survlab_core::sample::Outcomes;

use super::order::{event_runs, latest_entry_first};

/// One event time. Each pair is of control and treated, and counts weights if there are any.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct EventTime {
    pub time: f64,
    /// How many rows are followed at least this long.
    pub reached_by: usize,
    pub at_risk: [f64; 2],
    pub events: [f64; 2],
}

/// The columns from which a life table is made. With no `treated`, all are controls.
#[derive(Clone, Copy)]
pub(super) struct Followed<'a> {
    pub outcomes: &'a Outcomes,
    pub treated: Option<&'a [bool]>,
    pub entry: Option<&'a [f64]>,
    pub weights: Option<&'a [f64]>,
}

impl Followed<'_> {
    /// A row's weight under its arm, and 0 under the other.
    #[inline]
    pub fn weight(&self, row: usize) -> [f64; 2] {
        let weight = self.weights.map_or(1.0, |weights| weights[row]);
        let treated = weight * f64::from(self.treated.is_some_and(|arms| arms[row]));
        [weight - treated, treated]
    }

    /// The life table of `rows`, which are latest first, from the earliest event time on.
    pub fn life_table(&self, rows: &[usize]) -> Vec<EventTime> {
        let (mut running, mut total) = (vec![[0.0; 2]; rows.len() + 1], [0.0; 2]);
        for (running, &row) in running[1..].iter_mut().zip(rows) {
            let [control, treated] = self.weight(row);
            total = [total[0] + control, total[1] + treated];
            *running = total;
        }
        let line = |run: Range<usize>| {
            let (later, at_risk) = (running[run.start], running[run.end]);
            EventTime {
                time: self.outcomes.time()[rows[run.start]],
                reached_by: run.end,
                events: [at_risk[0] - later[0], at_risk[1] - later[1]],
                at_risk,
            }
        };
        let mut table = Vec::from_iter(event_runs(self.outcomes, rows).into_iter().rev().map(line));
        if let Some(entry) = self.entry {
            let late = latest_entry_first(self.entry, rows).into_iter();
            let (mut late, mut waiting) = (late.map(|at| rows[at]).peekable(), [0.0; 2]);
            for line in table.iter_mut().rev() {
                while let Some(row) = late.next_if(|&row| entry[row] >= line.time) {
                    waiting = [0, 1].map(|arm| waiting[arm] + self.weight(row)[arm]);
                }
                // Rounding must not leave fewer at risk than have the event.
                line.at_risk =
                    [0, 1].map(|it| (line.at_risk[it] - waiting[it]).max(line.events[it]));
            }
        }
        table
    }
}
