//! A mistake in a study file, and how it is shown.

use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::Error;

/// A mistake, at a range of the file's bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ConfigError {
    pub message: String,
    pub span: Range<usize>,
}

impl ConfigError {
    pub fn new(message: impl Into<String>, span: Range<usize>) -> Self {
        Self {
            message: message.into(),
            span,
        }
    }

    /// The message with its line and column, above the line itself.
    pub(crate) fn show(&self, path: &Path, text: &str) -> Error {
        let start = text.floor_char_boundary(self.span.start);
        let line_end = text[start..]
            .find(['\r', '\n'])
            .map_or(text.len(), |at| start + at);
        let end = text.floor_char_boundary(self.span.end.clamp(start, line_end));
        let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let line = 1 + text[..start].matches('\n').count();
        let column = 1 + text[line_start..start].chars().count();

        let snippet = Snippet::source(&text[line_start..line_end])
            .line_start(line)
            .path(path.to_string_lossy())
            .annotation(AnnotationKind::Primary.span(start - line_start..end - line_start));
        let excerpt = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
        Error::Input(format!(
            "line {line}, column {column}: {}\n{excerpt}",
            self.message
        ))
    }
}
