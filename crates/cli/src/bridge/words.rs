//! A call's named arguments as a command line, which then checks them as it does any other.

use clap::{Arg, ArgAction, Parser};
use serde_json::{Map, Value};
use survlab_core::{joined, suggest};

use crate::error::Error;
use crate::flags::{is_numeric, offered};
use crate::{Cli, Command};

/// An argument with more values than this is taken for a column, given by mistake in place of its
/// name.
const MOST_VALUES: usize = 200;

pub type Options = Map<String, Value>;

/// The subcommand at `path`, with these options and operands. It also starts the threads.
pub fn command(path: &[&str], options: &Options, operands: &[&str]) -> Result<Command, Error> {
    let offered = offered(path)?;
    let mut words = Vec::from_iter(["survlab"].iter().chain(path).map(|it| it.to_string()));
    for (key, value) in options.iter().filter(|(_, value)| !value.is_null()) {
        let is_named = |(name, argument): &&(String, Arg)| {
            // Python ends a name with `_` if it is a keyword.
            *name == key.replace('.', "_").trim_end_matches('_')
                || argument
                    .get_all_aliases()
                    .is_some_and(|all| all.contains(&&**key))
        };
        let Some((_, argument)) = offered.iter().find(is_named) else {
            let hint = suggest(key, offered.iter().map(|it| it.0.as_str()));
            return Err(Error::Input(format!("unknown argument `{key}`; {hint}")));
        };
        words.extend(flags(argument, value).map_err(|it| Error::Input(format!("`{key}` {it}")))?);
    }
    words.extend(["--"].iter().chain(operands).map(|it| it.to_string()));
    let cli = Cli::try_parse_from(words).map_err(|error| {
        let message = error.to_string();
        let first = message.split("\n\n").next().unwrap_or_default();
        // The form of a flag's value, as in `'--reps <N>'`, is for a shell.
        let plain = |text: String, (_, flag): &(String, Arg)| {
            let long = format!("--{}", flag.get_long().unwrap_or_default());
            let text = text.replace(&format!("'{flag}'"), &long);
            text.replace(&flag.to_string(), &long)
        };
        let first = first.trim_start_matches("error: ").to_owned();
        Error::Input(offered.iter().fold(first, plain))
    })?;
    crate::start_threads(cli.threads)?;
    Ok(cli.command)
}

fn flags(argument: &Arg, value: &Value) -> Result<Vec<String>, &'static str> {
    let flag = format!("--{}", argument.get_long().unwrap_or_default());
    Ok(match (argument.get_action(), value) {
        (ArgAction::SetTrue, Value::Bool(true)) | (ArgAction::SetFalse, Value::Bool(false)) => {
            vec![flag]
        }
        (ArgAction::SetTrue | ArgAction::SetFalse, Value::Bool(_)) => Vec::new(),
        (ArgAction::SetTrue | ArgAction::SetFalse, _) => return Err("must be true or false"),
        // R's quantile(), for one, names its numbers.
        (_, Value::Object(entries)) if is_numeric(argument) => {
            flags(argument, &entries.values().cloned().collect())?
        }
        (ArgAction::Append, _) => {
            Vec::from_iter(items(value)?.iter().map(|it| format!("{flag}={it}")))
        }
        _ => vec![format!("{flag}={}", joined(items(value)?, ","))],
    })
}

/// The words for `value`: a list gives its items, and a table gives `NAME=VALUE` for each entry.
fn items(value: &Value) -> Result<Vec<String>, &'static str> {
    let entry =
        |(name, value): (&String, &Value)| Ok(format!("{name}={}", joined(items(value)?, ",")));
    match value {
        Value::Array(values) if values.len() > MOST_VALUES => {
            Err("has too many values; for a column, give its name")
        }
        Value::Array(values) => Ok(values
            .iter()
            .map(items)
            .collect::<Result<Vec<_>, _>>()?
            .concat()),
        Value::Object(entries) => entries.iter().map(entry).collect(),
        Value::String(text) => Ok(vec![text.clone()]),
        Value::Number(number) if number.is_f64() => {
            Ok(Vec::from_iter(number.as_f64().map(|it| it.to_string())))
        }
        Value::Null => Err("has a missing value"),
        other => Ok(vec![other.to_string()]),
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;
    use serde_json::json;

    use super::*;

    #[test]
    fn the_names_of_values_are_dropped_only_where_a_flag_takes_numbers() {
        let mut root = Cli::command();
        root.build();
        let words = |path: &[&str], long: &str| {
            let command = path.iter().fold(&root, |command, name| {
                command.find_subcommand(name).unwrap()
            });
            let argument = command
                .get_arguments()
                .find(|argument| argument.get_long() == Some(long));
            flags(argument.unwrap(), &json!({ "a": 5 }))
                .unwrap()
                .concat()
        };
        for long in ["seed", "reps", "resamples", "threads"] {
            assert_eq!(words(&["run"], long), format!("--{long}=5"));
        }
        for long in ["seed", "horizon", "propensity", "resamples"] {
            assert_eq!(words(&["fit", "itr"], long), format!("--{long}=5"));
        }
        assert_eq!(words(&["fit", "itr"], "event"), "--event=a=5");
        assert_eq!(words(&["fit", "ushape"], "at"), "--at=a=5");
    }
}
