//! Event times from a hazard: subjects who share a curve are gathered, and each curve is followed.

use survlab_core::formula::Workspace;
use survlab_core::{Groups, sort};

use super::curve::{self, Curve, Events, NEGATIVE};
use super::cycles::Cycles;
use super::exposure::{Exposure, NEVER};
use crate::DesignError;

/// The number of curves that advance together.
const ABREAST: usize = 64;

pub(super) struct Walk {
    pub times: Vec<f64>,
    /// The integral for each distinct curve, as far as it was needed.
    pub totals: Vec<f64>,
}

/// Integrates each distinct curve up to its subjects' targets. An infinite target is never reached, and is
/// followed only if the integral `is_whole`.
pub(super) fn walk(exposure: &Exposure, is_whole: bool) -> Result<Walk, DesignError> {
    let Exposure {
        parts,
        factor,
        from,
        until,
        target,
        ..
    } = exposure;
    let mut rows = sort::rising(target);
    rows.retain(|&row| is_whole || target[row].is_finite());
    let signs = Vec::from_iter(factor.iter().map(|factor| 1.0_f64.copysign(*factor)));
    let columns = parts.names().filter_map(|name| parts.numbers(name));
    let columns = columns.chain([&signs[..], from, until]);
    let varies = |column: &&[f64]| column.iter().any(|value| *value != column[0]);
    let groups = Groups::new(&Vec::from_iter(columns.filter(varies)), rows);

    let never = |target: &f64| {
        if target.is_nan() {
            f64::NAN
        } else {
            f64::INFINITY
        }
    };
    let mut events = Events {
        targets: target,
        times: target.iter().map(never).collect(),
    };
    let (shape, mut cycles) = (exposure.shape(), Cycles::new(exposure));
    let (mut totals, mut workspace) = (Vec::new(), Workspace::default());
    for groups in Vec::from_iter(groups.iter()).chunks(ABREAST) {
        let curves = groups
            .iter()
            .map(|rows| Curve::new(&shape, rows, until[rows[0]].min(NEVER)));
        let mut curves = curves.collect::<Result<Vec<_>, _>>()?;
        if let Some(cycles) = &mut cycles {
            cycles.follow(&mut curves, &mut events, &mut workspace)?;
        } else {
            for curve in &mut curves {
                curve.cover([from[curve.waiting[0]], curve.until]);
            }
            curve::follow(&shape, &mut curves, &mut events, &mut workspace)?;
        }
        totals.extend(curves.iter().map(|curve| curve.total));
    }
    Ok(Walk {
        times: events.times,
        totals,
    })
}

/// The times where the hazard is all in its factor.
pub(super) fn at_constant_rates(exposure: &Exposure) -> Result<Vec<f64>, DesignError> {
    let mut times = Vec::with_capacity(exposure.target.len());
    for (row, (&from, &wait)) in exposure.from.iter().zip(&exposure.target).enumerate() {
        let until = exposure.until[row].min(NEVER);
        if exposure.factor[row] < 0.0 && wait.is_finite() && from < until {
            return Err(exposure.shape().error(NEGATIVE));
        }
        let time = from + wait;
        times.push(if time >= until { f64::INFINITY } else { time });
    }
    Ok(times)
}
