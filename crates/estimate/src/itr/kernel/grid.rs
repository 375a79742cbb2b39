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
use survlab_core::vector::{Lanes, Unit, WIDTH, on_lanes};

const NODES_PER_BANDWIDTH: f64 = 4.0;

/// The filter's reach in nodes. The kernel is under 1.3e-10 beyond it.
const REACH: usize = 26;

/// A trusted denominator's least share of the weight within reach.
const LOCAL_SHARE: f64 = 1e-3;

/// A trusted denominator's least share of the total weight, which bounds what the rows out of reach
/// could add.
const GLOBAL_SHARE: f64 = 3e-6;

/// The number of nodes beyond the outermost labelled rows, which is more than can be trusted.
const MARGIN: usize = 18;

static TAPS: LazyLock<[f64; REACH + 1]> = LazyLock::new(|| {
    std::array::from_fn(|lag| libm::exp(-0.5 * (lag as f64 / NODES_PER_BANDWIDTH).powi(2)))
});

/// Everett's form of the quintic: a node at distance 1 − s from a point adds a s + b s³ + c s⁵ to
/// it. These filters give a, b and c from the values at that node and its four neighbours.
const EVERETT: [[f64; 3]; 3] = [
    [23.0 / 15.0, -0.3, 1.0 / 30.0],
    [-7.0 / 12.0, 1.0 / 3.0, -1.0 / 24.0],
    [0.05, -1.0 / 30.0, 1.0 / 120.0],
];

/// Adding this to a number under 2³² rounds it to an integer, which is left in the low bits.
const ROUND: f64 = (3_u64 << 51) as f64;

/// The number of rows in a batch. Short passes over a batch overlap better in the CPU than a long
/// one on a row.
const BATCH: usize = 16 * WIDTH;

/// A denominator and a numerator.
type Pair = [f64; 2];

#[derive(Clone, Debug, Default)]
pub(super) struct Grid {
    /// The index at node 0.
    origin: f64,
    /// The number of nodes for each unit of the index.
    density: f64,
    /// The labelled rows spread on the nodes, from node −`REACH` − 2 on.
    spread: Vec<Pair>,
    /// The kernel sums, from node −2 on.
    filtered: Vec<Pair>,
    /// a, b and c, from node 0 on. At a node that is not trusted, a is NaN.
    everett: [Vec<Pair>; 3],
    /// The stretches of the index whose nodes are all trusted, in order.
    trusted: Vec<Range<f64>>,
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
        self.filtered.resize(nodes + 16, [0.0; 2]);
        self.spread_rows(labelled);
        vector::filter_pairs(&*TAPS, &self.spread, &mut self.filtered);
        for (taps, table) in EVERETT.iter().zip(&mut self.everett) {
            table.resize(nodes, [0.0; 2]);
            vector::filter_pairs(taps, &self.filtered, table);
        }
        self.mark_untrusted(vector::sum(labelled.weights));
        true
    }

    fn spread_rows(&mut self, labelled: Labelled) {
        self.spread.clear();
        self.spread
            .resize(self.filtered.len() + 2 * REACH, [0.0; 2]);
        let (origin, density, spread) = (self.origin, self.density, &mut self.spread[REACH..]);
        let (mut rounded, mut shares) = ([0.0; BATCH], [[0.0; BATCH]; 6]);
        let mut rows = labelled.rows();
        on_lanes!(unit => for index in labelled.index.chunks(BATCH) {
            for at in (0..index.len()).step_by(WIDTH) {
                let position = (unit.load(index, at, origin) - origin) * density;
                let node = position - 0.5 + ROUND;
                node.store(&mut rounded, at);
                for (share, shares) in lagrange(position - (node - ROUND)).iter().zip(&mut shares) {
                    share.store(shares, at);
                }
            }
            for (row, (_, pair)) in (0..BATCH).zip(&mut rows) {
                let node = rounded[row].to_bits() as u32 as usize;
                for (sums, shares) in spread[node..node + 6].iter_mut().zip(&shares) {
                    *sums = [sums[0] + shares[row] * pair[0], sums[1] + shares[row] * pair[1]];
                }
            }
        });
    }

    fn mark_untrusted(&mut self, total_weight: f64) {
        let mut within_reach: f64 = self.spread[1..2 * REACH + 2]
            .iter()
            .map(|pair| pair[0])
            .sum();
        let moves = self.spread[2 * REACH + 2..].iter().zip(&self.spread[1..]);
        let nodes = self.filtered[2..]
            .iter()
            .zip(moves)
            .zip(&mut self.everett[0]);
        let mut first_trusted = 0;
        // The last nodes of the margin are never trusted, so they close the last stretch.
        for (node, ((sums, (enters, leaves)), a)) in nodes.enumerate() {
            within_reach += enters[0] - leaves[0];
            if sums[0] < LOCAL_SHARE * within_reach + GLOBAL_SHARE * total_weight {
                *a = [f64::NAN; 2];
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
        let nodes = self.everett[0].len();
        let [a, b, c] = self.everett.each_ref().map(|table| &table[..nodes]);
        let (mut rounded, mut fractions) = ([0.0; BATCH], [0.0; BATCH]);
        let mut parts = [[0.0; 4]; BATCH];
        on_lanes!(unit => for (index, imputed) in index.chunks(BATCH).zip(imputed.chunks_mut(BATCH)) {
            let (first, last) = (unit.splat(1.0), unit.splat((nodes - 2) as f64));
            for at in (0..index.len()).step_by(WIDTH) {
                let position = (unit.load(index, at, 0.0) - self.origin) * self.density;
                let position = first.if_below(position, position, first);
                let position = position.if_below(last, position, last);
                let node = position - 0.5 + ROUND;
                node.store(&mut rounded, at);
                (position - (node - ROUND)).store(&mut fractions, at);
            }
            // The lanes hold two rows; of each, the pairs of its left node and of its right one.
            let sign = unit.load_array(&[-1.0, -1.0, 1.0, 1.0, -1.0, -1.0, 1.0, 1.0]);
            let left = unit.load_array(&[1.0, 1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0]);
            let couples = rounded.as_chunks().0.iter().zip(fractions.as_chunks().0);
            let results = parts.as_flattened_mut().as_chunks_mut().0.iter_mut();
            for ((&[i, j], &[s, t]), result) in couples.zip(results).take(index.len().div_ceil(2)) {
                let nodes = [i.to_bits() as u32 as usize, j.to_bits() as u32 as usize];
                let s = unit.join(&[s; 4], &[t; 4]) * sign + left;
                let square = s * s;
                let inner = cells(unit, c, nodes) * square + cells(unit, b, nodes);
                *result = ((inner * square + cells(unit, a, nodes)) * s).array();
            }
            for (mu, part) in imputed.iter_mut().zip(&parts) {
                *mu = (part[1] + part[3]) / (part[0] + part[2]);
            }
        });
    }

    /// The stretches of the index on which [`read`](Self::read) gives a number, in order.
    pub(super) fn trusted(&self) -> &[Range<f64>] {
        &self.trusted
    }
}

/// The weight of each node from −2 to 3 in the quintic's value at `s`.
#[inline(always)]
fn lagrange<L: Lanes>(s: L) -> [L; 6] {
    let (inner, middle, outer) = (s * (s - 1.0), (s + 1.0) * (s - 2.0), (s + 2.0) * (s - 3.0));
    let far = inner * middle * (1.0 / 120.0);
    let between = inner * outer * (1.0 / 24.0);
    let near = middle * outer * (1.0 / 12.0);
    [
        far * (s - 3.0) * -1.0,
        between * (s - 2.0),
        near * (s - 1.0) * -1.0,
        near * s,
        between * (s + 1.0) * -1.0,
        far * (s + 2.0),
    ]
}

/// The pairs of two `nodes`, each followed by the next node's.
#[inline(always)]
fn cells<U: Unit>(unit: U, table: &[Pair], [i, j]: [usize; 2]) -> U::Lanes {
    let (first, second) = (
        table[i..i + 2].as_flattened(),
        table[j..j + 2].as_flattened(),
    );
    unit.join(&first.as_chunks().0[0], &second.as_chunks().0[0])
}
