//! Each arm's cumulative incidence F at a horizon, and the area under it, with their variances.
//!
//! Both are Σ c(t)·S(t−)·dN(t)/Y(t), with c = 1 or horizon − t, where S is free of every kind of
//! event. With one kind, F = 1 − S. A subject's influence is the derivative in their weight.

use survlab_core::Failure;
use survlab_core::sample::TrialSample;

use super::life_table::{EventTime, Followed};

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

/// The influence on the risk and on the time lost, for each unit of weight, at one event time.
#[derive(Clone, Copy, Default)]
struct Influence {
    /// Of being at risk at this time and all earlier ones.
    at_risk: [f64; 2],
    /// Of an event of any kind.
    event: [f64; 2],
    /// What an event of interest adds to that.
    of_interest: [f64; 2],
}

pub(super) fn read_at(
    sample: &TrialSample,
    of_interest: &[bool],
    horizon: f64,
) -> Result<AtHorizon, Failure> {
    if sample.strata().is_some() {
        return Err(Failure::new("a curve takes no strata"));
    }
    let (outcomes, treated) = (sample.outcomes(), sample.treatment());
    let (time, event, rows) = (outcomes.time(), outcomes.event(), outcomes.latest_first());
    let followed = Followed {
        outcomes,
        treated,
        entry: sample.entry(),
        weights: sample.weights(),
    };
    let mut table = followed.life_table(rows);
    table.truncate(table.partition_point(|line| line.time <= horizon));

    // How many event times each subject has reached. Place 0 stands for none, and for the events
    // that are after the horizon.
    let (mut reached, mut wanted) = (vec![0; rows.len()], vec![[0.0; 2]; table.len() + 1]);
    let (mut count, mut last_seen) = (0, [f64::NEG_INFINITY; 2]);
    let arm = |row: usize| usize::from(treated.is_some_and(|arms| arms[row]));
    let weight = |row: usize| followed.weights.map_or(1.0, |weights| weights[row]);
    let counts = |row: usize| f64::from(event[row] & (time[row] <= horizon));
    for &row in rows.iter().rev() {
        count += usize::from(table.get(count).is_some_and(|next| next.time <= time[row]));
        (reached[row], last_seen[arm(row)]) = (count, time[row]);
        wanted[count][arm(row)] += weight(row) * counts(row) * f64::from(of_interest[row]);
    }

    let mut readings = [Reading::default(); 2];
    let mut influences = Vec::new();
    for (arm, &last_seen) in last_seen[..=usize::from(treated.is_some())]
        .iter()
        .enumerate()
    {
        let (values, survival, influence) = curve(&table, &wanted[1..], arm, horizon);
        if survival > 1e-12 && last_seen < horizon {
            return Err(Failure::new("a curve ends before the horizon"));
        }
        (0..2).for_each(|k| readings[k].value[arm] = values[k]);
        influences.push(influence);
    }

    let mut add_unit = |rows: &[usize]| {
        let mut sums = [[0.0; 2]; 2];
        for &row in rows {
            let (own, arm) = (&influences[arm(row)], arm(row));
            let before = |entry: &[f64]| table.partition_point(|line| line.time <= entry[row]);
            let (last, first) = (own[reached[row]], own[followed.entry.map_or(0, before)]);
            for (k, sum) in sums.iter_mut().enumerate() {
                let of_event = last.event[k] + f64::from(of_interest[row]) * last.of_interest[k];
                sum[arm] +=
                    weight(row) * (last.at_risk[k] - first.at_risk[k] + counts(row) * of_event);
            }
        }
        for (reading, [control, treated]) in readings.iter_mut().zip(sums) {
            reading.variance[0] += control * control;
            reading.variance[1] += treated * treated;
            reading.covariance += control * treated;
        }
    };
    match sample.clusters() {
        Some(clusters) => clusters.iter().for_each(add_unit),
        None => (0..rows.len()).for_each(|row| add_unit(&[row])),
    }
    let [risk, time_lost] = readings;
    Ok(AtHorizon { risk, time_lost })
}

/// One arm's risk and time lost, its S at the horizon, and its influences from place 1 on.
fn curve(
    table: &[EventTime],
    wanted: &[[f64; 2]],
    arm: usize,
    horizon: f64,
) -> ([f64; 2], f64, Vec<Influence>) {
    let mut influences = vec![Influence::default(); table.len() + 1];
    let (mut values, mut survival) = ([0.0; 2], 1.0);
    // Where an arm has no one at risk it has no events, and any divisor will do.
    let reciprocal = |at_risk: f64| if at_risk > 1e-300 { 1.0 / at_risk } else { 0.0 };
    for ((line, wanted), influence) in table.iter().zip(wanted).zip(&mut influences[1..]) {
        let each = survival * reciprocal(line.at_risk[arm]);
        influence.of_interest = [each, each * (horizon - line.time)];
        (0..2).for_each(|k| values[k] += influence.of_interest[k] * wanted[arm]);
        influence.event = values;
        survival = (survival - each * line.events[arm]).max(0.0);
    }
    let mut total = [0.0; 2];
    for ((line, wanted), influence) in table.iter().zip(wanted).zip(&mut influences[1..]) {
        let (at_risk, events) = (line.at_risk[arm], line.events[arm]);
        let (per_subject, per_survivor) = (reciprocal(at_risk), reciprocal(at_risk - events));
        for k in 0..2 {
            // An event takes its share of all that is still to come.
            influence.event[k] = (influence.event[k] - values[k]) * per_survivor;
            total[k] -= per_subject
                * (influence.event[k] * events + influence.of_interest[k] * wanted[arm]);
        }
        influence.at_risk = total;
    }
    (values, survival, influences)
}
