//! The keys that wrap a built-in method in estimated weights or in multiple imputation.

use survlab_core::options::{Choice, Key, Kind};
use survlab_core::sample::Purpose;
use survlab_core::{Failure, Frame, StreamKey, key, keys, suggest};
use survlab_estimate::catalogue::{
    Ability, Analysis, Answer, Imputation, ImputationOptions, Method, Observed, TargetPopulation,
};
use survlab_estimate::frame::{Expansion, Model, ModelFrame, Part, Source, Term};

use super::model::parse_term;
use crate::config::{ConfigError, Settings};

const TERMS: Kind = Kind::List(&Kind::Text);
pub(super) const DROPOUT: &str = "weights.dropout";

const WEIGHT_MODELS: &[Key] = keys![
    /// The terms of a logistic regression of the treatment, whose fitted propensity scores give the
    /// weights. A regression's default `terms` leave these covariates out.
    Key::new("propensity", TERMS).optional(),
    /// The target population of the propensity weights: everyone ("ate", the default), the treated ("att"),
    /// or the subjects who could get either arm ("overlap").
    Key::new("target", Kind::Choice(TargetPopulation::NAMES)).optional(),
    /// The terms of a Cox model of censoring, fitted in each arm, which gives inverse probability of
    /// censoring weights.
    Key::new("censoring", TERMS).optional(),
    /// A formula that says which censored rows count as drop-outs in the model of censoring, such as
    /// "switched"; by default all. Use it to leave out administrative censoring.
    Key::new("dropout", Kind::Formula).optional(),
];

pub(super) const WEIGHTS: Key = key! {
    /// A formula for each row's weight, or the models from which weights are estimated, as in { propensity
    /// = ["age"], target = "overlap" }.
    Key::new("weights", Kind::Either(&Kind::Formula, &Kind::Record(WEIGHT_MODELS))).optional()
};

const IMPUTE_FIELDS: &[Key] = keys![
    /// The covariates whose missing values are imputed.
    Key::new("columns", TERMS).optional(),
    /// The predictors of the imputation model, beside the outcome. By default they are the method's other
    /// variables, the treatment and up to 50 strata; if you list predictors, include those.
    Key::new("from", TERMS).optional(),
    /// The number of imputations; by default 30.
    Key::new("draws", Kind::Count(2, 1000)).optional(),
];

pub(super) const IMPUTE: Key = key! {
    /// Multiple imputation of missing covariates, pooled by Rubin's rules, as in { columns = ["x"], from =
    /// ["z"], draws = 30 }.
    Key::new("impute", Kind::Record(IMPUTE_FIELDS)).optional()
};

/// The population that `options` weight the arms to resemble, if they estimate a propensity.
pub(super) fn target(options: &Settings) -> Option<TargetPopulation> {
    let target = || options.optional("weights.target").unwrap_or_default();
    options.has("weights.propensity").then(target)
}

/// The terms of each model that `options` estimate weights from.
pub(super) fn weight_models(
    options: &Settings,
    method: &Method,
    columns: &Frame,
) -> Result<Vec<(Purpose, Vec<Term>)>, ConfigError> {
    for (key, needed) in [("weights.target", "propensity"), (DROPOUT, "censoring")] {
        if options.has(key) && !options.has(&format!("weights.{needed}")) {
            return Err(options.error(key, format!("this key needs the terms of `{needed}`")));
        }
    }
    let models = [
        (
            Purpose::Propensity,
            "weights.propensity",
            method.takes_propensity(),
        ),
        (
            Purpose::Censoring,
            "weights.censoring",
            method.can(Ability::CensoringWeights),
        ),
    ];
    let given = models.into_iter().filter(|(_, key, _)| options.has(key));
    let model = |(purpose, key, is_taken): (Purpose, &str, bool)| match is_taken {
        true => Ok((purpose, terms(options, key, columns)?)),
        false => Err(options.error(
            key,
            format!("`{}` takes no weights of this kind", method.name),
        )),
    };
    given.map(model).collect()
}

fn terms(options: &Settings, key: &str, columns: &Frame) -> Result<Vec<Term>, ConfigError> {
    let texts: Vec<String> = options.value(key);
    texts
        .iter()
        .map(|text| parse_term(options, key, text, columns))
        .collect()
}

/// Which columns a method imputes, and from what.
pub(super) struct Imputing {
    columns: Vec<Part>,
    predictors: Vec<Part>,
    are_usual: bool,
    draws: usize,
}

impl Imputing {
    /// The imputation that `options` ask for `model`. Names are checked against the samples' `columns`, if
    /// those `are_known`.
    pub fn read(
        options: &Settings,
        model: &Model,
        (columns, are_known): (&Frame, bool),
    ) -> Result<Option<Self>, ConfigError> {
        if !options.has(IMPUTE.name) {
            return Ok(None);
        }
        let parts = |key: &str| {
            let parts = terms(options, key, columns)?
                .into_iter()
                .flat_map(|term| term.parts);
            let parts = Vec::from_iter(parts);
            let fault = parts
                .iter()
                .find_map(|part| Source::evaluate(columns, &part.variable).err());
            match fault.filter(|_| are_known) {
                Some(Failure(reason)) => Err(options.error(key, reason)),
                None => Ok(parts),
            }
        };
        let key = options.require(IMPUTE.name, "columns")?;
        let imputed = parts(&key)?;
        let names = Vec::from_iter(imputed.iter().map(|part| part.variable.clone()));
        for name in &names {
            let role = model.roles().iter().find(|(_, formula)| formula.uses(name));
            if let Some((role, _)) = role {
                let message = format!(
                    "only covariates can be imputed, and `{name}` is in `{}`",
                    role.name()
                );
                return Err(options.error(&key, message));
            } else if are_known && columns.column(name).is_none() {
                return Err(options.error(
                    &key,
                    format!(
                        "`{name}` is not a column; {}",
                        suggest(name, columns.names())
                    ),
                ));
            }
        }
        let mut predictors = match options.has("impute.from") {
            true => parts("impute.from")?,
            false => Imputation::usual_predictors(model.all_terms(), &names),
        };
        predictors.retain(|part| !names.contains(&part.variable));
        Ok(Some(Self {
            are_usual: !options.has("impute.from"),
            draws: (options.optional("impute.draws")).unwrap_or(ImputationOptions::default().draws),
            columns: imputed,
            predictors,
        }))
    }

    /// Fits `analysis` to imputed copies of `table`. Also returns the model frame of the first copy.
    pub fn fit(
        &self,
        (model, analysis): (&Model, &Analysis),
        table: &Frame,
        key: StreamKey,
    ) -> Result<(ModelFrame, Answer), Failure> {
        // Any observed value will do in place of a missing one, to find the rows that are in use.
        let mut filled = table.clone();
        for Part { variable, .. } in &self.columns {
            let values = Source::evaluate(table, variable)?;
            let known = values.iter().copied().find(|value| !value.is_nan());
            let known =
                known.ok_or_else(|| Failure(format!("`{variable}` has no observed value")))?;
            filled.set(
                variable,
                survlab_core::vector::map(&values, |own| if own.is_nan() { known } else { own }),
            );
        }
        let (response, columns) = (analysis.method().response, model.columns(&filled)?);
        let mut table =
            (columns.rows.as_ref()).map_or_else(|| table.clone(), |rows| table.select(rows));
        let first = ModelFrame::new(response, columns, None)?;
        let observed = |parts: &[Part]| -> Result<Vec<Observed>, Failure> {
            let observed = |part: &Part| {
                Ok(Observed {
                    values: Source::evaluate(&table, &part.variable)?,
                    is_categorical: part.expansion == Expansion::Factor,
                    name: part.variable.clone(),
                })
            };
            parts.iter().map(observed).collect()
        };
        let predictors = (observed(&self.predictors)?, self.are_usual);
        let imputation = Imputation::new(
            observed(&self.columns)?,
            predictors,
            model.all_terms(),
            &first.sample,
        )?;
        let completed = |stream: StreamKey| {
            for (part, values) in self.columns.iter().zip(imputation.draw(stream)?) {
                table.set(&part.variable, values);
            }
            ModelFrame::new(response, model.columns(&table)?, None)
        };
        let answer = analysis.fit_imputed(self.draws, completed, key)?;
        Ok((first, answer))
    }
}

/// Whether `options` wrap a regression in something that must know each subject's arm.
pub(super) fn need_arms(options: &Settings) -> bool {
    let is_weighted = options.has("weights.propensity") || options.has("weights.censoring");
    is_weighted || Analysis::standardises(&options.given())
}
