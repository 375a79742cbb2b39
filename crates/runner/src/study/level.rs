//! The study's `alpha`, where fits depend on it and not only tables, and bounds that exceed it.

use std::sync::Arc;

use survlab_core::formula::Formula;
use survlab_core::options::Value;

use super::Study;
use super::methods::MethodChoice;
use crate::config::grid::Scenario;
use crate::config::{ConfigError, Settings};
use crate::families::general::bounds::{self, GivenBounds};

const LOOKS: &str = "looks";
/// Bounds may spend this multiple of `alpha` without a warning. Haybittle and Peto's spend a little
/// more than `alpha` by design, and the information at each look is only estimated.
const MOST_OVERSPENT: f64 = 1.25;

impl Study {
    /// A warning for the design, and for each method with its own bounds, if efficacy bounds that
    /// are given as numbers spend far more than `alpha`.
    pub fn overspending_bounds(&self) -> Vec<String> {
        let has_own = |method: &&MethodChoice| method.options.has(bounds::EFFICACY);
        let of_design = self.methods.iter().find(|method| !has_own(method));
        let warning = |method: &MethodChoice| {
            let (level, alpha) = self.first_overspent(&method.options)?;
            let owner = match has_own(&method) {
                true => format!("`{}`", method.label),
                false => "the design".to_owned(),
            };
            Some(format!(
                "the efficacy bounds of {owner} have a type I error of about {level:.3}, and \
                 `alpha` is {alpha}. Each number in `looks.efficacy` is a z, and not a p-value; a \
                 spending function such as \"obrien-fleming\" holds the level"
            ))
        };
        let methods = of_design.into_iter();
        let methods = methods.chain(self.methods.iter().filter(has_own));
        methods.filter_map(warning).collect()
    }

    /// The level of the bounds and the `alpha` that it exceeds, in the first scenario where it does.
    fn first_overspent(&self, options: &Settings) -> Option<(f64, f64)> {
        // A search may be for the bounds, so it counts only if they overspend at both of its ends.
        let ends = if self.is_unsolved() { 2 } else { 1 };
        let mut latest: Option<(GivenBounds, f64)> = None;
        let mut overspent = |Scenario { design, .. }: &Scenario| {
            let given = GivenBounds::read(design, options)?;
            let known = latest.take().filter(|(known, _)| *known == given);
            let level = known.map_or_else(|| given.level(), |(_, level)| level);
            latest = Some((given, level));
            let stated = design.numbers(bounds::ALPHA).ok()?;
            let alpha = stated.first().copied().unwrap_or(self.alpha);
            (level > MOST_OVERSPENT * alpha).then_some((level, alpha))
        };
        self.scenarios.chunks(ends).find_map(|scenarios| {
            let levels: Option<Vec<_>> = scenarios.iter().map(&mut overspent).collect();
            levels?.pop()
        })
    }
}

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
        let message = "a method's `looks` only sets its bounds; give the times of the looks in the design's `looks`";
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
