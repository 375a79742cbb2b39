//! The arguments of the packages' functions.

use crate::reference::document::Section;
use crate::reference::functions::{Argument, FUNCTIONS, Function};
use crate::reference::sharing::Sharing;

pub fn arguments() -> Section {
    let entries = |function: &Function| function.arguments().iter().map(Argument::entry).collect();
    let owners = FUNCTIONS.iter().map(|own| (own.name, entries(own)));
    let sharing = Sharing::new("Shared arguments", "Argument", owners);
    let section = |function: &Function| {
        Section::new(function.name)
            .paragraph(function.about.lines().next().unwrap_or_default())
            .with(sharing.blocks_of(function.name))
    };
    Section::new("Arguments")
        .containing(FUNCTIONS.iter().map(section))
        .containing(sharing.section())
}
