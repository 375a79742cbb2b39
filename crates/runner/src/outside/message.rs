//! What survlab and a worker say to each other: a list of fields.
//!
//! All is little-endian. A message has the request's number, its count of fields and the length
//! of its text (i32); each field's counts of texts and of numbers (i32); each field's name and
//! texts, in UTF-8 and ended by NUL; and each field's numbers (f64).

use std::io::{self, Read};

use survlab_core::{Column, Frame, vector};

/// Limits on a reply, which keep a garbled one from taking all memory.
const MOST_COLUMNS: usize = 100_000;
const MOST_TEXT_BYTES: usize = 64 << 20;
const MOST_NUMBERS: usize = 100_000_000;

/// The fields that say how a request went, before those of its result.
pub(super) const FIELDS_OF_STATUS: usize = 5;

/// ASCII's unit separator, which no name holds.
const LEVEL_MARK: &str = "\x1f";

/// The quiet NaN that R reads as `NA`.
const MISSING: u64 = 0x7FF8_0000_0000_07A2;

/// A named vector of texts, or of numbers that the texts may label.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Field {
    pub name: String,
    pub texts: Vec<String>,
    pub numbers: Vec<f64>,
}

impl Field {
    pub fn new(name: &str, texts: &[&str], numbers: &[f64]) -> Self {
        Self {
            name: name.to_owned(),
            texts: texts.iter().map(|&text| text.to_owned()).collect(),
            numbers: numbers.to_vec(),
        }
    }

    /// The columns' names, and their values one column after another. A simulated sample's
    /// only text is the labels of numbered groups, which cross as those numbers. A cohort's factor
    /// crosses as its levels' positions, and its name is followed by the levels, each after a
    /// [`LEVEL_MARK`].
    pub fn table(name: &str, frame: &Frame) -> Self {
        let mut table = Self::new(name, &[], &[]);
        let heading = |name: &str| match frame.levels(name) {
            Some(levels) => format!("{name}{LEVEL_MARK}{}", levels.join(LEVEL_MARK)),
            None => name.to_owned(),
        };
        table.texts.extend(frame.names().map(heading));
        let number = |label: &Option<String>| label.as_ref()?.parse().ok();
        for (_, column) in frame.columns() {
            match column {
                Column::Numbers(values) => table.numbers.extend_from_slice(values),
                Column::Text(labels) => {
                    (table.numbers).extend(labels.iter().map(|it| number(it).unwrap_or(f64::NAN)))
                }
            }
        }
        table
    }
}

pub(super) fn encode(number: u32, fields: &[Field]) -> Vec<u8> {
    let mut text = Vec::new();
    let mut counts = vec![number as usize, fields.len(), 0];
    for field in fields {
        for word in [&field.name].into_iter().chain(&field.texts) {
            text.extend(word.bytes().filter(|&byte| byte != 0).chain([0]));
        }
        counts.extend([field.texts.len(), field.numbers.len()]);
    }
    counts[2] = text.len();
    let counts = counts.into_iter().map(|count| (count as u32).to_le_bytes());
    let mut bytes: Vec<u8> = counts.flatten().chain(text).collect();
    let bits = |number: f64| {
        if number.is_nan() {
            MISSING
        } else {
            number.to_bits()
        }
    };
    for field in fields {
        let numbers = vector::map(&field.numbers, |it| bits(it).to_le_bytes());
        bytes.extend_from_slice(numbers.as_flattened());
    }
    bytes
}

/// Reads the reply to request `number`. Any other, and one that is garbled or past the limits, is
/// [`io::ErrorKind::InvalidData`].
pub(super) fn decode(number: u32, source: &mut impl Read) -> io::Result<Vec<Field>> {
    let count = |bytes| u32::from_le_bytes(bytes) as usize;
    if read(source, 1, 1, u32::from_le_bytes)? != [number] {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let header = read(source, 2, 2, count)?;
    let counts = read(
        source,
        2 * header[0],
        2 * (MOST_COLUMNS + FIELDS_OF_STATUS),
        count,
    )?;
    let text = read(source, header[1], MOST_TEXT_BYTES, u8::from_le_bytes)?;
    let total = counts.iter().skip(1).step_by(2).sum();
    let mut numbers = read(source, total, MOST_NUMBERS, f64::from_le_bytes)?.into_iter();
    let mut words = text.split(|&byte| byte == 0);
    let mut word = || {
        let bytes = words.next().ok_or(io::ErrorKind::InvalidData)?;
        io::Result::Ok(String::from_utf8_lossy(bytes).into_owned())
    };
    let field = |counts: &[usize]| {
        Ok(Field {
            name: word()?,
            texts: (0..counts[0]).map(|_| word()).collect::<Result<_, _>>()?,
            numbers: numbers.by_ref().take(counts[1]).collect(),
        })
    };
    counts.chunks(2).map(field).collect()
}

/// Why a reply could not be read.
pub(super) fn refusal() -> String {
    format!(
        "the result is over the limit of {MOST_COLUMNS} columns or {MOST_NUMBERS} numbers, or is garbled"
    )
}

fn read<T, const WIDTH: usize>(
    source: &mut impl Read,
    count: usize,
    most: usize,
    parse: impl Fn([u8; WIDTH]) -> T,
) -> io::Result<Vec<T>> {
    if count > most {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut items = vec![[0; WIDTH]; count];
    source.read_exact(items.as_flattened_mut())?;
    Ok(items.into_iter().map(parse).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_comes_back_whole_and_a_cut_garbled_or_misnumbered_one_is_an_error() {
        let fields = [
            Field::new("β", &["", "a b"], &[0.1, f64::MIN_POSITIVE, f64::INFINITY]),
            Field::default(),
        ];
        let bytes = encode(7, &fields);
        assert_eq!(decode(7, &mut &bytes[..]).unwrap(), fields);
        assert!((0..bytes.len()).all(|end| decode(7, &mut &bytes[..end]).is_err()));
        assert!(decode(8, &mut &bytes[..]).is_err());
        let garbled = decode(7, &mut &b"[1] \"hello\"\n"[..]).unwrap_err();
        assert_eq!(garbled.kind(), io::ErrorKind::InvalidData);
    }
}
