//! Weights that let the labelled rows stand for all rows.

use survlab_core::Failure;
use survlab_core::sample::ItrSample;

use super::options::{Labelling, Propensity};
use crate::logistic::Logistic;
use crate::vector;

/// The population that a mean is taken over.
pub(super) struct Population {
    /// The number of rows in the population, which are the sample's first rows.
    pub rows: usize,
    /// 1/P(labelled) for each labelled row, scaled to sum to 1.
    pub weights: Vec<f64>,
    /// Whether some kinds of row are always or never labelled.
    pub separated: bool,
}

impl Population {
    /// Fits the model of being labelled, S. A row's outcome in its arm is seen with probability P(A
    /// | x) P(S | x, A), which is also P(S | x) P(A | x, S). A known propensity is the first
    /// form's, so the labelling model has A in it. An estimated one comes from labelled rows, so
    /// the model leaves A out.
    pub fn new(
        sample: &ItrSample,
        labelling: Labelling,
        propensity: Propensity,
    ) -> Result<Self, Failure> {
        let labelled = sample.labelled();
        let mut population = Self {
            rows: match labelling {
                Labelling::LabelledOnly => labelled,
                _ => sample.rows(),
            },
            weights: vec![1.0; labelled],
            separated: false,
        };
        if labelling == Labelling::Logistic && sample.rows() > labelled {
            let mut terms = sample.covariates_and_confounders();
            if propensity != Propensity::Logistic {
                for arm in 1..sample.arm_count() {
                    let indicator = sample.arms().iter().map(|&own| f64::from(own == arm));
                    let name = match sample.arm_count() {
                        2 => "treatment".into(),
                        _ => format!("treatment={arm}"),
                    };
                    terms.push(&name, indicator.collect());
                }
            }
            let has_label: Vec<bool> = (0..sample.rows()).map(|row| row < labelled).collect();
            let fit = Logistic::fit(&terms, &has_label, None)?;
            let probabilities = fit.probabilities(&terms.head(labelled));
            population.weights = probabilities.iter().map(|p| 1.0 / p).collect();
            population.separated = !fit.diverging.is_empty();
        }
        let total = vector::sum(&population.weights);
        population
            .weights
            .iter_mut()
            .for_each(|weight| *weight /= total);
        Ok(population)
    }

    /// Kish's effective number of labelled rows.
    pub fn effective_rows(&self) -> f64 {
        1.0 / vector::dot(&self.weights, &self.weights)
    }
}
