//! `survlab fit itr`: reads the patients, fits the rule and reports it.

use survlab_core::{Choice, Column, Frame};
use survlab_estimate::itr::{
    Analysis, CensoringModel, ItrOptions, Labelling, Method, Propensity, analyse,
};
use survlab_estimate::logistic::Logistic;
use survlab_io::{Table, to_csv};

use super::arguments::FitItr;
use super::comparison::{compare_labelled, doubt_propensity};
use super::patients::{Patients, Roles};
use super::saved::{Coefficient, RULE_FILE, SavedRule};
use super::{findings, plots, support};
use crate::error::Error;
use crate::fit::output::Output;
use crate::output::message;

/// Beyond this many rows times resamples a fit takes long enough to say why.
const NOTICEABLE_WORK: usize = 2_000_000;

impl FitItr {
    pub fn execute(self) -> Result<(), Error> {
        let mut options = self.options()?;
        let mut output = Output::start("itr", "Treatment rule", &self.common, &self)?;
        let table = Table::read(&self.common.data)?;
        let mut patients = Patients::read(&table, &self.roles())?;
        if options.horizon.is_none()
            && let Some((horizon, warning)) = support::earlier_horizon(&patients)
        {
            options.horizon = Some(horizon);
            patients.warnings.push(warning);
        }
        support::check_horizon(&patients, options.horizon)?;
        let propensity = estimated_propensity(&patients);
        if let (Some(propensity), Propensity::Logistic) = (&propensity, options.propensity) {
            support::check_overlap(&patients, propensity)?;
        }
        if patients.sample.labelled() * options.resamples > NOTICEABLE_WORK {
            let count = options.resamples;
            message(&format!(
                "Refitting {count} resamples; --resamples 0 skips them."
            ));
        }
        let key = self.common.key();
        let analysis = analyse(&patients.sample, &options, key)
            .map_err(|failure| table.error(format!("no rule can be fitted: {failure}")))?;

        let mut doubts = Vec::from_iter(findings::protocol_warning(options.method));
        if let Propensity::Known(probability) = options.propensity {
            doubts.extend(doubt_propensity(&patients, probability));
        }
        doubts.extend(support::levels_in_one_arm(&patients)?);
        if options.censoring_model == CensoringModel::KaplanMeier {
            let warning = support::doubt_pooled_censoring(&patients, analysis.horizon);
            patients.warnings.extend(warning);
        }
        let cautions = [findings::cautions(&analysis), doubts.clone()].concat();
        let rule = saved(&patients, &options, &analysis, cautions);
        let index = rule.index(&patients.sample.covariates);

        output.say(findings::verdict(&analysis));
        output.rows(&patients.selection, &patients.counts());
        output.say(findings::settings(&patients, &options, &analysis));
        output.table(findings::coefficients(&patients, &options, &analysis));
        if let Some(values) = &analysis.values {
            output.table(findings::values(&patients, analysis.horizon, values));
        }
        output.table(findings::advice(&patients, &index));
        if compare_labelled(&mut output, &patients, key) {
            explain_labelling(&mut output, &options);
        }
        output
            .warnings
            .extend([&patients.warnings[..], &doubts, &analysis.warnings].concat());
        record(&mut output, &options, &analysis, &index);

        output.plot("kaplan_meier.svg", || {
            plots::survival(&patients, analysis.horizon)
        });
        output.plot("kaplan_meier_by_rule.svg", || {
            plots::survival_by_advice(&patients, &index)
        });
        if let Some(propensity) = propensity {
            output.plot("overlap.svg", || plots::overlap(&patients, &propensity));
        }
        output.file(RULE_FILE, || rule.to_json());
        output.file("recommendations.csv", || {
            to_csv(&recommendations(&patients, &rule, &index))
        });
        output.finish()?;
        if self.common.out.is_none() && !self.common.json {
            message(
                "Add --out DIR for each patient's recommendation, the plots and the saved rule.",
            );
        }
        Ok(())
    }

    fn roles(&self) -> Roles<'_> {
        Roles {
            time: &self.time,
            event: &self.event,
            treatment: &self.treatment,
            covariates: &self.covariates,
            id: self.id.as_deref(),
            filter: self.common.filter.as_deref(),
            labelled: self.labelled.as_deref(),
        }
    }
}

/// Estimated even when it is stated, so that the plot can show a statement to be wrong.
fn estimated_propensity(patients: &Patients<'_>) -> Option<Vec<f64>> {
    let (sample, labelled) = (&patients.sample, patients.sample.labelled());
    let covariates = sample.covariates.head(labelled);
    let model = Logistic::fit(&covariates, &sample.treatment[..labelled], None).ok()?;
    Some(model.probabilities(&covariates))
}

/// Says what follows from labelled rows that differ from the others.
fn explain_labelling(output: &mut Output, options: &ItrOptions) {
    let differ = "the labelled rows differ from the others";
    let imputes = matches!(options.method, Method::Ss | Method::PublishedSs);
    match options.labelling {
        Some(Labelling::LabelledOnly) => {
            output.say(format!("As {differ}, the value is theirs alone."))
        }
        Some(Labelling::Constant) => output.warnings.push(format!(
            "{differ}, but --labelling constant assumes that they do not"
        )),
        None if imputes => output.warnings.push(format!(
            "{differ}, but the rule of {} assumes that they do not",
            options.method.name()
        )),
        _ if options.folds == 0 => {}
        _ => output.say(format!(
            "As {differ}, their weights matter: the value is that of all rows, assuming that \
             having a label depends only on the covariates and the arm."
        )),
    }
}

/// Fills in the JSON.
fn record(output: &mut Output, options: &ItrOptions, analysis: &Analysis, index: &[f64]) {
    output.estimates.clone_from(&analysis.direction);
    let values = analysis.values.clone().map(|values| values.into_array());
    output.estimates.extend(values.into_iter().flatten());
    output.set("method", options.method.name());
    output.set("resamples", options.resamples);
    output.set("horizon", analysis.horizon);
    output.set("p_no_effect", analysis.no_effect.p_value);
    output.set("p_no_heterogeneity", analysis.no_heterogeneity.p_value);
    output.set("recommended", index.iter().filter(|&&z| z > 0.0).count());
    output.set("coefficients", &analysis.coefficients);
}

fn saved(
    patients: &Patients<'_>,
    options: &ItrOptions,
    analysis: &Analysis,
    cautions: Vec<String>,
) -> SavedRule {
    let slopes = analysis.coefficients[1..].iter().map(|term| Coefficient {
        name: term.name.clone(),
        value: term.estimate,
    });
    SavedRule {
        method: options.method.name().into(),
        treatment: patients.treatment.name().into(),
        arms: patients.arms.clone(),
        id: patients.id.map(|id| id.name().into()),
        covariates: patients.coding.clone(),
        intercept: analysis.coefficients[0].estimate,
        coefficients: slopes.collect(),
        cautions,
    }
}

/// One row for each patient in use, in the file's order.
fn recommendations(patients: &Patients<'_>, rule: &SavedRule, index: &[f64]) -> Frame {
    let (sample, selection) = (&patients.sample, &patients.selection);
    let mut order: Vec<usize> = (0..sample.rows()).collect();
    order.sort_by_key(|&position| patients.rows[position]);
    let index = order.iter().map(|&position| index[position]).collect();
    let mut frame = rule.recommendations(selection.table(), patients.id, selection.kept(), index);
    let received =
        (selection.kept().iter()).map(|&row| Some(patients.treatment.written(row).into()));
    frame.set("received", Column::Text(received.collect()));
    let labelled = order
        .iter()
        .map(|&position| f64::from(position < sample.labelled()));
    frame.set("labelled", labelled.collect::<Vec<f64>>());
    frame
}
