//! From a table and the columns that the user named to a sample, and the covariate profile to
//! report on.

use survlab_core::options::Kind;
use survlab_core::sample::{Outcomes, SampleError, Subgroups, Subjects, UShapeSample};
use survlab_core::stats::range;
use survlab_core::{Covariates, suggest};
use survlab_estimate::frame::latest_tied;
use survlab_estimate::ushape::{FENCE, Method, in_long_tails};
use survlab_io::{DataTable, TableColumn, TableError};

use crate::Request;
use crate::read::coding::{self, Coded, Covariate};
use crate::read::cohort::Cohort;
use crate::read::formulas::with_formulas;
use crate::read::levels::{Levels, typed_key};
use crate::read::{COLUMN, COVARIATES, INDICATOR, MEASURE, columns};

survlab_core::options! {
    /// The columns that `fit ushape` reads, and the estimates that are asked for.
    UShapeRoles {
        /// The follow-up time, such as months or 'end - start'.
        time: String = String::new() => MEASURE,
        /// The event indicator: 1 for an event and 0 for censoring, or name the value that means an
        /// event.
        event: String = String::new() => INDICATOR,
        /// The time of delayed entry (left truncation), on the scale of --time: with age as the
        /// time scale, the age at enrolment. Rows whose time is not after their entry are dropped.
        entry: Option<String> = None => MEASURE,
        /// The measurement whose value of lowest risk is sought.
        biomarker: String = String::new() => MEASURE,
        /// Covariates that move the risk, but not the critical point, separated by commas. Text is
        /// categorical; so is factor(COL), and COL=VALUE is an indicator.
        covariates: Vec<String> = Vec::new() => COVARIATES,
        /// Covariates of the falling arm of the U. They move the critical point.
        left: Vec<String> = Vec::new() => COVARIATES,
        /// Covariates of the rising arm of the U. They move the critical point, and may be on the
        /// falling arm too.
        right: Vec<String> = Vec::new() => COVARIATES,
        /// Give each value of this column its own critical point and right slope.
        subgroups: Option<String> = None => COLUMN,
        /// The covariate profile to report on, such as age=60,sex=f. Other covariates are at their
        /// median or commonest category. Naming the biomarker adds survival at that value.
        at: Vec<String> = Vec::new() => Kind::List(&Kind::Form("COL=VALUE,...")),
        /// Risks are those of an event by this time, which is the median of the times if unset. It
        /// affects the curve, survival and the region, but not the critical point.
        horizon: Option<f64> = None => Kind::POSITIVE,
        /// With --entry, risk is that of a patient who is free of the event at this time; the
        /// median time of entry, if unset.
        risk_from: Option<f64> = None => Kind::NOT_NEGATIVE,
        /// Add the critical region: the biomarker values whose risk is at most this, a fraction
        /// such as 0.1.
        risk_limit: Option<f64> = None => Kind::PROBABILITY,
        /// Move each biomarker value at random by up to half its recording step, to see how much
        /// rounding matters.
        jitter: bool = false,
        /// The estimator. "averaged" weights a V and smooth Cox curves by AICc; "mce" finds the V
        /// with the largest C-index.
        method: Method = Method::Averaged,
    }
}

impl UShapeRoles {
    /// The table, with a column for each role that is a formula.
    pub(super) fn computed(&self, table: &DataTable) -> Result<DataTable, TableError> {
        let lists = [&self.covariates[..], &self.left, &self.right].concat();
        let covariates = Covariate::expressions(table, &lists);
        let single = [&self.time, &self.event, &self.biomarker].into_iter();
        with_formulas(
            table,
            single
                .chain(&self.entry)
                .chain(&self.subgroups)
                .chain(&covariates),
        )
    }
}

/// A sample, with the table rows and the names by which messages refer to it.
pub struct UShapePatients<'a> {
    pub sample: UShapeSample,
    pub cohort: Cohort<'a>,
    pub time: TableColumn<'a>,
    /// The times of delayed entry, as they were given.
    pub entry: Option<Vec<f64>>,
}

/// The covariate profile for which the estimates are given.
pub struct Profile {
    /// The profile, with one row for each group.
    pub subjects: Subjects,
    /// Whether the user gave the biomarker's value.
    pub has_biomarker: bool,
}

impl<'a> UShapePatients<'a> {
    pub fn read(
        table: &'a DataTable,
        roles: &UShapeRoles,
        request: &'a Request,
    ) -> Result<Self, TableError> {
        let mut cohort = Cohort::new(table, request)?;
        let time = cohort.column("--time", &roles.time)?;
        let event = cohort.indicator("--event", &roles.event)?;
        let earlier_reasons = cohort.dropped.len();
        cohort.complete(&[])?;
        let blank = cohort.dropped[earlier_reasons..].to_vec();
        let biomarker = cohort.column("--biomarker", &roles.biomarker)?;
        let grouping = roles.subgroups.as_ref();
        let grouping = grouping.map(|name| cohort.column("--subgroups", name));
        let grouping = grouping.transpose()?;
        let shared = cohort.covariates("--covariates", &roles.covariates)?;
        let left = cohort.covariates("--left", &roles.left)?;
        let right = cohort.covariates("--right", &roles.right)?;
        let entry = roles
            .entry
            .as_ref()
            .map(|name| cohort.beside("--entry", columns::column(table, name)?));
        let entry = entry.transpose()?;
        cohort.complete(&[])?;
        cohort.one_row_each(None, &[time, event.column])?;
        if let Some(entry) = entry {
            cohort.keep_those_who_enter(entry, time)?;
        }

        let rows = &cohort.kept.clone();
        columns::refuse_dates(biomarker, rows)?;
        let outcomes = cohort.outcomes((time, &event), rows, &blank, "--where")?;
        let subjects = Subjects {
            shared: cohort.code(&shared, rows)?.1,
            left: cohort.code(&left, rows)?.1,
            right: cohort.code(&right, rows)?.1,
            subgroups: grouping.map(|column| subgroups(column, rows)).transpose()?,
            ..Subjects::new(biomarker.name(), columns::finite_numbers(biomarker, rows)?)
        };
        if let Some(column) = grouping {
            cohort.warnings.extend(emptied_subgroups(column, rows));
        }
        let entry = entry
            .map(|entry| columns::finite_numbers(entry, rows))
            .transpose()?;
        let sample = match &entry {
            Some(entry) => entering(&outcomes, subjects, entry),
            None => UShapeSample::new(outcomes, subjects),
        };
        let sample = sample.map_err(|error| table.error(error))?;
        Ok(Self {
            sample,
            cohort,
            time,
            entry,
        })
    }

    /// A warning about the sample's rows that are not among the `bulk`, if there are any.
    pub fn far_out(&self, bulk: &[usize]) -> Option<String> {
        let (subjects, rows) = (&self.sample.subjects(), &self.cohort.kept);
        let first = (0..rows.len()).find(|&row| bulk.get(row) != Some(&row))?;
        Some(format!(
            "`{}` is over {FENCE} interquartile ranges beyond its quartiles on {} of the rows, \
             first at {} ({}); they count in the C-index of `mce`, but in no Cox fit or risk \
             curve. If such a value is a code for unknown, name it with --missing",
            subjects.biomarker_name,
            rows.len() - bulk.len(),
            self.cohort.table.place(rows[first]),
            subjects.biomarker[first]
        ))
    }

    /// A warning if the biomarker has a long tail, over which a straight arm is doubtful.
    pub fn long_tail(&self) -> Option<String> {
        let subjects = &self.sample.subjects();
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
        let all = &self.sample.subjects();
        let count = |name: &String| -> f64 {
            let found = all.parts().into_iter().find_map(|part| part.column(name));
            found.map_or(0.0, |values| values.iter().sum())
        };
        let mut values = Vec::new();
        let categories = self.cohort.coding.0.iter();
        for coded in categories.filter(|coded| matches!(coded, Coded::Category { .. })) {
            let names = coded.names();
            let counts: Vec<f64> = names.iter().map(count).collect();
            let reference = all.rows() as f64 - counts.iter().sum::<f64>();
            let (_, most) = range(&counts);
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
        let (table, all) = (self.cohort.table, &self.sample.subjects());
        let known = |item: &str| {
            let (name, value) = columns::name_and_value(table, item);
            columns::exists(table, name) && value.is_some_and(|value| !value.contains('='))
        };
        let mut given = self.commonest_levels();
        let (mut named, mut typed) = (Vec::new(), Vec::new());
        for item in columns::split_list(lists, known) {
            let (name, value) = columns::name_and_value(table, &item);
            let name = columns::column(table, name)?.name();
            named.push(name);
            typed.extend(value.map(|value| (name, typed_key(value))));
            let values = value.ok_or_else(|| format!("write {name}=VALUE"));
            let values = values.and_then(|value| self.values(name, value));
            given.extend(
                values.map_err(|problem| table.error(format!("in --at {item}: {problem}")))?,
            );
        }
        // Otherwise `age^2` would stay at its median while `age` moved.
        for formula in coding::formulas(&self.cohort.coding, table) {
            let mut sources = table.column(&formula)?.sources().iter();
            let moved = sources.find(|it| named.contains(&it.as_str()));
            if let Some(name) = moved.filter(|_| !named.contains(&formula.as_str())) {
                return Err(table.error(format!(
                    "--at sets `{name}`, which is also in `{formula}`; give that a value too"
                )));
            }
        }
        given.extend(self.compound_values(&typed)?);
        let stated = |name: &str| Some(given.iter().rfind(|(known, _)| known == name)?.1);
        let column = |name: &str, values: &[f64]| {
            vec![stated(name).unwrap_or_else(|| lower_median(values)); all.groups()]
        };
        let part = |covariates: &Covariates| {
            let with = |part: Covariates, (name, values)| part.with(name, column(name, values));
            covariates.iter().fold(Covariates::new(all.groups()), with)
        };
        let biomarker = column(&all.biomarker_name, &all.biomarker);
        let subjects = Subjects {
            left: part(&all.left),
            right: part(&all.right),
            shared: part(&all.shared),
            subgroups: (all.subgroups.clone()).map(|groups| Subgroups {
                member: (0..all.groups()).collect(),
                ..groups
            }),
            ..Subjects::new(&all.biomarker_name, biomarker)
        };
        Ok(Profile {
            subjects,
            has_biomarker: stated(&all.biomarker_name).is_some(),
        })
    }

    /// The columns of the splines and products, for a patient with these `typed` values of columns.
    fn compound_values(&self, typed: &[(&str, String)]) -> Result<Vec<(String, f64)>, TableError> {
        let cohort = &self.cohort;
        let is_compound =
            |coded: &&Coded| matches!(coded, Coded::Curve { .. } | Coded::Product { .. });
        let compound = coding::Coding(
            cohort
                .coding
                .0
                .iter()
                .filter(is_compound)
                .cloned()
                .collect(),
        );
        let patient = compound.apply(1, |part| {
            let own = typed.iter().rfind(|(name, _)| *name == part.column());
            let own = own.and_then(|(_, value)| match part {
                Coded::Category { levels, .. } => {
                    let position = levels.iter().position(|level| typed_key(level) == *value);
                    position.map(|at| at as f64)
                }
                _ => value.parse().ok(),
            });
            let value = own.map_or_else(|| coding::typical(part, cohort.table, &cohort.kept), Ok);
            value.map(|value| vec![value])
        })?;
        Ok(patient
            .iter()
            .map(|(name, values)| (name.to_owned(), values[0]))
            .collect())
    }

    /// The numeric columns that `name=value` sets.
    fn values(&self, name: &str, value: &str) -> Result<Vec<(String, f64)>, String> {
        let number = |(min, max): (f64, f64)| match value.parse() {
            Ok(number) if (min..=max).contains(&number) => Ok(vec![(name.to_owned(), number)]),
            _ => Err(format!(
                "give a number within the data, from {min} to {max}"
            )),
        };
        if name == self.sample.subjects().biomarker_name {
            return number(range(&self.sample.subjects().biomarker));
        }
        let mut values = Vec::new();
        for coded in self
            .cohort
            .coding
            .parts()
            .filter(|part| part.column() == name)
        {
            match coded {
                Coded::Number { min, max, .. } | Coded::Curve { min, max, .. } => {
                    values.extend(number((*min, *max))?)
                }
                Coded::Product { .. } => {}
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

/// A sample with delayed `entry`. Ages are often sums, so times that differ only by rounding are tied.
fn entering(
    outcomes: &Outcomes,
    subjects: Subjects,
    entry: &[f64],
) -> Result<UShapeSample, SampleError> {
    let outcomes = outcomes.tying_close_times();
    let entry = entry.iter().zip(outcomes.time());
    let entry = entry
        .map(|(&entry, time)| latest_tied(entry).min(time.next_down()))
        .collect();
    UShapeSample::new(outcomes, subjects)?.entering(entry)
}

/// A median that some patient has, so that a covariate coded 0 or 1 stays so.
fn lower_median(values: &[f64]) -> f64 {
    let (mut values, middle) = (values.to_vec(), (values.len() - 1) / 2);
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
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
fn emptied_subgroups(column: TableColumn<'_>, kept: &[usize]) -> Vec<String> {
    let present: Vec<usize> = (0..column.table().rows())
        .filter(|&row| !column.is_missing(row))
        .collect();
    let levels = |rows| Levels::of(column, rows).map_or(Vec::new(), |found| found.levels);
    let used = levels(kept);
    let mut lost = levels(&present);
    lost.retain(|level| used.iter().all(|kept| kept.key != level.key));
    let name = column.name();
    let warning =
        |label| format!("subgroup `{label}` of `{name}` is empty: all its rows were dropped");
    lost.into_iter().map(|level| warning(level.label)).collect()
}
