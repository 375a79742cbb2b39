//! The bandwidth b that smooths a rule's decision.

use survlab_core::stats;

use super::smoothed_value::Numerics;
use crate::vector;

/// The interquartile range of a normal distribution, in standard deviations.
const NORMAL_IQR: f64 = 1.34;

/// `factor` · m^(−1/5) · min(sd, IQR/1.34) of the m values in `index`; the sd alone if the IQR
/// is 0. A constant index gets a tiny b, which makes Φ an indicator.
pub(super) fn decision_bandwidth(
    index: &[f64],
    factor: f64,
    numerics: Numerics,
    scratch: &mut Vec<f64>,
) -> f64 {
    let rows = index.len() as f64;
    let mut select = |sd: f64| {
        scratch.clear();
        scratch.extend_from_slice(index);
        let iqr = stats::quantile(scratch, 0.75) - stats::quantile(scratch, 0.25);
        if iqr > 0.0 {
            sd.min(iqr / NORMAL_IQR)
        } else {
            sd
        }
    };
    let spread = match numerics {
        Numerics::Plain => select(stats::sd(index)),
        Numerics::Fast => {
            let mean = vector::sum(index) / rows;
            let sd = (vector::squares_about(mean, index) / (rows - 1.0)).sqrt();
            match quartiles_are_apart(index, mean, NORMAL_IQR * sd) {
                true => sd,
                false => select(sd),
            }
        }
    };
    (factor * libm::pow(rows, -0.2) * spread).max(1e-100)
}

/// Tries to prove by counting, which is far cheaper than selecting, that the IQR exceeds `width`:
/// it slides a window of that width from `centre` until over a quarter lies on each side.
fn quartiles_are_apart(index: &[f64], mut centre: f64, width: f64) -> bool {
    // Each quartile interpolates between two of this many outermost values.
    let needed = index.len().saturating_sub(1).div_ceil(4) + 1;
    let mut slide = width / 16.0;
    for _ in 0..6 {
        let (below, above) =
            vector::count_outside(centre - width / 2.0, centre + width / 2.0, index);
        match (below >= needed, above >= needed) {
            (true, true) => return true,
            (false, false) => return false,
            (true, false) => centre -= slide,
            (false, true) => centre += slide,
        }
        slide /= 2.0;
    }
    false
}

#[cfg(test)]
mod tests {
    use survlab_core::{StreamKey, open_uniform};

    use super::*;

    fn bandwidth(index: &[f64], numerics: Numerics) -> f64 {
        decision_bandwidth(index, 0.9, numerics, &mut Vec::new())
    }

    #[test]
    fn counting_gives_the_bandwidth_that_selection_gives() {
        let mut stream = StreamKey::new(2026).stream();
        for case in 0..3000 {
            let mut draw = || open_uniform(&mut stream);
            let index: Vec<f64> = (0..2 + case % 97)
                .map(|_| match case % 3 {
                    0 => draw() + draw(),
                    1 => (4.0 * draw() * draw()).round(),
                    _ => 1.0 / draw(),
                })
                .collect();
            let ratio = bandwidth(&index, Numerics::Fast) / bandwidth(&index, Numerics::Plain);
            assert!((ratio - 1.0).abs() < 1e-13, "{index:?}");
        }
    }

    #[test]
    fn the_sd_stands_in_for_an_iqr_of_zero() {
        let mut index = [0.0; 32];
        index[0] = 32.0_f64.sqrt();
        assert!((bandwidth(&index, Numerics::Fast) - 0.45).abs() < 1e-15);
    }
}
