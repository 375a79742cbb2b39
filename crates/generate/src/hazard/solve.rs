//! Finds where a cumulative hazard reaches each subject's target.
//!
//! The secant method runs on log H against the log of the time at risk, where a Weibull is a
//! straight line and most others are nearly so. A bracket keeps it safe.

use libm::{exp, log, pow};
use survlab_core::formula::Workspace;
use survlab_core::vector::{exp_in_place, log_in_place, map};

use super::exposure::{Exposure, NEVER};
use super::guide::Guide;
use super::survey::Survey;
use crate::DesignError;

const TOLERANCE: f64 = 1e-9;
/// A bracket this narrow is taken to enclose a jump of H.
const NARROWEST: f64 = 1e-14;
/// The log of the least time that is told from 0.
const EARLIEST: f64 = -690.0;
/// One subject in this many is checked, at as many times, for a cumulative hazard that falls.
const CHECKED: usize = 64;
/// The most stretches between jumps and turns at which that subject's H is looked at too.
const MOST_STRETCHES: usize = 500;
/// A fall of this share of a subject's target is put down to rounding.
const SLACK: f64 = 1e-6;

const FALLS: &str = "the cumulative hazard falls or is below 0 for some subjects, so their hazard \
                     is negative; `until` can end it sooner";

/// One subject's search, in the log of the time at risk.
struct Search {
    row: usize,
    /// The cumulative hazard H at the start of the subject's time at risk.
    base: f64,
    next: f64,
    latest: f64,
    /// The last point tried, and its log(H/target).
    last: Option<(f64, f64)>,
    /// The slope of log H that the first step takes.
    first_slope: f64,
    /// The latest point short of the target, and the earliest that is not.
    low: f64,
    high: f64,
    is_high_undefined: bool,
}

pub(super) fn times(exposure: &Exposure, guide: Option<&Guide>) -> Result<Vec<f64>, DesignError> {
    let Exposure {
        from,
        until,
        target,
        ..
    } = exposure;
    let mut times = vec![f64::INFINITY; target.len()];
    let late = Vec::from_iter((0..target.len()).filter(|&row| from[row] > 0.0));
    let mut bases = vec![0.0; target.len()];
    let at_start = exposure
        .shape()
        .values(&late, late.iter().map(|&row| from[row]).collect())?;
    late.iter()
        .zip(at_start)
        .for_each(|(&row, base)| bases[row] = base);

    let mut searches = Vec::with_capacity(target.len());
    let longest = log(NEVER);
    let mut log_targets = guide.map_or(Vec::new(), |_| {
        map(target, |own| own.clamp(f64::MIN_POSITIVE, f64::MAX))
    });
    log_in_place(&mut log_targets);
    for (row, base) in bases.into_iter().enumerate() {
        if target[row].is_nan() {
            times[row] = f64::NAN;
        } else if target[row].is_finite() && from[row] < until[row].min(NEVER) {
            let latest = if until[row] < NEVER {
                log(until[row] - from[row])
            } else {
                longest
            };
            let guess = guide
                .filter(|_| from[row] == 0.0)
                .and_then(|guide| guide.guess(log_targets[row]));
            let (next, first_slope) =
                guess.unwrap_or((if until[row] < NEVER { latest } else { 0.0 }, 1.0));
            searches.push(Search {
                row,
                base,
                next: next.min(latest),
                first_slope,
                latest,
                last: None,
                low: f64::NEG_INFINITY,
                high: f64::INFINITY,
                is_high_undefined: false,
            });
        }
    }
    for step in 0.. {
        if searches.is_empty() {
            break;
        }
        let rows = Vec::from_iter(searches.iter().map(|it| it.row));
        let mut at = Vec::from_iter(searches.iter().map(|it| it.next));
        exp_in_place(&mut at);
        at.iter_mut()
            .zip(&rows)
            .for_each(|(time, &row)| *time += from[row]);
        let mut ratios = exposure.shape().values(&rows, at.clone())?;
        ratios
            .iter_mut()
            .zip(&searches)
            .for_each(|(ratio, it)| *ratio = (*ratio - it.base) / target[it.row]);
        let mut gaps = Vec::from_iter(
            ratios
                .iter()
                .map(|it| it.clamp(f64::MIN_POSITIVE, f64::MAX)),
        );
        log_in_place(&mut gaps);
        let mut found = 0..;
        searches.retain_mut(|search| {
            let (k, row) = (found.next().unwrap_or_default(), search.row);
            let gap = if ratios[k].is_normal() && ratios[k] > 0.0 {
                gaps[k]
            } else {
                f64::NAN
            };
            let ended = search.step((ratios[k], gap), at[k], from[row], step);
            ended.map(|time| times[row] = time).is_none()
        });
    }
    refuse_a_fall(exposure, &times, guide)?;
    if times.contains(&0.0) {
        return Err(exposure
            .shape()
            .error("the cumulative hazard does not start at 0"));
    }
    Ok(times)
}

impl Search {
    /// Takes H/target and its log at the `time` of the point tried. Gives the event time, or picks another.
    fn step(&mut self, (ratio, gap): (f64, f64), time: f64, from: f64, step: u32) -> Option<f64> {
        if (ratio - 1.0).abs() < TOLERANCE {
            return Some(time);
        }
        let x = self.next;
        if ratio < 1.0 {
            self.low = x;
        } else {
            (self.high, self.is_high_undefined) = (x, ratio.is_nan());
        }
        if self.low >= self.latest {
            return Some(f64::INFINITY);
        }
        if self.high <= EARLIEST || self.high - self.low < NARROWEST * x.abs().max(1.0) {
            let time = if self.high <= EARLIEST {
                from
            } else {
                rounded(from + exp(self.high))
            };
            return Some(if self.is_high_undefined {
                f64::NAN
            } else {
                time
            });
        }
        let slope = self.last.map_or(self.first_slope, |(before, then)| {
            (gap - then) / (x - before)
        });
        let stride = f64::from(2 << step.min(8));
        let secant = x - (gap / slope).clamp(-stride, stride);
        // A secant that crawls gives way to halving at every other step.
        let is_trusted = self.low < secant && secant < self.high && (step < 10 || step % 2 == 1);
        let next = match (self.low.is_finite(), self.high.is_finite()) {
            _ if is_trusted => secant,
            (true, true) => (self.low + self.high) / 2.0,
            (true, false) => x + stride,
            (false, _) => x - stride,
        };
        (self.last, self.next) = (
            Some((x, gap)),
            next.clamp(EARLIEST, self.latest.max(EARLIEST)),
        );
        None
    }
}

/// Rounds `time` to 11 digits, so that all who have their event at one jump are tied.
fn rounded(time: f64) -> f64 {
    let scale = pow(10.0, 10.0 - libm::log10(time).floor());
    Some((time * scale).round() / scale)
        .filter(|it| it.is_finite())
        .unwrap_or(time)
}

/// Looks along some subjects' time at risk: evenly if it ends and otherwise by ratios, and within
/// each stretch between the formula's jumps and turns, so that a brief fall is seen too. It
/// passes over those whom a `guide` vouches for.
pub(super) fn refuse_a_fall(
    exposure: &Exposure,
    times: &[f64],
    guide: Option<&Guide>,
) -> Result<(), DesignError> {
    let (shape, mut workspace) = (exposure.shape(), Workspace::default());
    let (mut rows, mut at) = (Vec::new(), Vec::new());
    for row in (0..times.len()).step_by(CHECKED) {
        let (from, end) = (exposure.from[row], times[row].min(exposure.until[row]));
        let is_known = guide.is_some_and(|guide| guide.vouches_for(exposure, row, end));
        if is_known || !(from < end && exposure.target[row].is_finite()) {
            continue;
        }
        let point = |k: usize| match end.is_finite() {
            true => from + (end - from) * k as f64 / CHECKED as f64,
            false => from + exp(k as f64 / 3.0 - 9.0),
        };
        let first = at.len();
        at.extend((1..=CHECKED).map(point));
        let mut survey = Survey::new(&shape, row)?;
        survey.start([from, at[at.len() - 1]]);
        let slack = SLACK * exposure.target[row];
        let is_negligible = |height: f64, _| height <= slack;
        let stretches = std::iter::from_fn(|| survey.next(is_negligible, &mut workspace).ok()?);
        let stretches = Vec::from_iter(stretches.take(MOST_STRETCHES));
        if stretches.len() > 1 {
            at.extend(stretches.iter().flat_map(|stretch| {
                let [start, end] = stretch.inside;
                [0.25, 0.5, 0.75, 1.0].map(|share| start + share * (end - start))
            }));
            at[first..].sort_by(f64::total_cmp);
        }
        rows.resize(at.len(), row);
    }
    let values = shape.values(&rows, at)?;
    let mut rest = &values[..];
    for own in rows.chunk_by(|a, b| a == b) {
        let (path, row);
        (row, (path, rest)) = (own[0], rest.split_at(own.len()));
        let slack = SLACK * exposure.target[row];
        let starts_below = path[0] < -slack && exposure.from[row] == 0.0;
        if starts_below || path.windows(2).any(|pair| pair[1] < pair[0] - slack) {
            return Err(shape.error(FALLS));
        }
    }
    Ok(())
}
