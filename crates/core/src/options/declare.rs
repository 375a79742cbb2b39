//! Structs of options, whose fields are their keys.

use std::collections::BTreeMap;

use super::{Choice, Key, Kind, OptionError, Value};

/// Values by the names of their keys, as a user gave them. Text is read as the key's kind.
pub type Given = BTreeMap<String, Value>;

/// A struct of options. [`options!`](crate::options!) declares one.
pub trait Options: Default {
    /// A key for each field.
    fn keys() -> &'static [Key];

    /// The key of the field `name`.
    ///
    /// # Panics
    /// If there is no such field.
    fn key(name: &str) -> Key {
        let key = Self::keys().iter().find(|key| key.name == name);
        *key.unwrap_or_else(|| panic!("no option is called `{name}`"))
    }

    /// The keys of all fields but those in `names`.
    ///
    /// # Panics
    /// If one of the names is not a field's.
    fn keys_except(names: &[&str]) -> Vec<Key> {
        let excluded = Vec::from_iter(names.iter().map(|name| Self::key(name)));
        let kept = Self::keys().iter().filter(|key| !excluded.contains(key));
        kept.copied().collect()
    }

    /// The options that have a value.
    fn values(&self) -> Given;

    /// The defaults, but for what is `given`. Names of other keys are passed over.
    ///
    /// # Errors
    /// If a value is not of its key's kind.
    fn read(given: &Given) -> Result<Self, OptionError>;

    /// Checks fields that a program has set, as [`read`](Self::read) would.
    ///
    /// # Errors
    /// If one is out of range.
    fn check(&self) -> Result<(), OptionError> {
        Self::read(&self.values()).map(drop)
    }
}

/// The type of an option's field.
pub trait OptionType: Sized {
    /// The kind of value that an option of this type takes, unless the option narrows it.
    const KIND: Kind;

    /// The field for a value of that kind.
    fn from_value(value: &Value) -> Option<Self>;

    /// The field's value; `None` if the option is unset.
    fn to_value(&self) -> Option<Value>;
}

/// Declares a public struct of [`Options`]. Each field is `name: Type = default`, with `=> kind`
/// if it takes less than its type does. Its doc comment is its help.
///
/// ```
/// use survlab_core::options::{Kind, Options};
///
/// survlab_core::options! {
///     /// How to search.
///     SearchOptions {
///         /// Independent searches, of which the best is kept.
///         searches: usize = 1 => Kind::Count(1, 100),
///     }
/// }
/// assert!(SearchOptions { searches: 0 }.check().is_err());
/// ```
#[macro_export]
macro_rules! options {
    ($(#[$about:meta])* $name:ident {
        $($(#[doc = $help:literal])+ $field:ident: $type:ty = $default:expr $(=> $kind:expr)?,)+
    }) => {
        $(#[$about])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name { $($(#[doc = $help])+ pub $field: $type,)+ }

        const _: () = {
            use $crate::options::{Given, Key, OptionError, OptionType, Options};

            static KEYS: std::sync::LazyLock<Vec<Key>> = std::sync::LazyLock::new(|| vec![$({
                let kind = [$($kind,)? <$type>::KIND][0];
                let key = $crate::key! { $(#[doc = $help])+ Key::new(stringify!($field), kind) };
                key.defaulting_to($name::default().$field.to_value())
            }),+]);

            impl Default for $name {
                fn default() -> Self {
                    Self { $($field: $default,)+ }
                }
            }

            impl Options for $name {
                fn keys() -> &'static [Key] {
                    &KEYS
                }

                fn values(&self) -> Given {
                    let fields = [$((stringify!($field), self.$field.to_value())),+].into_iter();
                    fields.filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
                }

                fn read(given: &Given) -> Result<Self, OptionError> {
                    let (mut options, mut keys) = (Self::default(), KEYS.iter());
                    $(if let Some(key) = keys.next() && let Some(value) = given.get(key.name) {
                        let field = key.kind.admit(value).and_then(|it| <$type>::from_value(&it));
                        options.$field = field.ok_or_else(|| key.refusal())?;
                    })+
                    Ok(options)
                }
            }
        };
    };
}

macro_rules! scalar {
    ($type:ty, $variant:ident, $kind:expr) => {
        impl OptionType for $type {
            const KIND: Kind = $kind;

            fn from_value(value: &Value) -> Option<Self> {
                match value {
                    Value::$variant(inner) => Some(inner.to_owned() as _),
                    _ => None,
                }
            }

            fn to_value(&self) -> Option<Value> {
                Some(Value::$variant(self.to_owned() as _))
            }
        }
    };
}

scalar!(usize, Count, Kind::Count(0, u32::MAX as u64));
scalar!(f64, Number, Kind::REAL);
scalar!(bool, Flag, Kind::Flag);
scalar!(String, Text, Kind::Text);

impl<C: Choice> OptionType for C {
    const KIND: Kind = Kind::Choice(C::NAMES);

    fn from_value(value: &Value) -> Option<Self> {
        C::from_name(value.text()?)
    }

    fn to_value(&self) -> Option<Value> {
        Some(Value::Text(self.name().to_owned()))
    }
}

impl<T: OptionType> OptionType for Option<T> {
    const KIND: Kind = T::KIND;

    fn from_value(value: &Value) -> Option<Self> {
        T::from_value(value).map(Some)
    }

    fn to_value(&self) -> Option<Value> {
        self.as_ref()?.to_value()
    }
}

impl<T: OptionType> OptionType for Vec<T> {
    const KIND: Kind = Kind::List(&T::KIND);

    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::List(items) => items.iter().map(T::from_value).collect(),
            _ => None,
        }
    }

    fn to_value(&self) -> Option<Value> {
        Some(Value::List(self.iter().filter_map(T::to_value).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::Presence;

    crate::choice! {
        /// A choice.
        Tail {
            /// None.
            Zero = "zero",
            /// Straight.
            Linear = "linear",
        }
    }

    crate::options! {
        /// Options.
        Sieve {
            /// The tail,
            /// after the last event.
            tail: Tail = Tail::Zero,
            /// The knots.
            knots: Option<usize> = None => Kind::Count(0, 50),
            /// A share.
            plateau: f64 = 0.05 => Kind::PROBABILITY,
        }
    }

    fn typed(pairs: &[(&str, &str)]) -> Result<Sieve, OptionError> {
        let value = |&(name, text): &(&str, &str)| (name.to_owned(), Value::Text(text.to_owned()));
        Sieve::read(&pairs.iter().map(value).collect())
    }

    #[test]
    fn a_field_gives_its_keys_name_help_and_default() {
        let [tail, knots, plateau] = Sieve::keys() else {
            panic!()
        };
        assert_eq!(
            (tail.name, tail.help),
            ("tail", "The tail, after the last event.")
        );
        assert_eq!(tail.presence, Presence::Default("\"zero\""));
        assert_eq!(knots.presence, Presence::Optional);
        assert_eq!(plateau.presence, Presence::Default("0.05"));
    }

    #[test]
    fn keys_are_chosen_by_name() {
        let kept = Sieve::keys_except(&["knots"]);
        assert_eq!(kept, [Sieve::key("tail"), Sieve::key("plateau")]);
        assert_eq!(Sieve::key("plateau").kind, Kind::PROBABILITY);
    }

    #[test]
    fn typed_text_is_read_by_kind_and_refused_at_its_key() {
        let read = typed(&[("tail", "LINEAR"), ("knots", "3"), ("other", "x")]).unwrap();
        assert_eq!(
            (read.tail, read.knots, read.plateau),
            (Tail::Linear, Some(3), 0.05)
        );
        assert_eq!(Sieve::read(&read.values()).unwrap(), read);
        for (key, text) in [
            ("tail", "flat"),
            ("knots", "51"),
            ("knots", "-1"),
            ("plateau", "NaN"),
        ] {
            assert_eq!(typed(&[(key, text)]).unwrap_err().key, key);
        }
    }
}
