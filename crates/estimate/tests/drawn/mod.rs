//! Seeded columns for tests.

use survlab_core::StreamKey;

/// A `function` of each of the first `rows` uniform draws of the stream `label` below `key`.
pub fn column<T>(key: StreamKey, label: &str, rows: usize, function: impl Fn(f64) -> T) -> Vec<T> {
    key.child(label)
        .uniforms(rows)
        .into_iter()
        .map(function)
        .collect()
}
