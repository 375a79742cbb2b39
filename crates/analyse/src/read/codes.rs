//! Detects codes for an unknown value, such as 9999, −99 and 1900-01-01.

use survlab_core::{distinct, joined};
use survlab_io::{TableColumn, TableError, iso_day};

use super::columns::in_shell;
use super::levels::{Levels, ObservedLevel};

/// An extreme value that is spelt like a code counts as one, on however few rows, if it is over
/// this many times as far from 0 as every other value.
const FAR: f64 = 2.0;
/// A value counts as a neighbour of a suspected code if it is within this factor of the code.
const NEAR: f64 = 1.2;
/// Suspected codes form a heap if their rows number this many times their neighbours plus one.
const HEAP: usize = 3;
/// Dates that stand for an unknown date: the epochs of Excel, SAS and Unix, and the usual ways to
/// write "not yet".
#[rustfmt::skip]
const DATES: [&str; 8] = [
    "1899-12-30", "1899-12-31", "1900-01-01", "1960-01-01", "1970-01-01",
    "2099-01-01", "2099-12-31", "2100-01-01",
];
/// A placeholder date counts as a code if it is this many days beyond all other dates.
const DECADE: f64 = 3653.0;
/// Words for a treatment that is not known, in lower case.
#[rustfmt::skip]
const UNKNOWN: [&str; 8] = [
    "unknown", "unk", "missing", "not known", "not recorded", "not stated", "not reported", "?",
];

/// An error, if the most extreme values on `rows` are spelt like codes and stand apart from the
/// rest. Rows that are `censored` do not count towards a heap, since follow-up may well end on day
/// 999.
pub fn find(
    column: TableColumn<'_>,
    rows: &[usize],
    censored: &dyn Fn(usize) -> bool,
) -> Option<TableError> {
    let days = column.days().ok()?;
    let values = match &days {
        Some(days) => rows.iter().map(|&row| days[row]).collect(),
        None => column.numbers_at(rows).ok()?,
    };
    let coded = [1.0, -1.0].into_iter().find_map(|sign: f64| {
        let sizes = rows.iter().zip(&values).map(|(&row, it)| (row, sign * it));
        let sizes = Vec::from_iter(sizes.filter(|(_, size)| size.is_finite()));
        match days {
            Some(_) => date_apart(&sizes, sign),
            None => numbers_apart(&sizes, sign, censored),
        }
    })?;
    let codes = match days {
        Some(_) => column.written(coded[0]).into_owned(),
        None => {
            let mut numbers = column.numbers_at(&coded).ok()?;
            numbers.sort_by(f64::total_cmp);
            joined(distinct(numbers.iter().map(f64::to_string)), ",")
        }
    };
    let message = format!(
        "{} looks like a code for an unknown value, as it stands apart from the other values \
         (rows with {codes}: {}); if it is one, add --missing {}",
        column.quoted(coded[0]),
        coded.len(),
        in_shell(&format!("{}={codes}", column.name()))
    );
    Some(column.error(coded[0], message))
}

/// An error, if one of several arms on `rows` is spelt like an unknown treatment.
pub fn among_arms(column: TableColumn<'_>, rows: &[usize]) -> Option<TableError> {
    let levels = Levels::of(column, rows).ok()?.levels;
    let has_eight = levels.iter().any(|level| level.key == "8");
    let means_unknown = |level: &&ObservedLevel| match level.key.parse::<f64>() {
        Ok(number) => is_code(number.abs(), false) && !has_eight,
        Err(_) => UNKNOWN.contains(&level.label.to_lowercase().as_str()),
    };
    let level = levels.iter().find(means_unknown)?;
    let message = format!(
        "{} would be an arm of its own, but looks like a code for an unknown treatment (rows: {}); \
         if it is one, add --missing {}",
        column.quoted(level.first_row),
        level.count,
        in_shell(&format!("{}={}", column.name(), level.label))
    );
    Some(column.error(level.first_row, message))
}

/// The greatest value in `sizes`, a list of rows and absolute values, for which `counts` is true.
fn greatest(sizes: &[(usize, f64)], counts: impl Fn(f64) -> bool) -> Option<f64> {
    let sizes = sizes.iter().map(|it| it.1);
    sizes.filter(|&size| counts(size)).reduce(f64::max)
}

fn date_apart(sizes: &[(usize, f64)], sign: f64) -> Option<Vec<usize>> {
    let top = greatest(sizes, |_| true)?;
    let is_apart = DATES.iter().any(|date| iso_day(date) == Some(sign * top))
        && top - greatest(sizes, |size| size < top)? > DECADE;
    let coded = sizes.iter().filter(|it| it.1 == top);
    is_apart.then(|| coded.map(|it| it.0).collect())
}

fn numbers_apart(
    sizes: &[(usize, f64)],
    sign: f64,
    censored: &dyn Fn(usize) -> bool,
) -> Option<Vec<usize>> {
    let top = greatest(sizes, |_| true)?;
    let is_like_top = |size: f64| nines(size) == nines(top) && is_code(size, true);
    let others = greatest(sizes, |size| !is_like_top(size))?.max(0.0);
    // -9 is a code only in a column that has no other negative number.
    if others >= top || top == 9.0 && (sign > 0.0 || others > 0.0) {
        return None;
    }
    let (coded, rest): (Vec<(usize, f64)>, Vec<_>) = sizes.iter().partition(|it| it.1 > others);
    let is_far = |&(_, size): &(usize, f64)| size > FAR * others && is_code(size, false);
    // Percentages and scores may crowd towards 99, but then over 1% of the rest are near it.
    let near = rest.iter().filter(|it| NEAR * it.1 > top).count();
    let heaped = coded.iter().filter(|it| !censored(it.0)).count();
    let is_heap = heaped >= HEAP * (near + 1) && near <= rest.len().div_ceil(100);
    (is_heap || coded.iter().any(is_far)).then(|| coded.iter().map(|it| it.0).collect())
}

/// The first of 9, 99, 999 and so on that has as many digits as `size`.
fn nines(size: f64) -> f64 {
    let mut nines = 9.0;
    while nines + 1.0 <= size {
        nines = 10.0 * nines + 9.0;
    }
    nines
}

/// Whether `size` is spelt like a code: 99, 998, 888, 777 or 999.9, with any number of digits.
/// SEER's further codes, from 95 and from 988, count if `with_neighbours`.
fn is_code(size: f64, with_neighbours: bool) -> bool {
    let nines = nines(size);
    let reach = match (with_neighbours, nines) {
        (_, 9.0) => 0.0,
        (false, _) => 1.0,
        (true, 99.0) => 4.0,
        (true, _) => 11.0,
    };
    let ones = nines / 9.0;
    size.fract() == 0.0 && (nines - reach..=nines).contains(&size)
        || nines > 99.0 && [7.0 * ones, 8.0 * ones, nines + 0.9].contains(&size)
}
