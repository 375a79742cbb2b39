//! The second half of a message about an unknown name.

/// More choices than this are not worth listing in a message.
const MOST_LISTED: usize = 20;

/// Names the closest of `known` to `unknown`, or lists the choices when none is close.
///
/// ```
/// let hint = survlab_core::suggest("censorng", ["n", "censoring"]);
/// assert_eq!(hint, "did you mean `censoring`?");
/// ```
pub fn suggest<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let typed: String = unknown.to_lowercase().chars().take(100).collect();
    let closest = known
        .iter()
        .map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name))
        .min_by_key(|(distance, _)| *distance)
        .filter(|(distance, _)| *distance <= typed.chars().count() / 3);
    if let Some((_, name)) = closest {
        return format!("did you mean `{name}`?");
    }
    if known.is_empty() {
        return "none is defined here".into();
    }
    let listed = known.iter().take(MOST_LISTED).map(|it| format!("`{it}`"));
    let more = (known.len() > MOST_LISTED).then(|| "…".to_owned());
    format!(
        "the choices are {}",
        crate::joined(listed.chain(more), ", ")
    )
}
