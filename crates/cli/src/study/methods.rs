//! `survlab methods`.

use survlab_core::options::{Key, Presence};
use survlab_core::suggest;
use survlab_runner::catalogue::{self, FamilyEntry};

use crate::error::Error;
use crate::output;

#[derive(clap::Args)]
pub struct Methods {
    /// Show only this family or method
    name: Option<String>,
}

impl Methods {
    pub fn execute(self) -> Result<(), Error> {
        let only = self.name.as_ref();
        let wanted = |name: &str| only.is_none_or(|it| it.eq_ignore_ascii_case(name));
        let mut text = String::new();
        for family in catalogue::families() {
            if wanted(family.name) {
                let heading = format!("family = \"{}\"", family.name);
                text += &entry(&heading, family.about, &family.keys);
            }
            let methods = family.methods.iter();
            for method in methods.filter(|it| wanted(family.name) || wanted(it.name)) {
                let heading = format!("[methods.{}]  ({})", method.name, family.name);
                text += &entry(&heading, method.about, &method.options);
            }
        }
        match self.name {
            Some(name) if text.is_empty() => {
                let hint = suggest(&name, catalogue::families().iter().flat_map(names));
                Err(Error::Input(format!(
                    "no family or method is called `{name}`; {hint}"
                )))
            }
            _ => output::print(&text),
        }
    }
}

fn names(family: &FamilyEntry) -> impl Iterator<Item = &str> {
    std::iter::once(family.name).chain(family.methods.iter().map(|it| it.name))
}

fn entry(heading: &str, about: &str, keys: &[Key]) -> String {
    let mut text = format!("{heading}\n  {about}\n");
    for key in keys {
        let presence = match key.presence {
            Presence::Required => "required".to_owned(),
            Presence::Optional => "optional".to_owned(),
            Presence::Default(value) => format!("default {value}"),
        };
        let (name, kind, help) = (key.name, key.kind, key.help);
        text += &format!("    {name}: {kind} ({presence})\n        {help}\n");
    }
    text + "\n"
}
