//! Flags made from declared keys, so that the command line has no defaults or checks of its own.

use std::any::TypeId;
use std::ffi::OsStr;
use std::marker::PhantomData;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, CommandFactory, FromArgMatches};
use survlab_core::options::{Given, Key, Kind, Presence, Value};
use survlab_core::suggest;

use crate::Cli;
use crate::error::Error;

/// The start of the help of a flag such as `--no-cure`, which the help of its key follows.
pub const TURNS_OFF: &str = "Turn this off: ";
/// Flags that only a terminal has a use for.
const NOT_OFFERED: [&str; 4] = ["help", "json", "shard", "data"];

/// Each heading of a command's help, with its keys.
pub type Headings = Vec<(&'static str, Vec<Key>)>;

/// Keys that a command takes as flags.
pub trait Declared {
    /// Each heading of the help, with its keys.
    fn headings() -> Headings;
}

/// The values of `D`'s flags.
pub struct Flags<D>(pub Given, PhantomData<D>);

/// The text of a flag that takes a number, left for its command to read and to refuse.
#[derive(Clone, Debug)]
pub struct Numeral(pub String);

impl From<String> for Numeral {
    fn from(text: String) -> Self {
        Self(text)
    }
}

/// Whether the values of a flag are parsed as numbers, or as [`Numeral`]s.
pub fn is_numeric(argument: &Arg) -> bool {
    let parsed = argument.get_value_parser().type_id();
    let numbers = [
        TypeId::of::<Numeral>(),
        TypeId::of::<u16>(),
        TypeId::of::<u32>(),
        TypeId::of::<u64>(),
        TypeId::of::<usize>(),
        TypeId::of::<f64>(),
    ];
    numbers.iter().any(|number| parsed == *number)
}

fn admits_numbers(kind: Kind) -> bool {
    match kind {
        Kind::Either(first, second) => admits_numbers(*first) || admits_numbers(*second),
        _ => matches!(kind, Kind::Count(..) | Kind::Number(..)),
    }
}

/// The long name of a key's flag. A key that is true by default gets a flag such as `--no-cure`.
fn long(key: &Key) -> String {
    let name = key.name.replace('_', "-");
    match key.is_default(&Value::Flag(true)) {
        true => format!("no-{name}"),
        false => name,
    }
}

fn argument(key: &Key) -> Arg {
    let argument = Arg::new(key.name)
        .long(long(key))
        .required(key.presence == Presence::Required);
    let (argument, kind) = match key.kind {
        Kind::Flag if long(key).starts_with("no-") => {
            return argument
                .action(ArgAction::SetFalse)
                .help(format!("{TURNS_OFF}{}", key.help));
        }
        // One that is unset by default may be asked for or against, as in `--robust=false`.
        Kind::Flag if key.presence == Presence::Optional => {
            let argument = argument.num_args(0..=1).require_equals(true);
            let argument = argument.default_missing_value("true").value_name("BOOL");
            return argument
                .value_parser(clap::value_parser!(bool))
                .help(key.help);
        }
        Kind::Flag => return argument.action(ArgAction::SetTrue).help(key.help),
        Kind::List(item @ Kind::Number(..)) => (
            argument.action(ArgAction::Append).value_delimiter(','),
            *item,
        ),
        Kind::List(item) => (argument.action(ArgAction::Append), *item),
        kind => (argument, kind),
    };
    let argument = match key.presence {
        Presence::Default(default) => {
            let default = default.trim_matches('"');
            argument.help(format!("{} [default: {default}]", key.help))
        }
        _ => argument.help(key.help),
    };
    let argument = match admits_numbers(kind) {
        true => argument.value_parser(clap::value_parser!(Numeral)),
        false => argument,
    };
    match kind {
        Kind::Choice(words) => argument
            .value_name("NAME")
            .value_parser(PossibleValuesParser::new(words))
            .ignore_case(true),
        Kind::Form(form) => argument
            .value_name(form)
            .allow_hyphen_values(["FORMULA", "VALUE|COL"].contains(&form)),
        Kind::Formula => argument.value_name("FORMULA").allow_hyphen_values(true),
        Kind::Text if key.kind == Kind::Text => argument.value_name("TEXT"),
        Kind::Text => argument.value_name("A,B"),
        _ => argument.value_name("N").allow_hyphen_values(true),
    }
}

/// `command`, with a flag for each key under its heading.
pub fn with_flags(command: Command, headings: Headings) -> Command {
    let add = |command: Command, (heading, keys): (&'static str, Vec<Key>)| {
        command.args(keys.iter().map(|key| argument(key).help_heading(heading)))
    };
    headings.into_iter().fold(command, add)
}

/// The values of the flags under `headings`. A value that its key refuses stays text, so that
/// reading the options gives the error.
pub fn given(matches: &ArgMatches, headings: Headings) -> Given {
    let value = |key: Key| {
        let text = |word: &OsStr| Value::Text(word.to_string_lossy().into_owned());
        let typed = || Some(matches.get_raw(key.name)?.map(text));
        let value = match key.kind {
            Kind::Flag => Value::Flag(*matches.get_one(key.name)?),
            Kind::List(_) => Value::List(typed()?.collect()),
            _ => typed()?.next()?,
        };
        Some((key.name.to_owned(), key.kind.admit(&value).unwrap_or(value)))
    };
    headings
        .into_iter()
        .flat_map(|(_, keys)| keys)
        .filter_map(value)
        .collect()
}

/// The flags of the subcommand at `path` that a package offers, each with its argument's name.
pub fn offered(path: &[&str]) -> Result<Vec<(String, Arg)>, Error> {
    let mut root = Cli::command();
    root.build();
    let command = path.iter().try_fold(&root, |parent, name| {
        parent.find_subcommand(name).ok_or_else(|| {
            let hint = suggest(name, parent.get_subcommands().map(|own| own.get_name()));
            Error::Input(format!("unknown method `{name}`; {hint}"))
        })
    })?;
    let named = command
        .get_arguments()
        .filter_map(|flag| Some((argument_name(flag)?, flag.clone())));
    Ok(Vec::from_iter(
        named.filter(|(name, _)| !NOT_OFFERED.contains(&name.as_str())),
    ))
}

/// A flag's name in the packages: `max_steps` for `--max-steps`, and `cure` for `--no-cure`.
pub fn argument_name(argument: &Arg) -> Option<String> {
    let long = argument.get_long()?.replace('-', "_");
    Some(match argument.get_action() {
        ArgAction::SetFalse => long.trim_start_matches("no_").to_owned(),
        _ => long,
    })
}

impl<D: Declared> Args for Flags<D> {
    fn augment_args(command: Command) -> Command {
        with_flags(command, D::headings())
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<D: Declared> FromArgMatches for Flags<D> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(given(matches, D::headings()), PhantomData))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
