//! Divides a subject's time at risk into stretches in which no window or peak can hide.
//!
//! The formula is bounded on a trial interval, which shrinks until what could hide in it is
//! negligible. Where a straight line in `t` makes the formula jump, time is cut at that very point.
//! Any other jump is closed in on by halving.

use survlab_core::formula::{Enclosure, Workspace};

use super::rate::{Bounds, Rate};
use crate::DesignError;

/// Stretches keep this share of the time away from a cut, so that rounding puts none across it.
pub(super) const MARGIN: f64 = 1e-12;
/// A peak within the margins of a cut is refused if it could add this to the cumulative hazard.
const LARGEST_LOST_PEAK: f64 = 1e-4;

/// The trial intervals before the first close look, and the most between two of them. Close looks
/// are costly, and help only where curves run close together without crossing.
const TRIALS_BEFORE_A_CLOSE_LOOK: u64 = 64;
const MOST_BETWEEN_CLOSE_LOOKS: u64 = 256;

const TOO_NARROW: &str = "the hazard has a peak that lasts under a trillionth of the time, which \
                          cannot be integrated; write it as a jump of a `cumulative_hazard`";

/// An interval of time on which a polynomial that fits a dozen points fits them all.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    /// The last cut before the stretch.
    pub origin: f64,
    /// Whether the stretch is the first after that cut.
    pub is_first: bool,
    /// The stretch's ends, which keep their margin from any cut.
    pub inside: [f64; 2],
    /// The stretch's ends with the margins included.
    pub whole: [f64; 2],
    pub bounds: Enclosure,
}

/// The division of one subject's time, as far as it has been needed.
pub(super) struct Survey<'a> {
    bounds: Bounds<'a>,
    /// The last cut, the start of the next stretch, and the end of the last one.
    origin: f64,
    now: f64,
    limit: f64,
    is_first: bool,
    /// The next trial interval multiplies the time since the last cut by this.
    growth: f64,
    /// How many trial intervals there have been.
    pub trials: u64,
    /// The trial from which a close look may be taken, and the wait after one that does not help.
    next_close_look: u64,
    wait: u64,
}

impl<'a> Survey<'a> {
    /// A survey of the subject in `row`, with no time to divide yet.
    pub fn new(rate: &Rate<'a>, row: usize) -> Result<Self, DesignError> {
        Ok(Self {
            bounds: rate.bounds(row)?,
            origin: 0.0,
            now: 0.0,
            limit: 0.0,
            is_first: true,
            growth: f64::INFINITY,
            trials: 0,
            next_close_look: TRIALS_BEFORE_A_CLOSE_LOOK,
            wait: 0,
        })
    }

    /// Turns to the time between two cuts.
    pub fn start(&mut self, [from, limit]: [f64; 2]) {
        self.limit = limit;
        self.start_at(from);
    }

    fn start_at(&mut self, cut: f64) {
        let unit = if cut > 0.0 { cut } else { self.limit.min(1.0) };
        (self.origin, self.now) = (cut, cut + MARGIN * unit);
        (self.is_first, self.growth) = (true, f64::INFINITY);
    }

    /// The next stretch, if any time is left. `is_negligible` judges the height of what could hide
    /// in an interval of a given length.
    pub fn next(
        &mut self,
        is_negligible: impl Fn(f64, f64) -> bool,
        workspace: &mut Workspace,
    ) -> Result<Option<Stretch>, &'static str> {
        let (mut cut, mut has_shrunk) = (self.limit, false);
        loop {
            let (now, shortest) = (self.now, self.now * (1.0 + MARGIN));
            let before_cut = cut * (1.0 - MARGIN);
            if before_cut <= shortest {
                if cut >= self.limit {
                    return Ok(None);
                }
                self.pass(cut.max(now), workspace)?;
                cut = self.limit;
                continue;
            }
            let reach = self.origin + (now - self.origin) * self.growth;
            let end = reach.clamp(shortest, before_cut);
            let passes = |bounds: &Enclosure| is_negligible(bounds.hidden, end - now);
            let bounds = self.try_until(end, passes, workspace);
            if passes(&bounds) {
                let closing = (end == before_cut).then_some(cut);
                return self.take(end, closing, bounds, has_shrunk, workspace);
            }
            if now * (1.0 - MARGIN) <= bounds.switch && bounds.switch * (1.0 - MARGIN) < end {
                cut = bounds.switch;
            } else if self.is_shortest(end) {
                cut = shortest;
            } else {
                self.growth = ((end - self.origin) / (now - self.origin)).sqrt();
                has_shrunk = true;
            }
        }
    }

    /// Whether the time until `end` is too short to halve. If it does not pass, it becomes a cut.
    fn is_shortest(&self, end: f64) -> bool {
        end <= self.now * (1.0 + 2.0 * MARGIN)
    }

    /// The bounds from now until `end`. If they do not pass, a close look may narrow them.
    fn try_until(
        &mut self,
        end: f64,
        passes: impl Fn(&Enclosure) -> bool,
        workspace: &mut Workspace,
    ) -> Enclosure {
        self.trials += 1;
        let bounds = self.bounds.over([self.now, end], workspace);
        let is_short = end - self.now <= self.now - self.origin;
        let is_due = (is_short && self.trials >= self.next_close_look) || self.is_shortest(end);
        if passes(&bounds) || bounds.switch <= end || !is_due {
            return bounds;
        }
        let bounds = self.bounds.closely_over([self.now, end], workspace);
        self.wait = match passes(&bounds) {
            true => 0,
            false => (2 * self.wait + 1).min(MOST_BETWEEN_CLOSE_LOOKS),
        };
        self.next_close_look = self.trials + self.wait;
        bounds
    }

    /// Takes the time up to `end` as a stretch. `closing` is the cut just after it, if any.
    fn take(
        &mut self,
        end: f64,
        closing: Option<f64>,
        bounds: Enclosure,
        has_shrunk: bool,
        workspace: &mut Workspace,
    ) -> Result<Option<Stretch>, &'static str> {
        let start = if self.is_first { self.origin } else { self.now };
        let stretch = Stretch {
            origin: self.origin,
            is_first: self.is_first,
            inside: [self.now, end],
            whole: [start, closing.unwrap_or(end)],
            bounds,
        };
        (self.now, self.is_first) = (end, false);
        match closing {
            Some(cut) if cut < self.limit => self.pass(cut, workspace)?,
            // An interval that was only passed as negligible held a jump, which is now behind.
            _ if bounds.hidden > 0.0 && bounds.hidden == bounds.high - bounds.low => {
                self.growth = self.growth * self.growth * self.growth;
            }
            _ if !has_shrunk => self.growth *= self.growth,
            _ => {}
        }
        Ok(Some(stretch))
    }

    /// Steps over a cut, unless a peak would be lost in its margins.
    fn pass(&mut self, cut: f64, workspace: &mut Workspace) -> Result<(), &'static str> {
        let before = self.now;
        self.start_at(cut);
        self.trials += 1;
        let mut highest = |interval| self.bounds.over(interval, workspace).high;
        let peak = highest([before, self.now]);
        let area = peak * (self.now - before) * self.bounds.factor.abs();
        let stands_out = |side: f64| peak > 2.0 * highest([side, side]);
        let is_lost = area.is_finite()
            && area > LARGEST_LOST_PEAK
            && [before, self.now].into_iter().all(stands_out);
        if is_lost { Err(TOO_NARROW) } else { Ok(()) }
    }

    /// An upper bound on the integral from the start of the next stretch `until` a time. It is
    /// infinite if it would pass `enough`, or if the rate may be undefined or negative throughout
    /// some interval.
    pub fn most_ahead(&self, until: f64, enough: f64, workspace: &mut Workspace) -> f64 {
        let (mut start, mut most) = (self.now, 0.0);
        while start < until {
            let end = until.min(2.0 * start);
            let highest = self.bounds.over([start, end], workspace).high;
            most += highest * (end - start);
            if !(highest >= 0.0 && most < enough) {
                return f64::INFINITY;
            }
            start = end;
        }
        most
    }
}
