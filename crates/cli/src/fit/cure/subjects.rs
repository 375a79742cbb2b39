//! From the user's table to a sample of doubly censored times.

use survlab_core::sample::{CureSample, Interval};
use survlab_estimate::cure::TimeProblem;
use survlab_io::{Table, TableColumn, TableError};

use super::FitCure;
use crate::fit::coding::{Coding, Term};
use crate::fit::columns::{self, in_formula, in_shell};
use crate::fit::selection::Selection;

/// The rows in use, as the model sees them.
pub struct Subjects<'a> {
    pub selection: Selection<'a>,
    /// It has the covariates of both parts.
    pub sample: CureSample,
    pub incidence: Coding,
    pub latency: Coding,
    /// What either part uses.
    pub coding: Coding,
}

impl<'a> Subjects<'a> {
    pub fn read(table: &'a Table, arguments: &FitCure) -> Result<Self, TableError> {
        let origin = Ends::find(table, "--origin", &arguments.origin)?;
        let event = Ends::find(table, "--event", &arguments.event)?;
        if event.left.name() == event.right.name() {
            return Err(table.error(
                "--event takes two columns, LEFT,RIGHT: the last time seen without the event, \
                 and the first time seen with it",
            ));
        }
        let [incidence, latency] = arguments.lists().map(|list| Term::list(table, list));
        let (incidence, latency) = (incidence?, latency?);

        let mut selection = Selection::new(table, arguments.common.filter.as_deref())?;
        selection.drop_if("both ends of the event are missing", |row| {
            event.left.is_missing(row) && event.right.is_missing(row)
        })?;
        selection.require(incidence.iter().chain(&latency).map(|term| term.column))?;
        let rows = selection.kept();
        let (origins, events) = (origin.intervals(rows)?, event.intervals(rows)?);
        check(rows, (&origin, &origins), (&event, &events))?;

        let incidence = Coding::learn(table, &incidence, rows)?.0;
        let latency = Coding::learn(table, &latency, rows)?.0;
        let mut coding = incidence.clone();
        let further = latency
            .0
            .iter()
            .filter(|coded| !incidence.0.contains(coded));
        coding.0.extend(further.cloned());
        let sample = CureSample {
            origin: origins,
            event: events,
            covariates: coding.apply(table, rows)?,
        };
        Ok(Self {
            selection,
            sample,
            incidence,
            latency,
            coding,
        })
    }

    pub fn counts(&self) -> [(&'static str, usize); 2] {
        let events = self.sample.events();
        [
            ("events", events),
            ("censored", self.sample.rows() - events),
        ]
    }
}

/// The two columns of an interval, which are one column for a known time.
struct Ends<'a> {
    left: TableColumn<'a>,
    right: TableColumn<'a>,
}

impl<'a> Ends<'a> {
    fn find(table: &'a Table, flag: &str, list: &str) -> Result<Self, TableError> {
        let names = columns::split_list(&[list.to_owned()], |name| columns::exists(table, name));
        match &names[..] {
            [left @ right] | [left, right] => Ok(Self {
                left: columns::column(table, left)?,
                right: columns::column(table, right)?,
            }),
            _ => Err(table.error(format!(
                "{flag} takes two columns, LEFT,RIGHT, and `{list}` names {}",
                names.len()
            ))),
        }
    }

    /// A missing end is unbounded, as in R's `Surv(type = "interval2")`.
    fn intervals(&self, rows: &[usize]) -> Result<Vec<Interval>, TableError> {
        let or = |end: f64, unbounded: f64| if end.is_nan() { unbounded } else { end };
        let ends = self
            .left
            .numbers_at(rows)?
            .into_iter()
            .zip(self.right.numbers_at(rows)?);
        let interval =
            |(left, right)| Interval::new(or(left, f64::NEG_INFINITY), or(right, f64::INFINITY));
        Ok(ends.map(interval).collect())
    }
}

type Times<'a> = (&'a Ends<'a>, &'a [Interval]);

/// Refuses impossible times at their first row, and a sample without events.
fn check(
    rows: &[usize],
    (origin, origins): Times<'_>,
    (event, events): Times<'_>,
) -> Result<(), TableError> {
    let mut problems =
        (0..rows.len()).filter_map(|at| Some((at, TimeProblem::find(origins[at], events[at])?)));
    if let Some((at, problem)) = problems.next() {
        let shown =
            |time: Interval| format!("({}, {}]", time.left, time.right).replace("inf", "Inf");
        let mut message = format!(
            "{problem}. Here the origin is in {} and the event in {}",
            shown(origins[at]),
            shown(events[at])
        );
        match problems.filter(|&(_, other)| other == problem).count() {
            0 => (),
            1 => message += ", and 1 more row has this fault",
            more => message += &format!(", and {more} more rows have this fault"),
        }
        if problem == TimeProblem::OriginNeverSeen {
            let name = in_formula(origin.right.name());
            let filter = in_shell(&format!("!is.na({name}) & {name} < Inf"));
            message += &format!(". Add --where {filter}");
        }
        let column = match problem {
            TimeProblem::OriginUnbounded | TimeProblem::OriginReversed => origin.left,
            TimeProblem::OriginNeverSeen => origin.right,
            TimeProblem::EventMissing | TimeProblem::EventReversed => event.left,
            TimeProblem::EventBeforeOrigin | TimeProblem::EventExact => event.right,
        };
        return Err(column.error(rows[at], message));
    }
    if events.iter().all(|event| event.is_censored()) {
        let last = event.right.table().place(rows[rows.len() - 1]);
        let message = format!(
            "there are no events: the right end is empty or Inf, which means censored, on every \
             row in use from here to {last}"
        );
        return Err(event.right.error(rows[0], message));
    }
    Ok(())
}
