//! Formulas over a table's columns: those that choose rows, and those that stand for a column.

use survlab_core::formula::Formula;
use survlab_core::{Column, Frame, distinct, joined, suggest};
use survlab_io::{DataTable, TableColumn, TableError, iso_day};

use super::columns::{self, in_formula};
use super::levels::{fold, typed_key};

/// A shift of every date, in days. A formula whose value changes under this shift gives a date, not
/// a difference or comparison of dates.
const OTHER_EPOCH: f64 = -123_457.0;

/// The table, with a column for each of `roles` that is a formula, named by its text.
/// A column's name is never taken for a formula.
pub fn with_formulas(
    table: &DataTable,
    roles: impl IntoIterator<Item = impl AsRef<str>>,
) -> Result<DataTable, TableError> {
    let mut table = table.clone();
    for role in roles {
        let text = role.as_ref().trim();
        let formula = Formula::parse(text).ok();
        let names = Vec::from_iter(formula.iter().flat_map(Formula::names));
        let known = names.iter().filter(|name| table.has(name)).count();
        let (name, value) = columns::name_and_value(&table, text);
        let is_plain = match value {
            Some(value) => formula.is_none() || known < names.len() && !value.contains(' '),
            None => true,
        };
        if is_plain && columns::exists(&table, name) {
            continue;
        }
        if known > 0 {
            derive(&mut table, text)?.map_or(Ok(()), Err)?;
        } else if let Some(hint) = backticks(&table, text) {
            return Err(table.error(format!("there is no column `{name}`; in a formula, {hint}")));
        }
    }
    Ok(table)
}

/// A formula's value on every row.
struct Evaluated {
    values: Vec<f64>,
    /// The columns that the formula uses.
    sources: Vec<String>,
    /// The error for quoted text that no cell has. Such text is a typing error, unless the table
    /// holds only a few new patients.
    unmatched: Option<TableError>,
}

/// Adds the formula's values to the table, unless it has a column of that name. Gives the message
/// for any quoted text that no cell has.
pub fn derive(table: &mut DataTable, text: &str) -> Result<Option<TableError>, TableError> {
    if table.has(text) {
        return Ok(None);
    }
    let found = evaluate(table, "the formula", text)?;
    table.derive(text, found.values, found.sources);
    Ok(found.unmatched)
}

/// The value of the formula `text` on every row.
pub fn formula_values(table: &DataTable, text: &str) -> Result<Vec<f64>, TableError> {
    let found = evaluate(table, "the formula", text)?;
    found.unmatched.map_or(Ok(found.values), Err)
}

/// Refuses a formula that is undefined on one of `rows`, as `log(-1)` is. Otherwise the row would
/// be dropped as if a cell were missing.
pub fn refuse_undefined(column: TableColumn<'_>, rows: &[usize]) -> Result<(), TableError> {
    let (table, names) = (column.table(), column.sources().iter());
    let sources = Vec::from_iter(names.filter_map(|name| table.column(name).ok()));
    if sources.is_empty() || Formula::parse(column.name()).is_ok_and(|it| it.says_missing()) {
        return Ok(());
    }
    let is_undefined =
        |&row: &usize| column.is_missing(row) && !sources.iter().any(|it| it.is_missing(row));
    let Some(row) = rows.iter().copied().find(is_undefined) else {
        return Ok(());
    };
    let cells = (sources.iter()).map(|it| format!("`{}` is {}", it.name(), it.quoted(row)));
    let message = format!(
        "the formula has no value where {}; change it, or leave such rows out with --where",
        joined(cells, " and ")
    );
    Err(column.error(row, message))
}

fn backticks(table: &DataTable, text: &str) -> Option<String> {
    let is_bare = |name: &&str| {
        let is_odd = name.contains(char::is_alphabetic) && in_formula(name) != *name;
        is_odd && text.contains(name) && !text.contains(&in_formula(name))
    };
    let name = table
        .names()
        .filter(is_bare)
        .max_by_key(|name| name.len())?;
    Some(format!("put backticks around `{name}`"))
}

/// Evaluates the formula `text`, given to `flag`, on every row. Dates count in days.
fn evaluate(table: &DataTable, flag: &str, text: &str) -> Result<Evaluated, TableError> {
    let refuse = |problem: String| table.error(format!("in {flag} '{text}': {problem}"));
    let with_hint = |problem: String| match backticks(table, text) {
        Some(hint) => refuse(format!("{problem}; {hint}")),
        None => refuse(problem),
    };
    let parse = |text: &str| Formula::parse(text).map_err(|error| with_hint(error.message));
    let formula = parse(text)?;
    let (mut frame, mut dates, mut used) = (Frame::new(table.rows()), Vec::new(), Vec::new());
    // Codes such as 007 are text only where the formula could compare them with text.
    let quotes_digits = formula.texts().any(|text| text.parse::<u128>().is_ok());
    for name in distinct(formula.names()) {
        let column = table
            .column(name)
            .map_err(|error| match backticks(table, text) {
                Some(hint) => refuse(hint),
                None => error,
            })?;
        used.push(column);
        match (column.days()?, column.numbers()) {
            (Some(days), _) => dates.push((name.to_owned(), days)),
            (None, Ok(numbers)) if !quotes_digits => frame.set(name, numbers),
            _ => frame.set(name, column.to_column()?),
        }
    }
    let mut spelt = with_one_spelling(&formula);
    if !dates.is_empty() {
        // A date in the formula, in quotes or as 20191223, becomes a column of its own.
        let words = text.split(|c: char| !(c.is_alphanumeric() || "._".contains(c)));
        for date in distinct(formula.texts().chain(words)) {
            let Some(day) = iso_day(date) else { continue };
            spelt = spelt
                .replace(&format!("'{date}'"), date)
                .replace(&format!("\"{date}\""), date);
            spelt = spelt.replace(date, &format!("`{date}`"));
            dates.push((date.to_owned(), vec![day; table.rows()]));
        }
    }
    let formula = parse(&spelt)?;
    let unmatched = match_quoted_values(&formula, &mut frame).err().map(refuse);
    let mut from_epoch = |epoch: f64| {
        for (name, days) in &dates {
            frame.set(name, Vec::from_iter(days.iter().map(|day| day + epoch)));
        }
        let values = formula.evaluate(&frame);
        let cause = || unmatched.clone().or_else(|| stray_word(&used));
        values.map_err(|error| cause().unwrap_or_else(|| refuse(error.message)))
    };
    let values = from_epoch(0.0)?;
    let differ = |(a, b): (&f64, f64)| a.is_nan() != b.is_nan() || (a - b).abs() > 1e-6;
    if !dates.is_empty() && values.iter().zip(from_epoch(OTHER_EPOCH)?).any(differ) {
        return Err(refuse(format!(
            "`{}` holds dates, and the result depends on the calendar; subtract one date from \
             another for the days between them, or compare with a date such as \"2019-12-23\"",
            dates[0].0
        )));
    }
    Ok(Evaluated {
        values,
        sources: used.iter().map(|it| it.name().to_owned()).collect(),
        unmatched,
    })
}

/// The error for a stray word in a column of numbers. Such a word makes the column text, and its
/// line is more useful to the user than an error about types.
fn stray_word(columns: &[TableColumn<'_>]) -> Option<TableError> {
    let is_numeric = |column: &&TableColumn<'_>| {
        let cells = (0..column.table().rows()).filter_map(|row| column.text(row));
        let vote = |cell: &str| {
            if cell.starts_with(|c: char| c.is_ascii_digit()) {
                1
            } else {
                -1
            }
        };
        cells.map(|cell| vote(&cell)).sum::<i64>() > 0 && !column.has_dates()
    };
    let mut numeric = columns.iter().filter(is_numeric);
    numeric.find_map(|column| column.numbers().err())
}

/// Whether the formula given to `flag` is true on each row of the table; `None` where it is NA.
pub fn condition(
    table: &DataTable,
    flag: &str,
    text: &str,
) -> Result<Vec<Option<bool>>, TableError> {
    let found = evaluate(table, flag, text)?;
    let values = found.unmatched.map_or(Ok(found.values), Err)?;
    let truth = |(row, &value): (usize, &f64)| match value {
        0.0 | 1.0 => Ok(Some(value == 1.0)),
        _ if value.is_nan() => Ok(None),
        _ => Err(table.error(format!(
            "{flag} '{text}' is {value} at {}; it must be true or false, so add a comparison",
            table.place(row)
        ))),
    };
    values.iter().enumerate().map(truth).collect()
}

/// The formula's text with `"no"` and `"NO"` both spelt as whichever comes first.
fn with_one_spelling(formula: &Formula) -> String {
    let mut text = formula.text().to_owned();
    for quoted in formula.texts() {
        let first = formula.texts().find(|other| fold(other) == fold(quoted));
        for mark in ['"', '\''] {
            let [from, to] = [quoted, first.unwrap_or(quoted)].map(|s| format!("{mark}{s}{mark}"));
            text = text.replace(&from, &to);
        }
    }
    text
}

/// Lets quoted text match in any letter case, and refuses text that no cell has: otherwise
/// `rx != "Levv"` would keep every row without a word.
fn match_quoted_values(formula: &Formula, frame: &mut Frame) -> Result<(), String> {
    let quoted: Vec<(&str, String)> = formula.texts().map(|text| (text, fold(text))).collect();
    let mut found = vec![false; quoted.len()];
    let mut seen: Vec<String> = Vec::new();
    for (name, column) in frame.clone().columns() {
        let Column::Text(cells) = column else {
            continue;
        };
        let mut respell = |cell: &str| {
            let folded = fold(cell);
            let mut spelling = None;
            for ((text, key), found) in quoted.iter().zip(&mut found) {
                if *key == folded {
                    *found = true;
                    spelling.get_or_insert(*text);
                }
            }
            if seen.len() < 100 && !seen.iter().any(|known| known == cell) {
                seen.push(cell.to_owned());
            }
            spelling.unwrap_or(cell).to_owned()
        };
        let cells = cells.iter().map(|cell| cell.as_deref().map(&mut respell));
        frame.set(name, Column::Text(cells.collect()));
    }
    let Some(index) = found.iter().position(|found| !found) else {
        return Ok(());
    };
    let (text, key) = &quoted[index];
    let hint = if survlab_io::is_missing(key) {
        "it counts as missing, so test for it with is.na()".into()
    } else if seen.is_empty() && typed_key(text).parse::<f64>().is_ok() {
        "write a number without quotes".into()
    } else if seen.is_empty() {
        "a column's name is quoted with backticks".into()
    } else {
        // The nearest may be the opposite, as `untreated` is to `treated`, so all are listed.
        suggest("", seen.iter().map(String::as_str))
    };
    Err(format!("no row has the text \"{text}\"; {hint}"))
}
