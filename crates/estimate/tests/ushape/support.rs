//! Samples with a known U shape, and the questions asked of them.

use rand::RngExt;
use survlab_core::sample::{Outcomes, Subgroups, Subjects, UShapeSample};
use survlab_core::{Estimate, StreamKey, open_uniform, standard_normal};
use survlab_estimate::ushape::{Averaged, Index, Lines, Questions, RiskLimit, UShapeOptions};

/// X, Z₁ and Z₂ as in the authors' simulations.
pub fn subjects(seed: u64, rows: usize) -> Subjects {
    let mut stream = StreamKey::new(seed).stream();
    let x = (0..rows).map(|_| 15.0 * open_uniform(&mut stream) - 5.0);
    let mut subjects = Subjects::new("x", x.collect());
    subjects.left.push(
        "z1",
        (0..rows).map(|_| standard_normal(&mut stream)).collect(),
    );
    subjects.right.push(
        "z2",
        (0..rows)
            .map(|_| f64::from(stream.random_bool(0.5)))
            .collect(),
    );
    subjects
}

/// The logistic link and uniform censoring of their scenario S05.
pub fn observe(seed: u64, subjects: Subjects, index: &[f64], noise: f64) -> UShapeSample {
    let mut stream = StreamKey::new(seed).child("outcomes").stream();
    let (time, event) = (index.iter())
        .map(|h| {
            let time = 10.0 / (1.0 + libm::exp((h - noise * standard_normal(&mut stream)) / 5.0));
            let limit = 0.3 + 8.0 * open_uniform(&mut stream);
            (time.min(limit), time <= limit)
        })
        .unzip();
    UShapeSample::new(Outcomes::new(time, event).unwrap(), subjects).unwrap()
}

pub fn lines(left_intercept: f64, right_intercept: f64, right_slope: f64) -> Lines {
    Lines {
        left_intercept,
        right_intercept,
        right_slope,
    }
}

pub fn truth() -> Index {
    Index {
        groups: vec![lines(0.0, 0.0, 2.0)],
        left: vec![3.0],
        right: vec![-3.0],
        shared: vec![],
    }
}

pub fn sample(seed: u64, rows: usize, noise: f64) -> UShapeSample {
    let subjects = subjects(seed, rows);
    let index = truth().values(&subjects);
    observe(seed, subjects, &index, noise)
}

/// Here the critical point is 1.5; with noise 3, S(5) is 0.4338 and the region (−2.907, 3.703).
pub fn questions() -> Questions {
    let mut at = Subjects::new("x", vec![1.0]);
    at.left.push("z1", vec![0.5]);
    at.right.push("z2", vec![1.0]);
    Questions {
        survival_time: Some(5.0),
        region: Some(RiskLimit {
            time: 2.0,
            risk: 0.2,
        }),
        ..Questions::new(at)
    }
}

/// Asks only for the critical points, at the first subject of each group.
pub fn at_first(subjects: &Subjects) -> Questions {
    let rows: Vec<usize> = (0..subjects.groups())
        .map(|k| subjects.members(k)[0])
        .collect();
    Questions::new(subjects.select(&rows))
}

/// The averaged curves, with intervals from so many `resamples`.
pub fn averaged(sample: &UShapeSample, questions: &Questions, resamples: usize) -> Averaged {
    let options = UShapeOptions {
        resamples,
        ..Default::default()
    };
    Averaged::fit(sample, questions, &options, StreamKey::new(2026)).unwrap()
}

/// The sample after a change to its times, events and subjects.
pub fn changed(
    sample: &UShapeSample,
    change: impl FnOnce(&mut Vec<f64>, &mut Vec<bool>, &mut Subjects),
) -> UShapeSample {
    let (mut time, mut event) = (
        sample.outcomes().time().to_vec(),
        sample.outcomes().event().to_vec(),
    );
    let mut subjects = sample.subjects().clone();
    change(&mut time, &mut event, &mut subjects);
    UShapeSample::new(Outcomes::new(time, event).unwrap(), subjects).unwrap()
}

pub fn two_groups(rows: usize) -> UShapeSample {
    let drawn = subjects(4, rows);
    let subjects = Subjects {
        shared: drawn.left,
        subgroups: Some(Subgroups {
            name: "sex".into(),
            levels: vec!["f".into(), "m".into()],
            member: (0..rows).map(|row| row % 2).collect(),
        }),
        ..Subjects::new("x", drawn.biomarker)
    };
    let groups = vec![lines(0.0, 0.0, 2.0), lines(3.0, -1.0, 1.0)];
    let truth = Index {
        groups,
        left: vec![],
        right: vec![],
        shared: vec![1.5],
    };
    let index = truth.values(&subjects);
    observe(4, subjects, &index, 1.0)
}

#[track_caller]
pub fn assert_near(estimates: &[Estimate], expected: &[(&str, f64, f64)]) {
    for (name, truth, tolerance) in expected {
        let found = estimates.iter().find(|it| it.name == *name).expect(name);
        assert!((found.estimate - truth).abs() < *tolerance, "{found:?}");
    }
}
