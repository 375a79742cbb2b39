//! What each analysis finds when the outcomes are permuted among the patients, so that treatment
//! has no effect.

use rand::seq::SliceRandom;
use rayon::prelude::*;
use survlab_core::sample::ItrSample;
use survlab_core::{StreamKey, stats};
use survlab_estimate::itr::{ItrOptions, Rule, analyse, fit_rule};
use survlab_report::Format;

/// How often each analysis finds something in shuffled outcomes.
#[derive(Debug, serde::Serialize)]
pub struct Shuffles {
    count: usize,
    /// Shuffles in which either analysis gave no answer; the other figures leave them out.
    failed: usize,
    /// Shuffles in which the default analysis rejects no effect at the 5% level.
    rejected_no_effect: usize,
    rejected_no_heterogeneity: usize,
    /// The median share of patients whom the paper's rule advises as it does with real outcomes.
    median_agreement: f64,
}

impl Shuffles {
    /// Repeats both analyses on permuted outcomes. `rule` is what the options `papers` give on the
    /// real outcomes.
    pub(super) fn run(
        sample: &ItrSample,
        papers: &ItrOptions,
        rule: &Rule,
        count: usize,
        key: StreamKey,
    ) -> Self {
        let [papers, default] = [papers.clone(), ItrOptions::default()].map(|options| ItrOptions {
            folds: 0,
            resamples: 0,
            ..options
        });
        let real = rule.decide(sample.covariates());
        let once = |index: usize| {
            let key = key.child("shuffle").index(index as u64);
            let mut order: Vec<usize> = (0..sample.labelled()).collect();
            order.shuffle(&mut key.stream());
            let (treatment, covariates) =
                (sample.treatment().to_vec(), sample.covariates().clone());
            let shuffled =
                ItrSample::new(sample.outcomes().select(&order), treatment, covariates).ok()?;
            let advice = fit_rule(&shuffled, &papers, key)
                .ok()?
                .rule
                .decide(sample.covariates());
            let agreed = advice.iter().zip(&real).filter(|(a, b)| a == b).count();
            let ours = analyse(&shuffled, &default, key).ok()?;
            let p_values = [ours.no_effect.p_value?, ours.no_heterogeneity.p_value?];
            Some((agreed as f64 / real.len() as f64, p_values))
        };
        let (mut agreements, p_values): (Vec<f64>, Vec<[f64; 2]>) =
            (0..count).into_par_iter().filter_map(once).unzip();
        let rejected = |test: usize| p_values.iter().filter(|p| p[test] < 0.05).count();
        Self {
            count,
            failed: count - p_values.len(),
            rejected_no_effect: rejected(0),
            rejected_no_heterogeneity: rejected(1),
            median_agreement: stats::quantile(&mut agreements, 0.5),
        }
    }

    pub(super) fn sentences(&self) -> String {
        format!(
            "With the outcomes shuffled among the labelled patients {} times, the paper's \
             supervised rule gives the same advice as with the real outcomes to a median of {} of \
             patients. At the 5% level the default analysis rejects no effect in {} shuffles and \
             no heterogeneity in {}; {} had no fit.",
            self.count,
            Format::Percent(1).show(self.median_agreement),
            self.rejected_no_effect,
            self.rejected_no_heterogeneity,
            self.failed
        )
    }
}
