//! Leaps over many cycles of a hazard that is a periodic pattern times a trend.
//!
//! With a trend such as 1/t, some events come after millions of cycles. Over a whole number of
//! cycles the trend is fitted by a polynomial, whose product with the pattern has an exact
//! integral: a weighted sum of the trend's values, as in Filon's quadrature. Only the cycles just
//! before an event, or near a jump of the trend, are then integrated one by one.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;

use nalgebra::{SMatrix, SVector};
use survlab_core::formula::Workspace;

use super::chebyshev::{NODES, POINTS, Series, interpolation_weights};
use super::curve::{self, Curve, Events, HIDDEN_TOLERANCE, TOLERANCE};
use super::exposure::{Exposure, NEVER};
use super::form::{Cycle, PERIOD, POWER};
use super::rate::{Bounds, Rate};
use super::survey::MARGIN;
use crate::DesignError;

/// The number of the pattern's moments that are found. Within one cycle, the trend is taken as a
/// polynomial with as many coefficients.
const MOMENTS: usize = 10;
/// A leap of level k covers 2ᵏ cycles. A trend that a polynomial fits over four cycles is within
/// 1e-10 of a polynomial with [`MOMENTS`] coefficients over each of them.
const LOWEST_LEVEL: usize = 2;
const LEVELS: usize = 64;
/// The cycles that are integrated one by one before a leap is tried.
const CYCLES_BETWEEN_LEAPS: f64 = 6.0;
/// The cycles that are integrated one by one before the first leap, if subjects differ in their patterns. A
/// pattern's moments cost about as much as this.
const CYCLES_BEFORE_OWN_RULE: f64 = 40.0;
/// The most patterns whose rules are kept.
const MOST_RULES: usize = 256;

type Weights = SVector<f64, POINTS>;

/// Turns the weights for some cycles into those for twice as many, by using them on each half.
static DOUBLING: LazyLock<SMatrix<f64, POINTS, POINTS>> = LazyLock::new(|| {
    let at = |x: f64| Weights::from(interpolation_weights(x));
    SMatrix::from_columns(&NODES.map(|x| (at((x - 1.0) / 2.0) + at((x + 1.0) / 2.0)) / 2.0))
});

/// For each level, the weights of the trend's values at the nodes in the mean of the hazard.
type Rule = Rc<[Weights]>;

/// The periodic patterns of some subjects' hazards.
pub(super) struct Cycles<'a> {
    exposure: &'a Exposure<'a>,
    cycle: &'a Cycle,
    /// The columns in which subjects' patterns differ.
    varying: Vec<&'a [f64]>,
    /// Each pattern's quadrature rule, by the bits of the `varying` columns; `None` if the pattern cannot
    /// be integrated by itself.
    rules: HashMap<Vec<u64>, Option<Rule>>,
}

/// How far one curve has come.
struct Course {
    time: f64,
    period: Option<f64>,
    /// The number of cycles to integrate one by one before the next leap is tried.
    patience: f64,
}

/// A curve that is leaping.
struct Leap<'a> {
    /// The curve's position among the curves.
    curve: usize,
    trend: Bounds<'a>,
    rule: Rule,
    period: f64,
    level: usize,
    /// The time that no leap may pass: the end of the time at risk, or about the next event.
    ceiling: f64,
}

impl<'a> Cycles<'a> {
    /// The periodic patterns of `exposure`; `None` if the hazard has no factor that could be periodic.
    pub fn new(exposure: &'a Exposure<'a>) -> Option<Self> {
        let cycle = exposure.form.cycle.as_ref()?;
        let names = cycle.pattern.formula.names();
        let columns = names.filter_map(|name| exposure.parts.numbers(name));
        let varies = |column: &&[f64]| column.iter().any(|value| *value != column[0]);
        Some(Self {
            exposure,
            cycle,
            varying: columns.filter(varies).collect(),
            rules: HashMap::new(),
        })
    }

    /// Integrates each of `curves` over its time at risk, in turns of single cycles and of leaps.
    pub fn follow(
        &mut self,
        curves: &mut [Curve],
        events: &mut Events,
        workspace: &mut Workspace,
    ) -> Result<(), DesignError> {
        let pattern = self.exposure.rate(&self.cycle.pattern);
        let mut courses = Vec::new();
        for curve in curves.iter() {
            let row = curve.waiting[0];
            courses.push(Course {
                time: self.exposure.from[row],
                period: pattern.bounds(row)?.period([0.0, NEVER], workspace),
                patience: match self.varying.is_empty() {
                    true => CYCLES_BETWEEN_LEAPS,
                    false => CYCLES_BEFORE_OWN_RULE,
                },
            });
        }
        while curves.iter().any(|curve| !curve.waiting.is_empty()) {
            for (curve, course) in curves.iter_mut().zip(&mut courses) {
                let pause = |period: f64| period * (course.time / period + course.patience).round();
                let end = course.period.map_or(NEVER, pause).min(curve.until);
                curve.cover([course.time, end]);
                course.time = end;
                course.patience *= 2.0;
            }
            curve::follow(&self.exposure.shape(), curves, events, workspace)?;
            let mut leaps = Vec::new();
            for (position, (curve, course)) in curves.iter_mut().zip(&courses).enumerate() {
                if course.time >= curve.until {
                    curve.waiting = &[];
                } else if !self.varying.is_empty() && !curve.waiting.is_empty() {
                    // That is far cheaper than a rule of their own.
                    curve.release_the_unreachable(events, workspace);
                }
                leaps.extend(self.first_leap(position, curve, course, workspace)?);
            }
            self.leap(leaps, curves, &mut courses, events, workspace)?;
        }
        Ok(())
    }

    fn first_leap(
        &mut self,
        position: usize,
        curve: &Curve,
        course: &Course,
        workspace: &mut Workspace,
    ) -> Result<Option<Leap<'a>>, DesignError> {
        let Some((&row, period)) = curve.waiting.first().zip(course.period) else {
            return Ok(None);
        };
        let trend = self.exposure.rate(&self.cycle.trend).bounds(row)?;
        Ok(self.rule(row, period, workspace).map(|rule| Leap {
            curve: position,
            trend,
            rule,
            period,
            level: libm::log2(course.time / period) as usize + 1,
            ceiling: curve.until,
        }))
    }

    /// Takes leaps until none can go further.
    fn leap(
        &self,
        mut leaps: Vec<Leap>,
        curves: &mut [Curve],
        courses: &mut [Course],
        events: &mut Events,
        workspace: &mut Workspace,
    ) -> Result<(), DesignError> {
        let trend = self.exposure.rate(&self.cycle.trend);
        loop {
            leaps.retain_mut(|leap| {
                let (curve, course) = (&curves[leap.curve], &courses[leap.curve]);
                !curve.waiting.is_empty()
                    && leap.shorten(course.time, curve.scale(events), workspace)
            });
            if leaps.is_empty() {
                return Ok(());
            }
            let (mut rows, mut times) = (Vec::new(), Vec::new());
            for leap in &leaps {
                let (start, half) = (courses[leap.curve].time, leap.length() / 2.0);
                rows.extend([curves[leap.curve].waiting[0]; POINTS]);
                times.extend(NODES.map(|x| start + half * (x + 1.0)));
            }
            let values = trend.values(&rows, times)?;
            for (leap, values) in leaps.iter_mut().zip(values.as_chunks().0) {
                leap.take(
                    values,
                    &mut curves[leap.curve],
                    &mut courses[leap.curve],
                    events,
                );
            }
        }
    }

    fn rule(&mut self, row: usize, period: f64, workspace: &mut Workspace) -> Option<Rule> {
        let key = Vec::from_iter(self.varying.iter().map(|column| column[row].to_bits()));
        if let Some(known) = self.rules.get(&key) {
            return known.clone();
        }
        if self.rules.len() == MOST_RULES {
            self.rules.clear();
        }
        let rule = self.moments(row, period, workspace).and_then(rule);
        self.rules.insert(key, rule.clone());
        rule
    }

    /// The means over one cycle of the pattern times each power of the share of the cycle gone.
    fn moments(
        &self,
        row: usize,
        period: f64,
        workspace: &mut Workspace,
    ) -> Option<SVector<f64, MOMENTS>> {
        let powers: [usize; MOMENTS] = std::array::from_fn(|power| power);
        let mut parts = self.exposure.parts.select(&[row; MOMENTS]);
        parts.set(PERIOD, vec![period; MOMENTS]);
        parts.set(POWER, powers.map(|power| power as f64).to_vec());
        let rate = Rate {
            parts: &parts,
            factor: &[1.0; MOMENTS],
            ..self.exposure.rate(&self.cycle.moments)
        };
        let curves = powers.chunks(1).map(|own| Curve::new(&rate, own, period));
        let mut curves = curves.collect::<Result<Vec<_>, _>>().ok()?;
        for curve in &mut curves {
            curve.cover([0.0, period]);
        }
        let mut events = Events {
            targets: &[f64::INFINITY; MOMENTS],
            times: vec![f64::INFINITY; MOMENTS],
        };
        curve::follow(&rate, &mut curves, &mut events, workspace).ok()?;
        // Each integrand has the pattern itself added, which sets the scale for its errors.
        let mean = |power: usize, _| (curves[power].total - curves[0].total / 2.0) / period;
        let is_whole = curves.iter().all(|curve| !curve.waiting.is_empty());
        is_whole.then(|| SVector::from_fn(mean))
    }
}

/// The rule of a pattern with these `moments`.
fn rule(moments: SVector<f64, MOMENTS>) -> Option<Rule> {
    // Any points will do that are denser towards the ends of the cycle, as these are.
    let point = |index: usize| {
        let angle = std::f64::consts::PI * (index as f64 + 0.5) / MOMENTS as f64;
        (1.0 - libm::cos(angle)) / 2.0
    };
    let points: [f64; MOMENTS] = std::array::from_fn(point);
    let powers = SMatrix::<f64, MOMENTS, MOMENTS>::from_fn(|power, index| {
        std::iter::repeat_n(points[index], power).product()
    });
    let at_points = powers.lu().solve(&moments)?;
    let at_nodes = (points.iter().zip(&at_points))
        .map(|(point, weight)| Weights::from(interpolation_weights(2.0 * point - 1.0)) * *weight);
    // A matrix product would fuse its operations on some CPUs, and so give other bits.
    let doubled = |weights: &Weights| {
        let columns = DOUBLING.column_iter().zip(weights);
        Some(columns.map(|(column, weight)| column * *weight).sum())
    };
    let levels = std::iter::successors(Some(at_nodes.sum()), doubled);
    Some(levels.take(LEVELS).collect())
}

impl Leap<'_> {
    fn length(&self) -> f64 {
        libm::ldexp(self.period, self.level as i32)
    }

    /// Lowers the level until nothing can hide in the trend during a leap from `start`. It says
    /// whether any leap is left.
    fn shorten(&mut self, start: f64, scale: f64, workspace: &mut Workspace) -> bool {
        self.level = self.level.min(LEVELS - 1);
        while self.level >= LOWEST_LEVEL && self.length() > MARGIN * start {
            let end = start + self.length();
            if end <= self.ceiling {
                let hidden = self.trend.over([start, end], workspace).hidden;
                if hidden * self.rule[0].sum() * self.length() <= HIDDEN_TOLERANCE * scale {
                    return true;
                }
            }
            self.level -= 1;
        }
        false
    }

    /// Takes the leap, given the trend's `values` at its nodes, or lowers the level.
    fn take(
        &mut self,
        values: &[f64; POINTS],
        curve: &mut Curve,
        course: &mut Course,
        events: &mut Events,
    ) {
        let (start, length, weights) = (course.time, self.length(), &self.rule[self.level]);
        let (series, area) = (Series::new(values), weights.sum() * length / 2.0);
        let added = length * weights.iter().zip(values).map(|(a, b)| a * b).sum::<f64>();
        let allowed = TOLERANCE * curve.scale(events);
        let left = events.targets[curve.waiting[0]] - curve.total;
        let fits = values.iter().all(|value| *value >= 0.0) && area * series.error() <= allowed;
        if !fits {
            self.level -= 1;
        } else if added >= left && added > allowed {
            let x = series.integral().reaching(left / area, -1.0);
            self.ceiling = start + length * (x + 1.0) / 2.0;
            self.level -= 1;
        } else {
            // An event falls within a leap only if all of the leap is within the tolerance.
            let time = |level: f64| start + length * level / added;
            curve.pass(added.max(0.0), start + length, events, time);
            (course.time, course.patience) = (start + length, CYCLES_BETWEEN_LEAPS);
            self.level += 1;
        }
    }
}
