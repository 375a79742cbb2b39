//! The operators, functions, constants and distributions of formulas.

use survlab_core::formula::{self, MOST_CHARACTERS, MOST_NESTING, Usage};
use survlab_core::joined;

use crate::reference::document::{Block, Section, code};

const EXAMPLE: &[&str] = &[
    "[design]",
    "family = \"custom\"",
    "n = 200",
    "observed = [\"age\", \"treatment\", \"time\", \"event\"]",
    "",
    "[design.variables]",
    "age = \"round(normal(60, 10))\"",
    "treatment = \"bernoulli(plogis((age - 60)/10))\"",
    "death = \"exponential(ifelse(age > 70, 0.2, 0.1)*0.7^treatment)\"",
    "time = \"pmin(death, 5)\"",
    "event = \"death <= 5\"",
];

pub fn formulas() -> Section {
    let syntax = Section::new("Formula syntax").paragraph(format!(
        "Formulas follow R's syntax and work row by row, with true as 1 and false as 0. Arguments \
         are given by position. Put a name that has spaces between backticks. Compare a factor with \
         its quoted levels by `==`, `!=` or `%in%`, as in `stage == 'III'`. A formula may have \
         {MOST_CHARACTERS} characters, and may nest {MOST_NESTING} deep."
    ));
    let operators = Section::new("Operators")
        .paragraph("Each row binds more tightly than the rows below it.")
        .with([table(&["Operator", "Meaning"], formula::operators())]);
    let functions =
        Section::new("Functions").with([table(&["Function", "Value"], formula::functions())]);
    let constants = Section::new("Constants")
        .with([table(&["Constant", "Value"], formula::constants())])
        .paragraph("A design's formulas may also use its parameters, its `n` and its `horizon`.");
    let draws = survlab_runner::catalogue::distributions();
    let distributions = Section::new("Distributions")
        .paragraph(
            "In a design's variables, covariates and errors, a distribution is a function, and each \
             call is a fresh draw for each subject. Its arguments may use earlier variables, so \
             `normal(0.6*x1, 0.8)` is correlated with `x1`. A missing argument gives a missing draw.",
        )
        .with([table(&["Distribution", "Meaning"], draws)]);
    Section::new("Formulas")
        .example("toml", EXAMPLE)
        .paragraph(
            "In a study file a formula stands in quotes. A number, `inf` and `-inf` need none.",
        )
        .containing([syntax, operators, functions, constants, distributions])
}

fn table(headings: &'static [&'static str], usages: Vec<Usage>) -> Block {
    let row = |usage: Usage| vec![joined(usage.forms.iter().map(code), " "), usage.help];
    Block::Table(headings, usages.into_iter().map(row).collect())
}
