//! Whether follow-up goes on after events have stopped, without which a cure cannot be seen.

use survlab_core::sample::Interval;

use super::origins::Origins;

/// The latest of every this many events is set aside. The very last event comes later as a sample
/// grows, so without this no large sample would have a plateau.
const EVENTS_PER_STRAGGLER: usize = 1000;
/// One event's interval may reach into the plateau for every this many subjects on it.
const SUBJECTS_PER_LATE_EVENT: usize = 20;

/// The evidence for a cure: subjects who were still free of the event when events had stopped.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct FollowUp {
    /// The time from the origin by which all events have happened, except `late_events`.
    pub plateau_start: f64,
    /// The number of events whose intervals allow a time after `plateau_start`.
    pub late_events: usize,
    /// The number of censored subjects.
    pub censored: usize,
    /// The number of censored subjects who were followed past `plateau_start`.
    pub on_plateau: usize,
}

impl FollowUp {
    /// Finds the plateau, with times measured from each subject's mean origin. There must be an
    /// event.
    pub(super) fn measure(events: &[Interval], origins: &Origins) -> Self {
        let sorted = |censored: bool, end: fn(Interval) -> f64| {
            let rows = (0..events.len()).filter(|&row| events[row].is_censored() == censored);
            let mut times: Vec<f64> = rows
                .map(|row| end(events[row]) - origins.mean(row))
                .collect();
            times.sort_unstable_by(f64::total_cmp);
            times
        };
        let (longest, followed) = (sorted(false, |it| it.right), sorted(true, |it| it.left));
        let from = |start: f64| Self {
            plateau_start: start,
            late_events: count_after(&longest, start),
            censored: followed.len(),
            on_plateau: count_after(&followed, start),
        };
        // A wide interval is no sign of a late event. The plateau may start inside a few, if no
        // event is known to be later.
        let last = longest.len() - 1 - longest.len() / EVENTS_PER_STRAGGLER;
        let known = sorted(false, |it| it.left)[last].max(0.0);
        let starts = longest[..last].iter().filter(|&&start| start > known);
        let mut earlier = std::iter::once(&known).chain(starts).map(|&at| from(at));
        let is_level = |it: &Self| it.late_events * SUBJECTS_PER_LATE_EVENT <= it.on_plateau;
        earlier.find(is_level).unwrap_or(from(longest[last]))
    }

    /// The share of censored subjects on the plateau; 0 if none is censored.
    pub fn share(&self) -> f64 {
        self.on_plateau as f64 / self.censored.max(1) as f64
    }
}

fn count_after(ascending: &[f64], time: f64) -> usize {
    ascending.len() - ascending.partition_point(|&other| other <= time)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEVER: f64 = f64::INFINITY;

    /// Groups of so many subjects with the same event interval, and origins at 0.
    fn measure(groups: &[(usize, f64, f64)]) -> FollowUp {
        let group = |&(count, left, right)| vec![Interval::new(left, right); count];
        let events: Vec<Interval> = groups.iter().flat_map(group).collect();
        FollowUp::measure(&events, &Origins::known(vec![0.0; events.len()]))
    }

    #[test]
    fn events_that_go_on_to_the_last_visit_leave_no_plateau() {
        let mut groups: Vec<_> = (0..20).map(|k| (10, k.into(), (k + 1).into())).collect();
        groups.push((100, 20.0, NEVER));
        assert_eq!(measure(&groups).on_plateau, 0);
    }

    #[test]
    fn an_event_that_may_be_late_leaves_the_plateau_and_one_that_is_late_ends_it() {
        let with = |left| measure(&[(60, 0.0, 2.0), (40, 10.0, NEVER), (1, left, 11.0)]);
        let wide = with(1.0);
        assert_eq!((wide.plateau_start, wide.late_events), (2.0, 1));
        assert_eq!(wide.share(), 1.0);
        assert_eq!(with(10.0).on_plateau, 0);
    }
}
