//! The concordance of scores that are nearly in a known order, as those of a search soon are.
//!
//! Only subjects who are close in that order can have changed places, so only the pairs in a band are
//! compared. The bandwidth is worked out for each set of scores. They are compared in single precision, and
//! again in double precision wherever that leaves a tie, so the count is exact.

use fearless_simd::{Level, Simd, dispatch, f32x16, i32x16, prelude::*};

const WIDTH: usize = 16;
/// The number of subjects in a stride. A stride is compared over one bandwidth.
const STRIDE: usize = 2 * WIDTH;
/// The bandwidth grows by this many places at a time.
const STEP: usize = 4;
/// Beyond this mean bandwidth, counting all pairs afresh is quicker.
const MEAN_REACH: usize = 128;
/// The largest bandwidth. It bounds the memory, at 4 bytes for each subject and place.
const LONGEST_REACH: usize = 256;
/// The factor by which a tie multiplies the cost of a stride.
const TIE_COST: usize = 5;

/// A subject's part in comparable pairs.
#[derive(Clone, Copy)]
pub(super) struct Subject {
    /// The subject's rank in the order of follow-up, latest first. Tied events share one rank.
    pub place: u32,
    pub weight: u32,
    /// The subject's weight if they have an event, and 0 for a censored time.
    pub event_weight: u32,
}

pub(crate) struct Band {
    /// The subjects' positions, from the lowest expected score to the highest.
    pub order: Vec<usize>,
    level: Level,
    /// The number of concordant pairs under the expected order, and the number of comparable pairs.
    concordant: i32,
    comparable: i32,
    /// The fields of each [`Subject`]. These and the other columns are in that order, and padded.
    fields: [Vec<i32>; 3],
    /// The changes in concordant pairs, for each stride and each distance from 1 on.
    stakes: Vec<Vec<Stakes>>,
    scores: Vec<f64>,
    rounded: Vec<f32>,
    /// The lowest score from each subject on.
    lowest: Vec<f32>,
    /// A credit that rises when scores are near the expected order, and falls when not. At 0 the band is no
    /// longer tried.
    patience: u32,
}

/// For each subject of a stride, the concordant pairs that are gained if they pass the one at some
/// distance above.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Stakes([i32; STRIDE]);

impl Band {
    /// For `subjects` whose scores are expected to rise in this `order`.
    pub(super) fn new(
        subjects: &[Subject],
        order: Vec<usize>,
        level: Level,
        [concordant, comparable]: [i32; 2],
    ) -> Self {
        let strides = order.len().div_ceil(STRIDE);
        let size = strides * STRIDE + LONGEST_REACH + 1;
        let mut fields = [(); 3].map(|()| vec![0; size]);
        for (at, it) in order.iter().map(|&at| subjects[at]).enumerate() {
            [fields[0][at], fields[1][at], fields[2][at]] =
                [it.place, it.weight, it.event_weight].map(u32::cast_signed);
        }
        Self {
            level,
            concordant,
            comparable,
            stakes: vec![Vec::new(); strides],
            // Nothing passes or ties with the padding, and it reaches nothing.
            scores: vec![f64::NAN; size],
            rounded: vec![f32::NAN; size],
            lowest: vec![f32::NAN; size],
            patience: 8,
            order,
            fields,
        }
    }

    /// The C of the scores that `set` writes, in this order; `None` if they are far from rising.
    pub fn c_index(&mut self, set: impl FnOnce(&mut [f64])) -> Option<f64> {
        self.patience = self.patience.checked_sub(1)?;
        set(&mut self.scores[..self.order.len()]);
        let half_pairs = dispatch!(self.level, simd => {
            self.round(simd);
            self.twice_the_gain(simd)
        })?;
        self.patience = self.patience.saturating_add(2);
        Some((f64::from(self.concordant) + half_pairs as f64 / 2.0) / f64::from(self.comparable))
    }

    #[inline(always)]
    fn round<S: Simd>(&mut self, simd: S) {
        let size = self.stakes.len() * STRIDE;
        let (scores, rounded) = (&self.scores[..size], &mut self.rounded[..size]);
        (rounded.iter_mut().zip(scores)).for_each(|(it, &score)| *it = score as f32);
        let blocks = rounded.as_chunks().0.iter();
        let none = f32x16::splat(simd, f32::NAN);
        let mut later = none;
        for (block, lowest) in blocks.zip(self.lowest[..size].as_chunks_mut().0).rev() {
            let own = f32x16::load_array_ref(simd, block);
            let own = own.min_precise(own.slide::<1>(none));
            let own = own.min_precise(own.slide::<2>(none));
            let own = own.min_precise(own.slide::<4>(none));
            let own = own.min_precise(own.slide::<8>(none));
            *lowest = own.min_precise(later).to_array();
            later = later.min_precise(f32x16::splat(simd, own.to_array()[0]));
        }
    }

    #[inline(always)]
    fn twice_the_gain<S: Simd>(&mut self, simd: S) -> Option<i64> {
        let (mut gain, mut with_ties) = (i32x16::splat(simd, 0), 0);
        let mut left = MEAN_REACH * self.stakes.len();
        for (stakes, at) in self.stakes.iter_mut().zip((0..).step_by(STRIDE)) {
            let (reach, without_ties) = loop {
                if let Some(found) = compare(simd, &self.rounded[at..], &self.lowest[at..], stakes)
                {
                    break found;
                }
                let known = Some(stakes.len()).filter(|&it| it < LONGEST_REACH.min(left))?;
                for distance in known..(2 * known).max(4 * STEP) {
                    stakes.push(Stakes::at(simd, &self.fields, at, distance + 1));
                }
            };
            left = left.checked_sub(reach * without_ties.map_or(TIE_COST, |_| 1))?;
            match without_ties {
                Some(own) => gain += own,
                None => with_ties += twice_the_gain_in_full(&self.scores[at..], &stakes[..reach]),
            }
        }
        Some(2 * i64::from(gain.reduce_sum()) + with_ties)
    }
}

/// For the stride with which the columns start: a distance beyond which all scores are higher, and
/// its gains unless there is a tie. `None` if the `stakes` do not go so far.
#[inline(always)]
fn compare<S: Simd>(
    simd: S,
    rounded: &[f32],
    lowest: &[f32],
    stakes: &[Stakes],
) -> Option<(usize, Option<i32x16<S>>)> {
    let (own, mut gains) = (load(simd, rounded), [i32x16::splat(simd, 0); 2]);
    let mut is_tied = own[0].simd_lt(own[0]);
    for (number, stakes) in stakes.as_chunks::<STEP>().0.iter().enumerate() {
        let reach = (number + 1) * STEP;
        let above = &rounded[reach + 1 - STEP..reach + STRIDE];
        for (step, stakes) in stakes.iter().enumerate() {
            let (above, stakes) = (load(simd, &above[step..]), stakes.0.as_chunks().0);
            for k in 0..2 {
                let gained = gains[k] + i32x16::load_array_ref(simd, &stakes[k]);
                gains[k] = own[k].simd_gt(above[k]).select(gained, gains[k]);
            }
            is_tied |= own[0].simd_eq(above[0]) | own[1].simd_eq(above[1]);
        }
        let lowest = load(simd, &lowest[reach + 1..]);
        if (own[0].simd_ge(lowest[0]) | own[1].simd_ge(lowest[1])).all_false() {
            let gain = is_tied.all_false().then_some(gains[0] + gains[1]);
            return Some((reach, gain));
        }
    }
    None
}

impl Stakes {
    #[inline(always)]
    fn at<S: Simd>(simd: S, fields: &[Vec<i32>; 3], at: usize, distance: usize) -> Self {
        let ([place, weight, event], zero) = (fields, i32x16::splat(simd, 0));
        let mut stakes = [0; STRIDE];
        for (block, low) in stakes.as_chunks_mut().0.iter_mut().zip([at, at + WIDTH]) {
            let high = low + distance;
            let (low_place, high_place) = (whole(simd, place, low), whole(simd, place, high));
            let gained = whole(simd, event, low) * whole(simd, weight, high);
            let lost = whole(simd, event, high) * whole(simd, weight, low);
            let gained = low_place.simd_gt(high_place).select(gained, zero);
            *block = (gained - high_place.simd_gt(low_place).select(lost, zero)).to_array();
        }
        Self(stakes)
    }
}

#[inline(always)]
fn whole<S: Simd>(simd: S, numbers: &[i32], at: usize) -> i32x16<S> {
    i32x16::from_slice(simd, &numbers[at..at + WIDTH])
}

/// Twice the gain in concordant pairs of the stride with which `scores` start, compared in double
/// precision.
#[inline(always)]
fn twice_the_gain_in_full(scores: &[f64], stakes: &[Stakes]) -> i64 {
    let mut gain = 0;
    for (stakes, above) in stakes.iter().zip(scores[1..].windows(STRIDE)) {
        for ((own, above), &stake) in scores[..STRIDE].iter().zip(above).zip(&stakes.0) {
            gain += if own > above { i64::from(stake) } else { 0 };
            gain += if own >= above { i64::from(stake) } else { 0 };
        }
    }
    gain
}

/// The first stride of `values`.
#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f32]) -> [f32x16<S>; 2] {
    let blocks = values[..STRIDE].as_chunks().0;
    [
        f32x16::load_array_ref(simd, &blocks[0]),
        f32x16::load_array_ref(simd, &blocks[1]),
    ]
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use survlab_core::sample::Outcomes;
    use survlab_core::vector::{at_every_level, level};
    use survlab_core::{StreamKey, open_uniform, standard_normal};

    use crate::survival::Concordance;

    #[test]
    fn near_scores_have_the_c_of_a_full_count_and_far_ones_none() {
        let shapes: [fn(f64) -> f64; 5] = [
            |z| z,
            |z| (100.0 * z).round(),
            |z| (100.0 * z).round() + 1e-9 * z,
            |z| if z > 2.2 { f64::INFINITY } else { z },
            |z| if z < -2.2 { 1e300 * z } else { z },
        ];
        let mut stream = StreamKey::new(1).stream();
        for (rows, shape) in [5, 32, 333, 900]
            .iter()
            .flat_map(|&n| shapes.map(|it| (n, it)))
        {
            let time =
                Vec::from_iter((0..rows).map(|_| (200.0 * open_uniform(&mut stream)).floor()));
            let event = Vec::from_iter((0..rows).map(|row| row % 3 > 0));
            let outcomes = Outcomes::new(time, event).unwrap();
            let copies = Vec::from_iter((0..rows).map(|_| stream.random_range(1..4)));
            let [truth, noise] =
                [(); 2].map(|()| Vec::from_iter((0..rows).map(|_| standard_normal(&mut stream))));
            at_every_level(|| {
                let mut pairs = Concordance::weighted(&outcomes, &copies).unwrap();
                let Some(mut band) = pairs.band(&truth) else {
                    return assert!(level().is_none());
                };
                for spread in [0.0, 1e-3, 0.02, 9.0] {
                    let scores = Vec::from_iter(
                        truth.iter().zip(&noise).map(|(z, e)| shape(z + spread * e)),
                    );
                    let ordered = Vec::from_iter(band.order.iter().map(|&at| scores[at]));
                    let near = band.c_index(|it| it.copy_from_slice(&ordered));
                    let full = pairs.count_ordered(&scores).c_index();
                    assert!(
                        near.map_or(spread > 1.0, |it| it == full),
                        "{rows} rows at {spread}"
                    );
                    assert!(near.is_none() || spread < 1.0 || rows < 900);
                }
            });
        }
    }
}
