//! Multiple imputation on a user's table: its missing cells are filled in, and it is read again.

use survlab_core::options::{Given, Key, OptionType, Options};
use survlab_core::{Failure, StreamKey, key};
use survlab_estimate::catalogue::{Imputation, ImputationOptions, Observed};
use survlab_estimate::frame::{Expansion, Part};
use survlab_io::{DataTable, TableError};

use super::patients::Patients;
use crate::read::coding::Covariate;
use crate::read::formulas::with_formulas;
use crate::read::{COVARIATES, columns};

const IMPUTE: Key = key! {
    /// The covariates whose missing values are filled in by multiple imputation. The fits are pooled by
    /// Rubin's rules.
    Key::new("impute", COVARIATES).optional()
};

const FROM: Key = key! {
    /// The predictors of the imputation model, beside the outcome. By default they are the method's other
    /// variables, the treatment and up to 50 strata; if you list predictors, include those.
    Key::new("impute_from", COVARIATES).optional()
};

/// The keys of imputation.
pub fn keys() -> Vec<Key> {
    [&[IMPUTE, FROM], ImputationOptions::keys()].concat()
}

/// The columns to be imputed, and their predictors.
pub struct Imputing {
    parts: Vec<Part>,
    from: Option<Vec<String>>,
    pub draws: usize,
}

/// The imputation model of the incomplete columns, on the table's `rows` that are in use.
pub struct Completions<'a> {
    table: &'a DataTable,
    rows: Vec<usize>,
    columns: Vec<Observed>,
    imputation: Imputation,
}

impl Imputing {
    pub fn read(table: &DataTable, given: &Given) -> Result<Option<Self>, TableError> {
        let list = |key: Key| given.get(key.name).and_then(Vec::<String>::from_value);
        let Some(imputed) = list(IMPUTE) else {
            return match list(FROM) {
                Some(_) => Err(table.error("--impute-from needs --impute")),
                None => Ok(None),
            };
        };
        let covariates = Covariate::list(table, &imputed)?;
        Ok(Some(Self {
            parts: covariates
                .into_iter()
                .flat_map(|own| own.term.parts)
                .collect(),
            draws: ImputationOptions::read(given)
                .map_err(|error| table.error(error))?
                .draws,
            from: list(FROM),
        }))
    }

    /// The names of the columns to be imputed.
    pub fn names(&self) -> Vec<String> {
        self.parts
            .iter()
            .map(|part| part.variable.clone())
            .collect()
    }

    /// The table with observed values as placeholders for the missing ones. Reading it shows which rows the
    /// analysis will use.
    pub fn filled(&self, table: &DataTable) -> Result<DataTable, TableError> {
        let mut filled = table.clone();
        for name in self.names() {
            let column = columns::column(table, &name)?;
            let known = Vec::from_iter((0..table.rows()).filter(|&row| !column.is_missing(row)));
            if known.is_empty() {
                return Err(table.error(format!("`{name}` has no value to impute from")));
            }
            let donor = |row: usize| {
                if column.is_missing(row) {
                    known[row % known.len()]
                } else {
                    row
                }
            };
            filled.copy_cells(&name, &Vec::from_iter((0..table.rows()).map(donor)))?;
        }
        Ok(filled)
    }

    /// The imputation model on `table`, for the `patients` that were read once it was filled.
    pub fn model<'a>(
        &self,
        table: &'a DataTable,
        patients: &Patients<'_>,
    ) -> Result<Completions<'a>, TableError> {
        let (names, rows) = (self.names(), patients.cohort.kept.clone());
        if let Some((flag, name)) = patients.cohort.other_role(&names) {
            return Err(table.error(format!(
                "only covariates can be imputed, and `{name}` is in {flag}"
            )));
        }
        let with_predictors;
        let (source, mut predictors) = match &self.from {
            Some(lists) => {
                with_predictors = with_formulas(table, Covariate::expressions(table, lists))?;
                let listed = Covariate::list(&with_predictors, lists)?.into_iter();
                (
                    &with_predictors,
                    listed.flat_map(|own| own.term.parts).collect(),
                )
            }
            None => (
                patients.cohort.table,
                Imputation::usual_predictors(patients.all_terms(), &names),
            ),
        };
        predictors.retain(|part| !names.contains(&part.variable));
        let observed = |table, parts: &[Part]| {
            parts
                .iter()
                .map(|part| observed(table, part, &rows))
                .collect()
        };
        let columns: Result<Vec<Observed>, TableError> = observed(table, &self.parts);
        let (columns, predictors) = (
            columns?,
            (observed(source, &predictors)?, self.from.is_none()),
        );
        let imputation = Imputation::new(
            columns.clone(),
            predictors,
            patients.all_terms(),
            &patients.frame.sample,
        );
        Ok(Completions {
            imputation: imputation.map_err(|error| table.error(error))?,
            table,
            rows,
            columns,
        })
    }
}

/// The values of `part` on `rows`, of which some may be missing.
fn observed(table: &DataTable, part: &Part, rows: &[usize]) -> Result<Observed, TableError> {
    let column = columns::column(table, &part.variable)?;
    let (places, known): (Vec<usize>, Vec<usize>) = rows
        .iter()
        .enumerate()
        .filter(|(_, row)| !column.is_missing(**row))
        .unzip();
    let mut part = part.clone();
    if matches!(part.expansion, Expansion::Indicator(_)) {
        part.expansion = Expansion::Factor;
    }
    let covariate = Covariate {
        term: survlab_estimate::frame::Term::of("", vec![part]),
        columns: vec![column],
    };
    let variable = covariate.read(&known)?.1.remove(0);
    let mut values = vec![f64::NAN; rows.len()];
    (places.into_iter().zip(&*variable.values)).for_each(|(at, value)| values[at] = *value);
    Ok(Observed {
        name: column.name().into(),
        is_categorical: variable.levels.is_some(),
        values,
    })
}

impl Completions<'_> {
    /// The name of each column, with the number of its values that are drawn.
    pub fn counts(&self) -> impl Iterator<Item = (&str, usize)> {
        let gaps = |own: &Observed| own.values.iter().filter(|value| value.is_nan()).count();
        self.columns
            .iter()
            .map(move |own| (own.name.as_str(), gaps(own)))
    }

    /// The table with one draw in each missing cell of the rows in use.
    pub fn draw(&self, key: StreamKey) -> Result<DataTable, Failure> {
        let mut table = self.table.clone();
        for (column, drawn) in self.columns.iter().zip(self.imputation.draw(key)?) {
            let replaced = if column.is_categorical {
                let mut with_code = vec![0; self.rows.len()];
                let known = self
                    .rows
                    .iter()
                    .zip(&column.values)
                    .filter(|(_, code)| !code.is_nan());
                known.for_each(|(&row, &code)| with_code[code as usize] = row);
                let mut donors = Vec::from_iter(0..table.rows());
                (self.rows.iter().zip(drawn))
                    .for_each(|(&row, code)| donors[row] = with_code[code as usize]);
                table.copy_cells(&column.name, &donors)
            } else {
                let mut values = vec![f64::NAN; table.rows()];
                (self.rows.iter().zip(drawn)).for_each(|(&row, value)| values[row] = value);
                table.set_numbers(&column.name, values)
            };
            replaced.map_err(|error| Failure(error.to_string()))?;
        }
        Ok(table)
    }
}
