//! The standard normal quantile on lanes, by Wichura's rational functions (Algorithm AS 241).

use super::{Lanes, Unit, WIDTH, log, on_lanes};

/// The numerator and the denominator within 0.425 of the middle, from the constant term up.
const MIDDLE: [[f64; 8]; 2] = [
    [
        3.387_132_872_796_366_6,
        133.141_667_891_784_38,
        1_971.590_950_306_551_4,
        13_731.693_765_509_46,
        45_921.953_931_549_87,
        67_265.770_927_008_7,
        33_430.575_583_588_13,
        2_509.080_928_730_122_7,
    ],
    [
        1.0,
        42.313_330_701_600_91,
        687.187_007_492_057_9,
        5_394.196_021_424_751,
        21_213.794_301_586_597,
        39_307.895_800_092_71,
        28_729.085_735_721_943,
        5_226.495_278_852_546,
    ],
];
/// The coefficients of the rational approximation in the tails: numerator, then denominator.
const TAILS: [[f64; 8]; 2] = [
    [
        1.423_437_110_749_683_5,
        4.630_337_846_156_545,
        5.769_497_221_460_691,
        3.647_848_324_763_204_5,
        1.270_458_252_452_368_4,
        0.241_780_725_177_450_6,
        0.022_723_844_989_269_184,
        7.745_450_142_783_414e-4,
    ],
    [
        1.0,
        2.053_191_626_637_759,
        1.676_384_830_183_803_8,
        0.689_767_334_985_1,
        0.148_103_976_427_480_08,
        0.015_198_666_563_616_457,
        5.475_938_084_995_345e-4,
        1.050_750_071_644_416_9e-9,
    ],
];
/// The least tail that they serve.
pub(super) const LEAST_TAIL: f64 = 2e-11;

/// Replaces each p, no nearer to 0 or 1 than [`LEAST_TAIL`], with Φ⁻¹(p).
pub(super) fn quantile_in_place(values: &mut [f64]) {
    on_lanes!(unit => for at in (0..values.len()).step_by(WIDTH) {
        let p = unit.load(values, at, 0.5);
        let (centred, zero) = (p - 0.5, unit.splat(0.0));
        let near = unit.splat(0.180_625) - centred * centred;
        let far = (zero - log(unit, p.lesser(unit.splat(1.0) - p))).root() - 1.6;
        let sign = centred.if_below(zero, unit.splat(-1.0), unit.splat(1.0));
        let above = near.if_below(
            zero,
            sign * polynomial(unit, &TAILS[0], far),
            centred * polynomial(unit, &MIDDLE[0], near),
        );
        let below = near.if_below(
            zero,
            polynomial(unit, &TAILS[1], far),
            polynomial(unit, &MIDDLE[1], near),
        );
        (above / below).store(values, at);
    });
}

#[inline(always)]
fn polynomial<U: Unit>(unit: U, coefficients: &[f64; 8], x: U::Lanes) -> U::Lanes {
    let mut sum = unit.splat(coefficients[7]);
    for &coefficient in coefficients[..7].iter().rev() {
        sum = sum * x + coefficient;
    }
    sum
}
