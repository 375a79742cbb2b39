//! Columns as they are named on the command line, and columns of times.

use survlab_core::formula::Formula;
use survlab_io::{DataTable, TableColumn, TableError};

/// The most commas that one item of a list may contain.
const MOST_COMMAS: usize = 40;

/// The column called `name`, which may be in backticks.
pub fn column<'a>(table: &'a DataTable, name: &str) -> Result<TableColumn<'a>, TableError> {
    table.column(unquoted(table, name))
}

fn unquoted<'a>(table: &DataTable, name: &'a str) -> &'a str {
    let name = name.trim();
    let inner = name.strip_prefix('`').and_then(|n| n.strip_suffix('`'));
    inner.filter(|_| !table.has(name)).unwrap_or(name)
}

/// Whether [`column`] would find `name`.
pub fn exists(table: &DataTable, name: &str) -> bool {
    table.has(unquoted(table, name))
}

/// Splits `COL[=VALUE]`. Both parts may hold `=`: the longest name that the table has wins.
pub fn name_and_value<'a>(table: &DataTable, text: &'a str) -> (&'a str, Option<&'a str>) {
    if exists(table, text) {
        return (text, None);
    }
    let mut splits = text.rmatch_indices('=').map(|(at, _)| text.split_at(at));
    let known = splits.find(|(name, _)| exists(table, name));
    match known.or_else(|| text.split_once('=')) {
        Some((name, value)) => (name, Some(value.trim_start_matches('=').trim())),
        None => (text, None),
    }
}

/// Splits lists at commas, except those inside an item that is `known` or is a formula.
pub fn split_list(lists: &[String], known: impl Fn(&str) -> bool) -> Vec<String> {
    let known = |item: &str| known(item) || Formula::parse(item).is_ok();
    let mut items = Vec::new();
    for list in lists {
        let pieces: Vec<&str> = list.split(',').collect();
        let mut rest = &pieces[..];
        while !rest.is_empty() {
            let mut lengths = (2..=rest.len().min(MOST_COMMAS + 1)).rev();
            let longest = lengths.find(|&length| known(rest[..length].join(",").trim()));
            let (item, after) = rest.split_at(longest.unwrap_or(1));
            items.push(item.join(",").trim().to_owned());
            rest = after;
        }
    }
    items.retain(|item| !item.is_empty());
    items
}

/// Refuses a column of dates, which are not measurements even if they are written as numbers.
pub fn refuse_dates(column: TableColumn<'_>, rows: &[usize]) -> Result<(), TableError> {
    if !column.has_dates() {
        return Ok(());
    }
    let message = format!(
        "these are dates, such as {}; give the days between two dates with a formula such as \
         'END - START'",
        column.quoted(rows[0])
    );
    Err(column.error(rows[0], message))
}

/// The numbers on `rows`, which must be finite.
pub fn finite_numbers(column: TableColumn<'_>, rows: &[usize]) -> Result<Vec<f64>, TableError> {
    // Squares of larger numbers overflow.
    const LARGEST: f64 = 1e100;
    let values = column.numbers_at(rows)?;
    match values.iter().position(|value| value.abs() > LARGEST) {
        None => Ok(values),
        Some(index) => {
            let (row, cell) = (rows[index], column.quoted(rows[index]));
            let message = format!(
                "{cell} is too large to use; correct it, or leave the row out with --where"
            );
            Err(column.error(row, message))
        }
    }
}

/// The follow-up times on `rows`: finite and not negative. A time of 0 is ordinary.
pub fn times(column: TableColumn<'_>, rows: &[usize]) -> Result<Vec<f64>, TableError> {
    refuse_dates(column, rows)?;
    let values = finite_numbers(column, rows)?;
    match values.iter().position(|&time| time < 0.0) {
        None => Ok(values),
        Some(index) => {
            let message = format!(
                "the time {} is negative; correct it, name it with --missing if it stands for an \
                 unknown time, or leave such rows out with --where {}",
                values[index],
                in_shell(&format!("{} >= 0", in_formula(column.name())))
            );
            Err(column.error(rows[index], message))
        }
    }
}

/// A column's name, in backticks if a formula needs them.
pub fn in_formula(name: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "._".contains(c);
    match name.starts_with(char::is_alphabetic) && name.chars().all(is_plain) {
        true => name.to_owned(),
        // Backticks do not nest, and only a formula has them in its name.
        false if name.contains('`') => format!("({name})"),
        false => format!("`{name}`"),
    }
}

/// An argument, in quotes if a shell needs them. Double quotes work in every shell, Windows' cmd
/// among them, unless the argument has a character that is special inside them.
pub fn in_shell(argument: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "._-=:,/".contains(c);
    let is_special = |c: char| "\"$`\\".contains(c) || (c == '!' && !cfg!(windows));
    if argument.chars().all(is_plain) {
        argument.to_owned()
    } else if argument.contains(is_special) {
        format!("'{}'", argument.replace('\'', r"'\''"))
    } else {
        format!("\"{argument}\"")
    }
}
