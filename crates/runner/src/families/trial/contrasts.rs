//! Comparisons of the arms that assume no model: Kaplan–Meier contrasts and the log-rank test.

use survlab_core::sample::{Outcomes, TrialSample};
use survlab_core::{Estimate, Failure, Fit, normal};
use survlab_estimate::survival::{KaplanMeier, LogRank, LogRankWeights};

use super::design::{NOT_NEGATIVE, has_arms};
use super::{Trial, fit, no_effect};
use crate::catalogue::MethodEntry;
use crate::config::Key;
use crate::family::Method;

/// The estimands at the horizon. A difference is treated minus control.
pub(super) const TWO_ARMS: [&str; 4] = [
    "rmst_difference",
    "survival_difference",
    "survival:control",
    "survival:treated",
];
/// Those of a design without arms.
pub(super) const ONE_GROUP: [&str; 2] = ["rmst", "survival"];

pub(super) fn kaplan_meier() -> Method<Trial> {
    let about =
        "Survival and the restricted mean at `horizon`, from each arm's Kaplan–Meier curve.";
    Method {
        entry: MethodEntry::new("kaplan-meier", about, &[]),
        build: |setup| {
            if !setup.design().has("horizon") {
                let message = "`kaplan-meier` needs a `horizon` in the design";
                return Err(setup.design().error("horizon", message));
            }
            let horizon = setup.design().number("horizon");
            Ok(Box::new(move |sample, _, _| contrasts(sample, horizon)))
        },
    }
}

pub(super) fn log_rank() -> Method<Trial> {
    let weights = [
        Key::new(
            "rho",
            NOT_NEGATIVE,
            "Fleming and Harrington's ρ, which stresses early differences.",
        ),
        Key::new("gamma", NOT_NEGATIVE, "Their γ, which stresses late ones."),
    ];
    let about = "The two-sided log-rank test of the arms.";
    Method {
        entry: MethodEntry {
            ignores: &["horizon"],
            ..MethodEntry::new("log-rank", about, &weights.map(|key| key.default("0")))
        },
        build: |setup| {
            if !has_arms(setup.design()) {
                return Err(setup
                    .design()
                    .error("allocation", "`log-rank` needs two arms"));
            }
            let weights = LogRankWeights {
                rho: setup.options.number("rho"),
                gamma: setup.options.number("gamma"),
            };
            Ok(Box::new(move |sample, _, _| {
                let treatment = sample.treatment.as_ref().expect("the design has arms");
                let test = LogRank::test(&sample.outcomes, treatment, weights)?;
                Ok(fit(vec![no_effect(test.z())]))
            }))
        },
    }
}

fn contrasts(sample: &TrialSample, horizon: f64) -> Result<Fit, Failure> {
    let Some([control, treated]) = sample.arms() else {
        let all = Readings::new(&sample.outcomes, horizon)?;
        let [rmst, survival] = ONE_GROUP;
        return Ok(fit(vec![
            all.mean.wald(rmst),
            all.survival.log_log(survival),
        ]));
    };
    let control = Readings::new(&control, horizon)?;
    let treated = Readings::new(&treated, horizon)?;
    let gain = treated.mean.minus(control.mean);
    let [rmst, survival, of_control, of_treated] = TWO_ARMS;
    Ok(fit(vec![
        gain.wald(rmst),
        treated.survival.minus(control.survival).wald(survival),
        control.survival.log_log(of_control),
        treated.survival.log_log(of_treated),
        no_effect(-gain.value / gain.se),
    ]))
}

/// What one group's curve says at the horizon.
struct Readings {
    mean: Reading,
    survival: Reading,
}

#[derive(Clone, Copy)]
struct Reading {
    value: f64,
    se: f64,
}

impl Readings {
    fn new(outcomes: &Outcomes, horizon: f64) -> Result<Self, Failure> {
        let curve = KaplanMeier::survival(outcomes);
        if curve.at(horizon) > 0.0 && outcomes.time.iter().all(|&time| time < horizon) {
            return Err(Failure::new("a curve ends before the horizon"));
        }
        let restricted = curve.restricted_mean(horizon);
        Ok(Self {
            mean: Reading {
                value: restricted.mean,
                se: restricted.se,
            },
            survival: Reading {
                value: curve.at(horizon),
                se: curve.variance(horizon).sqrt(),
            },
        })
    }
}

impl Reading {
    /// The difference from an independent reading.
    fn minus(self, other: Self) -> Self {
        Self {
            value: self.value - other.value,
            se: libm::hypot(self.se, other.se),
        }
    }

    fn wald(self, name: &str) -> Estimate {
        Estimate::new(name, self.value).with_se(self.se)
    }

    /// A probability, with an interval that is symmetric in log(−log p).
    fn log_log(self, name: &str) -> Estimate {
        if self.se == 0.0 {
            return self.wald(name);
        }
        let power = libm::exp(-normal::Z_95 * self.se / (self.value * libm::log(self.value)));
        let [lower, upper] = [power, 1.0 / power].map(|it| libm::pow(self.value, it));
        self.wald(name).with_interval(lower, upper)
    }
}
