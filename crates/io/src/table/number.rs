//! Numbers as they are written in different countries.

/// The thousands separators that are accepted with either decimal mark.
const GAPS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// A decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DecimalMark {
    Point,
    Comma,
}

/// The number or numbers that a cell can mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reading {
    /// A number that is the same under both decimal marks, such as `12`.
    Plain(f64),
    /// A number that is valid under only one decimal mark, such as `1,5`.
    Only(DecimalMark, f64),
    /// A cell that is a different number under each decimal mark, such as `1,234`.
    Either { point: f64, comma: f64 },
}

/// Reads a cell as a number, with `TRUE` as 1 and `FALSE` as 0.
pub(super) fn read(cell: &str) -> Option<Reading> {
    // Most cells are like 12 or 0.25, and need none of what follows.
    if let Ok(value) = cell.parse::<f64>() {
        match cell.as_bytes() {
            _ if value.is_nan() => return None,
            [.., b'.', _, _, _] => {}
            bytes if bytes.contains(&b'.') => {
                return Some(Reading::Only(DecimalMark::Point, value));
            }
            _ => return Some(Reading::Plain(value)),
        }
    }
    if !cell.contains(['.', ',']) {
        let logical = ["false", "true"]
            .iter()
            .position(|word| cell.eq_ignore_ascii_case(word));
        let value = logical.map(|value| value as f64);
        return value
            .or_else(|| under(DecimalMark::Point, cell))
            .map(Reading::Plain);
    }
    match (
        under(DecimalMark::Point, cell),
        under(DecimalMark::Comma, cell),
    ) {
        (Some(point), Some(comma)) => Some(Reading::Either { point, comma }),
        (Some(value), None) => Some(Reading::Only(DecimalMark::Point, value)),
        (None, Some(value)) => Some(Reading::Only(DecimalMark::Comma, value)),
        (None, None) => None,
    }
}

fn under(mark: DecimalMark, cell: &str) -> Option<f64> {
    let (decimal, thousands) = match mark {
        DecimalMark::Point => ('.', ','),
        DecimalMark::Comma => (',', '.'),
    };
    let (sign, unsigned) = match cell.strip_prefix(['-', '−']) {
        Some(rest) => ("-", rest),
        None => ("", cell.strip_prefix('+').unwrap_or(cell)),
    };
    let (whole, fraction) = unsigned.split_once(decimal).unwrap_or((unsigned, ""));
    let groups = whole.split(|c| c == thousands || GAPS.contains(&c));
    let mut rest = groups.clone();
    let first = rest.next()?;
    let may_lead = (1..=3).contains(&first.len()) && !first.starts_with('0');
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    if !digits(first) || !rest.all(|group| may_lead && group.len() == 3 && digits(group)) {
        return None;
    }
    let whole: String = groups.collect();
    format!("{sign}{whole}.{fraction}").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_read_under_the_marks_that_fit_it() {
        let either = |point, comma| Reading::Either { point, comma };
        for (cell, reading) in [
            ("007", Reading::Plain(7.0)),
            ("−3", Reading::Plain(-3.0)),
            ("1\u{a0}234", Reading::Plain(1234.0)),
            ("TRUE", Reading::Plain(1.0)),
            ("Inf", Reading::Plain(f64::INFINITY)),
            ("0.234", Reading::Only(DecimalMark::Point, 0.234)),
            ("1,234.5", Reading::Only(DecimalMark::Point, 1234.5)),
            ("1.234.567", Reading::Only(DecimalMark::Comma, 1_234_567.0)),
            ("-1,5E-3", Reading::Only(DecimalMark::Comma, -0.0015)),
            ("1,234", either(1234.0, 1.234)),
            ("1.234", either(1.234, 1234.0)),
        ] {
            assert_eq!(read(cell), Some(reading), "{cell}");
        }
    }

    #[test]
    fn dates_lists_and_words_are_not_numbers() {
        for cell in [
            "01.02.2020",
            "1,2,3",
            "12 34",
            "5%",
            "<5",
            "-",
            ",",
            "e5",
            "-nan",
        ] {
            assert_eq!(read(cell), None, "{cell}");
        }
    }
}
