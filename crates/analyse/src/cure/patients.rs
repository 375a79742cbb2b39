//! From the user's table to a sample of doubly censored times.

use survlab_core::options::Kind;
use survlab_core::sample::{CureSample, Interval, TimeProblem};
use survlab_estimate::cure::CureOptions;
use survlab_io::{DataTable, TableColumn, TableError};

use crate::Request;
use crate::read::COVARIATES;
use crate::read::coding::{self, Coding, Covariate};
use crate::read::cohort::Cohort;
use crate::read::columns::{self, in_formula, in_shell};
use crate::read::formulas::with_formulas;

survlab_core::options! {
    /// The columns that `fit cure` reads.
    CureRoles {
        /// The two columns of the interval (LEFT, RIGHT] that contains the origin, or one column if
        /// the origin is known exactly.
        origin: String = String::new() => Kind::Form("LEFT,RIGHT"),
        /// The two columns of the interval (LEFT, RIGHT] that contains the event, on the same time
        /// scale as the origin. An empty or Inf right end means right-censored, and equal ends mean
        /// an exact time.
        event: String = String::new() => Kind::Form("LEFT,RIGHT"),
        /// The covariates of both incidence and latency, separated by commas, unless a part has its
        /// own list. Text is categorical; so is factor(COL), and COL=VALUE is an indicator.
        covariates: Vec<String> = Vec::new() => COVARIATES,
    }
}

impl CureRoles {
    /// The table, with a column for each role that is a formula.
    pub(super) fn computed(
        &self,
        table: &DataTable,
        options: &CureOptions,
    ) -> Result<DataTable, TableError> {
        let mut lists = vec![self.origin.clone(), self.event.clone()];
        lists.extend_from_slice(&self.covariates);
        lists.extend(
            options
                .incidence
                .iter()
                .chain(&options.latency)
                .flatten()
                .cloned(),
        );
        with_formulas(table, Covariate::expressions(table, &lists))
    }
}

/// The rows in use, as the model sees them.
pub struct CurePatients<'a> {
    pub cohort: Cohort<'a>,
    /// The sample, with the covariates of both incidence and latency.
    pub sample: CureSample,
    pub incidence: Coding,
    pub latency: Coding,
}

impl<'a> CurePatients<'a> {
    pub fn read(
        table: &'a DataTable,
        roles: &CureRoles,
        options: &CureOptions,
        request: &'a Request,
    ) -> Result<Self, TableError> {
        let origin = Ends::find(table, "--origin", &roles.origin)?;
        let event = Ends::find(table, "--event", &roles.event)?;
        if event.left.name() == event.right.name() {
            return Err(table.error(
                "--event takes two columns, LEFT,RIGHT: the last time seen without the event, \
                 and the first time seen with it. They are equal for an exact time",
            ));
        }
        let shared = &roles.covariates[..];
        if options.latency.is_some()
            && (!options.cure || options.incidence.is_some())
            && !shared.is_empty()
        {
            return Err(
                table.error("--covariates would not be used: each part has a list of its own")
            );
        }
        let mut cohort = Cohort::new(table, request)?;
        let otherwise = if options.cure { shared } else { &[] };
        let incidence = options.incidence.as_deref().unwrap_or(otherwise);
        let incidence = cohort.covariates("--incidence", incidence)?;
        let latency =
            cohort.covariates("--latency", options.latency.as_deref().unwrap_or(shared))?;
        cohort.drop_if("both ends of the event are missing", |row| {
            event.left.is_missing(row) && event.right.is_missing(row)
        })?;
        cohort.complete(&[])?;
        let ends = [origin.left, origin.right, event.left, event.right];
        cohort.one_row_each(None, &ends)?;
        let rows = &cohort.kept.clone();
        for end in ends {
            let filled = rows.iter().find(|&&row| !end.is_missing(row));
            if let Some(&row) = filled.filter(|_| end.has_dates() != origin.left.has_dates()) {
                let message = "of this column and the origin's, only one holds dates; give all \
                               the ends as dates, or all as times on one clock";
                return Err(end.error(row, message));
            }
        }
        let (origins, events) = (origin.intervals(rows)?, event.intervals(rows)?);
        let censored = |row| {
            rows.binary_search(&row)
                .is_ok_and(|at| events[at].is_censored())
        };
        for end in ends {
            cohort.check_codes(end, rows, &censored)?;
        }
        check(rows, (&origin, &origins), (&event, &events))?;

        let (incidence, _) = cohort.code(&incidence, rows)?;
        let (latency, _) = cohort.code(&latency, rows)?;
        let sample = CureSample::new(origins, events, coding::apply(&cohort.coding, table, rows)?)
            .map_err(|it| table.error(it))?;
        Ok(Self {
            cohort,
            sample,
            incidence,
            latency,
        })
    }

    /// The number of events whose time is known exactly.
    pub fn exact_events(&self) -> usize {
        let events = self.sample.event().iter();
        events.filter(|event| event.is_exact()).count()
    }

    pub fn counts(&self) -> [(&'static str, usize); 2] {
        let (rows, events) = (self.sample.rows(), self.sample.events());
        [("events", events), ("censored", rows - events)]
    }
}

/// The two columns of an interval, which are one column for a known time.
struct Ends<'a> {
    left: TableColumn<'a>,
    right: TableColumn<'a>,
}

impl<'a> Ends<'a> {
    fn find(table: &'a DataTable, flag: &str, list: &str) -> Result<Self, TableError> {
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

    /// The interval of each of `rows`. A missing end is unbounded, as in R's `Surv(type =
    /// "interval2")`, and dates count in days.
    fn intervals(&self, rows: &[usize]) -> Result<Vec<Interval>, TableError> {
        let or = |end: f64, unbounded: f64| if end.is_nan() { unbounded } else { end };
        let read = |column: TableColumn<'_>| match column.days()? {
            Some(days) => Ok(rows.iter().map(|&row| days[row]).collect()),
            None => column.numbers_at(rows),
        };
        let (lefts, rights) = (read(self.left)?, read(self.right)?);
        let interval =
            |(left, right)| Interval::new(or(left, f64::NEG_INFINITY), or(right, f64::INFINITY));
        Ok(lefts.into_iter().zip(rights).map(interval).collect())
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
            TimeProblem::EventBeforeOrigin => event.right,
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
