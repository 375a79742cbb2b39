//! The catalogue of methods for a trial or a regression.

use survlab_core::options::Options;
use survlab_core::sample::Outcomes;
use survlab_core::{Covariates, Estimate, Failure, Fit, normal, options, suggest};
use survlab_estimate::survival::{
    Aft, AftDistribution, Cox, CoxOptions, LogRank, LogRankWeights, Ties, kaplan_meier_contrasts,
};
use survlab_generate::trial::EffectScale;

use super::design::{NO_EFFECT, Trial, coefficient_name, has_arms};
use crate::families::keys;
use crate::family::{Built, Method, MethodEntry, Setup};

options! {
    /// The options of every regression.
    Model {
        /// The columns in the model; by default `treatment` and every covariate.
        terms: Option<Vec<String>> = None,
    }
}

options! {
    /// Those of `cox`.
    CoxModel {
        /// The rule for tied events.
        ties: Ties = Ties::default(),
    }
}

options! {
    /// Those of `aft`.
    AftModel {
        /// The distribution of the time; a Weibull fit gives hazard ratios as well.
        distribution: AftDistribution = AftDistribution::Weibull,
    }
}

pub(crate) fn methods() -> Vec<Method<Trial>> {
    let uncut = |name, about, keys: &[&[_]], build| Method {
        entry: MethodEntry {
            ignores: &["horizon"],
            ..MethodEntry::new(name, 1, about, &keys.concat())
        },
        build,
    };
    let about =
        "Survival and the restricted mean at `horizon`, from each arm's Kaplan–Meier curve.";
    vec![
        uncut(
            "cox",
            "Cox's proportional hazards model, with Wald intervals and tests.",
            &[Model::keys(), CoxModel::keys()],
            cox as _,
        ),
        uncut(
            "aft",
            "An accelerated failure time model, with Wald intervals and tests.",
            &[Model::keys(), AftModel::keys()],
            aft,
        ),
        Method {
            entry: MethodEntry::new("kaplan-meier", 1, about, &[]),
            build: kaplan_meier,
        },
        uncut(
            "log-rank",
            "The two-sided log-rank test of the arms.",
            &[LogRankWeights::keys()],
            log_rank,
        ),
    ]
}

/// The test with the standard normal statistic `z`, which is negative when treatment does good.
fn no_effect(z: f64) -> Estimate {
    Estimate::new(NO_EFFECT, z).with_p_value(normal::two_sided_p(z))
}

fn kaplan_meier(setup: &Setup<'_, Trial>) -> Built<Trial> {
    let Some(horizon) = setup.design().optional("horizon") else {
        let message = "`kaplan-meier` needs a `horizon` in the design";
        return Err(setup.design().error("horizon", message));
    };
    Ok(Box::new(move |sample, _, _| {
        let estimates = kaplan_meier_contrasts(sample, horizon)?;
        Ok(tested(estimates, sample.treatment().map(|_| -1.0)))
    }))
}

fn log_rank(setup: &Setup<'_, Trial>) -> Built<Trial> {
    let (design, weights) = (setup.design(), setup.read()?);
    if !has_arms(design) {
        return Err(design.error("allocation", "`log-rank` needs two arms"));
    }
    Ok(Box::new(move |sample, _, _| {
        let treatment = sample.treatment().expect("the design has arms");
        let test = LogRank::test(sample.outcomes(), treatment, weights)?;
        Ok(vec![no_effect(test.z())].into())
    }))
}

fn cox(setup: &Setup<'_, Trial>) -> Built<Trial> {
    let (CoxModel { ties }, weights) = (setup.read()?, None);
    regression(setup, 1.0, move |outcomes, columns| {
        let cox = Cox::fit(outcomes, columns, CoxOptions { ties, weights })?;
        let log_hr = |term: usize| (cox.coefficients[term], cox.se(term));
        Ok(named(columns, EffectScale::Hazard, &log_hr))
    })
}

fn aft(setup: &Setup<'_, Trial>) -> Built<Trial> {
    let AftModel { distribution } = setup.read()?;
    regression(setup, -1.0, move |outcomes, columns| {
        let aft = Aft::new(outcomes, columns, distribution)?.fit()?;
        let mut estimates = named(columns, EffectScale::Time, &|j| aft.log_time_ratio(j));
        if distribution == AftDistribution::Weibull {
            let log_hr = |term| aft.weibull_log_hazard_ratio(term);
            estimates.extend(named(columns, EffectScale::Hazard, &log_hr));
        }
        Ok(estimates)
    })
}

/// Applies `fit` to the model's columns. `harm` is the sign of a harmful coefficient.
fn regression(
    setup: &Setup<'_, Trial>,
    harm: f64,
    fit: impl Fn(&Outcomes, &Covariates) -> Result<Vec<Estimate>, Failure> + Send + Sync + 'static,
) -> Built<Trial> {
    let (design, Model { terms }) = (setup.design(), setup.read()?);
    let mut names = Vec::from_iter(has_arms(design).then_some("treatment"));
    names.extend(design.table(keys::COVARIATES.name).map(|it| it.leaf()));
    let terms = terms.unwrap_or_else(|| names.iter().map(|&it| it.into()).collect());
    let refuse = |message: &str| Err(setup.options.error("terms", message));
    if let Some(term) = terms.iter().find(|it| !names.contains(&it.as_str())) {
        return refuse(&format!("`{term}` is no column; {}", suggest(term, names)));
    }
    let chosen = Vec::from_iter((0..names.len()).filter(|&j| terms.contains(&names[j].into())));
    let Some(&first) = chosen.first() else {
        return refuse("a regression needs two arms or a covariate");
    };
    let harm = (names[first] == "treatment").then_some(harm);
    Ok(Box::new(move |sample, _, _| {
        let columns = sample.regressors().keep(chosen.iter().copied());
        Ok(tested(fit(sample.outcomes(), &columns)?, harm))
    }))
}

/// From the coefficient and standard error that `fit` gives for each column's position.
fn named(of: &Covariates, scale: EffectScale, fit: &dyn Fn(usize) -> (f64, f64)) -> Vec<Estimate> {
    let names = of.names().iter().map(|name| coefficient_name(scale, name));
    let estimate = |(j, name)| Estimate::new(name, fit(j).0).with_se(fit(j).1);
    names.enumerate().map(estimate).collect()
}

/// Adds the test of the first estimate, if that is the treatment's and `harm` its harmful sign.
fn tested(mut estimates: Vec<Estimate>, harm: Option<f64>) -> Fit {
    let z = estimates[0].estimate / estimates[0].se.unwrap_or(f64::NAN);
    estimates.extend(harm.map(|sign| no_effect(sign * z)));
    estimates.into()
}
