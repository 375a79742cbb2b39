//! The README and the guide, followed to the letter.
//!
//! A `sh` block holds commands, and a `text` block an excerpt of what the last command printed.
//! Any other block is a whole program, unless the prose before it names a file, as in
//! "Save this as `first.toml`".

use std::process::Command;

use toml_edit::DocumentMut;

use crate::harness::{Ended, Row, Scratch, repository, select};

/// The interpreter that survlab starts for a Python method by default.
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

/// Someone who follows one page, in a folder that has the repository's example tables.
struct Reader {
    page: String,
    scratch: Scratch,
    /// How each command so far has ended.
    commands: Vec<Ended>,
}

impl Reader {
    fn of(page: &str) -> Self {
        let scratch = Scratch::new();
        for table in ["examples/patients.csv", "examples/new_patients.csv"] {
            scratch.write(table, std::fs::read(repository(table)).unwrap());
        }
        Self {
            page: std::fs::read_to_string(repository(page)).unwrap(),
            scratch,
            commands: Vec::new(),
        }
    }

    /// The text under a heading, up to the next heading.
    fn section(&self, heading: &str) -> String {
        let (_, rest) = self.page.split_once(&format!("# {heading}\n")).unwrap();
        rest.split("\n## ").next().unwrap().to_owned()
    }

    /// Does all that a section says, and checks the output that it shows.
    fn follow(&mut self, heading: &str) {
        self.follow_with(heading, &[], || {});
    }

    /// Follows a section, adding `flags` to each `survlab run`, and calling `after` after each command.
    fn follow_with(&mut self, heading: &str, flags: &[&str], after: impl Fn()) {
        let section = self.section(heading);
        let pieces = Vec::from_iter(section.split("```"));
        assert!(pieces.len() > 1, "{heading} has nothing to follow");
        for [prose, block] in pieces.as_chunks().0 {
            match block.split_once('\n').unwrap() {
                ("sh", lines) => {
                    for line in lines.lines() {
                        self.run(line, flags);
                        after();
                    }
                }
                ("text", shown) => assert_shows(&self.last().stdout, shown),
                (language, code) => self.use_code(prose, language, code),
            }
        }
    }

    /// Runs a line that starts with `survlab`, with no shell.
    fn run(&mut self, line: &str, flags: &[&str]) {
        let words = shlex::split(line).unwrap();
        assert_eq!(words[0], "survlab");
        let mut arguments = Vec::from_iter(words[1..].iter().map(String::as_str));
        if arguments[0] == "run" {
            arguments.extend(flags);
        }
        self.commands.push(self.scratch.run(&arguments));
    }

    /// Puts `code` in the file that `prose` names, or else runs it as a program.
    fn use_code(&mut self, prose: &str, language: &str, code: &str) {
        let file_after = |words| prose.split_once(words)?.1.split('`').nth(1);
        let scratch = &self.scratch;
        if let Some(file) = file_after("Save this as") {
            scratch.write(file, code);
        } else if let Some(file) = file_after("Add this to") {
            scratch.write(file, format!("{}\n{code}", scratch.read(file)));
        } else if let Some(file) = file_after("Change this line in") {
            scratch.write(file, with_design(&scratch.read(file), &[code]));
        } else {
            scratch.write("program", code);
            let mut command = Command::new(match language {
                "r" => "Rscript",
                "python" => PYTHON,
                _ => panic!("the page does not say what to do with:\n{code}"),
            });
            command
                .arg("program")
                .current_dir(scratch.path(""))
                .env("SURVLAB", env!("CARGO_BIN_EXE_survlab"))
                .env("R_LIBS", scratch.path(""))
                .env("PYTHONPATH", repository("bindings/python"))
                .env("PYTHONDONTWRITEBYTECODE", "1");
            let ended = Ended::from(command.output().unwrap());
            assert_eq!(ended.code, Some(0), "{code}: {}", ended.stderr);
            self.commands.push(ended);
        }
    }

    fn last(&self) -> &Ended {
        self.commands.last().unwrap()
    }

    /// The pieces of code in each row of a section's table, without those of the first column.
    fn suggestions(&self, heading: &str) -> Vec<Vec<String>> {
        let section = self.section(heading);
        let rows = section.lines().filter_map(|line| line.strip_prefix("| "));
        let code = |row: &str| {
            let (_, cells) = row.split_once('|').unwrap();
            Vec::from_iter(cells.split('`').skip(1).step_by(2).map(str::to_owned))
        };
        let suggestions = Vec::from_iter(rows.skip(1).map(code));
        assert!(!suggestions.is_empty(), "{heading} has no table");
        suggestions
    }

    /// Runs `study` with each change of design that a section's table suggests; no fit may fail.
    fn try_designs(&self, heading: &str, study: &str) {
        for keys in self.suggestions(heading) {
            let scratch = Scratch::with("changed.toml", with_design(study, &keys));
            scratch.run(&["run", "changed.toml", "--reps=5"]);
            let summary = scratch.rows("results/changed/summary.parquet");
            let powers = select(&summary, &[("estimand", "no_effect"), ("measure", "power")]);
            assert!(!powers.is_empty(), "{keys:?}");
            assert!(powers.iter().all(|row| row["n_failed"] == "0"), "{keys:?}");
        }
    }

    /// The values of one method's measure in each scenario of a results folder.
    fn values(&self, folder: &str, method: &str, estimand: &str, measure: &str) -> Vec<f64> {
        let summary = self.scratch.rows(&format!("{folder}/summary.parquet"));
        let cells = [
            ("method", method),
            ("estimand", estimand),
            ("measure", measure),
        ];
        let value = |row: &Row| row["value"].parse::<f64>().unwrap();
        let values = Vec::from_iter(select(&summary, &cells).iter().map(value));
        assert!(!values.is_empty(), "{folder} has no {cells:?}");
        values
    }

    fn assert_written(&self, paths: &[&str]) {
        for path in paths {
            assert!(self.scratch.path(path).exists(), "{path}");
        }
    }
}

/// A study file with each `key = value` of `lines` set under `[design]`.
fn with_design(study: &str, lines: &[impl AsRef<str>]) -> String {
    let mut study: DocumentMut = study.parse().unwrap();
    for line in lines {
        let change: DocumentMut = line.as_ref().parse().unwrap();
        for (key, value) in change.iter() {
            study["design"][key] = value.clone();
        }
    }
    study.to_string()
}

/// Checks that the words of each line of `shown` stand together in a line of `printed`, in the same
/// order of lines. So a page may leave out rules, rows and outer columns, and spacing does not count.
#[track_caller]
fn assert_shows(printed: &str, shown: &str) {
    let words = |line: &str| {
        let line = line.replace('─', " ");
        format!(" {} ", Vec::from_iter(line.split_whitespace()).join(" "))
    };
    let mut printed_lines = printed.lines().map(words);
    for line in shown.lines().filter(|line| !line.is_empty()) {
        let wanted = words(line);
        let found = printed_lines.any(|printed| printed.contains(&wanted));
        assert!(
            found,
            "the page shows\n{line}\nbut survlab printed\n{printed}"
        );
    }
}

#[test]
#[should_panic(expected = "the page shows")]
fn a_page_that_shows_another_figure_is_caught() {
    assert_shows("cox  0.251  95.1%", "cox 0.25");
}

#[test]
fn the_readmes_study_prints_the_table_that_it_shows() {
    let mut reader = Reader::of("README.md");
    reader.follow("A first study");
    let report = reader.scratch.read("results/first/report.html");
    assert!(report.contains("<svg"));
}

#[test]
fn the_papers_tables_are_regenerated() {
    let mut reader = Reader::of("docs/guide/paper-tables.md");
    reader.follow("Table 1");
    reader.assert_written(&["results/case1/report.html", "results/case1/tables"]);
    // The comparison with the paper is made from the reference results.
    let reference = repository("results/reference/case1");
    for method in ["published-sup", "published-ss"] {
        let pcd = |folder| reader.values(folder, method, "rule", "pcd");
        assert_eq!(pcd("results/case1"), pcd(reference.to_str().unwrap()));
    }

    reader.follow_with("Table 2", &["--reps=3"], || {});
    assert!(reader.values("results/case4", "published-ss", "x4", "se")[0] > 0.0);
}

const COMPARE: &str = "docs/guide/compare-methods.md";

#[test]
fn built_in_methods_are_compared() {
    let mut reader = Reader::of(COMPARE);
    reader.follow("Compare methods");
    assert!(reader.commands[0].stdout.contains("log_hr:treatment"));
    reader.assert_written(&[
        "results/compare/tables",
        "results/compare/replications.parquet",
    ]);
    let report = reader.scratch.read("results/compare/report.html");
    assert!(report.contains("Paired differences"));
    reader.try_designs("Change the design", &reader.scratch.read("compare.toml"));
}

/// Adds a section's function to the comparison, where it must have the bias of a built-in method.
fn add_function(heading: &str, label: &str, built_in: &str) -> Reader {
    let mut reader = Reader::of(COMPARE);
    reader.follow("Compare methods");
    reader.follow(heading);
    let said = &reader.last().stderr;
    assert!(
        said.contains("computed 1000 fits and reused 2000"),
        "{said}"
    );
    let bias = |method| reader.values("results/compare", method, "log_hr:treatment", "bias");
    for (own, ours) in bias(label).into_iter().zip(bias(built_in)) {
        assert!((own - ours).abs() < 1e-5, "{own} against {ours}");
    }
    reader
}

#[test]
#[ignore = "needs R"]
fn an_r_function_is_compared_and_fitted_again_after_an_edit() {
    let mut reader = add_function("Add your R function", "mine", "cox");
    let sample = reader.scratch.read("sample.csv");
    assert!(sample.starts_with("time,event,treatment"));

    let edited = reader.scratch.read("mine.R") + "# An edit.\n";
    reader.scratch.write("mine.R", edited);
    reader.run("survlab run compare.toml --reps 10", &[]);
    let said = &reader.last().stderr;
    assert!(said.contains("computed 20 fits and reused 40"), "{said}");
}

#[test]
#[ignore = "needs Python with pandas"]
fn a_python_function_is_compared() {
    add_function("Add your Python function", "rates", "exponential");
}

#[test]
#[ignore = "needs R"]
fn a_treatment_rule_from_r_is_compared() {
    let mut reader = Reader::of(COMPARE);
    reader.follow("Compare treatment rules");
    for method in ["cox-rule", "dr-logistic"] {
        let pcds = reader.values("results/rules", method, "rule", "pcd");
        assert!(pcds.iter().all(|&pcd| pcd > 0.8), "{method}: {pcds:?}");
    }
}

#[test]
fn a_trial_is_designed() {
    let mut reader = Reader::of("docs/guide/design-a-trial.md");
    reader.follow("Design a trial");
    let fixed = reader.scratch.read("trial.toml");
    reader.try_designs("Change the trial", &fixed);

    let solved = |reader: &Reader| {
        reader
            .scratch
            .rows("results/trial/solved.parquet")
            .remove(0)
    };
    for heading in ["Solve for the number of events", "Add interim analyses"] {
        reader.follow(heading);
        let claim = format!("needs {} events", solved(&reader)["value"]);
        assert!(reader.section(heading).contains(&claim), "{claim}");
    }

    let duration = reader.values("results/trial", "log-rank", "duration", "mean")[0];
    let claim = format!("here {duration:.1} months");
    assert!(reader.page.contains(&claim), "{claim}");

    let at_a_date = ["parameters = { hr = 0.7 }", "looks = { dates = 36 }"];
    let solve = "[solve]\nn = { measure = 'power', target = 0.9, between = [200, 900] }";
    let study = with_design(&fixed, &at_a_date) + solve;
    reader.scratch.write("trial.toml", study);
    reader.run("survlab run trial.toml --reps 10", &[]);
    assert_eq!(solved(&reader)["status"], "solved");
}

const ANALYSE: &str = "docs/guide/analyse-patients.md";

#[test]
fn patients_are_analysed() {
    let mut reader = Reader::of(ANALYSE);
    reader.follow("Fit a Cox model");
    reader.assert_written(&["results/cox/fit.html", "results/cox/forest.svg"]);
    reader.follow("Learn whom to treat");
    let fit = reader.scratch.read("results/rule/fit.json");
    let fit: serde_json::Value = serde_json::from_str(&fit).unwrap();
    assert!(fit["p_no_heterogeneity"].as_f64().unwrap() < 0.001);

    reader.follow("Apply the rule to new patients");
    let advice = reader.scratch.rows("advice.csv");
    let arms = Vec::from_iter(advice.iter().map(|row| row["recommended"].as_str()));
    assert_eq!(arms, ["standard", "drug", "standard", "standard", "drug"]);
    for row in &advice {
        let gains = row["expected_gain"].parse::<f64>().unwrap() > 0.0;
        let agrees = gains == (row["recommended"] == "drug");
        assert_eq!(row["note"].contains("in doubt"), !agrees, "{row:?}");
    }
}

#[test]
fn every_suggested_option_of_an_analysis_works() {
    let mut reader = Reader::of(ANALYSE);
    let data = "examples/patients.csv --time months --event status=relapsed --treatment arm=drug";
    for suggestion in reader.suggestions("Use your own table") {
        let (flags, commands) = suggestion.split_last().unwrap();
        let covariates = if flags.contains("--covariates") {
            ""
        } else {
            "--covariates age,marker"
        };
        for command in ["fit cox", "fit itr"] {
            if commands.iter().all(|named| named == command) {
                let line = format!("survlab {command} {data} {covariates} {flags} --resamples 0");
                reader.run(&line, &[]);
            }
        }
    }
}

/// Checks that a program printed the first new patient's survival at 24 months, and the rule's index.
fn assert_predicts(program: &Ended) {
    for figure in ["0.59543", "-1.02042"] {
        assert!(program.stdout.contains(figure), "{}", program.stdout);
    }
}

#[test]
#[ignore = "needs R with generics, jsonlite and processx"]
fn patients_are_analysed_from_r() {
    let mut reader = Reader::of(ANALYSE);
    let mut install = Command::new("R");
    install.args(["CMD", "INSTALL", "--no-docs", "-l"]);
    install.args([reader.scratch.path(""), repository("bindings/r")]);
    let installed = Ended::from(install.output().unwrap());
    assert_eq!(installed.code, Some(0), "{}", installed.stderr);
    reader.follow("From R");
    assert_predicts(reader.last());
}

#[test]
#[ignore = "needs Python with pandas"]
fn patients_are_analysed_from_python() {
    let mut reader = Reader::of(ANALYSE);
    reader.follow("From Python");
    assert_predicts(reader.last());
}

const CLUSTER: &str = "docs/guide/cluster.md";

#[test]
fn a_study_is_run_in_shards_and_extended() {
    let mut reader = Reader::of(CLUSTER);
    reader.follow("Run on a cluster");
    reader.follow("With another scheduler");
    let sharded = reader.last().stdout.clone();
    reader.run("survlab run big.toml --out whole", &[]);
    assert_eq!(reader.last().stdout, sharded);

    reader.follow("Stop, resume and extend");
    let said = &reader.last().stderr;
    assert!(
        said.contains("computed 8000 fits and reused 40000"),
        "{said}"
    );
}

#[cfg(unix)]
#[test]
#[ignore = "needs the one-node SLURM of scripts/slurm-loopback.sh"]
fn a_study_is_submitted_to_slurm() {
    let _turn = crate::slurm::cluster();
    let mut reader = Reader::of(CLUSTER);
    reader.follow("Run on a cluster");
    reader.follow_with("With SLURM", &[], crate::slurm::wait_for_an_empty_queue);
    reader.assert_written(&["results/big/report.html", "results/big/slurm"]);
}
