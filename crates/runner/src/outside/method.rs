//! The catalogue's entries `r` and `python`, which every family has.

use std::cell::Cell;

use survlab_core::options::{Choice, Key, Kind, Value};
use survlab_core::{Direction, key, keys};

use super::argument::Argument;
use super::function::Function;
use super::launch::{Language, Launch, PYTHON, R};
use super::result;
use crate::config::{ConfigError, Settings};
use crate::family::{self, Built, Declaration, Family, Method, MethodEntry, Setup};
use crate::sides::{PValues, Sides};

const COMMAND: Key = key! {
    /// The interpreter, with any arguments of its own.
    Key::new("command", Kind::Text)
};

const OPTIONS: &[Key] = keys![
    /// The file that defines the function. Editing it makes the stored fits stale.
    Key::new("file", Kind::File),
    /// The function's name.
    Key::new("function", Kind::Text).default("\"fit\""),
    /// Further arguments of the function, by name.
    Key::new("arguments", Kind::Table(&Kind::Scalar)).optional(),
    /// Files that it reads through compiled code or another program, where survlab cannot see it.
    Key::new("depends", Kind::List(&Kind::File)).optional(),
    /// The seconds after which a fit is ended, and counts as failed.
    Key::new("timeout", Kind::POSITIVE).default("600"),
    /// Whether a fit that warns counts and keeps the text, or is left out of the measures.
    Key::new("warnings", Kind::Choice(&["note", "flag"])).default("\"note\""),
    /// What its own p-values are, in a one-sided study, unless it has an argument `alternative`.
    Key::new("p_values", Kind::Choice(PValues::NAMES)).optional(),
    /// How a treatment that does good moves those of its estimates whose names survlab does not know.
    Key::new("benefit", Kind::Choice(Direction::NAMES)).optional(),
];

pub(crate) fn methods<F: Family>() -> [Method<F>; 2] {
    let options = |command| [OPTIONS, &[COMMAND.default(command)]].concat();
    let entry = |name, about, command| MethodEntry {
        command: Some(describe),
        ..MethodEntry::new(name, 1, about, &options(command))
    };
    [
        Method {
            entry: entry(R.name, "A function in an R file.", "\"Rscript\""),
            build: |setup| build(setup, &R),
        },
        Method {
            entry: entry(PYTHON.name, "A function in a Python file.", "\"python3\""),
            build: |setup| build(setup, &PYTHON),
        },
    ]
}

fn describe(options: &Settings) -> String {
    let (command, function) = (options.text(COMMAND.name), options.text("function"));
    let file = options.path("file").display();
    format!("`{command}`, to call `{function}` in {file}")
}

/// The user's function behind the method `name`, if it has one and its options are sound.
pub(crate) fn function_of(name: &str, options: &Settings) -> Option<&'static Function> {
    function(Language::named(name)?, options).ok()
}

fn function(
    language: &'static Language,
    options: &Settings,
) -> Result<&'static Function, ConfigError> {
    let files = options.table("file").chain(options.table("depends"));
    let (command, name) = (options.text(COMMAND.name), options.text("function"));
    let launch = Launch::new(language, command, name, files.map(|it| &it.value));
    let launch = launch.map_err(|reason| options.error(COMMAND.name, reason))?;
    Ok(Function::of(launch))
}

fn build<F: Family>(setup: &Setup<'_, F>, language: &'static Language) -> Built<F> {
    let options = setup.options;
    let function = function(language, options)?;
    if options.get("arguments.newdata").is_some() {
        let message = "`newdata` is the rows to predict on; rename the argument";
        return Err(options.error("arguments.newdata", message));
    }
    let named = options.table("arguments");
    let named = Vec::from_iter(named.map(|it| Argument::value(it.leaf(), &it.value)));
    // The one design key that an analyst is told, and that a grid may vary.
    let horizon = setup.design().get("horizon");
    let horizon = horizon.and_then(|it| Some(Argument::numbers("horizon", &[it.level.number()?])));
    let (seconds, warnings_flag) = (options.value("timeout"), options.text("warnings") == "flag");
    let side = Value::Text(family::alternative(setup.design()).name().into());
    let side = Argument::value(family::ALTERNATIVE, &side);
    let (estimands, p_values) = (setup.estimand_names(), options.optional("p_values"));
    let sides = Sides {
        alternative: family::alternative(setup.design()),
        listed: estimands.clone(),
        benefit: options.optional("benefit"),
        method: function.to_string(),
    };
    setup.declare(Declaration {
        takes_sides: true,
        ..Declaration::default()
    });

    Ok(Box::new(move |sample, targets, key| {
        let knows_side = Cell::new(false);
        let reply = function.call(key, seconds, |takes| {
            knows_side.set(takes(family::ALTERNATIVE));
            let mut arguments = vec![Argument::table("", &F::frame(sample))];
            let newdata = || Argument::table("newdata", &targets.to_frame());
            arguments.extend(takes("newdata").then(newdata));
            arguments.extend(horizon.clone().filter(|_| takes("horizon")));
            arguments.extend(takes(family::ALTERNATIVE).then(|| side.clone()));
            arguments.extend_from_slice(&named);
            arguments
        });
        let reply = reply.unwrap_or_else(|halt| halt.raise());
        let mut fit = result::fit(reply, warnings_flag, &estimands)?;
        let by_argument = knows_side.get().then_some(PValues::OneSided);
        sides.apply::<F>(&mut fit, p_values.or(by_argument));
        Ok(fit)
    }))
}
