//! Jamshidian and Jalal's test that outcomes are missing completely at random.
//!
//! It imputes the outcomes once, and compares the groups' spread about their own means. It
//! cannot see a shift in means: that is what [`Hotelling`](super::Hotelling) is for.

use rand::RngExt;
use survlab_core::sample::Outcomes;
use survlab_core::{Covariates, Failure, StreamKey, open_uniform, tails};

use super::anderson_darling;
use super::groups::{centre, centre_and_pool, factor};
use crate::vector;

/// In a group smaller than this, the null law of Neyman's statistic is simulated.
const FEWEST_FOR_CHI_SQUARE: usize = 30;
const SIMULATIONS: usize = 10_000;

/// The two stages of the test.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct JamshidianJalal {
    /// Hawkins's test, which rejects for unequal covariances or for data that are not normal.
    pub p_hawkins: f64,
    /// The Anderson–Darling comparison of the groups' distances, which needs no normality.
    pub p_nonparametric: f64,
    /// The larger of the two: the procedure rejects only if both stages do.
    pub p_value: f64,
}

impl JamshidianJalal {
    /// Tests the `observed` columns, of which the first rows have `outcomes`.
    ///
    /// # Errors
    /// If a group has too few rows, or a covariance is singular.
    pub fn test(
        observed: &Covariates,
        outcomes: &Outcomes,
        key: StreamKey,
    ) -> Result<Self, Failure> {
        let labelled = outcomes.rows();
        let events: Vec<f64> = outcomes
            .event()
            .iter()
            .map(|&event| f64::from(event))
            .collect();
        let mut partial = vec![outcomes.time().to_vec(), events];
        // With no censoring the event indicator says nothing.
        partial.retain(|column| column.iter().any(|&value| value != column[0]));
        if labelled < 10.max(2 * (observed.columns().len() + partial.len())) {
            return Err(Failure::new("there are too few labelled rows"));
        }
        let columns = imputed(observed, partial, labelled, key.child("imputation"))?;
        Self::of_complete(columns, labelled, key)
    }

    fn of_complete(
        mut columns: Vec<Vec<f64>>,
        first: usize,
        key: StreamKey,
    ) -> Result<Self, Failure> {
        let pooled = centre_and_pool(&mut columns, first)?;
        let (rows, p) = (columns[0].len(), columns.len() as f64);
        let freedom = rows as f64 - 2.0 - p;
        let (mut deviation, mut solved) = (Vec::new(), Vec::new());
        let f_ratio = |row: usize| {
            deviation.clear();
            deviation.extend(columns.iter().map(|column| column[row]));
            solved.clone_from(&deviation);
            pooled.solve(&mut solved);
            let size = if row < first { first } else { rows - first } as f64;
            let share = size / (size - 1.0) * vector::dot(&deviation, &solved);
            freedom / p * share / (1.0 - share).max(f64::EPSILON)
        };
        let f: Vec<f64> = (0..rows).map(f_ratio).collect();
        let tails: Vec<f64> = f.iter().map(|&f| tails::fisher(f, p, freedom)).collect();
        let groups: [&[f64]; 2] = tails.split_at(first).into();
        let log_p = groups.map(|group| log_p_uniform(group, key.child("neyman")));
        let p_hawkins = libm::exp(log_chi_square_4_tail(-2.0 * (log_p[0] + log_p[1])));
        let p_nonparametric = anderson_darling::p_value(&f, first);
        Ok(Self {
            p_hawkins,
            p_nonparametric,
            p_value: p_hawkins.max(p_nonparametric),
        })
    }
}

/// All columns, with each missing outcome as its regression on the observed columns plus the
/// residual of a labelled row drawn at random. Every column is shifted by its labelled mean.
fn imputed(
    observed: &Covariates,
    partial: Vec<Vec<f64>>,
    labelled: usize,
    key: StreamKey,
) -> Result<Vec<Vec<f64>>, Failure> {
    let mut columns = observed.columns().to_vec();
    for column in &mut columns {
        let (above, below) = column.split_at_mut(labelled);
        let mean = centre(above);
        below.iter_mut().for_each(|value| *value -= mean);
    }
    let (gram, width) = (factor(&columns, labelled)?, columns.len());
    let inflation = (labelled as f64 / (labelled - 1) as f64).sqrt();
    for mut outcome in partial {
        centre(&mut outcome);
        let products = columns[..width]
            .iter()
            .map(|x| vector::dot(&x[..labelled], &outcome));
        let mut slopes: Vec<f64> = products.collect();
        gram.solve(&mut slopes);
        let mut fitted = vec![0.0; observed.rows()];
        vector::combine(0.0, &slopes, &columns[..width], &mut fitted);
        // Starting the stream again gives a row the same donor for every outcome.
        let mut stream = key.stream();
        for row in labelled..observed.rows() {
            let donor = stream.random_range(0..labelled);
            outcome.push(fitted[row] + inflation * (outcome[donor] - fitted[donor]));
        }
        columns.push(outcome);
    }
    Ok(columns)
}

/// The log p-value of Neyman's smooth test that `values` are uniform.
fn log_p_uniform(values: &[f64], key: StreamKey) -> f64 {
    let observed = neyman(values.iter().copied());
    if values.len() >= FEWEST_FOR_CHI_SQUARE {
        return log_chi_square_4_tail(observed);
    }
    let mut stream = key.stream();
    let mut draw = || neyman(values.iter().map(|_| open_uniform(&mut stream)));
    let beyond = (0..SIMULATIONS).filter(|_| draw() >= observed).count();
    libm::log((beyond + 1) as f64 / (SIMULATIONS + 1) as f64)
}

fn neyman(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let (count, mut sums) = (values.len() as f64, [0.0; 4]);
    for x in values.map(|value| 2.0 * value - 1.0) {
        let square = x * x;
        let legendre = [
            x,
            (3.0 * square - 1.0) / 2.0,
            (5.0 * square - 3.0) * x / 2.0,
            ((35.0 * square - 30.0) * square + 3.0) / 8.0,
        ];
        sums.iter_mut()
            .zip(legendre)
            .for_each(|(sum, term)| *sum += term);
    }
    let terms = sums.iter().zip([3.0, 5.0, 7.0, 9.0]);
    terms.map(|(sum, norm)| norm * sum * sum / count).sum()
}

fn log_chi_square_4_tail(x: f64) -> f64 {
    libm::log1p(x / 2.0) - x / 2.0
}

#[cfg(test)]
mod tests {
    use super::super::Hotelling;
    use super::*;
    use survlab_core::{standard_exponential, standard_normal};

    /// The figures are from `mahalanobis`, `pf`, `pchisq` and `spline` in R.
    #[test]
    fn both_stages_match_r_on_complete_data() {
        let column = |step: usize, modulus: usize| -> Vec<f64> {
            let spread = |row: usize| if row > 30 { 1.3 } else { 1.0 };
            (1..=70)
                .map(|row| (row * step % modulus) as f64 * spread(row))
                .collect()
        };
        let columns = vec![column(17, 71), column(29, 73), column(11, 37)];
        let test = JamshidianJalal::of_complete(columns, 30, StreamKey::new(1)).unwrap();
        assert!(
            (test.p_hawkins / 0.000644905698346 - 1.0).abs() < 1e-8,
            "{test:?}"
        );
        assert!(
            (test.p_nonparametric / 0.00031148827855 - 1.0).abs() < 1e-8,
            "{test:?}"
        );
    }

    /// How many of 200 samples each test rejects, when `change` is applied to the unlabelled x.
    fn rejections(change: fn(f64) -> f64) -> [usize; 2] {
        let mut counts = [0; 2];
        for rep in 0..200 {
            let key = StreamKey::new(2026).index(rep);
            let stream = &mut key.stream();
            let mut normal = || Vec::from_iter((0..400).map(|_| standard_normal(stream)));
            let (mut x, z) = (normal(), normal());
            x[200..].iter_mut().for_each(|x| *x = change(*x));
            let time = (0..200).map(|row| libm::exp(x[row] / 4.0) * standard_exponential(stream));
            let outcomes = Outcomes::new(
                time.collect(),
                (0..200).map(|_| open_uniform(stream) < 0.7).collect(),
            )
            .unwrap();
            let observed = Covariates::new(400).with("x", x).with("z", z);
            let spread = JamshidianJalal::test(&observed, &outcomes, key).unwrap();
            counts[0] += usize::from(spread.p_value < 0.05);
            counts[1] += usize::from(Hotelling::test(&observed, 200).unwrap().p_value < 0.05);
        }
        counts
    }

    /// At a true level of 5%, over 22 of 200 has probability under 0.001.
    #[test]
    fn it_sees_a_change_of_spread_and_only_hotelling_sees_a_shift() {
        let [same, wider, shifted] = [|x| x, |x| 2.0 * x, |x| x + 0.5].map(rejections);
        assert!(same[0] <= 22 && same[1] <= 22, "{same:?}");
        assert!(wider[0] > 150, "{wider:?}");
        assert!(shifted[0] <= 22 && shifted[1] > 180, "{shifted:?}");
    }
}
