//! `fit_method`, `fit_itr`, `fit_ushape` and `fit_cure`.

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
use crate::error::Error;

/// The lists of estimates in a fit's JSON.
const ESTIMATES: [&str; 3] = ["estimates", "coefficients", "cure_fractions"];
/// The CSV files of a fit that hold results which its JSON lacks.
const TABLES: [&str; 3] = ["survival", "curves", "dropped"];

#[derive(Deserialize)]
pub struct FitCall {
    pub fit: String,
    pub data: String,
    pub options: Options,
    pub formula: Option<ModelFormula>,
}

/// What a prediction needs of a fit.
#[derive(Serialize, Deserialize)]
pub struct Model {
    pub fit: String,
    pub options: Options,
    pub rule: Option<String>,
}

pub fn fit(mut call: FitCall, exchange: &mut Exchange) -> Result<Value, Error> {
    if let Some(formula) = call.formula.take() {
        formula.add_to(&mut call.options, &call.fit)?;
    }
    let (folder, record) = analyse(&call, exchange)?;
    for name in ESTIMATES {
        if let Some(rows) = record[name].as_array() {
            let mut table = estimates(rows);
            if let Some(freedoms) = record["degrees_of_freedom"].as_array() {
                let freedom = |at| freedoms.get(at).and_then(Value::as_f64).unwrap_or(f64::NAN);
                table.set("df", Vec::from_iter((0..rows.len()).map(freedom)));
            }
            exchange.give(name, &Packed::of_frame(&table, &[]))?;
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
    reply["refits"] = json!(model.rule.is_none());
    reply["model"] = json!(json!(model).to_string());
    reply["details"] = record;
    Ok(reply)
}

/// Runs `survlab fit`, and gives its folder and its record.
pub fn analyse(call: &FitCall, exchange: &Exchange) -> Result<(PathBuf, Value), Error> {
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

pub fn estimates(rows: &[Value]) -> Frame {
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
    frame
}
