//! `replay`: the calls that one fit makes of a user's function, for the package to make them.

use std::path::Path;

use serde_json::{Map, Value, json};
use survlab_core::{Column, Frame, options};
use survlab_io::packed::Packed;
use survlab_runner::FunctionCall;

use super::Exchange;
use super::study::StudyCall;
use crate::Command;
use crate::error::Error;
use crate::study::Replay;

/// The reply has the `calls`, and either the `position` of their function among those of the
/// request, or its `file` and `function`. A column that has `levels` holds their positions, from 1.
/// Any other method is fitted here, and gives a report.
pub fn replay(call: &StudyCall, exchange: &mut Exchange) -> Result<Value, Error> {
    let Command::Replay(mut replay) = call.command("replay")? else {
        unreachable!("that is the command that was parsed");
    };
    // Stored fits are compared only if the session's functions lie where they did in the run.
    let folder = Some(replay.study.folder()).filter(|folder| folder.is_dir());
    let folder = folder.unwrap_or(exchange.folder.clone());
    replay.study.data_frames = Some(exchange.folder.clone());
    let source = call.complete(&mut replay.study, &folder, exchange.language)?;
    answer(replay, &call.functions(), exchange).map_err(|error| source.placed(error))
}

fn answer(replay: Replay, functions: &[&str], exchange: &mut Exchange) -> Result<Value, Error> {
    let mut study = replay.study.load()?;
    if study.is_unsolved() {
        study = replay.solved_study()?;
    }
    if study.is_unsolved() {
        let remedy = "run it first, and change none of its methods before the replay";
        return Err(Error::Input(format!(
            "the study's values are not solved yet; {remedy}"
        )));
    }
    let outline = study.uncalibrated_plan().outline;
    let (scenario, at, rep) = replay.fit_in(&outline)?;
    let method = &outline.methods[at];
    if method.method != exchange.language.name() {
        replay.execute()?;
        return exchange.printed_report();
    }
    let calls = study.function_calls(scenario, at, rep)?;
    if calls.is_empty() {
        // The sample cannot be drawn, or it never reaches its first look. The fit says which.
        replay.execute()?;
        return exchange.printed_report();
    }
    let frames = [&calls[0].data, &calls[0].newdata];
    let levels = frames.into_iter().flat_map(|frame| {
        (frame.names()).filter_map(|name| Some((name.to_owned(), json!(frame.levels(name)?[..]))))
    });
    let levels = Map::from_iter(levels);
    let calls = calls.iter().enumerate();
    let calls = calls.map(|(look, call)| described(call, look, exchange));
    let calls = calls.collect::<Result<Vec<_>, _>>()?;

    let commands = study.commands();
    let command = commands.iter().find(|(label, _)| *label == method.label);
    let is_called = |name: &&str| command.is_some_and(|(_, text)| text.contains(name));
    let option = |key: &str| method.options.iter().find(|(own, _)| own == key);
    let folder = replay.study.config.parent().unwrap_or(Path::new(""));
    Ok(json!({
        "title": format!("{} in scenario {}, replication {}", method.label, scenario + 1, rep + 1),
        "calls": calls,
        "levels": levels,
        "position": functions.iter().position(is_called),
        "file": option("file").map(|(_, file)| folder.join(file)),
        "function": option("function").map_or("fit", |(_, name)| name),
    }))
}

/// One call of a user's function as JSON. Its tables are handed over separately, by name.
fn described(call: &FunctionCall, look: usize, exchange: &mut Exchange) -> Result<Value, Error> {
    let (data, newdata) = (format!("data{look}"), format!("newdata{look}"));
    exchange.give(&data, &as_numbers(&call.data))?;
    exchange.give(&newdata, &as_numbers(&call.newdata))?;
    let named = |values: &[(String, options::Value)]| {
        Map::from_iter(values.iter().map(|(key, own)| (key.clone(), json!(own))))
    };
    Ok(json!({
        "seed": call.seed,
        "data": data,
        "newdata": newdata,
        "offered": named(&call.offered),
        "arguments": named(&call.arguments),
    }))
}

/// `sample` with numbers for its text, as a worker gets it. A sample's only text is the labels of
/// numbered groups.
fn as_numbers(sample: &Frame) -> Packed {
    let mut frame = sample.clone();
    for (name, column) in sample.columns() {
        if let Column::Text(labels) = column {
            let number = |label: &Option<String>| label.as_ref()?.parse().ok();
            let numbers = labels.iter().map(|label| number(label).unwrap_or(f64::NAN));
            frame.set(name, Vec::from_iter(numbers));
        }
    }
    Packed::of_frame(&frame, &[])
}
