//! A performance measure across the scenarios, with Monte Carlo error bars.

use std::collections::BTreeMap;

use survlab_core::Choice;
use survlab_core::normal::Z_95;
use survlab_core::summary::{Measure, View};

use super::curves::{Curve, Curves, Moment};
use super::{MOST_PANELS, Results};
use crate::plot::Track;
use crate::study::notes::{UNANSWERED, meaning, references};
use crate::{Format, Interval, Panel, Plot};

/// The most scenarios that get a row each.
const MOST_ROWS: usize = 40;
/// With more scenarios than this, error bars and bands would hide one another.
const MOST_WITH_ERRORS: usize = 200;

const BARS: &str = "Bars are 95% Monte Carlo intervals.";

/// One measure of one estimand.
struct Measured<'a> {
    results: &'a Results<'a>,
    view: View,
    measure: Measure,
    /// The methods that have a value of it.
    methods: Vec<usize>,
}

/// A plot of each measure, and a nested-loop plot of the main one. Views that compare methods
/// have one plot of the main measure, and one of each score.
pub(super) fn plots(results: &Results, curves: Option<&Curves>, view: View) -> Vec<(String, Plot)> {
    let index = results.index;
    let measured = index.measures().iter().map(|&measure| {
        let has_value = |&method: &usize| {
            let mut all = results.all().filter(|p| p.method == method);
            all.any(|p| {
                index.shows(p, view, measure)
                    && p.figure_in(view, measure)
                        .is_some_and(|f| f.value.is_some())
            })
        };
        Measured {
            results,
            view,
            measure,
            methods: results.methods.iter().copied().filter(has_value).collect(),
        }
    });
    let measured: Vec<Measured> = measured.filter(|it| !it.methods.is_empty()).collect();
    let has = |measure: &Measure| measured.iter().any(|it| it.measure == *measure);
    let first = measured.first().map(|it| it.measure);
    let main = [Measure::Mse, Measure::Power]
        .into_iter()
        .find(has)
        .or(first);

    let mut plots = Vec::new();
    let is_wanted =
        |it: &&Measured| view == View::Own || main == Some(it.measure) || it.measure.is_score();
    for it in measured.iter().filter(is_wanted) {
        let plot = curves.map(|curves| it.over_time(curves));
        let plot = plot
            .or_else(|| it.along_a_factor())
            .or_else(|| it.by_scenario());
        let wants_loop = plot.is_none()
            || (view == View::Own && main == Some(it.measure) && index.labelling.len() > 1);
        let name = match view {
            View::Own => it.measure.name().to_owned(),
            View::Common => format!("{} common", it.measure.name()),
            View::Paired => format!("{} paired", it.measure.name()),
        };
        plots.extend(plot.map(|plot| (name.clone(), plot)));
        plots.extend(wants_loop.then(|| (format!("{name}-nested-loop"), it.nested_loop())));
    }
    plots
}

/// The offset, within ±0.5, of the marker at this `position` among `count` that share a place.
fn offset(position: usize, count: usize) -> f64 {
    (position as f64 + 1.0) / (count as f64 + 1.0) - 0.5
}

/// The width over which markers may be spread at each of these rising `places`.
fn room_to_dodge(places: &[f64]) -> f64 {
    let gaps = places.windows(2).map(|pair| pair[1] - pair[0]);
    gaps.fold(0.25 * (places[places.len() - 1] - places[0]), f64::min) * 0.4
}

/// `panel` with the `intervals` of the series `name`, and a line through their estimates.
fn joined(panel: Panel, name: &str, intervals: impl Iterator<Item = Interval> + Clone) -> Panel {
    let estimates = intervals
        .clone()
        .map(|interval| (interval.at, interval.estimate));
    panel.line(name, estimates).intervals(name, intervals)
}

impl Measured<'_> {
    fn title(&self) -> String {
        let view = match self.view {
            View::Own => "",
            View::Common => ", on common replications",
            View::Paired => ", less the reference's",
        };
        format!("{} of {}{view}", self.measure.label(), self.results.name())
    }

    fn caption(&self, text: &str) -> String {
        let mut sentences = vec![text.to_owned()];
        sentences.extend(meaning(self.view).map(String::from));
        if self.measure.is_relative() || self.view == View::Paired {
            let study = self.results.index.study;
            let methods = self.methods.iter().map(|&at| &study.methods[at]);
            sentences.extend(references(study, methods));
        }
        if self.measure != Measure::Power || self.view == View::Common {
            return self.results.caption(&sentences.join(" "));
        }
        sentences.push(UNANSWERED.into());
        self.results.with_progress(sentences.join(" "))
    }

    /// The figure and its Monte Carlo interval; NaN where there is none.
    fn interval(&self, scenario: usize, method: usize, at: f64) -> Interval {
        let performance = self.results.get(scenario, method);
        let figure = performance.and_then(|p| p.figure_in(self.view, self.measure));
        let estimate = figure.and_then(|figure| figure.value).unwrap_or(f64::NAN);
        let half = Z_95 * figure.and_then(|figure| figure.mcse).unwrap_or(f64::NAN);
        let bounded = |end: f64| match self.measure {
            _ if self.view == View::Paired => end,
            measure if measure.is_share() => end.clamp(0.0, 1.0),
            Measure::Sd | Measure::Mse | Measure::Rmse | Measure::Mae if end < 0.0 => 0.0,
            _ => end,
        };
        Interval {
            at,
            estimate,
            lower: bounded(estimate - half),
            upper: bounded(estimate + half),
        }
    }

    /// The value that a good method has, or that shows no difference from the reference.
    fn target(&self) -> f64 {
        use Measure::*;
        match self.measure {
            _ if self.view == View::Paired => 0.0,
            Bias | MedianBias | RelativeBias | RelativeSeError | Eff | RelativePrecision
            | Regret => 0.0,
            Coverage | BiasEliminatedCoverage => 0.95,
            Power | PowerAnswered => self.results.index.study.alpha,
            Ratio | MedianRatio | RatioLower | RatioUpper => 1.0,
            Mean | Median | Sd | Se | ModelSe | Mse | Rmse | Mae | IntervalWidth | Pcd
            | PcdFresh | Concordance | Brier => f64::NAN,
            CalibrationSlope => 1.0,
        }
    }

    /// Each method with its name and its offset, within ±0.5, from the others' markers.
    fn dodged(&self) -> impl Iterator<Item = (usize, String, f64)> {
        let methods = self.methods.iter().enumerate();
        methods.map(move |(position, &method)| {
            let offset = offset(position, self.methods.len());
            (method, self.results.method_label(method), offset)
        })
    }

    /// A plot with the measure on its y axis.
    fn upright(&self, title: String, x_label: &str, caption: &str) -> Plot {
        let plot = Plot::new(title, x_label, self.measure.label())
            .series(self.results.series())
            .caption(self.caption(caption));
        if self.measure.is_percentage() {
            plot.y_percent()
        } else {
            plot
        }
    }

    /// A line over the horizons for each method's curve.
    fn over_time(&self, curves: &Curves) -> Plot {
        let times = curves.times();
        let spread = room_to_dodge(&times);
        let plot = self.upright(self.title(), &curves.axis, BARS);
        let mut plot = plot.series(&curves.series).x_ticks(times);
        for (title, curves) in &curves.panels {
            let mut panel = Panel::new(title).horizontal("", self.target());
            let has_value = |moment: &Moment| self.methods.contains(&moment.method);
            let curves = Vec::from_iter(
                curves
                    .iter()
                    .filter(|curve| curve.moments.iter().any(has_value)),
            );
            for (position, Curve { name, moments }) in curves.iter().enumerate() {
                let shift = spread * offset(position, curves.len());
                let intervals = moments.iter().map(|moment| {
                    self.interval(moment.scenario, moment.method, moment.time + shift)
                });
                panel = joined(panel, name, intervals);
            }
            plot = plot.panel(panel);
        }
        plot
    }

    /// Lines along the numeric factor that has most levels, in a panel for each level of the rest.
    fn along_a_factor(&self) -> Option<Plot> {
        let (index, scenarios) = (self.results.index, &self.results.scenarios);
        let numeric = index.labelling.iter().filter(|&&at| at < index.names());
        let numeric = numeric.filter_map(|&factor| {
            let number = |label: &String| label.parse().ok().filter(|x: &f64| x.is_finite());
            let levels = index.factors[factor].labels.iter().map(number);
            Some((factor, levels.collect::<Option<Vec<f64>>>()?))
        });
        let (along, xs) = numeric.max_by_key(|(_, levels)| levels.len())?;
        let x = |scenario: usize| xs[index.factors[along].levels[scenario]];

        let mut others = index.labelling.clone();
        others.retain(|&factor| factor != along);
        let mut panels: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
        for &scenario in scenarios {
            let levels = index.levels(&others, scenario);
            panels.entry(levels).or_default().push(scenario);
        }
        let is_sparse = 2 * panels.len() > scenarios.len();
        if is_sparse || panels.len() > MOST_PANELS || scenarios.len() > MOST_WITH_ERRORS {
            return None;
        }

        let mut sorted = xs.clone();
        sorted.sort_by(f64::total_cmp);
        let spread = room_to_dodge(&sorted);
        let across = if matches!(panels.len(), 4 | 7 | 8 | 10..) {
            4
        } else {
            3
        };
        let mut plot = self
            .upright(self.title(), &index.factors[along].name, BARS)
            .across(across)
            .x_ticks(sorted);
        for mut scenarios in panels.into_values() {
            scenarios.sort_by(|&a, &b| x(a).total_cmp(&x(b)));
            let mut panel =
                Panel::new(index.settings(&others, scenarios[0])).horizontal("", self.target());
            for (method, name, offset) in self.dodged() {
                let interval = |&at: &usize| self.interval(at, method, x(at) + offset * spread);
                panel = joined(panel, &name, scenarios.iter().map(interval));
            }
            plot = plot.panel(panel);
        }
        Some(plot)
    }

    /// A forest plot with a row for each scenario, or for each method if there is one scenario.
    fn by_scenario(&self) -> Option<Plot> {
        let Results { scenarios, .. } = self.results;
        if scenarios.len() > MOST_ROWS {
            return None;
        }
        let mut panel = match scenarios[..] {
            [only] => Panel::new(self.results.scenario_label(only)),
            _ => Panel::default(),
        }
        .vertical("", self.target());
        for (position, (method, name, offset)) in self.dodged().enumerate() {
            let y = |row: usize| match scenarios.len() {
                1 => position as f64,
                _ => row as f64 + offset,
            };
            let rows = scenarios.iter().enumerate();
            let intervals = rows.map(|(row, &scenario)| self.interval(scenario, method, y(row)));
            panel = panel.horizontal_intervals(&name, intervals);
        }
        let plot = Plot::new(self.title(), self.measure.label(), "")
            .series(self.results.series())
            .caption(self.caption(BARS))
            .panel(panel);
        let plot = match scenarios.len() {
            1 => plot.y_categories(self.dodged().map(|(_, name, _)| name)),
            _ => plot
                .y_categories(scenarios.iter().map(|&at| self.results.scenario_label(at)))
                .marks_per_row(self.methods.len()),
        };
        Some(if self.measure.is_percentage() {
            plot.x_percent()
        } else {
            plot
        })
    }

    /// Every scenario in a row, as nested loops over the factors would visit them (Rücker and
    /// Schwarzer, 2014).
    fn nested_loop(&self) -> Plot {
        let (index, scenarios) = (self.results.index, &self.results.scenarios);
        let has_bands = scenarios.len() <= MOST_WITH_ERRORS;
        let mut panel = Panel::default().horizontal("", self.target());
        let mut widest: f64 = 0.0;
        for (method, name, _) in self.dodged() {
            let positions = scenarios.iter().enumerate();
            let intervals: Vec<Interval> = positions
                .map(|(at, &scenario)| self.interval(scenario, method, at as f64))
                .collect();
            let halves = intervals.iter().map(|it| it.upper - it.estimate);
            widest = halves.fold(widest, f64::max);
            let sides = |it: &Interval| {
                [-0.5, 0.5].map(|side| Interval {
                    at: it.at + side,
                    ..*it
                })
            };
            let runs = intervals.split(|it| it.upper.is_nan());
            for run in runs.filter(|_| has_bands) {
                let corners = run.iter().flat_map(sides);
                panel = panel.band(&name, corners.map(|it| (it.at, it.lower, it.upper)));
            }
            let corners = intervals.iter().flat_map(sides);
            panel = panel.line(&name, corners.map(|it| (it.at, it.estimate)));
        }

        let track = |&factor: &usize| {
            let factor = &index.factors[factor];
            let has_commas = factor.labels.iter().any(|label| label.contains(','));
            let levels = factor.labels.join(if has_commas { "; " } else { ", " });
            Track {
                label: format!("{}: {levels}", factor.name),
                levels: scenarios.iter().map(|&at| factor.levels[at]).collect(),
            }
        };
        let widest = match self.measure.is_percentage() {
            true => Format::Percent(1).show(widest),
            false => Format::Significant(2).show(widest),
        };
        let errors = match has_bands {
            true => "Bands are 95% Monte Carlo intervals.".into(),
            false => format!("95% Monte Carlo intervals are at most ±{widest}."),
        };
        let caption =
            format!("The grey steps rise through each factor's levels, as listed. {errors}");
        let x_label = format!("{} scenarios", scenarios.len());
        let title = format!("{}: nested-loop plot", self.title());
        self.upright(title, &x_label, &caption)
            .tracks(index.labelling.iter().map(track).collect())
            .panel(panel)
    }
}
