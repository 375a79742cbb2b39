//! A plot as PDF, for a paper that sets its own caption.

use std::sync::LazyLock;

use svg2pdf::usvg::{Options, Tree};
use svg2pdf::{ConversionOptions, PageOptions};

use super::Plot;
use super::draw::Medium;

/// The one font is part of the program, so a machine needs none, and all give the same file.
static OWN_FONT: LazyLock<Options<'static>> = LazyLock::new(|| options(false));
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

/// Indic and East Asian scripts, which the program's font lacks. Listing the machine's fonts takes
/// as long as several plots, so it is done only for these.
fn needs_another_font(character: char) -> bool {
    matches!(character, '\u{900}'..'\u{1d00}' | '\u{2e80}'..)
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

impl Plot {
    /// The plot as a one-page PDF with its fonts embedded, and without its title and caption.
    pub fn pdf(&self) -> Vec<u8> {
        let svg = self.draw(Medium::Paper);
        let fonts = match svg.contains(needs_another_font) {
            true => &ALL_FONTS,
            false => &OWN_FONT,
        };
        let tree = Tree::from_str(&svg, fonts).expect("a plot is valid SVG");
        let convert = |embed_text| {
            let options = ConversionOptions {
                embed_text,
                ..ConversionOptions::default()
            };
            svg2pdf::to_pdf(&tree, options, PageOptions { dpi: 96.0 })
        };
        // A system's font may be of a kind that cannot be embedded; its outlines always can.
        let pdf = convert(true).or_else(|_| convert(false));
        with_sorted_resources(&pdf.expect("a plot has only paths and text"))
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
