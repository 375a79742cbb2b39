//! An estimand at several horizons, as a curve over time. The horizons may be the levels of the
//! design's factor, or the values of a method's own option.

use std::collections::BTreeMap;

use survlab_core::distinct;
use survlab_core::summary::{Measure, MethodInfo, Performance};

use super::{MOST_PANELS, Results};
use crate::{Panel, Plot};

const HORIZON: &str = "horizon";

/// A result at its horizon.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub time: f64,
    pub scenario: usize,
    pub method: usize,
}

/// One method's results, in order of time.
pub(super) struct Curve {
    /// The method's label, without the horizon.
    pub name: String,
    pub moments: Vec<Moment>,
}

/// The curves of one estimand, in a panel for each level of the factors other than the horizon.
pub(super) struct Curves {
    /// Each panel's title, and its curves.
    pub panels: Vec<(String, Vec<Curve>)>,
    /// The label of the time axis.
    pub axis: String,
    /// The name of every method's curve, so that each has one colour in all plots.
    pub series: Vec<String>,
}

impl Curves {
    /// `None` unless some method's estimates change with the horizon, and every result has one.
    pub fn of(results: &Results) -> Option<Self> {
        let (index, study) = (results.index, results.index.study);
        let axis = study
            .layout
            .labels
            .get(HORIZON)
            .map_or(HORIZON, String::as_str);
        let factor = study.factors.iter().position(|name| name == axis);
        let mut others = index.labelling.clone();
        others.retain(|&other| Some(other) != factor);
        let shared = study.design.iter().find(|(key, _)| key == axis);
        let series = Vec::from_iter(study.methods.iter().map(curve_name));

        let mut panels: BTreeMap<Vec<usize>, Vec<Curve>> = BTreeMap::new();
        for &(scenario, method) in results.by_scenario_and_method.keys() {
            let of_scenario = factor.and_then(|at| study.scenarios[scenario].levels[at].number());
            let time = own_horizon(&study.methods[method]).or(shared.map(|(_, time)| &**time));
            let time = time.and_then(|time| time.parse().ok()).or(of_scenario)?;
            let curves = panels.entry(index.levels(&others, scenario)).or_default();
            let known = curves.iter().position(|curve| curve.name == series[method]);
            let at = known.unwrap_or_else(|| {
                curves.push(Curve {
                    name: series[method].clone(),
                    moments: Vec::new(),
                });
                curves.len() - 1
            });
            curves[at].moments.push(Moment {
                time,
                scenario,
                method,
            });
        }
        for curve in panels.values_mut().flatten() {
            curve.moments.sort_by(|a, b| a.time.total_cmp(&b.time));
            curve.moments.dedup_by_key(|moment| moment.time);
        }
        let changes = |curve: &Curve| {
            let means = curve.moments.iter().map(|moment| mean(results.at(*moment)));
            distinct(means.flatten().map(f64::to_bits)).len() > 1
        };
        let is_drawn = panels.len() <= MOST_PANELS && panels.values().flatten().any(changes);
        let titled = |curves: Vec<Curve>| {
            (
                index.settings(&others, curves[0].moments[0].scenario),
                curves,
            )
        };
        is_drawn.then(|| Self {
            panels: panels.into_values().map(titled).collect(),
            axis: axis.to_owned(),
            series: distinct(series),
        })
    }

    /// The horizons in ascending order.
    pub fn times(&self) -> Vec<f64> {
        let curves = self.panels.iter().flat_map(|(_, curves)| curves);
        let mut times = Vec::from_iter(
            curves
                .flat_map(|curve| &curve.moments)
                .map(|moment| moment.time),
        );
        times.sort_by(f64::total_cmp);
        times.dedup();
        times
    }

    /// The truth and the mean estimate over time, with the estimates' spread; `None` for a test.
    pub fn estimates(&self, results: &Results) -> Option<Plot> {
        if results.all().any(|result| result.is_test) {
            return None;
        }
        let caption = "Each method's line is its mean estimate, and its band reaches one SD of the estimates to either side. A dashed line is the truth.";
        let mut plot = Plot::new(
            format!("{} over time", results.name()),
            &self.axis,
            results.name(),
        )
        .series(self.series.iter().cloned())
        .caption(results.caption(caption))
        .x_ticks(self.times());
        for (title, curves) in &self.panels {
            let mut panel = Panel::new(title);
            let mut truths: Vec<Vec<(f64, f64)>> = Vec::new();
            for Curve { name, moments } in curves {
                let spread = moments.iter().filter_map(|&moment| {
                    let result = results.at(moment);
                    let (mean, sd) = (mean(result)?, result.figure(Measure::Sd)?.value?);
                    Some((moment.time, mean - sd, mean + sd))
                });
                let means = moments
                    .iter()
                    .filter_map(|&moment| Some((moment.time, mean(results.at(moment))?)));
                panel = panel.band(name, spread).line(name, means);
                let truth = moments
                    .iter()
                    .filter_map(|&moment| Some((moment.time, truth(results.at(moment))?)));
                truths.push(truth.collect());
            }
            // Methods may have truths of their own, as for a subgroup.
            truths.dedup();
            for truth in truths.into_iter().filter(|truth| !truth.is_empty()) {
                panel = panel.dashed("", truth);
            }
            plot = plot.panel(panel);
        }
        Some(plot)
    }
}

impl<'a> Results<'a> {
    fn at(&self, moment: Moment) -> &'a Performance {
        self.by_scenario_and_method[&(moment.scenario, moment.method)]
    }
}

fn mean(result: &Performance) -> Option<f64> {
    result.figure(Measure::Mean)?.value
}

/// The truth, or its mean if each sample has its own.
fn truth(result: &Performance) -> Option<f64> {
    (result.truth).or_else(|| Some(mean(result)? - result.figure(Measure::Bias)?.value?))
}

/// The horizon among a method's options or its function's arguments, as it is written.
fn own_horizon(method: &MethodInfo) -> Option<&str> {
    let is_horizon = |key: &str| key.strip_prefix("arguments.").unwrap_or(key) == HORIZON;
    let option = method.options.iter().find(|(key, _)| is_horizon(key));
    option.map(|(_, time)| time.as_str())
}

/// A method's label, without the horizon that a list of options has put between its brackets.
fn curve_name(method: &MethodInfo) -> String {
    let (label, Some(time)) = (method.marked_label(), own_horizon(method)) else {
        return method.marked_label();
    };
    let option = format!("{HORIZON}={time}");
    let places = [
        ("[", "]", ""),
        ("[", " ", "["),
        (" ", " ", " "),
        (" ", "]", "]"),
    ];
    places
        .into_iter()
        .fold(label, |label, (before, after, rest)| {
            label.replace(&format!("{before}{option}{after}"), rest)
        })
}
