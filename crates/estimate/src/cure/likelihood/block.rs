//! Subjects grouped so that the lanes of a vector have much the same work to do.

use std::array;

use survlab_core::sample::Interval;

use crate::cure::origins::Origins;
use crate::vector::lanes::WIDTH;

/// One end of a block's event intervals.
pub(super) struct End {
    pub times: [f64; WIDTH],
    /// ±1 over the total mass of the subject's origins.
    pub weights: [f64; WIDTH],
}

/// Subjects who are all censored or all not, in ascending number of possible origins.
pub(super) struct Block {
    pub rows: [usize; WIDTH],
    /// How many lanes count; the rest repeat the last subject.
    pub subjects: usize,
    pub first_origin: [usize; WIDTH],
    pub last_origin: [usize; WIDTH],
    pub origin_counts: [f64; WIDTH],
    pub censored: bool,
    ends: [End; 2],
}

impl Block {
    pub fn group(events: &[Interval], origins: &Origins) -> Vec<Self> {
        let keyed = |(row, event): (usize, &Interval)| {
            // The bits of positive numbers sort as the numbers do.
            let elapsed = (event.left - origins.earliest(row)).max(0.0).abs() as f32;
            let count = origins.covered[row].len() as u64;
            let key = u64::from(event.is_censored()) << 63 | count << 32;
            (key | u64::from(elapsed.to_bits()), row)
        };
        let mut order: Vec<_> = events.iter().enumerate().map(keyed).collect();
        order.sort_unstable();
        let seen = order.partition_point(|&(_, row)| !events[row].is_censored());
        let chunks = order[..seen]
            .chunks(WIDTH)
            .chain(order[seen..].chunks(WIDTH));
        let block = |chunk: &[(u64, usize)]| {
            let rows = array::from_fn(|lane| chunk[lane.min(chunk.len() - 1)].1);
            Self::new(rows, chunk.len(), events, origins)
        };
        chunks.map(block).collect()
    }

    fn new(rows: [usize; WIDTH], subjects: usize, events: &[Interval], origins: &Origins) -> Self {
        let totals = rows.map(|row| origins.total(row));
        let end = |times: [f64; WIDTH], sign: f64| End {
            times,
            weights: totals.map(|total| sign / total),
        };
        Self {
            rows,
            subjects,
            first_origin: rows.map(|row| origins.covered[row].start),
            last_origin: rows.map(|row| origins.covered[row].end - 1),
            origin_counts: rows.map(|row| origins.covered[row].len() as f64),
            censored: events[rows[0]].is_censored(),
            ends: [
                end(rows.map(|row| events[row].left), 1.0),
                end(rows.map(|row| events[row].right), -1.0),
            ],
        }
    }

    /// The left end, and the right one if there is one.
    #[inline(always)]
    pub fn ends(&self) -> &[End] {
        &self.ends[..2 - usize::from(self.censored)]
    }
}
