//! A plot as PDF, for a paper that sets its own caption.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use svg2pdf::usvg::{Group, Node, Options, Tree};
use svg2pdf::{ConversionOptions, PageOptions};

use super::Plot;

/// The one font is part of the program, so a machine needs none, and all give the same file.
static OWN_FONT: LazyLock<Options<'static>> = LazyLock::new(|| options(false));
/// Listing the machine's fonts takes as long as several plots, so it is done only for a plot with
/// a character that the program's font lacks.
static ALL_FONTS: LazyLock<Options<'static>> = LazyLock::new(|| options(true));

fn options(with_system_fonts: bool) -> Options<'static> {
    let mut options = Options::default();
    let fonts = options.fontdb_mut();
    fonts.load_font_data(dejavu::sans_condensed::regular().to_vec());
    if with_system_fonts {
        fonts.load_system_fonts();
    }
    // Last, since loading the system's fonts also takes its choice, which may not be installed.
    fonts.set_sans_serif_family("DejaVu Sans");
    options
}

/// The characters in `group` for which no font has a glyph.
fn missing_characters(group: &Group) -> BTreeSet<char> {
    let mut missing = BTreeSet::new();
    for node in group.children() {
        match node {
            Node::Group(inner) => missing.extend(missing_characters(inner)),
            Node::Text(text) => {
                let glyphs = (text.layouted().iter()).flat_map(|span| &span.positioned_glyphs);
                // Glyph 0 of every font is the box that stands for a missing character.
                let boxes = glyphs.filter(|glyph| glyph.id.0 == 0);
                missing.extend(boxes.flat_map(|glyph| glyph.text.chars()));
            }
            Node::Path(_) | Node::Image(_) => {}
        }
    }
    missing
}

/// svg2pdf lists a page's resources, a line each, in a hash map's order. Sorting them moves no
/// object, and makes the same plot the same bytes.
fn with_sorted_resources(pdf: &[u8]) -> Vec<u8> {
    let is_entry = |line: &[u8]| line.starts_with(b"      /") && line.ends_with(b" 0 R\n");
    let mut lines: Vec<&[u8]> = pdf.split_inclusive(|&byte| byte == b'\n').collect();
    for entries in lines.chunk_by_mut(|a, b| is_entry(a) && is_entry(b)) {
        entries.sort_unstable();
    }
    lines.concat()
}

/// A plot as a one-page PDF, with its fonts embedded.
#[derive(Clone, Debug)]
pub struct Pdf {
    /// The content of the file.
    pub bytes: Vec<u8>,
    /// The characters that are drawn as empty boxes, because no font has them.
    pub missing: BTreeSet<char>,
}

impl Pdf {
    /// Converts the result of [`Plot::paper_svg`]; `None` if the text is not SVG.
    pub fn of(svg: &str) -> Option<Self> {
        let mut tree = Tree::from_str(svg, &OWN_FONT).ok()?;
        if !missing_characters(tree.root()).is_empty() {
            tree = Tree::from_str(svg, &ALL_FONTS).ok()?;
        }
        let convert = |embed_text| {
            let options = ConversionOptions {
                embed_text,
                ..ConversionOptions::default()
            };
            svg2pdf::to_pdf(&tree, options, PageOptions { dpi: 96.0 })
        };
        // A system's font may be of a kind that cannot be embedded; its outlines always can.
        let pdf = convert(true).or_else(|_| convert(false)).ok()?;
        Some(Self {
            bytes: with_sorted_resources(&pdf),
            missing: missing_characters(tree.root()),
        })
    }
}

/// Warnings that name the characters which these PDFs cannot show, and the files. Files that lack
/// the same characters share a warning.
pub fn glyph_warnings<'a>(pdfs: impl IntoIterator<Item = (&'a str, &'a Pdf)>) -> Vec<String> {
    let mut files: BTreeMap<&BTreeSet<char>, Vec<&str>> = BTreeMap::new();
    for (file, pdf) in pdfs.into_iter().filter(|(_, pdf)| !pdf.missing.is_empty()) {
        files.entry(&pdf.missing).or_default().push(file);
    }
    let warning = |(missing, files): (&BTreeSet<char>, Vec<&str>)| {
        let named = |&character: &char| format!("{character} (U+{:04X})", u32::from(character));
        format!(
            "no installed font has {}, so there are empty boxes in {}; install a font that has \
             these characters, or change the label",
            survlab_core::joined(missing.iter().map(named), ", "),
            files.join(", ")
        )
    };
    files.into_iter().map(warning).collect()
}

impl Plot {
    /// The plot as a PDF for a paper, without its title and caption.
    pub fn to_pdf(&self) -> Pdf {
        Pdf::of(&self.paper_svg()).expect("a plot is valid SVG of paths and text")
    }

    /// The bytes of [`Plot::to_pdf`].
    pub fn pdf(&self) -> Vec<u8> {
        self.to_pdf().bytes
    }

    /// A `figure` float that shows the PDF `file`, under the plot's title and caption.
    pub(crate) fn latex(&self, file: &str) -> String {
        let stop = if self.title.ends_with(['.', '?', '!']) {
            ""
        } else {
            "."
        };
        let caption = crate::escape::latex(&format!("{}{stop} {}", self.title, self.caption));
        format!(
            "\\begin{{figure}}[htbp]\n\\centering\n\
             \\includegraphics[width=\\linewidth,height=0.8\\textheight,keepaspectratio]{{{file}}}\n\
             \\caption{{{caption}}}\\label{{fig:{file}}}\n\\end{{figure}}\n"
        )
    }
}
