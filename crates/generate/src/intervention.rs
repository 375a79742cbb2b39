//! Variables that are set to other values, for counterfactual truths.

use survlab_core::Frame;

use crate::{DesignError, Term};

/// Variables that are given other values as soon as they are drawn, by formulas that are not
/// random. All draws stay as they were, so two interventions differ in nothing else.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Intervention(pub Vec<(String, Term)>);

impl Intervention {
    /// Adds the column `name` to `frame`: these `values`, or what this sets in their place.
    pub(crate) fn define(
        &self,
        frame: &mut Frame,
        name: &str,
        values: Vec<f64>,
    ) -> Result<(), DesignError> {
        frame.set(name, values);
        if let Some((_, term)) = self.0.iter().find(|(set, _)| set == name) {
            frame.set(name, term.evaluate_any(frame)?);
        }
        Ok(())
    }
}
