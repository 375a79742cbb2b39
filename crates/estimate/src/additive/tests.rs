//! The basis against its definition, and the fits against algebra and the unpenalised models.

use survlab_core::sample::Outcomes;
use survlab_core::{Covariates, StreamKey, open_uniform, standard_normal, stats};

use super::basis::Kind;
use super::likelihood::Likelihood;
use super::{Basis, Hazards, Penalty, Rows, Terms};
use crate::standardised::Standardised;
use crate::survival::{Cox, CoxOptions};
use crate::vector::dot;

fn normals(seed: u64, rows: usize) -> Vec<f64> {
    let mut stream = StreamKey::new(seed).stream();
    (0..rows).map(|_| standard_normal(&mut stream)).collect()
}

/// An age, a skewed marker, a grade of three levels and a sex.
fn patients(rows: usize) -> (Covariates, Basis) {
    let column = |seed, value: fn(f64) -> f64| normals(seed, rows).into_iter().map(value).collect();
    let covariates = Covariates::new(rows)
        .with("age", column(1, |z| 60.0 + 10.0 * z))
        .with("marker", column(2, libm::exp))
        .with("grade", column(3, |z| z.round().clamp(-1.0, 1.0)))
        .with("male", column(4, |z| f64::from(z > 0.0)));
    let basis = Basis::new(&covariates, &Standardised::new(&covariates));
    (covariates, basis)
}

fn unit(basis: &Basis, column: usize) -> Vec<f64> {
    (0..basis.columns.len())
        .map(|j| f64::from(j == column))
        .collect()
}

/// Least squares with an error variance of 1.
fn gaussian(response: &[f64]) -> impl Likelihood {
    Rows::new(response.len(), move |at, curvatures| {
        curvatures.fill(1.0);
        (at.iter_mut().zip(response)).for_each(|(at, response)| *at = response - *at);
        -dot(at, at) / 2.0
    })
}

#[test]
fn each_column_is_its_closed_form() {
    let (covariates, basis) = patients(300);
    for (j, column) in basis.columns.iter().enumerate() {
        let function = basis.function(&unit(&basis, j));
        assert!(function.is_whole());
        let values = function.at(&covariates);
        assert!(
            values.iter().zip(column).all(|(a, b)| (a - b).abs() < 1e-9),
            "{j}"
        );
    }
}

#[test]
fn only_a_skewed_covariate_is_put_on_the_scale_of_its_logarithm() {
    let (covariates, basis) = patients(2000);
    let logs = Vec::from_iter(covariates.columns()[1].iter().map(|&x| libm::log(x)));
    assert!(stats::covariance(&logs, &basis.scaled[1]) / stats::sd(&logs) > 0.995);
    assert_eq!(
        basis.groups.iter().filter(|it| it.0 == Kind::Log).count(),
        1
    );
}

#[test]
fn a_splines_ridge_is_its_roughness_and_its_ends_are_lines() {
    let (_, basis) = patients(500);
    let group = basis.groups.iter().find(|it| it.0 == Kind::Spline);
    let ages = Vec::from_iter((0..=4000).map(|k| f64::from(k) * 0.03));
    let second_differences = |column| {
        let part = basis.function(&unit(&basis, column)).part(0, &ages);
        Vec::from_iter(part.windows(3).map(|it| it[0] - 2.0 * it[1] + it[2]))
    };
    let bends = Vec::from_iter(group.unwrap().1.clone().map(second_differences));
    assert_eq!(bends.len(), 4);
    let roughness = dot(&bends[0], &bends[0]);
    for (j, bend) in bends.iter().enumerate() {
        for (k, other) in bends.iter().enumerate() {
            assert!((dot(bend, other) / roughness - f64::from(j == k)).abs() < 1e-3);
        }
        assert!(
            bend[..1000]
                .iter()
                .chain(&bend[3000..])
                .all(|it| it.abs() < 1e-11)
        );
    }
}

#[test]
fn one_term_is_shrunk_by_the_factor_of_james_and_stein() {
    let male = Vec::from_iter((0..100).map(|row| f64::from(row % 2)));
    let covariates = Covariates::new(100).with("male", male);
    let basis = Basis::new(&covariates, &Standardised::new(&covariates));
    // The least squares slope has the standard error 0.1.
    for (slope, expected) in [(0.09, 0.0), (0.2, 0.2 * (1.0 - 1.0 / 4.0)), (-1.0, -0.99)] {
        let response = Vec::from_iter(basis.columns[1].iter().map(|x| 3.0 + slope * x));
        let penalties = [Penalty::SLIGHT, Penalty::Learned(0.0), Penalty::ABSENT];
        let terms = Terms::default().with_basis(&basis, None, penalties);
        assert!((terms.fit(&mut gaussian(&response)).theta[1] - expected).abs() < 1e-9);
    }
}

#[test]
fn curves_are_found_and_cost_little_where_there_are_none() {
    let (covariates, basis) = patients(1000);
    let [age, marker, _, male] = covariates.columns() else {
        unreachable!()
    };
    let line = |row: usize| (age[row] - 60.0) / 10.0 + male[row];
    let curve = |row: usize| {
        let z = (age[row] - 60.0) / 10.0;
        z * z / 2.0 + libm::log(marker[row]) + z * male[row]
    };
    // The summed squared error of least squares is about its number of terms.
    let error = |truth: &dyn Fn(usize) -> f64| {
        let of_sample = |seed| {
            let noise = normals(seed, 1000).into_iter().enumerate();
            let response = Vec::from_iter(noise.map(|(row, noise)| truth(row) + noise));
            let penalties = [
                Penalty::SLIGHT,
                Penalty::Learned(0.0),
                Penalty::Learned(0.0),
            ];
            let terms = Terms::default().with_basis(&basis, None, penalties);
            let fitted = basis.function(&terms.fit(&mut gaussian(&response)).theta);
            let errors = fitted.at(&covariates).into_iter().enumerate();
            errors
                .map(|(row, value)| (value - truth(row)).powi(2))
                .sum::<f64>()
        };
        stats::mean(&Vec::from_iter((10..50).map(of_sample)))
    };
    let (all_terms, of_line, of_curve) = (basis.columns.len() as f64, error(&line), error(&curve));
    assert!(
        of_line < all_terms / 3.0 && of_curve < all_terms,
        "{of_line} and {of_curve}"
    );
}

fn tied_outcomes(rows: usize) -> Outcomes {
    let mut stream = StreamKey::new(5).stream();
    let time = (0..rows).map(|_| (20.0 * open_uniform(&mut stream)).ceil());
    Outcomes::new(time.collect(), (0..rows).map(|row| row % 4 != 0).collect()).unwrap()
}

#[test]
fn without_penalties_the_hazards_model_is_coxs() {
    let ((covariates, basis), outcomes) = (patients(200), tied_outcomes(200));
    let penalties = [Penalty::ABSENT, Penalty::Fixed(1e-9), Penalty::ABSENT];
    let mut likelihood = Hazards::new(&outcomes, &[(0..200).collect()]);
    let fit = (Terms::default().with_basis(&basis, None, penalties)).fit(&mut likelihood);
    let cox = Cox::fit(&outcomes, &covariates, CoxOptions::default()).unwrap();
    for (j, ours) in basis.function(&fit.theta).coefficients[1..]
        .iter()
        .enumerate()
    {
        assert!((ours - cox.coefficients[j]).abs() < 1e-3 * cox.se(j));
    }
    let total: f64 = likelihood.jumps(0, &fit.predictor).map(|it| it.1).sum();
    assert!((total / cox.cumulative_hazard(20.0, 0.0) - 1.0).abs() < 1e-4);
}

#[test]
fn stratified_hazards_have_the_derivatives_of_their_value() {
    let strata = [0, 1].map(|arm| Vec::from_iter((0..60).filter(|row| row % 2 == arm)));
    let mut likelihood = Hazards::new(&tied_outcomes(60), &strata);
    let (at, direction, step) = (normals(6, 60), normals(7, 60), 1e-3);
    let [below, above, middle] = [-step, step, 0.0].map(|length| {
        let moved = at.iter().zip(&direction).map(|(x, d)| x + length * d);
        likelihood.value(&Vec::from_iter(moved))
    });
    let mut result = vec![0.0; 60];
    likelihood.slopes(&mut result);
    assert!((dot(&result, &direction) - (above - below) / (2.0 * step)).abs() < 1e-4);
    likelihood.times_negative_hessian(&direction, &mut result);
    let curvature = (2.0 * middle - above - below) / (step * step);
    assert!((dot(&result, &direction) - curvature).abs() < 1e-4);
}
