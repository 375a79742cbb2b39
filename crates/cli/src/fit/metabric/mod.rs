//! `survlab metabric`: the data example of Li, Chen, Li and Zhou, from cBioPortal's export.

mod cohort;
mod shuffles;
mod tables;

use serde::Serialize;
use serde_json::json;
use survlab_core::{StreamKey, stats};
use survlab_estimate::itr::{ItrOptions, Labelling, Method, Propensity, analyse};
use survlab_estimate::missingness::JamshidianJalal;
use survlab_io::Table;
use survlab_report::Format;

use super::common::CommonArgs;
use super::itr::comparison::{compare_labelled, observed};
use super::itr::patients::Patients;
use super::itr::{RESAMPLES, findings, plots};
use super::output::Output;
use crate::error::Error;
use shuffles::Shuffles;

#[derive(Debug, clap::Args, Serialize)]
pub struct Metabric {
    #[command(flatten)]
    #[serde(flatten)]
    common: CommonArgs,
    /// Repeat both analyses this often with the outcomes shuffled among patients; 0 for none
    #[arg(long, value_name = "N", default_value_t = 200)]
    shuffles: u16,
}

impl Metabric {
    pub fn execute(self) -> Result<(), Error> {
        let mut output =
            Output::start("metabric", "Radiotherapy in METABRIC", &self.common, &self)?;
        let table = Table::read(&self.common.data)?;
        let patients = cohort::read(&table, self.common.filter.as_deref())?;
        let sample = cohort::coded_as_in_the_paper(&patients.sample);

        let default = ItrOptions {
            resamples: self.common.resamples_or(RESAMPLES),
            ..ItrOptions::default()
        };
        default.check().map_err(|failure| Error::Input(failure.0))?;
        let papers = |method| ItrOptions {
            method,
            propensity: Propensity::Known(0.5),
            labelling: Some(Labelling::Constant),
            folds: 0,
            ..default.clone()
        };
        let key = self.common.key();
        let fit = |options: &ItrOptions| {
            analyse(&sample, options, key)
                .map_err(|failure| table.error(format!("no rule can be fitted: {failure}")))
        };
        let (sup, ss, ours) = (
            fit(&papers(Method::Sup))?,
            fit(&papers(Method::Ss))?,
            fit(&default)?,
        );

        output.rows(&patients.selection, &patients.counts());
        output.say(format!(
            "Labelled patients had neither chemotherapy nor hormone therapy. {} of them are \
             censored; the paper has 446 labelled patients, about 40% censored, and does not say \
             which controls it left out.",
            Format::Percent(0).show(sample.outcomes.censored_share())
        ));
        output.plot("figure1.svg", || plots::survival(&patients, ours.horizon));
        output.table(tables::under_the_papers_assumptions([&sup, &ss]));
        output.table(tables::recommendations(&sample, [&sup, &ss, &ours]));
        output.table(tables::treatment_by_surgery(&sample));
        output.plot("overlap.svg", || {
            plots::overlap(&patients, &ours.propensity)
        });
        output.table(tables::by_the_default_analysis(&ours));
        output.say(findings::verdict(&ours));
        if let Some(values) = &ours.values {
            output.table(findings::values(&patients, ours.horizon, values));
        }
        if self.shuffles > 0 {
            let shuffles =
                Shuffles::run(&sample, &papers(Method::Sup), &sup.rule, self.shuffles, key);
            output.say(shuffles.sentences());
            output.set("shuffles", shuffles);
        }
        compare_labelled(&mut output, &patients, key);
        output.say(range_of_imputations(&patients, key));

        output.set("p_no_effect", ours.no_effect.p_value);
        output.set("p_no_heterogeneity", ours.no_heterogeneity.p_value);
        for (name, analysis) in [("sup", &sup), ("ss", &ss), ("default", &ours)] {
            let treated = tables::treated(&analysis.rule, &sample);
            output.set(
                name,
                json!({ "coefficients": analysis.coefficients, "recommended": treated }),
            );
            let warnings = analysis.warnings.iter();
            output
                .warnings
                .extend(warnings.map(|warning| format!("{name}: {warning}")));
        }
        output.warnings.extend(patients.warnings.iter().cloned());
        output.estimates = ours.direction;
        output.finish()
    }
}

/// How far the Jamshidian–Jalal p-value moves with its random imputation.
fn range_of_imputations(patients: &Patients<'_>, key: StreamKey) -> String {
    let (observed, outcomes) = (observed(patients), &patients.sample.outcomes);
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
