//! Cox and AFT models of a trial's sample.

use survlab_core::{Choice, Covariates, Estimate, suggest};
use survlab_estimate::survival::{Aft, AftDistribution, AftFit, Cox, CoxOptions, Ties};
use survlab_generate::trial::EffectScale;

use super::design::has_arms;
use super::{Trial, fit, no_effect};
use crate::catalogue::MethodEntry;
use crate::config::{ConfigError, Key, Kind};
use crate::families::keys;
use crate::family::{Fitter, Method, Setup};

const TERMS: Key = Key::new(
    "terms",
    Kind::List(&Kind::Text),
    "The columns in the model; by default `treatment` and every covariate.",
)
.optional();

pub(super) fn coefficient_name(scale: EffectScale, column: &str) -> String {
    match scale {
        EffectScale::Hazard => format!("log_hr:{column}"),
        EffectScale::Time => format!("log_time_ratio:{column}"),
    }
}

pub(super) fn cox() -> Method<Trial> {
    let ties = Kind::Choice(Ties::NAMES);
    let ties = Key::new("ties", ties, "The rule for tied events.").default("\"efron\"");
    let about = "Cox's proportional hazards model, with Wald intervals and tests.";
    Method {
        entry: MethodEntry {
            ignores: &["horizon"],
            ..MethodEntry::new("cox", about, &[TERMS, ties])
        },
        build: build_cox,
    }
}

pub(super) fn aft() -> Method<Trial> {
    let distribution = Key::new(
        "distribution",
        Kind::Choice(AftDistribution::NAMES),
        "The distribution of the time; a Weibull fit gives hazard ratios as well.",
    )
    .default("\"weibull\"");
    let about = "An accelerated failure time model, with Wald intervals and tests.";
    Method {
        entry: MethodEntry {
            ignores: &["horizon"],
            ..MethodEntry::new("aft", about, &[TERMS, distribution])
        },
        build: build_aft,
    }
}

fn build_cox(setup: &Setup<'_, Trial>) -> Result<Fitter<Trial>, ConfigError> {
    let terms = Terms::new(setup)?;
    let ties = setup.options.choice("ties");
    Ok(Box::new(move |sample, _, _| {
        let options = CoxOptions {
            ties,
            weights: None,
        };
        let cox = Cox::fit(
            &sample.outcomes,
            &terms.columns(&sample.regressors),
            options,
        )?;
        let log_hr = |term: usize| (cox.coefficients[term], cox.se(term));
        let estimates = terms.estimates(EffectScale::Hazard, log_hr);
        let test = terms
            .treatment()
            .map(log_hr)
            .map(|(b, se)| no_effect(b / se));
        Ok(fit(estimates.chain(test).collect()))
    }))
}

fn build_aft(setup: &Setup<'_, Trial>) -> Result<Fitter<Trial>, ConfigError> {
    let terms = Terms::new(setup)?;
    let distribution = setup.options.choice("distribution");
    Ok(Box::new(move |sample, _, _| {
        let columns = terms.columns(&sample.regressors);
        let aft = Aft::new(&sample.outcomes, &columns, distribution)?.fit()?;
        // The intercept comes first.
        let slope = |term: usize| {
            let variance = aft.covariance[(term + 1, term + 1)];
            (aft.coefficients[term + 1], variance.sqrt())
        };
        let mut estimates: Vec<_> = terms.estimates(EffectScale::Time, slope).collect();
        if distribution == AftDistribution::Weibull {
            let log_hr = |term: usize| weibull_log_hr(&aft, term + 1);
            estimates.extend(terms.estimates(EffectScale::Hazard, log_hr));
        }
        estimates.extend(
            terms
                .treatment()
                .map(slope)
                .map(|(b, se)| no_effect(-b / se)),
        );
        Ok(fit(estimates))
    }))
}

/// −β/σ, and its standard error by the delta method.
fn weibull_log_hr(aft: &AftFit, index: usize) -> (f64, f64) {
    let (beta, log_scale) = (aft.coefficients[index], aft.coefficients.len());
    let variance = aft.covariance[(index, index)] - 2.0 * beta * aft.covariance[(index, log_scale)]
        + beta * beta * aft.covariance[(log_scale, log_scale)];
    (-beta / aft.scale, variance.sqrt() / aft.scale)
}

/// The names of the regressors in a model, in the sample's order.
struct Terms(Vec<String>);

impl Terms {
    fn new(setup: &Setup<'_, Trial>) -> Result<Self, ConfigError> {
        let (design, options) = (setup.design(), setup.options);
        let covariates = design.table(keys::COVARIATES.name).map(|it| it.leaf());
        let treatment = has_arms(design).then_some("treatment");
        let mut names: Vec<&str> = treatment.into_iter().chain(covariates).collect();
        if options.has(TERMS.name) {
            let wanted = options.texts(TERMS.name);
            if let Some(unknown) = wanted.iter().find(|name| !names.contains(name)) {
                let message = format!("`{unknown}` is no column; {}", suggest(unknown, names));
                return Err(options.error(TERMS.name, message));
            }
            names.retain(|name| wanted.contains(name));
        }
        if names.is_empty() {
            let message = "a regression needs two arms or a covariate";
            return Err(options.error(TERMS.name, message));
        }
        Ok(Self(names.into_iter().map(str::to_owned).collect()))
    }

    fn columns(&self, regressors: &Covariates) -> Covariates {
        let mut columns = Covariates::new(regressors.rows());
        for (name, column) in regressors.iter() {
            if self.0.iter().any(|term| term == name) {
                columns.push(name, column.to_vec());
            }
        }
        columns
    }

    fn treatment(&self) -> Option<usize> {
        self.0.iter().position(|name| name == "treatment")
    }

    /// From the coefficient and standard error that `of` gives for each term's position.
    fn estimates(
        &self,
        scale: EffectScale,
        of: impl Fn(usize) -> (f64, f64),
    ) -> impl Iterator<Item = Estimate> {
        self.0.iter().enumerate().map(move |(term, name)| {
            let (coefficient, se) = of(term);
            Estimate::new(coefficient_name(scale, name), coefficient).with_se(se)
        })
    }
}
