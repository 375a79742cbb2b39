//! The data of a study as they stand at each analysis in calendar time.

use survlab_core::vector::{self, positions};
use survlab_core::{Frame, on_lanes};

use crate::{DesignError, Schedule, episodes};

/// The analyses of a study, and the columns that they censor.
#[derive(Clone, Debug, PartialEq)]
pub struct Looks {
    /// When the analyses take place.
    pub schedule: Schedule,
    /// The column with each subject's date of entry; all enter at 0 without it.
    pub entry: Option<String>,
    /// Pairs of a time since entry and a status, which is 0 for a censored time.
    pub outcomes: Vec<(String, String)>,
    /// Whether the rows are the [episodes] of recurrent events, and not one for each subject.
    pub has_episodes: bool,
}

/// What is known at one analysis.
#[derive(Clone, Debug, PartialEq)]
pub struct Look {
    /// The date of the analysis.
    pub date: f64,
    /// The number of events by that date.
    pub events: usize,
    /// The number of subjects who have entered.
    pub subjects: usize,
    /// The rows of the subjects who have entered, censored at that date.
    pub frame: Frame,
}

impl Looks {
    /// Each look at the whole study `frame`, or why it never takes place.
    ///
    /// # Panics
    /// If the entry or one of the outcomes is not a column, or the schedule counts another status.
    pub fn at(&self, frame: &Frame) -> Vec<Result<Look, DesignError>> {
        let column = |name: &str| frame.numbers(name).expect("the outcomes are columns");
        let entry = self
            .entry
            .as_deref()
            .map_or(vec![0.0; frame.rows()], |it| column(it).to_vec());
        let dates = match self.schedule.dates(frame, &entry, &self.outcomes) {
            Ok(dates) => dates,
            Err(error) => return vec![Err(error); self.schedule.cuts.len()],
        };
        let look = |(latest, events): (f64, usize)| {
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
            Ok(Look {
                date: latest,
                events,
                subjects,
                frame: seen,
            })
        };
        dates.into_iter().map(look).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Counted, Cut, Term};

    #[test]
    fn a_look_sees_those_who_have_entered_and_the_events_up_to_its_date() {
        let mut frame = Frame::new(4);
        frame.set("entry", vec![0.0, 1.0, 2.0, 5.0]);
        frame.set("time", vec![6.0, 2.0, 0.5, 4.0]);
        frame.set("cause", vec![1.0, 1.0, 2.0, 0.0]);
        let cut = |events, date, waits_for_all| Cut {
            events: vec![Some(events)],
            date,
            waits_for_all,
            ..Cut::default()
        };
        let schedule = Schedule {
            counted: vec![Counted {
                event: Term::parse("looks", "cause").unwrap(),
                subset: None,
            }],
            cuts: vec![
                cut(1, None, false),
                cut(2, Some(5.5), false),
                cut(2, Some(5.5), true),
                cut(3, None, false),
            ],
        };
        let looks = Looks {
            schedule,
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
                ..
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
