//! The comparison of two lists of figures.

#[track_caller]
pub fn assert_within(bound: f64, actual: &[f64], expected: &[f64]) {
    let close = actual
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() <= bound);
    assert!(
        close && actual.len() == expected.len(),
        "{actual:?} against {expected:?}"
    );
}
