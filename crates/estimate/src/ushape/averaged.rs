//! The lowest points of a V and of smooth curves, averaged by how well each fits.

use survlab_core::options::Options;
use survlab_core::sample::{Subjects, UShapeSample};
use survlab_core::{Estimate, Failure, StreamKey, open_uniform};

use super::bootstrap::{add_percentiles, copies};
use super::climb::aicc_penalty;
use super::scan::crossing;
use super::smooth::{Form, Smooth, SmoothTerms};
use super::two_line::{Peak, TwoLine};
use super::{
    Adjustment, Answers, Index, Interval, Questions, RiskIndex, UShapeOptions, bulk_rows, cox,
    identifiable, supports,
};
use crate::resample::Refits;
use crate::survival::Concordance;

/// The splines' numbers of knots. Those over seven take part only up to twice the fifth root of a
/// group's events, so that the bias of the richest keeps falling as samples grow.
const KNOTS: [usize; 7] = [3, 4, 5, 7, 9, 12, 15];
/// Three passes place an end of the region within a millionth of the biomarker's range.
const PASSES: usize = 3;

/// The model-averaged estimator of the critical point. It assumes proportional hazards. Without
/// them a small bias remains: 0.06 in scenario S05 at n = 20,000, where 22 of 30 intervals covered.
#[derive(Clone, Debug, PartialEq)]
pub struct Averaged {
    /// The curves with their weights.
    pub curves: Curves,
    /// The estimates. Their parameters are those of the V among the curves.
    pub answers: Answers,
}

/// Cox models for the biomarker, with Akaike weights. As a risk index, they give their weighted
/// mean log hazard.
#[derive(Clone, Debug, PartialEq)]
pub struct Curves {
    vee: Peak,
    smooth: Vec<Smooth>,
    /// The logarithm of the V's weight, then of each smooth curve's.
    log_weights: Vec<f64>,
    /// Each curve's share of the log hazard, the V first. It is the curve's weight, except in a
    /// resample.
    shares: Vec<f64>,
    adjustment: Adjustment,
    supports: Vec<(f64, f64)>,
}

/// One curve's part in the average.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Candidate {
    /// The curve's form, such as `V` or `spline, 4 knots`.
    pub curve: String,
    /// The curve's Akaike weight.
    pub weight: f64,
    /// The curve's minimum for each subject asked about, if that lies inside the data.
    pub turning_points: Vec<Option<f64>>,
}

/// The models' terms, which the fits to a sample and to its resamples share.
struct Models<'a> {
    /// The sample, with the terms of the `adjustment`.
    sample: &'a UShapeSample,
    adjustment: &'a Adjustment,
    two_line: TwoLine,
    smooth: Vec<SmoothTerms>,
    /// The starting coefficients of each smooth curve.
    starts: Vec<Vec<f64>>,
    supports: Vec<(f64, f64)>,
}

impl Averaged {
    /// Fits the curves to the [`bulk_rows`] and answers `questions`. Only the intervals depend on
    /// `key`, and the options of the search play no part.
    ///
    /// # Errors
    /// As [`Mce::fit`](super::Mce::fit), except that entry may be delayed.
    pub fn fit(
        sample: &UShapeSample,
        questions: &Questions,
        options: &UShapeOptions,
        key: StreamKey,
    ) -> Result<Self, Failure> {
        options.check()?;
        Concordance::new(sample.outcomes())?;
        identifiable::check(sample)?;
        let bulk = sample.select(&bulk_rows(sample));
        // In this order no resample has anything to sort.
        let sample = &bulk.select(bulk.outcomes().latest_first());
        let adjustment = Adjustment::choose(sample);
        let adjusted = adjustment.sample(sample);
        let mut models = Models::new(&adjusted, &adjustment)?;
        let curves;
        (curves, models.starts) = models.fit(models.two_line.peak(), None);
        let mut answers = Answers::new(&curves, sample, &adjustment, questions, options.bandwidth);

        let refit = |drawn: Vec<usize>, key: StreamKey| {
            let weights = Vec::from_iter(copies(sample, &drawn)?.into_iter().map(f64::from));
            let vee = models.two_line.refit(&adjusted, &weights)?;
            let (mut curves, _) = models.fit(vee, Some(&weights));
            // The mean has the bias of the curves that are wrong, which its own resamples cannot
            // show: their intervals covered a V in only about 80% of samples. One curve, drawn by
            // its weight, adds the curves' disagreement to the spread.
            let share = open_uniform(&mut key.child("curve").stream());
            curves.keep_one(share);
            let (resample, supports) = (|| sample.select(&drawn), &curves.supports);
            let mut estimates =
                answers.of_resample(&curves, supports, resample, questions, options.bandwidth);
            let points = curves.combine(&questions.at, |turning| pick(turning, share));
            estimates.splice(..questions.points(), questions.within(&points, supports));
            Some(estimates)
        };
        let refits = Refits::bootstrap(options.resamples, &[sample.subjects().rows()], key, refit);
        add_percentiles(&mut answers, &refits, questions);
        if options.interval == Interval::Delta {
            for point in &mut answers.estimates[..questions.points()] {
                *point = point.clone().with_se(point.se.unwrap_or(f64::NAN));
            }
        }
        Ok(Self { curves, answers })
    }
}

impl<'a> Models<'a> {
    fn new(sample: &'a UShapeSample, adjustment: &'a Adjustment) -> Result<Self, Failure> {
        let events = sample.outcomes().events() as f64 / sample.subjects().groups() as f64;
        let most = (2.0 * libm::pow(events, 0.2)).max(7.0);
        let counts = KNOTS.into_iter().filter(|&count| count as f64 <= most);
        let terms = |form| SmoothTerms::new(sample, form);
        let mut splines: Vec<_> = counts.map(Form::Spline).map(terms).collect();
        // A biomarker with few values runs out of places for knots.
        splines.dedup_by_key(|terms| terms.size());
        let mut smooth = Vec::from([Form::Parabola, Form::LogParabola].map(terms));
        smooth.extend(splines);
        Ok(Self {
            sample,
            adjustment,
            two_line: TwoLine::fit(sample)?,
            starts: smooth.iter().map(|it| vec![0.0; it.size()]).collect(),
            smooth,
            supports: supports(sample.subjects()),
        })
    }

    /// Fits the smooth curves and weighs them against `vee`; also returns their coefficients.
    fn fit(&self, vee: Peak, weights: Option<&[f64]>) -> (Curves, Vec<Vec<f64>>) {
        let widest = self.starts.iter().map(Vec::len).max().unwrap_or_default();
        let mut likelihood = cox::likelihood(self.sample, weights, widest);
        let events = likelihood.event_weight();
        let penalty = |size: usize| aicc_penalty(size, events);
        let mut scores = vec![vee.log_likelihood - penalty(self.two_line.size())];
        let (mut smooth, mut fitted) = (Vec::new(), self.starts.clone());
        for (terms, coefficients) in self.smooth.iter().zip(&mut fitted) {
            let (curve, log_likelihood) = terms.fit(&mut likelihood, coefficients);
            if log_likelihood.is_finite() {
                scores.push(log_likelihood - penalty(terms.size()));
                smooth.push(curve);
            }
        }
        let total = log_total(scores.iter().copied());
        let curves = Curves {
            vee,
            smooth,
            log_weights: scores.iter().map(|score| score - total).collect(),
            shares: scores
                .iter()
                .map(|score| libm::exp(score - total))
                .collect(),
            adjustment: self.adjustment.clone(),
            supports: self.supports.clone(),
        };
        (curves, fitted)
    }
}

impl Curves {
    /// The V among the curves: the two-line Cox fit, divided by its left slope. Its shared
    /// coefficients end with those of the [`Adjustment`].
    pub fn vee(&self) -> &Index {
        &self.vee.index
    }

    /// The V, then each smooth curve.
    pub fn candidates(&self, subjects: &Subjects) -> Vec<Candidate> {
        let names = self.smooth.iter().map(|curve| curve.form.name());
        let names = ["V".into()].into_iter().chain(names);
        let candidate = |((curve, turning_points), &log_weight)| Candidate {
            curve,
            weight: libm::exp(log_weight),
            turning_points,
        };
        let all = names.zip(self.turning_points(subjects));
        all.zip(&self.log_weights).map(candidate).collect()
    }

    /// Leaves the whole log hazard to the curve at which the running sum of weights passes `share`.
    fn keep_one(&mut self, share: f64) {
        let kept = pick(
            &Vec::from_iter(self.shares.iter().copied().enumerate()),
            share,
        );
        self.shares.fill(0.0);
        self.shares[kept] = 1.0;
    }

    /// For each subject, a `summary` of the curves that turn, or else the V's corner.
    fn combine(&self, subjects: &Subjects, summary: impl Fn(&[(f64, f64)]) -> f64) -> Vec<f64> {
        let points = self.turning_points(subjects);
        let of_row = |(row, corner): (usize, f64)| {
            let own = Vec::from_iter(points.iter().map(|curve| curve[row]));
            turning(&own, &self.log_weights).map_or(corner, |turning| summary(&turning))
        };
        let corners = self.vee.index.critical_points(subjects);
        corners.into_iter().enumerate().map(of_row).collect()
    }

    /// Each curve's minimum for each subject, where it lies inside the data.
    fn turning_points(&self, subjects: &Subjects) -> Vec<Vec<Option<f64>>> {
        let inside = |(row, corner): (usize, f64)| {
            let (low, high) = self.supports[subjects.group(row)];
            (low < corner && corner < high).then_some(corner)
        };
        let corners = self.vee.index.critical_points(subjects).into_iter();
        let mut points = vec![corners.enumerate().map(inside).collect()];
        points.extend(self.smooth.iter().map(|it| it.turning_points(subjects)));
        points
    }
}

impl RiskIndex for Curves {
    fn values(&self, subjects: &Subjects) -> Vec<f64> {
        let subjects = &*self.adjustment.subjects(subjects);
        let mut mean = self.vee.index.values(subjects);
        let scale = self.shares[0] * self.vee.left_slope;
        mean.iter_mut().for_each(|value| *value *= scale);
        let smooth = self.smooth.iter().zip(&self.shares[1..]);
        for (curve, share) in smooth.filter(|&(_, &share)| share > 0.0) {
            for (sum, value) in mean.iter_mut().zip(curve.log_hazards(subjects)) {
                *sum += share * value;
            }
        }
        mean
    }

    fn is_log_hazard(&self) -> bool {
        true
    }

    fn critical_points(&self, subjects: &Subjects) -> Vec<f64> {
        self.combine(subjects, mean)
    }

    fn parameters(&self, subjects: &Subjects) -> Vec<Estimate> {
        self.vee.index.parameters(subjects)
    }

    /// The interval around the critical point in which the index is at most `level`. A spline may
    /// dip again further out, which is ignored.
    fn below(&self, at: &Subjects, group: usize, level: f64) -> Option<(f64, f64)> {
        let (low, high) = self.supports[group];
        let point = self.critical_points(at)[group].clamp(low, high);
        let along = |xs: &[f64]| self.values(&at.along(group, xs.to_vec()));
        let end = |edge| crossing(&along, level, (point, edge), PASSES);
        end(low).zip(end(high))
    }
}

/// The `points` of the curves that turn, with weights that sum to 1. A curve that is lowest at an
/// edge would drag the mean as far as the most extreme subject happens to lie. There are none if
/// the V, which comes first, does not turn, and neither does most of the weight.
fn turning(points: &[Option<f64>], log_weights: &[f64]) -> Option<Vec<(f64, f64)>> {
    let turning = (points.iter().zip(log_weights)).filter_map(|(&point, &w)| Some((point?, w)));
    let total = log_total(turning.clone().map(|(_, log_weight)| log_weight));
    let weighted = turning.map(|(point, log_weight)| (point, libm::exp(log_weight - total)));
    (points[0].is_some() || total > -std::f64::consts::LN_2).then(|| weighted.collect())
}

fn mean(weighted: &[(f64, f64)]) -> f64 {
    weighted.iter().map(|(point, weight)| point * weight).sum()
}

/// The item at which the running sum of the weights passes `share`.
fn pick<T: Copy>(weighted: &[(T, f64)], mut share: f64) -> T {
    let passes = |(_, weight): &&(T, f64)| {
        share -= weight;
        share < 0.0
    };
    weighted.iter().find(passes).unwrap_or(&weighted[0]).0
}

/// log Σ exp(value), where each term may underflow.
fn log_total(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = values.clone().fold(f64::MIN, f64::max);
    largest + libm::log(values.map(|value| libm::exp(value - largest)).sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn curves_that_do_not_turn_leave_the_mean_unless_they_include_the_v_and_outweigh_the_rest() {
        let of = |corner, weights: [f64; 4]| {
            let points = [corner, Some(2.0), Some(5.0), None];
            turning(&points, &weights.map(libm::log)).map(|it| (mean(&it) * 1e9).round() / 1e9)
        };
        assert_eq!(of(None, [0.125, 0.5, 0.25, 0.125]), Some(3.0));
        assert_eq!(of(None, [0.3, 0.2, 0.2, 0.3]), None);
        assert_eq!(of(Some(8.0), [0.1, 0.1, 0.1, 0.7]), Some(5.0));
        let underflowed = turning(&[Some(8.0), None], &[-5000.0, 0.0]);
        assert_eq!(underflowed, Some(vec![(8.0, 1.0)]));
    }

    #[test]
    fn a_curve_is_picked_as_often_as_its_weight_says() {
        let weighted = [(8.0, 0.25), (2.0, 0.5), (5.0, 0.25)];
        let picks = [0.1, 0.4, 0.6, 0.9].map(|share| pick(&weighted, share));
        assert_eq!(picks, [8.0, 2.0, 2.0, 5.0]);
    }
}
