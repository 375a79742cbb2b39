//! The test `no_effect`: what it tests, and its statistic and p-value.

use survlab_core::options::OptionError;
use survlab_core::{Alternative, Estimate, Failure, suggest, wald_z};

use super::{Answer, Estimand, Fitted, NO_EFFECT, Target, is_same_name};
use crate::frame::{Expansion, ModelFrame, Term};
use crate::survival::MaxCombo;

pub(super) const TREATMENT: &str = "treatment";

/// What `no_effect` tests.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Tested {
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
    pub tested: Tested,
    /// What is tested, in words.
    pub subject: String,
    pub null: f64,
    pub alternative: Alternative,
}

impl Hypothesis {
    /// The estimate of `no_effect`.
    pub fn test(
        &self,
        frame: &ModelFrame,
        answer: &Answer,
        fitted: &Fitted,
    ) -> Result<Estimate, Failure> {
        let found =
            |statistic, p_value| Estimate::new(NO_EFFECT.name, statistic).with_p_value(p_value);
        let none = |reason: &str| Estimate::unavailable(NO_EFFECT.name, reason);
        let position = |target: Target| {
            let is_it = |estimand: &Estimand| match (&estimand.target, &target) {
                (Target::Term(own), Target::Term(name)) => is_same_name(own, name),
                (own, _) => *own == target,
            };
            answer.estimands.iter().position(is_it).map(|at| at..at + 1)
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
        let estimates = &answer.estimates[columns.clone()];
        let flag = estimates.iter().find_map(|estimate| estimate.flag.clone());
        let test = if let [estimate] = estimates {
            let (estimand, se) = (
                &answer.estimands[columns.start],
                estimate.se.unwrap_or(f64::NAN),
            );
            let distance = estimate.estimate - self.null;
            let p_value = wald_p_value(self.alternative, estimand, distance, se);
            p_value.map(|p_value| Estimate {
                information: vec![1.0 / (se * se)],
                ..found(z(estimand, distance, se), p_value)
            })
        } else if self.alternative != Alternative::TwoSided || self.null != 0.0 {
            return Ok(none(
                "a term with several columns has no side or null value; name one of them as `test`",
            ));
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

/// The p-value of that z, if it has one on the side of `alternative`.
pub(super) fn wald_p_value(
    alternative: Alternative,
    estimand: &Estimand,
    distance: f64,
    se: f64,
) -> Option<f64> {
    let has_side = estimand.benefit().is_some() || !alternative.needs_direction();
    let p_value = alternative.p_value(z(estimand, distance, se));
    (has_side && !p_value.is_nan()).then_some(p_value)
}

/// The term called `test` or, without that, the treatment if no other term uses it.
pub(super) fn tested_term(
    test: Option<String>,
    terms: &[Term],
) -> Result<Option<Tested>, OptionError> {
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
                format!("names `{name}`, which is no term; {hint}"),
            ))
        }
    }
}
