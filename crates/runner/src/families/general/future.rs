//! Which of a design's variables are not yet known at a look, and how a look can cut them.
//!
//! The formulas show which variables are times since entry, and any column computed from one may reveal
//! later follow-up. A variable counts as such a time if it is drawn from a hazard, or if the formulas
//! compare it with such a time or take the minimum of the two. Among the variables on which `time` does not
//! depend, so does one that is capped by `pmin`, and a lifetime such as `exponential(…)` that is compared
//! or depends on `treatment`.
//!
//! Whether censoring a column at the look hides the future is found by experiment: the times that lie
//! beyond the look are moved, and the censored columns must stay as they were.

use std::collections::HashSet;

use survlab_core::formula::Formula;
use survlab_core::sample::may_flag_censoring;
use survlab_core::{Frame, stats};
use survlab_generate::{
    Design, ENTRY, Intervention, Population, Recipe, Source, TIME, Term, Variable,
};

const ROWS: usize = 1024;
/// Censoring is tried at these quantiles of the subjects' follow-up.
const FOLLOW_UP: [f64; 3] = [0.1, 0.5, 0.9];
/// The largest number of times that are each moved in turn to just after the look.
const MOST_MOVED: usize = 20;
/// The distributions that are nearly always those of a time.
const LIFETIMES: [&str; 5] = [
    "exponential",
    "weibull",
    "gompertz",
    "loglogistic",
    "piecewise",
];
/// The distributions that describe a measurement as often as a time.
const SKEWED: [&str; 2] = ["lognormal", "gamma"];
const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];
const LEAST: [&str; 2] = ["pmin", "min"];

/// What a look must do beside cutting the columns that the study names.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Future {
    /// Further pairs of a time and its status.
    pub outcomes: Vec<(String, String)>,
    /// The columns that show the future however they are cut.
    pub uncut: Vec<String>,
}

impl Future {
    /// Finds what a look must do to the `observed` columns of `design`, beside censoring the `named` pairs
    /// of a time and a status. The columns of `baseline` are known at entry, and `tried` is a sample of all
    /// columns.
    pub fn of(
        design: &Design,
        tried: &Frame,
        observed: &[String],
        named: &[(String, String)],
        baseline: &[String],
    ) -> Self {
        let graph = Graph::new(design.variables(), tried, baseline);
        let is_named = |name: &str| {
            named
                .iter()
                .any(|(time, status)| time == name || status == name)
        };
        let times = graph.times(named.iter().map(|(time, _)| time.as_str()), tried);
        let moved = Vec::from_iter(graph.variables.iter().filter(|it| {
            times.contains(&*it.name) && !graph.known.contains(&*it.name) && !graph.only_selects(it)
        }));
        let sources = moved.iter().map(|variable| variable.name.as_str());
        let later = graph.descendants(sources.chain(tried.names().filter(|name| is_named(name))));
        let suspects = observed.iter().map(String::as_str);
        let suspects =
            Vec::from_iter(suspects.filter(|name| later.contains(*name) && !is_named(name)));

        let (candidates, statuses): (Vec<&str>, Vec<&str>) =
            suspects.iter().partition(|name| times.contains(**name));
        let looks = match statuses.is_empty() {
            true => Vec::new(),
            false => TriedLook::all(design, &moved, named),
        };
        let candidates = Vec::from_iter(
            named
                .iter()
                .map(|(time, _)| time.as_str())
                .chain(candidates),
        );
        let mut outcomes = Vec::new();
        // A cut sets a status to 0, which in a flag of censoring would make an event.
        for status in statuses
            .into_iter()
            .filter(|name| !looks.is_empty() && !may_flag_censoring(name))
        {
            let cuts = |time: &&&str| looks.iter().all(|look| look.cuts(time, status));
            outcomes.extend(
                candidates
                    .iter()
                    .filter(cuts)
                    .map(|&time| (time.to_owned(), status.to_owned())),
            );
        }
        let is_cut = |name: &str| {
            outcomes
                .iter()
                .any(|(time, status)| time == name || status == name)
        };
        Self {
            uncut: suspects
                .into_iter()
                .filter(|name| !is_cut(name))
                .map(String::from)
                .collect(),
            outcomes,
        }
    }
}

/// The variables of `design` that are not known at entry, when `counter` counts recurrent events.
/// No look cuts them, since each is repeated on all of a subject's rows.
pub(super) fn unknown_at_entry(
    design: &Design,
    tried: &Frame,
    counter: &str,
    baseline: &[String],
) -> HashSet<String> {
    let graph = Graph::new(design.variables(), tried, baseline);
    let times = graph.times([counter].into_iter(), tried);
    graph.descendants(times.iter().map(String::as_str).chain([counter]))
}

/// A design's variables, with what their formulas show.
struct Graph<'a> {
    variables: &'a [Variable],
    /// Every column, with no rows.
    columns: Frame,
    /// The variables that are known at entry whatever they look like.
    known: HashSet<&'a str>,
}

impl<'a> Graph<'a> {
    fn new(variables: &'a [Variable], tried: &Frame, baseline: &'a [String]) -> Self {
        let stated = baseline.iter().map(String::as_str).chain([ENTRY]);
        let mut graph = Self {
            variables,
            columns: tried.select(&[]),
            known: HashSet::new(),
        };
        graph.known = graph.ancestors(stated);
        for variable in variables {
            let is_known =
                |name: &str| graph.known.contains(name) || ["row", "treatment"].contains(&name);
            if graph.deterministic(variable).is_some() && variable.uses().all(is_known) {
                graph.known.insert(&variable.name);
            }
        }
        graph
    }

    /// The formula of a variable that draws nothing.
    fn deterministic<'v>(&self, variable: &'v Variable) -> Option<&'v Formula> {
        let mut formula = formula(variable)?.clone();
        formula.substitute("row", 1.0);
        formula
            .evaluate(&self.columns)
            .ok()
            .and(self::formula(variable))
    }

    /// Whether `variable` only selects among other times, as a minimum does, so that it moves with them.
    fn only_selects(&self, variable: &Variable) -> bool {
        self.deterministic(variable)
            .is_some_and(|formula| operands(formula).1)
    }

    /// `names`, and all that they are drawn from.
    fn ancestors(&self, names: impl Iterator<Item = &'a str>) -> HashSet<&'a str> {
        let mut found = HashSet::from_iter(names);
        for variable in self.variables.iter().rev() {
            if found.contains(&*variable.name) {
                found.extend(variable.uses());
            }
        }
        found
    }

    /// `names`, and all the columns that are drawn from them.
    fn descendants<'n>(&self, names: impl Iterator<Item = &'n str>) -> HashSet<String> {
        let mut found = HashSet::from_iter(names.map(String::from));
        for variable in self
            .variables
            .iter()
            .filter(|it| !self.known.contains(&*it.name))
        {
            if variable.uses().any(|name| found.contains(name)) {
                found.extend(variable.columns());
            }
        }
        found
    }

    /// The times since entry: the `named` ones, those drawn from a hazard, and those that the
    /// formulas treat as such.
    fn times(
        &self,
        named: impl Iterator<Item = &'a str> + Clone,
        tried: &Frame,
    ) -> HashSet<String> {
        let mut times = HashSet::from_iter(named.clone().map(String::from));
        let (mut compared, mut capped) = (Vec::new(), Vec::new());
        for variable in self.variables {
            let limits: Vec<&Term> = match &variable.recipe {
                Recipe::Hazard(_) | Recipe::Recurrence(_) => {
                    let with_time = [&COMPARISONS[..], &LEAST, &["pmax", "max", "-"]].concat();
                    let groups = side_by_side(variable, &with_time).into_iter();
                    times.extend(
                        groups
                            .filter(|names| names.iter().any(|name| name == TIME))
                            .flatten(),
                    );
                    variable.limits()
                }
                Recipe::Effects(effects) => effects.late.iter().map(|late| &late.from).collect(),
                _ => {
                    compared.extend(side_by_side(variable, &COMPARISONS));
                    capped.extend(side_by_side(variable, &LEAST));
                    continue;
                }
            };
            times.extend(limits.iter().flat_map(|term| operands(&term.formula).0));
            times.insert(variable.name.clone());
        }
        // What the outcome is drawn from is a covariate, unless it is shown to be a time.
        let covariates = self.ancestors(named);
        for variable in self
            .variables
            .iter()
            .filter(|it| !covariates.contains(&*it.name))
        {
            let name = &variable.name;
            let calls = |functions: &[&str]| {
                formula(variable).is_some_and(|it| it.calls(functions).next().is_some())
            };
            let is_among =
                |groups: &[Vec<String>]| groups.iter().flatten().any(|other| other == name);
            let is_positive = tried
                .numbers(name)
                .is_some_and(|values| stats::range(values).0 > 0.0);
            let follows_treatment = variable.uses().any(|used| used == "treatment");
            if is_positive && (calls(&LEAST) || is_among(&capped))
                || calls(&LIFETIMES) && is_among(&compared)
                || (calls(&LIFETIMES) || calls(&SKEWED)) && follows_treatment
            {
                times.insert(name.clone());
            }
        }
        self.spread(&mut times, &[compared, capped].concat());
        times
    }

    /// Adds what `times` are chosen among or `compared` with, and what is chosen among them.
    fn spread(&self, times: &mut HashSet<String>, compared: &[Vec<String>]) {
        let own = |variable: &'a Variable| Some((&variable.name, operands(formula(variable)?)));
        let formulas = Vec::from_iter(self.variables.iter().filter_map(own));
        let mut count = 0;
        while std::mem::replace(&mut count, times.len()) < times.len() {
            for (name, (operands, _)) in formulas.iter().rev() {
                if times.contains(*name) {
                    times.extend(operands.iter().cloned());
                }
            }
            for (name, (operands, selects)) in &formulas {
                if operands.iter().any(|it| times.contains(it))
                    && (*selects || is_least(self, name))
                {
                    times.insert((*name).clone());
                }
            }
            for names in compared {
                if names.iter().any(|name| times.contains(name)) {
                    times.extend(names.iter().cloned());
                }
            }
            times.retain(|name| !self.known.contains(name.as_str()));
        }
    }
}

/// For each call of one of `functions` in a variable's formulas, the variables that are its arguments.
fn side_by_side(variable: &Variable, functions: &[&str]) -> Vec<Vec<String>> {
    let calls = variable
        .terms()
        .into_iter()
        .flat_map(|term| term.formula.calls(functions));
    let names = |arguments: Vec<Formula>| {
        let plain = arguments
            .iter()
            .map(operands)
            .filter(|(_, selects)| *selects);
        plain.flat_map(|(names, _)| names).collect()
    };
    calls.map(names).collect()
}

/// Whether the variable `name` takes the least of some values.
fn is_least(graph: &Graph<'_>, name: &str) -> bool {
    let variable = graph
        .variables
        .iter()
        .find(|variable| variable.name == name);
    let outermost = variable.and_then(formula).and_then(Formula::call);
    outermost.is_some_and(|(function, _)| LEAST.contains(&function))
}

fn formula(variable: &Variable) -> Option<&Formula> {
    match &variable.recipe {
        Recipe::Formula(term) => Some(&term.formula),
        _ => None,
    }
}

/// The variables that are times if `formula` is one, and whether it only chooses among them and
/// constants, perhaps with rounding or another unit.
fn operands(formula: &Formula) -> (Vec<String>, bool) {
    let is_constant = |formula: &Formula| formula.evaluate(&Frame::new(0)).is_ok();
    let Some((function, mut arguments)) = formula.call().filter(|_| !is_constant(formula)) else {
        return (formula.names().map(String::from).collect(), true);
    };
    match function {
        "pmin" | "min" | "pmax" | "max" | "+" => {}
        "ifelse" if !arguments.is_empty() => drop(arguments.remove(0)),
        "round" | "ceiling" | "floor" => arguments.truncate(1),
        "*" | "/" if arguments.iter().any(is_constant) => {}
        // A limit such as `36 - entry` is no draw, so it need not move.
        "-" if arguments.last().is_some_and(|it| it.uses(ENTRY)) => return (Vec::new(), true),
        _ => return (Vec::new(), false),
    }
    let (names, selects): (Vec<_>, Vec<bool>) = arguments.iter().map(operands).unzip();
    (names.concat(), function != "+" && !selects.contains(&false))
}

/// A trial look at one follow-up time, with copies of the subjects that differ only after that time.
struct TriedLook {
    follow_up: f64,
    actual: Frame,
    /// Each altered copy of the subjects, and for each subject whether the named outcomes are unchanged.
    worlds: Vec<(Frame, Vec<bool>)>,
}

impl TriedLook {
    fn all(design: &Design, moved: &[&Variable], named: &[(String, String)]) -> Vec<Self> {
        let draw = |set: &Intervention| {
            Some(
                design
                    .population(&mut Source::lattice(), ROWS, set)
                    .ok()?
                    .frame,
            )
        };
        let Some(actual) = draw(&Intervention::default()) else {
            return Vec::new();
        };
        let mut times = actual.numbers(&named[0].0).unwrap_or_default().to_vec();
        times.retain(|time| time.is_finite() && *time > 0.0);
        let far = 100.0 * stats::range(&times).1;
        let look = |share: f64| {
            // It must not fall on a time that many have, as the end of a study is.
            let follow_up = stats::quantile(&mut times, share) * (1.0 - 1e-3);
            // In each world one time comes soon after the look, or first among those far ahead.
            let world = |(first, soon): (usize, bool)| {
                let moving = |(at, variable): (usize, &&Variable)| {
                    let name = &variable.name;
                    let later = match (at == first, soon) {
                        (true, true) => follow_up * (1.0 + 1e-4),
                        (true, false) => far,
                        _ => far * (2 + at) as f64,
                    };
                    let text = format!("ifelse(`{name}` > {follow_up}, {later}, `{name}`)");
                    Some((name.clone(), Term::parse(&variable.key, &text).ok()?))
                };
                let world = draw(&Intervention(
                    moved.iter().enumerate().filter_map(moving).collect(),
                ))?;
                let is_same = |row: usize| {
                    let mut pairs = named.iter();
                    pairs.all(|(time, status)| {
                        agree([&actual, &world], (time, status), follow_up, row)
                    })
                };
                let is_same = (0..world.rows()).map(is_same).collect();
                Some((world, is_same))
            };
            let soon = (0..moved.len().min(MOST_MOVED)).map(|first| (first, true));
            Self {
                worlds: soon.chain([(0, false)]).filter_map(world).collect(),
                actual: actual.clone(),
                follow_up,
            }
        };
        FOLLOW_UP.map(look).into()
    }

    /// Whether censoring `time` and its `status` at the look hides the future, and nothing that is known.
    fn cuts(&self, time: &str, status: &str) -> bool {
        let Some((times, statuses)) = self.actual.numbers(time).zip(self.actual.numbers(status))
        else {
            return false;
        };
        let is_cut = |row: usize| {
            let mut worlds = self
                .worlds
                .iter()
                .filter(|(_, is_same)| is_same[row])
                .map(|it| &it.0);
            let hides_future = (worlds.clone())
                .all(|world| agree([&self.actual, world], (time, status), self.follow_up, row));
            let is_erased = times[row] > self.follow_up && statuses[row] != 0.0;
            let may_differ = |world: &Frame| {
                world
                    .numbers(status)
                    .is_some_and(|it| it[row] != statuses[row])
            };
            hides_future && (!is_erased || worlds.any(may_differ))
        };
        let is_code = |status: &f64| status.is_nan() || status.fract() == 0.0;
        !self.worlds.is_empty() && statuses.iter().all(is_code) && (0..times.len()).all(is_cut)
    }
}

/// Whether a subject's time and status are the same in two worlds, once censored at `follow_up`.
fn agree(worlds: [&Frame; 2], (time, status): (&str, &str), follow_up: f64, row: usize) -> bool {
    let [first, second] = worlds.map(|world| {
        let value = |name: &str| world.numbers(name).map_or(f64::NAN, |column| column[row]);
        match value(time) > follow_up {
            true => [follow_up, 0.0],
            false => [value(time), value(status)],
        }
    });
    // A time from a hazard is found to about seven digits.
    let is_same = |(a, b): (&f64, f64)| a.is_nan() && b.is_nan() || (a - b).abs() <= 1e-5 * a.abs();
    first.iter().zip(second).all(is_same)
}
