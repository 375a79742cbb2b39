//! The log-likelihood of a parametric regression, with or without a shared frailty.
//!
//! A line with the index u adds log G(u) if it is censored, and log(−G′(u)) + log(du/d log t) if it
//! is an event. Both u and that gradient are linear in its block's coefficients.

use nalgebra::DMatrix;
use survlab_core::vector::{map, update};

use super::design::{Block, Design};
use super::monotone::Barrier;
use crate::linalg::weighted_gram;
use crate::maximiser::Likelihood;
use crate::survival::AftDistribution;
use crate::survival::frailty::Clusters;
use crate::survival::residuals::Evaluation;
use crate::vector::{self, combine, dot, dots};

/// One block's share of the last evaluation.
#[derive(Clone, Debug)]
struct BlockState {
    coefficients: Vec<f64>,
    lines: Evaluation,
    /// du/d log t at each event.
    gradients: Vec<f64>,
    /// With a frailty, each line's weight times its cumulative hazard.
    hazards: Vec<f64>,
    barrier: Barrier,
}

/// The log-likelihood as a function of a design's parameters, and then of the frailty's variance.
#[derive(Clone, Debug)]
pub(super) struct ParametricLikelihood {
    pub design: Design,
    pub distribution: AftDistribution,
    pub clusters: Option<Clusters>,
    /// The weight of a barrier against negative hazards that is added to the log-likelihood, or 0.
    pub barrier_weight: f64,
    states: Vec<BlockState>,
    /// Each cluster's score for the frailty's variance.
    variance_scores: Vec<f64>,
}

impl ParametricLikelihood {
    /// `clusters` share a frailty, which needs a distribution with proportional hazards.
    pub fn new(design: Design, distribution: AftDistribution, clusters: Option<Clusters>) -> Self {
        let state = |block: &Block| BlockState {
            coefficients: Vec::new(),
            lines: Evaluation::new(block.rows.len()),
            gradients: vec![0.0; block.events],
            hazards: Vec::new(),
            barrier: Barrier::new(&block.basis),
        };
        Self {
            states: design.blocks.iter().map(state).collect(),
            barrier_weight: 0.0,
            variance_scores: Vec::new(),
            design,
            distribution,
            clusters,
        }
    }

    /// The barrier at the last evaluation. It is finite only if no hazard is negative at any time.
    pub fn barrier(&self) -> f64 {
        let blocks = self.design.blocks.iter().zip(&self.states);
        let own = |(block, state): (&Block, &BlockState)| {
            state.barrier.value(&state.coefficients[block.curve()])
        };
        blocks.map(own).sum()
    }

    /// The weighted score of each of the sample's `rows`, times `direction`, at the `parameters` of
    /// the last derivatives. With a frailty, a cluster's score is on its first row.
    pub fn scores_along(&self, parameters: &[f64], direction: &[f64], rows: usize) -> Vec<f64> {
        let mut scores = vec![0.0; rows];
        for (block, state) in self.design.blocks.iter().zip(&self.states) {
            let change = |column: usize| {
                let partials = block.partials(parameters, column);
                partials
                    .map(|(place, partial)| partial * direction[place])
                    .sum()
            };
            let changes: Vec<f64> = (0..block.columns.len()).map(change).collect();
            let (mut of_index, mut of_gradient) =
                (vec![0.0; block.rows.len()], vec![0.0; block.events]);
            combine(
                changes[0],
                &changes[1..],
                &block.columns[1..],
                &mut of_index,
            );
            combine(
                0.0,
                &changes[block.curve()],
                &block.basis_slopes,
                &mut of_gradient,
            );
            for (line, &row) in block.rows.iter().enumerate() {
                scores[row] += state.lines.slopes[line] * of_index[line];
            }
            for (line, change) in of_gradient.iter().enumerate() {
                scores[block.rows[line]] += block.weights[line] * change / state.gradients[line];
            }
        }
        let Some(clusters) = &self.clusters else {
            return scores;
        };
        let mut totals = map(&self.variance_scores, |score| {
            score * direction[direction.len() - 1]
        });
        for (&cluster, score) in clusters.of_row.iter().zip(scores) {
            totals[cluster] += score;
        }
        clusters.on_first_rows(&totals)
    }

    /// Sets the lines' derivatives to those given each cluster's mean frailty, and gives what the
    /// spread of the frailties and their variance add to the `score` and the `information`.
    fn add_frailty(
        &mut self,
        parameters: &[f64],
        score: &mut [f64],
        information: &mut DMatrix<f64>,
    ) {
        let Some(clusters) = &self.clusters else {
            return;
        };
        let last = parameters.len() - 1;
        let mut frailty = clusters.derivatives(parameters[last]);
        // These are the derivatives of each cluster's weight times its H, in each parameter.
        let mut hazard_slopes = vec![vec![0.0; clusters.count()]; last];
        for (block, state) in self.design.blocks.iter().zip(&mut self.states) {
            let owners = map(&block.rows, |row| clusters.of_row[row]);
            for (line, &cluster) in owners.iter().enumerate() {
                let expected = frailty.means[cluster] * state.hazards[line];
                let observed = if line < block.events {
                    block.weights[line]
                } else {
                    0.0
                };
                state.lines.slopes[line] = observed - expected;
                state.lines.curvatures[line] = expected;
            }
            for (column, values) in block.columns.iter().enumerate() {
                for (place, partial) in block.partials(parameters, column) {
                    let totals = &mut hazard_slopes[place];
                    for ((&cluster, hazard), value) in owners.iter().zip(&state.hazards).zip(values)
                    {
                        totals[cluster] += partial * hazard * value;
                    }
                }
            }
        }
        update(
            &mut frailty.variances,
            &clusters.weights,
            |variance, weight| variance / weight,
        );
        let mut of_regression = information.view_mut((0, 0), (last, last));
        of_regression -= weighted_gram(&hazard_slopes, &frailty.variances);
        dots(&frailty.mean_slopes, &hazard_slopes, |place, sum| {
            (information[(place, last)], information[(last, place)]) = (sum, sum);
        });
        (score[last], information[(last, last)]) =
            (vector::sum(&frailty.scores), frailty.information);
        self.variance_scores = frailty.scores;
    }
}

impl Likelihood for ParametricLikelihood {
    fn value(&mut self, parameters: &[f64]) -> f64 {
        let mut total = -self.design.log_event_times;
        if let Some(clusters) = &mut self.clusters {
            clusters.hazards.fill(0.0);
        }
        for (block, state) in self.design.blocks.iter().zip(&mut self.states) {
            state.coefficients = block.coefficients(parameters);
            let (own, lines) = (&state.coefficients, &mut state.lines);
            combine(
                0.0,
                &own[block.curve()],
                &block.basis_slopes,
                &mut state.gradients,
            );
            if vector::extremes(&state.gradients).0 <= 0.0 {
                return f64::NEG_INFINITY;
            }
            let mut logs = state.gradients.clone();
            vector::logs(&mut logs);
            lines.log_likelihood = dot(&logs, &block.weights);
            combine(own[0], &own[1..], &block.columns[1..], &mut lines.slopes);
            if let Some(clusters) = &mut self.clusters {
                lines.log_likelihood += dot(&lines.slopes[..block.events], &block.weights);
                state.hazards.clone_from(&lines.slopes);
                vector::exps(&mut state.hazards);
                update(&mut state.hazards, &block.weights, |hazard, weight| {
                    hazard * weight
                });
                for (&row, hazard) in block.rows.iter().zip(&state.hazards) {
                    clusters.hazards[clusters.of_row[row]] += hazard;
                }
            } else {
                lines.add_rows(self.distribution, block.events, &block.weights);
            }
            total += lines.log_likelihood;
        }
        if let Some(clusters) = &mut self.clusters {
            update(&mut clusters.hazards, &clusters.weights, |total, weight| {
                total / weight
            });
            total += clusters.log_likelihood(&clusters.hazards, parameters[parameters.len() - 1]);
        }
        match self.barrier_weight > 0.0 {
            true => total + self.barrier_weight * self.barrier(),
            false => total,
        }
    }

    fn derivatives(
        &mut self,
        parameters: &[f64],
        score: &mut [f64],
        information: &mut DMatrix<f64>,
    ) {
        score.fill(0.0);
        information.fill(0.0);
        self.add_frailty(parameters, score, information);
        for (block, state) in self.design.blocks.iter().zip(&self.states) {
            let mut own_score = vec![0.0; block.columns.len()];
            dots(&state.lines.slopes, &block.columns, |j, sum| {
                own_score[j] = sum
            });
            let mut own = weighted_gram(&block.columns, &state.lines.curvatures);

            let (curve, size) = (block.curve(), block.basis.size());
            let mut of_curve = own.view_mut((1, 1), (size, size));
            let mut factors = block.weights[..block.events].to_vec();
            update(&mut factors, &state.gradients, |weight, gradient| {
                weight / gradient
            });
            dots(&factors, &block.basis_slopes, |j, sum| {
                own_score[1 + j] += sum
            });
            update(&mut factors, &state.gradients, |factor, gradient| {
                factor / gradient
            });
            of_curve += weighted_gram(&block.basis_slopes, &factors);
            if self.barrier_weight > 0.0 {
                let (rises, score) = (&state.coefficients[curve.clone()], &mut own_score[curve]);
                (state.barrier).add_derivatives(rises, self.barrier_weight, score, of_curve);
            }
            block.add_gradient(parameters, &own_score, score);
            block.add_information(parameters, (&own_score, &own), information);
        }
    }
}
