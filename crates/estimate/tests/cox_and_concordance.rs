//! Cox fits and concordance counts against hand algebra, R's survival package and definitions.

mod reference;

use rand::RngExt;
use reference::{assert_close, gbsg, nafld};
use serde_json::Value;
use survlab_core::sample::{Outcomes, TrialSample};
use survlab_core::{Covariates, StreamKey, standard_exponential, standard_normal};
use survlab_estimate::survival::{
    Concordance, Cox, CoxOptions, Fault, Pairs, RegressionError, Ties,
};

fn fit(outcomes: &Outcomes, covariates: &Covariates, ties: Ties) -> Result<Cox, RegressionError> {
    Cox::fit(
        outcomes,
        covariates,
        CoxOptions {
            ties,
            weights: None,
        },
    )
}

fn outcomes(time: &[f64], event: &[u8]) -> Outcomes {
    Outcomes::new(
        time.to_vec(),
        event.iter().map(|&event| event == 1).collect(),
    )
    .unwrap()
}

/// Two covariates, and times rounded so that many tie.
fn simulated(seed: u64, rows: usize) -> (Outcomes, Covariates) {
    let mut stream = StreamKey::new(seed).stream();
    let a: Vec<f64> = (0..rows).map(|_| standard_normal(&mut stream)).collect();
    let b: Vec<f64> = (0..rows).map(|row| (row % 2) as f64).collect();
    let time = (a.iter().zip(&b))
        .map(|(a, b)| (8.0 * standard_exponential(&mut stream) * libm::exp(b - 0.5 * a)).round())
        .collect();
    let event = (0..rows).map(|_| stream.random_bool(0.7)).collect();
    (
        Outcomes::new(time, event).unwrap(),
        Covariates::new(rows).with("a", a).with("b", b),
    )
}

/// At time 2 one subject with x = 1 and one with x = 0 die, and two with x = 0 are censored, one
/// then and one later. With r = exp(β), Breslow's likelihood is r / (r + 3)², largest at r = 3.
/// Efron's is r / ((r + 3)(r + 5) / 2), largest at r = √15.
#[test]
fn four_subjects_match_hand_algebra() {
    let outcomes = outcomes(&[5.0, 2.0, 2.0, 2.0], &[0, 1, 0, 1]);
    let x = Covariates::new(4).with("x", vec![0.0, 1.0, 0.0, 0.0]);

    let breslow = fit(&outcomes, &x, Ties::Breslow).unwrap();
    let at_zero = |fit: &Cox, time| fit.cumulative_hazard(time, fit.linear_predictor(&x)[0]);
    assert_close(breslow.coefficients[0], libm::log(3.0));
    assert_close(breslow.covariance[(0, 0)], 2.0);
    assert_close(breslow.null_log_likelihood, -libm::log(16.0));
    assert_close(breslow.log_likelihood, -libm::log(12.0));
    assert_close(at_zero(&breslow, 2.0), 1.0 / 3.0);
    assert_eq!(at_zero(&breslow, 1.9), 0.0);

    let (efron, r) = (fit(&outcomes, &x, Ties::Efron).unwrap(), 15_f64.sqrt());
    let information = 3.0 * r / (r + 3.0).powi(2) + 5.0 * r / (r + 5.0).powi(2);
    assert_close(efron.coefficients[0], libm::log(r));
    assert_close(efron.covariance[(0, 0)], 1.0 / information);
    assert_close(efron.null_log_likelihood, -libm::log(12.0));
    assert_close(
        efron.log_likelihood,
        libm::log(2.0 * r / (r + 3.0) / (r + 5.0)),
    );
    assert_close(at_zero(&efron, 9.0), 1.0 / (r + 3.0) + 2.0 / (r + 5.0));
}

#[test]
fn without_covariates_the_baseline_is_nelson_aalen() {
    let outcomes = outcomes(&[1.0, 2.0, 2.0, 3.0], &[1, 1, 1, 0]);
    let fit = fit(&outcomes, &Covariates::new(4), Ties::Breslow).unwrap();
    assert_eq!(fit.baseline(0).times, [1.0, 2.0]);
    assert_close(fit.baseline(0).hazards[1], 1.0 / 4.0 + 2.0 / 3.0);
}

#[test]
fn under_breslow_a_weight_is_a_number_of_copies() {
    let (outcomes, x) = simulated(1, 90);
    let weights: Vec<f64> = (0..90).map(|row| f64::from(row % 3)).collect();
    let copies: Vec<usize> = (0..90).flat_map(|row| vec![row; row % 3]).collect();
    let options = CoxOptions {
        ties: Ties::Breslow,
        weights: Some(&weights),
    };
    let weighted = Cox::fit(&outcomes, &x, options).unwrap();
    let copied = fit(&outcomes.select(&copies), &x.select(&copies), Ties::Breslow).unwrap();
    let hazard = |fit: &Cox| fit.cumulative_hazard(10.0, fit.linear_predictor(&x)[0]);
    assert_close(weighted.coefficients[1], copied.coefficients[1]);
    assert_close(weighted.covariance[(0, 1)], copied.covariance[(0, 1)]);
    assert_close(weighted.log_likelihood, copied.log_likelihood);
    assert_close(hazard(&weighted), hazard(&copied));
}

/// `coxph(Surv(time, event) ~ x, weights = w, robust = FALSE)` in survival 3.5.
#[test]
fn efron_with_unequal_weights_matches_r() {
    let outcomes = outcomes(&[1.0, 1.0, 2.0, 2.0, 2.0, 3.0, 4.0], &[1, 0, 1, 1, 1, 0, 1]);
    let x = Covariates::new(7).with("x", vec![2.0, 0.0, 1.0, 3.0, 0.0, 1.0, 0.5]);
    let weights = Some(&[1.0, 2.0, 0.5, 3.0, 1.5, 1.0, 2.0][..]);
    let fit = Cox::fit(
        &outcomes,
        &x,
        CoxOptions {
            ties: Ties::Efron,
            weights,
        },
    )
    .unwrap();
    assert_close(fit.coefficients[0], 0.4361599060);
    assert_close(fit.se(0), 0.3387329855);
    assert_close(fit.log_likelihood, -12.0479922203);
}

#[test]
fn a_fit_does_not_depend_on_units() {
    let (outcomes, x) = simulated(2, 200);
    let plain = fit(&outcomes, &x, Ties::Efron).unwrap();
    for (scale, shift) in [(1e-9, 0.0), (1e9, 0.0), (1.0, 1e6)] {
        let a = x.columns()[0].iter().map(|a| a * scale + shift).collect();
        let moved = Covariates::new(200)
            .with("a", a)
            .with("b", x.columns()[1].clone());
        let moved = fit(&outcomes, &moved, Ties::Efron).unwrap();
        assert_close(moved.coefficients[0] * scale, plain.coefficients[0]);
        assert_close(moved.se(0) * scale, plain.se(0));
        assert_close(moved.baseline(0).hazards[5], plain.baseline(0).hazards[5]);
    }
}

#[test]
fn each_way_to_fail_is_told_apart_and_names_its_variable() {
    let (outcomes, x) = simulated(3, 200);
    let error = |column: Vec<f64>| fit(&outcomes, &x.clone().with("c", column), Ties::Efron).err();
    let c = |fault| RegressionError::Covariate(2, "c".into(), fault);
    assert_eq!(error(vec![0.1; 200]), Some(c(Fault::Constant)));
    assert_eq!(error(vec![f64::NAN; 200]), Some(c(Fault::NotFinite)));
    assert_eq!(
        error(x.linear_predictor(&[0.3, 7.0])),
        Some(c(Fault::Collinear))
    );
    let never_dies = (0..200).map(|row| f64::from(row < 60 && !outcomes.event()[row]));
    assert_eq!(error(never_dies.collect()), Some(c(Fault::Infinite)));

    let in_order = Outcomes::new((0..200).map(f64::from).collect(), vec![true; 200]).unwrap();
    let separating = x.clone().with("c", in_order.time().to_vec());
    assert_eq!(
        fit(&in_order, &separating, Ties::Efron),
        Err(c(Fault::Infinite))
    );
    let censored = Outcomes::new(in_order.time().to_vec(), vec![false; 200]).unwrap();
    assert_eq!(
        fit(&censored, &x, Ties::Efron),
        Err(RegressionError::NoEvents)
    );
}

fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(values) => values.iter().flat_map(numbers).collect(),
        Value::Object(values) => values.values().flat_map(numbers).collect(),
        number => vec![number.as_f64().unwrap()],
    }
}

#[track_caller]
fn assert_all_close(actual: &[f64], expected: &Value) {
    let expected = numbers(expected);
    assert_eq!(actual.len(), expected.len());
    actual
        .iter()
        .zip(expected)
        .for_each(|(&a, e)| assert_close(a, e));
}

#[test]
#[ignore = "needs the GBSG data"]
fn cox_fits_of_gbsg_match_coxph() {
    let (outcomes, x, expected) = gbsg();
    let censorings = Outcomes::new(
        outcomes.time().to_vec(),
        outcomes.event().iter().map(|event| !event).collect(),
    )
    .unwrap();
    for (name, outcomes, ties) in [
        ("cox_efron", &outcomes, Ties::Efron),
        ("cox_breslow", &outcomes, Ties::Breslow),
        ("cox_censoring_breslow", &censorings, Ties::Breslow),
    ] {
        let (fit, expected) = (fit(outcomes, &x, ties).unwrap(), &expected[name]);
        assert_all_close(&fit.coefficients, &expected["coef"]);
        assert_all_close(&[0, 1, 2, 3, 4].map(|j| fit.se(j)), &expected["se"]);
        assert_all_close(
            &[fit.null_log_likelihood, fit.log_likelihood],
            &expected["loglik"],
        );
        let at_zero = -survlab_estimate::vector::dot(&fit.coefficients, &fit.means);
        let hazards = [365.0, 730.0, 1825.0].map(|time| fit.cumulative_hazard(time, at_zero));
        assert_all_close(&hazards, &expected["cumhaz_at_x0"]["value"]);
    }
}

#[test]
#[ignore = "needs the NAFLD data"]
fn cox_fits_of_nafld_match_coxph() {
    let (outcomes, [bmi, age, male], expected) = nafld();
    let squares = bmi.iter().map(|x| x * x).collect();
    let x = Covariates::new(outcomes.rows())
        .with("bmi", bmi)
        .with("bmi^2", squares);
    let x = x.with("age", age).with("male", male);
    for (name, ties) in [("cox_efron", Ties::Efron), ("cox_breslow", Ties::Breslow)] {
        let (fit, expected) = (fit(&outcomes, &x, ties).unwrap(), &expected[name]);
        assert_all_close(&fit.coefficients, &expected["coef"]);
        assert_all_close(fit.covariance.as_slice(), &expected["vcov"]);
        let likelihoods = [fit.null_log_likelihood, fit.log_likelihood];
        assert_all_close(&likelihoods, &expected["loglik_null_fit"]);
    }
}

#[test]
#[ignore = "needs the NAFLD data"]
fn concordance_counts_of_nafld_equal_those_of_r() {
    let (outcomes, [bmi, age, _], expected) = nafld();
    let v_score = bmi.iter().map(|x| (x.floor() - 27.0).abs()).collect();
    let mut concordance = Concordance::new(&outcomes).unwrap();
    for (name, scores) in [("biomarker", bmi), ("age", age), ("v_score", v_score)] {
        let expected = &expected["concordance_higher_score_is_higher_risk"][name];
        let count = |name: &str| expected[name].as_u64().unwrap();
        let pairs = Pairs {
            concordant: count("concordant"),
            discordant: count("discordant"),
            tied_score: count("tied.x"),
            tied_time: count("tied.y"),
            tied_both: count("tied.xy"),
        };
        assert_eq!(concordance.count(&scores), pairs);
        assert_close(pairs.c_index(), expected["C"].as_f64().unwrap());
    }
}

#[test]
fn weighted_counts_follow_the_definition_pair_by_pair() {
    for seed in 0..20 {
        let rows = 10 + 30 * seed as usize;
        let (given, x) = simulated(seed, rows);
        let (time, event) = (given.time(), given.event());
        let grain = [1.0, 1e9][seed as usize % 2];
        let scores: Vec<f64> = x.columns()[0].iter().map(|a| (a * grain).round()).collect();
        let copies: Vec<u32> = (0..rows as u32).map(|row| row % 4).collect();
        let mut pairs = Pairs::default();
        for (i, j) in (0..rows).flat_map(|i| (0..rows).map(move |j| (i, j))) {
            let comparable = time[i] < time[j] || time[i] == time[j] && !event[j];
            let tally = match scores[i].partial_cmp(&scores[j]).unwrap() {
                _ if !event[i] => continue,
                order if comparable && order.is_gt() => &mut pairs.concordant,
                order if comparable && order.is_lt() => &mut pairs.discordant,
                _ if comparable => &mut pairs.tied_score,
                _ if time[i] != time[j] || i <= j => continue,
                order if order.is_eq() => &mut pairs.tied_both,
                _ => &mut pairs.tied_time,
            };
            *tally += u64::from(copies[i] * copies[j]);
        }
        let mut concordance = Concordance::weighted(&given, &copies).unwrap();
        assert_eq!(concordance.count(&scores), pairs, "seed {seed}");
    }
}

#[test]
fn outcomes_without_a_comparable_pair_are_refused() {
    for outcomes in [
        outcomes(&[], &[]),
        outcomes(&[1.0, 2.0], &[0, 1]),
        outcomes(&[0.0, -0.0], &[1, 1]),
    ] {
        let message = Concordance::new(&outcomes).err().unwrap().0;
        assert!(message.starts_with("no pair of subjects is comparable"));
    }
}

/// Nobody is at risk in two periods, so they are strata, and a drift between them changes nothing.
#[test]
fn late_entrants_with_far_higher_risks_leave_earlier_risk_sets_alone() {
    let mut stream = StreamKey::new(1).stream();
    let period = Vec::from_iter((0..300).map(|row| f64::from(row % 5)));
    let x = Vec::from_iter((0..300).map(|_| standard_normal(&mut stream)));
    let stay =
        Vec::from_iter((x.iter()).map(|x| standard_exponential(&mut stream) / libm::exp(*x)));
    let time = period
        .iter()
        .zip(&stay)
        .map(|(it, stay)| it + stay.min(1.0));
    let outcomes = Outcomes::new(time.collect(), stay.iter().map(|&it| it < 1.0).collect());
    let sample = |drift: f64| {
        let marker = x.iter().zip(&period).map(|(x, it)| x + drift * it);
        let marker = Covariates::new(300).with("marker", marker.collect());
        TrialSample::new(outcomes.clone().unwrap(), None, marker).unwrap()
    };
    let fit = |sample: TrialSample| Cox::of(&sample, Ties::Efron, true).unwrap();
    let expected = fit(sample(0.0)
        .stratified(std::slice::from_ref(&period))
        .unwrap());
    for drift in [-15.0, 0.0, 7.0, 15.0] {
        let found = fit(sample(drift).entering(period.clone()).unwrap());
        assert!((found.coefficients[0] - expected.coefficients[0]).abs() < 1e-9);
        assert!((found.se(0) - expected.se(0)).abs() < 1e-9);
    }
}

/// The first step goes so far that the score is lost in rounding.
#[test]
fn a_lone_subject_with_the_first_event_has_no_finite_hazard_ratio_at_any_size() {
    let mut stream = StreamKey::new(1).stream();
    for rows in (10..70).chain([300]).flat_map(|rows| [rows; 40]) {
        let time = Vec::from_iter((0..rows).map(|row| row as f64));
        let event = Vec::from_iter((0..rows).map(|row| row == 0 || stream.random_bool(0.7)));
        let outcomes = Outcomes::new(time, event).unwrap();
        let lone = Vec::from_iter((0..rows).map(|row| f64::from(row == 0)));
        let alone = Covariates::new(rows).with("lone", lone);
        let noise = Vec::from_iter((0..rows).map(|_| standard_normal(&mut stream)));
        for covariates in [alone.clone(), alone.with("noise", noise)] {
            let infinite = RegressionError::Covariate(0, "lone".into(), Fault::Infinite);
            assert_eq!(fit(&outcomes, &covariates, Ties::Efron), Err(infinite));
        }
    }
}

/// The subject has so little information that the likelihood is flat from early on.
#[test]
fn nor_has_a_lone_subject_who_is_soon_censored_in_a_large_cohort() {
    let rows = 50_000;
    let time = Vec::from_iter((0..rows).map(f64::from));
    let outcomes = Outcomes::new(time, (0..rows).map(|row| row != 20).collect()).unwrap();
    let lone = Vec::from_iter((0..rows).map(|row| f64::from(row == 20)));
    let covariates = Covariates::new(lone.len()).with("lone", lone);
    let infinite = RegressionError::Covariate(0, "lone".into(), Fault::Infinite);
    assert_eq!(fit(&outcomes, &covariates, Ties::Efron), Err(infinite));
}

/// The covariate varies only between two tied events, as 1 and −1. So β = 0,
/// and the hazard is Nelson and Aalen's among those who have entered.
#[test]
fn each_stratum_has_a_baseline_of_its_own_among_those_who_have_entered() {
    let time = vec![1.0, 1.0, 3.0, 9.0, 2.0, 4.0, 6.0];
    let outcomes = Outcomes::new(time, vec![true, true, true, false, true, true, false]).unwrap();
    let x = Covariates::new(7).with("x", vec![1.0, -1.0, 0.0, 5.0, 0.0, 0.0, 0.0]);
    let sample = TrialSample::new(outcomes, None, x).unwrap();
    let sample = sample
        .stratified(&[vec![0.0, 0.0, 0.0, 1.0, 2.0, 2.0, 2.0]])
        .unwrap();
    let sample = sample
        .entering(vec![0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 3.0])
        .unwrap();
    let cox = Cox::of(&sample, Ties::Breslow, false).unwrap();
    assert!(cox.coefficients[0].abs() < 1e-12);
    let survival = |stratum: usize, time: f64| cox.baseline(stratum).survival(time, 0.0);
    assert_close(survival(0, 3.0), libm::exp(-2.0 / 3.0 - 1.0));
    assert_eq!(survival(1, 9.0), 1.0);
    assert_close(survival(2, 5.0), libm::exp(-1.0));
}
