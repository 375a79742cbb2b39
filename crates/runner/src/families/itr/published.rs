//! The estimators of Li et al., as published and run to convergence, and Q-learning.

use survlab_core::sample::ItrSample;
use survlab_core::{Choice, Failure, StreamKey};
use survlab_estimate::itr::{
    self, AscentOptions, ConvergedOptions, ItrOptions, Numerics, Protocol, ProtocolOptions,
    QLearningOptions, RuleFit, Scores, Start,
};
use survlab_estimate::survival::AftDistribution;

use super::{Itr, parts};
use crate::catalogue::MethodEntry;
use crate::config::{ConfigError, Key, Kind};
use crate::family::{Fitter, Method, RESAMPLES, Setup};

const DECISION_BANDWIDTH: Key = Key::new(
    "decision_bandwidth",
    Kind::POSITIVE,
    "c in the bandwidth c·m^(−1/5)·min(sd, IQR/1.34) that smooths the decision.",
)
.default("0.9");

const KERNEL_BANDWIDTH: Key = Key::new(
    "kernel_bandwidth",
    Kind::POSITIVE,
    "c in the bandwidth c·n^(−1/3) of the kernel imputation.",
)
.default("0.2");

const NUMERICS: Key = Key::new(
    "numerics",
    Kind::Choice(Numerics::NAMES),
    "The tuned kernels, or the slow formulas as written, for checking them.",
)
.default("\"fast\"");

const MAX_STEPS: Key = Key::new(
    "max_steps",
    Kind::Count(0, 100_000),
    "The most steps of an ascent.",
);

const PROTOCOL: &[Key] = &[
    Key::new(
        "start",
        Kind::Choice(&["aft", "least-squares", "truth"]),
        "The first rule: the AFT model's, the least squares of the scores, or the true one (an oracle).",
    )
    .default("\"aft\""),
    Key::new("step_size", Kind::POSITIVE, "A step is the gradient times this: the paper's 1/(2r).").default("0.25"),
    MAX_STEPS.default("30"),
    DECISION_BANDWIDTH,
    RESAMPLES,
    NUMERICS,
];

const CONVERGED: &[Key] = &[
    Key::new(
        "start",
        Kind::Choice(&["several", "aft", "least-squares", "truth"]),
        "The best ascent from the least-squares, AFT and random rules, or one from the start named (the truth is an oracle).",
    )
    .default("\"several\""),
    Key::new("random_starts", Kind::Count(0, 10_000), "How many of several starts are random.").default("4"),
    MAX_STEPS.default("1000"),
    Key::new("tolerance", Kind::PROBABILITY, "An ascent has converged when the rule moves by less than this.").default("1e-5"),
    DECISION_BANDWIDTH,
    RESAMPLES,
    NUMERICS,
];

const DISTRIBUTION: Key = Key::new(
    "distribution",
    Kind::Choice(AftDistribution::NAMES),
    "The distribution of the survival time in the AFT model.",
)
.default("\"lognormal\"");

pub(super) fn methods() -> Vec<Method<Itr>> {
    let labelled_only = |name, about, options: &[Key]| MethodEntry {
        ignores: &["unlabelled"],
        ..MethodEntry::new(name, about, options)
    };
    let imputing = |name, about, options: &[Key]| {
        MethodEntry::new(name, about, &[options, &[KERNEL_BANDWIDTH]].concat())
    };
    vec![
        Method {
            entry: labelled_only(
                "published-sup",
                "The supervised estimator of Li et al., with the settings that regenerate their tables.",
                PROTOCOL,
            ),
            build: |setup| protocol(Protocol::Supervised, setup),
        },
        Method {
            entry: imputing(
                "published-ss",
                "The semi-supervised estimator of Li et al., with the settings that regenerate their tables.",
                PROTOCOL,
            ),
            build: |setup| protocol(Protocol::SemiSupervised, setup),
        },
        Method {
            entry: MethodEntry::new(
                "bandwidth-control",
                "published-sup with the bandwidth of published-ss, and no imputation.",
                PROTOCOL,
            ),
            build: |setup| protocol(Protocol::BandwidthControl, setup),
        },
        Method {
            entry: labelled_only(
                "sup",
                "The supervised smoothed value search, run to convergence.",
                &[CONVERGED, parts::OF_SUP].concat(),
            ),
            build: |setup| converged(itr::Method::Sup, setup),
        },
        Method {
            entry: imputing(
                "ss",
                "The semi-supervised smoothed value search, run to convergence.",
                &[
                    CONVERGED,
                    parts::OF_SUP,
                    &[parts::IMPUTATION, parts::LABELLING],
                ]
                .concat(),
            ),
            build: |setup| converged(itr::Method::Ss, setup),
        },
        Method {
            entry: labelled_only(
                "q-learning",
                "The treatment interactions of an AFT model, with delta-method standard errors.",
                &[DISTRIBUTION],
            ),
            build: q_learning,
        },
    ]
}

fn protocol(protocol: Protocol, setup: &Setup<'_, Itr>) -> Result<Fitter<Itr>, ConfigError> {
    let options = protocol_options(setup)?;
    Ok(fitter(move |sample, key| {
        protocol.fit(sample, &Scores::inverse_weighted(sample), &options, key)
    }))
}

fn converged(method: itr::Method, setup: &Setup<'_, Itr>) -> Result<Fitter<Itr>, ConfigError> {
    Ok(parts::fitter(ItrOptions {
        smoothing: converged_options(setup)?,
        ..parts::options(setup, method)?
    }))
}

fn q_learning(setup: &Setup<'_, Itr>) -> Result<Fitter<Itr>, ConfigError> {
    let distribution = setup.options.choice("distribution");
    Ok(fitter(move |sample, _| {
        itr::q_learning(sample, &QLearningOptions { distribution })
    }))
}

fn fitter(
    fit: impl Fn(&ItrSample, StreamKey) -> Result<RuleFit, Failure> + Send + Sync + 'static,
) -> Fitter<Itr> {
    Box::new(move |sample, targets, key| {
        let fit = fit(sample, key)?;
        Ok(parts::predicted(
            fit.to_fit(sample.covariates.names()),
            &fit.rule,
            targets,
        ))
    })
}

fn protocol_options(setup: &Setup<'_, Itr>) -> Result<ProtocolOptions, ConfigError> {
    let options = setup.options;
    Ok(ProtocolOptions {
        step_size: options.number("step_size"),
        max_steps: options.count("max_steps"),
        decision_bandwidth: options.number("decision_bandwidth"),
        kernel_bandwidth: kernel_bandwidth(setup),
        start: start(setup)?,
        resamples: options.count("resamples"),
        numerics: numerics(setup),
    })
}

fn converged_options(setup: &Setup<'_, Itr>) -> Result<ConvergedOptions, ConfigError> {
    let options = setup.options;
    let (starts, random_starts) = match options.text("start") {
        "several" => (
            ConvergedOptions::default().starts,
            options.count("random_starts"),
        ),
        _ => (vec![start(setup)?], 0),
    };
    Ok(ConvergedOptions {
        starts,
        random_starts,
        ascent: AscentOptions {
            decision_bandwidth: options.number("decision_bandwidth"),
            tolerance: options.number("tolerance"),
            max_steps: options.count("max_steps"),
            numerics: numerics(setup),
        },
        kernel_bandwidth: kernel_bandwidth(setup),
        resamples: options.count("resamples"),
    })
}

fn start(setup: &Setup<'_, Itr>) -> Result<Start, ConfigError> {
    match setup.options.text("start") {
        "truth" => match setup.truth().design.true_rule() {
            Some(rule) => Ok(Start::Given(rule.to_vec())),
            None => Err(setup.options.error(
                "start",
                "a start at the truth needs a contrast that is linear in the covariates and not 0",
            )),
        },
        "least-squares" => Ok(Start::LeastSquares),
        _ => Ok(Start::Aft),
    }
}

/// Methods that do not impute have no such option, and do not use the value.
fn kernel_bandwidth(setup: &Setup<'_, Itr>) -> f64 {
    match setup.options.has("kernel_bandwidth") {
        true => setup.options.number("kernel_bandwidth"),
        false => ProtocolOptions::default().kernel_bandwidth,
    }
}

fn numerics(setup: &Setup<'_, Itr>) -> Numerics {
    setup.options.choice("numerics")
}
