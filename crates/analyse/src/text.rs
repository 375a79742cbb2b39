//! Figures in sentences, and the table of estimates.

use survlab_core::Estimate;
use survlab_report::{Cell, Format, Table};

/// How a fit shows a figure in the user's units.
pub const FIGURE: Format = Format::Significant(4);

/// `p = 0.040` or `p < 0.001`.
pub fn p_equals(p: f64) -> String {
    format!("p = {}", Format::PValue.show(p)).replace("= <", "< ")
}

/// A table of `estimates` in this `format`, with any standard errors, intervals and p-values, and
/// with their flags as notes.
pub fn estimates_table(
    format: Format,
    title: &str,
    heading: &str,
    estimates: &[Estimate],
) -> Table {
    type Statistic = fn(&Estimate) -> Option<f64>;
    let columns: [(&str, Statistic, Format); 5] = [
        ("Estimate", |row| Some(row.estimate), format),
        ("SE", |row| row.se, Format::Significant(3)),
        ("Lower 95%", |row| row.lower, format),
        ("Upper 95%", |row| row.upper, format),
        ("p", |row| row.p_value, Format::PValue),
    ];
    let columns =
        (columns.iter()).filter(|(_, figure, _)| estimates.iter().any(|row| figure(row).is_some()));
    let headings = columns.clone().map(|(heading, ..)| *heading);
    let mut table = Table::new(title, [heading].into_iter().chain(headings));
    let mut flags: Vec<&str> = Vec::new();
    for row in estimates {
        let mut name = row.name.clone();
        if let Some(flag) = row.flag.as_deref() {
            let number = 1 + flags.iter().take_while(|known| **known != flag).count();
            if number > flags.len() {
                flags.push(flag);
                table.note(format!("[{number}] {flag}"));
            }
            name += &format!(" [{number}]");
        }
        let figures =
            (columns.clone()).map(|(_, figure, format)| Cell::number(figure(row), *format));
        table.push([Cell::text(name)].into_iter().chain(figures));
    }
    table
}

/// `text` with a capital first letter, to start a heading.
pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}
