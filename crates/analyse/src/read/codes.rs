//! Numbers such as 9999 and −99 that registries write for an unknown value.

use survlab_core::joined;
use survlab_io::{TableColumn, TableError};

use super::columns::in_shell;

/// A code stands this many times further from 0 than any other value on its side, if it occurs
/// once, and if it occurs more often. Follow-up that is cut at 999 days has times just below.
const GAPS: [f64; 2] = [2.0, 1.2];

/// The refusal, if the most extreme numbers on `rows` are spelt like codes and stand apart.
pub fn find(column: TableColumn<'_>, rows: &[usize]) -> Option<TableError> {
    let values = column.numbers_at(rows).ok()?;
    [1.0, -1.0].into_iter().find_map(|sign: f64| {
        let sizes = || {
            values
                .iter()
                .map(|it| sign * it)
                .filter(|it| it.is_finite())
        };
        let ordinary = sizes().filter(|&it| !is_code(it, true)).fold(0.0, f64::max);
        // -9 is a code only in a column that has no other negative number.
        let is_apart = |size: f64| match size {
            9.0 => sign < 0.0 && ordinary == 0.0,
            _ => size.is_finite() && size > GAPS[1] * ordinary && is_code(size, true),
        };
        let apart: Vec<usize> = (0..rows.len())
            .filter(|&at| is_apart(sign * values[at]))
            .collect();
        let first = *apart
            .iter()
            .find(|&&at| is_code(sign * values[at], false))?;
        if apart.len() == 1 && sign * values[first] <= GAPS[0] * ordinary {
            return None;
        }
        let codes = joined(
            survlab_core::distinct(apart.iter().map(|&at| values[at].to_string())),
            ",",
        );
        let message = format!(
            "{} looks like a code for an unknown value, as it stands far from all other values \
             (rows with {codes}: {}); if it is one, add --missing {}",
            column.quoted(rows[first]),
            apart.len(),
            in_shell(&format!("{}={codes}", column.name()))
        );
        Some(column.error(rows[first], message))
    })
}

/// As are 99, 998, 888, 777 and 999.9, with any number of digits. SEER puts further codes beside
/// these, from 95 and from 988, which count if `with_neighbours`.
fn is_code(size: f64, with_neighbours: bool) -> bool {
    let mut nines = 99.0;
    while nines + 1.0 < size {
        nines = 10.0 * nines + 9.0;
    }
    let reach = match (with_neighbours, nines) {
        (false, _) => 1.0,
        (true, 99.0) => 4.0,
        (true, _) => 11.0,
    };
    let ones = nines / 9.0;
    size == 9.0
        || size.fract() == 0.0 && (nines - reach..=nines).contains(&size)
        || nines > 99.0 && [7.0 * ones, 8.0 * ones, nines + 0.9].contains(&size)
}
