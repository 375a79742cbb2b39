//! Expands `[design]` and `[[scenarios]]` into the scenarios of a study.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use survlab_core::formula::Formula;
use survlab_core::options::Key;
use xxhash_rust::xxh3::xxh3_64;

use super::axes::{GridAxis, MOST_SCENARIOS, combinations};
use super::read::{Node, Reader, Section, complete};
use super::settings::{CALIBRATE, GENERATOR, OF_VARIABLES, PARAMETERS, Setting};
use super::{ConfigError, Settings};
use crate::columns;

/// The keys in whose formulas `t` is time.
const IN_TIME: [&str; 4] = [
    "hazard",
    "cumulative_hazard",
    "arrival_rate",
    "accrual_rate",
];

/// A key, and the keys that it replaces.
pub(crate) type Replacement = (&'static str, &'static [&'static str]);

/// One point of the grid.
#[derive(Clone, Debug)]
pub(crate) struct Scenario {
    /// The scenario's name, a hash of its design, or both if several scenarios have the name. It
    /// does not depend on the scenario's place in the grid.
    pub id: String,
    pub name: Option<String>,
    pub design: Settings,
}

/// The study's scenarios. `completed` gives the axes of a listed scenario, or of the design, with
/// any that `[solve]` adds. The formulas of the `methods` may use parameters too.
pub(crate) fn scenarios(
    reader: Reader<'_>,
    design: &Section<'_, '_>,
    (listed, methods): (Option<&Node<'_>>, Option<&Node<'_>>),
    keys: &[Key],
    replacements: &[Replacement],
    completed: impl Fn(&[GridAxis]) -> Result<Vec<GridAxis>, ConfigError>,
) -> Result<Vec<Scenario>, ConfigError> {
    let shared = reader.axes(design, keys)?;
    let mut scenarios = Vec::new();
    let mut expand = |axes: &[GridAxis], name: Option<&str>, heading: &Range<usize>| {
        let limit = format!("a study may have at most {MOST_SCENARIOS} scenarios");
        let axes = &completed(axes)?;
        for entries in combinations(axes, MOST_SCENARIOS - scenarios.len(), &limit, heading)? {
            scenarios.push(Scenario {
                id: String::new(),
                name: name.map(str::to_owned),
                design: without_replaced(complete(entries, keys, heading.clone())?, replacements)?,
            });
        }
        Ok::<_, ConfigError>(())
    };
    match listed {
        None => expand(&shared, None, &design.span)?,
        Some(listed) => {
            let message = "list each scenario under a `[[scenarios]]` heading";
            let nodes = listed.get_ref().as_array().filter(|it| !it.is_empty());
            for node in nodes.ok_or_else(|| ConfigError::new(message, listed.span()))? {
                let mut table = Section::of("scenarios", node)?;
                let name = table.take_text("name")?.map(toml::Spanned::into_inner);
                let axes = overridden(&shared, reader.axes(&table, keys)?);
                expand(&axes, name.filter(|name| !name.is_empty()), &table.span)?;
            }
        }
    }
    check_parameters(&scenarios, &methods.map_or(Vec::new(), formulas_in))?;
    for scenario in &mut scenarios {
        scenario.design.evaluate_formulas()?;
    }
    identify(&mut scenarios)?;
    Ok(scenarios)
}

/// Drops the defaults that do not apply, so that no report shows them.
fn without_replaced(
    mut design: Settings,
    replacements: &[Replacement],
) -> Result<Settings, ConfigError> {
    for &(key, replaced) in replacements {
        if !design.has(key) {
            continue;
        }
        if let Some(both) = design
            .iter()
            .find(|it| replaced.contains(&it.root()) && !it.is_default)
        {
            return Err(design.error(key, format!("set `{}` or `{key}`, not both", both.root())));
        }
        design.entries.retain(|it| !replaced.contains(&it.root()));
    }
    Ok(design)
}

fn overridden(shared: &[GridAxis], own: Vec<GridAxis>) -> Vec<GridAxis> {
    let mut axes = shared.to_vec();
    for axis in own {
        match axes.iter_mut().find(|old| old.key == axis.key) {
            Some(old) if axis.amends => old.values = amended(old, &axis),
            Some(old) => *old = axis,
            None => axes.push(axis),
        }
    }
    // A variable that only a scenario has goes before the first that uses it.
    let mut at = axes.len();
    for _ in shared.len()..axes.len() {
        at -= 1;
        let Some(own) = axes[at].values[0]
            .first()
            .filter(|it| OF_VARIABLES.contains(&it.root()))
        else {
            continue;
        };
        let uses = |it: &Arc<Setting>| {
            it.root() == own.root() && it.formulas().any(|it| it.uses(own.leaf()))
        };
        if let Some(user) = axes[..at]
            .iter()
            .position(|axis| axis.values.iter().flatten().any(uses))
        {
            axes[user..=at].rotate_right(1);
            at += 1;
        }
    }
    axes
}

/// The records of `old` with the fields that `new` sets. A plain value has none to keep.
fn amended(old: &GridAxis, new: &GridAxis) -> Vec<Vec<Arc<Setting>>> {
    let stays =
        |it: &&Arc<Setting>| it.key != old.key && new.values[0].iter().all(|new| new.key != it.key);
    let mut seen = HashSet::new();
    let rests = old
        .values
        .iter()
        .map(|fields| Vec::from_iter(fields.iter().filter(stays).cloned()));
    let rests =
        rests.filter(|rest| seen.insert(Vec::from_iter(rest.iter().map(|it| it.span.clone()))));
    let records =
        rests.flat_map(|rest| new.values.iter().map(move |own| [&rest[..], own].concat()));
    records.take(MOST_SCENARIOS + 1).collect()
}

/// Each text in `node` that reads as a formula, but for the names of methods, files and functions.
fn formulas_in(node: &Node<'_>) -> Vec<Formula> {
    let value = node.get_ref();
    let fields = value.as_table().into_iter().flatten();
    let fields = fields.filter(|(key, _)| {
        !["method", "reference", "function", "file", "arguments"].contains(&&**key.get_ref())
    });
    let items = value.as_array().into_iter().flatten();
    let within = fields
        .map(|(_, field)| field)
        .chain(items)
        .flat_map(formulas_in);
    within
        .chain(value.as_str().and_then(|text| Formula::parse(text).ok()))
        .collect()
}

/// Refuses a parameter that no formula uses, or whose name is taken. A parameter becomes a column
/// of the results and a name in formulas, so its name must be free in both.
fn check_parameters(scenarios: &[Scenario], of_methods: &[Formula]) -> Result<(), ConfigError> {
    let settings = || scenarios.iter().flat_map(|scenario| scenario.design.iter());
    let (mut used, mut taken) = (
        HashSet::new(),
        HashSet::<&str>::from_iter(columns::reserved()),
    );
    used.extend(of_methods.iter().flat_map(Formula::names));
    for setting in settings() {
        let is_variable = OF_VARIABLES.contains(&setting.root());
        taken.insert(if is_variable {
            setting.leaf()
        } else {
            setting.root()
        });
        used.extend(setting.formulas().flat_map(Formula::names));
        let field = setting.path.last().map_or("", String::as_str);
        if IN_TIME.contains(&field) && setting.formulas().any(|it| it.uses(survlab_generate::TIME))
        {
            taken.insert(survlab_generate::TIME);
        }
    }
    let has_generator = taken.contains(GENERATOR);
    for Scenario { design, .. } in scenarios {
        for parameter in design.table(PARAMETERS.name).chain(design.table(CALIBRATE)) {
            let name = parameter.leaf();
            let message = if taken.contains(name) || Formula::is_reserved(name) {
                format!("`{name}` already has a meaning here; rename the parameter")
            } else if !used.contains(name) && !has_generator {
                format!("no formula uses the parameter `{name}`")
            } else if parameter.root() == CALIBRATE && design.names(PARAMETERS.name).contains(&name)
            {
                format!("`{name}` is both given and calibrated; remove it from `parameters`")
            } else {
                continue;
            };
            return Err(ConfigError::new(message, parameter.span.clone()));
        }
    }
    Ok(())
}

/// Gives each scenario its id, and refuses one that repeats another.
pub(crate) fn identify(scenarios: &mut [Scenario]) -> Result<(), ConfigError> {
    let mut bearers: HashMap<Option<String>, usize> = HashMap::new();
    for scenario in &*scenarios {
        *bearers.entry(scenario.name.clone()).or_default() += 1;
    }
    let mut seen: HashMap<String, Settings> = HashMap::new();
    for scenario in scenarios {
        // Parameters count by name too: `0*a` at two values of `a` is two points of the grid.
        let parameters = scenario.design.table(PARAMETERS.name);
        let levels: String = parameters
            .map(|it| format!("{}={}\n", it.key, it.level))
            .collect();
        let hash = xxh3_64((scenario.design.canonical(&[]) + &levels).as_bytes()) >> 16;
        scenario.id = match &scenario.name {
            Some(name) if bearers[&scenario.name] == 1 => name.clone(),
            Some(name) => format!("{name}-{hash:012x}"),
            None => format!("s{hash:012x}"),
        };
        if let Some(first) = seen.insert(scenario.id.clone(), scenario.design.clone()) {
            let repeated =
                |own: &&Setting| first.get(&own.key).is_none_or(|it| it.span != own.span);
            let place = scenario.design.iter().find(repeated);
            let span = place.map_or(&scenario.design.span, |setting| &setting.span);
            let message = "this repeats an earlier scenario; remove one of the two";
            return Err(ConfigError::new(message, span.clone()));
        }
    }
    Ok(())
}

/// The keys that get a column in the results, in the file's order: the grid's axes, whatever
/// differs between listed scenarios, and the family's main keys.
pub(crate) fn factor_keys<'a>(scenarios: &'a [Scenario], keys: &[Key]) -> Vec<&'a str> {
    let designs = || scenarios.iter().map(|scenario| &scenario.design);
    let mut seen = HashSet::new();
    let firsts = designs()
        .flat_map(Settings::iter)
        .filter(|it| seen.insert(&it.key));
    let factors = firsts.filter(|first| {
        let varies = |it: &Setting| it.on_axis || it.level != first.level;
        let is_main = keys.iter().any(|it| it.is_factor && it.name == first.key);
        is_main || designs().any(|design| design.get(&first.key).is_none_or(varies))
    });
    factors.map(|setting| setting.key.as_str()).collect()
}

/// The column name of the factor `key`. A parameter's column has its bare name.
pub(crate) fn factor_name(key: &str) -> &str {
    match key.split_once('.') {
        Some((root, name)) if root == PARAMETERS.name => name,
        _ => key,
    }
}
