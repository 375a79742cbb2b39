//! Options that take one of a few words, each spelled once for configs and the command line.

/// An option that takes one of a few words. [`choice!`](crate::choice!) declares one.
pub trait Choice: Copy + PartialEq + 'static {
    /// Every value.
    const ALL: &'static [Self];

    /// The [`name`](Self::name) of each.
    const NAMES: &'static [&'static str];

    /// The word in configs and on the command line.
    fn name(self) -> &'static str;

    /// The value whose [`name`](Self::name) this is.
    fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|value| value.name() == name)
    }
}

/// Declares a public enum that is a [`Choice`], with a `Variant = "word",` for each value.
#[macro_export]
macro_rules! choice {
    ($(#[$about:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$doc])* $variant,)+ }

        impl $crate::Choice for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),+];
            const NAMES: &'static [&'static str] = &[$($word),+];

            fn name(self) -> &'static str {
                match self { $(Self::$variant => $word,)+ }
            }
        }
    };
}
