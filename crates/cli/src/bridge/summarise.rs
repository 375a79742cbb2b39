//! `summarise_results`.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::words::{self, Options};
use super::{Exchange, read_json};
use crate::Command;
use crate::error::Error;

#[derive(Deserialize)]
pub struct SummariseCall {
    data: String,
    options: Options,
}

pub fn summarise(mut call: SummariseCall, exchange: &mut Exchange) -> Result<Value, Error> {
    let out = call.options.get("out").and_then(Value::as_str);
    let (lasts, folder) = (
        out.is_some(),
        out.map_or(exchange.folder.join("summary"), PathBuf::from),
    );
    call.options.insert("out".into(), json!(folder));
    let command = words::command(&["summarise"], &call.options, &[&call.data])?;
    let Command::Summarise(mut command) = command else {
        unreachable!("that is the command that was parsed");
    };
    if Path::new(&call.data).starts_with(&exchange.folder) {
        command.source = Some("a data frame".into());
    }
    command.execute()?;
    let receipt = read_json(&folder.join("summarised.json"))?;
    let files = receipt["files"].as_array().into_iter().flatten();
    exchange.study_report(&folder, files.filter_map(Value::as_str), lasts)
}
