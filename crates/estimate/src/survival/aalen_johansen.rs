//! Each arm's cumulative incidence F at a horizon, and the area under it, with their variances.
//!
//! Both are Σ c(t)·S(t−)·dN(t)/Y(t), with c = 1 or horizon − t, where S is free of every kind of
//! event. With one kind, F = 1 − S. A subject's influence is the derivative in their weight.
//!
//! Tied events need no care. Whatever the weights, taking them one after another gives the same
//! sums, and so the same derivatives.

use survlab_core::sample::{Cause, ROUNDING as TIED, TrialSample};
use survlab_core::vector::update;
use survlab_core::{Failure, on_lanes, vector};

use super::order::{Strata, indicator};
use super::risk_sets::RiskSets;
use crate::vector::{dot, multiply, products_from_last, sums_from_first};

/// A smaller share of a quantity is taken for rounding error.
const ROUNDING: f64 = 1e-12;

/// A quantity in the control arm and in the treated one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ByArm {
    pub value: [f64; 2],
    /// NaN for an arm that is a single cluster.
    pub variance: [f64; 2],
    /// Only clusters or subjects that span the arms give one.
    pub covariance: f64,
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
/// flat line.
pub(crate) fn read_at(
    sample: &TrialSample,
    horizon: f64,
    may_extend: bool,
) -> Result<AtHorizon, Failure> {
    if sample.strata().is_some() {
        return Err(Failure::new("a curve takes no strata"));
    }
    let arms = arms(sample);
    let mut readings = [ByArm::default(); 2];
    let mut of_units: [Vec<Vec<f64>>; 2] = Default::default();
    let units = sample.units().map(|units| (units, units.labels()));
    for (arm, rows) in arms.iter().enumerate() {
        let curve = Curve::new(sample, rows, horizon);
        if rows.is_empty() {
            return Err(Failure::new("an arm has no subjects"));
        } else if curve.ends_early && !may_extend {
            return Err(Failure::new(ByArm::ENDS_EARLY));
        }
        let is_one_unit = (units.iter())
            .any(|(_, labels)| rows.iter().all(|&row| labels[row] == labels[rows[0]]));
        let [mut risk, time_lost] = curve.read();
        // A curve that has run its course is at 1 but for rounding, which a test would magnify.
        if risk.0 > 1.0 - ROUNDING {
            risk = (1.0, vec![0.0; rows.len()]);
        }
        for (k, (value, mut influences)) in [risk, time_lost].into_iter().enumerate() {
            if let Some((units, _)) = units {
                let mut by_row = vec![0.0; sample.outcomes().rows()];
                (rows.iter().zip(influences)).for_each(|(&row, own)| by_row[row] = own);
                influences = units.totals(&by_row);
            }
            let variance = dot(&influences, &influences);
            // A lone subject has no influence, again but for rounding.
            match variance.sqrt() < ROUNDING * value {
                _ if is_one_unit => readings[k].variance[arm] = f64::NAN,
                true => influences.fill(0.0),
                false => readings[k].variance[arm] = variance,
            }
            readings[k].value[arm] = value;
            of_units[k].extend(units.is_some().then_some(influences));
        }
    }
    for (reading, influences) in readings.iter_mut().zip(of_units) {
        if let [control, treated] = &influences[..] {
            reading.covariance = dot(control, treated);
        }
    }
    let [risk, time_lost] = readings;
    Ok(AtHorizon { risk, time_lost })
}

/// The times at which the cumulative incidence of a sample without arms rises, each with the new height.
pub(crate) fn incidence_steps(sample: &TrialSample) -> Vec<(f64, f64)> {
    let (time, rows) = (sample.outcomes().time(), sample.outcomes().latest_first());
    let curve = Curve::new(sample, rows, f64::MAX);
    let (mut steps, mut height) = (Vec::<(f64, f64)>::new(), 0.0);
    for at in (0..rows.len()).rev().filter(|&at| curve.jump[at] > 0.0) {
        height += curve.jump[at] * curve.weight[at];
        steps.pop_if(|last| last.0 == time[rows[at]]);
        steps.push((time[rows[at]], height.min(1.0)));
    }
    steps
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
    /// Whether follow-up ends before the horizon, with some still free of events.
    ends_early: bool,
}

impl Curve {
    fn new(sample: &TrialSample, rows: &[usize], horizon: f64) -> Self {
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
        let (mut per_subject, mut per_survivor) = (weight.clone(), sets.event.clone());
        sets.sum(&mut per_subject);
        per_survivor[..remaining.partition_point(|&left| left < -slack)].fill(0.0);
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
        let stops_short = remaining.first().is_none_or(|&left| left > slack);
        update(&mut jump, &survival[1..], |jump, before| jump * before);
        Self {
            ends_early: stops_short && survival[0] > ROUNDING,
            sets,
            weight,
            remaining,
            per_subject,
            per_survivor,
            jump,
        }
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
