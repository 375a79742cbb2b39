//! Warnings of data on which an analysis leans on its models more than on observation.

use super::chain::{Chain, LEAST_PROPENSITY};
use super::labelling::Population;

/// The events for each coefficient of the rule below which a warning is given.
const FEWEST_EVENTS: usize = 10;

/// Warnings about overlap, follow-up and the outcome model.
pub(super) fn of_chain(chain: &Chain) -> Vec<String> {
    let mut warnings = Vec::new();
    let outcomes = &chain.sample.outcomes;
    let counts = |&row: &usize| outcomes.event[row] && outcomes.time[row] < chain.horizon;
    let events = (0..outcomes.rows()).filter(counts).count();
    let coefficients = chain.design.width();
    if events < FEWEST_EVENTS * coefficients {
        warnings.push(format!(
            "{events} events before the horizon are few for {coefficients} coefficients; \
             intervals and tests are rough"
        ));
    }
    let extreme = |e: &&f64| e.min(1.0 - **e) < LEAST_PROPENSITY;
    if let count @ 1.. = chain.propensity.iter().filter(extreme).count() {
        warnings.push(format!(
            "the propensity is within {LEAST_PROPENSITY} of 0 or 1 for {count} of the labelled rows: \
             for such patients the rule and its value rest on the models, not on a comparison"
        ));
    }
    for (treated, arm) in [(false, "control"), (true, "treated")] {
        let mut rows = outcomes.time.iter().zip(chain.treatment());
        if !rows.any(|(&time, &received)| received == treated && time >= chain.horizon) {
            warnings.push(format!(
                "no one in the {arm} arm is under follow-up at the horizon; consider an earlier one"
            ));
        }
    }
    if let Ok(augmented) = chain.augmented()
        && let dropped @ [_, ..] = &augmented.outcome.predictor.dropped[..]
    {
        warnings.push(format!(
            "the outcome model leaves out {}: a group has no events, or no patients in one arm",
            dropped.join(", ")
        ));
    }
    warnings
}

/// Warnings about the labelling weights.
pub(super) fn of_population(population: &Population) -> Option<String> {
    let (effective, labelled) = (population.effective_rows(), population.weights.len());
    if population.separated {
        let message = "some kinds of patient are always or never labelled: \
                       for those never labelled, the value rests on the outcome model alone";
        return Some(message.to_owned());
    }
    (effective < labelled as f64 / 4.0).then(|| {
        format!(
            "the labelling weights are so uneven that {labelled} labelled rows count as \
             {effective:.0} in the value"
        )
    })
}
