//! Design keys that several families have.

use std::ops::Bound::{Excluded, Included};

use survlab_core::Choice;
use survlab_core::key;
use survlab_core::options::{Key, Kind};
use survlab_generate::{CensoringModel, CovariateModel, Domain, Variable};

use super::variable;
use crate::config::grid::Replacement;
use crate::config::{ConfigError, SAMPLE_SIZE, Settings};

/// The most covariate values in one sample: 800 MB for each thread.
const MOST_VALUES: usize = 100_000_000;

/// The heading of the share of a sample that is censored.
pub(super) const CENSORED: &str = "censoring achieved";

pub(super) const N: Key = key! {
    /// The number of subjects with an outcome in each sample. A formula in the parameters is rounded up.
    Key::new("n", Kind::Either(&SAMPLE_SIZE, &Kind::Formula)).factor()
};

pub(super) const COVARIATES: Key = key! {
    /// Each covariate's distribution, as in { x1 = "normal(0, 1)" }. A covariate may use those listed
    /// before it.
    Key::new("covariates", Kind::Table(&variable::KIND)).optional()
};

pub(super) const CENSORING: Key = key! {
    /// The expected share of subjects who are censored, to which the censoring distribution is calibrated.
    Key::new("censoring", Kind::Number(Included(0.0), Excluded(1.0))).default("0").factor()
};

pub(super) const CENSORING_MODEL: Key = key! {
    /// The distribution of censoring times, whose scale is calibrated to `censoring`.
    Key::new("censoring_model", Kind::Choice(CensoringModel::NAMES)).default("\"exponential\"")
};

pub(super) const CENSORING_TIME: Key = key! {
    /// The distribution of the censoring time, such as "exponential(0.02)", in place of `censoring` and
    /// `censoring_model`. It may use the covariates and any `treatment`. With `looks` it is the only way to
    /// give drop-out.
    Key::new("censoring_time", variable::KIND).optional()
};

pub(super) const OWN_CENSORING: Replacement =
    (CENSORING_TIME.name, &[CENSORING.name, CENSORING_MODEL.name]);

/// The shape of censoring, and the share to calibrate it to.
pub(super) fn censoring(design: &Settings) -> (CensoringModel, f64) {
    let shape = design
        .optional(CENSORING_MODEL.name)
        .unwrap_or(CensoringModel::Exponential);
    (shape, design.optional(CENSORING.name).unwrap_or(0.0))
}

/// The time variable whose distribution is the setting `key`, if that is set.
pub(super) fn time(design: &Settings, key: &str) -> Result<Option<Variable>, ConfigError> {
    design
        .has(key)
        .then(|| variable::read(design, key, Domain::Time))
        .transpose()
}

/// Refuses samples of `rows` rows with too many of these `variables`.
pub(super) fn check_size(
    design: &Settings,
    rows: usize,
    variables: &[Variable],
) -> Result<(), ConfigError> {
    let message = format!("a sample's rows times its covariates may be at most {MOST_VALUES}");
    let columns: usize = variables.iter().map(|own| own.columns().len()).sum();
    (rows * columns <= MOST_VALUES)
        .then_some(())
        .ok_or_else(|| design.error(N.name, message))
}

/// The variable that draws the columns of the design's cohort, if it has one.
pub(super) fn of_cohort(design: &Settings) -> Vec<Variable> {
    design.cohort.iter().map(|own| own.variable()).collect()
}

/// The names of the design's covariates, those of its cohort first.
pub(super) fn covariate_names(design: &Settings) -> Vec<&str> {
    let of_cohort = design.cohort.iter().flat_map(|cohort| cohort.names());
    of_cohort.chain(design.names(COVARIATES.name)).collect()
}

/// As [`covariates`], in a family that needs some.
pub(super) fn required_covariates(
    design: &Settings,
    rows: usize,
    reserved: &[&str],
) -> Result<CovariateModel, ConfigError> {
    if covariate_names(design).is_empty() {
        let help = COVARIATES.help;
        let message = format!("`covariates` is missing. {help} Or give a `cohort` to resample.");
        return Err(design.error(COVARIATES.name, message));
    }
    covariates(design, rows, reserved)
}

/// The covariates of samples with `rows` rows, none of which may have a `reserved` name.
pub(super) fn covariates(
    design: &Settings,
    rows: usize,
    reserved: &[&str],
) -> Result<CovariateModel, ConfigError> {
    let mut variables = of_cohort(design);
    variables.extend(variable::table(design, COVARIATES.name, Domain::Finite)?);
    check_size(design, rows, &variables)?;
    CovariateModel::new(variables, reserved).map_err(design.locate())
}
