//! Propensity weights as a wrapper: it weights any method, and its standard errors allow for the
//! logistic regression that the weights come from.

use survlab_core::sample::{Purpose, TrialSample};
use survlab_core::stats::expit;
use survlab_core::vector::map;
use survlab_core::{Failure, choice};

use super::{Estimator, Fitted, Question};
use crate::linalg::Cholesky;
use crate::logistic::Logistic;
use crate::standardised::Standardised;
use crate::survival::{Influence, Scores};
use crate::vector::{dot, product, sum};

/// A warning is given if an arm's effective sample size, by Kish's formula, is below this share of its
/// size.
const LEAST_EFFECTIVE_SHARE: f64 = 0.2;

choice! {
    /// The population that propensity weights make both arms resemble. e is the propensity.
    #[derive(Default)]
    TargetPopulation {
        /// Everyone: the treated have the weight 1/e, and the controls 1/(1 − e).
        #[default]
        Everyone = "ate",
        /// The treated: they have the weight 1, and the controls e/(1 − e).
        Treated = "att",
        /// The overlap population, who might get either arm: the treated have the weight 1 − e, and the
        /// controls e.
        Overlap = "overlap",
    }
}

impl TargetPopulation {
    /// The weight at these `log_odds` of treatment, and the derivative of its logarithm in them.
    fn weight(self, is_treated: bool, log_odds: f64) -> (f64, f64) {
        let sign = if is_treated { -1.0 } else { 1.0 };
        let (own, other) = (expit(-sign * log_odds), expit(sign * log_odds));
        let (weight, slope) = match self {
            Self::Everyone => (1.0 / own, sign * other),
            Self::Treated if is_treated => (1.0, 0.0),
            Self::Treated => (other / own, 1.0),
            Self::Overlap => (other, sign * own),
        };
        (weight.max(f64::MIN_POSITIVE), slope)
    }
}

/// A logistic regression of the treatment on each subject's first row, and the weights that it gives.
pub(super) struct Propensity {
    /// Each row's weight.
    pub weights: Vec<f64>,
    /// The first row of each subject, and the number of each row's subject.
    firsts: Vec<usize>,
    subject: Vec<usize>,
    design: Standardised,
    information: Option<Cholesky>,
    /// For each subject, their arm less their propensity, and the slope of their log weight.
    residuals: Vec<f64>,
    slopes: Vec<f64>,
    warning: Option<String>,
}

impl Propensity {
    pub fn of(sample: &TrialSample, target: TargetPopulation) -> Result<Self, Failure> {
        let (Some(arms), Some(covariates)) =
            (sample.treatment(), sample.auxiliary(Purpose::Propensity))
        else {
            return Err(Failure::new(
                "propensity weights need two arms and their covariates",
            ));
        };
        let (firsts, subject) = subjects(sample);
        let is_treated = map(&firsts, |row| arms[row]);
        if (0..arms.len()).any(|row| arms[row] != is_treated[subject[row]]) {
            return Err(Failure::new(
                "propensity weights need each subject to stay in one arm",
            ));
        } else if !(is_treated.contains(&true) && is_treated.contains(&false)) {
            return Err(Failure::new("an arm has no subjects"));
        }
        let mut covariates = covariates.select(&firsts);
        let model = Logistic::fit(&covariates, &is_treated, None).or_else(|_| {
            // An aliased covariate changes no propensity.
            let kept = Standardised::new(&covariates).independent(&vec![1.0; firsts.len()]);
            covariates = covariates.keep(kept.iter().filter_map(|column| column.checked_sub(1)));
            Logistic::fit(&covariates, &is_treated, None)
        })?;
        let log_odds = model.index(&covariates);
        let subjects = || is_treated.iter().zip(&log_odds);
        let (weights, slopes): (Vec<f64>, Vec<f64>) = subjects()
            .map(|(&arm, &log_odds)| target.weight(arm, log_odds))
            .unzip();
        let residuals =
            Vec::from_iter(subjects().map(|(&arm, &log_odds)| f64::from(arm) - expit(log_odds)));
        if residuals.iter().all(|residual| residual.abs() < 1e-6) {
            return Err(Failure::new(
                "the covariates of the propensity determine the treatment",
            ));
        }
        let design = Standardised::new(&covariates);
        let curvatures = map(&residuals, |residual| {
            residual.abs() * (1.0 - residual.abs()) + 1e-9
        });
        let is_separated = !model.diverging.is_empty() && target != TargetPopulation::Overlap;
        Ok(Self {
            information: design.factor(&curvatures).ok(),
            warning: warning(&weights, &is_treated, is_separated),
            weights: map(&subject, |own| weights[own]),
            firsts,
            subject,
            design,
            residuals,
            slopes,
        })
    }

    /// Adds each subject's influence through the regression to their `influence` through their weight.
    fn allow_for_estimation(&self, influence: &mut Influence) {
        let mut totals = vec![0.0; self.firsts.len()];
        (self.subject.iter().zip(&influence.rows))
            .for_each(|(&subject, own)| totals[subject] += own);
        let mut direction = self.design.moments(&product(&totals, &self.slopes));
        match &self.information {
            Some(information) => information.solve(&mut direction),
            None => direction.fill(f64::NAN),
        }
        let through = product(&self.design.index(&direction), &self.residuals);
        (self.firsts.iter().zip(through)).for_each(|(&row, own)| influence.rows[row] += own);
    }
}

/// The earliest row of each subject, and the number of each row's subject.
fn subjects(sample: &TrialSample) -> (Vec<usize>, Vec<usize>) {
    let time = sample.outcomes().time();
    let Some(subjects) = sample.subjects() else {
        return ((0..time.len()).collect(), (0..time.len()).collect());
    };
    let first = |rows: &[usize]| {
        rows.iter()
            .copied()
            .min_by(|&a, &b| time[a].total_cmp(&time[b]))
    };
    (
        subjects.iter().filter_map(first).collect(),
        map(&subjects.labels(), |label| label as usize),
    )
}

/// Kish's effective number of the subjects who have these `weights`.
pub fn effective_size(weights: &[f64]) -> f64 {
    sum(weights) * sum(weights) / dot(weights, weights)
}

fn warning(weights: &[f64], is_treated: &[bool], is_separated: bool) -> Option<String> {
    let is_uneven = |arm: bool| {
        let own = weights
            .iter()
            .zip(is_treated)
            .filter(|(_, own)| **own == arm);
        let own = Vec::from_iter(own.map(|(weight, _)| *weight));
        effective_size(&own) < LEAST_EFFECTIVE_SHARE * own.len() as f64
    };
    let problem = match is_separated {
        true => "some covariate values occur in only one arm, which no weight makes up for",
        false if is_uneven(false) || is_uneven(true) => {
            "a few subjects have most of an arm's weight, so intervals may cover too seldom"
        }
        false => return None,
    };
    Some(format!("the arms overlap poorly: {problem}"))
}

/// A method whose rows are weighted by their propensity.
pub(super) struct PropensityWeighted(pub Box<dyn Estimator>, pub TargetPopulation);

impl Estimator for PropensityWeighted {
    fn fit(&self, sample: &TrialSample, question: &Question<'_>) -> Result<Fitted, Failure> {
        let propensity = Propensity::of(sample, self.1)?;
        let inner = Question {
            needs_influence: !question.is_resample,
            ..*question
        };
        let mut fitted = self.0.fit(
            &sample.clone().weighted(propensity.weights.clone())?,
            &inner,
        )?;
        if question.is_resample {
            return Ok(fitted);
        }
        (fitted.influence.iter_mut())
            .for_each(|influence| propensity.allow_for_estimation(influence));
        fitted.take_errors_from_influence(sample);
        if let Some(scores) = fitted.scores.take() {
            let influences = &fitted.influence[fitted.values.len()..];
            fitted.scores = Some(Scores::with_influences(scores.scores, influences, sample)?);
        }
        fitted.warning = propensity.warning.or(fitted.warning);
        Ok(fitted)
    }
}
