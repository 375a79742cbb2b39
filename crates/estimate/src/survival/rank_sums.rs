//! Running totals of real weights by rank, in O(log n) for each addition and each question.

use std::hint::black_box;

use survlab_core::vector::{Lanes, Unit, WIDTH};

/// A node has one lane for each child, so a rank gives this many bits to each level.
const BITS: u32 = WIDTH.ilog2();

/// Row k is 0 in the lanes below k, `own` in lane k, and 1 above.
const fn shares(own: f64) -> [[f64; WIDTH]; WIDTH] {
    let (mut rows, mut cell) = ([[0.0; WIDTH]; WIDTH], 0);
    while cell < WIDTH * WIDTH {
        let (row, lane) = (cell / WIDTH, cell % WIDTH);
        if lane >= row {
            rows[row][lane] = if lane == row { own } else { 1.0 };
        }
        cell += 1;
    }
    rows
}

/// What a weight adds to the lanes of a leaf, and of any other node.
static SHARES: [[[f64; WIDTH]; WIDTH]; 2] = [shares(0.5), shares(0.0)];

/// Lane k holds the weight under the children before child k. A leaf adds half of that child's own.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Node([f64; WIDTH]);

/// A tree over the ranks from 0 up, in which an addition changes one vector at each level.
#[derive(Default)]
pub(super) struct RankSums {
    nodes: Vec<Node>,
    /// Where each level above the leaves starts among the nodes.
    starts: Vec<usize>,
}

impl RankSums {
    /// Empties the tree, and makes room for this many `ranks`.
    pub fn reset(&mut self, ranks: usize) {
        self.starts.clear();
        let mut width = ranks.div_ceil(WIDTH);
        let mut count = width;
        while width > 1 {
            self.starts.push(count);
            width = width.div_ceil(WIDTH);
            count += width;
        }
        self.nodes.clear();
        self.nodes.resize(count, Node::default());
    }

    /// Gives the weight below `rank` plus half of the weight at it, and then adds `weight` there.
    #[inline(always)]
    pub fn below_then_add(&mut self, unit: impl Unit, rank: usize, weight: f64) -> f64 {
        // Seeing which lanes are always 0, the compiler would split each addition.
        let [leaf, inner] = black_box(&SHARES);
        let mut below = visit(unit, &mut self.nodes, rank, leaf, weight);
        let mut child = rank;
        for &start in &self.starts {
            child >>= BITS;
            below += visit(unit, &mut self.nodes[start..], child, inner, weight);
        }
        below
    }
}

#[inline(always)]
fn visit(
    unit: impl Unit,
    level: &mut [Node],
    child: usize,
    shares: &[[f64; WIDTH]; WIDTH],
    weight: f64,
) -> f64 {
    let (Node(lanes), lane) = (&mut level[child / WIDTH], child % WIDTH);
    let below = lanes[lane];
    *lanes = (unit.load_array(lanes) + unit.load_array(&shares[lane]) * weight).array();
    below
}
