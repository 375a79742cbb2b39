//! Each arm's cumulative incidence F at a horizon, and the area under it, with their variances.
//!
//! Both are Σ c(t)·S(t−)·dN(t)/Y(t), with c = 1 or horizon − t, where S is free of every kind of
//! event. With one kind, F = 1 − S. A subject's influence is the derivative in their weight.
//!
//! Tied events need no care. Whatever the weights, taking them one after another gives the same
//! sums, and so the same derivatives.

use std::sync::Arc;

use survlab_core::sample::{Cause, ROUNDING as TIED, TrialSample};
use survlab_core::vector::update;
use survlab_core::{Failure, Groups, on_lanes, vector};

use super::Influence;
use super::censoring::CensoringModel;
use super::order::{Strata, indicator};
use super::risk_sets::{Cells, RiskSets};
use super::time_weights::TimeWeights;
use crate::vector::{dot, multiply, product, products_from_last, sums_from_first};

/// A smaller share of a quantity is taken for rounding error.
const ROUNDING: f64 = 1e-12;

/// A quantity in the control arm and in the treated one.
#[derive(Clone, Debug, Default)]
pub(crate) struct ByArm {
    pub value: [f64; 2],
    /// The variance of each arm's value; NaN for an arm that is a single cluster.
    pub variance: [f64; 2],
    /// The covariance of the two values, which is 0 unless clusters or subjects span the arms.
    pub covariance: f64,
    /// The rows' influence on each value, if it was worked out.
    pub influence: [Influence; 2],
}

impl ByArm {
    /// Why an arm has no value at a horizon that is beyond its follow-up.
    pub const ENDS_EARLY: &str =
        "a curve ends before the horizon; choose an earlier one, or let the method shorten it";
}

pub(crate) struct AtHorizon {
    pub risk: ByArm,
    pub time_lost: ByArm,
}

/// Each arm's curve at `horizon`. It is an error if one ends earlier, unless it `may_extend` as a
/// flat line. The rows' influence is always given if it `needs_influence`.
pub(crate) fn read_at(
    sample: &TrialSample,
    horizon: f64,
    may_extend: bool,
    needs_influence: bool,
) -> Result<AtHorizon, Failure> {
    if sample.strata().is_some() {
        return Err(Failure::new("a curve takes no strata"));
    }
    let (arms, censoring) = (arms(sample), CensoringModel::of(sample)?.map(Arc::new));
    let mut readings: [ByArm; 2] = Default::default();
    let (count, units) = (sample.outcomes().rows(), sample.units().map(Groups::labels));
    let is_by_row = needs_influence || units.is_some() || censoring.is_some();
    for (arm, rows) in arms.iter().enumerate() {
        let mut curve = Curve::new(sample, rows, horizon, censoring.clone())?;
        if rows.is_empty() {
            return Err(Failure::new("an arm has no subjects"));
        } else if curve.ends_early && !may_extend {
            return Err(Failure::new(ByArm::ENDS_EARLY));
        }
        let is_one_unit =
            (units.iter()).any(|labels| rows.iter().all(|&row| labels[row] == labels[rows[0]]));
        for (k, summands) in curve.summands().into_iter().enumerate() {
            let (mut value, own, by_time) = curve.read(summands);
            let mut influence = Influence::default();
            let mut variance = if is_by_row {
                influence = curve.influence(own, by_time, rows, count);
                let units = influence.of_units(sample);
                dot(&units, &units)
            } else {
                curve.variance(own, by_time)
            };
            // A curve that has run its course is at 1 but for rounding, which a test would magnify.
            // A lone subject has no influence, again but for rounding.
            let has_run_its_course = k == 0 && value > 1.0 - ROUNDING;
            if has_run_its_course || variance.sqrt() < ROUNDING * value {
                value = if has_run_its_course { 1.0 } else { value };
                (variance, influence) = (0.0, influence.times(0.0));
            }
            readings[k].value[arm] = value;
            readings[k].variance[arm] = if is_one_unit { f64::NAN } else { variance };
            readings[k].influence[arm] = influence;
        }
    }
    for reading in readings
        .iter_mut()
        .filter(|_| units.is_some() && arms.len() == 2)
    {
        let [control, treated] = reading.influence.each_ref().map(|own| own.of_units(sample));
        reading.covariance = dot(&control, &treated);
    }
    let [risk, time_lost] = readings;
    Ok(AtHorizon { risk, time_lost })
}

/// The times at which the cumulative incidence of a sample without arms rises, each with the new height.
pub(crate) fn incidence_steps(sample: &TrialSample) -> Result<Vec<(f64, f64)>, Failure> {
    let (time, rows) = (sample.outcomes().time(), sample.outcomes().latest_first());
    let curve = Curve::new(
        sample,
        rows,
        f64::MAX,
        CensoringModel::of(sample)?.map(Arc::new),
    )?;
    let (mut steps, mut height) = (Vec::<(f64, f64)>::new(), 0.0);
    for at in (0..rows.len()).rev().filter(|&at| curve.jump[at] > 0.0) {
        height += curve.jump[at] * curve.own_weight()[at];
        steps.pop_if(|last| last.0 == time[rows[at]]);
        steps.push((time[rows[at]], height.min(1.0)));
    }
    Ok(steps)
}

/// The rows of each arm, latest first.
fn arms(sample: &TrialSample) -> Vec<Vec<usize>> {
    let rows = sample.outcomes().latest_first();
    let Some(is_treated) = sample.treatment() else {
        return vec![rows.to_vec()];
    };
    // A row's arm cannot be predicted, so it is written to both and kept in one.
    let (mut control, mut treated, mut count) = (vec![0; rows.len()], vec![0; rows.len()], 0);
    for (at, &row) in rows.iter().enumerate() {
        (control[at - count], treated[count]) = (row, row);
        count += usize::from(is_treated[row]);
    }
    control.truncate(rows.len() - count);
    treated.truncate(count);
    vec![control, treated]
}

/// One arm, latest first. An event after the horizon is as good as none.
struct Curve {
    sets: RiskSets,
    weight: Vec<f64>,
    /// Each weight at its subject's own time, if weights change with time.
    at_own_time: Option<Vec<f64>>,
    /// The time from each subject's end to the horizon.
    remaining: Vec<f64>,
    /// The reciprocal of the weight at risk, 1/Y.
    per_subject: Vec<f64>,
    /// At an event of any kind, 1 / the weight that outlasts it; otherwise 0.
    per_survivor: Vec<f64>,
    /// At an event of interest, S(t−)/Y; otherwise 0.
    jump: Vec<f64>,
    /// Whether follow-up ends before the horizon, with some still free of events.
    ends_early: bool,
}

impl Curve {
    fn new(
        sample: &TrialSample,
        rows: &[usize],
        horizon: f64,
        censoring: Option<Arc<CensoringModel>>,
    ) -> Result<Self, Failure> {
        let (time, count) = (sample.outcomes().time(), rows.len());
        let mut sets = RiskSets::new(sample.outcomes(), &Strata::one(rows), sample.entry(), None);
        let remaining = Vec::from_iter(rows.iter().map(|&row| horizon - time[row]));
        let mut jump = match sample.causes() {
            Some(causes) => indicator(&vector::map(causes, |it| it == Cause::OfInterest), rows),
            None => sets.event.clone(),
        };
        // A time that differs from the horizon only by rounding is at the horizon.
        let slack = TIED * horizon;
        let weight = match sample.weights() {
            Some(weights) => rows.iter().map(|&row| weights[row]).collect(),
            None => vec![1.0; count],
        };
        if let Some(model) = censoring {
            sets.time_weights = Some(TimeWeights::for_censoring(model, rows, sample)?.into());
        }
        let at_own_time = (sets.time_weights.as_ref()).map(|all| product(&weight, &all.own));
        let (mut per_subject, mut per_survivor) = (weight.clone(), sets.event.clone());
        sets.sum(&mut per_subject);
        per_survivor[..remaining.partition_point(|&left| left < -slack)].fill(0.0);
        let mut survival = vec![1.0; count + 1];
        let subjects = per_subject
            .iter_mut()
            .zip(&mut per_survivor)
            .zip(at_own_time.as_ref().unwrap_or(&weight));
        let columns = subjects.zip(&mut jump).zip(&mut survival);
        on_lanes!(_unit => for ((((all, event), &own), jump), factor) in columns {
            // Rounding must not leave fewer at risk than have the event.
            let at_risk = if *all > own { *all } else { own };
            let survivors = at_risk - *event * own;
            (*all, *factor) = (1.0 / at_risk, survivors / at_risk);
            *jump *= *event * *all;
            *event = if survivors > 0.0 { *event / survivors } else { 0.0 };
        });
        products_from_last(&mut survival);
        let stops_short = remaining.first().is_none_or(|&left| left > slack);
        update(&mut jump, &survival[1..], |jump, before| jump * before);
        Ok(Self {
            at_own_time,
            ends_early: stops_short && survival[0] > ROUNDING,
            sets,
            weight,
            remaining,
            per_subject,
            per_survivor,
            jump,
        })
    }

    fn own_weight(&self) -> &[f64] {
        self.at_own_time.as_ref().unwrap_or(&self.weight)
    }

    /// What each event of weight 1 adds to the risk, and to the time lost.
    fn summands(&mut self) -> [Vec<f64>; 2] {
        let mut of_time = std::mem::take(&mut self.remaining);
        update(&mut of_time, &self.jump, |left, jump| left * jump);
        [std::mem::take(&mut self.jump), of_time]
    }

    /// The weighted sum of some [`summands`](Self::summands); its derivative in the weight of each
    /// subject's own event; and minus that in the weight at risk at each time.
    fn read(&self, mut own: Vec<f64>) -> (f64, Vec<f64>, Vec<f64>) {
        let mut later = vec![0.0; own.len() + 1];
        multiply(&mut later[1..], &own, self.own_weight());
        sums_from_first(&mut later);
        let value = later.pop().unwrap_or_default();
        // An event takes its share of all that is still to come, and whoever is at risk for it
        // dilutes what it does.
        let shares = (self.own_weight().iter().zip(&self.per_survivor)).zip(&self.per_subject);
        let subjects = own.iter_mut().zip(&mut later).zip(shares);
        on_lanes!(_unit => for ((own, later), ((weight, per_survivor), per_subject)) in subjects {
            *own -= *later * per_survivor;
            *later = *own * weight * per_subject;
        });
        (value, own, later)
    }

    /// The influence of the sample's `count` rows, from the derivatives that [`read`](Self::read) gives.
    fn influence(
        &self,
        own: Vec<f64>,
        by_time: Vec<f64>,
        rows: &[usize],
        count: usize,
    ) -> Influence {
        let at_risk = Cells {
            subjects: vector::map(&self.weight, |weight| -weight),
            times: by_time,
        };
        (self.sets).influence((product(&own, self.own_weight()), &[at_risk]), rows, count)
    }

    /// The sum of the squares of the rows' influence, where weights are fixed and rows are independent.
    fn variance(&self, mut own: Vec<f64>, mut by_time: Vec<f64>) -> f64 {
        self.sets.accumulate(&mut by_time);
        let subjects = own.iter_mut().zip(&by_time).zip(&self.weight);
        on_lanes!(_unit => subjects.for_each(|((own, all), weight)| *own = weight * (*own - all)));
        dot(&own, &own)
    }
}
