//! One column of a user's table, as a covariate.

use std::collections::HashMap;

use survlab_estimate::frame::MOST_LEVELS;
use survlab_generate::CohortColumn;
use survlab_io::{TableColumn, TableError};

/// Any factor may have this many levels that hold one row each. With more, they must not be most of
/// its levels.
const MOST_LONE_LEVELS: usize = 2;

/// The covariate `name`, from these `rows` of `column`. It is a factor if the table or `is_coded`
/// says so, or if most of its cells are words.
pub(super) fn read(
    name: &str,
    column: TableColumn<'_>,
    rows: &[usize],
    is_coded: bool,
) -> Result<CohortColumn, TableError> {
    let numbers = (!is_coded && !column.is_factor()).then(|| column.numbers_at(rows));
    let mut missing = rows.iter().filter(|&&row| column.is_missing(row));
    let is_complete =
        matches!(&numbers, Some(Ok(values)) if values.iter().all(|value| value.is_finite()));
    if let Some(&first) = (!is_complete).then(|| missing.next()).flatten() {
        let message = format!(
            "the value is missing, in {} of the cohort's {} rows; impute it, or leave such rows out \
             with where = \"!is.na(`{name}`)\"",
            1 + missing.count(),
            rows.len()
        );
        return Err(column.error(first, message));
    }
    let has_mostly_numbers =
        || 2 * rows.iter().filter(|&&row| column.is_number(row)).count() > rows.len();
    match numbers {
        Some(Ok(values)) => match values.iter().position(|value| value.is_infinite()) {
            Some(at) => Err(column.error(rows[at], "a covariate must be finite")),
            None => Ok(CohortColumn {
                name: name.to_owned(),
                // Adding 0 turns −0 into 0, which a digest would tell apart.
                values: values.iter().map(|value| value + 0.0).collect(),
                levels: None,
            }),
        },
        Some(Err(_)) if has_mostly_numbers() => {
            let word = rows.iter().find(|&&row| !column.is_number(row));
            let message = "this cell is not a number, though most in its column are; correct it, \
                           list it under `missing`, or list the column under `factors`";
            match word {
                Some(&row) => Err(column.error(row, message)),
                None => column
                    .numbers_at(rows)
                    .and_then(|_| factor(name, column, rows)),
            }
        }
        _ => factor(name, column, rows),
    }
}

/// `column` as a factor. Its levels are in the order that the table declares. Otherwise numbers
/// come first, rising, and then words, alphabetically.
fn factor(name: &str, column: TableColumn<'_>, rows: &[usize]) -> Result<CohortColumn, TableError> {
    let (mut codes, mut first_rows) = (HashMap::new(), Vec::new());
    let mut code = |row: usize| {
        *codes.entry(column.written(row)).or_insert_with(|| {
            first_rows.push(row);
            first_rows.len() - 1
        })
    };
    let codes = Vec::from_iter(rows.iter().map(|&row| code(row)));
    // Reports name a factor's levels, so a column that tells patients apart must not be one.
    if first_rows.len() > MOST_LEVELS {
        return Err(column.table().error(format!(
            "column `{name}` holds {} different texts in {} rows, so it is no factor; a factor has \
             up to {MOST_LEVELS} levels. Name the covariates under `columns`, and leave this one out",
            first_rows.len(),
            rows.len()
        )));
    }
    let mut sizes = vec![0_usize; first_rows.len()];
    codes.iter().for_each(|&code| sizes[code] += 1);
    let lone = sizes.iter().filter(|&&size| size == 1).count();
    if lone > MOST_LONE_LEVELS.max(sizes.len() / 2) {
        return Err(column.table().error(format!(
            "column `{name}` holds {} different texts in {} rows, so it is no factor; {lone} of \
             them are in one row each, and reports would name those patients. Name the covariates \
             under `columns`, and leave this one out, or merge its rare levels",
            sizes.len(),
            rows.len()
        )));
    }
    let rank = |row: usize| {
        let written = column.written(row);
        let declared = column.declared(row).map_or(usize::MAX, |level| level.0);
        let number = written.parse().unwrap_or(f64::INFINITY);
        (declared, number, written.to_lowercase(), written)
    };
    let mut sorted = first_rows.clone();
    sorted.sort_by(|&a, &b| {
        let (a, b) = (rank(a), rank(b));
        (a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).then((a.2, a.3).cmp(&(b.2, b.3)))
    });
    let position = |row: &usize| 1 + sorted.iter().take_while(|&other| other != row).count();
    let positions = Vec::from_iter(first_rows.iter().map(position));
    let label = |&row: &usize| {
        let declared = column.declared(row).and_then(|level| level.1);
        declared.map_or_else(|| column.written(row).into_owned(), String::from)
    };
    Ok(CohortColumn {
        name: name.to_owned(),
        values: codes.iter().map(|&code| positions[code] as f64).collect(),
        levels: Some(sorted.iter().map(label).collect()),
    })
}
