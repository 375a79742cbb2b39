//! Warnings that an analysis relies on its models more than on observation, or that an assumption
//! fails.

use survlab_core::sample::Outcomes;
use survlab_core::{Covariates, Failure, normal, tails};

use super::censoring::LEAST_FOLLOW_UP;
use super::chain::{Chain, LEAST_PROPENSITY};
use super::labelling::Population;
use super::options::{CensoringModel, Propensity};
use crate::missingness::Hotelling;
use crate::resample::Resampled;
use crate::survival::{Cox, CoxOptions};

/// An analysis with fewer events than this for each coefficient of the rule gets a warning.
const FEWEST_EVENTS: usize = 10;
/// An assumption is questioned below this p-value, which a true one rarely reaches.
const STRONG_EVIDENCE: f64 = 0.001;

/// A warning about an analysis. Each variant's message says what it means.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Doubt {
    #[error(
        "the published protocol stops before it converges, and its rule depends on the units of time and of the covariates; it is for regenerating published tables, not for advising patients"
    )]
    Protocol,
    /// `treated_share` is given where that is the evidence, and not the covariates.
    #[error("the data contradict a propensity of {stated}: {} (p < {STRONG_EVIDENCE}). The rule \
             may only reproduce past treatment decisions",
        treated_share.map_or("the covariates differ between the arms".into(), |it| format!("{:.0}% were treated", 100.0 * it)))]
    ContradictedPropensity {
        stated: f64,
        treated_share: Option<f64>,
    },
    #[error(
        "the propensity is within {LEAST_PROPENSITY} of 0 or 1 for {rows} of the rows: for such patients the rule and its value rest on the models, not on a comparison"
    )]
    ExtremePropensity { rows: usize },
    #[error("censoring depends on {} (p < {STRONG_EVIDENCE}), but one Kaplan–Meier curve models it \
             for everyone, so the rule may be biased", predictors.join(", "))]
    DependentCensoring { predictors: Vec<String> },
    #[error(
        "{events} events before the horizon are few for {coefficients} coefficients; intervals and \
         tests may be inaccurate"
    )]
    FewEvents { events: usize, coefficients: usize },
    #[error("{:.0}% of the patients cannot be followed to the horizon (their chance of it is below {LEAST_FOLLOW_UP}): their later survival is taken from patients with longer follow-up, which an earlier horizon would avoid", 100.0 * share)]
    ShortFollowUp { share: f64 },
    #[error("no one in the {} arm is under follow-up at the horizon; consider an earlier one", if *treated { "treated" } else { "control" })]
    ArmEnds { treated: bool },
    #[error("the {} arm has no event before the horizon, so its value is the horizon and its interval means nothing", if *treated { "treated" } else { "control" })]
    ArmWithoutEvents { treated: bool },
    #[error("the outcome model leaves out {}: a group has no events, or no patients in one arm", terms.join(", "))]
    DroppedTerms { terms: Vec<String> },
    #[error("the coefficient of `{term}` {reason}")]
    Unsound { term: String, reason: &'static str },
    #[error("{} of {} resamples had no fit; merge rare categories", .0.failed, .0.asked)]
    Unstable(Resampled),
    #[error(
        "some kinds of patient are always or never labelled: for those never labelled, the value rests on the outcome model alone"
    )]
    SeparatedLabels,
    #[error(
        "the labelling weights are so uneven that {labelled} labelled rows count as {effective:.0} in the value"
    )]
    UnevenLabels { labelled: usize, effective: f64 },
    #[error("with arm {} as control and arm {} as treated, {doubt}", arms[0], arms[1])]
    InPair { arms: [u8; 2], doubt: Box<Doubt> },
    #[error("the rule has no value, since {0}")]
    NoValue(Failure),
}

/// Doubts about the propensity, follow-up and the working models.
pub(super) fn of_chain(chain: &Chain) -> Vec<Doubt> {
    let mut doubts = Vec::from_iter(contradicted_propensity(chain));
    let (outcomes, horizon) = (chain.sample.outcomes(), chain.horizon.time());
    let counts = |&row: &usize| outcomes.event()[row] && outcomes.time()[row] < horizon;
    let (events, coefficients) = (
        (0..outcomes.rows()).filter(counts).count(),
        chain.design.width(),
    );
    if events < FEWEST_EVENTS * coefficients {
        doubts.push(Doubt::FewEvents {
            events,
            coefficients,
        });
    }
    let extreme = |e: &&f64| e.min(1.0 - **e) < LEAST_PROPENSITY;
    if let rows @ 1.. = chain.propensity.iter().filter(extreme).count() {
        doubts.push(Doubt::ExtremePropensity { rows });
    }
    doubts.extend(
        chain
            .extrapolated_share()
            .map(|share| Doubt::ShortFollowUp { share }),
    );
    for treated in [false, true] {
        let mut rows = outcomes.time().iter().zip(chain.treatment());
        if !rows.any(|(&time, &received)| received == treated && time >= horizon) {
            doubts.push(Doubt::ArmEnds { treated });
        }
        if !(0..outcomes.rows()).any(|row| counts(&row) && chain.treatment()[row] == treated) {
            doubts.push(Doubt::ArmWithoutEvents { treated });
        }
    }
    let dropped = chain
        .augmented()
        .map(|it| it.outcome.predictor.dropped.clone());
    if let Some(terms) = dropped.ok().filter(|terms| !terms.is_empty()) {
        doubts.push(Doubt::DroppedTerms { terms });
    }
    doubts
}

fn contradicted_propensity(chain: &Chain) -> Option<Doubt> {
    let Propensity::Known(stated) = chain.options.propensity else {
        return None;
    };
    let rows = chain.sample.labelled();
    let (treated, controls): (Vec<usize>, Vec<usize>) =
        (0..rows).partition(|&row| chain.treatment()[row]);
    let by_arm = chain
        .terms()
        .covariates
        .select(&[&treated[..], &controls].concat());
    let differ =
        Hotelling::test(&by_arm, treated.len()).is_ok_and(|it| it.p_value < STRONG_EVIDENCE);
    let share = treated.len() as f64 / rows as f64;
    let z = (share - stated) / (stated * (1.0 - stated) / rows as f64).sqrt();
    let treated_share = (!differ).then_some(share);
    (differ || normal::two_sided_p(z) < STRONG_EVIDENCE).then_some(Doubt::ContradictedPropensity {
        stated,
        treated_share,
    })
}

/// Whether the arm or a covariate predicts censoring before the horizon, by the likelihood
/// ratio of a Cox model in it alone.
pub(super) fn dependent_censoring(chain: &Chain) -> Option<Doubt> {
    if chain.models.censoring != CensoringModel::KaplanMeier {
        return None;
    }
    let outcomes = chain.sample.outcomes();
    let rows = outcomes.time().iter().zip(outcomes.event());
    let censored = rows.map(|(&time, event)| !event && time < chain.horizon.time());
    let censorings = Outcomes::new(outcomes.time().to_vec(), censored.collect()).ok()?;
    let predicts = |values: Vec<f64>| {
        let alone = Covariates::new(values.len()).with("", values);
        Cox::fit(&censorings, &alone, CoxOptions::default()).is_ok_and(|fit| {
            tails::chi_squared(2.0 * (fit.log_likelihood - fit.null_log_likelihood), 1)
                < STRONG_EVIDENCE
        })
    };
    let measured = chain
        .sample
        .covariates_and_confounders()
        .head(outcomes.rows());
    let covariates = measured
        .iter()
        .filter(|(_, values)| predicts(values.to_vec()));
    let mut predictors: Vec<String> = covariates.map(|(name, _)| format!("`{name}`")).collect();
    if predicts(chain.treatment().iter().map(|&a| f64::from(a)).collect()) {
        predictors.push("the arm".into());
    }
    (!predictors.is_empty()).then_some(Doubt::DependentCensoring { predictors })
}

/// Doubts about the labelling weights.
pub(super) fn of_population(population: &Population) -> Option<Doubt> {
    let (effective, labelled) = (population.effective_rows(), population.weights.len());
    match population.separated {
        true => Some(Doubt::SeparatedLabels),
        false => (effective < labelled as f64 / 4.0).then_some(Doubt::UnevenLabels {
            labelled,
            effective,
        }),
    }
}
