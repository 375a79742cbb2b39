//! A group-sequential design, and its bounds at the analyses that a trial has had.

use survlab_core::normal;

use super::Spending;
use super::paths::{Paths, Side};

/// The upper limit in the search for the drift, the mean of z at the last analysis.
const LARGEST_DRIFT: f64 = 24.0;

/// How the bounds for one reason to stop are set.
#[derive(Clone, Debug, PartialEq)]
pub enum Bound {
    /// As a z for each look. A look with NaN, or beyond the list, has no bound.
    Given(Vec<f64>),
    /// By a spending function, at these looks, counted from 0.
    Spending(Spending, Vec<usize>),
}

impl Bound {
    /// The number of looks up to the last one that has this bound.
    pub fn looks(&self) -> usize {
        match self {
            Self::Given(bounds) => bounds.len(),
            Self::Spending(_, looks) => looks.last().map_or(0, |last| last + 1),
        }
    }

    /// The bound at `stage`, or the infinite value `none` if there is none. `by_spending` finds the bound
    /// from the part of the error rate `total` that is spent by then.
    fn at(&self, stage: &Stage, total: f64, none: f64, by_spending: impl Fn(f64) -> f64) -> f64 {
        match self {
            Self::Given(bounds) => {
                let given = bounds.get(stage.look).filter(|bound| !bound.is_nan());
                given.copied().unwrap_or(none)
            }
            Self::Spending(function, looks) if looks.contains(&stage.look) => {
                by_spending(function.spent(total, stage.spending_time))
            }
            Self::Spending(..) => none,
        }
    }
}

/// One analysis. A look at which the test has no answer has no stage, and leaves its error to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stage {
    /// The index of the stage's look, counted from 0.
    pub look: usize,
    /// The information fraction: the stage's information as a share of the planned maximum.
    pub fraction: f64,
    /// The time at which spending functions are evaluated. At 1 they spend all that is left.
    pub spending_time: f64,
    /// The squared correlation between this stage's statistic and the previous stage's, which is the ratio
    /// of their information. It is not used for the first stage.
    pub ratio: f64,
}

impl Stage {
    /// The stages at these rising information `fractions`, which are also their spending times.
    pub fn at_fractions(fractions: &[f64]) -> Vec<Self> {
        let stage = |(look, &fraction): (usize, &f64)| Self {
            look,
            fraction,
            spending_time: fraction,
            ratio: fractions[look.saturating_sub(1)] / fraction,
        };
        fractions.iter().enumerate().map(stage).collect()
    }
}

/// The bounds at one stage, on a z that is large under the alternative. An infinite bound is none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Boundary {
    /// The z from which the trial stops and rejects; for a two-sided test, |z|.
    pub efficacy: f64,
    /// The z up to which the trial stops and does not reject.
    pub futility: f64,
    /// The chance under the null hypothesis of having rejected by this stage. It allows for
    /// futility bounds only if they bind.
    pub alpha: f64,
}

/// The rules of a group-sequential test.
///
/// ```
/// use survlab_estimate::sequential::{Bound, SequentialDesign, Spending, Stage};
///
/// let design = SequentialDesign {
///     efficacy: Bound::Spending(Spending::ObrienFleming, vec![0, 1]),
///     ..SequentialDesign::default()
/// };
/// let bounds = design.boundaries(&Stage::at_fractions(&[0.5, 1.0]), 0.0);
/// assert!((bounds[0].efficacy - 2.9626).abs() < 1e-4);
/// assert!((bounds[1].efficacy - 1.9686).abs() < 1e-4);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct SequentialDesign {
    /// The type I error that `efficacy` spends. A two-sided test spends half on each side.
    pub alpha: f64,
    /// The type II error that `futility` spends.
    pub beta: f64,
    /// Whether the test rejects on both sides. It must then have no futility bounds.
    pub is_two_sided: bool,
    /// The efficacy bounds, at or above which the trial stops and rejects.
    pub efficacy: Bound,
    /// The futility bounds, at or below which the trial stops without rejecting.
    pub futility: Bound,
    /// Whether the futility bounds are binding, so that the efficacy bounds are lowered to allow for them.
    /// The level then holds only if they are obeyed.
    pub is_binding: bool,
}

impl Default for SequentialDesign {
    /// A one-sided test at 0.025 with a power of 90%, and no bounds.
    fn default() -> Self {
        Self {
            alpha: 0.025,
            beta: 0.1,
            is_two_sided: false,
            efficacy: Bound::Given(Vec::new()),
            futility: Bound::Given(Vec::new()),
            is_binding: false,
        }
    }
}

impl SequentialDesign {
    /// The bounds at each of `stages`, which depend on no later stage. Beta is spent under the
    /// alternative in which z has the mean `drift` × √fraction.
    pub fn boundaries(&self, stages: &[Stage], drift: f64) -> Vec<Boundary> {
        self.walk(stages, drift, false).0
    }

    /// The drift at which a trial with the `planned` stages has the power 1 − beta, so that its two
    /// bounds meet at the last. It is 0 unless futility bounds spend beta.
    pub fn drift(&self, planned: &[Stage]) -> f64 {
        if !matches!(self.futility, Bound::Spending(..)) {
            return 0.0;
        }
        let (mut low, mut high) = (0.0, LARGEST_DRIFT);
        while high - low > 1e-7 {
            let middle = f64::midpoint(low, high);
            match self.walk(planned, middle, true).1 > self.beta {
                true => low = middle,
                false => high = middle,
            }
        }
        f64::midpoint(low, high)
    }

    /// The bounds and, if futility bounds spend beta, the type II error. If the trial `ends` at the
    /// last stage, that error includes the trials which do not reject there.
    fn walk(&self, stages: &[Stage], drift: f64, ends: bool) -> (Vec<Boundary>, f64) {
        let sides = if self.is_two_sided { 2.0 } else { 1.0 };
        let spends_beta = matches!(self.futility, Bound::Spending(..));
        // The alternative's paths are those of z less its mean.
        let (mut null, mut alternative) = (Paths::new(), Paths::new());
        let (mut boundaries, mut alpha, mut beta) = (Vec::new(), 0.0, 0.0);
        for (position, stage) in stages.iter().enumerate() {
            if position > 0 {
                null.advance(stage.ratio);
                if spends_beta {
                    alternative.advance(stage.ratio);
                }
            }
            let mean = drift * stage.fraction.sqrt();
            let of_alpha = |due: f64| null.bound(Side::Upper, due - alpha);
            let efficacy = (self.efficacy).at(stage, self.alpha / sides, f64::INFINITY, of_alpha);
            let of_beta = |due: f64| mean + alternative.bound(Side::Lower, due - beta);
            let futility = match ends && position + 1 == stages.len() {
                // With no efficacy bounds, the last analysis is an ordinary test.
                true if self.efficacy.looks() == 0 => -normal::quantile(self.alpha),
                true => efficacy,
                false => (self.futility).at(stage, self.beta, f64::NEG_INFINITY, of_beta),
            };
            let futility = futility.min(efficacy);

            alpha += null.beyond(Side::Upper, efficacy);
            let lower = match (self.is_two_sided, self.is_binding) {
                (true, _) => -efficacy,
                (false, true) => futility,
                (false, false) => f64::NEG_INFINITY,
            };
            null.stop_outside(lower, efficacy);
            if spends_beta {
                beta += alternative.beyond(Side::Lower, futility - mean);
                alternative.stop_outside(futility - mean, efficacy - mean);
            }
            boundaries.push(Boundary {
                efficacy,
                futility,
                alpha: sides * alpha,
            });
        }
        (boundaries, beta)
    }
}
