//! Eight numbers at a time, in vector registers or in a plain array.

use std::hint::cold_path;
use std::ops::{Add, AddAssign, Div, Mul, Sub};
use std::sync::LazyLock;

use fearless_simd::{Level, f64x4, f64x8, prelude::*, u64x8};

/// The number of lanes. It is the same on every CPU, so that sums are taken in the same order.
pub const WIDTH: usize = 8;

/// 2⁵², whose low bits count whole numbers.
pub(super) const WHOLE: f64 = (1_u64 << 52) as f64;

/// A way to compute on [`Lanes`].
pub trait Unit: Copy {
    /// The vector type that this unit computes on.
    type Lanes: Lanes;

    /// One value in each lane.
    fn load_array(self, values: &[f64; WIDTH]) -> Self::Lanes;

    /// Two halves.
    fn join(self, low: &[f64; WIDTH / 2], high: &[f64; WIDTH / 2]) -> Self::Lanes;

    /// A vector with `value` in every lane.
    #[inline(always)]
    fn splat(self, value: f64) -> Self::Lanes {
        self.load_array(&[value; WIDTH])
    }

    /// The values from `at` on, with `padding` past their end.
    #[inline(always)]
    fn load(self, values: &[f64], at: usize, padding: f64) -> Self::Lanes {
        match values[at..].first_chunk() {
            Some(block) => self.load_array(block),
            None => {
                cold_path();
                let mut block = [padding; WIDTH];
                for (lane, slot) in block.iter_mut().enumerate() {
                    *slot = values.get(at + lane).copied().unwrap_or(padding);
                }
                self.load_array(&block)
            }
        }
    }
}

/// [`WIDTH`] numbers. Every operation is rounded once, as IEEE 754 prescribes, and none is
/// fused, so all implementations give the same bits.
pub trait Lanes:
    Copy
    + Add<Output = Self>
    + AddAssign
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    /// The lanes as an array.
    fn array(self) -> [f64; WIDTH];

    /// The absolute value of each lane.
    fn magnitude(self) -> Self;

    /// The square root of each lane.
    fn root(self) -> Self;

    /// `then` in the lanes where `self < limit`, `otherwise` in the rest.
    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self;

    /// The lesser in each lane, or the one that is not NaN. A zero may take either sign.
    fn lesser(self, other: Self) -> Self;

    /// The greater in each lane, or the one that is not NaN. A zero may take either sign.
    fn greater(self, other: Self) -> Self;

    /// The low 12 bits, moved to the sign and exponent of a number with an empty fraction.
    fn low_bits_as_exponent(self) -> Self;

    /// The k, and the m from 1 to 2, of positive normal numbers 2ᵏ·m.
    fn exponent_and_fraction(self) -> (Self, Self);

    /// Each lane takes the value from `BY` lanes before it, or else `padding`.
    fn moved_up<const BY: usize>(self, padding: f64) -> Self;

    /// Each lane takes the value from `BY` lanes after it, or else `padding`.
    fn moved_down<const BY: usize>(self, padding: f64) -> Self;

    /// Writes from `at` on, as many lanes as there is room for.
    #[inline(always)]
    fn store(self, values: &mut [f64], at: usize) {
        let rest = &mut values[at..];
        match rest.first_chunk_mut() {
            Some(block) => *block = self.array(),
            None => {
                cold_path();
                for (lane, result) in self.array().into_iter().enumerate() {
                    if let Some(value) = rest.get_mut(lane) {
                        *value = result;
                    }
                }
            }
        }
    }

    /// The sum of the lanes.
    #[inline(always)]
    fn total(self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self.array();
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

/// Vector instructions.
#[derive(Clone, Copy)]
pub struct Vectors<S>(pub S);

impl<S: Simd> Unit for Vectors<S> {
    type Lanes = f64x8<S>;

    #[inline(always)]
    fn load_array(self, values: &[f64; WIDTH]) -> f64x8<S> {
        f64x8::load_array_ref(self.0, values)
    }

    #[inline(always)]
    fn join(self, low: &[f64; WIDTH / 2], high: &[f64; WIDTH / 2]) -> f64x8<S> {
        self.0.combine_f64x4(
            f64x4::load_array_ref(self.0, low),
            f64x4::load_array_ref(self.0, high),
        )
    }
}

impl<S: Simd> Lanes for f64x8<S> {
    #[inline(always)]
    fn array(self) -> [f64; WIDTH] {
        self.to_array()
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        self.simd_lt(limit).select(then, otherwise)
    }

    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        self.min_precise(other)
    }

    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        self.max_precise(other)
    }

    #[inline(always)]
    fn low_bits_as_exponent(self) -> Self {
        (self.bitcast::<u64x8<S>>() << 52).bitcast()
    }

    #[inline(always)]
    fn exponent_and_fraction(self) -> (Self, Self) {
        let bits = self.bitcast::<u64x8<S>>();
        let biased: Self = ((bits >> 52) | WHOLE.to_bits()).bitcast();
        (
            biased - (WHOLE + 1023.0),
            (((bits << 12) >> 12) | 1.0_f64.to_bits()).bitcast(),
        )
    }

    #[inline(always)]
    fn moved_up<const BY: usize>(self, padding: f64) -> Self {
        self.shift_elements_right::<BY>(padding)
    }

    #[inline(always)]
    fn moved_down<const BY: usize>(self, padding: f64) -> Self {
        self.shift_elements_left::<BY>(padding)
    }
}

/// Ordinary arithmetic, a lane at a time.
#[derive(Clone, Copy)]
pub struct Scalars;

/// The lanes of [`Scalars`].
#[derive(Clone, Copy)]
pub struct Array([f64; WIDTH]);

impl Unit for Scalars {
    type Lanes = Array;

    #[inline(always)]
    fn load_array(self, values: &[f64; WIDTH]) -> Array {
        Array(*values)
    }

    #[inline(always)]
    fn join(self, &[a, b, c, d]: &[f64; WIDTH / 2], &[e, f, g, h]: &[f64; WIDTH / 2]) -> Array {
        Array([a, b, c, d, e, f, g, h])
    }
}

macro_rules! lane_by_lane {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Array {
            type Output = Self;
            #[inline]
            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|lane| self.0[lane].$method(other.0[lane])))
            }
        }

        impl $operator<f64> for Array {
            type Output = Self;
            #[inline]
            fn $method(self, other: f64) -> Self {
                self.$method(Self([other; WIDTH]))
            }
        }
    )*};
}
lane_by_lane!(Add add, Sub sub, Mul mul, Div div);

impl AddAssign for Array {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Lanes for Array {
    fn array(self) -> [f64; WIDTH] {
        self.0
    }

    fn magnitude(self) -> Self {
        Self(self.0.map(f64::abs))
    }

    fn root(self) -> Self {
        Self(self.0.map(f64::sqrt))
    }

    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        Self(std::array::from_fn(|lane| {
            let below = self.0[lane] < limit.0[lane];
            if below { then } else { otherwise }.0[lane]
        }))
    }

    fn lesser(self, other: Self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane].min(other.0[lane])))
    }

    fn greater(self, other: Self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane].max(other.0[lane])))
    }

    fn low_bits_as_exponent(self) -> Self {
        Self(self.0.map(|value| f64::from_bits(value.to_bits() << 52)))
    }

    fn exponent_and_fraction(self) -> (Self, Self) {
        let fraction = |value: f64| f64::from_bits(value.to_bits() << 12 >> 12 | 1.0_f64.to_bits());
        (
            Self(self.0.map(|value| (value.to_bits() >> 52) as f64 - 1023.0)),
            Self(self.0.map(fraction)),
        )
    }

    fn moved_up<const BY: usize>(self, padding: f64) -> Self {
        let mut moved = [padding; WIDTH];
        moved[BY..].copy_from_slice(&self.0[..WIDTH - BY]);
        Self(moved)
    }

    fn moved_down<const BY: usize>(self, padding: f64) -> Self {
        let mut moved = [padding; WIDTH];
        moved[..WIDTH - BY].copy_from_slice(&self.0[BY..]);
        Self(moved)
    }
}

/// The best vector instructions of this CPU, or none under `SURVLAB_VECTORS=off`.
#[inline]
pub fn level() -> Option<Level> {
    static LEVEL: LazyLock<Option<Level>> = LazyLock::new(|| {
        let off = std::env::var("SURVLAB_VECTORS").is_ok_and(|v| v.eq_ignore_ascii_case("off"));
        (!off).then(Level::new)
    });
    if let Some(forced) = FORCED.get() {
        return forced;
    }
    *LEVEL
}

/// Evaluates an expression with `$unit` bound to the [`Unit`] that [`level`] names. Whatever it
/// calls on lanes must be `#[inline(always)]`, to be compiled for those instructions.
#[macro_export]
macro_rules! on_lanes {
    ($unit:ident => $body:expr) => {
        match $crate::vector::level() {
            Some(level) => $crate::vector::dispatch!(level, simd => {
                let $unit = $crate::vector::Vectors(simd);
                $body
            }),
            None => {
                let $unit = $crate::vector::Scalars;
                $body
            }
        }
    };
}

thread_local!(static FORCED: std::cell::Cell<Option<Option<Level>>> = const { std::cell::Cell::new(None) });

/// For tests: the results of `compute` without vectors and at each level that this CPU has.
pub fn at_every_level<T>(compute: impl Fn() -> T) -> Vec<T> {
    let best = Level::new();
    let mut levels = vec![None, Some(Level::baseline()), Some(best)];
    #[cfg(target_arch = "x86_64")]
    levels.extend([
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_avx2().map(Level::Avx2),
    ]);
    let results = levels.into_iter().map(|level| {
        FORCED.set(Some(level));
        let result = compute();
        FORCED.set(None);
        result
    });
    results.collect()
}
