//! Each arm's cumulative incidence F at a horizon, and the area under it, with their variances.
//!
//! Both are Σ c(t)·S(t−)·dN(t)/Y(t), with c = 1 or horizon − t, where S is free of every kind of
//! event. With one kind, F = 1 − S. A subject's influence is the derivative in their weight.
//!
//! Tied events need no care. Whatever the weights, taking them one after another gives the same
//! sums, and so the same derivatives.

use survlab_core::sample::TrialSample;
use survlab_core::vector::update;
use survlab_core::{Failure, on_lanes};

use super::order::{Strata, indicator};
use super::risk_sets::RiskSets;
use crate::vector::{dot, multiply, products_from_last, sums_from_first};

/// A smaller share of a quantity is taken for rounding error.
const ROUNDING: f64 = 1e-12;

/// A quantity in the control arm and in the treated one.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reading {
    pub value: [f64; 2],
    pub variance: [f64; 2],
    /// Only clusters that span the arms give one.
    pub covariance: f64,
}

pub(super) struct AtHorizon {
    pub risk: Reading,
    pub time_lost: Reading,
}

/// Unless only some events are `of_interest`, all are.
pub(super) fn read_at(
    sample: &TrialSample,
    of_interest: Option<&[bool]>,
    horizon: f64,
) -> Result<AtHorizon, Failure> {
    if sample.strata().is_some() {
        return Err(Failure::new("a curve takes no strata"));
    }
    let arms = arms(sample);
    let mut readings = [Reading::default(); 2];
    let mut of_clusters: [Vec<Vec<f64>>; 2] = Default::default();
    for (arm, rows) in arms.iter().enumerate() {
        let curve = Curve::new(sample, rows, of_interest, horizon)?;
        let [mut risk, time_lost] = curve.read();
        // A curve that has run its course is at 1 but for rounding, which a test would magnify.
        if risk.0 > 1.0 - ROUNDING {
            risk = (1.0, vec![0.0; rows.len()]);
        }
        for (k, (value, mut influences)) in [risk, time_lost].into_iter().enumerate() {
            if let Some(clusters) = sample.clusters() {
                let mut by_row = vec![0.0; sample.outcomes().rows()];
                (rows.iter().zip(influences)).for_each(|(&row, own)| by_row[row] = own);
                let total = |rows: &[usize]| rows.iter().map(|&row| by_row[row]).sum();
                influences = clusters.iter().map(total).collect();
            }
            let variance = dot(&influences, &influences);
            // A lone subject or cluster has no influence, again but for rounding.
            match variance.sqrt() < ROUNDING * value {
                true => influences.fill(0.0),
                false => readings[k].variance[arm] = variance,
            }
            readings[k].value[arm] = value;
            of_clusters[k].extend(sample.clusters().map(|_| influences));
        }
    }
    for (reading, influences) in readings.iter_mut().zip(of_clusters) {
        if let [control, treated] = &influences[..] {
            reading.covariance = dot(control, treated);
        }
    }
    let [risk, time_lost] = readings;
    Ok(AtHorizon { risk, time_lost })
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
    /// The time from each subject's end to the horizon.
    remaining: Vec<f64>,
    /// 1/Y.
    per_subject: Vec<f64>,
    /// At an event of any kind, 1 / the weight that outlasts it; otherwise 0.
    per_survivor: Vec<f64>,
    /// At an event of interest, S(t−)/Y; otherwise 0.
    jump: Vec<f64>,
}

impl Curve {
    fn new(
        sample: &TrialSample,
        rows: &[usize],
        of_interest: Option<&[bool]>,
        horizon: f64,
    ) -> Result<Self, Failure> {
        let (time, count) = (sample.outcomes().time(), rows.len());
        let mut sets = RiskSets::new(sample.outcomes(), &Strata::one(rows), sample.entry(), None);
        let remaining = Vec::from_iter(rows.iter().map(|&row| horizon - time[row]));
        let mut jump = of_interest.map_or_else(|| sets.event.clone(), |it| indicator(it, rows));
        let weight = match sample.weights() {
            Some(weights) => rows.iter().map(|&row| weights[row]).collect(),
            None => vec![1.0; count],
        };
        let (mut per_subject, mut per_survivor) = (weight.clone(), sets.event.clone());
        sets.sum(&mut per_subject);
        per_survivor[..remaining.partition_point(|&left| left < 0.0)].fill(0.0);
        let mut survival = vec![1.0; count + 1];
        let subjects = per_subject.iter_mut().zip(&mut per_survivor).zip(&weight);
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
        if survival[0] > ROUNDING && remaining.first().is_none_or(|&left| left > 0.0) {
            return Err(Failure::new("a curve ends before the horizon"));
        }
        update(&mut jump, &survival[1..], |jump, before| jump * before);
        Ok(Self {
            sets,
            weight,
            remaining,
            per_subject,
            per_survivor,
            jump,
        })
    }

    /// The risk and the time lost, each with every subject's influence on it.
    fn read(mut self) -> [(f64, Vec<f64>); 2] {
        let mut of_time = std::mem::take(&mut self.remaining);
        update(&mut of_time, &self.jump, |left, jump| left * jump);
        [std::mem::take(&mut self.jump), of_time].map(|mut own| {
            let mut later = vec![0.0; own.len() + 1];
            multiply(&mut later[1..], &own, &self.weight);
            sums_from_first(&mut later);
            let value = later.pop().unwrap_or_default();
            // An event takes its share of all that is still to come, and whoever is at risk for it
            // dilutes what it does.
            let shares = (self.weight.iter().zip(&self.per_survivor)).zip(&self.per_subject);
            let subjects = own.iter_mut().zip(&mut later).zip(shares);
            on_lanes!(_unit => for ((own, later), ((weight, per_survivor), per_subject)) in subjects {
                *own -= *later * per_survivor;
                *later = *own * weight * per_subject;
            });
            self.sets.accumulate(&mut later);
            let subjects = own.iter_mut().zip(&later).zip(&self.weight);
            on_lanes!(_unit => subjects.for_each(|((own, all), weight)| *own = weight * (*own - all)));
            (value, own)
        })
    }
}
