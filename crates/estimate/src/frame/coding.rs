//! From terms to numeric columns, in a way that can be saved and repeated on new subjects.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use survlab_core::{Covariates, Failure, Groups, vector};

use super::in_time::TIME;
use super::polynomial::Polynomial;
use super::term::{Expansion, Part, Term};
use crate::spline::SplineBasis;
use crate::vector::{extremes, product};

/// The most levels of one factor.
pub const MOST_LEVELS: usize = 50;
/// The most columns that factors, splines and products may expand a model's terms to.
pub const MOST_COLUMNS: usize = 200;

/// The values of one part of a term, on rows where none is missing.
#[derive(Clone, Debug)]
pub struct Variable<'a> {
    /// The variable's numbers or, for a factor, the position of each row's level.
    pub values: Cow<'a, [f64]>,
    /// The labels of a factor's levels, in order.
    pub levels: Option<Vec<String>>,
    /// The values from which a spline takes its knots, if not all: for a function of time, those at
    /// the events.
    pub knots_from: Option<Vec<f64>>,
}

impl<'a> Variable<'a> {
    /// Marks the variable as a function of time, on rows that end in these `events`.
    pub fn depend_on_time(&mut self, events: &[f64]) {
        let at_events = self
            .values
            .iter()
            .zip(events)
            .filter(|(_, event)| **event != 0.0);
        let at_events = Vec::from_iter(at_events.map(|(value, _)| *value));
        self.knots_from = Some(at_events).filter(|values| !values.is_empty());
    }

    /// The factor whose rows have these `positions` among `labels`, counted from 1. Its levels are
    /// those that occur.
    pub fn of_factor(positions: Cow<'a, [f64]>, labels: &[String]) -> Self {
        let occurring = labels
            .iter()
            .zip(1..)
            .map(|(label, at)| (label, f64::from(at)));
        let occurring = Vec::from_iter(occurring.filter(|(_, at)| positions.contains(at)));
        let rank = |own: &f64| occurring.partition_point(|(_, at)| at < own) as f64;
        Self {
            values: positions.iter().map(rank).collect(),
            levels: Some(occurring.iter().map(|&(label, _)| label.clone()).collect()),
            knots_from: None,
        }
    }

    /// The variable of `part` with these `numbers`. The levels of a factor are its values, rising.
    pub fn of_numbers(part: &Part, numbers: Cow<'a, [f64]>) -> Self {
        if !matches!(part.expansion, Expansion::Factor | Expansion::Indicator(_)) {
            return Self {
                values: numbers,
                levels: None,
                knots_from: None,
            };
        }
        let groups = Groups::new(&[&numbers], (0..numbers.len()).collect());
        let mut levels = Vec::from_iter(groups.iter().map(|rows| numbers[rows[0]] + 0.0));
        levels.sort_by(f64::total_cmp);
        let position = |number: &f64| levels.partition_point(|level| level < number) as f64;
        Self {
            values: numbers.iter().map(position).collect(),
            levels: Some(levels.iter().map(f64::to_string).collect()),
            knots_from: None,
        }
    }
}

/// Why terms give no columns.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CodingError {
    /// The named variable has too many levels.
    #[error("`{0}` has over {MOST_LEVELS} different values, which is the limit for a factor")]
    Levels(String),
    /// The terms expand to this many columns, which is too many.
    #[error("the covariates make {0} terms, and the limit is {MOST_COLUMNS}; choose fewer")]
    Columns(usize),
    /// Two columns have this name.
    #[error("the covariate `{0}` is listed twice")]
    Twice(String),
}

impl From<CodingError> for Failure {
    fn from(error: CodingError) -> Self {
        Self(error.to_string())
    }
}

/// The functions of one number that a curve is made of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// Natural cubic splines.
    Spline(SplineBasis),
    /// Orthogonal polynomials.
    Polynomial(Polynomial),
}

impl Basis {
    /// Each function at each of `values`.
    pub fn columns(&self, values: &[f64]) -> Vec<Vec<f64>> {
        match self {
            Self::Spline(basis) => basis.columns(values),
            Self::Polynomial(basis) => basis.columns(values),
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Spline(basis) => basis.size(),
            Self::Polynomial(basis) => basis.size(),
        }
    }
}

/// How one term becomes numbers. `column` is a column's name or a formula, and `min` and `max` are
/// its range on the fitted rows. Saved rules hold this, so the names of its fields are a format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Coded {
    /// A numeric column, used as it is.
    Number { column: String, min: f64, max: f64 },
    /// A 0/1 column, called `column=level`, for each of `indicators`.
    Category {
        column: String,
        levels: Vec<String>,
        indicators: Vec<String>,
    },
    /// A spline or polynomial: a column for each function of `basis`, called `name` and its number.
    Curve {
        column: String,
        min: f64,
        max: f64,
        name: String,
        basis: Basis,
    },
    /// An interaction: the products of one column from each of `parts`, named by `label` if there is one.
    Product {
        label: Option<String>,
        parts: Vec<Coded>,
    },
}

impl Coded {
    /// Learns the coding of one variable. A factor has an indicator for its first level too if it
    /// `keeps_reference`.
    fn learn(
        part: &Part,
        variable: &Variable<'_>,
        keeps_reference: bool,
    ) -> Result<Self, CodingError> {
        let column = part.variable.clone();
        if let Some(levels) = variable.levels.clone() {
            let indicators = match &part.expansion {
                Expansion::Indicator(level) => vec![level.clone()],
                _ if levels.len() > MOST_LEVELS => return Err(CodingError::Levels(column)),
                // A lone level becomes a constant, which a fit finds aliased.
                _ => levels[usize::from(levels.len() > 1 && !keeps_reference)..].to_vec(),
            };
            return Ok(Self::Category {
                column,
                levels,
                indicators,
            });
        }
        let (min, max) = extremes(&variable.values);
        let values = variable.knots_from.as_deref().unwrap_or(&variable.values);
        let (name, basis) = match part.expansion {
            Expansion::Spline(freedom) => (
                format!("ns({column}, {freedom})"),
                Basis::Spline(SplineBasis::at_quantiles(values, freedom)),
            ),
            Expansion::Polynomial(degree) => (
                format!("poly({column}, {degree})"),
                Basis::Polynomial(Polynomial::of(values, degree)),
            ),
            _ => return Ok(Self::Number { column, min, max }),
        };
        Ok(Self::Curve {
            column,
            min,
            max,
            name,
            basis,
        })
    }

    /// The factors of a product, each with one variable; or the term itself, if it is not a product.
    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Product { parts, .. } => parts.iter().flat_map(Self::parts).collect(),
            _ => vec![self],
        }
    }

    /// The variable of one of the [`parts`](Self::parts); empty for a product.
    pub fn column(&self) -> &str {
        match self {
            Self::Number { column, .. }
            | Self::Category { column, .. }
            | Self::Curve { column, .. } => column,
            Self::Product { .. } => "",
        }
    }

    /// Whether the term has a spline or a polynomial among its parts.
    pub fn is_curved(&self) -> bool {
        self.parts()
            .iter()
            .any(|part| matches!(part, Self::Curve { .. }))
    }

    /// The fitted range of a variable that holds numbers.
    pub fn range(&self) -> Option<(f64, f64)> {
        match *self {
            Self::Number { min, max, .. } | Self::Curve { min, max, .. } => Some((min, max)),
            Self::Category { .. } | Self::Product { .. } => None,
        }
    }

    /// The level that a factor's others are compared with.
    pub fn reference(&self) -> Option<&str> {
        match self {
            Self::Category {
                levels, indicators, ..
            } if indicators.len() + 1 == levels.len() => {
                let level = levels.iter().find(|level| !indicators.contains(level));
                level.map(String::as_str)
            }
            _ => None,
        }
    }

    /// The number of the term's columns.
    pub fn width(&self) -> usize {
        match self {
            Self::Number { .. } => 1,
            Self::Category { indicators, .. } => indicators.len(),
            Self::Curve { basis, .. } => basis.size(),
            Self::Product { parts, .. } => {
                parts.iter().map(Self::width).fold(1, usize::saturating_mul)
            }
        }
    }

    /// The names of the term's columns.
    pub fn names(&self) -> Vec<String> {
        let numbered = |name: &str| match self.width() {
            1 => vec![name.to_owned()],
            width => (1..=width)
                .map(|number| format!("{name}{number}"))
                .collect(),
        };
        let by_level = |name: &str, levels: &[String]| {
            Vec::from_iter(levels.iter().map(|level| format!("{name}={level}")))
        };
        match self {
            Self::Number { column, .. } => vec![column.clone()],
            Self::Category {
                column, indicators, ..
            } => by_level(column, indicators),
            Self::Curve { name, .. } => numbered(name),
            Self::Product { label, parts } => match (label, &parts[..]) {
                (Some(label), [Self::Category { indicators, .. }]) if indicators.len() > 1 => {
                    by_level(label, indicators)
                }
                (Some(label), _) => numbered(label),
                (None, _) => crossed(parts.iter().map(Self::names), |a, b| format!("{a}*{b}")),
            },
        }
    }

    /// The term's columns. `read` gives the values of each of its [`parts`](Self::parts): numbers, or for a
    /// category the positions among its `levels`.
    ///
    /// # Errors
    /// Any error that `read` returns.
    pub fn columns<E>(
        &self,
        read: &mut dyn FnMut(&Self) -> Result<Vec<f64>, E>,
    ) -> Result<Vec<Vec<f64>>, E> {
        Ok(match self {
            Self::Number { .. } => vec![read(self)?],
            Self::Category {
                levels, indicators, ..
            } => {
                let positions = read(self)?;
                let indicator = |level: &String| {
                    let wanted = levels.iter().position(|known| known == level);
                    let wanted = wanted.map_or(f64::NAN, |at| at as f64);
                    vector::map(&positions, |at| f64::from(at == wanted))
                };
                indicators.iter().map(indicator).collect()
            }
            Self::Curve { basis, .. } => basis.columns(&read(self)?),
            Self::Product { parts, .. } => {
                let columns = parts.iter().map(|part| part.columns(read));
                crossed(columns.collect::<Result<Vec<_>, E>>()?, |a, b| {
                    product(a, b)
                })
            }
        })
    }
}

/// Every way to `join` one item of each list. As in R, the first list varies fastest.
fn crossed<T>(lists: impl IntoIterator<Item = Vec<T>>, join: impl Fn(&T, &T) -> T) -> Vec<T> {
    let cross = |earlier: Vec<T>, later: Vec<T>| {
        let pairs = later
            .iter()
            .flat_map(|b| earlier.iter().map(move |a| (a, b)));
        pairs.map(|(a, b)| join(a, b)).collect()
    };
    lists.into_iter().reduce(cross).unwrap_or_default()
}

/// How each term of a model becomes numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coding(pub Vec<Coded>);

impl Coding {
    /// Codes `terms`, given the `variables` of each one's parts on `rows` rows.
    ///
    /// A factor's levels are compared with its first. As in R, a factor in a product has a column
    /// for every level if the product of the other parts is not itself a term.
    ///
    /// # Errors
    /// See [`CodingError`].
    pub fn learn(
        terms: &[Term],
        variables: Vec<Vec<Variable<'_>>>,
        rows: usize,
    ) -> Result<(Self, Covariates), CodingError> {
        let coded = |(term, variables): (&Term, &Vec<Variable<'_>>)| {
            let parts = term.parts.iter().zip(variables).enumerate();
            let parts = parts.map(|(at, (part, variable))| {
                // A baseline hazard stands for any term in time alone.
                let is_time = |(other, variable): (&Part, &Variable<'_>)| {
                    let sources = || Term::of("", vec![other.clone()]).sources();
                    std::ptr::eq(other, part)
                        || variable.knots_from.is_some()
                            && sources().iter().all(|name| name == TIME)
                };
                let is_contrast =
                    term.parts.iter().zip(variables).all(is_time) || has_margin(terms, term, at);
                Coded::learn(part, variable, !is_contrast)
            });
            let mut parts = parts.collect::<Result<Vec<_>, _>>()?;
            Ok(match (term.label.clone(), parts.len()) {
                (None, 1) => parts.remove(0),
                (label, _) => Coded::Product { label, parts },
            })
        };
        let coding = Self(
            terms
                .iter()
                .zip(&variables)
                .map(coded)
                .collect::<Result<_, _>>()?,
        );
        let width = coding
            .0
            .iter()
            .map(Coded::width)
            .fold(0, usize::saturating_add);
        if width > MOST_COLUMNS && width > terms.len() {
            return Err(CodingError::Columns(width));
        }
        let mut values = variables
            .into_iter()
            .flatten()
            .map(|it| it.values.into_owned());
        let covariates = coding.apply(rows, |_| Ok(values.next().unwrap_or_default()))?;
        let names = covariates.names();
        match (1..names.len()).find(|&j| names[..j].contains(&names[j])) {
            Some(again) => Err(CodingError::Twice(names[again].clone())),
            None => Ok((coding, covariates)),
        }
    }

    /// The columns of any `rows` rows. `read` is as for [`Coded::columns`].
    ///
    /// # Errors
    /// Any error that `read` returns.
    pub fn apply<E>(
        &self,
        rows: usize,
        mut read: impl FnMut(&Coded) -> Result<Vec<f64>, E>,
    ) -> Result<Covariates, E> {
        let mut covariates = Covariates::new(rows);
        for coded in &self.0 {
            for (name, values) in coded.names().iter().zip(coded.columns(&mut read)?) {
                covariates.push(name, values);
            }
        }
        Ok(covariates)
    }

    /// The names of the numeric columns.
    pub fn names(&self) -> Vec<String> {
        self.0.iter().flat_map(Coded::names).collect()
    }

    /// The range of each term's columns among all the numeric columns.
    pub fn places(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().scan(0, |end, coded| {
            *end += coded.width();
            Some(*end - coded.width()..*end)
        })
    }

    /// The [`parts`](Coded::parts) of all the terms.
    pub fn parts(&self) -> impl Iterator<Item = &Coded> {
        self.0.iter().flat_map(Coded::parts)
    }

    /// A sentence that names the reference levels, if there are categories.
    pub fn references(&self) -> Option<String> {
        let reference = |coded: &Coded| Some(format!("{}={}", coded.column(), coded.reference()?));
        let references = survlab_core::distinct(self.parts().filter_map(reference));
        (!references.is_empty()).then(|| format!("Reference levels: {}.", references.join("; ")))
    }
}

/// Whether one of `terms` is the product of the parts of `term` other than number `left_out`.
fn has_margin(terms: &[Term], term: &Term, left_out: usize) -> bool {
    let factors = |parts: &mut dyn Iterator<Item = &Part>| {
        let texts = parts.flat_map(|part| part.variable.split('*'));
        let mut texts = Vec::from_iter(texts.map(|text| text.replace([' ', '(', ')'], "")));
        texts.sort_unstable();
        texts
    };
    let others = term
        .parts
        .iter()
        .enumerate()
        .filter(|(at, _)| *at != left_out);
    let margin = factors(&mut others.map(|(_, part)| part));
    terms
        .iter()
        .any(|other| factors(&mut other.parts.iter()) == margin)
}
