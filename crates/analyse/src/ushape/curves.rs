//! The dose–response curves as a table.

use survlab_core::{Column, Estimate, Frame};
use survlab_estimate::ushape::DoseResponse;

use super::page::Fitted;

/// One row for each group and value of the biomarker. A figure that the fit lacks is missing.
pub fn frame(fitted: &Fitted<'_>) -> Frame {
    let curves = &fitted.fit.dose_responses;
    let rows = Vec::from_iter(
        curves
            .iter()
            .flat_map(|curve| (0..curve.biomarker.len()).map(move |at| (curve, at))),
    );
    let mut frame = Frame::new(rows.len());
    if let Some(groups) = &fitted.questions.at.subgroups {
        let levels = rows
            .iter()
            .map(|(curve, _)| Some(groups.levels[curve.group].clone()));
        frame.set("subgroup", Column::Text(levels.collect()));
    }
    frame.set(
        "biomarker",
        Vec::from_iter(rows.iter().map(|&(curve, at)| curve.biomarker[at])),
    );
    let mut set = |name: &str, points: fn(&DoseResponse) -> &[Estimate]| {
        let column = |figure: fn(&Estimate) -> Option<f64>| {
            let figures = rows
                .iter()
                .map(|&(curve, at)| points(curve).get(at).and_then(figure));
            Vec::from_iter(figures.map(|figure| figure.unwrap_or(f64::NAN)))
        };
        frame.set(name, column(|point| Some(point.estimate)));
        frame.set(&format!("{name}_lower"), column(|point| point.lower));
        frame.set(&format!("{name}_upper"), column(|point| point.upper));
    };
    set("risk", |curve| &curve.risks);
    set("hazard_ratio", |curve| &curve.hazard_ratios);
    frame.set(
        "reference",
        Vec::from_iter(rows.iter().map(|(curve, _)| curve.reference)),
    );
    frame
}
