//! Each subject's wins and losses on a hierarchy of endpoints.
//!
//! On one endpoint, those whom a subject beats come before some place in its sorted order, and
//! those who beat the subject come after another. So for a block of opponents, both sets are looked
//! up as bit masks, and a few operations on those masks settle all the pairs of the block.

use std::hint::select_unpredictable;
use std::ops::Range;

use survlab_core::sample::ROUNDING;
use survlab_core::vector::{on_lanes, positions};
use survlab_core::{Failure, sort};

const WORDS: usize = 8;
/// The number of opponents in a block.
const BLOCK: usize = 64 * WORDS;

/// One bit for each opponent of a block.
type Mask = [u64; WORDS];

/// One level of the hierarchy of a [win ratio](super::WinRatio). A pair in which either value is NaN
/// is left to the next endpoint.
#[derive(Clone, Copy, Debug)]
pub struct Endpoint<'a> {
    values: &'a [f64],
    /// Whether each time is an event's; `None` if nothing is censored.
    event: Option<&'a [bool]>,
    /// 1 if a higher value is better, and −1 if a lower is.
    sign: f64,
    margin: f64,
}

impl<'a> Endpoint<'a> {
    /// A censored time, where later is better. A subject loses to one who is known to have outlasted
    /// their event, as has one who is censored at that very time.
    pub fn time(time: &'a [f64], event: &'a [bool]) -> Self {
        Self {
            event: Some(event),
            ..Self::higher(time)
        }
    }

    /// A number, where higher is better.
    pub fn higher(values: &'a [f64]) -> Self {
        Self {
            values,
            event: None,
            sign: 1.0,
            margin: 0.0,
        }
    }

    /// A number, where lower is better.
    pub fn lower(values: &'a [f64]) -> Self {
        Self {
            sign: -1.0,
            ..Self::higher(values)
        }
    }

    /// Only a difference of at least `margin` decides a pair. One that falls short by rounding
    /// error does too, so that 0.3 beats 0.1 by 0.2.
    #[must_use]
    pub fn with_margin(self, margin: f64) -> Self {
        Self { margin, ..self }
    }

    /// Checks the endpoint that has this `number` in the hierarchy.
    pub(super) fn check(&self, number: usize, rows: usize) -> Result<(), Failure> {
        if self.values.len() != rows || self.event.is_some_and(|event| event.len() != rows) {
            Err(Failure(format!(
                "endpoint {number} needs a value for each row"
            )))
        } else if !(0.0..f64::INFINITY).contains(&self.margin) {
            Err(Failure(format!(
                "the margin of endpoint {number} must be finite and at least 0"
            )))
        } else {
            Ok(())
        }
    }

    fn is_seen(&self, row: usize) -> bool {
        self.event.is_none_or(|event| event[row])
    }
}

/// One subject's wins and losses, as the total weights of the opponents.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Record {
    pub wins: f64,
    pub losses: f64,
}

impl Record {
    /// The record as the opponents see it.
    pub fn reversed(self) -> Self {
        Self {
            wins: self.losses,
            losses: self.wins,
        }
    }
}

/// The record of each of `rows` against the first `controls` of them, and against the rest.
pub(super) fn records(
    rows: &[usize],
    controls: usize,
    endpoints: &[Endpoint],
    weights: Option<&[f64]>,
) -> [Vec<Record>; 2] {
    let mut rankings = Vec::from_iter(endpoints.iter().map(|one| Ranking::new(one, rows)));
    [0..controls, controls..rows.len()].map(|arm| {
        if let ([ranking], [endpoint]) = (&rankings[..], endpoints) {
            return ranking.records_alone(endpoint, rows, arm, weights);
        }
        let mut records = vec![Record::default(); rows.len()];
        for first in arm.clone().step_by(BLOCK) {
            let block = &rows[first..arm.end.min(first + BLOCK)];
            for (ranking, endpoint) in rankings.iter_mut().zip(endpoints) {
                ranking.face(endpoint, first, block);
            }
            match weights.map(|weights| byte_weights(block, weights)) {
                None => on_lanes!(_unit => settle(&rankings, &mut records, count)),
                Some(bytes) => settle(&rankings, &mut records, |mask| weigh(&bytes, mask)),
            }
        }
        records
    })
}

/// Adds to each subject's record their pairs with the block that the `rankings` face.
#[inline(always)]
fn settle(rankings: &[Ranking], records: &mut [Record], weight_of: impl Fn(Mask) -> f64) {
    for (subject, record) in records.iter_mut().enumerate() {
        let (mut won, mut lost) = ([0; WORDS], [0; WORDS]);
        for ranking in rankings {
            let [lower, not_higher] = ranking.bounds[subject]
                .map(|place| &ranking.firsts[usize::from(ranking.opponents_before[place])]);
            for word in 0..WORDS {
                let open = !(won[word] | lost[word]);
                won[word] |= open & lower[word] & ranking.seen[word];
                lost[word] |= open & !not_higher[word] & ranking.present[word];
            }
        }
        record.wins += weight_of(won);
        record.losses += weight_of(lost);
    }
}

#[inline(always)]
fn count(mask: Mask) -> f64 {
    f64::from(mask.iter().map(|word| word.count_ones()).sum::<u32>())
}

/// For each 8 opponents of a block, the weight of each subset of them.
fn byte_weights(block: &[usize], weights: &[f64]) -> Vec<[f64; 256]> {
    let subsets = |rows: &[usize]| {
        let mut sums = [0.0; 256];
        for subset in 1..1_usize << rows.len() {
            let lowest = weights[rows[subset.trailing_zeros() as usize]];
            sums[subset] = sums[subset & (subset - 1)] + lowest;
        }
        sums
    };
    block.chunks(8).map(subsets).collect()
}

fn weigh(bytes: &[[f64; 256]], mask: Mask) -> f64 {
    let mut sums = [0.0; 8];
    for (tables, word) in bytes.chunks(8).zip(mask) {
        for ((sum, table), byte) in sums.iter_mut().zip(tables).zip(word.to_le_bytes()) {
            *sum += table[usize::from(byte)];
        }
    }
    sums.iter().sum()
}

/// A stratum's subjects in the order of one endpoint, facing one block of opponents.
struct Ranking {
    /// The subjects who have a value, from the worst to the best. At a tie, events come first.
    order: Vec<usize>,
    /// Each subject beats those before the first place in that order, unless they are censored, and
    /// loses to all from the second place on.
    bounds: Vec<[usize; 2]>,
    /// The number of opponents before each place.
    opponents_before: Vec<u16>,
    /// The first 0, 1, 2, … opponents in that order.
    firsts: Vec<Mask>,
    /// The opponents who have a value.
    present: Mask,
    /// The opponents who are not censored.
    seen: Mask,
}

impl Ranking {
    fn new(endpoint: &Endpoint, rows: &[usize]) -> Self {
        // Adding zero turns −0 into 0.
        let value = |subject: usize| endpoint.sign * endpoint.values[rows[subject]] + 0.0;
        let is_seen = |subject: usize| endpoint.is_seen(rows[subject]);
        // It is 0 for a missing value, 1 for a censored time, and 2 for any other.
        let kind =
            |subject| f64::from(u8::from(!value(subject).is_nan()) << u8::from(is_seen(subject)));
        let kinds = Vec::from_iter((0..rows.len()).map(kind));
        let mut listed = positions(&kinds, |kind| kind == 2.0);
        let events = listed.len();
        listed.extend(positions(&kinds, |kind| kind == 1.0));
        let values = Vec::from_iter(listed.iter().map(|&subject| value(subject)));
        let rising = sort::rising(&values);
        let sorted = Vec::from_iter(rising.iter().map(|&at| (values[at], at < events)));
        let order = Vec::from_iter(rising.iter().map(|&at| listed[at]));

        let least = endpoint.margin * (1.0 - ROUNDING);
        let outlasts =
            |(high, is_seen): (f64, bool), (low, is_low_seen): (f64, bool)| match endpoint.margin
                > 0.0
            {
                true => high - low >= least,
                false => (high > low) | ((high == low) & !is_seen & is_low_seen),
            };
        let mut bounds = vec![[0, order.len()]; rows.len()];
        let (mut lower, mut higher) = (0, 0);
        for (&subject, &own) in order.iter().zip(&sorted) {
            // No one outlasts themselves, so this search ends by their own place.
            while outlasts(own, sorted[lower]) {
                lower += 1;
            }
            while higher < sorted.len() && !outlasts(sorted[higher], own) {
                higher += 1;
            }
            bounds[subject] = [lower, select_unpredictable(own.1, higher, order.len())];
        }
        Self {
            opponents_before: vec![0; order.len() + 1],
            firsts: Vec::with_capacity(BLOCK.min(order.len()) + 1),
            present: [0; WORDS],
            seen: [0; WORDS],
            order,
            bounds,
        }
    }

    /// Each subject's record against the subjects of `arm`, if this is the only endpoint. Running
    /// totals along the order then do for the masks.
    fn records_alone(
        &self,
        endpoint: &Endpoint,
        rows: &[usize],
        arm: Range<usize>,
        weights: Option<&[f64]>,
    ) -> Vec<Record> {
        let (mut before, mut seen, mut present) =
            (vec![(0.0, 0.0); self.order.len() + 1], 0.0, 0.0);
        for (&subject, totals) in self.order.iter().zip(&mut before[1..]) {
            let is_opponent = subject.wrapping_sub(arm.start) < arm.len();
            let weight = weights.map_or(1.0, |weights| weights[rows[subject]]);
            let weight = [0.0, weight][usize::from(is_opponent)];
            seen += [0.0, weight][usize::from(endpoint.is_seen(rows[subject]))];
            present += weight;
            *totals = (seen, present);
        }
        let record = |&[lower, not_higher]: &[usize; 2]| Record {
            wins: before[lower].0,
            losses: present - before[not_higher].1,
        };
        self.bounds.iter().map(record).collect()
    }

    /// Turns to the opponents whose rows are `block`: the subjects from number `first` on.
    fn face(&mut self, endpoint: &Endpoint, first: usize, block: &[usize]) {
        // Each subject is written down, and those who are no opponents are written over.
        let (mut bits, mut found) = ([0; BLOCK + 1], 0);
        for (&subject, before) in self.order.iter().zip(&mut self.opponents_before[1..]) {
            bits[found] = subject.wrapping_sub(first);
            found += usize::from(subject.wrapping_sub(first) < block.len());
            *before = found as u16;
        }
        self.firsts.clear();
        self.firsts.resize(found + 1, [0; WORDS]);
        for (mask, &bit) in self.firsts[1..].iter_mut().zip(&bits) {
            mask[bit / 64] = 1 << (bit % 64);
        }
        let mut present = [0; WORDS];
        for mask in &mut self.firsts {
            (0..WORDS).for_each(|word| present[word] |= mask[word]);
            *mask = present;
        }
        (self.present, self.seen) = (present, [0; WORDS]);
        for (bit, &row) in block.iter().enumerate() {
            self.seen[bit / 64] |= u64::from(endpoint.is_seen(row)) << (bit % 64);
        }
    }
}
