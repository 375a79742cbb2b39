//! Terms that can be worked out again when something changes: time, or each subject's arm.

use survlab_core::formula::{Formula, FormulaError};
use survlab_core::{Covariates, Failure, Frame};

use super::coding::{Coded, Coding};
use super::in_time::{COMPARISONS, TIME, never_if_missing};
use super::term::Headings;

/// The rows of a table that a model uses.
pub trait Source: Headings {
    /// The number of rows.
    fn rows(&self) -> usize;

    /// The value of the formula `text` on each row.
    ///
    /// # Errors
    /// If it cannot be evaluated.
    fn evaluate(&self, text: &str) -> Result<Vec<f64>, Failure>;

    /// The values of one part of a term, as [`Coded::columns`] reads them.
    ///
    /// # Errors
    /// If it cannot be evaluated, or has a level that the coding lacks.
    fn values(&self, part: &Coded) -> Result<Vec<f64>, Failure>;
}

impl Source for Frame {
    fn rows(&self) -> usize {
        self.rows()
    }

    fn evaluate(&self, text: &str) -> Result<Vec<f64>, Failure> {
        Ok(formula_of(text, self)?.evaluate(self)?)
    }

    fn values(&self, part: &Coded) -> Result<Vec<f64>, Failure> {
        let numbers = self.evaluate(part.column())?;
        let Coded::Category { column, levels, .. } = part else {
            return Ok(numbers);
        };
        let number = |label: &String| match self.levels(column) {
            Some(labels) => Some(labels.iter().position(|own| own == label)? as f64 + 1.0),
            None => label.parse().ok(),
        };
        let levels = Vec::from_iter(levels.iter().map(number));
        let position = |&number: &f64| {
            if number.is_nan() {
                return Ok(number);
            }
            let found = levels.iter().position(|level| *level == Some(number));
            let unseen = || {
                Failure(format!(
                    "a level of `{column}` does not occur in the sample"
                ))
            };
            found.map(|at| at as f64).ok_or_else(unseen)
        };
        numbers.iter().map(position).collect()
    }
}

/// A variable as a formula, even if it is a column's name that would not read as one.
pub(super) fn formula_of(
    variable: &str,
    columns: &(impl Headings + ?Sized),
) -> Result<Formula, FormulaError> {
    match columns.has(variable) {
        true => Formula::parse(&format!("`{variable}`")),
        false => Formula::parse(variable),
    }
}

/// The terms of a model that depend on something that changes, as functions of some inputs.
#[derive(Clone, Debug)]
pub struct Recomputed {
    terms: Vec<Coded>,
    /// Each part of each term, in the inputs and perhaps in time.
    parts: Vec<Formula>,
}

/// What [`Recomputed`] terms are made from.
struct Inputs {
    columns: Covariates,
    /// Whether each input depends only on the changing columns.
    changes: Vec<bool>,
}

impl Inputs {
    /// Adds a column, and gives its name for a formula.
    fn add(&mut self, values: Vec<f64>, changes: bool) -> String {
        let name = format!("#{}", self.changes.len());
        self.columns.push(&name, values);
        self.changes.push(changes);
        format!("`{name}`")
    }
}

impl Recomputed {
    /// The terms of `coding` that use [`TIME`], with each row's inputs.
    ///
    /// # Errors
    /// If one makes a factor of time.
    pub fn in_time(coding: &Coding, source: &impl Source) -> Result<(Self, Covariates), Failure> {
        let (terms, inputs) = Self::new(coding, source, &[TIME], false)?;
        Ok((terms, inputs.columns))
    }

    /// The `regressors` as they would be if everyone were a control, and if everyone were treated.
    /// The columns `names` say who is `treated`.
    ///
    /// # Errors
    /// If those columns vary within an arm, or an arm is empty.
    pub fn in_each_arm(
        (coding, regressors): (&Coding, &Covariates),
        source: &impl Source,
        (names, treated): (&[&str], &[f64]),
    ) -> Result<[Covariates; 2], Failure> {
        let (terms, inputs) = Self::new(coding, source, names, true)?;
        let in_arm = |arm: f64| {
            let members = || (0..treated.len()).filter(|&row| treated[row] == arm);
            let first = members()
                .next()
                .ok_or(Failure::new("an arm has no subjects"))?;
            let mut set = Covariates::new(treated.len());
            for ((name, values), &changes) in inputs.columns.iter().zip(&inputs.changes) {
                if changes && members().any(|row| values[row] != values[first]) {
                    return Err(Failure(format!(
                        "`{}` takes several values in one arm, so it cannot be set to that arm's",
                        names[0]
                    )));
                }
                set.push(
                    name,
                    if changes {
                        vec![values[first]; values.len()]
                    } else {
                        values.to_vec()
                    },
                );
            }
            Ok(replacing(regressors, &terms.columns(set.to_frame())?))
        };
        Ok([in_arm(0.0)?, in_arm(1.0)?])
    }

    /// Prepares the terms that use the `changing` columns. If it `replaces_them`, a part of a formula that
    /// uses only those columns becomes an input.
    fn new(
        coding: &Coding,
        source: &impl Source,
        changing: &[&str],
        replaces_them: bool,
    ) -> Result<(Self, Inputs), Failure> {
        let is_changing = |name: &str| {
            changing
                .iter()
                .any(|own| own.eq_ignore_ascii_case(name) && (replaces_them || *own == name))
        };
        // For a formula that is an input, whether it changes.
        let as_input = |formula: &Formula| {
            let changes = formula.names().any(is_changing);
            let is_whole = !changes || replaces_them && formula.names().all(is_changing);
            (is_whole && formula.names().next().is_some()).then_some(changes)
        };
        let mut inputs = Inputs {
            columns: Covariates::new(source.rows()),
            changes: Vec::new(),
        };
        let (mut terms, mut parts) = (Vec::new(), Vec::new());
        for coded in &coding.0 {
            let formulas = coded
                .parts()
                .into_iter()
                .map(|part| formula_of(part.column(), source));
            let formulas = formulas.collect::<Result<Vec<_>, _>>()?;
            if !formulas
                .iter()
                .any(|formula| formula.names().any(is_changing))
            {
                continue;
            }
            for (part, formula) in coded.parts().into_iter().zip(formulas) {
                let text = if let Some(changes) = as_input(&formula) {
                    inputs.add(source.values(part)?, changes)
                } else if matches!(part, Coded::Category { .. }) {
                    return Err(Failure(format!(
                        "`{}` changes with `{}`, so it cannot be a factor; list a term for each level",
                        part.column(),
                        changing[0]
                    )));
                } else {
                    let formula = match replaces_them {
                        true => formula,
                        false => formula_of(&never_if_missing(&formula), source)?,
                    };
                    let mut fault = None;
                    let text = formula.written(&mut |part| {
                        let changes = as_input(part)?;
                        let values = source.evaluate(&part.in_full());
                        Some(inputs.add(values.map_err(|error| fault = Some(error)).ok()?, changes))
                    });
                    fault.map_or(Ok(text), Err)?
                };
                parts.push(Formula::parse(&text)?);
            }
            terms.push(coded.clone());
        }
        Ok((Self { terms, parts }, inputs))
    }

    /// The names of the recomputed columns.
    pub fn names(&self) -> Vec<String> {
        self.terms.iter().flat_map(Coded::names).collect()
    }

    /// The recomputed columns for rows with these `inputs`, each at one of `times`.
    pub(crate) fn at(&self, inputs: &Covariates, times: Vec<f64>) -> Result<Covariates, Failure> {
        let mut frame = inputs.to_frame();
        frame.set(TIME, times);
        self.columns(frame)
    }

    fn columns(&self, inputs: Frame) -> Result<Covariates, Failure> {
        let mut parts = self.parts.iter();
        Coding(self.terms.clone()).apply(inputs.rows(), |_| {
            let part = parts.next().expect("each part has a formula");
            Ok(part.evaluate(&inputs)?)
        })
    }

    /// If the terms use time only in comparisons such as `t > wait`, the last time before each of
    /// those changes, for each row of `inputs`.
    pub(crate) fn change_points(&self, inputs: &Covariates) -> Option<Vec<Vec<f64>>> {
        fn gather(formula: &Formula, inputs: &Frame, points: &mut Vec<Vec<f64>>) -> Option<()> {
            if !formula.uses(TIME) {
                return Some(());
            }
            let (name, sides) = formula.call()?;
            let is_time = |side: &Formula| side.call().is_none() && side.uses(TIME);
            match sides
                .iter()
                .position(is_time)
                .filter(|_| COMPARISONS.contains(&name))
            {
                Some(side) if !sides[1 - side].uses(TIME) => {
                    let mut times = sides[1 - side].evaluate(inputs).ok()?;
                    if [["<", ">="], [">", "<="]][side].contains(&name) {
                        times.iter_mut().for_each(|time| *time = time.next_down());
                    }
                    points.push(times);
                    Some(())
                }
                _ => sides
                    .iter()
                    .try_for_each(|side| gather(side, inputs, points)),
            }
        }
        let (inputs, mut points) = (inputs.to_frame(), Vec::new());
        self.parts
            .iter()
            .try_for_each(|part| gather(part, &inputs, &mut points))?;
        Some(points)
    }
}

/// `regressors`, with the values of `changed` for the columns that it has too.
pub(crate) fn replacing(regressors: &Covariates, changed: &Covariates) -> Covariates {
    let with = |all: Covariates, (name, own): (&str, &[f64])| {
        all.with(name, changed.column(name).unwrap_or(own).to_vec())
    };
    regressors
        .iter()
        .fold(Covariates::new(regressors.rows()), with)
}
