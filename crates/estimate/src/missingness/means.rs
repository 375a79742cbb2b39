//! Means among the labelled and the unlabelled: one column at a time, and all at once.

use survlab_core::{Covariates, Failure, stats, tails};

use super::groups::centre_and_pool;
use crate::vector;

/// One column's means in the two groups.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct MeanComparison {
    /// The column's name.
    pub name: String,
    /// The column's mean among the labelled rows.
    pub labelled: f64,
    /// The column's mean among the unlabelled rows.
    pub unlabelled: f64,
    /// The labelled mean minus the unlabelled one, over the root of the mean of the two variances.
    pub standardised_difference: f64,
    /// The p-value of Welch's t test. NaN if a group has one row, or neither has any spread.
    pub p_value: f64,
}

impl MeanComparison {
    /// Compares the first `labelled` rows of each column with the rest.
    pub fn of(columns: &Covariates, labelled: usize) -> Vec<Self> {
        let compare = |(name, column): (&str, &[f64])| {
            let groups: [&[f64]; 2] = column.split_at(labelled).into();
            let (means, variances) = (groups.map(stats::mean), groups.map(stats::variance));
            let sizes = groups.map(|group| group.len() as f64);
            let [a, b] = [0, 1].map(|group| variances[group] / sizes[group]);
            let freedom = (a + b) * (a + b) / (a * a / (sizes[0] - 1.0) + b * b / (sizes[1] - 1.0));
            let difference = means[0] - means[1];
            Self {
                name: name.to_owned(),
                labelled: means[0],
                unlabelled: means[1],
                standardised_difference: difference / stats::mean(&variances).sqrt(),
                p_value: tails::fisher(difference * difference / (a + b), 1.0, freedom),
            }
        };
        columns.iter().map(compare).collect()
    }
}

/// Hotelling's two-sample test that every column has one mean in both groups.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Hotelling {
    /// T², with the pooled covariance.
    pub statistic: f64,
    /// The p-value, from the F distribution.
    pub p_value: f64,
}

impl Hotelling {
    /// Compares the first `labelled` rows with the rest.
    ///
    /// # Errors
    /// If a group has under two rows, or the pooled covariance is singular.
    pub fn test(columns: &Covariates, labelled: usize) -> Result<Self, Failure> {
        let pooled = centre_and_pool(&mut columns.columns().to_vec(), labelled)?;
        let shift: Vec<f64> = (columns.columns().iter())
            .map(|column| stats::mean(&column[..labelled]) - stats::mean(&column[labelled..]))
            .collect();
        let mut solved = shift.clone();
        pooled.solve(&mut solved);
        let (n, first, p) = (columns.rows() as f64, labelled as f64, shift.len() as f64);
        let statistic = first * (n - first) / n * (n - 2.0) * vector::dot(&shift, &solved);
        let f = statistic * (n - p - 1.0) / (p * (n - 2.0));
        Ok(Self {
            statistic,
            p_value: tails::fisher(f, p, n - p - 1.0),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn columns() -> Covariates {
        Covariates::new(9)
            .with("x", vec![1.0, 4.0, 2.0, 7.0, 6.0, 9.0, 5.0, 12.0, 8.0])
            .with("y", vec![0.0, 1.0, 1.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0])
    }

    /// `t.test(x ~ g)` and `summary(manova(cbind(x, y) ~ g), test = "Hotelling")`.
    #[test]
    fn welch_and_hotelling_match_r() {
        let x = &MeanComparison::of(&columns(), 4)[0];
        assert_eq!((x.labelled, x.unlabelled), (3.5, 8.0));
        assert!((x.p_value - 0.042850052477).abs() < 1e-10);
        let test = Hotelling::test(&columns(), 4).unwrap();
        assert!((test.statistic - 6.17745803357).abs() < 1e-9);
        assert!((test.p_value - 0.149899158452).abs() < 1e-10);
    }

    #[test]
    fn a_lone_row_or_a_column_that_defines_the_groups_has_no_test() {
        assert!(Hotelling::test(&columns(), 8).is_err());
        let group = (0..9).map(|row| 0.1 + f64::from(row < 3)).collect();
        assert!(Hotelling::test(&columns().with("group", group), 3).is_err());
    }
}
