//! One scenario's lines of the summary, and its rows of `replications.parquet`.

use rayon::prelude::*;
use survlab_core::summary::{Performance, Record};

use super::cell::{Cell, estimand_groups};
use super::parquet::RecordColumn;
use crate::performance::summarise;
use crate::store::Holdings;
use crate::{Error, Observer, Plan};

/// About the memory that a record takes on its way into a row group, besides its message.
const ROW_BYTES: u64 = 400;
/// About the memory that all the records of a row group may take.
const GROUP_BYTES: u64 = 24 << 20;

/// The replications that all methods of a scenario have.
pub(super) struct Scenario<'a> {
    pub plan: &'a Plan,
    pub reps: Vec<u32>,
    pub cells: Vec<Cell<'a>>,
}

impl<'a> Scenario<'a> {
    /// Opens the scenario's cells, and keeps their records in memory as far as `room` bytes allow.
    pub fn open(
        plan: &'a Plan,
        scenario: usize,
        holdings: &'a [Holdings<'a>],
        reps: Vec<u32>,
        room: u64,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let stored: u64 = holdings.iter().map(Holdings::bytes).sum();
        let cells = holdings.par_iter().enumerate().map(|(method, holdings)| {
            let share = holdings.bytes() as f64 / stored as f64;
            observer.go_on()?;
            Cell::open(
                plan,
                (scenario, method),
                holdings,
                &reps,
                (share * room as f64) as u64,
            )
        });
        let cells = cells.collect::<Result<_, _>>()?;
        Ok(Self { plan, reps, cells })
    }

    /// The scenario's performance measures, by method and then by estimand.
    pub fn performance(&self, observer: &dyn Observer) -> Result<Vec<Performance>, Error> {
        let references = Vec::from_iter((0..self.cells.len()).map(|it| self.plan.reference_of(it)));
        let mut lines = Vec::new();
        for names in estimand_groups(&self.cells, self.reps.len()) {
            let load = |method: usize| {
                observer.go_on()?;
                self.cells[method].series(&names, &self.reps)
            };
            let records = names.len() * self.reps.len();
            lines.extend(summarise(
                &references,
                records,
                load,
                self.plan.outline.alpha,
            )?);
        }
        lines.sort_by_cached_key(|line| {
            let mut estimands = self.cells[line.method].estimands.iter();
            (
                line.method,
                estimands.position(|it| it.0.name == line.estimand),
            )
        });
        // Several scores of one estimand, such as PCD and regret of `rule`, share a line.
        lines.dedup_by(|next, kept| {
            let is_same = (next.method, &next.estimand) == (kept.method, &kept.estimand);
            if is_same {
                kept.figures.append(&mut next.figures);
                kept.common.append(&mut next.common);
                kept.paired.append(&mut next.paired);
            }
            is_same
        });
        Ok(lines)
    }

    /// The replications, cut into those of each row group.
    pub fn row_groups(&self) -> impl Iterator<Item = &[u32]> {
        let bytes = |cell: &Cell<'_>| {
            let stored = cell.holdings.bytes() / cell.holdings.held.count().max(1);
            // In whole rows, so that the groups do not depend on how the chunks were cut.
            let messages = stored / ROW_BYTES / 4 * 8 * ROW_BYTES;
            let reasons = cell.reason_bytes / self.reps.len().max(1) as u64;
            cell.estimands.len() as u64 * (ROW_BYTES + 2 * reasons) + messages
        };
        let each: u64 = self.cells.iter().map(bytes).sum();
        self.reps
            .chunks((GROUP_BYTES / each.max(1)).max(1) as usize)
    }

    /// The records of every method and estimand in `reps`.
    pub fn columns(&self, reps: &[u32]) -> Result<Vec<RecordColumn<'_>>, Error> {
        let mut columns = Vec::new();
        for (method, cell) in self.cells.iter().enumerate() {
            let all = Vec::from_iter(0..cell.estimands.len());
            let (records, first) = cell.records(&all, reps, |_: &mut Record| {})?;
            let named = cell.estimands.iter().zip(records);
            columns.extend(named.map(|((_, estimand), records)| RecordColumn {
                method,
                estimand,
                records,
                first,
            }));
        }
        Ok(columns)
    }
}
