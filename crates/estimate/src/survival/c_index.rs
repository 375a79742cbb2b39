//! Harrell's, Uno's and Wolbers' concordance of a risk score, with each row's influence.

use survlab_core::sample::{Cause, TrialSample};
use survlab_core::vector::on_lanes;
use survlab_core::{Failure, choice, sort};

use super::Statistic;
use super::censoring_curve::CensoringCurve;
use super::order::Strata;
use super::rank_sums::RankSums;
use crate::vector::sum;

choice! {
    /// How the comparable pairs of a concordance are weighted.
    #[derive(Default)]
    PairWeighting {
        /// Harrell's C: all pairs count equally, so the estimand depends on the censoring.
        #[default]
        Harrell = "harrell",
        /// Uno's C: a pair is weighted by the inverse of the probability that censoring leaves it
        /// comparable.
        Uno = "uno",
    }
}

/// Options of [`c_index`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CIndexOptions {
    /// The weights of the pairs.
    pub weighting: PairWeighting,
    /// Only the events up to and including this time are compared with other subjects.
    pub horizon: Option<f64>,
}

/// The share of comparable pairs in which the subject with the earlier event has the higher score.
/// A tied score counts half. It takes O(n log n) time.
///
/// A subject with an event is compared with all of their stratum who are then at risk, but for
/// those with an event at that very time. A pair counts with the product of its case weights and,
/// for Uno's C, with 1/G(t−)², where G is the stratum's Kaplan–Meier curve of censoring. The value
/// and the influence are R's `concordance` and its `dfbeta`; so the influence takes G as known.
///
/// Where events compete, this is Wolbers' C. An event of interest is then also compared with all
/// who have had a competing event by that time; for one at s, Uno's weight is 1/(G(t−)·G(s−)).
///
/// ```
/// use survlab_core::Covariates;
/// use survlab_core::sample::{Outcomes, TrialSample};
/// use survlab_estimate::survival::{CIndexOptions, c_index};
///
/// let outcomes = Outcomes::new(vec![1.0, 2.0, 3.0], vec![true, true, false])?;
/// let sample = TrialSample::new(outcomes, None, Covariates::new(3))?;
/// let c = c_index(&sample, &[9.0, 5.0, 5.0], CIndexOptions::default())?;
/// assert_eq!(c.value, 2.5 / 3.0);
/// assert!(c.influence.se(&sample) > 0.0);
/// # Ok::<(), survlab_core::Failure>(())
/// ```
///
/// # Errors
/// If a score is missing or no pair is comparable; or if subjects enter late, and the weights are
/// Uno's or events compete.
pub fn c_index(
    sample: &TrialSample,
    scores: &[f64],
    options: CIndexOptions,
) -> Result<Statistic, Failure> {
    if scores.len() != sample.outcomes().rows() || scores.iter().any(|score| score.is_nan()) {
        return Err(Failure::new("the concordance needs a score for each row"));
    }
    let is_uno = options.weighting == PairWeighting::Uno;
    let enters_late = (sample.entry()).is_some_and(|entry| entry.iter().any(|&time| time > 0.0));
    if enters_late && (is_uno || sample.causes().is_some()) {
        return Err(Failure::new(
            "with delayed entry the concordance can be only Harrell's, and events cannot compete",
        ));
    }
    let (strata, mut tally) = (Strata::of(sample), Tally::new(scores.len()));
    for place in &strata.places {
        let stratum = Stratum::new(sample, &strata.rows[place.clone()], scores, options);
        tally.sweep(
            &stratum.steps_among_those_at_risk(),
            stratum.distinct_scores,
        );
        if sample.causes().is_some() {
            tally.sweep(&stratum.steps_among_competitors(), stratum.distinct_scores);
        }
    }
    tally.statistic().ok_or_else(|| {
        Failure::new(
            "no pair of subjects is comparable: that takes an event by the horizon, and another \
             subject who is followed beyond it",
        )
    })
}

/// A row's turn in a sweep. It first pairs with all who have joined, and then joins them.
#[derive(Clone, Copy)]
struct Step {
    row: usize,
    /// The rank of the row's score.
    rank: usize,
    /// The row's weight as the subject with the event.
    asking: f64,
    /// The row's weight as the other subject of a pair; negative if it leaves the risk set.
    joining: f64,
}

/// The rows of one stratum, latest first.
struct Stratum<'a> {
    sample: &'a TrialSample,
    /// Each row's step, were there no ties in time and no delayed entry.
    steps: Vec<Step>,
    /// The probability G(Y−) of being uncensored for each row, if the weights are Uno's.
    uncensored: Option<Vec<f64>>,
    distinct_scores: usize,
}

impl<'a> Stratum<'a> {
    fn new(
        sample: &'a TrialSample,
        rows: &[usize],
        scores: &[f64],
        options: CIndexOptions,
    ) -> Self {
        let (time, event) = (sample.outcomes().time(), sample.outcomes().event());
        let horizon = options.horizon.unwrap_or(f64::INFINITY);
        let step = |&row: &usize| {
            let weight = sample.weights().map_or(1.0, |weights| weights[row]);
            let counts = (sample.causes()).map_or(event[row], |all| all[row] == Cause::OfInterest);
            Step {
                row,
                rank: 0,
                asking: weight * f64::from(counts & (time[row] <= horizon)),
                joining: weight,
            }
        };
        let mut steps = Vec::from_iter(rows.iter().map(step));
        let uncensored = (options.weighting == PairWeighting::Uno)
            .then(|| CensoringCurve::new(sample, rows).before);
        for (step, chance) in steps.iter_mut().zip(uncensored.iter().flatten()) {
            step.asking /= chance * chance;
        }
        let scores = Vec::from_iter(rows.iter().map(|&row| scores[row]));
        let (mut distinct_scores, mut last) = (0, f64::NAN);
        for at in sort::rising(&scores) {
            distinct_scores += usize::from(std::mem::replace(&mut last, scores[at]) != scores[at]);
            steps[at].rank = distinct_scores - 1;
        }
        Self {
            sample,
            steps,
            uncensored,
            distinct_scores,
        }
    }

    /// The steps that pair each event with those who are at risk and outlast it.
    fn steps_among_those_at_risk(&self) -> Vec<Step> {
        let outcomes = self.sample.outcomes();
        if !outcomes.has_tied_events() && self.sample.entry().is_none() {
            return self.steps.clone();
        }
        let (time, event) = (outcomes.time(), outcomes.event());
        let entry = |step: &Step| self.sample.entry().map_or(0.0, |entry| entry[step.row]);
        let entries = self.sample.entry().map_or(Vec::new(), |_| {
            sort::rising(&Vec::from_iter(self.steps.iter().map(entry)))
        });
        let mut entering = entries.iter().rev().map(|&at| self.steps[at]).peekable();
        let mut steps = Vec::with_capacity(2 * self.steps.len());
        let are_tied = |a: &Step, b: &Step| time[a.row] == time[b.row] && event[a.row];
        for tied in self.steps.chunk_by(are_tied) {
            while let Some(late) = entering.next_if(|step| entry(step) >= time[tied[0].row]) {
                steps.push(late.only_joining(-late.joining));
            }
            if let [alone] = tied {
                steps.push(*alone);
            } else {
                steps.extend(tied.iter().map(|step| step.only_asking(step.asking)));
                steps.extend(tied.iter().map(|step| step.only_joining(step.joining)));
            }
        }
        steps
    }

    /// The steps that pair each event of interest with the competing events up to its time.
    fn steps_among_competitors(&self) -> Vec<Step> {
        let (time, causes) = (self.sample.outcomes().time(), self.sample.causes());
        let competes = |step: &&Step| causes.is_some_and(|all| all[step.row] == Cause::Competing);
        let (mut steps, mut at) = (Vec::with_capacity(self.steps.len()), self.steps.len());
        for tied in self.steps.chunk_by(|a, b| time[a.row] == time[b.row]).rev() {
            at -= tied.len();
            let chance = self.uncensored.as_ref().map_or(1.0, |chances| chances[at]);
            let competitors = tied.iter().filter(competes);
            steps.extend(competitors.map(|step| step.only_joining(step.joining / chance)));
            let events = tied.iter().filter(|step| step.asking > 0.0);
            steps.extend(events.map(|step| step.only_asking(step.asking * chance)));
        }
        steps
    }
}

impl Step {
    fn only_asking(self, asking: f64) -> Self {
        Self {
            asking,
            joining: 0.0,
            ..self
        }
    }

    fn only_joining(self, joining: f64) -> Self {
        Self {
            asking: 0.0,
            joining,
            ..self
        }
    }
}

/// The weight of the pairs in which each row takes part.
struct Tally {
    /// The weight of each row's concordant pairs, plus half the weight of its pairs with tied scores.
    concordant: Vec<f64>,
    comparable: Vec<f64>,
    /// Whether there is a pair. Weights that join and leave need not cancel exactly, so rows are counted.
    has_pair: bool,
    sums: RankSums,
}

impl Tally {
    fn new(rows: usize) -> Self {
        Self {
            concordant: vec![0.0; rows],
            comparable: vec![0.0; rows],
            has_pair: false,
            sums: RankSums::default(),
        }
    }

    /// Credits each pair to the row that asks and then, by going backwards, to the row that joined.
    fn sweep(&mut self, steps: &[Step], ranks: usize) {
        let mut present = 0;
        self.has_pair = self.has_pair
            || steps.iter().any(|step| {
                let pairs = step.asking > 0.0 && present > 0;
                present += isize::from(step.joining > 0.0) - isize::from(step.joining < 0.0);
                pairs
            });
        self.credit(steps.iter().copied(), ranks);
        let mirrored = |step: &Step| Step {
            row: step.row,
            rank: ranks - 1 - step.rank,
            asking: step.joining,
            joining: step.asking,
        };
        self.credit(steps.iter().rev().map(mirrored), ranks);
    }

    fn credit(&mut self, steps: impl Iterator<Item = Step>, ranks: usize) {
        self.sums.reset(ranks);
        let mut joined = 0.0;
        on_lanes!(unit => for step in steps {
            let lower = self.sums.below_then_add(unit, step.rank, step.joining);
            self.concordant[step.row] += step.asking * lower;
            self.comparable[step.row] += step.asking * joined;
            joined += step.joining;
        });
    }

    fn statistic(self) -> Option<Statistic> {
        // Each pair has been credited to two rows.
        let pairs = sum(&self.comparable) / 2.0;
        let value = (sum(&self.concordant) / 2.0 / pairs).clamp(0.0, 1.0);
        let rows = self.concordant.iter().zip(&self.comparable);
        let influence = rows.map(|(concordant, all)| (concordant - value * all) / pairs);
        self.has_pair.then(|| Statistic {
            value,
            influence: Vec::from_iter(influence).into(),
        })
    }
}
