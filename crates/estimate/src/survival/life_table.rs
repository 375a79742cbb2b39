//! Who is at risk and who has the event, in each of two arms, at each event time.

use survlab_core::sample::Outcomes;

use super::order::latest_entry_first;

/// One event time. Each pair is of control and treated, and counts weights if there are any.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct EventTime {
    pub time: f64,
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
        let (time, event) = (self.outcomes.time(), self.outcomes.event());
        // Whether a row has the event cannot be predicted, so each is written down and only
        // events are kept.
        let (mut table, mut count) = (vec![EventTime::default(); rows.len() + 1], 0);
        let (mut at_risk, mut last_event) = ([0.0; 2], f64::NAN);
        for &row in rows {
            let mut events = self.weight(row);
            at_risk = [at_risk[0] + events[0], at_risk[1] + events[1]];
            if time[row] == last_event {
                count -= 1;
                events = [0, 1].map(|arm| events[arm] + table[count].events[arm]);
            }
            let time = time[row];
            table[count] = EventTime {
                time,
                at_risk,
                events,
            };
            count += usize::from(event[row]);
            last_event = [f64::NAN, time][usize::from(event[row])];
        }
        table.truncate(count);
        if let Some(entry) = self.entry {
            let late = latest_entry_first(self.entry, rows).into_iter();
            let (mut late, mut waiting) = (late.map(|at| rows[at]).peekable(), [0.0; 2]);
            for line in &mut table {
                while let Some(row) = late.next_if(|&row| entry[row] >= line.time) {
                    waiting = [0, 1].map(|arm| waiting[arm] + self.weight(row)[arm]);
                }
                // Rounding must not leave fewer at risk than have the event.
                line.at_risk =
                    [0, 1].map(|it| (line.at_risk[it] - waiting[it]).max(line.events[it]));
            }
        }
        table.reverse();
        table
    }
}
