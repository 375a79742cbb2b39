//! The arguments of `fit cure`.

use std::path::PathBuf;

use serde::{Serialize, Serializer};
use survlab_estimate::cure::{CureOptions, OriginMethod, Tail};

use crate::error::Error;
use crate::fit::coding::COVARIATES_HELP;
use crate::fit::common::{CommonArgs, file_name};
use crate::fit::word::{Word, words};

const MODEL: &str = "The model";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
enum MethodWord {
    /// Sum the likelihood over Turnbull's estimate of the origin
    Sieve,
    /// Impute each origin at its interval's midpoint, which shrinks hazard ratios
    Midpoint,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct FitCure {
    /// The columns of the interval (LEFT, RIGHT] that holds the origin; one column if it is known
    #[arg(long, value_name = "LEFT,RIGHT")]
    pub origin: String,
    /// The same for the event, on the same clock. An empty or Inf right end means censored
    #[arg(long, value_name = "LEFT,RIGHT")]
    pub event: String,
    #[arg(long, value_name = "A,B", help = COVARIATES_HELP)]
    covariates: Vec<String>,
    /// The covariates of the odds of being susceptible, in place of --covariates; '' for none
    #[arg(long, value_name = "A,B", conflicts_with = "no_cure", help_heading = MODEL)]
    incidence: Option<Vec<String>>,
    /// The covariates of the hazard, in place of --covariates; '' for none
    #[arg(long, value_name = "A,B", help_heading = MODEL)]
    latency: Option<Vec<String>>,
    /// Fit a Cox model in which nobody is cured
    #[arg(long, help_heading = MODEL)]
    no_cure: bool,
    /// How an origin known only to an interval is treated
    #[arg(long, value_name = "NAME", default_value = "sieve", ignore_case = true, help_heading = MODEL)]
    method: MethodWord,
    /// Susceptible subjects' survival after the last possible event: zero, so that whoever is
    /// still free of it is cured, or from a cumulative hazard that continues in a straight line
    #[arg(long, value_parser = words::<Tail>(), default_value = "zero", ignore_case = true, conflicts_with = "no_cure", help_heading = MODEL)]
    tail: Word<Tail>,
    /// The spline's interior knots [default: the fifth root of the number of rows]
    #[arg(long, value_name = "M", help_heading = MODEL)]
    knots: Option<usize>,
    /// The share of censored subjects who must outlast the last events, to identify a cure; 0 for no check
    #[arg(long, value_name = "SHARE", default_value_t = CureOptions::default().plateau, help_heading = MODEL)]
    plateau: f64,
    /// A table of covariate values at which to give cure fractions and curves
    #[arg(long, value_name = "FILE")]
    #[serde(serialize_with = "optional_file_name")]
    pub patterns: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    pub common: CommonArgs,
}

fn optional_file_name<S: Serializer>(path: &Option<PathBuf>, out: S) -> Result<S::Ok, S::Error> {
    match path {
        Some(path) => file_name(path, out),
        None => out.serialize_none(),
    }
}

impl FitCure {
    /// The lists of covariates for incidence and for latency.
    pub fn lists(&self) -> [&[String]; 2] {
        let shared = &self.covariates[..];
        let incidence =
            self.incidence
                .as_deref()
                .unwrap_or(if self.no_cure { &[] } else { shared });
        [incidence, self.latency.as_deref().unwrap_or(shared)]
    }

    /// The options, but for each part's covariates, whose names depend on the data.
    pub fn options(&self) -> Result<CureOptions, Error> {
        let is_replaced = self.latency.is_some() && (self.no_cure || self.incidence.is_some());
        if is_replaced && !self.covariates.is_empty() {
            let message = "--covariates would not be used: each part has a list of its own";
            return Err(Error::Input(message.into()));
        }
        let options = CureOptions {
            origin: match self.method {
                MethodWord::Sieve => OriginMethod::Turnbull,
                MethodWord::Midpoint => OriginMethod::Midpoint,
            },
            tail: self.tail.0,
            cure: !self.no_cure,
            knots: self.knots,
            plateau: self.plateau,
            resamples: self.common.resamples_or(0),
            ..CureOptions::default()
        };
        match options.problem() {
            Some((flag, message)) => Err(Error::Input(format!("--{flag}: {message}"))),
            None => Ok(options),
        }
    }
}
