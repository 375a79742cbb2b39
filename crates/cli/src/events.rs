//! A command's output and messages, as events for an R or Python package in place of a terminal.
//!
//! An event is a line of JSON with one key: `say` has progress to show as it is, `notice` has text
//! to show even in a quiet call, and `warning` and `error` have a sentence.

use std::io::{self, Write};
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde_json::json;
use survlab_report::Table;

use crate::bridge::Language;

const REDRAW: Duration = Duration::from_millis(250);

struct Listener {
    /// The call's temporary folder, which is left out of messages.
    folder: String,
    /// Internal names, each with the name that the user knows.
    aliases: Vec<(String, String)>,
    /// The package's language; `None` until the request has been read.
    language: Option<Language>,
    is_live: bool,
    printed: String,
    /// The tables among what was printed.
    tables: Vec<Table>,
    /// When the line of progress was drawn, and the width of what is left of it.
    drawn: (Instant, usize),
}

static LISTENER: Mutex<Option<Listener>> = Mutex::new(None);

fn with<T>(act: impl FnOnce(&mut Option<Listener>) -> T) -> T {
    act(&mut LISTENER.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Calls `act` on the listener, and says whether a package is listening.
fn tell(act: impl FnOnce(&mut Listener)) -> bool {
    with(|listener| listener.as_mut().map(act).is_some())
}

impl Listener {
    fn renamed(&self, text: &str) -> String {
        let renamed = |text: String, (ours, theirs): &(String, String)| text.replace(ours, theirs);
        let text = self.aliases.iter().fold(text.to_owned(), renamed);
        // On Windows, R and survlab put different separators after the folder.
        let without_folder =
            |text: String, separator| text.replace(&format!("{}{separator}", self.folder), "");
        ['/', MAIN_SEPARATOR].into_iter().fold(text, without_folder)
    }

    fn send(&self, kind: &str, text: &str) {
        let text = self.renamed(text);
        let reworded = self.language.map(|language| language.message(&text));
        let event = json!({ kind: reworded.unwrap_or(text) });
        writeln!(io::stdout(), "{event}").ok();
    }

    fn clear_progress(&mut self) {
        if self.drawn.1 > 0 {
            self.send("say", &format!("\r{}\r", " ".repeat(self.drawn.1)));
            self.drawn.1 = 0;
        }
    }
}

/// Whether the R or the Python package started this command.
pub fn is_for_a_package() -> bool {
    tell(|_| {})
}

pub fn start(folder: &Path) {
    with(|listener| {
        *listener = Some(Listener {
            folder: folder.display().to_string(),
            aliases: Vec::new(),
            language: None,
            is_live: false,
            tables: Vec::new(),
            printed: String::new(),
            drawn: (Instant::now(), 0),
        });
    });
}

/// Words all later events for `language`. If `is_live`, progress rewrites its line.
pub fn address(language: Language, is_live: bool) {
    tell(|listener| (listener.language, listener.is_live) = (Some(language), is_live));
}

pub fn alias(ours: String, theirs: String) {
    tell(|it| it.aliases.push((ours, theirs)));
}

/// Sends `error` to the package as the last event.
pub fn fail(error: &str) {
    if let Some(mut listener) = with(Option::take) {
        listener.clear_progress();
        listener.send("error", error);
    }
}

pub fn take_printed() -> String {
    let printed = with(|listener| {
        let listener = listener.as_mut()?;
        let printed = std::mem::take(&mut listener.printed);
        Some(listener.language?.page(&listener.renamed(&printed)))
    });
    printed.unwrap_or_default()
}

/// The text of `table`, which a listening package also gets as a table.
pub fn table_text(table: &Table) -> String {
    tell(|listener| listener.tables.push(table.clone()));
    table.text()
}

pub fn take_tables() -> Vec<Table> {
    let tables = with(|listener| Some(std::mem::take(&mut listener.as_mut()?.tables)));
    tables.unwrap_or_default()
}

/// Says `line` even in a quiet call.
pub fn notice(line: &str) {
    tell(|listener| listener.send("notice", &format!("{line}\n")));
}

/// Sends printed `text` to the package, and says whether a package is listening.
pub fn print(text: &str) -> bool {
    tell(|it| it.printed += text)
}

pub fn message(line: &str) -> bool {
    tell(|it| {
        if let Some(sentence) = line.strip_prefix("warning: ") {
            it.send("warning", sentence);
        } else if !line.contains(&it.folder) {
            it.clear_progress();
            it.send("say", &format!("{line}\n"));
        }
    })
}

pub fn warning(sentence: &str) -> bool {
    tell(|it| it.send("warning", sentence))
}

pub fn progress(line: impl FnOnce() -> String) -> bool {
    with(|listener| {
        let Some(it) = listener.as_mut().filter(|it| it.is_live) else {
            return false;
        };
        if it.drawn.0.elapsed() >= REDRAW {
            let line = format!("{:1$}", line(), it.drawn.1);
            it.send("say", &format!("\r{line}"));
            it.drawn = (Instant::now(), line.len());
        }
        true
    })
}
