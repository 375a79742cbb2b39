//! The design of a study under the five headings of Morris, White and Crowther (2019): aims,
//! data-generating mechanisms, estimands, methods and performance measures.

use std::collections::BTreeSet;

use survlab_core::summary::{Measure, View};

use super::index::StudyIndex;
use super::notes::{counted, listed};
use crate::{Cell, Table};

/// The author's aim, or else what the study compares.
pub(super) fn aims(index: &StudyIndex) -> String {
    let study = index.study;
    if let Some(aim) = &study.layout.aim {
        return format!("Aim: {aim}");
    }
    let methods = listed(study.methods.iter().map(|method| method.marked_label()));
    let verb = if study.methods.len() == 1 {
        "assess"
    } else {
        "compare"
    };
    format!(
        "To {verb} {methods} in {}.",
        counted(study.scenarios.len(), "scenario")
    )
}

pub(super) fn mechanisms(index: &StudyIndex) -> String {
    let varying = index.study.varying_factors().into_iter();
    let varying = listed(varying.map(|factor| index.factors[factor].name.clone()));
    let source = match index.study.seed {
        Some(_) => "In each replication every method is given the same sample.",
        None => "The replications were read from a file, which does not say how they were drawn.",
    };
    match varying.is_empty() {
        true => source.into(),
        false => format!("The scenarios differ in {varying}. {source}"),
    }
}

pub(super) fn estimands(index: &StudyIndex) -> String {
    let names = |estimands: &[&str]| listed(estimands.iter().map(|&name| name.to_owned()));
    match index.estimands.split_at(index.shown_estimands) {
        ([], _) => "There are no results yet.".into(),
        (shown, []) => format!("This report shows {}.", names(shown)),
        (shown, rest) => format!(
            "This report shows {}; summary.parquet also has {}.",
            names(shown),
            names(rest)
        ),
    }
}

/// What each measure in the report means.
pub(super) fn measures(index: &StudyIndex) -> Table {
    let mut table = Table::new("Measures", ["measure", "definition"]);
    for &measure in index.measures() {
        if index
            .shown()
            .any(|entry| index.shows(entry.performance, View::Own, measure))
        {
            table.push([measure.label(), definition(measure)].map(Cell::text));
        }
    }
    table
}

/// A note that spells out the abbreviated headings of the measures shown for these `estimands`.
pub(super) fn abbreviations(index: &StudyIndex, estimands: &BTreeSet<usize>) -> Option<String> {
    let entries = || {
        index
            .shown()
            .filter(|entry| estimands.contains(&entry.estimand))
    };
    let shown = index.measures().iter().filter(|&&measure| {
        entries().any(|entry| index.shows(entry.performance, View::Own, measure))
    });
    let spelt = shown.filter_map(|&own| Some(format!("{}, {}", own.label(), spelt_out(own)?)));
    let spelt = survlab_core::joined(spelt, "; ");
    (!spelt.is_empty()).then(|| spelt + ".")
}

/// The words for which a measure's heading stands, if the heading is an abbreviation.
pub(super) fn spelt_out(measure: Measure) -> Option<&'static str> {
    Some(match measure {
        Measure::Sd => "empirical standard error",
        Measure::Se => "mean estimated standard error",
        Measure::Mse => "mean squared error",
        Measure::Rmse => "root mean squared error",
        Measure::Mae => "mean absolute error",
        Measure::Coverage => "coverage of 95% intervals",
        Measure::Eff => "reduction in MSE from the reference",
        Measure::Pcd => "percentage of correct decisions",
        Measure::PcdFresh => "correct decisions for new patients",
        Measure::Concordance => "concordance",
        _ => return None,
    })
}

pub(super) fn definition(measure: Measure) -> &'static str {
    match measure {
        Measure::Mean => "The mean estimate.",
        Measure::Bias => "The mean of estimate − truth.",
        Measure::Median => "The median estimate.",
        Measure::MedianBias => "The median of estimate − truth.",
        Measure::RelativeBias => "The mean of (estimate − truth) / truth.",
        Measure::Sd => "The standard deviation of the estimates: the empirical standard error.",
        Measure::Se => "The mean of the method's own standard errors.",
        Measure::ModelSe => "The root mean square of the method's own standard errors.",
        Measure::RelativeSeError => "Model SE / SD − 1.",
        Measure::Mse => "The mean of (estimate − truth)².",
        Measure::Rmse => "The square root of the mean of (estimate − truth)².",
        Measure::Mae => "The mean absolute error: the mean of |estimate − truth|.",
        Measure::IntervalWidth => "The mean width of the 95% intervals.",
        Measure::Ratio => "The geometric mean of the estimated ratios.",
        Measure::MedianRatio => "The median of the estimated ratios.",
        Measure::RatioLower => "The geometric mean of the lower 95% limits of the ratio.",
        Measure::RatioUpper => "The geometric mean of the upper 95% limits of the ratio.",
        Measure::Coverage => "Coverage: the share of 95% intervals that contain the truth.",
        Measure::BiasEliminatedCoverage => "The share of 95% intervals that contain truth + bias.",
        Measure::Power => {
            "The share of all replications in which the test rejects: the type I error, where the null holds."
        }
        Measure::PowerAnswered => {
            "The share of rejections among the replications in which the test has an answer."
        }
        Measure::Eff => "1 − MSE / the reference's MSE, in replications where both have estimates.",
        Measure::RelativePrecision => "The reference's variance / this method's − 1.",
        Measure::Pcd => {
            "The mean share of the sample's patients given the treatment that is best for them."
        }
        Measure::PcdFresh => {
            "The mean share of new patients given the treatment that is best for them."
        }
        Measure::Regret => "The mean value of the optimal rule minus the value of the fitted rule.",
        Measure::Concordance => "The mean concordance of predicted risks in a test set.",
        Measure::Brier => {
            "The mean squared error of predicted risks in a test set, weighted for censoring."
        }
        Measure::CalibrationSlope => {
            "The mean slope of the outcome on the predictions in a test set; 1 if they are calibrated."
        }
    }
}
