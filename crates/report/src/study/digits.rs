//! How many decimal places each figure gets.

use std::collections::HashMap;

use survlab_core::stats::quantile;
use survlab_core::summary::{Layout, Measure};

use super::index::StudyIndex;
use crate::Format;
use crate::table::places_for;

const USUAL_DIGITS: usize = 3;

/// The formats of a study's figures, which suit the scale of each estimand.
pub(super) struct Digits<'a> {
    index: &'a StudyIndex<'a>,
    chosen: Option<usize>,
    /// The median size of a measure of an estimand.
    typical: HashMap<(usize, Measure), f64>,
}

impl<'a> Digits<'a> {
    pub(super) fn new(index: &'a StudyIndex<'a>) -> Self {
        let mut sizes: HashMap<_, Vec<f64>> = HashMap::new();
        for entry in index.shown() {
            for figure in &entry.performance.figures {
                let size = figure.value.map(f64::abs).filter(|size| size.is_normal());
                if let (Some(size), true) = (size, scale_of(figure.measure) == figure.measure) {
                    let key = (entry.estimand, figure.measure);
                    sizes.entry(key).or_default().push(size);
                }
            }
        }
        let median = |(key, mut sizes): (_, Vec<f64>)| (key, quantile(&mut sizes, 0.5));
        Self {
            index,
            chosen: index.study.layout.digits,
            typical: sizes.into_iter().map(median).collect(),
        }
    }

    pub(super) fn format(&self, estimand: usize, measure: Measure) -> Format {
        let digits = self.chosen.unwrap_or(USUAL_DIGITS).min(Layout::MOST_DIGITS);
        if self.index.is_percentage(estimand, measure) {
            // PCD is a mean of shares, and known far better than a share of replications.
            let fewer = if measure.is_score() { 1 } else { 2 };
            return Format::Percent(digits.saturating_sub(fewer));
        }
        let places = digits + usize::from(measure == Measure::Mse);
        let readable = if measure == Measure::Mse {
            0.001..10.0
        } else {
            0.02..10.0
        };
        match self.typical.get(&(estimand, scale_of(measure))) {
            Some(size) if self.chosen.is_some() || readable.contains(size) => {
                Format::Decimals(places)
            }
            Some(&size) if size < 1e-6 => Format::Significant(USUAL_DIGITS),
            Some(&size) => Format::Decimals(places_for(size, USUAL_DIGITS)),
            None => Format::Decimals(places),
        }
    }
}

/// The measure whose size decides the decimal places of this one.
fn scale_of(measure: Measure) -> Measure {
    use Measure::*;
    match measure {
        Mean | Median | Bias | MedianBias | Se | ModelSe | Rmse | Mae | IntervalWidth => Sd,
        other => other,
    }
}
