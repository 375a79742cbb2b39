//! Options, each declared once: its name, type, default, range and help serve study files, the
//! command line and the schema.

mod choice;
mod declare;
mod key;
mod value;

pub use choice::Choice;
pub use declare::{Given, OptionType, Options};
pub use key::{Key, Kind, OptionError, Presence};
pub use value::Value;
