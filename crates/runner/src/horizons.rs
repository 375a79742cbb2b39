//! The truths of a method that has a horizon of its own. A list of horizons thus gives a curve.

use survlab_core::options::Value;
use survlab_estimate::catalogue::is_same_name;

use crate::config::{CALIBRATE, ConfigError, HORIZON, PARAMETERS, Settings, TRUTH};
use crate::family::{Declaration, Family};
use crate::stated::Stated;

/// The key by which a user's function is given a horizon of its own.
const ARGUMENT: &str = "arguments.horizon";

const PER_SAMPLE: &str =
    "a truth `per_sample` is taken only at the design's horizon; list the horizons in the design";

/// The horizon that a method's `options` fix. With a `suffix` its estimands have truths of their own.
fn own(options: &Settings) -> Option<f64> {
    let shortens = options
        .get("shorten_horizon")
        .is_some_and(|option| option.value == Value::Flag(true));
    let horizon = options.get(HORIZON).or(options.get(ARGUMENT))?.number();
    horizon.filter(|_| !shortens && !options.has("suffix"))
}

/// The stated truths that use the horizon, directly or through another truth.
fn changing_truths(design: &Settings) -> Vec<&str> {
    let mut names = Vec::new();
    let is_parameter = [PARAMETERS.name, CALIBRATE]
        .iter()
        .any(|root| design.names(root).contains(&HORIZON));
    if is_parameter || design.has_variable(HORIZON) {
        return names;
    }
    for field in design.table(TRUTH) {
        let mut used = field.formulas().flat_map(|formula| formula.names());
        if used.any(|name| name == HORIZON || names.contains(&name)) {
            names.push(field.leaf());
        }
    }
    names
}

/// `design` without the truths that need a horizon, if only methods with these `options` have one.
pub(crate) fn shared_design<'a>(
    design: &Settings,
    mut options: impl Iterator<Item = &'a Settings>,
) -> Settings {
    let mut shared = design.clone();
    if !design.has(HORIZON) && options.any(|options| own(options).is_some()) {
        let changing = changing_truths(design);
        (shared.entries).retain(|field| field.root() != TRUTH || !changing.contains(&field.leaf()));
    }
    shared
}

/// Adds to a method's `declaration` the stated truths that change with the horizon, at its own. A
/// user's function also gets the family's, which a built-in method finds for itself.
pub(crate) fn declare_truths<F: Family>(
    design: &Settings,
    options: &Settings,
    declaration: &mut Declaration,
) -> Result<(), ConfigError> {
    let (changing, is_users) = (changing_truths(design), options.has(ARGUMENT));
    let differs = |&horizon: &f64| design.optional(HORIZON) != Some(horizon);
    let Some(horizon) = own(options)
        .filter(differs)
        .filter(|_| is_users || !changing.is_empty())
    else {
        return Ok(());
    };
    let at_horizon = match Stated::solve::<F>(&design.with_truths_at(horizon)) {
        Ok((_, stated)) => stated,
        // A family has no truths after its study has ended, and the study has asked for none.
        Err(_) if changing.is_empty() => {
            let of_family = Stated::solve::<F>(design)?.0.truths().0.into_iter();
            let reason = "the design gives no true value at the method's horizon";
            declaration
                .truths
                .extend(of_family.map(|(name, _)| (name, Err(reason))));
            return Ok(());
        }
        Err(error) => return Err(error),
    };
    let stated = design.names(TRUTH);
    for truth in at_horizon.values() {
        let name = truth.name.as_str();
        let given = &declaration.estimands;
        let is_given = given.is_empty() || given.iter().any(|own| is_same_name(own, name));
        if is_given && (changing.contains(&name) || is_users && !stated.contains(&name)) {
            let value = Some(truth.value).filter(|value| !value.is_nan());
            declaration
                .truths
                .retain(|(own, _)| !is_same_name(own, name));
            declaration
                .truths
                .push((name.to_owned(), value.ok_or(PER_SAMPLE)));
        }
    }
    Ok(())
}
