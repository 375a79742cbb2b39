//! Integrates a rate forwards, stretch by stretch, until each subject's target is reached.
//!
//! From each cut on, the variable of integration is the logarithm of the time since it, in which a
//! power of that time is smooth, even an infinite one, and no unit of time is special. Panels
//! halve until a polynomial fits.

use std::cell::LazyCell;

use libm::{exp, log, pow};
use survlab_core::formula::Workspace;
use survlab_core::vector::exp_in_place;

use super::chebyshev::{NODES, POINTS, Series};
use super::rate::Rate;
use super::survey::{Stretch, Survey};
use crate::DesignError;

/// The error allowed in a panel, as a share of the least target that is still ahead.
pub(super) const TOLERANCE: f64 = 2e-9;
/// The error allowed for a feature of the hazard that a stretch's nodes could miss. It is below a panel's,
/// since a cycle has many jumps.
pub(super) const HIDDEN_TOLERANCE: f64 = 1e-11;
/// The log of the least time at which the hazard is looked at, about.
const DEEPEST: f64 = -200.0;
const WIDEST: f64 = 8.0;
/// A panel this narrow is taken as it is.
const NARROWEST: f64 = 1e-12;
/// The most panels and trial intervals between one event and the next.
const MOST_STEPS: u64 = 1_000_000;
/// After this many rounds of panels, curves go on one at a time, so that a refusal comes soon.
const MOST_ROUNDS_ABREAST: u32 = 2000;
/// The number of steps after which, and at each doubling of which, subjects who can have no event are
/// dropped.
const FIRST_LOOK_AHEAD: u64 = 64;

pub(super) const NEGATIVE: &str =
    "the hazard is negative for some subjects; `until` can end it sooner";
const TOO_MANY: &str =
    "the hazard has too many jumps or turns to be integrated; `until` can end it sooner";
const INFINITE: &str = "the hazard's integral is infinite from where it starts, as that of 1/t is";

/// The cumulative hazard that each subject must reach, and the times at which they have reached it.
pub(super) struct Events<'a> {
    pub targets: &'a [f64],
    pub times: Vec<f64>,
}

/// The progress of subjects who differ only in their targets.
pub(super) struct Curve<'a> {
    /// The subjects who have no event yet, from the least target on.
    pub waiting: &'a [usize],
    /// The integral so far.
    pub total: f64,
    /// The end of the subjects' time at risk.
    pub until: f64,
    survey: Survey<'a>,
    /// Whether the survey has time left in it.
    is_under_way: bool,
    /// The last cut, and the logarithms of the times from it to here and to the stretch's end.
    origin: f64,
    position: f64,
    end: f64,
    /// Whether the time from the cut to `position` is still to be integrated.
    is_at_start: bool,
    /// The width of the next panel, if the stretch has room for it.
    width: f64,
    /// The end of the last panel that added more than rounding error.
    last_active: f64,
    panels: u64,
    steps_at_last_event: u64,
    next_look_ahead: u64,
}

/// Integrates each of `curves` over the time that it was last given to [`Curve::cover`]. They
/// advance together, so that the formula is evaluated on long columns.
pub(super) fn follow(
    rate: &Rate,
    curves: &mut [Curve],
    events: &mut Events,
    workspace: &mut Workspace,
) -> Result<(), DesignError> {
    let mut open = Vec::from_iter(curves);
    let (mut rows, mut offsets) = (Vec::new(), Vec::new());
    for round in 0.. {
        let abreast = if round < MOST_ROUNDS_ABREAST {
            open.len()
        } else {
            open.len().min(1)
        };
        for curve in &mut open[..abreast] {
            let found = curve.find_panel(events, workspace);
            found.map_err(|problem| rate.error(problem))?;
        }
        let before = open.len();
        open.retain(|curve| curve.is_under_way && !curve.waiting.is_empty());
        let count = abreast.saturating_sub(before - open.len());
        if open.is_empty() {
            break;
        }
        let advancing = &mut open[..count];
        rows.clear();
        offsets.clear();
        for curve in advancing.iter() {
            rows.extend([curve.waiting[0]; POINTS]);
            let half = curve.panel_width() / 2.0;
            offsets.extend(NODES.map(|x| curve.position + half * (x + 1.0)));
        }
        exp_in_place(&mut offsets);
        let mut times = offsets.clone();
        for (own, curve) in times.chunks_exact_mut(POINTS).zip(advancing.iter()) {
            own.iter_mut().for_each(|time| *time += curve.origin);
        }
        let hazards = rate.values(&rows, times)?;
        let panels = (hazards.as_chunks().0.iter()).zip(offsets.as_chunks().0);
        for (curve, (hazards, offsets)) in advancing.iter_mut().zip(panels) {
            let advanced = curve.advance(hazards, offsets, events);
            advanced.map_err(|problem| rate.error(problem))?;
        }
    }
    Ok(())
}

impl<'a> Curve<'a> {
    pub fn new(rate: &Rate<'a>, waiting: &'a [usize], until: f64) -> Result<Self, DesignError> {
        Ok(Self {
            waiting,
            total: 0.0,
            until,
            survey: Survey::new(rate, waiting[0])?,
            is_under_way: false,
            origin: 0.0,
            position: 0.0,
            end: 0.0,
            is_at_start: true,
            width: WIDEST,
            last_active: f64::INFINITY,
            panels: 0,
            steps_at_last_event: 0,
            next_look_ahead: FIRST_LOOK_AHEAD,
        })
    }

    /// Sets the interval that [`follow`] integrates next.
    pub fn cover(&mut self, interval: [f64; 2]) {
        self.survey.start(interval);
        (self.is_under_way, self.end) = (true, self.position);
    }

    /// The size against which errors are judged.
    pub fn scale(&self, events: &Events) -> f64 {
        let next_target = events.targets[self.waiting[0]];
        if next_target.is_finite() {
            next_target
        } else {
            self.total
        }
    }

    fn steps(&self) -> u64 {
        self.panels + self.survey.trials
    }

    fn panel_width(&self) -> f64 {
        self.width.min(self.end - self.position)
    }

    /// Goes on to a stretch that needs a panel, integrating the constant ones on the way.
    fn find_panel(
        &mut self,
        events: &mut Events,
        workspace: &mut Workspace,
    ) -> Result<(), &'static str> {
        while self.is_under_way && !self.waiting.is_empty() {
            if self.steps() > self.steps_at_last_event + MOST_STEPS {
                return Err(TOO_MANY);
            }
            if self.end - self.position > NARROWEST / 4.0 {
                break;
            }
            if self.steps() > self.next_look_ahead {
                self.next_look_ahead = 2 * self.steps();
                self.release_the_unreachable(events, workspace);
                continue;
            }
            let allowed = HIDDEN_TOLERANCE * self.scale(events);
            let is_negligible = |height: f64, length: f64| height * length <= allowed;
            match self.survey.next(is_negligible, workspace)? {
                Some(stretch) => self.enter(&stretch, allowed, events)?,
                None => self.is_under_way = false,
            }
        }
        Ok(())
    }

    /// Drops the subjects whose targets exceed an upper bound on the remaining cumulative hazard.
    pub fn release_the_unreachable(&mut self, events: &Events, workspace: &mut Workspace) {
        let greatest = events.targets[self.waiting[self.waiting.len() - 1]];
        if greatest.is_finite() {
            let ahead = (self.survey).most_ahead(self.until, greatest - self.total, workspace);
            let is_reachable = |&row: &usize| events.targets[row] <= self.total + ahead;
            self.waiting = &self.waiting[..self.waiting.partition_point(is_reachable)];
        }
    }

    /// Integrates `stretch` if the hazard is constant on it, to within the `allowed` error, and
    /// otherwise makes it the one that panels cover.
    fn enter(
        &mut self,
        stretch: &Stretch,
        allowed: f64,
        events: &mut Events,
    ) -> Result<(), &'static str> {
        let ([start, end], low, high) = (stretch.whole, stretch.bounds.low, stretch.bounds.high);
        // Bounds say nothing of the margin after a cut, where a hazard may be infinite.
        if low == high || (!stretch.is_first && (high - low) * (end - start) <= allowed) {
            let hazard = low.midpoint(high);
            let added = hazard * (end - start);
            if added < -allowed {
                return Err(NEGATIVE);
            }
            self.pass(added.max(0.0), end, events, |level| {
                end.min(start + level / hazard)
            });
            return Ok(());
        }
        [self.position, self.end] = stretch.inside.map(|time| log(time - stretch.origin));
        (self.origin, self.is_at_start) = (stretch.origin, stretch.is_first);
        if stretch.is_first {
            self.width = WIDEST;
        }
        Ok(())
    }

    /// Takes the next panel, given the hazard and the offset at its nodes, or narrows it.
    fn advance(
        &mut self,
        hazards: &[f64; POINTS],
        offsets: &[f64; POINTS],
        events: &mut Events,
    ) -> Result<(), &'static str> {
        self.panels += 1;
        let values: &[f64; POINTS] = &std::array::from_fn(|j| hazards[j] * offsets[j]);
        let width = self.panel_width();
        let (half, is_narrowest) = (width / 2.0, width < NARROWEST);
        // Rounding can take a hazard of 0 a little below it.
        let usable = -1e-13 * events.targets[self.waiting[0]].min(1e3)..1e300;
        if let Some(node) = values.iter().position(|value| !usable.contains(value)) {
            // What is wrong ahead does no harm to those whose events come first.
            if node > 0 && !is_narrowest {
                self.width = half;
                return Ok(());
            }
            return self.end_at_unusable(values[node], events);
        }
        let series = Series::new(values);
        let added = (half * series.total()).max(0.0);
        let allowed = match events.targets[self.waiting[0]] {
            f64::INFINITY => TOLERANCE * (self.total + added),
            next_target => TOLERANCE * next_target,
        };
        let excess = half * series.error() / allowed;
        if excess > 1.0 && !is_narrowest {
            self.width = half;
            return Ok(());
        }
        if self.is_at_start && values[0] > 0.0 && !self.take_head(values, allowed, events)? {
            return Ok(());
        }
        self.is_at_start = false;
        let integral = LazyCell::new(|| series.integral());
        let (origin, position, mut x) = (self.origin, self.position, -1.0);
        self.pass(added, origin + offsets[POINTS - 1], events, |level| {
            x = integral.reaching(level / half, x);
            origin + exp(position + half * (x + 1.0))
        });
        self.position += width;
        if excess <= 1e-3 || excess.is_nan() || is_narrowest {
            self.width = self.width.max(2.0 * width).min(WIDEST);
        }
        Ok(())
    }

    /// Ends everyone's wait at a `value` of the integrand that is negative, undefined or infinite.
    fn end_at_unusable(&mut self, value: f64, events: &mut Events) -> Result<(), &'static str> {
        let now = self.origin + exp(self.position);
        let time = match value {
            ..0.0 => return Err(NEGATIVE),
            0.0.. => now,
            // Once a hazard has died out, overflow further on says nothing.
            _ if now > 1.1 * self.last_active => f64::INFINITY,
            _ => f64::NAN,
        };
        for &row in std::mem::take(&mut self.waiting) {
            events.times[row] = time;
        }
        Ok(())
    }

    /// Integrates from the cut to the first node, taking the hazard as a power of the offset. If it
    /// is no power yet, the first node moves closer instead, and this gives `false`.
    fn take_head(
        &mut self,
        values: &[f64; POINTS],
        allowed: f64,
        events: &mut Events,
    ) -> Result<bool, &'static str> {
        let half = self.panel_width() / 2.0;
        let power = |node: usize| log(values[node] / values[0]) / (half * (NODES[node] + 1.0));
        let (near, power) = (power(1), power(POINTS / 2));
        let doubt = values[0] * (1.0 / near - 1.0 / power).abs();
        // Only after 0 are floats so dense.
        if doubt > allowed && self.origin == 0.0 && self.position > DEEPEST {
            self.position -= 2.0 * WIDEST;
            return Ok(false);
        }
        if power < 1e-3 && values[0] > allowed {
            return Err(INFINITE);
        }
        let (origin, first, head) = (self.origin, exp(self.position), values[0] / power.max(1e-3));
        self.pass(head, origin + first, events, |level| {
            origin + first * pow(level / head, 1.0 / power)
        });
        Ok(true)
    }

    /// Adds to the integral, which then runs to `end`. The events that this brings get the `time`
    /// of their level above the integral so far.
    pub fn pass(
        &mut self,
        added: f64,
        end: f64,
        events: &mut Events,
        mut time: impl FnMut(f64) -> f64,
    ) {
        while let Some((&row, rest)) = self.waiting.split_first()
            && events.targets[row] <= self.total + added
        {
            events.times[row] = time(events.targets[row] - self.total);
            (self.waiting, self.steps_at_last_event) = (rest, self.steps());
        }
        if added >= 1e-12 * self.total {
            self.last_active = end;
        }
        self.total += added;
    }
}
