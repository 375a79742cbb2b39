//! Piecewise Chebyshev interpolation over a linear predictor. A function that costs O(n) at
//! each of n rows is then needed at a few dozen points only.

use std::collections::BTreeMap;
use std::f64::consts::PI;

/// The number of nodes in a panel. For a function that is analytic and of moderate size within 2.8
/// half-widths of the real line, the error falls by a factor of 5.8 with each node.
pub(super) const NODES: usize = 14;

/// A number for each node of a panel. Places beyond its nodes have no weight.
pub(super) type AtNodes = [f64; NODES];

/// `function` of each of the `nodes`, followed by zeros.
pub(super) fn at_nodes(nodes: &[f64], function: impl Fn(f64) -> f64) -> AtNodes {
    std::array::from_fn(|node| nodes.get(node).map_or(0.0, |&at| function(at)))
}

/// Rows with similar linear predictors, and the points at which to evaluate a function for them.
pub(super) struct Panel {
    /// Positions in the list of linear predictors, ascending.
    pub rows: Vec<usize>,
    /// The rows' distinct values if there are at most [`NODES`], which is exact; otherwise
    /// Chebyshev points over their range.
    pub nodes: Vec<f64>,
}

impl Panel {
    /// Groups the rows into panels no wider than `width`. Empty panels cost nothing, so an
    /// outlier adds one node.
    pub fn cover(predictors: &[f64], width: f64) -> Vec<Self> {
        let lowest = predictors.iter().copied().fold(f64::INFINITY, f64::min);
        let mut groups: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
        for (row, predictor) in predictors.iter().enumerate() {
            let group = ((predictor - lowest) / width) as u64;
            groups.entry(group).or_default().push(row);
        }
        let panel = |rows: Vec<usize>| Self {
            nodes: nodes(rows.iter().map(|&row| predictors[row])),
            rows,
        };
        groups.into_values().map(panel).collect()
    }

    /// The weights wₖ with f(`predictor`) ≈ Σ wₖ f(nodeₖ), by the barycentric formula.
    pub fn weights(&self, predictor: f64) -> [f64; NODES] {
        let mut weights = [0.0; NODES];
        if let Some(node) = self.nodes.iter().position(|&node| node == predictor) {
            weights[node] = 1.0;
            return weights;
        }
        for (k, (weight, node)) in weights.iter_mut().zip(&self.nodes).enumerate() {
            *weight = if k % 2 == 0 { 1.0 } else { -1.0 } / (predictor - node);
        }
        weights[0] /= 2.0;
        weights[NODES - 1] /= 2.0;
        let scale = 1.0 / weights.iter().sum::<f64>();
        weights.map(|weight| weight * scale)
    }
}

fn nodes(predictors: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut distinct = Vec::new();
    let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
    for predictor in predictors {
        (low, high) = (low.min(predictor), high.max(predictor));
        if distinct.len() <= NODES && !distinct.contains(&predictor) {
            distinct.push(predictor);
        }
    }
    if distinct.len() <= NODES {
        return distinct;
    }
    let share = |k: usize| 0.5 - 0.5 * libm::cos(PI * k as f64 / (NODES - 1) as f64);
    (0..NODES).map(|k| low + (high - low) * share(k)).collect()
}

/// `function` at every one of `predictors`, from its values at the nodes of each of their panels.
pub(super) fn interpolate(
    predictors: &[f64],
    width: f64,
    function: impl Fn(&[f64]) -> AtNodes,
) -> Vec<f64> {
    let mut values = vec![0.0; predictors.len()];
    for panel in Panel::cover(predictors, width) {
        let known = function(&panel.nodes);
        for &row in &panel.rows {
            let weights = panel.weights(predictors[row]);
            values[row] = weights.iter().zip(&known).map(|(w, f)| w * f).sum();
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;
    use survlab_core::normal;

    #[test]
    fn a_smooth_function_is_recovered_from_few_points() {
        let points: Vec<f64> = (0..5000).map(|i| f64::from(i) / 500.0 - 5.0).collect();
        let calls = std::cell::Cell::new(0);
        let values = interpolate(&points, 2.0, |nodes| {
            calls.set(calls.get() + nodes.len());
            at_nodes(nodes, normal::cdf)
        });
        assert_eq!(calls.get(), 5 * NODES);
        for (&x, value) in points.iter().zip(values) {
            assert!((value - normal::cdf(x)).abs() < 1e-10, "at {x}");
        }
    }

    #[test]
    fn few_distinct_values_are_evaluated_exactly() {
        let values = interpolate(&[0.3, -0.2, 0.3, 1e12], 1.0, |nodes| {
            at_nodes(nodes, f64::abs)
        });
        assert_eq!(values, [0.3, 0.2, 0.3, 1e12]);
    }
}
