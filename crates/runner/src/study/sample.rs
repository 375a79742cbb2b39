//! A study's samples, apart from its methods.

use std::path::Path;

use survlab_core::Frame;

use super::{Overrides, Study};
use crate::Error;

impl Study {
    /// Reads a study as [`Study::parse`] does, but the study need have no methods, and keeps none.
    ///
    /// # Errors
    /// The errors of [`Study::parse`].
    pub fn parse_design(text: &str, path: &Path, overrides: &Overrides) -> Result<Self, Error> {
        let text = text.trim_start_matches('\u{feff}');
        let mut overrides = overrides.clone();
        // A file may lack methods only if the command line is to choose some.
        overrides.methods.push(String::new());
        let mut study = Self::read(text, path, &overrides).map_err(|it| it.show(path, text))?;
        study.methods.clear();
        Ok(study)
    }

    /// What the methods are given in replication `rep` of scenario number `scenario`, both
    /// counted from 0.
    ///
    /// # Errors
    /// [`Error::Input`] for a mistake in the scenario, or if the sample cannot be drawn.
    pub fn sample(&self, scenario: usize, rep: u32) -> Result<Frame, Error> {
        let frame = self.simulator(scenario)?.frame(rep);
        frame.map_err(|failure| Error::Input(failure.0))
    }
}
