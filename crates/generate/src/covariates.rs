//! The joint distribution of a design's covariates.

use survlab_core::Frame;

use crate::design::{check_order, draw_all};
use crate::{DesignError, Intervention, Recipe, Source, Variable};

/// The most covariates that a design may have.
pub(crate) const MOST_COVARIATES: usize = 200;

/// Covariates drawn in order. Each may depend on those before it: `x2 = "normal(0.5*x1, 1)"`.
#[derive(Clone, Debug, PartialEq)]
pub struct CovariateModel(Vec<Variable>);

impl CovariateModel {
    /// Takes variables or terms with keys such as `covariates.x1`.
    ///
    /// # Errors
    /// If there are too many, or one is used before it is defined, or has a name in `reserved`,
    /// which are the sample's other columns and the family's other estimands.
    pub fn new(
        variables: Vec<impl Into<Variable>>,
        reserved: &[&str],
    ) -> Result<Self, DesignError> {
        let variables = Vec::from_iter(variables.into_iter().map(Into::<Variable>::into));
        let columns = || {
            variables
                .iter()
                .flat_map(|own| own.names().map(move |name| (name, own)))
        };
        if let Some((_, extra)) = columns().nth(MOST_COVARIATES) {
            let message = format!("a design may have at most {MOST_COVARIATES} covariates");
            return Err(DesignError::new(&extra.key, message));
        }
        check_order(&Vec::from_iter(&variables), false)?;
        for (name, Variable { key, recipe, .. }) in columns() {
            let message = match recipe {
                Recipe::Visits(_) => "visits are for the family `custom`".into(),
                Recipe::Cohort(_) if reserved.contains(&name) => {
                    format!("`{name}` is a reserved name; leave it out of the cohort's `columns`")
                }
                _ if reserved.contains(&name) => {
                    format!("`{name}` is a reserved name; rename the covariate")
                }
                _ => continue,
            };
            return Err(DesignError::new(key, message));
        }
        Ok(Self(variables))
    }

    /// The covariates' names, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(Variable::names)
    }

    pub(crate) fn variables(&self) -> &[Variable] {
        &self.0
    }

    /// The covariates that are deterministic functions of others.
    pub(crate) fn derived(&self, population: &Frame) -> Vec<&str> {
        let few = population.select(&[0]);
        let is_derived = |it: &&Variable| matches!(&it.recipe, Recipe::Formula(term) if term.evaluate(&few).is_ok());
        self.0
            .iter()
            .filter(is_derived)
            .map(|it| it.name.as_str())
            .collect()
    }

    /// The sets of covariates that are tied together by the formulas of the `derived` ones.
    pub(crate) fn families(&self, derived: &[&str]) -> Vec<Vec<&str>> {
        let mut families: Vec<Vec<&str>> = Vec::new();
        for variable in self.0.iter().filter(|it| derived.contains(&&*it.name)) {
            let mut family = Vec::from_iter(variable.uses().chain([&*variable.name]));
            let related =
                families.extract_if(.., |other| other.iter().any(|it| family.contains(it)));
            let related = Vec::from_iter(related.flatten());
            family.extend(related);
            families.push(survlab_core::distinct(family));
        }
        families
    }

    /// Draws `rows` subjects.
    ///
    /// # Errors
    /// As [`Source::draw`].
    pub fn draw(&self, source: &mut Source, rows: usize) -> Result<Frame, DesignError> {
        self.draw_under(source, rows, &Intervention::default())
    }

    pub(crate) fn draw_under(
        &self,
        source: &mut Source,
        rows: usize,
        set: &Intervention,
    ) -> Result<Frame, DesignError> {
        let mut frame = Frame::new(rows);
        draw_all(&self.0, source, &mut frame, set)?;
        Ok(frame)
    }
}
