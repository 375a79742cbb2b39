//! Subjects grouped so that the lanes of a vector have the same work to do.

use std::array;

use survlab_core::sample::Interval;

use crate::cure::origins::Origins;
use survlab_core::vector::WIDTH;

/// What is known of an event's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::cure) enum Seen {
    Exactly,
    Between,
    Never,
}

/// Subjects whose events were seen in the same way, and who have as many possible origins.
pub(super) struct Block {
    pub rows: [usize; WIDTH],
    /// The number of lanes in use; the rest repeat the last subject.
    pub subjects: usize,
    pub seen: Seen,
    /// The possible origins, in ascending order.
    pub origins: Vec<[f64; WIDTH]>,
    ends: [[f64; WIDTH]; 2],
}

impl Block {
    pub fn group(events: &[Interval], origins: &Origins) -> Vec<Self> {
        let keyed = |(row, event): (usize, &Interval)| {
            let seen = match event {
                _ if event.is_censored() => Seen::Never,
                _ if event.is_exact() => Seen::Exactly,
                _ => Seen::Between,
            };
            // The bits of positive numbers sort as the numbers do.
            let elapsed = (event.left - origins.earliest(row)).max(0.0).abs() as f32;
            ((seen, origins.of(row).len() as u8), elapsed.to_bits(), row)
        };
        let mut order: Vec<_> = events.iter().enumerate().map(keyed).collect();
        order.sort_unstable();
        let alike = order.chunk_by(|a, b| a.0 == b.0);
        let blocks = alike.flat_map(|it| it.chunks(WIDTH)).map(|chunk| {
            let rows = array::from_fn(|lane| chunk[lane.min(chunk.len() - 1)].2);
            let (seen, count) = chunk[0].0;
            let points = |k: usize| rows.map(|row| origins.of(row)[k]);
            Self {
                rows,
                subjects: chunk.len(),
                seen,
                origins: (0..count.into()).map(points).collect(),
                ends: [
                    rows.map(|row| events[row].left),
                    rows.map(|row| events[row].right),
                ],
            }
        });
        blocks.collect()
    }

    /// The left end of the event's interval, and the right one if it is another time.
    #[inline(always)]
    pub fn ends(&self) -> &[[f64; WIDTH]] {
        &self.ends[..1 + usize::from(self.seen == Seen::Between)]
    }
}
