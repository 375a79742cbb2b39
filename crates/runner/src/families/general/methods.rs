//! The catalogue of standard methods, on any columns.

use survlab_core::options::{Key, Kind, Options};
use survlab_core::sample::TrialSample;
use survlab_core::{Alternative, Estimate, Failure, keys, options, suggest};
use survlab_estimate::survival::{
    Aft, AftDistribution, CoxEffects, LogRank, LogRankWeights, MaxCombo, Ties, Weighting,
    incidence_contrasts, kaplan_meier_contrasts,
};
use survlab_generate::EffectScale;

use super::columns::{self, Columns};
use super::looks;
use super::scenario::{General, NO_EFFECT, Syntax};
use crate::config::ConfigError;
use crate::family::{self, Built, Method, MethodEntry, Setup};
use crate::stated::is_same_name;

options! {
    /// The options of `cox`.
    CoxModel {
        /// The rule for tied events.
        ties: Ties = Ties::default(),
        /// Whether standard errors are the sandwich's; by default with `weights` or `cluster`.
        robust: Option<bool> = None,
    }
}

options! {
    /// Those of `aft`.
    AftModel {
        /// The distribution of the time; Weibull and exponential fits give hazard ratios as well.
        distribution: AftDistribution = AftDistribution::Weibull,
    }
}

options! {
    /// Those of `modest-log-rank`, which needs one of them.
    Modesty {
        /// The time from which the weights 1/S(t−) stop growing.
        t_star: Option<f64> = None => Kind::NOT_NEGATIVE,
        /// Or the survival from which they do.
        s_star: Option<f64> = None => Kind::PROBABILITY,
    }
}

options! {
    /// Those of `maxcombo`.
    Combination {
        /// Fleming and Harrington's ρ for each test.
        rho: Vec<f64> = vec![0.0, 0.0, 1.0, 1.0] => Kind::List(&Kind::NOT_NEGATIVE),
        /// Their γ for each.
        gamma: Vec<f64> = vec![0.0, 1.0, 0.0, 1.0] => Kind::List(&Kind::NOT_NEGATIVE),
    }
}

/// The options of a method that has estimates and tests one; the first only of a regression.
const WALD: &[Key] = keys![
    /// The term whose Wald test is `no_effect`; by default `treatment`.
    Key::new("test", Kind::Text).optional(),
    /// The tested estimate's value under the null hypothesis, such as "log(1.3)" for non-inferiority.
    Key::new("null", Kind::Formula).default("0"),
    /// Added to each estimand's name after a colon, so that another endpoint has truths of its own.
    Key::new("suffix", Kind::Text).optional(),
];

/// The columns that each kind of method may name.
const OF_COX: &[&str] = &["terms", "entry", "strata", "weights", "cluster"];
const OF_AFT: &[&str] = &["terms"];
const OF_CURVES: &[&str] = &["treatment", "entry", "weights", "cluster"];
const OF_INCIDENCE: &[&str] = &["treatment", "entry", "weights", "cluster", "competing"];
const OF_TESTS: &[&str] = &["treatment", "entry", "strata"];

pub(crate) fn methods<S: Syntax>() -> Vec<Method<General<S>>> {
    let wald = |parts: &[&str]| match parts {
        OF_COX | OF_AFT => WALD,
        OF_TESTS => &[],
        _ => &WALD[1..],
    };
    let method = |name, about, parts, own: &[Key], build| Method {
        entry: MethodEntry {
            ignores: if [OF_CURVES, OF_INCIDENCE].contains(&parts) {
                &[]
            } else {
                S::ONLY_FOR_CURVES
            },
            ..MethodEntry::new(
                name,
                2,
                about,
                &[own, wald(parts), &columns::keys(parts)].concat(),
            )
        },
        build,
    };
    vec![
        method(
            "cox",
            "Cox's proportional hazards model, with Wald intervals and tests.",
            OF_COX,
            CoxModel::keys(),
            cox as _,
        ),
        method(
            "aft",
            "An accelerated failure time model, with Wald intervals and tests.",
            OF_AFT,
            AftModel::keys(),
            aft,
        ),
        method(
            "kaplan-meier",
            "Survival and the restricted mean at `horizon`, from each arm's Kaplan–Meier curve.",
            OF_CURVES,
            &[],
            kaplan_meier,
        ),
        method(
            "cumulative-incidence",
            "The risk by `horizon` and the time lost, from each arm's Aalen–Johansen curve.",
            OF_INCIDENCE,
            &[],
            incidence,
        ),
        method(
            "log-rank",
            "The log-rank test of the arms.",
            OF_TESTS,
            LogRankWeights::keys(),
            log_rank,
        ),
        method(
            "modest-log-rank",
            "Magirr and Burman's modestly weighted log-rank test.",
            OF_TESTS,
            Modesty::keys(),
            modest,
        ),
        method(
            "maxcombo",
            "The most extreme of several weighted log-rank tests.",
            OF_TESTS,
            Combination::keys(),
            max_combo,
        ),
    ]
}

pub(super) fn coefficient_name(scale: EffectScale, term: &str) -> String {
    match scale {
        EffectScale::Hazard => format!("log_hr:{term}"),
        EffectScale::Time => format!("log_time_ratio:{term}"),
    }
}

fn cox<S: Syntax>(setup: &Setup<'_, General<S>>) -> Built<General<S>> {
    let (CoxModel { ties, robust }, columns) = (setup.read()?, Columns::read(setup, OF_COX)?);
    let robust = robust.unwrap_or(setup.options.has("weights") || setup.options.has("cluster"));
    let (names, tested) = (
        names(&columns, EffectScale::Hazard),
        tested_term(setup, &columns)?,
    );
    fitter(
        setup,
        columns,
        tested.map(|at| (at, 1.0)),
        move |sample, _| {
            let cox = CoxEffects::fit(sample, ties, robust)?;
            Ok(named(&names, |term| (cox.coefficients[term], cox.se(term))))
        },
    )
}

fn aft<S: Syntax>(setup: &Setup<'_, General<S>>) -> Built<General<S>> {
    let (AftModel { distribution }, columns) = (setup.read()?, Columns::read(setup, OF_AFT)?);
    let [times, hazards] =
        [EffectScale::Time, EffectScale::Hazard].map(|scale| names(&columns, scale));
    let tested = tested_term(setup, &columns)?;
    fitter(
        setup,
        columns,
        tested.map(|at| (at, -1.0)),
        move |sample, _| {
            let aft = Aft::new(sample.outcomes(), sample.regressors(), distribution)?.fit()?;
            let mut estimates = named(&times, |term| aft.log_time_ratio(term));
            if matches!(
                distribution,
                AftDistribution::Weibull | AftDistribution::Exponential
            ) {
                estimates.extend(named(&hazards, |term| aft.weibull_log_hazard_ratio(term)));
            }
            Ok(estimates)
        },
    )
}

fn kaplan_meier<S: Syntax>(setup: &Setup<'_, General<S>>) -> Built<General<S>> {
    let (horizon, columns) = (horizon(setup)?, Columns::read(setup, OF_CURVES)?);
    let tested = columns.has_arms().then_some((0, -1.0));
    fitter(setup, columns, tested, move |sample, _| {
        kaplan_meier_contrasts(sample, horizon)
    })
}

fn incidence<S: Syntax>(setup: &Setup<'_, General<S>>) -> Built<General<S>> {
    let (horizon, columns) = (horizon(setup)?, Columns::read(setup, OF_INCIDENCE)?);
    let tested = columns.has_arms().then_some((0, 1.0));
    fitter(setup, columns, tested, move |sample, wanted| {
        incidence_contrasts(sample, wanted, horizon)
    })
}

fn horizon<S: Syntax>(setup: &Setup<'_, General<S>>) -> Result<f64, ConfigError> {
    let message = || {
        setup.design().error(
            "horizon",
            format!("`{}` needs a `horizon` in the design", setup.name),
        )
    };
    setup.design().optional("horizon").ok_or_else(message)
}

fn log_rank<S: Syntax>(setup: &Setup<'_, General<S>>) -> Built<General<S>> {
    weighted(setup, Weighting::FlemingHarrington(setup.read()?))
}

fn modest<S: Syntax>(setup: &Setup<'_, General<S>>) -> Built<General<S>> {
    match setup.read()? {
        Modesty {
            t_star: Some(time),
            s_star: None,
        } => weighted(setup, Weighting::ModestUntil(time)),
        Modesty {
            t_star: None,
            s_star: Some(floor),
        } => weighted(setup, Weighting::ModestAbove(floor)),
        _ => Err(setup.options.error(
            "t_star",
            "`modest-log-rank` needs one of `t_star` and `s_star`",
        )),
    }
}

fn weighted<S: Syntax>(setup: &Setup<'_, General<S>>, weighting: Weighting) -> Built<General<S>> {
    let alternative = family::alternative(setup.design());
    test(setup, move |sample| {
        Ok(no_effect(LogRank::of(sample, weighting)?.z(), alternative))
    })
}

fn max_combo<S: Syntax>(setup: &Setup<'_, General<S>>) -> Built<General<S>> {
    let (Combination { rho, gamma }, alternative) =
        (setup.read()?, family::alternative(setup.design()));
    // The four weights with powers of 0 and 1 span only three dimensions.
    let most = if rho
        .iter()
        .chain(&gamma)
        .all(|&power| power == 0.0 || power == 1.0)
    {
        4
    } else {
        3
    };
    if rho.len() != gamma.len() || !(1..=most).contains(&rho.len()) {
        let message =
            "give `rho` and `gamma` for each of up to three tests, or four if all are 0 or 1";
        return Err(setup.options.error("rho", message));
    }
    let weights = rho
        .into_iter()
        .zip(gamma)
        .map(|(rho, gamma)| LogRankWeights { rho, gamma });
    let weightings = Vec::from_iter(weights.map(Weighting::FlemingHarrington));
    test(setup, move |sample| {
        let MaxCombo { z, p_value } = MaxCombo::test(sample, &weightings, alternative)?;
        Ok(Estimate::new(NO_EFFECT, z).with_p_value(p_value))
    })
}

fn test<S: Syntax>(
    setup: &Setup<'_, General<S>>,
    test: impl Fn(&TrialSample) -> Result<Estimate, Failure> + Send + Sync + 'static,
) -> Built<General<S>> {
    let columns = Columns::read(setup, OF_TESTS)?;
    if !columns.has_arms() {
        let message = format!(
            "`{}` needs two arms: a column `treatment`, or a formula as that option",
            setup.name
        );
        return Err(setup.options.error("treatment", message));
    }
    Ok(Box::new(move |seen, _, _| {
        Ok(vec![test(&columns.sample(seen)?.0)?].into())
    }))
}

/// Applies `fit` to the method's columns. It adds the Wald test of the estimate that is `tested`,
/// which is given by its position and its harmful sign.
fn fitter<S: Syntax>(
    setup: &Setup<'_, General<S>>,
    columns: Columns,
    tested: Option<(usize, f64)>,
    fit: impl Fn(&TrialSample, &[bool]) -> Result<Vec<Estimate>, Failure> + Send + Sync + 'static,
) -> Built<General<S>> {
    let (alternative, options) = (family::alternative(setup.design()), setup.options);
    let (null, suffix) = (
        options.numbers("null")?[0],
        options.optional::<String>("suffix"),
    );
    if tested.is_none() && (null != 0.0 || looks::have_bounds(setup.design())) {
        let message = format!(
            "`{}` has no test here for bounds or a `null`; name a regression's term as `test`, or a curve's arms as `treatment`",
            setup.name
        );
        return Err(options.error("null", message));
    }
    Ok(Box::new(move |seen, _, _| {
        let (sample, of_interest) = columns.sample(seen)?;
        let mut estimates = fit(&sample, &of_interest)?;
        let z = tested.map(|(at, harm)| {
            let se = estimates[at].se.filter(|&se| se > 0.0);
            harm * (estimates[at].estimate - null) / se.unwrap_or(f64::NAN)
        });
        if let Some(suffix) = &suffix {
            estimates
                .iter_mut()
                .for_each(|it| it.name = format!("{}:{suffix}", it.name));
        }
        estimates.extend(z.map(|z| no_effect(z, alternative)));
        Ok(estimates.into())
    }))
}

fn tested_term<S: Syntax>(
    setup: &Setup<'_, General<S>>,
    columns: &Columns,
) -> Result<Option<usize>, ConfigError> {
    let Some(name) = setup.options.optional::<String>("test") else {
        return Ok(columns::treatment_term(&columns.terms));
    };
    let names = || columns.terms.iter().map(|it| it.0.as_str());
    let unknown = || {
        setup.options.error(
            "test",
            format!("`{name}` is no term; {}", suggest(&name, names())),
        )
    };
    names()
        .position(|it| is_same_name(it, &name))
        .ok_or_else(unknown)
        .map(Some)
}

/// The test with the standard normal statistic `z`, which is negative when treatment does good.
fn no_effect(z: f64, alternative: Alternative) -> Estimate {
    Estimate::new(NO_EFFECT, z).with_p_value(alternative.p_value(z))
}

fn names(columns: &Columns, scale: EffectScale) -> Vec<String> {
    columns
        .terms
        .iter()
        .map(|(name, _)| coefficient_name(scale, name))
        .collect()
}

/// From the coefficient and standard error that `fit` gives for each term's position.
fn named(names: &[String], fit: impl Fn(usize) -> (f64, f64)) -> Vec<Estimate> {
    let estimate = |(term, name)| {
        let (coefficient, se) = fit(term);
        Estimate::new(name, coefficient).with_se(se)
    };
    names.iter().enumerate().map(estimate).collect()
}
