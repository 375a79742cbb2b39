//! The catalogue's entries `r` and `python`, which every family has.

use rand::RngExt;
use survlab_core::Failure;
use survlab_core::keys;
use survlab_core::options::{Key, Kind, Value};

use super::message::Field;
use super::worker::{Language, Launch};
use super::{pool, result, warnings};
use crate::config::Settings;
use crate::family::{Built, Family, Method, MethodEntry, Setup};

pub(super) const NAMES: [&str; 2] = ["r", "python"];

static R: Language = Language {
    script_name: "worker.R",
    script: include_str!("worker.R"),
    // An environment of its own keeps the script and the user's globals out of each other's way.
    arguments: &["-e", "source(commandArgs(TRUE),new.env(parent=baseenv()))"],
};

static PYTHON: Language = Language {
    script_name: "worker.py",
    script: include_str!("worker.py"),
    // Unbuffered, so that printing stays with its fit; and no bytecode in the user's folder.
    arguments: &["-u", "-B"],
};

const COMMAND: Key = keys![
    /// The interpreter, with any arguments of its own.
    Key::new("command", Kind::Text),
][0];

const OPTIONS: &[Key] = keys![
    /// The file that defines the function. Editing it makes the stored fits stale.
    Key::new("file", Kind::File),
    /// The function's name.
    Key::new("function", Kind::Text).default("\"fit\""),
    /// Further arguments of the function, by name.
    Key::new("arguments", Kind::Table(&Kind::Scalar)).optional(),
    /// Other files that it reads, whose edits should also make the stored fits stale.
    Key::new("depends", Kind::List(&Kind::File)).optional(),
    /// The seconds after which a fit is ended, and counts as failed.
    Key::new("timeout", Kind::POSITIVE).default("600"),
    /// Whether a fit that warns counts and keeps the text, or is left out of the measures.
    Key::new("warnings", Kind::Choice(&["note", "flag"])).default("\"note\""),
];

pub(crate) fn methods<F: Family>() -> [Method<F>; 2] {
    let options = |command| [OPTIONS, &[COMMAND.default(command)]].concat();
    let entry = |name, about, command| MethodEntry {
        command: Some(describe),
        ..MethodEntry::new(name, 1, about, &options(command))
    };
    [
        Method {
            entry: entry(NAMES[0], "A function in an R file.", "\"Rscript\""),
            build: |setup| build(setup, &R),
        },
        Method {
            entry: entry(NAMES[1], "A function in a Python file.", "\"python3\""),
            build: |setup| build(setup, &PYTHON),
        },
    ]
}

fn describe(options: &Settings) -> String {
    let (command, function) = (options.text(COMMAND.name), options.text("function"));
    let file = options.path("file").display();
    format!("`{command}`, to call `{function}` in {file}")
}

fn build<F: Family>(setup: &Setup<'_, F>, language: &'static Language) -> Built<F> {
    let options = setup.options;
    let command = shlex::split(options.text(COMMAND.name)).filter(|words| !words.is_empty());
    let unreadable = || options.error(COMMAND.name, "`command` is empty, or has an open quote");
    let named = options.table("file").chain(options.table("depends"));
    let launch = Launch {
        language,
        command: command.ok_or_else(unreadable)?,
        function: options.text("function").to_owned(),
        files: named.flat_map(|setting| files(&setting.value)).collect(),
    };
    if options.get("arguments.newdata").is_some() {
        let message = "`newdata` is the rows to predict on; rename the argument";
        return Err(options.error("arguments.newdata", message));
    }
    let arguments = options.table("arguments");
    let arguments: Vec<Field> = arguments.map(|it| scalar(it.leaf(), &it.value)).collect();
    // The one design key that an analyst is told, and that a grid may vary.
    let horizon = setup.design().get("horizon");
    let horizon = horizon.and_then(|it| Some(Field::new("horizon", &[], &[it.level.number()?])));
    let (seconds, warnings_flag) = (
        options.value("timeout"),
        options.text(warnings::KEY) == warnings::FLAG,
    );
    let estimands = setup.estimand_names();
    let (halt, description) = (setup.halt(), describe(options));

    Ok(Box::new(move |sample, targets, key| {
        halt.check().map_err(Failure)?;
        // R's seeds are signed 32-bit integers.
        let seed = Field::new("seed", &[], &[(key.stream().random::<u32>() >> 1).into()]);
        // The data and the seed, and then the arguments by name; a later one replaces an earlier.
        let request = |parameters: &[String]| {
            let takes = |name: &str| parameters.iter().any(|it| it == name);
            let mut fields = vec![Field::table("data", &F::frame(sample)), seed.clone()];
            fields.extend(takes("newdata").then(|| Field::table("newdata", &targets.to_frame())));
            fields.extend(takes("seed").then_some(seed));
            fields.extend(horizon.clone().filter(|_| takes("horizon")));
            fields.extend_from_slice(&arguments);
            fields
        };
        let reply = pool::call(&launch, request, seconds)
            .map_err(|reason| halt.raise(format!("cannot run {description}: {reason}")))?;
        result::fit(reply, warnings_flag, &estimands)
    }))
}

fn files(value: &Value) -> Vec<(std::path::PathBuf, u128)> {
    match value {
        Value::File { path, digest } => vec![(path.clone(), *digest)],
        Value::List(items) => items.iter().flat_map(files).collect(),
        _ => Vec::new(),
    }
}

/// A flag has both a text and a number.
fn scalar(name: &str, value: &Value) -> Field {
    match value {
        Value::Number(number) => Field::new(name, &[], &[*number]),
        Value::Text(text) => Field::new(name, &[text], &[]),
        Value::Flag(flag) => Field::new(name, &["flag"], &[f64::from(*flag)]),
        _ => unreachable!("an argument is a scalar"),
    }
}
