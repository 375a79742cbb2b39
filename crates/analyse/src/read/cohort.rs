//! The one reader of patients' rows. It records which rows a fit uses, why the others are dropped,
//! and the role of each column.

use std::collections::HashSet;

use serde::Serialize;
use survlab_core::formula::Formula;
use survlab_core::sample::Outcomes;
use survlab_core::{Column, Covariates, Frame};
use survlab_estimate::frame::is_ever_at_risk;
use survlab_io::{DataTable, TableColumn, TableError};

use super::coding::{self, Coding, Covariate};
use super::formulas::{condition, refuse_undefined};
use super::indicator::Indicator;
use super::repeats::Repeats;
use super::{codes, columns, footer, selection};
use crate::Request;

/// The flags that list the parts of one model. A column may appear in several of them.
const PARTS: [&str; 4] = ["--left", "--right", "--incidence", "--latency"];

/// The flags that list a method's covariates. A column may appear in several of them.
const COVARIATE_LISTS: [&str; 3] = ["--covariates", "--propensity", "--censoring"];

/// The flags whose columns no covariate may be computed from. Such a covariate would reveal the
/// outcome, or would stay fixed while the fit varies the arm or the biomarker.
const NOT_IN_COVARIATES: [&str; 4] = ["--time", "--event", "--treatment", "--biomarker"];

/// Rows left out for one reason. A row counts under the first reason that applies.
#[derive(Clone, Debug, Serialize)]
pub struct Dropped {
    /// Why the rows were dropped.
    pub reason: String,
    /// The dropped rows' indices in the table, from 0. They are serialised as their count.
    #[serde(serialize_with = "count")]
    pub rows: Vec<usize>,
}

fn count<S: serde::Serializer>(rows: &[usize], serializer: S) -> Result<S::Ok, S::Error> {
    rows.len().serialize(serializer)
}

/// The patients of a table who are still in the analysis.
#[derive(Debug)]
pub struct Cohort<'a> {
    pub table: &'a DataTable,
    /// The rows still in the analysis, in the file's order; never empty.
    pub kept: Vec<usize>,
    pub dropped: Vec<Dropped>,
    /// The numeric coding of all the covariates that have been read so far.
    pub coding: Coding,
    pub warnings: Vec<String>,
    roles: Vec<(&'static str, TableColumn<'a>)>,
    request: &'a Request,
}

impl<'a> Cohort<'a> {
    /// Starts a cohort from the rows on which the `--where` formula, if there is one, is true.
    pub fn new(table: &'a DataTable, request: &'a Request) -> Result<Self, TableError> {
        let mut cohort = Self {
            table,
            kept: (0..table.rows()).collect(),
            dropped: Vec::new(),
            coding: Coding::default(),
            warnings: table.notes().to_vec(),
            roles: Vec::new(),
            request,
        };
        if let Some(filter) = &request.filter {
            let holds = condition(table, "--where", filter)?;
            cohort.drop_if("outside --where", |row| holds[row] == Some(false))?;
            cohort.drop_if("--where uses a missing value", |row| holds[row].is_none())?;
        }
        Ok(cohort)
    }

    /// The column that `flag` names.
    pub fn column(
        &mut self,
        flag: &'static str,
        name: &str,
    ) -> Result<TableColumn<'a>, TableError> {
        self.claim(flag, columns::column(self.table, name)?)
    }

    /// The yes-or-no column that `flag` names.
    pub fn indicator(
        &mut self,
        flag: &'static str,
        text: &str,
    ) -> Result<Indicator<'a>, TableError> {
        let indicator = Indicator::new(self.table, flag, text)?;
        self.claim(flag, indicator.column).map(|_| indicator)
    }

    /// The covariates that `flag` lists.
    pub fn covariates(
        &mut self,
        flag: &'static str,
        lists: &[String],
    ) -> Result<Vec<Covariate<'a>>, TableError> {
        let covariates = Covariate::list(self.table, lists)?;
        for &column in covariates.iter().flat_map(|covariate| &covariate.columns) {
            self.claim(flag, column)?;
        }
        Ok(covariates)
    }

    /// Gives `column` a role that may share its column with any other, as strata and weights may.
    /// Call it once the other roles have their columns.
    pub fn beside(
        &mut self,
        flag: &'static str,
        column: TableColumn<'a>,
    ) -> Result<TableColumn<'a>, TableError> {
        refuse_undefined(column, &self.kept)?;
        self.roles.push((flag, column));
        Ok(column)
    }

    fn claim(
        &mut self,
        flag: &'static str,
        column: TableColumn<'a>,
    ) -> Result<TableColumn<'a>, TableError> {
        let clashes = |other: &str| {
            let has_both = |flags: &[&str]| flags.contains(&other) && flags.contains(&flag);
            other != flag && !has_both(&PARTS) && !has_both(&COVARIATE_LISTS)
        };
        let name = column.name();
        for (other, known) in self.roles.iter().map(|(other, it)| (other, it.name())) {
            let is_source = NOT_IN_COVARIATES.contains(other)
                && !NOT_IN_COVARIATES.contains(&flag)
                && column.sources().iter().any(|it| it == known);
            if is_source || known == name && clashes(other) {
                let within = match is_source {
                    true => format!(", in `{name}`"),
                    false => String::new(),
                };
                return Err(self.table.error(format!(
                    "column `{known}` is given to both {other} and {flag}{within}; a column has \
                     one role"
                )));
            }
        }
        self.beside(flag, column)
    }

    /// A flag other than a list of covariates that uses one of the columns `names`, with that column.
    pub fn other_role<'b>(&self, names: &'b [String]) -> Option<(&'static str, &'b str)> {
        let filter = self
            .request
            .filter
            .as_deref()
            .and_then(|text| Formula::parse(text).ok());
        let uses = |name: &'b String| {
            let is_it = |own: &str| own.eq_ignore_ascii_case(name);
            let mut roles = self
                .roles
                .iter()
                .filter(|(flag, _)| !COVARIATE_LISTS.contains(flag));
            let role = roles.find(|(_, column)| {
                is_it(column.name()) || column.sources().iter().any(|own| is_it(own))
            });
            let filter = filter.as_ref().filter(|formula| formula.names().any(is_it));
            Some((
                role.map(|(flag, _)| *flag).or(filter.map(|_| "--where"))?,
                name.as_str(),
            ))
        };
        names.iter().find_map(uses)
    }

    /// Drops the rows with a missing value in any column that has a role, except the columns of the
    /// `optional` flags.
    pub fn complete(&mut self, optional: &[&str]) -> Result<(), TableError> {
        let needed = self.roles.iter().filter(|role| !optional.contains(&role.0));
        self.require(Vec::from_iter(needed.map(|role| role.1)))
    }

    /// Fails with a suspected `fault` in the table, or only warns of it under `--as-is`.
    pub fn suspect(&mut self, fault: Option<TableError>) -> Result<(), TableError> {
        match fault {
            Some(fault) if !self.request.as_is => {
                return Err(fault.followed_by(". To fit the table as it is, add --as-is"));
            }
            Some(fault) if !self.warnings.contains(&fault.to_string()) => {
                self.warnings.push(fault.to_string())
            }
            _ => {}
        }
        Ok(())
    }

    /// Stops if a row is a summary of the others.
    pub fn no_summary_row(&mut self) -> Result<(), TableError> {
        self.suspect(footer::find(self.table, &self.kept))
    }

    /// Fails if a row is a summary, or a patient has several rows. Under `--distinct`, drops the
    /// copies.
    pub fn one_row_each(
        &mut self,
        id: Option<TableColumn<'a>>,
        outcome: &[TableColumn<'a>],
    ) -> Result<(), TableError> {
        self.no_summary_row()?;
        let roles = self.roles.iter().map(|role| role.1);
        let is_outcome = |it: &TableColumn<'_>| outcome.iter().any(|own| own.name() == it.name());
        let baseline: Vec<_> = roles.filter(|it| !is_outcome(it)).collect();
        match Repeats::find(id, outcome, &baseline, &self.kept) {
            Some(repeats) if repeats.are_copies && self.request.distinct => {
                let copies: HashSet<usize> = repeats.pairs.iter().map(|pair| pair[1]).collect();
                self.drop_if("a copy of an earlier row", |row| copies.contains(&row))
            }
            repeats => self.suspect(repeats.map(|it| it.error(outcome[0], self.kept.len()))),
        }
    }

    /// Fails at a code such as 9999 in `column`, or in the columns that its formula uses. For a
    /// column of times, `censored` says which rows are censored.
    pub fn check_codes(
        &mut self,
        column: TableColumn<'_>,
        rows: &[usize],
        censored: &dyn Fn(usize) -> bool,
    ) -> Result<(), TableError> {
        if column.sources().is_empty() {
            return self.suspect(codes::find(column, rows, censored));
        }
        let mut sources = column.sources().iter();
        sources.try_for_each(|name| self.check_codes(self.table.column(name)?, rows, censored))
    }

    /// Codes `covariates` as numbers on `rows`, which have no missing values. A covariate that is
    /// constant, or collinear with others, is an error.
    pub fn code(
        &mut self,
        covariates: &[Covariate<'_>],
        rows: &[usize],
    ) -> Result<(Coding, Covariates), TableError> {
        let (coding, values) = self.code_any(covariates, rows, None)?;
        coding::check_rank(self.table, &values, "rows in use")?;
        Ok((coding, values))
    }

    /// Codes `covariates` as numbers without checking their rank, for a model that copes with
    /// aliased covariates. `events` are the events of `rows`, for terms that depend on time.
    pub fn code_any(
        &mut self,
        covariates: &[Covariate<'_>],
        rows: &[usize],
        events: Option<&[f64]>,
    ) -> Result<(Coding, Covariates), TableError> {
        for column in covariates.iter().flat_map(Covariate::measured) {
            self.check_codes(column, rows, &|_| false)?;
        }
        let (coding, values) = coding::learn(self.table, covariates, rows, events)?;
        let mut new = coding.0.clone();
        new.retain(|coded| !self.coding.0.contains(coded));
        self.coding.0.extend(new);
        Ok((coding, values))
    }

    /// The times and events on `rows`.
    ///
    /// The rows `blank` were dropped for lacking the time or the event, and dropping them must not
    /// select on the event. Tables often leave both blank for censored patients, so it is also an
    /// error if only events are left. `flag` is the option that leaves rows out on purpose.
    pub fn outcomes(
        &mut self,
        (time, event): (TableColumn<'_>, &Indicator<'_>),
        rows: &[usize],
        blank: &[Dropped],
        flag: &str,
    ) -> Result<Outcomes, TableError> {
        let lost = blank.iter().flat_map(|it| &it.rows).copied();
        let timeless: Vec<usize> = lost.filter(|&row| !event.column.is_missing(row)).collect();
        self.suspect(selection::find((time, event), [rows, &timeless], flag))?;
        let mut censored = vec![false; self.table.rows()];
        for (&row, is_event) in rows.iter().zip(event.flags(rows)?) {
            censored[row] = !is_event;
        }
        self.check_codes(time, rows, &|row| censored[row])?;
        let outcomes = event.outcomes(time, rows, &mut self.warnings)?;
        let Some(Dropped { reason, rows }) = blank
            .first()
            .filter(|_| outcomes.events() == outcomes.rows())
        else {
            return Ok(outcomes);
        };
        let names = [time, event.column].map(|column| columns::in_formula(column.name()));
        let message = format!(
            "{reason} (rows: {}), and every complete row is an event; if these patients are censored, \
             give each a follow-up time and a status, and if their outcome is unknown, add {flag} {}",
            rows.len(),
            columns::in_shell(&format!("!is.na({}) & !is.na({})", names[0], names[1]))
        );
        let column = if event.column.is_missing(rows[0]) {
            event.column
        } else {
            time
        };
        Err(column.error(rows[0], message))
    }

    /// Drops the rows that are never at risk, since their `time` is not after their `entry`.
    pub fn keep_those_who_enter(
        &mut self,
        entry: TableColumn<'a>,
        time: TableColumn<'a>,
    ) -> Result<(), TableError> {
        let rows = self.kept.clone();
        columns::refuse_dates(entry, &rows)?;
        self.check_codes(entry, &rows, &|_| false)?;
        let (entries, times) = (
            columns::finite_numbers(entry, &rows)?,
            columns::times(time, &rows)?,
        );
        let is_never_at_risk = |row: usize| {
            rows.binary_search(&row)
                .is_ok_and(|at| !is_ever_at_risk(entries[at], times[at]))
        };
        let reason = format!("`{}` is not after `{}`", time.name(), entry.name());
        self.drop_if(&reason, is_never_at_risk)
    }

    /// Drops the rows on which any of `columns` is missing.
    pub fn require(
        &mut self,
        columns: impl IntoIterator<Item = TableColumn<'a>>,
    ) -> Result<(), TableError> {
        columns.into_iter().try_for_each(|column| {
            let reason = format!("`{}` is missing", column.name());
            self.drop_if(&reason, |row| column.is_missing(row))
        })
    }

    /// Drops the rows for which `unfit` is true. It is an error if no row is left.
    pub fn drop_if(
        &mut self,
        reason: &str,
        unfit: impl Fn(usize) -> bool,
    ) -> Result<(), TableError> {
        let rows: Vec<usize> = self.kept.extract_if(.., |row| unfit(*row)).collect();
        if !rows.is_empty() {
            let reason = reason.to_owned();
            self.dropped.push(Dropped { reason, rows });
        }
        if self.kept.is_empty() {
            let reasons: Vec<String> = (self.dropped.iter())
                .map(|Dropped { reason, rows }| format!("{reason}: {}", rows.len()))
                .collect();
            let reasons = reasons.join("; ");
            return Err(self.table.error(format!("no row is left ({reasons})")));
        }
        Ok(())
    }

    /// The place and the reason of every dropped row, in the file's order.
    pub fn dropped_frame(&self) -> Frame {
        let mut listed = Vec::new();
        for Dropped { reason, rows } in &self.dropped {
            listed.extend(rows.iter().map(|&row| (row, reason)));
        }
        listed.sort_unstable();
        let (rows, reasons): (Vec<usize>, Vec<&String>) = listed.into_iter().unzip();
        let mut frame = places(self.table, &rows);
        let reasons = reasons.into_iter().cloned().map(Some);
        frame.set("reason", Column::Text(reasons.collect()));
        frame
    }
}

/// A frame that starts a per-row output: `row` counts the table's rows from 1, and `line`,
/// for a text file, is where an editor shows the row.
pub fn places(table: &DataTable, rows: &[usize]) -> Frame {
    let mut frame = Frame::new(rows.len());
    let numbers: Vec<f64> = rows.iter().map(|&row| (row + 1) as f64).collect();
    frame.set("row", numbers);
    if table.line(0).is_some() {
        let lines = rows.iter().filter_map(|&row| table.line(row));
        frame.set("line", lines.map(f64::from).collect::<Vec<f64>>());
    }
    frame
}
