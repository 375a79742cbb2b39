//! The Newton step of Turnbull's estimate, without a matrix of the support's size squared.
//!
//! Boundaries with no mass between them are one node, and each observation is an edge from
//! the node of its left end to that of its right. Minus the Hessian is this graph's Laplacian.

use std::ops::Range;

/// The solver stops when it has cut the squared residual by this factor.
const REDUCTION: f64 = 1e-8;
const MOST_ITERATIONS: usize = 200;
/// Up to this many nodes, a table of all pairs merges parallel edges.
const MOST_TABULATED: usize = 256;

/// Observations between two nodes. With P their probability now and q a new one, the
/// second-order expansion of their log-likelihood is `pull`·q − `weight`·q²/2.
#[derive(Clone, Copy)]
struct Edge {
    from: usize,
    to: usize,
    /// Σ 2/P.
    pull: f64,
    /// Σ 1/P².
    weight: f64,
}

/// The distribution function that maximises the quadratic expansion about `cdf` on its
/// support. Masses that would turn negative are set to zero and the rest solved for again.
pub(super) fn target(covered: &[Range<usize>], cdf: &[f64], inverse: &[f64]) -> Vec<f64> {
    let (mut node_of, mut levels) = merge_nodes(cdf);
    let observed = covered.iter().zip(inverse).map(|(range, inverse)| Edge {
        from: range.start,
        to: range.end,
        pull: 2.0 * inverse,
        weight: inverse * inverse,
    });
    let mut edges = merge_edges(observed, &node_of, levels.len());
    loop {
        maximise(&edges, &mut levels);
        if levels.is_sorted() {
            return node_of.iter().map(|&node| levels[node]).collect();
        }
        let merged_into;
        (merged_into, levels) = merge_nodes(&levels);
        if levels.len() < 2 {
            return cdf.to_vec();
        }
        node_of
            .iter_mut()
            .for_each(|node| *node = merged_into[*node]);
        edges = merge_edges(edges.into_iter(), &merged_into, levels.len());
    }
}

/// Joins each node to the one before it unless there is mass between them. Returns each
/// node's new number and the new nodes' levels, from 0 to 1.
fn merge_nodes(levels: &[f64]) -> (Vec<usize>, Vec<f64>) {
    let (mut merged_into, mut kept) = (vec![0], vec![0.0]);
    for pair in levels.windows(2) {
        if pair[1] > pair[0] {
            kept.push(pair[1]);
        }
        merged_into.push(kept.len() - 1);
    }
    let last = kept.len() - 1;
    kept[last] = 1.0;
    (merged_into, kept)
}

fn merge_edges(edges: impl Iterator<Item = Edge>, node_of: &[usize], nodes: usize) -> Vec<Edge> {
    let moved = edges.map(|edge| Edge {
        from: node_of[edge.from],
        to: node_of[edge.to],
        ..edge
    });
    let moved = moved.filter(|edge| edge.from < edge.to);
    if nodes > MOST_TABULATED {
        return moved.collect();
    }
    let mut position = vec![usize::MAX; nodes * nodes];
    let mut merged: Vec<Edge> = Vec::new();
    for edge in moved {
        let position = &mut position[edge.from * nodes + edge.to];
        if let Some(parallel) = merged.get_mut(*position) {
            parallel.pull += edge.pull;
            parallel.weight += edge.weight;
        } else {
            *position = merged.len();
            merged.push(edge);
        }
    }
    merged
}

/// Moves the inner `levels` to the expansion's maximum, by conjugate gradients.
fn maximise(edges: &[Edge], levels: &mut [f64]) {
    let nodes = levels.len();
    let preconditioner = Tridiagonal::new(edges, nodes);
    let mut residual = vec![0.0; nodes];
    for edge in edges {
        let slope = edge.pull - edge.weight * (levels[edge.to] - levels[edge.from]);
        residual[edge.to] += slope;
        residual[edge.from] -= slope;
    }
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (mut scaled, mut image) = (vec![0.0; nodes], vec![0.0; nodes]);
    preconditioner.solve(&residual, &mut scaled);
    let mut direction = scaled.clone();
    let mut size = dot(&residual, &scaled);
    let goal = REDUCTION * size;
    for _ in 0..MOST_ITERATIONS {
        image.fill(0.0);
        for edge in edges {
            let flow = edge.weight * (direction[edge.to] - direction[edge.from]);
            image[edge.to] += flow;
            image[edge.from] -= flow;
        }
        let step = size / dot(&direction, &image);
        if size <= goal || !step.is_finite() {
            return;
        }
        for node in 1..nodes - 1 {
            levels[node] += step * direction[node];
            residual[node] -= step * image[node];
        }
        preconditioner.solve(&residual, &mut scaled);
        let previous = std::mem::replace(&mut size, dot(&residual, &scaled));
        for (direction, scaled) in direction.iter_mut().zip(&scaled) {
            *direction = scaled + size / previous * *direction;
        }
    }
}

/// The factors of the Laplacian's three middle diagonals at the inner nodes. They hold the
/// exactly known times, whose large weights would otherwise slow the solver.
struct Tridiagonal {
    /// The weight between each node and the next.
    link: Vec<f64>,
    /// The pivots' reciprocals; zero at the two fixed nodes.
    scale: Vec<f64>,
}

impl Tridiagonal {
    fn new(edges: &[Edge], nodes: usize) -> Self {
        let (mut diagonal, mut link) = (vec![0.0; nodes], vec![0.0; nodes]);
        for edge in edges {
            diagonal[edge.from] += edge.weight;
            diagonal[edge.to] += edge.weight;
            if edge.to == edge.from + 1 {
                link[edge.from] += edge.weight;
            }
        }
        let mut scale = vec![0.0; nodes];
        for node in 1..nodes - 1 {
            let pivot = diagonal[node] - link[node - 1] * link[node - 1] * scale[node - 1];
            scale[node] = if pivot > 0.0 { 1.0 / pivot } else { 0.0 };
        }
        Self { link, scale }
    }

    /// Fills the inner nodes of `solution`, whose two ends are zero.
    fn solve(&self, right_side: &[f64], solution: &mut [f64]) {
        let inner = 1..solution.len() - 1;
        for node in inner.clone() {
            let carried = self.link[node - 1] * solution[node - 1];
            solution[node] = (right_side[node] + carried) * self.scale[node];
        }
        for node in inner.rev() {
            solution[node] += self.link[node] * self.scale[node] * solution[node + 1];
        }
    }
}
