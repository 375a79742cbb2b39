//! R's help pages for the keys of designs, the options of methods and the arguments of fits.

use survlab_core::{distinct, joined};
use survlab_runner::catalogue::families;

use super::functions::FUNCTIONS;
use super::{formula_language, wrapped};
use crate::bridge::Language;
use crate::bridge::listing::{Entry, REQUIRED};

const WIDTH: usize = 100;
/// The symbols of the help that LaTeX cannot set in R's manual, each with its spelling.
const SPELLINGS: [(char, &str); 17] = [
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
];

/// A help page, which describes each key once.
struct HelpPage {
    text: String,
    /// The name and the description of each key so far, with the section that has it.
    described: Vec<([String; 2], String)>,
}

impl HelpPage {
    fn new(topic: &str, aliases: &[&str], title: &str, description: &str) -> Self {
        let aliases = [topic].into_iter().chain(aliases.iter().copied());
        let aliases = String::from_iter(aliases.map(|alias| format!("\\alias{{{alias}}}\n")));
        let text = format!(
            "% `just packages` writes this file from the program's declarations.\n\
             \\encoding{{UTF-8}}\n\\name{{{topic}}}\n{aliases}\\title{{{title}}}\n\
             \\description{{\n{}}}\n",
            wrapped(description, [""; 2], WIDTH)
        );
        Self {
            text,
            described: Vec::new(),
        }
    }

    /// Adds a section on `owner`. Those of its `items` that an earlier section has are only named.
    fn section(&mut self, owner: &str, about: &str, items: Vec<[String; 2]>) {
        let (mut list, mut repeated) = (String::new(), Vec::new());
        for item in items {
            if let Some((_, first)) = self.described.iter().find(|(own, _)| *own == item) {
                repeated.push((first.clone(), format!("`{}`", item[0])));
                continue;
            }
            let entry = format!("\\item{{\\code{{{}}}}}{{{}}}", item[0], markup(&item[1]));
            list += &wrapped(&entry, ["", "  "], WIDTH);
            self.described.push((item, owner.to_owned()));
        }
        let mut about = about.to_owned();
        for first in distinct(repeated.iter().map(|(first, _)| first)) {
            let names = repeated.iter().filter(|(own, _)| own == first);
            let names = joined(names.map(|(_, name)| name), ", ");
            about += &format!(" It takes {names} as {first} does.");
        }
        self.text += &format!("\\section{{{owner}}}{{\n");
        self.text += &wrapped(&markup(&about), [""; 2], WIDTH);
        if !list.is_empty() {
            self.text += &format!("\\describe{{\n{list}}}\n");
        }
        self.text += "}\n";
    }
}

pub fn designs() -> String {
    let mut page = HelpPage::new(
        "survlab_designs",
        &["survlab_formulas"],
        "The keys of a study and of each family of designs",
        "A study is a list of the keys in the first section. Its \\code{design} is a list with a \
         \\code{family} and that family's keys. \\code{looks.events} means the entry \
         \\code{events} of the list \\code{looks}, and \\code{NAME} stands for a name of your \
         choice. \\link{survlab} has an example, and the last section has the functions and \
         distributions of formulas.",
    );
    let study = items(&Entry::of_study(Language::R));
    page.section("The study", "These keys stand beside `design`.", study);
    for family in families() {
        let methods = family.methods.iter().map(|own| format!("`{}`", own.name));
        let about = Language::R.message(family.about);
        let about = format!("{about} Its methods are {}.", joined(methods, ", "));
        let keys = items(&Entry::of_keys(&family.keys, Language::R));
        page.section(&format!("Family {}", family.name), &about, keys);
    }
    let paragraph = |text: &String| wrapped(&markup(text), [""; 2], WIDTH);
    let formulas = joined(formula_language().iter().map(paragraph), "\n");
    format!("{}\\section{{Formulas}}{{\n{formulas}}}\n", page.text)
}

pub fn methods() -> String {
    let all = families().iter().flat_map(|family| {
        (family.methods.iter()).map(|own| ((own.name, own.about, &own.options), family.name))
    });
    let all = Vec::from_iter(all);
    let mut page = HelpPage::new(
        "survlab_methods",
        &distinct(all.iter().map(|((name, ..), _)| *name)),
        "The built-in methods and their options",
        "In \\code{\\link{run_study}}, a method is its name, or a label with a list of options, as \
         in \\code{list(\"cox\", weibull = list(method = \"aft\", reference = \"cox\"))}. There \
         \\code{method} is the name, and \\code{reference} the label of the method that this one \
         is compared with. Several values of an option make a method of each. A function of your \
         own takes the options of the method \\code{r}, but for its file and its name.",
    );
    for method in distinct(all.iter().map(|(method, _)| *method)) {
        let (name, about, options) = method;
        let owners = all.iter().filter(|(own, _)| *own == method);
        let owners = joined(owners.map(|(_, family)| family), ", ");
        let options = items(&Entry::of_keys(options, Language::R));
        let about = Language::R.message(about);
        page.section(&format!("{name} ({owners})"), &about, options);
    }
    page.text
}

pub fn options() -> String {
    let mut page = HelpPage::new(
        "survlab_options",
        &[],
        "The further arguments of studies and fits",
        "Each function takes these by name, in its \\code{\\dots}. A column is named in quotes. \
         An option of \\code{fit_method} that only some methods take has their names after it.",
    );
    for function in FUNCTIONS {
        let arguments = function.arguments().into_iter();
        let items = arguments.map(|own| [own.name.clone(), own.help(Language::R)]);
        let about = function.about.lines().next().unwrap_or_default();
        page.section(function.name, about, items.collect());
    }
    page.text
}

/// The name and the description of each entry.
fn items(entries: &[Entry]) -> Vec<[String; 2]> {
    let item = |entry: &Entry| {
        let mut text = entry.help.clone();
        if !entry.takes.is_empty() {
            text += &format!(" Takes {}.", entry.takes);
        }
        text += &match entry.default.as_str() {
            "" => String::new(),
            REQUIRED => " Required.".to_owned(),
            default => format!(" Default: {default}."),
        };
        [entry.key.clone(), text]
    };
    entries.iter().map(item).collect()
}

/// `text` in Rd, with code for what stands between backticks.
fn markup(text: &str) -> String {
    let escaped = text.chars().map(|character| {
        match SPELLINGS.iter().find(|(symbol, _)| *symbol == character) {
            Some((_, spelling)) => spelling.to_string(),
            None if "\\%{}".contains(character) => format!("\\{character}"),
            None => character.to_string(),
        }
    });
    let escaped = String::from_iter(escaped);
    let pieces = escaped.split('`').enumerate();
    let marked = pieces.map(|(at, piece)| match at % 2 {
        0 => piece.to_owned(),
        _ => format!("\\code{{{piece}}}"),
    });
    marked.collect()
}
