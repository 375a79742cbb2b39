//! Multiple imputation as a wrapper: it completes some covariates, and pools any method's fits.

use nalgebra::DMatrix;
use survlab_core::formula::Formula;
use survlab_core::options::Kind;
use survlab_core::sample::{Cause, TrialSample};
use survlab_core::{Failure, StreamKey, options, vector};

use super::Fitted;
use crate::frame::{Expansion, Part, Term};
use crate::impute::{Imputer, Incomplete, Pooled, Scale, outcome_predictors};
use crate::survival::histories;
use crate::vector::extremes;

/// A column with at most this many distinct values is imputed as categorical, even if it is not a factor.
const FEW_VALUES: usize = 10;
/// With more strata than this, the stratum is left out of the imputation model.
const MOST_STRATA: usize = 50;

options! {
    /// The options of multiple imputation.
    ImputationOptions {
        /// The number of imputations.
        draws: usize = 30 => Kind::Count(2, 1000),
    }
}

/// A variable of an imputation model, on the rows in use.
#[derive(Clone, Debug)]
pub struct Observed {
    /// The variable's column name, or its formula.
    pub name: String,
    /// The variable's numbers, or the codes of its categories; NaN where it is missing.
    pub values: Vec<f64>,
    /// Whether `values` are the codes of categories.
    pub is_categorical: bool,
}

/// The model from which some columns' missing values are drawn.
#[derive(Clone, Debug)]
pub struct Imputation {
    imputer: Imputer,
    /// The values of each incomplete column, and the scale on which it is imputed.
    columns: Vec<(Vec<f64>, DrawnScale)>,
}

/// The scale and the lower limit that keep a column's imputed values within the domain of its terms, such
/// as a logarithm.
#[derive(Clone, Copy, Debug)]
struct DrawnScale {
    /// The constant that is added before taking logarithms, if the column is imputed on the log scale.
    shift: Option<f64>,
    /// No draw is below this.
    floor: f64,
}

impl DrawnScale {
    /// The scale for `column` in an analysis with these `parts`.
    fn of(column: &Observed, parts: &[&Part]) -> Self {
        let is_it = |name: &str| name.eq_ignore_ascii_case(&column.name);
        let formulas = parts
            .iter()
            .filter_map(|part| Formula::parse(&part.variable).ok());
        let formulas = Vec::from_iter(formulas);
        let is_in = |functions: &[&str]| {
            let mut calls = formulas.iter().flat_map(|formula| formula.calls(functions));
            calls.any(|arguments| arguments.iter().any(|own| own.names().any(is_it)))
        };
        let (least, _) = extremes(&column.values);
        let is_logged = !column.is_categorical
            && least >= 0.0
            && is_in(&["log", "log2", "log10", "log1p", "sqrt"]);
        let positive = column.values.iter().copied().filter(|&value| value > 0.0);
        let shift = if least > 0.0 {
            0.0
        } else {
            positive.fold(f64::INFINITY, f64::min)
        };
        let needs_floor =
            is_logged && shift > 0.0 || !is_logged && least >= 0.0 && is_in(&["^", "/"]);
        Self {
            shift: is_logged.then_some(shift),
            floor: if needs_floor {
                least
            } else {
                f64::NEG_INFINITY
            },
        }
    }
}

impl Imputation {
    /// The variables of `terms` that do not use the `imputed` columns, which by default predict them.
    pub fn usual_predictors<'a>(
        terms: impl Iterator<Item = &'a Term>,
        imputed: &[String],
    ) -> Vec<Part> {
        let is_other = |part: &&Part| {
            let sources = Term::of("", vec![(*part).clone()]).sources();
            let is_imputed =
                |name: &String| imputed.iter().any(|own| own.eq_ignore_ascii_case(name));
            !is_imputed(&part.variable)
                && !sources
                    .iter()
                    .any(|name| is_imputed(name) || name == crate::frame::TIME)
        };
        survlab_core::distinct(terms.flat_map(|term| &term.parts).filter(is_other).cloned())
    }

    /// Draws `columns` from each other, from the `predictors`, and from the outcomes of `sample`; and,
    /// if the predictors `are_usual`, from its arms and strata. A column is a factor if one of the
    /// analysis's `terms` makes it one, and is drawn on the log scale if one takes its logarithm or root.
    ///
    /// # Errors
    /// If subjects have several rows, or a column has too few values to be modelled.
    pub fn new<'a>(
        mut columns: Vec<Observed>,
        (mut predictors, are_usual): (Vec<Observed>, bool),
        terms: impl Iterator<Item = &'a Term>,
        sample: &TrialSample,
    ) -> Result<Self, Failure> {
        if !histories(sample).is_empty() {
            return Err(Failure::new("imputation needs one row for each subject"));
        }
        let parts = Vec::from_iter(terms.flat_map(|term| &term.parts));
        let mut own = Vec::new();
        for column in &mut columns {
            let is_it = |name: &str| name.eq_ignore_ascii_case(&column.name);
            let is_factor =
                |part: &&Part| is_it(&part.variable) && part.expansion == Expansion::Factor;
            column.is_categorical |= parts.iter().any(is_factor) || has_few_values(&column.values);
            let scale = DrawnScale::of(column, &parts);
            own.push((column.values.clone(), scale));
            if let Some(shift) = scale.shift {
                column.values = vector::map(&column.values, |value| libm::log(value + shift));
            }
        }
        let arms = sample.treatment().map(|arms| vector::map(arms, f64::from));
        let strata = sample
            .strata()
            .filter(|strata| strata.iter().len() <= MOST_STRATA);
        for values in arms
            .into_iter()
            .chain(strata.map(|strata| strata.labels()))
            .filter(|_| are_usual)
        {
            predictors.push(Observed {
                name: "the arm or stratum".into(),
                is_categorical: true,
                values,
            });
        }
        let incomplete = |Observed {
                              name,
                              values,
                              is_categorical,
                          }| {
            Incomplete::new(
                &name,
                if is_categorical {
                    Scale::Categorical
                } else {
                    Scale::Continuous
                },
                values,
            )
        };
        let (complete, predictors): (Vec<_>, Vec<_>) =
            (predictors.into_iter()).partition(|own| !own.is_categorical);
        let causes = (sample.causes())
            .map(|all| vector::map(all, |own| 1.0 + f64::from(own == Cause::Competing)));
        let mut numbers = outcome_predictors(sample.outcomes(), causes.as_deref(), sample.entry());
        complete
            .into_iter()
            .for_each(|own| numbers.push(&own.name, own.values));
        Ok(Self {
            imputer: Imputer::new(
                columns
                    .into_iter()
                    .chain(predictors)
                    .map(incomplete)
                    .collect(),
                &numbers,
            )?,
            columns: own,
        })
    }

    /// Each column, with one draw in place of each missing value.
    ///
    /// # Errors
    /// If a regression of the imputation model has no fit.
    pub fn draw(&self, key: StreamKey) -> Result<Vec<Vec<f64>>, Failure> {
        let completed = self.imputer.draw(key)?;
        let column = |((observed, scale), drawn): (&(Vec<f64>, DrawnScale), &Vec<f64>)| {
            let value = |(&own, &drawn): (&f64, &f64)| match own.is_nan() {
                true => (scale.shift)
                    .map_or(drawn, |shift| libm::exp(drawn) - shift)
                    .max(scale.floor),
                false => own,
            };
            observed.iter().zip(drawn).map(value).collect()
        };
        Ok(self
            .columns
            .iter()
            .zip(completed.columns())
            .map(column)
            .collect())
    }
}

fn has_few_values(values: &[f64]) -> bool {
    let mut seen = Vec::new();
    values.iter().filter(|value| !value.is_nan()).all(|value| {
        if !seen.contains(value) {
            seen.push(*value);
        }
        seen.len() <= FEW_VALUES
    })
}

/// Pools the fits of the imputed samples by Rubin's rules. `events` is the number of events in each sample.
pub(super) fn pooled(mut fits: Vec<Fitted>, events: usize) -> Result<Fitted, Failure> {
    let estimates = |fitted: &Fitted| Vec::from_iter(fitted.values.iter().map(|(value, _)| *value));
    let covariance = |fitted: &Fitted| {
        let entry =
            |j: usize, k: usize| match fitted.covariance.as_ref().and_then(|own| own.get((j, k))) {
                _ if j == k => fitted.values[j].1 * fitted.values[j].1,
                Some(entry) => *entry,
                None => 0.0,
            };
        DMatrix::from_fn(fitted.values.len(), fitted.values.len(), entry)
    };
    let columns = fits
        .first()
        .and_then(|first| Some(first.covariance.as_ref()?.nrows()));
    let freedom = columns.map_or(f64::INFINITY, |columns| events as f64 - columns as f64);
    let (estimates, covariances): (Vec<_>, Vec<_>) = fits
        .iter()
        .map(|own| (estimates(own), covariance(own)))
        .unzip();
    let pooled = Pooled::new(&estimates, &covariances, freedom)?;
    let total = pooled.covariance();
    Ok(Fitted {
        values: (pooled.estimates.iter().enumerate())
            .map(|(at, &value)| (value, total[(at, at)].sqrt()))
            .collect(),
        flags: fits
            .iter_mut()
            .flat_map(|own| std::mem::take(&mut own.flags))
            .collect(),
        covariance: columns.map(|columns| total.view((0, 0), (columns, columns)).into()),
        warning: fits.iter_mut().find_map(|own| own.warning.take()),
        pooled: Some(pooled),
        ..Fitted::default()
    })
}
