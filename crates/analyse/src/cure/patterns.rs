//! The covariate patterns at which cure fractions and curves are shown.

use survlab_core::Covariates;
use survlab_io::{DataTable, TableColumn, TableError};

use super::patients::CurePatients;
use crate::read::coding::{self, Coded, Coding};
use crate::text::FIGURE;

/// Beyond this many combinations, covariates vary one at a time.
const MOST_COMBINATIONS: usize = 24;
/// A numeric covariate with more distinct values than this is shown at its quartiles.
const MOST_VALUES: usize = 4;
/// The most rows in a user's file of patterns.
const MOST_LISTED: usize = 1000;

/// Covariate patterns, each with a label and a value for every covariate of the sample.
pub struct Patterns {
    pub labels: Vec<String>,
    pub covariates: Covariates,
    /// Notes on how the patterns were chosen, where the labels do not show it.
    pub notes: Vec<&'static str>,
}

impl Patterns {
    /// The rows of the user's file.
    pub fn read(table: &DataTable, coding: &Coding) -> Result<Self, TableError> {
        if table.rows() > MOST_LISTED {
            return Err(table.error(format!("--patterns may have at most {MOST_LISTED} rows")));
        }
        let rows: Vec<usize> = (0..table.rows()).collect();
        let mut parts = vec![Vec::new(); rows.len()];
        for name in column_names(coding) {
            let column = table.column(name)?;
            for (row, parts) in parts.iter_mut().enumerate() {
                let missing = || column.error(row, "a pattern needs a value for every covariate");
                parts.push(format!("{name}={}", column.text(row).ok_or_else(missing)?));
            }
        }
        Ok(Self {
            labels: parts.iter().map(|parts| label(parts)).collect(),
            covariates: coding::apply(coding, table, &rows)?,
            notes: Vec::new(),
        })
    }

    /// Typical values of the columns that `varied` uses; other columns stay at their medians.
    pub fn typical(patients: &CurePatients<'_>, varied: &Coding) -> Result<Self, TableError> {
        let names = column_names(&patients.cohort.coding).into_iter();
        let variables = names.map(|name| Variable::new(patients, name));
        let variables = variables.collect::<Result<Vec<_>, _>>()?;
        let is_varied =
            |&index: &usize| column_names(varied).contains(&variables[index].column.name());
        let varied: Vec<usize> = (0..variables.len()).filter(is_varied).collect();

        // A pattern names, for each variable, a subject who has the value wanted.
        let usual: Vec<usize> = variables.iter().map(|variable| variable.median).collect();
        let vary = |pattern: &Vec<usize>, index: usize| {
            let with =
                |&subject: &usize| [&pattern[..index], &[subject], &pattern[index + 1..]].concat();
            variables[index].shown.iter().map(with).collect::<Vec<_>>()
        };
        let sizes = varied.iter().map(|&index| variables[index].shown.len());
        let is_crossed = sizes.fold(1, usize::saturating_mul) <= MOST_COMBINATIONS;
        let (mut patterns, mut labels, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        if is_crossed {
            patterns.push(usual);
            for &index in &varied {
                patterns = patterns.iter().flat_map(|it| vary(it, index)).collect();
            }
            labels.extend(patterns.iter().map(|pattern| {
                let part = |&index: &usize| variables[index].label(patients, pattern[index]);
                label(&varied.iter().map(part).collect::<Vec<_>>())
            }));
        } else {
            for &index in &varied {
                patterns.extend(vary(&usual, index));
                let variable = &variables[index];
                let shown = variable.shown.iter();
                labels.extend(shown.map(|&at| variable.label(patients, at)));
            }
            notes.push("Covariates that are not named are at their median or commonest value.");
        }
        if varied.iter().any(|&index| variables[index].is_continuous) {
            notes
                .push("A continuous covariate is at its quartiles; --patterns gives other values.");
        }

        let cohort = &patients.cohort;
        let covariates = cohort.coding.apply(patterns.len(), |part| {
            let owner = variables
                .iter()
                .position(|it| it.column.name() == part.column());
            let owner = owner.expect("each part is coded from a column");
            let rows = patterns.iter().map(|pattern| cohort.kept[pattern[owner]]);
            coding::values(part, cohort.table, &Vec::from_iter(rows))
        })?;
        Ok(Self {
            labels,
            covariates,
            notes,
        })
    }
}

fn label(parts: &[String]) -> String {
    match parts {
        [] => "everyone".to_owned(),
        _ => parts.join(", "),
    }
}

fn column_names(coding: &Coding) -> Vec<&str> {
    survlab_core::distinct(coding.parts().map(Coded::column))
}

/// A column of the table, with subjects who stand for its values.
struct Variable<'a> {
    column: TableColumn<'a>,
    /// The column's values, if some term uses it as a number.
    numbers: Option<Vec<f64>>,
    is_continuous: bool,
    shown: Vec<usize>,
    /// A subject with the median value or, for a category, the commonest level.
    median: usize,
    /// The subject who stands for several levels that the model does not tell apart.
    others: Option<usize>,
}

impl<'a> Variable<'a> {
    fn new(patients: &CurePatients<'a>, name: &str) -> Result<Self, TableError> {
        let cohort = &patients.cohort;
        let (mut columns, mut numbers, mut levels) = (Vec::new(), None, 0);
        for part in cohort.coding.parts().filter(|part| part.column() == name) {
            let mut read = |part: &Coded| coding::values(part, cohort.table, &cohort.kept);
            match part {
                Coded::Category { levels: known, .. } => {
                    levels = known.len();
                    columns.extend(part.columns(&mut read)?);
                }
                _ => numbers = Some(read(part)?),
            }
        }
        let is_number = numbers.is_some();
        columns.extend(numbers.clone());
        // Comparing the last indicator first puts the levels in their own order.
        let key = |subject: usize| columns.iter().rev().map(move |it| it[subject] + 0.0);
        let mut order: Vec<usize> = (0..patients.sample.rows()).collect();
        order.sort_by(|&a, &b| key(a).partial_cmp(key(b)).expect("covariates are finite"));
        let groups: Vec<&[usize]> = order.chunk_by(|&a, &b| key(a).eq(key(b))).collect();

        let quartile = |k: usize| order[(order.len() - 1) * k / 4];
        let commonest = groups.iter().max_by_key(|group| group.len());
        let is_continuous = is_number && groups.len() > MOST_VALUES;
        let mut shown: Vec<usize> = match is_continuous {
            true => vec![quartile(1), quartile(3)],
            false => groups.iter().map(|group| group[0]).collect(),
        };
        shown.dedup_by(|a, b| key(*a).eq(key(*b)));
        Ok(Self {
            column: patients.cohort.table.column(name)?,
            median: commonest
                .filter(|_| !is_number)
                .map_or(quartile(2), |group| group[0]),
            others: (levels > groups.len()).then_some(order[0]),
            numbers,
            is_continuous,
            shown,
        })
    }

    fn label(&self, patients: &CurePatients<'_>, subject: usize) -> String {
        let row = patients.cohort.kept[subject];
        let name = self.column.name();
        match self.numbers.as_ref().map(|values| values[subject]) {
            Some(value) if value.to_string().len() > 6 => format!("{name}={}", FIGURE.show(value)),
            Some(value) => format!("{name}={value}"),
            None if self.others == Some(subject) => format!("{name}=(others)"),
            None => format!("{name}={}", self.column.written(row)),
        }
    }
}
