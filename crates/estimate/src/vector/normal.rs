//! Weighted sums of Φ and φ, which share one exponential.
//!
//! # Numerics
//! With g = exp(−u²/2), φ(u) = g/√(2π) and Φ(−|u|) = g · P(|u|)/Q(|u|). P, Q and the polynomial
//! for g are minimax fits by Lawson's iteration. The absolute errors of Φ and φ are below 1e-9.

use std::f64::consts::LOG2_E;

use survlab_core::normal::DENSITY_AT_ZERO;

use survlab_core::vector::nearest_power_of_two;
use survlab_core::vector::{Lanes, Unit, WIDTH, on_lanes};

/// 2ᶠ for |f| ≤ 1/2, from the constant term up.
const POWER: [f64; 7] = [
    1.0,
    0.693_147_202_861_928_1,
    0.240_226_479_132_466_97,
    0.055_503_324_550_121_955,
    0.009_618_437_349_499_7,
    0.001_339_888_117_355_954_8,
    0.000_153_533_806_849_045_63,
];
const P: [f64; 4] = [
    0.5,
    0.297_311_277_175_035_6,
    0.086_246_626_807_945_86,
    0.009_893_175_600_638_69,
];
const Q: [f64; 5] = [
    1.0,
    1.392_507_076_776_044_4,
    0.783_553_949_853_594_8,
    0.214_674_336_303_620_32,
    0.024_880_941_760_464_34,
];

/// Φ(u) and exp(−u²/2).
#[inline(always)]
fn cdf_and_bell<U: Unit>(unit: U, u: U::Lanes) -> (U::Lanes, U::Lanes) {
    // Past 30 both are saturated; the cap keeps products clear of slow subnormal numbers.
    let cap = unit.splat(30.0);
    let a = u.magnitude().if_below(cap, u.magnitude(), cap);
    let square = a * a;
    let exponent = square * (-0.5 * LOG2_E);
    let (whole, power) = nearest_power_of_two(exponent);
    let f = exponent - whole;
    let f2 = f * f;
    let high = f2 * POWER[6] + (f * POWER[5] + POWER[4]);
    let bell = ((high * f2 + (f * POWER[3] + POWER[2])) * f2 + (f * POWER[1] + POWER[0])) * power;
    let p = (a * P[3] + P[2]) * square + (a * P[1] + P[0]);
    let q = (square * Q[4] + (a * Q[3] + Q[2])) * square + (a * Q[1] + Q[0]);
    let tail = bell * (p / q);
    (
        u.if_below(unit.splat(0.0), tail, unit.splat(1.0) - tail),
        bell,
    )
}

/// Σ_i `weights[i]` Φ(`scale` · `index[i]`), over as many rows as there are weights.
pub fn weighted_cdf(weights: &[f64], index: &[f64], scale: f64) -> f64 {
    let index = &index[..weights.len()];
    on_lanes!(unit => {
        let mut sum = unit.splat(0.0);
        for at in (0..weights.len()).step_by(WIDTH) {
            let (cdf, _) = cdf_and_bell(unit, unit.load(index, at, 0.0) * scale);
            sum += cdf * unit.load(weights, at, 0.0);
        }
        sum.total()
    })
}

/// [`weighted_cdf`], which also sets `densities[i]` to `weights[i]` φ(`scale` · `index[i]`).
pub fn weighted_cdf_and_pdf(
    weights: &[f64],
    index: &[f64],
    scale: f64,
    densities: &mut [f64],
) -> f64 {
    let (index, densities) = (&index[..weights.len()], &mut densities[..weights.len()]);
    on_lanes!(unit => {
        let mut sum = unit.splat(0.0);
        for at in (0..weights.len()).step_by(WIDTH) {
            let (cdf, bell) = cdf_and_bell(unit, unit.load(index, at, 0.0) * scale);
            let weight = unit.load(weights, at, 0.0);
            sum += cdf * weight;
            (bell * (weight * DENSITY_AT_ZERO)).store(densities, at);
        }
        sum.total()
    })
}

#[cfg(test)]
mod tests {
    use survlab_core::normal;

    use super::*;
    use survlab_core::vector::at_every_level;

    #[test]
    fn both_functions_are_within_1e_9_everywhere() {
        let grid = (-90_000..=90_000).map(|step| f64::from(step) * 1e-4);
        for u in grid.chain([25.0, -40.0, 1e300, f64::NEG_INFINITY]) {
            let mut pdf = [0.0];
            let cdf = weighted_cdf_and_pdf(&[1.0], &[u], 1.0, &mut pdf);
            assert!((cdf - normal::cdf(u)).abs() < 1e-9, "Φ at {u}");
            assert!((pdf[0] - normal::pdf(u)).abs() < 1e-9, "φ at {u}");
        }
    }

    #[test]
    fn sums_of_any_length_have_the_same_bits_at_every_level() {
        for rows in 0..70 {
            let index: Vec<f64> = (0..rows).map(|i| libm::tan(f64::from(i))).collect();
            let weights: Vec<f64> = (0..rows).map(|i| libm::cos(f64::from(i))).collect();
            let results = at_every_level(|| {
                let mut densities = vec![0.0; index.len()];
                let value = weighted_cdf_and_pdf(&weights, &index, 1.5, &mut densities);
                assert_eq!(value, weighted_cdf(&weights, &index, 1.5));
                (value, densities)
            });
            assert!(results.iter().all(|result| result == &results[0]));
            let plain = weights
                .iter()
                .zip(&index)
                .map(|(w, z)| w * normal::cdf(1.5 * z));
            assert!((results[0].0 - plain.sum::<f64>()).abs() <= 1e-9 * f64::from(rows));
        }
    }
}
