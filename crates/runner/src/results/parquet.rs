//! The columns of the Parquet files.

use std::collections::HashMap;
use std::io;
use std::iter::{once_with, repeat_n};
use std::path::Path;
use std::sync::Arc;

use survlab_core::Choice;
use survlab_core::summary::{Figure, Level, Performance, Status, StudySummary, View};
use survlab_io::{Cells, ParquetWriter};

use crate::Error;
use crate::performance::Records;

/// The most rows in a row group of a summary.
const BATCH: usize = 100_000;

type NamedCells<'a> = Vec<(&'a str, Cells<'a>)>;

/// The `scenario` column and the factors. A factor's type is the narrowest for all its levels.
pub(super) struct ScenarioColumns<'a> {
    study: &'a StudySummary,
    /// For each factor, its cell in each scenario.
    factors: Vec<Typed>,
}

enum Typed {
    Integers(Vec<Option<i64>>),
    Numbers(Vec<Option<f64>>),
    Text(Vec<Option<String>>),
}

impl<'a> ScenarioColumns<'a> {
    pub fn new(study: &'a StudySummary) -> Self {
        let typed = |factor: usize| {
            let levels = study.scenarios.iter().map(move |it| &it.levels[factor]);
            let any = |is: fn(&Level) -> bool| levels.clone().any(is);
            if any(|level| matches!(level, Level::Text(_))) {
                let text = |level: &Level| (*level != Level::Unset).then(|| level.to_string());
                Typed::Text(levels.map(text).collect())
            } else if any(|level| matches!(level, Level::Number(_))) {
                Typed::Numbers(levels.map(Level::number).collect())
            } else {
                Typed::Integers(levels.map(|level| Some(level.number()? as i64)).collect())
            }
        };
        Self {
            study,
            factors: (0..study.factors.len()).map(typed).collect(),
        }
    }

    /// The columns for rows that belong to these scenarios.
    pub fn for_rows(&self, scenarios: impl Iterator<Item = usize> + Clone) -> NamedCells<'_> {
        let ids = scenarios
            .clone()
            .map(|it| Some(self.study.scenarios[it].id.as_str()));
        let mut columns = vec![("scenario", Cells::Text(ids.collect()))];
        for (name, typed) in self.study.factors.iter().zip(&self.factors) {
            let rows = scenarios.clone();
            let cells = match typed {
                Typed::Integers(cells) => Cells::Integers(rows.map(|it| cells[it]).collect()),
                Typed::Numbers(cells) => numbers(rows.map(|it| cells[it])),
                Typed::Text(cells) => Cells::Text(rows.map(|it| cells[it].as_deref()).collect()),
            };
            columns.push((name, cells));
        }
        columns
    }

    /// The columns that [`Self::for_rows`] gives, for `rows` rows of one scenario.
    fn repeated(&self, scenario: usize, rows: usize) -> impl Iterator<Item = (&str, Cells<'_>)> {
        let repeat = move |(name, one)| {
            let cells = match one {
                Cells::Integers(one) if one == [None] => Cells::Integers(vec![None; rows]),
                Cells::Numbers(one) if one[0].is_nan() => Cells::Numbers(one.repeat(rows)),
                Cells::Text(one) if one == [None] => Cells::Text(vec![None; rows]),
                one => Cells::Coded(Box::new(one), vec![0; rows]),
            };
            (name, cells)
        };
        let one = self.for_rows(std::iter::once(scenario));
        one.into_iter().map(repeat)
    }
}

pub(super) fn numbers(cells: impl Iterator<Item = Option<f64>>) -> Cells<'static> {
    Cells::Numbers(cells.map(|it| it.unwrap_or(f64::NAN)).collect())
}

/// What one method gave for one estimand, in some replications.
pub(super) struct RecordColumn<'a> {
    pub method: usize,
    pub estimand: &'a str,
    pub records: Arc<Records>,
    /// The row of `records` that has the first of those replications.
    pub first: usize,
}

pub(super) struct ReplicationsFile<'a> {
    scenarios: ScenarioColumns<'a>,
    pub writer: ParquetWriter,
}

impl<'a> ReplicationsFile<'a> {
    pub fn create(path: &Path, study: &'a StudySummary) -> io::Result<Self> {
        let scenarios = ScenarioColumns::new(study);
        let writer = ParquetWriter::create(path, replication_columns(&scenarios, 0, &[], &[]))?;
        Ok(Self { scenarios, writer })
    }

    /// Writes the row group of this `number`: `columns`, which are those of a scenario in `reps`,
    /// by replication.
    pub fn write(
        &self,
        number: usize,
        scenario: usize,
        reps: &[u32],
        columns: &[RecordColumn<'_>],
    ) -> io::Result<()> {
        let columns = replication_columns(&self.scenarios, scenario, reps, columns);
        self.writer.write(number, columns)
    }
}

/// The columns of `replications.parquet`. Each is made lazily, so that the next can reuse its
/// memory.
fn replication_columns<'a>(
    scenarios: &'a ScenarioColumns<'_>,
    scenario: usize,
    reps: &'a [u32],
    columns: &'a [RecordColumn<'a>],
) -> impl Iterator<Item = (&'a str, Cells<'a>)> {
    const STATUSES: [Status; 3] = [Status::Ok, Status::Flagged, Status::Failed];
    type Field = fn(&Records) -> &[f64];
    const FIELDS: [(&str, Field); 6] = [
        ("truth", |records| &records.truth),
        ("estimate", |records| &records.estimate),
        ("se", |records| &records.se),
        ("ci_lower", |records| &records.lower),
        ("ci_upper", |records| &records.upper),
        ("p_value", |records| &records.p_value),
    ];
    let rows = reps.len();
    let fields = FIELDS.into_iter().map(move |(name, field)| {
        let own = Vec::from_iter(columns.iter().map(|it| &field(&it.records)[it.first..]));
        (name, Cells::Numbers(by_row(&own, rows, |it, row| it[row])))
    });
    let coded = |words: Vec<&'a str>, codes| {
        let words = Cells::Text(words.into_iter().map(Some).collect());
        Cells::Coded(Box::new(words), codes)
    };
    let by_column = |word: &dyn Fn(&'a RecordColumn<'a>) -> &'a str| {
        let (mut words, mut known) = (Vec::new(), HashMap::new());
        let code = |column| {
            *known.entry(word(column)).or_insert_with_key(|&word| {
                words.push(word);
                words.len() as u32 - 1
            })
        };
        let codes = Vec::from_iter(columns.iter().map(code));
        coded(words, codes.repeat(rows))
    };
    let numbered = |&rep: &u32| repeat_n(Some(i64::from(rep) + 1), columns.len());
    let mut numbers = Vec::with_capacity(rows * columns.len());
    numbers.extend(reps.iter().flat_map(numbered));
    let label = |it: &RecordColumn<'_>| &*scenarios.study.methods[it.method].label;
    let keys = [
        ("rep", Cells::Integers(numbers)),
        ("method", by_column(&label)),
        ("estimand", by_column(&|it| it.estimand)),
    ];
    let statuses = once_with(move || {
        let status = |it: &RecordColumn<'_>, row| it.records.status[it.first + row] as u32;
        let codes = by_row(columns, rows, status);
        ("status", coded(STATUSES.map(Status::name).into(), codes))
    });
    let messages = once_with(move || {
        let messages = by_row(columns, rows, |it, row| it.records.message(it.first + row));
        ("message", Cells::Text(messages))
    });
    let factors = scenarios.repeated(scenario, rows * columns.len());
    (factors.chain(keys).chain(fields).chain(statuses)).chain(messages)
}

/// The `cell` of each of `columns` in the first of `rows` rows, then in the second, and so on.
fn by_row<'a, C, T>(columns: &'a [C], rows: usize, cell: impl Fn(&'a C, usize) -> T) -> Vec<T> {
    let mut cells = Vec::with_capacity(rows * columns.len());
    (0..rows).for_each(|row| cells.extend(columns.iter().map(|it| cell(it, row))));
    cells
}

/// Writes each scenario's facts: what was calibrated, and what its samples achieved.
pub(super) fn write_scenarios(path: &Path, summary: &StudySummary) -> Result<(), Error> {
    let scenarios = ScenarioColumns::new(summary);
    let facts = summary.scenarios.iter().enumerate();
    let rows = facts.flat_map(|(index, it)| it.facts.iter().map(move |fact| (index, fact)));
    write_rows(path, &Vec::from_iter(rows), |rows| {
        let facts = || rows.iter().map(|row| row.1);
        let mut columns = scenarios.for_rows(rows.iter().map(|row| row.0));
        columns.extend([
            (
                "measure",
                Cells::Text(facts().map(|it| Some(&*it.name)).collect()),
            ),
            ("value", numbers(facts().map(|it| Some(it.value)))),
            ("mcse", numbers(facts().map(|it| it.mcse))),
        ]);
        columns
    })
}

pub(super) fn write_rows<'a, Row>(
    path: &Path,
    rows: &[Row],
    columns: impl Fn(&[Row]) -> NamedCells<'a>,
) -> Result<(), Error> {
    let write = || {
        let writer = ParquetWriter::create(path, columns(&[]))?;
        for (number, batch) in rows.chunks(BATCH).enumerate() {
            writer.write(number, columns(batch))?;
        }
        writer.finish()
    };
    write().map_err(Error::io("write", path))
}

type SummaryRow<'a> = (usize, &'a Performance, &'a Figure);

/// Writes `summary` as the Parquet file `path`.
///
/// # Errors
/// If the file cannot be written.
pub fn write_summary(path: &Path, summary: &StudySummary) -> Result<(), Error> {
    let scenarios = ScenarioColumns::new(summary);
    let lines = summary.scenarios.iter().enumerate();
    let lines = lines.flat_map(|(index, it)| it.performance.iter().map(move |line| (index, line)));
    let rows: Vec<SummaryRow<'_>> = lines
        .flat_map(|(index, line)| line.figures.iter().map(move |figure| (index, line, figure)))
        .collect();
    write_rows(path, &rows, |rows| summary_columns(&scenarios, rows))
}

fn summary_columns<'a>(
    scenarios: &'a ScenarioColumns<'_>,
    rows: &[SummaryRow<'a>],
) -> NamedCells<'a> {
    let method = |row: &SummaryRow<'_>| &scenarios.study.methods[row.1.method];
    let text = |cell: &dyn Fn(&SummaryRow<'a>) -> &'a str| {
        Cells::Text(rows.iter().map(|row| Some(cell(row))).collect())
    };
    let counts = |cell: fn(&SummaryRow<'_>) -> u64| {
        Cells::Integers(rows.iter().map(|row| Some(cell(row) as i64)).collect())
    };
    let oracles = rows.iter().map(|row| method(row).oracle);
    let mut columns = scenarios.for_rows(rows.iter().map(|row| row.0));
    columns.extend([
        ("method", text(&|row| &method(row).label)),
        ("estimand", text(&|row| &row.1.estimand)),
        ("truth", numbers(rows.iter().map(|row| row.1.truth))),
        ("measure", text(&|row| row.2.measure.name())),
        ("value", numbers(rows.iter().map(|row| row.2.value))),
        ("mcse", numbers(rows.iter().map(|row| row.2.mcse))),
        ("n_ok", counts(|row| row.1.n_ok)),
        ("n_flagged", counts(|row| row.1.n_flagged)),
        ("n_failed", counts(|row| row.1.n_failed)),
        ("n_used", counts(|row| row.2.n_used)),
        ("oracle", Cells::Flags(oracles.collect())),
    ]);
    for (view, [value, mcse, used]) in [
        (View::Common, ["common_value", "common_mcse", "n_common"]),
        (
            View::Paired,
            ["paired_difference", "paired_mcse", "n_paired"],
        ),
    ] {
        let figures = rows.iter().map(|row| row.1.figure_in(view, row.2.measure));
        columns.extend([
            (value, numbers(figures.clone().map(|it| it?.value))),
            (mcse, numbers(figures.clone().map(|it| it?.mcse))),
            (
                used,
                Cells::Integers(figures.map(|it| Some(it?.n_used as i64)).collect()),
            ),
        ]);
    }
    columns
}
