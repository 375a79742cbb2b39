//! Scores and their weights. The mean score among those whom a rule treats is that rule's gain.

use survlab_core::Failure;

/// A score O for each labelled row, with the share of the population that the row stands for.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    values: Vec<f64>,
    shares: Vec<f64>,
}

impl Scores {
    /// Scores from any model of treatment and censoring. Each row's share is 1/n.
    pub fn new(values: Vec<f64>) -> Self {
        let shares = vec![1.0 / values.len() as f64; values.len()];
        Self { values, shares }
    }

    /// For labels missing at random: a labelled row's share becomes 1/(π_S · `rows`), where
    /// `probabilities` holds its chance π_S of being labelled and `rows` is n + N.
    #[must_use]
    pub(crate) fn with_labelling(mut self, probabilities: &[f64], rows: usize) -> Self {
        for (share, probability) in self.shares.iter_mut().zip(probabilities) {
            *share = 1.0 / (probability * rows as f64);
        }
        self
    }

    /// The score O of each labelled row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The supervised w: ξ · share · O on the labelled rows, with `multipliers` ξ.
    pub fn supervised_weights(&self, multipliers: &[f64]) -> Vec<f64> {
        let rows = self.values.iter().zip(&self.shares).zip(multipliers);
        rows.map(|((score, share), xi)| xi * share * score)
            .collect()
    }

    /// Turns `imputed` scores μ̂ on all n + N rows into the semi-supervised w: ξ μ̂/(n + N), plus
    /// ξ · share · (O − μ̂) on the labelled rows.
    pub fn semi_supervised_weights(&self, multipliers: &[f64], imputed: &mut [f64]) {
        let each = 1.0 / imputed.len() as f64;
        let (labelled, unlabelled) = imputed.split_at_mut(self.values.len());
        for (mu, xi) in unlabelled.iter_mut().zip(&multipliers[labelled.len()..]) {
            *mu *= xi * each;
        }
        let rows = self.values.iter().zip(&self.shares).zip(multipliers);
        for (mu, ((score, share), xi)) in labelled.iter_mut().zip(rows) {
            *mu = xi * (*mu * each + share * (score - *mu));
        }
    }

    /// Refuses scores that favour no rule.
    pub fn check(&self) -> Result<(), Failure> {
        if !self
            .values
            .iter()
            .chain(&self.shares)
            .all(|x| x.is_finite())
        {
            return Err(Failure::new("every labelled row needs a finite score"));
        }
        if self.values.iter().all(|&score| score == 0.0) {
            return Err(Failure::new(
                "all scores are 0, so all rules have the same value",
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labelling_probabilities_enter_the_weights_as_hand_algebra_gives() {
        let scores = Scores::new(vec![4.0, -2.0]).with_labelling(&[0.25, 1.0], 4);
        assert_eq!(scores.supervised_weights(&[1.0, 2.0]), [4.0, -1.0]);
        let mut imputed = [2.0, 2.0, 8.0, -4.0];
        scores.semi_supervised_weights(&[1.0, 2.0, 1.0, 3.0], &mut imputed);
        assert_eq!(imputed, [2.5, -1.0, 2.0, -3.0]);
    }
}
