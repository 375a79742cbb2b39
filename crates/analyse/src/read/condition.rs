//! Formulas that choose rows, such as that of `--where`.

use survlab_core::formula::{Formula, FormulaError};
use survlab_core::{Column, Frame, suggest};
use survlab_io::{DataTable, TableError};

use super::levels::{fold, typed_key};

/// The truth of the formula given to `flag` on every row of the table; `None` where it is NA.
pub fn condition(
    table: &DataTable,
    flag: &str,
    text: &str,
) -> Result<Vec<Option<bool>>, TableError> {
    let in_formula = |error: FormulaError| table.error(format!("in {flag} '{text}': {error}"));
    let formula = Formula::parse(text).map_err(|mut error| {
        let mut spaced = table.names().filter(|name| name.contains(' '));
        if let Some(name) = spaced.find(|name| text.contains(name) && !text.contains('`')) {
            error.message += &format!("; put backticks around `{name}`");
        }
        in_formula(error)
    })?;
    let formula = Formula::parse(&with_one_spelling(&formula)).map_err(in_formula)?;
    let mut frame = table.frame(formula.names())?;
    match_quoted_values(&formula, &mut frame)
        .map_err(|problem| table.error(format!("in {flag} '{text}': {problem}")))?;
    let values = formula.evaluate(&frame).map_err(|error| {
        // A stray word makes a column of numbers text; its line is more use than that news.
        let columns = formula.names().filter_map(|name| table.column(name).ok());
        let mut numeric = columns.filter(|column| {
            let numbers = (0..table.rows()).filter(|&row| column.is_number(row));
            2 * numbers.count() > table.rows()
        });
        let stray = numeric.find_map(|column| column.numbers().err());
        stray.unwrap_or_else(|| in_formula(error))
    })?;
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
    let hint = if ["", "na"].contains(&key.as_str()) {
        "test for a missing value with is.na()".into()
    } else if seen.is_empty() && typed_key(text).parse::<f64>().is_ok() {
        "write a number without quotes".into()
    } else if seen.is_empty() {
        "a column's name is quoted with backticks".into()
    } else {
        suggest(text, seen.iter().map(String::as_str))
    };
    Err(format!("no row has the text \"{text}\"; {hint}"))
}
