//! The learners that compute a score for each row, and then search for the rule that the scores
//! favour.

use survlab_core::options::{Given, OptionError, Options};
use survlab_core::{choice, options};

use crate::itr::chain::Score;
use crate::itr::converged::{ConvergedOptions, SmoothedSearch};
use crate::itr::folds::Folds;
use crate::itr::imputed::{self, ImputationOptions};
use crate::itr::kernel::KernelOptions;
use crate::itr::learner::{Learned, Learner, LearnerEntry, Resampling};
use crate::itr::options::{Labelling, Models};
use crate::itr::scores::Scores;
use crate::itr::smoothed_value::Smoothing;
use crate::itr::{global, hinge, logistic_rule};

/// The number of folds for choosing the penalty of the hinge loss.
const TUNING_FOLDS: usize = 5;

choice! {
    /// How scores become a rule.
    Search {
        /// Weighted logistic regression of the scores' signs, refitted near the boundary.
        LocalLogistic = "local-logistic",
        /// Weighted logistic regression of the scores' signs, with no local refits and no allowance
        /// for outliers.
        Logistic = "logistic",
        /// The weighted hinge loss, with a cross-validated ridge penalty.
        Hinge = "hinge",
        /// Ascent of the kernel-smoothed value.
        Smoothed = "smoothed",
        /// Global search of the unsmoothed value.
        Global = "global",
    }
}

options! {
    /// The options that replace a learner's own score and search.
    Parts {
        /// The estimate of each patient's treatment effect. If unset, it is "doubly-robust" for
        /// dr-logistic and dr-smoothed, "pseudo-outcome" for owl, and "ipw" for sup and ss.
        score: Option<Score> = None,
        /// How the scores become a rule. If unset, it is "local-logistic" for dr-logistic, "hinge"
        /// for owl, and "smoothed" for dr-smoothed, sup and ss. "logistic" omits the local refits,
        /// and "global" maximises the unsmoothed value, with no intervals.
        search: Option<Search> = None,
    }
}

/// Whether a learner is one of the two of Li et al. Both resample by perturbation, and `Ss`
/// imputes.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    Plain,
    Sup,
    Ss,
}

pub(super) fn entries() -> Vec<LearnerEntry> {
    use {Score::*, Search::*, Style::*};
    let smoothed = [Parts::keys(), ConvergedOptions::keys(), Smoothing::keys()];
    vec![
        LearnerEntry {
            with_tests: true,
            ..LearnerEntry::new(
                "dr-logistic",
                5,
                "A linear treatment rule from local logistic regression on doubly robust scores, \
                 with the tests of no effect and of no heterogeneity.",
                &[Parts::keys()],
                |given| build(given, DoublyRobust, LocalLogistic, Plain),
            )
        },
        LearnerEntry::new(
            "dr-smoothed",
            5,
            "The linear treatment rule that maximises the smoothed value of doubly robust scores.",
            &smoothed,
            |given| build(given, DoublyRobust, Smoothed, Plain),
        ),
        LearnerEntry::new(
            "owl",
            5,
            "Outcome weighted learning with a doubly robust pseudo-outcome (Zhao et al., 2015).",
            &[Parts::keys()],
            |given| build(given, PseudoOutcome, Hinge, Plain),
        ),
        LearnerEntry {
            models: Models::CLASSICAL,
            ..LearnerEntry::new(
                "sup",
                4,
                "The supervised smoothed value search of Li et al., run to convergence.",
                &smoothed,
                |given| build(given, InverseWeighted, Smoothed, Sup),
            )
        },
        LearnerEntry {
            uses_unlabelled: true,
            imputes: true,
            models: Models::CLASSICAL,
            ..LearnerEntry::new(
                "ss",
                4,
                "The semi-supervised smoothed value search of Li et al., run to convergence.",
                &[
                    &smoothed.concat(),
                    KernelOptions::keys(),
                    ImputationOptions::keys(),
                ],
                |given| build(given, InverseWeighted, Smoothed, Ss),
            )
        },
    ]
}

fn build(
    given: &Given,
    score: Score,
    search: Search,
    style: Style,
) -> Result<Learner, OptionError> {
    let parts = Parts::read(given)?;
    let (score, search) = (parts.score.unwrap_or(score), parts.search.unwrap_or(search));
    if style == Style::Ss && !matches!(search, Search::Smoothed | Search::Global) {
        return Err(OptionError::new(
            "search",
            "of ss must be smoothed or global",
        ));
    }
    let (converged, smoothing) = (ConvergedOptions::read(given)?, Smoothing::read(given)?);
    let imputer = (KernelOptions::read(given)?, ImputationOptions::read(given)?);
    Ok(Box::new(move |chain, resamples, key| {
        let (design, scores) = (&chain.design, chain.scores(score)?);
        let smoothed = SmoothedSearch {
            chain,
            options: &converged,
            smoothing: &smoothing,
            perturbations: if style == Style::Plain { 0 } else { resamples },
            key,
        };
        if style == Style::Ss && chain.options.labelling != Some(Labelling::LabelledOnly) {
            return imputed::fit(&smoothed, search == Search::Global, scores, &imputer);
        }
        match search {
            Search::LocalLogistic => logistic_rule::fit(chain, &scores, true),
            Search::Logistic => logistic_rule::fit(chain, &scores, false),
            Search::Smoothed => smoothed.supervised(&Scores::new(scores)),
            Search::Hinge => {
                let folds = Folds::new(chain.sample, TUNING_FOLDS, key.child("tuning"));
                Ok(design
                    .in_own_units(&hinge::tuned(design, &scores, &folds)?)
                    .into())
            }
            Search::Global => {
                let start = design.least_squares(&scores, &design.columns()[0])?;
                let theta =
                    global::maximise(design, &scores, &start, &mut key.child("search").stream());
                Ok(Learned {
                    resampling: Resampling::Invalid,
                    ..design.in_own_units(&theta).into()
                })
            }
        }
    }))
}
