//! The columns of `replications.parquet` and `summary.parquet`.

use std::io;
use std::path::Path;

use survlab_core::Choice;
use survlab_core::summary::{Figure, Level, Performance, Record, StudySummary, View};
use survlab_io::{Cells, ParquetWriter, RowGroup};

use crate::Error;

/// The columns that are no factor. A factor cannot have one of these names.
pub(crate) const FIXED_COLUMNS: [&str; 26] = [
    "scenario",
    "rep",
    "method",
    "estimand",
    "truth",
    "estimate",
    "se",
    "ci_lower",
    "ci_upper",
    "p_value",
    "status",
    "message",
    "measure",
    "value",
    "mcse",
    "n_ok",
    "n_flagged",
    "n_failed",
    "n_used",
    "oracle",
    "common_value",
    "common_mcse",
    "n_common",
    "paired_difference",
    "paired_mcse",
    "n_paired",
];

/// The most rows in a row group.
const BATCH: usize = 100_000;

type NamedCells<'a> = Vec<(&'a str, Cells<'a>)>;

/// The `scenario` column and the factors. A factor's type is the narrowest for all its levels.
struct ScenarioColumns<'a> {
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
    fn new(study: &'a StudySummary) -> Self {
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
    fn for_rows(&self, scenarios: impl Iterator<Item = usize> + Clone) -> NamedCells<'_> {
        let ids = scenarios
            .clone()
            .map(|it| Some(self.study.scenarios[it].id.as_str()));
        let mut columns = vec![("scenario", Cells::Text(ids.collect()))];
        for (name, typed) in self.study.factors.iter().zip(&self.factors) {
            let rows = scenarios.clone();
            let cells = match typed {
                Typed::Integers(cells) => Cells::Integers(rows.map(|it| cells[it]).collect()),
                Typed::Numbers(cells) => Cells::Numbers(rows.map(|it| cells[it]).collect()),
                Typed::Text(cells) => Cells::Text(rows.map(|it| cells[it].as_deref()).collect()),
            };
            columns.push((name, cells));
        }
        columns
    }
}

/// A row of `replications.parquet`, within its scenario.
pub(super) struct ReplicationRow<'a> {
    /// Counted from 1.
    pub rep: u32,
    pub method: &'a str,
    pub estimand: &'a str,
    pub record: &'a Record,
}

pub(super) struct ReplicationsFile<'a> {
    scenarios: ScenarioColumns<'a>,
    pub writer: ParquetWriter,
}

impl<'a> ReplicationsFile<'a> {
    pub fn create(path: &Path, study: &'a StudySummary) -> io::Result<Self> {
        let scenarios = ScenarioColumns::new(study);
        let writer = ParquetWriter::create(path, &replication_columns(&scenarios, 0, &[]))?;
        Ok(Self { scenarios, writer })
    }

    pub fn encode<'r>(
        &self,
        scenario: usize,
        mut rows: impl Iterator<Item = ReplicationRow<'r>>,
    ) -> io::Result<Vec<RowGroup>> {
        let batches = std::iter::from_fn(|| {
            let batch: Vec<_> = rows.by_ref().take(BATCH).collect();
            let columns = replication_columns(&self.scenarios, scenario, &batch);
            (!batch.is_empty()).then(|| self.writer.encode(&columns))
        });
        batches.collect()
    }
}

fn replication_columns<'a>(
    scenarios: &'a ScenarioColumns<'_>,
    scenario: usize,
    rows: &'a [ReplicationRow<'a>],
) -> NamedCells<'a> {
    let text = |cell: fn(&'a ReplicationRow<'a>) -> Option<&'a str>| {
        Cells::Text(rows.iter().map(cell).collect())
    };
    let numbers = |cell: fn(&Record) -> Option<f64>| {
        Cells::Numbers(rows.iter().map(|row| cell(row.record)).collect())
    };
    let reps = rows.iter().map(|row| Some(row.rep.into()));
    let mut columns = scenarios.for_rows(std::iter::repeat_n(scenario, rows.len()));
    columns.extend([
        ("rep", Cells::Integers(reps.collect())),
        ("method", text(|row| Some(row.method))),
        ("estimand", text(|row| Some(row.estimand))),
        ("truth", numbers(|record| record.truth)),
        ("estimate", numbers(|record| record.estimate)),
        ("se", numbers(|record| record.se)),
        ("ci_lower", numbers(|record| record.lower)),
        ("ci_upper", numbers(|record| record.upper)),
        ("p_value", numbers(|record| record.p_value)),
        ("status", text(|row| Some(row.record.status.name()))),
        ("message", text(|row| row.record.message.as_deref())),
    ]);
    columns
}

type SummaryRow<'a> = (usize, &'a Performance, &'a Figure);

/// Writes `summary` as the Parquet file `path`.
///
/// # Errors
/// Those of the file system.
pub fn write_summary(path: &Path, summary: &StudySummary) -> Result<(), Error> {
    let scenarios = ScenarioColumns::new(summary);
    let lines = summary.scenarios.iter().enumerate();
    let lines = lines.flat_map(|(index, it)| it.performance.iter().map(move |line| (index, line)));
    let rows: Vec<SummaryRow<'_>> = lines
        .flat_map(|(index, line)| line.figures.iter().map(move |figure| (index, line, figure)))
        .collect();
    let write = || {
        let mut writer = ParquetWriter::create(path, &summary_columns(&scenarios, &[]))?;
        for batch in rows.chunks(BATCH) {
            writer.append(writer.encode(&summary_columns(&scenarios, batch))?)?;
        }
        writer.finish()
    };
    write().map_err(Error::io("write", path))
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
    let numbers = |cell: fn(&Figure) -> Option<f64>| {
        Cells::Numbers(rows.iter().map(|row| cell(row.2)).collect())
    };
    let oracles = rows.iter().map(|row| method(row).oracle);
    let mut columns = scenarios.for_rows(rows.iter().map(|row| row.0));
    columns.extend([
        ("method", text(&|row| &method(row).label)),
        ("estimand", text(&|row| &row.1.estimand)),
        ("measure", text(&|row| row.2.measure.name())),
        ("value", numbers(|figure| figure.value)),
        ("mcse", numbers(|figure| figure.mcse)),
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
            (
                value,
                Cells::Numbers(figures.clone().map(|it| it?.value).collect()),
            ),
            (
                mcse,
                Cells::Numbers(figures.clone().map(|it| it?.mcse).collect()),
            ),
            (
                used,
                Cells::Integers(figures.map(|it| Some(it?.n_used as i64)).collect()),
            ),
        ]);
    }
    columns
}
