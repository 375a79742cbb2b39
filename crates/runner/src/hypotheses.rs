//! Several hypotheses in one trial: which of some methods' tests a multiple-testing procedure rejects.
//!
//! A family of hypotheses runs and is stored as a method is, but its input is other methods' fits.

use survlab_core::options::{Key, Kind};
use survlab_core::summary::{Record, Status};
use survlab_core::{
    Alternative, Choice, Estimate, Failure, choice, distinct, keys, normal, suggest,
};
use survlab_estimate::catalogue::{NO_EFFECT, is_same_name};

use crate::config::{ConfigError, Settings};
use crate::families::general::bounds;
use crate::family::{Analysed, Declaration};
use crate::simulator::Name;

/// The setting that holds the study's level.
pub(crate) const ALPHA: &str = "alpha";

choice! {
    /// How the level is shared among the hypotheses.
    Procedure {
        /// Each hypothesis is tested at the whole level.
        Unadjusted = "none",
        /// Each hypothesis is tested at the whole level, but only if all before it are rejected.
        FixedSequence = "fixed-sequence",
        /// Each hypothesis is tested at its share of the level.
        Bonferroni = "bonferroni",
        /// Like Bonferroni's procedure, but a rejected hypothesis passes its share on to the
        /// others.
        Holm = "holm",
    }
}

impl Procedure {
    fn splits_alpha(self) -> bool {
        matches!(self, Self::Bonferroni | Self::Holm)
    }

    /// Which hypotheses are rejected. They have these `weights`, and `rejects` says whether the one
    /// at a position is significant at a share of the level.
    fn apply(self, weights: &[f64], rejects: impl Fn(usize, f64) -> bool) -> Vec<bool> {
        let mut rejected = vec![false; weights.len()];
        loop {
            let open = Vec::from_iter((0..weights.len()).filter(|&at| !rejected[at]));
            let total: f64 = open.iter().map(|&at| weights[at]).sum();
            let tested = match self {
                Self::FixedSequence => &open[..open.len().min(1)],
                _ => &open[..],
            };
            for &at in tested {
                let share = if self.splits_alpha() {
                    weights[at] / total
                } else {
                    1.0
                };
                rejected[at] = rejects(at, share);
            }
            let goes_on = matches!(self, Self::FixedSequence | Self::Holm);
            if !(goes_on && tested.iter().any(|&at| rejected[at])) {
                return rejected;
            }
        }
    }
}

/// The keys of a table under `[hypotheses]`.
pub(crate) const KEYS: &[Key] = keys![
    /// The label of the method that tests each hypothesis, in the order of a fixed sequence.
    Key::new("methods", Kind::List(&Kind::Text)),
    /// The estimand that each method tests, or one estimand for all; by default `no_effect`, or the
    /// method's only estimand.
    Key::new("estimands", Kind::List(&Kind::Text)).optional(),
    /// The multiple testing procedure, which shares the study's `alpha` among the hypotheses.
    /// "fixed-sequence" tests each at the whole level, but only if all before it are rejected.
    Key::new("procedure", Kind::Choice(Procedure::NAMES)).default("\"none\""),
    /// The hypotheses' shares of `alpha` are in these proportions; by default they are equal.
    Key::new("weights", Kind::List(&Kind::POSITIVE)).optional(),
];

/// A method of the study, as a family of hypotheses needs to know it.
pub(crate) struct Member<'a> {
    /// The method's position among the study's methods.
    pub position: usize,
    pub options: &'a Settings,
    pub declared: &'a Declaration,
}

struct Hypothesis {
    /// The position among the study's methods of the method that tests the hypothesis.
    method: usize,
    label: String,
    /// The estimand that is tested, unless that is the method's usual test.
    estimand: Option<String>,
}

/// A family of hypotheses, in one scenario.
pub(crate) struct Hypotheses {
    hypotheses: Vec<Hypothesis>,
    procedure: Procedure,
    weights: Vec<f64>,
    alpha: f64,
    alternative: Alternative,
    /// The family's estimands: `any`, `all`, and then one for each hypothesis.
    pub estimands: Vec<String>,
}

impl Hypotheses {
    /// The family that `options` describe, given the study's method for each label in their
    /// `methods`.
    pub fn new(
        options: &Settings,
        members: &[Member<'_>],
        alternative: Alternative,
    ) -> Result<Self, ConfigError> {
        let labels: Vec<String> = options.value("methods");
        let procedure = Procedure::from_name(options.text("procedure")).expect("it is a choice");
        let weights = options
            .optional("weights")
            .unwrap_or(vec![1.0; labels.len()]);
        let tested: Vec<String> = options.optional("estimands").unwrap_or_default();
        let varies = options
            .get("procedure")
            .is_some_and(|setting| setting.on_axis);
        let refuse =
            |key: &str, problem: &str| Err(options.error(key, format!("`{key}` {problem}")));
        if weights.len() != labels.len() {
            return refuse("weights", "needs a number for each of `methods`");
        } else if options.has("weights") && !procedure.splits_alpha() && !varies {
            return refuse(
                "weights",
                "has no effect unless `procedure` is \"holm\" or \"bonferroni\"",
            );
        } else if ![0, 1, labels.len()].contains(&tested.len()) {
            return refuse("estimands", "needs one name, or one for each of `methods`");
        }

        let hypothesis = |(at, (label, member)): (usize, (&String, &Member<'_>))| {
            let hypothesis = Hypothesis {
                method: member.position,
                label: label.clone(),
                estimand: tested.get(at).or(tested.first()).cloned(),
            };
            let fault = hypothesis.fault(member, procedure);
            fault.map_or(Ok(hypothesis), |message| {
                Err(options.error("methods", message))
            })
        };
        let hypotheses = labels.iter().zip(members).enumerate().map(hypothesis);
        let hypotheses: Vec<Hypothesis> = hypotheses.collect::<Result<_, _>>()?;
        let is_repeated =
            |label: &String| labels.iter().filter(|&other| other == label).count() > 1;
        let names = hypotheses.iter().map(
            |Hypothesis {
                 label, estimand, ..
             }| {
                match estimand.as_ref().filter(|_| is_repeated(label)) {
                    Some(estimand) => format!("rejects:{label}:{estimand}"),
                    None => format!("rejects:{label}"),
                }
            },
        );
        let estimands = distinct(
            ["any".to_owned(), "all".to_owned()]
                .into_iter()
                .chain(names),
        );
        if estimands.len() < 2 + labels.len() {
            return refuse(
                "methods",
                "has a hypothesis twice; a method that is repeated needs different `estimands`",
            );
        }
        Ok(Self {
            alpha: options.numbers(ALPHA)?[0],
            alternative,
            hypotheses,
            procedure,
            weights,
            estimands,
        })
    }

    /// The position among the study's methods of each hypothesis's method.
    pub fn methods(&self) -> impl Iterator<Item = usize> {
        self.hypotheses.iter().map(|hypothesis| hypothesis.method)
    }

    /// A record for each of its estimands, from what each of its [methods](Self::methods) made of
    /// one replication. A test with no answer does not reject, and leaves a warning.
    pub fn records(&self, fits: &[&Result<Analysed, Failure>]) -> Vec<(Name, Record)> {
        let tests = self.hypotheses.iter().zip(fits);
        let tests = Vec::from_iter(
            tests.map(|(hypothesis, fit)| hypothesis.test(fit.as_ref().ok()?, self.alternative)),
        );
        let rejected = self
            .procedure
            .apply(&self.weights, |at, share| match tests[at] {
                Some(Test::Sequential(rejects_at)) => rejects_at(share),
                Some(Test::PValue(p)) => p < share * self.alpha,
                None => false,
            });
        let warning = tests.iter().position(Option::is_none).map(|at| {
            let label = &self.hypotheses[at].label;
            format!(
                "{}`{label}` gave no test, and did not reject",
                Record::WARNING
            )
        });
        let together = [rejected.contains(&true), !rejected.contains(&false)];
        let record = |(name, rejects): (&String, bool)| {
            let record = Record {
                truth: None,
                estimate: Some(f64::from(rejects)),
                se: None,
                lower: None,
                upper: None,
                p_value: Some(f64::from(!rejects)),
                status: Status::Ok,
                message: warning.clone(),
            };
            (name.clone().into(), record)
        };
        let decisions = together.into_iter().chain(rejected);
        self.estimands.iter().zip(decisions).map(record).collect()
    }
}

/// The answer of one hypothesis's test.
#[derive(Clone, Copy)]
enum Test<'a> {
    PValue(f64),
    /// A group sequential test: whether it crosses an efficacy bound at some look, given a share of
    /// its alpha.
    Sequential(&'a dyn Fn(f64) -> bool),
}

impl Hypothesis {
    /// The position of the tested estimand among all the `names` that its method gives.
    fn position(&self, names: &[&str]) -> Option<usize> {
        match &self.estimand {
            None if names.len() == 1 => Some(0),
            stated => {
                let tested = stated.as_deref().unwrap_or(NO_EFFECT.name);
                names.iter().position(|name| is_same_name(name, tested))
            }
        }
    }

    /// Why the method `member` cannot test this hypothesis under `procedure`, if it cannot.
    fn fault(&self, member: &Member<'_>, procedure: Procedure) -> Option<String> {
        let (label, names) = (&self.label, member.declared.estimands.iter());
        let names = Vec::from_iter(names.map(String::as_str));
        let tested = self.estimand.as_deref().unwrap_or(NO_EFFECT.name);
        if !names.is_empty() && self.position(&names).is_none() {
            let hint = suggest(tested, names);
            return Some(format!(
                "`{label}` gives no `{tested}`; name its test under `estimands`: {hint}"
            ));
        }
        let remedy = match procedure.splits_alpha() && tested == NO_EFFECT.name {
            true if member.declared.has_fixed_bounds => {
                "give it a spending function, not numbers, as `efficacy`"
            }
            true if member.options.has(bounds::ALPHA) => {
                "set `weights` here, not its own `looks.alpha`"
            }
            _ => return None,
        };
        Some(format!(
            "\"{}\" sets the level at which `{label}` is tested; {remedy}",
            procedure.name()
        ))
    }

    fn test<'a>(&self, analysed: &'a Analysed, alternative: Alternative) -> Option<Test<'a>> {
        let Analysed {
            fit, rejects_at, ..
        } = analysed;
        let names = Vec::from_iter(fit.estimates.iter().map(|estimate| estimate.name.as_str()));
        let estimate: &Estimate = &fit.estimates[self.position(&names)?];
        // A one-sided study has already given each test that has a side its p-value.
        let z = estimate
            .z(0.0)
            .filter(|_| alternative == Alternative::TwoSided);
        let p_value = estimate.p_value.or(z.map(normal::two_sided_p));
        let p_value =
            p_value.filter(|p| estimate.flag.is_none() && fit.flag.is_none() && !p.is_nan())?;
        Some(match rejects_at {
            Some(rejects_at) if estimate.name == NO_EFFECT.name => Test::Sequential(rejects_at),
            _ => Test::PValue(p_value),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_procedure_rejects_what_it_does_by_hand() {
        // At 0.05, Holm's procedure compares these in rising order with 0.0125, 0.0167, 0.025 and 0.05.
        let p = [0.015, 0.3, 0.004, 0.03];
        let rejected = |procedure: Procedure, weights: [f64; 4]| {
            let rejected = procedure.apply(&weights, |at, share| p[at] < 0.05 * share);
            Vec::from_iter((0..4).filter(|&at| rejected[at]))
        };
        assert_eq!(rejected(Procedure::Unadjusted, [1.0; 4]), [0, 2, 3]);
        assert_eq!(rejected(Procedure::FixedSequence, [1.0; 4]), [0]);
        assert_eq!(rejected(Procedure::Bonferroni, [1.0; 4]), [2]);
        assert_eq!(rejected(Procedure::Holm, [1.0; 4]), [0, 2]);
        // Once the first and third are rejected, the last has three quarters of the level.
        assert_eq!(rejected(Procedure::Holm, [2.0, 1.0, 2.0, 3.0]), [0, 2, 3]);
        assert_eq!(
            Procedure::FixedSequence.apply(&[1.0; 2], |_, _| true),
            [true; 2]
        );
    }
}
