//! Tests that treatment has no effect, and that its effect is the same for everyone.
//!
//! Both are score tests on Σ (A − e) r f(x), where r is the residual of an outcome model
//! without the arm. With no effect r says nothing of A, so arms redrawn from e give the sums'
//! distribution, however skewed few events or a small arm make it.
//!
//! Where some patients cannot be followed to the horizon, a model without the arm would hide part
//! of their gain. So the test of no heterogeneity, and the sum for f = 1, then have a baseline
//! hazard for each arm.

use survlab_core::{Estimate, Failure};

use super::canonical::canonical_order;
use super::chain::{Augmented, Chain, NO_OVERLAP};
use super::extrapolation::Extrapolation;
use super::redrawn::{Arms, Statistic, test};
use super::working_terms::ArmTerms;
use crate::linalg::extend_orthonormal;
use crate::vector::{add_multiple, dot, product};

/// Products of covariates are tested as modifiers only if there are at most this many products.
const MOST_PRODUCTS: usize = 28;
/// The floor on |A − e|, where it is a divisor.
const LEAST_SURPRISE: f64 = 0.05;

/// Each test's statistic for effects that are linear in the covariates, and its p-value. There
/// is a chain for each pair of arms.
pub(super) fn effect_tests(chains: &[&Chain]) -> [Estimate; 2] {
    let of_pairs = chains.iter().map(|chain| of_pair(chain, chains.len()));
    let (no_effect, no_heterogeneity) = of_pairs.map(<(Estimate, Estimate)>::from).unzip();
    [no_effect, no_heterogeneity].map(simes)
}

/// The test of the pair with the least p-value, given Simes's p-value for all pairs that have one.
fn simes(mut tests: Vec<Estimate>) -> Estimate {
    let order = |test: &Estimate| test.p_value.unwrap_or(f64::INFINITY);
    tests.sort_by(|a, b| order(a).total_cmp(&order(b)));
    let p_values = Vec::from_iter(tests.iter().filter_map(|test| test.p_value));
    let adjusted = (1..)
        .zip(&p_values)
        .map(|(rank, p)| p * p_values.len() as f64 / f64::from(rank));
    Estimate {
        p_value: adjusted.reduce(f64::min),
        ..tests.swap_remove(0)
    }
}

fn of_pair(chain: &Chain, pairs: usize) -> [Estimate; 2] {
    let results = tests(chain, pairs);
    let estimate = |name: &str, test: usize| match results.as_ref().map(|both| both[test]) {
        Ok(Some((statistic, p_value))) => Estimate::new(name, statistic).with_p_value(p_value),
        Ok(None) => Estimate::unavailable(name, "the arms overlap too little for a test"),
        Err(failure) => Estimate::unavailable(name, failure.0.clone()),
    };
    [estimate("no_effect", 0), estimate("no_heterogeneity", 1)]
}

fn tests(chain: &Chain, pairs: usize) -> Result<[Option<(f64, f64)>; 2], Failure> {
    let (order, key) = canonical_order(chain.sample);
    let arrange = |column: &Vec<f64>| Vec::from_iter(order.iter().map(|&row| column[row]));
    let arranged = |columns: &[Vec<f64>]| Vec::from_iter(columns.iter().map(arrange));
    // Which arm is called treated must not matter either.
    let first = chain.treatment()[order[0]];
    let oriented = |e: f64| if first { e } else { 1.0 - e };
    let arms = Arms {
        received: Vec::from_iter(order.iter().map(|&row| chain.treatment()[row] == first)),
        propensity: Vec::from_iter(order.iter().map(|&row| oriented(chain.propensity[row]))),
        shrink: (1.0 - chain.propensity_terms.len() as f64 / order.len() as f64).sqrt(),
        pairs,
        key,
    };
    let surprise = |(&arm, e): (&bool, &f64)| f64::from(arm) - e;
    let surprises = Vec::from_iter(arms.received.iter().zip(&arms.propensity).map(surprise));
    let roots = Vec::from_iter(arms.propensity.iter().map(|e| (e * (1.0 - e)).sqrt()));

    // Terms that are uncorrelated with the propensity model's are unaffected by its estimation
    // error.
    let (working, width) = (chain.terms().basis(), chain.terms().design.width());
    let mut terms = chain.propensity_terms.clone();
    terms.retain(|&j| j >= width);
    let mut nuisance = Vec::new();
    for j in (0..width).chain(terms) {
        extend(
            &mut nuisance,
            product(&arrange(&working.columns[j]), &roots),
        );
    }
    let basis = chain.rule_basis();
    let products = Some(basis.products()).filter(|it| it.len() <= MOST_PRODUCTS);
    let modifiers = [
        &basis.scaled,
        &basis.squares(),
        products.unwrap_or_default(),
    ]
    .map(arranged);

    let without_arm = arrange(&residuals_of(chain, &chain.augment(ArmTerms::Absent)?));
    let (mut residuals, mut extrapolation) = (without_arm.clone(), None);
    if chain.has_baseline_for_each_arm() {
        let common = chain.augment(ArmTerms::MainEffect)?;
        residuals = arrange(&residuals_of(chain, &common));
        extrapolation = Extrapolation::new(chain, &common.outcome);
    }
    let column = |modifier: &[f64], scaled: &[f64]| {
        let mut column = product(modifier, scaled);
        if let Some(extrapolation) = &extrapolation {
            // A row's influence through the outcome model joins its own term of the sum.
            let mut weights = vec![0.0; order.len()];
            for (at, &row) in order.iter().enumerate() {
                weights[row] = surprises[at] * modifier[at];
            }
            let influence = extrapolation.influence(&weights);
            for (at, &row) in order.iter().enumerate() {
                let surprise = surprises[at]
                    .abs()
                    .max(LEAST_SURPRISE)
                    .copysign(surprises[at]);
                column[at] += influence[row] * roots[at] / surprise;
            }
        }
        column
    };

    let mean = column(&vec![1.0; order.len()], &product(&residuals, &roots));
    let scaled = product(&without_arm, &roots);
    let no_effect = statistics(&nuisance, Some(&mean), &modifiers, |f| product(f, &scaled));

    // Taking out the common effect, and centring the modifiers likewise, accounts for its error.
    let squares = product(&surprises, &surprises);
    let total = dot(&surprises, &surprises);
    let (mut rest, mut centred) = (residuals.clone(), modifiers);
    add_multiple(&mut rest, -dot(&surprises, &residuals) / total, &surprises);
    for column in centred.iter_mut().flatten() {
        let centre = dot(&squares, column) / total;
        column.iter_mut().for_each(|x| *x -= centre);
    }
    let scaled = product(&rest, &roots);
    let no_heterogeneity = statistics(&nuisance, None, &centred, |f| column(f, &scaled));
    Ok([no_effect, no_heterogeneity].map(|statistics| test(&arms, statistics)))
}

/// The pseudo-outcome R minus its mean given x alone, for each row.
fn residuals_of(chain: &Chain, Augmented { means, pseudo, .. }: &Augmented) -> Vec<f64> {
    let residual = |row: usize| {
        let (control, treated) = (means[0][row], means[1][row]);
        pseudo[row] - (control + chain.propensity[row] * (treated - control))
    };
    (0..pseudo.len()).map(residual).collect()
}

/// The statistics of one test, the linear one first, each with its share of the level. The test of
/// no effect gives 45% to the linear terms, 20% to each tail of f = 1, 10% to squares and 5% to
/// products. The test of no heterogeneity gives 80%, 15% and 5%. `column` gives the terms of a
/// modifier's sum, and `mean` has those of f = 1, if that is tested.
fn statistics(
    nuisance: &[Vec<f64>],
    mean: Option<&[f64]>,
    modifiers: &[Vec<Vec<f64>>; 3],
    column: impl Fn(&[f64]) -> Vec<f64>,
) -> Vec<Statistic> {
    let with_mean = mean.is_some();
    let mut columns = nuisance.to_vec();
    let mut added = |new: &mut dyn Iterator<Item = Vec<f64>>| {
        let before = columns.len();
        new.for_each(|column| extend(&mut columns, column));
        columns[before..].to_vec()
    };
    let mean = added(&mut mean.map(<[f64]>::to_vec).into_iter());
    let [linear, squares, products] = (modifiers.each_ref())
        .map(|block| added(&mut block.iter().map(|modifier| column(modifier))));
    let mut statistics = vec![
        Statistic::omnibus(
            [mean.clone(), linear].concat(),
            if with_mean { 0.45 } else { 0.8 },
        ),
        Statistic::omnibus(squares, if with_mean { 0.1 } else { 0.15 }),
        Statistic::omnibus(products, 0.05),
    ];
    statistics.extend(mean.into_iter().map(|it| Statistic::two_tailed(it, 0.4)));
    statistics
}

/// Adds to orthonormal `columns` what is new in `column`. A group that all got one arm has
/// nothing new, and so costs no degree of freedom.
fn extend(columns: &mut Vec<Vec<f64>>, column: Vec<f64>) {
    extend_orthonormal(columns, column, 100.0 * NO_OVERLAP);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn simes_takes_the_least_of_each_p_value_times_the_count_over_its_rank() {
        let test = |statistic: f64, p: f64| Estimate::new("test", statistic).with_p_value(p);
        let untested = Estimate::unavailable("test", "no overlap");
        let all = simes(vec![
            test(1.0, 0.75),
            untested,
            test(2.0, 0.25),
            test(3.0, 0.1875),
        ]);
        assert_eq!((all.estimate, all.p_value), (3.0, Some(0.375)));
    }
}
