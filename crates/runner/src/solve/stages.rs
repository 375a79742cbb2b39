//! Takes all the searches of a study through their stages, side by side.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use survlab_core::summary::{CurvePoint, Root, SearchStatus, Solution, Solved};

use super::Unknown;
use super::goal::Goal;
use super::measuring::{
    Measurement, chosen_estimand, measurements, methods_behind, nothing_measured,
};
use super::search::{self, Search, Stage, Step};
use crate::config::grid::{factor_keys, factor_name};
use crate::execute::{Filler, Wanted};
use crate::store::Chunks;
use crate::{Error, Folder, Observer, Plan, Ranges, RunCounts, RunOptions, Shard, Study};

/// How far the stored fits take a study's searches.
pub struct SearchProgress {
    /// The study at its solved values, once every search has ended.
    pub solved: Option<Study>,
    /// For each search, whether it has ended.
    pub ended: Vec<bool>,
}

impl SearchProgress {
    /// The numbers of the shards, among `count`, that have a search left.
    pub fn unfinished_shards(&self, count: u32) -> Vec<u32> {
        let has_work = |&index: &u32| {
            let mut searches = self.ended.iter().enumerate();
            searches.any(|(search, ended)| !ended && Shard { index, count }.has(search))
        };
        (1..=count).filter(has_work).collect()
    }
}

/// Computes what `folder` lacks of the searches of `study`. A shard takes whole searches. Unless it
/// is one of several, this gives the study at its solved values, which is then run like any other.
///
/// # Errors
/// The errors of [`run`](crate::run), and [`Error::Input`] for a mistake that shows at some value.
pub fn solve(
    study: &Study,
    folder: &Folder,
    options: RunOptions,
    observer: &dyn Observer,
) -> Result<(Option<Study>, RunCounts), Error> {
    let mut filler = Filler::new(options.retry_failed, observer);
    let mut fill = |stage: &Arc<Study>, plan: &Plan, wanted| {
        filler.fill(stage, &folder.with_plan(plan.clone()), wanted)
    };
    let progress = advance(
        study,
        folder.plan(),
        folder.path(),
        options.shard,
        &mut fill,
    )?;
    Ok((progress.solved, filler.counts))
}

impl Study {
    /// Whether the study has a `[solve]` whose values are not yet found.
    pub fn is_unsolved(&self) -> bool {
        self.unknown.is_some()
    }

    /// How far the fits in `folder` take the study's searches. It computes no fit, and writes
    /// nothing.
    ///
    /// # Errors
    /// A mistake in the study, and those of the file system.
    pub fn search_progress(&self, folder: &Path) -> Result<SearchProgress, Error> {
        advance(self, &self.plan()?, folder, Shard::WHOLE, &mut |_, _, _| {
            Ok(())
        })
    }

    /// A sentence on what the study solves for, if it has a `[solve]`.
    pub fn describe_search(&self) -> Option<String> {
        let unknown = self.unknown.as_ref()?;
        let goal = &unknown.goals[0];
        let searches = unknown.scenarios.len() * unknown.goals.len() * self.methods.len();
        Some(format!(
            "Searches for `{}`: {searches}, each of up to {} replications of one method. The \
             scenarios above are at the ends of its range, and a run replaces them by those at the \
             solved values.",
            unknown.name, goal.max_replications
        ))
    }

    /// This study with other scenarios: each of `places` is a scenario's position and a value.
    fn at_values(&self, unknown: &Unknown, places: &[(usize, f64)]) -> Result<Self, Error> {
        let mut study = self.clone();
        study.scenarios = (unknown.scenarios_at(places)).map_err(|error| self.show(&error))?;
        study.unknown = None;
        Ok(study)
    }
}

/// Stores the fits that a stage wants of its study and its plan, or leaves them missing.
type Fill<'a> = dyn FnMut(&Arc<Study>, &Plan, Vec<Wanted>) -> Result<(), Error> + 'a;

/// One search, with all that it has asked for.
struct Course<'a> {
    scenario: usize,
    method: usize,
    goal: &'a Goal,
    /// The estimand that is measured, which is chosen after the scan.
    estimand: Option<String>,
    /// The values tried, in ascending order.
    probes: Vec<Probe>,
    state: State,
}

/// The replications of a search at one value.
struct Probe {
    value: f64,
    reps: Ranges,
    /// The measure of each estimand; `None` while the latest replications have not been read.
    measured: Option<Vec<Measurement>>,
}

enum State {
    Open,
    /// The search lacks fits, which another shard or a later run will compute.
    Waiting,
    Ended(SearchStatus, Option<Root>),
}

/// Takes the searches through their stages. `ends` is the plan of `study`, whose scenarios are at
/// the two ends of the range.
fn advance(
    study: &Study,
    ends: &Plan,
    folder: &Path,
    shard: Shard,
    fill: &mut Fill<'_>,
) -> Result<SearchProgress, Error> {
    let unknown = study.unknown.as_ref().expect("the study has a `[solve]`");
    let mut courses = Vec::new();
    for scenario in 0..unknown.scenarios.len() {
        for goal in &unknown.goals {
            for method in 0..study.methods.len() {
                courses.push(Course::new(
                    scenario,
                    method,
                    goal,
                    shard.has(courses.len()),
                ));
            }
        }
    }
    let (chunks, mut is_scan) = (Chunks::of(folder), true);
    while courses.iter().any(Course::is_open) {
        let mut places = Places::default();
        let mut wanted = Vec::new();
        for course in courses.iter().filter(|course| course.is_open()) {
            for probe in course
                .probes
                .iter()
                .filter(|probe| probe.measured.is_none())
            {
                let scenario = places.add(course.scenario, probe.value);
                let methods = methods_behind(ends, course.method, course.goal.measure);
                wanted.extend(methods.map(|method| (scenario, method, probe.reps.clone())));
            }
        }
        wanted.sort_by_key(|&(scenario, method, _)| (scenario, method));
        let stage = Arc::new(study.at_values(unknown, &places.all)?);
        // Measures need only the names of the estimands, so stored fits need no scenario set up.
        let mut plan = stage.uncalibrated_plan();
        let estimands = |&(scenario, _): &(usize, f64)| ends.estimands[2 * scenario].clone();
        plan.estimands = places.all.iter().map(estimands).collect();
        fill(&stage, &plan, wanted)?;

        let open = courses.par_iter_mut().filter(|course| course.is_open());
        open.try_for_each(|course| course.read(&plan, &chunks, &places))?;
        if std::mem::take(&mut is_scan) {
            choose_estimands(study, unknown, &mut courses)?;
        }
        let open = courses.iter_mut().filter(|course| course.is_open());
        open.for_each(Course::step);
    }
    let has_ended = |course: &Course<'_>| matches!(course.state, State::Ended(..));
    let is_finished = courses.iter().all(has_ended);
    Ok(SearchProgress {
        solved: (is_finished.then(|| at_solved_values(study, unknown, &courses))).transpose()?,
        ended: courses.iter().map(has_ended).collect(),
    })
}

fn choose_estimands(
    study: &Study,
    unknown: &Unknown,
    courses: &mut [Course<'_>],
) -> Result<(), Error> {
    let (stated, measure) = (unknown.estimand.as_deref(), unknown.goals[0].measure);
    let refuse = |key, message| study.show(&unknown.settings.error(key, message));
    for course in courses.iter_mut().filter(|course| course.is_open()) {
        let label = &study.methods[course.method].label;
        let chosen = chosen_estimand(&course.measured_estimands(), stated, measure, label);
        course.estimand = chosen.map_err(|message| refuse("measure", message))?;
    }
    if (courses.iter()).all(|course| course.is_open() && course.estimand.is_none()) {
        let measured = Vec::from_iter(courses.iter().flat_map(Course::measured_estimands));
        let key = stated.map_or("measure", |_| "estimand");
        return Err(refuse(key, nothing_measured(&measured, stated, measure)));
    }
    Ok(())
}

/// The study with each scenario at each of its solved values. All `courses` have ended.
fn at_solved_values(
    study: &Study,
    unknown: &Unknown,
    courses: &[Course<'_>],
) -> Result<Study, Error> {
    let (mut places, mut solutions) = (Places::default(), Vec::new());
    for own in courses.chunk_by(|a, b| a.scenario == b.scenario) {
        let (scenario, greatest) = (own[0].scenario, own[0].goal.between[1]);
        let id = &unknown.scenarios[scenario].id;
        let any_is_measured = own.iter().any(|course| course.estimand.is_some());
        let own = own.iter();
        let own = own.filter(|course| !(any_is_measured && course.lacks_the_measure()));
        let own = Vec::from_iter(own.filter_map(|course| course.solution(id)));
        let shown = |solution: &Solution| {
            let nearest = || solution.nearest().map(|(value, _)| value);
            solution.root.map(|root| root.value).or_else(nearest)
        };
        let any = own.iter().find_map(shown).unwrap_or(greatest);
        for mut solution in own {
            solution.scenario = places.add(scenario, shown(&solution).unwrap_or(any));
            solutions.push(solution);
        }
    }
    let mut solved = study.at_values(unknown, &places.all)?;
    let factors = factor_keys(&solved.scenarios, &study.family.keys);
    let factor = (factors.iter()).position(|key| factor_name(key) == unknown.name);
    solved.solved = Some(Solved {
        parameter: unknown.name.clone(),
        factor: factor.expect("what is solved for is an axis of the grid"),
        measure: unknown.goals[0].measure,
        solutions,
    });
    Ok(solved)
}

/// Numbers the pairs of a scenario's position and a value, in order of appearance.
#[derive(Default)]
struct Places {
    all: Vec<(usize, f64)>,
    numbers: HashMap<(usize, u64), usize>,
}

impl Places {
    fn add(&mut self, scenario: usize, value: f64) -> usize {
        let entry = self.numbers.entry((scenario, value.to_bits()));
        *entry.or_insert_with(|| {
            self.all.push((scenario, value));
            self.all.len() - 1
        })
    }

    fn number(&self, scenario: usize, value: f64) -> usize {
        self.numbers[&(scenario, value.to_bits())]
    }
}

impl<'a> Course<'a> {
    fn new(scenario: usize, method: usize, goal: &'a Goal, is_own: bool) -> Self {
        let mut course = Self {
            scenario,
            method,
            goal,
            estimand: None,
            probes: Vec::new(),
            state: if is_own { State::Open } else { State::Waiting },
        };
        course.ask_for(search::scan(goal));
        course
    }

    fn is_open(&self) -> bool {
        matches!(self.state, State::Open)
    }

    /// Gives each value of `stage` replications whose numbers the search has not used. A parameter
    /// of the looks leaves a replication's subjects as they are, and the errors of the measure at
    /// different values must be independent.
    fn ask_for(&mut self, stage: Stage) {
        let used = self.probes.iter().map(|probe| probe.reps.span().end);
        let mut next = used.max().unwrap_or(0);
        for (value, count) in stage {
            let at = self.probes.partition_point(|probe| probe.value < value);
            let is_tried = self.probes.get(at).is_some_and(|own| own.value == value);
            let earlier = is_tried.then(|| self.probes.remove(at).reps);
            let ranges = earlier.iter().flat_map(Ranges::ranges);
            let probe = Probe {
                value,
                reps: ranges.chain(std::iter::once(next..next + count)).collect(),
                measured: None,
            };
            self.probes.insert(at, probe);
            next += count;
        }
    }

    fn read(&mut self, plan: &Plan, chunks: &Chunks, places: &Places) -> Result<(), Error> {
        let is_wanted = |name: &str| self.estimand.as_ref().is_none_or(|own| own == name);
        let unread = self.probes.iter_mut();
        for probe in unread.filter(|probe| probe.measured.is_none()) {
            let cell = (places.number(self.scenario, probe.value), self.method);
            let measure = self.goal.measure;
            probe.measured = measurements(plan, chunks, cell, &probe.reps, measure, &is_wanted)?;
            if probe.measured.is_none() {
                self.state = State::Waiting;
            }
        }
        Ok(())
    }

    fn measured_estimands(&self) -> Vec<&str> {
        let measured = self
            .probes
            .iter()
            .flat_map(|probe| probe.measured.iter().flatten());
        let measured = measured.filter(|own| own.figure.is_some());
        measured.map(|own| own.estimand.as_str()).collect()
    }

    /// Whether the method gives no such measure, although each of its estimands has sound fits.
    fn lacks_the_measure(&self) -> bool {
        let is_sound = |probe: &Probe| {
            let mut measured = probe.measured.iter().flatten();
            measured.all(|own| u64::from(own.failed()) < probe.reps.count())
        };
        let has_estimands = |probe: &&Probe| probe.measured.iter().flatten().next().is_some();
        self.estimand.is_none() && self.probes.iter().filter(has_estimands).any(is_sound)
    }

    /// The search's estimand at `probe`. If none gave the measure, it is the one that failed most.
    fn measurement<'p>(&self, probe: &'p Probe) -> Option<&'p Measurement> {
        let mut measured = probe.measured.iter().flatten();
        match &self.estimand {
            Some(estimand) => measured.find(|own| own.estimand == *estimand),
            None => measured.max_by_key(|own| own.failed()),
        }
    }

    /// The commonest reason why a fit failed or was flagged, over all the values tried.
    fn failure_reason(&self) -> Option<String> {
        let mut counts = BTreeMap::<&String, u32>::new();
        let measured = self.probes.iter().filter_map(|own| self.measurement(own));
        for (reason, count) in measured.flat_map(|own| &own.failures) {
            *counts.entry(reason).or_default() += count;
        }
        let commonest = counts.into_iter().max_by_key(|&(_, count)| count);
        commonest.map(|(reason, _)| reason.clone())
    }

    /// The measure at each value, and whether it is a mean of zeros and ones at all of them.
    fn curve(&self) -> (Vec<CurvePoint>, bool) {
        let mut is_binary = true;
        let point = |probe: &Probe| {
            let own = self.measurement(probe);
            let measured = own.filter(|own| own.figure.is_some() && self.estimand.is_some());
            is_binary &= measured.is_none_or(|own| own.is_binary);
            CurvePoint {
                value: probe.value,
                replications: probe.reps.count() as u32,
                failed: own.map_or(0, Measurement::failed),
                figure: measured.and_then(|own| own.figure),
            }
        };
        (self.probes.iter().map(point).collect(), is_binary)
    }

    fn step(&mut self) {
        let (curve, is_binary) = self.curve();
        match Search::new(self.goal, &curve, is_binary).next() {
            Step::Try(stage) => self.ask_for(stage),
            Step::End(status, root) => self.state = State::Ended(status, root),
        }
    }

    /// The search's result, if it has ended. The position of its scenario is left to the caller.
    fn solution(&self, id: &str) -> Option<Solution> {
        let State::Ended(status, root) = self.state else {
            return None;
        };
        let (curve, is_binary) = self.curve();
        Some(Solution {
            id: id.to_owned(),
            scenario: 0,
            method: self.method,
            estimand: self.estimand.clone(),
            target: self.goal.target,
            status,
            root,
            rises_and_falls: Search::new(self.goal, &curve, is_binary).rises_and_falls(),
            failure_reason: self.failure_reason(),
            curve,
        })
    }
}
