//! Columns of dates, as days since 1970. Times of day are local: a time zone or offset is ignored.
//!
//! Dates may be written as `2019-12-23`, `20191223`, `2019/12/23`, `23DEC2019`, `23-Dec-2019`,
//! `23 December 2019`, `Dec 23, 2019` or `23.12.2019`, from 1850 to 2199. `12/23/2019` and
//! `23/12/2019` are read only if the column shows which part is the month.

use jiff::civil::{DateTime, date};

use super::{TableColumn, TableError};

const ISO: &str = "%Y-%m-%d";
const DIGITS: &str = "%Y%m%d";
#[rustfmt::skip]
const FORMATS: [&str; 15] = [
    ISO, DIGITS, "%Y/%m/%d", "%d%b%Y", "%d-%b-%Y", "%d %b %Y", "%d %B %Y", "%d-%B-%Y",
    "%b %d, %Y", "%B %d, %Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y",
];
/// The formats of a time of day after a date. SAS puts a colon before the time.
#[rustfmt::skip]
const CLOCKS: [&str; 6] = [
    "", " %H:%M", " %H:%M:%S%.f", ":%H:%M:%S%.f", " %I:%M %p", " %I:%M:%S%.f %p",
];
/// The number of cells that are sampled to judge whether a column holds dates.
const SAMPLED_CELLS: usize = 100;

/// The day of `2019-12-23` or `20191223`, counted from 1970.
pub fn iso_day(text: &str) -> Option<f64> {
    day(text, ISO).or_else(|| day(text, DIGITS))
}

/// Advice for a cell that should be a number but looks like a date.
pub(super) fn remedy(cell: &str) -> Option<&'static str> {
    let has_short_year = |format: &&str| {
        !format.starts_with("%Y") && moment(cell, &format.replace("%Y", "%y")).is_some()
    };
    let parts = Vec::from_iter(
        cell.split(['/', '-', '.', ' ', ','])
            .filter(|part| !part.is_empty()),
    );
    let is_digits = |part: &&str| part.parse::<u16>().is_ok();
    if FORMATS.iter().any(|format| day(cell, format).is_some()) {
        Some("it is a date, so subtract one date from another for the days between them")
    } else if FORMATS.iter().any(has_short_year) {
        Some(
            "a date with a year of two digits could be in either century, so save the dates as YYYY-MM-DD",
        )
    } else if matches!(&parts[..], [day, _, year, ..] if is_digits(day) && is_digits(year)) {
        Some("if it is a date, write it as YYYY-MM-DD, and subtract one date from another")
    } else {
        None
    }
}

fn moment(cell: &str, format: &str) -> Option<DateTime> {
    let cell = cell.trim_end_matches(".0");
    let cell = ["Z", " UTC", " GMT"]
        .iter()
        .find_map(|zone| cell.strip_suffix(zone))
        .unwrap_or(cell);
    let with_clock = |clock: &&str| DateTime::strptime(format!("{format}{clock}"), cell).ok();
    match format {
        DIGITS => DateTime::strptime(format, cell).ok(),
        ISO if cell.as_bytes().get(4) != Some(&b'-') => None,
        // This parser passes over an offset from UTC.
        ISO => cell
            .parse()
            .ok()
            .or_else(|| CLOCKS[1..].iter().find_map(with_clock)),
        _ => CLOCKS.iter().find_map(with_clock),
    }
}

fn day(cell: &str, format: &str) -> Option<f64> {
    if cell.trim_end_matches(".0").len() < 8 {
        return None;
    }
    let moment = moment(cell, format)?;
    let days = moment.duration_since(date(1970, 1, 1).into()).as_secs_f64() / 86_400.0;
    // On this grid, finer than a millisecond, sums and differences are exact.
    let grid = f64::from(1 << 30);
    let is_likely = (1850..2200).contains(&moment.year());
    is_likely.then(|| (days * grid).round() / grid)
}

impl TableColumn<'_> {
    /// Whether the cells are mostly dates.
    pub fn has_dates(&self) -> bool {
        !self.date_formats().is_empty()
    }

    /// Each date's day, counted from 1970, and NaN where it is missing; `None` unless the column
    /// [has dates](Self::has_dates). A time of day is a fraction.
    ///
    /// # Errors
    /// If a cell is not a date, or the order of day and month is ambiguous.
    pub fn days(&self) -> Result<Option<Vec<f64>>, TableError> {
        let rows = 0..self.table().rows();
        let read = |format: &str| -> Result<Vec<f64>, usize> {
            let read = |row| self.text(row).map_or(Some(f64::NAN), |it| day(&it, format));
            rows.clone().map(|row| read(row).ok_or(row)).collect()
        };
        let (mut readings, mut faults) = (Vec::new(), Vec::new());
        for format in self.date_formats() {
            match read(format) {
                Ok(days) => readings.push(days),
                Err(row) => faults.push(row),
            }
        }
        let (row, problem) = match (&readings[..], faults.iter().max()) {
            ([], Some(&row)) => (
                Some(row),
                "is not a complete date, as the other cells are; correct it, or name it with --missing",
            ),
            ([first, second, ..], _) => (
                rows.into_iter()
                    .find(|&row| (first[row] - second[row]).abs() > 0.0),
                "could have its day or its month first; save the dates as YYYY-MM-DD",
            ),
            _ => (None, ""),
        };
        match row {
            Some(row) => {
                self.refuse_error(row)?;
                Err(self.error(row, format!("{} {problem}", self.quoted(row))))
            }
            None => Ok(readings.pop()),
        }
    }

    fn date_formats(&self) -> Vec<&'static str> {
        let cells = (0..self.table().rows()).filter_map(|row| self.text(row));
        let cells: Vec<_> = cells.take(SAMPLED_CELLS).collect();
        let fits = |format: &&str| {
            2 * cells.iter().filter_map(|cell| day(cell, format)).count() > cells.len()
        };
        FORMATS.into_iter().filter(fits).collect()
    }
}
