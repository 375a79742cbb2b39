//! Results that a release stored. Every later release must open them, whole.
//!
//! Never regenerate a folder here: a new format gets a new one, beside the old.

use std::process::Command;

use crate::harness::{Scratch, repository};
use crate::run::results;

#[test]
fn a_study_stored_in_format_1_gives_the_tables_that_it_gave_then() {
    let scratch = Scratch::new();
    let mut copy = Command::new("cp");
    copy.arg("-R")
        .arg(repository("testdata/format-1"))
        .arg(scratch.path("old"));
    assert!(copy.status().unwrap().success());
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
    assert_eq!(results(&scratch, "old"), [replications, summary]);

    let newer = scratch
        .read("old/study.json")
        .replace("\"format_version\": 1", "\"format_version\": 99");
    scratch.write("old/study.json", newer);
    assert!(
        scratch
            .refusal(&["tables", "old"])
            .contains("upgrade survlab")
    );
}
