//! Detects repeated patients, as in exports with a row for each therapy, sample or endpoint.

use std::collections::HashMap;

use survlab_core::joined;
use survlab_io::{TableColumn, TableError};

/// Endings of column names that mark patients' ids, once spaces and punctuation are removed.
#[rustfmt::skip]
const ID_ENDINGS: [&str; 17] = [
    "subjid", "patid", "ptid", "uuid", "caseid", "recordid", "studyid", "patientid", "subjectid",
    "participantid", "patient", "subject", "patientno", "patientnumber", "subjectnumber",
    "barcode", "mrn",
];
/// The most rows for each value of any other id column. With more, the column is taken to identify
/// centres, not patients.
const MOST_ROWS_EACH: usize = 20;
/// The fewest distinct rows from which a duplicated table is inferred. The chance that 20 distinct
/// rows all occur an even number of times is about 10⁻⁶.
const FEWEST_PATTERNS: usize = 20;
/// The most columns that a message names.
const MOST_NAMED: usize = 6;

/// The rows that repeat an earlier one.
pub struct Repeats<'a> {
    /// The id column that shows the repeats, if there is one.
    id: Option<TableColumn<'a>>,
    /// Each repeated row, paired with the same patient's first row.
    pub pairs: Vec<[usize; 2]>,
    /// Whether the paired rows are alike in every column in use, so that either may be kept.
    pub are_copies: bool,
}

impl<'a> Repeats<'a> {
    /// Looks among `rows` for a repeated `id`. Without one, a column counts as the ids if it is
    /// named so, and if nine in ten of the rows that share a value also share their `outcome` or
    /// their `baseline`, as most pairs of rows do not. Failing that, every row may be there several times.
    pub fn find(
        id: Option<TableColumn<'a>>,
        outcome: &[TableColumn<'a>],
        baseline: &[TableColumn<'a>],
        rows: &[usize],
    ) -> Option<Self> {
        let used = [outcome, baseline].concat();
        let of = |id, pairs: Vec<[usize; 2]>| {
            let are_copies = pairs.iter().all(|&pair| agree(&used, pair));
            (!pairs.is_empty()).then_some(Self {
                id,
                pairs,
                are_copies,
            })
        };
        if let Some(id) = id {
            return of(Some(id), sharing(id, rows));
        }
        let is_spare = |it: &TableColumn<'_>| used.iter().all(|used| used.name() != it.name());
        let mut spare = outcome[0].table().columns().filter(is_spare);
        let shown = spare.find_map(|id| {
            let most_rows = most_rows_each(id.name())?;
            let pairs = sharing(id, rows);
            let mostly_agree = |columns: &[TableColumn<'_>]| {
                let alike = pairs.iter().filter(|&&pair| agree(columns, pair)).count();
                10 * alike >= 9 * pairs.len() && !are_mostly_alike(columns, rows)
            };
            let are_patients = !pairs.is_empty()
                && rows.len().div_ceil(rows.len() - pairs.len()) <= most_rows
                && (mostly_agree(outcome) || mostly_agree(baseline));
            of(Some(id), pairs).filter(|_| are_patients)
        });
        shown.or_else(|| of(None, multiples(&used, rows)))
    }

    /// The error for a fit of `rows` rows that has these repeats. `any` is any column that the fit
    /// uses.
    pub fn error(&self, any: TableColumn<'_>, rows: usize) -> TableError {
        let (table, pair) = (any.table(), self.pairs[0]);
        let [first, again] = pair.map(|row| table.place(row));
        let example = match self.id {
            Some(id) => format!(
                "`{}` is {} at {first} and again at {again}",
                id.name(),
                id.quoted(pair[0])
            ),
            None => format!("every row occurs more than once, as at {first} and {again}"),
        };
        let differing = table
            .columns()
            .filter(|&it| it.sources().is_empty() && !agree(&[it], pair));
        let names = joined(
            differing
                .take(MOST_NAMED)
                .map(|it| format!("`{}`", it.name())),
            ", ",
        );
        let remedy = match self.are_copies {
            true => "they are alike in the columns in use, so --distinct keeps one of each".into(),
            false => {
                format!("keep one row for each patient with --where (these two differ in {names})")
            }
        };
        table.error(format!(
            "the rows repeat, and each would count as another patient: {example} (repeats: {} of \
             {rows} rows); {remedy}",
            self.pairs.len()
        ))
    }
}

/// The most rows that one patient may have, if `name` is the name of an id column.
fn most_rows_each(name: &str) -> Option<usize> {
    let name = name.to_lowercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).collect();
    let letters = words.concat();
    match letters == "pid" || ID_ENDINGS.iter().any(|it| letters.ends_with(it)) {
        true => Some(usize::MAX),
        false => words.contains(&"id").then_some(MOST_ROWS_EACH),
    }
}

/// The rows, in groups that are alike in `columns`.
fn patterns(columns: &[TableColumn<'_>], rows: &[usize]) -> Vec<Vec<usize>> {
    let mut patterns: HashMap<Vec<_>, Vec<usize>> = HashMap::new();
    for &row in rows {
        let cells = columns.iter().map(|it| it.text(row)).collect();
        patterns.entry(cells).or_default().push(row);
    }
    patterns.into_values().collect()
}

/// Whether most pairs of rows agree, as outcomes do when nearly all are censored on one day.
fn are_mostly_alike(columns: &[TableColumn<'_>], rows: &[usize]) -> bool {
    let pairs = |rows: &[usize]| rows.len() * (rows.len() - 1);
    let alike: usize = patterns(columns, rows).iter().map(|it| pairs(it)).sum();
    2 * alike > pairs(rows)
}

fn agree(columns: &[TableColumn<'_>], [first, second]: [usize; 2]) -> bool {
    columns.iter().all(|it| it.text(first) == it.text(second))
}

fn sharing(id: TableColumn<'_>, rows: &[usize]) -> Vec<[usize; 2]> {
    let mut firsts = HashMap::with_capacity(rows.len());
    let pairs = rows
        .iter()
        .filter_map(|&row| Some([*firsts.entry(id.text(row)?).or_insert(row), row]));
    pairs.filter(|[first, row]| first != row).collect()
}

/// The surplus rows, if every distinct row occurs a multiple of the same number of times.
fn multiples(columns: &[TableColumn<'_>], rows: &[usize]) -> Vec<[usize; 2]> {
    // Most tables have a row that occurs once among their first, which saves grouping them all.
    let is_alone = |&row: &usize| {
        rows.iter()
            .all(|&it| it == row || !agree(columns, [row, it]))
    };
    if rows.first().is_some_and(is_alone) {
        return Vec::new();
    }
    let patterns = patterns(columns, rows);
    let divisor = |mut a: usize, mut b: usize| {
        while b > 0 {
            (a, b) = (b, a % b);
        }
        a
    };
    let times = patterns.iter().map(Vec::len).fold(0, divisor);
    let mut pairs = Vec::new();
    for rows in patterns
        .iter()
        .filter(|_| patterns.len() >= FEWEST_PATTERNS)
    {
        pairs.extend(rows[rows.len() / times..].iter().map(|&row| [rows[0], row]));
    }
    pairs.sort_unstable();
    pairs
}
