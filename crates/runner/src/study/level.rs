//! The study's `alpha`, where fits depend on it and not only tables.

use std::sync::Arc;

use survlab_core::formula::Formula;
use survlab_core::options::Value;

use super::methods::MethodChoice;
use crate::config::grid::Scenario;
use crate::config::{ConfigError, Settings};
use crate::families::general::bounds;

const LOOKS: &str = "looks";

/// Sets `key` in `settings` to the `alpha` of the study's `heading`, as a formula. So it is part of
/// what the fits are stored under.
pub(super) fn copy_alpha(heading: &Settings, key: &str, settings: &mut Settings) {
    let mut alpha = heading.get("alpha").expect("it has a default").clone();
    alpha.key = key.to_owned();
    alpha.path = key.split('.').map(String::from).collect();
    alpha.value = Value::Formula(Formula::constant(heading.value("alpha")));
    alpha.is_default = false;
    settings.entries.push(Arc::new(alpha));
}

/// Gives the study's level to the looks of each scenario in which a spending function needs it.
///
/// # Errors
/// If a method sets bounds of its own, and no scenario has looks.
pub(super) fn give_to_bounds(
    heading: &Settings,
    scenarios: &mut [Scenario],
    methods: &[MethodChoice],
) -> Result<(), ConfigError> {
    let options = || methods.iter().map(|method| &method.options);
    if scenarios.iter().all(|scenario| !scenario.design.has(LOOKS))
        && let Some(options) = options().find(|options| options.has(LOOKS))
    {
        let message =
            "a method's `looks` only sets its bounds; say when looks come in the design's `looks`";
        return Err(options.error(LOOKS, message));
    }
    let any_spends = options().any(bounds::spend);
    for Scenario { design, .. } in scenarios {
        let is_needed = design.has(LOOKS) && (any_spends || bounds::spend(design));
        if is_needed && !design.has(bounds::ALPHA) {
            copy_alpha(heading, bounds::ALPHA, design);
        }
    }
    Ok(())
}
