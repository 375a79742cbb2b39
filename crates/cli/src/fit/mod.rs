//! Estimators on a user's own table. The files here are what every fit shares, and each folder
//! is one command.

mod coding;
mod columns;
mod common;
mod condition;
mod cure;
mod folder;
mod indicator;
mod itr;
mod levels;
mod metabric;
mod output;
mod rank;
mod selection;
mod text;
mod ushape;
mod word;

pub use itr::Predict;
pub use metabric::Metabric;

use crate::error::Error;

// Parsed once, so the variants' sizes do not matter.
#[allow(clippy::large_enum_variant)]
#[derive(clap::Subcommand)]
pub enum Fit {
    /// Learn whom to treat, from censored and partly labelled data
    Itr(itr::FitItr),
    /// Fit a mixture cure Cox model, when origin and event are known only to intervals
    Cure(cure::FitCure),
    /// Find the biomarker value of lowest risk, if the data support a U shape
    Ushape(ushape::FitUShape),
}

impl Fit {
    pub fn execute(self) -> Result<(), Error> {
        match self {
            Self::Itr(command) => command.execute(),
            Self::Cure(command) => command.execute(),
            Self::Ushape(command) => command.execute(),
        }
    }
}
