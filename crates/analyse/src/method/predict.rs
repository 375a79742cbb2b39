//! A regression's linear predictor and survival for the rows of any table.

use std::collections::HashMap;

use survlab_core::Covariates;
use survlab_core::options::Given;
use survlab_estimate::catalogue::{Form, Method, Predictor};
use survlab_estimate::frame::{Coded, Role};
use survlab_estimate::survival::{Course, FittedModel};
use survlab_io::{DataTable, TableColumn, TableError};

use super::patients::Patients;
use super::roles::Roles;
use crate::Request;
use crate::read::cohort::Cohort;
use crate::read::formulas::derive;
use crate::read::levels::typed_key;
use crate::read::{coding, columns};

/// The term that the option `treatment` adds.
const TREATMENT: &str = "treatment";

/// The rows to predict for.
#[derive(Clone, Copy)]
pub struct NewRows<'a> {
    /// A table with the model's covariates, and with its strata if they matter.
    pub table: &'a DataTable,
    /// Predict only the rows on which this formula is true.
    pub filter: Option<&'a str>,
    /// The times at which to give survival, in any order.
    pub times: &'a [f64],
}

/// The predictions for each requested row. A value is NaN where the row lacks a covariate. With imputation
/// it is the mean over the imputations.
#[derive(Clone, Debug)]
pub struct Predictions {
    /// The rows' positions in their table.
    pub rows: Vec<usize>,
    /// The linear predictor γ'x, not centred. A larger value means an earlier event.
    pub linear_predictor: Vec<f64>,
    /// For each time, the probability of no event by then; with competing events, of no event of
    /// interest. It is NaN beyond the follow-up of a model that does not extrapolate.
    pub survival: Vec<Vec<f64>>,
}

/// Fits the regression `method` to `table`, as [`fit`](super::fit) does, and predicts the `new` rows.
///
/// # Errors
/// If the table cannot be read or fitted, if the method is no regression or a term uses time, and if
/// a new row has a level or a stratum that the fit lacked.
pub fn predict(
    table: &DataTable,
    method: &'static Method,
    given: &Given,
    request: &Request,
    new: NewRows<'_>,
) -> Result<Predictions, TableError> {
    if method.form != Form::Regression {
        let name = method.name;
        return Err(table.error(format!(
            "`{name}` is not a regression, so it has no predictions"
        )));
    }
    let findings = super::analyse(table, method, given, request, Some(new))?;
    Ok((findings.details.predictions).expect("predictions were asked for"))
}

impl NewRows<'_> {
    pub(super) fn predict(
        self,
        patients: &Patients<'_>,
        roles: &Roles,
        predictors: &[Predictor],
    ) -> Result<Predictions, TableError> {
        let Some(first) = predictors.first() else {
            return Err(patients.cohort.table.error(match roles.depends_on_time {
                true => "a model whose terms change with time has no predictions",
                false => "this model has no predictions",
            }));
        };
        let strata = patients
            .frame
            .sample
            .strata()
            .map_or(1, |own| own.iter().len());
        let slopes_differ = (1..strata).any(|at| first.model.slopes(at) != first.model.slopes(0));
        let needs_strata = slopes_differ || !self.times.is_empty();
        let fitted = patients.cohort.table;
        let by = roles.texts(Role::Strata).filter(|_| needs_strata);
        let by = by.map(|text| columns::column(fitted, text));
        let by = by.collect::<Result<Vec<_>, _>>()?;

        let table = &self.with_formulas(patients, &by)?;
        let request = Request {
            filter: self.filter.map(String::from),
            ..Request::default()
        };
        let mut cohort = Cohort::new(table, &request)?;
        let rows = cohort.kept.clone();
        let variables = first.coding.parts().map(Coded::column);
        for name in variables.chain(by.iter().map(|column| column.name())) {
            cohort.require([table.column(name)?])?;
        }
        let complete = &cohort.kept;
        let stratum = stratum_of_each(patients, &by, table, complete)?;

        let mut totals = vec![vec![0.0; complete.len()]; 1 + self.times.len()];
        for predictor in predictors {
            let regressors = coding::apply(&predictor.coding, table, complete)?;
            add_predictions(
                &mut totals,
                &*predictor.model,
                (&regressors, &stratum),
                self.times,
            );
        }
        let mut means = totals.iter().map(|totals| {
            let mean = |at: usize| totals[at] / predictors.len() as f64;
            let of_row = |row| complete.binary_search(row).map_or(f64::NAN, mean);
            Vec::from_iter(rows.iter().map(of_row))
        });
        Ok(Predictions {
            linear_predictor: means.next().unwrap_or_default(),
            survival: means.collect(),
            rows,
        })
    }

    /// The table of new rows, with each column that the fit computed for its terms and its `strata`.
    fn with_formulas(
        self,
        patients: &Patients<'_>,
        strata: &[TableColumn<'_>],
    ) -> Result<DataTable, TableError> {
        let (fitted, mut table) = (patients.cohort.table, self.table.clone());
        let is_derived = |name: &str| fitted.column(name).is_ok_and(|c| !c.sources().is_empty());
        if let Some((name, labels)) = patients.arms.as_ref().filter(|_| is_derived(TREATMENT)) {
            if is_derived(name) {
                derive(&mut table, name)?;
            }
            let arms = Coded::Category {
                column: name.to_string(),
                levels: labels.to_vec(),
                indicators: Vec::new(),
            };
            let column = table.column(name)?;
            let known = Vec::from_iter((0..table.rows()).filter(|&row| !column.is_missing(row)));
            let mut treated = vec![f64::NAN; table.rows()];
            for (&row, arm) in known.iter().zip(coding::values(&arms, &table, &known)?) {
                treated[row] = arm;
            }
            table.derive(TREATMENT, treated, vec![name.to_string()]);
        }
        let variables = patients.frame.coding.parts().map(Coded::column);
        let names = variables.chain(strata.iter().map(|column| column.name()));
        for formula in names.filter(|name| is_derived(name)) {
            derive(&mut table, formula)?;
        }
        Ok(table)
    }
}

/// The number in the fitted sample of the stratum of each of `rows`. Strata are named `by` these
/// columns of the fitted table.
fn stratum_of_each(
    patients: &Patients<'_>,
    by: &[TableColumn<'_>],
    table: &DataTable,
    rows: &[usize],
) -> Result<Vec<usize>, TableError> {
    let Some(strata) = patients.frame.sample.strata().filter(|_| !by.is_empty()) else {
        return Ok(vec![0; rows.len()]);
    };
    let key = |columns: &[TableColumn<'_>], row: usize| {
        Vec::from_iter(columns.iter().map(|column| typed_key(&column.written(row))))
    };
    let keys = strata
        .iter()
        .map(|own| key(by, patients.cohort.kept[own[0]]));
    let numbers: HashMap<_, usize> = keys.zip(0..).collect();
    let own = by.iter().map(|column| table.column(column.name()));
    let own = own.collect::<Result<Vec<_>, _>>()?;
    let number = |&row: &usize| {
        let unknown = || own[0].error(row, "this row's stratum did not occur in the fitted data");
        numbers.get(&key(&own, row)).copied().ok_or_else(unknown)
    };
    rows.iter().map(number).collect()
}

/// Adds each row's linear predictor to the first of `totals`, and its survival at each of `times`
/// to the others.
fn add_predictions(
    totals: &mut [Vec<f64>],
    model: &dyn FittedModel,
    (regressors, strata): (&Covariates, &[usize]),
    times: &[f64],
) {
    let mut known = HashMap::new();
    for (row, &stratum) in strata.iter().enumerate() {
        let (slopes, heights) = known.entry(stratum).or_insert_with(|| {
            let (Course::Steps { end, .. } | Course::Smooth { end, .. }) = model.course(stratum);
            let height = |&time: &f64| (time <= end).then(|| model.baseline(stratum, &[time])[0]);
            (
                model.slopes(stratum),
                Vec::from_iter(times.iter().map(height)),
            )
        });
        let terms = slopes.iter().zip(regressors.columns());
        let score: f64 = terms.map(|(slope, column)| slope * column[row]).sum();
        totals[0][row] += score;
        for (total, height) in totals[1..].iter_mut().zip(heights) {
            total[row] += height.map_or(f64::NAN, |own| model.link().survival(own + score).0);
        }
    }
}
