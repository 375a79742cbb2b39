//! Whether follow-up goes on after events have stopped, without which a cure cannot be seen.

use survlab_core::sample::Interval;

use super::origins::Origins;

/// One event in this many is set aside. The very last event comes later as a sample grows,
/// and would in the end deny any follow-up a plateau.
const EVENTS_PER_STRAGGLER: usize = 1000;
/// For this many subjects on the plateau, one event's interval may reach into it.
const SUBJECTS_PER_LATE_EVENT: usize = 20;
/// The rule of three: at a constant rate, a stretch in which 3 events are due is empty 5% of
/// the time.
const EVENTS_DUE: f64 = 3.0;

/// The evidence for a cure: subjects who were still free of the event when events had stopped.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct FollowUp {
    /// The time from the origin by which events have ended, but for `late_events`.
    pub plateau_start: f64,
    /// The events whose intervals allow a time after `plateau_start`.
    pub late_events: usize,
    /// The censored subjects.
    pub censored: usize,
    /// Those of them who were followed past `plateau_start` from any origin they may have.
    pub on_plateau: usize,
    /// How many events the follow-up after the last ones would have seen at the earlier rate.
    pub events_due: f64,
    /// The least `events_due` that chance does not explain.
    pub least_due: f64,
}

impl FollowUp {
    /// There must be an event.
    pub(super) fn measure(events: &[Interval], origins: &Origins) -> Self {
        let sorted = |censored: bool, time: &dyn Fn(usize, Interval) -> f64| {
            let rows = (0..events.len()).filter(|&row| events[row].is_censored() == censored);
            ascending(rows.map(|row| time(row, events[row])).collect())
        };
        let shortest = |row, event: Interval| event.left - origins.latest(row);
        let longest = sorted(false, &|row, event| event.right - origins.earliest(row));
        let followed = sorted(true, &shortest);
        let imputed = |row, event| origins.imputed_time(row, event);
        let exposure = Exposure::new(sorted(false, &imputed), &sorted(true, &imputed));

        let stragglers = longest.len() / EVENTS_PER_STRAGGLER;
        let last = longest.len() - 1 - stragglers;
        let events_due = exposure.due_after(exposure.events[last]);
        let from = |start: f64| Self {
            plateau_start: start,
            late_events: count_after(&longest, start),
            censored: followed.len(),
            on_plateau: count_after(&followed, start),
            events_due,
            least_due: EVENTS_DUE * (stragglers + 1) as f64,
        };
        // A wide interval is no sign of a late event. The plateau may start inside a few, if no
        // event is known to be later, and if the rate would have halved even were they all late.
        let known = sorted(false, &shortest)[last];
        let is_level = |it: &Self| {
            it.late_events * SUBJECTS_PER_LATE_EVENT <= it.on_plateau
                && 2.0 * it.late_events as f64 <= exposure.due_after(it.plateau_start)
        };
        let starts = longest[..last].iter().filter(|&&start| start > known);
        let mut earlier = std::iter::once(&known).chain(starts).map(|&at| from(at));
        earlier.find(is_level).unwrap_or(from(longest[last]))
    }

    /// The share of censored subjects on the plateau; 0 if none is censored.
    pub fn share(&self) -> f64 {
        self.on_plateau as f64 / self.censored.max(1) as f64
    }

    /// Whether the plateau is more than a chance lull, and holds `least_share` of the censored
    /// subjects. A share of 0 turns both checks off.
    pub fn suffices(&self, least_share: f64) -> bool {
        least_share == 0.0 || (self.share() >= least_share && self.events_due >= self.least_due)
    }
}

/// Events and time at risk, with every time imputed.
struct Exposure {
    events: Vec<f64>,
    /// The times of events and of censoring.
    exits: Vec<f64>,
    /// The sum of the first k exits, for each k from 0.
    totals: Vec<f64>,
}

impl Exposure {
    /// `events` must ascend.
    fn new(events: Vec<f64>, censored: &[f64]) -> Self {
        let exits = ascending([&events, censored].concat());
        let mut totals = vec![0.0];
        for exit in &exits {
            totals.push(totals[totals.len() - 1] + exit);
        }
        Self {
            events,
            exits,
            totals,
        }
    }

    /// The time at risk after `time`, times the rate of events up to then.
    fn due_after(&self, time: f64) -> f64 {
        let at_risk = count_after(&self.exits, time);
        let (all, gone) = (self.exits.len(), self.exits.len() - at_risk);
        let before = self.totals[gone] + at_risk as f64 * time;
        let seen = self.events.len() - count_after(&self.events, time);
        match seen {
            0 => 0.0,
            _ => seen as f64 / before * (self.totals[all] - before).max(0.0),
        }
    }
}

fn ascending(mut times: Vec<f64>) -> Vec<f64> {
    times.sort_unstable_by(f64::total_cmp);
    times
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
    fn one_subject_who_outlasts_the_events_is_no_plateau() {
        let found = measure(&[(6, 0.0, 2.0), (3, 2.0, 4.0), (1, 5.0, NEVER)]);
        // 9 events in 6·1 + 4·3 units of time at risk, and then 2 more units.
        assert_eq!((found.share(), found.events_due), (1.0, 1.0));
        assert!(!found.suffices(0.05) && found.suffices(0.0));
    }

    #[test]
    fn a_lull_in_rare_events_is_a_plateau_only_if_it_lasts() {
        for (end, suffices) in [(21.0, false), (30.0, true)] {
            let mut groups: Vec<_> = (0..20).map(|k| (1, k.into(), (k + 1).into())).collect();
            groups.push((980, end, NEVER));
            let found = measure(&groups);
            assert_eq!((found.share(), found.suffices(0.05)), (1.0, suffices));
        }
    }

    #[test]
    fn events_that_go_on_to_the_last_visit_leave_no_plateau() {
        let mut groups: Vec<_> = (0..20).map(|k| (10, k.into(), (k + 1).into())).collect();
        groups.push((5000, 20.0, NEVER));
        assert_eq!(measure(&groups).on_plateau, 0);
    }

    #[test]
    fn an_event_that_may_be_late_leaves_the_plateau_and_one_that_is_late_ends_it() {
        let with = |left| measure(&[(60, 0.0, 2.0), (40, 10.0, NEVER), (1, left, 11.0)]);
        let wide = with(1.0);
        assert_eq!((wide.plateau_start, wide.late_events), (2.0, 1));
        assert!(wide.suffices(0.05));
        assert_eq!(with(10.0).on_plateau, 0);
    }
}
