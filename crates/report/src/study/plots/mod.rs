//! The plots of a study. Their number and size are bounded, however large the study.

mod choice;
mod curves;
mod kind;
mod measures;
mod replications;
mod usual;

use std::collections::{BTreeMap, BTreeSet};

use survlab_core::summary::{Measure, Performance, View};

pub(super) use self::choice::{Chooser, NamedPlot};
use self::curves::Curves;
use self::kind::Kind;
use super::index::StudyIndex;
use crate::Plot;

/// A measure or a kind of plot that is asked for is drawn for at most this many estimands.
const MOST_ESTIMANDS: usize = 12;
/// The most panels in a plot of lines.
const MOST_PANELS: usize = 12;

/// The results for one estimand.
struct Results<'a> {
    index: &'a StudyIndex<'a>,
    estimand: usize,
    /// The methods that give the estimand.
    methods: Vec<usize>,
    /// The plotted scenarios that have the estimand, in the order of their levels.
    scenarios: Vec<usize>,
    by_scenario_and_method: BTreeMap<(usize, usize), &'a Performance>,
}

impl<'a> Results<'a> {
    /// The results for `estimand` in the scenarios that are `plotted`.
    fn new(index: &'a StudyIndex<'a>, estimand: usize, plotted: &[bool]) -> Self {
        let entries = index.entries.iter();
        let results: BTreeMap<_, _> = entries
            .filter(|entry| entry.estimand == estimand && plotted[entry.scenario])
            .map(|entry| {
                (
                    (entry.scenario, entry.performance.method),
                    entry.performance,
                )
            })
            .collect();
        let (scenarios, methods): (BTreeSet<_>, BTreeSet<_>) = results.keys().copied().unzip();
        let mut scenarios = Vec::from_iter(scenarios);
        scenarios.sort_by_cached_key(|&scenario| index.levels(&index.labelling, scenario));
        Self {
            index,
            estimand,
            methods: Vec::from_iter(methods),
            scenarios,
            by_scenario_and_method: results,
        }
    }

    /// The plot of this `kind`, if there are results for it, with the kind that was drawn. A
    /// measure with too many scenarios for panels or rows gets a nested-loop plot.
    fn draw(&self, kind: Kind) -> Option<(Kind, Plot)> {
        let plot = match kind {
            Kind::OverTime => Curves::of(self)?.estimates(self),
            Kind::Distribution => replications::distributions(self),
            Kind::Zip => replications::zip(self),
            Kind::NestedLoop(view, measure) => measures::nested_loop(self, view, measure),
            Kind::Measure(view, measure) => match measures::plot(self, view, measure) {
                None => return self.draw(Kind::NestedLoop(view, measure)),
                plot => plot,
            },
        };
        Some((kind, plot?))
    }

    /// The measures that the tables of `view` show with a value, in their order.
    fn tabulated(&self, view: View) -> Vec<Measure> {
        let is_shown = |result: &Performance, measure| {
            let value = result.figure_in(view, measure).and_then(|own| own.value);
            value.is_some() && self.index.shows(result, view, measure)
        };
        let measures = self.index.measures().iter().copied();
        (measures.filter(|&measure| self.all().any(|result| is_shown(result, measure)))).collect()
    }

    /// The measure that sums up `view`: MSE, or else power, or else the first in its tables.
    fn main_measure(&self, view: View) -> Option<Measure> {
        let measures = self.tabulated(view);
        let mut preferred = [Measure::Mse, Measure::Power].into_iter();
        (preferred.find(|measure| measures.contains(measure))).or(measures.first().copied())
    }

    /// The plots of a view that compares methods: of its main measure, and of each score.
    fn comparisons(&self, view: View) -> Vec<Kind> {
        let (main, measures) = (self.main_measure(view), self.tabulated(view).into_iter());
        let measures = measures.filter(|&measure| main == Some(measure) || measure.is_score());
        (measures.map(|measure| Kind::Measure(view, measure))).collect()
    }

    /// The plots that `all` asks for.
    fn every_kind(&self) -> Vec<Kind> {
        let (mut kinds, main) = (vec![Kind::OverTime], self.main_measure(View::Own));
        for measure in self.tabulated(View::Own) {
            kinds.push(Kind::Measure(View::Own, measure));
            if main == Some(measure) && self.index.labelling.len() > 1 {
                kinds.push(Kind::NestedLoop(View::Own, measure));
            }
        }
        kinds.extend(
            [View::Paired, View::Common]
                .map(|view| self.comparisons(view))
                .concat(),
        );
        kinds.extend([Kind::Distribution, Kind::Zip]);
        kinds
    }

    fn is_test(&self) -> bool {
        self.all().any(|result| result.is_test)
    }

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
            if ok == 0 {
                caption += " Nothing is drawn where no fit is left.";
            }
        }
        self.with_progress(caption)
    }

    fn with_progress(&self, mut caption: String) -> String {
        let chosen = &self.index.study.layout.plot_scenarios;
        if !chosen.is_empty() && self.scenarios.len() < self.index.study.scenarios.len() {
            let (shown, all) = (self.scenarios.len(), self.index.study.scenarios.len());
            caption += &format!(" The plot is limited to {shown} of the {all} scenarios.");
        }
        let mut scenarios = self.index.study.scenarios.iter();
        if scenarios.any(|scenario| scenario.replications < scenario.planned) {
            caption += " The run is unfinished.";
        }
        caption
    }
}
