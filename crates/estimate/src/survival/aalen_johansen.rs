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

/// A number for each arm, and for the risk and the time lost.
type Both = [[f64; 2]; 2];

/// The influence of each unit of weight whose follow-up ends at one event time: if it is censored,
/// if it has a competing event, and if it has one of interest.
type Influence = [Both; 3];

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

    let arm = |row: usize| usize::from(treated.is_some_and(|arms| arms[row]));
    let weight = |row: usize| followed.weights.map_or(1.0, |weights| weights[row]);
    // An event after the horizon is as good as none.
    let kind = |row: usize| {
        usize::from(event[row] & (time[row] <= horizon)) << usize::from(of_interest[row])
    };

    // How many of those event times each subject has reached, in the order of `rows`.
    let (mut reached, mut count) = (vec![0_u32; rows.len()], 0);
    table
        .iter()
        .for_each(|line| reached[line.reached_by - 1] = 1);
    let mut wanted = vec![[0.0; 2]; table.len() + 1];
    for (reached, &row) in reached.iter_mut().zip(rows).rev() {
        count += *reached;
        *reached = count;
        wanted[count as usize][arm(row)] += weight(row) * f64::from(kind(row) == 2);
    }
    let (values, survival, influences) = curves(&table, &wanted[1..], horizon);
    for (own, survival) in survival[..=usize::from(treated.is_some())]
        .iter()
        .enumerate()
    {
        let last = rows.iter().find(|&&row| arm(row) == own);
        if *survival > 1e-12 && last.is_none_or(|&row| time[row] < horizon) {
            return Err(Failure::new("a curve ends before the horizon"));
        }
    }

    let mut by_row = vec![[[0.0; 2]; 2]; rows.len()];
    for (&row, &reached) in rows.iter().zip(&reached) {
        let before = |entry: &[f64]| table.partition_point(|line| line.time <= entry[row]);
        let (last, first) = (
            &influences[reached as usize][kind(row)],
            &influences[followed.entry.map_or(0, before)][0],
        );
        let weight = followed.weight(row);
        by_row[row] = each(|k, arm| weight[arm] * (last[k][arm] - first[k][arm]));
    }
    if let Some(clusters) = sample.clusters() {
        let total =
            |rows: &[usize]| each(|k, arm| rows.iter().map(|&row| by_row[row][k][arm]).sum());
        by_row = clusters.iter().map(total).collect();
    }
    let (mut squares, mut products) = ([[0.0; 2]; 2], [0.0; 2]);
    for unit in by_row {
        squares = each(|k, arm| squares[k][arm] + unit[k][arm] * unit[k][arm]);
        products = [0, 1].map(|k| products[k] + unit[k][0] * unit[k][1]);
    }
    let [risk, time_lost] = [0, 1].map(|k| Reading {
        value: values[k],
        variance: squares[k],
        covariance: products[k],
    });
    Ok(AtHorizon { risk, time_lost })
}

#[inline(always)]
fn each(value: impl Fn(usize, usize) -> f64) -> Both {
    [[value(0, 0), value(0, 1)], [value(1, 0), value(1, 1)]]
}

/// The risks and the times lost, each arm's S at the horizon, and the influences at each event
/// time, after those of a subject who reaches none.
fn curves(
    table: &[EventTime],
    wanted: &[[f64; 2]],
    horizon: f64,
) -> (Both, [f64; 2], Vec<Influence>) {
    let mut influences = vec![Influence::default(); table.len() + 1];
    let (mut values, mut survival) = (Both::default(), [1.0; 2]);
    // Where an arm has no one at risk it has no events, and any divisor will do.
    let reciprocal = |at_risk: f64| f64::from(at_risk > 1e-300) / (at_risk + 1e-300);
    for ((line, wanted), influence) in table.iter().zip(wanted).zip(&mut influences[1..]) {
        let per_subject = line.at_risk.map(reciprocal);
        let spans = [1.0, horizon - line.time];
        let of_interest = each(|k, arm| survival[arm] * per_subject[arm] * spans[k]);
        values = each(|k, arm| values[k][arm] + of_interest[k][arm] * wanted[arm]);
        *influence = [[per_subject; 2], values, of_interest];
        survival = [0, 1].map(|arm| survival[arm] * (1.0 - line.events[arm] * per_subject[arm]));
    }
    let mut at_risk = Both::default();
    for ((line, wanted), influence) in table.iter().zip(wanted).zip(&mut influences[1..]) {
        let [[per_subject, _], so_far, of_interest] = *influence;
        let per_survivor = [0, 1].map(|arm| reciprocal(line.at_risk[arm] - line.events[arm]));
        // An event takes its share of all that is still to come.
        let event = each(|k, arm| (so_far[k][arm] - values[k][arm]) * per_survivor[arm]);
        let all =
            each(|k, arm| event[k][arm] * line.events[arm] + of_interest[k][arm] * wanted[arm]);
        at_risk = each(|k, arm| at_risk[k][arm] - per_subject[arm] * all[k][arm]);
        let competing = each(|k, arm| at_risk[k][arm] + event[k][arm]);
        *influence = [
            at_risk,
            competing,
            each(|k, arm| competing[k][arm] + of_interest[k][arm]),
        ];
    }
    (values, survival, influences)
}
