//! Cox's model with a shared gamma frailty, by maximum likelihood over the baseline hazard too.

mod profile;

use std::ops::Range;

use survlab_core::Failure;
use survlab_core::sample::{Outcomes, TrialSample};
use survlab_core::vector::map;

use self::profile::Profile;
use super::frailty::{Clusters, marginal_link, maximise_with_frailty};
use super::likelihood_fit::Solution;
use super::order::Strata;
use super::search::Search;
use super::{
    Baseline, Course, FittedModel, Gradient, Influence, LikelihoodFit, Linearised, Link,
    PartialLikelihood, RegressionError, Ties,
};
use crate::standardised::Standardised;
use crate::vector::{add_multiple, dot, extremes};

/// A fitted model: the hazard is the cluster's frailty, times its stratum's baseline, times exp(β'x).
#[derive(Clone, Debug)]
pub(crate) struct CoxFrailty {
    /// The profile likelihood, last evaluated at its maximum.
    profile: Profile,
    solution: Solution,
    outcomes: Outcomes,
    /// The sample's number for each of the partial likelihood's strata; empty if it has no strata.
    strata: Vec<usize>,
}

impl CoxFrailty {
    /// The model of a sample's regressors, with its strata, delayed entry and clusters' weights.
    ///
    /// # Errors
    /// If the sample has no events or no clusters, or gives no maximum.
    pub fn fit(sample: &TrialSample, ties: Ties) -> Result<Self, Failure> {
        let (clusters, outcomes) = (Clusters::of(sample)?, sample.outcomes());
        if outcomes.events() == 0 {
            return Err(RegressionError::NoEvents.into());
        }
        let (mut strata, weights, entry) = (Strata::of(sample), sample.weights(), sample.entry());
        let numbers = std::mem::take(&mut strata.numbers);
        let count = sample.regressors().names().len() + 1;
        let partial = PartialLikelihood::of_strata(outcomes, strata, weights, entry, ties, count);
        let covariates = Standardised::new(&sample.regressors().select(partial.rows()));
        RegressionError::check_finite(&covariates)?;

        let mut search = Search::new(count, None, partial.event_weight());
        let mut profile = Profile::new(partial, covariates, clusters);
        let hazards_squared = |profile: &Profile| profile.clusters.hazards_squared();
        let top =
            maximise_with_frailty(&mut search, &mut profile, vec![0.0; count], hazards_squared);
        let top = top.filter(|_| !profile.has_stalled);
        let top = top.ok_or(RegressionError::NotConverged)?;
        Ok(Self {
            solution: Solution::new(top, &profile.covariates, 0),
            outcomes: outcomes.clone(),
            strata: numbers,
            profile,
        })
    }

    /// Where a stratum of the sample stands among the partial likelihood's rows, if it has events.
    fn place(&self, stratum: usize) -> Option<Range<usize>> {
        let position = match self.strata.is_empty() {
            true => stratum,
            false => self.strata.binary_search(&stratum).ok()?,
        };
        self.profile.partial.strata().get(position).cloned()
    }

    /// The cumulative hazard, after each event, of the row at `place` that has the highest hazard.
    fn steps(&self, place: Range<usize>) -> Baseline {
        let (mut steps, mut hazard) = (Baseline::default(), 0.0);
        for (row, jump) in self.profile.partial.hazard_jumps_within(place) {
            hazard += jump;
            steps.times.push(self.outcomes.time()[row]);
            steps.hazards.push(hazard);
        }
        steps
    }

    /// The derivative in the hazard's jump at each row, of a quantity that has this `gradient`.
    fn slopes_in_jumps(&self, gradient: &Gradient) -> Vec<f64> {
        let (rows, time) = (self.profile.partial.rows(), self.outcomes.time());
        let mut slopes = vec![0.0; rows.len()];
        for part in &gradient.strata {
            let Some(place) = self.place(part.stratum) else {
                continue;
            };
            let steps = self.steps(place.clone());
            let (mut later, mut slope) = (part.baseline.iter().rev().peekable(), 0.0);
            for at in place {
                while let Some((read, own)) = later.next_if(|(read, _)| *read >= time[rows[at]]) {
                    slope += own / steps.cumulative_hazard(*read, 0.0);
                }
                slopes[at] += slope;
            }
        }
        slopes
    }
}

impl LikelihoodFit for CoxFrailty {
    fn solution(&self) -> &Solution {
        &self.solution
    }

    fn slope(&self, column: usize) -> Linearised {
        let spread = self.profile.covariates.scalings()[column].spread;
        self.solution.parameter(column, 1.0 / spread)
    }

    fn scores_along(&self, direction: &[f64]) -> Vec<f64> {
        let clusters = &self.profile.clusters;
        let scores =
            (self.profile.clone()).scores_along(direction, vec![0.0; clusters.count()], None);
        clusters.on_first_rows(&scores)
    }
}

impl FittedModel for CoxFrailty {
    fn link(&self) -> Link {
        let parameters = &self.solution.maximum.parameters;
        marginal_link(parameters[parameters.len() - 1])
    }

    fn slopes(&self, _: usize) -> Vec<f64> {
        let columns = 0..self.profile.covariates.names().len();
        columns.map(|column| self.slope(column).value).collect()
    }

    fn baseline(&self, stratum: usize, times: &[f64]) -> Vec<f64> {
        let Some(place) = self.place(stratum) else {
            return vec![f64::NEG_INFINITY; times.len()];
        };
        let centres = map(self.profile.covariates.scalings(), |scaling| scaling.centre);
        let top =
            extremes(&self.profile.eta[place.clone()]).1 + dot(&centres, &self.slopes(stratum));
        let steps = self.steps(place);
        map(times, |time| {
            libm::log(steps.cumulative_hazard(time, 0.0)) - top
        })
    }

    fn course(&self, stratum: usize) -> Course {
        let (place, all_times) = (self.place(stratum), self.outcomes.time());
        let latest = |place: &Range<usize>| all_times[self.profile.partial.rows()[place.start]];
        let end = place.as_ref().map_or_else(|| extremes(all_times).1, latest);
        let mut times = place.map_or(Vec::new(), |place| self.steps(place).times);
        times.dedup();
        Course::Steps { times, end }
    }

    fn influence(&self, _: &TrialSample, gradient: &Gradient) -> Influence {
        let (by_jump, mut profile) = (self.slopes_in_jumps(gradient), self.profile.clone());
        let falls = profile.partial.fall_of_jumps_by_subject(&by_jump);
        let of_predictor = map(&falls, |fall| -fall);
        let of_frailties = profile.totals(of_predictor.iter().copied());
        let along = |response: &Vec<f64>| dot(response, &of_frailties);
        let mut total = Vec::from_iter(profile.responses.iter().map(along));
        let scalings = profile.covariates.scalings();
        total[scalings.len()] += gradient.frailty_variance;
        add_multiple(
            &mut total,
            1.0,
            &profile.covariates.moments(&of_predictor)[1..],
        );
        for part in &gradient.strata {
            let level: f64 = part.baseline.iter().map(|(_, slope)| slope).sum();
            for (j, scaling) in scalings.iter().enumerate() {
                let slope = part.slopes.get(j).copied().unwrap_or(0.0);
                total[j] += (slope - level * scaling.centre) / scaling.spread;
            }
        }
        let shift = profile.frailty_covariance_times(&of_frailties);
        let direction = self.solution.covariance_times(&total);
        let influence = profile.scores_along(&direction, shift, Some(&by_jump));
        profile.clusters.on_first_rows(&influence).into()
    }
}
