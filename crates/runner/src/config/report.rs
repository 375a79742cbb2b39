//! Reads `[report]`: how the tables are arranged.

use survlab_core::summary::{Layout, Measure};

use super::read::{Node, Reader, Table};
use super::{ConfigError, Key, Kind, factor_name};

const NAMES: Kind = Kind::List(&Kind::Text);

/// The keys of `[report]`.
pub const REPORT_KEYS: [Key; 6] = [
    Key::new(
        "aim",
        Kind::Text,
        "What the study is for, to open the report.",
    )
    .optional(),
    Key::new(
        "rows",
        NAMES,
        "What runs down a table, outermost first: factors, scenario, method, estimand, measure.",
    )
    .optional(),
    Key::new(
        "columns",
        NAMES,
        "What runs across a table, in the same words.",
    )
    .optional(),
    Key::new("measures", NAMES, "The measures to show, in order.").optional(),
    Key::new("estimands", NAMES, "The estimands to show, in order.").optional(),
    Key::new(
        "digits",
        Kind::Count(0, Layout::MOST_DIGITS as u64),
        "Decimal places; MSE gets one more, and percentages two fewer.",
    )
    .optional(),
];

pub(super) fn layout(
    reader: Reader<'_>,
    node: Option<&Node<'_>>,
    factor_keys: &[&str],
) -> Result<Layout, ConfigError> {
    let Some(node) = node else {
        return Ok(Layout::default());
    };
    let report = reader.settings(&Table::of("report", node)?, &REPORT_KEYS)?;
    let names = |key| {
        if report.has(key) {
            report.texts(key)
        } else {
            Vec::new()
        }
    };
    let owned = |key| names(key).into_iter().map(str::to_owned).collect();

    let measures = names("measures").into_iter().map(Measure::parse);
    let layout = Layout {
        rows: owned("rows"),
        columns: owned("columns"),
        measures: measures
            .collect::<Result<_, _>>()
            .map_err(|message| report.error("measures", message))?,
        estimands: owned("estimands"),
        digits: report.has("digits").then(|| report.count("digits")),
        aim: report.has("aim").then(|| report.text("aim").to_owned()),
    };
    let factors: Vec<&str> = factor_keys.iter().map(|key| factor_name(key)).collect();
    layout
        .check(&factors)
        .map_err(|(key, message)| report.error(key, message))?;
    Ok(layout)
}
