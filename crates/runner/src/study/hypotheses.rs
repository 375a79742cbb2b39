//! Reads `[hypotheses]`: families of tests, each of which joins the study's methods.

use std::sync::LazyLock;

use survlab_core::suggest;
use survlab_core::summary::MethodInfo;

use super::methods::{self, MethodChoice};
use super::{Overrides, level};
use crate::config::read::{Node, Reader, Section};
use crate::config::{ConfigError, Settings};
use crate::family::MethodEntry;
use crate::hypotheses::{ALPHA, KEYS};

static ENTRY: LazyLock<MethodEntry> = LazyLock::new(|| {
    let about = "Several methods' tests, taken together.";
    MethodEntry::new(MethodInfo::HYPOTHESES, 1, about, KEYS)
});

/// Adds the families of the table `node` to `choices`. `heading` has the study's level.
pub(super) fn add(
    reader: Reader<'_>,
    node: Option<&Node<'_>>,
    heading: &Settings,
    choices: &mut Vec<MethodChoice>,
) -> Result<(), ConfigError> {
    let labels = Vec::from_iter(choices.iter().map(|choice| choice.label.clone()));
    let listed = node.map(|node| Section::of(ENTRY.name, node)).transpose()?;
    for (name, _, node) in listed.iter().flat_map(|table| &table.entries) {
        if !node.get_ref().is_table() {
            let message = "give each family of hypotheses a name, as in `[hypotheses.doses]`";
            return Err(ConfigError::new(message, node.span()));
        }
        let table = Section::of(name, node)?;
        let (axes, room) = (
            reader.axes(&table, KEYS)?,
            methods::MOST_METHODS - choices.len(),
        );
        for mut family in
            methods::expand(name, &ENTRY, axes, &Overrides::default(), room, &table.span)?
        {
            family.members = family.options.value("methods");
            if let Some(unknown) = family.members.iter().find(|label| !labels.contains(label)) {
                let hint = suggest(unknown, labels.iter().map(String::as_str));
                let message = format!("no method has the label `{unknown}`; {hint}");
                return Err(family.options.error("methods", message));
            }
            if family.members.len() < 2 {
                return Err(family
                    .options
                    .error("methods", "`methods` needs at least two labels"));
            }
            level::copy_alpha(heading, ALPHA, &mut family.options);
            choices.push(family);
        }
    }
    methods::check_labels(choices)
}
