//! Kernel regression on sorted rows, for the points that the grid cannot serve.
//!
//! # Numerics
//! Distances are in bandwidths. A point's window leaves out rows that hold under 1e-5 of its
//! denominator. Moving the point tilts the kernel weights exponentially, so if the rows in play
//! span S, then |μ̂''| ≤ S²/4 times the range of the scores. A line between two points that are
//! at most 0.1/S apart therefore errs by at most 3.2e-4 of that range. This bounds the number of
//! exact sums that any labelled row enters, however many points there are.

use super::{Labelled, grid::Grid};
use crate::vector;

const OMITTED_SHARE: f64 = 1e-5;
const MAX_TILT: f64 = 0.1;

/// A point with no labelled row this near is never trusted by the grid, nor are its nodes.
const UNTRUSTED_DISTANCE: f64 = 4.5;

#[derive(Clone, Debug, Default)]
pub(super) struct Sorted {
    /// The position and row of each point to impute.
    points: Vec<(f64, usize)>,
    unsorted: Vec<(f64, [f64; 2])>,
    sources: Sources,
}

/// The labelled rows in order, ties merged.
#[derive(Clone, Debug, Default)]
struct Sources {
    positions: Vec<f64>,
    weights: Vec<f64>,
    totals: Vec<f64>,
    /// A window reaches to the root of this plus the squared distance of the nearest row.
    reach_squared: f64,
    kernels: Vec<f64>,
}

/// μ̂ at a point, and the positions of the outermost rows of its window.
#[derive(Clone, Copy)]
struct Exact {
    position: f64,
    mu: f64,
    lowest: f64,
    highest: f64,
}

impl Sorted {
    /// Replaces each NaN in `imputed` with μ̂.
    pub(super) fn fill_gaps(
        &mut self,
        labelled: Labelled,
        bandwidth: f64,
        grid: &Grid,
        index: &[f64],
        imputed: &mut [f64],
    ) {
        self.points.clear();
        for (block, values) in imputed.chunks(16).enumerate() {
            if values.iter().fold(false, |any, mu| any | mu.is_nan()) {
                let gaps = (16 * block..).zip(values).filter(|(_, mu)| mu.is_nan());
                self.points
                    .extend(gaps.map(|(row, _)| (index[row] / bandwidth, row)));
            }
        }
        if self.points.is_empty() {
            return;
        }
        self.points.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        self.gather(labelled, bandwidth, grid);
        let [first, last] =
            [0, self.points.len() - 1].map(|i| self.sources.exact(self.points[i].0));
        self.sources.between(first, last, &self.points, imputed);
    }

    /// Sorts the labelled rows that can be in the window of a point that the grid left out.
    fn gather(&mut self, labelled: Labelled, bandwidth: f64, grid: &Grid) {
        let lightest = vector::extremes(labelled.weights).0;
        let sources = &mut self.sources;
        sources.reach_squared =
            2.0 * libm::log(vector::sum(labelled.weights) / (lightest * OMITTED_SHARE));
        let depth = (sources.reach_squared.sqrt() + UNTRUSTED_DISTANCE) * bandwidth;
        let trusted = grid.trusted();
        let needed = labelled.rows().filter(|&(z, _)| {
            let stretch = trusted.get(trusted.partition_point(|stretch| stretch.end < z));
            !stretch.is_some_and(|stretch| (z - stretch.start).min(stretch.end - z) > depth)
        });
        self.unsorted.clear();
        self.unsorted
            .extend(needed.map(|(z, pair)| (z / bandwidth, pair)));
        self.unsorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        sources.positions.clear();
        sources.weights.clear();
        sources.totals.clear();
        for tied in self.unsorted.chunk_by(|a, b| a.0 == b.0) {
            sources.positions.push(tied[0].0);
            sources.weights.push(tied.iter().map(|row| row.1[0]).sum());
            sources.totals.push(tied.iter().map(|row| row.1[1]).sum());
        }
    }
}

impl Sources {
    /// Imputes `points`, which lie from `left` to `right`.
    fn between(&mut self, left: Exact, right: Exact, points: &[(f64, usize)], imputed: &mut [f64]) {
        let width = right.position - left.position;
        if points.is_empty() || width * (right.highest - left.lowest) <= MAX_TILT {
            let slope = if width > 0.0 {
                (right.mu - left.mu) / width
            } else {
                0.0
            };
            for &(position, row) in points {
                imputed[row] = left.mu + slope * (position - left.position);
            }
            return;
        }
        let half = points.len() / 2;
        let middle = self.exact(points[half].0);
        imputed[points[half].1] = middle.mu;
        self.between(left, middle, &points[..half], imputed);
        self.between(middle, right, &points[half + 1..], imputed);
    }

    fn exact(&mut self, position: f64) -> Exact {
        let all = &self.positions;
        let next = all
            .partition_point(|&other| other < position)
            .min(all.len() - 1);
        let previous = next.saturating_sub(1);
        let nearest = if position - all[previous] < all[next] - position {
            previous
        } else {
            next
        };
        let offset = all[nearest] - position;
        // d² less the nearest row's, so that the kernels cannot all underflow.
        let excess = |other: &f64| (other - all[nearest]) * (other - position + offset);
        let inside = |other: &&f64| excess(other) <= self.reach_squared;
        let start = nearest - all[..nearest].iter().rev().take_while(inside).count();
        let end = nearest + 1 + all[nearest + 1..].iter().take_while(inside).count();
        self.kernels.clear();
        self.kernels.extend(
            all[start..end]
                .iter()
                .map(|other| -0.5 * excess(other).max(0.0)),
        );
        vector::exp_in_place(&mut self.kernels);
        let sum = |values: &[f64]| vector::dot(&self.kernels, &values[start..]);
        Exact {
            position,
            mu: sum(&self.totals) / sum(&self.weights),
            lowest: all[start],
            highest: all[end - 1],
        }
    }
}
