//! The tutorial, followed to the letter.

use std::path::Path;
use std::process::Command;

use crate::harness::{Ended, Scratch, repository, select};

#[test]
#[ignore = "needs R"]
fn following_the_tutorial_compares_an_r_function_with_dr_logistic() {
    let page = std::fs::read_to_string(repository("docs/tutorial.md")).unwrap();
    let scratch = Scratch::new();
    let ours = Path::new(env!("CARGO_BIN_EXE_survlab")).parent().unwrap();
    let path = format!("{}:{}", ours.display(), std::env::var("PATH").unwrap());
    let pieces: Vec<&str> = page.split("```").collect();
    let mut steps = Vec::new();
    for [prose, block] in pieces.as_chunks().0 {
        let (language, code) = block.split_once('\n').unwrap();
        if language == "sh" {
            let mut shell = Command::new("sh");
            shell.args(["-ec", code]).current_dir(scratch.path(""));
            let ended = Ended::from(shell.env("PATH", &path).output().unwrap());
            assert_eq!(ended.code, Some(0), "{code}: {}", ended.stderr);
            steps.push(ended);
        } else {
            let (_, named) = prose.split_once("Save this as `").unwrap();
            scratch.write(named.split_once('`').unwrap().0, code);
        }
    }

    let [check, _, run, more, edited] = &steps[..] else {
        panic!("the tutorial has other steps");
    };
    assert!(check.stdout.contains("Rscript"));
    assert!(
        scratch
            .read("sample.csv")
            .starts_with("time,event,treatment,")
    );
    let (own, paired) = run.stdout.split_once("Paired differences").unwrap();
    let has_errors = |table: &str| table.contains(" (0.");
    assert!(own.contains("Performance") && !has_errors(own) && has_errors(paired));
    assert!(has_errors(&scratch.read("results/mine/summary.md")));
    assert!(more.stderr.contains("computed 800 fits and reused 1600"));
    assert!(edited.stderr.contains("computed 1200 fits and reused 1200"));

    assert!(scratch.read("results/mine/report.html").contains("<svg"));
    assert!(scratch.path("results/mine/tables").is_dir());
    assert!(scratch.path("results/mine/plots").is_dir());
    let summary = scratch.rows("results/mine/summary.parquet");
    for method in ["mine", "dr-logistic"] {
        let pcds = select(&summary, &[("method", method), ("measure", "pcd")]);
        assert_eq!(pcds.len(), 4);
        for row in pcds {
            assert_eq!(row["n_ok"], "300");
            assert!(row["value"].parse::<f64>().unwrap() > 0.7, "{row:?}");
        }
    }
    assert_eq!(
        select(&summary, &[("estimand", "age"), ("measure", "eff")]).len(),
        4
    );
}
