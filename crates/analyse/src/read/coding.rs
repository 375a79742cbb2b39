//! The model frame's coding of covariates, learned from one table and repeated on another.

use survlab_core::Covariates;
use survlab_estimate::Dependence;
pub use survlab_estimate::frame::{Coded, Coding};
use survlab_estimate::frame::{CodingError, MOST_COLUMNS, TIME, Term};
use survlab_io::{DataTable, TableError};

use super::columns;
pub use super::covariates::Covariate;
use super::levels::{Levels, typed_key};

/// Learns the coding of `covariates` on `rows`, which have no missing values. `events` are those
/// rows' events, for terms that depend on time.
pub fn learn(
    table: &DataTable,
    covariates: &[Covariate<'_>],
    rows: &[usize],
    events: Option<&[f64]>,
) -> Result<(Coding, Covariates), TableError> {
    if covariates.len() > MOST_COLUMNS {
        return Err(table.error(CodingError::Columns(covariates.len())));
    }
    let read = covariates.iter().map(|covariate| covariate.read(rows));
    let (terms, mut variables): (Vec<Term>, Vec<Vec<_>>) = read.collect::<Result<_, _>>()?;
    let columns = covariates.iter().flat_map(|covariate| &covariate.columns);
    for (variable, column) in variables.iter_mut().flatten().zip(columns) {
        let uses_time = column.name() == TIME || column.sources().iter().any(|name| name == TIME);
        if let Some(events) = events.filter(|_| uses_time) {
            variable.depend_on_time(events);
        }
    }
    Coding::learn(&terms, variables, rows.len()).map_err(|error| table.error(error))
}

/// Applies a learned coding to `rows`, which have no missing values, of the fitted table or
/// another.
pub fn apply(coding: &Coding, table: &DataTable, rows: &[usize]) -> Result<Covariates, TableError> {
    coding.apply(rows.len(), |part| values(part, table, rows))
}

/// The values on `rows` of one part of a term: its numbers, or the positions of its levels.
pub fn values(part: &Coded, table: &DataTable, rows: &[usize]) -> Result<Vec<f64>, TableError> {
    let column = table.column(part.column())?;
    let Coded::Category { levels, .. } = part else {
        return columns::finite_numbers(column, rows);
    };
    let found = Levels::of(column, rows)?;
    let keys: Vec<String> = levels.iter().map(|label| typed_key(label)).collect();
    let positions = found.levels.iter().map(|level| {
        let position = |key: &String| keys.iter().position(|known| known == key);
        position(&typed_key(&level.label)).or(position(&level.key)).ok_or_else(|| {
            let message = format!(
                "{} did not occur in the fitted data, which had `{}`; correct it, or name it with \
                 --missing",
                column.quoted(level.first_row),
                levels.join("`, `")
            );
            column.error(level.first_row, message)
        })
    });
    let positions = positions.collect::<Result<Vec<_>, _>>()?;
    Ok(found
        .codes
        .iter()
        .map(|&code| positions[code] as f64)
        .collect())
}

/// The variables of `coding` that are formulas, in the table that was fitted.
pub fn formulas(coding: &Coding, table: &DataTable) -> Vec<String> {
    let is_derived = |name: &&str| table.column(name).is_ok_and(|it| !it.sources().is_empty());
    let names = coding.parts().map(Coded::column).filter(is_derived);
    survlab_core::distinct(names.map(String::from))
}

/// A typical value of one part of a term among `rows`: the commonest level, or a median that is one
/// of the observed values.
pub fn typical(part: &Coded, table: &DataTable, rows: &[usize]) -> Result<f64, TableError> {
    let mut values = values(part, table, rows)?;
    values.sort_by(f64::total_cmp);
    let commonest = values
        .chunk_by(|a, b| a == b)
        .rev()
        .max_by_key(|run| run.len());
    Ok(match (part, commonest) {
        (Coded::Category { .. }, Some(run)) => run[0],
        _ => values[(values.len() - 1) / 2],
    })
}

/// Refuses a covariate that is constant, or a linear combination of the others and a constant.
/// `rows` says which rows these are, as in "labelled rows".
pub fn check_rank(
    table: &DataTable,
    covariates: &Covariates,
    rows: &str,
) -> Result<(), TableError> {
    let (count, terms) = (covariates.rows(), covariates.names().len());
    Err(table.error(match survlab_estimate::check_rank(covariates) {
        _ if count <= terms => format!("{count} {rows} are too few for {terms} covariates and an intercept; choose fewer"),
        Ok(()) => return Ok(()),
        Err(Dependence { name, on }) if on.is_empty() => format!(
            "the covariate `{name}` is constant: it is {} on all {count} {rows}; leave it out, or merge rare levels",
            covariates.column(&name).map_or(f64::NAN, |values| values[0])
        ),
        Err(dependence) => format!("on the {count} {rows}, {dependence}"),
    }))
}
