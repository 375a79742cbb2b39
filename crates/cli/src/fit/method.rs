//! `survlab fit METHOD`: a subcommand for each method of the catalogue.

use std::path::Path;

use clap::error::ErrorKind;
use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand};
use survlab_analyse::method::{self, NewRows, Predictions};
use survlab_core::options::Given;
use survlab_estimate::catalogue::{self, METHODS, Method};

use super::common::CommonArgs;
use crate::error::Error;
use crate::flags::{self, Headings};

pub struct FitMethod {
    method: &'static Method,
    common: CommonArgs,
    given: Given,
}

fn headings(method: &Method) -> Headings {
    vec![
        ("The data", method::role_keys(method)),
        ("The method", method::option_keys(method)),
    ]
}

impl FitMethod {
    /// Fits the regression, and predicts the rows of `newdata` or else those of its own table.
    pub fn predict(
        self,
        newdata: Option<&Path>,
        filter: Option<&str>,
        times: &[f64],
    ) -> Result<Predictions, Error> {
        let ((fitted, new), request) = (self.common.tables(newdata)?, self.common.request()?);
        let table = new.as_ref().unwrap_or(&fitted);
        let new = NewRows {
            table,
            filter,
            times,
        };
        Ok(method::predict(
            &fitted,
            self.method,
            &self.given,
            &request,
            new,
        )?)
    }

    pub fn execute(self) -> Result<(), Error> {
        let (method, given) = (self.method, &self.given);
        let files = (method.name, "the plots and the table of estimates");
        self.common
            .run(files, std::slice::from_ref(given), |table, request| {
                method::fit(table, method, given, request)
            })
    }
}

impl Subcommand for FitMethod {
    fn augment_subcommands(command: Command) -> Command {
        command.subcommands(METHODS.iter().map(|method| {
            let command = CommonArgs::augment_args(Command::new(method.name));
            let command = flags::with_flags(command, headings(method));
            let command = match method.form {
                catalogue::Form::Regression => {
                    command.mut_arg("covariates", |flag| flag.alias("terms"))
                }
                _ => command,
            };
            command.about(method.about.trim_end_matches('.'))
        }))
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        catalogue::method(name).is_some()
    }
}

impl FromArgMatches for FitMethod {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let named = matches
            .subcommand()
            .and_then(|(name, own)| Some((catalogue::method(name)?, own)));
        let (method, matches) = named.ok_or(clap::Error::new(ErrorKind::InvalidSubcommand))?;
        Ok(Self {
            common: CommonArgs::from_arg_matches(matches)?,
            given: flags::given(matches, headings(method)),
            method,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
