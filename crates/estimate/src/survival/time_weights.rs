//! Weights in risk sets that change with time: those for censoring, and Fine and Gray's, under which
//! a subject stays in the risk sets after a competing event.

use std::ops::Range;
use std::sync::Arc;

use survlab_core::sample::{Cause, TrialSample};
use survlab_core::vector::update;

use super::Influence;
use super::censoring::{CensoringModel, Exit, exits, histories};
use super::error::RegressionError;
use super::inverse_censoring::InverseCensoring;
use super::risk_sets::{Cells, RiskSets};
use crate::frame::{is_ever_at_risk, latest_tied};
use crate::vector::{extremes, multiply, product, sums_from_first, sums_from_last};

/// The weights of the subjects of a [`RiskSets`], by position.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct TimeWeights {
    /// Each subject's weight at their own time.
    pub own: Vec<f64>,
    /// The weights of those at risk, before they are scaled; without it, they have the weight 1.
    inverse: Option<InverseCensoring>,
    /// The factor that multiplies the weights of `inverse` and `carried` at each time.
    scale: Vec<f64>,
    /// After a competing event, the subject's weight before it is scaled; 0 for the others.
    carried: Option<Vec<f64>>,
    /// The Kaplan–Meier curve of censoring, if `scale` comes from it.
    curve: Option<CensoringCurve>,
}

/// Fine and Gray's curve of censoring. As in their own software, those who have an event are at risk
/// of a censoring at the same time.
#[derive(Clone, Debug, Default, PartialEq)]
struct CensoringCurve {
    /// The row's weight, at the last row of a subject; otherwise 0.
    leaving: Vec<f64>,
    is_censored: Vec<bool>,
    steps: Vec<CurveStep>,
}

/// A time at which some are censored.
#[derive(Clone, Debug, PartialEq)]
struct CurveStep {
    /// The positions that have the time.
    tied: Range<usize>,
    /// The positions of their stratum.
    stratum: Range<usize>,
    at_risk: f64,
    hazard: f64,
}

impl TimeWeights {
    /// The inverse of each subject's chance of being uncensored.
    pub fn for_censoring(
        model: Arc<CensoringModel>,
        rows: &[usize],
        sample: &TrialSample,
    ) -> Result<Self, RegressionError> {
        let inverse = InverseCensoring::new(model, rows, sample.outcomes().time())?;
        Ok(Self {
            own: inverse.own.clone(),
            inverse: Some(inverse),
            scale: vec![1.0; rows.len()],
            carried: None,
            curve: None,
        })
    }

    /// The weights of a regression or a test of `sample`, if it has any that change with time. Those
    /// for censoring are stabilised: at each time they have the mean 1 among those at risk. If it
    /// `carries` competing events, the sample's outcomes must have only the events of interest.
    pub fn of(
        sample: &TrialSample,
        rows: &[usize],
        sets: &RiskSets,
        carries: bool,
    ) -> Result<Option<Self>, RegressionError> {
        let weight = || match sample.weights() {
            Some(weights) => rows.iter().map(|&row| weights[row]).collect(),
            None => vec![1.0; rows.len()],
        };
        let (mut weights, unscaled) = match CensoringModel::of(sample)? {
            None if !carries => return Ok(None),
            None => {
                let weights = Self::of_censoring_curve(sample, rows, sets, weight());
                let unscaled = Vec::from_iter(weights.scale.iter().map(|share| 1.0 / share));
                (weights, unscaled)
            }
            Some(model) => {
                let mut weights = Self::for_censoring(model.into(), rows, sample)?;
                let (mut scale, mut weighted) = (weight(), weight());
                sets.sum_unweighted(&mut scale);
                weights.sum(sets, &mut weighted);
                update(&mut scale, &weighted, |plain, weighted| plain / weighted);
                for run in &sets.tied {
                    let whole = scale[run.start];
                    scale[run.clone()].fill(whole);
                }
                let unscaled = std::mem::take(&mut weights.own);
                (weights.own, weights.scale) = (product(&unscaled, &scale), scale);
                (weights, unscaled)
            }
        };
        if let Some(causes) = sample.causes().filter(|_| carries) {
            check_unbroken_follow_up(sample, causes)?;
            let carried = |(&row, weight): (&usize, f64)| match causes[row] {
                Cause::Competing => weight,
                _ => 0.0,
            };
            weights.carried = Some(rows.iter().zip(unscaled).map(carried).collect());
        }
        Ok(Some(weights))
    }

    /// Weights of 1, whose scale is the chance of being uncensored just before each time.
    fn of_censoring_curve(
        sample: &TrialSample,
        rows: &[usize],
        sets: &RiskSets,
        weight: Vec<f64>,
    ) -> Self {
        let (time, exits) = (sample.outcomes().time(), exits(sample, &histories(sample)));
        let leaving = |(&row, weight): (&usize, f64)| match exits[row] {
            Exit::Continues => 0.0,
            _ => weight,
        };
        let mut curve = CensoringCurve {
            leaving: rows.iter().zip(weight).map(leaving).collect(),
            is_censored: rows
                .iter()
                .map(|&row| exits[row] == Exit::Censored)
                .collect(),
            steps: Vec::new(),
        };
        let mut scale = vec![1.0; rows.len()];
        for stratum in &sets.strata {
            let mut at_risk = curve.leaving[stratum.clone()].to_vec();
            sums_from_first(&mut at_risk);
            let (mut end, mut survival) = (stratum.end, 1.0);
            for same in rows[stratum.clone()]
                .chunk_by(|&a, &b| time[a] == time[b])
                .rev()
            {
                let (tied, at_risk) = (end - same.len()..end, at_risk[end - 1 - stratum.start]);
                end = tied.start;
                scale[tied.clone()].fill(survival);
                let censored = tied.clone().filter(|&at| curve.is_censored[at]);
                let censored: f64 = censored.map(|at| curve.leaving[at]).sum();
                if censored > 0.0 {
                    survival *= 1.0 - censored / at_risk;
                    curve.steps.push(CurveStep {
                        hazard: censored / at_risk,
                        stratum: stratum.clone(),
                        tied,
                        at_risk,
                    });
                }
            }
        }
        Self {
            own: vec![1.0; rows.len()],
            inverse: None,
            scale,
            carried: None,
            curve: Some(curve),
        }
    }

    /// As [`RiskSets::sum`], with these weights.
    pub fn sum(&self, sets: &RiskSets, terms: &mut [f64]) {
        let carried = self.carried_sums(sets, terms);
        match &self.inverse {
            Some(inverse) => {
                let sums = inverse.sum(sets, terms);
                multiply(terms, &sums, &self.scale);
            }
            None => sets.sum_unweighted(terms),
        }
        if let Some(carried) = carried {
            update(terms, &product(&carried, &self.scale), |a, b| a + b);
        }
    }

    /// As [`RiskSets::accumulate`], with these weights.
    pub fn accumulate(&self, sets: &RiskSets, jumps: &mut [f64]) {
        let scaled = product(jumps, &self.scale);
        match &self.inverse {
            Some(inverse) => jumps.copy_from_slice(&inverse.accumulate(sets, &scaled)),
            None => sets.accumulate_unweighted(jumps),
        }
        if let Some(carried) = &self.carried {
            update(
                jumps,
                &product(&later_sums(sets, scaled), carried),
                |a, b| a + b,
            );
        }
    }

    /// For each position, the sum of the carried `terms` of those whose competing event came earlier.
    fn carried_sums(&self, sets: &RiskSets, terms: &[f64]) -> Option<Vec<f64>> {
        let mut sums = product(self.carried.as_ref()?, terms);
        (sets.strata.iter()).for_each(|place| sums_from_last(&mut sums[place.clone()]));
        Some(sums)
    }

    /// Adds to `influence` what comes from estimating these weights. The arguments are as for
    /// [`RiskSets::influence`].
    pub fn allow_for_estimation(
        &self,
        sets: &RiskSets,
        (mut own, at_risk): (Vec<f64>, &[Cells]),
        rows: &[usize],
        influence: &mut Influence,
    ) {
        let scaled = Vec::from_iter(at_risk.iter().map(|cells| Cells {
            subjects: cells.subjects.clone(),
            times: product(&cells.times, &self.scale),
        }));
        if let Some(inverse) = &self.inverse {
            if let Some(carried) = &self.carried {
                for cells in &scaled {
                    let later = later_sums(sets, cells.times.clone());
                    let frozen = product(&product(carried, &cells.subjects), &later);
                    update(&mut own, &frozen, |a, b| a + b);
                }
            }
            influence.censoring = inverse.influence(sets, &scaled, &own, influence.rows.clone());
        } else if let Some(curve) = &self.curve {
            // A censoring lowers the weights that tie earlier competing events to later events.
            let mut slopes = vec![0.0; curve.steps.len()];
            for cells in scaled {
                let earlier = self.carried_sums(sets, &cells.subjects).unwrap_or_default();
                let later = later_sums(sets, cells.times);
                for (slope, step) in slopes.iter_mut().zip(&curve.steps) {
                    let earlier = earlier.get(step.tied.end..step.stratum.end);
                    let earlier = earlier.and_then(<[f64]>::first).unwrap_or(&0.0);
                    *slope -= earlier * later[step.tied.end - 1];
                }
            }
            for (&row, own) in rows.iter().zip(curve.influence(sets, &slopes)) {
                influence.rows[row] += own;
            }
        }
    }
}

impl CensoringCurve {
    /// Each position's influence on an estimate that has these `slopes` in the steps' hazards.
    fn influence(&self, sets: &RiskSets, slopes: &[f64]) -> Vec<f64> {
        let (mut expected, mut observed) =
            (vec![0.0; self.leaving.len()], vec![0.0; self.leaving.len()]);
        for (step, slope) in self.steps.iter().zip(slopes) {
            expected[step.tied.end - 1] = slope * step.hazard / step.at_risk;
            let censored = step.tied.clone().filter(|&at| self.is_censored[at]);
            censored.for_each(|at| observed[at] = slope / step.at_risk);
        }
        (sets.strata.iter()).for_each(|place| sums_from_last(&mut expected[place.clone()]));
        update(&mut observed, &expected, |observed, expected| {
            observed - expected
        });
        product(&observed, &self.leaving)
    }
}

/// For each position, the sum of the `values` at it and at the later times of its stratum.
fn later_sums(sets: &RiskSets, mut values: Vec<f64>) -> Vec<f64> {
    (sets.strata.iter()).for_each(|place| sums_from_first(&mut values[place.clone()]));
    values
}

/// Fine and Gray's weights make up for censoring alone, so every subject must be at risk from a
/// common start until they leave, and a competing event must end their follow-up.
fn check_unbroken_follow_up(sample: &TrialSample, causes: &[Cause]) -> Result<(), RegressionError> {
    let (time, Some(entry)) = (sample.outcomes().time(), sample.entry()) else {
        return Ok(());
    };
    let mut covered_until = vec![extremes(entry).0; time.len()];
    for pair in histories(sample).iter().flat_map(|rows| rows.windows(2)) {
        if causes[pair[0]] == Cause::Competing {
            let reason = "a subject has a row after their competing event";
            return Err(RegressionError::Censoring(reason));
        }
        covered_until[pair[1]] = latest_tied(time[pair[0]]);
    }
    let has_gap = |(&until, &entry): (&f64, &f64)| is_ever_at_risk(until, entry);
    match covered_until.iter().zip(entry).any(has_gap) {
        true => Err(RegressionError::Censoring(
            "the model takes no delayed entry: the (entry, time] rows of each `id` must start together and leave no gaps",
        )),
        false => Ok(()),
    }
}
