//! The default analysis on designs whose answer is known.

use survlab_core::sample::{ItrSample, Outcomes};
use survlab_core::stats::expit;
use survlab_core::{Covariates, StreamKey, open_uniform, standard_normal};
use survlab_estimate::itr::{Analysis, ItrOptions, Method, Verdict, analyse, fit_rule};

/// Two normal covariates, and Weibull times. Each function is of the covariates.
#[derive(Clone, Copy)]
struct Design {
    rows: usize,
    baseline: fn(f64, f64) -> f64,
    contrast: fn(f64, f64) -> f64,
    propensity: fn(f64, f64) -> f64,
    /// The longest follow-up in each arm.
    follow_up: [f64; 2],
    /// What the sample records of the first covariate.
    recorded: fn(f64) -> f64,
}

const NO_EFFECT: Design = Design {
    rows: 300,
    baseline: |x1, x2| 0.5 * x1 - 0.3 * x2,
    contrast: |_, _| 0.0,
    propensity: |_, _| 0.5,
    follow_up: [4.0; 2],
    recorded: |x1| x1,
};

impl Design {
    /// A sample, and whether treatment helps each row.
    fn draw(self, seed: u64) -> (ItrSample, Vec<bool>) {
        let mut stream = StreamKey::new(seed).stream();
        let row = |_| {
            let [x1, x2] = [(); 2].map(|()| standard_normal(&mut stream));
            let [arm, error, entry] = [(); 3].map(|()| open_uniform(&mut stream));
            let (treated, contrast) = (arm < (self.propensity)(x1, x2), (self.contrast)(x1, x2));
            let time = -libm::log(error)
                * libm::exp((self.baseline)(x1, x2) + f64::from(treated) * contrast);
            let end = entry * self.follow_up[usize::from(treated)];
            (
                time.min(end),
                time < end,
                treated,
                (self.recorded)(x1),
                x2,
                contrast > 0.0,
            )
        };
        let (time, event, treatment, x1, x2, helps) = (0..self.rows).map(row).collect();
        let covariates = Covariates::new(self.rows).with("x1", x1).with("x2", x2);
        let sample = ItrSample::new(Outcomes::new(time, event).unwrap(), treatment, covariates);
        (sample.unwrap(), helps)
    }

    /// How many of 200 samples each test rejects.
    fn rejections(self) -> [usize; 2] {
        let fits = Vec::from_iter((0..200).map(|seed| run(&self.draw(seed).0, 0)));
        let tests = [
            |it: &Analysis| it.no_effect.p_value,
            |it: &Analysis| it.no_heterogeneity.p_value,
        ];
        tests.map(|p| fits.iter().filter(|it| p(it).unwrap() <= 0.05).count())
    }

    fn share_correct(self, method: Method) -> f64 {
        let (sample, helps) = self.draw(1);
        let options = ItrOptions {
            method,
            ..ItrOptions::default()
        };
        let rule = fit_rule(&sample, &options, StreamKey::new(1)).unwrap().rule;
        let pairs = rule.decide(sample.covariates()).into_iter().zip(helps);
        pairs.filter(|(ours, best)| ours == best).count() as f64 / self.rows as f64
    }
}

fn run(sample: &ItrSample, folds: usize) -> Analysis {
    let options = ItrOptions {
        folds,
        ..ItrOptions::default()
    };
    analyse(sample, &options, StreamKey::new(1)).unwrap()
}

/// A test at 5% rejects in 2 to 20 of 200 samples, with a probability of 0.998.
const AT_THE_LEVEL: std::ops::RangeInclusive<usize> = 2..=20;

#[test]
fn the_tests_hold_their_level_with_no_effect() {
    let few_events_in_a_small_arm = Design {
        rows: 600,
        propensity: |_, _| 0.1,
        follow_up: [0.2; 2],
        ..NO_EFFECT
    };
    let unequal_follow_up = Design {
        follow_up: [4.0, 2.0],
        ..NO_EFFECT
    };
    let skewed_confounder = Design {
        rows: 1000,
        propensity: |x1, _| expit(x1),
        recorded: libm::exp,
        ..NO_EFFECT
    };
    for design in [
        few_events_in_a_small_arm,
        unequal_follow_up,
        skewed_confounder,
    ] {
        let counts = design.rejections();
        assert!(
            counts.iter().all(|it| AT_THE_LEVEL.contains(it)),
            "{counts:?}"
        );
    }
}

#[test]
fn one_gain_for_all_is_an_effect_without_heterogeneity() {
    let common = Design {
        baseline: |_, _| 0.0,
        contrast: |_, _| 1.0,
        propensity: |x1, _| expit(x1),
        ..NO_EFFECT
    };
    let [effect, heterogeneity] = common.rejections();
    assert!(
        effect > 180 && AT_THE_LEVEL.contains(&heterogeneity),
        "{effect} and {heterogeneity}"
    );
}

#[test]
fn p_values_depend_on_no_seed_order_of_rows_or_name_of_an_arm() {
    let sample = NO_EFFECT.draw(1).0;
    let reversed = sample.select(&Vec::from_iter((0..300).rev()));
    let swapped = reversed.treatment().iter().map(|arm| !arm).collect();
    let other = ItrSample::new(
        reversed.outcomes().clone(),
        swapped,
        reversed.covariates().clone(),
    );
    let other = analyse(&other.unwrap(), &ItrOptions::default(), StreamKey::new(2)).unwrap();
    let p_values = |it: Analysis| [it.no_effect.p_value, it.no_heterogeneity.p_value];
    assert_eq!(p_values(run(&sample, 0)), p_values(other));
}

#[test]
fn the_local_fit_finds_a_boundary_from_which_distant_rows_pull_the_global_one() {
    let scaled = Design {
        rows: 40_000,
        contrast: |x1, x2| (0.2 + x2 - 0.5 * x1) * libm::exp(0.5 * x2),
        ..NO_EFFECT
    };
    let [local, global] = ["local-logistic", "logistic"].map(|search| {
        1.0 - scaled.share_correct(Method::named("dr-logistic").with("search", search))
    });
    assert!(local < 0.02 && local < global / 2.0, "{local} and {global}");
}

#[test]
fn a_few_wrong_entries_do_not_spoil_the_rule_or_its_value() {
    let (sample, helps) = Design {
        rows: 1000,
        contrast: |x1, _| x1,
        follow_up: [1e9; 2],
        ..NO_EFFECT
    }
    .draw(1);
    // Follow-up ends on one date, but the longest times have a late date of entry by mistake.
    let times = sample.outcomes().time().iter().enumerate();
    let (time, event, mut entry): (Vec<f64>, Vec<bool>, Vec<f64>) = times
        .map(|(row, &time)| {
            let entry = row as f64 / 400.0;
            (time.min(3.0 - entry), time < 3.0 - entry, entry)
        })
        .collect();
    (0..1000)
        .filter(|&row| time[row] > 2.0)
        .take(5)
        .for_each(|row| entry[row] = 2.4);
    let mut marker = sample.covariates().columns()[0].clone();
    marker[..3].fill(99_999.0);
    let covariates = Covariates::new(1000)
        .with("marker", marker)
        .with("entry", entry);
    let outcomes = Outcomes::new(time, event).unwrap();
    let sample = ItrSample::new(outcomes, sample.treatment().to_vec(), covariates).unwrap();
    for method in ["dr-logistic", "dr-additive"].map(Method::named) {
        let options = ItrOptions {
            method,
            ..ItrOptions::default()
        };
        let analysis = analyse(&sample, &options, StreamKey::new(1)).unwrap();
        let pairs = analysis
            .fit
            .rule
            .decide(sample.covariates())
            .into_iter()
            .zip(&helps);
        assert!(pairs.filter(|(ours, best)| ours == *best).count() > 850);
        let value = analysis.values.unwrap().rule;
        assert!(value.lower.unwrap() > 0.0 && value.upper.unwrap() < analysis.horizon.time());
    }
}

#[test]
fn a_round_boundary_is_found_tested_and_valued_above_a_line() {
    let circle = Design {
        rows: 2000,
        contrast: |x1, x2| 0.5 * (x1 * x1 + x2 * x2) - 0.7,
        ..NO_EFFECT
    };
    assert!(circle.share_correct(Method::named("dr-additive")) > 0.9);
    assert!(circle.share_correct(Method::named("dr-logistic")) < 0.7);
    let analysis = run(&circle.draw(1).0, 5);
    assert_eq!(analysis.verdict(), Verdict::Heterogeneous);
    assert!(analysis.gain_of_curve.unwrap().lower.unwrap() > 0.0);

    let line = Design {
        contrast: |x1, _| x1,
        ..circle
    };
    let gain = run(&line.draw(1).0, 5).gain_of_curve.unwrap();
    assert!(gain.lower.unwrap() < 0.0 && 0.0 < gain.upper.unwrap());
}
