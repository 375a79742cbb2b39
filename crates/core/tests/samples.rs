//! No estimator can be handed an impossible sample.

use survlab_core::Covariates;
use survlab_core::sample::{
    CureSample, Interval, ItrSample, Outcomes, SampleError, Subgroups, Subjects, TimeProblem,
    TrialSample, UShapeSample,
};

fn two() -> Outcomes {
    Outcomes::new(vec![0.0, 2.0], vec![true, false]).unwrap()
}

#[test]
fn a_time_must_be_finite_and_not_negative() {
    for time in [-5.0, -1e-300, f64::NAN, f64::INFINITY] {
        assert_eq!(
            Outcomes::new(vec![1.0, time], vec![true; 2]),
            Err(SampleError::Time(1))
        );
    }
    assert_eq!(Outcomes::new(vec![1.0], vec![]), Err(SampleError::Lengths));
}

#[test]
fn every_sample_refuses_a_hole_in_a_covariate() {
    let holed = Covariates::new(2).with("x", vec![1.0, f64::NAN]);
    let (origin, event) = (
        vec![Interval::new(0.0, 1.0); 2],
        vec![Interval::new(1.0, 2.0); 2],
    );
    let subjects = Subjects {
        shared: holed.clone(),
        ..Subjects::new("bmi", vec![20.0, 30.0])
    };
    for error in [
        ItrSample::new(two(), vec![true, false], holed.clone()).unwrap_err(),
        TrialSample::new(two(), None, holed.clone()).unwrap_err(),
        CureSample::new(origin, event, holed).unwrap_err(),
        UShapeSample::new(two(), subjects).unwrap_err(),
    ] {
        assert_eq!(error, SampleError::Covariate("x".into()));
    }
}

#[test]
fn every_sample_refuses_parts_of_other_lengths() {
    let groups = Subgroups {
        name: "sex".into(),
        levels: vec!["f".into()],
        member: vec![0, 1],
    };
    let unnamed = Subjects {
        subgroups: Some(groups),
        ..Subjects::new("bmi", vec![20.0, 30.0])
    };
    for error in [
        ItrSample::new(two(), vec![true], Covariates::new(1)).unwrap_err(),
        ItrSample::new(two(), vec![true; 3], Covariates::new(2)).unwrap_err(),
        TrialSample::new(two(), Some(vec![true]), Covariates::new(2)).unwrap_err(),
        CureSample::new(vec![Interval::new(0.0, 1.0)], vec![], Covariates::new(0)).unwrap_err(),
        UShapeSample::new(two(), Subjects::new("bmi", vec![20.0])).unwrap_err(),
        UShapeSample::new(two(), unnamed).unwrap_err(),
    ] {
        assert_eq!(error, SampleError::Lengths);
    }
}

#[test]
fn an_event_before_its_origin_is_refused_at_its_row() {
    let events = vec![Interval::new(3.0, 4.0), Interval::new(0.0, 1.0)];
    let sample = CureSample::new(vec![Interval::new(2.0, 3.0); 2], events, Covariates::new(2));
    assert_eq!(
        sample,
        Err(SampleError::Intervals(1, TimeProblem::EventBeforeOrigin))
    );
}
