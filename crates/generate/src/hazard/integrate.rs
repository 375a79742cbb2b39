//! Integrates a hazard forwards until each subject's target is reached.
//!
//! Time is cut where the formula may jump. From each cut on, the variable of integration is the
//! logarithm of the time since it, in which a power of that time is smooth, even an infinite one,
//! and no unit of time is special. Panels halve until a polynomial fits.

use libm::{exp, log, pow};
use survlab_core::vector::exp_in_place;
use survlab_core::{Groups, sort};

use super::chebyshev::{NODES, POINTS, Series};
use super::{Exposure, NEVER, TIME};
use crate::DesignError;

/// The error allowed in a panel, as a share of the least target that is still ahead.
const TOLERANCE: f64 = 2e-9;
/// Panels keep this share of the time away from a cut, so that rounding puts none across it.
const MARGIN: f64 = 1e-12;
/// The log of the least time at which the hazard is looked at, about.
const DEEPEST: f64 = -200.0;
const WIDEST: f64 = 8.0;
/// A panel this narrow is taken as it is.
const NARROWEST: f64 = 1e-12;
const MOST_PANELS: u32 = 200_000;
/// Curves that advance together, so that the formula is evaluated on long columns.
const ABREAST: usize = 64;

/// Where two arguments of one of these are equal, the formula may jump, bend or peak.
const CUTTING: [&str; 9] = ["-", "<", "<=", ">", ">=", "pmin", "pmax", "min", "max"];

pub(super) const NEGATIVE: &str =
    "the hazard is negative for some subjects; `until` can end it sooner";

pub(super) struct Walk {
    pub times: Vec<f64>,
    /// The integral for each distinct curve, as far as it was needed.
    pub totals: Vec<f64>,
}

/// The progress of subjects who differ only in their targets.
struct Curve<'a> {
    /// Those without an event yet, from the least target on.
    waiting: &'a [usize],
    /// The cuts ahead, the next one last.
    cuts: Vec<f64>,
    /// The last cut, and the logarithms of the times from it to here and to the next.
    start: f64,
    position: f64,
    end: f64,
    is_at_start: bool,
    width: f64,
    total: f64,
    /// Whether the hazard has died out, so that overflow further on says nothing.
    has_faded: bool,
    panels: u32,
}

/// An infinite target is never reached, and is followed only if the integral `is_whole`.
pub(super) fn walk(exposure: &Exposure, is_whole: bool) -> Result<Walk, DesignError> {
    let Exposure {
        parts,
        sign,
        from,
        until,
        target,
        ..
    } = exposure;
    let never = |target: &f64| {
        if target.is_nan() {
            f64::NAN
        } else {
            f64::INFINITY
        }
    };
    let mut times = Vec::from_iter(target.iter().map(never));
    let mut rows = sort::rising(target);
    rows.retain(|&row| is_whole || target[row].is_finite());
    let columns = parts.names().filter_map(|name| parts.numbers(name));
    let columns = columns.chain([&sign[..], from, until]);
    let varies = |column: &&[f64]| column.iter().any(|value| *value != column[0]);
    let groups = Groups::new(&Vec::from_iter(columns.filter(varies)), rows);

    let mut totals = Vec::new();
    for groups in Vec::from_iter(groups.iter()).chunks(ABREAST) {
        let cuts = cuts(exposure, &Vec::from_iter(groups.iter().map(|it| it[0])))?;
        let curves = groups.iter().zip(cuts);
        let mut curves = Vec::from_iter(curves.map(|(rows, cuts)| Curve::new(rows, cuts)));
        loop {
            let (mut rows, mut offsets, mut at) = (Vec::new(), Vec::new(), Vec::new());
            for curve in curves.iter().filter(|it| !it.waiting.is_empty()) {
                let mut own = NODES.map(|x| curve.log_offset(x));
                exp_in_place(&mut own);
                rows.extend([curve.waiting[0]; POINTS]);
                at.extend(own.map(|offset| curve.start + offset));
                offsets.push(own);
            }
            if rows.is_empty() {
                break;
            }
            let hazards = exposure.shape(&rows, at)?;
            let panels = hazards.as_chunks::<POINTS>().0.iter().zip(offsets);
            for (curve, (hazards, offsets)) in curves
                .iter_mut()
                .filter(|it| !it.waiting.is_empty())
                .zip(panels)
            {
                curve
                    .advance(hazards, &offsets, target, &mut times)
                    .map_err(|it| exposure.error(it))?;
            }
        }
        totals.extend(curves.iter().map(|curve| curve.total));
    }
    Ok(Walk { times, totals })
}

/// For each of `rows`, from the last to the first: the end of its time at risk, the times at which
/// the formula compares a straight line in `t` with another, and the start.
fn cuts(exposure: &Exposure, rows: &[usize]) -> Result<Vec<Vec<f64>>, DesignError> {
    let limits = |&row: &usize| vec![exposure.until[row].min(NEVER), exposure.from[row]];
    let (mut cuts, shape) = (
        Vec::from_iter(rows.iter().map(limits)),
        &exposure.hazard.shape,
    );
    for arguments in shape.calls(&CUTTING).filter(|it| it.len() > 1) {
        let gap = shape.applying("-", arguments[..2].to_vec());
        if !gap.uses(TIME) {
            continue;
        }
        let at = |times: Vec<f64>| exposure.evaluate(&gap, rows, times);
        let (at_zero, at_one) = (at(vec![0.0; rows.len()])?, at(vec![1.0; rows.len()])?);
        let slope = |k: usize| at_one[k] - at_zero[k];
        let roots = Vec::from_iter((0..rows.len()).map(|k| -at_zero[k] / slope(k)));
        for (k, left) in at(roots.clone())?.into_iter().enumerate() {
            let root = roots[k] - left / slope(k);
            if (root / roots[k] - 1.0).abs() < 1e-6 && cuts[k][1] < root && root < cuts[k][0] {
                cuts[k].push(root);
            }
        }
    }
    for cuts in &mut cuts {
        cuts[0] = cuts[0].max(cuts[1]);
        cuts.sort_by(|a, b| b.total_cmp(a));
    }
    Ok(cuts)
}

impl<'a> Curve<'a> {
    fn new(waiting: &'a [usize], cuts: Vec<f64>) -> Self {
        let mut curve = Self {
            waiting,
            cuts,
            start: 0.0,
            position: 0.0,
            end: 0.0,
            is_at_start: true,
            width: WIDEST,
            total: 0.0,
            has_faded: false,
            panels: 0,
        };
        curve.pass_cut();
        curve
    }

    /// Moves to the next stretch of any length. After the last, those who wait have no event.
    fn pass_cut(&mut self) {
        while let Some((start, &end)) = self.cuts.pop().zip(self.cuts.last()) {
            let first = MARGIN * if start > 0.0 { start } else { end.min(1.0) };
            let length = end * (1.0 - MARGIN) - start;
            if length > 10.0 * first {
                (self.start, self.position, self.end) = (start, log(first), log(length));
                (self.is_at_start, self.width) = (true, WIDEST.min(self.end - self.position));
                return;
            }
        }
        self.waiting = &[];
    }

    /// The log of the time from the last cut to the point `x`, from −1 to 1, of the next panel.
    fn log_offset(&self, x: f64) -> f64 {
        self.position + self.width * (x + 1.0) / 2.0
    }

    /// Takes the next panel, given the hazard and the offset at its nodes, or narrows it.
    fn advance(
        &mut self,
        hazards: &[f64; POINTS],
        offsets: &[f64; POINTS],
        targets: &[f64],
        times: &mut [f64],
    ) -> Result<(), &'static str> {
        let values: &[f64; POINTS] = &std::array::from_fn(|j| hazards[j] * offsets[j]);
        self.panels += 1;
        if self.panels > MOST_PANELS {
            return Err("the hazard has too many jumps or turns to be integrated");
        }
        let (half, next_target) = (self.width / 2.0, targets[self.waiting[0]]);
        let is_narrowest = self.width < NARROWEST;
        // Rounding can take a hazard of 0 a little below it.
        let usable = -1e-13 * next_target.min(1e3)..1e300;
        if let Some(node) = values.iter().position(|it| !usable.contains(it)) {
            // What is wrong ahead does no harm to those whose events come first.
            if node > 0 && !is_narrowest {
                self.width /= 2.0;
            } else if values[node] < 0.0 {
                return Err(NEGATIVE);
            } else {
                let time = match (self.has_faded, values[node].is_nan()) {
                    (true, true) => f64::INFINITY,
                    (false, true) => f64::NAN,
                    (_, false) => self.start + exp(self.position),
                };
                std::mem::take(&mut self.waiting)
                    .iter()
                    .for_each(|&row| times[row] = time);
            }
            return Ok(());
        }
        let series = Series::new(values);
        let added = (half * series.total()).max(0.0);
        let scale = if next_target.is_finite() {
            next_target
        } else {
            self.total + added
        };
        let excess = half * series.error() / (TOLERANCE * scale);
        if excess > 1.0 && !is_narrowest {
            self.width /= 2.0;
            return Ok(());
        }

        if self.is_at_start && values[0] > 0.0 {
            // Between the cut and the first node, the hazard is taken as a power of the offset.
            let power = |node: usize| log(values[node] / values[0]) / (half * (NODES[node] + 1.0));
            let (near, power) = (power(1), power(POINTS / 2));
            // If it is no power yet, the first node moves closer. Only after 0 are floats so dense.
            let doubt = values[0] * (1.0 / near - 1.0 / power).abs();
            if doubt > TOLERANCE * scale && self.start == 0.0 && self.position > DEEPEST {
                self.position -= 2.0 * WIDEST;
                return Ok(());
            }
            if power < 1e-3 && values[0] > TOLERANCE * scale {
                return Err(
                    "the hazard's integral is infinite from where it starts, as that of 1/t is",
                );
            }
            let (first, head) = (exp(self.position), values[0] / power.max(1e-3));
            self.pass(head, targets, times, |level| {
                first * pow(level / head, 1.0 / power)
            });
        }
        self.is_at_start = false;
        let (position, mut x) = (self.position, -1.0);
        let is_flat = hazards[0] > 0.0 && hazards.iter().all(|&it| it == hazards[0]);
        self.pass(added, targets, times, |level| {
            // Steps are the commonest rates, and need no search.
            if is_flat {
                return (offsets[0] + level / hazards[0]).min(offsets[POINTS - 1]);
            }
            x = series.reaching(level / half, x);
            exp(position + half * (x + 1.0))
        });

        let is_negligible = added < 1e-12 * self.total;
        self.has_faded = is_negligible && (self.has_faded || self.width > 0.1);
        self.position += self.width;
        let growth = if excess > 1e-3 && !is_narrowest {
            1.0
        } else {
            2.0
        };
        self.width = (growth * self.width)
            .min(WIDEST)
            .min(self.end - self.position);
        if self.width < NARROWEST / 4.0 {
            self.pass_cut();
        }
        Ok(())
    }

    /// Adds to the integral, and dates the events that this brings by the offset of their level
    /// above the integral so far.
    fn pass(
        &mut self,
        added: f64,
        targets: &[f64],
        times: &mut [f64],
        mut offset: impl FnMut(f64) -> f64,
    ) {
        while let Some((&row, rest)) = self.waiting.split_first()
            && targets[row] <= self.total + added
        {
            times[row] = self.start + offset(targets[row] - self.total);
            self.waiting = rest;
        }
        self.total += added;
    }
}
