//! The default analysis on cohorts shaped like a registry's, against gains worked out by hand.

use survlab_core::sample::{ItrSample, Outcomes};
use survlab_core::{Covariates, Estimate, StreamKey, open_uniform, stats};
use survlab_estimate::itr::{Analysis, Doubt, ItrOptions, Method, analyse_with_gains};

const HORIZON: f64 = 5.0;

/// Two uniform covariates, `u` and `v`, of which each function takes both.
#[derive(Clone, Copy)]
struct Design {
    rows: usize,
    propensity: fn(f64, f64) -> f64,
    /// The event time at a standard exponential number, given the arm.
    time: fn(f64, f64, bool, f64) -> f64,
    follow_up: fn(f64, f64) -> f64,
}

impl Design {
    fn draw(self, seed: u64) -> ItrSample {
        let stream = &mut StreamKey::new(seed).stream();
        let row = |_| {
            let [u, v, arm, error] = [(); 4].map(|()| open_uniform(stream));
            let treated = arm < (self.propensity)(u, v);
            let (time, end) = (
                (self.time)(u, v, treated, -libm::log(error)),
                (self.follow_up)(u, v),
            );
            (time.min(end), time < end, treated, u, v)
        };
        let (time, event, treatment, u, v) = (0..self.rows).map(row).collect();
        let covariates = Covariates::new(self.rows).with("u", u).with("v", v);
        ItrSample::new(Outcomes::new(time, event).unwrap(), treatment, covariates).unwrap()
    }

    fn analyses(self, count: u64) -> Vec<Analysis> {
        (0..count)
            .map(|seed| run(&self.draw(seed), "dr-logistic", 0, 1))
            .collect()
    }
}

fn run(sample: &ItrSample, method: &str, folds: usize, seed: u64) -> Analysis {
    let options = ItrOptions {
        method: Method::named(method),
        horizon: Some(HORIZON),
        folds,
        ..ItrOptions::default()
    };
    analyse_with_gains(sample, &options, StreamKey::new(seed)).unwrap()
}

/// E[min(T, length)] for an exponential time.
fn restricted_mean(rate: f64, length: f64) -> f64 {
    -libm::expm1(-rate * length) / rate
}

#[test]
fn the_prognosis_of_a_group_that_never_gets_an_arm_is_no_effect_of_treatment() {
    let design = Design {
        rows: 900,
        propensity: |u, _| if u > 0.7 { 0.0 } else { 0.5 },
        time: |u, _, _, error| error / if u > 0.7 { 0.45 } else { 0.15 },
        follow_up: |_, v| 1.0 + 9.0 * v,
    };
    let effects = Vec::from_iter((0..30).map(|seed| {
        let drawn = design.draw(seed);
        let [u, v] = drawn.covariates().columns() else {
            unreachable!()
        };
        let late = u.iter().map(|&u| f64::from(u > 0.7)).collect();
        let covariates = Covariates::new(design.rows).with("late", late);
        let (outcomes, treatment) = (drawn.outcomes().clone(), drawn.treatment().to_vec());
        let sample = ItrSample::new(outcomes, treatment, covariates.with("v", v.clone()));
        let analysis = run(&sample.unwrap(), "dr-logistic", 0, 1);
        analysis.average_effect.unwrap()
    }));
    assert!(effects.iter().all(|effect| effect.flag.is_some()));
    let estimates = Vec::from_iter(effects.iter().map(|effect| effect.estimate));
    let error = stats::sd(&estimates) / (estimates.len() as f64).sqrt();
    assert!(stats::mean(&estimates).abs() < 3.0 * error, "{estimates:?}");
    let errors = Vec::from_iter(effects.iter().map(|effect| effect.se.unwrap()));
    // The SD of 30 estimates is itself uncertain by 13%.
    let ratio = stats::mean(&errors) / stats::sd(&estimates);
    assert!((0.74..1.35).contains(&ratio), "{ratio}");
}

/// How many of the average effects' intervals miss the `truth`.
fn misses(analyses: &[Analysis], truth: f64) -> usize {
    let effects = analyses
        .iter()
        .flat_map(|analysis| &analysis.average_effect);
    let covers =
        |effect: &&Estimate| (effect.lower.unwrap()..effect.upper.unwrap()).contains(&truth);
    analyses.len() - effects.filter(covers).count()
}

fn rejections(analyses: &[Analysis], test: fn(&Analysis) -> &Estimate) -> usize {
    analyses
        .iter()
        .filter(|analysis| test(analysis).p_value.unwrap() <= 0.05)
        .count()
}

/// An error of chance 5% occurs more often than this in 100 samples with a probability of 0.002.
const MOST_ERRORS: usize = 12;

/// The registry closes on one date. The treated have the hazard 0.05 for two years and then 0.5,
/// and the controls 0.25 throughout.
const CLOSING_DATE: Design = Design {
    rows: 1000,
    propensity: |_, _| 0.5,
    time: |_, _, treated, error| match treated {
        true if error < 0.1 => error / 0.05,
        true => 2.0 + (error - 0.1) / 0.5,
        false => error / 0.25,
    },
    follow_up: |u, _| 8.0 * u,
};

#[test]
fn a_date_that_only_fixes_follow_up_modifies_nothing_and_biases_no_gain() {
    let analyses = CLOSING_DATE.analyses(100);
    let treated = restricted_mean(0.05, 2.0) + libm::exp(-0.1) * restricted_mean(0.5, 3.0);
    assert!(misses(&analyses, treated - restricted_mean(0.25, HORIZON)) <= MOST_ERRORS);
    assert!(rejections(&analyses, |analysis| &analysis.no_heterogeneity) <= MOST_ERRORS);
    // Five in eight have less than five years of follow-up.
    let is_told = |doubt: &Doubt| matches!(doubt, Doubt::ShortFollowUp { share } if (share - 0.625).abs() < 0.1);
    assert!(
        analyses
            .iter()
            .all(|analysis| analysis.fit.doubts.iter().any(is_told))
    );
}

#[test]
fn with_a_closing_date_a_late_gain_is_found_and_no_gain_is_not() {
    // Both arms have the hazard 0.25 for two years. Then that of the treated falls to 0.1.
    let late_gain = Design {
        time: |_, _, treated, error| match treated && error > 0.5 {
            true => 2.0 + (error - 0.5) / 0.1,
            false => error / 0.25,
        },
        ..CLOSING_DATE
    };
    let analyses = late_gain.analyses(100);
    let by_interval = rejections(&analyses, |analysis| {
        analysis.average_effect.as_ref().unwrap()
    });
    // The test spends part of its level on modifiers, so it may trail the interval a little.
    assert!(rejections(&analyses, |analysis| &analysis.no_effect) + 10 >= by_interval);
    let no_gain = Design {
        time: |_, _, _, error| error / 0.25,
        ..CLOSING_DATE
    };
    assert!(rejections(&no_gain.analyses(100), |analysis| &analysis.no_effect) <= MOST_ERRORS);
}

#[test]
fn a_threshold_that_confounds_gives_no_false_effect() {
    let analyses = Design {
        rows: 2000,
        propensity: |u, v| if u > 0.6 && v > 0.4 { 0.15 } else { 0.7 },
        time: |u, v, _, error| error * if u > 0.6 && v > 0.4 { 2.0 } else { 8.0 },
        follow_up: |_, _| 6.0,
    }
    .analyses(100);
    assert!(misses(&analyses, 0.0) <= MOST_ERRORS);
    assert!(rejections(&analyses, |analysis| &analysis.no_effect) <= MOST_ERRORS);
}

#[test]
fn no_seed_or_order_of_rows_moves_a_value() {
    let sample = Design {
        rows: 300,
        ..CLOSING_DATE
    }
    .draw(1);
    let reversed = sample.select(&Vec::from_iter((0..300).rev()));
    let [one, other] =
        [(&sample, 1), (&reversed, 2)].map(|(sample, seed)| run(sample, "dr-logistic", 5, seed));
    assert_eq!(one.splits, 20);
    let [one, other] = [one, other].map(|analysis| analysis.values.unwrap().gain_over_all);
    assert!((one.estimate - other.estimate).abs() < 0.01 * one.se.unwrap());
}

/// `v` confounds, and `u` decides who gains.
const MODIFIED: Design = Design {
    rows: 6000,
    propensity: |_, v| 0.15 + 0.7 * v,
    time: |u, v, treated, error| error / rate(u, v, treated),
    follow_up: |_, _| 6.0,
};

fn rate(u: f64, v: f64, treated: bool) -> f64 {
    0.1 * libm::exp(2.0 * v + f64::from(treated) * (1.0 - 2.0 * u))
}

#[test]
fn a_confounder_is_adjusted_for_and_the_gain_is_averaged_over_it() {
    let whole = MODIFIED.draw(1);
    let (outcomes, arms) = (whole.outcomes().clone(), whole.treatment().to_vec());
    let unadjusted = ItrSample::new(outcomes, arms, whole.covariates().keep([0])).unwrap();
    let sample = unadjusted
        .clone()
        .with_confounders(whole.covariates().keep([1]))
        .unwrap();
    let true_gain = |u: f64| {
        let gain = |v: f64| {
            restricted_mean(rate(u, v, true), HORIZON) - restricted_mean(rate(u, v, false), HORIZON)
        };
        stats::mean(&Vec::from_iter(
            (0..100).map(|step| gain((f64::from(step) + 0.5) / 100.0)),
        ))
    };
    let points = [0.1, 0.35, 0.65, 0.9];
    let new = Covariates::new(4).with("u", points.to_vec());
    let largest_error = |analysis: &Analysis| {
        let gains = analysis
            .expected_gain
            .as_ref()
            .unwrap()
            .at(&new)
            .into_iter()
            .zip(points);
        gains
            .map(|(gain, u)| (gain - true_gain(u)).abs())
            .fold(0.0, f64::max)
    };
    for method in ["dr-logistic", "dr-additive", "q-learning"] {
        let analysis = run(&sample, method, 0, 1);
        assert_eq!(
            analysis.fit.rule.decide(&new),
            [false, false, true, true],
            "{method}"
        );
        assert!(largest_error(&analysis) < 0.25, "{method}");
    }
    assert!(largest_error(&run(&unadjusted, "dr-logistic", 0, 1)) > 0.4);
}

#[test]
fn cross_fitted_groups_gain_what_is_expected_of_them() {
    let groups = run(&MODIFIED.draw(2), "dr-logistic", 5, 1).calibration;
    assert_eq!(groups.len(), 5);
    assert_eq!(
        groups.iter().map(|group| group.patients).sum::<usize>(),
        MODIFIED.rows
    );
    assert!(groups[0].observed.upper.unwrap() < 0.0 && groups[4].observed.lower.unwrap() > 0.0);
    for group in groups {
        assert!(
            (group.observed.estimate - group.expected).abs() < 3.5 * group.observed.se.unwrap()
        );
    }
}
