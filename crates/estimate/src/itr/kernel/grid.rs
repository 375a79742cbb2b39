//! Kernel regression on a grid: spread the labelled rows, filter, and interpolate.
//!
//! # Numerics
//! Nodes are h/4 apart. Spreading and reading both use the quintic through six nodes, so each
//! errs by about 1.2e-6 · |He₆(d)| of the kernel at d bandwidths, He₆ being the Hermite
//! polynomial. That share grows with d, so a node is trusted only if its denominator is at least
//! 1e-3 of the weight within reach, which keeps the typical d under 3.7.

use std::{ops::Range, sync::LazyLock};

use super::Labelled;
use crate::vector;

const NODES_PER_BANDWIDTH: f64 = 4.0;

/// The filter's reach in nodes. The kernel is under 1.3e-10 beyond it.
const REACH: usize = 26;

/// A trusted denominator's least share of the weight within reach.
const LOCAL_SHARE: f64 = 1e-3;

/// Its least share of all weight, which bounds what the rows out of reach could add.
const GLOBAL_SHARE: f64 = 3e-6;

/// Nodes beyond the outermost labelled rows: more than can be trusted.
const MARGIN: usize = 18;

static TAPS: LazyLock<[f64; REACH + 1]> = LazyLock::new(|| {
    std::array::from_fn(|lag| libm::exp(-0.5 * (lag as f64 / NODES_PER_BANDWIDTH).powi(2)))
});

/// A denominator and a numerator.
type Pair = [f64; 2];

#[derive(Clone, Debug, Default)]
pub(super) struct Grid {
    /// The index at node 0.
    origin: f64,
    /// Nodes for each unit of the index.
    density: f64,
    /// The labelled rows spread on the nodes, with `REACH` empty ones at each end.
    spread: Vec<Pair>,
    filtered: Vec<Pair>,
    /// Everett's form of the quintic: a node at distance 1 − s from a point adds a s + b s³ + c s⁵
    /// to it. NaN at a node that is not trusted.
    everett: Vec<[Pair; 3]>,
    /// The stretches of the index whose nodes are all trusted, in order.
    trusted: Vec<Range<f64>>,
}

/// The node at or below `position`, which is under 2³², and the distance from it.
#[inline]
fn locate(position: f64) -> (usize, f64) {
    // Adding this rounds to an integer and leaves it in the low bits.
    const SHIFT: f64 = (3_u64 << 51) as f64;
    let shifted = position - 0.5 + SHIFT;
    (
        shifted.to_bits() as u32 as usize,
        position - (shifted - SHIFT),
    )
}

impl Grid {
    /// Builds the grid, unless it would need more than `max_nodes`.
    pub(super) fn build(&mut self, labelled: Labelled, bandwidth: f64, max_nodes: usize) -> bool {
        self.trusted.clear();
        let (lowest, highest) = vector::extremes(labelled.index);
        self.density = NODES_PER_BANDWIDTH / bandwidth;
        self.origin = lowest - MARGIN as f64 / self.density;
        let span = (highest - lowest) * self.density;
        let resolved = lowest.abs().max(highest.abs()) * self.density < 1e9;
        if !(resolved && span < max_nodes as f64 && vector::sum(labelled.index).is_finite()) {
            return false;
        }
        let nodes = (span as usize + 2 * MARGIN + 2).next_multiple_of(16);
        self.spread_rows(labelled, nodes);
        self.filtered.resize(nodes, [0.0; 2]);
        vector::filter_pairs(&*TAPS, &self.spread, &mut self.filtered);
        self.tabulate(vector::sum(labelled.weights));
        true
    }

    fn spread_rows(&mut self, labelled: Labelled, nodes: usize) {
        self.spread.clear();
        self.spread.resize(nodes + 2 * REACH, [0.0; 2]);
        let (origin, density, spread) = (self.origin, self.density, &mut self.spread[REACH - 2..]);
        for (z, pair) in labelled.rows() {
            let (node, s) = locate((z - origin) * density);
            let (inner, middle, outer) =
                (s * (s - 1.0), (s + 1.0) * (s - 2.0), (s + 2.0) * (s - 3.0));
            let far = inner * middle * (1.0 / 120.0);
            let between = inner * outer * (1.0 / 24.0);
            let near = middle * outer * (1.0 / 12.0);
            let lagrange = [
                far * (3.0 - s),
                between * (s - 2.0),
                near * (1.0 - s),
                near * s,
                between * (-1.0 - s),
                far * (s + 2.0),
            ];
            for (sums, share) in spread[node..node + 6].iter_mut().zip(lagrange) {
                *sums = [sums[0] + share * pair[0], sums[1] + share * pair[1]];
            }
        }
    }

    fn tabulate(&mut self, total_weight: f64) {
        const UNTRUSTED: [Pair; 3] = [[f64::NAN; 2]; 3];
        let nodes = self.filtered.len();
        self.everett.resize(nodes, UNTRUSTED);
        self.everett[nodes - 2..].fill(UNTRUSTED);
        let mut within_reach: f64 = self.spread[1..2 * REACH + 2]
            .iter()
            .map(|pair| pair[0])
            .sum();
        let moves = self.spread[2 * REACH + 2..].iter().zip(&self.spread[1..]);
        let windows = self
            .filtered
            .windows(5)
            .zip(moves)
            .zip(&mut self.everett[2..]);
        let mut first_trusted = 2;
        // The last nodes of the margin are never trusted, so they close the last stretch.
        for (node, ((f, (enters, leaves)), entry)) in (2..).zip(windows) {
            within_reach += enters[0] - leaves[0];
            if f[2][0] >= LOCAL_SHARE * within_reach + GLOBAL_SHARE * total_weight {
                let combine = |[centre, near, far]: [f64; 3]| {
                    [0, 1].map(|k| {
                        centre * f[2][k] + near * (f[1][k] + f[3][k]) + far * (f[0][k] + f[4][k])
                    })
                };
                *entry = [
                    combine([23.0 / 15.0, -0.3, 1.0 / 30.0]),
                    combine([-7.0 / 12.0, 1.0 / 3.0, -1.0 / 24.0]),
                    combine([0.05, -1.0 / 30.0, 1.0 / 120.0]),
                ];
            } else {
                *entry = UNTRUSTED;
                if first_trusted < node {
                    let index_at = |node| self.origin + node as f64 / self.density;
                    self.trusted
                        .push(index_at(first_trusted)..index_at(node - 1));
                }
                first_trusted = node + 1;
            }
        }
    }

    /// Writes μ̂ at each value of `index`, or NaN where the grid is not trusted.
    pub(super) fn read(&self, index: &[f64], imputed: &mut [f64]) {
        let last = (self.everett.len() - 2) as f64;
        let part = |[a, b, c]: &[Pair; 3], s: f64| {
            let square = s * s;
            [0, 1].map(|k| (a[k] + square * (b[k] + square * c[k])) * s)
        };
        for (mu, z) in imputed.iter_mut().zip(index) {
            let position = (z - self.origin) * self.density;
            let position = if position > 1.0 { position } else { 1.0 };
            let (node, s) = locate(if position < last { position } else { last });
            let ends = &self.everett[node..node + 2];
            let (left, right) = (part(&ends[0], 1.0 - s), part(&ends[1], s));
            *mu = (left[1] + right[1]) / (left[0] + right[0]);
        }
    }

    /// The stretches of the index on which [`read`](Self::read) gives a number, in order.
    pub(super) fn trusted(&self) -> &[Range<f64>] {
        &self.trusted
    }
}
