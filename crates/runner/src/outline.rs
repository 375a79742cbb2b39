//! The outline of a study file: its top-level keys and its tables, for the schema and the reference.

use std::sync::LazyLock;

use survlab_core::keys;
use survlab_core::options::{Key, Kind};
use survlab_core::summary::MethodInfo;

use crate::catalogue::families;
use crate::config::report;
use crate::hypotheses;
use crate::solve::{SOLVE, Unknown};
pub use crate::study::top_level_keys;

/// Where a table's keys stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// In the table itself, as in `[report]`.
    Single,
    /// In each table of an array, as in `[[scenarios]]`.
    Array,
    /// In each entry of the table, under a name that the user chooses, as in `[methods.NAME]`.
    Named,
}

/// A table of a study file.
#[derive(Clone, Debug)]
pub struct StudyTable {
    /// The table's name.
    pub name: &'static str,
    /// Where the table's keys stand.
    pub shape: Shape,
    /// What the table is for.
    pub about: &'static str,
    /// The keys that the table has in every family and for every method.
    pub keys: Vec<Key>,
}

impl StudyTable {
    /// The table's heading in TOML.
    pub fn heading(&self) -> String {
        match self.shape {
            Shape::Single => format!("[{}]", self.name),
            Shape::Array => format!("[[{}]]", self.name),
            Shape::Named => format!("[{}.NAME]", self.name),
        }
    }
}

pub(crate) const SCENARIO_KEYS: &[Key] = keys![
    /// The scenario's name in tables and results.
    Key::new("name", Kind::Text).optional(),
];

pub(crate) const METHOD_KEYS: &[Key] = keys![
    /// The built-in method to run, if the label is your own. This lets one method run twice.
    Key::new("method", Kind::Text).optional(),
    /// The label of the method that paired differences, `eff` and `relative_precision` compare this
    /// one with. If both have the same list of options, they are compared value by value.
    Key::new("reference", Kind::Text).optional(),
];

/// Every table of a study file, in the usual order.
pub fn tables() -> Vec<StudyTable> {
    static NAMES: LazyLock<Vec<&str>> =
        LazyLock::new(|| families().iter().map(|family| family.name).collect());
    let family = survlab_core::key! {
        /// The kind of design, which decides its other keys.
        Key::new("family", Kind::Choice(&NAMES))
    };
    let table = |name, shape, about, keys: &[Key]| StudyTable {
        name,
        shape,
        about,
        keys: keys.to_vec(),
    };
    vec![
        table(
            "design",
            Shape::Single,
            "How the data are drawn. A list of values makes an axis of the grid of scenarios.",
            &[family],
        ),
        table(
            "scenarios",
            Shape::Array,
            "Scenarios that do not form a full grid. Each starts from the design, and replaces the \
             design keys that it names. It adds to the design's tables, such as `parameters`, and \
             may have axes of its own. A dotted key such as `variables.death.until` changes one \
             field of an entry. A new variable is drawn before the first one that uses it.",
            SCENARIO_KEYS,
        ),
        table(
            "methods",
            Shape::Named,
            "The methods, each under its label and with its own options. A list of values for an \
             option makes one method for each, labelled like `kaplan-meier[horizon=2]`.",
            METHOD_KEYS,
        ),
        table(
            MethodInfo::HYPOTHESES,
            Shape::Named,
            "Families of hypotheses, each under its label. A family applies a multiple testing \
             procedure to the tests of several methods.",
            hypotheses::KEYS,
        ),
        table(
            SOLVE,
            Shape::Named,
            "Finds the value at which a performance measure reaches a target. Its one entry is \
             named after `n`, a parameter, or another design key that takes a number.",
            Unknown::KEYS,
        ),
        table(
            "report",
            Shape::Single,
            "What the report shows, and how it is arranged. These keys change no result.",
            &report::keys(),
        ),
    ]
}
