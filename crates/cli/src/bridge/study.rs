//! `run_study` and `draw_sample`.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value, json};
use survlab_core::joined;
use survlab_io::packed::Packed;
use survlab_runner::MOST_STUDY_BYTES;
use survlab_studies::Shipped;
use toml_edit::DocumentMut;

use super::config::{Loader, Methods, has_function};
use super::words::{self, Options};
use super::{Exchange, plots, read, read_json};
use crate::Command;
use crate::error::Error;
use crate::study::StudyArguments;
use crate::{events, output};

/// The folder, among the results, for files that the user did not write.
const INPUTS: &str = "inputs";
const LONGEST_NAME: usize = 50;

#[derive(Deserialize)]
pub struct StudyCall {
    /// A path, the name of a shipped study, or a study's structure.
    config: Value,
    #[serde(default)]
    methods: Value,
    language: String,
    /// The package's file that defines the functions of the session.
    loader: PathBuf,
    options: Options,
}

pub fn run(call: StudyCall, exchange: &mut Exchange) -> Result<Value, Error> {
    let Methods { mut chosen, added } = Methods::read(&call.methods)?;
    if !chosen.is_empty() {
        chosen.extend(added.keys().cloned());
    }
    let Command::Run(mut run) = words::command(&["run"], &call.options, &[&call.path()?])? else {
        unreachable!("that is the command that was parsed");
    };
    run.study.methods = chosen;
    let inputs = run.study.folder().join(INPUTS);
    call.complete(&mut run.study, &added, &inputs)?;
    // The folder stays locked until its files are read.
    let (counts, folder) = run.finish()?;
    let path = std::path::absolute(folder.path()).unwrap_or(folder.path().to_owned());
    exchange.give(
        "summary",
        &Packed::of_parquet(&path.join("summary.parquet"))?,
    )?;
    let kept = exchange.folder.join("replications");
    std::fs::copy(path.join("replications.parquet"), &kept)
        .map_err(|error| Error::Failure(format!("cannot write {}: {error}", kept.display())))?;

    let receipt = read_json(&path.join("tables.json"))?;
    let files = receipt["files"].as_array().into_iter().flatten();
    // The receipt keeps the order of the report's files, in which the leading plot is the first.
    let plots = plots(&path, files.filter_map(|file| file[0].as_str()))?;
    Ok(json!({
        "text": events::take_printed(),
        "html": read(&path.join("report.html"))?,
        "plots": Value::from_iter(plots),
        "out": path.display().to_string(),
        "parquet": kept,
        "computed": counts.computed,
        "reused": counts.reused,
    }))
}

pub fn draw(call: StudyCall, exchange: &mut Exchange) -> Result<Value, Error> {
    let command = words::command(&["replay"], &call.options, &[&call.path()?])?;
    let Command::Replay(mut replay) = command else {
        unreachable!("that is the command that was parsed");
    };
    call.complete(
        &mut replay.study,
        &Map::new(),
        &exchange.folder.join(INPUTS),
    )?;
    exchange.give("sample", &Packed::of_frame(&replay.sample()?, &[]))?;
    Ok(json!({}))
}

impl StudyCall {
    /// The study's file. A structure has none, and takes its name from its title.
    fn path(&self) -> Result<String, Error> {
        match &self.config {
            Value::String(path) => Ok(path.clone()),
            Value::Object(config) => {
                let title = config
                    .get("title")
                    .and_then(Value::as_str)
                    .unwrap_or_default();
                let title: String = title.to_lowercase().chars().take(LONGEST_NAME).collect();
                let words = title.split(|c: char| !c.is_alphanumeric());
                let name = joined(words.filter(|word| !word.is_empty()), "-");
                Ok(format!(
                    "{}.toml",
                    if name.is_empty() { "study" } else { &name }
                ))
            }
            _ => Err(Error::Input(
                "`config` must be the path of a study file, or have that file's keys by name"
                    .into(),
            )),
        }
    }

    /// Gives `study` its text, and puts the files that this names in `inputs`.
    fn complete(
        &self,
        study: &mut StudyArguments,
        methods: &Map<String, Value>,
        inputs: &Path,
    ) -> Result<(), Error> {
        let name = self.config.as_str().filter(|_| !study.config.is_file());
        if let Some(shipped) = name.and_then(Shipped::find) {
            study.config = inputs.join(shipped.name()).with_added_extension("toml");
            provide(&study.config, shipped.text)?;
            for (name, script) in shipped.scripts() {
                provide(&inputs.join(name), script)?;
            }
        }
        // Stored fits name the files that they read from the loader's folder, so it lies with them.
        let mut file = inputs.join(self.loader.file_name().unwrap_or_default());
        if has_function(&self.config) || has_function(&self.methods) {
            provide(&file, &read(&self.loader)?)?;
        }
        if study.config.parent() != Some(Path::new("")) {
            file = std::path::absolute(&file).unwrap_or(file);
        }
        let loader = Loader {
            language: &self.language,
            file: &file.to_string_lossy(),
        };
        study.text = match &self.config {
            Value::Object(config) => Some(loader.document(config)?.to_string()),
            // A file that cannot be read is left to the study's reader, which says why.
            _ => survlab_io::read_at_most(&study.config, MOST_STUDY_BYTES)
                .ok()
                .and_then(|it| String::from_utf8(it).ok()),
        };
        let parsed = study.text.as_deref().map(str::parse::<DocumentMut>);
        if let Some(Ok(mut document)) = parsed.filter(|_| !methods.is_empty()) {
            loader.add_methods(&mut document, methods)?;
            study.text = Some(document.to_string());
        }
        Ok(())
    }
}

/// Another run may be reading the file, and would take a new copy for an edit.
fn provide(path: &Path, content: &str) -> Result<(), Error> {
    match read(path) {
        Ok(held) if held == content => Ok(()),
        _ => output::write_file(path, content),
    }
}
