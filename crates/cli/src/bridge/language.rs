//! The program's messages and help, reworded for someone who calls it from R or Python.

use std::collections::HashMap;
use std::sync::LazyLock;

use clap::{Arg, ArgAction, Command, CommandFactory};
use serde::Deserialize;
use survlab_core::joined;
use toml_edit::Value;

use crate::Cli;
use crate::flags::argument_name;

/// Each subcommand that a package offers, with its function. The longer of two matches is first.
const FUNCTIONS: [(&str, &str); 9] = [
    ("fit itr", "fit_itr"),
    ("fit ushape", "fit_ushape"),
    ("fit cure", "fit_cure"),
    ("fit", "fit_method"),
    ("run", "run_study"),
    ("check", "check_study"),
    ("methods", "list_methods"),
    ("replay", "replay"),
    ("summarise", "summarise_results"),
];

/// The language of the calling package.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    R,
    Python,
}

impl Language {
    /// The language's name as a method or a generator in a study file.
    pub fn name(self) -> &'static str {
        match self {
            Self::R => "r",
            Self::Python => "python",
        }
    }

    /// A message or a key's help, with arguments for flags, functions for commands, and lists or
    /// dicts for TOML. An excerpt of the user's own study file stays as it is.
    pub fn message(self, text: &str) -> String {
        let (prose, excerpt) = text.split_at(excerpt_start(text).unwrap_or(text.len()));
        let prose = match excerpt.is_empty() {
            true => self.with_values(&self.with_code(prose)),
            false => prose.to_owned(),
        };
        self.with_arguments(&prose, "`") + excerpt
    }

    /// Printed results, with arguments for flags. `where =` is as wide as `--where`, so columns
    /// stay aligned.
    pub fn page(self, text: &str) -> String {
        self.with_arguments(text, "")
    }

    /// A value of a study file, as this language writes it.
    pub fn value(self, value: &Value) -> String {
        match (value, self) {
            (Value::Boolean(flag), _) => self.flag(*flag.value()).to_owned(),
            (Value::String(text), _) => quoted(text.value()),
            (Value::Array(items), _) => {
                let is_nested = items.iter().any(|v| v.is_array() || v.is_inline_table());
                let items = joined(items.iter().map(|item| self.value(item)), ", ");
                match self {
                    Self::Python => format!("[{items}]"),
                    Self::R if is_nested => format!("list({items})"),
                    Self::R => format!("c({items})"),
                }
            }
            (Value::InlineTable(table), _) => {
                let entries = table.iter().map(|(key, value)| self.entry(key, value));
                match self {
                    Self::R => format!("list({})", joined(entries, ", ")),
                    Self::Python => format!("{{{}}}", joined(entries, ", ")),
                }
            }
            _ => value.clone().decorated("", "").to_string(),
        }
    }

    fn entry(self, key: &str, value: &Value) -> String {
        match self {
            Self::R if is_r_name(key) => format!("{key} = {}", self.value(value)),
            Self::R => format!("{} = {}", quoted(key), self.value(value)),
            Self::Python => format!("{}: {}", quoted(key), self.value(value)),
        }
    }

    fn flag(self, is_set: bool) -> &'static str {
        match (self, is_set) {
            (Self::R, true) => "TRUE",
            (Self::R, false) => "FALSE",
            (Self::Python, true) => "True",
            (Self::Python, false) => "False",
        }
    }

    /// The code that takes the entry `key` from a list or a dict.
    pub fn member(self, key: &str) -> String {
        match self {
            Self::R if is_r_name(key) => format!("${key}"),
            Self::R => format!("[[{}]]", quoted(key)),
            Self::Python => format!("[{}]", quoted(key)),
        }
    }

    /// The code that takes the item at `index`, counted from 0, from a list.
    pub fn item(self, index: usize) -> String {
        match self {
            Self::R => format!("[[{}]]", index + 1),
            Self::Python => format!("[{index}]"),
        }
    }

    /// Rewords what stands between backticks.
    fn with_code(self, text: &str) -> String {
        let reworded = text.split('`').enumerate().map(|(at, piece)| {
            let code = (at % 2 == 1).then(|| self.code(piece));
            code.flatten().unwrap_or_else(|| piece.to_owned())
        });
        joined(reworded, "`")
    }

    fn code(self, code: &str) -> Option<String> {
        if let Some(command) = code.strip_prefix("survlab ") {
            return match (command.starts_with("new"), self) {
                (true, Self::R) => Some("?survlab".into()),
                (true, Self::Python) => Some("help(survlab)".into()),
                _ => (FUNCTIONS.iter().find(|(own, _)| command.starts_with(own)))
                    .map(|(_, function)| format!("{function}()")),
            };
        }
        let heading = code.strip_prefix('[')?.strip_suffix(']')?;
        let heading = heading.trim_matches(['[', ']']);
        match heading.strip_prefix("methods.") {
            Some(name) if self == Self::R => Some(format!("methods = {}", quoted(name))),
            Some(name) => Some(format!("methods=[{}]", quoted(name))),
            None => (heading.chars().all(|c| c.is_ascii_lowercase())).then(|| heading.into()),
        }
    }

    /// Rewrites each TOML table in braces, and each list or flag that is given as a value.
    fn with_values(self, mut text: &str) -> String {
        let mut reworded = String::new();
        while let Some(first) = text.chars().next() {
            let is_value = match first {
                '{' => true,
                '[' => reworded.ends_with("= ") || reworded.ends_with("as in "),
                't' | 'f' => reworded.ends_with("= "),
                _ => false,
            };
            let ends = text.match_indices(['}', ']', 'e']).map(|(at, _)| at + 1);
            let mut values = ends.filter_map(|end| Some((end, text[..end].parse().ok()?)));
            let (end, piece) = match is_value.then(|| values.next()).flatten() {
                Some((end, value)) => (end, self.value(&value)),
                None => (first.len_utf8(), first.to_string()),
            };
            reworded += &piece;
            text = &text[end..];
        }
        reworded
    }

    /// Rewrites each of the program's flags as an argument, between `marks`.
    fn with_arguments(self, mut text: &str, marks: &str) -> String {
        let mut reworded = String::new();
        while let Some((before, after)) = text.split_once("--") {
            reworded += before;
            let end = after.find(|c: char| !c.is_ascii_lowercase() && c != '-');
            let (long, rest) = after.split_at(end.unwrap_or(after.len()));
            let starts_word = !reworded.ends_with(|c: char| c.is_alphanumeric() || c == '-');
            let flags = starts_word.then(|| FLAGS.get(long)).flatten();
            let Some(flags) = flags else {
                reworded += "--";
                text = after;
                continue;
            };
            let (value, rest) = match flags[0].get_action() {
                ArgAction::SetTrue => (self.flag(true).to_owned(), rest),
                ArgAction::SetFalse => (self.flag(false).to_owned(), rest),
                _ => leading_value(rest, flags).unwrap_or((String::new(), rest)),
            };
            let name = argument_name(&flags[0]).unwrap_or_default();
            let argument = match (self, value.is_empty()) {
                (Self::R, false) => format!("{name} = {value}"),
                (Self::R, true) => format!("{name} ="),
                (Self::Python, true) if marks.is_empty() => format!("{name}= "),
                (Self::Python, _) => format!("{name}={value}"),
            };
            let marks = if reworded.ends_with('`') { "" } else { marks };
            reworded += &format!("{marks}{argument}{marks}");
            text = rest;
        }
        reworded + text
    }
}

/// The arguments of every subcommand, by their long flags.
static FLAGS: LazyLock<HashMap<String, Vec<Arg>>> = LazyLock::new(|| {
    fn gather(command: &Command, flags: &mut HashMap<String, Vec<Arg>>) {
        for argument in command.get_arguments() {
            if let Some(long) = argument.get_long() {
                flags.entry(long.into()).or_default().push(argument.clone());
            }
        }
        command.get_subcommands().for_each(|own| gather(own, flags));
    }
    let mut flags = HashMap::new();
    gather(&Cli::command(), &mut flags);
    flags
});

/// The value that follows a flag in a sentence, if the next word is one, and the rest of `text`.
fn leading_value<'a>(text: &'a str, flags: &[Arg]) -> Option<(String, &'a str)> {
    let text = text.strip_prefix([' ', '\n'])?;
    if let Some(inner) = text.strip_prefix('"') {
        let (value, rest) = inner.split_once('"')?;
        return Some((quoted(value), rest));
    }
    if let Some(inner) = text.strip_prefix('\'') {
        // A shell spells a quote within quotes in four characters.
        let masked = inner.replace(r"'\''", "____");
        let end = masked.find('\'')?;
        let value = inner[..end].replace(r"'\''", "'");
        return Some((quoted(&value), &inner[end + 1..]));
    }
    let word = text.split([' ', '\n', '`']).next()?;
    let word = word.trim_end_matches(['.', ',', ';', ':', ')']);
    let mut choices = flags.iter().flat_map(Arg::get_possible_values);
    let value = if word.parse::<f64>().is_ok() {
        word.to_owned()
    } else if word.contains('=') || choices.any(|choice| choice.get_name() == word) {
        quoted(word)
    } else {
        return None;
    };
    Some((value, &text[word.len()..]))
}

/// Where the excerpt of a study file starts, in a message that has one.
pub fn excerpt_start(message: &str) -> Option<usize> {
    let mut line_ends = message.match_indices('\n').map(|(at, _)| at);
    line_ends.find(|&at| message[at..].trim_start().starts_with("--> "))
}

/// `text` as a string of R or Python.
fn quoted(text: &str) -> String {
    match text.contains('"') && !text.contains(['\'', '\\']) {
        true => format!("'{text}'"),
        false => serde_json::json!(text).to_string(),
    }
}

fn is_r_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._".contains(c);
    name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(is_plain)
}

#[cfg(test)]
mod tests {
    use super::Language::{Python, R};

    #[test]
    fn flags_become_arguments_with_their_values() {
        let text = "keep two with --where 'rx != \"Lev\"', add --as-is, or try --method \
                    dr-additive; --resamples 0 skips them (--no-cure), and so does --max-steps.";
        assert_eq!(
            R.message(text),
            "keep two with `where = 'rx != \"Lev\"'`, add `as_is = TRUE`, or try `method = \
             \"dr-additive\"`; `resamples = 0` skips them (`cure = FALSE`), and so does \
             `max_steps =`."
        );
        assert_eq!(
            Python.message("--where 'a == '\\''b'\\''' or --distinct"),
            "`where=\"a == 'b'\"` or `distinct=True`"
        );
    }

    #[test]
    fn other_dashes_and_the_width_of_a_row_are_kept() {
        for language in [R, Python] {
            let text = "`a--time` holds --, --unheard-of and `|---|`; x = the {rest";
            assert_eq!(language.message(text), text);
            let row = "outside --where  12";
            assert_eq!(language.page(row).len(), row.len());
            assert!(!language.page(row).contains("--"));
        }
    }

    #[test]
    fn toml_becomes_lists_or_dicts_and_commands_become_functions() {
        let text = "as in { events = [1, 2], x = { on = true } }; see `survlab check`, `[design]`";
        assert_eq!(
            R.message(text),
            "as in list(events = c(1, 2), x = list(on = TRUE)); see `check_study()`, `design`"
        );
        assert_eq!(
            Python.message(text),
            "as in {\"events\": [1, 2], \"x\": {\"on\": True}}; see `check_study()`, `design`"
        );
    }

    #[test]
    fn an_excerpt_of_the_users_file_is_left_alone() {
        let text = "line 2, column 1: add `[design]`\n --> a.toml:2:1\n  |\n2 | a = { b = 1 }";
        assert_eq!(R.message(text), text);
    }
}
