//! `survlab fit cure`: reads the subjects, fits the model and reports what the data identify.

use serde_json::json;
use survlab_core::{Estimate, StreamKey};
use survlab_estimate::cure::{CureError, CureFit, CureOptions};
use survlab_io::{Table, to_csv};

use super::curves::Curves;
use super::patterns::Patterns;
use super::subjects::Subjects;
use super::{FitCure, findings};
use crate::error::Error;
use crate::fit::output::Output;

impl FitCure {
    pub fn execute(self) -> Result<(), Error> {
        let mut options = self.options()?;
        let title = if options.cure {
            "Cure model"
        } else {
            "Cox model"
        };
        let mut output = Output::start("cure", title, &self.common, &self)?;
        let table = Table::read(&self.common.data)?;
        let subjects = Subjects::read(&table, &self)?;
        let patterns = |varied| match &self.patterns {
            Some(path) => Patterns::read(path, &subjects.coding),
            None => Patterns::typical(&subjects, varied),
        };
        let (of_cure, of_curves) = (patterns(&subjects.incidence)?, patterns(&subjects.coding)?);
        options.incidence = Some(subjects.incidence.names());
        options.latency = Some(subjects.latency.names());
        let refuse = |error: CureError| table.error(error);
        let fit = CureFit::new(&subjects.sample, &options, self.common.key()).map_err(refuse)?;

        output.say(findings::headline(&fit, &options));
        output.rows(&subjects.selection, &subjects.counts());
        output.estimates = fit.coefficients();
        let mut without_cure = None;
        if let Some(fractions) = fit.cure_fractions(&of_cure.covariates).map_err(refuse)? {
            output.table(findings::cure_fractions(&of_cure, &fractions));
            let named = |(label, fraction): (&String, Estimate)| Estimate {
                name: label.clone(),
                ..fraction
            };
            let fractions: Vec<_> = of_cure.labels.iter().zip(fractions).map(named).collect();
            output.set("cure_fractions", fractions);
        } else if options.cure {
            without_cure = fit_without_cure(&mut output, &subjects, &options, self.common.key());
        }
        let latency = match options.cure {
            true => "Latency: the hazard of susceptible subjects",
            false => "The hazard",
        };
        for (title, part) in [
            ("Incidence: the odds of being susceptible", "incidence"),
            (latency, "latency"),
        ] {
            if let Some(ratios) = findings::ratios(title, part, &output.estimates) {
                output.table(ratios);
            }
        }
        if let Some(references) = subjects.coding.references() {
            output.say(references);
        }
        output.say(findings::settings(&fit, &options));
        record(&mut output, &fit);

        let curves = Curves::new(&fit, &of_curves).map_err(refuse)?;
        let without_cure = without_cure.map(|fit| Curves::new(&fit, &of_curves));
        let without_cure = without_cure.transpose().map_err(refuse)?;
        output.plot("survival.svg", || {
            curves.plot(options.cure, without_cure.as_ref())
        });
        output.file("survival.csv", || to_csv(&curves.frame()));
        output.finish()
    }
}

/// Adds the comparison that needs no plateau, if it is sound.
fn fit_without_cure(
    output: &mut Output,
    subjects: &Subjects<'_>,
    options: &CureOptions,
    key: StreamKey,
) -> Option<CureFit> {
    let options = CureOptions {
        cure: false,
        incidence: None,
        ..options.clone()
    };
    let fit = CureFit::new(&subjects.sample, &options, key).ok();
    let fit = fit.filter(|fit| fit.doubts().is_empty())?;
    let title = "Instead, a Cox model with no cure part (--no-cure)";
    if let Some(ratios) = findings::ratios(title, "latency", &fit.coefficients()) {
        output.table(ratios);
        output.set("without_cure", fit.coefficients());
    }
    Some(fit)
}

fn record(output: &mut Output, fit: &CureFit) {
    output
        .warnings
        .extend(fit.doubts().iter().map(ToString::to_string));
    output.set("cure_identified", fit.identifies_cure());
    output.set("log_likelihood", fit.log_likelihood());
    output.set("knots", fit.knots());
    output.set("resamples_used", fit.resamples_used());
    let follow_up = fit.follow_up();
    let follow_up = json!({
        "plateau_start": follow_up.plateau_start,
        "late_events": follow_up.late_events,
        "censored": follow_up.censored,
        "on_plateau": follow_up.on_plateau,
        "events_due": follow_up.events_due,
    });
    output.set("follow_up", follow_up);
}
