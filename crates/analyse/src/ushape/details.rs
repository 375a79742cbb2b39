//! What a U-shaped fit adds to its findings.

use std::collections::BTreeMap;

use serde::Serialize;
use survlab_estimate::ushape::{Candidate, Screen};

use super::model;
use super::page::Fitted;
use super::recording::Recording;

/// The details of a U-shaped fit, beside its estimates.
#[derive(Debug, Serialize)]
pub struct UShapeDetails {
    /// Whether the data support a U shape in every group.
    pub u_shape_supported: bool,
    /// The model's name: `common-slope` or `subgroup`.
    pub model: &'static str,
    /// The curves averaged, with a turning point for each group whose critical point is reported.
    pub curves: Vec<Candidate>,
    /// The concordance of the index of `mce` in the sample, unless entry is delayed.
    pub c_index: Option<f64>,
    /// The time by which an event counts towards the risk.
    pub horizon: f64,
    /// With delayed entry, risk is that of a patient who is free of the event at this time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub risk_from: Option<f64>,
    /// The covariate profile for which the estimates are given.
    pub at: BTreeMap<String, f64>,
    /// The degrees of freedom of each covariate that was given a spline.
    pub splines: BTreeMap<String, usize>,
    /// The number of bootstrap resamples that were drawn.
    pub resamples: usize,
    /// The number of resamples that could not be refitted.
    pub failed_resamples: usize,
    /// The evidence in each subgroup, or in the whole sample if there are no subgroups.
    pub groups: Vec<Group>,
    /// How finely the biomarker is recorded.
    pub biomarker: Recording,
}

/// One group's evidence.
#[derive(Debug, Serialize)]
pub struct Group {
    /// The subgroup, if there are any.
    pub level: Option<String>,
    /// Whether each arm shows its own slope.
    pub u_shape_supported: bool,
    /// Why a U shape is not supported, if it is not.
    pub objection: Option<String>,
    /// The events and the Wald statistic on each arm.
    #[serde(flatten)]
    pub screen: Screen,
    /// Whether b₁ of `mce` is at a bound of the search, as when one arm is nearly flat.
    pub slope_at_bound: bool,
    /// The range of the critical point of `mce` over its searches, where one is reported.
    pub search_spread: Option<(f64, f64)>,
    /// The range of the critical point of `mce` over indices whose concordance is as high as the
    /// fit's.
    pub flat_top: Option<(f64, f64)>,
    /// The share of resamples whose critical region was empty.
    pub share_of_empty_regions: Option<f64>,
}

impl UShapeDetails {
    pub(super) fn new(fitted: &Fitted<'_>, biomarker: Recording) -> Self {
        let (fit, mce, at) = (fitted.fit, fitted.mce, &fitted.questions.at);
        let empty = &fit.resampling.empty_regions;
        let claimed = |group: usize| mce.filter(|_| fit.withheld[group].is_none());
        let group = |(group, screen): (usize, &Screen)| Group {
            level: at.subgroups.as_ref().map(|all| all.levels[group].clone()),
            u_shape_supported: screen.supported(),
            objection: screen.objection(),
            screen: screen.clone(),
            slope_at_bound: mce.is_some_and(|mce| mce.at_bound(group)),
            search_spread: claimed(group).map(|mce| mce.search_spread[group]),
            flat_top: claimed(group).map(|mce| mce.flat_top[group]),
            share_of_empty_regions: empty.get(group).copied().filter(|_| screen.supported()),
        };
        let mut curves = fitted.curves.map_or(Vec::new(), |it| it.candidates(at));
        for curve in &mut curves {
            for (point, withheld) in curve.turning_points.iter_mut().zip(&fit.withheld) {
                *point = point.filter(|_| withheld.is_none());
            }
        }
        let covariates = at.parts().into_iter().flat_map(|part| part.iter());
        Self {
            u_shape_supported: fit.screens.iter().all(Screen::supported),
            model: model::name(at),
            curves,
            c_index: mce.map(|mce| mce.c_index),
            risk_from: fitted.questions.risk_from,
            horizon: fitted.horizon,
            at: covariates
                .map(|(name, values)| (name.to_owned(), values[0]))
                .collect(),
            splines: (fit.adjustment.splines(at).into_iter())
                .map(|(name, freedom)| (name.to_owned(), freedom))
                .collect(),
            resamples: fit.resampling.counts.asked,
            failed_resamples: fit.resampling.counts.failed,
            groups: fit.screens.iter().enumerate().map(group).collect(),
            biomarker,
        }
    }
}
