//! A flag whose value is one of an option's words.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::{Serialize, Serializer};
use survlab_core::Choice;

/// One of an option's words, which is also how the JSON records it.
#[derive(Clone, Copy, Debug)]
pub struct Word<T>(pub T);

impl<T: Choice> Serialize for Word<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.name())
    }
}

/// The flag's `value_parser`.
pub fn words<T: Choice + Send + Sync>() -> impl TypedValueParser<Value = Word<T>> {
    PossibleValuesParser::new(T::NAMES).map(|typed| {
        // With `ignore_case`, clap hands over the word as it was typed.
        Word(T::from_name(&typed.to_lowercase()).expect("clap accepts only the listed words"))
    })
}
