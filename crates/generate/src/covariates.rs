//! The joint distribution of a design's covariates.

use survlab_core::Frame;
use survlab_core::formula::Formula;

use crate::source::Source;
use crate::term::{DesignError, Term};

/// The most covariates that a design may have.
pub(crate) const MOST_COVARIATES: usize = 200;

/// Covariates drawn in order. Each may depend on those before it: `x2 = "normal(0.5*x1, 1)"`.
#[derive(Clone, Debug, PartialEq)]
pub struct CovariateModel(Vec<Term>);

impl CovariateModel {
    /// Takes terms with keys such as `covariates.x1`.
    ///
    /// # Errors
    /// If there are too many, or one has a name in `reserved`, which are the sample's other
    /// columns and the family's other estimands.
    pub fn new(terms: Vec<Term>, reserved: &[&str]) -> Result<Self, DesignError> {
        if let Some(extra) = terms.get(MOST_COVARIATES) {
            let message = format!("a design may have at most {MOST_COVARIATES} covariates");
            return Err(DesignError::new(&extra.key, message));
        }
        let taken = |name: &str| reserved.contains(&name) || Formula::is_reserved(name);
        match terms.iter().find(|term| taken(name(term))) {
            Some(term) => Err(DesignError::new(
                &term.key,
                format!("`{}` has a meaning here; rename the covariate", name(term)),
            )),
            None => Ok(Self(terms)),
        }
    }

    /// The covariates' names, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(name)
    }

    /// Draws `rows` subjects.
    ///
    /// # Errors
    /// As [`Source::draw`].
    pub fn draw(&self, source: &mut Source, rows: usize) -> Result<Frame, DesignError> {
        let mut frame = Frame::new(rows);
        for term in &self.0 {
            frame.set(name(term), source.draw(term, &frame)?);
        }
        Ok(frame)
    }
}

fn name(term: &Term) -> &str {
    term.key.split_once('.').map_or(&term.key, |(_, name)| name)
}
