//! Sets of replications.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A set of replications, counted from 0, as sorted ranges with gaps between them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ranges(Vec<Range<u32>>);

impl Ranges {
    /// The number of replications in the set.
    pub fn count(&self) -> u64 {
        self.0.iter().map(|range| range.len() as u64).sum()
    }

    /// Whether the set is empty.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn of(reps: impl IntoIterator<Item = u32>) -> Self {
        reps.into_iter().map(|rep| rep..rep + 1).collect()
    }

    /// The range from the set's first replication to its last.
    pub(crate) fn span(&self) -> Range<u32> {
        let ends = self.0.first().zip(self.0.last());
        ends.map_or(0..0, |(first, last)| first.start..last.end)
    }

    pub(crate) fn contains(&self, rep: u32) -> bool {
        self.overlaps(&(rep..rep + 1))
    }

    pub(crate) fn overlaps(&self, other: &Range<u32>) -> bool {
        let next = self.0.partition_point(|range| range.end <= other.start);
        self.0.get(next).is_some_and(|it| it.start < other.end)
    }

    pub(crate) fn ranges(&self) -> impl Iterator<Item = Range<u32>> + use<> {
        self.0.clone().into_iter()
    }

    /// The set difference: the replications of `self` that `other` lacks.
    pub(crate) fn without(&self, other: &Self) -> Self {
        self.within(&other.complement())
    }

    /// The intersection of the two sets. It is quickest if `self` has the fewer ranges.
    pub(crate) fn within(&self, other: &Self) -> Self {
        let shared = self.0.iter().flat_map(|own| {
            let next = other.0.partition_point(|it| it.end <= own.start);
            let overlapping = other.0[next..].iter().take_while(|it| it.start < own.end);
            overlapping.map(|it| it.start.max(own.start)..it.end.min(own.end))
        });
        Self(shared.collect())
    }

    fn complement(&self) -> Self {
        let starts = [0].into_iter().chain(self.0.iter().map(|range| range.end));
        let ends = self.0.iter().map(|range| range.start).chain([u32::MAX]);
        starts.zip(ends).map(|(start, end)| start..end).collect()
    }
}

impl From<Range<u32>> for Ranges {
    fn from(range: Range<u32>) -> Self {
        std::iter::once(range).collect()
    }
}

impl FromIterator<Range<u32>> for Ranges {
    fn from_iter<I: IntoIterator<Item = Range<u32>>>(ranges: I) -> Self {
        let mut ranges = Vec::from_iter(ranges);
        ranges.retain(|range| !range.is_empty());
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        Self(ranges)
    }
}

impl fmt::Display for Ranges {
    /// The first few ranges, counted from 1 as results files do: `1-100, 250`.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 4;
        let words = self.0.iter().take(SHOWN).map(|range| match range.len() {
            1 => range.end.to_string(),
            _ => format!("{}-{}", range.start + 1, range.end),
        });
        let more = (self.0.len() > SHOWN).then(|| "…".to_owned());
        write!(out, "{}", words.chain(more).collect::<Vec<_>>().join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn set_operations_agree_with_bit_masks_on_all_small_sets() {
        let set = |mask: u32| -> Ranges {
            (0..6)
                .filter(|bit| mask >> bit & 1 == 1)
                .map(|bit| bit..bit + 1)
                .collect()
        };
        for a in 0..64 {
            assert_eq!(set(a).count(), u64::from(a.count_ones()));
            assert_eq!(set(a).overlaps(&(2..4)), a & 0b1100 != 0);
            for b in 0..64 {
                assert_eq!(set(a).without(&set(b)), set(a & !b));
                assert_eq!(set(a).within(&set(b)), set(a & b));
            }
        }
        assert_eq!(set(0b10_0111).to_string(), "1-3, 6");
    }
}
