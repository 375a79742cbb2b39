//! `survlab fit ushape`: reads the patients, fits the index and reports what the data support.

use survlab_core::stats;
use survlab_estimate::ushape::scan::range;
use survlab_estimate::ushape::{Mce, Questions, Resolution, RiskLimit, bulk_rows};
use survlab_io::{Table, TableError};

use super::findings::Findings;
use super::patients::Patients;
use super::{FitUShape, plot, recording};
use crate::error::Error;
use crate::fit::output::Output;
use crate::output::message;

/// Beyond this many rows times resamples a fit takes long enough to say why.
const NOTICEABLE_WORK: usize = 1_000_000;

impl FitUShape {
    pub fn execute(self) -> Result<(), Error> {
        let options = self.options()?;
        let mut output = Output::start("ushape", "U-shaped risk", &self.common, &self)?;
        let table = Table::read(&self.common.data)?;
        let mut patients = Patients::read(&table, &self)?;
        let (horizon, profile) = (self.horizon(&patients)?, patients.profile(&self.at)?);
        let questions = Questions {
            at: profile.subjects,
            survival_time: profile.has_biomarker.then_some(horizon),
            region: self.risk_limit.map(|risk| RiskLimit {
                time: horizon,
                risk,
            }),
        };
        let (key, biomarker) = (self.common.key(), &mut patients.sample.subjects.biomarker);
        let resolution = Resolution::of(biomarker);
        // Jitter must not lend a biomarker the three values that a fit needs.
        if self.jitter && resolution.distinct() > 2 {
            *biomarker = resolution.jitter(biomarker, key.child("jitter"));
        }
        let sample = &patients.sample;
        if sample.outcomes.rows() * options.resamples > NOTICEABLE_WORK {
            message(&format!(
                "Refitting {} resamples; --resamples 0 skips them.",
                options.resamples
            ));
        }
        let fit = Mce::fit(sample, &questions, &options, key)
            .map_err(|failure| table.error(format!("no U shape can be fitted: {failure}")))?;
        let bulk_rows = bulk_rows(sample);
        let bulk = sample.select(&bulk_rows);
        let findings = Findings::new(&bulk, &questions, &options, &fit, horizon);

        findings
            .verdicts()
            .into_iter()
            .for_each(|verdict| output.say(verdict));
        output.rows(&patients.selection, &[("events", sample.outcomes.events())]);
        output.warnings.extend_from_slice(&patients.warnings);
        output.warnings.extend(patients.far_out(&bulk_rows));
        output.warnings.extend(patients.long_tail());
        findings.report(&mut output, patients.coding.references());
        recording::report(&mut output, &findings, &resolution, self.jitter);
        output.plot("risk_curve.svg", || {
            plot::risk_curve(&findings, patients.time.name())
        });
        output.finish()?;
        if self.common.out.is_none() && !self.common.json {
            message("Add --out DIR for the plot of the risk curve.");
        }
        Ok(())
    }

    fn horizon(&self, patients: &Patients<'_>) -> Result<f64, TableError> {
        let times = &patients.sample.outcomes.time;
        let (_, longest) = range(times);
        match self.horizon {
            Some(horizon) if horizon > longest => Err(patients.selection.table().error(format!(
                "--horizon {horizon} is beyond follow-up: the largest `{}` is {longest}",
                patients.time.name()
            ))),
            Some(horizon) => Ok(horizon),
            None => Ok(stats::quantile(&mut times.clone(), 0.5)),
        }
    }
}
