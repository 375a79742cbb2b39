//! Plots of the replications themselves, from their digests.

use std::collections::HashSet;

use survlab_core::normal::Z_95;
use survlab_core::stats::range;
use survlab_core::summary::{Measure, Performance};

use super::Results;
use crate::{Format, Interval, Panel, Plot};

const MOST_BOX_PANELS: usize = 12;
const MOST_ZIP_PANELS: usize = 16;

/// Panels get axes of their own if one would fill less of a shared axis than this.
const LEAST_FILLED: f64 = 0.2;

const COVERS: &str = "covers the truth";
const MISSES: &str = "misses the truth";
const COVERAGE: &str = "95% Monte Carlo interval of the coverage";

/// Box plots of the estimates, in a panel for each scenario.
pub(super) fn distributions(results: &Results) -> Option<Plot> {
    let example = results.all().find(|p| p.digest.quantiles.is_some())?;
    // A digest is centred on its truth. Unless all have one, the axis is of the estimates.
    let is_centred = |p: &Performance| p.figure(Measure::Bias).is_some();
    let mut drawn = results.all().filter(|p| p.digest.quantiles.is_some());
    let has_truth = drawn.all(is_centred);
    let quantiles = |p: &Performance| {
        let shift = match is_centred(p) && !has_truth {
            true => p.truth?,
            false => 0.0,
        };
        Some(p.digest.quantiles?.map(|quantile| quantile + shift))
    };
    let quantity = match example.figures.first().map(|figure| figure.measure) {
        Some(score) if score.is_score() => score.label(),
        _ if has_truth => "Estimate − truth",
        _ if example.is_test => "Test statistic",
        _ => "Estimate",
    };
    let (scenarios, which) = spaced(&results.scenarios, MOST_BOX_PANELS);
    let line = match results.all().any(is_centred) {
        true => " The dashed line is the truth.",
        false => "",
    };
    let caption = format!(
        "Boxes hold the middle half of the replications and whiskers the middle 95%; the marker \
         is the median.{line}{which}"
    );
    let mut plot = Plot::new(
        format!("Distribution over the replications: {}", results.name()),
        quantity,
        "",
    )
    .series(results.series())
    .y_categories(results.methods.iter().map(|&m| results.method_label(m)))
    .across(if scenarios.len() % 4 == 0 { 4 } else { 3 })
    .caption(results.caption(&caption));
    if example.figure(Measure::Pcd).is_some() {
        plot = plot.x_percent();
    }
    for scenario in scenarios {
        let mut panel = Panel::new(results.scenario_label(scenario));
        let mut methods = results.methods.iter();
        let truth = methods.find_map(|&method| results.get(scenario, method)?.truth);
        if let Some(truth) = has_truth.then_some(0.0).or(truth) {
            panel = panel.vertical("", truth);
        }
        for (row, &method) in results.methods.iter().enumerate() {
            if let Some(quantiles) = results.get(scenario, method).and_then(quantiles) {
                panel = panel.box_plot(&results.method_label(method), row as f64, quantiles);
            }
        }
        plot = plot.panel(panel);
    }
    Some(plot)
}

/// The zip plot of Morris, White and Crowther: intervals ranked by how far they are from holding
/// the truth, in a panel for each scenario and method.
pub(super) fn zip(results: &Results) -> Option<Plot> {
    let with_intervals = |scenario: usize, method: usize| {
        let performance = results.get(scenario, method);
        performance.filter(|p| !p.digest.intervals.is_empty())
    };
    let mut methods = results.methods.clone();
    let mut scenarios = results.scenarios.clone();
    methods.retain(|&m| scenarios.iter().any(|&s| with_intervals(s, m).is_some()));
    scenarios.retain(|&s| methods.iter().any(|&m| with_intervals(s, m).is_some()));
    // Scenarios that differ only in what all these methods ignore would repeat one another.
    let index = results.index;
    let mut factors = index.labelling.clone();
    factors.retain(|&factor| !methods.iter().all(|&method| index.ignores(method, factor)));
    let mut seen = HashSet::new();
    scenarios.retain(|&scenario| seen.insert(index.levels(&factors, scenario)));
    let most = MOST_ZIP_PANELS.checked_div(methods.len())?.max(1);
    let (scenarios, which) = spaced(&scenarios, most);

    let mut caption = format!(
        "Up to 100 intervals at evenly spaced ranks, ranked upwards by their distance from the \
         truth. The colour changes at the coverage, which should be at the dashed 95% line.{which}"
    );
    let title = format!("Zip plot of the 95% intervals for {}", results.name());
    let mut plot = Plot::new(title, "Interval − truth", "Centile")
        .series([COVERS, MISSES, COVERAGE])
        .y_range(0.0, 1.0)
        .y_percent()
        .across(match methods.len() {
            count @ (3 | 5) => count,
            6 => 3,
            _ => 4,
        });
    let (mut ends, mut narrowest) = (Vec::new(), f64::INFINITY);
    for &scenario in &scenarios {
        for &method in &methods {
            let label = results.method_label(method);
            let performance = with_intervals(scenario, method);
            let coverage = performance.and_then(|p| p.figure(Measure::Coverage)?.value);
            let coverage = Format::Percent(1).show(coverage.unwrap_or(f64::NAN));
            let settings = index.settings(&factors, scenario);
            let mut panel = Panel::new(format!("{label}: {coverage}\n{settings}"));
            if let Some(performance) = performance {
                panel = zip_panel(panel, performance);
                let all = performance.digest.intervals.iter().flatten();
                let finite = all.map(|&end| f64::from(end)).filter(|end| end.is_finite());
                let (from, to) = range(&Vec::from_iter(finite.chain([0.0])));
                narrowest = narrowest.min(to - from);
                ends.extend([from, to]);
            }
            plot = plot.panel(panel);
        }
    }
    let (from, to) = range(&ends);
    if narrowest < LEAST_FILLED * (to - from) {
        caption += " Each panel has an axis of its own.";
        plot = plot.own_x();
    }
    Some(plot.caption(results.caption(&caption)))
}

fn zip_panel(mut panel: Panel, performance: &Performance) -> Panel {
    let ends = &performance.digest.intervals;
    let ranked = ends.iter().enumerate();
    let intervals = ranked.map(|(rank, &[lower, upper])| Interval {
        at: (rank as f64 + 0.5) / ends.len() as f64,
        estimate: f64::NAN,
        lower: lower.into(),
        upper: upper.into(),
    });
    let (covering, missing): (Vec<_>, Vec<_>) =
        intervals.partition(|it| it.lower <= 0.0 && 0.0 <= it.upper);
    let coverage = performance.figure(Measure::Coverage);
    if let Some((value, mcse)) = coverage.and_then(|f| f.value.zip(f.mcse)) {
        let edge = |x| (x, value - Z_95 * mcse, (value + Z_95 * mcse).min(1.0));
        panel = panel.band(COVERAGE, [f64::NEG_INFINITY, f64::INFINITY].map(edge));
    }
    panel
        .horizontal_intervals(COVERS, covering)
        .horizontal_intervals(MISSES, missing)
        .vertical("", 0.0)
        .horizontal("", 0.95)
}

/// At most `most` scenarios from the first to the last, and a sentence if any is left out.
fn spaced(scenarios: &[usize], most: usize) -> (Vec<usize>, String) {
    let count = scenarios.len();
    if count <= most {
        return (scenarios.to_vec(), String::new());
    }
    let chosen = (0..most).map(|at| scenarios[at * (count - 1) / (most - 1).max(1)]);
    let which =
        format!(" Shown: {most} of the {count} scenarios, evenly spaced through the study.");
    (chosen.collect(), which)
}
