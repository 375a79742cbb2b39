//! The pseudo-outcome: a doubly robust substitute for min(T, τ) under censoring.
//!
//! With Y cut at τ, and Δ = 1 for those who reach it,
//! R = {ΔY + (1 − Δ) Q(Y)} / G(Y−) − Σ_{t < Y} Q(t) {1/G(t) − 1/G(t−)},
//! summed over the jumps of G. Its mean given (X, A) is that of min(T, τ) if either the
//! outcome model Q or the censoring model G is right.
//!
//! # Numerics
//! Row by row the sum takes O(n²). But Q and G each depend on a row through one linear
//! predictor, so the sum is kept at the nodes of [`Panel`]s and interpolated, in O(n log n).
//! The error in R is below 1e-8 · τ/G(Y−).

use survlab_core::on_lanes;
use survlab_core::sample::Outcomes;

use super::censoring::{CensoringFit, Stratum};
use super::outcome::Law;
use super::panels::{AtNodes, NODES, Panel, at_nodes};
use crate::vector::exps;

/// 1/G = exp(Λ eᶻ) steepens as Λ grows. This width keeps the error bound down to G = 1e-5.
const CENSORING_PANEL_WIDTH: f64 = 0.25;

/// A row's place in a stratum's jumps, and its two linear predictors.
struct Subject {
    row: usize,
    /// The number of jumps of G before min(Y, τ).
    jumps: usize,
    /// The number of those jumps that raise the row's weight, before the weight reaches its
    /// ceiling.
    counted: usize,
    /// min(Y, τ), if min(T, τ) was seen.
    seen: Option<f64>,
    outcome: f64,
    censoring: f64,
}

/// R for each row that `has_law`, and 0 for the others. `predictors` are those of the outcome
/// model, in the arm received.
pub(super) fn pseudo_outcomes(
    outcomes: &Outcomes,
    (law, has_law): (&Law, impl Fn(usize) -> bool),
    predictors: &[f64],
    censoring: &CensoringFit,
    horizon: f64,
) -> Vec<f64> {
    let mut result = vec![0.0; outcomes.rows()];
    for stratum in &censoring.0 {
        let subject = |position: usize| {
            let row = stratum.rows[position];
            let time = outcomes.time()[row].min(horizon);
            let jumps = stratum.jumps_before(time);
            Subject {
                row,
                jumps,
                counted: stratum.within_ceiling(jumps, stratum.predictors[position]),
                seen: (outcomes.event()[row] || time == horizon).then_some(time),
                outcome: predictors[row],
                censoring: stratum.predictors[position],
            }
        };
        let positions =
            Vec::from_iter((0..stratum.rows.len()).filter(|&at| has_law(stratum.rows[at])));
        let own = Vec::from_iter(positions.iter().map(|&at| predictors[stratum.rows[at]]));
        for panel in Panel::cover(&own, law.panel_width()) {
            let mut subjects: Vec<Subject> = panel
                .rows
                .iter()
                .map(|&at| subject(positions[at]))
                .collect();
            subjects.sort_by_key(|subject| subject.counted);
            // A censored row needs Q at its own time too, which is the next jump.
            let reach = subjects.iter().fold(0, |most, it| most.max(it.jumps + 1));
            let times = &stratum.times[..reach.min(stratum.jumps_before(horizon))];
            let means = law.conditional_means(times, horizon)(&panel.nodes);
            let second: Vec<f64> = subjects.iter().map(|subject| subject.censoring).collect();
            for cell in Panel::cover(&second, CENSORING_PANEL_WIDTH) {
                sweep(stratum, (&panel, &means), &cell, &subjects, &mut result);
            }
        }
    }
    result
}

/// Carries the sum forward in time at each pair of nodes, and reads off each subject of `cell`.
fn sweep(
    stratum: &Stratum,
    (panel, means): (&Panel, &[AtNodes]),
    cell: &Panel,
    subjects: &[Subject],
    result: &mut [f64],
) {
    let subjects = cell.rows.iter().map(|&position| &subjects[position]);
    let reach = subjects.clone().next_back().map_or(0, |last| last.counted);
    let ratios = at_nodes(&cell.nodes, libm::exp);
    let hazards = stratum.hazards[..reach].iter();
    let mut after_jumps = Vec::from_iter(hazards.map(|hazard| ratios.map(|ratio| hazard * ratio)));
    exps(after_jumps.as_flattened_mut());
    let (mut sums, mut inverses) = ([[0.0; NODES]; NODES], [1.0; NODES]);
    let mut passed = 0;
    for subject in subjects {
        on_lanes!(_unit => for jump in passed..subject.counted {
            let steps = after_jumps[jump].iter().zip(inverses);
            for (sums, (next, last)) in sums[..cell.nodes.len()].iter_mut().zip(steps) {
                for (sum, mean) in sums.iter_mut().zip(&means[jump]) {
                    *sum += mean * (next - last);
                }
            }
            inverses = after_jumps[jump];
        });
        passed = subject.counted;
        let weights = panel.weights(subject.outcome);
        let blend = |values: &[f64; NODES]| -> f64 {
            weights.iter().zip(values).map(|(w, value)| w * value).sum()
        };
        let across = cell.weights(subject.censoring).into_iter().zip(&sums);
        let used = across.filter(|(weight, _)| *weight != 0.0);
        let sum: f64 = used.map(|(weight, sums)| weight * blend(sums)).sum();
        let last = subject.seen.unwrap_or_else(|| blend(&means[subject.jumps]));
        result[subject.row] = last * stratum.weight(passed, subject.censoring) - sum;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use survlab_core::{StreamKey, standard_exponential, standard_normal};

    /// The definition, row by row: R and 1/G(Y−).
    fn plain(stratum: &Stratum, law: &Law, row: (f64, bool, f64, f64), horizon: f64) -> (f64, f64) {
        let (time, event, outcome, censoring) = row;
        let before = stratum.jumps_before(time.min(horizon));
        let inverse = |jumps: usize| {
            let mut weights = (0..=jumps).rev().map(|it| stratum.weight(it, censoring));
            weights.find(|&it| it <= stratum.ceiling).unwrap()
        };
        let last = match event || time >= horizon {
            true => time.min(horizon),
            false => law.conditional_means(&[time], horizon)(&[outcome])[0][0],
        };
        let means = law.conditional_means(&stratum.times[..before], horizon)(&[outcome]);
        let sum: f64 = (0..before)
            .map(|j| means[j][0] * (inverse(j + 1) - inverse(j)))
            .sum();
        (last * inverse(before) - sum, inverse(before))
    }

    #[test]
    fn interpolation_keeps_its_bound_against_the_plain_sum() {
        const ROWS: usize = 500;
        for seed in 0..24 {
            let stream = &mut StreamKey::new(seed).stream();
            let scale = [0.1, 1.0, 4.0][seed as usize % 3];
            let spread = [0.0, 0.2, 1.0, 0.5][seed as usize / 6];
            let rows: Vec<_> = (0..ROWS)
                .map(|_| {
                    let (outcome, censoring) =
                        (standard_normal(stream), spread * standard_normal(stream));
                    let time = libm::exp(outcome + scale * standard_normal(stream));
                    // Rounding makes ties and times of 0.
                    let limit = (standard_exponential(stream) * 200.0 / libm::exp(censoring))
                        .floor()
                        / 100.0;
                    (time.min(limit), time <= limit, outcome, censoring)
                })
                .collect();
            let sorted = |status: bool| {
                let mut times: Vec<f64> =
                    rows.iter().filter(|r| r.1 == status).map(|r| r.0).collect();
                times.sort_by(f64::total_cmp);
                times.dedup();
                times
            };
            let law = match seed % 2 {
                0 => Law::Lognormal(scale),
                _ => Law::Hazards(sorted(true).into_iter().map(|time| (time, 0.02)).collect()),
            };
            // The last seeds overstate the hazard, to reach very small G.
            let rate = if seed < 18 { 0.5 } else { 1.0 };
            let fit = CensoringFit(vec![Stratum {
                rows: (0..ROWS).collect(),
                predictors: rows.iter().map(|row| row.3).collect(),
                hazards: sorted(false)
                    .iter()
                    .map(|time| rate * (time + 0.01))
                    .collect(),
                times: sorted(false),
                ceiling: [f64::INFINITY, f64::INFINITY, 10.0, 10.0][seed as usize % 4],
            }]);
            let (time, event) = rows.iter().map(|row| (row.0, row.1)).unzip();
            let predictors: Vec<f64> = rows.iter().map(|row| row.2).collect();
            let fast = pseudo_outcomes(
                &Outcomes::new(time, event).unwrap(),
                (&law, |_| true),
                &predictors,
                &fit,
                6.0,
            );
            for (&row, fast) in rows.iter().zip(fast) {
                let (exact, inverse) = plain(&fit.0[0], &law, row, 6.0);
                let error = (fast - exact).abs() / (6.0 * inverse);
                assert!(error < 1e-8, "seed {seed}: {error:e} at 1/G = {inverse}");
            }
        }
    }
}
