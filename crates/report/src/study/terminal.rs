//! What is printed at the end of a run.

use survlab_core::summary::StudySummary;

use super::index::Index;
use super::{listings, notes, pivot};
use crate::escape::plain;
use crate::{Cell, Table};

/// The rows of results that are printed; `summary.md` has them all.
const MOST_ROWS: usize = 160;
/// The most scenarios whose facts are printed.
const MOST_SCENARIOS: usize = 30;

/// A study's tables as aligned text, without Monte Carlo SEs, and cut short if they are long.
pub fn terminal(study: &StudySummary) -> String {
    let index = Index::new(study);
    let mut blocks = vec![format!("{}\n{}\n", plain(&study.title), notes::size(study))];
    let has_facts = study.scenarios.iter().any(|s| !s.facts.is_empty());
    if has_facts && study.scenarios.len() <= MOST_SCENARIOS {
        let mut scenarios = listings::scenarios(&index);
        scenarios.remove_column("settings");
        blocks.push(without_errors(scenarios).text());
    }

    let (mut room, mut left_out) = (MOST_ROWS, 0);
    for mut table in pivot::tables(&index) {
        let rows = table.rows.len();
        if room < MOST_ROWS && (rows > room || left_out > 0) {
            left_out += rows;
            continue;
        }
        left_out += rows.saturating_sub(room);
        table.rows.truncate(room);
        room -= table.rows.len();
        blocks.push(without_errors(table).text());
    }
    blocks.extend(
        notes::unmet_wishes(&index)
            .iter()
            .map(|wish| plain(wish) + "\n"),
    );
    let more = match left_out {
        0 => String::new(),
        rows => format!("{}, ", notes::counted(rows, "more row")),
    };
    blocks.push(format!(
        "summary.md has {more}the Monte Carlo standard errors and the design.\n"
    ));
    blocks.join("\n")
}

fn without_errors(mut table: Table) -> Table {
    for cell in table.rows.iter_mut().flatten() {
        if let Cell::Number { mcse, .. } = cell {
            *mcse = None;
        }
    }
    table
}
