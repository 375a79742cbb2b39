//! The report of a run, and the programs that open its files.

use std::process::Command;

use crate::harness::{Scratch, repository};

const HOSTILE: &str = r"=<script>a|b_c % & $x$ {β} [1] \\";

/// A small study with one quick method, and `report` as its `[report]` table.
pub fn study(title: &str, method: &str, sizes: &str, report: &str) -> String {
    format!(
        "title = '{title}'\nreplications = 20\n\
         [design]\nfamily = 'itr'\ncovariates = {{ x1 = 'uniform(-1, 1)' }}\nbaseline = 'x1'\n\
         contrast = 'x1'\nerror = 'normal(0, 1)'\nn = {sizes}\ncensoring = 0.5\n\
         [methods.'{method}']\nmethod = 'q-learning'\n\
         [report]\n{report}"
    )
}

/// Runs another program in `folder`, and gives what it printed.
fn output_of(program: &str, arguments: &[&str], scratch: &Scratch, folder: &str) -> String {
    let mut command = Command::new(program);
    let output = command
        .args(arguments)
        .current_dir(scratch.path(folder))
        .output()
        .unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{program}: {stdout}{stderr}");
    stdout.into_owned()
}

#[test]
fn case_1_is_laid_out_as_in_the_paper() {
    let scratch = Scratch::new();
    let config = repository("configs/case1.toml");
    let methods = "published-sup,published-ss";
    scratch.run(&[
        "run",
        config.to_str().unwrap(),
        "--reps",
        "2",
        "--methods",
        methods,
        "--out",
        "out",
    ]);
    let table = scratch.read("out/tables/performance.csv");
    assert!(
        table.starts_with("method,unlabelled,measure,\"censoring = 0.1, x1\""),
        "{table}"
    );
    assert!(table.contains("\"censoring = 0.4, PCD MCSE\""), "{table}");
    let labels = |line: &str| line.split(',').take(3).collect::<Vec<_>>().join(" ");
    let labels: Vec<String> = table.lines().skip(1).map(labels).collect();
    assert_eq!(labels.len(), 3 + 3 * 4, "{table}");
    assert_eq!(labels[0], "published-sup any Bias");
    assert_eq!(labels[14], "published-ss 5000 EFF");
}

#[test]
fn the_report_table_is_obeyed_and_its_mistakes_are_named() {
    let scratch = Scratch::new();
    let write = |report| scratch.write("study.toml", study("A study", "q", "[50, 60]", report));
    write("aim = 'To see.'\ncolumns = ['n']\nmeasures = ['SD']\nestimands = ['x1', 'intercpt']");
    let printed = scratch.run(&["run", "study.toml", "--out", "out"]).stdout;
    assert!(
        printed.contains("n = 50  n = 60") && !printed.contains("Bias"),
        "{printed}"
    );
    assert!(printed.contains("did you mean `intercept`?"), "{printed}");
    assert!(scratch.read("out/report.html").contains("To see."));

    for (report, expected) in [
        ("rows = ['metod']", "did you mean `method`?"),
        (
            "rows = ['n']\ncolumns = ['n']",
            "`n`, which is placed twice",
        ),
        ("measures = ['sd', 'SD']", "`sd`, which is listed twice"),
        ("plots = ['x1-covrage']", "did you mean `coverage`?"),
        (
            "plot_scenarios = ['size = 50']",
            "`size`, which is not a factor",
        ),
    ] {
        write(report);
        let message = scratch.refusal(&["check", "study.toml"]);
        assert!(
            message.contains(expected) && message.contains("study.toml:1"),
            "{message}"
        );
    }
}

/// The names of the SVG files in `out/plots`, sorted.
fn plots(scratch: &Scratch) -> Vec<String> {
    let files = std::fs::read_dir(scratch.path("out/plots")).unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let mut names = Vec::from_iter(names.filter_map(|own| Some(own.strip_suffix(".svg")?.into())));
    names.sort();
    names
}

#[test]
fn a_change_of_plots_refits_nothing_and_leaves_no_stale_file() {
    let scratch = Scratch::new();
    let run = |report| {
        scratch.write("study.toml", study("A study", "q", "[50, 60]", report));
        scratch.run(&["run", "study.toml", "--out", "out"]).stderr
    };
    run("plots = ['all']");
    assert!(plots(&scratch).len() > 10);
    scratch.write("out/plots/mine.svg", "mine");
    assert!(run("").contains("computed 0 fits"));
    assert_eq!(plots(&scratch), ["mine", "rule-pcd", "rule-regret"]);
    assert!(!scratch.path("out/plots/x1-bias.pdf").exists());
    let said = run("plots = ['x1-rmse']\nplot_scenarios = ['n = 60']\nlabels.q = \"\\u0378\"");
    assert_eq!(plots(&scratch), ["mine", "x1-rmse"]);
    assert!(!scratch.read("out/plots/x1-rmse.svg").contains("n = 50"));
    assert!(
        said.contains("U+0378") && said.contains("plots/x1-rmse.pdf"),
        "{said}"
    );
    run("plots = []");
    assert_eq!(plots(&scratch), ["mine"]);
}

#[test]
fn a_sequential_trial_shows_its_chances_of_stopping_and_no_unused_test_set() {
    let scratch = Scratch::new();
    let config = repository("configs/literature/simtrial.toml");
    let arguments = [
        "run",
        config.to_str().unwrap(),
        "--reps",
        "20",
        "--out",
        "out",
    ];
    let printed = scratch.run(&arguments).stdout;
    let row = printed.lines().find(|line| line.starts_with("efficacy@2"));
    assert!(row.unwrap().trim_end().ends_with('%'), "{printed}");
    assert_eq!(plots(&scratch), ["bounds", "stopping"]);
    assert!(!scratch.read("out/summary.md").contains("test\\_size"));
    assert!(!scratch.read("out/report.html").contains("test_size"));
}

#[test]
#[ignore = "needs pdflatex with booktabs and geometry"]
fn the_latex_compiles_whatever_the_labels() {
    let scratch = Scratch::new();
    scratch.write("study.toml", study(HOSTILE, HOSTILE, "[8, 60]", ""));
    scratch.run(&["run", "study.toml", "--out", "out"]);
    let arguments = ["-interaction=nonstopmode", "-halt-on-error", "all.tex"];
    let log = output_of("pdflatex", &arguments, &scratch, "out/tables");
    assert!(log.contains("Output written on all.pdf"), "{log}");
}

/// The number of rows and the sum of the estimates, as our own reader finds them.
fn run_and_total(scratch: &Scratch) -> [f64; 4] {
    scratch.write("study.toml", study("A study", "q", "[8, 60]", ""));
    scratch.run(&["run", "study.toml", "--out", "out"]);
    let total = |file: &str, column: &str| {
        let rows = scratch.rows(file);
        let sum: f64 = rows
            .iter()
            .filter_map(|row| row[column].parse::<f64>().ok())
            .sum();
        (rows.len() as f64, sum)
    };
    let (first, second) = (
        total("out/replications.parquet", "estimate"),
        total("out/summary.parquet", "value"),
    );
    [first.0, first.1, second.0, second.1]
}

fn assert_totals(printed: &str, expected: [f64; 4]) {
    let found: Vec<f64> = printed
        .split_whitespace()
        .map(|it| it.parse().unwrap())
        .collect();
    assert_eq!(found.len(), 4, "{printed}");
    for (found, expected) in found.iter().zip(expected) {
        assert!((found / expected - 1.0).abs() < 1e-10, "{printed}");
    }
}

#[test]
#[ignore = "needs python3 with pandas and pyarrow"]
fn pandas_reads_the_parquet_files() {
    let scratch = Scratch::new();
    let expected = run_and_total(&scratch);
    let script = "import pandas as pd\n\
                  r, s = map(pd.read_parquet, ['replications.parquet', 'summary.parquet'])\n\
                  assert (r.estimate.isna() == (r.status == 'failed')).all() and r.n.dtype == 'int64'\n\
                  print(len(r), r.estimate.sum(), len(s), s.value.sum())";
    assert_totals(
        &output_of("python3", &["-c", script], &scratch, "out"),
        expected,
    );
}

#[test]
#[ignore = "needs R with arrow; SURVLAB_PEERS_RSCRIPT names its Rscript if that is not the usual one"]
fn r_reads_the_parquet_files() {
    let scratch = Scratch::new();
    let expected = run_and_total(&scratch);
    let script = "r <- arrow::read_parquet('replications.parquet'); \
                  s <- arrow::read_parquet('summary.parquet'); \
                  stopifnot(is.na(r$estimate) == (r$status == 'failed'), is.integer(r$rep)); \
                  cat(format(c(nrow(r), sum(r$estimate, na.rm = TRUE), \
                  nrow(s), sum(s$value, na.rm = TRUE)), digits = 15))";
    let rscript = std::env::var("SURVLAB_PEERS_RSCRIPT").unwrap_or("Rscript".into());
    assert_totals(
        &output_of(&rscript, &["-e", script], &scratch, "out"),
        expected,
    );
}
