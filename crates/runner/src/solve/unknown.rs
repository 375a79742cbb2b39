//! Reads `[solve]`, and gives a scenario a value of what is solved for.

use std::ops::Range;
use std::sync::Arc;

use survlab_core::options::{Key, Kind, Value};
use survlab_core::summary::Measure;
use survlab_core::{Choice, keys};

use super::goal::{Goal, Tolerance};
use crate::cohort;
use crate::config::axes::GridAxis;
use crate::config::grid::{self, Scenario};
use crate::config::read::{Node, Reader, Section, literal};
use crate::config::{ConfigError, PARAMETERS, Settings};
use crate::target::MOST_REPLICATIONS;

/// The heading of the table.
pub(crate) const SOLVE: &str = "solve";

const USUAL_TOLERANCE: f64 = 0.02;
/// The most searches of a study: scenarios × targets × methods.
const MOST_SEARCHES: usize = 2000;
/// The columns of `solved.parquet` whose names a parameter may have in a study that solves nothing.
const OWN_COLUMNS: [&str; 5] = ["parameter", "lower", "upper", "target", "replications"];
/// The keys that count something, so that a parameter that is given as one of them is whole.
const COUNTS: [&str; 2] = ["n", "looks.events"];

/// What `[solve]` asks for.
#[derive(Clone, Debug)]
pub(crate) struct Unknown {
    pub name: String,
    pub(super) estimand: Option<String>,
    /// A goal for each target.
    pub(super) goals: Vec<Goal>,
    /// The study's scenarios, each with the least value.
    pub(super) scenarios: Vec<Scenario>,
    /// The entry's own keys, by which errors are placed.
    pub(super) settings: Settings,
    /// The key of the design that is solved for, unless a parameter is.
    key: Option<Key>,
    span: Range<usize>,
}

impl Unknown {
    /// The keys of the table's entry.
    pub const KEYS: &[Key] = keys![
        /// The performance measure, such as "power".
        Key::new("measure", Kind::Text),
        /// The value that the measure should reach. A list gives a solution for each target.
        Key::new("target", Kind::List(&Kind::REAL)),
        /// The least and the greatest value to try. The design must be valid at both.
        Key::new("between", Kind::List(&Kind::REAL)),
        /// The estimand that is measured; by default `no_effect` for power, or else the only
        /// estimand that has the measure.
        Key::new("estimand", Kind::Text).optional(),
        /// The half-width of the solution's 95% interval, as a share of the solution: 0.02 by
        /// default. If `between` contains 0, the solution counts as at least a tenth of that range.
        Key::new("tolerance", Kind::PROBABILITY).optional(),
        /// In place of `tolerance`: the half-width of the solution's 95% interval, in the
        /// parameter's units.
        Key::new("absolute_tolerance", Kind::POSITIVE).optional(),
        /// Whether the solution is a whole number; by default, if it counts subjects or events. It
        /// is then rounded up, its interval is rounded outwards, and the tolerance is at least 1.
        Key::new("whole", Kind::Flag).optional(),
        /// The most replications of one search.
        Key::new("max_replications", Kind::Count(2000, MOST_REPLICATIONS as u64)).default("100000"),
    ];

    /// Reads the table `node` of a study whose design has these `keys`.
    pub fn read(reader: Reader<'_>, node: &Node<'_>, keys: &[Key]) -> Result<Self, ConfigError> {
        let table = Section::of(SOLVE, node)?;
        let example = "as in `n = { measure = \"power\", target = 0.9, between = [100, 800] }`";
        let (name, span, entry) = match &table.entries[..] {
            [(name, span, entry)] if entry.get_ref().is_table() => (*name, span, *entry),
            entries => {
                let place = entries.last().map_or(&table.span, |entry| &entry.1);
                let message =
                    format!("`[solve]` takes one entry, for `n` or a parameter, {example}");
                return Err(ConfigError::new(message, place.clone()));
            }
        };
        let settings = reader.settings(&Section::of(name, entry)?, Self::KEYS)?;
        let takes = |key: &Key, value| key.kind.admit(&value).is_some();
        let key = keys.iter().find(|key| key.name == name);
        let is_count = key.is_some_and(|key| takes(key, Value::Count(2)));
        let key = key.filter(|key| is_count || takes(key, Value::Number(0.5)));
        let unknown = Self {
            name: name.to_owned(),
            estimand: settings.optional("estimand"),
            goals: goals(&settings, is_count)?,
            scenarios: Vec::new(),
            key: key.copied(),
            span: span.clone(),
            settings,
        };
        Ok(unknown)
    }

    /// `axes` and a last one, which gives the least value in place of any that they give.
    pub fn added_to(&self, axes: &[GridAxis]) -> Result<Vec<GridAxis>, ConfigError> {
        let own = self.axis(self.goals[0].between[0])?;
        let is_rival = |axis: &&GridAxis| axis.key == own.key && axis.values.len() > 1;
        if let Some(rival) = axes.iter().find(is_rival) {
            let message = format!("`{}` is solved for, so it cannot vary too", self.name);
            return Err(ConfigError::new(message, rival.span.clone()));
        }
        Ok([axes, &[own]].concat())
    }

    /// Takes the study's `scenarios`, and gives each at both ends of the range, where mistakes show.
    pub fn adopt(&mut self, scenarios: Vec<Scenario>) -> Result<Vec<Scenario>, ConfigError> {
        let settings = || scenarios.iter().flat_map(|scenario| scenario.design.iter());
        let parameters = || settings().filter(|setting| setting.root() == PARAMETERS.name);
        let is_reserved = |name: &str| name != self.name && OWN_COLUMNS.contains(&name);
        if let Some(parameter) = parameters().find(|setting| is_reserved(setting.leaf())) {
            let name = parameter.leaf();
            let message =
                format!("`{name}` is a column of the solved values; rename the parameter");
            return Err(ConfigError::new(message, parameter.span.clone()));
        }
        let counts = settings().filter(|setting| COUNTS.contains(&setting.key.as_str()));
        let formulas = counts.flat_map(|count| count.formulas().chain(&count.derived_from));
        let is_count =
            Vec::from_iter(formulas.map(|formula| formula.text().trim())).contains(&&*self.name);
        let has_whole_ends = self.goals[0].between.iter().all(|end| end.fract() == 0.0);
        if is_count && has_whole_ends && !self.settings.has("whole") {
            self.goals.iter_mut().for_each(|goal| goal.is_whole = true);
        }
        let of_cohort = || settings().filter(|own| own.root() == cohort::KEY.name);
        if let Some(condition) =
            of_cohort().find(|own| own.formulas().any(|formula| formula.uses(&self.name)))
        {
            let message = "the cohort is chosen once, so it cannot depend on what is solved for";
            return Err(ConfigError::new(message, condition.span.clone()));
        }
        self.scenarios = scenarios;
        let ends = (0..self.scenarios.len())
            .flat_map(|scenario| self.goals[0].between.map(|end| (scenario, end)));
        self.scenarios_at(&Vec::from_iter(ends))
    }

    /// Refuses a study with too many searches.
    pub fn check_size(&self, methods: usize) -> Result<(), ConfigError> {
        let searches = self.scenarios.len() * self.goals.len() * methods;
        let message = format!(
            "scenarios × targets × methods make {searches} searches, and the limit is \
             {MOST_SEARCHES}; split the study into several"
        );
        match searches <= MOST_SEARCHES {
            true => Ok(()),
            false => Err(ConfigError::new(message, self.span.clone())),
        }
    }

    /// For each of `places`, which differ, the scenario at that position with that value.
    pub(super) fn scenarios_at(
        &self,
        places: &[(usize, f64)],
    ) -> Result<Vec<Scenario>, ConfigError> {
        let scenario = |&(position, value): &(usize, f64)| {
            let mut scenario = self.scenarios[position].clone();
            let own = self.axis(value)?.values.remove(0).remove(0);
            let entries = scenario.design.entries.iter_mut();
            (entries.filter(|setting| setting.key == own.key)).for_each(|old| *old = own.clone());
            scenario.design.evaluate_formulas()?;
            Ok(scenario)
        };
        let mut scenarios = (places.iter().map(scenario)).collect::<Result<Vec<_>, _>>()?;
        grid::identify(&mut scenarios)?;
        Ok(scenarios)
    }

    /// The setting that the file would make with `value`, as an axis of the grid.
    fn axis(&self, value: f64) -> Result<GridAxis, ConfigError> {
        let key = self.key.unwrap_or(Key::new(PARAMETERS.name, Kind::REAL));
        let setting = literal(&key, &format!("{value:?}"), &self.span);
        let mut setting = setting.map_err(|error| self.settings.error("between", error.message))?;
        if self.key.is_none() {
            setting.path.push(self.name.clone());
            setting.key = setting.path.join(".");
        }
        setting.on_axis = true;
        Ok(GridAxis {
            key: setting.key.clone(),
            values: vec![vec![Arc::new(setting)]],
            amends: false,
            span: self.span.clone(),
        })
    }
}

fn goals(settings: &Settings, is_count: bool) -> Result<Vec<Goal>, ConfigError> {
    let measure = Measure::parse(settings.text("measure"));
    let measure = measure.map_err(|message| settings.error("measure", message))?;
    let between = match settings.value::<Vec<f64>>("between")[..] {
        [low, high] if low < high && (high - low).is_finite() => [low, high],
        _ => return Err(settings.error("between", "give the least value and then the greatest")),
    };
    let is_whole = is_count || settings.optional("whole") == Some(true);
    if is_whole && between.iter().any(|end| end.fract() != 0.0) {
        return Err(settings.error("between", "the ends of `between` must be whole numbers"));
    }
    let tolerance = match ["tolerance", "absolute_tolerance"].map(|key| settings.optional(key)) {
        [share, None] => Tolerance::Relative(share.unwrap_or(USUAL_TOLERANCE)),
        [None, Some(half_width)] => Tolerance::Absolute(half_width),
        _ => {
            let message = "set `tolerance` or `absolute_tolerance`, not both";
            return Err(settings.error("tolerance", message));
        }
    };
    let goal = |target: f64| {
        if measure.is_share() && !(0.0 < target && target < 1.0) {
            let name = measure.name();
            let message = format!("a target for `{name}` lies between 0 and 1; write 90% as 0.9");
            return Err(settings.error("target", message));
        }
        Ok(Goal {
            measure,
            target,
            between,
            is_whole,
            tolerance,
            max_replications: settings.value::<usize>("max_replications") as u32,
        })
    };
    let targets = survlab_core::distinct(settings.value::<Vec<f64>>("target"));
    targets.into_iter().map(goal).collect()
}
