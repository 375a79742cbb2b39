//! The place of a mistake in a study that the user gave as lists or dicts, and not as a file.

use toml_edit::{Document, Item, TableLike};

use super::language::{Language, excerpt_start};
use crate::error::Error;

/// A study's text, and how much of it the user wrote.
pub struct Source {
    pub text: String,
    pub is_own_file: bool,
    /// The methods that came from the argument `methods`.
    pub added: Vec<String>,
    pub language: Language,
}

enum Step<'a> {
    Key(&'a str),
    Item(usize),
}

impl Source {
    /// `error`, with its place as the user knows it.
    pub fn placed(&self, error: Error) -> Error {
        self.reworded(&error.to_string())
            .map_or(error, Error::Input)
    }

    /// The reader's `message`, with the entry's keys in place of its line and excerpt. It is
    /// `None` if the message has no line, or the line is the user's own.
    fn reworded(&self, message: &str) -> Option<String> {
        let (before, rest) = message[..excerpt_start(message)?].split_once("line ")?;
        let (line, rest) = rest.split_once(", column ")?;
        let (column, problem) = rest.split_once(": ")?;
        let offset = self.offset(line.parse().ok()?, column.parse().ok()?)?;
        let document = Document::parse(self.text.as_str()).ok()?;
        let (steps, text) = path_to(document.as_table(), offset).unwrap_or_default();
        let is_added = matches!(steps[..], [Step::Key("methods"), Step::Key(label), ..]
            if self.added.iter().any(|own| own == label));
        if self.is_own_file && !is_added {
            return None;
        }
        // The reader places what the whole study lacks at the start of the file.
        if offset == 0 && !steps.iter().any(|step| step.is_named_in(problem)) || steps.is_empty() {
            return Some(format!("{before}{problem}"));
        }
        let step = |(depth, step): (usize, &Step<'_>)| match *step {
            Step::Key(key) if depth == 0 => key.to_owned(),
            Step::Key(key) => self.language.member(key),
            Step::Item(index) => self.language.item(index),
        };
        let place = String::from_iter(steps.iter().enumerate().map(step));
        let text = text.map(|text| format!(", which is {}", self.language.value(text)));
        let text = text.unwrap_or_default();
        Some(format!("{before}in {place}{text}: {problem}"))
    }

    /// The byte at a line and a column, both counted from 1.
    fn offset(&self, line: usize, column: usize) -> Option<usize> {
        let earlier = self.text.split_inclusive('\n').take(line.checked_sub(1)?);
        let start: usize = earlier.map(str::len).sum();
        let leading = self.text[start..].chars().take(column.checked_sub(1)?);
        Some(start + leading.map(char::len_utf8).sum::<usize>())
    }
}

impl Step<'_> {
    fn is_named_in(&self, message: &str) -> bool {
        matches!(self, Self::Key(key) if message.contains(&format!("`{key}`")))
    }
}

/// The steps to the innermost entry that covers the byte `offset`, with its value if that is text
/// and covers the byte too.
type Path<'a> = (Vec<Step<'a>>, Option<&'a toml_edit::Value>);

fn path_to(table: &dyn TableLike, offset: usize) -> Option<Path<'_>> {
    table.iter().find_map(|(name, item)| {
        let span = table.key(name).and_then(toml_edit::Key::span);
        let in_key = || span.is_some_and(|span| span.contains(&offset));
        let (mut steps, text) = within(item, offset).or_else(|| in_key().then(Path::default))?;
        steps.insert(0, Step::Key(name));
        Some((steps, text))
    })
}

fn within(item: &Item, offset: usize) -> Option<Path<'_>> {
    let covers = |span: Option<std::ops::Range<usize>>| span.is_some_and(|s| s.contains(&offset));
    if let Some(tables) = item.as_array_of_tables() {
        return tables.iter().enumerate().find_map(|(index, table)| {
            let whole = || covers(table.span()).then(Path::default);
            let (mut steps, text) = path_to(table, offset).or_else(whole)?;
            steps.insert(0, Step::Item(index));
            Some((steps, text))
        });
    }
    let inner = item.as_table_like().and_then(|own| path_to(own, offset));
    let values = item.as_array().into_iter().flatten().chain(item.as_value());
    let mut texts = values.filter(|value| value.is_str() && covers(value.span()));
    inner.or_else(|| covers(item.span()).then(|| (Vec::new(), texts.next())))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use survlab_runner::{Overrides, Study};

    use super::*;

    const DESIGN: &str = "[design]\nfamily = 'trial'\nn = 20\nbaseline = 'exponential(1)'\n";

    fn reworded(text: &str, is_own_file: bool, language: Language) -> Option<String> {
        let study = Study::parse(text, Path::new("a.toml"), &Overrides::default());
        let source = Source {
            text: text.into(),
            is_own_file,
            added: vec!["my cox".into()],
            language,
        };
        source.reworded(&study.err().unwrap().to_string())
    }

    #[test]
    fn a_mistake_is_placed_by_its_keys() {
        let in_r = |more: &str| reworded(&format!("{DESIGN}{more}"), false, Language::R).unwrap();
        assert_eq!(
            in_r("covariates.'\u{e2}ge' = ['1', 'normal(0']\n[methods.cox]"),
            "in design$covariates[[\"\u{e2}ge\"]], which is \"normal(0\": `covariates.\u{e2}ge`: \
             expected `,` or `)`"
        );
        assert!(in_r("[[scenarios]]\n[[scenarios]]\nm = 1").starts_with("in scenarios[[2]]$m: "));
        assert!(in_r("").starts_with("the study has no methods"));
        let in_python = reworded(&format!("{DESIGN}looks.evens = 1"), false, Language::Python);
        let in_python = in_python.unwrap();
        assert!(in_python.starts_with("in design[\"looks\"][\"evens\"]: "));
    }

    #[test]
    fn only_the_lines_of_the_users_own_file_are_quoted() {
        let in_file = |more: &str| reworded(&format!("{DESIGN}{more}"), true, Language::R);
        assert_eq!(in_file("[methods.cox]\ntie = 1"), None);
        let added = in_file("[methods.'my cox']\nmethod = 'cox'\ntie = 1").unwrap();
        assert!(added.starts_with("in methods[[\"my cox\"]]$tie: unknown key"));
    }
}
