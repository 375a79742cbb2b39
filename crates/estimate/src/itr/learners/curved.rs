//! A rule whose boundary may curve: the outcome model's contrast, corrected with doubly robust
//! scores.
//!
//! The contrast is the more precise, and the doubly robust scores are right where the model is
//! wrong. So the logistic regression of their signs has the contrast for its first term, and
//! any other only as far as the scores contradict it.

use survlab_core::Failure;

use crate::additive::{Penalty, Rows, Terms};
use crate::itr::chain::{Chain, Score};
use crate::itr::learner::{Learned, LearnerEntry};
use crate::{logistic, vector};

pub(super) const NAME: &str = "dr-additive";

pub(super) fn entries() -> Vec<LearnerEntry> {
    let about = "A treatment rule with a non-linear boundary: penalised splines and interactions, \
                 fitted to doubly robust scores.";
    vec![LearnerEntry {
        with_tests: true,
        ..LearnerEntry::new(NAME, 3, about, &[], |_| {
            Ok(Box::new(|chain, _, _| learn(chain)))
        })
    }]
}

fn learn(chain: &Chain) -> Result<Learned, Failure> {
    let scores = chain.scores(Score::DoublyRobust)?;
    let contrast = chain.contrast()?;
    let mut first = contrast.at(&chain.covariates);
    let size = (vector::dot(&first, &first) / first.len() as f64).sqrt();
    let size = size.max(f64::MIN_POSITIVE);
    first.iter_mut().for_each(|value| *value /= size);

    // Weights that add up to their effective number make the evidence that of a likelihood.
    let unit = scores.iter().map(|score| score.abs()).sum::<f64>() / vector::dot(&scores, &scores);
    let weights = Vec::from_iter(scores.iter().map(|score| unit * score));
    let mut likelihood = Rows::new(scores.len(), |index, curvatures| {
        logistic::evaluate(&weights, index, curvatures)
    });
    // A term that contradicts the outcome model must pass Schwarz's criterion (BIC).
    let price = Penalty::Learned(libm::log(scores.len() as f64));
    let (basis, penalties) = (chain.rule_basis(), [price; 3]);
    let terms = Terms::default().with(&first);
    let theta = terms
        .with_basis(basis, None, penalties)
        .fit(&mut likelihood)
        .theta;
    Ok(basis
        .function(&theta[1..])
        .plus(theta[0] / size, &contrast)
        .into())
}
