//! The study's `alpha`, where fits depend on it and not only tables.

use std::sync::Arc;

use survlab_core::formula::Formula;
use survlab_core::options::Value;

use super::methods::MethodChoice;
use crate::config::Settings;
use crate::config::grid::Scenario;
use crate::families::general::bounds;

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
pub(super) fn give_to_bounds(
    heading: &Settings,
    scenarios: &mut [Scenario],
    methods: &[MethodChoice],
) {
    let any_spends = methods.iter().any(|method| bounds::spend(&method.options));
    for Scenario { design, .. } in scenarios {
        if design.has("looks")
            && !design.has(bounds::ALPHA)
            && (any_spends || bounds::spend(design))
        {
            copy_alpha(heading, bounds::ALPHA, design);
        }
    }
}
