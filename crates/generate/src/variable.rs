//! A named column of a design, and how it is drawn.

use std::sync::Arc;

use survlab_core::Frame;

use crate::{
    Arrivals, Blocks, Censoring, Cohort, DesignError, Effects, Hazard, Intervention, Recurrence,
    Source, Term, Visits,
};

/// How a variable is drawn from those before it.
#[derive(Clone, Debug, PartialEq)]
pub enum Recipe {
    /// By a formula, in which each distribution is a fresh draw.
    Formula(Term),
    /// As the time of an event with this hazard.
    Hazard(Box<Hazard>),
    /// As the number of events of a hazard that may fire again.
    Recurrence(Box<Recurrence>),
    /// As the time of an event, from a baseline distribution and effects on it.
    Effects(Box<Effects>),
    /// As a censoring time whose scale has been calibrated.
    Calibrated(Censoring),
    /// As 1 for this share of the rows, spread evenly, and 0 for the others.
    Share(f64),
    /// By permuted blocks.
    Blocks(Blocks),
    /// As the date of entry to a study.
    Arrivals(Box<Arrivals>),
    /// As the visits before and after a time: two columns, ending in `_left` and `_right`.
    Visits(Box<Visits>),
    /// As a patient of a cohort: a column for each of its covariates.
    Cohort(Arc<Cohort>),
}

/// The values that a variable may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// Any, but a missing one only where its formulas say `NA` or use a missing value.
    Any,
    /// Finite numbers.
    Finite,
    /// From 0 to infinity.
    Time,
}

/// A column of a design.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// The variable's name in formulas.
    pub name: String,
    /// The variable's setting, as in [`DesignError::key`], which also names its random streams.
    pub key: String,
    /// How the variable is drawn.
    pub recipe: Recipe,
    /// The values that the variable may take.
    pub domain: Domain,
}

/// A covariate, from a term with a key such as `covariates.x1`.
impl From<Term> for Variable {
    fn from(term: Term) -> Self {
        Self::new(&term.key.clone(), Recipe::Formula(term), Domain::Finite)
    }
}

impl From<Censoring> for Variable {
    fn from(censoring: Censoring) -> Self {
        Self::new("censoring", Recipe::Calibrated(censoring), Domain::Time)
    }
}

impl Variable {
    /// The variable of the setting `key`. That of `variables.x` is called `x`.
    pub fn new(key: &str, recipe: Recipe, domain: Domain) -> Self {
        Self {
            name: key.split_once('.').map_or(key, |(_, name)| name).to_owned(),
            key: key.to_owned(),
            recipe,
            domain,
        }
    }

    /// The columns that the variable adds to a sample.
    pub fn columns(&self) -> Vec<String> {
        match self.recipe {
            Recipe::Visits(_) => ["left", "right"]
                .map(|end| format!("{}_{end}", self.name))
                .into(),
            _ => self.names().map(String::from).collect(),
        }
    }

    /// The variable's name or, for a cohort, the names of its covariates.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let (own, columns) = match &self.recipe {
            Recipe::Cohort(cohort) => (None, cohort.columns()),
            _ => (Some(self.name.as_str()), &[][..]),
        };
        (own.into_iter()).chain(columns.iter().map(|column| column.name.as_str()))
    }

    /// The formulas of the variable's recipe.
    pub fn terms(&self) -> Vec<&Term> {
        match &self.recipe {
            Recipe::Formula(term) => vec![term],
            Recipe::Hazard(hazard) => [vec![hazard.term()], self.limits()].concat(),
            Recipe::Recurrence(recurrence) => [vec![recurrence.term()], self.limits()].concat(),
            Recipe::Effects(effects) => effects.terms().collect(),
            Recipe::Blocks(blocks) => blocks.strata.iter().collect(),
            Recipe::Visits(visits) => visits.terms().collect(),
            Recipe::Calibrated(_) | Recipe::Share(_) | Recipe::Arrivals(_) | Recipe::Cohort(_) => {
                Vec::new()
            }
        }
    }

    /// The formulas of the times between which the variable's hazard acts, if it has one.
    pub fn limits(&self) -> Vec<&Term> {
        match &self.recipe {
            Recipe::Hazard(hazard) => hazard.from.iter().chain(&hazard.until).collect(),
            Recipe::Recurrence(recurrence) => recurrence.limits().collect(),
            _ => Vec::new(),
        }
    }

    /// The names of the variables that this one uses, with repeats.
    pub fn uses(&self) -> impl Iterator<Item = &str> {
        let own: &[&str] = match self.recipe {
            Recipe::Hazard(_) => &[crate::TIME],
            Recipe::Recurrence(_) => &Recurrence::OWN_NAMES,
            Recipe::Visits(_) => &Visits::OWN_NAMES,
            _ => &[],
        };
        let names = self.terms().into_iter().flat_map(|it| it.formula.names());
        names.filter(move |name| !own.contains(name))
    }

    /// Adds the variable's columns to `frame`.
    pub(crate) fn draw(
        &self,
        source: &mut Source,
        frame: &mut Frame,
        set: &Intervention,
    ) -> Result<(), DesignError> {
        if let Recipe::Recurrence(recurrence) = &self.recipe {
            let counts = recurrence.counts(source, frame, set)?;
            self.check(&counts, frame)?;
            return set.define(frame, &self.name, counts);
        }
        if let Recipe::Cohort(cohort) = &self.recipe {
            return cohort.draw(&self.key, source, frame, set);
        }
        let Recipe::Visits(visits) = &self.recipe else {
            let values = self.values(source, frame)?;
            return set.define(frame, &self.name, values);
        };
        let ends = visits.around(source, frame)?;
        let mut columns = self.columns().into_iter().zip(ends);
        columns.try_for_each(|(name, values)| set.define(frame, &name, values))
    }

    /// The variable's value on each row of `frame`; for visits, the visit after the event, and for a
    /// cohort, the patient's position.
    pub(crate) fn values(
        &self,
        source: &mut Source,
        frame: &Frame,
    ) -> Result<Vec<f64>, DesignError> {
        let (key, rows) = (&self.key, frame.rows());
        let values = match &self.recipe {
            Recipe::Formula(term) => {
                if source.is_lattice() && term.formula.says_missing() {
                    // An `NA` must not hide a value that is undefined for another reason.
                    let filled = Term {
                        key: term.key.clone(),
                        formula: term.formula.filling_missing(1.0),
                    };
                    if let Ok(values) = source.clone().draw_any(&filled, frame) {
                        Self::new(key, Recipe::Formula(filled), self.domain)
                            .check(&values, frame)?;
                    }
                }
                source.draw_any(term, frame)?
            }
            Recipe::Hazard(hazard) => hazard.times(frame, source.exponentials(key, rows))?,
            Recipe::Recurrence(recurrence) => {
                recurrence.counts(source, &mut frame.clone(), &Intervention::default())?
            }
            Recipe::Effects(effects) => effects.times(frame, source.exponentials(key, rows))?,
            Recipe::Calibrated(censoring) => censoring.draw(source, rows),
            Recipe::Share(share) if source.is_lattice() => {
                let coins = source.uniforms(key, rows).into_iter();
                coins.map(|u| f64::from(u < *share)).collect()
            }
            Recipe::Share(share) => {
                // The count so far rises by 1 whenever it falls half a subject behind its share.
                let mut arms = vec![0.0; rows];
                survlab_core::on_lanes!(_unit => for (arm, row) in arms.iter_mut().zip(0..) {
                    let [before, count] = [row, row + 1].map(|it: i32| nearest_count(*share, it.into()));
                    *arm = f64::from(count > before);
                });
                arms
            }
            Recipe::Cohort(cohort) => {
                let patients = cohort.patients(key, source, rows).into_iter();
                patients.map(|patient| patient as f64).collect()
            }
            Recipe::Blocks(blocks) => blocks.draw(key, source, frame)?,
            Recipe::Arrivals(arrivals) => arrivals.draw(key, source, rows)?,
            Recipe::Visits(visits) => {
                let [_, right] = visits.around(source, frame)?;
                right
            }
        };
        self.check(&values, frame)?;
        Ok(values)
    }

    /// How many of `rows` rows a [`Recipe::Share`] makes 1.
    pub fn count_of_share(share: f64, rows: usize) -> usize {
        nearest_count(share, rows as f64) as usize
    }

    pub(crate) fn check(&self, values: &[f64], frame: &Frame) -> Result<(), DesignError> {
        let least = if self.domain == Domain::Time {
            0.0
        } else {
            f64::NEG_INFINITY
        };
        let most = if self.domain == Domain::Finite {
            f64::MAX
        } else {
            f64::INFINITY
        };
        let is_plain = |x: f64| (x >= least) & (x.abs() <= most);
        if survlab_core::vector::all(values, is_plain) {
            return Ok(());
        }
        let terms = self.terms();
        let inputs = Vec::from_iter(self.uses().filter_map(|name| frame.numbers(name)));
        let is_explained =
            |row: usize| !values[row].is_nan() || inputs.iter().any(|it| it[row].is_nan());
        let problem = match self.domain {
            Domain::Any if terms.iter().any(|term| term.formula.says_missing()) => return Ok(()),
            Domain::Any if (0..values.len()).all(is_explained) => return Ok(()),
            Domain::Finite => "is undefined or infinite for some subjects",
            Domain::Time if values.iter().any(|&time| time < 0.0) => {
                return Err(DesignError::new(
                    &self.key,
                    "the formula gives some subjects a negative time",
                ));
            }
            _ => "is undefined for some subjects",
        };
        let key = terms.first().map_or(&self.key, |term| &term.key);
        let mut error = DesignError::undefined(key, problem);
        if let Recipe::Hazard(_) | Recipe::Recurrence(_) = self.recipe {
            error.message += ". A condition such as `(t > 5)*` does not remove an undefined value, \
                              but `ifelse(t > 5, ..., 0)` does";
        }
        Err(error)
    }
}

#[inline(always)]
fn nearest_count(share: f64, rows: f64) -> f64 {
    (rows * share + 0.5).floor()
}
