//! How finely the biomarker is recorded. The theory takes it to be continuous.

use survlab_core::{StreamKey, open_uniform, stats};

/// The step is the median of this many gaps on each side, so that a missing value or a stray
/// decimal does not set it.
const NEIGHBOURS: usize = 5;

/// The distinct values of a biomarker.
#[derive(Clone, Debug, PartialEq)]
pub struct Resolution {
    distinct: Vec<f64>,
}

impl Resolution {
    /// The resolution of finite `values`.
    pub fn of(values: &[f64]) -> Self {
        let mut distinct = values.to_vec();
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        Self { distinct }
    }

    /// The number of distinct values.
    pub fn distinct(&self) -> usize {
        self.distinct.len()
    }

    /// The usual gap between neighbouring distinct values near `x`; 0 for a constant.
    pub fn step_near(&self, x: f64) -> f64 {
        let position = self.distinct.partition_point(|&value| value < x);
        let end = (position + NEIGHBOURS + 1).min(self.distinct.len());
        let near = &self.distinct[position.saturating_sub(NEIGHBOURS)..end];
        let mut gaps: Vec<f64> = near.windows(2).map(|pair| pair[1] - pair[0]).collect();
        stats::quantile(&mut gaps, 0.5).max(0.0)
    }

    /// `values`, each moved to a uniform draw within half its step.
    pub fn jitter(&self, values: &[f64], key: StreamKey) -> Vec<f64> {
        let mut stream = key.stream();
        let moved = |&x: &f64| x + self.step_near(x) * (open_uniform(&mut stream) - 0.5);
        values.iter().map(moved).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_step_ignores_a_stray_value_and_jitter_stays_within_it() {
        let values: Vec<f64> = (0..200)
            .map(|i| f64::from(i % 20 * 3))
            .chain([30.1])
            .collect();
        let resolution = Resolution::of(&values);
        assert_eq!(
            (resolution.distinct(), resolution.step_near(30.0)),
            (21, 3.0)
        );
        assert_eq!(resolution.step_near(1e9), 3.0);
        let jittered = resolution.jitter(&values, StreamKey::new(1));
        assert_eq!(Resolution::of(&jittered).distinct(), 201);
        assert!(
            jittered
                .iter()
                .zip(&values)
                .all(|(a, b)| (a - b).abs() < 1.5)
        );
    }
}
