//! The risk curve, with the critical point's interval and the data's support.

use survlab_core::stats;
use survlab_core::stats::range;
use survlab_estimate::ushape::scan::grid;
use survlab_estimate::ushape::{Curve, RiskCurve};
use survlab_report::{Panel, Plot};

use super::model;
use super::page::Fitted;
use crate::text::FIGURE;

const BINS: usize = 40;
/// The share of patients left off each end, lest a few outliers squeeze the picture.
const TRIMMED: f64 = 0.005;

pub fn risk_curve(fitted: &Fitted<'_>, time: &str) -> Plot {
    let (sample, at, fit) = (fitted.sample, &fitted.questions.at, fitted.fit);
    let bandwidth = fitted.options.bandwidth;
    let curve = RiskCurve::of(fitted.index(), sample, bandwidth, fitted.horizon);
    let mut curves = Vec::new();
    for group in 0..at.groups() {
        let members = sample.subjects().members(group).into_iter();
        let mut values = Vec::from_iter(members.map(|row| sample.subjects().biomarker[row]));
        let ends = [TRIMMED, 1.0 - TRIMMED].map(|p| stats::quantile(&mut values, p));
        let xs = grid(ends.into());
        let mut u_shape = Vec::new();
        if let (Ok(curve), true) = (&curve, fit.screens[group].supported()) {
            let levels = fitted.index().values(&at.along(group, xs.clone()));
            u_shape.extend(levels.into_iter().map(|level| curve.risk(level)));
        }
        let spline = spline_risks(fitted, group, &xs).unwrap_or_default();
        curves.push((values, xs, u_shape, spline));
    }
    let risks = curves
        .iter()
        .flat_map(|(_, _, u_shape, spline)| u_shape.iter().chain(spline));
    let top = risks.copied().fold(1e-3, f64::max);

    let y_label = format!("Risk by {time} = {}", FIGURE.show(fitted.horizon));
    let mut plot = Plot::new("Risk along the biomarker", &at.biomarker_name, y_label);
    for (group, (values, xs, u_shape, spline)) in curves.into_iter().enumerate() {
        let mut panel =
            Panel::new(fitted.label(group)).step_band("", support(&values, range(&xs), top / 5.0));
        if let Some((_, point)) = fitted.critical_points().find(|found| found.0 == group) {
            if let Some((lower, upper)) = point.lower.zip(point.upper) {
                panel = panel.shade("Critical point", lower, upper);
            }
            panel = panel.vertical("Critical point", point.estimate);
        }
        if let Some(limit) = fitted.questions.region {
            panel = panel.horizontal("Risk limit", limit.risk);
        }
        for (series, risks) in [("Cox spline", spline), ("Fitted U", u_shape)] {
            if !risks.is_empty() {
                panel = panel.line(series, xs.iter().copied().zip(risks));
            }
        }
        plot = plot.panel(panel);
    }
    plot.y_percent().caption(caption(fitted))
}

fn caption(fitted: &Fitted<'_>) -> String {
    let at = &fitted.questions.at;
    let patient = model::values(&at.parts());
    let mut caption = patient.map_or(String::new(), |values| {
        format!("For a patient with {values}. ")
    });
    let screens = || fitted.fit.screens.iter();
    if screens().any(|screen| screen.supported()) {
        caption += match fitted.curves {
            Some(_) => "The fitted curve averages a V and splines; the Cox spline stands alone. ",
            None => "The fitted curve is U-shaped by construction; the spline may take any shape. ",
        };
    }
    if !screens().all(|screen| screen.supported()) {
        caption += "No U is drawn where the data do not support one. ";
    }
    if fitted.critical_points().any(|(_, it)| it.lower.is_some()) {
        caption += "The band is the critical point's 95% interval. ";
    }
    caption + "The grey histogram shows the central 99% of patients."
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
