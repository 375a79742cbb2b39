//! Each arm's curve, a forest plot of a regression's ratios, and the shapes of its splines.

use survlab_core::{Column, Frame, normal};
use survlab_estimate::catalogue::{Answer, ArmCurve, Scale};
use survlab_estimate::frame::{Basis, Coded};
use survlab_io::TableError;
use survlab_report::{Interval, Panel, Plot};

use super::patients::Patients;
use crate::findings::Draft;
use crate::read::coding;
use crate::text::capitalised;

/// A spline is drawn through this many points.
const POINTS: usize = 120;

/// Each arm's curve with its band, and any horizon.
pub fn curves(patients: &Patients<'_>, answer: &Answer, curves: &[ArmCurve]) -> Plot {
    let (names, mut panel) = (patients.arm_names(), Panel::default());
    for (name, curve) in names.iter().zip(curves) {
        panel = panel.step_band(name, curve.band.iter().copied());
        panel = panel.line(name, curve.corners.iter().copied());
    }
    // An interval-censored time does not say when its subject stopped being at risk.
    let arms = patients.frame.sample.arms().into_iter().zip(&names);
    for (arm, name) in arms.filter(|_| !curves[0].band.is_empty()) {
        let entry = |row: usize| arm.entry().map_or(f64::NEG_INFINITY, |entry| entry[row]);
        let exits = arm.outcomes().time().iter().enumerate();
        panel = panel.at_risk(name, exits.map(|(row, &exit)| (entry(row), exit)));
    }
    if let Some(horizon) = answer.horizon {
        panel = panel.vertical("horizon", horizon);
    }
    let label = capitalised(curves[0].quantity.label);
    let caption = match curves[0].band.is_empty() {
        true => "Where a curve slopes, the data do not say when in that interval it falls.",
        false => "The bands are pointwise 95% intervals.",
    };
    let plot = Plot::new(&label, &patients.time, &label)
        .series(names)
        .y_percent();
    let highest = curves
        .iter()
        .flat_map(|curve| &curve.corners)
        .fold(0.0, |top, it| it.1.max(top));
    let plot = if highest > 0.5 {
        plot.y_range(0.0, 1.0)
    } else {
        plot
    };
    plot.panel(panel).caption(caption)
}

/// Each curve's height after each of its changes, with the band where that was worked out.
pub fn curves_frame(patients: &Patients<'_>, curves: &[ArmCurve]) -> Frame {
    let (mut groups, mut rows) = (Vec::new(), Vec::new());
    for (name, curve) in patients.arm_names().into_iter().zip(curves) {
        for corners in curve.corners.chunk_by(|a, b| a.0 == b.0) {
            let (time, height) = corners[corners.len() - 1];
            let at = curve.band.binary_search_by(|step| step.0.total_cmp(&time));
            let (_, lower, upper) = at.map_or((time, f64::NAN, f64::NAN), |at| curve.band[at]);
            groups.push(Some(name.clone()));
            rows.push([time, height, lower, upper]);
        }
    }
    let mut frame = Frame::new(rows.len());
    frame.set("group", Column::Text(groups));
    for (at, name) in ["time", curves[0].quantity.name, "lower", "upper"]
        .into_iter()
        .enumerate()
    {
        frame.set(name, Vec::from_iter(rows.iter().map(|row| row[at])));
    }
    frame
}

/// The forest plot of the terms that are no curves, and a panel for each that is one.
pub fn regression(
    draft: &mut Draft<'_>,
    patients: &Patients<'_>,
    answer: &Answer,
) -> Result<(), TableError> {
    let (coding, quantity) = (&patients.frame.coding, answer.estimands[0].quantity);
    let (label, is_ratio) = (
        capitalised(quantity.label),
        quantity.scale == Scale::LogRatio,
    );
    let (mut plain, mut panels) = (Vec::new(), Vec::new());
    for (coded, columns) in coding.0.iter().zip(coding.places()) {
        let parts = coded.parts();
        match parts[..] {
            [curve @ Coded::Curve { basis, .. }] => {
                let cohort = &patients.cohort;
                let values = coding::values(curve, cohort.table, &cohort.kept)?;
                panels.push(shape(curve.column(), basis, values, answer, columns.start));
            }
            _ if coded.is_curved() => {}
            _ => plain.extend(coded.names().into_iter().zip(&answer.estimates[columns])),
        }
    }
    if !plain.is_empty() {
        let intervals = plain
            .iter()
            .enumerate()
            .map(|(row, (_, estimate))| Interval {
                at: row as f64,
                estimate: estimate.estimate,
                lower: estimate.lower.unwrap_or(f64::NAN),
                upper: estimate.upper.unwrap_or(f64::NAN),
            });
        let panel = Panel::default()
            .vertical("", 0.0)
            .horizontal_intervals("", intervals);
        let plot = Plot::new(format!("{label}s"), &label, "").panel(panel);
        let plot = plot.y_categories(plain.iter().map(|(name, _)| name));
        let caption = "Each estimate is per unit of its term, or against the reference level. Bars are 95% intervals.";
        draft.plot("forest.svg", || {
            if is_ratio { plot.x_ratios() } else { plot }.caption(caption)
        });
    }
    if !panels.is_empty() {
        let plot = Plot::new("Curved effects", "Value of the covariate", &label).own_x();
        let plot = panels.into_iter().fold(plot, Plot::panel).caption(
            "Each curve is relative to the covariate's median, from its 1st to its 99th percentile. Bands are pointwise 95% intervals.",
        );
        draft.plot(
            "shapes.svg",
            || if is_ratio { plot.y_ratios() } else { plot },
        );
    }
    Ok(())
}

/// The curve of one covariate with these `values`, whose coefficients start at column `first`.
fn shape(name: &str, basis: &Basis, mut values: Vec<f64>, answer: &Answer, first: usize) -> Panel {
    let [low, median, high] =
        [0.01, 0.5, 0.99].map(|share| survlab_core::stats::quantile(&mut values, share));
    let grid =
        Vec::from_iter((0..=POINTS).map(|at| low + (high - low) * at as f64 / POINTS as f64));
    let (columns, at_median) = (basis.columns(&grid), basis.columns(&[median]));
    let point = |(at, &x): (usize, &f64)| {
        let change = |j: usize| columns[j][at] - at_median[j][0];
        let functions = || 0..columns.len();
        let height: f64 = functions()
            .map(|j| change(j) * answer.estimates[first + j].estimate)
            .sum();
        let variance = answer.covariance.as_ref().map_or(f64::NAN, |covariance| {
            let term = |j, k| change(j) * change(k) * covariance[(first + j, first + k)];
            functions()
                .flat_map(|j| functions().map(move |k| term(j, k)))
                .sum()
        });
        (x, height, normal::Z_95 * variance.sqrt())
    };
    let points = Vec::from_iter(grid.iter().enumerate().map(point));
    Panel::new(name)
        .horizontal("", 0.0)
        .band(
            "",
            points
                .iter()
                .map(|&(x, height, margin)| (x, height - margin, height + margin)),
        )
        .line("", points.iter().map(|&(x, height, _)| (x, height)))
}
