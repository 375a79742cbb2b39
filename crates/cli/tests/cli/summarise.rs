//! `survlab summarise`.

use crate::harness::{Row, Scratch, external, rows, select};

/// Method `b` lacks replication 3, and `a` has no SE in replication 2.
const RESULTS: &str = "\
rep,n,model,b,se
1,50,a,1,1
2,50,a,3,
3,50,a,5,1
1,50,b,0,1
2,50,b,6,1
1,100,a,2,1
2,100,a,NA,1
1,100,b,1.5,1
2,100,b,2.5,1
";

const FLAGS: &str = "--estimate b --se se --truth 2 --method model --rep rep --by n --reference a";

fn arguments<'a>(file: &'a str, flags: &'a str, out: &'a str) -> Vec<&'a str> {
    ["summarise", file, "--out", out]
        .into_iter()
        .chain(flags.split(' '))
        .collect()
}

fn number(rows: &[Row], cells: &[(&str, &str)], column: &str) -> f64 {
    let found = select(rows, cells);
    assert_eq!(found.len(), 1, "{cells:?}");
    found[0][column].parse().unwrap()
}

#[test]
fn a_missing_se_keeps_its_estimate_and_a_missing_row_is_a_failure() {
    let scratch = Scratch::new();
    scratch.write("results.csv", RESULTS);
    let warnings = scratch.run(&arguments("results.csv", FLAGS, "out")).stderr;
    assert!(warnings.contains("`b` lacks 1 of its rows"), "{warnings}");
    let summary = scratch.rows("out/summary.parquet");
    let cell = |method, measure, column| {
        number(
            &summary,
            &[("n", "50"), ("method", method), ("measure", measure)],
            column,
        )
    };
    assert_eq!(
        (cell("a", "bias", "value"), cell("a", "bias", "n_used")),
        (1.0, 3.0)
    );
    assert_eq!(
        (
            cell("a", "coverage", "value"),
            cell("a", "coverage", "n_used")
        ),
        (0.5, 2.0)
    );
    // Squared errors of (4, 16) against (1, 1).
    assert_eq!(
        (cell("b", "eff", "value"), cell("b", "eff", "n_failed")),
        (-9.0, 1.0)
    );
}

#[test]
fn lost_fits_count_against_power_and_methods_are_compared_where_both_have_an_answer() {
    // `b` loses the replication in which `a` is furthest out.
    let results = "rep,n,model,b,se\n1,9,a,1,1\n2,9,a,3,1\n3,9,a,2,2\n4,9,a,10,1\n\
                   1,9,b,0,1\n2,9,b,5,1\n3,9,b,4,1\n4,9,b,NA,\n";
    let scratch = Scratch::with("results.csv", results);
    let printed = scratch.run(&arguments("results.csv", FLAGS, "out")).stdout;
    let summary = scratch.rows("out/summary.parquet");
    // Squared errors of (1, 1, 0, 64) and (4, 9, 4); rejections of (0, 1, 0, 1) and (0, 1, 1).
    for (method, measure, column, expected) in [
        ("a", "mse", "value", 16.5),
        ("a", "mse", "common_value", 2.0 / 3.0),
        ("a", "mse", "n_common", 3.0),
        ("b", "mse", "common_value", 17.0 / 3.0),
        ("b", "mse", "paired_difference", 5.0),
        ("b", "mse", "paired_mcse", (7.0f64 / 3.0).sqrt()),
        ("b", "sd", "paired_difference", 7f64.sqrt() - 1.0),
        ("b", "power", "value", 0.5),
        ("b", "power", "paired_difference", 0.0),
        ("b", "power", "n_paired", 4.0),
        ("b", "power_answered", "value", 2.0 / 3.0),
        ("b", "power_answered", "paired_difference", 1.0 / 3.0),
    ] {
        let found = number(
            &summary,
            &[("method", method), ("measure", measure)],
            column,
        );
        assert!(
            (found - expected).abs() < 1e-12,
            "{method} {measure} {column}: {found}"
        );
    }
    for text in [
        printed,
        scratch.read("out/summary.md"),
        scratch.read("out/report.html"),
    ] {
        for part in [
            "Power if answered",
            "On common replications",
            "Paired differences",
            "(1.5",
        ] {
            assert!(text.contains(part), "{part} in {text}");
        }
    }
    let flags = format!("{FLAGS} --plots paired,common");
    scratch.run(&arguments("results.csv", &flags, "out"));
    for file in [
        "tables/paired-differences-b.csv",
        "tables/on-common-replications-b.tex",
        "plots/b-mse-paired.svg",
        "plots/b-mse-common.svg",
    ] {
        assert!(scratch.path(&format!("out/{file}")).exists(), "{file}");
    }
}

#[test]
fn the_order_of_rows_and_the_way_of_saving_change_nothing() {
    let scratch = Scratch::new();
    scratch.write("plain/results.csv", RESULTS);
    let mut lines: Vec<&str> = RESULTS.lines().collect();
    lines[1..].reverse();
    lines[0] = "Rep,n,MODEL,b,SE";
    let saved = lines.join("\r\n").replace(',', ";").replace('.', ",");
    scratch.write("saved/results.csv", format!("\u{feff}{saved}\r\n;;;;\r\n"));
    scratch.run(&arguments("plain/results.csv", FLAGS, "first"));
    scratch.run(&arguments("saved/results.csv", FLAGS, "second"));
    assert_eq!(
        scratch.rows("first/summary.parquet"),
        scratch.rows("second/summary.parquet")
    );
    assert_eq!(
        scratch.read("first/report.html"),
        scratch.read("second/report.html")
    );
}

#[test]
fn mistakes_are_refused_with_their_place_and_nothing_is_written() {
    let scratch = Scratch::new();
    for (content, flags, expected) in [
        (
            RESULTS.into(),
            FLAGS.replace(" --by n", ""),
            "line 2 and line 7 have the same",
        ),
        (
            RESULTS.into(),
            FLAGS.replace(" --by n", ""),
            "they differ in `n`",
        ),
        (
            RESULTS.into(),
            FLAGS.replace("model", "modle"),
            "did you mean `model`?",
        ),
        (
            RESULTS.into(),
            FLAGS.replace("reference a", "reference c"),
            "no method `c`",
        ),
        (
            RESULTS.into(),
            FLAGS.replace("rep rep", "rep b"),
            "few replications in common",
        ),
        (
            RESULTS.into(),
            format!("{FLAGS} --rows size"),
            "--rows has `size`, which is not a factor",
        ),
        (
            RESULTS.into(),
            format!("{FLAGS} --measures bais"),
            "did you mean `bias`?",
        ),
        (
            RESULTS.into(),
            format!("{FLAGS} --p-value b"),
            "line 3, column `b`: `3` is not between",
        ),
        (
            RESULTS.replace("5,1", "5,-1"),
            FLAGS.into(),
            "line 4, column `se`: `-1` is negative",
        ),
        (
            RESULTS.replace("b,6", ",6"),
            FLAGS.to_owned(),
            "line 6, column `model`: the cell is empty",
        ),
    ] {
        scratch.write("results.csv", content);
        let message = scratch.refusal(&arguments("results.csv", &flags, "out"));
        assert!(message.contains(expected), "{message}");
        assert!(!scratch.path("out").exists());
    }
}

#[test]
fn only_an_earlier_summary_of_the_same_file_is_replaced() {
    let scratch = Scratch::new();
    scratch.write("results.csv", RESULTS);
    scratch.write("other.csv", RESULTS);
    scratch.write("mine/summary.md", "mine");
    assert!(
        scratch
            .refusal(&arguments("results.csv", FLAGS, "mine"))
            .contains("already holds")
    );
    scratch.run(&arguments("results.csv", FLAGS, "out"));
    assert!(
        scratch
            .refusal(&arguments("other.csv", FLAGS, "out"))
            .contains("another file")
    );

    scratch.write("out/plots/mine.svg", "mine");
    scratch.run(&arguments(
        "results.csv",
        &format!("{FLAGS} --plots sd"),
        "out",
    ));
    assert!(scratch.path("out/plots/b-sd.svg").exists());
    scratch.run(&arguments(
        "results.csv",
        &format!("{FLAGS} --measures bias"),
        "out",
    ));
    assert!(!scratch.path("out/plots/b-sd.svg").exists());
    assert_eq!(scratch.read("out/plots/mine.svg"), "mine");
}

#[test]
fn a_study_s_own_replications_give_its_own_figures() {
    let scratch = Scratch::new();
    scratch.write(
        "study.toml",
        crate::report::study("A study", "q", "[8, 60]", ""),
    );
    scratch.run(&["run", "study.toml", "--out", "run"]);
    let flags = "--estimate estimate --se se --lower ci_lower --upper ci_upper --p-value p_value \
                 --truth truth --method method --estimand estimand --rep rep --by n";
    scratch.run(&arguments("run/replications.parquet", flags, "again"));
    let again = scratch.rows("again/summary.parquet");
    let original = select(&scratch.rows("run/summary.parquet"), &[("estimand", "x1")]);
    assert!(original.iter().any(|row| row["n_failed"] != "0"));
    for row in &original {
        let cells = [
            "n",
            "method",
            "estimand",
            "measure",
            "value",
            "mcse",
            "n_flagged",
            "n_failed",
        ];
        let cells = cells.map(|name| (name, row[name].as_str()));
        assert_eq!(select(&again, &cells).len(), 1, "{row:?}");
    }
}

/// Compares with rsimsum's summary of `name`, and gives the number of figures compared.
fn compare_with_rsimsum(
    name: &str,
    content: &str,
    flags: &str,
    method: &str,
    reference: &str,
) -> usize {
    let scratch = Scratch::new();
    scratch.write("results.csv", content);
    let flags = format!("{flags} --se se --rep dataset --method {method} --reference {reference}");
    scratch.run(&arguments("results.csv", &flags, "out"));
    let ours = scratch.rows("out/summary.parquet");
    let mut compared = 0;
    let expected = external("SURVLAB_EXPECTED", &format!("{name}_rsimsum_summary.csv"));
    for row in rows(expected.as_ref()) {
        let answered = [("method", &*row[method]), ("measure", "power_answered")];
        let (measure, column, scale) = match row["stat"].as_str() {
            "nsim" => ("bias", "n_ok", 1.0),
            "thetamean" => ("mean", "value", 1.0),
            "bias" => ("bias", "value", 1.0),
            "rbias" => ("relative_bias", "value", 1.0),
            "empse" => ("sd", "value", 1.0),
            "mse" => ("mse", "value", 1.0),
            "relprec" if row[method] != reference => ("relative_precision", "value", 100.0),
            "modelse" => ("model_se", "value", 1.0),
            "relerror" => ("relative_se_error", "value", 100.0),
            "cover" => ("coverage", "value", 1.0),
            "becover" => ("bias_eliminated_coverage", "value", 1.0),
            // rsimsum's power is among the answers, which is ours only if none is missing.
            "power" if !select(&ours, &answered).is_empty() => ("power_answered", "value", 1.0),
            "power" => ("power", "value", 1.0),
            _ => continue,
        };
        let mut cells = vec![("method", row[method].as_str()), ("measure", measure)];
        cells.extend(
            ["n", "baseline"]
                .iter()
                .filter_map(|&it| Some((it, row.get(it)?.as_str()))),
        );
        for (column, theirs) in [(column, &row["est"]), ("mcse", &row["mcse"])] {
            if let Ok(theirs) = theirs.parse::<f64>() {
                let ours = scale * number(&ours, &cells, column);
                assert!(
                    (ours - theirs).abs() < 1e-10,
                    "{name} {cells:?} {column}: {ours}, {theirs}"
                );
                compared += 1;
            }
        }
    }
    compared
}

#[test]
#[ignore = "needs SURVLAB_DATA and SURVLAB_EXPECTED"]
fn figures_and_their_monte_carlo_errors_match_rsimsum() {
    let read = |name| std::fs::read_to_string(external("SURVLAB_DATA", name)).unwrap();
    let flags = "--estimate b --truth 0.5";
    assert_eq!(
        compare_with_rsimsum("MIsim", &read("MIsim.csv"), flags, "method", "CC"),
        64
    );

    // rsimsum drops an estimate whose SE is missing, and we keep it: drop those rows for it.
    let holes = read("MIsim_holes.csv");
    let holes: Vec<&str> = holes.lines().filter(|line| !line.ends_with(',')).collect();
    assert_eq!(
        compare_with_rsimsum("MIsim_holes", &holes.join("\n"), flags, "method", "CC"),
        64
    );

    let flags = "--estimate theta --truth -0.5 --by n,baseline";
    assert_eq!(
        compare_with_rsimsum("relhaz", &read("relhaz.csv"), flags, "model", "Cox"),
        256
    );
}
