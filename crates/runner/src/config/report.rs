//! Reads `[report]`: how the tables are arranged.

use survlab_core::suggest;
use survlab_core::summary::{Layout, Measure};

use super::read::{Node, Reader, Table};
use super::{ConfigError, Key, Kind, factor_name};

const NAMES: Kind = Kind::List(&Kind::Text);

/// The keys of `[report]`.
pub const REPORT_KEYS: [Key; 5] = [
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

    let known = || {
        factor_keys
            .iter()
            .map(|key| factor_name(key))
            .chain(Layout::WORDS)
    };
    let mut placed = Vec::new();
    for key in ["rows", "columns"] {
        for name in names(key) {
            if !known().any(|known| known == name) {
                let message = format!("`{name}` is not a factor; {}", suggest(name, known()));
                return Err(report.error(key, message));
            }
            if placed.contains(&name) {
                return Err(report.error(key, format!("`{name}` is placed twice")));
            }
            placed.push(name);
        }
    }
    let measures = names("measures").into_iter().map(measure);
    Ok(Layout {
        rows: owned("rows"),
        columns: owned("columns"),
        measures: measures
            .collect::<Result<_, _>>()
            .map_err(|message| report.error("measures", message))?,
        estimands: owned("estimands"),
        digits: report.has("digits").then(|| report.count("digits")),
    })
}

pub(super) fn measure(name: &str) -> Result<Measure, String> {
    Measure::from_name(&name.to_lowercase()).ok_or_else(|| {
        let hint = suggest(name, Measure::ALL.map(Measure::name));
        format!("unknown measure `{name}`; {hint}")
    })
}
