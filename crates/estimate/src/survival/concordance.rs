//! Harrell's concordance between a risk score and right-censored times.

use std::ops::Range;

use survlab_core::sample::Outcomes;
use survlab_core::{Failure, sort};

use super::band::{Band, Subject};
use super::order::tied_events;
use super::pair_counter::PairCounter;

/// The comparable pairs of one set of outcomes, ready to judge any number of scores.
///
/// As in R's `survival`, a pair is comparable when one subject has an event and the other is
/// followed for longer, or is censored at that very time. It is concordant when the subject
/// with the event has the higher score. A count takes O(n log n) time and is exact.
///
/// ```
/// use survlab_core::sample::Outcomes;
/// use survlab_estimate::survival::Concordance;
///
/// let outcomes = Outcomes::new(vec![1.0, 2.0, 3.0], vec![true, true, false])?;
/// let pairs = Concordance::new(&outcomes)?.count(&[9.0, 5.0, 5.0]);
/// assert_eq!((pairs.concordant, pairs.tied_score), (2, 1));
/// assert_eq!(pairs.c_index(), 2.5 / 3.0);
/// # Ok::<(), survlab_core::Failure>(())
/// ```
pub struct Concordance {
    rows: Vec<usize>,
    weight: Vec<u32>,
    /// The weight of an event, and 0 for a censored subject.
    event_weight: Vec<u32>,
    /// The runs of two or more events at one time.
    tied_runs: Vec<Range<usize>>,
    comparable: u64,
    tied_events: u64,
    counter: PairCounter,
}

/// Pairs of subjects, each counted with the product of their weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pairs {
    /// Comparable pairs in which the earlier event has the higher score.
    pub concordant: u64,
    /// Comparable pairs in which the earlier event has the lower score.
    pub discordant: u64,
    /// Comparable pairs with equal scores: R's `tied.x`.
    pub tied_score: u64,
    /// Events at one time, which are not comparable, with different scores: `tied.y`.
    pub tied_time: u64,
    /// Events at one time with equal scores: `tied.xy`.
    pub tied_both: u64,
}

impl Pairs {
    /// C: the share of comparable pairs that are concordant, a tied score counting half.
    pub fn c_index(&self) -> f64 {
        let comparable = self.concordant + self.discordant + self.tied_score;
        (self.concordant as f64 + 0.5 * self.tied_score as f64) / comparable as f64
    }
}

impl Concordance {
    /// Sorts the times, once.
    ///
    /// # Errors
    /// If no pair is comparable.
    pub fn new(outcomes: &Outcomes) -> Result<Self, Failure> {
        Self::weighted(outcomes, &vec![1; outcomes.rows()])
    }

    /// As [`new`](Self::new), where each row stands for `copies[row]` subjects, as in a resample.
    ///
    /// # Errors
    /// If no pair is comparable, or there are 2³² subjects or more.
    pub fn weighted(outcomes: &Outcomes, copies: &[u32]) -> Result<Self, Failure> {
        let subjects = u32::try_from(copies.iter().map(|&c| u64::from(c)).sum::<u64>())
            .map_err(|_| Failure::new("the concordance takes fewer than 2^32 subjects"))?;
        let mut rows = outcomes.latest_first().to_vec();
        rows.retain(|&row| copies[row] > 0);
        let weight: Vec<u32> = rows.iter().map(|&row| copies[row]).collect();
        let of_event = |(&row, own): (&usize, &u32)| own * u32::from(outcomes.event()[row]);
        let event_weight = Vec::from_iter(rows.iter().zip(&weight).map(of_event));
        let tied_runs = tied_events(outcomes, &rows);
        let pairs = |run: Range<usize>| {
            let (mut pairs, mut later) = (0, 0);
            for (&own, &event) in weight[run.clone()].iter().zip(&event_weight[run]) {
                pairs += u64::from(event) * later;
                later += u64::from(own);
            }
            pairs
        };
        let tied_events = tied_runs.iter().cloned().map(pairs).sum();
        let comparable = pairs(0..rows.len()) - tied_events;
        if comparable == 0 {
            return Err(Failure::new(
                "no pair of subjects is comparable: that takes an event, and another subject \
                 who is followed beyond it",
            ));
        }
        Ok(Self {
            counter: PairCounter::new(rows.len(), subjects),
            rows,
            weight,
            event_weight,
            tied_runs,
            comparable,
            tied_events,
        })
    }

    /// Counts the pairs for one score, never NaN, for each row. Higher scores mean higher risk.
    pub fn count(&mut self, scores: &[f64]) -> Pairs {
        let ordered: Vec<f64> = self.rows.iter().map(|&row| scores[row]).collect();
        self.count_ordered(&ordered)
    }

    /// The rows that have weight, in the order that [`count_ordered`](Self::count_ordered) wants.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// [`count`](Self::count) for scores in the order of [`rows`](Self::rows). A search that
    /// stores its data in that order saves the shuffle.
    pub fn count_ordered(&mut self, scores: &[f64]) -> Pairs {
        let mut count = |run: Range<usize>| {
            let (weight, event_weight) =
                (&self.weight[run.clone()], &self.event_weight[run.clone()]);
            self.counter.count(&scores[run], weight, event_weight)
        };
        // One sweep treats tied events as if in order; their own pairs are then taken back.
        let (mut concordant, mut tied_score) = count(0..self.rows.len());
        let mut tied_both = 0;
        for run in &self.tied_runs {
            let (higher, equal) = count(run.clone());
            concordant -= higher;
            tied_score -= equal;
            tied_both += equal;
        }
        Pairs {
            concordant,
            discordant: self.comparable - concordant - tied_score,
            tied_score,
            tied_time: self.tied_events - tied_both,
            tied_both,
        }
    }

    /// A quicker way to the C of scores that are near these, which are in the order of
    /// [`rows`](Self::rows).
    pub(crate) fn band(&mut self, scores: &[f64]) -> Option<Band> {
        // It counts in the 32-bit lanes of vector registers.
        let (level, comparable) = (
            survlab_core::vector::level()?,
            self.comparable.try_into().ok()?,
        );
        let order = sort::rising(scores);
        let mut ranks = vec![0.0; order.len()];
        (0..)
            .zip(&order)
            .for_each(|(rank, &at)| ranks[at] = f64::from(rank));
        let subject = |(place, (&weight, &event_weight))| Subject {
            place,
            weight,
            event_weight,
        };
        let weights = self.weight.iter().zip(&self.event_weight);
        let mut subjects = Vec::from_iter((0..).zip(weights).map(subject));
        for run in &self.tied_runs {
            (subjects[run.clone()].iter_mut()).for_each(|it| it.place = run.start as u32);
        }
        let concordant = self.count_ordered(&ranks).concordant as i32;
        Some(Band::new(&subjects, order, level, [concordant, comparable]))
    }
}
