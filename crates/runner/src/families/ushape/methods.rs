//! The catalogue of methods for a U-shaped risk.

use survlab_core::options::{Key, Options};
use survlab_core::sample::Subjects;
use survlab_core::{Estimate, Fit};
use survlab_estimate::ushape::{
    AT_EDGE, Answers, Averaged, Comparator, Curve, Mce, RiskIndex, UShapeOptions,
};

use super::design::{SUPPORTED, UShape};
use super::inquiry::Inquiry;
use crate::family::{Built, Method, MethodEntry, Setup};

survlab_core::options! {
    /// The options of a smooth Cox curve.
    CurveOptions {
        /// Whether the curve may differ with each arm's covariates and between subgroups.
        interactions: bool = false,
    }
}

pub(crate) fn methods() -> Vec<Method<UShape>> {
    let method = |name, version, about, options: &[Key], build| Method {
        entry: MethodEntry::new(name, version, about, options),
        build,
    };
    vec![
        method(
            "averaged",
            2,
            "Model averaging: the minima of Cox models with a V, parabolas and splines in the \
             biomarker, weighted by AICc.",
            &UShapeOptions::keys_except(&["search", "searches"]),
            averaged as fn(&Setup<'_, UShape>) -> _,
        ),
        method(
            "mce",
            4,
            "The maximum C-index estimator of Fu, Wang, Du and Zhu.",
            UShapeOptions::keys(),
            mce,
        ),
        method(
            "cox-two-line",
            2,
            "A Cox model whose log hazard is the larger of two lines; `mce` starts from it.",
            &[],
            |setup| comparator(setup, None),
        ),
        method(
            "cox-quadratic",
            2,
            "A Cox model with the biomarker and its square.",
            CurveOptions::keys(),
            |setup| comparator(setup, Some(Curve::Quadratic)),
        ),
        method(
            "cox-spline",
            2,
            "A Cox model with a natural spline of 4 degrees of freedom in the biomarker.",
            CurveOptions::keys(),
            |setup| comparator(setup, Some(Curve::Spline)),
        ),
        method(
            "cox-known-point",
            1,
            "A Cox model with a slope on each side of every subject's true critical point.",
            &[],
            known_point,
        ),
    ]
}

fn averaged(setup: &Setup<'_, UShape>) -> Built<UShape> {
    let asked = Inquiry::new(setup.design())?;
    let options = setup.read()?;
    Ok(Box::new(move |sample, targets, key| {
        let fit = Averaged::fit(sample, &asked.questions, &options, key)?;
        let predictions = fit.curves.values(&asked.roles.subjects(targets)?);
        Ok(stored(fit.answers, &asked, predictions))
    }))
}

fn mce(setup: &Setup<'_, UShape>) -> Built<UShape> {
    let asked = Inquiry::new(setup.design())?;
    let options = setup.read()?;
    Ok(Box::new(move |sample, targets, key| {
        let fit = Mce::fit(sample, &asked.questions, &options, key)?;
        let predictions = fit.index.values(&asked.roles.subjects(targets)?);
        Ok(stored(fit.answers, &asked, predictions))
    }))
}

/// The fit to store. An estimate that `fit` would withhold gets a note and still counts, since
/// leaving it out would flatter the bias.
fn stored(mut answers: Answers, asked: &Inquiry, predictions: Vec<f64>) -> Fit {
    for (group, screen) in answers.screens.iter().enumerate() {
        let name = asked.questions.at.estimand(SUPPORTED, group);
        (answers.estimates).push(Estimate::new(name, screen.supported().into()));
    }
    let failed = answers.resampling.counts.failed;
    let withheld = answers.withheld.iter().flatten().next();
    Fit {
        estimates: answers.estimates,
        predictions: Some(predictions),
        flag: None,
        note: (answers.at_edge.then(|| AT_EDGE.into()))
            .or(withheld.map(|it| format!("`fit` would not report this estimate: {it}")))
            .or((failed > 0).then(|| format!("{failed} resamples could not be refitted"))),
    }
}

/// A Cox model with this curve, or with two lines.
fn comparator(setup: &Setup<'_, UShape>, curve: Option<Curve>) -> Built<UShape> {
    let asked = Inquiry::new(setup.design())?;
    let CurveOptions { interactions } = setup.read()?;
    Ok(Box::new(move |sample, targets, _| {
        let model = curve.map_or(Comparator::TwoLine, |curve| Comparator::Smooth {
            curve,
            interactions,
        });
        model.fit(
            sample,
            &asked.questions,
            Some(&asked.roles.subjects(targets)?),
        )
    }))
}

fn known_point(setup: &Setup<'_, UShape>) -> Built<UShape> {
    let asked = Inquiry::new(setup.design())?;
    let index = setup.truth().index.clone().ok_or_else(|| {
        let message = "`cox-known-point` needs an index that is the larger of a falling and a \
                       rising line, in the covariates that `left`, `right` and `shared` name";
        setup.design().error("index", message)
    })?;
    Ok(Box::new(move |sample, targets, _| {
        let critical = |subjects: &Subjects| index.critical_points(subjects);
        Comparator::Given(&critical).fit(
            sample,
            &asked.questions,
            Some(&asked.roles.subjects(targets)?),
        )
    }))
}
