//! Writes the packages' files that repeat declarations: R's reference pages and Python's
//! signatures. `just packages` renews them, and this module's test fails until it has.

mod functions;
mod python;
mod rd;

use std::path::Path;

#[test]
fn the_generated_files_of_the_packages_are_up_to_date() {
    let files = [
        ("r/man/survlab_designs.Rd", rd::designs()),
        ("r/man/survlab_methods.Rd", rd::methods()),
        ("r/man/survlab_options.Rd", rd::options()),
        ("python/survlab/_api.py", python::module()),
    ];
    let bindings = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../bindings");
    for (name, text) in files {
        let path = bindings.join(name);
        if std::env::var_os("SURVLAB_PIN").is_some() {
            std::fs::write(&path, &text).unwrap();
        }
        let held = std::fs::read_to_string(&path).unwrap_or_default();
        assert!(
            held.lines().eq(text.lines()),
            "bindings/{name} is out of date; run `just packages`"
        );
    }
}

/// The paragraphs of the manual's section on formulas, whose functions and distributions have no
/// declared help. Each row of a table is a paragraph, and a link is its words.
fn formula_language() -> Vec<String> {
    let manual = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/config.md");
    let manual = std::fs::read_to_string(manual).unwrap().replace('\r', "");
    let (_, section) = manual.split_once("\n## Formulas\n").unwrap();
    let mut section = section.split("\n#").next().unwrap().to_owned();
    while let Some(middle) = section.find("](") {
        let end = middle + section[middle..].find(')').unwrap();
        section.replace_range(middle..=end, "");
        section.remove(section[..middle].rfind('[').unwrap());
    }
    let row = |line: &str| {
        line.trim_matches('|')
            .replace(" | ", ": ")
            .replace("\\|", "|")
    };
    let paragraphs = section
        .trim()
        .split("\n\n")
        .flat_map(|block| match block.starts_with('|') {
            true => block.lines().skip(2).map(row).collect(),
            false => vec![block.to_owned()],
        });
    paragraphs.collect()
}

/// `text` in lines of at most `width` characters. The first starts with `first`, and the others
/// with `rest`.
fn wrapped(text: &str, [first, rest]: [&str; 2], width: usize) -> String {
    let mut lines = vec![first.to_owned()];
    for (at, word) in text.split_whitespace().enumerate() {
        let line = lines.last_mut().unwrap();
        match at {
            0 => *line += word,
            _ if line.chars().count() + word.chars().count() < width => {
                *line += &format!(" {word}")
            }
            _ => lines.push(format!("{rest}{word}")),
        }
    }
    lines.join("\n") + "\n"
}
