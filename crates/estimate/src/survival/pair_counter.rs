//! The kernel of the concordance: how many earlier scores each score exceeds.
//!
//! The textbook method sorts the scores and sweeps a Fenwick tree over their ranks. Most of its
//! time goes on mispredicted branches, in the sort and in the tree. Here a linear map sends each
//! score to one of several buckets for each subject, which keeps their order without a sort. A
//! tree of fan-out 16 gives the weight in the lower buckets, at one load and one vector addition
//! for each level. The few scores that share a bucket are compared directly, so the count is
//! exact. Where scores crowd into a few buckets, their ranks serve as buckets instead.

use std::hint::black_box;
use std::mem::replace;
use std::ops::{AddAssign, BitAnd};

use survlab_core::vector::{Lanes, Unit, WIDTH, on_lanes};

const FAN: usize = 16;
/// The number of buckets for each score. More mean fewer direct comparisons, but more memory to clear and
/// to keep in cache.
const BUCKETS_PER_SCORE: usize = 12;
/// Up to this many scores, comparing every pair beats clearing a tree.
const FEW: usize = 24;

/// Work space for counting pairs among at most a given number of scores.
pub(super) struct PairCounter {
    buckets: Vec<u32>,
    trees: Trees,
}

/// Narrow counts and few levels where they suffice: a small tree stays in the first cache.
enum Trees {
    Small(Tree<u16, 3>),
    Medium(Tree<u16, 4>),
    Large(Tree<u32, 8>),
}

impl PairCounter {
    /// For up to `scores` scores, whose weights are positive and add up to `total_weight`.
    pub fn new(scores: usize, total_weight: u32) -> Self {
        let trees = match (scores, u16::try_from(total_weight)) {
            (..=1024, Ok(_)) => Trees::Small(Tree::new(scores)),
            (_, Ok(_)) => Trees::Medium(Tree::new(scores)),
            (_, Err(_)) => Trees::Large(Tree::new(scores)),
        };
        Self {
            buckets: vec![0; scores],
            trees,
        }
    }

    /// Σ `asking[i]` · `weight[j]` over the pairs j < i in which score i is the higher, and over
    /// those in which the two are equal.
    pub fn count(&mut self, scores: &[f64], weight: &[u32], asking: &[u32]) -> (u64, u64) {
        if scores.len() <= FEW {
            return every_pair(scores, weight, asking);
        }
        let buckets = &mut self.buckets[..scores.len()];
        on_lanes!(unit => match &mut self.trees {
            Trees::Small(tree) => tree.count(unit, scores, weight, asking, buckets),
            Trees::Medium(tree) => tree.count(unit, scores, weight, asking, buckets),
            Trees::Large(tree) => tree.count(unit, scores, weight, asking, buckets),
        })
    }
}

fn every_pair(scores: &[f64], weight: &[u32], asking: &[u32]) -> (u64, u64) {
    let (mut higher, mut equal) = (0, 0);
    for (i, (score, &asking)) in scores.iter().zip(asking).enumerate() {
        for (earlier, &weight) in scores[..i].iter().zip(weight) {
            let pair = u64::from(asking) * u64::from(weight);
            higher += pair * u64::from(score > earlier);
            equal += pair * u64::from(score == earlier);
        }
    }
    (higher, equal)
}

/// An unsigned integer that holds the total weight, and so the number of scores too.
trait Count: Copy + Default + AddAssign + BitAnd<Output = Self> + Into<u32> + 'static {
    /// Row k has all bits set in the lanes above k.
    const ABOVE: &'static [Node<Self>; FAN];
    fn narrow(value: u32) -> Self;
}

macro_rules! count {
    ($type:ty) => {
        impl Count for $type {
            const ABOVE: &'static [Node<Self>; FAN] = &{
                let mut masks = [Node([0; FAN]); FAN];
                let mut cell = 0;
                while cell < FAN * FAN {
                    if cell % FAN > cell / FAN {
                        masks[cell / FAN].0[cell % FAN] = <$type>::MAX;
                    }
                    cell += 1;
                }
                masks
            };

            #[inline(always)]
            fn narrow(value: u32) -> Self {
                value as Self
            }
        }
    };
}
count!(u16);
count!(u32);

/// Lane k holds the weight under the node's children before child k.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Node<C>([C; FAN]);

struct Tree<C, const DEPTH: usize> {
    /// The nodes, from the leaves up to the root.
    levels: [Vec<Node<C>>; DEPTH],
    /// Each bucket's list of distinct scores: 1 + the position of its first, or 0.
    heads: Vec<C>,
    /// For a listed score: the next in its list, and the weight of all scores equal to it.
    links: Vec<(C, C)>,
    /// The positions of the scores that were not the first in their bucket.
    late: Vec<u32>,
}

impl<C: Count, const DEPTH: usize> Tree<C, DEPTH> {
    fn new(scores: usize) -> Self {
        let last = Self::last_bucket(scores) as usize;
        Self {
            levels: std::array::from_fn(|level| {
                vec![Node::default(); (last >> (4 * level)) / FAN + 1]
            }),
            heads: vec![C::default(); last + 1],
            links: vec![Default::default(); scores],
            late: vec![0; scores],
        }
    }

    /// The index of the last bucket. It is at least `scores` − 1, so that ranks fit too.
    fn last_bucket(scores: usize) -> u32 {
        // The largest trees outgrow the cache, where a miss costs more than a comparison.
        let per_score = if DEPTH > 4 { 2 } else { BUCKETS_PER_SCORE };
        ((per_score as u64 * scores as u64).min(1 << (4 * DEPTH)) - 1) as u32
    }

    #[inline(always)]
    fn count(
        &mut self,
        unit: impl Unit,
        scores: &[f64],
        weight: &[u32],
        asking: &[u32],
        buckets: &mut [u32],
    ) -> (u64, u64) {
        let last = Self::last_bucket(scores.len());
        spread_linearly(unit, scores, last, buckets);
        loop {
            // Ranks give each bucket one distinct score, so a second attempt cannot give up.
            match self.within_buckets(scores, weight, asking, buckets, last as usize) {
                Some((higher, equal)) => {
                    let between = self.between_buckets(weight, asking, buckets, last as usize);
                    return (between + higher, equal);
                }
                None => rank(scores, buckets),
            }
        }
    }

    /// The pairs in different buckets in which the later score is the higher.
    #[inline(always)]
    fn between_buckets(
        &mut self,
        weight: &[u32],
        asking: &[u32],
        buckets: &[u32],
        last: usize,
    ) -> u64 {
        let mut levels = self.levels.each_mut().map(Vec::as_mut_slice);
        for (level, nodes) in levels.iter_mut().enumerate() {
            nodes[..=(last >> (4 * level)) / FAN].fill(Node::default());
        }
        // Seeing that lane 0 of every mask is 0, the compiler would split each addition in four.
        let masks = black_box(C::ABOVE);
        let mut higher = 0;
        for ((&bucket, &own), &asking) in buckets.iter().zip(weight).zip(asking) {
            let (own, mut lower) = (C::narrow(own), 0);
            for (level, nodes) in levels.iter_mut().enumerate() {
                let child = bucket as usize >> (4 * level);
                let node = &mut nodes[if level + 1 == DEPTH { 0 } else { child / FAN }];
                lower += node.0[child % FAN].into();
                let (mut lanes, above) = (node.0, masks[child % FAN].0);
                for lane in 0..FAN {
                    lanes[lane] += above[lane] & own;
                }
                node.0 = lanes;
            }
            higher += u64::from(asking) * u64::from(lower);
        }
        higher
    }

    /// The higher and the equal pairs that share a bucket; `None` once finding them has cost
    /// about as much as a sort would.
    #[inline(always)]
    fn within_buckets(
        &mut self,
        scores: &[f64],
        weight: &[u32],
        asking: &[u32],
        buckets: &[u32],
        last: usize,
    ) -> Option<(u64, u64)> {
        let (heads, links) = (&mut self.heads[..=last], &mut self.links[..scores.len()]);
        heads.fill(C::default());
        // Noting the scores that find their bucket taken needs no branch, unlike visiting them.
        let (late, mut count) = (&mut self.late[..], 0);
        for (i, ((&bucket, &own), link)) in buckets.iter().zip(weight).zip(&mut *links).enumerate()
        {
            let before = replace(&mut heads[bucket as usize], C::narrow(i as u32 + 1));
            *link = (before, C::narrow(own));
            late[count] = i as u32;
            count += usize::from(before.into() != 0);
        }
        let (mut higher, mut equal, mut budget) = (0, 0, 8 * scores.len());
        for i in late[..count].iter().map(|&i| i as usize) {
            let mut kept = i;
            while let Some(j) = (links[kept].0.into() as usize).checked_sub(1) {
                budget = budget.checked_sub(1)?;
                let (next, held) = links[j];
                let pairs = u64::from(asking[i]) * u64::from(held.into());
                higher += pairs * u64::from(scores[i] > scores[j]);
                if scores[i] == scores[j] {
                    // The newcomer stands for both from now on, so ties make no list longer.
                    equal += pairs;
                    links[i].1 += held;
                    links[kept].0 = next;
                } else {
                    kept = j;
                }
            }
        }
        Some((higher, equal))
    }
}

/// Buckets from 0 to `last` that never fall as the score rises.
#[inline(always)]
fn spread_linearly(unit: impl Unit, scores: &[f64], last: u32, buckets: &mut [u32]) {
    let (mut low, mut high) = (unit.splat(scores[0]), unit.splat(scores[0]));
    for at in (0..scores.len()).step_by(WIDTH) {
        let block = unit.load(scores, at, scores[0]);
        low = block.if_below(low, block, low);
        high = high.if_below(block, block, high);
    }
    let low = low.array().into_iter().fold(scores[0], f64::min);
    let high = high.array().into_iter().fold(scores[0], f64::max);
    let scale = f64::from(last) / (high - low);
    if !scale.is_normal() {
        return buckets.fill(0);
    }
    for (bucket, score) in buckets.iter_mut().zip(scores) {
        *bucket = survlab_core::vector::nearest_whole((score - low) * scale).min(last);
    }
}

/// Each score's rank among the distinct scores.
#[cold]
fn rank(scores: &[f64], ranks: &mut [u32]) {
    let mut sorted: Vec<(f64, usize)> = scores.iter().copied().zip(0..).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    for (run, rank) in sorted.chunk_by(|a, b| a.0 == b.0).zip(0..) {
        run.iter().for_each(|&(_, position)| ranks[position] = rank);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::RngExt;
    use std::cell::RefCell;
    use survlab_core::vector::at_every_level;
    use survlab_core::{StreamKey, standard_normal};

    #[test]
    fn every_tree_agrees_with_comparing_every_pair_however_the_scores_crowd() {
        let shapes: [fn(f64) -> f64; 7] = [
            |z| z,
            |z| (3.0 * z).round(),
            |z| libm::exp(20.0 * z),
            |z| z.round() + 1e-15 * z,
            |z| if z > 2.0 { f64::INFINITY } else { z },
            |z| 0.0_f64.copysign(z),
            |z| z.clamp(-1.0, 1.0) * f64::MAX,
        ];
        let mut stream = StreamKey::new(1).stream();
        for (size, heaviest) in [(25, 1), (333, 4), (1024, 60), (1500, 2), (700, 100_000)] {
            let weight: Vec<u32> = (0..size)
                .map(|_| stream.random_range(1..=heaviest))
                .collect();
            let asking: Vec<u32> = weight
                .iter()
                .map(|w| w * stream.random_range(0..2))
                .collect();
            let counter = RefCell::new(PairCounter::new(size, weight.iter().sum()));
            for (number, shape) in shapes.iter().enumerate() {
                let scores: Vec<f64> = (0..size)
                    .map(|_| shape(standard_normal(&mut stream)))
                    .collect();
                let plain = every_pair(&scores, &weight, &asking);
                for fast in at_every_level(|| counter.borrow_mut().count(&scores, &weight, &asking))
                {
                    assert_eq!(fast, plain, "shape {number} of {size} scores");
                }
            }
        }
    }
}
