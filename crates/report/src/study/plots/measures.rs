//! A performance measure across the scenarios, with Monte Carlo error bars.

use std::collections::{BTreeMap, BTreeSet};

use survlab_core::distinct;
use survlab_core::normal::Z_95;
use survlab_core::stats::range;
use survlab_core::summary::{Measure, Performance, View};

use super::curves::{Curve, Curves, Moment};
use super::{MOST_PANELS, Results};
use crate::plot::Track;
use crate::study::ademp::{definition, spelt_out};
use crate::study::notes::{UNANSWERED, meaning, references};
use crate::{Format, Interval, Panel, Plot};

/// The most scenarios that get a row each.
const MOST_ROWS: usize = 40;
/// With more scenarios than this, error bars and bands would hide one another.
const MOST_WITH_ERRORS: usize = 200;
/// One line hides another that is everywhere within this share of the range of the values.
const HIDDEN_WITHIN: f64 = 0.015;

const MOSTLY_LOST: &str = "A point is not drawn where most of its fits failed or were flagged.";
const BARS: &str = "Bars are 95% Monte Carlo intervals.";

/// One measure of one estimand.
struct Measured<'a> {
    results: &'a Results<'a>,
    view: View,
    measure: Measure,
    /// The methods that have a value of the measure.
    methods: Vec<usize>,
    /// Whether the results that rest on a minority of their fits are left out. They are, unless the
    /// plot would then be empty, since their wild values would flatten all the others.
    omits_mostly_lost: bool,
}

/// Whether most of the fits behind `result` failed or were flagged.
fn is_mostly_lost(result: &Performance) -> bool {
    result.n_failed + result.n_flagged > result.n_ok
}

/// The measure across the scenarios; `None` if it has no value, or there are too many scenarios.
pub(super) fn plot(results: &Results, view: View, measure: Measure) -> Option<Plot> {
    let measured = Measured::new(results, view, measure)?;
    let plot = Curves::of(results).map(|curves| measured.over_time(&curves));
    plot.or_else(|| measured.along_a_factor())
        .or_else(|| measured.by_scenario())
}

/// The nested-loop plot of the measure; `None` if it has no value.
pub(super) fn nested_loop(results: &Results, view: View, measure: Measure) -> Option<Plot> {
    Some(Measured::new(results, view, measure)?.nested_loop())
}

/// A forest plot of one measure with a row for each of these `estimands` that has it, and a panel
/// for each scenario; `None` if none has it, or there are too many scenarios.
pub(super) fn by_estimand(estimands: &[Results], measure: Measure) -> Option<Plot> {
    let rows = (estimands.iter()).filter_map(|own| Measured::new(own, View::Own, measure));
    let rows = Vec::from_iter(rows);
    let first = rows.first()?;
    let scenarios = distinct(rows.iter().flat_map(|row| row.results.scenarios.clone()));
    let methods = BTreeSet::from_iter(rows.iter().flat_map(|row| row.methods.clone()));
    if scenarios.len() > MOST_PANELS {
        return None;
    }
    let mut caption = format!("{BARS} {}", first.explanation());
    let mut results = rows.iter().flat_map(|row| row.results.all());
    if measure != Measure::Power && results.any(|own| own.n_failed + own.n_flagged > 0) {
        caption += " Failed and flagged fits are left out.";
    }
    if rows.iter().any(|row| row.omits_mostly_lost) {
        caption += &format!(" {MOSTLY_LOST}");
    }
    let title = format!("{}, by estimand", first.axis());
    let mut plot = Plot::new(title, first.axis(), "")
        .series(first.results.series())
        .y_categories(rows.iter().map(|row| row.results.name()))
        .marks_per_row(methods.len())
        .across(if scenarios.len() == 4 { 4 } else { 3 })
        .caption(first.results.with_progress(caption));
    for scenario in scenarios {
        let title = first.results.scenario_label(scenario);
        let mut panel = Panel::new(title).vertical("", first.target());
        for (position, &method) in methods.iter().enumerate() {
            let y = |row: usize| row as f64 + offset(position, methods.len());
            let rows = rows.iter().enumerate();
            let intervals = rows.map(|(at, row)| row.interval(scenario, method, y(at)));
            panel = panel.horizontal_intervals(&first.results.method_label(method), intervals);
        }
        plot = plot.panel(panel);
    }
    Some(if measure.is_percentage() {
        plot.x_percent()
    } else {
        plot
    })
}

/// The offset, within ±0.5, of the marker at this `position` among `count` that share a place.
fn offset(position: usize, count: usize) -> f64 {
    (position as f64 + 1.0) / (count as f64 + 1.0) - 0.5
}

impl<'a> Measured<'a> {
    /// `None` if no method has a value of the measure.
    fn new(results: &'a Results<'a>, view: View, measure: Measure) -> Option<Self> {
        let has_value = |result: &&Performance| {
            (result.figure_in(view, measure)).is_some_and(|figure| figure.value.is_some())
        };
        let methods = BTreeSet::from_iter(results.all().filter(has_value).map(|own| own.method));
        let with_value = || results.all().filter(has_value);
        // Power counts every fit.
        let omits_mostly_lost = measure != Measure::Power
            && with_value().any(is_mostly_lost)
            && !with_value().all(is_mostly_lost);
        (!methods.is_empty()).then(|| Self {
            omits_mostly_lost,
            results,
            view,
            measure,
            methods: Vec::from_iter(methods),
        })
    }

    fn is_percentage(&self) -> bool {
        (self.results.index).is_percentage(self.results.estimand, self.measure)
    }

    /// The measure's name in full, to start a title.
    fn name(&self) -> String {
        match (self.measure, spelt_out(self.measure)) {
            (Measure::Power, _) => "Rejection rate".into(),
            (_, Some(words)) => words[..1].to_uppercase() + &words[1..],
            (measure, None) => measure.label().into(),
        }
    }

    fn axis(&self) -> String {
        match self.view {
            View::Paired => format!("Difference in {}", self.measure.label()),
            View::Own | View::Common => self.name(),
        }
    }

    fn title(&self) -> String {
        let view = match self.view {
            View::Own => "",
            View::Common => ", on common replications",
            View::Paired => ", minus that of the reference method",
        };
        let (name, estimand) = (self.name(), self.results.name());
        match self.measure {
            // A score belongs to a fitted rule or model, so the estimand's name adds nothing.
            score if score.is_score() && self.results.index.has_one_estimand_with(score) => {
                format!("{name}{view}")
            }
            Measure::Power => {
                let hypothesis = estimand
                    .strip_prefix("no_")
                    .map(|what| format!("no {what}"));
                format!(
                    "{name} of the test of {}{view}",
                    hypothesis.as_deref().unwrap_or(estimand)
                )
            }
            Measure::Bias | Measure::Mean | Measure::Median => {
                format!("{name} of {estimand}{view}")
            }
            _ => format!("{name} for {estimand}{view}"),
        }
    }

    /// What the measure is where its name does not say, and what the dashed line marks.
    fn explanation(&self) -> String {
        match self.measure {
            _ if self.view == View::Paired => String::new(),
            Measure::Power | Measure::PowerAnswered => format!(
                "The rejection rate is the type I error where the null hypothesis holds, and the \
                 power elsewhere. The dashed line is the nominal level, {}.",
                self.results.index.study.alpha
            ),
            Measure::Coverage | Measure::BiasEliminatedCoverage => {
                "The dashed line is the nominal 95%.".into()
            }
            measure if measure.is_score() || measure.is_relative() => {
                format!(
                    "{}: {}",
                    measure.label(),
                    definition(measure).replacen("The", "the", 1)
                )
            }
            _ => String::new(),
        }
    }

    fn caption(&self, text: &str) -> String {
        let mut sentences = vec![self.explanation(), text.to_owned()];
        sentences.retain(|sentence| !sentence.is_empty());
        sentences.extend(self.omits_mostly_lost.then(|| MOSTLY_LOST.into()));
        sentences.extend(meaning(self.view).map(String::from));
        if self.measure.is_relative() || self.view == View::Paired {
            let study = self.results.index.study;
            let methods = self.methods.iter().map(|&at| &study.methods[at]);
            sentences.extend(references(study, methods));
        }
        if self.measure != Measure::Power || self.view == View::Common {
            return self.results.caption(&sentences.join(" "));
        }
        if (self.results.all()).any(|result| result.figure(Measure::PowerAnswered).is_some()) {
            sentences.push(UNANSWERED.into());
        }
        self.results.with_progress(sentences.join(" "))
    }

    /// The figure and its Monte Carlo interval; NaN where there is none.
    fn interval(&self, scenario: usize, method: usize, at: f64) -> Interval {
        let performance = self.results.get(scenario, method);
        let performance =
            performance.filter(|own| !(self.omits_mostly_lost && is_mostly_lost(own)));
        let figure = performance.and_then(|p| p.figure_in(self.view, self.measure));
        let estimate = figure.and_then(|figure| figure.value).unwrap_or(f64::NAN);
        let half = Z_95 * figure.and_then(|figure| figure.mcse).unwrap_or(f64::NAN);
        let bounded = |end: f64| match self.measure {
            _ if self.view == View::Paired => end,
            Measure::Mean if self.is_percentage() => end.clamp(0.0, 1.0),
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

    /// Each method with its name and its offset, within ±0.5, from the others' markers in a row of
    /// a forest plot.
    fn dodged(&self) -> impl Iterator<Item = (usize, String, f64)> {
        let methods = self.methods.iter().enumerate();
        methods.map(move |(position, &method)| {
            let offset = offset(position, self.methods.len());
            (method, self.results.method_label(method), offset)
        })
    }

    /// A plot with the measure on its y axis.
    fn upright(&self, title: String, x_label: &str, caption: &str) -> Plot {
        let plot = Plot::new(title, x_label, self.axis())
            .series(self.results.series())
            .caption(self.caption(caption));
        if self.is_percentage() {
            plot.y_percent()
        } else {
            plot
        }
    }

    /// A sentence for each method whose line is hidden by that of a later method, in any of the
    /// `panels`, each of which is a list of scenarios.
    fn hidden_lines(&self, panels: &[&Vec<usize>]) -> String {
        let line = |method: usize, scenarios: &[usize]| {
            Vec::from_iter(
                scenarios
                    .iter()
                    .map(|&at| self.interval(at, method, 0.0).estimate),
            )
        };
        let lines = self
            .methods
            .iter()
            .map(|&method| line(method, &self.results.scenarios));
        let lines = Vec::from_iter(lines);
        let values = lines.iter().flatten().copied().chain([self.target()]);
        let (least, most) = range(&Vec::from_iter(values.filter(|value| value.is_finite())));
        let coincide = |(under, over): (&f64, &f64)| {
            under.is_nan() || (under - over).abs() <= HIDDEN_WITHIN * (most - least)
        };
        let hides = |[under, over]: [usize; 2], scenarios: &[usize]| {
            let [under, over] = [under, over].map(|at| line(self.methods[at], scenarios));
            under.iter().any(|value| !value.is_nan()) && under.iter().zip(&over).all(coincide)
        };
        let sentence = |under: usize| {
            let hidden_in = |over| {
                panels
                    .iter()
                    .filter(|panel| hides([under, over], panel))
                    .count()
            };
            let over = (under + 1..lines.len()).max_by_key(|&over| hidden_in(over))?;
            let place = match hidden_in(over) {
                0 => return None,
                _ if hides([under, over], &self.results.scenarios) => "",
                1 => " in one panel",
                _ => " in some panels",
            };
            let [under, over] = [under, over].map(|at| self.results.method_label(self.methods[at]));
            Some(format!(
                " The line of {under} lies under that of {over}{place}."
            ))
        };
        (0..lines.len()).filter_map(sentence).collect()
    }

    /// A line over the horizons for each method's curve.
    fn over_time(&self, curves: &Curves) -> Plot {
        let times = curves.times();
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
            for Curve { name, moments } in curves {
                let intervals = moments
                    .iter()
                    .map(|moment| self.interval(moment.scenario, moment.method, moment.time));
                panel = panel.joined_intervals(name, intervals);
            }
            plot = plot.panel(panel);
        }
        plot
    }

    /// Lines along the numeric factor that has most levels, in a panel for each level of the rest.
    /// Every point stands at its true level. A factor of 0 and 1 is binary, and gets no lines.
    fn along_a_factor(&self) -> Option<Plot> {
        let (index, scenarios) = (self.results.index, &self.results.scenarios);
        let numeric = index.labelling.iter().filter(|&&at| at < index.names());
        let numeric = numeric.filter_map(|&factor| {
            let number = |label: &String| label.parse().ok().filter(|x: &f64| x.is_finite());
            let levels = index.factors[factor].labels.iter().map(number);
            let xs = levels.collect::<Option<Vec<f64>>>()?;
            let used = scenarios.iter().map(|&at| index.factors[factor].levels[at]);
            let mut sorted = Vec::from_iter(BTreeSet::from_iter(used).iter().map(|&at| xs[at]));
            sorted.sort_by(f64::total_cmp);
            (sorted.len() > 1 && sorted != [0.0, 1.0]).then_some((factor, xs, sorted))
        });
        // Of factors with equally many levels the first is taken, and the sample size comes first.
        let (along, xs, sorted) = numeric.rev().max_by_key(|(.., sorted)| sorted.len())?;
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

        let across = if matches!(panels.len(), 4 | 7 | 8 | 10..) {
            4
        } else {
            3
        };
        let caption = format!(
            "{BARS}{}",
            self.hidden_lines(&Vec::from_iter(panels.values()))
        );
        let mut plot = self
            .upright(self.title(), &index.factors[along].name, &caption)
            .across(across)
            .x_ticks(sorted);
        for mut scenarios in panels.into_values() {
            scenarios.sort_by(|&a, &b| x(a).total_cmp(&x(b)));
            let mut panel =
                Panel::new(index.settings(&others, scenarios[0])).horizontal("", self.target());
            for (method, name, _) in self.dodged() {
                let interval = |&at: &usize| self.interval(at, method, x(at));
                panel = panel.joined_intervals(&name, scenarios.iter().map(interval));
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
        let plot = Plot::new(self.title(), self.axis(), "")
            .series(self.results.series())
            .caption(self.caption(BARS))
            .panel(panel);
        let plot = match scenarios.len() {
            1 => plot.y_categories(self.dodged().map(|(_, name, _)| name)),
            _ => plot
                .y_categories(scenarios.iter().map(|&at| self.results.scenario_label(at)))
                .marks_per_row(self.methods.len()),
        };
        Some(if self.is_percentage() {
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
        let widest = match self.is_percentage() {
            true => Format::Percent(1).show(widest),
            false => Format::Significant(2).show(widest),
        };
        let errors = match has_bands {
            true => "Bands are 95% Monte Carlo intervals.".into(),
            false => format!("95% Monte Carlo intervals are at most ±{widest}."),
        };
        let caption = format!(
            "The grey steps show each scenario's level of each factor, from the first listed up. {errors}"
        );
        let x_label = format!("{} scenarios", scenarios.len());
        let title = format!("{}: nested-loop plot", self.title());
        self.upright(title, &x_label, &caption)
            .tracks(index.labelling.iter().map(track).collect())
            .panel(panel)
    }
}
