//! Designs with recurrent events: their checks, and how methods take their (start, stop] rows.

use survlab_core::formula::Formula;
use survlab_core::{Frame, vector};
use survlab_estimate::catalogue::Method;
use survlab_estimate::frame::Role;
use survlab_generate::episodes::{CAUSE, COLUMNS, COUNT, EVENT, ID, START, STOP};
use survlab_generate::{Design, Recipe};

use crate::config::{CALIBRATE, ConfigError, PARAMETERS, Settings};
use crate::families::variable::recurrent_variable;

/// Whether the samples of `design` are (start, stop] rows of recurrent events.
pub(super) fn is_in(design: &Settings) -> bool {
    recurrent_variable(design).is_some()
}

/// Whether the column `name` describes the recurrent events of `design`, and so is no covariate.
pub(super) fn is_outcome(design: &Settings, name: &str) -> bool {
    recurrent_variable(design).is_some_and(|own| own == name || COLUMNS.contains(&name))
}

/// Refuses a second recurrent event, and names and looks that do not suit the rows.
pub(super) fn check(settings: &Settings, design: &Design) -> Result<(), ConfigError> {
    let variables = design.variables().iter();
    let mut recurrent =
        variables.filter(|variable| matches!(variable.recipe, Recipe::Recurrence(_)));
    if recurrent.next().is_none() {
        return Ok(());
    }
    if let Some(second) = recurrent.next() {
        return Err(settings.error(&second.key, "only one event of a design may repeat"));
    }
    let tables = ["variables", "per_cluster", PARAMETERS.name, CALIBRATE];
    let mut named = tables.into_iter().flat_map(|root| settings.table(root));
    if let Some(clash) = named.find(|setting| COLUMNS.contains(&setting.leaf())) {
        let name = clash.leaf();
        let message = format!("`{name}` is a column of the rows of recurrent events; rename it");
        return Err(settings.error(&clash.key, message));
    }
    let message = "with recurrent events a look always censors `stop`, `event` and `cause`; leave this key out";
    match ["looks.time", "looks.event"]
        .into_iter()
        .find(|key| settings.has(key))
    {
        Some(key) => Err(settings.error(key, message)),
        None => Ok(()),
    }
}

/// The columns that methods see whatever `observed` says; none unless events recur.
pub(super) fn columns(design: &Design) -> Vec<String> {
    let Some((_, recurrence)) = design.recurrence() else {
        return Vec::new();
    };
    let names = COLUMNS.into_iter();
    let names = names.filter(|&name| name != CAUSE || recurrence.has_terminal_event());
    names.map(String::from).collect()
}

/// The statistics that reports give for a sample's (start, stop] `rows`.
pub(super) fn statistics(rows: &Frame) -> Vec<(&'static str, f64)> {
    let count = |name: &str, value: f64| {
        Some(vector::count(rows.numbers(name)?, |own| own == value) as f64)
    };
    let [subjects, events] = [count(COUNT, 0.0), count(EVENT, 1.0)].map(Option::unwrap_or_default);
    let mut statistics = vec![
        ("events", events),
        ("events per subject", events / subjects),
    ];
    statistics
        .extend(count(CAUSE, 2.0).map(|ended| ("share with the terminal event", ended / subjects)));
    statistics.retain(|(_, value)| value.is_finite());
    statistics
}

/// Gives `method` the roles of the rows, where its `options` name no others.
///
/// A row is at risk from `start` if its time is on the scale of `stop`. A gap time, `stop - start`,
/// has no delayed entry.
pub(super) fn assign_roles(
    design: &Settings,
    options: &Settings,
    method: &Method,
    roles: &mut Vec<(Role, Formula)>,
) -> Result<(), ConfigError> {
    if !is_in(design) {
        return Ok(());
    }
    let taken = method.roles();
    if !taken.contains(&Role::Id) && !options.has("where") && !options.has("time") {
        let message = format!(
            "`{}` would take each (start, stop] row for a subject; for the time to the first event, give it `where = \"count == 0\"`",
            method.name
        );
        return Err(options.error("where", message));
    }
    let is_total_time = (options.optional_term("time"))
        .is_none_or(|time| time.formula.uses(STOP) && !time.formula.uses(START));
    let entry = is_total_time.then_some((Role::Entry, START));
    for (role, column) in [(Role::Time, STOP), (Role::Id, ID)]
        .into_iter()
        .chain(entry)
    {
        if taken.contains(&role) && !options.has(survlab_core::Choice::name(role)) {
            roles.retain(|(other, _)| *other != role);
            roles.push((role, Formula::parse(column).expect("it is a name")));
        }
    }
    Ok(())
}
