//! The range of an axis, and round numbers along it.

use crate::Format;
use crate::table::places_for;

/// The share of the range left clear at each end.
const MARGIN: f64 = 0.04;
/// Ranges stop here, so that their arithmetic cannot overflow.
const LARGEST: f64 = 1e300;

#[derive(Clone, Debug, Default)]
pub(super) struct Axis {
    pub(super) label: String,
    pub(super) range: Option<(f64, f64)>,
    pub(super) percent: bool,
    /// Whether the values on the axis are logarithms, which are labelled by the ratios themselves.
    pub(super) ratios: bool,
    pub(super) categories: Vec<String>,
}

/// The values at the two ends of an axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    from: f64,
    to: f64,
}

impl Scale {
    /// How far along the axis `value` lies, from 0 to 1.
    pub(super) fn share(self, value: f64) -> f64 {
        (value - self.from) / (self.to - self.from)
    }
}

impl Axis {
    pub(super) fn new(label: String) -> Self {
        Self {
            label,
            ..Self::default()
        }
    }

    /// The fixed range, or else one that holds all finite `values`.
    pub(super) fn scale(&self, values: impl Iterator<Item = f64>) -> Scale {
        if !self.categories.is_empty() {
            let from = self.categories.len() as f64 - 0.5;
            return Scale { from, to: -0.5 };
        }
        let fixed = self
            .range
            .and_then(|(from, to)| extent([from, to].into_iter()));
        let (from, to) = fixed.or_else(|| extent(values)).unwrap_or((0.0, 1.0));
        let margin = match to - from > 1e-9 * to.abs().max(1e-200) {
            true => MARGIN * (to - from),
            false if to.abs() < 1e-200 => 1.0,
            false => 0.1 * to.abs(),
        };
        Scale {
            from: from - margin,
            to: to + margin,
        }
    }

    /// The categories, or at most `most` multiples of 1, 2 or 5 times a power of ten.
    pub(super) fn ticks(&self, scale: Scale, most: usize) -> Vec<(f64, String)> {
        if !self.categories.is_empty() {
            let rows = self.categories.iter().enumerate();
            return rows.map(|(row, name)| (row as f64, name.clone())).collect();
        }
        if self.ratios {
            return self.ratio_ticks(scale, most);
        }
        let multiples =
            |step: f64| (scale.from / step).ceil() as i64..=(scale.to / step).floor() as i64;
        let finest = (scale.to - scale.from) / most as f64;
        let power = libm::pow(10.0, libm::log10(finest).floor());
        let step = [1.0, 2.0, 5.0, 10.0]
            .map(|factor| factor * power)
            .into_iter()
            .find(|&step| multiples(step).count() <= most)
            .unwrap_or(20.0 * power);
        // Nudged up, so that a step of 0.1 less a rounding error still has one decimal place.
        let places = places_for(1.001 * step, 1);
        let label = |value: f64| match self.percent {
            true => Format::Percent(places.saturating_sub(2)).show(value),
            false if value == 0.0 => "0".into(),
            false if (1e-5..1e6).contains(&step) => Format::Decimals(places).show(value),
            false => {
                let digits = libm::log10(1.001 * value.abs() / step).ceil() as usize;
                format!("{value:.digits$e}")
            }
        };
        multiples(step)
            .map(|multiple| multiple as f64 * step)
            .map(|value| (value, label(value)))
            .collect()
    }

    /// Round ratios: 1, 2 and 5 times powers of ten, fewer of those in a wide range, and in a narrow
    /// range the numbers of a plain axis.
    fn ratio_ticks(&self, scale: Scale, most: usize) -> Vec<(f64, String)> {
        let [from, to] = [scale.from, scale.to].map(|log| libm::exp(log.clamp(-600.0, 600.0)));
        let decades = libm::log10(from).floor() as i32..=libm::log10(to).ceil() as i32;
        let round = |factors: &[f64], step: i32| {
            let powers = decades.clone().filter(|power| power % step == 0);
            let ratios = powers.flat_map(|power| {
                factors
                    .iter()
                    .map(move |it| it * libm::pow(10.0, power.into()))
            });
            let label = |ratio: f64| match ratio {
                1e-4..1e6 => Format::Significant(1).show(ratio * (1.0 + 1e-9)),
                _ => format!("{ratio:.0e}"),
            };
            let shown = ratios.filter(|ratio| (from..=to).contains(ratio));
            Vec::from_iter(shown.map(|ratio| (ratio, label(ratio))))
        };
        let mut ticks = round(&[1.0, 2.0, 5.0], 1);
        if ticks.len() < 3 {
            ticks = Self::new(String::new()).ticks(Scale { from, to }, most);
        } else if ticks.len() > most {
            ticks = round(&[1.0], decades.clone().count().div_ceil(most + 2) as i32);
        }
        ticks
            .into_iter()
            .map(|(ratio, label)| (libm::log(ratio), label))
            .collect()
    }
}

fn extent(values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    values
        .filter(|value| value.is_finite())
        .map(|value| value.clamp(-LARGEST, LARGEST))
        .map(|value| (value, value))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: &[f64]) -> Vec<String> {
        let axis = Axis::default();
        let ticks = axis.ticks(axis.scale(values.iter().copied()), 6);
        ticks.into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_are_round_numbers() {
        assert_eq!(
            labels(&[0.0, 1.0]),
            ["0", "0.2", "0.4", "0.6", "0.8", "1.0"]
        );
        assert_eq!(labels(&[-130.0, 240.0]), ["-100", "0", "100", "200"]);
    }

    #[test]
    fn any_values_get_distinct_ticks() {
        let awkward: [&[f64]; 6] = [
            &[],
            &[0.0],
            &[f64::NAN, f64::INFINITY, 3.0],
            &[-f64::MAX, f64::MAX],
            &[1e-12, 3e-12],
            &[1e9, 1e9 + 4e6],
        ];
        for values in awkward {
            let labels = labels(values);
            assert!((2..=6).contains(&labels.len()), "{labels:?}");
            assert!(
                labels.windows(2).all(|pair| pair[0] != pair[1]),
                "{labels:?}"
            );
        }
    }
}
