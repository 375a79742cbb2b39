//! The distinct values of a column. `Male` and `male` are one level, as are `1` and `1.0`.

use std::collections::HashMap;

use survlab_io::{TableColumn, TableError};
use unicode_normalization::UnicodeNormalization;

/// The most distinct spellings that a categorical column may have.
const MOST_SPELLINGS: usize = 1000;
/// The most levels that a message lists.
const MOST_LISTED: usize = 20;

#[derive(Debug)]
pub struct ObservedLevel {
    /// The normalised form that all spellings of the level share.
    pub key: String,
    /// The level's spelling in output.
    pub label: String,
    pub count: usize,
    /// The first row of the table that has this level.
    pub first_row: usize,
}

/// A column's levels on some rows: numbers in rising order, then words alphabetically, unless
/// the column declares their order.
#[derive(Debug)]
pub struct Levels {
    pub levels: Vec<ObservedLevel>,
    /// The level of each of the rows.
    pub codes: Vec<usize>,
}

impl Levels {
    /// The levels on `rows`, none of which is missing.
    pub fn of(column: TableColumn<'_>, rows: &[usize]) -> Result<Self, TableError> {
        let mut levels: Vec<ObservedLevel> = Vec::new();
        let mut spellings = HashMap::new();
        let mut codes = Vec::with_capacity(rows.len());
        for &row in rows {
            let written = column.written(row);
            let code = match spellings.get(&written) {
                Some(&code) => code,
                None if spellings.len() == MOST_SPELLINGS => {
                    let message = format!(
                        "the column has over {MOST_SPELLINGS} different values, so it does not \
                         hold categories; is it the right one?"
                    );
                    return Err(column.error(row, message));
                }
                None => {
                    let level = ObservedLevel::at(column, row)?;
                    let known = levels.iter().position(|known| known.key == level.key);
                    // A factor's author may mean two things by `Aa` and `aa`, or `1.1` and `1.10`.
                    if let Some(known) = known.filter(|_| column.declared(row).is_some()) {
                        let message = format!(
                            "the levels {} and {} would be read as one; merge them, or rename one",
                            column.quoted(levels[known].first_row),
                            column.quoted(row)
                        );
                        return Err(column.error(row, message));
                    }
                    let code = known.unwrap_or(levels.len());
                    let is_plain = |level: &ObservedLevel| plain(&level.label) == level.label;
                    match levels.get_mut(code) {
                        None => levels.push(level),
                        Some(known) if is_plain(&level) && !is_plain(known) => {
                            known.label = level.label
                        }
                        Some(_) => {}
                    }
                    spellings.insert(written, code);
                    code
                }
            };
            levels[code].count += 1;
            levels[code].first_row = levels[code].first_row.min(row);
            codes.push(code);
        }
        let mut sorted: Vec<(usize, ObservedLevel)> = levels.into_iter().enumerate().collect();
        sorted.sort_by(|(_, a), (_, b)| {
            let number = |level: &ObservedLevel| level.key.parse().unwrap_or(f64::INFINITY);
            number(a).total_cmp(&number(b)).then(a.key.cmp(&b.key))
        });
        sorted.sort_by_cached_key(|(_, it)| {
            column.declared(it.first_row).map_or(usize::MAX, |it| it.0)
        });
        let mut rank = vec![0; sorted.len()];
        for (position, (code, _)) in sorted.iter().enumerate() {
            rank[*code] = position;
        }
        Ok(Self {
            levels: sorted.into_iter().map(|(_, level)| level).collect(),
            codes: codes.into_iter().map(|code| rank[code]).collect(),
        })
    }

    /// The level that the user means by `value`.
    pub fn find(&self, value: &str) -> Option<usize> {
        let key = typed_key(value);
        let labelled = self
            .levels
            .iter()
            .position(|it| typed_key(&it.label) == key);
        labelled.or_else(|| self.levels.iter().position(|level| level.key == key))
    }

    /// The message for a `value` that is not a level. It suggests no level, since the nearest to
    /// `treated` may be `untreated`.
    pub fn lacks(&self, column: TableColumn<'_>, value: &str) -> String {
        let (name, levels) = (column.name(), listed(&self.levels));
        format!("no row in use has `{value}` in column `{name}`, which holds {levels}")
    }
}

impl ObservedLevel {
    /// Whether this level looks like a misspelling of `other`: it differs by one letter or only by
    /// punctuation, or it starts with a punctuation mark and contains `other`. Codes such as
    /// `cause1` and `cause2`, and longer phrases, differ on purpose.
    pub fn resembles(&self, other: &Self) -> bool {
        let [own, others] =
            [self, other].map(|level| level.key.replace(|c: char| !c.is_alphanumeric(), ""));
        let is_word = others.chars().count() > 2 && others.contains(char::is_alphabetic);
        let has_digits = |text: &str| text.contains(|c: char| c.is_ascii_digit());
        let is_slip = others.chars().count() > 3
            && !(has_digits(&own) && has_digits(&others))
            && self.key.split(' ').all(|word| word.chars().count() > 1)
            && own.len().abs_diff(others.len()) <= 4
            && strsim::osa_distance(&own, &others) == 1;
        let is_wrapped =
            self.key.starts_with(|c: char| !c.is_alphanumeric()) && own.contains(&others);
        is_word && (own == others || is_slip || is_wrapped)
    }

    fn at(column: TableColumn<'_>, row: usize) -> Result<Self, TableError> {
        column.refuse_error(row)?;
        let written = column.written(row);
        let (key, label) = if column.is_number(row) {
            let key = (column.numbers_at(&[row])?[0] + 0.0).to_string();
            let is_plain = typed_key(&written) == key && !written.contains('.');
            let label = if is_plain { &written } else { key.as_str() }.to_owned();
            (key, label)
        } else {
            (fold(&written), written.into_owned())
        };
        let declared = column.declared(row).and_then(|it| it.1);
        Ok(Self {
            key,
            label: declared.map_or(label, String::from),
            count: 0,
            first_row: row,
        })
    }
}

/// Levels with their counts, for a message.
pub fn listed<'a>(levels: impl IntoIterator<Item = &'a ObservedLevel>) -> String {
    let mut words: Vec<String> = (levels.into_iter().take(MOST_LISTED + 1))
        .map(|level| format!("`{}` ({})", level.label, level.count))
        .collect();
    if let Some(extra) = words.get_mut(MOST_LISTED) {
        *extra = "…".into();
    }
    words.join(", ")
}

/// Text without its letter case, extra spaces, or the differences that [`plain`] removes.
pub fn fold(text: &str) -> String {
    let text = plain(text);
    let words: Vec<&str> = text.split_whitespace().collect();
    words.join(" ").to_lowercase()
}

/// Text in one Unicode normal form, with no full stop after its last word.
fn plain(text: &str) -> String {
    let text: String = if text.is_ascii() {
        text.into()
    } else {
        text.nfkc().collect()
    };
    match text.strip_suffix('.') {
        Some(word) if word.ends_with(char::is_alphabetic) => word.into(),
        _ => text,
    }
}

/// The [`ObservedLevel::key`] of a value typed on the command line, or of a label.
pub fn typed_key(value: &str) -> String {
    let folded = fold(value);
    match (folded.as_str(), folded.parse::<f64>()) {
        ("true", _) => "1".into(),
        ("false", _) => "0".into(),
        (_, Ok(number)) => (number + 0.0).to_string(),
        _ => folded,
    }
}
