//! The keys of a study file, outside its design and its methods' options.

use survlab_core::Alternative;
use survlab_runner::outline::{self, StudyTable};

use super::choices;
use crate::reference::document::{Block, Section, Text};
use crate::reference::{Entry, Notation};

const EXAMPLE: &[&str] = &[
    "title = \"A two-arm trial\"",
    "replications = 500",
    "",
    "[design]",
    "family = \"trial\"",
    "n = [100, 200]",
    "baseline = \"exponential(0.1)\"",
    "effect = \"log(0.7)*treatment\"",
    "",
    "[methods.cox]",
];

pub fn study(notation: Notation) -> Section {
    let table = |keys: &[_]| Block::Entries("Key", Entry::with_nested("", keys, notation));
    let subsection = |own: StudyTable| {
        Section::new(own.name)
            .with([Block::Example("text", own.heading())])
            .paragraph(own.about)
            .with([table(&own.keys)])
    };
    let opening = Text::default()
        .link("Study files", "../config.md")
        .then(" explains how these keys work together. The keys of each family are under ")
        .link("Designs", "designs.md")
        .then(", and the options of each method under ")
        .link("Methods", "methods.md")
        .then(". A key with no default may be left out, unless it is marked as required.");
    let sides = Section::new("One-sided tests")
        .with([choices::<Alternative>(&["`alternative`", "Meaning"])])
        .paragraph(
            "If the event is a good one, such as recovery, benefit and harm change places. The two \
             tests of a treatment rule have no side. Use `less` or `greater` where benefit has no \
             meaning, as for a U shape.",
        )
        .paragraph(
            "Your own function's estimates are judged by their names. If a name is not one of \
             survlab's, give the method `benefit`; the estimate must then be 0 without an effect. A \
             one-sided study refuses the function's own p-values unless it has an argument \
             `alternative`, or the method sets `p_values`. Two-sided p-values are then halved on the \
             side of the estimate, which is impossible for a ratio or a chi-squared statistic.",
        );
    Section::new("The keys of a study file")
        .example("toml", EXAMPLE)
        .paragraph(opening)
        .containing([Section::new("Top-level keys")
            .with([table(&outline::top_level_keys())])
            .containing([sides])])
        .containing(outline::tables().into_iter().map(subsection))
}
