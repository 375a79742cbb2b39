//! A table as LaTeX, in the style of booktabs.

use std::ops::Range;

use super::{Cell, Table};
use crate::escape::latex;

/// The rows that fit a page, with headings and notes.
const ROWS_PER_PAGE: usize = 36;
/// A column with longer text is set as a paragraph.
const LONGEST_LINE: usize = 50;

impl Table {
    /// `table` floats, one for each page that the table needs. They use the packages `booktabs`
    /// and `graphicx`, and shrink to the width of the text if they are wider.
    pub fn latex(&self) -> String {
        let mut grids = Vec::new();
        for part in self.page_wide_parts() {
            let starts = part.group_starts();
            let mut start = 0;
            while start < part.rows.len() {
                let most = start + ROWS_PER_PAGE;
                let end = match most < part.rows.len() {
                    true => (start + 1..=most).rfind(|&row| starts[row]).unwrap_or(most),
                    false => part.rows.len(),
                };
                grids.push(part.page(start..end).tabular());
                start = end;
            }
        }

        let mut out = String::new();
        for (page, grid) in grids.iter().enumerate() {
            // LaTeX holds only so many floats back.
            if page > 0 {
                out += "\\clearpage\n";
            }
            out += "\\begin{table}[htbp]\n\\centering\\small\n";
            if !self.title.is_empty() {
                let continued = if page > 0 { " (continued)" } else { "" };
                out += &format!("\\caption{{{}{continued}}}\n", latex(&self.title));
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

    fn page(&self, rows: Range<usize>) -> Self {
        Self {
            columns: self.columns.clone(),
            labels: self.labels,
            rows: self.rows[rows].to_vec(),
            ..Self::default()
        }
    }

    fn tabular(&self) -> String {
        let is_long = |column: usize| {
            (0..self.rows.len()).any(
                |row| matches!(self.cell(row, column), Cell::Text(text) if text.len() > LONGEST_LINE),
            )
        };
        let alignment = |(column, numeric): (usize, bool)| match numeric {
            true => "r",
            false if is_long(column) => "p{8cm}",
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
            let cells: Vec<String> = self.visible(row).map(latex_cell).collect();
            out += &format!("{} \\\\\n", cells.join(" & "));
        }
        out + "\\bottomrule\n\\end{tabular}"
    }
}

fn latex_cell(cell: &Cell) -> String {
    let shown = match cell {
        Cell::Number { .. } => latex(&cell.shown()).replace('-', "$-$"),
        Cell::Text(_) | Cell::Empty => latex(&cell.shown()),
    };
    match cell.shown_error() {
        Some(error) => format!("{shown} {{\\scriptsize {}}}", latex(&error)),
        None => shown,
    }
}
