//! The true values of the estimands, worked out from a design's formulas.

use survlab_core::sample::Subjects;
use survlab_core::stats::range;
use survlab_core::{Estimate, Frame};
use survlab_estimate::ushape::scan::{Heights, crossing, grid};
use survlab_estimate::ushape::{Index, Lines, Questions, supports};
use survlab_generate::ushape::UShapeModel;
use survlab_generate::{DesignError, residual_sds};

use super::inquiry::Inquiry;
use super::minimum::{Minimum, PASSES};
use crate::family::Estimand;

const NO_V: &str = "`index` is not the larger of a falling and a rising line, in the covariates \
                    that `left`, `right` and `shared` name";
const UNIDENTIFIED: &str = "other parameters give the same index to all but the rarest subjects, \
                            as when nobody is on one of its arms";

/// The critical points and their differences, the parameters, survival and the region's ends.
/// One that has no single value inside the biomarker's range has no truth, and says why.
pub(super) fn estimands(
    model: &UShapeModel,
    inquiry: &Inquiry,
    index: Option<&Index>,
) -> Result<Vec<Estimand>, DesignError> {
    let questions = &inquiry.questions;
    let subjects = model.roles.subjects(&inquiry.population)?;
    let supports = supports(&subjects);
    let levels = model.index.evaluate(&inquiry.at.to_frame())?;
    let along = |group: usize, xs: &[f64]| {
        let mut frame = inquiry.at.select(&vec![group; xs.len()]).to_frame();
        frame.set(&model.roles.biomarker, xs.to_vec());
        model
            .index
            .evaluate(&frame)
            .unwrap_or_else(|_| vec![f64::NAN; xs.len()])
    };
    let groups = 0..supports.len();
    let minimum = |group: usize| match index {
        Some(index) => Minimum::Point(index.critical_points(&questions.at)[group]),
        None => Minimum::of(&|xs| along(group, xs), supports[group]),
    };
    let minima = Vec::from_iter(groups.clone().map(minimum));
    let points = Vec::from_iter(
        groups
            .clone()
            .map(|k| minima[k].critical_point(supports[k])),
    );
    let mut estimands = critical_points(questions, &points);
    estimands.extend(parameters(inquiry, &subjects, index));

    let mut add = |stem, group, truth| {
        estimands.push(Estimand::explained(
            questions.at.estimand(stem, group),
            truth,
        ))
    };
    if let Some(time) = questions.survival_time {
        for (group, survival) in model.survival(&levels, time)?.into_iter().enumerate() {
            add("survival", group, Ok(survival));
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
            let [lower, upper] = region(&shortfall, minima[group].any_point(), supports[group]);
            add("region_lower", group, lower);
            add("region_upper", group, upper);
        }
    }
    Ok(estimands)
}

/// The estimands of each group's critical point, and of their differences.
fn critical_points(questions: &Questions, points: &[Result<f64, String>]) -> Vec<Estimand> {
    let values = Vec::from_iter(points.iter().map(|point| point.clone().unwrap_or(f64::NAN)));
    let named = questions.critical_points(&values).into_iter().enumerate();
    let estimand = |(position, Estimate { name, estimate, .. })| {
        let truth = match points.get(position) {
            Some(point) => Result::clone(point),
            None if estimate.is_nan() => Err("a subgroup has no single critical point".into()),
            None => Ok(estimate),
        };
        Estimand::explained(name, truth)
    };
    named.map(estimand).collect()
}

/// The estimands of the index's parameters.
fn parameters(inquiry: &Inquiry, population: &Subjects, index: Option<&Index>) -> Vec<Estimand> {
    let (index, objection) = match index {
        Some(index) if is_identified(index, population) => (index.clone(), None),
        Some(index) => (index.clone(), Some(UNIDENTIFIED)),
        None => (unknown_index(inquiry), Some(NO_V)),
    };
    let estimand = |Estimate { name, estimate, .. }| {
        Estimand::explained(name, objection.map_or(Ok(estimate), |why| Err(why.into())))
    };
    let parameters = index.parameters(&inquiry.questions.at);
    parameters.into_iter().map(estimand).collect()
}

/// Whether no other parameters give `population` the same index. Once each subject's arm is known
/// the index is linear in them, so that is whether the columns that they multiply have full rank.
fn is_identified(index: &Index, population: &Subjects) -> bool {
    let (points, biomarker) = (index.critical_points(population), &population.biomarker);
    let ones = vec![1.0; population.rows()];
    let on_arm = |is_right: bool, group: Option<usize>, column: &[f64]| {
        let counts = |row: usize| {
            (biomarker[row] > points[row]) == is_right
                && group.is_none_or(|group| population.group(row) == group)
        };
        Vec::from_iter((0..column.len()).map(|row| f64::from(counts(row)) * column[row]))
    };
    let mut columns = vec![on_arm(false, None, biomarker)];
    for group in (0..population.groups()).map(Some) {
        columns.push(on_arm(false, group, &ones));
        columns.push(on_arm(true, group, &ones));
        columns.push(on_arm(true, group, biomarker));
    }
    for (is_right, covariates) in [(false, &population.left), (true, &population.right)] {
        columns.extend(
            covariates
                .iter()
                .map(|(_, column)| on_arm(is_right, None, column)),
        );
    }
    columns.extend_from_slice(population.shared.columns());
    residual_sds(columns).iter().all(|&sd| sd > 0.0)
}

/// The two ends of the interval around `lowest` in which `shortfall` is at most 0.
fn region(shortfall: Heights, lowest: f64, (low, high): (f64, f64)) -> [Result<f64, String>; 2] {
    let end = |edge| crossing(shortfall, 0.0, (lowest.clamp(low, high), edge), PASSES);
    let none = |why: &str| [Err(why.into()), Err(why.into())];
    let Some((lower, upper)) = end(low).zip(end(high)) else {
        return none("the risk is above `region_risk` at every biomarker value");
    };
    let mut outside = grid((low, high));
    outside.retain(|x| !(lower..=upper).contains(x));
    if shortfall(&outside).iter().any(|&short| short < 0.0) {
        return none("the risk is below `region_risk` in several separate intervals");
    }
    [lower, upper].map(|end| match low < end && end < high {
        true => Ok(end),
        false => Err("the region reaches the edge of the biomarker's range".into()),
    })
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
