//! Design keys that several families have.

use std::ops::Bound::{Excluded, Included};

use survlab_core::Choice;
use survlab_core::keys;
use survlab_core::options::{Key, Kind};
use survlab_generate::{CensoringModel, CovariateModel};

use crate::config::{ConfigError, Settings};

/// The most covariate values in one sample: 800 MB for each thread.
const MOST_VALUES: usize = 100_000_000;

/// The heading of the share of a sample that is censored.
pub(super) const CENSORED: &str = "censoring achieved";

pub(super) const N: Key = keys![
    /// Subjects with an outcome in each sample.
    Key::new("n", Kind::Count(2, 10_000_000)).factor(),
][0];

pub(super) const COVARIATES: Key = keys![
    /// Each covariate's distribution, as in { x1 = "normal(0, 1)" }; it may use earlier ones.
    Key::new("covariates", Kind::Table(&Kind::Formula)),
][0];

pub(super) const CENSORING: Key = keys![
    /// The share of the population that is censored.
    Key::new("censoring", Kind::Number(Included(0.0), Excluded(1.0))).default("0").factor(),
][0];

pub(super) const CENSORING_MODEL: Key = keys![
    /// The distribution of censoring times, whose scale is calibrated to `censoring`.
    Key::new("censoring_model", Kind::Choice(CensoringModel::NAMES)).default("\"exponential\""),
][0];

pub(super) fn censoring_model(design: &Settings) -> CensoringModel {
    design.value(CENSORING_MODEL.name)
}

/// The covariates of samples with `rows` rows, none of which may have a `reserved` name.
pub(super) fn covariates(
    design: &Settings,
    rows: usize,
    reserved: &[&str],
) -> Result<CovariateModel, ConfigError> {
    let terms = design.terms(COVARIATES.name);
    if rows * terms.len() > MOST_VALUES {
        let message = format!("a sample's rows times its covariates may be at most {MOST_VALUES}");
        return Err(design.error(N.name, message));
    }
    CovariateModel::new(terms, reserved).map_err(design.locate())
}
