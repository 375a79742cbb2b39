//! The win ratio, against a comparison of every pair, and against R on one endpoint.

mod drawn;
mod r_script;
mod within;

use survlab_core::vector::at_every_level;
use survlab_core::{Covariates, Groups, StreamKey};
use survlab_estimate::survival::{Endpoint, WinOptions, WinRatio};
use survlab_estimate::vector::dot;
use within::assert_within;

/// A trial whose endpoints are whole numbers, of which a tenth are missing.
struct Trial {
    treated: Vec<bool>,
    time: Vec<f64>,
    event: Vec<bool>,
    admissions: Vec<f64>,
    score: Vec<f64>,
    margins: [f64; 3],
    strata: Vec<f64>,
    weights: Vec<f64>,
}

impl Trial {
    fn new(seed: u64, rows: usize, strata: f64) -> Self {
        let key = StreamKey::new(seed);
        let whole = |name, most: f64| {
            let value = |u: f64| {
                if u < 0.1 {
                    f64::NAN
                } else {
                    (most * u).floor()
                }
            };
            drawn::column(key, name, rows, value)
        };
        Self {
            treated: drawn::column(key, "treated", rows, |u| u < 0.55),
            time: whole("time", 20.0),
            event: drawn::column(key, "event", rows, |u| u < 0.4),
            admissions: whole("admissions", 4.0),
            score: whole("score", 50.0),
            margins: [[0.0; 3], [2.0, 0.0, 7.5]][seed as usize % 2],
            strata: drawn::column(key, "strata", rows, |u| (strata * u).floor()),
            weights: drawn::column(key, "weights", rows, |u| 0.3 + u),
        }
    }

    fn fit(&self, weights: Option<&[f64]>) -> WinRatio {
        let endpoints = [
            Endpoint::time(&self.time, &self.event).with_margin(self.margins[0]),
            Endpoint::lower(&self.admissions).with_margin(self.margins[1]),
            Endpoint::higher(&self.score).with_margin(self.margins[2]),
        ];
        let strata = Some(&Groups::new(
            &[&self.strata],
            (0..self.time.len()).collect(),
        ));
        WinRatio::of(&self.treated, &endpoints, WinOptions { strata, weights }).unwrap()
    }

    /// 1 if subject `i` beats subject `j`, −1 if `j` beats `i`, and otherwise 0.
    fn compare(&self, i: usize, j: usize) -> f64 {
        let beats = |i: usize, j: usize| {
            let by = |gap: f64, level: usize| gap > 0.0 && gap >= self.margins[level];
            let gap = self.time[i] - self.time[j];
            let censored_then = gap == 0.0 && self.margins[0] == 0.0 && !self.event[i];
            [
                self.event[j] && (by(gap, 0) || censored_then),
                by(self.admissions[j] - self.admissions[i], 1),
                by(self.score[i] - self.score[j], 2),
            ]
        };
        f64::from(beats(i, j).cmp(&beats(j, i)) as i8)
    }

    fn stratum_of(&self, i: usize) -> impl Iterator<Item = usize> + Clone {
        (0..self.time.len()).filter(move |&j| self.strata[j] == self.strata[i])
    }

    /// The shares of losses, ties and wins.
    fn every_pair(&self, weights: &[f64]) -> [f64; 3] {
        let mut counts = [0.0; 3];
        for i in (0..weights.len()).filter(|&i| self.treated[i]) {
            let size: f64 = self.stratum_of(i).map(|j| weights[j]).sum();
            for j in self.stratum_of(i).filter(|&j| !self.treated[j]) {
                counts[(self.compare(i, j) + 1.0) as usize] += weights[i] * weights[j] / size;
            }
        }
        counts.map(|count| count / counts.iter().sum::<f64>())
    }
}

#[test]
fn the_shares_and_the_test_are_those_of_every_pair() {
    let designs = [
        (12, 1.0),
        (30, 1.0),
        (90, 25.0),
        (200, 3.0),
        (1200, 1.0),
        (1300, 1.0),
    ];
    for (seed, (rows, strata)) in (0..).zip(designs) {
        let trial = Trial::new(seed, rows, strata);
        for weights in [None, Some(&trial.weights[..])] {
            let fit = trial.fit(weights);
            let expected = trial.every_pair(weights.unwrap_or(&vec![1.0; rows]));
            assert_within(1e-10, &[fit.losses, fit.ties, fit.wins], &expected);
            assert_eq!(fit.test.is_some(), weights.is_none());
        }
        let (mut score, mut variance) = (0.0, 0.0);
        for i in 0..rows {
            let size = trial.stratum_of(i).count() as f64;
            let treated = trial.stratum_of(i).filter(|&j| trial.treated[j]).count() as f64;
            let net: f64 = trial.stratum_of(i).map(|j| trial.compare(i, j)).sum();
            let net = net * rows as f64 / size;
            score += f64::from(trial.treated[i]) * net;
            variance += treated * (size - treated) * net * net / (size * (size - 1.0)).max(1.0);
        }
        let test = trial.fit(None).test.unwrap();
        assert_within(1e-9, &[test.score, test.variance / variance], &[score, 1.0]);
    }
}

#[test]
fn the_influences_are_derivatives_in_each_weight() {
    let trial = Trial::new(7, 60, 3.0);
    let scaled = |row: usize, factor: f64| {
        let mut weights = trial.weights.clone();
        weights[row] *= factor;
        let [losses, _, wins] = trial.every_pair(&weights);
        [libm::log(wins / losses), wins - losses]
    };
    let fit = trial.fit(Some(&trial.weights));
    for (at, statistic) in [fit.log_ratio.unwrap(), fit.net_benefit].iter().enumerate() {
        let slope = |row| (scaled(row, 1.0 + 1e-5)[at] - scaled(row, 1.0 - 1e-5)[at]) / 2e-5;
        assert_within(1e-12, &[statistic.value], &[scaled(0, 1.0)[at]]);
        assert_within(
            1e-8,
            &statistic.influence.rows,
            &Vec::from_iter((0..60).map(slope)),
        );
    }
}

#[test]
fn an_endpoint_that_decides_nothing_changes_nothing() {
    let trial = Trial::new(3, 700, 1.0);
    let options = WinOptions {
        weights: Some(&trial.weights),
        ..WinOptions::default()
    };
    let death = Endpoint::time(&trial.time, &trial.event).with_margin(2.0);
    let [alone, both] = [&[death][..], &[death, Endpoint::higher(&[1.0; 700])]].map(|endpoints| {
        let ratio = WinRatio::of(&trial.treated, endpoints, options)
            .unwrap()
            .log_ratio
            .unwrap();
        [vec![ratio.value], ratio.influence.rows].concat()
    });
    assert_within(1e-12, &alone, &both);
}

#[test]
fn the_bits_are_the_same_on_every_cpu() {
    let trial = Trial::new(1, 1500, 1.0);
    let fits = at_every_level(|| trial.fit(None));
    assert!(fits.iter().all(|fit| *fit == fits[0]));
}

#[test]
fn a_margin_allows_for_rounding_and_an_arm_without_wins_has_no_ratio() {
    let endpoints = [Endpoint::higher(&[0.3, 0.1]).with_margin(0.2)];
    let fit = WinRatio::of(&[true, false], &endpoints, WinOptions::default()).unwrap();
    assert_eq!(fit.net_benefit.value, 1.0);
    assert!(fit.log_ratio.unwrap_err().0.contains("wins no pair"));
}

#[test]
fn unusable_input_is_a_failure() {
    let score = Endpoint::higher(&[1.0, 2.0]);
    let cases: [(&[bool], &[Endpoint], &str); 4] = [
        (&[true, true], &[score], "no treated subject has a control"),
        (&[true, false], &[], "at least one endpoint"),
        (
            &[true, false],
            &[score, score.with_margin(-1.0)],
            "margin of endpoint 2",
        ),
        (&[true], &[score], "endpoint 1 needs a value"),
    ];
    for (treated, endpoints, expected) in cases {
        let failure = WinRatio::of(treated, endpoints, WinOptions::default()).unwrap_err();
        assert!(failure.0.contains(expected), "{failure}");
    }
}

#[test]
#[ignore = "needs R with survival"]
fn one_endpoint_gives_the_concordance_of_the_arm_and_wilcoxons_test() {
    let trials = Vec::from_iter((0..6).map(|seed| Trial::new(seed, 150, 1.0)));
    let numbers = |flags: &[bool]| Vec::from_iter(flags.iter().map(|&flag| f64::from(flag)));
    let tables = Vec::from_iter(trials.iter().map(|trial| {
        Covariates::new(150)
            .with("treated", numbers(&trial.treated))
            .with("time", trial.time.clone())
            .with("event", numbers(&trial.event))
            .with("weight", trial.weights.clone())
    }));
    let body = "
        fit <- concordance(Surv(time, event) ~ treated, d, influence = 2)
        shares <- sweep(fit$influence[, 1:2], 2, fit$count[1:2], '/')
        test <- wilcox.test(round(5 * weight) ~ treated, d, exact = FALSE, correct = FALSE)
        c(log(fit$count[1] / fit$count[2]), sum((shares[, 1] - shares[, 2])^2), test$p.value)";
    let results = r_script::for_each_table("library(survival)", body, &tables);
    for (trial, expected) in trials.iter().zip(results) {
        let fit = |endpoint| WinRatio::of(&trial.treated, &[endpoint], WinOptions::default());
        let rounded = Vec::from_iter(trial.weights.iter().map(|value| (5.0 * value).round()));
        let z = fit(Endpoint::higher(&rounded)).unwrap().test.unwrap().z();
        let ratio = fit(Endpoint::time(&trial.time, &trial.event))
            .unwrap()
            .log_ratio
            .unwrap();
        let variance = dot(&ratio.influence.rows, &ratio.influence.rows);
        let ours = [ratio.value, variance, survlab_core::normal::two_sided_p(z)];
        assert_within(1e-10, &ours, &expected);
    }
}
