//! The model of a reference page, which knows no output format.

use survlab_core::joined;

use super::Entry;

/// A heading with what stands under it. A whole page is a section too.
pub struct Section {
    pub title: String,
    pub blocks: Vec<Block>,
    pub subsections: Vec<Section>,
}

pub enum Block {
    Paragraph(Text),
    /// An index of links, which only Markdown shows.
    Index(Vec<Text>),
    /// Code in the named language. The packages' help has examples of its own, and omits these.
    Example(&'static str, String),
    /// Keys or flags, under this heading for their names.
    Entries(&'static str, Vec<Entry>),
    /// Column headings, and rows whose first cell names what the others describe.
    Table(&'static [&'static str], Vec<Vec<String>>),
}

/// Running text. Code stands between backticks.
#[derive(Clone, Default)]
pub struct Text(pub Vec<Span>);

#[derive(Clone)]
pub struct Span {
    pub words: String,
    /// Where the words lead, relative to `docs/reference/`. Only Markdown shows links.
    pub link: Option<String>,
}

impl Section {
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            blocks: Vec::new(),
            subsections: Vec::new(),
        }
    }

    pub fn with(mut self, blocks: impl IntoIterator<Item = Block>) -> Self {
        self.blocks.extend(blocks);
        self
    }

    pub fn paragraph(self, text: impl Into<Text>) -> Self {
        self.with([Block::Paragraph(text.into())])
    }

    pub fn example(self, language: &'static str, lines: &[&str]) -> Self {
        self.with([Block::Example(language, lines.join("\n"))])
    }

    pub fn containing(mut self, subsections: impl IntoIterator<Item = Self>) -> Self {
        self.subsections.extend(subsections);
        self
    }

    /// This section and all that it contains, in reading order, each with its depth below this one.
    pub fn outline(&self) -> Vec<(usize, &Self)> {
        let below = self.subsections.iter().flat_map(Self::outline);
        let below = below.map(|(depth, section)| (depth + 1, section));
        [(0, self)].into_iter().chain(below).collect()
    }
}

impl Text {
    pub fn then(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    pub fn link(mut self, words: impl Into<String>, target: impl Into<String>) -> Self {
        self.0.push(Span {
            words: words.into(),
            link: Some(target.into()),
        });
        self
    }

    /// Adds each of `names` as code, linked to the heading of that name on `page`.
    pub fn links<'a>(self, page: &str, names: impl IntoIterator<Item = &'a str>) -> Self {
        names
            .into_iter()
            .enumerate()
            .fold(self, |text, (at, name)| {
                let text = text.then(if at == 0 { "" } else { ", " });
                text.link(code(name), format!("{page}{}", anchor(name)))
            })
    }

    /// The words without their links.
    pub fn plain(&self) -> String {
        joined(self.0.iter().map(|span| &span.words), "")
    }
}

impl<S: Into<String>> From<S> for Text {
    fn from(words: S) -> Self {
        Self(vec![Span {
            words: words.into(),
            link: None,
        }])
    }
}

impl Entry {
    /// The help, what the entry takes and its default, as sentences.
    pub fn sentences(&self) -> String {
        let mut text = self.help.clone();
        if !self.takes.is_empty() {
            text += &format!(" Takes {}.", self.takes);
        }
        match &self.default {
            Some(default) => format!("{text} Default: {default}."),
            None if self.is_required => text + " Required.",
            None => text,
        }
    }
}

impl Block {
    /// The name and the description of each row, for formats that have lists but no tables.
    pub fn items(&self) -> Vec<[String; 2]> {
        match self {
            Self::Paragraph(_) | Self::Index(_) | Self::Example(..) => Vec::new(),
            Self::Entries(_, entries) => {
                let item = |entry: &Entry| [code(&entry.name), entry.sentences()];
                entries.iter().map(item).collect()
            }
            Self::Table(headings, rows) => {
                let item = |row: &Vec<String>| {
                    let further = headings.iter().zip(row).skip(2);
                    let further = further.map(|(heading, cell)| format!(" {heading}: {cell}."));
                    [row[0].clone(), row[1].clone() + &joined(further, "")]
                };
                rows.iter().map(item).collect()
            }
        }
    }
}

pub fn code(text: impl AsRef<str>) -> String {
    format!("`{}`", text.as_ref())
}

/// `names` as code, in the form "a, b and c".
pub fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    match &Vec::from_iter(names.into_iter().map(code))[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        few => few.concat(),
    }
}

/// The link to the heading `title` on the same page, by GitHub's rule.
pub fn anchor(title: &str) -> String {
    let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
    let kept = String::from_iter(title.chars().filter(is_kept));
    format!("#{}", kept.to_lowercase().replace(' ', "-"))
}

/// `text` in lines of at most 100 characters. The first starts with `first`, and the others with
/// `rest`.
pub fn wrapped(text: &str, [first, rest]: [&str; 2]) -> String {
    const WIDTH: usize = 100;
    let mut lines = vec![first.to_owned()];
    for (at, word) in text.split_whitespace().enumerate() {
        let line = lines.last_mut().unwrap();
        match at {
            0 => *line += word,
            _ if line.chars().count() + word.chars().count() < WIDTH => {
                *line += &format!(" {word}")
            }
            _ => lines.push(format!("{rest}{word}")),
        }
    }
    lines.join("\n") + "\n"
}
