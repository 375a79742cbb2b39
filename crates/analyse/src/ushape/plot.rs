//! The dose–response curves, with their bands, the critical point and the data's support.

use survlab_core::Estimate;
use survlab_core::stats::range;
use survlab_estimate::ushape::{Curve, DoseResponse};
use survlab_report::{Panel, Plot};

use super::model;
use super::page::Fitted;
use crate::text::FIGURE;

const BINS: usize = 40;

/// The risk of the patient in question, beside that by a Cox spline.
pub fn risk_curve(fitted: &Fitted<'_>, time: &str) -> Plot {
    let (subjects, at) = (fitted.sample.subjects(), &fitted.questions.at);
    let curves = &fitted.fit.dose_responses;
    let own = |group: usize| curves.iter().find(|curve| curve.group == group);
    let spline = |group: usize| {
        let xs = DoseResponse::grid(subjects, group);
        (spline_risks(fitted, group, &xs).unwrap_or_default(), xs)
    };
    let splines = Vec::from_iter((0..at.groups()).map(spline));
    let points = curves.iter().flat_map(|curve| &curve.risks);
    let highest = points.map(|point| point.upper.unwrap_or(point.estimate));
    let top = highest
        .chain(splines.iter().flat_map(|(risks, _)| risks).copied())
        .fold(1e-3, f64::max);

    let y_label = match fitted.questions.risk_from {
        Some(_) => format!("Risk {}", fitted.period()),
        None => format!("Risk by {time} = {}", FIGURE.show(fitted.horizon)),
    };
    let mut plot = Plot::new("Risk along the biomarker", &at.biomarker_name, y_label);
    for (group, (risks, xs)) in splines.into_iter().enumerate() {
        let members = subjects.members(group).into_iter();
        let values = Vec::from_iter(members.map(|row| subjects.biomarker[row]));
        let mut panel =
            Panel::new(fitted.label(group)).step_band("", support(&values, range(&xs), top / 5.0));
        if let Some(curve) = own(group) {
            panel = with_curve(panel, fitted, curve, &curve.risks, |risk| risk);
        }
        if let Some(limit) = fitted.questions.region {
            panel = panel.horizontal("Risk limit", limit.risk);
        }
        if !risks.is_empty() {
            panel = panel.line("Cox spline", xs.into_iter().zip(risks));
        }
        plot = plot.panel(panel);
    }
    let origin = match fitted.curves {
        Some(_) => "The fitted curve averages a V and splines; the Cox spline stands alone.",
        None if curves.len() < at.groups() => "No U is drawn where the data do not support one.",
        None => "The fitted curve is U-shaped by construction; the spline may take any shape.",
    };
    let histogram = "The grey histogram shows the central 99% of patients.";
    let patient = model::values(&at.parts());
    plot.y_percent()
        .caption(caption(fitted, patient, &[origin, histogram]))
}

/// The hazard ratio against each curve's reference. Only the averaged curves have one.
pub fn hazard_ratio(fitted: &Fitted<'_>) -> Plot {
    let at = &fitted.questions.at;
    let mut plot = Plot::new(
        "Hazard ratio along the biomarker",
        &at.biomarker_name,
        "Hazard ratio",
    );
    for curve in &fitted.fit.dose_responses {
        let panel = Panel::new(fitted.label(curve.group)).horizontal("", 0.0);
        plot = plot.panel(with_curve(
            panel,
            fitted,
            curve,
            &curve.hazard_ratios,
            libm::log,
        ));
    }
    let reference = match fitted.critical_points().count() {
        0 => "The ratio is against the biomarker's median.",
        all if all == at.groups() => "The ratio is against the critical point.",
        _ => "The ratio is against the critical point, or the median where there is none.",
    };
    let patient = model::values(&[&at.left, &at.right]);
    plot.y_ratios()
        .caption(caption(fitted, patient, &[reference]))
}

/// Adds the `points` of `curve` and their band on the axis's `scale`, and its critical point.
fn with_curve(
    mut panel: Panel,
    fitted: &Fitted<'_>,
    curve: &DoseResponse,
    points: &[Estimate],
    scale: fn(f64) -> f64,
) -> Panel {
    const SERIES: &str = "Fitted curve";
    let along = || curve.biomarker.iter().copied().zip(points);
    let band = Vec::from_iter(
        along().filter_map(|(x, point)| Some((x, scale(point.lower?), scale(point.upper?)))),
    );
    if !band.is_empty() {
        panel = panel.band(SERIES, band);
    }
    panel = panel.line(SERIES, along().map(|(x, point)| (x, scale(point.estimate))));
    if let Some((_, point)) = fitted
        .critical_points()
        .find(|found| found.0 == curve.group)
    {
        if let Some((lower, upper)) = point.lower.zip(point.upper) {
            panel = panel.shade("Critical point", lower, upper);
        }
        panel = panel.vertical("Critical point", point.estimate);
    }
    panel
}

/// The covariates of the `patient`, a plot's `own` sentences, and what its shading means.
fn caption(fitted: &Fitted<'_>, patient: Option<String>, own: &[&str]) -> String {
    let patient = patient.map(|values| format!("For a patient with {values}."));
    let mut sentences = Vec::from_iter(patient.as_deref());
    sentences.extend(own);
    let mut points = fitted
        .fit
        .dose_responses
        .iter()
        .flat_map(|curve| &curve.risks);
    if points.any(|point| point.lower.is_some()) {
        sentences.push("The curve's band is a pointwise 95% interval.");
    }
    if fitted
        .critical_points()
        .any(|(_, point)| point.lower.is_some())
    {
        sentences.push("The upright band is the critical point's 95% interval.");
    }
    if !fitted.fit.screens.iter().all(|screen| screen.supported()) {
        sentences.push("A curve with no critical point marked is no evidence of a U.");
    }
    sentences.join(" ")
}

/// A histogram of `values` whose tallest bar has this `height`.
fn support(values: &[f64], (low, high): (f64, f64), height: f64) -> Vec<(f64, f64, f64)> {
    let (width, mut counts) = ((high - low) / BINS as f64, [0.0; BINS]);
    for value in values.iter().filter(|value| (low..=high).contains(value)) {
        counts[(((value - low) / width) as usize).min(BINS - 1)] += 1.0;
    }
    let scale = height / range(&counts).1;
    let top = |bin: usize| scale * counts[bin.min(BINS - 1)];
    let bar = |bin: usize| (low + width * bin as f64, 0.0, top(bin));
    (0..=BINS).map(bar).collect()
}

/// The risks at `xs` by the spline Cox model, if that can be fitted.
fn spline_risks(fitted: &Fitted<'_>, group: usize, xs: &[f64]) -> Option<Vec<f64>> {
    let at = &fitted.questions.at;
    // The patient in question comes first: that survival sets the level of the curve.
    let others = at.along(group, [&at.biomarker[group..=group], xs].concat());
    let fit = fitted.comparator(Curve::Spline, Some(&others)).ok()?;
    let name = at.estimand("survival", group);
    let survival = fit.estimates.iter().find(|it| it.name == name)?.estimate;
    let predictions = fit.predictions?;
    let risk = |predictor: &f64| 1.0 - libm::pow(survival, libm::exp(predictor - predictions[0]));
    Some(predictions[1..].iter().map(risk).collect())
}
