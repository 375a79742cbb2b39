//! A table as LaTeX, in the style of booktabs.

use std::ops::Range;

use super::{Cell, Table};
use crate::escape::latex;

/// The lines of a table that fit a page, with its headings and notes.
const LINES_PER_PAGE: usize = 36;
/// A column with longer text is set as a paragraph, with about this much on a line.
const LONGEST_TEXT: usize = 45;
/// In a table wider than this many characters, Monte Carlo SEs go below their figures.
const LONGEST_LINE: usize = 130;

impl Table {
    /// `table` floats, one for each page that the table needs. They use the packages `booktabs`
    /// and `graphicx`, and shrink to the width of the text if they are wider.
    pub fn latex(&self) -> String {
        let mut grids = Vec::new();
        for part in self.page_wide_parts() {
            let is_stacked = part.length_of_a_line() > LONGEST_LINE;
            let pages = part.pages(is_stacked).into_iter();
            grids.extend(pages.map(|rows| part.page(rows).tabular(is_stacked)));
        }

        let mut out = String::new();
        for (page, grid) in grids.iter().enumerate() {
            // LaTeX holds only so many floats back.
            if page > 0 {
                out += "\\clearpage\n";
            }
            out += "\\begin{table}[htbp]\n\\centering\\small\n";
            if !self.title.is_empty() {
                let (same_number, continued) = match page {
                    0 => ("", ""),
                    _ => (r"\addtocounter{table}{-1}", " (continued)"),
                };
                let title = latex(&self.title);
                out += &format!("{same_number}\\caption{{{title}{continued}}}");
                if page == 0 && !self.name.is_empty() {
                    out += &format!("\\label{{tab:{}}}", self.name);
                }
                out += "\\smallskip\n";
            }
            out += "\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n";
            out += &format!("{grid}}}\n");
            if page + 1 == grids.len() && !self.notes.is_empty() {
                let notes = latex(&self.notes.join(" "));
                out += &format!("\\par\\smallskip{{\\footnotesize\\raggedright {notes}\\par}}\n");
            }
            out += "\\end{table}\n";
        }
        out
    }

    /// The rows of each page. A page ends between groups of rows where it can. Stacked lines are
    /// small, so half as many again fit.
    fn pages(&self, is_stacked: bool) -> Vec<Range<usize>> {
        let height = |cell: &Cell| match cell {
            Cell::Text(text) => text.len().div_ceil(LONGEST_TEXT),
            Cell::Number { mcse: Some(_), .. } if is_stacked => 2,
            _ => 1,
        };
        let height = |row: usize| self.rows[row].iter().map(height).fold(1, usize::max);
        let (starts, rows) = (self.group_starts(), self.rows.len());
        let (mut pages, mut start) = (Vec::new(), 0);
        while start < rows {
            let mut lines = height(start);
            let overflow = (start + 1..rows).find(|&row| {
                lines += height(row);
                lines > LINES_PER_PAGE + usize::from(is_stacked) * LINES_PER_PAGE / 2
            });
            let last_break = |most| (start + 1..=most).rfind(|&row| starts[row]).unwrap_or(most);
            let end = overflow.map_or(rows, last_break);
            pages.push(start..end);
            start = end;
        }
        pages
    }

    fn page(&self, rows: Range<usize>) -> Self {
        Self {
            columns: self.columns.clone(),
            labels: self.labels,
            rows: self.rows[rows].to_vec(),
            ..Self::default()
        }
    }

    fn tabular(&self, is_stacked: bool) -> String {
        let is_long =
            self.columns_with(|it| matches!(it, Cell::Text(text) if text.len() > LONGEST_TEXT));
        let alignment = |(column, numeric): (usize, bool)| match numeric {
            true => "r",
            false if is_long[column] => "p{8cm}",
            false => "l",
        };
        let columns = self.numeric_columns().into_iter().enumerate();
        let alignments: String = columns.map(alignment).collect();
        let mut out = format!("\\begin{{tabular}}{{{alignments}}}\n\\toprule\n");

        let headings = self.heading_rows();
        for (level, row) in headings.iter().enumerate() {
            let (mut cells, mut rules) = (Vec::new(), String::new());
            for (heading, span) in row {
                if level + 1 == headings.len() {
                    cells.push(latex(heading));
                    continue;
                }
                let (count, text) = (span.len(), latex(heading));
                cells.push(format!("\\multicolumn{{{count}}}{{c}}{{{text}}}"));
                if !heading.is_empty() {
                    rules += &format!("\\cmidrule(lr){{{}-{}}}", span.start + 1, span.end);
                }
            }
            out += &format!("{} \\\\{rules}\n", cells.join(" & "));
        }
        out += "\\midrule\n";
        for (row, starts_group) in self.group_starts().into_iter().enumerate() {
            if starts_group {
                out += "\\addlinespace\n";
            }
            let (mut cells, errors): (Vec<_>, Vec<_>) = self.visible(row).map(latex_cell).unzip();
            if is_stacked && errors.iter().any(|error| !error.is_empty()) {
                out += &format!("{} \\\\[-2pt]\n", cells.join(" & "));
                cells = errors;
            } else {
                for (cell, error) in cells.iter_mut().zip(errors).filter(|it| !it.1.is_empty()) {
                    cell.extend([" ", &error]);
                }
            }
            out += &format!("{} \\\\\n", cells.join(" & "));
        }
        out + "\\bottomrule\n\\end{tabular}"
    }
}

/// A cell, and its Monte Carlo SE or nothing.
fn latex_cell(cell: &Cell) -> (String, String) {
    let shown = match cell {
        Cell::Number { .. } => latex(&cell.shown()).replace('-', "$-$"),
        Cell::Text(_) | Cell::Empty => latex(&cell.shown()),
    };
    let error = cell
        .shown_error()
        .map(|error| format!("{{\\scriptsize {}}}", latex(&error)));
    (shown, error.unwrap_or_default())
}
