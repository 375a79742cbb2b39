//! Kaplan–Meier curves and AFT fits against R's survival package and against each other.

mod reference;

use reference::{assert_close, column, gbsg, read};
use survlab_core::sample::{Outcomes, TrialSample};
use survlab_core::{Covariates, StreamKey, standard_normal};
use survlab_estimate::catalogue::{self, Analysis, Layout};
use survlab_estimate::frame::ModelFrame;
use survlab_estimate::survival::AftDistribution::{self, Lognormal, Weibull};
use survlab_estimate::survival::{Aft, AftFit, Fault, KaplanMeier, RegressionError};

#[test]
#[ignore = "needs the GBSG data"]
fn aft_fits_match_survreg() {
    let (outcomes, covariates, expected) = gbsg();
    for (name, distribution) in [("lognormal", Lognormal), ("weibull", Weibull)] {
        let (fit, expected) = (
            fit(&outcomes, &covariates, distribution).unwrap(),
            &expected[name],
        );
        for (term, value) in expected["coef"].as_object().unwrap().values().enumerate() {
            assert_close(fit.coefficients[term], value.as_f64().unwrap());
        }
        for (term, value) in expected["se"].as_object().unwrap().values().enumerate() {
            assert_close(fit.covariance[(term, term)].sqrt(), value.as_f64().unwrap());
        }
        assert_close(fit.scale, expected["scale"].as_f64().unwrap());
        assert_close(fit.log_likelihood, expected["loglik"][1].as_f64().unwrap());
    }
}

#[test]
#[ignore = "needs the GBSG data"]
fn curves_and_the_restricted_mean_match_survfit() {
    let (outcomes, _, expected) = gbsg();
    let (survival, censoring) = (
        KaplanMeier::survival(&outcomes),
        KaplanMeier::censoring(&outcomes),
    );
    let restricted = survival.restricted_mean(1825.0);
    assert_close(
        restricted.mean,
        expected["rmst_all"]["rmean"].as_f64().unwrap(),
    );
    assert_close(restricted.se, expected["rmst_all"]["se"].as_f64().unwrap());

    let table = read("SURVLAB_EXPECTED", "gbsg_censoring_km.csv");
    let pooled = table
        .lines()
        .filter(|line| line.starts_with("a"))
        .collect::<Vec<_>>()
        .join("\n");
    let [time, after, before, event] =
        ["time", "sc_events_first", "sc_events_first_left", "s_event"]
            .map(|name| column(&pooled, name));
    assert!(time.len() > 500);
    for (row, &time) in time.iter().enumerate() {
        assert_close(censoring.at(time), after[row]);
        assert_close(censoring.at(f64::next_down(time)), before[row]);
        assert_close(survival.at(time), event[row]);
    }
}

fn simulated() -> (Outcomes, Covariates) {
    let mut stream = StreamKey::new(2026).stream();
    let mut draw = || Vec::from_iter((0..80).map(|_| standard_normal(&mut stream)));
    let (x, error, censoring) = (draw(), draw(), draw());
    let outcomes = Outcomes::new(
        (0..80)
            .map(|i| libm::exp((x[i] + error[i]).min(censoring[i])))
            .collect(),
        (0..80).map(|i| x[i] + error[i] <= censoring[i]).collect(),
    )
    .unwrap();
    (outcomes, Covariates::new(80).with("x", x))
}

fn fit(
    outcomes: &Outcomes,
    x: &Covariates,
    distribution: AftDistribution,
) -> Result<AftFit, RegressionError> {
    Aft::new(outcomes, x, distribution)?.fit()
}

#[test]
fn weight_two_equals_a_duplicated_row_from_any_start() {
    let (outcomes, covariates) = simulated();
    let weights: Vec<f64> = (0..80).map(|row| f64::from(row % 3)).collect();
    let rows: Vec<usize> = (0..80).flat_map(|row| vec![row; row % 3]).collect();
    for distribution in [Lognormal, Weibull] {
        let model = Aft::new(&outcomes, &covariates, distribution).unwrap();
        let copied = fit(
            &outcomes.select(&rows),
            &covariates.select(&rows),
            distribution,
        )
        .unwrap();
        for start in [None, Some(&model.fit().unwrap())] {
            let weighted = model.fit_weighted(&weights, start).unwrap();
            assert_close(weighted.coefficients[1], copied.coefficients[1]);
            assert_close(weighted.covariance[(0, 1)], copied.covariance[(0, 1)]);
            assert_close(weighted.log_likelihood, copied.log_likelihood);
        }
    }
}

#[test]
fn units_change_nothing_even_with_times_of_zero() {
    let (outcomes, covariates) = simulated();
    let (mut time, mut event) = (outcomes.time().to_vec(), outcomes.event().to_vec());
    time[..2].fill(0.0);
    event[..2].copy_from_slice(&[true, false]);
    let outcomes = Outcomes::new(time.clone(), event.clone()).unwrap();
    time.iter_mut().for_each(|time| *time *= 3e7);
    let seconds = Outcomes::new(time, event).unwrap();
    let shifted = covariates.columns()[0].iter().map(|x| 1e9 + 1e6 * x);
    let shifted = Covariates::new(80).with("x", shifted.collect());
    for distribution in [Lognormal, Weibull] {
        let plain = fit(&outcomes, &covariates, distribution).unwrap();
        let rescaled = fit(&seconds, &shifted, distribution).unwrap();
        assert_close(rescaled.coefficients[1] * 1e6, plain.coefficients[1]);
        assert_close(rescaled.scale, plain.scale);
    }
}

#[test]
fn each_kind_of_failure_is_told_apart_and_names_its_variable() {
    let (outcomes, covariates) = simulated();
    let double = covariates.columns()[0]
        .iter()
        .map(|x| 2.0 * x + 1.0)
        .collect();
    let spared = (0..80)
        .map(|row| f64::from(row < 20 && !outcomes.event()[row]))
        .collect();
    let collinear = covariates.clone().with("double", double);
    let separated = covariates.clone().with("spared", spared);
    let constant = covariates.clone().with("same", vec![0.1; 80]);
    let censored = Outcomes::new(outcomes.time().to_vec(), vec![false; 80]).unwrap();
    let last = |name: &str, fault| {
        RegressionError::Covariate(covariates.names().len(), name.into(), fault)
    };
    let one_late_event = Outcomes::new(vec![1.0, 2.0, 3.0], vec![false, false, true]).unwrap();
    for distribution in [Lognormal, Weibull] {
        let error = |outcomes, covariates| fit(outcomes, covariates, distribution).unwrap_err();
        assert_eq!(
            error(&outcomes, &collinear),
            last("double", Fault::Collinear)
        );
        assert_eq!(error(&outcomes, &constant), last("same", Fault::Collinear));
        assert_eq!(
            error(&outcomes, &separated),
            last("spared", Fault::Infinite)
        );
        assert_eq!(error(&censored, &covariates), RegressionError::NoEvents);
        assert_eq!(
            fit(&one_late_event, &Covariates::new(3), distribution),
            Err(RegressionError::ExactFit)
        );
    }
}

#[test]
fn curves_that_run_out_are_exactly_zero_whatever_the_weights_and_the_entries() {
    let mut stream = StreamKey::new(1).stream();
    for _ in 0..200 {
        let mut draw = |spread: f64| libm::exp(spread * standard_normal(&mut stream));
        // The first two of each arm die before the others enter.
        let entry = Vec::from_iter((0..20).map(|row| if row < 4 { 0.0 } else { 1e3 }));
        let time = Vec::from_iter(entry.iter().map(|entry| entry + draw(1.0)));
        let event = Vec::from_iter((0..20).map(|row| row < 4 || row % 3 == 0));
        let arms = Vec::from_iter((0..20).map(|row| row % 2 == 0));
        let outcomes = Outcomes::new(time, event).unwrap();
        let sample = TrialSample::new(outcomes, Some(arms), Covariates::new(20)).unwrap();
        let weights = Vec::from_iter((0..20).map(|row| draw(if row < 4 { 1.0 } else { 4.0 })));
        let sample = sample.entering(entry).unwrap().weighted(weights).unwrap();
        let estimates = kaplan_meier(sample, 2e3).into_iter();
        for survival in estimates.filter(|estimate| estimate.name.starts_with("survival")) {
            assert_eq!((survival.estimate, survival.se), (0.0, Some(0.0)));
        }
    }
}

#[test]
fn an_arm_of_one_subject_or_one_cluster_has_no_standard_error_above_zero_and_no_test() {
    let mut stream = StreamKey::new(1).stream();
    for rows in [2, 40].repeat(100) {
        let mut draw =
            || Vec::from_iter((0..rows).map(|_| libm::exp(standard_normal(&mut stream))));
        let outcomes = Outcomes::new(draw(), vec![true; rows]).unwrap();
        let arms = Vec::from_iter((0..rows).map(|row| row % 2 == 0));
        let clusters = Vec::from_iter(arms.iter().map(|&arm| f64::from(arm)));
        let sample = TrialSample::new(outcomes, Some(arms), Covariates::new(rows)).unwrap();
        let mut sample = sample.weighted(draw()).unwrap();
        if rows > 2 {
            sample = sample.clustered(clusters).unwrap();
        }
        for estimate in kaplan_meier(sample, 1.5) {
            let expected = Some(0.0).filter(|_| rows == 2 && estimate.name != "no_effect");
            assert_eq!(
                (estimate.se, estimate.p_value),
                (expected, None),
                "{estimate:?}"
            );
        }
    }
}

fn kaplan_meier(sample: TrialSample, horizon: f64) -> Vec<survlab_core::Estimate> {
    let layout = Layout {
        has_arms: true,
        horizon: Some(horizon),
        ..Layout::default()
    };
    let method = catalogue::method("kaplan-meier").unwrap();
    let analysis = Analysis::new(method, &Default::default(), layout).unwrap();
    let answer = analysis.fit(&ModelFrame::from(sample), StreamKey::new(1));
    answer.unwrap().estimates
}
