//! How reports show a function that came from an R or Python session.

use survlab_core::distinct;
use survlab_core::summary::{Level, ScenarioSummary};

use crate::config::grid::Scenario;

/// The name of the packages' files that define such a function, without its ending.
const LOADER: &str = "survlab_session.";

/// `settings` as a report lists them. If their `file` is a package's loader, their `function` is a
/// digest, which tells a reader nothing; it becomes `label`. Both keys start with `prefix`.
pub(super) fn with_label(
    mut settings: Vec<(String, String)>,
    prefix: &str,
    label: &str,
) -> Vec<(String, String)> {
    let names_loader = |(key, path): &(String, String)| {
        key.strip_prefix(prefix) == Some("file") && is_loader(path)
    };
    if let Some(at) = settings.iter().position(names_loader) {
        settings.remove(at);
        for (key, value) in &mut settings {
            if key.strip_prefix(prefix) == Some("function") {
                label.clone_into(value);
            }
        }
    }
    settings
}

/// The `summaries` of `scenarios`, with a number in place of each digest if a session's generators
/// are among the `factors`.
pub(super) fn with_numbered_generators(
    mut summaries: Vec<ScenarioSummary>,
    scenarios: &[Scenario],
    factors: &[&str],
) -> Vec<ScenarioSummary> {
    let Some(at) = factors.iter().position(|key| *key == "generator.function") else {
        return summaries;
    };
    let functions = distinct(summaries.iter().map(|own| own.levels[at].to_string()));
    for (summary, scenario) in summaries.iter_mut().zip(scenarios) {
        let file = scenario.design.get("generator.file");
        if file.is_some_and(|file| is_loader(&file.level.to_string())) {
            let name = summary.levels[at].to_string();
            let earlier = functions.iter().take_while(|other| **other != name).count();
            summary.levels[at] = Level::Text(format!("generator {}", earlier + 1));
        }
    }
    summaries
}

fn is_loader(path: &str) -> bool {
    let name = path
        .rsplit(std::path::is_separator)
        .next()
        .unwrap_or_default();
    name.starts_with(LOADER)
}
