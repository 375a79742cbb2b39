//! Whether the data determine what a fit reports.

use super::design::Columns;
use super::solution::Solution;

/// A coefficient is taken to diverge if some subject's linear predictor is beyond ± this, and its
/// interval contains 0.
const EXTREME_PREDICTOR: f64 = 10.0;

/// Why a fit's numbers cannot be taken at face value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Doubt {
    /// Too few censored subjects were followed past the last events.
    #[error("cure fraction not identified: follow-up is too short")]
    ShortFollowUp,
    /// The likelihood ratio does not reject the model with no cure part.
    #[error("cure fraction not identified: a model with no cure part is not ruled out")]
    NoCureFits,
    /// The fitted probability of cure is 0 or 1 for some subjects.
    #[error("cure fraction not identified: an incidence coefficient heads to infinity")]
    IncidenceDiverges,
    /// The fitted hazard is 0 or infinite for some subjects.
    #[error("a latency coefficient heads to infinity")]
    LatencyDiverges,
    /// The likelihood was still rising when the iteration ended.
    #[error("the fit did not converge: the data are too few for the model")]
    NotConverged,
    /// The information matrix is not positive definite.
    #[error("no standard errors: the data do not determine every coefficient")]
    Singular,
    /// Over a tenth of the resamples failed or diverged, and the rest understate the spread.
    #[error("over a tenth of the bootstrap's resamples gave no finite estimate")]
    UnstableBootstrap,
}

/// The doubts about the maximum itself, judged by the information matrix's covariance.
pub(super) fn degeneracies(solution: &Solution, columns: &Columns, rows: usize) -> Vec<Doubt> {
    let (beta, theta) = solution.psi.split_at(columns.incidence.len());
    let diverges = |part: &[Vec<f64>], slopes: &[f64], weights: fn(&Columns, usize) -> Vec<f64>| {
        let mut predictors = vec![0.0; rows];
        crate::vector::combine(0.0, slopes, part, &mut predictors);
        // An outlying covariate also gives an extreme predictor, but a well determined one.
        let is_loose = |row: usize| {
            let estimate = solution.combine("", &weights(columns, row));
            estimate
                .lower
                .zip(estimate.upper)
                .is_none_or(|(lower, upper)| lower * upper <= 0.0)
        };
        (0..rows).any(|row| predictors[row].abs() > EXTREME_PREDICTOR && is_loose(row))
    };
    let checks = [
        (
            diverges(&columns.incidence, beta, Columns::log_odds),
            Doubt::IncidenceDiverges,
        ),
        (
            diverges(&columns.latency, theta, Columns::log_risk),
            Doubt::LatencyDiverges,
        ),
        (!solution.converged, Doubt::NotConverged),
        (solution.covariance.is_none(), Doubt::Singular),
    ];
    checks
        .into_iter()
        .filter_map(|(found, doubt)| found.then_some(doubt))
        .collect()
}
