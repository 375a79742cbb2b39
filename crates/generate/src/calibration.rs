//! Parameters that are solved for, so that population means meet their targets.
//!
//! Each is first bracketed on its own, on a small lattice, since nothing is known of its size or
//! its sign. Newton's method then moves them all together on the full one.

use nalgebra::{DMatrix, DVector};

use crate::population::Worlds;
use crate::tally::Tally;
use crate::{DesignError, Intervention, Mean, POPULATION_ROWS, Population, Source};

const ROUGH_ROWS: usize = 4096;
/// The size of the lattice for a share within 0.1 of 0 or 1, whose relative error would otherwise be large.
const FINE_ROWS: usize = 16 * POPULATION_ROWS;
/// The gap between a mean and its target, in SDs of the formula, at which the search stops.
const TOLERANCE: f64 = 1e-4;
/// The gap, in SDs of the formula, above which a target counts as missed.
const LARGEST_GAP: f64 = 2e-3;
/// A gap this small is about the lattice's own error, and is not worth costly slopes.
const LATTICE_ERROR: f64 = 3e-4;

/// The target to which one parameter is calibrated.
#[derive(Clone, Debug, PartialEq)]
pub struct Calibration {
    /// The parameter's setting, as in [`DesignError::key`].
    pub key: String,
    /// The value that the population mean should have.
    pub target: f64,
    /// The least and the greatest value to try.
    pub between: Option<[f64; 2]>,
}

/// A mean less its target, and the SD of its formula.
#[derive(Clone, Copy)]
struct Gap {
    gap: f64,
    sd: f64,
}

impl Gap {
    fn is_within(self, tolerance: f64) -> bool {
        self.gap.abs() <= tolerance * self.sd + 1e-12
    }
}

/// The parameter values that meet the `aims`. For any values, `design` returns the design and each aim's
/// mean, which is over the subjects who could be in a sample. `locate` converts a [`DesignError`] to the
/// caller's kind of error.
///
/// # Errors
/// If no values give a design, or none reach a target.
pub fn calibrate<P: Population, E>(
    aims: &[Calibration],
    design: impl Fn(&[f64]) -> Result<(P, Vec<Mean>), E>,
    locate: impl Fn(DesignError) -> E,
) -> Result<Vec<f64>, E> {
    let gaps = |values: &[f64], rows: usize| {
        let (design, means) = design(values)?;
        let mut tallies = vec![Tally::default(); aims.len()];
        for lattice in 0..rows.div_ceil(POPULATION_ROWS) {
            let source = Source::shifted_lattice(lattice, 0);
            let mut worlds = Worlds::new(|set: &Intervention| {
                design.population(&mut source.clone(), rows.min(POPULATION_ROWS), set)
            });
            for (tally, mean) in tallies.iter_mut().zip(&means) {
                tally.add(lattice, worlds.contribution(mean, true).map_err(&locate)?);
            }
        }
        let mut gaps = Vec::new();
        for ((aim, mean), mut tally) in aims.iter().zip(&means).zip(tallies) {
            let summary = tally.summary();
            mean.check(summary.value).map_err(&locate)?;
            gaps.push(Gap {
                gap: summary.value - aim.target,
                sd: summary.sd,
            });
        }
        Ok(gaps)
    };
    let start = |aim: &Calibration| aim.between.map_or(0.25, |[low, high]| (low + high) / 2.0);
    let mut values = Vec::from_iter(aims.iter().map(start));
    let mut ranges = vec![(f64::NAN, f64::NAN); aims.len()];
    for rows in [ROUGH_ROWS, POPULATION_ROWS] {
        for at in (0..aims.len())
            .cycle()
            .take(if aims.len() == 1 { 1 } else { 2 * aims.len() })
        {
            let mut trial = values.clone();
            let gap = |value: f64| {
                trial[at] = value;
                Ok(gaps(&trial, rows)?[at])
            };
            (values[at], ranges[at]) = search(&aims[at], values[at], gap)?;
        }
        let negated = |at: usize| {
            Vec::from_iter(
                values
                    .iter()
                    .enumerate()
                    .map(|(k, it)| if k == at { -it } else { *it }),
            )
        };
        let is_positive = |at: usize| values[at] > 0.0 && gaps(&negated(at), ROUGH_ROWS).is_err();
        let is_positive = Vec::from_iter((0..aims.len()).map(is_positive));
        if aims.len() > 1 {
            polish(aims, &mut values, &is_positive, [ROUGH_ROWS; 2], gaps)?;
        }
        let left = polish(
            aims,
            &mut values,
            &is_positive,
            [ROUGH_ROWS, POPULATION_ROWS],
            gaps,
        )?;
        let Some(missed) = left.iter().position(|gap| !gap.is_within(LARGEST_GAP)) else {
            let is_rare = |(aim, it): (&Calibration, &Gap)| {
                [aim.target, 1.0 - aim.target]
                    .iter()
                    .any(|&share| share > 0.0 && it.sd > 3.0 * share && it.sd < 0.3)
            };
            if aims.iter().zip(&left).any(is_rare) {
                polish(
                    aims,
                    &mut values,
                    &is_positive,
                    [POPULATION_ROWS, FINE_ROWS],
                    gaps,
                )?;
            }
            return Ok(values);
        };
        let (aim, (least, most)) = (&aims[missed], ranges[missed]);
        // Only a target as rare as one row of the small lattice is worth the search again.
        let is_near = least.abs().min(most.abs()) < 5.0 / ROUGH_ROWS as f64 || least * most <= 0.0;
        if rows == POPULATION_ROWS || !is_near {
            let shown = |gap: f64| format!("{:.4}", gap + aim.target);
            let reason = match least * most > 0.0 {
                true => format!(
                    "the values tried give means from {} to {}",
                    shown(least),
                    shown(most)
                ),
                false if aims.len() == 1 => format!(
                    "the mean jumps past the target, and comes no closer than {}",
                    shown(left[missed].gap)
                ),
                false => {
                    "no values were found that meet the other targets too; give a range to search with `between`".into()
                }
            };
            let message = format!("a mean of {} cannot be reached: {reason}", aim.target);
            return Err(locate(DesignError::new(&aim.key, message)));
        }
    }
    unreachable!("the full lattice gives an answer or an error")
}

/// A value at which `gap` is near 0, or else `start`; and the least and the greatest gap seen.
fn search<E>(
    aim: &Calibration,
    start: f64,
    mut gap: impl FnMut(f64) -> Result<Gap, E>,
) -> Result<(f64, (f64, f64)), E> {
    let candidates = match aim.between {
        Some([low, high]) => Vec::from_iter(
            [0, 8, 4, 2, 6, 1, 3, 5, 7].map(|k| low + (high - low) * f64::from(k) / 8.0),
        ),
        None => {
            let sizes = (1..=15).flat_map(|k| [libm::ldexp(1.0, 2 * k), libm::ldexp(1.0, -2 * k)]);
            [start, 1.0, 0.0, -1.0]
                .into_iter()
                .chain(sizes.flat_map(|size| [size, -size]))
                .collect()
        }
    };
    let (mut seen, mut refusal) = (Vec::<(f64, f64)>::new(), None);
    let range = |seen: &[(f64, f64)]| {
        survlab_core::stats::range(&Vec::from_iter(seen.iter().map(|it| it.1)))
    };
    for value in candidates {
        match gap(value) {
            Ok(own) if own.is_within(TOLERANCE) => return Ok((value, (own.gap, -own.gap))),
            Ok(own) => seen.insert(seen.partition_point(|it| it.0 < value), (value, own.gap)),
            Err(error) => refusal = refusal.or(Some(error)),
        }
        if let Some(pair) = seen.windows(2).find(|it| it[0].1 * it[1].1 < 0.0) {
            return Ok((root(pair[0], pair[1], gap)?, range(&seen)));
        }
    }
    match refusal {
        Some(error) if seen.is_empty() => Err(error),
        _ => Ok((start, range(&seen))),
    }
}

/// The Illinois method, between two values with their gaps, which differ in sign.
fn root<E>(
    mut old: (f64, f64),
    mut new: (f64, f64),
    mut gap: impl FnMut(f64) -> Result<Gap, E>,
) -> Result<f64, E> {
    for _ in 0..100 {
        let value = (old.0 * new.1 - new.0 * old.1) / (new.1 - old.1);
        let own = gap(value)?;
        if own.is_within(10.0 * TOLERANCE) || (new.0 - old.0).abs() < 1e-6 * value.abs() {
            return Ok(value);
        }
        old = if own.gap * new.1 < 0.0 {
            new
        } else {
            (old.0, old.1 / 2.0)
        };
        new = (value, own.gap);
    }
    Ok(new.0)
}

/// Refines all parameters together by Newton's method while it improves, and returns the remaining gaps. A
/// parameter that `is_positive` by nature moves by ratios. The gaps use the second number of `rows`. The
/// Jacobian uses the first, which is cheaper, for as long as each step halves the next.
fn polish<E>(
    aims: &[Calibration],
    values: &mut Vec<f64>,
    is_positive: &[bool],
    [mut slope_rows, rows]: [usize; 2],
    gaps: impl Fn(&[f64], usize) -> Result<Vec<Gap>, E>,
) -> Result<Vec<Gap>, E> {
    let mut own = gaps(values, rows)?;
    let count = aims.len();
    for _ in 0..60 {
        if own.iter().all(|gap| gap.is_within(TOLERANCE)) {
            break;
        }
        let in_sds =
            |gaps: &[Gap]| DVector::from_fn(count, |at, _| gaps[at].gap / own[at].sd.max(1e-9));
        let after = |step: &DVector<f64>, rows: usize| {
            let moved = |at: usize| {
                if is_positive[at] {
                    values[at] * libm::exp(step[at])
                } else {
                    values[at] + step[at]
                }
            };
            let moved = Vec::from_iter((0..count).map(moved));
            Some((gaps(&moved, rows).ok()?, moved))
        };
        // A mean over a lattice moves in steps, so a slope needs a base that is wide, but not so
        // wide that it bends. Each column is the change over its parameter's width.
        let slope = |at: usize| {
            let mut width = 0.02
                * if is_positive[at] {
                    1.0
                } else {
                    values[at].abs().max(1e-3)
                };
            let mut found = None;
            for _ in 0..4 {
                let side = |sign: f64| {
                    let step = DVector::from_fn(count, |k, _| f64::from(k == at) * sign * width);
                    after(&step, slope_rows)
                };
                let change = match [1.0, -1.0].map(|sign| side(sign).map(|it| in_sds(&it.0))) {
                    [Some(up), Some(down)] => (up - down) / 2.0,
                    [Some(up), None] => up - in_sds(&own),
                    [None, down] => in_sds(&own) - down?,
                };
                let size = found.insert((change, width)).0.amax();
                if (0.003..0.06).contains(&size) {
                    break;
                }
                width *= (0.02 / size).min(30.0);
            }
            found
        };
        // A step gains if the next one, by the same slopes, would be shorter. Unlike the gaps
        // themselves, that does not depend on how nearly two aims agree.
        let (tries, gain) = if slope_rows < rows {
            (1, 0.5)
        } else {
            (10, 1.0)
        };
        let better = |(slopes, widths): (Vec<_>, Vec<f64>)| {
            let slopes = DMatrix::from_columns(&slopes).lu();
            let newton = |gaps: &[Gap]| slopes.solve(&-in_sds(gaps));
            let step = newton(&own)?;
            (0..tries).find_map(|halvings| {
                let part = |at: usize, _| libm::ldexp(step[at] * widths[at], -halvings);
                let (gaps, moved) = after(&DVector::from_fn(count, part), rows)?;
                let is_allowed = aims.iter().zip(&moved).all(|(aim, value)| {
                    aim.between
                        .is_none_or(|[low, high]| (low..=high).contains(value))
                });
                (is_allowed && newton(&gaps)?.amax() < gain * step.amax()).then_some((moved, gaps))
            })
        };
        match (0..count)
            .map(slope)
            .collect::<Option<_>>()
            .and_then(better)
        {
            Some(found) => (*values, own) = found,
            None if slope_rows < rows && !own.iter().all(|gap| gap.is_within(LATTICE_ERROR)) => {
                slope_rows = rows;
            }
            None => break,
        }
    }
    Ok(own)
}
