//! From a table and its roles to a method's model frame.

use std::borrow::Cow;
use std::collections::HashMap;

use survlab_core::sample::{Cause, Purpose};
use survlab_core::{Column, Covariates, Groups};
use survlab_estimate::catalogue::{Form, Method};
use survlab_estimate::frame::{Columns, ModelFrame, Response, Role, Source, Term, is_ever_at_risk};
use survlab_io::{DataTable, TableColumn, TableError};

use super::outcome::{Outcome, Values, intervals, keep_those_at_risk};
use super::roles::Roles;
use super::source::Rows;
use crate::Request;
use crate::read::coding::Covariate;
use crate::read::cohort::Cohort;
use crate::read::columns;
use crate::read::indicator::Indicator;
use crate::read::levels::fold;

/// The roles that may share a column with any other, with their flags.
const BESIDE: [(Role, &str); 6] = [
    (Role::Score, "--score"),
    (Role::Entry, "--entry"),
    (Role::Weights, "--weights"),
    (Role::Strata, "--strata"),
    (Role::Cluster, "--cluster"),
    (Role::Id, "--id"),
];

/// A model frame, with the table's own rows and labels, for messages and pages.
pub struct Patients<'a> {
    pub frame: ModelFrame,
    pub cohort: Cohort<'a>,
    pub terms: Vec<Term>,
    /// The terms that weights are estimated from.
    weight_terms: Vec<Term>,
    /// The label of the time axis.
    pub time: String,
    /// The treatment's column, with its values for the controls and for the treated.
    pub arms: Option<(&'a str, [String; 2])>,
}

impl<'a> Patients<'a> {
    /// The patients of `table`. If the method `standardises`, their regressors are also set to each arm.
    pub fn read(
        table: &'a DataTable,
        (method, standardises): (&Method, bool),
        roles: &Roles,
        request: &'a Request,
    ) -> Result<Self, TableError> {
        let mut cohort = Cohort::new(table, request)?;
        let earlier_reasons = cohort.dropped.len();
        let outcome = Outcome::find(&mut cohort, roles)?;
        let blank = cohort.dropped[earlier_reasons..].to_vec();
        let mut covariates = cohort.covariates("--covariates", &roles.covariates)?;
        let weight_models = roles.weight_models.iter();
        let weight_models = weight_models
            .map(|(purpose, flag, lists)| Ok((*purpose, cohort.covariates(flag, lists)?)));
        let weight_models = weight_models.collect::<Result<Vec<_>, TableError>>()?;
        let indicator = |role: Role, flag| {
            roles
                .text(role)
                .map(|text| Indicator::new(table, flag, text))
        };
        let treatment = indicator(Role::Treatment, "--treatment").transpose()?;
        let competing = indicator(Role::Competing, "--competing").transpose()?;
        let dropout = indicator(Role::Dropout, "--dropout").transpose()?;
        for (flag, indicator) in [
            ("--treatment", &treatment),
            ("--competing", &competing),
            ("--dropout", &dropout),
        ] {
            indicator
                .as_ref()
                .map(|own| cohort.beside(flag, own.column))
                .transpose()?;
        }
        let mut others = Vec::new();
        for (role, flag) in BESIDE {
            for text in roles.texts(role) {
                others.push((role, cohort.beside(flag, columns::column(table, text)?)?));
            }
        }
        cohort.complete(&["--left", "--right", "--dropout"])?;
        keep_those_at_risk(&mut cohort, &outcome, &others)?;

        let rows = &cohort.kept.clone();
        let mut values: Values = match &outcome {
            Outcome::Times(time, event) => {
                let outcomes = cohort.outcomes((*time, event), rows, &blank, "--where")?;
                vec![
                    (Role::Time, outcomes.time().to_vec().into()),
                    (Role::Event, numbers(outcomes.event())),
                ]
            }
            Outcome::Intervals(ends) => intervals(&mut cohort, *ends)?,
            Outcome::Hierarchy(_) => Vec::new(),
        };
        if let Some(dropout) = dropout {
            // A row that ends in an event often has no reason for censoring.
            let known = Vec::from_iter(
                rows.iter()
                    .copied()
                    .filter(|&row| !dropout.column.is_missing(row)),
            );
            let flags = dropout.flags(&known)?;
            let is_counted = |row: &usize| known.binary_search(row).is_ok_and(|at| flags[at]);
            values.push((
                Role::Dropout,
                rows.iter().map(|row| f64::from(is_counted(row))).collect(),
            ));
        }
        if let Some(competing) = competing {
            values.push((Role::Competing, numbers(&competing.flags(rows)?)));
        }
        for &(role, column) in &others {
            values.push((
                role,
                match role {
                    Role::Entry | Role::Weights | Role::Score => {
                        columns::finite_numbers(column, rows)?.into()
                    }
                    _ => groups(column, rows, role == Role::Strata)?.into(),
                },
            ));
        }
        let (mut arms, mut arm_columns) = (None, Vec::new());
        if let Some(treatment) = treatment {
            let found = treatment.arms(rows)?;
            if method.form == Form::Regression {
                let own = roles.treatment_term(treatment.column);
                covariates.retain(|covariate| covariate.term.name() != own.term.name());
                refuse_other_coding(&covariates, rows, &found.treated)?;
                let sources = treatment.column.sources().iter().map(String::as_str);
                arm_columns.extend(
                    [treatment.column.name(), own.columns[0].name()]
                        .into_iter()
                        .chain(sources),
                );
                covariates.insert(0, own);
            }
            if method.form != Form::Regression || standardises || !weight_models.is_empty() {
                values.push((Role::Treatment, numbers(&found.treated)));
            }
            arms = Some((treatment.column.name(), found.labels));
        }
        let events = values
            .iter()
            .find(|(role, _)| *role == Role::Event && roles.depends_on_time);
        let (coding, regressors) =
            cohort.code_any(&covariates, rows, events.map(|(_, events)| &**events))?;
        let mut columns = Columns {
            roles: values,
            coding,
            regressors,
            ..Columns::default()
        };
        for (purpose, covariates) in &weight_models {
            columns
                .auxiliary
                .push((*purpose, cohort.code_any(covariates, rows, None)?.1));
        }
        let (source, as_it_is) = (Rows { table, rows }, |failure: survlab_core::Failure| {
            table.error(failure)
        });
        if method.response == Response::Hierarchy {
            let with = |all: Covariates, text: &String| {
                Ok(all.with(text, source.evaluate(text).map_err(as_it_is)?))
            };
            let compared = roles
                .compared
                .iter()
                .try_fold(Covariates::new(rows.len()), with);
            columns.auxiliary.push((
                Purpose::Compared,
                compared.map_err(|error: TableError| error)?,
            ));
        } else if roles.depends_on_time {
            columns.follow_time(&source).map_err(as_it_is)?;
        } else if standardises {
            columns
                .set_each_arm(&source, &arm_columns)
                .map_err(as_it_is)?;
        }
        let overlap = overlap(&columns, &cohort);
        cohort.suspect(overlap)?;
        Ok(Self {
            frame: ModelFrame::new(method.response, columns, None).map_err(|it| table.error(it))?,
            terms: covariates
                .into_iter()
                .map(|covariate| covariate.term)
                .collect(),
            weight_terms: weight_models
                .into_iter()
                .flat_map(|(_, own)| own)
                .map(|own| own.term)
                .collect(),
            time: match outcome {
                Outcome::Times(time, _) => time.name().into(),
                Outcome::Intervals(_) | Outcome::Hierarchy(_) => "Time".into(),
            },
            cohort,
            arms,
        })
    }

    /// The model's terms, followed by the terms of its propensity and censoring models.
    pub fn all_terms(&self) -> impl Iterator<Item = &Term> {
        self.terms.iter().chain(&self.weight_terms)
    }

    /// Each arm as the table knows it, such as `hormon = 1`; without arms, one name for everyone.
    pub fn arm_names(&self) -> Vec<String> {
        match &self.arms {
            Some((column, labels)) => labels
                .iter()
                .map(|label| format!("{column} = {label}"))
                .collect(),
            None => vec!["everyone".into()],
        }
    }

    /// The figures to give with the count of rows.
    pub fn counts(&self) -> Vec<(&'static str, usize)> {
        let sample = &self.frame.sample;
        let causes = sample.causes();
        let competing = causes.map(|all| all.iter().filter(|&&it| it == Cause::Competing).count());
        let has_times =
            sample.auxiliary(Purpose::Compared).is_none() || sample.outcomes().events() > 0;
        let treated = sample
            .treatment()
            .map(|arms| arms.iter().filter(|&&arm| arm).count());
        let counts = [
            (
                "events",
                has_times.then(|| sample.outcomes().events() - competing.unwrap_or(0)),
            ),
            ("treated", treated.filter(|_| !has_times)),
            ("competing events", competing),
            ("subjects", sample.subjects().map(|it| it.iter().len())),
            ("clusters", sample.clusters().map(|it| it.iter().len())),
            ("strata", sample.strata().map(|it| it.iter().len())),
        ];
        counts
            .into_iter()
            .filter_map(|(name, count)| Some((name, count?)))
            .collect()
    }
}

/// A group number for each of `rows`, shared by the rows whose cells are equal. Letter case is ignored in a
/// category, but may distinguish ids.
fn groups(
    column: TableColumn<'_>,
    rows: &[usize],
    are_categories: bool,
) -> Result<Vec<f64>, TableError> {
    let cells = match column.to_column()? {
        Column::Numbers(values) => return Ok(rows.iter().map(|&row| values[row]).collect()),
        Column::Text(cells) => cells,
    };
    let mut numbers = HashMap::new();
    let number = |&row: &usize| {
        let (cell, next) = (
            cells[row].as_deref().unwrap_or_default(),
            numbers.len() as f64,
        );
        *numbers
            .entry(if are_categories {
                fold(cell)
            } else {
                cell.into()
            })
            .or_insert(next)
    };
    Ok(rows.iter().map(number).collect())
}

/// An error if a subject has overlapping (entry, time] rows within one stratum.
fn overlap(columns: &Columns<'_>, cohort: &Cohort<'_>) -> Option<TableError> {
    let of = |role: Role| columns.of(role).next();
    let (entry, time) = (of(Role::Entry)?, of(Role::Time)?);
    let keys = Vec::from_iter([of(Role::Id)?].into_iter().chain(columns.of(Role::Strata)));
    let mut by_entry = Vec::from_iter(0..entry.len());
    by_entry.sort_by(|&a, &b| entry[a].total_cmp(&entry[b]));
    let subjects = Groups::new(&keys, by_entry);
    let mut pairs = subjects.iter().flat_map(|rows| rows.windows(2));
    let pair = pairs.find(|pair| is_ever_at_risk(entry[pair[1]], time[pair[0]]))?;
    let [first, second] = [pair[0], pair[1]].map(|at| cohort.table.place(cohort.kept[at]));
    Some(cohort.table.error(format!(
        "the rows of one subject overlap in time, at {first} and {second}, so the subject would be at risk \
         twice; each row must start where the one before it ends, or later"
    )))
}

/// Refuses a term that uses the table's own numeric column `treatment`, if that is not 1 for the `treated`
/// and 0 for the others. It would pass for a product with the term that `--treatment` adds.
fn refuse_other_coding(
    covariates: &[Covariate<'_>],
    rows: &[usize],
    treated: &[bool],
) -> Result<(), TableError> {
    let is_treatment = |name: &String| name.eq_ignore_ascii_case("treatment");
    let is_product = |term: &Term| {
        term.text
            .split('*')
            .any(|factor| is_treatment(&factor.trim().into()))
    };
    let Some(covariate) = covariates
        .iter()
        .find(|covariate| is_product(&covariate.term))
    else {
        return Ok(());
    };
    let (table, text) = (covariate.columns[0].table(), &covariate.term.text);
    match table.column("treatment")?.numbers_at(rows) {
        Ok(values) if values != *numbers(treated) => Err(table.error(format!(
            "in `{text}`, the column `treatment` is not coded 1 and 0 as --treatment says; write the comparison \
             in its place, as in (treatment == 1)*x"
        ))),
        _ => Ok(()),
    }
}

fn numbers(flags: &[bool]) -> Cow<'static, [f64]> {
    flags.iter().map(|&flag| f64::from(flag)).collect()
}
