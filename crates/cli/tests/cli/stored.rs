//! Results that a release stored. Every later release must open them, whole.
//!
//! Never regenerate a folder here: a new format gets a new one, beside the old.

use std::path::Path;

use crate::harness::{Row, Scratch, repository};
use crate::run::results;

/// A scratch folder with a copy of the stored study in `old`.
fn copy_of(name: &str) -> Scratch {
    let scratch = Scratch::new();
    copy_folder(&repository("testdata").join(name), &scratch.path("old"));
    scratch
}

fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (path, copy) = (entry.path(), to.join(entry.file_name()));
        if path.is_dir() {
            copy_folder(&path, &copy);
        } else {
            std::fs::copy(path, copy).unwrap();
        }
    }
}

/// The rows of `now` without the measures that have been added since `then`.
fn without_newer_measures(then: &[Row], mut now: Vec<Row>) -> Vec<Row> {
    now.retain(|row| {
        then.iter()
            .any(|old| old.get("measure") == row.get("measure"))
    });
    now
}

/// The stored study has shards that overlap, failed fits, and a Python method with a helper file.
#[test]
fn a_study_stored_in_format_2_gives_the_tables_that_it_gave_then() {
    let scratch = copy_of("format-2");
    let then = results(&scratch, "old");
    assert!(
        scratch
            .run(&["status", "old"])
            .stdout
            .contains("\ncomplete: ")
    );
    scratch.run(&["tables", "old"]);
    for (then, now) in then.iter().zip(results(&scratch, "old")) {
        let now = without_newer_measures(then, now);
        assert_eq!(then.len(), now.len());
        for (then, now) in then.iter().zip(now) {
            assert!(
                then.iter().all(|(name, cell)| now[name] == *cell),
                "{now:?}"
            );
        }
    }
}

#[test]
fn a_study_stored_in_format_1_gives_the_tables_that_it_gave_then() {
    let scratch = copy_of("format-1");
    let [replications, summary] = results(&scratch, "old");
    assert!(
        ["ok", "failed"]
            .iter()
            .all(|it| replications.iter().any(|row| row["status"] == *it))
    );

    assert!(
        scratch
            .run(&["status", "old"])
            .stdout
            .contains("\ncomplete: ")
    );
    for name in ["replications", "summary"] {
        std::fs::remove_file(scratch.path(&format!("old/{name}.parquet"))).unwrap();
    }
    scratch.run(&["tables", "old"]);
    let [same, figures] = results(&scratch, "old");
    assert_eq!(same, replications);
    let figures = without_newer_measures(&summary, figures);
    // Since then columns have been added, and only tests have a power.
    let (powers, figures): (Vec<_>, Vec<_>) =
        figures.iter().partition(|it| it["measure"] == "power");
    assert!(powers.iter().all(|row| row["estimand"].starts_with("no_")));
    let kept = Vec::from_iter(summary.iter().filter(|row| row["measure"] != "power"));
    assert_eq!(kept.len(), figures.len());
    for (then, now) in kept.into_iter().zip(figures) {
        assert!(
            then.iter().all(|(name, cell)| now[name] == *cell),
            "{now:?}"
        );
    }

    let newer = scratch
        .read("old/study.json")
        .replace("\"format_version\": 2", "\"format_version\": 99");
    scratch.write("old/study.json", newer);
    assert!(
        scratch
            .refusal(&["tables", "old"])
            .contains("upgrade survlab")
    );
}
