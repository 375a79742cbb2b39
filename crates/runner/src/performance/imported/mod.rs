//! Summarises per-replication results that some other program wrote.

mod grouping;
mod records;

use std::sync::Arc;

use survlab_core::options::Kind;
use survlab_core::suggest;
use survlab_core::summary::{
    Measure, MethodInfo, Performance, Record, ScenarioSummary, StudySummary,
};
use survlab_io::{DataTable, TableError};

use super::{DEFAULT_ALPHA, Role, Series, summarise};
use crate::columns;
use grouping::Grouping;
use records::{ABSENT, ResultColumns};

const MOST_METHODS: usize = 100;
const MOST_ESTIMANDS: usize = 1000;
const MOST_SCENARIOS: usize = 10_000;
/// A missing row counts as a failed fit. If fewer than 1 in this many rows are present, the columns
/// have been mistaken.
const SPARSEST: usize = 20;

const COLUMN: Kind = Kind::Form("COL");

survlab_core::options! {
    /// The part that each column of a table of results plays.
    ResultRoles {
        /// The column of estimates. A row with no estimate counts as a failed fit.
        estimate: String = String::new() => COLUMN,
        /// The column of standard errors.
        se: Option<String> = None => COLUMN,
        /// The column of the lower limits of 95% confidence intervals. Without it, Wald intervals
        /// are used.
        lower: Option<String> = None => COLUMN,
        /// The column of the upper limits of 95% confidence intervals.
        upper: Option<String> = None => COLUMN,
        /// The column of p-values. Without it, the Wald test of 0 is used.
        p_value: Option<String> = None => COLUMN,
        /// The true value, or the column that holds it.
        truth: Option<String> = None => Kind::Form("VALUE|COL"),
        /// The column that names the method.
        method: Option<String> = None => COLUMN,
        /// The column that names the estimand, if there are several.
        estimand: Option<String> = None => COLUMN,
        /// The column that numbers the replications, and so pairs the methods.
        rep: String = String::new() => COLUMN,
        /// The columns that tell scenarios apart.
        by: Vec<String> = Vec::new(),
        /// The method that the others are compared with.
        reference: Option<String> = None => Kind::Form("NAME"),
        /// The significance level of the tests behind power.
        alpha: f64 = DEFAULT_ALPHA => Kind::PROBABILITY,
    }
}

/// A summary, and what its reader should be told of the table.
#[derive(Clone, Debug)]
pub struct Imported {
    /// The summary, with no title and the usual layout.
    pub summary: StudySummary,
    /// Doubts about the table, each a sentence.
    pub warnings: Vec<String>,
}

/// Which scenario, method, estimand and replication each row belongs to.
struct Groupings {
    factors: Vec<Grouping>,
    method: Grouping,
    estimand: Grouping,
    rep: Grouping,
}

impl Groupings {
    fn scenario(&self, row: usize) -> impl Iterator<Item = usize> {
        self.factors.iter().map(move |factor| factor.rows[row])
    }

    fn series(&self, row: usize) -> (usize, usize) {
        (self.method.rows[row], self.estimand.rows[row])
    }

    fn of(&self, row: usize) -> impl Iterator<Item = usize> {
        let (method, estimand) = self.series(row);
        self.scenario(row)
            .chain([method, estimand, self.rep.rows[row]])
    }
}

/// Summarises `table`, whatever the order of its rows.
///
/// # Errors
/// If a column is missing or holds a wrong value, or two rows are for the same fit.
pub fn summarise_table(table: &DataTable, columns: &ResultRoles) -> Result<Imported, TableError> {
    if columns.lower.is_some() != columns.upper.is_some() {
        return Err(table.error("give both --lower and --upper, or neither"));
    }
    let alpha = columns.alpha;
    // A column of p-values says which estimands are tested, so no other is given a test.
    let role = match columns.p_value {
        Some(_) => Role::Quantity,
        None => Role::Effect,
    };
    let records = ResultColumns::read(table, columns)?;
    let by = columns.by.iter().map(|name| table.column(name));
    let by = by.collect::<Result<Vec<_>, _>>()?;
    let estimate = table.column(&columns.estimate)?.name();
    let factors = by.iter().map(|&column| Grouping::read(column));
    let keys = Groupings {
        factors: factors.collect::<Result<_, _>>()?,
        method: Grouping::required(table, columns.method.as_deref(), "method")?,
        estimand: Grouping::required(table, columns.estimand.as_deref(), estimate)?,
        rep: Grouping::required(table, Some(&columns.rep), "")?,
    };
    let mut order: Vec<usize> = (0..table.rows()).collect();
    order.sort_by(|&a, &b| keys.of(a).cmp(keys.of(b)));
    let scenarios: Vec<&[usize]> = order
        .chunk_by(|&a, &b| keys.scenario(a).eq(keys.scenario(b)))
        .collect();
    let (methods, estimands) = (keys.method.labels(), keys.estimand.labels());
    for (count, most, what, flag) in [
        (methods.len(), MOST_METHODS, "methods", "--method"),
        (estimands.len(), MOST_ESTIMANDS, "estimands", "--estimand"),
        (scenarios.len(), MOST_SCENARIOS, "scenarios", "--by"),
    ] {
        if count > most {
            return Err(table.error(format!(
                "{flag} gives {count} {what}, and the limit is {most}"
            )));
        }
    }
    let is_repeat = |pair: &&[usize]| keys.of(pair[0]).eq(keys.of(pair[1]));
    if let Some(pair) = order.windows(2).find(is_repeat) {
        return Err(repeated(table, columns, pair[0], pair[1]));
    }

    let reference = columns.reference.as_ref();
    let reference = reference.map(|name| position(table, &methods, name));
    let reference = reference.transpose()?;
    // A column called `scenario` names the scenarios, and is no factor.
    let names = by.iter().position(|column| column.name() == "scenario");
    let factors: Vec<usize> = (0..by.len()).filter(|&at| Some(at) != names).collect();
    let mut summary = StudySummary {
        alpha,
        methods: method_infos(&methods, reference),
        ..StudySummary::default()
    };
    for &factor in &factors {
        let mut name = by[factor].name().to_owned();
        while columns::reserved().any(|own| own == name) || summary.factors.contains(&name) {
            name.push('_');
        }
        summary.factors.push(name);
    }

    let references =
        Vec::from_iter((0..methods.len()).map(|method| reference.filter(|&it| it != method)));
    for rows in scenarios {
        let level =
            |factor: usize| keys.factors[factor].levels[keys.factors[factor].rows[rows[0]]].clone();
        let setting = |factor: usize| match Some(factor) == names {
            true => level(factor).to_string(),
            false => format!("{}={}", by[factor].name(), level(factor)),
        };
        let id = (0..by.len()).map(setting).collect::<Vec<_>>().join(",");
        let series = aligned(table, &keys, &records, rows)?;
        let replications = series[0].1.len() as u64;
        let load = |method: usize| {
            let own = series.iter().filter(|((of, _), _)| *of == method);
            let own = own.map(|((_, estimand), records)| Series {
                estimand: estimands[*estimand].clone(),
                role,
                records: Arc::new(records[..].into()),
            });
            Ok::<_, TableError>(own.collect())
        };
        let records_of_one = estimands.len() * replications as usize;
        summary.scenarios.push(ScenarioSummary {
            id: if id.is_empty() { "all".into() } else { id },
            name: names.map(|names| level(names).to_string()),
            levels: factors.iter().map(|&factor| level(factor)).collect(),
            facts: Vec::new(),
            replications,
            planned: replications,
            performance: summarise(&references, records_of_one, load, alpha)?,
            looks: Vec::new(),
        });
    }
    let mut warnings = warnings(&keys, &summary);
    if records.has_unread_status(table) {
        warnings.push(
            "the column `status` is not used: it has words besides ok, flagged and failed".into(),
        );
    }
    Ok(Imported { summary, warnings })
}

type Aligned = Vec<((usize, usize), Vec<Record>)>;

/// For each method and estimand in one scenario's sorted `rows`, a record in every replication.
fn aligned(
    table: &DataTable,
    keys: &Groupings,
    records: &ResultColumns,
    rows: &[usize],
) -> Result<Aligned, TableError> {
    let mut reps: Vec<usize> = rows.iter().map(|&row| keys.rep.rows[row]).collect();
    reps.sort_unstable();
    reps.dedup();
    let series: Vec<&[usize]> = rows
        .chunk_by(|&a, &b| keys.series(a) == keys.series(b))
        .collect();
    let shares_none = series.len() > 1 && reps.len() == rows.len();
    if shares_none || series.len() * reps.len() > SPARSEST * rows.len() {
        return Err(table.error(format!(
            "in the scenario of {}, the methods or estimands have few replications in common or \
             none; --rep should name the column that is the same for all fits to one data set",
            table.place(rows[0])
        )));
    }
    let filled = |rows: &[usize]| {
        let mut left = rows.iter().peekable();
        let record = |&rep: &usize| match left.next_if(|&&row| keys.rep.rows[row] == rep) {
            Some(&row) => records.get(row),
            None => records.absent(),
        };
        (keys.series(rows[0]), reps.iter().map(record).collect())
    };
    Ok(series.into_iter().map(filled).collect())
}

fn method_infos(labels: &[String], reference: Option<usize>) -> Vec<MethodInfo> {
    let info = |(method, label): (usize, &String)| MethodInfo {
        label: label.clone(),
        reference: reference
            .filter(|&it| it != method)
            .map(|it| labels[it].clone()),
        ..MethodInfo::default()
    };
    labels.iter().enumerate().map(info).collect()
}

fn position(table: &DataTable, methods: &[String], name: &str) -> Result<usize, TableError> {
    let exact = methods.iter().position(|method| method == name);
    let is_alike = |method: &String| method.to_lowercase() == name.to_lowercase();
    exact.or(methods.iter().position(is_alike)).ok_or_else(|| {
        let hint = suggest(name, methods.iter().map(String::as_str));
        table.error(format!(
            "there is no method `{name}` to be the reference; {hint}"
        ))
    })
}

/// The error for two rows with one key, naming the columns that would tell them apart.
fn repeated(table: &DataTable, columns: &ResultRoles, first: usize, second: usize) -> TableError {
    let optional = [
        &columns.se,
        &columns.lower,
        &columns.upper,
        &columns.p_value,
    ];
    let results = optional.into_iter().flatten().chain([&columns.estimate]);
    let is_result = |name: &str| results.clone().any(|it| it.eq_ignore_ascii_case(name));
    let differs = |name: &&str| {
        let column = table.column(name).ok().filter(|_| !is_result(name));
        column.is_some_and(|column| column.written(first) != column.written(second))
    };
    let names = table.names().filter(differs).take(8);
    let names = survlab_core::joined(names.map(|it| format!("`{it}`")), ", ");
    let remedy = match names.is_empty() {
        true => "remove one of them".to_owned(),
        false => format!(
            "they differ in {names}: name what tells them apart with --by, --method or --estimand"
        ),
    };
    let (first, second) = (table.place(first), table.place(second));
    table.error(format!(
        "{first} and {second} have the same scenario, method, estimand and replication; {remedy}"
    ))
}

fn warnings(keys: &Groupings, summary: &StudySummary) -> Vec<String> {
    let labelled = keys.factors.iter().chain([&keys.method, &keys.estimand]);
    let twins = labelled
        .filter_map(Grouping::near_twins)
        .map(|[first, second]| {
            format!("`{first}` and `{second}` differ only in letter case, and are kept apart")
        });
    let mut warnings: Vec<String> = twins.collect();
    let mut absent = vec![0; summary.methods.len()];
    for line in summary.performance() {
        let reason = line.reasons.iter().find(|(reason, _)| reason == ABSENT);
        absent[line.method] += reason.map_or(0, |(_, count)| *count);
    }
    for (method, count) in summary.methods.iter().zip(absent).filter(|it| it.1 > 0) {
        warnings.push(format!(
            "`{}` lacks {count} of its rows, which count as failed fits; if none failed, check \
             the spelling of the methods' names",
            method.label
        ));
    }
    let truth_varies = |it: &Performance| it.truth.is_none() && it.figure(Measure::Bias).is_some();
    if summary.performance().any(truth_varies) {
        warnings.push(
            "the truth changes within a scenario, so SD includes its spread; if it is a factor, \
             add it to --by"
                .into(),
        );
    }
    warnings
}
