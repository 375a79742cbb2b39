//! Renders the reference as R's help pages.

use survlab_core::{distinct, joined};
use survlab_runner::catalogue::families;

use super::document::{Block, Section, wrapped};
use super::{Notation, pages};
use crate::bridge::Language;

const R: Notation = Notation::Package(Language::R);

/// The symbols of the help that LaTeX cannot set in R's manual, each with its spelling.
const SPELLINGS: &[(char, &str)] = &[
    ('α', "alpha"),
    ('β', "beta"),
    ('γ', "gamma"),
    ('η', "eta"),
    ('θ', "theta"),
    ('λ', "lambda"),
    ('ρ', "rho"),
    ('σ', "sigma"),
    ('τ', "tau"),
    ('χ', "chi"),
    ('−', "-"),
    ('–', "-"),
    ('·', "*"),
    ('²', "^2"),
    ('≤', "<="),
    ('≥', ">="),
    ('…', "..."),
    ('√', "sqrt"),
    ('≠', "!="),
    ('₊', "+"),
    ('₋', "-"),
    ('₀', "0"),
    ('₁', "1"),
    ('δ', "delta"),
    ('μ', "mu"),
    ('π', "pi"),
    ('Φ', "Phi"),
    ('∞', "Inf"),
];

pub fn designs() -> String {
    topic(
        &["survlab_designs", "survlab_formulas"],
        "The keys of a study and of each family of designs",
        "A study is a list of the keys in the first sections. Its \\code{design} is a list with a \
         \\code{family} and that family's keys. \\code{NAME} stands for a name of your choice. \
         \\link{survlab} has an example, and the last sections have the functions and \
         distributions of formulas.",
        &[pages::study(R), pages::designs(R), pages::formulas()],
    )
}

pub fn methods() -> String {
    let methods = families().iter().flat_map(|family| &family.methods);
    let names = methods.map(|method| method.name);
    topic(
        &distinct(["survlab_methods"].into_iter().chain(names)),
        "The built-in methods and their options",
        "In \\code{\\link{run_study}}, a method is its name, or a label with a list of options, as \
         in \\code{list(\"cox\", weibull = list(method = \"aft\", reference = \"cox\"))}. There \
         \\code{method} is the name, and \\code{reference} the label of the method that this one \
         is compared with. Several values of an option make a method of each. A function of your \
         own takes the options of the method \\code{r}, but for its file and its name.",
        &[pages::methods(R)],
    )
}

pub fn measures() -> String {
    topic(
        &["survlab_measures"],
        "The performance measures, and the columns of a study's results",
        "\\code{\\link{run_study}} and \\code{\\link{summarise_results}} compute these measures. \
         The data frames of a study have the columns of the Parquet files below.",
        &[pages::measures()],
    )
}

pub fn options() -> String {
    topic(
        &["survlab_options"],
        "The further arguments of studies and fits",
        "Each function takes these by name, in its \\code{\\dots}. A column is named in quotes. \
         An option of \\code{fit_method} that only some methods take has their names after it.",
        &[pages::arguments()],
    )
}

/// A help page with the sections of `pages`. `description` is Rd, and replaces their openings.
fn topic(aliases: &[&str], title: &str, description: &str, pages: &[Section]) -> String {
    let name = aliases[0];
    let aliases = joined(
        aliases.iter().map(|alias| format!("\\alias{{{alias}}}\n")),
        "",
    );
    let description = wrapped(description, [""; 2]);
    let sections = pages.iter().flat_map(|page| &page.subsections);
    let sections = joined(sections.map(|own| section("section", own)), "");
    format!(
        "% `just docs` writes this file from the program's declarations.\n\
         \\encoding{{UTF-8}}\n\\name{{{name}}}\n{aliases}\\title{{{title}}}\n\
         \\description{{\n{description}}}\n{sections}"
    )
}

fn section(command: &str, own: &Section) -> String {
    let blocks = own.blocks.iter().filter_map(block);
    let below = (own.subsections.iter()).map(|below| section("subsection", below));
    let body = joined(blocks.chain(below), "\n");
    format!("\\{command}{{{}}}{{\n{body}}}\n", markup(&own.title))
}

fn block(block: &Block) -> Option<String> {
    let item = |[name, help]: [String; 2]| {
        let item = format!("\\item{{{}}}{{{}}}", markup(&name), markup(&help));
        wrapped(&item, ["", "  "])
    };
    match block {
        Block::Index(_) | Block::Example(..) => None,
        Block::Paragraph(text) => Some(wrapped(&markup(&text.plain()), [""; 2])),
        Block::Entries(..) | Block::Table(..) => {
            let items = joined(block.items().into_iter().map(item), "");
            Some(format!("\\describe{{\n{items}}}\n"))
        }
    }
}

/// `text` in Rd and in R's terms, with code for what stands between backticks.
fn markup(text: &str) -> String {
    let text = Language::R.message(text);
    let escaped = text.chars().map(|character| {
        match SPELLINGS.iter().find(|(symbol, _)| *symbol == character) {
            Some((_, spelling)) => spelling.to_string(),
            None if "\\%{}".contains(character) => format!("\\{character}"),
            None if u8::try_from(character).is_ok() => character.to_string(),
            None => panic!("R's manual cannot set `{character}`; add it to `SPELLINGS`"),
        }
    });
    let escaped = String::from_iter(escaped);
    let pieces = escaped.split('`').enumerate();
    let marked = pieces.map(|(at, piece)| match at % 2 {
        0 => piece.to_owned(),
        // Within `\code`, a lone apostrophe would open a string, and `#` a comment.
        _ if piece.contains(['\'', '#']) => format!("\\verb{{{piece}}}"),
        _ => format!("\\code{{{piece}}}"),
    });
    marked.collect()
}
