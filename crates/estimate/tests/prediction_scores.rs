//! The concordance, the Brier score and the calibration slope, against their definitions and R.

mod drawn;
mod r_script;
mod within;

use survlab_core::sample::{Outcomes, TrialSample};
use survlab_core::vector::at_every_level;
use survlab_core::{Covariates, StreamKey};
use survlab_estimate::survival::{
    CIndexOptions, PairWeighting, Statistic, brier_score, c_index, calibration_slope,
    log_cumulative_hazards,
};
use within::assert_within;

const HORIZON: f64 = 7.0;
const WEIGHTINGS: [PairWeighting; 2] = [PairWeighting::Harrell, PairWeighting::Uno];

/// Odd seeds give many ties in time and in risk. Cause 0 is censoring.
fn table(seed: u64, rows: usize) -> Covariates {
    let key = StreamKey::new(seed);
    let coarse = |x: f64| if seed % 2 == 1 { x.ceil() } else { x };
    let column = |name, function: &dyn Fn(f64) -> f64| drawn::column(key, name, rows, function);
    let time = column("time", &|u| coarse(10.0 * u));
    let shares = time.iter().zip(column("entry", &|u| u));
    let entry = Vec::from_iter(shares.map(|(time, share)| (time * share).floor()));
    Covariates::new(rows)
        .with("time", time)
        .with("entry", entry)
        .with("cause", column("cause", &|u| (3.0 * u).floor()))
        .with("risk", column("risk", &|u| coarse(12.0 * u) / 13.0))
        .with("weight", column("weight", &|u| 0.2 + 2.0 * u))
        .with("stratum", column("stratum", &|u| (2.0 * u).floor()))
}

/// The sample of a table, with those of its optional columns that are `used`.
fn sample(table: &Covariates, used: &[&str]) -> TrialSample {
    let column = |name| table.column(name).unwrap().to_vec();
    let event = column("cause").iter().map(|&cause| cause > 0.0).collect();
    let outcomes = Outcomes::new(column("time"), event).unwrap();
    let plain = TrialSample::new(outcomes, None, Covariates::new(table.rows()));
    let with = |sample: TrialSample, &name| match name {
        "entry" => sample.entering(column(name)),
        "weight" => sample.weighted(column(name)),
        "stratum" => sample.stratified(&[column(name)]),
        _ => sample.competing(&Vec::from_iter(
            column(name).iter().map(|&cause| cause == 1.0),
        )),
    };
    used.iter().try_fold(plain.unwrap(), with).unwrap()
}

fn risks(table: &Covariates) -> &[f64] {
    table.column("risk").unwrap()
}

fn up_to_horizon(weighting: PairWeighting) -> CIndexOptions {
    let horizon = Some(HORIZON);
    CIndexOptions { weighting, horizon }
}

fn figures(statistic: Statistic) -> Vec<f64> {
    [vec![statistic.value], statistic.influence.rows].concat()
}

/// The value and the influences of C, from every pair.
fn every_pair(table: &Covariates, used: &[&str], weighting: PairWeighting) -> Vec<f64> {
    let rows = table.rows();
    let [time, cause, risk] = ["time", "cause", "risk"].map(|name| table.column(name).unwrap());
    let [entry, weight, stratum] =
        [("entry", -1.0), ("weight", 1.0), ("stratum", 0.0)].map(|(name, otherwise)| {
            match used.contains(&name) {
                true => table.column(name).unwrap().to_vec(),
                false => vec![otherwise; rows],
            }
        });
    let competes = |row: usize| used.contains(&"cause") && cause[row] == 2.0;
    let uncensored = |i: usize| {
        let own = || (0..rows).filter(|&j| stratum[j] == stratum[i]);
        let total = |holds: &dyn Fn(usize) -> bool| -> f64 {
            own().filter(|&j| holds(j)).map(|j| weight[j]).sum()
        };
        let mut times = Vec::from_iter(own().map(|j| time[j]).filter(|&t| t < time[i]));
        times.sort_by(f64::total_cmp);
        times.dedup();
        let factor = |&t: &f64| {
            let later = total(&|j| time[j] > t);
            later / (later + total(&|j| time[j] == t && cause[j] == 0.0))
        };
        match weighting {
            PairWeighting::Harrell => 1.0,
            PairWeighting::Uno => times.iter().map(factor).product(),
        }
    };
    let uncensored = Vec::from_iter((0..rows).map(uncensored));
    let mut pairs = Vec::new();
    for i in (0..rows).filter(|&i| cause[i] > 0.0 && !competes(i) && time[i] <= HORIZON) {
        for j in (0..rows).filter(|&j| stratum[j] == stratum[i] && entry[j] < time[i]) {
            let outlasts = time[j] > time[i] || (time[j] == time[i] && cause[j] == 0.0);
            if outlasts || competes(j) {
                let chance = uncensored[i] * uncensored[if outlasts { i } else { j }];
                let credit = f64::from(risk[i] > risk[j]) + f64::from(risk[i] == risk[j]) / 2.0;
                pairs.push(([i, j], weight[i] * weight[j] / chance, credit));
            }
        }
    }
    let total: f64 = pairs.iter().map(|pair| pair.1).sum();
    let mut figures = vec![0.0; rows + 1];
    figures[0] = pairs.iter().map(|pair| pair.1 * pair.2).sum::<f64>() / total;
    for (members, weight, credit) in pairs {
        for row in members {
            figures[row + 1] += weight * (credit - figures[0]) / total;
        }
    }
    figures
}

#[test]
fn the_concordance_is_that_of_every_pair() {
    let designs: [&[&str]; 5] = [
        &[],
        &["weight", "stratum"],
        &["cause"],
        &["cause", "weight", "stratum"],
        &["entry", "weight", "stratum"],
    ];
    for seed in 0..12 {
        let table = table(seed, 20 + 15 * seed as usize);
        for (used, weighting) in designs
            .iter()
            .flat_map(|used| WEIGHTINGS.map(|one| (used, one)))
        {
            let c = c_index(
                &sample(&table, used),
                risks(&table),
                up_to_horizon(weighting),
            );
            if used.contains(&"entry") && weighting == PairWeighting::Uno {
                assert!(c.unwrap_err().0.contains("delayed entry"));
            } else {
                assert_within(
                    1e-12,
                    &figures(c.unwrap()),
                    &every_pair(&table, used, weighting),
                );
            }
        }
    }
}

#[test]
fn the_concordance_has_the_same_bits_on_every_cpu() {
    let table = table(2, 700);
    let (sample, options) = (
        sample(&table, &["weight"]),
        up_to_horizon(PairWeighting::Uno),
    );
    let results = at_every_level(|| c_index(&sample, risks(&table), options).unwrap());
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
fn the_brier_scores_influence_is_its_derivative_in_each_weight() {
    for seed in 0..4 {
        let table = table(seed, 40);
        let scaled = |row: usize, factor: f64| {
            let mut weights = table.column("weight").unwrap().to_vec();
            weights[row] *= factor;
            let sample = sample(&table, &["cause"]).weighted(weights).unwrap();
            brier_score(&sample, risks(&table), HORIZON).unwrap()
        };
        let slope = |row| (scaled(row, 1.0 + 1e-5).value - scaled(row, 1.0 - 1e-5).value) / 2e-5;
        let slopes = Vec::from_iter((0..40).map(slope));
        assert_within(1e-9, &scaled(0, 1.0).influence.rows, &slopes);
    }
}

#[test]
fn the_horizon_may_be_the_end_of_follow_up() {
    let outcomes = Outcomes::new(vec![1.0, 5.0, 5.0, 5.0], vec![true, true, false, false]).unwrap();
    let sample = TrialSample::new(outcomes, None, Covariates::new(4)).unwrap();
    let risks = [0.5, 0.75, 0.25, 0.0];
    assert_eq!(
        brier_score(&sample, &risks, 5.0).unwrap().value,
        0.375 / 4.0
    );
    let beyond = brier_score(&sample, &risks, 5.1).unwrap_err();
    assert_eq!(beyond.0, "no subject is followed to the horizon");
}

#[test]
fn unusable_predictions_are_failures() {
    let sample = sample(&table(0, 10), &[]);
    let early = CIndexOptions {
        horizon: Some(0.0),
        ..CIndexOptions::default()
    };
    let reasons = [
        (c_index(&sample, &[0.5; 10], early).err(), "no pair"),
        (
            c_index(&sample, &[f64::NAN; 10], early).err(),
            "a score for each row",
        ),
        (brier_score(&sample, &[1.5; 10], 5.0).err(), "from 0 to 1"),
        (brier_score(&sample, &[0.5; 9], 5.0).err(), "for each row"),
        (
            calibration_slope(&sample, &[0.5; 10], None).err(),
            "constant",
        ),
    ];
    for (failure, expected) in reasons {
        assert!(failure.unwrap().0.contains(expected), "{expected}");
    }
}

#[test]
#[ignore = "needs R with survival"]
fn the_concordance_and_the_calibration_slope_are_those_of_survival() {
    let tables = Vec::from_iter((0..10).map(|seed| table(seed, 120)));
    let body = "
        c_index <- function(formula, timewt) {
            fit <- concordance(formula, d, weights = weight, ymax = 7, timewt = timewt,
                               reverse = TRUE, influence = 1)
            c(fit$concordance, fit$dfbeta)
        }
        cox <- coxph(Surv(pmin(time, 7), cause > 0 & time <= 7) ~ log(-log(1 - risk)), d)
        c(c_index(Surv(time, cause > 0) ~ risk, 'n'),
          c_index(Surv(time, cause > 0) ~ risk, 'n/G2'),
          c_index(Surv(time, cause > 0) ~ risk + strata(stratum), 'n/G2'),
          c_index(Surv(entry, time, cause > 0) ~ risk + strata(stratum), 'n'),
          coef(cox), sqrt(vcov(cox)))";
    let results = r_script::for_each_table("library(survival)", body, &tables);
    for (table, expected) in tables.iter().zip(results) {
        let c = |used: &[&str], weighting| {
            figures(c_index(&sample(table, used), risks(table), up_to_horizon(weighting)).unwrap())
        };
        let predictor = log_cumulative_hazards(risks(table)).unwrap();
        let slope = calibration_slope(&sample(table, &[]), &predictor, Some(HORIZON)).unwrap();
        let ours = [
            c(&["weight"], PairWeighting::Harrell),
            c(&["weight"], PairWeighting::Uno),
            c(&["weight", "stratum"], PairWeighting::Uno),
            c(&["weight", "stratum", "entry"], PairWeighting::Harrell),
            vec![slope.estimate, slope.se.unwrap()],
        ];
        assert_within(1e-7, &ours.concat(), &expected);
    }
}

#[test]
#[ignore = "needs R with riskRegression"]
fn the_brier_score_is_that_of_riskregression() {
    let tables = Vec::from_iter((0..6).map(|seed| table(seed, 200)));
    let body = "
        brier <- function(status) {
            d$status <- status
            Score(list(d$risk), Hist(time, status) ~ 1, d, times = 7.5, cause = 1,
                  metrics = 'brier', null.model = FALSE, se.fit = FALSE)$Brier$score$Brier
        }
        c(brier(pmin(d$cause, 1)), brier(d$cause))";
    let setup = "library(survival); library(prodlim); library(riskRegression)";
    for (table, expected) in tables
        .iter()
        .zip(r_script::for_each_table(setup, body, &tables))
    {
        let brier = |used| {
            brier_score(&sample(table, used), risks(table), 7.5)
                .unwrap()
                .value
        };
        assert_within(1e-12, &[brier(&[]), brier(&["cause"])], &expected);
    }
}
