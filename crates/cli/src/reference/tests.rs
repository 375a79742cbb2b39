//! The generated files are up to date, and the reference says nothing that the program refuses.

use std::path::Path;

use survlab_runner::{Overrides, Study};

use super::document::{Block, Section};
use super::{Notation, markdown, pages, python, rd};

fn manual() -> [(&'static str, Section); 6] {
    [
        ("study", pages::study(Notation::Toml)),
        ("designs", pages::designs(Notation::Toml)),
        ("methods", pages::methods(Notation::Toml)),
        ("formulas", pages::formulas()),
        ("commands", pages::commands()),
        ("measures", pages::measures()),
    ]
}

#[test]
fn the_generated_files_are_up_to_date() {
    let pages =
        manual().map(|(name, page)| (format!("docs/reference/{name}.md"), markdown::page(&page)));
    let packages = [
        ("r/man/survlab_designs.Rd", rd::designs()),
        ("r/man/survlab_methods.Rd", rd::methods()),
        ("r/man/survlab_measures.Rd", rd::measures()),
        ("r/man/survlab_options.Rd", rd::options()),
        ("python/survlab/_api.py", python::module()),
    ];
    let packages = packages.map(|(name, text)| (format!("bindings/{name}"), text));
    for (name, text) in pages.into_iter().chain(packages) {
        let path = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../..")
            .join(&name);
        if std::env::var_os("SURVLAB_PIN").is_some() {
            std::fs::write(&path, &text).unwrap();
        }
        let held = std::fs::read_to_string(&path).unwrap_or_default();
        assert!(
            held.lines().eq(text.lines()),
            "{name} is out of date; run `just docs`"
        );
    }
}

#[test]
fn every_example_in_toml_is_part_of_a_valid_study() {
    const PARTS: [(&str, &str); 2] = [
        (
            "[design]",
            "[design]\nfamily = 'trial'\nn = 100\nbaseline = 'exponential(1)'",
        ),
        ("[methods.", "[methods.cox]"),
    ];
    let mut checked = 0;
    for (_, page) in manual() {
        let outline = page.outline().into_iter();
        for block in outline.flat_map(|(_, section)| &section.blocks) {
            let Block::Example("toml", example) = block else {
                continue;
            };
            let lacking = PARTS.iter().filter(|(mark, _)| !example.contains(mark));
            let text = lacking.fold(example.clone(), |text, (_, part)| text + "\n" + part);
            let study = Study::parse(&text, Path::new("example.toml"), &Overrides::default());
            if let Err(error) = study.and_then(|study| study.plan()) {
                panic!("{error}");
            }
            checked += 1;
        }
    }
    assert!(checked >= 4);
}
