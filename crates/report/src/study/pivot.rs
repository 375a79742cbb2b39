//! The tables of performance measures, arranged as the layout asks.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use survlab_core::summary::{Layout, Measure, Performance, View};

use super::arrangement::{Arrangement, Dimension};
use super::digits::Digits;
use super::index::{Entry, StudyIndex};
use super::notes;
use crate::{Cell, Table};

/// A layout that leaves a large table emptier than this is given up for the usual one.
const MOST_CELLS_PER_FIGURE: usize = 20;
const LARGE_TABLE: usize = 100_000;

/// What stands along the `measure` dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Item {
    Truth,
    /// A position in [`StudyIndex::measures`].
    Measure(usize),
    /// Holds the scores of a method that has no other measure.
    Blank,
    Failed,
    Flagged,
    /// The replications behind a comparison.
    Used,
}

/// A position along one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Place {
    /// Every level of a factor that the method ignores.
    Any,
    Level {
        factor: usize,
        level: usize,
    },
    Method(usize),
    /// With the measure, if this is a score that is set beside the other estimands.
    Estimand(usize, Option<usize>),
    Item(Item),
}

type Places = Vec<Place>;

struct Pivot<'a> {
    index: &'a StudyIndex<'a>,
    view: View,
    arrangement: Arrangement,
    digits: Digits<'a>,
}

/// A table of performance measures, with what decides its place on a page.
#[derive(Clone)]
pub(super) struct PerformanceTable {
    pub(super) table: Table,
    /// The positions of the estimands in the table.
    pub(super) estimands: BTreeSet<usize>,
    /// Whether the first column names the estimand of each row.
    pub(super) starts_with_estimand: bool,
    /// Whether the table is on common replications, and these differ from each method's own by so
    /// few that it would only repeat the main table.
    pub(super) is_redundant: bool,
}

/// Whether a result loses more than a few of its replications when only the common ones are used.
/// A few are 1% of them or two, whichever is more, but never over a tenth.
fn loses_replications(result: &Performance) -> bool {
    result.common.iter().any(|common| {
        let own = result.figure(common.measure).map_or(0, |own| own.n_used);
        let few = (own / 100).max(2).min(own / 10);
        own.saturating_sub(common.n_used) > few
    })
}

/// The tables of a study. Time and memory are in proportion to the figures shown.
pub(super) fn tables(index: &StudyIndex, view: View) -> Vec<PerformanceTable> {
    let arranged = |layout: &Layout| {
        let (arrangement, digits) = (Arrangement::new(index, layout), Digits::new(index));
        let pivot = Pivot {
            index,
            view,
            arrangement,
            digits,
        };
        pivot.tables()
    };
    arranged(&index.study.layout).unwrap_or_else(|| {
        let mut tables = arranged(&Layout::default()).unwrap_or_default();
        for PerformanceTable { table, .. } in &mut tables {
            table.note("The rows and columns asked for would leave nearly every cell empty.");
        }
        tables
    })
}

impl<'a> Pivot<'a> {
    fn tables(&self) -> Option<Vec<PerformanceTable>> {
        let mut entries: BTreeMap<Places, Vec<Entry>> = BTreeMap::new();
        let is_wanted = |&it: &Entry<'a>| self.view == View::Own || self.measures(it).count() > 0;
        for entry in self.index.shown().filter(is_wanted) {
            let key = self.key(&self.arrangement.tables, entry, Item::Blank, None);
            entries.entry(key).or_default().push(entry);
        }
        let tables = entries
            .into_iter()
            .map(|(key, entries)| self.table(&key, entries));
        let mut tables: Vec<PerformanceTable> = tables.collect::<Option<_>>()?;
        tables.retain(|own| !own.table.rows.is_empty());
        Some(tables)
    }

    fn key(
        &self,
        dimensions: &[Dimension],
        entry: Entry,
        item: Item,
        score: Option<usize>,
    ) -> Places {
        let method = entry.performance.method;
        let place = |dimension: &Dimension| match *dimension {
            Dimension::Factor(factor)
                if self.index.is_constant(method, self.view, factor)
                    && self.arrangement.rows.contains(dimension) =>
            {
                Place::Any
            }
            Dimension::Factor(factor) => {
                let level = self.index.factors[factor].levels[entry.scenario];
                Place::Level { factor, level }
            }
            Dimension::Method => Place::Method(method),
            Dimension::Estimand => Place::Estimand(entry.estimand, score),
            Dimension::Measure => Place::Item(item),
        };
        dimensions.iter().map(place).collect()
    }

    /// The positions of the measures to show for a result.
    fn measures(&self, entry: Entry<'a>) -> impl Iterator<Item = (usize, Measure)> {
        let measures = self.index.measures().iter().copied().enumerate();
        measures
            .filter(move |&(_, measure)| self.index.shows(entry.performance, self.view, measure))
    }

    fn table(&self, key: &Places, mut entries: Vec<Entry<'a>>) -> Option<PerformanceTable> {
        let Arrangement { rows, columns, .. } = &self.arrangement;
        // Of the results that a method repeats over a factor, keep the one that has got furthest.
        entries.sort_by_key(|entry| {
            u64::MAX - self.index.study.scenarios[entry.scenario].replications
        });
        let mut seen = HashSet::new();
        entries.retain(|&entry| {
            seen.insert([rows, columns].map(|axis| self.key(axis, entry, Item::Blank, None)))
        });

        let cells = self.cells(&entries);
        let across: BTreeSet<&Places> = cells.values().flatten().map(|cell| &cell.0).collect();
        let figures: usize = cells.values().map(Vec::len).sum();
        let is_usual = columns == &[Dimension::Measure];
        if !is_usual
            && cells.len() * across.len() > LARGE_TABLE.max(MOST_CELLS_PER_FIGURE * figures)
        {
            return None;
        }

        let mut table = Table::new(self.title(key), rows.iter().map(|&d| self.heading(d)));
        table.labels = rows.len();
        table.columns.extend(across.iter().map(|key| match key[..] {
            [] => vec!["Value".to_owned()],
            _ => key.iter().map(|&place| self.setting(place)).collect(),
        }));
        let positions: HashMap<&Places, usize> = across.into_iter().zip(rows.len()..).collect();
        for (key, cells) in &cells {
            let mut row: Vec<Cell> = key.iter().map(|&place| self.label(place).into()).collect();
            row.resize(table.columns.len(), Cell::Empty);
            for (column, cell) in cells {
                row[positions[column]] = cell.clone();
            }
            table.rows.push(row);
        }
        table.notes = match self.view {
            View::Own => notes::under_table(self.index, &entries),
            view => notes::under_comparison(self.index, view, &entries),
        };
        let loses = |entry: &Entry| loses_replications(entry.performance);
        Some(PerformanceTable {
            table,
            estimands: entries.iter().map(|entry| entry.estimand).collect(),
            starts_with_estimand: rows.first() == Some(&Dimension::Estimand),
            is_redundant: self.view == View::Common && !entries.iter().any(loses),
        })
    }

    /// The cells of each row, each with the key of its column.
    fn cells(&self, entries: &[Entry<'a>]) -> BTreeMap<Places, Vec<(Places, Cell)>> {
        let Arrangement { rows, columns, .. } = &self.arrangement;
        let beside = self.arrangement.sets_scores_beside();
        let measures_across = columns.contains(&Dimension::Measure);
        let is_own = self.view == View::Own;
        let has_truth = is_own && measures_across && self.index.study.layout.measures.is_empty();
        // Counts of failures fill a whole column, or the whole row of one group.
        let axis = if measures_across { columns } else { rows };
        let group = |entry: Entry| self.key(axis, entry, Item::Blank, None);
        let counts = |entry: Entry| {
            let result = entry.performance;
            let figures = self
                .measures(entry)
                .filter_map(|it| result.figure_in(self.view, it.1));
            match self.view {
                View::Own => vec![
                    (Item::Failed, result.n_failed),
                    (Item::Flagged, result.n_flagged),
                ],
                View::Common => vec![(Item::Used, figures.map(|it| it.n_used).min().unwrap_or(0))],
                View::Paired => Vec::new(),
            }
        };

        let mut counted = HashSet::new();
        let mut first_items: HashMap<Places, Item> = HashMap::new();
        for &entry in entries {
            let nonzero = counts(entry).into_iter().filter(|(_, count)| *count > 0);
            counted.extend(nonzero.map(|(item, _)| (group(entry), item)));
            if let Some((position, _)) = self.measures(entry).find(|(_, m)| beside && !m.is_score())
            {
                let first = first_items.entry(group(entry)).or_insert(Item::Blank);
                *first = Item::Measure(position).min(*first);
            }
        }

        let mut cells: BTreeMap<Places, Vec<(Places, Cell)>> = BTreeMap::new();
        for &entry in entries {
            let mut put = |item: Item, score: Option<usize>, cell: Cell| {
                let row = cells.entry(self.key(rows, entry, item, score)).or_default();
                row.push((self.key(columns, entry, item, score), cell));
            };
            let group = group(entry);
            let first_item = *first_items.get(&group).unwrap_or(&Item::Blank);
            for (position, measure) in self.measures(entry) {
                let Some(figure) = entry.performance.figure_in(self.view, measure) else {
                    continue;
                };
                let format = self.digits.format(entry.estimand, measure);
                let cell = Cell::figure(figure.value, figure.mcse, format);
                match beside && measure.is_score() {
                    true => put(first_item, Some(position), cell),
                    false => put(Item::Measure(position), None, cell),
                }
            }
            let first = self.measures(entry).next();
            if let (Some(truth), true) = (entry.performance.truth, has_truth) {
                let format = self.digits.format(entry.estimand, Measure::Mean);
                put(Item::Truth, None, Cell::number(truth, format));
            }
            let score = first
                .filter(|(_, m)| beside && m.is_score())
                .map(|first| first.0);
            for (item, count) in counts(entry) {
                if (first.is_some() || count > 0) && counted.contains(&(group.clone(), item)) {
                    put(item, score, Cell::count(count));
                }
            }
        }
        cells
    }

    fn title(&self, key: &Places) -> String {
        let settings: Vec<String> = key.iter().map(|&place| self.setting(place)).collect();
        let title = match self.view {
            View::Own => self.index.heading,
            View::Common => "On common replications",
            View::Paired => "Paired differences",
        };
        match settings.is_empty() {
            true => title.into(),
            false => format!("{title}: {}", settings.join(", ")),
        }
    }

    fn heading(&self, dimension: Dimension) -> &str {
        match dimension {
            Dimension::Factor(factor) => &self.index.factors[factor].name,
            Dimension::Method => "method",
            Dimension::Estimand => "estimand",
            Dimension::Measure => "measure",
        }
    }

    /// A place's text where no heading names its dimension.
    fn setting(&self, place: Place) -> String {
        match place {
            Place::Level { factor, level } => self.index.factors[factor].setting(level),
            _ => self.label(place),
        }
    }

    fn label(&self, place: Place) -> String {
        let index = self.index;
        match place {
            Place::Any => "any".into(),
            Place::Level { factor, level } => index.factors[factor].labels[level].clone(),
            Place::Method(method) => index.study.methods[method].marked_label(),
            Place::Estimand(estimand, None) => index.estimands[estimand].into(),
            Place::Estimand(estimand, Some(score)) => {
                let measure = index.measures()[score];
                match index.has_one_estimand_with(measure) {
                    true => measure.label().into(),
                    false => format!("{} of {}", measure.label(), index.estimands[estimand]),
                }
            }
            Place::Item(Item::Truth) => "Truth".into(),
            Place::Item(Item::Measure(position)) => index.measures()[position].label().into(),
            Place::Item(Item::Blank) => String::new(),
            Place::Item(Item::Used) => "Replications".into(),
            Place::Item(Item::Failed) => "Failed".into(),
            Place::Item(Item::Flagged) => "Flagged".into(),
        }
    }
}
