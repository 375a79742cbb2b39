//! One method's bounds in a trial, and the look at which its tests then stop the trial.

use std::sync::{Arc, Mutex};

use survlab_core::summary::LookMeasure;
use survlab_core::{Alternative, Choice, Estimate, Failure};
use survlab_estimate::sequential::{Bound, Boundary, SequentialDesign, Stage};

use super::information::Information;
use super::looks::Analysis;
use super::seen::heading;
use crate::family::at_look;
use crate::locked;

/// Spent alpha is stored to eight decimal places.
const ALPHA_SCALE: f64 = 1e8;

/// Why a trial stops.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stop {
    Efficacy,
    Futility,
}

pub(super) struct Protocol {
    pub rules: SequentialDesign,
    alternative: Alternative,
    information: Information,
    /// The mean of z at the planned events, under the alternative at which beta is spent.
    drift: f64,
    /// The stages for which bounds were last computed, and those bounds. With event-driven looks,
    /// nearly all replications share them.
    remembered: Mutex<(Vec<Stage>, Vec<Boundary>)>,
    /// For each look, the name under which each of [`LookMeasure::ALL`] is stored.
    headings: Vec<Vec<&'static str>>,
}

/// The course of one simulated trial under one method's tests.
pub(super) struct Course {
    protocol: Arc<Protocol>,
    /// The method's events at each look that takes place.
    events: Vec<f64>,
    /// The looks at which the test has a result, up to the final analysis.
    stages: Vec<Stage>,
    boundaries: Vec<Boundary>,
    /// The p-value at each look, if the test has an answer there.
    pub p_values: Vec<Option<f64>>,
    /// The look at which the trial ends, from 0. It may be one that never takes place.
    pub end: usize,
    /// The bound that is crossed at the last look, if any.
    pub stop: Option<Stop>,
}

impl Protocol {
    pub fn new(
        rules: SequentialDesign,
        alternative: Alternative,
        information: Information,
    ) -> Self {
        let headings = |look: usize| {
            let names = LookMeasure::NAMES.iter();
            names.map(|name| heading(at_look(name, look + 1))).collect()
        };
        Self {
            drift: rules.drift(&information.planned_stages()),
            headings: (0..=information.last).map(headings).collect(),
            remembered: Mutex::default(),
            rules,
            alternative,
            information,
        }
    }

    /// Follows a trial whose method gave one of `tests` at each of its `analyses`. A test with no
    /// answer stops nothing.
    pub fn follow(
        self: &Arc<Self>,
        tests: &[Estimate],
        analyses: &[Result<Analysis, Failure>],
    ) -> Result<Course, Failure> {
        let count = |analysis: &Analysis| match &self.information.counted {
            Some(counted) => match counted.rows(&analysis.seen.frame) {
                Ok(rows) => Ok(rows.len() as f64),
                Err(error) => Err(Failure(error.to_string())),
            },
            None => Ok(analysis.size.events),
        };
        let events = analyses.iter().flatten().map(count);
        let events: Vec<f64> = events.collect::<Result<_, _>>()?;
        let p_values = Vec::from_iter(tests.iter().map(|test| self.p_value(test)));

        let answered = (0..events.len()).filter(|&look| p_values[look].is_some());
        let mut stages =
            (self.information).stages(answered.map(|look| (look, events[look], &tests[look])));
        let is_final = |stage: &Stage| self.information.ends_at(stage, &self.rules);
        let mut last = self.information.last.min(events.len());
        if let Some(position) = stages.iter().position(is_final) {
            last = stages[position].look;
            stages.truncate(position + 1);
        }
        let boundaries = self.boundaries(&stages);
        let mut course = Course {
            protocol: self.clone(),
            end: last,
            stop: None,
            events,
            stages,
            boundaries,
            p_values,
        };
        if let Some((look, stop)) = course.first_crossing(&course.boundaries) {
            (course.end, course.stop) = (look, Some(stop));
        }
        Ok(course)
    }

    fn boundaries(&self, stages: &[Stage]) -> Vec<Boundary> {
        if let (remembered, boundaries) = &*locked(&self.remembered)
            && remembered == stages
        {
            return boundaries.clone();
        }
        let boundaries = self.rules.boundaries(stages, self.drift);
        *locked(&self.remembered) = (stages.to_vec(), boundaries.clone());
        boundaries
    }

    fn p_value(&self, test: &Estimate) -> Option<f64> {
        // In a one-sided study every test that has a side already has its p-value.
        let z = || test.z(0.0).filter(|_| self.rules.is_two_sided);
        let p_value = test
            .p_value
            .or_else(|| Some(self.alternative.p_value(z()?)));
        p_value.filter(|p| test.flag.is_none() && !p.is_nan())
    }
}

impl Course {
    /// Whether the test would cross an efficacy bound if its spending function had only this `share`
    /// of its alpha. Its futility bounds stay as they are.
    pub fn rejects_at(&self, share: f64) -> bool {
        if share >= 1.0 {
            return self.stop == Some(Stop::Efficacy);
        }
        let mut futility = vec![f64::NAN; self.p_values.len()];
        for (stage, boundary) in self.stages.iter().zip(&self.boundaries) {
            futility[stage.look] = boundary.futility;
        }
        let rules = SequentialDesign {
            alpha: share * self.protocol.rules.alpha,
            futility: Bound::Given(futility),
            ..self.protocol.rules.clone()
        };
        let crossing = self.first_crossing(&rules.boundaries(&self.stages, 0.0));
        matches!(crossing, Some((_, Stop::Efficacy)))
    }

    /// The first look at which the test crosses one of `boundaries`, which has one for each stage.
    fn first_crossing(&self, boundaries: &[Boundary]) -> Option<(usize, Stop)> {
        let mut stages = self.stages.iter().zip(boundaries);
        stages.find_map(|(stage, boundary)| {
            let p = self.p_values[stage.look]?;
            let [efficacy, futility] =
                [boundary.efficacy, boundary.futility].map(|z| self.protocol.alternative.tail(z));
            let is_efficacious = p <= efficacy && efficacy > 0.0;
            let is_futile = p >= futility && futility < 1.0;
            let stop = is_efficacious.then_some(Stop::Efficacy);
            Some((stage.look, stop.or(is_futile.then_some(Stop::Futility))?))
        })
    }

    /// What the protocol's table needs of each look, whether or not the trial has stopped before.
    pub fn statistics(&self, analyses: &[Result<Analysis, Failure>]) -> Vec<(&'static str, f64)> {
        use LookMeasure::*;
        let mut statistics = Vec::with_capacity(6 * analyses.len());
        let mut add = |look: usize, figures: [(LookMeasure, f64); 3]| {
            if let Some(headings) = self.protocol.headings.get(look) {
                let finite = figures.into_iter().filter(|(_, value)| value.is_finite());
                statistics
                    .extend(finite.map(|(measure, value)| (headings[measure as usize], value)));
            }
        };
        for (look, (analysis, &events)) in analyses.iter().flatten().zip(&self.events).enumerate() {
            let size = analysis.size;
            add(
                look,
                [
                    (Events, events),
                    (Date, size.date),
                    (Patients, size.subjects),
                ],
            );
        }
        let has_efficacy = self.protocol.rules.efficacy.looks() > 0;
        for (stage, boundary) in self.stages.iter().zip(&self.boundaries) {
            // Rounding error would make a constant alpha seem to vary between samples.
            let alpha = (boundary.alpha * ALPHA_SCALE).round() / ALPHA_SCALE;
            let figures = [
                (EfficacyZ, boundary.efficacy),
                (FutilityZ, boundary.futility),
                (CumulativeAlpha, if has_efficacy { alpha } else { f64::NAN }),
            ];
            add(stage.look, figures);
        }
        statistics
    }
}
