//! Each row's influence on a Cox model's coefficients and curves.

use survlab_core::sample::TrialSample;

use super::cox::{Baseline, Cox};
use super::{Course, FittedModel, Gradient, Influence, Link};
use crate::vector::{dot, extremes, sums_from_first};

impl Cox {
    /// The rows' influence on each coefficient, which R calls their dfbeta residuals.
    pub fn influences(&self) -> Vec<Influence> {
        let size = self.coefficients.len();
        let of = |j: usize| {
            let slopes = (0..size).map(|k| f64::from(j == k)).collect();
            self.influence_through(slopes, std::iter::empty())
        };
        (0..size).map(of).collect()
    }

    /// The rows' influence on a quantity that has these `slopes` in the coefficients. Each of
    /// `hazards` is a stratum, a time, and the quantity's slope in that [`baseline`](Self::baseline) then.
    pub(super) fn influence_through(
        &self,
        mut slopes: Vec<f64>,
        hazards: impl Iterator<Item = (usize, f64, f64)>,
    ) -> Influence {
        (slopes.iter_mut().zip(self.design.scalings()))
            .for_each(|(slope, unit)| *slope /= unit.spread);
        let mut hazards = hazards.peekable();
        let by_jump = hazards.peek().is_some().then(|| {
            let (time, rows) = (self.outcomes.time(), self.likelihood.rows());
            let times = Vec::from_iter(rows.iter().map(|&row| time[row]));
            let mut by_jump = vec![0.0; times.len()];
            for (stratum, time, slope) in hazards {
                let place = self.place(stratum).unwrap_or_default();
                let first = times[place.clone()].partition_point(|&own| own > time);
                if let Some(own) = by_jump[place].get_mut(first) {
                    *own += slope;
                }
            }
            for place in self.likelihood.strata() {
                let (own, to_means) = (&mut by_jump[place.clone()], self.to_means(place.clone()));
                sums_from_first(own);
                own.iter_mut().for_each(|slope| *slope *= to_means);
            }
            let falls = self.likelihood.fall_of_jumps(&by_jump);
            (slopes.iter_mut().zip(falls)).for_each(|(slope, fall)| *slope -= fall);
            by_jump
        });
        let along = |j: usize| dot(self.inverse.column(j).as_slice(), &slopes);
        let direction = Vec::from_iter((0..slopes.len()).map(along));
        let (design, count) = (&self.design.columns()[1..], self.outcomes.rows());
        (self.likelihood).influence(design, &direction, by_jump.as_deref(), count)
    }
}

/// A Cox model with the baseline of each stratum.
#[derive(Debug)]
pub(crate) struct CoxCurves {
    cox: Cox,
    /// Each stratum's baseline, and the end of its follow-up.
    strata: Vec<(Baseline, f64)>,
}

impl CoxCurves {
    /// The curves of `cox`, which was fitted to `sample`.
    pub fn new(cox: Cox, sample: &TrialSample) -> Self {
        let time = sample.outcomes().time();
        let last = |rows: &[usize]| rows.iter().fold(0.0, |last, &row| time[row].max(last));
        let ends = match sample.strata() {
            Some(strata) => strata.iter().map(last).collect(),
            None => vec![extremes(time).1],
        };
        let curve = |(stratum, end)| (cox.baseline(stratum), end);
        Self {
            strata: ends.into_iter().enumerate().map(curve).collect(),
            cox,
        }
    }

    /// The cumulative hazard of `stratum` at x̄, at each of the rising `times`.
    fn hazards(&self, stratum: usize, times: impl Iterator<Item = f64>) -> Vec<f64> {
        let (baseline, mut passed) = (&self.strata[stratum].0, 0);
        let at = |time: f64| {
            passed += baseline.times[passed..]
                .iter()
                .take_while(|&&own| own <= time)
                .count();
            baseline.hazards[..passed].last().copied().unwrap_or(0.0)
        };
        times.map(at).collect()
    }
}

impl FittedModel for CoxCurves {
    fn link(&self) -> Link {
        Link::Hazard
    }

    fn slopes(&self, _: usize) -> Vec<f64> {
        self.cox.coefficients.clone()
    }

    fn baseline(&self, stratum: usize, times: &[f64]) -> Vec<f64> {
        let at_means = dot(&self.cox.coefficients, &self.cox.means);
        let hazards = self.hazards(stratum, times.iter().copied()).into_iter();
        hazards.map(|hazard| libm::log(hazard) - at_means).collect()
    }

    fn course(&self, stratum: usize) -> Course {
        let (baseline, end) = &self.strata[stratum];
        Course::Steps {
            times: baseline.times.clone(),
            end: *end,
        }
    }

    fn influence(&self, _: &TrialSample, gradient: &Gradient) -> Influence {
        let (mut slopes, mut hazards) = (vec![0.0; self.cox.means.len()], Vec::new());
        for own in &gradient.strata {
            let total: f64 = own.baseline.iter().map(|(_, slope)| slope).sum();
            for ((slope, own), mean) in slopes.iter_mut().zip(&own.slopes).zip(&self.cox.means) {
                *slope += own - total * mean;
            }
            let heights = self.hazards(own.stratum, own.baseline.iter().map(|(time, _)| *time));
            let points = own.baseline.iter().zip(heights);
            hazards
                .extend(points.map(|(&(time, slope), height)| (own.stratum, time, slope / height)));
        }
        self.cox.influence_through(slopes, hazards.into_iter())
    }
}
