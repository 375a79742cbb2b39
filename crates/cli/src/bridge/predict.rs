//! `predict`, for a regression, a rule or a cure model.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};
use survlab_analyse::itr::RULE_FILE;
use survlab_core::{Frame, suggest};
use survlab_estimate::catalogue::{self, Method};
use survlab_estimate::frame::Response;
use survlab_io::packed::Packed;

use super::Exchange;
use super::fit::{self, FitCall, Model};
use super::words::{self, Options};
use crate::error::Error;
use crate::fit::Fit;
use crate::{Command, output};

/// The most times at which survival is predicted in one call.
const MOST_TIMES: usize = 10_000;

#[derive(Deserialize)]
pub struct PredictCall {
    /// A [`Model`] as JSON, which the package keeps as text.
    model: String,
    /// The data that were fitted. They are sent if the model `refits`, or if there is no `newdata`.
    data: Option<String>,
    newdata: Option<String>,
    /// The kind of prediction that is wanted.
    #[serde(rename = "type")]
    kind: Option<String>,
    /// The times of a regression's survival. One that is not finite arrives as text.
    times: Vec<Value>,
    options: Options,
}

pub fn predict(mut call: PredictCall, exchange: &mut Exchange) -> Result<Value, Error> {
    let model: Model = serde_json::from_str(&call.model)
        .map_err(|error| Error::Input(format!("the fit is damaged: {error}")))?;
    call.options.retain(|_, value| !value.is_null());
    let table = match catalogue::method(&model.fit) {
        Some(method) => call.of_regression(method, model.options)?,
        None if !call.times.is_empty() => return refuse("only a regression takes `times`"),
        None => {
            let table = call.of_rule_or_cure(model, exchange)?;
            if let Some(kind) = &call.kind {
                check_kind(kind, &Vec::from_iter(table.names()))?;
            }
            table
        }
    };
    exchange.give("predictions", &Packed::of_frame(&table, &["row", "treat"]))?;
    Ok(json!({}))
}

impl PredictCall {
    fn of_rule_or_cure(&self, mut model: Model, exchange: &Exchange) -> Result<Frame, Error> {
        let data = self.data.clone().unwrap_or_default();
        if let Some(rule) = model.rule {
            let path = exchange.folder.join(RULE_FILE);
            output::write_file(&path, &rule)?;
            let is_kept = |key: &str| self.newdata.is_none() && ["where", "sheet"].contains(&key);
            model.options.retain(|key, _| is_kept(key));
            model.options.extend(self.options.clone());
            let operands = [
                &*path.to_string_lossy(),
                self.newdata.as_ref().unwrap_or(&data),
            ];
            let command = words::command(&["predict"], &model.options, &operands)?;
            let Command::Predict(mut predict) = command else {
                unreachable!("that is the command that was parsed");
            };
            let (_, advice) = predict.advise()?;
            output::warn(&advice.warnings);
            Ok(advice.rows)
        } else if model.fit == "cure" {
            model.options.insert("patterns".into(), json!(self.newdata));
            model.options.extend(self.options.clone());
            let call = FitCall {
                fit: model.fit,
                data,
                options: model.options,
                formula: None,
            };
            match fit::analyse(&call, exchange)?.1["cure_fractions"].as_array() {
                Some(rows) => Ok(fit::estimates(rows)),
                None => refuse("these data identify no cure fraction"),
            }
        } else if model.fit == "ushape" {
            refuse(
                "this fit has no predictions; give `at` to `fit_ushape` for one patient's critical \
                 point and survival",
            )
        } else {
            refuse("this fit has no predictions; its results are its estimates and tables")
        }
    }

    /// A regression's predictions: `row`, and then `lp` and `risk`, or a column for each time.
    fn of_regression(&self, method: &Method, mut options: Options) -> Result<Frame, Error> {
        if let Some(key) = self.options.keys().find(|key| *key != "where") {
            return refuse(&format!("a regression's predictions do not take `{key}`"));
        }
        // Beside competing events, one less the incidence is not the probability of being alive.
        let kinds: &[&str] = match method.response {
            Response::Causes => &["lp", "risk", "incidence"],
            _ => &["lp", "risk", "survival", "incidence"],
        };
        let kind = self.kind.as_deref().unwrap_or(kinds[0]);
        check_kind(kind, kinds)?;
        let times = self.times(kind)?;
        let fitted_rows = options.get("where").filter(|_| self.newdata.is_none());
        let filter = self.options.get("where").or(fitted_rows);
        let filter = filter.and_then(Value::as_str).map(String::from);

        // Predictions need no standard errors.
        options.remove("resamples");
        let data = self.data.as_deref().unwrap_or_default();
        let Command::Fit(fit) = words::command(&["fit", method.name], &options, &[data])? else {
            unreachable!("that is the command that was parsed");
        };
        let Fit::Method(fit) = *fit else {
            unreachable!("that is a method of the catalogue");
        };
        let found = fit.predict(
            self.newdata.as_ref().map(Path::new),
            filter.as_deref(),
            &times,
        )?;

        let mut frame = Frame::new(found.rows.len());
        let numbers = found.rows.iter().map(|&row| (row + 1) as f64);
        frame.set("row", Vec::from_iter(numbers));
        if times.is_empty() {
            let risks = Vec::from_iter(found.linear_predictor.iter().map(|&lp| libm::exp(lp)));
            frame.set("lp", found.linear_predictor);
            frame.set("risk", risks);
        }
        for (time, mut column) in times.iter().zip(found.survival) {
            if kind == "incidence" {
                column.iter_mut().for_each(|share| *share = 1.0 - *share);
            }
            frame.set(&time.to_string(), column);
        }
        Ok(frame)
    }

    /// The times of a prediction of this `kind`. Probabilities need them, and other kinds refuse
    /// them.
    fn times(&self, kind: &str) -> Result<Vec<f64>, Error> {
        let is_probability = ["survival", "incidence"].contains(&kind);
        let time = |given: &Value| given.as_f64().filter(|&time| time >= 0.0);
        match self.times.iter().map(time).collect::<Option<Vec<_>>>() {
            None => refuse("`times` must be finite, and not negative"),
            Some(times) if times.is_empty() && is_probability => {
                refuse(&format!("the type \"{kind}\" needs `times`"))
            }
            Some(times) if !times.is_empty() && !is_probability => {
                refuse("`times` needs the `type` \"survival\" or \"incidence\"")
            }
            Some(times) if times.len() > MOST_TIMES => {
                refuse(&format!("there may be at most {MOST_TIMES} `times`"))
            }
            Some(times) if survlab_core::distinct(&times).len() < times.len() => {
                refuse("`times` has a time twice")
            }
            Some(times) => Ok(times),
        }
    }
}

fn check_kind(kind: &str, kinds: &[&str]) -> Result<(), Error> {
    match kinds.contains(&kind) {
        true => Ok(()),
        false => {
            let hint = suggest(kind, kinds.iter().copied());
            refuse(&format!(
                "this fit has no prediction of the type `{kind}`; {hint}"
            ))
        }
    }
}

fn refuse<T>(message: &str) -> Result<T, Error> {
    Err(Error::Input(message.into()))
}
