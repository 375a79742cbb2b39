//! The plots of a study. Their number and size are bounded, however large the study.

mod curves;
mod measures;
mod replications;

use std::collections::{BTreeMap, BTreeSet};

use survlab_core::summary::{Performance, View};

use self::curves::Curves;
use super::index::StudyIndex;
use crate::Plot;

/// The most estimands that get plots.
pub(super) const MOST_ESTIMANDS: usize = 12;
/// The most panels in a plot of lines.
const MOST_PANELS: usize = 12;

/// The results for one estimand.
struct Results<'a> {
    index: &'a StudyIndex<'a>,
    estimand: usize,
    /// The methods that have it.
    methods: Vec<usize>,
    /// The scenarios that have it, in the order of their levels.
    scenarios: Vec<usize>,
    by_scenario_and_method: BTreeMap<(usize, usize), &'a Performance>,
}

/// The plots of one estimand, each with a word or two for the name of its file.
pub(super) fn of_estimand(index: &StudyIndex, estimand: usize) -> Vec<(String, Plot)> {
    let entries = index.entries.iter().filter(|e| e.estimand == estimand);
    let results: BTreeMap<_, _> = entries
        .map(|e| ((e.scenario, e.performance.method), e.performance))
        .collect();
    let (scenarios, methods): (BTreeSet<_>, BTreeSet<_>) = results.keys().copied().unzip();
    let mut scenarios = Vec::from_iter(scenarios);
    scenarios.sort_by_cached_key(|&scenario| index.levels(&index.labelling, scenario));
    let results = Results {
        index,
        estimand,
        methods: Vec::from_iter(methods),
        scenarios,
        by_scenario_and_method: results,
    };
    let views = [View::Own, View::Paired, View::Common].into_iter();
    let curves = Curves::of(&results);
    let over_time = curves
        .as_ref()
        .and_then(|curves| curves.estimates(&results));
    let mut plots = Vec::from_iter(over_time.map(|plot| ("over time".into(), plot)));
    plots.extend(views.flat_map(|view| measures::plots(&results, curves.as_ref(), view)));
    plots.extend(replications::distributions(&results).map(|plot| ("distribution".into(), plot)));
    plots.extend(replications::zip(&results).map(|plot| ("zip".into(), plot)));
    plots
}

impl<'a> Results<'a> {
    fn name(&self) -> &str {
        self.index.estimands[self.estimand]
    }

    fn get(&self, scenario: usize, method: usize) -> Option<&'a Performance> {
        self.by_scenario_and_method
            .get(&(scenario, method))
            .copied()
    }

    fn all(&self) -> impl Iterator<Item = &'a Performance> {
        self.by_scenario_and_method.values().copied()
    }

    fn method_label(&self, method: usize) -> String {
        self.index.study.methods[method].marked_label()
    }

    fn scenario_label(&self, scenario: usize) -> String {
        self.index.settings(&self.index.labelling, scenario)
    }

    /// Every method of the study, so that each has one colour in all plots.
    fn series(&self) -> impl Iterator<Item = String> {
        self.index.study.methods.iter().map(|m| m.marked_label())
    }

    /// `text`, and what a reader of the plot alone must know.
    fn caption(&self, text: &str) -> String {
        let mut caption = text.to_owned();
        let lost = self.all().map(|p| (p.n_failed + p.n_flagged, p.n_ok));
        let share = |&(lost, ok): &(u64, u64)| lost as f64 / (lost + ok) as f64;
        let lost = lost.filter(|(lost, _)| *lost > 0);
        if let Some((lost, ok)) = lost.max_by(|a, b| share(a).total_cmp(&share(b))) {
            let all = lost + ok;
            caption += &format!(" Failed and flagged fits are left out: at worst {lost} of {all}.");
        }
        self.with_progress(caption)
    }

    fn with_progress(&self, mut caption: String) -> String {
        let mut scenarios = self.index.study.scenarios.iter();
        if scenarios.any(|scenario| scenario.replications < scenario.planned) {
            caption += " The run is unfinished.";
        }
        caption
    }
}
