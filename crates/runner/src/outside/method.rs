//! The catalogue's entries `r` and `python`, which every family has.

use survlab_core::options::{Choice, Key, Kind, Value};
use survlab_core::{Direction, Failure, key, keys};
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::argument::Argument;
use super::calls::{self, FunctionCall};
use super::function::{Call, Function, seed_of};
use super::launch::{Language, Launch, PYTHON, R};
use super::several::{self, RETURNS};
use super::{message, result};
use crate::config::{ConfigError, Settings};
use crate::digest::Digest;
use crate::family::{self, Built, Declaration, Family, Method, MethodEntry, Setup};
use crate::sides::{PValues, Sides};

const COMMAND: Key = key! {
    /// The interpreter, with any arguments of its own, as in "Rscript --vanilla" or ".venv/bin/python".
    /// A relative path starts where survlab is run. On Windows, `python3` stands for `python`.
    Key::new("command", Kind::Text)
};

const OPTIONS: &[Key] = keys![
    /// The file that defines the function. Editing it makes the stored fits stale.
    Key::new("file", Kind::File),
    /// The function's name.
    Key::new("function", Kind::Text).default("\"fit\""),
    /// Further arguments of the function, by name.
    Key::new("arguments", Kind::Table(&Kind::Scalar)).optional(),
    /// If the function fits several methods in one call, their labels. It returns each result under its label.
    Key::new(RETURNS, Kind::List(&Kind::Text)).optional(),
    /// Files that the function reads through compiled code or another program, where survlab cannot see
    /// the reading. Editing one makes the stored fits stale.
    Key::new("depends", Kind::List(&Kind::File)).optional(),
    /// The seconds after which a fit is ended, and counts as failed.
    Key::new("timeout", Kind::POSITIVE).default("600"),
    /// What happens to a fit that gives a warning. With "note" it counts, and the warning is stored. With
    /// "flag" it is left out of the performance measures, which biases them if warnings are related to the result.
    Key::new("warnings", Kind::Choice(&["note", "flag"])).default("\"note\""),
    /// Whether the function's p-values are one-sided or two-sided. A one-sided study needs this, unless the
    /// function has an argument `alternative`.
    Key::new("p_values", Kind::Choice(PValues::NAMES)).optional(),
    /// The direction in which a beneficial treatment moves the function's estimates. It applies to
    /// estimands whose names survlab does not know.
    Key::new("benefit", Kind::Choice(Direction::NAMES)).optional(),
];

pub(crate) fn methods<F: Family>() -> [Method<F>; 2] {
    let options = |command| [OPTIONS, &[COMMAND.default(command)]].concat();
    let entry = |name, about, command| MethodEntry {
        command: Some(describe),
        ..MethodEntry::new(name, 2, about, &options(command))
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
    let named = Vec::from_iter(named.map(|entry| (entry.leaf().to_owned(), entry.value.clone())));
    let side = Value::Text(family::alternative(setup.design()).name().into());
    let mut offered = vec![(family::ALTERNATIVE.to_owned(), side)];
    // The one design key that an analyst is told, and that a grid may vary.
    let horizon = setup.design().get("horizon");
    let horizon = horizon.and_then(|setting| setting.level.number());
    offered.extend(horizon.map(|time| ("horizon".to_owned(), Value::Number(time))));
    let (seconds, warnings_flag) = (options.value("timeout"), options.text("warnings") == "flag");
    let label = options
        .optional::<Vec<String>>(RETURNS)
        .map(|labels| labels.concat());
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
        let call = Call {
            seed: seed_of(key),
            seconds,
            returns_several: label.is_some(),
        };
        let described = || FunctionCall {
            seed: call.seed,
            data: F::frame(sample),
            newdata: family::with_levels_of(&F::frame(sample), targets),
            offered: offered.clone(),
            arguments: named.clone(),
        };
        if calls::list(described) {
            return Err(Failure::new("the call was only listed"));
        }
        let arguments = |takes: &dyn Fn(&str) -> bool| {
            let data = F::frame(sample);
            let mut arguments = vec![Argument::table("", &data)];
            let newdata = || Argument::table("newdata", &family::with_levels_of(&data, targets));
            arguments.extend(takes("newdata").then(newdata));
            let values = offered.iter().filter(|(name, _)| takes(name)).chain(&named);
            arguments.extend(values.map(|(name, value)| Argument::value(name, value)));
            arguments
        };
        let make_call = || {
            function
                .call(call, arguments)
                .unwrap_or_else(|halt| halt.raise())
        };
        let reply = match &label {
            Some(label) => {
                let digest = digest_of_call(function, call, arguments(&|_| true));
                several::share(label, digest, make_call)
            }
            None => make_call(),
        };
        let mut fit = result::fit(reply, warnings_flag, &estimands)?;
        let by_argument = function
            .takes(family::ALTERNATIVE)
            .then_some(PValues::OneSided);
        sides.apply::<F>(&mut fit, p_values.or(by_argument));
        Ok(fit)
    }))
}

/// A digest that distinguishes one call from all others in this process.
fn digest_of_call(function: &Function, call: Call, arguments: Vec<Argument>) -> Digest {
    let fields = Vec::from_iter(arguments.into_iter().map(|argument| argument.field));
    let address = std::ptr::from_ref(function).addr() as u64;
    Digest(xxh3_128_with_seed(
        &message::encode(call.seed, &fields),
        address,
    ))
}
