//! A table as HTML, styled by the page that holds it.

use super::Table;
use crate::escape::xml;

/// In a table wider than this many characters, Monte Carlo SEs go below their figures.
const LONGEST_LINE: usize = 160;

impl Table {
    /// An HTML fragment. Its title is a third-level heading.
    pub fn html(&self) -> String {
        let mut out = String::new();
        if !self.title.is_empty() {
            out += &format!("<h3>{}</h3>\n", xml(&self.title));
        }
        out.extend(self.page_wide_parts().iter().map(|part| part.html_grid()));
        for note in &self.notes {
            out += &format!("<p class=\"note\">{}</p>\n", xml(note));
        }
        out
    }

    fn html_grid(&self) -> String {
        let numeric = self.numeric_columns();
        let class = |column: usize| if numeric[column] { "" } else { " class=\"t\"" };
        let is_wide = self.length_of_a_line() > LONGEST_LINE;
        let stacked = if is_wide { " stacked" } else { "" };
        let mut out = format!("<div class=\"table{stacked}\"><table>\n<thead>\n");
        let headings = self.heading_rows();
        for (level, row) in headings.iter().enumerate() {
            out += "<tr>";
            for (heading, span) in row {
                let attributes = match (level + 1 == headings.len(), heading.is_empty()) {
                    (true, _) => class(span.start).to_owned(),
                    (false, true) => format!(" colspan=\"{}\"", span.len()),
                    (false, false) => format!(" colspan=\"{}\" class=\"span\"", span.len()),
                };
                out += &format!("<th{attributes}>{}</th>", xml(heading));
            }
            out += "</tr>\n";
        }
        out += "</thead>\n<tbody>\n";
        for (row, starts_group) in self.group_starts().into_iter().enumerate() {
            if starts_group {
                out += "</tbody>\n<tbody>\n";
            }
            out += "<tr>";
            for (column, cell) in self.visible(row).enumerate() {
                out.extend(["<td", class(column), ">", &xml(&cell.shown())]);
                if let Some(error) = cell.shown_error() {
                    out.extend([" <small>", &xml(&error), "</small>"]);
                }
                out += "</td>";
            }
            out += "</tr>\n";
        }
        out + "</tbody>\n</table></div>\n"
    }
}
