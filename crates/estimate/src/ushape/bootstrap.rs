//! Intervals from resampling subjects and repeating the search, the risk curve and the region.

use rand::RngExt;
use survlab_core::sample::{Subjects, UShapeSample};
use survlab_core::{Estimate, StreamKey, choice, stats};

use super::evolution::{Objective, Search};
use super::index::Vee;
use super::mce::answer;
use super::two_line::TwoLine;
use super::{EMPTY_REGION, Index, MceOptions, Questions};
use crate::resample;
use crate::survival::Concordance;

/// A refit begins at the estimate, so it needs half the members and half the generations.
const MEMBERS_PER_PARAMETER: usize = 5;
const FEWEST_MEMBERS: usize = 20;
const GENERATIONS: usize = 30;

choice! {
    /// The 95% interval of a critical point, or of a difference between two.
    #[derive(Default)]
    Interval {
        /// The 2.5% and 97.5% points of the resamples. All other estimands get this one.
        #[default]
        Percentile = "percentile",
        /// ±1.96 standard errors, by the delta method on the bootstrap covariance of the
        /// parameters, with log b₁ for b₁.
        Delta = "delta",
    }
}

/// What happened in the resamples.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Resampling {
    /// The resamples that could not be refitted: no pair was comparable, or a group had no event.
    pub failed: usize,
    /// For each group, the share of refits whose critical region was empty, if one was asked for.
    pub empty_regions: Vec<f64>,
}

/// All that a resample needs.
pub(super) struct Refit<'a> {
    pub sample: &'a UShapeSample,
    pub bulk_rows: &'a [usize],
    /// The subjects on those rows.
    pub typical: &'a Subjects,
    pub questions: &'a Questions,
    pub options: &'a MceOptions,
    pub start: &'a TwoLine,
    pub estimate: &'a [f64],
}

impl Refit<'_> {
    /// Gives `estimates`, which follow from `index`, their standard errors and intervals.
    pub fn add_intervals(
        &self,
        index: &Index,
        estimates: &mut [Estimate],
        key: StreamKey,
    ) -> Resampling {
        let resamples = self.options.resamples;
        if resamples == 0 {
            return Resampling::default();
        }
        let refits: Vec<(Index, Vec<Estimate>)> =
            resample::refits(resamples, key, |key| self.refit(key));
        for (position, estimate) in estimates.iter_mut().enumerate() {
            let values = refits.iter().map(|(_, answers)| answers[position].estimate);
            let mut values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
            if estimate.estimate.is_finite() && values.len() > 1 {
                estimate.se = Some(stats::sd(&values));
                estimate.lower = Some(stats::quantile(&mut values, 0.025));
                estimate.upper = Some(stats::quantile(&mut values, 0.975));
            }
        }
        if self.options.interval == Interval::Delta && refits.len() > 1 {
            let shifts: Vec<_> = refits
                .iter()
                .map(|(refit, _)| self.linear_shift(index, refit))
                .collect();
            for (position, estimate) in estimates.iter_mut().enumerate().take(shifts[0].len()) {
                let values: Vec<f64> = shifts
                    .iter()
                    .map(|shift| shift[position].estimate)
                    .collect();
                *estimate = estimate.clone().with_se(stats::sd(&values));
            }
        }
        let empty_share = |group| {
            let name = self.questions.at.estimand("region_lower", group);
            let position = estimates
                .iter()
                .position(|estimate| estimate.name == name)?;
            let flags = refits
                .iter()
                .map(|(_, answers)| answers[position].flag.as_deref());
            let empty = flags.filter(|&flag| flag == Some(EMPTY_REGION)).count();
            Some(empty as f64 / refits.len().max(1) as f64)
        };
        Resampling {
            failed: resamples - refits.len(),
            empty_regions: (0..index.groups.len()).filter_map(empty_share).collect(),
        }
    }

    fn refit(&self, key: StreamKey) -> Option<(Index, Vec<Estimate>)> {
        let UShapeSample { outcomes, subjects } = self.sample;
        let (mut stream, size) = (key.stream(), subjects.rows());
        let mut drawn: Vec<usize> = (0..size).map(|_| stream.random_range(0..size)).collect();
        let (mut copies, mut has_event) = (vec![0; size], vec![false; subjects.groups()]);
        for &row in &drawn {
            copies[row] += 1;
            has_event[subjects.group(row)] |= outcomes.event[row];
        }
        if has_event.contains(&false) {
            return None;
        }
        let mut objective = Objective::new(
            subjects,
            Concordance::weighted(outcomes, &copies).ok()?,
            self.typical,
        );
        let members = FEWEST_MEMBERS.max(MEMBERS_PER_PARAMETER * self.estimate.len());
        // Draws around the estimate would hold the refits near it, and narrow the intervals.
        let mut population = (self.start).population(&self.start.point(), members, &mut stream);
        population[0] = self.estimate.to_vec();
        let best = objective.maximise(population, Search::Quick, GENERATIONS, &mut stream);
        let index = objective.terms.index(&best.point);
        if self.bulk_rows.len() < size {
            drawn.retain(|row| self.bulk_rows.binary_search(row).is_ok());
        }
        let answers = answer(
            &index,
            &self.sample.select(&drawn),
            self.questions,
            self.options,
        );
        Some((index, answers))
    }

    /// The change in the critical points and their differences from `index` to `refit`, to first
    /// order. Its variance over resamples is g'Σg, for gradient g and bootstrap covariance Σ.
    fn linear_shift(&self, index: &Index, refit: &Index) -> Vec<Estimate> {
        let at = &self.questions.at;
        let centre = stats::mean(&self.typical.biomarker);
        let shifts = index.vees(at).zip(refit.vees(at)).map(|(old, new)| {
            // The gap between the two lines is linear in the parameters. It is taken at the
            // biomarker's mean, or the interval would depend on where the scale has its zero.
            let gap = |vee: Vee| (vee.critical_point() - centre) * (1.0 + vee.slope);
            let turn =
                (old.critical_point() - centre) * old.slope * libm::log(new.slope / old.slope);
            (gap(new) - gap(old) - turn) / (1.0 + old.slope)
        });
        self.questions.critical_points(&shifts.collect::<Vec<_>>())
    }
}
