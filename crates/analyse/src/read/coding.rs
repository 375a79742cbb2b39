//! Covariates: from the user's columns to numbers, in a way that can be saved and repeated.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use survlab_core::{Covariates, stats};
use survlab_estimate::Dependence;
use survlab_io::{DataTable, TableColumn, TableError};

use super::columns::{self, in_shell};
use super::formulas::is_bare_sum;
use super::levels::{Levels, typed_key};

/// The most levels of one categorical covariate.
const MOST_LEVELS: usize = 50;
/// Text such as `10 mg` names categories, unless it has more values than this.
const MOST_DOSES: usize = 5;
/// The most numeric columns that the covariates may become.
const MOST_TERMS: usize = 200;

#[derive(Clone, Debug, PartialEq)]
enum Reading {
    AsItLooks,
    Factor,
    Indicator(String),
}

/// One item of a list of covariates: `COL`, `factor(COL)` or `COL=VALUE`. A formula is a column
/// by now.
#[derive(Clone, Debug)]
pub struct Covariate<'a> {
    pub column: TableColumn<'a>,
    kind: Reading,
}

impl<'a> Covariate<'a> {
    /// The terms in the arguments of a flag such as `--covariates`.
    pub fn list(table: &'a DataTable, lists: &[String]) -> Result<Vec<Self>, TableError> {
        let items = items(table, lists);
        let terms = items.iter().map(|item| {
            let (name, kind) = split(table, item);
            let column = columns::column(table, name)?;
            if kind == Reading::AsItLooks && !column.sources().is_empty() && is_bare_sum(name) {
                return Err(table.error(format!(
                    "`{name}` would be one covariate, the sum; put commas between covariates or, \
                     for their sum, write {}",
                    in_shell(&format!("({name})"))
                )));
            }
            let is_factor = kind == Reading::AsItLooks && column.is_factor();
            let kind = if is_factor { Reading::Factor } else { kind };
            Ok(Self { column, kind })
        });
        terms.collect()
    }

    /// The items of the same lists without any `factor()`, as they may be formulas.
    pub fn expressions(table: &DataTable, lists: &[String]) -> Vec<String> {
        let inner = |item: &String| match split(table, item) {
            (name, Reading::Factor) => name.to_owned(),
            _ => item.clone(),
        };
        items(table, lists).iter().map(inner).collect()
    }

    /// Whether the user or the file says that the column holds categories.
    pub fn is_categorical(&self) -> bool {
        self.kind != Reading::AsItLooks
    }

    /// The column's numbers, or `None` if it holds words. Numbers among which a few words stray,
    /// or that have a unit, are an error.
    fn measurements(&self, rows: &[usize]) -> Result<Option<Vec<f64>>, TableError> {
        let column = self.column;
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
                format!(
                    "is a number with a unit, like others here; remove `{unit}` from the cells"
                ),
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

    fn code(&self, rows: &[usize]) -> Result<Coded, TableError> {
        let (column, table) = (self.column, self.column.table());
        let name = column.name().to_owned();
        if self.kind == Reading::AsItLooks
            && let Some(values) = self.measurements(rows)?
        {
            let (min, max) = stats::range(&values);
            return Ok(Coded::Number {
                column: name,
                min,
                max,
            });
        }
        let levels = Levels::of(column, rows)?;
        let labels = levels.levels.iter().map(|level| level.label.clone());
        let labels: Vec<String> = labels.collect();
        let indicators = match &self.kind {
            Reading::Indicator(value) => match levels.find(value) {
                Some(index) => vec![labels[index].clone()],
                None => return Err(table.error(levels.lacks(column, value))),
            },
            _ if labels.len() > MOST_LEVELS => {
                let message = format!(
                    "the column has {} different values, such as {}, and a categorical covariate \
                     may have {MOST_LEVELS}; if they are measurements, write them as plain numbers",
                    labels.len(),
                    column.quoted(rows[0])
                );
                return Err(column.error(rows[0], message));
            }
            // A lone level becomes a constant, which is refused with the others.
            _ => labels[usize::from(labels.len() > 1)..].to_vec(),
        };
        Ok(Coded::Category {
            column: name,
            levels: labels,
            indicators,
        })
    }
}

fn items(table: &DataTable, lists: &[String]) -> Vec<String> {
    columns::split_list(lists, |item| match split(table, item) {
        (name, Reading::Indicator(value)) => !value.contains(',') && columns::exists(table, name),
        (name, _) => columns::exists(table, name),
    })
}

fn split<'a>(table: &DataTable, item: &'a str) -> (&'a str, Reading) {
    let inner = item.strip_prefix("factor(");
    match inner.and_then(|inner| inner.strip_suffix(')')) {
        Some(name) if !table.has(item) => (name, Reading::Factor),
        _ => match columns::name_and_value(table, item) {
            (name, Some(value)) => (name, Reading::Indicator(value.to_owned())),
            (name, None) => (name, Reading::AsItLooks),
        },
    }
}

/// How one column becomes numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Coded {
    /// As it is. The range is that of the fitted rows.
    Number { column: String, min: f64, max: f64 },
    /// A 0/1 column, called `column=level`, for each of `indicators`.
    Category {
        column: String,
        levels: Vec<String>,
        indicators: Vec<String>,
    },
}

impl Coded {
    pub fn column(&self) -> &str {
        match self {
            Self::Number { column, .. } | Self::Category { column, .. } => column,
        }
    }

    pub fn names(&self) -> Vec<String> {
        match self {
            Self::Number { column, .. } => vec![column.clone()],
            Self::Category { indicators, .. } => (indicators.iter())
                .map(|level| format!("{}={level}", self.column()))
                .collect(),
        }
    }

    fn apply(&self, table: &DataTable, rows: &[usize]) -> Result<Vec<Vec<f64>>, TableError> {
        let column = table.column(self.column())?;
        let Self::Category {
            levels, indicators, ..
        } = self
        else {
            return Ok(vec![columns::finite_numbers(column, rows)?]);
        };
        let found = Levels::of(column, rows)?;
        let keys: Vec<String> = levels.iter().map(|label| typed_key(label)).collect();
        let mut seen = found.levels.iter();
        if let Some(new) =
            seen.find(|it| !keys.contains(&it.key) && !keys.contains(&typed_key(&it.label)))
        {
            let message = format!(
                "{} did not occur in the fitted data, which had `{}`; correct it, or name it with \
                 --missing",
                column.quoted(new.first_row),
                levels.join("`, `")
            );
            return Err(column.error(new.first_row, message));
        }
        let indicator = |label: &String| {
            let wanted = found.find(label);
            let codes = found.codes.iter();
            codes.map(|&code| f64::from(Some(code) == wanted)).collect()
        };
        Ok(indicators.iter().map(indicator).collect())
    }
}

/// How all the covariates become numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coding(pub Vec<Coded>);

impl Coding {
    /// The ways in which the column `name` is coded.
    pub fn of_column(&self, name: &str) -> impl Iterator<Item = &Coded> {
        self.0.iter().filter(move |coded| coded.column() == name)
    }

    /// Codes `terms` on `rows`, where none is missing. Categories are compared with their first
    /// level. A covariate that is constant, or a combination of others, is an error.
    pub fn learn(
        table: &DataTable,
        terms: &[Covariate<'_>],
        rows: &[usize],
    ) -> Result<(Self, Covariates), TableError> {
        let coded = terms.iter().map(|term| term.code(rows));
        let coding = Self(coded.collect::<Result<_, _>>()?);
        let names = coding.names();
        if names.len() > MOST_TERMS {
            return Err(table.error(format!(
                "the covariates make {} terms, and the limit is {MOST_TERMS}; choose fewer",
                names.len()
            )));
        }
        if let Some(index) = (1..names.len()).find(|&j| names[..j].contains(&names[j])) {
            let name = &names[index];
            return Err(table.error(format!("the covariate `{name}` is listed twice")));
        }
        let covariates = coding.apply(table, rows)?;
        check_rank(table, &covariates, "rows in use")?;
        Ok((coding, covariates))
    }

    /// The covariates that are formulas, in the table that was fitted.
    pub fn formulas(&self, table: &DataTable) -> Vec<String> {
        let is_derived = |name: &&str| table.column(name).is_ok_and(|it| !it.sources().is_empty());
        let names = self.0.iter().map(Coded::column).filter(is_derived);
        survlab_core::distinct(names.map(String::from))
    }

    /// The names of the numeric columns.
    pub fn names(&self) -> Vec<String> {
        self.0.iter().flat_map(Coded::names).collect()
    }

    /// The covariates of `rows`, where none is missing, from this table or another.
    pub fn apply(&self, table: &DataTable, rows: &[usize]) -> Result<Covariates, TableError> {
        let mut covariates = Covariates::new(rows.len());
        for coded in &self.0 {
            for (name, values) in coded.names().iter().zip(coded.apply(table, rows)?) {
                covariates.push(name, values);
            }
        }
        Ok(covariates)
    }

    /// A sentence that names the reference levels, if there are categories.
    pub fn references(&self) -> Option<String> {
        let reference = |coded: &Coded| match coded {
            Coded::Category {
                column,
                levels,
                indicators,
            } if indicators.len() + 1 == levels.len() => {
                let level = levels.iter().find(|level| !indicators.contains(level))?;
                Some(format!("{column}={level}"))
            }
            _ => None,
        };
        let references: Vec<String> = self.0.iter().filter_map(reference).collect();
        (!references.is_empty()).then(|| format!("Reference levels: {}.", references.join("; ")))
    }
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
