//! Random streams, derived by a stable hash so that no stream depends on another's use.

use std::fmt;
use std::str::FromStr;

use rand::{Rng, RngExt, SeedableRng};
use xxhash_rust::xxh3::xxh3_128;

use crate::normal;

/// The seed where none is given.
pub const DEFAULT_SEED: u64 = 2026;

/// The generator behind every random number.
pub type Stream = rand_pcg::Pcg64Dxsm;

/// The name of a random stream: a path of labels and indices below a seed.
///
/// ```
/// use survlab_core::{StreamKey, open_uniform};
/// let key = StreamKey::new(2026).child("resample").index(7);
/// assert_eq!(open_uniform(&mut key.stream()), open_uniform(&mut key.stream()));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StreamKey(u128);

impl StreamKey {
    /// The root of all streams for a seed.
    pub fn new(seed: u64) -> Self {
        Self(0).index(seed)
    }

    /// The stream called `label` below this one.
    #[must_use]
    pub fn child(self, label: &str) -> Self {
        self.mix(b'c', xxh3_128(label.as_bytes()))
    }

    /// Stream number `index` below this one.
    #[must_use]
    pub fn index(self, index: u64) -> Self {
        self.mix(b'i', index.into())
    }

    /// The generator at the start of this stream.
    pub fn stream(self) -> Stream {
        let mut seed = [0; 32];
        seed[..16].copy_from_slice(&self.mix(b's', 0).0.to_le_bytes());
        seed[16..].copy_from_slice(&self.mix(b's', 1).0.to_le_bytes());
        Stream::from_seed(seed)
    }

    /// The first `count` [`open_uniform`] draws of the key's stream.
    pub fn uniforms(self, count: usize) -> Vec<f64> {
        // Each draw waits for the last, so the two halves are drawn side by side.
        let mut values = vec![0.0; count.next_multiple_of(2)];
        let (first, second) = values.split_at_mut(count.div_ceil(2));
        let mut early = self.stream();
        let mut late = early.clone();
        late.advance(first.len() as u128);
        for (first, second) in first.iter_mut().zip(second) {
            (*first, *second) = (open_uniform(&mut early), open_uniform(&mut late));
        }
        values.truncate(count);
        values
    }

    fn mix(self, tag: u8, value: u128) -> Self {
        let mut bytes = [tag; 33];
        bytes[..16].copy_from_slice(&self.0.to_le_bytes());
        bytes[17..].copy_from_slice(&value.to_le_bytes());
        Self(xxh3_128(&bytes))
    }
}

/// 32 hexadecimal digits.
impl fmt::Display for StreamKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:032x}", self.0)
    }
}

/// A seed, or a key as it is displayed.
impl FromStr for StreamKey {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.len() {
            32 => u128::from_str_radix(text, 16).map(Self),
            _ => text.parse().map(Self::new),
        }
    }
}

/// A uniform draw that is never 0 or 1, so every quantile function is finite at it.
#[inline]
pub fn open_uniform(stream: &mut Stream) -> f64 {
    // (k + ½)/2⁵² for 52 random bits k, by way of 1 + k/2⁵².
    f64::from_bits(stream.next_u64() >> 12 | 1.0_f64.to_bits()) - (1.0 - f64::EPSILON / 2.0)
}

/// An Exp(1) draw. The sampler may call the platform's `exp` and `ln`, whose last bit varies by
/// CPU; rounding to `f32` hides that.
#[inline]
pub fn standard_exponential(stream: &mut Stream) -> f64 {
    stream.sample::<f32, _>(rand_distr::Exp1).into()
}

/// A N(0, 1) draw, with the same bits on every CPU.
pub fn standard_normal(stream: &mut Stream) -> f64 {
    normal::quantile(open_uniform(stream))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn a_column_of_uniforms_is_the_middle_of_each_draws_cell_in_the_streams_order() {
        for count in [0, 1, 2, 7, 500] {
            let (key, cells) = (StreamKey::new(count as u64), (1_u64 << 52) as f64);
            let mut stream = key.stream();
            let plain = (0..count).map(|_| ((stream.next_u64() >> 12) as f64 + 0.5) / cells);
            assert_eq!(key.uniforms(count), Vec::from_iter(plain));
        }
    }

    #[test]
    fn neighbouring_seeds_labels_and_indices_share_no_stream() {
        let mut first_draws = HashSet::new();
        for seed in 0..30 {
            for index in 0..30 {
                for label in ["a", "b", ""] {
                    let key = StreamKey::new(seed).child(label).index(index);
                    assert!(first_draws.insert(key.stream().next_u64()));
                }
            }
        }
    }
}
