//! What is printed at the end of a run.

use survlab_core::summary::{StudySummary, View};

use super::contents::Contents;
use super::index::StudyIndex;
use super::labels::relabelled;
use super::{listings, notes, pivot, protocol, solved};
use crate::escape::plain;
use crate::{Cell, Table};

/// The rows of results that are printed; `summary.md` has them all.
const MOST_ROWS: usize = 240;
/// A table that is cut short keeps at least this many rows.
const FEWEST_ROWS: usize = 24;
/// Paired differences and figures on common replications are printed if they have no more rows.
const MOST_COMPARED_ROWS: usize = 60;
/// The most scenarios whose facts are printed.
const MOST_SCENARIOS: usize = 30;

/// A study's tables as aligned text, cut short if they are long. Only comparisons have their
/// Monte Carlo SEs.
pub fn terminal(study: &StudySummary) -> String {
    let (shown, mut wishes) = relabelled(study);
    let index = StudyIndex::new(&shown);
    let mut blocks = vec![format!("{}\n{}\n", plain(&study.title), notes::size(study))];
    let mut facts = study.scenarios.iter().flat_map(|scenario| &scenario.facts);
    let has_facts = facts.any(|fact| !fact.is_numerical_error());
    if has_facts && study.scenarios.len() <= MOST_SCENARIOS {
        let mut scenarios = listings::scenarios(&index);
        scenarios.remove_column("settings");
        blocks.push(without_errors(scenarios).text());
    }

    let shown = |view| {
        let tables = pivot::tables(&index, view).into_iter();
        Vec::from_iter(tables.filter(|own| !own.is_redundant).map(|own| own.table))
    };
    let mut tables = shown(View::Own);
    let rows = |tables: &[Table]| tables.iter().map(|table| table.rows.len()).sum::<usize>();
    let all = rows(&tables);
    if all > MOST_ROWS {
        tables.truncate(MOST_ROWS / FEWEST_ROWS);
        let each = MOST_ROWS / tables.len();
        for table in tables.iter_mut().filter(|table| table.rows.len() > each) {
            table.title += &format!(" (the first {each} of {} rows)", table.rows.len());
            table.rows.truncate(each);
        }
    }
    let left_out = all - rows(&tables);
    let mut tables = Vec::from_iter(tables.into_iter().map(without_errors));
    let comparisons = [View::Paired, View::Common].map(shown).concat();
    let are_too_long = rows(&comparisons) > MOST_COMPARED_ROWS;
    tables.extend(comparisons.into_iter().filter(|_| !are_too_long));
    let looks = Some(without_errors(protocol::table(&index)));
    tables.extend(looks.filter(|looks| (1..=MOST_ROWS).contains(&looks.rows.len())));
    let mut tables = tables.into_iter().peekable();
    while let Some(mut table) = tables.next() {
        // Notes that several tables share are printed once, under the last of them.
        if tables.peek().is_some_and(|next| next.notes == table.notes) {
            table.notes.clear();
        }
        blocks.push(table.text());
    }
    blocks.extend(solved::table(&index).map(|table| table.text()));
    wishes.extend(notes::unmet_wishes(&index));
    let layout = &study.layout;
    if !(layout.captions.is_empty() && layout.plots.is_empty() && layout.plot_scenarios.is_empty())
    {
        wishes.extend(Contents::new(study, &index).unmet);
    }
    blocks.extend(wishes.iter().map(|wish| plain(wish) + "\n"));
    let mut more = match left_out {
        0 => String::new(),
        rows => format!("{}, ", notes::counted(rows, "more row")),
    };
    if are_too_long {
        more += "the paired comparisons of methods, ";
    }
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
