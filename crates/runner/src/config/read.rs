//! Checks a TOML table against its keys, and turns it into axes of settings.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use survlab_core::formula::Formula;
use survlab_core::options::{Key, Kind, Presence, Value};
use survlab_core::suggest;
use survlab_core::summary::Level;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};
use xxhash_rust::xxh3::xxh3_128;

use super::axes::{GridAxis, MOST_SCENARIOS, combinations};
use super::settings::Setting;
use super::{ConfigError, Settings};

/// The largest file that a [`Kind::File`] may name.
const MOST_FILE_BYTES: u64 = 64 << 20;
/// The most entries in a table of the user's own names.
const MOST_ENTRIES: usize = 1000;

pub(crate) type Node<'i> = Spanned<DeValue<'i>>;

/// A table of the file, whose structural keys are taken out before the rest is read.
pub(crate) struct Section<'a, 'i> {
    /// Name, the name's span, and value, in the file's order.
    pub entries: Vec<(&'a str, Range<usize>, &'a Node<'i>)>,
    pub span: Range<usize>,
    taken: Vec<&'static str>,
}

impl<'a, 'i> Section<'a, 'i> {
    pub fn new(table: &'a DeTable<'i>, span: Range<usize>) -> Self {
        let entry =
            |(name, node): (&'a Spanned<DeString<'i>>, _)| (&**name.get_ref(), name.span(), node);
        let mut entries: Vec<_> = table.iter().map(entry).collect();
        entries.sort_by_key(|(_, span, _)| span.start);
        Self {
            entries,
            span,
            taken: Vec::new(),
        }
    }

    pub fn of(name: &str, node: &'a Node<'i>) -> Result<Self, ConfigError> {
        let table = node.get_ref().as_table().ok_or_else(|| {
            let message = format!("`{name}` must be a table, as in `[{name}]`");
            ConfigError::new(message, node.span())
        })?;
        Ok(Self::new(table, node.span()))
    }

    pub fn take(&mut self, name: &'static str) -> Option<&'a Node<'i>> {
        self.taken.push(name);
        let index = self.entries.iter().position(|entry| entry.0 == name)?;
        Some(self.entries.remove(index).2)
    }

    /// Takes a key whose value is text, with the value's span.
    pub fn take_text(
        &mut self,
        name: &'static str,
    ) -> Result<Option<Spanned<&'a str>>, ConfigError> {
        let text = |node: &'a Node<'i>| {
            let wrong =
                || ConfigError::new(format!("`{name}` must be {}", Kind::Text), node.span());
            let text = node.get_ref().as_str().ok_or_else(wrong)?;
            Ok(Spanned::new(node.span(), text))
        };
        self.take(name).map(text).transpose()
    }
}

/// Reads values from the text of one study file.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub text: &'a str,
    /// Where relative paths start.
    pub folder: &'a Path,
}

impl Reader<'_> {
    /// An axis for each key that the table sets, and for each entry of its tables.
    pub fn axes(self, table: &Section<'_, '_>, keys: &[Key]) -> Result<Vec<GridAxis>, ConfigError> {
        let mut axes = Vec::new();
        for (name, span, node) in &table.entries {
            let Some(key) = keys.iter().find(|key| key.name == *name) else {
                let known = keys.iter().map(|key| key.name);
                let hint = suggest(name, known.chain(table.taken.iter().copied()));
                let message = format!("unknown key `{name}`; {hint}");
                return Err(ConfigError::new(message, span.clone()));
            };
            axes.extend(self.axes_at(
                &[key.name.to_owned()],
                key.kind,
                default_of(key, span),
                node,
            )?);
        }
        Ok(axes)
    }

    /// The settings of a table that is no part of the grid.
    pub fn settings(self, table: &Section<'_, '_>, keys: &[Key]) -> Result<Settings, ConfigError> {
        let mut entries = Vec::new();
        for mut axis in self.axes(table, keys)? {
            if axis.values.len() > 1 {
                let message = format!("`{}` takes one value, and cannot vary", axis.key);
                return Err(ConfigError::new(message, axis.span));
            }
            entries.append(&mut axis.values[0]);
        }
        complete(entries, keys, table.span.clone())
    }

    /// One axis, or one for each entry if `node` is a table of the user's own names.
    fn axes_at(
        self,
        path: &[String],
        kind: Kind,
        default: Option<Setting>,
        node: &Node<'_>,
    ) -> Result<Vec<GridAxis>, ConfigError> {
        match kind {
            Kind::Table(_) if node.get_ref().is_table() => self.entry_axes(path, kind, node),
            Kind::Either(_, table @ Kind::Table(_)) if holds_tables(node) => {
                self.axes_at(path, *table, default, node)
            }
            Kind::Either(plain, Kind::Table(_)) => self.axes_at(path, *plain, default, node),
            _ => Ok(vec![self.axis(path, kind, default, node)?]),
        }
    }

    fn entry_axes(
        self,
        path: &[String],
        kind: Kind,
        node: &Node<'_>,
    ) -> Result<Vec<GridAxis>, ConfigError> {
        let mut axes = Vec::new();
        for (name, kind, node) in entries(&path.join("."), kind, node)? {
            axes.extend(self.axes_at(&[path, &[name.to_owned()]].concat(), kind, None, node)?);
        }
        Ok(axes)
    }

    fn axis(
        self,
        path: &[String],
        kind: Kind,
        default: Option<Setting>,
        node: &Node<'_>,
    ) -> Result<GridAxis, ConfigError> {
        let key = path.join(".");
        let is_list = |node: &Node<'_>| node.get_ref().is_array();
        let listed = match (node.get_ref().as_array(), kind) {
            (Some(items), Kind::List(_)) if !items.iter().any(is_list) => None,
            // A list of words is an axis, and any other list is one value.
            (Some(items), Kind::Either(word @ Kind::Choice(_), Kind::List(_)))
                if !items
                    .iter()
                    .any(|item| is_list(item) || self.value(&key, *word, item).is_ok()) =>
            {
                None
            }
            (items, _) => items,
        };
        let nodes = listed.map_or(std::slice::from_ref(node), |items| &items[..]);
        if nodes.is_empty() {
            let message = format!("`{key}` is an empty list; give it at least one value");
            return Err(ConfigError::new(message, node.span()));
        }
        let mut values = Vec::new();
        for node in nodes {
            let kind = match kind {
                Kind::Either(_, table @ Kind::Record(_)) if node.get_ref().is_table() => *table,
                Kind::Either(plain, Kind::Record(_)) => *plain,
                _ => kind,
            };
            if node.get_ref().is_table() && matches!(kind, Kind::Table(_) | Kind::Record(_)) {
                let limit = format!("a study may have at most {MOST_SCENARIOS} scenarios");
                let axes = self.entry_axes(path, kind, node)?;
                values.extend(combinations(
                    &axes,
                    MOST_SCENARIOS.saturating_sub(values.len()),
                    &limit,
                    &node.span(),
                )?);
            } else {
                let mut setting = self.setting(path, kind, node)?;
                setting.is_default = default.iter().any(|it| same(&it.value, &setting.value));
                values.push(vec![Arc::new(setting)]);
            }
        }
        if listed.is_some() {
            values
                .iter_mut()
                .flatten()
                .for_each(|it| Arc::make_mut(it).on_axis = true);
        }
        Ok(GridAxis {
            key,
            values,
            amends: node.get_ref().is_table() && !self.text[node.span()].starts_with('{'),
            span: node.span(),
        })
    }

    fn setting(self, path: &[String], kind: Kind, node: &Node<'_>) -> Result<Setting, ConfigError> {
        let key = path.join(".");
        let value = self.value(&key, kind, node)?;
        let level = match (&value, number(node), node.get_ref().as_str()) {
            (Value::Count(count), ..) => Level::Integer(*count as i64),
            (Value::Text(text), ..) => Level::Text(text.clone()),
            // The manifest is JSON, which has no infinite number.
            (_, Some(number), _) if number.is_infinite() => Level::Text(infinity(number).into()),
            (_, Some(number), _) => Level::Number(number),
            (_, _, text) => Level::Text(text.unwrap_or(&self.text[node.span()]).to_owned()),
        };
        Ok(Setting {
            key,
            path: path.to_vec(),
            value,
            derived_from: None,
            level,
            span: node.span(),
            text_start: self.text_start(node),
            is_default: false,
            on_axis: false,
        })
    }

    fn text_start(self, node: &Node<'_>) -> Option<usize> {
        let offset = self.text[node.span()].find(node.get_ref().as_str()?)?;
        Some(node.span().start + offset)
    }

    fn value(self, key: &str, kind: Kind, node: &Node<'_>) -> Result<Value, ConfigError> {
        let wrong =
            |hint: &str| ConfigError::new(format!("`{key}` must be {kind}{hint}"), node.span());
        let admitted = |value: Option<Value>| value.and_then(|it| kind.admit(&it)).ok_or(wrong(""));
        match (kind, node.get_ref(), number(node)) {
            (Kind::Either(Kind::Count(..) | Kind::Number(..), Kind::Formula), text, _)
                if text.is_str() =>
            {
                self.value(key, Kind::Formula, node)
            }
            (Kind::Either(number @ (Kind::Count(..) | Kind::Number(..)), Kind::Formula), ..) => {
                self.value(key, *number, node).map_err(|_| wrong(""))
            }
            (Kind::Either(first, second), ..) => (self.value(key, *first, node))
                .or_else(|_| self.value(key, *second, node))
                .map_err(|_| wrong("")),
            (Kind::Count(..), ..) => admitted(whole_number(node).map(Value::Count)),
            (Kind::Formula, _, Some(number)) if number.is_infinite() => {
                Formula::parse(infinity(number))
                    .map(Value::Formula)
                    .map_err(|_| wrong(""))
            }
            (Kind::Formula, _, Some(number)) => Ok(Value::Formula(Formula::constant(number))),
            (Kind::Formula, DeValue::Boolean(flag), _) => {
                Ok(Value::Formula(Formula::constant(f64::from(*flag))))
            }
            (Kind::Formula, DeValue::String(text), _) => {
                Formula::parse(text).map(Value::Formula).map_err(|error| {
                    let inner = |start| start + error.span.start..start + error.span.end;
                    let span = self.text_start(node).map_or(node.span(), inner);
                    ConfigError::new(format!("`{key}`: {error}"), span)
                })
            }
            (Kind::File, DeValue::String(text), _) => {
                let path = self.folder.join(&**text);
                match survlab_io::read_at_most(&path, MOST_FILE_BYTES) {
                    Ok(content) => Ok(Value::File {
                        path,
                        digest: xxh3_128(&content),
                    }),
                    Err(error) => Err(wrong(&format!("; cannot read {}: {error}", path.display()))),
                }
            }
            (Kind::List(item), DeValue::Array(items), _) => {
                let values = items.iter().map(|node| self.value(key, *item, node));
                values.collect::<Result<_, _>>().map(Value::List)
            }
            (Kind::List(item), ..) => Ok(Value::List(vec![self.value(key, *item, node)?])),
            (Kind::Number(..), DeValue::String(_), _) => Err(wrong(", without quotes")),
            (_, DeValue::String(text), _) => admitted(Some(Value::Text(text.to_string()))),
            (_, DeValue::Boolean(flag), _) => admitted(Some(Value::Flag(*flag))),
            (.., number) => admitted(number.map(Value::Number)),
        }
    }
}

/// Adds the defaults of the keys that `entries` leave out, and insists on the required ones.
pub(crate) fn complete(
    entries: Vec<Arc<Setting>>,
    keys: &[Key],
    span: Range<usize>,
) -> Result<Settings, ConfigError> {
    let mut settings = Settings {
        entries,
        span,
        cohort: None,
    };
    for key in keys {
        if settings.has(key.name) {
            continue;
        }
        if key.presence == Presence::Required {
            let message = format!("`{}` is missing. {}", key.name, key.help);
            return Err(ConfigError::new(message, settings.span));
        }
        let default = default_of(key, &settings.span);
        settings.entries.extend(default.map(Arc::new));
    }
    Ok(settings)
}

/// The setting that `key` would have if `toml` were written for it at `span`.
pub(crate) fn literal(key: &Key, toml: &str, span: &Range<usize>) -> Result<Setting, ConfigError> {
    let reader = Reader {
        text: toml,
        folder: Path::new(""),
    };
    let misplaced = |message: &str| ConfigError::new(message, span.clone());
    let node = DeValue::parse(toml).map_err(|error| misplaced(error.message()))?;
    let setting = reader.setting(&[key.name.to_owned()], key.kind, &node);
    Ok(Setting {
        span: span.clone(),
        text_start: None,
        is_default: matches!(key.presence, Presence::Default(default) if default == toml),
        ..setting.map_err(|error| misplaced(&error.message))?
    })
}

fn default_of(key: &Key, span: &Range<usize>) -> Option<Setting> {
    let Presence::Default(toml) = key.presence else {
        return None;
    };
    Some(literal(key, toml, span).expect("a key's default is of its kind"))
}

/// The name, the kind and the value of each entry of the table `key`. Those of a record come in
/// the order of its fields, and those with the user's own names in the file's.
fn entries<'a, 'i>(
    key: &str,
    kind: Kind,
    node: &'a Node<'i>,
) -> Result<Vec<(&'a str, Kind, &'a Node<'i>)>, ConfigError> {
    let mut entries = Section::of(key, node)?.entries;
    if let Some((_, span, _)) = entries.get(MOST_ENTRIES) {
        let message = format!("`{key}` may have at most {MOST_ENTRIES} entries");
        return Err(ConfigError::new(message, span.clone()));
    }
    let fields = if let Kind::Record(fields) = kind {
        fields
    } else {
        &[]
    };
    if entries.is_empty() && !fields.is_empty() {
        return Err(ConfigError::new(
            format!("`{key}` must be {kind}"),
            node.span(),
        ));
    }
    let position = |name: &str| fields.iter().position(|field| field.name == name);
    entries.sort_by_key(|entry| position(entry.0));
    let entry = |(name, span, node): (&'a str, _, _)| match (kind, position(name)) {
        _ if name.trim().is_empty() => Err(ConfigError::new("a name cannot be empty", span)),
        (Kind::Table(kind), _) => Ok((name, *kind, node)),
        (_, Some(position)) => Ok((name, fields[position].kind, node)),
        _ => {
            let hint = suggest(name, fields.iter().map(|field| field.name));
            Err(ConfigError::new(
                format!("`{key}` has no key `{name}`; {hint}"),
                span,
            ))
        }
    };
    entries.into_iter().map(entry).collect()
}

/// Whether `node` is a table, or a list of them.
fn holds_tables(node: &Node<'_>) -> bool {
    let first = node.get_ref().as_array().and_then(|items| items.first());
    first.unwrap_or(node).get_ref().is_table()
}

/// Whether two values compute the same, however they are written.
fn same(first: &Value, second: &Value) -> bool {
    match (first, second) {
        (Value::Formula(a), Value::Formula(b)) => a.canonical() == b.canonical(),
        _ => first == second,
    }
}

fn integer(node: &Node<'_>) -> Option<i64> {
    let integer = node.get_ref().as_integer()?;
    i64::from_str_radix(integer.as_str(), integer.radix()).ok()
}

fn number(node: &Node<'_>) -> Option<f64> {
    let number = match node.get_ref().as_float() {
        Some(float) => float.as_str().parse().ok()?,
        None => integer(node)? as f64,
    };
    (!f64::is_nan(number)).then_some(number)
}

/// An infinite `number` as formulas write it.
fn infinity(number: f64) -> &'static str {
    if number > 0.0 { "Inf" } else { "-Inf" }
}

/// `node` as a whole number, even if it is written as a float. R users write `1e4` for a count.
fn whole_number(node: &Node<'_>) -> Option<u64> {
    let exact = |number: &f64| number.fract() == 0.0 && number.abs() < 9e15;
    let whole = integer(node).or_else(|| number(node).filter(exact).map(|number| number as i64));
    whole?.try_into().ok()
}
