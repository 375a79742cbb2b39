//! Fine and Gray's model of the subdistribution hazard. On the (entry, time] rows of recurrent events,
//! with death as the competing event, it is Ghosh and Lin's model of their mean number.

use survlab_core::sample::{Cause, TrialSample};
use survlab_core::{Direction, Failure};

use super::{Ability, Estimator, Fitted, Form, Method, Quantity, Question, Scale, Variance};
use crate::frame::{Response, Role};
use crate::survival::Cox;

/// The logarithm of a ratio of subdistribution hazards, or of mean numbers of recurrent events.
pub const LOG_SUBHAZARD_RATIO: Quantity = Quantity {
    name: "log_shr",
    label: "subdistribution hazard ratio",
    scale: Scale::LogRatio,
    benefit: Some(Direction::Lower),
};

pub(super) const METHOD: Method = Method {
    name: "fine-gray",
    version: 1,
    title: "Fine–Gray model",
    about: "Fine and Gray's model of one cause's cumulative incidence; for recurrent events, Ghosh and Lin's.",
    response: Response::Causes,
    form: Form::Regression,
    extra_roles: &[Role::Entry, Role::Strata, Role::Weights],
    abilities: &[Ability::CensoringWeights],
    variance: Variance::Robust,
    quantities: &[LOG_SUBHAZARD_RATIO],
    options: || &[],
    prepare: |_| Ok(Box::new(FineGray)),
};

struct FineGray;

impl Estimator for FineGray {
    fn fit(&self, sample: &TrialSample, question: &Question<'_>) -> Result<Fitted, Failure> {
        let competes = sample
            .causes()
            .is_some_and(|causes| causes.contains(&Cause::Competing));
        Ok(Fitted {
            warning: (!competes)
                .then(|| "no row has a competing event, so the model is Cox's".into()),
            ..Fitted::of_cox(Cox::subdistribution(sample)?, sample, question, true)?
        })
    }
}
