//! The likelihood-ratio test of some columns of any regression that has a likelihood.

use std::ops::Range;

use survlab_core::sample::TrialSample;
use survlab_core::{Failure, tails};

use super::{Estimand, Estimator, Fitted, JointTest, Question, Target};

/// The test of the regressors at `columns`, against the fit of the others. `fitted` is the answer
/// of `estimator` to `question`.
pub(super) fn test(
    estimator: &dyn Estimator,
    (sample, question): (&TrialSample, &Question<'_>),
    fitted: &Fitted,
    columns: Range<usize>,
) -> Result<JointTest, Failure> {
    let no_likelihood = || {
        Failure::new(
            "a likelihood-ratio test needs independent subjects without weights; use Wald's",
        )
    };
    let whole = fitted.log_likelihood.ok_or_else(no_likelihood)?;
    let names = sample.regressors().names();
    let kept = (0..names.len()).filter(|column| !columns.contains(column));
    let is_kept = |estimand: &&Estimand| match &estimand.target {
        Target::Term(name) => !names[columns.clone()].contains(name),
        _ => !estimand.quantity.is_of_a_curve(),
    };
    let question = Question {
        estimands: &Vec::from_iter(question.estimands.iter().filter(is_kept).cloned()),
        is_resample: true,
        ..*question
    };
    let rest = sample
        .clone()
        .with_regressors(sample.regressors().keep(kept))?;
    let rest = estimator.fit(&rest, &question)?;
    let statistic = 2.0 * (whole - rest.log_likelihood.ok_or_else(no_likelihood)?).max(0.0);
    match (columns.len() + rest.aliased).saturating_sub(fitted.aliased) {
        0 => Err(Failure::new(
            "the tested term is constant, or collinear with the others",
        )),
        freedom => Ok(JointTest {
            p_value: tails::chi_squared(statistic, freedom),
            statistic,
            freedom,
        }),
    }
}
