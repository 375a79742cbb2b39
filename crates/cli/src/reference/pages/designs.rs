//! The keys of each family of designs.

use survlab_runner::catalogue::FamilyEntry;

use super::{entries, families_in_order};
use crate::reference::Notation;
use crate::reference::document::{Section, Text};
use crate::reference::sharing::{NestedTables, Sharing};

const EXAMPLE: &[&str] = &[
    "[design]",
    "family = \"trial\"",
    "n = [100, 200]",
    "baseline = \"weibull(1.5, 4)\"",
    "effect = \"log(0.7)*treatment\"",
    "censoring = 0.2",
];

pub fn designs(notation: Notation) -> Section {
    let families = families_in_order();
    let owners = (families.iter()).map(|family| (family.name, entries(&family.keys, notation)));
    let sharing = Sharing::new("Keys that several families share", "Key", owners);
    let nested = NestedTables::of(families.iter().flat_map(|family| &family.keys));
    let section = |family: &&FamilyEntry| {
        let about = Text::from(format!("{} The manual describes ", family.about))
            .link("its model", format!("../methods/{}.md", family.name))
            .then(".");
        let methods = family.methods.iter().map(|method| method.name);
        Section::new(family.name)
            .paragraph(about)
            .with(sharing.blocks_of(family.name))
            .with(nested.pointer(&family.keys))
            .paragraph(
                Text::from("Methods: ")
                    .links("methods.md", methods)
                    .then("."),
            )
    };
    let opening = Text::from("`family` decides which other keys a design takes. The families are ")
        .links("", families.iter().map(|family| family.name))
        .then(". A list of values makes an axis of the ")
        .link("grid of scenarios", "../config.md#grids")
        .then(", and a ")
        .link("formula", "formulas.md")
        .then(" is a string or a number. `NAME` stands for a name of your choice.");
    Section::new("Designs")
        .example("toml", EXAMPLE)
        .paragraph(opening)
        .containing(families.iter().map(section))
        .containing(sharing.section())
        .containing([nested.section(notation)])
}
