//! A group-sequential trial as its protocol shows it: a table by look, and a figure of the bounds.

use survlab_core::normal::Z_95;
use survlab_core::summary::{LookMeasure, LookSummary};
use survlab_core::{Alternative, Choice};

use super::index::StudyIndex;
use crate::{Cell, Format, Interval, Panel, Plot, Table};

/// The figure has a panel for each of this many pairs of a scenario and a method.
const MOST_PANELS: usize = 12;

/// Each scenario's position with the looks of one method, for every method that has bounds. If the
/// study solves for something, a method that has solved values is shown only at those.
fn designs<'a>(index: &StudyIndex<'a>) -> impl Iterator<Item = (usize, &'a [LookSummary])> {
    let scenarios = index.study.scenarios.iter().enumerate();
    let solved = index.study.solved.as_ref();
    scenarios.flat_map(move |(position, scenario)| {
        // A family of hypotheses has no looks of its own, so all methods are shown at its value.
        let is_shown = move |looks: &&[LookSummary]| {
            let lacks_looks = |method| scenario.looks.iter().all(|look| look.method != method);
            solved.is_none_or(|solved| {
                let mut here = solved
                    .solutions
                    .iter()
                    .filter(|own| own.scenario == position);
                let is_searched =
                    (solved.solutions.iter()).any(|own| own.method == looks[0].method);
                !is_searched
                    || here.any(|own| own.method == looks[0].method || lacks_looks(own.method))
            })
        };
        let methods = scenario.looks.chunk_by(|a, b| a.method == b.method);
        methods.filter(is_shown).map(move |looks| (position, looks))
    })
}

/// A column's heading, and the format of its numbers.
fn column(measure: LookMeasure) -> (&'static str, Format) {
    use LookMeasure::*;
    match measure {
        Events => ("Events", Format::Decimals(1)),
        Date => ("Date", Format::Significant(3)),
        Patients => ("Patients", Format::Decimals(1)),
        EfficacyZ => ("Efficacy z", Format::Decimals(4)),
        EfficacyP => ("Efficacy p", Format::Significant(3)),
        FutilityZ => ("Futility z", Format::Decimals(4)),
        FutilityP => ("Futility p", Format::Significant(3)),
        CumulativeAlpha => ("Cumulative alpha", Format::Decimals(5)),
        StopEfficacy => ("Efficacy stop", Format::Percent(1)),
        StopFutility => ("Futility stop", Format::Percent(1)),
        CumulativePower => ("Cumulative power", Format::Percent(1)),
    }
}

/// A row for each look of each method that has bounds; none if no method has.
pub(super) fn table(index: &StudyIndex) -> Table {
    let looks = || designs(index).flat_map(|(_, looks)| looks);
    let figures = |measure| looks().filter_map(move |look| look.figure(measure));
    let mut measures = LookMeasure::ALL.to_vec();
    measures.retain(|&measure| figures(measure).next().is_some());
    let format = |&measure: &LookMeasure| match column(measure).1 {
        Format::Decimals(1) if figures(measure).all(|figure| figure.value.fract() == 0.0) => {
            Format::Decimals(0)
        }
        format => format,
    };
    let formats = Vec::from_iter(measures.iter().map(format));

    let factors = || index.labelling.iter().map(|&factor| &index.factors[factor]);
    let labels = factors().map(|factor| factor.name.as_str());
    let headings = measures.iter().map(|&measure| column(measure).0);
    let mut table = Table::new("Looks", labels.chain(["method", "look"]).chain(headings));
    table.labels = index.labelling.len() + 2;
    for (scenario, looks) in designs(index) {
        for look in looks {
            let labels = factors().map(|factor| factor.label(scenario).to_owned());
            let method = index.study.methods[look.method].marked_label();
            let labels = labels.chain([method, look.look.to_string()]);
            let cell = |(&measure, &format): (&LookMeasure, &Format)| match look.figure(measure) {
                Some(figure) => Cell::figure(figure.value, figure.mcse, format),
                None => Cell::Empty,
            };
            table.push(
                labels
                    .map(Cell::Text)
                    .chain(measures.iter().zip(&formats).map(cell)),
            );
        }
    }
    table.note(format!(
        "Events, dates and patients are means over the samples, whether or not the trial has \
         stopped. Events are counted in the outcome that the method analyses. {}",
        sides(index)
    ));
    let mut bounds = figures(LookMeasure::EfficacyZ).chain(figures(LookMeasure::FutilityZ));
    if bounds.any(|figure| figure.mcse.is_some()) {
        table.note(
            "Some bounds vary between samples, since each is set from the information at its look. \
             Bounds and cumulative alpha are medians. A cell is empty if most samples have no bound at that look.",
        );
    }
    if measures.contains(&LookMeasure::CumulativeAlpha) {
        table.note(
            "Cumulative alpha is the type I error by large-sample theory, with non-binding futility \
             bounds ignored. The chances of stopping are simulated, and obey all the bounds.",
        );
    }
    table
}

fn sides(index: &StudyIndex) -> &'static str {
    match index.study.alternative() {
        Alternative::TwoSided => "Bounds apply to |z|, and nominal p-values are two-sided.",
        _ => "A positive z favours the alternative, and nominal p-values are one-sided.",
    }
}

/// The bounds of each method against its events, if any method has bounds.
pub(super) fn bounds(index: &StudyIndex, plotted: &[bool]) -> Option<Plot> {
    let designs = || designs(index).filter(|&(scenario, _)| plotted[scenario]);
    let count = designs().count();
    let mut caption = format!(
        "Bounds are medians over the samples, and events are means. {}",
        sides(index)
    );
    if count > MOST_PANELS {
        caption += &format!(" These are the first {MOST_PANELS} of {count} designs.");
    }
    let panel = |(scenario, looks): (usize, &[LookSummary])| {
        let method = index.study.methods[looks[0].method].marked_label();
        let settings = index.settings(&index.labelling, scenario);
        let mut panel = Panel::new(format!("{method}\n{settings}").trim_end()).horizontal("", 0.0);
        for (series, bound) in [
            ("efficacy", LookMeasure::EfficacyZ),
            ("futility", LookMeasure::FutilityZ),
        ] {
            let points = looks.iter().filter_map(|look| {
                Some((
                    look.figure(LookMeasure::Events)?.value,
                    look.figure(bound)?.value,
                ))
            });
            let markers = points.clone().map(|(at, estimate)| Interval {
                at,
                estimate,
                lower: f64::NAN,
                upper: f64::NAN,
            });
            panel = panel.line(series, points).intervals(series, markers);
        }
        panel
    };
    let plot = Plot::new("Stopping bounds", "Events", "Bound for the z statistic")
        .own_x()
        .caption(caption);
    let panels = designs().take(MOST_PANELS).map(panel);
    (count > 0).then(|| panels.fold(plot, Plot::panel))
}

/// Each method's chance of having stopped for efficacy by each look, in a panel for each scenario.
pub(super) fn stopping(index: &StudyIndex, plotted: &[bool]) -> Option<Plot> {
    let designs = Vec::from_iter(designs(index).filter(|&(scenario, _)| plotted[scenario]));
    let scenarios = Vec::from_iter(designs.chunk_by(|a, b| a.0 == b.0));
    let point = |look: &LookSummary| {
        let chance = look.figure(LookMeasure::CumulativePower)?;
        let margin = Z_95 * chance.mcse.unwrap_or(0.0);
        Some(Interval {
            at: look.figure(LookMeasure::Events)?.value,
            estimate: chance.value,
            lower: (chance.value - margin).max(0.0),
            upper: (chance.value + margin).min(1.0),
        })
    };
    designs.iter().flat_map(|own| own.1).find_map(point)?;
    let mut caption = "Each point is a look, at its mean number of events. Bars are 95% Monte \
                       Carlo intervals."
        .to_owned();
    if scenarios.len() > MOST_PANELS {
        let count = scenarios.len();
        caption += &format!(" These are the first {MOST_PANELS} of {count} scenarios.");
    }
    let panel = |designs: &&[(usize, &[LookSummary])]| {
        let mut panel = Panel::new(index.settings(&index.labelling, designs[0].0));
        for (_, looks) in *designs {
            let method = index.study.methods[looks[0].method].marked_label();
            panel = panel.joined_intervals(&method, looks.iter().filter_map(point));
        }
        panel
    };
    let title = "Chance of having stopped for efficacy, by look";
    let plot = Plot::new(title, "Events", "Cumulative chance of stopping")
        .series(index.study.methods.iter().map(|own| own.marked_label()))
        .y_percent()
        .caption(caption);
    let panels = scenarios.iter().take(MOST_PANELS).map(panel);
    Some(panels.fold(plot, Plot::panel))
}
