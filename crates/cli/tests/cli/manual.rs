//! The manual's links lead somewhere, and what it says of study files and result files is true.

use std::fs;
use std::path::{Path, PathBuf};

use survlab_runner::columns;

use crate::harness::{Scratch, repository};

/// Where a comment, a message or a help page may name a page of the manual.
const SOURCES: [&str; 5] = ["bindings", "configs", "crates", "examples", "scripts"];
const SOURCE_KINDS: [&str; 8] = ["R", "Rd", "Rmd", "md", "py", "rs", "sh", "toml"];

/// The files below `folder` that have one of these `extensions`, but for hidden and built ones.
fn files(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_string_lossy();
        if name.starts_with('.') || name == "target" {
            continue;
        } else if path.is_dir() {
            found.extend(files(&path, extensions));
        } else if (path.extension()).is_some_and(|own| extensions.iter().any(|kind| own == *kind)) {
            found.push(path);
        }
    }
    found
}

/// The lines of a Markdown page that are outside its fenced code.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    let mut is_code = false;
    page.lines().filter(move |line| {
        let is_fence = line.trim_start().starts_with("```");
        is_code ^= is_fence;
        !is_code && !is_fence
    })
}

/// The relative targets of a page's links and images.
fn links(page: &str) -> Vec<&str> {
    let outside_code = prose(page).flat_map(|line| line.split('`').step_by(2));
    let targets = outside_code.flat_map(|text| text.split("](").skip(1));
    let targets = targets.filter_map(|rest| rest.split([')', ' ']).next());
    targets.filter(|target| !target.contains(':')).collect()
}

/// The anchors that GitHub gives to a page's headings. A repeated one gets a number.
fn anchors(page: &str) -> Vec<String> {
    let mut anchors: Vec<String> = Vec::new();
    for heading in prose(page).filter(|line| line.starts_with('#')) {
        let title = heading.trim_start_matches('#').trim().to_lowercase();
        let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
        let plain = String::from_iter(title.chars().filter(is_kept)).replace(' ', "-");
        let numbered = (1..).map(|number| format!("{plain}-{number}"));
        let mut candidates = [plain.clone()].into_iter().chain(numbered);
        anchors.extend(candidates.find(|anchor| !anchors.contains(anchor)));
    }
    anchors
}

/// Whether `target` leads to a file and to any heading that it names. With no path, that is `page`.
fn resolves(folder: &Path, page: &Path, target: &str) -> bool {
    let (path, anchor) = target.split_once('#').unwrap_or((target, ""));
    let path = match path {
        "" => page.to_owned(),
        _ => folder.join(path),
    };
    let has_anchor = |text: String| anchors(&text).iter().any(|own| own == anchor);
    path.exists() && (anchor.is_empty() || fs::read_to_string(path).is_ok_and(has_anchor))
}

/// The pages of the manual that `text` names by their paths in the repository.
fn mentions(text: &str) -> Vec<&str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"/.#-_".contains(c));
    let words = words.map(|word| word.trim_start_matches("../").trim_end_matches('.'));
    words.filter(|word| word.starts_with("docs/")).collect()
}

#[test]
fn every_relative_link_of_the_manual_leads_to_a_file_and_a_heading() {
    let mut pages = files(&repository("docs"), &["md"]);
    pages.extend(["README.md", "CHANGELOG.md"].map(repository));
    let (mut count, mut broken) = (0, Vec::new());
    for page in pages {
        for target in links(&fs::read_to_string(&page).unwrap()) {
            count += 1;
            if !resolves(page.parent().unwrap(), &page, target) {
                broken.push(format!("{}: {target}", page.display()));
            }
        }
    }
    assert!(count > 100, "only {count} links were found");
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
}

#[test]
fn every_page_that_a_source_file_or_a_study_file_names_exists() {
    let sources = SOURCES.map(|folder| files(&repository(folder), &SOURCE_KINDS));
    let (mut count, mut broken) = (0, Vec::new());
    for source in sources.concat() {
        for target in mentions(&String::from_utf8_lossy(&fs::read(&source).unwrap())) {
            count += 1;
            if !resolves(&repository(""), &source, target) {
                broken.push(format!("{}: {target}", source.display()));
            }
        }
    }
    assert!(count > 5, "only {count} names were found");
    assert!(broken.is_empty(), "missing pages:\n{}", broken.join("\n"));
}

#[test]
fn a_link_to_a_missing_file_or_heading_is_found_out() {
    let text = "# A `b`, c\n## D\n## D\n```\n# E [x](code.md)\n```\n`[x](span.md)` [y](https://a.b)
        [`1`](#a-b-c) [2](page.md#d-1) [3](#e) [4](gone.md) [5](page.md#d-2)";
    let scratch = Scratch::with("page.md", text);
    let is_sound = |target| resolves(&scratch.path(""), &scratch.path("page.md"), target);
    let verdicts = Vec::from_iter(links(text).into_iter().map(is_sound));
    assert_eq!(verdicts, [true, true, false, false, false]);
}

#[test]
fn the_parquet_files_have_the_columns_that_the_reference_describes() {
    let study = "replications = 20\n[design]\nfamily = 'trial'\nn = 80\nbaseline = 'exponential(1)'
        effect = 'log(0.4)*treatment'\nlooks = { events = ['d/2', 'd'], efficacy = 'pocock' }
        [solve]\nd = { measure = 'power', target = 0.6, between = [10, 70], tolerance = 0.3 }
        [methods.log-rank]";
    let scratch = Scratch::with("study.toml", study);
    scratch.run(&["run", "study.toml"]);
    let plan = survlab_runner::Folder::stored_plan(&scratch.path("results/study")).unwrap();
    for file in [
        columns::REPLICATIONS,
        columns::SUMMARY,
        columns::SCENARIOS,
        columns::SOLVED,
        columns::LOOKS,
    ] {
        let path = scratch.path("results/study").join(file.name);
        let table = survlab_io::DataTable::read(&path).unwrap();
        let mut written = Vec::from_iter(table.names().map(String::from));
        written.retain(|name| name != "scenario" && !plan.outline.factors.contains(name));
        let described = Vec::from_iter(file.columns.iter().map(|(name, _)| *name));
        assert_eq!(written, described, "{}", file.name);
    }
}

#[test]
fn the_examples_on_the_page_about_study_files_make_valid_studies() {
    let page = fs::read_to_string(repository("docs/config.md")).unwrap();
    let blocks = page.split("```toml").skip(1);
    let blocks = blocks.map(|rest| rest.split_once("```").unwrap().0);
    let (cohort, parts): (Vec<&str>, Vec<&str>) = blocks.partition(|own| own.contains("cohort"));
    let scratch = Scratch::with("trial.toml", parts.concat());
    let rows = (0..30).map(|row| format!("{row},{},{}\n", row % 7, ["II", "III"][row % 2]));
    scratch.write(
        "patients.csv",
        "age,marker,stage\n".to_owned() + &String::from_iter(rows),
    );
    scratch.write("cohort.toml", cohort.concat() + "[methods.q-learning]");
    for (study, count) in [
        ("trial.toml", "Scenarios: 6"),
        ("cohort.toml", "Scenarios: 1"),
    ] {
        let shown = scratch.run(&["check", study]).stdout;
        assert!(shown.contains(count), "{shown}");
    }
}
