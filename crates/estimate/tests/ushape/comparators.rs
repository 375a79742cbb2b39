//! The Cox models that the estimators are compared with, on a simulated truth.

use survlab_core::StreamKey;
use survlab_core::sample::{Outcomes, Subjects, UShapeSample};
use survlab_estimate::ushape::{Comparator, Questions, RiskLimit};

use crate::support::{assert_near, questions, subjects, truth};

#[test]
fn the_correctly_specified_cox_models_recover_an_extreme_value_truth() {
    // With T = exp(−H)·E the log hazard is H itself, and S(t) = exp(−t·exp(H)).
    let subjects = subjects(7, 10_000);
    let mut stream = StreamKey::new(7).child("outcomes").stream();
    let time = truth().values(&subjects).into_iter();
    let time = time.map(|h| libm::exp(-h) * survlab_core::standard_exponential(&mut stream));
    let outcomes = Outcomes::new(time.collect(), vec![true; 10_000]).unwrap();
    let sample = UShapeSample::new(outcomes, subjects).unwrap();
    let risk = -libm::expm1(-0.1 * libm::exp(2.0));
    let questions = Questions {
        survival_time: Some(0.5),
        region: Some(RiskLimit { time: 0.1, risk }),
        ..questions()
    };
    let expected = [
        ("survival", libm::exp(-0.5 * libm::exp(0.5)), 0.03),
        ("region_lower", -0.5, 0.1),
        ("region_upper", 2.5, 0.05),
    ];
    let critical = |subjects: &Subjects| truth().critical_points(subjects);
    for model in [Comparator::TwoLine, Comparator::Given(&critical)] {
        assert_near(
            &model.fit(&sample, &questions, None).unwrap().estimates,
            &expected,
        );
    }
}
