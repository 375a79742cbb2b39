//! The few plots that a report has unless its layout chooses, led by the one that answers the
//! study's question.

use std::cmp::Reverse;

use survlab_core::summary::{Measure, View};

use super::Results;
use super::curves::Curves;
use super::kind::{Kind, Subject};

/// With more scenarios than this, a plot with a row for each estimand is too large to be usual.
const MOST_SCENARIOS_BY_ESTIMAND: usize = 6;

/// The usual plots for the `estimands` that a report shows, most important first. Some may prove
/// to have nothing to draw.
pub(super) fn plots(estimands: &[Results]) -> Vec<Subject> {
    let Some(study) = estimands.first().map(|results| results.index.study) else {
        return Vec::new();
    };
    if study.solved.is_some() {
        return vec![Subject::Solved, Subject::Bounds];
    }
    let with_measures = estimands.iter();
    let with_measures = with_measures.filter(|own| !own.tabulated(View::Own).is_empty());
    let mut ranked = Vec::from_iter(with_measures);
    ranked.sort_by_cached_key(|results| Reverse(importance(results)));

    let (mut plots, mut questions) = (Vec::new(), Vec::new());
    for results in ranked {
        let question = Question::of(results);
        // Unless the layout names them, a rule's coefficients and tests are a detail.
        let is_detail = questions.contains(&Question::Rule) && study.layout.estimands.is_empty();
        let adds_little = match question {
            Question::Estimate => !has_truth(results),
            Question::Test => results.all().count() == 1,
            Question::Rule | Question::Prediction => false,
        };
        if plots.is_empty() || !(questions.contains(&question) || is_detail || adds_little) {
            questions.push(question);
            plots.extend(question.plots(results, estimands));
        }
    }
    plots.push(Subject::Bounds);
    plots
}

/// What a study can ask about an estimand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Question {
    /// How good a treatment rule's decisions are.
    Rule,
    /// How good a model's predictions are.
    Prediction,
    /// How often a test rejects.
    Test,
    /// How accurate the estimates and their intervals are.
    Estimate,
}

impl Question {
    fn of(results: &Results) -> Self {
        use Measure::{Pcd, PcdFresh, Power, PowerAnswered, Regret};
        let measures = results.tabulated(View::Own);
        match measures[0] {
            Pcd | PcdFresh | Regret => Self::Rule,
            score if score.is_score() => Self::Prediction,
            Power | PowerAnswered => Self::Test,
            _ if results.is_test() && measures.contains(&Power) => Self::Test,
            _ => Self::Estimate,
        }
    }

    /// The plots that answer this question about `results`, which is one of the shown `estimands`.
    fn plots(self, results: &Results, estimands: &[Results]) -> Vec<Subject> {
        use Measure::*;
        let measures = results.tabulated(View::Own);
        let first_of = |wanted: &[Measure]| wanted.iter().copied().find(|m| measures.contains(m));
        let plot = |kind| Subject::Estimand(results.estimand, kind);
        let across = |measure| plot(Kind::Measure(View::Own, measure));
        // One method in one scenario has one value of each measure, which is no picture.
        let is_single = results.all().count() == 1;
        match self {
            Self::Rule | Self::Prediction if is_single => vec![plot(Kind::Distribution)],
            Self::Rule | Self::Prediction => {
                let second = first_of(&[Regret, Brier, CalibrationSlope]);
                [measures[0]]
                    .into_iter()
                    .chain(second)
                    .map(across)
                    .collect()
            }
            Self::Test if is_single && is_sequential(results) => vec![Subject::Stopping],
            Self::Test => vec![across(first_of(&[Power]).unwrap_or(measures[0]))],
            Self::Estimate => {
                let has_coverage = |own: &&Results| own.tabulated(View::Own).contains(&Coverage);
                let fits_rows = estimands.iter().filter(has_coverage).count() > 1
                    && results.scenarios.len() <= MOST_SCENARIOS_BY_ESTIMAND
                    && Curves::of(results).is_none();
                let mut plots = vec![plot(Kind::OverTime)];
                if is_single {
                    plots.push(plot(Kind::Distribution));
                } else {
                    let centre = first_of(&[Bias, RelativeBias, MedianBias]);
                    let first = Some(measures[0]).filter(|&first| first != Coverage);
                    plots.extend(centre.or(first).map(across));
                    plots.extend(first_of(&[Mse, Rmse, Sd]).map(across));
                }
                plots.extend(match first_of(&[Coverage]) {
                    _ if fits_rows => Some(Subject::ByEstimand(Coverage)),
                    Some(_) if is_single => Some(plot(Kind::Zip)),
                    coverage => coverage.map(across),
                });
                plots
            }
        }
    }
}

fn has_truth(results: &Results) -> bool {
    results.all().any(|own| own.figure(Measure::Bias).is_some())
}

/// Whether a trial's bounds decide the test.
fn is_sequential(results: &Results) -> bool {
    results.all().any(|result| result.is_decided_by_bounds)
}

/// How much an estimand matters to a reader; of equals, the first in the tables matters most. A
/// treatment rule and a trial's decision come first. Next are the estimands whose estimates can be
/// judged, and then, unless the layout orders them, those on which most methods can be compared.
fn importance(results: &Results) -> (bool, bool, usize) {
    let question = Question::of(results);
    let is_ordered = !results.index.study.layout.estimands.is_empty();
    (
        question == Question::Rule || is_sequential(results),
        question != Question::Estimate || has_truth(results),
        if is_ordered { 0 } else { results.methods.len() },
    )
}
