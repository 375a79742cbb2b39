//! Numbers the levels of everything that a table or a plot can be arranged by.

use std::collections::{HashMap, HashSet};

use survlab_core::summary::{LookSummary, Measure, Performance, StudySummary, View};

/// Unnamed scenarios are labelled by all their factors, up to this many.
const MOST_LABELS: usize = 4;

/// What is shown unless the layout chooses.
const USUAL_MEASURES: [Measure; 14] = [
    Measure::Mean,
    Measure::Bias,
    Measure::Sd,
    Measure::Se,
    Measure::Mse,
    Measure::Coverage,
    Measure::Power,
    Measure::Eff,
    Measure::Pcd,
    Measure::PcdFresh,
    Measure::Regret,
    Measure::Concordance,
    Measure::Brier,
    Measure::CalibrationSlope,
];

/// One way in which scenarios differ: their names, or a factor.
#[derive(Debug)]
pub(super) struct Factor {
    pub(super) name: String,
    /// The levels, in order of appearance.
    pub(super) labels: Vec<String>,
    /// The position in `labels` of each scenario's level.
    pub(super) levels: Vec<usize>,
}

impl Factor {
    fn new(name: &str, levels: impl Iterator<Item = String>) -> Self {
        let (mut labels, mut positions) = (Vec::new(), HashMap::new());
        let position = |label: String| {
            *positions.entry(label).or_insert_with_key(|label| {
                labels.push(label.clone());
                labels.len() - 1
            })
        };
        let levels = levels.map(position).collect();
        Self {
            name: name.to_owned(),
            labels,
            levels,
        }
    }

    pub(super) fn label(&self, scenario: usize) -> &str {
        &self.labels[self.levels[scenario]]
    }

    /// A level that stands alone, as in `n = 500`.
    pub(super) fn setting(&self, level: usize) -> String {
        match (self.name.as_str(), self.labels[level].as_str()) {
            ("scenario", label) => label.to_owned(),
            (name, "") => format!("{name} not set"),
            (name, label) => format!("{name} = {label}"),
        }
    }
}

/// How one method did on one estimand in one scenario, with the positions of the three.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry<'a> {
    pub(super) scenario: usize,
    pub(super) estimand: usize,
    pub(super) performance: &'a Performance,
}

/// A study, indexed.
#[derive(Debug)]
pub(super) struct StudyIndex<'a> {
    pub(super) study: &'a StudySummary,
    /// The study's factors, then the scenarios' names, then their ids.
    pub(super) factors: Vec<Factor>,
    /// The factors that label a scenario.
    pub(super) labelling: Vec<usize>,
    /// The estimands: first those that the layout shows, in its order.
    pub(super) estimands: Vec<&'a str>,
    /// The number of estimands that the layout shows.
    pub(super) shown_estimands: usize,
    /// The results for every estimand.
    pub(super) entries: Vec<Entry<'a>>,
    /// The first words of the title of each table of performance.
    pub(super) heading: &'static str,
    /// The measures to show, in order.
    measures: Vec<Measure>,
    /// The pairs of an estimand and a measure that the study has.
    measured: HashSet<(usize, Measure)>,
    /// The names of the estimands whose mean is a trial's chance of stopping at a look.
    chances: HashSet<String>,
}

impl<'a> StudyIndex<'a> {
    pub(super) fn new(study: &'a StudySummary) -> Self {
        let scenarios = &study.scenarios;
        let factor = |(position, name): (usize, &String)| {
            let levels = scenarios.iter().map(|it| it.levels[position].to_string());
            Factor::new(name, levels)
        };
        let mut factors: Vec<Factor> = study.factors.iter().enumerate().map(factor).collect();
        let varying = study.varying_factors();
        let names = scenarios.iter().enumerate().map(|(position, scenario)| {
            let settings = || settings(&factors, &varying, position);
            let name = Some(scenario.name.clone().unwrap_or_else(settings));
            name.filter(|it| !it.is_empty())
                .unwrap_or(scenario.id.clone())
        });
        let names = Factor::new("scenario", names);
        let ids = Factor::new("id", scenarios.iter().map(|s| s.id.clone()));
        factors.extend([names, ids]);

        let names = || study.performance().map(|it| it.estimand.as_str());
        let present: HashSet<&str> = names().collect();
        let chosen = study.layout.estimands.iter().map(String::as_str);
        let chosen: Vec<&str> = chosen.filter(|name| present.contains(name)).collect();
        let (mut estimands, mut positions) = (Vec::new(), HashMap::new());
        for name in chosen.iter().copied().chain(names()) {
            positions.entry(name).or_insert_with(|| {
                estimands.push(name);
                estimands.len() - 1
            });
        }
        let last_chosen = chosen.iter().map(|name| positions[name] + 1).max();

        let mut entries = Vec::new();
        for (scenario, summary) in scenarios.iter().enumerate() {
            entries.extend(summary.performance.iter().map(|performance| Entry {
                scenario,
                estimand: positions[performance.estimand.as_str()],
                performance,
            }));
        }
        let mut measured = HashSet::new();
        for entry in &entries {
            let figures = entry.performance.figures.iter();
            measured.extend(figures.map(|figure| (entry.estimand, figure.measure)));
        }
        let looks = scenarios.iter().flat_map(|scenario| &scenario.looks);
        let chances = looks.flat_map(LookSummary::stopping_estimands);
        let with_label = |name: String| [study.layout.labels.get(&name).cloned(), Some(name)];
        let mut index = Self {
            measured,
            chances: chances.flat_map(with_label).flatten().collect(),
            heading: "Performance",
            measures: measures(&study.layout.measures),
            study,
            factors,
            labelling: Vec::new(),
            shown_estimands: last_chosen.unwrap_or(estimands.len()),
            estimands,
            entries,
        };
        let is_named = scenarios.iter().any(|scenario| scenario.name.is_some());
        if !is_named && varying.len() <= MOST_LABELS {
            index.labelling = varying;
        }
        let needed = index.needed_besides(&index.labelling);
        index.labelling.extend(needed);
        index
    }

    /// This index with other `measures` to show, in tables under another `heading`.
    pub(super) fn showing(self, heading: &'static str, measures: &[Measure]) -> Self {
        Self {
            heading,
            measures: measures.to_vec(),
            ..self
        }
    }

    /// The position in `factors` of the scenarios' names.
    pub(super) fn names(&self) -> usize {
        self.study.factors.len()
    }

    /// The factors to add to `given`, so that no two scenarios have the same levels.
    pub(super) fn needed_besides(&self, given: &[usize]) -> Vec<usize> {
        let scenarios = &self.study.scenarios;
        let distinct = |factors: &[usize]| {
            let keys = (0..scenarios.len()).map(|scenario| self.levels(factors, scenario));
            keys.collect::<HashSet<_>>().len()
        };
        let is_named = scenarios.iter().any(|scenario| scenario.name.is_some());
        let names = is_named.then_some(self.names());
        let mut factors = given.to_vec();
        let mut most = distinct(&factors);
        let ids = self.names() + 1;
        for candidate in names.into_iter().chain(0..self.names()).chain([ids]) {
            factors.push(candidate);
            match distinct(&factors) {
                count if count > most => most = count,
                _ => factors.truncate(factors.len() - 1),
            }
        }
        factors.split_off(given.len())
    }

    pub(super) fn levels(&self, factors: &[usize], scenario: usize) -> Vec<usize> {
        let level = |&factor: &usize| self.factors[factor].levels[scenario];
        factors.iter().map(level).collect()
    }

    /// A scenario's levels of some factors, as in `n = 500, censoring = 0.1`.
    pub(super) fn settings(&self, factors: &[usize], scenario: usize) -> String {
        settings(&self.factors, factors, scenario)
    }

    /// Whether the method's figures are the same at every level of the factor.
    pub(super) fn ignores(&self, method: usize, factor: usize) -> bool {
        let ignored = &self.study.methods[method].ignores;
        factor < self.names() && ignored.contains(&self.factors[factor].name)
    }

    /// The results for the estimands that the layout shows.
    pub(super) fn shown(&self) -> impl Iterator<Item = Entry<'a>> {
        let entries = self.entries.iter().copied();
        entries.filter(|entry| entry.estimand < self.shown_estimands)
    }

    pub(super) fn has(&self, estimand: usize, measure: Measure) -> bool {
        self.measured.contains(&(estimand, measure))
    }

    /// Whether the mean of the estimand is a trial's chance of stopping at a look.
    pub(super) fn is_chance_of_stopping(&self, estimand: &str) -> bool {
        self.chances.contains(estimand)
    }

    /// Whether people see this measure of the estimand as a percentage.
    pub(super) fn is_percentage(&self, estimand: usize, measure: Measure) -> bool {
        measure.is_percentage()
            || (matches!(measure, Measure::Mean | Measure::Bias)
                && self.is_chance_of_stopping(self.estimands[estimand]))
    }

    pub(super) fn has_one_estimand_with(&self, measure: Measure) -> bool {
        let estimands = 0..self.shown_estimands;
        estimands.filter(|&at| self.has(at, measure)).count() == 1
    }

    /// The measures to show, in order.
    pub(super) fn measures(&self) -> &[Measure] {
        &self.measures
    }

    /// Whether to show a measure of this result. Unasked, the mean only stands in for the bias,
    /// and neither a test's statistic nor the spread of a stopping indicator is described.
    pub(super) fn shows(&self, performance: &Performance, view: View, measure: Measure) -> bool {
        let is_spare = match measure {
            Measure::Mean if performance.figure(Measure::Bias).is_some() => true,
            Measure::Sd if self.is_chance_of_stopping(&performance.estimand) => true,
            Measure::Mean | Measure::Sd => {
                performance.is_test && performance.figure(Measure::Power).is_some()
            }
            _ => false,
        };
        let is_asked = !self.study.layout.measures.is_empty();
        (is_asked || !is_spare) && performance.figure_in(view, measure).is_some()
    }

    /// Whether a method's figures in `view` are the same at every level of the factor.
    pub(super) fn is_constant(&self, method: usize, view: View, factor: usize) -> bool {
        let methods = &self.study.methods;
        let mut others = (0..methods.len()).filter(|&other| match view {
            View::Own => false,
            View::Common => true,
            View::Paired => methods[method].reference.as_ref() == Some(&methods[other].label),
        });
        self.ignores(method, factor) && others.all(|other| self.ignores(other, factor))
    }
}

/// The `chosen` measures, or else the usual ones. Power is followed by the power among the
/// replications in which the test has an answer.
fn measures(chosen: &[Measure]) -> Vec<Measure> {
    let mut measures = match chosen {
        [] => USUAL_MEASURES.to_vec(),
        chosen => chosen.to_vec(),
    };
    let power = measures.iter().position(|&it| it == Measure::Power);
    if let Some(power) = power.filter(|_| !measures.contains(&Measure::PowerAnswered)) {
        measures.insert(power + 1, Measure::PowerAnswered);
    }
    measures
}

fn settings(factors: &[Factor], chosen: &[usize], scenario: usize) -> String {
    let chosen = chosen.iter().map(|&factor| &factors[factor]);
    let set = chosen.filter(|factor| !factor.label(scenario).is_empty());
    let settings: Vec<String> = set.map(|f| f.setting(f.levels[scenario])).collect();
    settings.join(", ")
}
