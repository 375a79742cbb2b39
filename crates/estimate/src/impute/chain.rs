//! Chained equations: each incomplete column is drawn in turn from its regression on all the others.

use survlab_core::{Covariates, Failure, Stream, StreamKey, open_uniform};

use super::conditional::Conditional;

/// The number of times that a chain visits each column.
const CYCLES: usize = 10;
/// The most levels of a categorical column. A multinomial model's cost grows with their square.
const MOST_LEVELS: usize = 50;

/// What values a column takes, which decides the model that imputes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// Any number: Bayesian linear regression with normal errors, as mice's `norm`.
    Continuous,
    /// Two values: logistic regression.
    Binary,
    /// Up to 50 values, in no order: multinomial logistic regression.
    Categorical,
}

/// A column in which NaN marks a missing value.
#[derive(Clone, Debug, PartialEq)]
pub struct Incomplete {
    name: String,
    scale: Scale,
    values: Vec<f64>,
}

impl Incomplete {
    /// The column called `name`. The values of a binary or categorical one may be any codes.
    pub fn new(name: &str, scale: Scale, values: Vec<f64>) -> Self {
        Self {
            name: name.to_owned(),
            scale,
            values,
        }
    }
}

/// A checked column, with what its regression needs.
#[derive(Clone, Debug)]
struct Target {
    name: String,
    values: Vec<f64>,
    /// The rows that have a value, and then the others.
    rows: Vec<usize>,
    /// The observed values, in the order of `rows`.
    observed: Vec<f64>,
    /// The rising distinct values, unless the column is continuous.
    levels: Option<Vec<f64>>,
}

/// Draws the missing values of some columns from their predictive distribution.
///
/// Each regression's parameters are drawn too, so that Rubin's rules hold. If one column alone has
/// missing values, its regression is fitted once, for all draws. Otherwise each draw runs its own chain
/// of 10 cycles, from observed values picked at random.
#[derive(Clone, Debug)]
pub struct Imputer {
    /// The columns to return, and then the predictors that have missing values.
    targets: Vec<Target>,
    returned: usize,
    complete: Covariates,
    /// The position and the regression of the only target with missing values, if there is just one.
    only: Option<(usize, Conditional)>,
}

impl Imputer {
    /// Each of `columns` is imputed from the others and the `predictors`. A predictor with missing
    /// values is imputed along with them: as binary if it has two values, and otherwise as continuous.
    /// A regression leaves out the predictors that are constant or collinear on its rows.
    ///
    /// # Errors
    /// If a value is infinite, a column has too few observed values or too many levels, or the
    /// lengths differ.
    pub fn new(mut columns: Vec<Incomplete>, predictors: &Covariates) -> Result<Self, Failure> {
        let (returned, mut complete) = (columns.len(), Covariates::new(predictors.rows()));
        for (name, values) in predictors.iter() {
            if values.iter().all(|value| value.is_finite()) {
                complete.push(name, values.to_vec());
            } else {
                let scale = levels(values, 2).map_or(Scale::Continuous, |_| Scale::Binary);
                columns.push(Incomplete::new(name, scale, values.to_vec()));
            }
        }
        let checked = |column| Target::new(column, predictors.rows());
        let mut imputer = Self {
            targets: columns.into_iter().map(checked).collect::<Result<_, _>>()?,
            returned,
            complete,
            only: None,
        };
        if let [only] = imputer.incomplete()[..] {
            imputer.only = Some((only, imputer.regression(only, &imputer.as_given())?));
        }
        Ok(imputer)
    }

    /// The columns, with one draw in place of each missing value.
    ///
    /// # Errors
    /// If a regression of the chain has no fit.
    pub fn draw(&self, key: StreamKey) -> Result<Covariates, Failure> {
        let (mut current, stream) = (self.as_given(), &mut key.stream());
        if let Some((only, regression)) = &self.only {
            self.targets[*only].fill(&mut current[*only], regression.draw(stream));
        } else {
            for (target, values) in self.targets.iter().zip(&mut current) {
                target.fill(values, target.picked_at_random(stream));
            }
            for position in self.incomplete().repeat(CYCLES) {
                let drawn = self.regression(position, &current)?.draw(stream);
                self.targets[position].fill(&mut current[position], drawn);
            }
        }
        let mut completed = Covariates::new(self.complete.rows());
        for (target, values) in self.targets[..self.returned].iter().zip(current) {
            completed.push(&target.name, values);
        }
        Ok(completed)
    }

    /// The positions of the targets that have missing values.
    fn incomplete(&self) -> Vec<usize> {
        let has_gaps = |&position: &usize| !self.targets[position].missing().is_empty();
        (0..self.targets.len()).filter(has_gaps).collect()
    }

    fn as_given(&self) -> Vec<Vec<f64>> {
        Vec::from_iter(self.targets.iter().map(|target| target.values.clone()))
    }

    /// The regression of the target at `position` on the predictors and the others' `current` values.
    fn regression(&self, position: usize, current: &[Vec<f64>]) -> Result<Conditional, Failure> {
        let own = &self.targets[position];
        let mut design = self.complete.select(&own.rows);
        for other in (0..self.targets.len()).filter(|&other| other != position) {
            let Target { name, levels, .. } = &self.targets[other];
            let values = own.rows.iter().map(|&row| current[other][row]);
            match levels {
                None => design.push(name, values.collect()),
                Some(levels) => levels[1..].iter().for_each(|&level| {
                    let indicator = values.clone().map(|value| f64::from(value == level));
                    design.push(name, indicator.collect());
                }),
            }
        }
        Conditional::fit(&own.observed, own.levels.as_deref(), &design)
            .map_err(|reason| cannot_impute(&own.name, reason))
    }
}

impl Target {
    fn new(column: Incomplete, count: usize) -> Result<Self, Failure> {
        let Incomplete {
            name,
            scale,
            values,
        } = column;
        let (mut rows, missing): (Vec<_>, Vec<_>) =
            (0..values.len()).partition(|&row| !values[row].is_nan());
        let observed = Vec::from_iter(rows.iter().map(|&row| values[row]));
        rows.extend(missing);
        let refuse = |reason: &str| cannot_impute(&name, reason);
        if values.len() != count {
            return Err(refuse("its length is not that of the predictors"));
        } else if observed.is_empty() {
            return Err(refuse("it has no observed value"));
        } else if observed.iter().any(|value| value.is_infinite()) {
            return Err(refuse("it has an infinite value"));
        }
        let up_to = |most: usize| {
            levels(&observed, most).ok_or_else(|| refuse(&format!("it has over {most} levels")))
        };
        let levels = match scale {
            Scale::Continuous => None,
            Scale::Binary => Some(up_to(2)?),
            Scale::Categorical => Some(up_to(MOST_LEVELS)?),
        };
        Ok(Self {
            name,
            values,
            rows,
            observed,
            levels,
        })
    }

    fn missing(&self) -> &[usize] {
        &self.rows[self.observed.len()..]
    }

    /// An observed value for each missing one.
    fn picked_at_random(&self, stream: &mut Stream) -> Vec<f64> {
        let count = self.observed.len();
        let pick =
            |_| self.observed[((open_uniform(stream) * count as f64) as usize).min(count - 1)];
        self.missing().iter().map(pick).collect()
    }

    /// Puts what was `drawn` in the rows of `values` that were missing.
    fn fill(&self, values: &mut [f64], drawn: Vec<f64>) {
        for (&row, value) in self.missing().iter().zip(drawn) {
            values[row] = value;
        }
    }
}

/// The rising distinct values that are not NaN, unless there are more than `most`.
fn levels(values: &[f64], most: usize) -> Option<Vec<f64>> {
    let mut levels = Vec::new();
    for &value in values.iter().filter(|value| !value.is_nan()) {
        let place = levels.partition_point(|&level| level < value);
        if levels.get(place) != Some(&value) {
            if levels.len() == most {
                return None;
            }
            levels.insert(place, value);
        }
    }
    Some(levels)
}

fn cannot_impute(name: &str, reason: &str) -> Failure {
    Failure(format!("`{name}` cannot be imputed: {reason}"))
}
