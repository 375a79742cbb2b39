//! A column that groups the rows: by method, estimand, replication or the level of a factor.

use std::cmp::Ordering;
use std::collections::HashMap;

use survlab_core::Column;
use survlab_core::summary::Level;
use survlab_io::{DataTable, TableColumn, TableError};

/// The distinct values of a column, sorted so that the order of the rows does not matter.
pub(super) struct Grouping {
    pub(super) levels: Vec<Level>,
    /// The position in `levels` of each row's value.
    pub(super) rows: Vec<usize>,
}

impl Grouping {
    /// Reads a column that every row needs, or gives every row the level `otherwise`.
    pub(super) fn required(
        table: &DataTable,
        name: Option<&str>,
        otherwise: &str,
    ) -> Result<Self, TableError> {
        let Some(name) = name else {
            return Ok(Self {
                levels: vec![Level::Text(otherwise.to_owned())],
                rows: vec![0; table.rows()],
            });
        };
        let column = table.column(name)?;
        match (0..table.rows()).find(|&row| column.written(row).is_empty()) {
            Some(row) => Err(column.error(row, "the cell is empty; every row needs a value here")),
            None => Self::read(column),
        }
    }

    pub(super) fn read(column: TableColumn<'_>) -> Result<Self, TableError> {
        let numbers = match column.to_column()? {
            Column::Numbers(numbers) => Some(numbers),
            Column::Text(_) => None,
        };
        let is_whole = |x: &f64| x.is_nan() || (x.fract() == 0.0 && x.abs() < 1e15);
        let are_whole = numbers.iter().flatten().all(is_whole);
        // Among words, `None` and `NA` are words too: a method or a level may be called so.
        let level = |row: usize| match numbers.as_ref().map(|numbers| numbers[row]) {
            Some(number) if number.is_nan() => Level::Unset,
            Some(number) if are_whole => Level::Integer(number as i64),
            Some(number) => Level::Number(number),
            None if column.written(row).is_empty() => Level::Unset,
            None => Level::Text(column.written(row).into_owned()),
        };

        let all_rows = 0..column.table().rows();
        let mut spellings = HashMap::new();
        let first_alike: Vec<usize> = all_rows
            .map(|row| *spellings.entry(column.written(row)).or_insert(row))
            .collect();
        let mut found: Vec<(Level, usize)> =
            spellings.values().map(|&row| (level(row), row)).collect();
        found.sort_by(|a, b| compare(&a.0, &b.0));
        let (mut levels, mut positions) = (Vec::new(), HashMap::new());
        for (level, row) in found {
            if levels.last() != Some(&level) {
                levels.push(level);
            }
            positions.insert(row, levels.len() - 1);
        }
        let rows = first_alike.iter().map(|row| positions[row]).collect();
        Ok(Self { levels, rows })
    }

    pub(super) fn labels(&self) -> Vec<String> {
        self.levels.iter().map(Level::to_string).collect()
    }

    /// Two levels that differ only in letter case, which may be one level mistyped.
    pub(super) fn near_twins(&self) -> Option<[String; 2]> {
        let labels = self.labels();
        let alike = |pair: &&[String]| pair[0].to_lowercase() == pair[1].to_lowercase();
        let pair = labels.windows(2).find(alike)?;
        Some([pair[0].clone(), pair[1].clone()])
    }
}

/// Orders numbers by size, and text alphabetically, but with `x2` before `x10`.
fn compare(first: &Level, second: &Level) -> Ordering {
    let rank = |level: &Level| {
        let text = level.to_string();
        let stem = text.trim_end_matches(|c: char| c.is_ascii_digit());
        let number = text[stem.len()..].parse::<u64>().ok();
        (stem.to_lowercase(), number, text)
    };
    match (first.number(), second.number()) {
        (Some(first), Some(second)) => first.total_cmp(&second),
        _ => rank(first).cmp(&rank(second)),
    }
}
