//! Runs built-in methods beside R functions, and compares them in every replication.

use crate::harness::{Scratch, repository, select};

/// A built-in method's settings, and the name and the arguments of the R function that it must equal.
pub type Case<'a> = (&'a str, &'a str, &'a str);

/// Checks each estimate, standard error and p-value that the functions in `file` give on `design`.
pub fn agree(design: &str, file: &str, cases: &[Case<'_>], tolerance: f64) {
    agree_with("Rscript", design, file, cases, tolerance);
}

/// As [`agree`], with the program `rscript` as R.
pub fn agree_with(rscript: &str, design: &str, file: &str, cases: &[Case<'_>], tolerance: f64) {
    let file = repository(&format!("crates/cli/tests/cli/{file}"));
    let mut config = format!("{design}\n[methods]\n");
    for (at, (ours, function, arguments)) in cases.iter().enumerate() {
        config += &format!("ours{at} = {{ {ours} }}\n");
        config += &format!(
            "r{at} = {{ method = 'r', command = {rscript:?}, file = {file:?}, function = '{function}', arguments = {{ {arguments} }} }}\n"
        );
    }
    let scratch = Scratch::with("study.toml", config);
    scratch.run(&["run", "study.toml"]);
    let (rows, mut gaps) = (
        scratch.rows("results/study/replications.parquet"),
        Vec::new(),
    );
    for (at, case) in cases.iter().enumerate() {
        let [ours, theirs] =
            ["ours", "r"].map(|side| select(&rows, &[("method", &format!("{side}{at}"))]));
        assert!(theirs.len() >= 2, "{case:?}");
        for row in theirs {
            assert_eq!(row["status"], "ok", "{case:?}: {}", row["message"]);
            let own = select(
                &ours,
                &[("rep", &row["rep"]), ("estimand", &row["estimand"])],
            );
            let own = own
                .first()
                .unwrap_or_else(|| panic!("{case:?} has no {}", row["estimand"]));
            for name in ["estimate", "se", "p_value"]
                .into_iter()
                .filter(|&name| !row[name].is_empty())
            {
                let [a, b] = [own, &row].map(|row| row[name].parse().unwrap_or(f64::NAN));
                if (a - b).is_nan() || (a - b).abs() > tolerance {
                    gaps.push(format!(
                        "{}, {} {name}: {a} against {b} {}",
                        case.0, row["estimand"], own["message"]
                    ));
                }
            }
        }
    }
    assert!(gaps.is_empty(), "{}", gaps.join("\n"));
}
