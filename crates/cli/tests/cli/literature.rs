//! The public studies, against their stored results.

use crate::harness::{Row, Scratch, repository, rows};

#[test]
#[ignore = "needs R"]
fn each_public_study_runs_from_its_copy_with_the_estimands_and_truths_of_its_reference_results() {
    for study in rows(&repository("testdata/literature/studies.csv")) {
        let (scratch, name) = (Scratch::new(), &study["name"]);
        scratch.run(&["new", "mine", "--from", name]);
        scratch.run(&["run", "mine.toml", "--reps=2"]);
        let ours = scratch.rows("results/mine/summary.parquet");
        let stored = rows(&repository(&format!(
            "results/reference/literature/{name}/summary.parquet"
        )));
        let line = |row: &Row| {
            let truth = row["truth"].parse().map(|it: f64| format!("{it:.8}"));
            (
                ["scenario", "method", "estimand"].map(|it| row[it].clone()),
                truth.ok(),
            )
        };
        assert!(ours.iter().all(|row| row["n_ok"] == "2"), "{name}");
        let lines = |rows: &[Row]| std::collections::BTreeSet::from_iter(rows.iter().map(line));
        assert_eq!(lines(&ours), lines(&stored), "run `just literature`");
    }
}
