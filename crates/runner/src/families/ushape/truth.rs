//! The true values of the estimands, worked out from a design's formulas.

use survlab_core::Frame;
use survlab_core::stats::range;
use survlab_estimate::ushape::scan::{crossing, lowest_point};
use survlab_estimate::ushape::{Index, Lines, supports};
use survlab_generate::DesignError;
use survlab_generate::ushape::UShapeModel;

use super::inquiry::Inquiry;
use crate::family::Estimand;

/// Enough to reach the rounding error of the formulas.
const PASSES: usize = 9;

/// The critical points and their differences, the parameters, survival and the region's ends.
/// A point that is not inside the biomarker's range has no true value.
pub(super) fn estimands(
    model: &UShapeModel,
    inquiry: &Inquiry,
    index: Option<&Index>,
) -> Result<Vec<Estimand>, DesignError> {
    let questions = &inquiry.questions;
    let supports = supports(&model.roles.subjects(&inquiry.population)?);
    let levels = model.index.evaluate(&inquiry.at.to_frame())?;
    let along = |group: usize, xs: &[f64]| {
        let mut frame = inquiry.at.select(&vec![group; xs.len()]).to_frame();
        frame.set(&model.roles.biomarker, xs.to_vec());
        model
            .index
            .evaluate(&frame)
            .unwrap_or_else(|_| vec![f64::NAN; xs.len()])
    };
    let inside = |group: usize, x: f64| {
        let (low, high) = supports[group];
        if low < x && x < high { x } else { f64::NAN }
    };
    let groups = 0..supports.len();
    let lowest: Vec<f64> = match index {
        Some(index) => index.critical_points(&questions.at),
        None => groups
            .clone()
            .map(|k| lowest_point(&|xs| along(k, xs), supports[k], PASSES))
            .collect(),
    };
    let points: Vec<f64> = groups.clone().map(|k| inside(k, lowest[k])).collect();
    let parameters = index
        .cloned()
        .unwrap_or_else(|| unknown_index(inquiry))
        .parameters(&questions.at);
    let named = questions
        .critical_points(&points)
        .into_iter()
        .chain(parameters);
    let mut estimands: Vec<_> = named
        .map(|it| Estimand::new(it.name, Some(it.estimate)))
        .collect();

    let mut add = |stem, group, truth| {
        estimands.push(Estimand::new(questions.at.estimand(stem, group), truth))
    };
    if let Some(time) = questions.survival_time {
        for (group, survival) in model.survival(&levels, time)?.into_iter().enumerate() {
            add("survival", group, Some(survival));
        }
    }
    if let Some(limit) = questions.region {
        // The risk by a time is above r where the r-quantile of T falls short of that time.
        let error = model.error_quantile(limit.risk)?;
        for group in groups {
            let shortfall = |xs: &[f64]| {
                let times = model.link(along(group, xs).iter().map(|h| error - h).collect());
                times
                    .unwrap_or_default()
                    .iter()
                    .map(|time| limit.time - time)
                    .collect()
            };
            let (low, high) = supports[group];
            for (stem, edge) in [("region_lower", low), ("region_upper", high)] {
                let end = crossing(
                    &shortfall,
                    0.0,
                    (lowest[group].clamp(low, high), edge),
                    PASSES,
                );
                add(stem, group, end.map(|end| inside(group, end)));
            }
        }
    }
    Ok(estimands)
}

fn unknown_index(inquiry: &Inquiry) -> Index {
    let unknown = |names: &[String]| vec![f64::NAN; names.len()];
    let lines = Lines {
        left_intercept: f64::NAN,
        right_intercept: f64::NAN,
        right_slope: f64::NAN,
    };
    Index {
        groups: vec![lines; inquiry.at.rows()],
        left: unknown(&inquiry.roles.left),
        right: unknown(&inquiry.roles.right),
        shared: unknown(&inquiry.roles.shared),
    }
}

/// The true parameters, if the design's index is the fitted model's up to scale and origin.
///
/// Far to the left and right only one line counts, so the formula is read off there and then
/// checked on the population.
pub(super) fn index(model: &UShapeModel, inquiry: &Inquiry) -> Option<Index> {
    let (roles, population) = (&model.roles, &inquiry.population);
    let subjects = roles.subjects(population).ok()?;
    let (low, high) = range(&subjects.biomarker);
    // A power of two, so that round coefficients come back exactly.
    let far = libm::exp2(libm::log2(high.max(-low)).ceil() + 10.0);
    // The index at `x` in `group`, where the covariate `one` is 1 and the others are 0.
    let probe = |x: f64, group: usize, one: Option<&String>| {
        let mut frame = Frame::new(1);
        for name in population.names() {
            frame.set(name, vec![f64::from(Some(name) == one)]);
        }
        frame.set(&roles.biomarker, vec![x]);
        if let Some((name, values)) = &roles.subgroups {
            frame.set(name, vec![values[group]]);
        }
        model
            .index
            .evaluate(&frame)
            .map_or(f64::NAN, |values| values[0])
    };
    let line = |x: f64, group: usize| {
        let (near, further) = (probe(x, group, None), probe(2.0 * x, group, None));
        (2.0 * near - further, (further - near) / x)
    };
    let (origin, slope) = line(-far, 0);
    let scale = -slope;
    let tolerance = 1e-12 * far;
    let scaled = |value: f64| {
        if (value / scale).abs() < tolerance {
            0.0
        } else {
            value / scale
        }
    };
    let effects = |x: f64, names: &[String]| {
        let effect = |name| scaled(probe(x, 0, Some(name)) - probe(x, 0, None));
        names.iter().map(effect).collect()
    };
    let lines = |group| Lines {
        left_intercept: scaled(line(-far, group).0 - origin),
        right_intercept: scaled(line(far, group).0 - origin),
        right_slope: line(far, group).1 / scale,
    };
    let index = Index {
        groups: (0..subjects.groups()).map(lines).collect(),
        left: effects(-far, &roles.left),
        right: effects(far, &roles.right),
        shared: effects(-far, &roles.shared),
    };
    let actual = model.index.evaluate(&population.to_frame()).ok()?;
    let agrees =
        |(actual, ours): (&f64, f64)| ((actual - origin) / scale - ours).abs() < 100.0 * tolerance;
    let u_shaped = scale > 0.0 && index.groups.iter().all(|lines| lines.right_slope > 0.0);
    (u_shaped && actual.iter().zip(index.values(&subjects)).all(agrees)).then_some(index)
}
