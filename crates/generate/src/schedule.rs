//! When the analyses of a study take place.

use survlab_core::formula::Formula;
use survlab_core::vector::{positions, update};
use survlab_core::{Frame, sort};

use crate::{DesignError, Term};

/// One kind of event, among some subjects.
#[derive(Clone, Debug, PartialEq)]
pub struct Counted {
    /// A formula in a status, which is 1 for such an event.
    pub event: Term,
    /// The condition that its subject must meet, if there is one.
    pub subset: Option<Term>,
}

impl Counted {
    /// The rows of `frame` that have such an event.
    ///
    /// # Errors
    /// On a mistake in a formula.
    pub fn rows(&self, frame: &Frame) -> Result<Vec<usize>, DesignError> {
        let mut rows = match self.event.formula.column(frame) {
            Some(status) => positions(status, |status| status == 1.0),
            None => positions(&self.event.evaluate_any(frame)?, |status| status == 1.0),
        };
        if let Some(subset) = &self.subset {
            let is_member = subset.evaluate_any(frame)?;
            rows.retain(|&row| is_member[row].abs() > 0.0);
        }
        Ok(rows)
    }

    /// Whether `other` has the same formulas, however they are spaced.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let formulas = |counted: &Self| {
            let terms = [&counted.event].into_iter().chain(&counted.subset);
            Vec::from_iter(terms.map(|term| Formula::canonical(&term.formula)))
        };
        formulas(self) == formulas(other)
    }
}

/// When one analysis takes place. It never comes before the analysis that precedes it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cut {
    /// The target number of each of the schedule's kinds of event.
    pub events: Vec<Option<usize>>,
    /// The target date of the analysis.
    pub date: Option<f64>,
    /// Whether the analysis waits for all of its targets, or only for the first to be reached.
    pub waits_for_all: bool,
    /// The minimum time from the last entry to the analysis, whatever its targets.
    pub after_last_entry: Option<f64>,
    /// The minimum time since the previous analysis, whatever the targets.
    pub min_gap: Option<f64>,
}

/// The analyses of a study, and the events that they wait for.
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    /// The kinds of event. Looks report their number of the first.
    pub counted: Vec<Counted>,
    /// The analyses, in order.
    pub cuts: Vec<Cut>,
}

impl Schedule {
    /// The date of each analysis of the whole study `frame`, and its events of the first kind. The
    /// date is infinite if the analysis never comes. `outcomes` pairs each status with its time.
    pub(crate) fn dates(
        &self,
        frame: &Frame,
        entry: &[f64],
        outcomes: &[(String, String)],
    ) -> Result<Vec<(f64, usize)>, DesignError> {
        let event_dates = |counted: &Counted| {
            let mut pairs = outcomes.iter();
            let pair = pairs.find(|(_, status)| counted.event.formula.uses(status));
            let time = pair.and_then(|(time, _)| frame.numbers(time));
            let mut ends = time.expect("a counted status is cut").to_vec();
            update(&mut ends, entry, |time, entry| entry + time);
            let mut dates = Vec::from_iter(counted.rows(frame)?.into_iter().map(|row| ends[row]));
            dates.retain(|date| date.is_finite());
            let order = sort::rising(&dates).into_iter();
            Ok(Vec::from_iter(order.map(|at| dates[at])))
        };
        let event_dates = self.counted.iter().map(event_dates);
        let event_dates: Vec<Vec<f64>> = event_dates.collect::<Result<_, DesignError>>()?;
        let last_entry = || {
            let entered = entry.iter().copied().filter(|date| date.is_finite());
            entered.fold(f64::NEG_INFINITY, f64::max)
        };

        let mut latest = f64::NEG_INFINITY;
        let date = |cut: &Cut| {
            let targets = cut.events.iter().zip(&event_dates);
            let targets = targets.filter_map(|(&count, dates)| {
                Some(dates.get(count? - 1).copied().unwrap_or(f64::INFINITY))
            });
            let choose = if cut.waits_for_all {
                f64::max
            } else {
                f64::min
            };
            let limits = [
                targets.chain(cut.date).reduce(choose),
                cut.after_last_entry.map(|wait| last_entry() + wait),
                cut.min_gap.map(|gap| latest + gap),
            ];
            latest = limits.into_iter().flatten().fold(latest, f64::max);
            (
                latest,
                event_dates[0].partition_point(|&date| date <= latest),
            )
        };
        Ok(self.cuts.iter().map(date).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Progression comes at the dates 2, 3 and 7, and death at 6, 3 and 9.
    fn dates(cuts: Vec<Cut>) -> Vec<(f64, usize)> {
        let mut frame = Frame::new(4);
        frame.set("arm", vec![0.0, 1.0, 1.0, 0.0]);
        frame.set("pfs", vec![2.0, 2.0, 5.0, 1.0]);
        frame.set("progressed", vec![1.0, 1.0, 1.0, 0.0]);
        frame.set("os", vec![6.0, 2.0, 7.0, 1.0]);
        frame.set("died", vec![1.0, 1.0, 1.0, 0.0]);
        let term = |text| Term::parse("looks", text).unwrap();
        let counted = |event, subset: Option<&'static str>| Counted {
            event: term(event),
            subset: subset.map(term),
        };
        let schedule = Schedule {
            counted: vec![counted("died", None), counted("progressed", Some("arm"))],
            cuts,
        };
        let outcomes = [("os", "died"), ("pfs", "progressed")];
        let outcomes = outcomes.map(|(time, status)| (time.into(), status.into()));
        (schedule.dates(&frame, &[0.0, 1.0, 2.0, 5.0], &outcomes)).unwrap()
    }

    fn at_events(deaths: Option<usize>, progressions: Option<usize>) -> Cut {
        Cut {
            events: vec![deaths, progressions],
            ..Cut::default()
        }
    }

    #[test]
    fn each_look_waits_for_the_first_or_for_all_of_its_own_targets() {
        let both = Cut {
            waits_for_all: true,
            ..at_events(Some(2), Some(2))
        };
        let cuts = vec![
            at_events(None, Some(1)),
            at_events(Some(2), Some(2)),
            both,
            at_events(None, Some(3)),
        ];
        assert_eq!(
            dates(cuts),
            [(3.0, 1), (6.0, 2), (7.0, 2), (f64::INFINITY, 3)]
        );
    }

    #[test]
    fn a_least_follow_up_and_a_least_gap_only_delay_a_look() {
        let cut = |deaths, after_last_entry, min_gap| Cut {
            after_last_entry,
            min_gap,
            ..at_events(Some(deaths), None)
        };
        let cuts = vec![
            cut(1, Some(0.5), Some(50.0)),
            cut(2, None, Some(2.0)),
            cut(2, None, None),
            cut(3, Some(1.0), Some(1.0)),
        ];
        assert_eq!(dates(cuts), [(5.5, 1), (7.5, 2), (7.5, 2), (9.0, 3)]);
    }
}
