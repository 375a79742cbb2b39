//! The concordance of a risk score with the outcome: Harrell's C, or Uno's.

use survlab_core::options::{Kind, Options};
use survlab_core::sample::{Purpose, TrialSample};
use survlab_core::{Failure, options};

use super::method::from_options;
use super::{Estimator, Fitted, Form, Method, Quantity, Question, Scale, Variance};
use crate::frame::{Response, Role};
use crate::survival::{CIndexOptions, PairWeighting, c_index};

/// The chance that, of two subjects, the one who has the event first has the higher score.
const C_INDEX: Quantity = Quantity {
    name: "c_index",
    label: "concordance",
    scale: Scale::Probability,
    benefit: None,
};

pub(super) const METHOD: Method = Method {
    name: "concordance",
    version: 1,
    title: "Concordance",
    about: "Harrell's or Uno's C: how often the subject with the higher `score` has the event first.",
    response: Response::RiskSets,
    form: Form::Summary,
    extra_roles: &[Role::Score, Role::Entry, Role::Strata, Role::Weights],
    abilities: &[],
    variance: Variance::Robust,
    quantities: &[C_INDEX],
    options: ConcordanceOptions::keys,
    prepare: from_options::<ConcordanceOptions>,
};

options! {
    /// The options of `concordance`.
    ConcordanceOptions {
        /// How comparable pairs are weighted: equally, for Harrell's C, or by the inverse probability of
        /// censoring, for Uno's C.
        weighting: PairWeighting = PairWeighting::Harrell,
        /// The time up to which events count. By default Harrell's C uses all events, and Uno's C uses
        /// those up to the design's horizon.
        horizon: Option<f64> = None => Kind::POSITIVE,
    }
}

impl Estimator for ConcordanceOptions {
    fn fit(&self, sample: &TrialSample, question: &Question<'_>) -> Result<Fitted, Failure> {
        let scores = sample.auxiliary(Purpose::Compared);
        let scores = scores.ok_or(Failure::new("the concordance needs a `score`"))?;
        let of_design = Some(question.horizon).filter(|horizon| horizon.is_finite());
        let options = CIndexOptions {
            weighting: self.weighting,
            horizon: (self.horizon).or(of_design.filter(|_| self.weighting == PairWeighting::Uno)),
        };
        let found = c_index(sample, &scores.columns()[0], options)?;
        Ok(Fitted::of_statistics([found], sample))
    }
}
