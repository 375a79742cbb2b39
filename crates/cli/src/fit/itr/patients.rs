//! From a table and the columns that the user named to a sample.

use std::collections::HashMap;

use survlab_core::sample::ItrSample;
use survlab_io::{Table, TableColumn, TableError};

use crate::fit::coding::{Coding, Term};
use crate::fit::columns;
use crate::fit::condition::condition;
use crate::fit::indicator::Indicator;
use crate::fit::rank::check_rank;
use crate::fit::selection::Selection;

/// What each column and formula is for, as typed.
pub struct Roles<'a> {
    pub time: &'a str,
    pub event: &'a str,
    pub treatment: &'a str,
    pub covariates: &'a [String],
    pub id: Option<&'a str>,
    pub filter: Option<&'a str>,
    pub labelled: Option<&'a str>,
}

/// A sample, with the way back to the user's rows and words.
pub struct Patients<'a> {
    pub sample: ItrSample,
    /// The table's row for each row of the sample, whose labelled rows come first.
    pub rows: Vec<usize>,
    pub selection: Selection<'a>,
    pub coding: Coding,
    pub time: TableColumn<'a>,
    pub treatment: TableColumn<'a>,
    pub id: Option<TableColumn<'a>>,
    /// The treatment column's values for the controls and for the treated.
    pub arms: [String; 2],
    pub warnings: Vec<String>,
}

impl<'a> Patients<'a> {
    pub fn read(table: &'a Table, roles: &Roles<'_>) -> Result<Self, TableError> {
        let time = columns::column(table, roles.time)?;
        let event = Indicator::new(table, "--event", roles.event)?;
        let treatment = Indicator::new(table, "--treatment", roles.treatment)?;
        let terms = Term::list(table, roles.covariates)?;
        let id = roles
            .id
            .map(|name| columns::column(table, name))
            .transpose()?;
        check_roles(table, [time, event.column, treatment.column], &terms)?;

        let mut selection = Selection::new(table, roles.filter)?;
        selection.require([treatment.column])?;
        selection.require(terms.iter().map(|term| term.column))?;
        let chosen = roles
            .labelled
            .map(|text| condition(table, "--labelled", text));
        let chosen = chosen.transpose()?;
        let is_chosen = |row: usize| chosen.as_ref().is_none_or(|holds| holds[row] == Some(true));
        let earlier_reasons = selection.dropped().len();
        for (lacking, present) in [(time, event.column), (event.column, time)] {
            let reason = format!(
                "`{}` is missing but `{}` is not",
                lacking.name(),
                present.name()
            );
            selection.drop_if(&reason, |row| {
                is_chosen(row) && lacking.is_missing(row) && !present.is_missing(row)
            })?;
        }
        let (labelled, unlabelled): (Vec<usize>, Vec<usize>) =
            (selection.kept().iter()).partition(|&&row| is_chosen(row) && !time.is_missing(row));
        if labelled.is_empty() {
            let within = roles.labelled.map_or("", |_| " and is within --labelled");
            let (time, event) = (time.name(), event.column.name());
            return Err(table.error(format!(
                "no row is labelled: none in use has both `{time}` and `{event}`{within}"
            )));
        }

        let mut warnings = Vec::new();
        let outcomes = event.outcomes(time, &labelled, &mut warnings)?;
        if !outcomes.event.contains(&false) {
            if let Some(dropped) = selection.dropped().get(earlier_reasons) {
                return Err(dropped.blank_for_censored([time, event.column], "--labelled"));
            }
            warnings.extend((!unlabelled.is_empty()).then(|| {
                "no labelled row is censored; if the rows without an outcome are patients who \
                 have had no event, give their follow-up times, or the results are biased"
                    .into()
            }));
        }
        let rows = [&labelled[..], &unlabelled].concat();
        let arms = treatment.arms(&rows)?;
        let (coding, covariates) = Coding::learn(table, &terms, &rows)?;
        if !arms.treated[..labelled.len()].contains(&!arms.treated[0]) {
            return Err(table.error(format!(
                "every labelled row has `{}` in column `{}`; a rule needs outcomes from both arms",
                arms.labels[usize::from(arms.treated[0])],
                treatment.column.name()
            )));
        }
        check_rank(&covariates.head(labelled.len()), "labelled rows")
            .map_err(|problem| table.error(problem))?;
        warnings.extend(id.and_then(|id| repeated_id(id, selection.kept())));
        Ok(Self {
            sample: ItrSample {
                outcomes,
                treatment: arms.treated,
                covariates,
            },
            rows,
            selection,
            coding,
            time,
            treatment: treatment.column,
            id,
            arms: arms.labels,
            warnings,
        })
    }

    /// An arm as the table knows it, such as `hormon = 1`.
    pub fn arm(&self, treated: bool) -> String {
        let label = &self.arms[usize::from(treated)];
        format!("{} = {label}", self.treatment.name())
    }

    /// The figures to give with the count of rows.
    pub fn counts(&self) -> [(&'static str, usize); 3] {
        let (sample, labelled) = (&self.sample, self.sample.labelled());
        [
            ("labelled", labelled),
            ("unlabelled", sample.rows() - labelled),
            ("events", sample.outcomes.events()),
        ]
    }
}

/// Refuses one column in two roles, and no covariates.
fn check_roles(
    table: &Table,
    columns: [TableColumn<'_>; 3],
    terms: &[Term<'_>],
) -> Result<(), TableError> {
    if terms.is_empty() {
        return Err(table.error("--covariates names no column"));
    }
    let flags = ["--time", "--event", "--treatment"];
    let covariates = terms.iter().map(|term| (term.column, "--covariates"));
    let all: Vec<_> = columns.into_iter().zip(flags).chain(covariates).collect();
    for (index, (column, flag)) in all[..flags.len()].iter().enumerate() {
        let mut later = all[index + 1..].iter();
        if let Some((_, other)) = later.find(|(later, _)| later.name() == column.name()) {
            return Err(table.error(format!(
                "column `{}` is given to both {flag} and {other}; a column has one role",
                column.name()
            )));
        }
    }
    Ok(())
}

fn repeated_id(id: TableColumn<'_>, rows: &[usize]) -> Option<String> {
    let mut seen = HashMap::new();
    rows.iter().find_map(|&row| {
        let earlier = seen.insert(id.text(row)?, row)?;
        Some(format!(
            "the id {} is at {} and again at {}; every row counts as a different patient, so \
             keep one row for each with --where",
            id.quoted(row),
            id.table().place(earlier),
            id.table().place(row)
        ))
    })
}
