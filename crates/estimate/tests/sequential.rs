//! Group-sequential bounds, against rpact and against simulated Brownian paths.

use survlab_core::{StreamKey, normal, open_uniform, standard_normal};
use survlab_estimate::sequential::{Bound, Boundary, SequentialDesign, Spending, Stage};

fn spending(function: Spending, looks: usize) -> Bound {
    Bound::Spending(function, (0..looks).collect())
}

fn planned(design: &SequentialDesign, fractions: &[f64]) -> Vec<Boundary> {
    let stages = Stage::at_fractions(fractions);
    design.boundaries(&stages, design.drift(&stages))
}

fn pocock(looks: usize) -> SequentialDesign {
    SequentialDesign {
        efficacy: spending(Spending::Pocock, looks),
        ..SequentialDesign::default()
    }
}

/// `scripts/sequential_reference.R` writes the table.
#[test]
fn bounds_agree_with_rpact() {
    let table = include_str!("../../../testdata/sequential_bounds.csv");
    let (mut compared, mut largest) = (0, 0.0_f64);
    for line in table.lines().skip(1) {
        let cells = Vec::from_iter(line.split(','));
        let numbers = |column: usize| {
            let words = cells[column].split_whitespace();
            Vec::from_iter(words.map(|word| word.parse::<f64>().unwrap()))
        };
        let bound = |column: usize, looks: usize| match cells[column] {
            "" => Bound::Given(Vec::new()),
            "obrien-fleming" => spending(Spending::ObrienFleming, looks),
            "pocock" => spending(Spending::Pocock, looks),
            gamma => spending(Spending::HwangShihDeCani(gamma.parse().unwrap()), looks),
        };
        let fractions = numbers(0);
        let design = SequentialDesign {
            is_two_sided: cells[1] == "2",
            alpha: numbers(2)[0],
            beta: numbers(3)[0],
            efficacy: bound(4, fractions.len()),
            futility: bound(5, fractions.len() - 1),
            is_binding: cells[6] == "TRUE",
        };
        let ours = planned(&design, &fractions);
        let efficacy = ours.iter().map(|own| own.efficacy).zip(numbers(7));
        let futility = ours.iter().map(|own| own.futility).zip(numbers(8));
        for (own, theirs) in efficacy.chain(futility) {
            assert!((own - theirs).abs() < 1e-4, "{line}: {ours:?}");
            (compared, largest) = (compared + 1, largest.max((own - theirs).abs()));
        }
        assert!((ours.last().unwrap().alpha - design.alpha).abs() < 1e-9);
    }
    println!("{compared} bounds differ by at most {largest:e}");
    assert!(compared > 600);
}

#[test]
fn two_looks_with_the_same_information_are_one_look() {
    let (once, twice) = (
        planned(&pocock(3), &[0.3, 0.6, 1.0]),
        planned(&pocock(4), &[0.3, 0.6, 0.6, 1.0]),
    );
    assert!((once[2].efficacy - twice[3].efficacy).abs() < 1e-7);

    // If the second of them has more alpha to spend, its bound is that of one look which spends both.
    let mut stages = Stage::at_fractions(&[0.3, 0.6, 0.6]);
    stages[1].spending_time = 0.4;
    let staggered = pocock(3).boundaries(&stages, 0.0);
    assert!(staggered[1].efficacy > once[1].efficacy + 0.1);
    assert!((staggered[2].efficacy - once[1].efficacy).abs() < 1e-7);
}

#[test]
fn uncorrelated_looks_have_the_bounds_of_independent_tests() {
    let mut stages = Stage::at_fractions(&[0.5, 1.0]);
    stages[1].ratio = 0.0;
    let bounds = pocock(2).boundaries(&stages, 0.0);
    let first = Spending::Pocock.spent(0.025, 0.5);
    let second = (0.025 - first) / (1.0 - first);
    assert!((normal::cdf(-bounds[1].efficacy) - second).abs() < 1e-9);
}

#[test]
fn given_bounds_have_the_level_of_the_bivariate_normal() {
    // With a correlation of √½, two statistics are both below 0 with probability 3/8.
    let design = SequentialDesign {
        efficacy: Bound::Given(vec![0.0, 0.0]),
        ..SequentialDesign::default()
    };
    assert!((planned(&design, &[0.5, 1.0])[1].alpha - 0.625).abs() < 1e-8);
}

#[test]
fn a_bound_depends_on_no_later_stage() {
    let design = SequentialDesign {
        futility: spending(Spending::ObrienFleming, 2),
        is_binding: true,
        ..pocock(3)
    };
    let stages = Stage::at_fractions(&[0.3, 0.7, 1.0]);
    assert_eq!(
        design.boundaries(&stages, 3.0)[..2],
        design.boundaries(&stages[..2], 3.0)
    );
}

#[test]
fn simulated_paths_have_the_level_and_the_power_of_random_designs() {
    const PATHS: usize = 40_000;
    let stream = &mut StreamKey::new(2026).stream();
    for looks in 2..10 {
        // Cubes give some looks that are very early or very close together.
        let mut fractions = Vec::new();
        for _ in 0..looks {
            let gain = 1e-4 + open_uniform(stream).powi(3);
            fractions.push(gain + fractions.last().unwrap_or(&0.0));
        }
        let most = fractions[looks - 1];
        fractions.iter_mut().for_each(|fraction| *fraction /= most);
        let gamma = 10.0 * open_uniform(stream) - 7.0;
        let design = SequentialDesign {
            alpha: 0.1,
            beta: 0.2,
            efficacy: spending(Spending::ObrienFleming, looks),
            futility: spending(Spending::HwangShihDeCani(gamma), looks - 1),
            is_binding: true,
            is_two_sided: false,
        };
        let bounds = planned(&design, &fractions);
        let drift = design.drift(&Stage::at_fractions(&fractions));
        for (drift, expected) in [(0.0, 0.1), (drift, 0.8)] {
            let mut rejects = || {
                let (mut score, mut before) = (0.0, 0.0);
                let crossed = fractions.iter().zip(&bounds).find_map(|(&now, bound)| {
                    let gain = now - std::mem::replace(&mut before, now);
                    score += drift * gain + gain.sqrt() * standard_normal(stream);
                    let z = score / now.sqrt();
                    (z >= bound.efficacy || z <= bound.futility).then_some(z >= bound.efficacy)
                });
                crossed == Some(true)
            };
            let share = (0..PATHS).filter(|_| rejects()).count() as f64 / PATHS as f64;
            // Four standard errors: one false alarm in a thousand runs of the whole test.
            let error = (expected * (1.0 - expected) / PATHS as f64).sqrt();
            assert!(
                (share - expected).abs() < 4.0 * error,
                "{fractions:?}: {share}"
            );
        }
    }
}
