//! Every method, with its options, the columns that it reads and its estimands.

use survlab_core::options::Key;
use survlab_core::{Choice, distinct};
use survlab_estimate::catalogue::{self, Form, Method, NO_EFFECT, Quantity, Scale, Target};
use survlab_estimate::frame::Role;
use survlab_runner::catalogue::families;

use super::families_in_order;
use crate::reference::document::{Block, Section, Text, anchor, code, listed};
use crate::reference::sharing::{NestedTables, Sharing};
use crate::reference::{Entry, Notation};

const EXAMPLE: &[&str] = &[
    "[methods.cox]",
    "ties = \"breslow\"",
    "",
    "[methods.weibull]   # a label of your own",
    "method = \"aft\"",
    "distribution = \"weibull\"",
    "reference = \"cox\"",
];

/// A method, over all the families that have it.
struct Listed {
    name: &'static str,
    about: &'static str,
    families: Vec<&'static str>,
    /// Each option, with the families in which the method has it.
    options: Vec<(Key, Vec<&'static str>)>,
    /// The method's declaration, if it is a standard method.
    standard: Option<&'static Method>,
}

pub fn methods(notation: Notation) -> Section {
    let all = every_method();
    let keys = all.iter().flat_map(|method| &method.options);
    let nested = NestedTables::of(keys.map(|(key, _)| key));
    let (mut index, mut sections) = (Vec::new(), Vec::new());
    for group in all.chunk_by(|a, b| a.families == b.families) {
        let section = group_section(group, &nested, notation);
        let heading = Text::default().link(&section.title, anchor(&section.title));
        let names = group.iter().map(|method| method.name);
        index.push(heading.then(": ").links("", names).then("."));
        sections.push(section);
    }
    let opening = Text::from("These are the methods of a study. Each also takes ")
        .link("`method` and `reference`", "study.md#methods")
        .then(". To fit a method to your own data, see ")
        .link("`survlab fit`", "commands.md#fit")
        .then(".");
    Section::new("Methods")
        .example("toml", EXAMPLE)
        .paragraph(opening)
        .with([Block::Index(index)])
        .containing(sections)
        .containing([nested.section(notation)])
}

/// Every method once, with the methods of the same families together, and users' functions last.
fn every_method() -> Vec<Listed> {
    let pairs = families_in_order().into_iter();
    let pairs = pairs.flat_map(|family| family.methods.iter().map(|own| (family.name, own)));
    let pairs = Vec::from_iter(pairs);
    let gather = |name: &'static str| {
        let own = Vec::from_iter(pairs.iter().filter(|(_, method)| method.name == name));
        let with_families = |key: &Key| {
            let owners = own.iter().filter(|(_, own)| own.options.contains(key));
            (*key, owners.map(|(family, _)| *family).collect())
        };
        let keys = distinct(own.iter().flat_map(|(_, method)| &method.options));
        Listed {
            name,
            about: own[0].1.about,
            families: own.iter().map(|(family, _)| *family).collect(),
            options: keys.into_iter().map(with_families).collect(),
            standard: catalogue::method(name),
        }
    };
    let names = distinct(pairs.iter().map(|(_, method)| method.name));
    let mut all = Vec::from_iter(names.into_iter().map(gather));
    all.sort_by_key(Listed::is_in_every_family);
    all
}

/// The section of the methods that belong to the same families.
fn group_section(group: &[Listed], nested: &NestedTables, notation: Notation) -> Section {
    let families = group[0].families.iter().copied();
    let of_families = Text::from("Families: ").links("designs.md", families);
    let (title, about, page) = match (&group[0], group[0].families[0]) {
        (first, _) if first.is_in_every_family() => {
            let about = "how to write one";
            ("Your own functions".into(), about, "outside-methods".into())
        }
        (first, _) if first.standard.is_some() => {
            let about = "their models and assumptions";
            ("Standard methods".into(), about, "methods/standard".into())
        }
        (_, family) => (
            format!("Methods of the {family} family"),
            "their models and estimands",
            format!("methods/{family}"),
        ),
    };
    let sharing = |noun: &'static str, are_columns: bool| {
        let owners = (group.iter()).map(|own| (own.name, own.entries(are_columns, notation)));
        let title = format!("{title}: shared {}s", noun.to_lowercase());
        Sharing::new(title, noun, owners)
    };
    let [options, columns] = [sharing("Option", false), sharing("Column role", true)];
    let subsection = |method: &Listed| {
        let keys = Vec::from_iter(method.options.iter().map(|(key, _)| *key));
        Section::new(method.name)
            .paragraph(method.about)
            .with(options.blocks_of(method.name))
            .with(columns.blocks_of(method.name))
            .with(nested.pointer(&keys))
            .with(method.standard.into_iter().flat_map(estimands))
    };
    let opening = of_families.then(". The manual describes ");
    Section::new(&title)
        .paragraph(opening.link(about, format!("../{page}.md")).then("."))
        .containing(group.iter().map(subsection))
        .containing(options.section())
        .containing(columns.section())
}

impl Listed {
    fn is_in_every_family(&self) -> bool {
        self.families.len() == families().len()
    }

    /// The keys that say which columns the method reads, or else its other options.
    fn entries(&self, are_columns: bool, notation: Notation) -> Vec<Entry> {
        let roles = self
            .standard
            .map(|method| [method.roles(), vec![Role::Treatment]].concat());
        let is_column = |key: &Key| roles.iter().flatten().any(|role| role.name() == key.name);
        let entry = |(key, families): &(Key, Vec<&str>)| {
            let mut entry = Entry::of_key(key, notation);
            if *families != self.families {
                entry.help += &format!(" Only in {}.", listed(families));
            }
            entry
        };
        let chosen = self
            .options
            .iter()
            .filter(|(key, _)| is_column(key) == are_columns);
        chosen.map(entry).collect()
    }
}

/// The estimands that a standard method may give, depending on its options.
fn estimands(method: &Method) -> [Block; 2] {
    let row = |quantity: &'static Quantity| {
        let (name, label) = (|target| code(quantity.of(target).name()), quantity.label);
        match (method.form, quantity.scale) {
            (Form::Regression, Scale::LogRatio) => vec![
                name(Target::Term("TERM".into())),
                format!("The log {label} for one unit of each term."),
            ],
            (Form::Curves, _) => vec![
                [Target::Difference, Target::Control, Target::Treated]
                    .map(name)
                    .join(", "),
                format!(
                    "The {label} at the horizon: treated minus control, and in each arm. Without \
                     arms it is {}.",
                    name(Target::Everyone)
                ),
            ],
            (_, Scale::LogRatio) => vec![name(Target::Everyone), format!("The log {label}.")],
            _ => vec![name(Target::Everyone), format!("The {label}.")],
        }
    };
    let has_test = method.form == Form::Regression || method.roles().contains(&Role::Treatment);
    let test = has_test.then(|| vec![code(NO_EFFECT.name), format!("The {}.", NO_EFFECT.label)]);
    let rows = method.quantities.iter().map(row).chain(test);
    [
        Block::Paragraph("Depending on its options, it gives these estimands:".into()),
        Block::Table(&["Estimand", "Meaning"], rows.collect()),
    ]
}
