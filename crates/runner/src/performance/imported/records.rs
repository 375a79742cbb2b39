//! The numbers in each row of a user's results.

use survlab_core::normal::Z_95;
use survlab_core::summary::{Record, Status};
use survlab_io::{DataTable, TableColumn, TableError};

use super::ResultRoles;

/// The reason for a failure that is a missing row.
pub(super) const ABSENT: &str = "the file has no row for this replication";

const STATUSES: [Status; 3] = [Status::Ok, Status::Flagged, Status::Failed];

/// Columns of numbers, NaN where a cell is missing, and empty where none was named.
pub(super) struct ResultColumns<'a> {
    estimates: Vec<f64>,
    ses: Vec<f64>,
    lowers: Vec<f64>,
    uppers: Vec<f64>,
    p_values: Vec<f64>,
    truths: Vec<f64>,
    /// The truth of every row, if a number was given in place of a column.
    constant: Option<f64>,
    /// Each row's status, if a column `status` holds survlab's own words.
    statuses: Option<Vec<Status>>,
    messages: Option<TableColumn<'a>>,
}

impl<'a> ResultColumns<'a> {
    pub(super) fn read(table: &'a DataTable, columns: &ResultRoles) -> Result<Self, TableError> {
        let numbers = |name: &Option<String>, is_bad: &dyn Fn(usize, f64) -> bool, fault: &str| {
            let Some(name) = name else {
                return Ok(Vec::new());
            };
            let column = table.column(name)?;
            let values = column.numbers()?;
            match (0..values.len()).find(|&row| is_bad(row, values[row])) {
                Some(row) => Err(column.error(row, format!("{} {fault}", column.quoted(row)))),
                None => Ok(values),
            }
        };
        let lowers = numbers(&columns.lower, &|_, _| false, "")?;
        let is_below = |row: usize, upper: f64| lowers.get(row).is_some_and(|&lower| upper < lower);
        let is_no_probability = |_, p: f64| !p.is_nan() && !(0.0..=1.0).contains(&p);
        let constant = columns.truth.as_ref().filter(|truth| !table.has(truth));
        let constant =
            constant.and_then(|truth| truth.parse().ok().filter(|x: &f64| x.is_finite()));
        let truths = columns.truth.clone().filter(|_| constant.is_none());
        let statuses = statuses(table);
        Ok(Self {
            estimates: table.column(&columns.estimate)?.numbers()?,
            ses: numbers(
                &columns.se,
                &|_, se| se < 0.0,
                "is negative, so it cannot be a standard error",
            )?,
            uppers: numbers(
                &columns.upper,
                &is_below,
                "is below the interval's lower end",
            )?,
            p_values: numbers(
                &columns.p_value,
                &is_no_probability,
                "is not between 0 and 1",
            )?,
            truths: numbers(&truths, &|_, x| x.is_infinite(), "is infinite")?,
            constant,
            messages: table.column("message").ok().filter(|_| statuses.is_some()),
            statuses,
            lowers,
        })
    }

    /// The record for a replication that has no row.
    pub(super) fn absent(&self) -> Record {
        Record::failed(self.constant, ABSENT)
    }

    pub(super) fn get(&self, row: usize) -> Record {
        let cell = |column: &[f64]| column.get(row).copied().filter(|value| !value.is_nan());
        let truth = self.constant.or(cell(&self.truths));
        let status = self.statuses.as_ref().map_or(Status::Ok, |all| all[row]);
        let message = self.messages.and_then(|column| column.text(row));
        let estimate = self.estimates[row];
        if status == Status::Failed || !estimate.is_finite() {
            let reason = match estimate.is_infinite() {
                true => "the estimate is infinite",
                false if estimate.is_nan() => "the estimate is missing",
                false => "the status is failed",
            };
            return Record {
                p_value: cell(&self.p_values)
                    .filter(|_| estimate.is_infinite() && status == Status::Ok),
                ..Record::failed(truth, message.as_deref().unwrap_or(reason))
            };
        }
        let se = cell(&self.ses).filter(|se| se.is_finite());
        let end = |given: &[f64], sign: f64| match given {
            [] => se.map(|se| estimate + sign * Z_95 * se),
            given => cell(given),
        };
        Record {
            truth,
            estimate: Some(estimate),
            se,
            lower: end(&self.lowers, -1.0),
            upper: end(&self.uppers, 1.0),
            p_value: cell(&self.p_values),
            status,
            message: message.map(String::from),
        }
    }

    /// Whether the table has a column `status` that could not be understood.
    pub(super) fn has_unread_status(&self, table: &DataTable) -> bool {
        self.statuses.is_none() && table.has("status")
    }
}

fn statuses(table: &DataTable) -> Option<Vec<Status>> {
    let column = table.column("status").ok()?;
    let status = |row: usize| {
        let word = column.written(row);
        STATUSES
            .into_iter()
            .find(|status| word.eq_ignore_ascii_case(status.name()))
    };
    (0..table.rows()).map(status).collect()
}
