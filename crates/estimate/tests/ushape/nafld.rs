//! The risk curve and the smooth Cox models on the NAFLD data, against R.

use survlab_core::sample::{Subjects, UShapeSample};
use survlab_estimate::ushape::{Comparator, Curve, KernelKaplanMeier};

use crate::reference::{assert_close, nafld};
use crate::support::{assert_near, at_first};

fn nafld_sample() -> (UShapeSample, serde_json::Value) {
    let (outcomes, [bmi, age, male], expected) = nafld();
    let mut subjects = Subjects::new("bmi", bmi);
    subjects.shared.push("age", age);
    subjects.shared.push("male", male);
    (UShapeSample::new(outcomes, subjects).unwrap(), expected)
}

#[test]
#[ignore = "needs the NAFLD data"]
fn the_kernel_curve_of_nafld_matches_weighted_survfit() {
    let (sample, expected) = nafld_sample();
    let (outcomes, subjects) = (sample.outcomes().clone(), sample.subjects().clone());
    let index: Vec<f64> = subjects
        .biomarker
        .iter()
        .map(|x| (x.floor() - 27.0).abs())
        .collect();
    let mut kernel = KernelKaplanMeier::new(&outcomes, &index, 2.0, 3650.0).unwrap();
    for (position, level) in [0.0, 3.0, 6.0].into_iter().enumerate() {
        assert_close(
            kernel.at(level).0,
            expected["kernel_km"]["surv"][position].as_f64().unwrap(),
        );
    }
}

/// The spline's figure is the minimum of `coxph(Surv(time, event) ~ ns(bmi, 4) + age + male)`.
#[test]
#[ignore = "needs the NAFLD data"]
fn the_smooth_cox_models_of_nafld_have_the_minima_that_r_finds() {
    let (sample, expected) = nafld_sample();
    let vertex = expected["cox_efron"]["vertex"].as_f64().unwrap();
    for (curve, minimum) in [(Curve::Quadratic, vertex), (Curve::Spline, 28.48945)] {
        let model = Comparator::Smooth {
            curve,
            interactions: false,
        };
        let fit = model
            .fit(&sample, &at_first(sample.subjects()), None)
            .unwrap();
        assert_near(&fit.estimates, &[("critical_point", minimum, 1e-3)]);
    }
}
