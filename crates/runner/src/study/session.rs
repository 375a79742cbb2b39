//! How reports show a function that came from an R or Python session.

/// The name of the packages' files that define such a function, without its ending.
const LOADER: &str = "survlab_session.";

/// `settings` as a report lists them. If their `file` is a package's loader, their `function` is a
/// digest, which tells a reader nothing; it becomes `label`. Both keys start with `prefix`.
pub(super) fn with_label(
    mut settings: Vec<(String, String)>,
    prefix: &str,
    label: &str,
) -> Vec<(String, String)> {
    let is_loader = |(key, path): &(String, String)| {
        let name = path.rsplit('/').next().unwrap_or_default();
        key.strip_prefix(prefix) == Some("file") && name.starts_with(LOADER)
    };
    if let Some(at) = settings.iter().position(is_loader) {
        settings.remove(at);
        for (key, value) in &mut settings {
            if key.strip_prefix(prefix) == Some("function") {
                label.clone_into(value);
            }
        }
    }
    settings
}
