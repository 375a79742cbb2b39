//! The formats that line up in a fixed-width font: terminal text and Markdown.

use unicode_width::UnicodeWidthStr;

use super::{Cell, Table};
use crate::escape;

/// The width past which a table is continued below.
const TABLE_WIDTH: usize = 150;
const NOTE_WIDTH: usize = 100;
/// One very long cell does not pad all the others out to its length.
const WIDEST_PADDING: usize = 100;
const GAP: &str = "  ";

impl Table {
    /// Aligned text, for a terminal.
    pub fn text(&self) -> String {
        let widths = self.widths(&self.body(escape::plain));
        let span = |widths: &[usize]| widths.iter().map(|width| width + GAP.len()).sum::<usize>();
        let room = TABLE_WIDTH.saturating_sub(span(&widths[..self.labels.min(widths.len())]));
        let parts = self.parts(|columns| span(&widths[columns]) <= room.max(TABLE_WIDTH / 2));
        let parts: Vec<String> = parts.iter().map(|part| part.text_grid()).collect();

        let mut out = String::new();
        if !self.title.is_empty() {
            out += &(escape::plain(&self.title) + "\n");
        }
        out += &parts.join("\n");
        for note in &self.notes {
            out += &(wrap(&escape::plain(note), NOTE_WIDTH).join("\n") + "\n");
        }
        out
    }

    /// A Markdown pipe table. Its title is a third-level heading.
    pub fn markdown(&self) -> String {
        let mut blocks = Vec::new();
        if !self.title.is_empty() {
            blocks.push(format!("### {}\n", escape::markdown(&self.title)));
        }
        blocks.extend(self.page_wide_parts().iter().map(|p| p.markdown_grid()));
        blocks.extend(self.notes.iter().map(|note| escape::markdown(note) + "\n"));
        blocks.join("\n")
    }

    fn body(&self, escape: fn(&str) -> String) -> Vec<Vec<String>> {
        let show = |cell: &Cell| escape(&cell.shown_with_error());
        (0..self.rows.len())
            .map(|row| self.visible(row).map(show).collect())
            .collect()
    }

    /// Widths that hold the cells and, between them, the headings that span them.
    fn widths(&self, body: &[Vec<String>]) -> Vec<usize> {
        let mut widths = widest(body, self.columns.len());
        for (heading, span) in self.heading_rows().into_iter().rev().flatten() {
            let room = widths[span.clone()].iter().sum::<usize>() + GAP.len() * (span.len() - 1);
            widths[span.start] += escape::plain(heading).width().saturating_sub(room);
        }
        widths
    }

    fn text_grid(&self) -> String {
        let body = self.body(escape::plain);
        let (widths, numeric) = (self.widths(&body), self.numeric_columns());
        let room = |widths: &[usize]| {
            widths.iter().sum::<usize>() + GAP.len() * widths.len().saturating_sub(1)
        };
        let headings = self.heading_rows();
        let mut lines = Vec::new();
        for (level, row) in headings.iter().enumerate() {
            let cells = row.iter().map(|(heading, span)| {
                let (heading, width) = (escape::plain(heading), room(&widths[span.clone()]));
                if level + 1 == headings.len() || heading.is_empty() {
                    return pad(&heading, width, numeric[span.start]);
                }
                let heading = match heading.width() + 4 <= width {
                    true => format!(" {heading} "),
                    false => heading,
                };
                let spare = width.saturating_sub(heading.width());
                "─".repeat(spare / 2) + &heading + &"─".repeat(spare - spare / 2)
            });
            lines.push(cells.collect::<Vec<_>>().join(GAP));
        }
        let rule = "─".repeat(room(&widths));
        lines.push(rule.clone());
        lines.extend(body.iter().map(|r| padded(r, &widths, &numeric).join(GAP)));
        lines.push(rule);
        let line = |line: &String| line.trim_end().to_owned() + "\n";
        lines.iter().map(line).collect()
    }

    /// Markdown has one row of headings, so the inner ones follow it in bold.
    fn markdown_grid(&self) -> String {
        let mut grid = Vec::new();
        for (level, row) in self.heading_rows().into_iter().enumerate() {
            let mut cells = vec![String::new(); self.columns.len()];
            for (heading, span) in row {
                let heading = escape::markdown(heading.trim());
                cells[span.start] = match level == 0 || heading.is_empty() {
                    true => heading,
                    false => format!("**{heading}**"),
                };
            }
            grid.push(cells);
        }
        grid.extend(self.body(escape::markdown));
        let numeric = self.numeric_columns();
        let mut widths = widest(&grid, self.columns.len());
        widths.iter_mut().for_each(|width| *width = 3.max(*width));
        let rule = widths.iter().zip(&numeric).map(|(width, right)| {
            let end = if *right { ":" } else { "-" };
            "-".repeat(width - 1) + end
        });
        grid.insert(grid.len().min(1), rule.collect());
        let line =
            |row: &Vec<String>| format!("| {} |\n", padded(row, &widths, &numeric).join(" | "));
        grid.iter().map(line).collect()
    }
}

fn widest(grid: &[Vec<String>], columns: usize) -> Vec<usize> {
    let widest = |column: usize| grid.iter().map(|row| row[column].width()).max();
    (0..columns)
        .map(|column| widest(column).unwrap_or(0).min(WIDEST_PADDING))
        .collect()
}

fn padded(row: &[String], widths: &[usize], right: &[bool]) -> Vec<String> {
    (0..row.len())
        .map(|column| pad(&row[column], widths[column], right[column]))
        .collect()
}

fn pad(text: &str, width: usize, right: bool) -> String {
    let padding = " ".repeat(width.saturating_sub(text.width()));
    match right {
        true => padding + text,
        false => text.to_owned() + &padding,
    }
}

/// Breaks `text` at spaces into lines of at most `width` columns, apart from longer words.
fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.width() + 1 + word.width() <= width => line.extend([" ", word]),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}
