//! The columns that hold a method's outcome, and the rows that are ever at risk.

use std::borrow::Cow;

use survlab_core::formula::Formula;
use survlab_estimate::frame::Role;
use survlab_io::{TableColumn, TableError};

use super::roles::Roles;
use crate::read::cohort::Cohort;
use crate::read::columns;
use crate::read::indicator::Indicator;

/// The values of the columns that have these roles, on the rows in use.
pub type Values = Vec<(Role, Cow<'static, [f64]>)>;

/// The columns that hold an outcome.
pub enum Outcome<'a> {
    Times(TableColumn<'a>, Indicator<'a>),
    Intervals([TableColumn<'a>; 2]),
    /// The columns behind the formulas that patients are compared on.
    Hierarchy(Vec<TableColumn<'a>>),
}

impl<'a> Outcome<'a> {
    /// Finds the outcome's columns, and drops the rows that have no outcome.
    pub fn find(cohort: &mut Cohort<'a>, roles: &Roles) -> Result<Self, TableError> {
        let text = |role: Role| roles.text(role).unwrap_or_default();
        if !roles.compared.is_empty() {
            let formulas = roles
                .compared
                .iter()
                .filter_map(|text| Formula::parse(text).ok());
            let names = formulas.flat_map(|own| Vec::from_iter(own.names().map(String::from)));
            let sources = names.map(|name| columns::column(cohort.table, &name));
            let sources = sources.collect::<Result<Vec<_>, _>>()?;
            for &column in &sources {
                let known = Vec::from_iter(
                    cohort
                        .kept
                        .iter()
                        .copied()
                        .filter(|&row| column.is_number(row) && !column.is_missing(row)),
                );
                cohort.check_codes(column, &known, &|_| true)?;
            }
            return match sources.is_empty() {
                true => Err(cohort.table.error("--outcomes uses no column")),
                false => Ok(Self::Hierarchy(sources)),
            };
        } else if roles.text(Role::Time).is_none() {
            let left = cohort.column("--left", text(Role::Left))?;
            let right = cohort.column("--right", text(Role::Right))?;
            cohort.drop_if("both ends are missing", |row| {
                left.is_missing(row) && right.is_missing(row)
            })?;
            return Ok(Self::Intervals([left, right]));
        }
        let time = cohort.column("--time", text(Role::Time))?;
        let mut event = cohort.indicator("--event", text(Role::Event))?;
        event.has_causes = roles.text(Role::Competing).is_some();
        cohort.complete(&[])?;
        Ok(Self::Times(time, event))
    }

    fn columns(&self) -> Vec<TableColumn<'a>> {
        match self {
            Self::Times(time, event) => vec![*time, event.column],
            Self::Intervals(ends) => ends.to_vec(),
            Self::Hierarchy(sources) => sources.clone(),
        }
    }
}

/// Drops the rows that have no weight or are never at risk, and stops at rows that repeat a patient,
/// unless they are (entry, time] rows of a named subject or cluster.
pub fn keep_those_at_risk<'a>(
    cohort: &mut Cohort<'a>,
    outcome: &Outcome<'a>,
    others: &[(Role, TableColumn<'a>)],
) -> Result<(), TableError> {
    let of = |role: Role| others.iter().find(|(own, _)| *own == role).map(|it| it.1);
    let by_row = |cohort: &Cohort<'_>, values: Vec<f64>| {
        let mut all = vec![f64::NAN; cohort.table.rows()];
        cohort
            .kept
            .iter()
            .zip(values)
            .for_each(|(&row, value)| all[row] = value);
        all
    };
    match (of(Role::Entry), of(Role::Cluster).or(of(Role::Id))) {
        (Some(_), Some(_)) => cohort.no_summary_row()?,
        _ => cohort.one_row_each(
            of(Role::Id).filter(|_| of(Role::Cluster).is_none()),
            &outcome.columns(),
        )?,
    }
    if let Some(column) = of(Role::Weights) {
        let weights = by_row(cohort, columns::finite_numbers(column, &cohort.kept)?);
        if let Some(row) = weights.iter().position(|&weight| weight < 0.0) {
            return Err(column.error(row, format!("the weight {} is negative", weights[row])));
        }
        cohort.drop_if("the weight is 0", |row| weights[row] == 0.0)?;
    }
    if let (Some(entry), Outcome::Times(time, _)) = (of(Role::Entry), outcome) {
        cohort.keep_those_who_enter(entry, *time)?;
    }
    Ok(())
}

/// The left and right ends of each censoring interval on the rows in use. They must be in order.
pub fn intervals(
    cohort: &mut Cohort<'_>,
    ends: [TableColumn<'_>; 2],
) -> Result<Values, TableError> {
    let rows = &cohort.kept.clone();
    for end in ends {
        columns::refuse_dates(end, rows)?;
    }
    let (left, right) = (ends[0].numbers_at(rows)?, ends[1].numbers_at(rows)?);
    let is_censored = |row| {
        rows.binary_search(&row)
            .is_ok_and(|at| !right[at].is_finite())
    };
    for end in ends {
        cohort.check_codes(end, rows, &is_censored)?;
    }
    let is_wrong =
        |&at: &usize| left[at] < 0.0 || left[at].is_infinite() || left[at].max(0.0) > right[at];
    match (0..rows.len()).find(is_wrong) {
        Some(at) => Err(ends[0].error(
            rows[at],
            format!(
                "({}, {}] is not a valid interval: its ends must be in order, and not negative",
                left[at], right[at]
            ),
        )),
        None => Ok(vec![(Role::Left, left.into()), (Role::Right, right.into())]),
    }
}
