//! Reads `[methods]`: which methods run, under which labels, with which options.

use std::ops::Range;
use std::sync::Arc;

use survlab_core::suggest;
use toml::Spanned;

use super::Overrides;
use crate::catalogue::FamilyEntry;
use crate::config::axes::{GridAxis, combinations};
use crate::config::read::{Node, Reader, Section, complete, literal};
use crate::config::{ConfigError, Settings};
use crate::family::{MethodEntry, RESAMPLES};
use crate::outside;

/// The most methods in one study, after lists of options are expanded.
pub(super) const MOST_METHODS: usize = 100;

/// A method of the catalogue with its options, under a label.
#[derive(Clone, Debug)]
pub(crate) struct MethodChoice {
    pub label: String,
    pub entry: &'static MethodEntry,
    pub options: Settings,
    pub reference: Option<Spanned<String>>,
    /// For a family of hypotheses, the labels of the methods that test them.
    pub members: Vec<String>,
    /// The table's name, which is the label unless a list of options made several of it.
    heading: String,
}

impl MethodChoice {
    /// The keys of `design` that cannot change the method's results.
    pub fn ignores(&self, design: &Settings) -> &'static [&'static str] {
        let is_set = |key: &&str| {
            let mut settings = self.options.table(key).chain(design.table(key));
            settings.any(|setting| !setting.is_default)
        };
        match self.entry.heeds_all_with.iter().any(is_set) {
            true => &[],
            false => self.entry.ignores,
        }
    }
}

pub(crate) fn methods(
    reader: Reader<'_>,
    node: Option<&Node<'_>>,
    family: &'static FamilyEntry,
    overrides: &Overrides,
) -> Result<Vec<MethodChoice>, ConfigError> {
    let mut choices = Vec::new();
    let listed = node.map(|node| Section::of("methods", node)).transpose()?;
    for (heading, span, node) in listed.iter().flat_map(|table| &table.entries) {
        let mut table = Section::of(&format!("methods.{heading}"), node)?;
        let named = table.take_text("method")?;
        let name = named.unwrap_or(Spanned::new(span.clone(), heading));
        let entry = family.method(name.get_ref()).ok_or_else(|| {
            let hint = suggest(name.get_ref(), family.method_names());
            let (name, place) = (name.get_ref(), name.span());
            let message = format!(
                "the family `{}` has no method `{name}`; {hint}\n\
                 To give a method a label of your own, name it inside: `method = \"...\"`.",
                family.name
            );
            ConfigError::new(message, place)
        })?;
        let reference = table.take_text("reference")?;
        let reference = reference.map(|it| Spanned::new(it.span(), it.into_inner().to_owned()));
        let axes = reader.axes(&table, &entry.options)?;
        let room = MOST_METHODS - choices.len();
        for mut choice in expand(heading, entry, axes, overrides, room, &table.span)? {
            choice.reference.clone_from(&reference);
            choices.push(choice);
        }
    }
    pair_references(&mut choices);
    check_labels(&choices)?;
    if choices.is_empty() && overrides.methods.is_empty() {
        let first = family.method_names().next().unwrap_or("NAME");
        let message = format!("the study has no methods; add one, as in `[methods.{first}]`");
        return Err(ConfigError::new(message, node.map_or(0..0, Node::span)));
    }
    Ok(choices)
}

pub(super) fn expand(
    heading: &str,
    entry: &'static MethodEntry,
    mut axes: Vec<GridAxis>,
    overrides: &Overrides,
    room: usize,
    span: &Range<usize>,
) -> Result<Vec<MethodChoice>, ConfigError> {
    let resampling = entry.options.iter().find(|key| key.name == RESAMPLES);
    if let Some((key, count)) = resampling.zip(overrides.resamples) {
        axes.retain(|axis| axis.key != key.name);
        axes.push(GridAxis {
            key: key.name.to_owned(),
            values: vec![vec![Arc::new(literal(key, &count.to_string(), span)?)]],
            amends: false,
            span: span.clone(),
        });
    }
    let limit = format!("a study may have at most {MOST_METHODS} methods");
    let choice = |(name, options): (String, Settings)| MethodChoice {
        label: name + &varied(&options),
        entry,
        options,
        reference: None,
        members: Vec::new(),
        heading: heading.to_owned(),
    };
    let mut choices = Vec::new();
    for entries in combinations(&axes, room, &limit, span)? {
        let options = complete(entries, &entry.options, span.clone())?;
        choices.extend(
            outside::methods_of(heading, options)?
                .into_iter()
                .map(choice),
        );
    }
    match choices.len() <= room {
        true => Ok(choices),
        false => Err(ConfigError::new(limit, span.clone())),
    }
}

/// What a label gains from the options that have lists of values, as in `[horizon=2]`.
fn varied(options: &Settings) -> String {
    let varied = options.iter().filter(|setting| setting.on_axis);
    let varied =
        Vec::from_iter(varied.map(|setting| format!("{}={}", setting.leaf(), setting.level)));
    match varied.is_empty() {
        true => String::new(),
        false => format!("[{}]", varied.join(" ")),
    }
}

/// Where a method and its reference have the same list of options, such as horizons, each of the
/// method's values is compared with the reference at that value.
fn pair_references(choices: &mut [MethodChoice]) {
    let labels = Vec::from_iter(choices.iter().map(|choice| choice.label.clone()));
    for choice in choices {
        let varied = &varied(&choice.options);
        if let Some(reference) = choice.reference.as_mut().map(Spanned::get_mut)
            && !labels.contains(reference)
            && labels.contains(&format!("{reference}{varied}"))
        {
            reference.push_str(varied);
        }
    }
}

pub(super) fn check_labels(choices: &[MethodChoice]) -> Result<(), ConfigError> {
    let labels = || choices.iter().map(|choice| choice.label.as_str());
    for (index, choice) in choices.iter().enumerate() {
        if labels()
            .take(index)
            .any(|label| label.eq_ignore_ascii_case(&choice.label))
        {
            let message = format!("two methods have the label `{}`", choice.label);
            return Err(ConfigError::new(message, choice.options.span.clone()));
        }
        let Some(reference) = &choice.reference else {
            continue;
        };
        let name = reference.get_ref();
        if !labels().any(|label| label == name) {
            let message = format!(
                "no method has the label `{name}`; {}",
                suggest(name, labels())
            );
            return Err(ConfigError::new(message, reference.span()));
        }
    }
    Ok(())
}

impl MethodChoice {
    /// Whether survlab fits the method alone, with no other program and no other method.
    pub fn is_built_in(&self) -> bool {
        self.entry.command.is_none() && self.members.is_empty()
    }

    /// Lowers the method's resamples to `most`, and gives about how many times as long it took
    /// before.
    pub fn shorten(&mut self, most: usize) -> f64 {
        let key = self.entry.options.iter().find(|key| key.name == RESAMPLES);
        let Some(key) = key.filter(|key| self.options.has(key.name)) else {
            return 1.0;
        };
        let resamples: usize = self.options.value(key.name);
        let fewer = literal(key, &most.to_string(), &self.options.span);
        let Some(fewer) = fewer.ok().filter(|_| resamples > most) else {
            return 1.0;
        };
        self.options
            .entries
            .retain(|setting| setting.key != key.name);
        self.options.entries.push(Arc::new(fewer));
        (resamples + 1) as f64 / (most + 1) as f64
    }
}

/// Keeps the methods that `--methods` names, with those behind its families of hypotheses, and adds
/// those that only the catalogue has.
pub(crate) fn select(
    mut choices: Vec<MethodChoice>,
    family: &'static FamilyEntry,
    overrides: &Overrides,
) -> Result<Vec<MethodChoice>, String> {
    let is = |choice: &MethodChoice, name: &String| {
        [&choice.label, &choice.heading]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(name))
    };
    for name in &overrides.methods {
        if choices.iter().any(|choice| is(choice, name)) {
            continue;
        }
        let Some(entry) = family.method(name) else {
            let labels = choices.iter().map(|choice| choice.label.as_str());
            let others = family
                .method_names()
                .filter(|it| labels.clone().all(|own| own != *it));
            let hint = suggest(name, labels.clone().chain(others));
            return Err(format!("--methods: unknown method `{name}`; {hint}"));
        };
        let added = expand(name, entry, Vec::new(), overrides, 1, &(0..0));
        choices.extend(added.map_err(|error| format!("--methods {name}: {}", error.message))?);
    }
    if !overrides.methods.is_empty() {
        let is_named =
            |choice: &MethodChoice| overrides.methods.iter().any(|name| is(choice, name));
        let named = choices.iter().filter(|choice| is_named(choice));
        let members = Vec::from_iter(named.flat_map(|choice| choice.members.clone()));
        choices.retain(|choice| is_named(choice) || members.contains(&choice.label));
    }
    Ok(choices)
}
