//! `run_study`, `check_study` and `draw_sample`.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use survlab_core::joined;
use survlab_io::packed::Packed;
use survlab_runner::MOST_STUDY_BYTES;
use survlab_runner::catalogue::families;
use survlab_studies::Shipped;
use toml_edit::DocumentMut;

use super::config::{Loader, Methods, functions};
use super::place::Source;
use super::words::{self, Options};
use super::{Exchange, Language, read, read_json};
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
    /// The package's file that defines the functions of the session.
    loader: PathBuf,
    options: Options,
}

pub fn run(call: &StudyCall, exchange: &mut Exchange) -> Result<Value, Error> {
    let Command::Run(mut run) = call.command("run")? else {
        unreachable!("that is the command that was parsed");
    };
    let folder = run.study.folder();
    let is_unasked = call.options.get("out").is_none_or(Value::is_null) && !folder.exists();
    run.study.data_frames = Some(exchange.folder.clone());
    let source = call.complete(&mut run.study, &folder, exchange.language)?;
    // The folder stays locked until its files are read.
    let finished = run.finish();
    if is_unasked && folder.exists() {
        events::notice(&format!(
            "The new folder {} holds this study's stored fits, and a file for each table and \
             plot; --out chooses another.",
            std::path::absolute(&folder).unwrap_or(folder).display()
        ));
    }
    let (counts, folder) = finished.map_err(|error| source.placed(error))?;

    let receipt = read_json(&folder.path().join("tables.json"))?;
    let files = receipt["files"].as_array().into_iter().flatten();
    // The receipt keeps the order of the report's files, in which the leading plot is the first.
    let files = files.filter_map(|file| file[0].as_str());
    let mut reply = exchange.study_report(folder.path(), files, true)?;
    let replications = folder.path().join("replications.parquet");
    reply["parquet"] = json!(exchange.keep(&replications, "replications")?);
    let solved = folder.path().join("solved.parquet");
    if folder.plan().outline.solved.is_some() {
        exchange.give("solved", &Packed::of_parquet(&solved)?)?;
    }
    let looks = folder.path().join("looks.parquet");
    if looks.exists() {
        exchange.give("looks", &Packed::of_parquet(&looks)?)?;
    }
    reply["computed"] = json!(counts.computed);
    reply["reused"] = json!(counts.reused);
    Ok(reply)
}

pub fn check(call: &StudyCall, exchange: &mut Exchange) -> Result<Value, Error> {
    let Command::Check(mut check) = call.command("check")? else {
        unreachable!("that is the command that was parsed");
    };
    check.study.data_frames = Some(exchange.folder.clone());
    let source = call.complete(&mut check.study, &exchange.folder, exchange.language)?;
    check.execute().map_err(|error| source.placed(error))?;
    exchange.printed_report()
}

pub fn draw(call: &StudyCall, exchange: &mut Exchange) -> Result<Value, Error> {
    let Command::Replay(mut replay) = call.command("replay")? else {
        unreachable!("that is the command that was parsed");
    };
    replay.study.data_frames = Some(exchange.folder.clone());
    let source = call.complete(&mut replay.study, &exchange.folder, exchange.language)?;
    let sample = replay.sample().map_err(|error| source.placed(error))?;
    exchange.give("sample", &Packed::of_frame(&sample, &[]))?;
    Ok(json!({}))
}

impl StudyCall {
    pub fn command(&self, name: &str) -> Result<Command, Error> {
        words::command(&[name], &self.options, &[&self.path()?])
    }

    /// The name of each of the session's functions: those in `config`, and then in `methods`.
    pub fn functions(&self) -> Vec<&str> {
        [functions(&self.config), functions(&self.methods)].concat()
    }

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

    /// Gives `study` its text and its methods, and puts the files that these name in `folder`.
    pub fn complete(
        &self,
        study: &mut StudyArguments,
        folder: &Path,
        language: Language,
    ) -> Result<Source, Error> {
        let (inputs, is_own_file) = (folder.join(INPUTS), study.config.is_file());
        let mut methods = Methods::read(&self.methods)?;
        let name = self.config.as_str().filter(|_| !is_own_file);
        if let Some(shipped) = name.and_then(Shipped::find) {
            study.config = inputs.join(shipped.name()).with_added_extension("toml");
            provide(&study.config, shipped.text)?;
            for (name, script) in shipped.scripts() {
                provide(&inputs.join(name), script)?;
            }
        }
        // Stored fits name the files that they read from the loader's folder, so it lies with them.
        let mut file = inputs.join(self.loader.file_name().unwrap_or_default());
        if !self.functions().is_empty() {
            provide(&file, &read(&self.loader)?)?;
        }
        if study.config.parent() != Some(Path::new("")) {
            file = std::path::absolute(&file).unwrap_or(file);
        }
        let loader = Loader {
            language: language.name(),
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
        if let Some(Ok(mut document)) = parsed.filter(|_| !self.methods.is_null()) {
            add_built_in(&mut methods, &document);
            loader.add_methods(&mut document, &methods.added)?;
            study.text = Some(document.to_string());
        }
        let added = Vec::from_iter(methods.added.keys().cloned());
        if !methods.chosen.is_empty() {
            study.methods = survlab_core::distinct([methods.chosen, added.clone()].concat());
        }
        Ok(Source {
            text: study.text.clone().unwrap_or_default(),
            is_own_file: is_own_file && self.config.is_string(),
            added,
            language,
        })
    }
}

/// Adds the chosen methods that only the catalogue has, so that the others may refer to them.
fn add_built_in(methods: &mut Methods, document: &DocumentMut) {
    let family = document.get("design").and_then(|own| own.get("family"));
    let family = family.and_then(|name| name.as_str()).unwrap_or_default();
    let families = families().iter();
    let family = families.filter(|own| own.name.eq_ignore_ascii_case(family));
    let built_in = Vec::from_iter(family.flat_map(|own| &own.methods).map(|own| own.name));
    let listed = document.get("methods").and_then(|own| own.as_table_like());
    let listed = listed.into_iter().flat_map(|table| table.iter());
    let labels = listed.map(|(label, _)| label);
    let labels = Vec::from_iter(labels.chain(methods.added.keys().map(String::as_str)));
    let is_among = |names: &[&str], name: &str| names.iter().any(|n| n.eq_ignore_ascii_case(name));
    let lacking = (methods.chosen.iter())
        .filter(|name| is_among(&built_in, name) && !is_among(&labels, name))
        .map(|name| (name.clone(), json!({})));
    methods.added = lacking.chain(methods.added.clone()).collect();
}

/// Writes `content` to `path` unless it is there already. Another run may be reading the file, and
/// would take a new copy for an edit.
fn provide(path: &Path, content: &str) -> Result<(), Error> {
    match read(path) {
        Ok(held) if held == content => Ok(()),
        _ => output::write_file(path, content),
    }
}
