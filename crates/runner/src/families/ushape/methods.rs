//! The catalogue of methods for a U-shaped risk.

use survlab_core::sample::Subjects;
use survlab_core::{Choice, Estimate, Fit};
use survlab_estimate::ushape::{Bandwidth, Comparator, Curve, Interval, Mce, MceOptions, Search};

use super::UShape;
use super::analysis::Analysis;
use super::design::SUPPORTED;
use crate::catalogue::MethodEntry;
use crate::config::{ConfigError, Key, Kind};
use crate::family::{Fitter, Method, RESAMPLES, Setup};

const MCE_OPTIONS: [Key; 5] = [
    Key::new(
        "search",
        Kind::Choice(Search::NAMES),
        "60 greedy generations of differential evolution, or 150 exploring ones.",
    )
    .default("\"quick\""),
    Key::new(
        "searches",
        Kind::Count(1, 100),
        "Independent searches, of which the best is kept.",
    )
    .default("1"),
    Key::new(
        "bandwidth",
        Kind::Choice(Bandwidth::NAMES),
        "The risk curve's bandwidth: the authors' 1.06 sd(H) n^(−1/5), or half of it.",
    )
    .default("\"half\""),
    RESAMPLES,
    Key::new(
        "interval",
        Kind::Choice(Interval::NAMES),
        "The bootstrap interval of a critical point.",
    )
    .default("\"percentile\""),
];

const INTERACTIONS: Key = Key::new(
    "interactions",
    Kind::Flag,
    "Whether the curve may differ with each arm's covariates and between subgroups.",
)
.default("false");

pub(super) fn all() -> Vec<Method<UShape>> {
    let method = |name, about, options, build| Method {
        entry: MethodEntry::new(name, about, options),
        build,
    };
    vec![
        method(
            "mce",
            "The maximum C-index estimator of Fu, Wang, Du and Zhu.",
            &MCE_OPTIONS[..],
            mce as fn(&Setup<'_, UShape>) -> _,
        ),
        method(
            "cox-two-line",
            "A Cox model whose log hazard is the larger of two lines; `mce` starts from it.",
            &[],
            |setup| comparator(setup, None),
        ),
        method(
            "cox-quadratic",
            "A Cox model with the biomarker and its square.",
            &[INTERACTIONS],
            |setup| comparator(setup, Some(Curve::Quadratic)),
        ),
        method(
            "cox-spline",
            "A Cox model with a natural spline of 4 degrees of freedom in the biomarker.",
            &[INTERACTIONS],
            |setup| comparator(setup, Some(Curve::Spline)),
        ),
        method(
            "cox-known-point",
            "A Cox model with a slope on each side of every subject's true critical point.",
            &[],
            known_point,
        ),
    ]
}

fn mce(setup: &Setup<'_, UShape>) -> Result<Fitter<UShape>, ConfigError> {
    let Analysis {
        roles, questions, ..
    } = Analysis::new(setup.design())?;
    let options = MceOptions {
        search: setup.options.choice("search"),
        searches: setup.options.count("searches"),
        flat_top: false,
        bandwidth: setup.options.choice("bandwidth"),
        resamples: setup.options.count(RESAMPLES.name),
        interval: setup.options.choice("interval"),
    };
    Ok(Box::new(move |sample, targets, key| {
        let mut fit = Mce::fit(sample, &questions, &options, key)?;
        // Failing the screen flags nothing: leaving those samples out would flatter the bias.
        if (0..fit.screens.len()).any(|group| fit.at_bound(group)) {
            for estimate in fit.estimates.iter_mut().filter(|it| it.flag.is_none()) {
                estimate.flag =
                    Some("b1 is at a bound of the search: one arm is flat or absent".into());
            }
        }
        for (group, screen) in fit.screens.iter().enumerate() {
            let name = questions.at.estimand(SUPPORTED, group);
            fit.estimates
                .push(Estimate::new(name, screen.supported().into()));
        }
        let failed = fit.resampling.failed;
        Ok(Fit {
            predictions: Some(fit.index.values(&roles.subjects(targets)?)),
            estimates: fit.estimates,
            flag: None,
            note: (failed > 0).then(|| format!("{failed} resamples could not be refitted")),
        })
    }))
}

/// A Cox model with this curve, or with two lines.
fn comparator(
    setup: &Setup<'_, UShape>,
    curve: Option<Curve>,
) -> Result<Fitter<UShape>, ConfigError> {
    let Analysis {
        roles, questions, ..
    } = Analysis::new(setup.design())?;
    let interactions = curve.is_some() && setup.options.flag(INTERACTIONS.name);
    Ok(Box::new(move |sample, targets, _| {
        let model = curve.map_or(Comparator::TwoLine, |curve| Comparator::Smooth {
            curve,
            interactions,
        });
        model.fit(sample, &questions, Some(&roles.subjects(targets)?))
    }))
}

fn known_point(setup: &Setup<'_, UShape>) -> Result<Fitter<UShape>, ConfigError> {
    let Analysis {
        roles, questions, ..
    } = Analysis::new(setup.design())?;
    let index = setup.truth().index.clone().ok_or_else(|| {
        let message = "`cox-known-point` needs an index that is the larger of a falling and a \
                       rising line, in the covariates that `left`, `right` and `shared` name";
        setup.design().error("index", message)
    })?;
    Ok(Box::new(move |sample, targets, _| {
        let critical = |subjects: &Subjects| index.critical_points(subjects);
        Comparator::Given(&critical).fit(sample, &questions, Some(&roles.subjects(targets)?))
    }))
}
