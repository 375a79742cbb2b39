//! Options that take one of a few words, each spelled once for configs and the command line.

/// An option that takes one of a few words. [`choice!`](crate::choice!) declares one.
pub trait Choice: Copy + PartialEq + 'static {
    /// Every value.
    const ALL: &'static [Self];

    /// The [`name`](Self::name) of each value.
    const NAMES: &'static [&'static str];

    /// The word in configs and on the command line.
    fn name(self) -> &'static str;

    /// What the value means: its doc comment, for the reference.
    fn meaning(self) -> &'static str;

    /// The value whose [`name`](Self::name) is `name`.
    fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|value| value.name() == name)
    }
}

/// Declares a public enum that is a [`Choice`], with a `Variant = "word",` for each value.
#[macro_export]
macro_rules! choice {
    ($(#[$about:meta])* $name:ident { $($(#[$($attribute:tt)*])* $variant:ident = $word:literal,)+ }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$($attribute)*])* $variant,)+ }

        impl $crate::Choice for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),+];
            const NAMES: &'static [&'static str] = &[$($word),+];

            fn name(self) -> &'static str {
                match self { $(Self::$variant => $word,)+ }
            }

            fn meaning(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!($($crate::doc_line!($($attribute)*)),*).trim_ascii(),)+
                }
            }
        }
    };
}

/// The text of a `doc` attribute, and empty text for any other attribute.
#[doc(hidden)]
#[macro_export]
macro_rules! doc_line {
    (doc = $line:literal) => {
        $line
    };
    ($($other:tt)*) => {
        ""
    };
}
