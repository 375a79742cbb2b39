//! From a table and the columns that the user named to a sample, and the patient in question.

use survlab_core::sample::{Subgroups, Subjects, UShapeSample};
use survlab_core::{Covariates, suggest};
use survlab_estimate::ushape::scan::range;
use survlab_estimate::ushape::{FENCE, in_long_tails};
use survlab_io::{Table, TableColumn, TableError};

use super::FitUShape;
use crate::fit::coding::{Coded, Coding, Term};
use crate::fit::columns;
use crate::fit::indicator::Indicator;
use crate::fit::levels::{Levels, typed_key};
use crate::fit::selection::Selection;

/// A sample, with the way back to the user's rows and words.
pub struct Patients<'a> {
    pub sample: UShapeSample,
    pub selection: Selection<'a>,
    pub time: TableColumn<'a>,
    /// How the covariates of all three kinds became numbers.
    pub coding: Coding,
    pub warnings: Vec<String>,
}

/// The patient in question.
pub struct Profile {
    /// One row for each group.
    pub subjects: Subjects,
    /// Whether the user gave the biomarker's value.
    pub has_biomarker: bool,
}

impl<'a> Patients<'a> {
    pub fn read(table: &'a Table, args: &FitUShape) -> Result<Self, TableError> {
        let time = columns::column(table, &args.time)?;
        let event = Indicator::new(table, "--event", &args.event)?;
        let biomarker = columns::column(table, &args.biomarker)?;
        let grouping = args
            .subgroups
            .as_ref()
            .map(|name| columns::column(table, name))
            .transpose()?;
        let mut roles = vec![
            ("--time", time),
            ("--event", event.column),
            ("--biomarker", biomarker),
        ];
        roles.extend(grouping.map(|column| ("--subgroups", column)));
        let mut terms = |flag, lists| {
            let terms = Term::list(table, lists)?;
            roles.extend(terms.iter().map(|term| (flag, term.column)));
            Ok::<_, TableError>(terms)
        };
        let shared = terms("--covariates", &args.covariates)?;
        let (left, right) = (terms("--left", &args.left)?, terms("--right", &args.right)?);
        check_roles(table, &roles)?;

        let mut selection = Selection::new(table, args.common.filter.as_deref())?;
        let earlier_reasons = selection.dropped().len();
        selection.require([time, event.column])?;
        let incomplete = earlier_reasons..selection.dropped().len();
        selection.require(roles.iter().map(|(_, column)| *column))?;
        let (rows, mut warnings, mut coding) = (selection.kept(), Vec::new(), Coding(Vec::new()));
        let outcomes = event.outcomes(time, rows, &mut warnings)?;
        let blank = selection.dropped()[incomplete].first();
        if let Some(blank) = blank.filter(|_| !outcomes.event.contains(&false)) {
            return Err(blank.blank_for_censored([time, event.column], "--where"));
        }
        let mut code = |terms: &[Term<'_>]| {
            let (Coding(mut coded), covariates) = Coding::learn(table, terms, rows)?;
            coded.retain(|coded| !coding.0.contains(coded));
            coding.0.extend(coded);
            Ok::<_, TableError>(covariates)
        };
        let subjects = Subjects {
            shared: code(&shared)?,
            left: code(&left)?,
            right: code(&right)?,
            subgroups: grouping.map(|column| subgroups(column, rows)).transpose()?,
            ..Subjects::new(biomarker.name(), columns::finite_numbers(biomarker, rows)?)
        };
        if let Some(column) = grouping {
            warnings.extend(emptied_subgroups(column, &selection));
        }
        Ok(Self {
            sample: UShapeSample { outcomes, subjects },
            selection,
            time,
            coding,
            warnings,
        })
    }

    /// A warning about the sample's rows that are not among the `bulk`, if there are any.
    pub fn far_out(&self, bulk: &[usize]) -> Option<String> {
        let (subjects, rows) = (&self.sample.subjects, self.selection.kept());
        let first = (0..rows.len()).find(|&row| bulk.get(row) != Some(&row))?;
        Some(format!(
            "`{}` is over {FENCE} interquartile ranges beyond its quartiles on {} of the rows, first \
             at {} ({}); they count in C, but not in the Cox fits or the risk curve. If such a \
             value is a code for unknown, write NA",
            subjects.biomarker_name,
            rows.len() - bulk.len(),
            self.selection.table().place(rows[first]),
            subjects.biomarker[first]
        ))
    }

    /// A warning if the biomarker has a long tail, over which a straight arm is doubtful.
    pub fn long_tail(&self) -> Option<String> {
        let subjects = &self.sample.subjects;
        let count = in_long_tails(subjects);
        (count > 0).then(|| {
            format!(
                "`{}` has a long tail: {count} of the rows are over {FENCE} interquartile ranges \
                 beyond its quartiles, and are fitted like the rest. Check their units; if they are \
                 right, its logarithm may suit two straight arms better",
                subjects.biomarker_name
            )
        })
    }

    /// The indicators of each categorical covariate, set to its commonest level.
    fn commonest_levels(&self) -> Vec<(String, f64)> {
        let all = &self.sample.subjects;
        let count = |name: &String| -> f64 {
            let parts = [&all.left, &all.right, &all.shared].into_iter();
            let mut columns = parts.flat_map(Covariates::iter);
            let found = columns.find(|(known, _)| *known == name.as_str());
            found.map_or(0.0, |(_, values)| values.iter().sum())
        };
        let mut values = Vec::new();
        let categories = self.coding.0.iter();
        for coded in categories.filter(|coded| matches!(coded, Coded::Category { .. })) {
            let names = coded.names();
            let counts: Vec<f64> = names.iter().map(count).collect();
            let (reference, most) = (
                all.rows() as f64 - counts.iter().sum::<f64>(),
                range(&counts).1,
            );
            let chosen = counts
                .iter()
                .position(|&count| count == most && count > reference);
            let named = names.into_iter().enumerate();
            values.extend(named.map(|(level, name)| (name, f64::from(chosen == Some(level)))));
        }
        values
    }

    /// The patient that the `--at` lists describe. What they leave out is at its median, or at
    /// its commonest level.
    pub fn profile(&self, lists: &[String]) -> Result<Profile, TableError> {
        let (table, all) = (self.selection.table(), &self.sample.subjects);
        let known = |item: &str| {
            let (name, value) = columns::name_and_value(table, item);
            columns::exists(table, name) && value.is_some_and(|value| !value.contains('='))
        };
        let mut given = self.commonest_levels();
        for item in columns::split_list(lists, known) {
            let (name, value) = columns::name_and_value(table, &item);
            let name = columns::column(table, name)?.name();
            let values = value.ok_or_else(|| format!("write {name}=VALUE"));
            let values = values.and_then(|value| self.values(name, value));
            given.extend(
                values.map_err(|problem| table.error(format!("in --at {item}: {problem}")))?,
            );
        }
        let stated = |name: &str| {
            given
                .iter()
                .rfind(|(known, _)| known == name)
                .map(|it| it.1)
        };
        let column = |name: &str, values: &[f64]| {
            vec![stated(name).unwrap_or_else(|| lower_median(values)); all.groups()]
        };
        let part = |covariates: &Covariates| {
            let with = |part: Covariates, (name, values)| part.with(name, column(name, values));
            covariates.iter().fold(Covariates::new(all.groups()), with)
        };
        let subjects = Subjects {
            left: part(&all.left),
            right: part(&all.right),
            shared: part(&all.shared),
            subgroups: (all.subgroups.clone()).map(|groups| Subgroups {
                member: (0..all.groups()).collect(),
                ..groups
            }),
            ..Subjects::new(
                &all.biomarker_name,
                column(&all.biomarker_name, &all.biomarker),
            )
        };
        Ok(Profile {
            subjects,
            has_biomarker: stated(&all.biomarker_name).is_some(),
        })
    }

    /// The numeric columns that `name=value` sets.
    fn values(&self, name: &str, value: &str) -> Result<Vec<(String, f64)>, String> {
        let number = |(min, max): (f64, f64)| match value.parse() {
            Ok(number) if (min..=max).contains(&number) => Ok(vec![(name.to_owned(), number)]),
            _ => Err(format!(
                "give a number within the data, from {min} to {max}"
            )),
        };
        if name == self.sample.subjects.biomarker_name {
            return number(range(&self.sample.subjects.biomarker));
        }
        let mut values = Vec::new();
        for coded in self.coding.0.iter().filter(|coded| coded.column() == name) {
            match coded {
                Coded::Number { min, max, .. } => values.extend(number((*min, *max))?),
                Coded::Category {
                    levels, indicators, ..
                } => {
                    let chosen = levels
                        .iter()
                        .find(|level| typed_key(level) == typed_key(value));
                    let hint = || suggest(value, levels.iter().map(String::as_str));
                    let chosen =
                        chosen.ok_or_else(|| format!("no row has that value; {}", hint()))?;
                    let indicator = |level| (format!("{name}={level}"), f64::from(level == chosen));
                    values.extend(indicators.iter().map(indicator));
                }
            }
        }
        match values.is_empty() {
            true => Err(format!("`{name}` is neither the biomarker nor a covariate")),
            false => Ok(values),
        }
    }
}

/// A median that some patient has, so that a covariate coded 0 or 1 stays so.
fn lower_median(values: &[f64]) -> f64 {
    *values
        .to_vec()
        .select_nth_unstable_by((values.len() - 1) / 2, f64::total_cmp)
        .1
}

/// Refuses a column with two parts, except on the two arms.
fn check_roles(table: &Table, roles: &[(&str, TableColumn<'_>)]) -> Result<(), TableError> {
    for (position, &(flag, column)) in roles.iter().enumerate() {
        let mut earlier = roles[..position]
            .iter()
            .filter(|(_, other)| other.name() == column.name());
        if let Some((other, _)) =
            earlier.find(|&&(other, _)| other != flag && (other, flag) != ("--left", "--right"))
        {
            let name = column.name();
            return Err(table.error(format!(
                "`{name}` is given to both {other} and {flag}; choose one"
            )));
        }
    }
    Ok(())
}

fn subgroups(column: TableColumn<'_>, rows: &[usize]) -> Result<Subgroups, TableError> {
    let Levels { levels, codes } = Levels::of(column, rows)?;
    if let [only] = &levels[..] {
        return Err(column.table().error(format!(
            "every row in use has `{}` in column `{}`, so any other subgroup is empty; \
             check --where and the missing values, or leave out --subgroups",
            only.label,
            column.name()
        )));
    }
    Ok(Subgroups {
        name: column.name().to_owned(),
        levels: levels.into_iter().map(|level| level.label).collect(),
        member: codes,
    })
}

/// A warning for each subgroup that the table has, and the rows in use do not.
fn emptied_subgroups(column: TableColumn<'_>, selection: &Selection<'_>) -> Vec<String> {
    let present: Vec<usize> = (0..column.table().rows())
        .filter(|&row| !column.is_missing(row))
        .collect();
    let levels = |rows| Levels::of(column, rows).map_or(Vec::new(), |found| found.levels);
    let used = levels(selection.kept());
    let mut lost = levels(&present);
    lost.retain(|level| used.iter().all(|kept| kept.key != level.key));
    let warning = |label| {
        format!(
            "subgroup `{label}` of `{}` is empty: all its rows were dropped",
            column.name()
        )
    };
    lost.into_iter().map(|level| warning(level.label)).collect()
}
