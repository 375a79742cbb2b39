//! A list of covariates as terms of the model frame, and the values of their variables in a table.

use std::collections::HashSet;

use survlab_core::formula::Formula;
use survlab_estimate::frame::{Expansion, Headings, MOST_LEVELS, Part, Term, TermError, Variable};
use survlab_io::{DataTable, TableColumn, TableError};

use super::columns::{self, in_formula, in_shell};
use super::levels::{Levels, fold};

/// The most distinct values for which text such as `10 mg` is read as categories. With more, the
/// column is refused as numbers with a unit.
const MOST_DOSES: usize = 5;

/// One item of a list of covariates: a term, `COL=VALUE`, or `NAME=TERM`. Any formula in the item
/// has already been added to the table as a column.
#[derive(Clone, Debug)]
pub struct Covariate<'a> {
    pub term: Term,
    /// The column of each of the term's parts.
    pub columns: Vec<TableColumn<'a>>,
}

impl<'a> Covariate<'a> {
    /// The terms in the arguments of a flag such as `--covariates`.
    pub fn list(table: &'a DataTable, lists: &[String]) -> Result<Vec<Self>, TableError> {
        items(table, lists)
            .iter()
            .map(|item| Self::new(table, item))
            .collect()
    }

    /// The term that one `item` describes.
    pub fn new(table: &'a DataTable, item: &str) -> Result<Self, TableError> {
        let mut term = term(table, item).map_err(|error| match &error {
            TermError::Sum(sum) => table.error(format!(
                "{error}; put commas between covariates or, for their sum, write {}",
                in_shell(&format!("({sum})"))
            )),
            _ => table.error(error),
        })?;
        let mut columns = Vec::new();
        for part in &mut term.parts {
            let column = columns::column(table, &part.variable)?;
            column.name().clone_into(&mut part.variable);
            if part.expansion == Expansion::AsItLooks && column.is_factor() {
                part.expansion = Expansion::Factor;
            }
            columns.push(column);
        }
        Ok(Self { term, columns })
    }

    /// The text of each variable in `lists` of covariates, so that formulas among them can be made
    /// into columns.
    pub fn expressions(table: &DataTable, lists: &[String]) -> Vec<String> {
        let variables = |item: String| {
            let (_, text) = labelled(table, &item);
            match Term::parse(text, &OwnColumns(table)) {
                Ok(term) => term.parts.into_iter().map(|part| part.variable).collect(),
                Err(_) => vec![text.to_owned()],
            }
        };
        items(table, lists)
            .into_iter()
            .flat_map(variables)
            .collect()
    }

    /// The covariate's columns that neither the user nor the file declares to be categorical.
    pub fn measured(&self) -> impl Iterator<Item = TableColumn<'a>> {
        let parts = self.term.parts.iter().zip(&self.columns);
        let is_categorical =
            |part: &Part| matches!(part.expansion, Expansion::Factor | Expansion::Indicator(_));
        parts
            .filter(move |(part, _)| !is_categorical(part))
            .map(|(_, column)| *column)
    }

    /// The covariate's term, with any level spelt as in the table, and the values of its variables
    /// on `rows`.
    pub fn read(&self, rows: &[usize]) -> Result<(Term, Vec<Variable<'static>>), TableError> {
        let mut term = self.term.clone();
        let parts = term.parts.iter_mut().zip(&self.columns);
        let variables = parts.map(|(part, &column)| variable(part, column, rows));
        let variables = variables.collect::<Result<_, _>>()?;
        Ok((term, variables))
    }
}

fn variable(
    part: &mut Part,
    column: TableColumn<'_>,
    rows: &[usize],
) -> Result<Variable<'static>, TableError> {
    let numbers = match part.expansion {
        Expansion::AsItLooks => measurements(column, rows)?,
        Expansion::Factor | Expansion::Indicator(_) => None,
        Expansion::Spline(_) | Expansion::Polynomial(_) => {
            columns::refuse_dates(column, rows)?;
            Some(columns::finite_numbers(column, rows)?)
        }
    };
    if let Some(numbers) = numbers {
        return Ok(Variable::of_numbers(part, numbers.into()));
    }
    let levels = Levels::of(column, rows)?;
    let labels = Vec::from_iter(levels.levels.iter().map(|level| level.label.clone()));
    if let Expansion::Indicator(value) = &mut part.expansion {
        let lacking = || column.table().error(levels.lacks(column, value));
        *value = labels[levels.find(value).ok_or_else(lacking)?].clone();
    } else if labels.len() > MOST_LEVELS {
        let message = format!(
            "the column has {} different values, such as {}, and a categorical covariate \
             may have {MOST_LEVELS}; if they are measurements, write them as plain numbers",
            labels.len(),
            column.quoted(rows[0])
        );
        return Err(column.error(rows[0], message));
    }
    Ok(Variable {
        values: levels.codes.iter().map(|&code| code as f64).collect(),
        levels: Some(labels),
        knots_from: None,
    })
}

/// The column's numbers, or `None` if it holds words. Numbers among which a few words stray,
/// or that have a unit, are an error.
fn measurements(column: TableColumn<'_>, rows: &[usize]) -> Result<Option<Vec<f64>>, TableError> {
    columns::refuse_dates(column, rows)?;
    let error = match columns::finite_numbers(column, rows) {
        Ok(values) => return Ok(Some(values)),
        Err(error) => error,
    };
    let (numbers, words): (Vec<usize>, Vec<usize>) =
        rows.iter().partition(|&&row| column.is_number(row));
    if words.is_empty() {
        return Err(error);
    }
    words.iter().try_for_each(|&row| column.refuse_error(row))?;
    let kinds = |rows: &[usize]| {
        let cells: HashSet<_> = rows.iter().map(|&row| column.written(row)).collect();
        cells.len()
    };
    let unit = words.iter().find_map(|&row| column.unit(row));
    let mut with_unit = words.clone();
    with_unit.retain(|&row| unit.is_some() && column.unit(row) == unit);
    let (row, problem) = match unit {
        Some(unit) if kinds(&with_unit) > MOST_DOSES => (
            with_unit[0],
            format!("is a number with a unit, like others here; remove `{unit}` from the cells"),
        ),
        _ if numbers.len() >= words.len() || kinds(&numbers) > 3 * kinds(&words) => (
            words[0],
            "is not a number, though most values of the column are; correct it, write NA or \
                 name it with --missing if the value is unknown"
                .into(),
        ),
        _ => return Ok(None),
    };
    let message = format!(
        "{} {problem}, or ask for categories with {}",
        column.quoted(row),
        in_shell(&format!("factor({})", column.name()))
    );
    Err(column.error(row, message))
}

/// The columns that the file itself has, so that a term reads the same once its formulas are columns.
struct OwnColumns<'a>(&'a DataTable);

impl Headings for OwnColumns<'_> {
    fn has(&self, name: &str) -> bool {
        self.0.has(name)
            && !self
                .0
                .column(name)
                .is_ok_and(|column| !column.sources().is_empty())
    }

    fn is_categorical(&self, name: &str) -> bool {
        let holds_words = |column: TableColumn<'_>| {
            let first = (0..self.0.rows()).find(|&row| !column.is_missing(row));
            !column.has_dates() && first.is_some_and(|row| !column.is_number(row))
        };
        self.0
            .column(name)
            .is_ok_and(|column| column.is_factor() || holds_words(column))
    }
}

fn items(table: &DataTable, lists: &[String]) -> Vec<String> {
    columns::split_list(lists, |item| {
        let is_sound = |part: &Part| match &part.expansion {
            Expansion::Indicator(value) => {
                !value.contains(',') && columns::exists(table, &part.variable)
            }
            _ => columns::exists(table, &part.variable) || Formula::parse(&part.variable).is_ok(),
        };
        let (_, text) = labelled(table, item);
        Formula::parse(text).is_ok()
            || term(table, item).is_ok_and(|term| term.parts.iter().all(is_sound))
    })
}

fn term(table: &DataTable, item: &str) -> Result<Term, TermError> {
    let (label, text) = labelled(table, item);
    let mut term = match (
        Term::parse(text, &OwnColumns(table)),
        columns::name_and_value(table, text),
    ) {
        (Ok(term), (name, Some(value))) if term.parts.iter().all(|part| part.variable == text) => {
            let part = Part {
                variable: name.into(),
                expansion: Expansion::Indicator(value.into()),
            };
            Term::of(text, vec![part])
        }
        (parsed, _) => parsed?,
    };
    if let Some(label) = label {
        term = term.named(label);
    }
    Ok(term)
}

/// Splits `NAME=TERM`, unless that is a column's name or a column with one of its values.
fn labelled<'a>(table: &DataTable, item: &'a str) -> (Option<&'a str>, &'a str) {
    let Some((label, text)) = item.split_once('=').filter(|_| !table.has(item)) else {
        return (None, item);
    };
    let (label, text) = (label.trim(), text.trim());
    let is_value = |column: TableColumn<'_>| {
        let value = fold(text);
        (0..table.rows()).any(|row| fold(&column.written(row)) == value)
    };
    let uses_columns = |term: Term| term.sources().iter().any(|name| table.has(name));
    let is_term = table.has(text) || Term::parse(text, &OwnColumns(table)).is_ok_and(uses_columns);
    match in_formula(label) == label && is_term && !table.column(label).is_ok_and(is_value) {
        true => (Some(label), text),
        false => (None, item),
    }
}
