//! `fit_method`, `fit_itr`, `fit_ushape`, `fit_cure` and `predict`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use survlab_analyse::DataTable;
use survlab_analyse::itr::RULE_FILE;
use survlab_core::{Column, Frame};
use survlab_io::packed::Packed;

use super::formula::ModelFormula;
use super::words::{self, Options};
use super::{Exchange, read, read_json};
use crate::Command;
use crate::error::Error;
use crate::output;

/// The lists of estimates in a fit's JSON.
const ESTIMATES: [&str; 3] = ["estimates", "coefficients", "cure_fractions"];
/// The CSV files of a fit that hold something more.
const TABLES: [&str; 3] = ["survival", "curves", "dropped"];

#[derive(Deserialize)]
pub struct FitCall {
    fit: String,
    data: String,
    options: Options,
    formula: Option<ModelFormula>,
}

#[derive(Deserialize)]
pub struct PredictCall {
    /// A [`Model`] as JSON, which the package keeps as text.
    model: String,
    /// What was fitted. It is sent if the model `refits`, or if there is no `newdata`.
    data: Option<String>,
    newdata: Option<String>,
    /// The column that is wanted.
    #[serde(rename = "type")]
    kind: Option<String>,
    /// When survival is wanted.
    times: Vec<f64>,
    options: Options,
}

/// What a prediction needs of a fit.
#[derive(Serialize, Deserialize)]
struct Model {
    fit: String,
    options: Options,
    rule: Option<String>,
}

pub fn fit(mut call: FitCall, exchange: &mut Exchange) -> Result<Value, Error> {
    if let Some(formula) = call.formula.take() {
        formula.add_to(&mut call.options, &call.fit)?;
    }
    let (folder, record) = analyse(&call, exchange)?;
    for name in ESTIMATES {
        if let Some(rows) = record[name].as_array() {
            exchange.give(name, &estimates(rows))?;
        }
    }
    let files = || {
        record["files"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
    };
    for name in files().filter_map(|file| file.strip_suffix(".csv")) {
        if TABLES.contains(&name) {
            let table = DataTable::read(&folder.join(format!("{name}.csv")))?;
            exchange.give(
                name,
                &Packed::of_frame(&table.frame(table.names())?, &["row"]),
            )?;
        }
    }
    let rule = files().find(|file| *file == RULE_FILE);
    let mut model = Model {
        fit: call.fit,
        options: call.options,
        rule: rule.map(|file| read(&folder.join(file))).transpose()?,
    };
    model
        .options
        .retain(|key, _| key != "out" && key != "replace");
    let mut reply = exchange.report(&folder, ["fit.html", "fit.md"], files())?;
    reply["refits"] = json!(model.fit == "cure");
    reply["model"] = json!(json!(model).to_string());
    reply["details"] = record;
    Ok(reply)
}

pub fn predict(call: PredictCall, exchange: &mut Exchange) -> Result<Value, Error> {
    let Model {
        fit,
        mut options,
        rule,
    } = serde_json::from_str(&call.model)
        .map_err(|error| Error::Input(format!("the fit is damaged: {error}")))?;
    let data = call.data.unwrap_or_default();
    let table = if let Some(rule) = rule {
        let path = exchange.folder.join(RULE_FILE);
        output::write_file(&path, &rule)?;
        options.retain(|key, _| call.newdata.is_none() && ["where", "sheet"].contains(&&**key));
        options.extend(call.options);
        let operands = [
            &*path.to_string_lossy(),
            call.newdata.as_ref().unwrap_or(&data),
        ];
        let Command::Predict(mut predict) = words::command(&["predict"], &options, &operands)?
        else {
            unreachable!("that is the command that was parsed");
        };
        let (_, advice) = predict.advise()?;
        output::warn(&advice.warnings);
        Packed::of_frame(&advice.rows, &["row", "treat"])
    } else if fit == "cure" {
        options.insert("patterns".into(), json!(call.newdata));
        options.extend(call.options);
        let (_, record) = analyse(
            &FitCall {
                fit,
                data,
                options,
                formula: None,
            },
            exchange,
        )?;
        let unidentified = || Error::Input("these data identify no cure fraction".into());
        estimates(
            record["cure_fractions"]
                .as_array()
                .ok_or_else(unidentified)?,
        )
    } else {
        let remedy = match fit.as_str() {
            "ushape" => "give `at` to `fit_ushape` for one patient's critical point and survival",
            _ => "its results are its estimates and tables",
        };
        return Err(Error::Input(format!(
            "this fit has no predictions; {remedy}"
        )));
    };
    exchange.give("predictions", &table)?;
    Ok(json!({}))
}

/// Runs `survlab fit`, and gives its folder and its record.
fn analyse(call: &FitCall, exchange: &Exchange) -> Result<(PathBuf, Value), Error> {
    let mut options = call.options.clone();
    let out = options.get("out").and_then(Value::as_str).map(Path::new);
    let folder = out.map_or(exchange.folder.join("fit"), Path::to_owned);
    options.insert("out".into(), json!(folder));
    crate::execute(words::command(
        &["fit", &call.fit],
        &options,
        &[&call.data],
    )?)?;
    let record = read_json(&folder.join("fit.json"))?;
    Ok((folder, record))
}

fn estimates(rows: &[Value]) -> Packed {
    let mut frame = Frame::new(rows.len());
    for name in [
        "name", "estimate", "se", "lower", "upper", "p_value", "flag",
    ] {
        let cells = rows.iter().map(|row| &row[name]);
        let column = match name {
            "name" | "flag" => {
                Column::Text(cells.map(|it| it.as_str().map(String::from)).collect())
            }
            _ => Column::Numbers(cells.map(|it| it.as_f64().unwrap_or(f64::NAN)).collect()),
        };
        frame.set(name, column);
    }
    Packed::of_frame(&frame, &[])
}
