//! The test `no_effect`: what it tests, and its statistic and p-value.

use std::ops::Range;

use survlab_core::options::{Given, OptionError, Options};
use survlab_core::{Alternative, Estimate, Failure, student, suggest, wald_z};

use super::shared_options::{LikelihoodOptions, RegressionOptions, Statistic, null};
use super::{
    Answer, Estimand, Fitted, Form, JointTest, Layout, Method, NO_EFFECT, Quantity, Target,
    is_same_name,
};
use crate::frame::{Expansion, ModelFrame, Role, Term};
use crate::survival::MaxCombo;

const TREATMENT: &str = "treatment";

/// What `no_effect` tests.
#[derive(Clone, Debug, PartialEq)]
enum Tested {
    /// All the columns of the term at this position.
    Term(usize),
    /// The column with this name, of a term that has several.
    Column(String),
    /// The difference between the arms in the method's first quantity.
    Difference,
    /// The method's own scores.
    Scores,
}

/// A null hypothesis with its alternative.
pub(super) struct Hypothesis {
    tested: Tested,
    /// What is tested, in words.
    pub subject: String,
    null: f64,
    alternative: Alternative,
    statistic: Statistic,
}

impl Hypothesis {
    /// What `method` tests with the options that are `given`, if anything. `reading` is the first
    /// quantity that it reads from curves.
    pub fn new(
        method: &Method,
        given: &Given,
        layout: Layout<'_>,
        reading: Option<&Quantity>,
    ) -> Result<Option<Self>, OptionError> {
        let (null, statistic) = (null(given)?, LikelihoodOptions::read(given)?.statistic);
        if statistic == Statistic::LikelihoodRatio && null != 0.0 {
            return Err(OptionError::new(
                "null",
                "needs Wald's test; leave `statistic` out",
            ));
        }
        let difference = reading.filter(|_| layout.has_arms && statistic == Statistic::Wald);
        let difference = difference.map(|_| Tested::Difference);
        let tested = match method.form {
            Form::Regression => {
                tested_term(RegressionOptions::read(given)?.test, layout.terms)?.or(difference)
            }
            Form::Curves => difference,
            _ if layout.has_arms => Some(Tested::Scores),
            _ if !method.roles().contains(&Role::Treatment) => None,
            Form::Test | Form::Summary => {
                let problem = format!(
                    "is missing, and `{}` needs two arms: a column of that name, or a formula as that option",
                    method.name
                );
                return Err(OptionError::new(TREATMENT, problem));
            }
        };
        Ok(tested.map(|tested| Self {
            subject: match (&tested, reading) {
                (Tested::Term(position), _) => layout.terms[*position].name().to_owned(),
                (Tested::Column(name), _) => name.clone(),
                (Tested::Difference, Some(reading)) => {
                    format!("the difference in {}", reading.label)
                }
                _ if method.form == Form::Summary => "no difference between the arms".to_owned(),
                _ => "equal hazards".to_owned(),
            },
            alternative: layout.alternative,
            tested,
            null,
            statistic,
        }))
    }

    /// The estimate of `no_effect`. `likelihood_ratio` gives that test of any columns.
    pub fn test(
        &self,
        frame: &ModelFrame,
        (estimands, answer): (&[Estimand], &Answer),
        fitted: &Fitted,
        likelihood_ratio: impl FnOnce(Range<usize>) -> Result<JointTest, Failure>,
    ) -> Result<Estimate, Failure> {
        let found =
            |statistic, p_value| Estimate::new(NO_EFFECT.name, statistic).with_p_value(p_value);
        let none = |reason: &str| Estimate::unavailable(NO_EFFECT.name, reason);
        let position = |target: Target| {
            let is_it = |estimand: &Estimand| match (&estimand.target, &target) {
                (Target::Term(own), Target::Term(name)) => is_same_name(own, name),
                (own, _) => *own == target,
            };
            estimands.iter().position(is_it).map(|at| at..at + 1)
        };
        let columns = match (&self.tested, &fitted.scores) {
            (Tested::Scores, Some(scores)) => {
                let MaxCombo { z, p_value } = MaxCombo::of(scores, self.alternative)?;
                let variances = scores.covariance.iter().enumerate();
                return Ok(Estimate {
                    information: variances.map(|(at, row)| row[at]).collect(),
                    ..found(z, p_value)
                });
            }
            (Tested::Term(term), _) => frame.coding.places().nth(*term),
            (Tested::Column(name), _) => position(Target::Term(name.clone())),
            _ => position(Target::Difference),
        };
        let Some(columns) = columns else {
            return Ok(none(
                "the tested level is the reference, or does not occur in the sample",
            ));
        };
        const NO_SIDE: &str =
            "a term with several columns has no side or null value; name one of them as `test`";
        if self.statistic == Statistic::LikelihoodRatio {
            let slopes = fitted.model.as_ref().map(|model| model.slopes(0));
            return Ok(match (likelihood_ratio(columns.clone()), slopes) {
                (Err(Failure(reason)), _) => none(&reason),
                (Ok(test), Some(slopes)) if columns.len() == 1 => {
                    let z = test.statistic.sqrt().copysign(slopes[columns.start]);
                    found(z, self.alternative.p_value(z))
                }
                (Ok(test), _) if self.alternative == Alternative::TwoSided => {
                    found(test.statistic, test.p_value)
                }
                _ => none(NO_SIDE),
            });
        }
        let estimates = &answer.estimates[columns.clone()];
        let flag = estimates.iter().find_map(|estimate| estimate.flag.clone());
        let test = if let [estimate] = estimates {
            let (estimand, se) = (&estimands[columns.start], estimate.se.unwrap_or(f64::NAN));
            let distance = estimate.estimate - self.null;
            let p_value = wald_p_value(
                self.alternative,
                estimand,
                distance,
                (se, fitted.freedom(columns.start)),
            );
            p_value.map(|p_value| Estimate {
                information: vec![1.0 / (se * se)],
                ..found(z(estimand, distance, se), p_value)
            })
        } else if self.alternative != Alternative::TwoSided || self.null != 0.0 {
            return Ok(none(NO_SIDE));
        } else {
            (answer.joint_test(columns)).map(|test| found(test.statistic, test.p_value))
        };
        let test =
            test.unwrap_or_else(|| none("the tested estimate has no standard error above 0"));
        Ok(Estimate {
            flag: flag.or(test.flag),
            ..test
        })
    }
}

/// Wald's z for an estimate that is `distance` from its null value, negative for a benefit.
fn z(estimand: &Estimand, distance: f64, se: f64) -> f64 {
    let z = wald_z(distance, se);
    estimand
        .benefit()
        .map_or(z, |direction| direction.as_harm(z))
}

/// The p-value of Wald's z, if the estimand has a side for `alternative`. The standard error `se` has
/// `freedom` degrees of freedom.
pub(super) fn wald_p_value(
    alternative: Alternative,
    estimand: &Estimand,
    distance: f64,
    (se, freedom): (f64, f64),
) -> Option<f64> {
    let has_side = estimand.benefit().is_some() || !alternative.needs_direction();
    let p_value = match z(estimand, distance, se) {
        t if freedom.is_finite() && !t.is_nan() => {
            alternative.halve(student::two_sided_p(t, freedom), t)
        }
        z => alternative.p_value(z),
    };
    (has_side && !p_value.is_nan()).then_some(p_value)
}

/// The term called `test` or, without that, the treatment if no other term uses it.
fn tested_term(test: Option<String>, terms: &[Term]) -> Result<Option<Tested>, OptionError> {
    let Some(name) = test else {
        let is_treatment = |term: &Term| match &term.parts[..] {
            [only] => {
                (term.label.as_ref().unwrap_or(&only.variable)).eq_ignore_ascii_case(TREATMENT)
            }
            _ => false,
        };
        let stands_alone = |&own: &usize| {
            let (sources, others) = (terms[own].sources(), terms.iter().enumerate());
            let mut others = others
                .filter(|(at, _)| *at != own)
                .flat_map(|(_, term)| term.sources());
            !others.any(|source| sources.contains(&source))
        };
        return Ok(terms
            .iter()
            .position(is_treatment)
            .filter(stands_alone)
            .map(Tested::Term));
    };
    if let Some(position) = terms
        .iter()
        .position(|term| is_same_name(term.name(), &name))
    {
        return Ok(Some(Tested::Term(position)));
    }
    // Levels are known only in a sample, so a name such as `stage=2` is checked by its variable.
    let has_such_levels = |term: &Term| {
        let is_factor =
            |expansion: &Expansion| matches!(expansion, Expansion::Factor | Expansion::AsItLooks);
        let stems = term
            .parts
            .iter()
            .filter(|part| is_factor(&part.expansion))
            .map(|part| &part.variable);
        stems
            .chain(&term.label)
            .any(|stem| name.contains(&format!("{stem}=")))
    };
    match terms.iter().any(has_such_levels) {
        true => Ok(Some(Tested::Column(name))),
        false => {
            let hint = suggest(&name, terms.iter().map(Term::name));
            Err(OptionError::new(
                "test",
                format!("names `{name}`, which is not a term of the model; {hint}"),
            ))
        }
    }
}
