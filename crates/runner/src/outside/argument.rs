//! The arguments of a user's function, in the form in which they cross to its interpreter.

use survlab_core::Frame;
use survlab_core::options::Value;

use super::message::Field;

/// An argument of a user's function. An argument with no name is passed first, by position, and a
/// later argument replaces an earlier one of the same name.
#[derive(Clone)]
pub(crate) struct Argument {
    pub(super) field: Field,
    pub(super) is_table: bool,
}

impl Argument {
    /// A data frame.
    pub fn table(name: &str, frame: &Frame) -> Self {
        Self {
            field: Field::table(name, frame),
            is_table: true,
        }
    }

    /// One number, or a vector of several.
    pub fn numbers(name: &str, numbers: &[f64]) -> Self {
        Self {
            field: Field::new(name, &[], numbers),
            is_table: false,
        }
    }

    /// A number, a text or a flag of a config. A flag crosses as both a text and a number.
    pub fn value(name: &str, value: &Value) -> Self {
        let field = match value {
            Value::Count(count) => Field::new(name, &[], &[*count as f64]),
            Value::Number(number) => Field::new(name, &[], &[*number]),
            Value::Text(text) => Field::new(name, &[text], &[]),
            Value::Flag(flag) => Field::new(name, &["flag"], &[f64::from(*flag)]),
            _ => unreachable!("an argument is a scalar"),
        };
        Self {
            field,
            is_table: false,
        }
    }
}
