//! Searches on curves whose roots are known, with the Monte Carlo error drawn directly.

use survlab_core::summary::{CurvePoint, Figure, Measure, Root, SearchStatus};
use survlab_core::{StreamKey, normal, standard_normal, vector};

use super::goal::{Goal, Tolerance};
use super::search::{Search, Step, scan};

const SEEDS: u64 = 1000;

/// A measure as a function of the parameter.
#[derive(Clone, Copy)]
enum Curve {
    /// The chance of a hit.
    Share(fn(f64) -> f64),
    /// The chance of a hit if the fit does not fail, and the chance that it fails.
    Failing(fn(f64) -> f64, fn(f64) -> f64),
    /// A mean, and the standard deviation of one replication.
    Mean(fn(f64) -> f64, f64),
}

struct Ended {
    status: SearchStatus,
    root: Option<Root>,
    replications: u32,
    rises_and_falls: bool,
}

fn goal(measure: Measure, target: f64, between: [f64; 2], is_whole: bool) -> Goal {
    Goal {
        measure,
        target,
        between,
        is_whole,
        tolerance: Tolerance::Relative(0.02),
        max_replications: 100_000,
    }
}

fn search(goal: &Goal, curve: Curve, seed: u64) -> Ended {
    let (key, mut draws) = (StreamKey::new(seed), 0);
    let (mut stage, mut points) = (scan(goal), Vec::<CurvePoint>::new());
    loop {
        for (value, count) in stage {
            draws += 1;
            let mut failed = 0;
            let sum = match curve {
                Curve::Failing(chance, failure) => {
                    let (chance, sound) = (chance(value), 1.0 - failure(value));
                    let uniforms = key.index(draws).uniforms(count as usize);
                    failed = vector::count(&uniforms, |uniform| uniform >= sound) as u32;
                    vector::count(&uniforms, |uniform| uniform < chance * sound) as f64
                }
                Curve::Share(chance) => {
                    let chance = chance(value);
                    let uniforms = key.index(draws).uniforms(count as usize);
                    vector::count(&uniforms, |uniform| uniform < chance) as f64
                }
                Curve::Mean(mean, sd) => {
                    let noise = standard_normal(&mut key.index(draws).stream());
                    f64::from(count) * mean(value) + sd * f64::from(count).sqrt() * noise
                }
            };
            let earlier = points.iter().position(|point| point.value == value);
            let earlier = earlier.map(|at| points.remove(at));
            failed += earlier.map_or(0, |point| point.failed);
            let earlier = earlier.and_then(|point| point.figure);
            let (before, mean) = earlier.map_or((0, 0.0), |own| (own.n_used, own.value.unwrap()));
            let all = before + u64::from(count);
            let mean = (before as f64 * mean + sum) / all as f64;
            let sd = match curve {
                Curve::Share(_) | Curve::Failing(..) => (mean * (1.0 - mean)).max(0.0).sqrt(),
                Curve::Mean(_, sd) => sd,
            };
            let figure = Figure {
                measure: goal.measure,
                value: Some(mean),
                mcse: Some(sd / (all as f64).sqrt()),
                n_used: all,
            };
            points.push(CurvePoint {
                value,
                replications: all as u32,
                failed,
                figure: Some(figure),
            });
        }
        points.sort_by(|a, b| a.value.total_cmp(&b.value));
        let search = Search::new(goal, &points, !matches!(curve, Curve::Mean(..)));
        stage = match search.next() {
            Step::Try(stage) => stage,
            Step::End(status, root) => {
                return Ended {
                    status,
                    root,
                    replications: points.iter().map(|point| point.replications).sum(),
                    rises_and_falls: search.rises_and_falls(),
                };
            }
        };
    }
}

/// Schoenfeld's power with `events`, at a hazard ratio of 0.7.
fn power(events: f64) -> f64 {
    normal::cdf((events / 4.0).sqrt() * -libm::log(0.7) - normal::Z_95)
}

const EVENTS_FOR_90: f64 = 330.378;

/// Insists that 92% of the intervals hold `root`, which 95% intervals fail to do with a chance of 3
/// in 100,000. It gives the mean of the searches' replications.
#[track_caller]
fn check_coverage(name: &str, goal: &Goal, curve: Curve, root: f64) -> f64 {
    check_least_coverage(name, goal, curve, root, 0.92)
}

/// Insists that nearly all searches are solved, and that the share `least` of them cover `root`.
#[track_caller]
fn check_least_coverage(name: &str, goal: &Goal, curve: Curve, root: f64, least: f64) -> f64 {
    let ends = Vec::from_iter((0..SEEDS).map(|seed| search(goal, curve, seed)));
    let share = |holds: &dyn Fn(&Ended) -> bool| {
        ends.iter().filter(|end| holds(end)).count() as f64 / SEEDS as f64
    };
    let covered =
        share(&|end| (end.root).is_some_and(|own| own.lower <= root && root <= own.upper));
    let solved =
        share(&|end| end.status == SearchStatus::Solved && goal.is_met_by(&end.root.unwrap()));
    let spent = ends.iter().map(|end| f64::from(end.replications));
    let spent = spent.sum::<f64>() / SEEDS as f64;
    let report = format!("{name}: {covered} covered, {solved} solved, {spent:.0} replications");
    println!("{report}");
    assert!(covered >= least && solved >= 0.98, "{report}");
    spent
}

#[test]
fn events_for_a_power_are_covered_at_under_three_times_the_replications_of_a_plain_run() {
    let goal = goal(Measure::Power, 0.9, [100.0, 800.0], true);
    let spent = check_coverage("events", &goal, Curve::Share(power), EVENTS_FOR_90);
    let slope = (power(EVENTS_FOR_90 + 0.5) - power(EVENTS_FOR_90 - 0.5)) * EVENTS_FOR_90;
    let plain = 0.9 * 0.1 * (normal::Z_95 / (0.02 * slope)).powi(2);
    assert!(spent < 3.0 * plain, "{spent} against {plain}");
}

#[test]
fn intervals_cover_at_any_tolerance_and_in_any_range() {
    for (tolerance, between) in [
        (0.01, [100.0, 800.0]),
        (0.05, [100.0, 800.0]),
        (0.2, [100.0, 800.0]),
        (0.02, [2.0, 1e7]),
        (0.02, [320.0, 345.0]),
        (0.02, [100.0, 335.0]),
        (0.02, [325.0, 5000.0]),
    ] {
        let goal = Goal {
            tolerance: Tolerance::Relative(tolerance),
            max_replications: 1_000_000,
            ..goal(Measure::Power, 0.9, between, false)
        };
        let name = format!("{tolerance} in {between:?}");
        check_coverage(&name, &goal, Curve::Share(power), EVENTS_FOR_90);
    }
}

#[test]
fn intervals_cover_on_curves_that_no_scale_makes_straight() {
    let bound = Curve::Share(|bound| normal::cdf(-bound));
    let level = goal(Measure::Power, 0.025, [1.0, 4.0], false);
    check_coverage("bound", &level, bound, normal::Z_95);

    let capped = Curve::Share(|events| 0.93 * power(events));
    let near_the_cap = goal(Measure::Power, 0.93 * 0.9, [50.0, 2000.0], true);
    check_coverage("capped power", &near_the_cap, capped, EVENTS_FOR_90);

    let pcd = Curve::Mean(|n| 1.0 - 2.0 / n.sqrt(), 0.05);
    check_coverage(
        "pcd",
        &goal(Measure::Pcd, 0.9, [50.0, 5000.0], true),
        pcd,
        400.0,
    );

    let convex = Curve::Mean(|x| libm::exp(3.0 * x), 3.0);
    let mean = goal(Measure::Mean, 2.0, [-2.0, 3.0], false);
    check_coverage("exponential", &mean, convex, libm::log(2.0) / 3.0);

    let steep = Curve::Share(|x| normal::cdf(200.0 * (x - 0.613)));
    check_coverage(
        "steep",
        &goal(Measure::Power, 0.5, [0.0, 1.0], false),
        steep,
        0.613,
    );
}

/// The manual states this limit: the slope becomes four times as steep 5% beyond the root.
#[test]
fn a_corner_beside_the_root_costs_some_coverage() {
    let cornered = Curve::Mean(|x| x + 3.0 * (x - 1.05).max(0.0), 1.0);
    let mean = goal(Measure::Mean, 1.0, [0.0, 3.0], false);
    check_least_coverage("corner", &mean, cornered, 1.0, 0.85);
}

#[test]
fn the_first_crossing_is_covered_when_failures_bring_the_power_down() {
    let goal = goal(Measure::Power, 0.9, [100.0, 800.0], true);
    let late = Curve::Failing(power, |events| normal::cdf((events - 600.0) / 15.0));
    check_coverage("failures far from the root", &goal, late, EVENTS_FOR_90);
    // The power peaks at 92%, between two values of the scan.
    let early = Curve::Failing(power, |events| normal::cdf((events - 385.0) / 8.0));
    check_coverage("failures near the root", &goal, early, EVENTS_FOR_90);

    let failure = |events: f64| (events / 1000.0).powi(3);
    let at_root = Goal {
        target: power(250.0) * (1.0 - failure(250.0)),
        ..goal
    };
    let gradual = Curve::Failing(power, failure);
    check_coverage("failures at the root", &at_root, gradual, 250.0);
}

#[test]
fn a_small_count_is_covered() {
    let small = Curve::Share(|n| power(n * EVENTS_FOR_90 / 21.4));
    check_coverage(
        "small n",
        &goal(Measure::Power, 0.9, [4.0, 100.0], true),
        small,
        21.4,
    );
}

#[test]
fn a_measure_without_error_is_bracketed_exactly() {
    let exact = Goal {
        tolerance: Tolerance::Absolute(0.1),
        ..goal(Measure::Mean, 300.0, [10.0, 1000.0], true)
    };
    let root = search(&exact, Curve::Mean(|n| n, 0.0), 1).root.unwrap();
    assert_eq!([root.lower, root.value, root.upper], [299.0, 300.0, 300.0]);
}

#[test]
fn a_search_that_cannot_succeed_says_why() {
    use SearchStatus::*;
    let hump = Curve::Share(|x| 0.95 - 3.0 * (x - 0.5) * (x - 0.5));
    // No value of the scan is above 60%.
    let narrow = Curve::Share(|x| 0.9 * libm::exp(-((x - 0.58) / 0.11).powi(2)));
    let failing_hump = Curve::Failing(|x| 0.95 - 3.0 * (x - 0.5) * (x - 0.5), |x| 0.2 * x.powi(8));
    let cut_off = Curve::Failing(power, |events| normal::cdf((events - 280.0) / 8.0));
    for (target, between, curve, status, rises_and_falls) in [
        (0.9, [50.0, 250.0], Curve::Share(power), OutOfReach, false),
        (0.9, [500.0, 900.0], Curve::Share(power), OutOfReach, false),
        (0.6, [0.0, 1.0], hump, NotMonotone, true),
        (0.99, [0.0, 1.0], hump, OutOfReach, true),
        (0.7, [0.0, 1.0], narrow, NotMonotone, true),
        (0.6, [0.0, 1.0], failing_hump, NotMonotone, true),
        (0.9, [100.0, 800.0], cut_off, OutOfReach, true),
        (0.3, [0.0, 0.9], hump, Solved, true),
        (
            0.05,
            [0.0, 1.0],
            Curve::Share(|_| 0.05),
            Undetermined,
            false,
        ),
    ] {
        let goal = goal(Measure::Power, target, between, false);
        let is_as_expected = |&seed: &u64| {
            let end = search(&goal, curve, seed);
            assert!(end.replications <= goal.max_replications);
            (end.status, end.rises_and_falls) == (status, rises_and_falls)
                && end.root.is_some() == (status == Solved)
        };
        let count = (0..100).filter(is_as_expected).count();
        assert!(count >= 95, "{target} in {between:?}: {count} of 100");
    }
}

#[test]
fn a_search_that_runs_out_of_replications_keeps_an_honest_interval() {
    let goal = Goal {
        max_replications: 4000,
        ..goal(Measure::Power, 0.9, [100.0, 800.0], true)
    };
    let covers = |&seed: &u64| {
        let end = search(&goal, Curve::Share(power), seed);
        let root = end.root.filter(|_| end.status == SearchStatus::Imprecise);
        root.is_some_and(|root| (root.lower..=root.upper).contains(&EVENTS_FOR_90))
    };
    let covered = (0..SEEDS).filter(covers).count();
    assert!(covered as f64 >= 0.92 * SEEDS as f64, "{covered}");
}
