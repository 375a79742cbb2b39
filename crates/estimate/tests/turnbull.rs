//! Turnbull's estimate against hand algebra, its optimality conditions and R.

use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use survlab_core::sample::Interval;
use survlab_core::{StreamKey, open_uniform};
use survlab_estimate::survival::Turnbull;

/// Intervals about uniform times: some exact, some unbounded, and tied if `grid` is coarse.
fn intervals(seed: u64, rows: usize, width: f64, exact: f64, grid: f64) -> Vec<Interval> {
    let mut stream = StreamKey::new(seed).stream();
    let interval = |_| {
        let [time, kind, before, after] = [(); 4].map(|()| open_uniform(&mut stream));
        let left = ((time - width * before) * grid).floor() / grid;
        let right = ((time + width * after) * grid).ceil() / grid;
        match kind {
            _ if kind < exact => Interval::new(right, right),
            0.9.. => Interval::new(left, f64::INFINITY),
            _ => Interval::new(left, right),
        }
    };
    (0..rows).map(interval).collect()
}

fn holds(interval: Interval, time: f64) -> bool {
    time == interval.right || (interval.left < time && time < interval.right)
}

/// No mass at any time would raise the likelihood, judged from the intervals alone.
fn assert_optimal(times: &[Interval]) {
    let fit = Turnbull::fit(times).unwrap();
    assert!((fit.masses.iter().sum::<f64>() - 1.0).abs() < 1e-12);
    let probability = |(&time, covered): (&Interval, &std::ops::Range<usize>)| -> f64 {
        let inside = (0..fit.support.len()).filter(|&j| holds(time, fit.support[j].right));
        assert!(inside.eq(covered.clone()));
        fit.masses[covered.clone()].iter().sum()
    };
    let probabilities: Vec<f64> = times.iter().zip(&fit.covered).map(probability).collect();
    let derivative = |at: f64| {
        let holding = times
            .iter()
            .zip(&probabilities)
            .filter(|(time, _)| holds(**time, at));
        holding.map(|(_, p)| 1.0 / p).sum::<f64>() / times.len() as f64
    };
    assert!(times.iter().all(|time| derivative(time.right) < 1.0 + 1e-7));
    assert!(
        fit.support
            .iter()
            .all(|part| derivative(part.right) > 1.0 - 1e-7)
    );
}

#[test]
fn masses_match_hand_algebra() {
    // The likelihood a·(a + b)·(b + c)·c is largest at a = c = ½, b = 0.
    let times = [(0.0, 1.0), (0.0, 3.0), (2.0, 5.0), (4.0, 5.0)].map(|(l, r)| Interval::new(l, r));
    let fit = Turnbull::fit(&times).unwrap();
    assert_eq!(fit.support, [times[0], times[3]]);
    assert!(fit.masses.iter().all(|mass| (mass - 0.5).abs() < 1e-8));
}

#[test]
fn intervals_that_only_touch_share_no_mass() {
    let times = [Interval::new(-1.0, 0.0), Interval::new(-0.0, 1.0)];
    assert_eq!(Turnbull::fit(&times).unwrap().support, times);
}

#[test]
fn reversed_missing_and_absent_times_are_refused() {
    assert!(Turnbull::fit(&[]).is_err());
    assert!(Turnbull::fit(&[Interval::new(2.0, 1.0)]).is_err());
    assert!(Turnbull::fit(&[Interval::new(f64::NAN, 1.0)]).is_err());
}

#[test]
fn a_large_support_is_optimal_too() {
    for (width, exact) in [(0.3, 0.5), (0.002, 0.0), (0.01, 0.1)] {
        assert_optimal(&intervals(1, 3000, width, exact, 1e9));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(2026),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn masses_meet_the_optimality_conditions(
        seed: u64,
        rows in 1..200usize,
        width in 0.01..1.0,
        exact in prop::sample::select(&[0.0, 0.0, 0.05, 0.5, 1.0]),
        grid in prop::sample::select(&[5.0, 30.0, 1e9]),
    ) {
        assert_optimal(&intervals(seed, rows, width, exact, grid));
    }
}

#[test]
#[ignore = "needs R with survival"]
fn the_distribution_matches_survfit() {
    for (seed, exact, grid) in [(1, 0.0, 10.0), (2, 0.3, 20.0), (3, 0.0, 1000.0)] {
        let times = intervals(seed, 120, 0.2, exact, grid);
        let list = |end: fn(&Interval) -> f64| {
            let ends: Vec<String> = times.iter().map(|time| end(time).to_string()).collect();
            ends.join(",").replace("inf", "NA")
        };
        let script = format!(
            "library(survival); l <- c({}); r <- c({}); \
             fit <- survfit(Surv(l + 1, r + 1, type = 'interval2') ~ 1); \
             cat(rbind(fit$time - 1, 1 - fit$surv))",
            list(|time| time.left),
            list(|time| time.right),
        );
        let output = Command::new("Rscript")
            .args(["-e", &script])
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        let printed = String::from_utf8(output.stdout).unwrap();
        let numbers: Vec<f64> = printed
            .split(' ')
            .map(|word| word.parse().unwrap())
            .collect();
        assert!(numbers.len() >= 10);

        // survfit also puts each mass at its interval's midpoint. Its EM iteration stops once
        // a step is under 5e-5, which leaves it up to about 0.005 short of the maximum.
        let fit = Turnbull::fit(&times).unwrap();
        for pair in numbers.chunks(2) {
            let parts = fit.support.iter().zip(&fit.masses);
            let passed = parts.filter(|(part, _)| part.midpoint() <= pair[0] + 1e-6);
            let ours: f64 = passed.map(|(_, mass)| mass).sum();
            assert!((ours - pair[1]).abs() < 0.005, "{ours} against {pair:?}");
        }
    }
}
