//! A page of headings, paragraphs, tables and plots, as Markdown or as one HTML file.

use crate::escape::{markdown, xml};
use crate::{Plot, Table};

/// Paragraphs are wrapped at this many characters.
const WIDTH: usize = 92;

#[derive(Clone, Debug)]
enum Block {
    Heading(String),
    Paragraph(String),
    Table(Table),
    Folded { title: String, tables: Vec<Table> },
    Plot { file: String, plot: Box<Plot> },
}

/// A page. All of its text is plain, and is escaped as it is written.
#[derive(Clone, Debug)]
pub struct Page {
    title: String,
    blocks: Vec<Block>,
}

impl Page {
    /// An empty page.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            blocks: Vec::new(),
        }
    }

    /// Starts a section.
    pub fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph(text.into()));
    }

    /// Adds a table.
    pub fn table(&mut self, table: Table) {
        self.blocks.push(Block::Table(table));
    }

    /// Adds tables that HTML hides until a reader opens them by their common `title`.
    pub(crate) fn folded(&mut self, title: &str, tables: Vec<Table>) {
        if !tables.is_empty() {
            let title = title.to_owned();
            self.blocks.push(Block::Folded { title, tables });
        }
    }

    /// Adds a plot. HTML holds the plot itself; Markdown links to `file`, which the caller writes.
    pub fn plot(&mut self, file: impl Into<String>, plot: Plot) {
        let (file, plot) = (file.into(), Box::new(plot));
        self.blocks.push(Block::Plot { file, plot });
    }

    /// The page for a terminal, without its plots and folded tables.
    pub fn text(&self) -> String {
        let blocks = self.blocks.iter().filter_map(|block| match block {
            Block::Heading(text) | Block::Paragraph(text) => Some(wrapped(text)),
            Block::Table(table) => Some(table.text().trim_end().to_owned()),
            Block::Folded { .. } | Block::Plot { .. } => None,
        });
        blocks.fold(wrapped(&self.title), |text, block| text + "\n\n" + &block) + "\n"
    }

    /// The page as Markdown.
    pub fn markdown(&self) -> String {
        let mut out = format!("# {}\n", markdown(&self.title));
        for block in &self.blocks {
            out += "\n";
            out += &match block {
                Block::Heading(text) => format!("## {}\n", markdown(text)),
                Block::Paragraph(text) => markdown(text) + "\n",
                Block::Table(table) => table.markdown(),
                Block::Folded { tables, .. } => {
                    survlab_core::joined(tables.iter().map(Table::markdown), "\n")
                }
                Block::Plot { file, plot } => format!("![{}]({file})\n", markdown(plot.title())),
            };
        }
        out
    }

    /// The page as HTML that has no scripts and needs no other file.
    pub fn html(&self) -> String {
        let (mut contents, mut body) = (String::new(), String::new());
        for (position, block) in self.blocks.iter().enumerate() {
            body += &match block {
                Block::Heading(text) => {
                    contents += &format!("<a href=\"#s{position}\">{}</a> ", xml(text));
                    format!("<h2 id=\"s{position}\">{}</h2>\n", xml(text))
                }
                Block::Paragraph(text) => format!("<p>{}</p>\n", xml(text)),
                Block::Table(table) => table.html(),
                Block::Folded { title, tables } => format!(
                    "<details>\n<summary>{}</summary>\n{}</details>\n",
                    xml(title),
                    String::from_iter(tables.iter().map(Table::html))
                ),
                Block::Plot { plot, .. } => format!("<figure>\n{}</figure>\n", plot.svg()),
            };
        }
        format!(
            include_str!("page.html"),
            title = xml(&self.title),
            style = include_str!("page.css"),
            contents = contents,
            body = body,
        )
    }
}

/// `text` wrapped to the terminal's usual width.
pub fn wrapped(text: &str) -> String {
    let (mut wrapped, mut column) = (String::new(), 0);
    for word in text.replace(char::is_control, " ").split_whitespace() {
        let length = word.chars().count();
        if column > 0 {
            let fits = column + 1 + length <= WIDTH;
            wrapped.push(if fits { ' ' } else { '\n' });
            column = if fits { column + 1 } else { 0 };
        }
        wrapped += word;
        column += length;
    }
    wrapped
}
