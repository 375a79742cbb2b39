//! Whether the data support a U shape at all.
//!
//! The index has a minimum by construction, and on monotone data the fit often puts one inside
//! the data. So each fitted arm must show its own slope in a Cox model. The arms are chosen from
//! the same data, which makes this a screen and not an exact test.

use survlab_core::Covariates;
use survlab_core::normal::Z_95;
use survlab_core::sample::UShapeSample;

use super::{RiskIndex, cox};
use crate::survival::RegressionError;

/// The number of events that each arm needs.
pub(super) const FEWEST_EVENTS: usize = 10;

/// The evidence for both arms in one group.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Screen {
    /// The subjects below their critical point.
    pub left: Arm,
    /// The subjects at or above their critical point.
    pub right: Arm,
}

/// The subjects on one fitted arm.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Arm {
    /// The number of subjects on the arm.
    #[serde(rename = "patients")]
    pub subjects: usize,
    /// The number of events on the arm.
    pub events: usize,
    /// The biomarker's Wald statistic on the arm, given the arm's own and the shared covariates.
    #[serde(serialize_with = "survlab_core::or_null")]
    pub z: Result<f64, RegressionError>,
}

impl Screen {
    /// One screen for each group.
    pub fn of(sample: &UShapeSample, index: &dyn RiskIndex) -> Vec<Self> {
        let subjects = &sample.subjects();
        let critical = index.critical_points(subjects);
        let screen = |group| {
            let members = subjects.members(group).into_iter();
            let (left, right): (Vec<_>, Vec<_>) =
                members.partition(|&row| subjects.biomarker[row] < critical[row]);
            Self {
                left: Arm::of(sample, &subjects.left, &left),
                right: Arm::of(sample, &subjects.right, &right),
            }
        };
        (0..subjects.groups()).map(screen).collect()
    }

    /// Whether each arm has 10 events, with z below −1.96 on the left and above 1.96 on the right.
    pub fn supported(&self) -> bool {
        self.objection().is_none()
    }

    /// Why a U shape is not supported, if it is not.
    pub fn objection(&self) -> Option<String> {
        let objection = |arm: &Arm, side: &str, sign: f64, verb: &str| match &arm.z {
            _ if arm.events < FEWEST_EVENTS => Some(format!(
                "the {side} arm has fewer than {FEWEST_EVENTS} events"
            )),
            Err(error) => Some(format!("on the {side} arm, {error}")),
            Ok(z) if sign * z > Z_95 => None,
            Ok(_) => Some(format!("risk does not clearly {verb} along the {side} arm")),
        };
        objection(&self.left, "left", -1.0, "fall")
            .or_else(|| objection(&self.right, "right", 1.0, "rise"))
    }
}

impl Arm {
    fn of(sample: &UShapeSample, own: &Covariates, rows: &[usize]) -> Self {
        let (subjects, arm) = (sample.subjects(), sample.select(rows));
        let mut columns = vec![(subjects.biomarker_name.as_str(), &subjects.biomarker[..])];
        columns.extend(own.iter());
        // A shared covariate, such as a rare category, need not be estimable on each arm.
        let required = columns.len();
        columns.extend(subjects.shared.iter());
        let mut design = Covariates::new(rows.len());
        for (name, column) in columns {
            design.push(name, rows.iter().map(|&row| column[row]).collect());
        }
        Self {
            subjects: rows.len(),
            events: arm.outcomes().events(),
            z: cox::fit(&arm, design, required).map(|fit| fit.coefficients[0] / fit.se(0)),
        }
    }
}
