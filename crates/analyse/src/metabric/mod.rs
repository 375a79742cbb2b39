//! The data example of Li, Chen, Li and Zhou, from cBioPortal's export of METABRIC.

mod patients;
mod shuffles;
mod tables;

use serde::Serialize;
use survlab_core::options::Kind;
use survlab_core::{Estimate, StreamKey, stats};
use survlab_estimate::itr::{Analysis, ItrOptions, Labelling, Method, Propensity, analyse};
use survlab_estimate::missingness::{Comparison, JamshidianJalal};
use survlab_io::{DataTable, TableError};
use survlab_report::Format;

use crate::findings::{Draft, Findings, Request};
use crate::itr::patients::ItrPatients;
use crate::itr::{labels, page, plots, warnings};
pub use shuffles::Shuffles;

survlab_core::options! {
    /// The options of `survlab metabric`.
    MetabricOptions {
        /// The number of resamples for intervals; 0 for none.
        resamples: usize = 200 => Kind::RESAMPLES,
        /// The number of times to repeat both analyses with the outcomes permuted among the
        /// patients; 0 for none.
        shuffles: usize = 200 => Kind::Count(0, 65_535),
    }
}

/// The details of the supervised, semi-supervised and default analyses. The tests and the estimates
/// are from the default analysis.
#[derive(Debug, Serialize)]
#[allow(missing_docs)]
pub struct MetabricDetails {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shuffles: Option<Shuffles>,
    pub labelled_against_unlabelled: Option<Comparison>,
    pub p_no_effect: Option<f64>,
    pub p_no_heterogeneity: Option<f64>,
    pub sup: MetabricRule,
    pub ss: MetabricRule,
    pub default: MetabricRule,
}

/// One analysis's rule.
#[derive(Debug, Serialize)]
pub struct MetabricRule {
    /// The rule's coefficients, for the paper's coding of the covariates.
    pub coefficients: Vec<Estimate>,
    /// The number of patients whom the rule treats.
    pub recommended: u64,
}

/// Repeats the paper's analysis, beside the default one.
///
/// # Errors
/// If the table is not the whole clinical export, or its rows in use cannot support a rule.
pub fn fit(
    table: &DataTable,
    options: &MetabricOptions,
    request: &Request,
) -> Result<Findings<MetabricDetails>, TableError> {
    let (patients, key) = (patients::read(table, request)?, request.key);
    let sample = patients::coded_as_in_the_paper(&patients.sample);
    let default = ItrOptions {
        resamples: options.resamples,
        ..ItrOptions::default()
    };
    let papers = |name| ItrOptions {
        method: Method::named(name),
        propensity: Propensity::Known(0.5),
        labelling: Some(Labelling::Constant),
        folds: 0,
        ..default.clone()
    };
    let fit = |options: &ItrOptions| {
        analyse(&sample, options, key).map_err(|it| warnings::refusal(&patients, it))
    };
    let (sup, ss, ours) = (fit(&papers("sup"))?, fit(&papers("ss"))?, fit(&default)?);

    let mut draft = Draft::new("Radiotherapy in METABRIC", &patients.cohort, request);
    draft.rows(&patients.counts());
    draft.say(format!(
        "Labelled patients had neither chemotherapy nor hormone therapy. {} of them are \
         censored; the paper has 446 labelled patients, about 40% censored, and does not say \
         which controls it left out.",
        Format::Percent(0).show(sample.outcomes().censored_share())
    ));
    draft.plot("figure1.svg", || {
        plots::survival(&patients, ours.horizon.time())
    });
    draft.table(tables::under_the_papers_assumptions([&sup.fit, &ss.fit]));
    draft.table(tables::recommendations(
        &sample,
        [&sup.fit, &ss.fit, &ours.fit],
    ));
    draft.table(tables::treatment_by_surgery(&sample));
    draft.plot("overlap.svg", || {
        plots::overlap(&patients, &ours.propensity)
    });
    draft.table(tables::by_the_default_analysis(&ours.fit));
    draft.say(page::verdict(&ours.no_effect, &ours.no_heterogeneity));
    if let Some(values) = &ours.values {
        let estimates = values.clone().into_array().into();
        draft.table(page::values(
            &patients,
            ours.horizon,
            ours.splits,
            estimates,
        ));
    }
    let shuffles = (options.shuffles > 0).then(|| {
        Shuffles::run(
            &sample,
            &papers("sup"),
            &sup.fit.rule,
            options.shuffles,
            key,
        )
    });
    shuffles.iter().for_each(|it| draft.say(it.sentences()));
    let comparison = Comparison::of(&patients.observed(), sample.outcomes(), key);
    comparison
        .iter()
        .for_each(|it| draft.table(labels::table(it)));
    draft.say(range_of_imputations(&patients, key));

    let mut rule = |name: &str, analysis: &Analysis| {
        let doubts = analysis.fit.doubts.iter().map(ToString::to_string);
        draft.warnings.extend(
            analysis
                .fit
                .flag
                .iter()
                .cloned()
                .chain(doubts)
                .map(|it| format!("{name}: {it}")),
        );
        MetabricRule {
            coefficients: analysis.fit.coefficients.clone(),
            recommended: tables::treated(&analysis.fit.rule, &sample),
        }
    };
    let details = MetabricDetails {
        shuffles,
        labelled_against_unlabelled: comparison,
        p_no_effect: ours.no_effect.p_value,
        p_no_heterogeneity: ours.no_heterogeneity.p_value,
        sup: rule("sup", &sup),
        ss: rule("ss", &ss),
        default: rule("default", &ours),
    };
    Ok(draft.finish(details, ours.fit.direction))
}

/// How far the Jamshidian–Jalal p-value moves with its random imputation.
fn range_of_imputations(patients: &ItrPatients<'_>, key: StreamKey) -> String {
    let (observed, outcomes) = (patients.observed(), &patients.sample.outcomes());
    let test = |index| JamshidianJalal::test(&observed, outcomes, key.child("range").index(index));
    let mut p_values: Vec<f64> = (0..100).flat_map(test).map(|test| test.p_value).collect();
    let [least, median, most] =
        [0.0, 0.5, 1.0].map(|level| Format::PValue.show(stats::quantile(&mut p_values, level)));
    format!(
        "Over {} imputations the Jamshidian–Jalal p-value runs from {least} to {most}, with a \
         median of {median}. The paper reports 0.13.",
        p_values.len()
    )
}
