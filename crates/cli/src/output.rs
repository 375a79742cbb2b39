//! Results go to standard output and messages to standard error. Neither panics on a closed pipe.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use crate::error::Error;
use crate::events;

/// Writes `text` to standard output. A reader that closes the pipe early, such as `head`, is no
/// failure.
pub fn print(text: &str) -> Result<(), Error> {
    if events::print(text) {
        return Ok(());
    }
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Failure(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes a line for the user, if anyone is listening.
pub fn message(line: &str) {
    let line = plain(line);
    if !events::message(&line) {
        writeln!(io::stderr(), "{line}").ok();
    }
}

/// `text` with no control characters but its line ends, since a terminal would obey them.
pub fn plain(text: &str) -> String {
    text.replace(|it: char| it.is_control() && it != '\n', " ")
}

/// Writes something that the user should know.
pub fn note(text: &str) {
    message(&format!("note: {text}"));
}

/// Writes each warning to standard error.
pub fn warn(warnings: &[String]) {
    for warning in warnings {
        if !events::warning(&plain(warning)) {
            message(&survlab_report::wrapped(&format!("warning: {warning}")));
        }
    }
}

/// Writes a file that the user named, unless that would replace other content.
pub fn write_new(path: &Path, text: &str) -> Result<(), Error> {
    if path.exists() && std::fs::read(path).ok().as_deref() != Some(text.as_bytes()) {
        let path = path.display();
        let message = format!("{path} exists; remove it, or choose another name");
        return Err(Error::Input(message));
    }
    write_file(path, text)
}

pub fn write_file(path: &Path, content: impl AsRef<[u8]>) -> Result<(), Error> {
    survlab_io::write_atomically(path, content.as_ref())
        .map_err(|error| Error::Failure(format!("cannot write {}: {error}", path.display())))
}

/// A length of time, to the precision that a person wants.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..10.0 => format!("{seconds:.1} s"),
        ..120.0 => format!("{seconds:.0} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}
