//! A study as it stands at dates in calendar time.

use std::cell::LazyCell;

use survlab_core::vector::{self, positions, update};
use survlab_core::{Frame, on_lanes, sort};

use crate::{DesignError, episodes};

/// When one analysis takes place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cut {
    /// At the date of this event, counted from 1.
    Events(usize),
    /// At this date.
    Date(f64),
    /// At whichever of the two comes first.
    First(usize, f64),
    /// At whichever comes last.
    Last(usize, f64),
}

/// The analyses of a study, and the columns that they cut.
#[derive(Clone, Debug, PartialEq)]
pub struct Looks {
    /// The analyses, in order.
    pub cuts: Vec<Cut>,
    /// The column with each subject's date of entry; all enter at 0 without it.
    pub entry: Option<String>,
    /// Pairs of a time since entry and a status, which is 0 for a censored time. The events that
    /// are counted are those where the first status is 1.
    pub outcomes: Vec<(String, String)>,
    /// Whether the rows are the [episodes] of recurrent events, and not one for each subject.
    pub has_episodes: bool,
}

/// What is known at one analysis.
#[derive(Clone, Debug, PartialEq)]
pub struct Look {
    /// Its date.
    pub date: f64,
    /// The events counted by then.
    pub events: usize,
    /// The number of subjects who have entered.
    pub subjects: usize,
    /// Those who have entered, with their times cut.
    pub frame: Frame,
}

impl Looks {
    /// Each look at the whole study `frame`, or why it never takes place.
    ///
    /// # Panics
    /// If the entry or one of the outcomes is not a column.
    pub fn at(&self, frame: &Frame) -> Vec<Result<Look, DesignError>> {
        let column = |name: &str| frame.numbers(name).expect("the outcomes are columns");
        let entry = self
            .entry
            .as_deref()
            .map_or(vec![0.0; frame.rows()], |it| column(it).to_vec());
        let (time, status) = (column(&self.outcomes[0].0), column(&self.outcomes[0].1));
        let mut ends = time.to_vec();
        update(&mut ends, &entry, |time, entry| entry + time);
        let events = positions(status, |status| status == 1.0).into_iter();
        let mut dates = Vec::from_iter(events.map(|row| ends[row]));
        dates.retain(|date| date.is_finite());
        let (order, mut latest) = (LazyCell::new(|| sort::rising(&dates)), f64::NEG_INFINITY);
        let look = |cut: &Cut| {
            let of_event =
                |count: usize| order.get(count - 1).map_or(f64::INFINITY, |&at| dates[at]);
            let date = match *cut {
                Cut::Events(count) => of_event(count),
                Cut::Date(date) => date,
                Cut::First(count, date) => of_event(count).min(date),
                Cut::Last(count, date) => of_event(count).max(date),
            };
            latest = latest.max(date);
            if latest.is_infinite() {
                return Err(DesignError::new(
                    "looks",
                    "the sample has fewer events than a look waits for",
                ));
            }
            let mut seen = frame.clone();
            for (time, status) in &self.outcomes {
                let [mut times, mut statuses] = [time, status].map(|it| column(it).to_vec());
                let rows = times.iter_mut().zip(&mut statuses).zip(&entry);
                on_lanes!(_unit => for ((time, status), entry) in rows {
                    let is_ahead = entry + *time > latest;
                    *time = if is_ahead { latest - entry } else { *time };
                    *status = if is_ahead { 0.0 } else { *status };
                });
                seen.set(time, times);
                seen.set(status, statuses);
            }
            let mut subjects = vector::count(&entry, |date| date <= latest);
            if self.has_episodes {
                (seen, subjects) = episodes::begun(&seen, &entry, latest);
            } else if subjects < frame.rows() {
                seen = seen.select(&positions(&entry, |date| date <= latest));
            }
            let events = vector::count(&dates, |date| date <= latest);
            Ok(Look {
                date: latest,
                events,
                subjects,
                frame: seen,
            })
        };
        self.cuts.iter().map(look).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_look_sees_those_who_have_entered_and_the_events_up_to_its_date() {
        let mut frame = Frame::new(4);
        frame.set("entry", vec![0.0, 1.0, 2.0, 5.0]);
        frame.set("time", vec![6.0, 2.0, 0.5, 4.0]);
        frame.set("cause", vec![1.0, 1.0, 2.0, 0.0]);
        let looks = Looks {
            cuts: vec![
                Cut::Events(1),
                Cut::First(2, 5.5),
                Cut::Last(2, 5.5),
                Cut::Events(3),
            ],
            entry: Some("entry".into()),
            outcomes: vec![("time".into(), "cause".into())],
            has_episodes: false,
        };
        let looks = looks.at(&frame);
        let seen = |at: usize| {
            let Look {
                date,
                events,
                subjects,
                frame,
            } = looks[at].clone().unwrap();
            assert_eq!(subjects, frame.rows());
            (
                date,
                events,
                ["time", "cause"].map(|it| frame.numbers(it).unwrap().to_vec()),
            )
        };
        assert_eq!(
            seen(0),
            (3.0, 1, [vec![3.0, 2.0, 0.5], vec![0.0, 1.0, 2.0]])
        );
        assert_eq!(
            seen(1),
            (5.5, 1, [vec![5.5, 2.0, 0.5, 0.5], vec![0.0, 1.0, 2.0, 0.0]])
        );
        assert_eq!(
            seen(2),
            (6.0, 2, [vec![6.0, 2.0, 0.5, 1.0], vec![1.0, 1.0, 2.0, 0.0]])
        );
        assert!(looks[3].is_err());
    }
}
