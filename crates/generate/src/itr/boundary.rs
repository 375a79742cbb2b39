//! Whether the best treatment rule determines its coefficients.
//!
//! A rule says only which side of a hyperplane each subject is on. So its coefficients at unit
//! length are determined only if subjects lie against that boundary from both sides, and along
//! every direction in it. Otherwise the boundary can be shifted or tilted without changing
//! anyone's treatment.

use survlab_core::{Covariates, stats};

use crate::residual_sds;

/// The subjects against the boundary are those whose contrast is within this many of its median
/// absolute deviations of 0: about 1% of them on each side, if the boundary is central.
const NEAR: f64 = 0.05;
/// The narrower band, in median absolute deviations, for subjects who reach the boundary from one
/// side with nobody across from them.
const TOUCHING: f64 = 0.005;
/// The subjects' spread along the boundary is compared with that in a band this many times as wide.
/// A spread that only the band's width allows shrinks at least as many times, and a real one stays.
const WIDENING: f64 = 16.0;
/// The least ratio of the two spreads: halfway between 1/16 and 1, on the log scale.
const LEAST_RATIO: f64 = 0.25;
/// The most subjects from whom a spread is estimated.
const MOST_ROWS: usize = 4096;

/// How the population meets the boundary of the best linear rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    /// Subjects lie against it on both sides, so one coefficient vector gives the best rule.
    Crossed,
    /// Many vectors give the best rule, but the contrast's is the one whose boundary just touches
    /// the treated in some places and the untreated in others. So it is in cases 1 to 3 of Li et al.
    Touched,
    /// Many vectors give the best rule, and nothing in the rule singles one out.
    Loose,
}

impl Boundary {
    /// How `population` meets the hyperplane `rule`, whose intercept comes first.
    pub(super) fn of(rule: &[f64], population: &Covariates) -> Self {
        let (intercept, slopes) = (rule[0], &rule[1..]);
        let mut contrast = population.linear_predictor(slopes);
        contrast.iter_mut().for_each(|value| *value += intercept);
        let median = stats::quantile(&mut contrast.clone(), 0.5);
        let mut deviations = Vec::from_iter(contrast.iter().map(|value| (value - median).abs()));
        let scale = stats::quantile(&mut deviations, 0.5);

        // On the boundary the most influential covariate follows from the others, which span it.
        let columns = population.columns();
        let influences = Vec::from_iter(
            slopes
                .iter()
                .zip(columns)
                .map(|(slope, column)| slope.abs() * stats::sd(column)),
        );
        let implied = (0..columns.len()).max_by(|&a, &b| influences[a].total_cmp(&influences[b]));
        let along = population.keep((0..columns.len()).filter(|&column| Some(column) != implied));

        // Either decision is best for a subject on the boundary itself, who so determines nothing.
        let tie = 1e-9 * scale;
        let spreads = |sides: &[f64], width: f64| {
            let is_within = |&row: &usize| {
                let mut distances = sides.iter().map(|side| side * contrast[row]);
                distances.any(|distance| tie < distance && distance < width * scale)
            };
            let rows = Vec::from_iter((0..contrast.len()).filter(is_within).take(MOST_ROWS));
            let columns = along.select(&rows).columns().to_vec();
            residual_sds([vec![1.0; rows.len()]].into_iter().chain(columns))
        };
        let is_spanned = |sides: &[f64], width: f64| {
            let mut pairs = spreads(sides, width)
                .into_iter()
                .zip(spreads(sides, WIDENING * width));
            pairs.all(|(narrow, wide)| narrow > LEAST_RATIO * wide)
        };
        match (is_spanned(&[1.0], NEAR), is_spanned(&[-1.0], NEAR)) {
            (true, true) => Self::Crossed,
            (false, false) if is_spanned(&[1.0, -1.0], TOUCHING) => Self::Touched,
            _ => Self::Loose,
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use survlab_core::{StreamKey, standard_normal};

    use super::*;
    use crate::POPULATION_ROWS;

    /// With a normal `age` and a binary `marker`, the boundary is at one age in each stratum. It is
    /// determined if both ages are common, and free if either is one that nobody has.
    #[test]
    fn random_rules_are_determined_just_where_both_strata_cross_the_boundary() {
        let mut stream = StreamKey::new(1).stream();
        for _ in 0..40 {
            let (unit, prevalence) = (
                stream.random_range(0.01..100.0),
                stream.random_range(0.2..0.8),
            );
            let ages = (0..POPULATION_ROWS).map(|_| unit * (6.0 + standard_normal(&mut stream)));
            let population = Covariates::new(POPULATION_ROWS).with("age", ages.collect());
            let markers = (0..POPULATION_ROWS).map(|_| f64::from(stream.random_bool(prevalence)));
            let population = population.with("marker", markers.collect());
            let (first, is_crossed) = (stream.random_range(-2.0..2.0), stream.random_bool(0.5));
            let second = match is_crossed {
                true => stream.random_range(-2.0..2.0),
                false => stream.random_range(5.0..20.0),
            };
            let rule = [-6.0 - first, 1.0 / unit, first - second];
            let expected = if is_crossed {
                Boundary::Crossed
            } else {
                Boundary::Loose
            };
            assert_eq!(Boundary::of(&rule, &population), expected, "{rule:?}");
        }
    }
}
