//! Intervals from resampling subjects and repeating the fit, the risk curve and the region.

use survlab_core::sample::{Subjects, UShapeSample};
use survlab_core::{Estimate, StreamKey, stats};

use super::evolution::{Objective, Search};
use super::index::Vee;
use super::two_line::TwoLine;
use super::{
    Answers, DoseResponse, EMPTY_REGION, Index, Interval, Questions, UShapeOptions, supports,
};
use crate::resample::{Refits, Resampled};
use crate::survival::Concordance;

/// A refit begins at the estimate, so it needs half the members and half the generations.
const MEMBERS_PER_PARAMETER: usize = 5;
const FEWEST_MEMBERS: usize = 20;
const GENERATIONS: usize = 30;

/// What happened in the resamples.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Resampling {
    /// The numbers of resamples drawn and failed. A resample fails when no pair is comparable, or a
    /// group has no event.
    pub counts: Resampled,
    /// For each group, the share of refits whose critical region was empty, if one was asked for.
    pub empty_regions: Vec<f64>,
}

/// How often each row was `drawn`, unless that leaves a group without an event.
pub(super) fn copies(sample: &UShapeSample, drawn: &[usize]) -> Option<Vec<u32>> {
    let subjects = sample.subjects();
    let (mut copies, mut has_event) = (vec![0; subjects.rows()], vec![false; subjects.groups()]);
    for &row in drawn {
        copies[row] += 1;
        has_event[subjects.group(row)] |= sample.outcomes().event()[row];
    }
    (!has_event.contains(&false)).then_some(copies)
}

/// Gives the `answers` the standard errors and percentile intervals of their `refits`, each of
/// which is from [`Answers::of_resample`].
pub(super) fn add_percentiles(
    answers: &mut Answers,
    refits: &Refits<Vec<Estimate>>,
    questions: &Questions,
) {
    let kept = &refits.kept;
    let points = answers
        .dose_responses
        .iter_mut()
        .flat_map(DoseResponse::points_mut);
    for (position, estimate) in answers.estimates.iter_mut().chain(points).enumerate() {
        let values = kept.iter().map(|answers| answers[position].estimate);
        let mut values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
        if estimate.estimate.is_finite() && values.len() > 1 {
            // The (B + 1)p-th of B values has p below it on average. R's default quantile lies
            // further in, and would cover 93% with 100 resamples.
            let count = values.len() as f64;
            let tail = ((count + 1.0) * 0.025 - 1.0) / (count - 1.0);
            estimate.se = Some(stats::sd(&values));
            estimate.lower = Some(stats::quantile(&mut values, tail));
            estimate.upper = Some(stats::quantile(&mut values, 1.0 - tail));
        }
    }
    let empty_share = |group| {
        let name = questions.at.estimand("region_lower", group);
        let position = kept.first()?.iter().position(|it| it.name == name)?;
        let flags = kept.iter().map(|answers| answers[position].flag.as_deref());
        Some(flags.filter(|&flag| flag == Some(EMPTY_REGION)).count() as f64 / kept.len() as f64)
    };
    answers.resampling = Resampling {
        counts: refits.counts,
        empty_regions: (0..questions.at.groups()).filter_map(empty_share).collect(),
    };
}

/// All that a resample of the maximum C-index estimator needs.
pub(super) struct Refit<'a> {
    pub sample: &'a UShapeSample,
    pub bulk_rows: &'a [usize],
    /// The subjects whose biomarker is not an outlier.
    pub typical: &'a Subjects,
    pub questions: &'a Questions,
    pub options: &'a UShapeOptions,
    pub start: &'a TwoLine,
    pub estimate: &'a [f64],
}

impl Refit<'_> {
    /// Gives the `answers` of `index` their standard errors and intervals.
    pub fn add_intervals(&self, index: &Index, answers: &mut Answers, key: StreamKey) {
        let (resamples, strata) = (self.options.resamples, [self.sample.subjects().rows()]);
        let Refits { kept, counts } = Refits::bootstrap(resamples, &strata, key, |rows, key| {
            self.refit(answers, rows, key)
        });
        let (indices, kept): (Vec<Index>, _) = kept.into_iter().unzip();
        add_percentiles(answers, &Refits { kept, counts }, self.questions);
        if self.options.interval == Interval::Delta && !indices.is_empty() {
            let shifts = Vec::from_iter(indices.iter().map(|it| self.linear_shift(index, it)));
            for (position, estimate) in answers
                .estimates
                .iter_mut()
                .enumerate()
                .take(shifts[0].len())
            {
                let values: Vec<f64> = shifts
                    .iter()
                    .map(|shift| shift[position].estimate)
                    .collect();
                *estimate = estimate.clone().with_se(stats::sd(&values));
            }
        }
    }

    fn refit(
        &self,
        answers: &Answers,
        mut drawn: Vec<usize>,
        key: StreamKey,
    ) -> Option<(Index, Vec<Estimate>)> {
        let (outcomes, subjects) = (self.sample.outcomes(), self.sample.subjects());
        let (mut stream, size) = (key.child("search").stream(), subjects.rows());
        let copies = copies(self.sample, &drawn)?;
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
        let (resample, supports) = (|| self.sample.select(&drawn), supports(self.typical));
        let estimates = answers.of_resample(
            &index,
            &supports,
            resample,
            self.questions,
            self.options.bandwidth,
        );
        Some((index, estimates))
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
