//! Tests that treatment has no effect, and that its effect is the same for everyone.
//!
//! Both are score tests on Σ (A − e) r f(x), where r is the residual of an outcome model
//! without the arm. With no effect r says nothing of A, so arms redrawn from e give the sums'
//! distribution, however skewed few events or a small arm make it.

use survlab_core::{Estimate, Failure, StreamKey};

use super::chain::{Chain, NO_OVERLAP};
use super::redrawn::{Arms, Statistic, test};
use crate::vector::{add_multiple, dot, product};

/// Products of pairs are tested with up to this many of them.
const MOST_PRODUCTS: usize = 28;

/// Each test's statistic for effects that are linear in the covariates, and its p-value.
pub(super) fn effect_tests(chain: &Chain) -> [Estimate; 2] {
    let results = tests(chain);
    let estimate = |name: &str, test: usize| match results.as_ref().map(|both| both[test]) {
        Ok(Some((statistic, p_value))) => Estimate::new(name, statistic).with_p_value(p_value),
        Ok(None) => Estimate::unavailable(name, "the arms overlap too little for a test"),
        Err(failure) => Estimate::unavailable(name, failure.0.clone()),
    };
    [estimate("no_effect", 0), estimate("no_heterogeneity", 1)]
}

fn tests(chain: &Chain) -> Result<[Option<(f64, f64)>; 2], Failure> {
    let (order, key) = canonical_order(chain);
    let arrange = |column: &Vec<f64>| Vec::from_iter(order.iter().map(|&row| column[row]));
    let arranged = |columns: &[Vec<f64>]| Vec::from_iter(columns.iter().map(arrange));
    // Which arm is called treated must not matter either.
    let first = chain.treatment()[order[0]];
    let oriented = |e: f64| if first { e } else { 1.0 - e };
    let arms = Arms {
        received: Vec::from_iter(order.iter().map(|&row| chain.treatment()[row] == first)),
        propensity: Vec::from_iter(order.iter().map(|&row| oriented(chain.propensity[row]))),
        shrink: (1.0 - chain.propensity_terms.len() as f64 / order.len() as f64).sqrt(),
        key,
    };
    let surprise = |(&arm, e): (&bool, &f64)| f64::from(arm) - e;
    let surprises = Vec::from_iter(arms.received.iter().zip(&arms.propensity).map(surprise));
    let roots = Vec::from_iter(arms.propensity.iter().map(|e| (e * (1.0 - e)).sqrt()));

    // Terms that are uncorrelated with the propensity model's do not feel its error.
    let basis = chain.terms().basis();
    let mut terms = chain.propensity_terms.clone();
    terms.retain(|&j| j >= chain.design.width());
    let mut nuisance = Vec::new();
    for j in (0..chain.design.width()).chain(terms) {
        extend(&mut nuisance, product(&arrange(&basis.columns[j]), &roots));
    }
    let products = Some(basis.products()).filter(|it| it.len() <= MOST_PRODUCTS);
    let modifiers = [
        &basis.scaled,
        &basis.squares(),
        products.unwrap_or_default(),
    ]
    .map(arranged);

    let residuals = arrange(&chain.residuals_without_the_arm()?);
    let no_effect = statistics(&nuisance, &product(&residuals, &roots), &modifiers, true);
    // Taking out the common effect, and centring the modifiers likewise, accounts for its error.
    let squares = product(&surprises, &surprises);
    let total = dot(&surprises, &surprises);
    let (mut rest, mut centred) = (residuals.clone(), modifiers);
    add_multiple(&mut rest, -dot(&surprises, &residuals) / total, &surprises);
    for column in centred.iter_mut().flatten() {
        let centre = dot(&squares, column) / total;
        column.iter_mut().for_each(|x| *x -= centre);
    }
    let no_heterogeneity = statistics(&nuisance, &product(&rest, &roots), &centred, false);
    Ok([no_effect, no_heterogeneity].map(|it| test(&arms, it)))
}

/// The statistics of one test, the linear one first, each with its share of the level.
fn statistics(
    nuisance: &[Vec<f64>],
    residuals: &[f64],
    modifiers: &[Vec<Vec<f64>>; 3],
    with_mean: bool,
) -> Vec<Statistic> {
    let mut columns = nuisance.to_vec();
    let mut added = |new: &mut dyn Iterator<Item = Vec<f64>>| {
        let before = columns.len();
        new.for_each(|column| extend(&mut columns, column));
        columns[before..].to_vec()
    };
    let mean = added(&mut with_mean.then(|| residuals.to_vec()).into_iter());
    let [linear, squares, products] =
        (modifiers.each_ref()).map(|block| added(&mut block.iter().map(|x| product(x, residuals))));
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
fn extend(columns: &mut Vec<Vec<f64>>, mut column: Vec<f64>) {
    let before = dot(&column, &column);
    for other in columns.iter() {
        let slope = dot(&column, other);
        add_multiple(&mut column, -slope, other);
    }
    let left = dot(&column, &column);
    if left > 100.0 * NO_OVERLAP * before {
        let scale = 1.0 / left.sqrt();
        columns.push(column.iter().map(|x| x * scale).collect());
    }
}

/// The rows in an order of their own, and a stream that their pattern decides. So
/// the p-values depend on no seed, unit or order of rows, and samples do not share their luck.
fn canonical_order(chain: &Chain) -> (Vec<usize>, StreamKey) {
    let (time, event) = (
        chain.sample.outcomes().time(),
        chain.sample.outcomes().event(),
    );
    let (arm, columns) = (chain.treatment(), chain.covariates.columns());
    let mut order: Vec<usize> = (0..time.len()).collect();
    order.sort_unstable_by(|&a, &b| {
        let values = || {
            columns
                .iter()
                .map(|x| x[a].total_cmp(&x[b]))
                .find(|it| it.is_ne())
        };
        (time[a].total_cmp(&time[b]).then(event[a].cmp(&event[b])))
            .then_with(|| values().unwrap_or(arm[a].cmp(&arm[b])))
    });
    let pattern = |rows: &[usize]| {
        let bits = rows.iter().map(|&row| u64::from(arm[row] == arm[order[0]]));
        bits.fold(0, |all, bit| 2 * all + bit)
    };
    let key = (order.chunks(64).map(pattern)).fold(StreamKey::new(0), StreamKey::index);
    (order, key)
}
