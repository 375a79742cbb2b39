//! The table of a study's solved values, and the plot of the curves behind them.

use survlab_core::normal::Z_95;
use survlab_core::summary::{CurvePoint, Measure, SearchStatus, Solution, Solved};
use survlab_core::{distinct, stats};

use super::index::StudyIndex;
use super::notes::{counted, listed};
use crate::{Cell, Format, Interval, Panel, Plot, Table};

/// The most scenarios that the plot shows.
const MOST_PANELS: usize = 12;
/// The most searches whose ends are explained one by one under the table.
const MOST_EXPLAINED: usize = 12;
/// A curve is drawn through the pooled results of values that lie within this share of its range.
const POOLED_SPAN: f64 = 0.05;

/// The solved values, if the study has any.
pub(super) fn table(index: &StudyIndex) -> Option<Table> {
    let searches = Searches::new(index)?;
    let solutions = &searches.solved.solutions;
    let names = (searches.labelling.iter()).map(|&factor| index.factors[factor].name.as_str());
    let figures = [searches.parameter(), "lower", "upper", "replications"];
    let headings = names.chain(["target", "method", "estimand"]).chain(figures);
    let mut table = Table::new("Solved values", headings.chain(["status"]));
    table.labels = searches.labelling.len() + 2;
    let ends = solutions.iter().filter_map(|solution| solution.root);
    let ends = ends.flat_map(|root| [root.value, root.lower, root.upper]);
    let format = Format::Decimals(ends.map(decimal_places).max().unwrap_or(0));
    for solution in solutions {
        let levels = searches.labelling.iter();
        let levels = levels.map(|&factor| index.factors[factor].label(solution.scenario));
        let mut row = Vec::from_iter(levels.map(Cell::text));
        let estimand = solution.estimand.clone().unwrap_or_default();
        let estimand = index
            .study
            .layout
            .labels
            .get(&estimand)
            .unwrap_or(&estimand);
        let root = solution.root;
        row.extend([
            Cell::text(searches.target(solution)),
            Cell::text(searches.method(solution)),
            Cell::text(estimand),
            Cell::number(root.map(|root| root.value), format),
            Cell::number(root.map(|root| root.lower), format),
            Cell::number(root.map(|root| root.upper), format),
            Cell::count(solution.replications()),
            Cell::text(status(solution.status)),
        ]);
        table.push(row);
    }
    table.note(format!(
        "Each row has the value of {} at which {} reaches the target, with the lower and upper \
         limits of its 95% Monte Carlo interval. The other tables show the study at each of these values.",
        searches.parameter(),
        searches.solved.measure.label(),
    ));
    let methods = index.study.methods.iter().enumerate();
    let unsolved = methods.filter(|&(at, _)| solutions.iter().all(|own| own.method != at));
    let unsolved = Vec::from_iter(unsolved.map(|(_, method)| method.marked_label()));
    if !unsolved.is_empty() {
        table.note(format!(
            "A method that does not give this measure of the estimand has no row: {}.",
            listed(unsolved.into_iter())
        ));
    }
    let explanations = solutions.iter().filter_map(|own| searches.explanation(own));
    let explanations = Vec::from_iter(explanations);
    let more = explanations.len().saturating_sub(MOST_EXPLAINED);
    table
        .notes
        .extend(explanations.into_iter().take(MOST_EXPLAINED));
    if more > 0 {
        table.note(format!(
            "Similar remarks on {} are left out.",
            counted(more, "more row")
        ));
    }
    Some(table)
}

/// The sentence for a study in whose tables no fit failed or was flagged.
pub(super) fn no_failures(index: &StudyIndex) -> &'static str {
    let mut solutions = index.study.solved.iter().flat_map(|own| &own.solutions);
    match solutions.any(|solution| solution.failure_reason.is_some()) {
        true => "Fits failed or were flagged only during the search; see the solved values.",
        false => "No fit failed or was flagged.",
    }
}

/// The measure against the parameter, with a panel for each scenario that is `plotted`.
pub(super) fn plot(index: &StudyIndex, plotted: &[bool]) -> Option<Plot> {
    let searches = Searches::new(index)?;
    let (solved, parameter) = (searches.solved, searches.parameter());
    let measure = solved.measure.label();
    let mut scenarios = Vec::from_iter(solved.solutions.chunk_by(|a, b| a.id == b.id));
    scenarios.retain(|solutions| solutions.iter().any(|own| plotted[own.scenario]));
    let mut caption =
        "Each point is a value that the search tried, with a 95% Monte Carlo interval. \
                       Dashed lines mark the target and the solved values."
            .to_owned();
    if scenarios.len() > MOST_PANELS {
        caption += &format!(
            " These are the first {MOST_PANELS} of {} scenarios.",
            scenarios.len()
        );
    }
    let mut plot = Plot::new(format!("{measure} against {parameter}"), parameter, measure)
        .series(
            index
                .study
                .methods
                .iter()
                .map(|method| method.marked_label()),
        )
        .caption(caption);
    if solved.measure.is_percentage() {
        plot = plot.y_percent();
    }
    for solutions in scenarios.into_iter().take(MOST_PANELS) {
        let mut panel = Panel::new(index.settings(&searches.labelling, solutions[0].scenario));
        for target in distinct(solutions.iter().map(|solution| solution.target)) {
            panel = panel.horizontal("", target);
        }
        for method in distinct(solutions.iter().map(|solution| solution.method)) {
            let own = Vec::from_iter(solutions.iter().filter(|own| own.method == method));
            let (series, points) = (searches.method(own[0]), points(&own, solved));
            panel = panel.line(&series, pooled(&points));
            panel = panel.intervals(&series, points.iter().map(|(interval, _)| *interval));
            for root in own.iter().filter_map(|solution| solution.root) {
                panel = panel.vertical(&series, root.value);
            }
        }
        plot = plot.panel(panel);
    }
    Some(plot)
}

/// The searches of a study, with the factors that tell their scenarios apart.
struct Searches<'a> {
    index: &'a StudyIndex<'a>,
    solved: &'a Solved,
    labelling: Vec<usize>,
}

impl<'a> Searches<'a> {
    fn new(index: &'a StudyIndex<'a>) -> Option<Self> {
        let solved = index.study.solved.as_ref()?;
        let firsts = solved.solutions.chunk_by(|a, b| a.id == b.id);
        let firsts = Vec::from_iter(firsts.map(|solutions| solutions[0].scenario));
        let told_apart = |factors: &[usize]| {
            distinct(firsts.iter().map(|&first| index.levels(factors, first))).len()
        };
        // A factor that follows from the solved value differs within a scenario, so it is no label.
        let is_fixed = |factor: &usize| {
            let level = |own: &Solution| index.factors[*factor].levels[own.scenario];
            let mut pairs = solved.solutions.windows(2);
            pairs.all(|pair| pair[0].id != pair[1].id || level(&pair[0]) == level(&pair[1]))
        };
        let is_named = index.study.scenarios.iter().all(|own| own.name.is_some());
        let factors = (0..index.names()).filter(|&factor| factor != solved.factor);
        let mut labelling = Vec::new();
        for factor in
            (is_named.then_some(index.names()).into_iter()).chain(factors.filter(is_fixed))
        {
            if told_apart(&[&labelling[..], &[factor]].concat()) > told_apart(&labelling) {
                labelling.push(factor);
            }
        }
        Some(Self {
            index,
            solved,
            labelling,
        })
    }

    fn parameter(&self) -> &'a str {
        &self.index.factors[self.solved.factor].name
    }

    fn method(&self, solution: &Solution) -> String {
        self.index.study.methods[solution.method].marked_label()
    }

    fn target(&self, solution: &Solution) -> String {
        let places = decimal_places(solution.target);
        match self.solved.measure.is_percentage() {
            true => Format::Percent(places.saturating_sub(2)).show(solution.target),
            false => Format::Decimals(places).show(solution.target),
        }
    }

    /// Whether failed fits keep the power below its target at the upper end of the range, and are
    /// commoner there than at the lower end.
    fn is_held_down(&self, solution: &Solution) -> bool {
        let [first, .., last] = &solution.curve[..] else {
            return false;
        };
        let power = last.figure.and_then(|figure| figure.value);
        let shortfall = solution.target - power.unwrap_or(0.0);
        self.solved.measure == Measure::Power
            && (0.0..=failed_share(last)).contains(&shortfall)
            && failed_share(last) > failed_share(first)
    }

    /// A sentence on the fits that failed at the values tried, if any did.
    fn failures(&self, solution: &Solution) -> Option<String> {
        let (reason, parameter) = (solution.failure_reason.as_ref()?, self.parameter());
        let failing = Vec::from_iter(solution.curve.iter().filter(|point| point.failed > 0));
        let worst = (failing.iter()).max_by(|a, b| failed_share(a).total_cmp(&failed_share(b)))?;
        let (failed, all, value) = (worst.failed, worst.replications, worst.value);
        let worst = format!("{failed} of {all} at {parameter} = {value}");
        let extent = match failing[..] {
            [first, .., last] => format!(
                "{} of the values tried, from {parameter} = {} to {}, and most often {worst}",
                failing.len(),
                first.value,
                last.value
            ),
            _ => format!("one value tried: {worst}"),
        };
        Some(format!(
            "fits failed or were flagged at {extent}. The commonest reason is: {}.",
            reason.trim_end_matches('.')
        ))
    }

    /// What a reader must know of a search, with the name of its method and scenario.
    fn explanation(&self, solution: &Solution) -> Option<String> {
        let text = match (self.finding(solution), self.failures(solution)) {
            (Some(finding), Some(failures)) => format!("{finding} In this search, {failures}"),
            (finding, failures) => finding.or(failures)?,
        };
        let scenario = match self.index.settings(&self.labelling, solution.scenario) {
            settings if settings.is_empty() => settings,
            settings => format!(" ({settings})"),
        };
        Some(format!("For {}{scenario}, {text}", self.method(solution)))
    }

    /// What a reader must know of a search that did not simply succeed.
    fn finding(&self, solution: &Solution) -> Option<String> {
        let (parameter, target) = (self.parameter(), self.target(solution));
        let measure = self.solved.measure.label();
        let [low, high] = [solution.curve.first()?, solution.curve.last()?].map(|end| end.value);
        let range = format!("from {parameter} = {low} to {high}");
        let nearest = solution.nearest().map_or(String::new(), |(value, figure)| {
            let format = match self.solved.measure.is_percentage() {
                true => Format::Percent(1),
                false => Format::Significant(3),
            };
            let figure = format.show(figure.value.unwrap_or(f64::NAN));
            format!(" It came nearest at {parameter} = {value}, with {figure}, and the other tables use that value.")
        });
        let is_held_down = self.is_held_down(solution);
        Some(match solution.status {
            SearchStatus::Solved if is_held_down => format!(
                "{measure} is below {target} at {parameter} = {high} because fits fail, and a failed \
                 fit does not reject. The value is the first at which it crosses {target}."
            ),
            SearchStatus::Undetermined if is_held_down => format!(
                "{measure} comes close to {target}, but was not seen to cross it before it falls \
                 because fits fail.{nearest} Raise `max_replications`, or change the design so \
                 that fewer fail."
            ),
            SearchStatus::OutOfReach if is_held_down => format!(
                "{target} is out of reach {range}. Fits fail at the greater values, \
                 and a failed fit does not reject.{nearest} A wider `between` will not help; change \
                 the design so that fewer fail."
            ),
            SearchStatus::Solved if !solution.rises_and_falls => return None,
            SearchStatus::Solved => format!(
                "{measure} is not monotone {range}. It crosses {target} once among the values \
                 tried, but may do so again between them."
            ),
            SearchStatus::Imprecise => {
                "the interval is wider than the tolerance; raise `max_replications`.".into()
            }
            SearchStatus::OutOfReach if solution.rises_and_falls => format!(
                "{measure} is not monotone {range}, and reaches {target} at no value tried.{nearest} \
                 Change the design or the target."
            ),
            SearchStatus::OutOfReach => format!(
                "{target} is out of reach: {measure} stays on one side of it {range}.{nearest} \
                 Widen `between`, or change the design."
            ),
            SearchStatus::NotMonotone => format!(
                "{measure} is not monotone: it crosses {target} more than once {range}.{nearest} \
                 Narrow `between` to one crossing, which the plot shows."
            ),
            SearchStatus::Undetermined => format!(
                "{measure} is close to {target} over part of the range, but was not seen to cross it.\
                 {nearest} Widen `between`, or raise `max_replications`."
            ),
            SearchStatus::NotMeasured => {
                format!("too few fits give {measure}, at every value tried.")
            }
        })
    }
}

fn failed_share(point: &CurvePoint) -> f64 {
    f64::from(point.failed) / f64::from(point.replications)
}

fn status(status: SearchStatus) -> String {
    survlab_core::Choice::name(status).replace('_', " ")
}

/// The decimal places in the shortest text that reads back as `value`.
fn decimal_places(value: f64) -> usize {
    let text = value.to_string();
    text.split_once('.').map_or(0, |(_, places)| places.len())
}

/// The measure at each value that `solutions` tried, in ascending order, with its count of fits.
fn points(solutions: &[&Solution], solved: &Solved) -> Vec<(Interval, f64)> {
    let (least, most) = match solved.measure.is_share() {
        true => (0.0, 1.0),
        false => (f64::NEG_INFINITY, f64::INFINITY),
    };
    let curves = solutions.iter().flat_map(|solution| &solution.curve);
    let mut points = Vec::from_iter(curves.filter_map(|point| {
        let figure = point.figure?;
        let (estimate, margin) = (figure.value?, Z_95 * figure.mcse?);
        let interval = Interval {
            at: point.value,
            estimate,
            lower: (estimate - margin).max(least),
            upper: (estimate + margin).min(most),
        };
        Some((interval, figure.n_used as f64))
    }));
    points.sort_by(|a, b| a.0.at.total_cmp(&b.0.at));
    points
}

/// The weighted mean of each cluster of `points`. A line through the points themselves would zigzag
/// near the root, where they are closer than their errors.
fn pooled(points: &[(Interval, f64)]) -> Vec<(f64, f64)> {
    let (first, last) = stats::range(&Vec::from_iter(points.iter().map(|point| point.0.at)));
    let (mut rest, mut means) = (points, Vec::new());
    while let Some((start, _)) = rest.first() {
        let reach = POOLED_SPAN * (last - first).min(4.0 * start.at.abs());
        let cluster;
        (cluster, rest) = rest.split_at(rest.partition_point(|own| own.0.at <= start.at + reach));
        let mean = |part: fn(&Interval) -> f64| {
            let total: f64 = cluster.iter().map(|(own, fits)| part(own) * fits).sum();
            total / cluster.iter().map(|(_, fits)| fits).sum::<f64>()
        };
        means.push((mean(|own| own.at), mean(|own| own.estimate)));
    }
    means
}
