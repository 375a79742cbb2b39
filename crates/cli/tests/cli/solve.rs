//! `[solve]`: its answers, its store, and what it says when there is no answer.

use survlab_core::normal::{self, Z_95};

use crate::harness::{Row, Scratch, select};

const SOLVED: &str = "results/study/solved.parquet";

/// A two-arm trial under proportional hazards, with `looks` and the entry `solve`.
fn trial(looks: &str, solve: &str) -> String {
    format!(
        "replications = 50\nalpha = 0.025\nalternative = 'benefit'\n[design]\nfamily = 'trial'\nn = 300
        accrual = 12\nbaseline = 'exponential(0.05)'\neffect = 'log(0.6)*treatment'
        looks = {{ {looks} }}\n[solve]\n{solve}\n[methods.log-rank]\n"
    )
}

fn quick_trial() -> String {
    let solve = "d = { measure = 'power', target = 0.8, between = [30, 280], tolerance = 0.15 }";
    trial("events = 'd'", solve)
}

fn solved(config: &str) -> (Scratch, Vec<Row>) {
    let scratch = Scratch::with("study.toml", config);
    scratch.run(&["run", "study.toml"]);
    let rows = scratch.rows(SOLVED);
    (scratch, rows)
}

fn interval(row: &Row) -> [f64; 3] {
    ["lower", "value", "upper"].map(|name| row[name].parse().unwrap())
}

/// Insists that `answer` is within twice the interval's half-width, or 3.9 standard errors, and
/// `slack` more.
#[track_caller]
fn assert_near(row: &Row, answer: f64, slack: f64) {
    let [lower, value, upper] = interval(row);
    assert_eq!(row["status"], "solved");
    assert!(
        (value - answer).abs() <= upper - lower + slack,
        "{row:?} against {answer}"
    );
}

/// Schoenfeld's and Freedman's formulas for 90% power at a hazard ratio of 0.6. The gap between
/// them stands for their own error.
fn events_by_formula() -> [f64; 2] {
    let drift = Z_95 + normal::quantile(0.9);
    [2.0 / 0.510_825_623_766, 1.6 / 0.4].map(|scale: f64| (drift * scale).powi(2))
}

#[test]
fn events_under_proportional_hazards_are_those_of_the_formulas() {
    let solve = "d = { measure = 'power', target = 0.9, between = [50, 290], tolerance = 0.04 }";
    let (scratch, rows) = solved(&trial("events = 'd'", solve));
    let [schoenfeld, freedman] = events_by_formula();
    assert_near(&rows[0], schoenfeld, freedman - schoenfeld);
    let [lower, value, upper] = interval(&rows[0]);
    assert!(value.fract() == 0.0 && upper - lower <= 2.0 * 0.04 * value);

    let summary = scratch.rows("results/study/summary.parquet");
    assert!(summary.iter().all(|row| row["d"] == rows[0]["value"]));
    for page in ["summary.md", "report.html", "summary.txt"] {
        assert!(
            scratch
                .read(&format!("results/study/{page}"))
                .contains("Solved values")
        );
    }
    assert!(
        scratch
            .read("results/study/plots/solved.svg")
            .contains("Power against d")
    );
}

#[test]
#[ignore = "needs R with rpact and gsDesign"]
fn events_with_interim_looks_are_those_of_rpact_and_gsdesign() {
    let looks = "events = ['0.5*d', '0.75*d', 'd'], efficacy = 'obrien-fleming'";
    let solve = "d = { measure = 'power', target = 0.9, between = [50, 290], tolerance = 0.03 }";
    let (_, rows) = solved(&trial(looks, solve));
    let rpact = "design <- rpact::getDesignGroupSequential(typeOfDesign = 'asOF', beta = 0.1,
        informationRates = c(0.5, 0.75, 1))
        cat(rpact::getSampleSizeSurvival(design, hazardRatio = 0.6)$maxNumberOfEvents)";
    let gs_design = "cat(max(gsDesign::gsDesign(k = 3, test.type = 1, timing = c(0.5, 0.75),
        sfu = gsDesign::sfLDOF, n.fix = gsDesign::nEvents(hr = 0.6))$n.I))";
    let peers = std::env::var("SURVLAB_PEERS_RSCRIPT").expect("SURVLAB_PEERS_RSCRIPT");
    let [schoenfeld, freedman] = events_by_formula();
    for (rscript, code) in [("Rscript", rpact), (&peers, gs_design)] {
        let output = std::process::Command::new(rscript)
            .args(["-e", code])
            .output();
        let printed = String::from_utf8(output.unwrap().stdout).unwrap();
        println!("{printed} against {:?}", interval(&rows[0]));
        assert_near(
            &rows[0],
            printed.trim().parse().unwrap(),
            freedman - schoenfeld,
        );
    }
}

#[test]
fn the_size_for_a_standard_deviation_is_found_in_each_scenario_and_for_each_target() {
    // The Kaplan–Meier estimate without censoring is a binomial share.
    let (_, rows) = solved(
        "replications = 20\n[design]\nfamily = 'trial'\nallocation = 0\nhorizon = 1
        parameters = { s = [0.5, 0.8] }\nbaseline = 'exponential(-log(s))'\n[methods.kaplan-meier]
        [solve.n]\nmeasure = 'sd'\nestimand = 'survival'\ntarget = [0.05, 0.04]\nbetween = [20, 1000]
        tolerance = 0.1",
    );
    assert_eq!(rows.len(), 4);
    for row in &rows {
        let [share, sd] = ["s", "target"].map(|name| row[name].parse::<f64>().unwrap());
        assert_near(row, share * (1.0 - share) / (sd * sd), 0.0);
        assert!(row["parameter"] == "n" && !row.contains_key("n"));
    }
    assert_eq!(
        select(&rows, &[("scenario", &rows[0]["scenario"])]).len(),
        2
    );
}

#[test]
fn the_bound_for_a_level_is_the_normal_quantile() {
    let solve =
        "z = { measure = 'power', target = 0.1, between = [0.2, 3], absolute_tolerance = 0.06 }";
    let config = trial("events = 150, efficacy = 'z'", solve).replace("log(0.6)", "0");
    assert_near(&solved(&config).1[0], normal::quantile(0.9), 0.0);
}

#[test]
fn a_rerun_computes_nothing_and_no_way_of_running_changes_a_number() {
    let (scratch, rows) = solved(&quick_trial());
    assert!(
        scratch
            .run(&["run", "study.toml"])
            .stderr
            .contains("computed 0 fits")
    );
    assert!(
        scratch
            .run(&["status", "study.toml"])
            .stdout
            .contains("1 of 1 searches done")
    );
    std::fs::remove_file(scratch.path(SOLVED)).unwrap();
    scratch.run(&["tables", "results/study"]);
    assert_eq!(scratch.rows(SOLVED), rows);
    let replayed = scratch.run(&["replay", "study.toml", "--rep=3"]);
    assert!(replayed.stderr.contains("to the last bit"));

    let cells = std::fs::read_dir(scratch.path("results/study/chunks")).unwrap();
    cells
        .step_by(2)
        .for_each(|cell| std::fs::remove_dir_all(cell.unwrap().path()).unwrap());
    assert!(
        scratch
            .run(&["status", "study.toml"])
            .stdout
            .contains("incomplete")
    );
    let resumed = scratch.run(&["run", "study.toml", "--threads=1"]).stderr;
    assert!(
        !resumed.contains("computed 0 ") && !resumed.contains("reused 0 "),
        "{resumed}"
    );
    assert_eq!(scratch.rows(SOLVED), rows);

    let other = Scratch::with("study.toml", quick_trial() + "[methods.cox]");
    for shard in ["--shard=2/2", "--shard=1/2"] {
        other.run(&["run", "study.toml", shard, "--threads=3"]);
    }
    assert!(
        other
            .run(&["status", "study.toml"])
            .stdout
            .contains("2 of 2 searches done")
    );
    other.run(&["run", "study.toml"]);
    assert_eq!(other.rows(SOLVED)[0], rows[0]);
}

#[test]
fn a_target_that_is_out_of_reach_or_crossed_twice_gets_no_value() {
    let (scratch, rows) = solved(&quick_trial().replace("280]", "60]"));
    assert_eq!(
        [&rows[0]["status"], &rows[0]["value"]],
        ["out_of_reach", ""]
    );
    assert!(
        scratch
            .read("results/study/summary.md")
            .contains("is out of reach")
    );

    let solve = "b = { measure = 'power', target = 0.5, between = [-1, 1] }";
    let two_sided = trial("events = 100", solve).replace("alternative = 'benefit'", "");
    let (scratch, rows) = solved(&two_sided.replace("log(0.6)", "b"));
    assert_eq!(
        [&rows[0]["status"], &rows[0]["value"]],
        ["not_monotone", ""]
    );
    assert!(
        scratch
            .read("results/study/summary.md")
            .contains("more than once")
    );
}

#[test]
fn a_rule_s_sample_size_is_found() {
    let (scratch, rows) = solved(
        "replications = 400\n[design]\nfamily = 'itr'\ncovariates = { x = 'normal(0, 1)' }\ncontrast = 'x'
        [methods.q-learning]\n[solve]\nn = { measure = 'pcd', target = 0.93, between = [30, 400], tolerance = 0.3 }",
    );
    assert_eq!(rows[0]["status"], "solved");
    let summary = scratch.rows("results/study/summary.parquet");
    let pcd: f64 = select(&summary, &[("measure", "pcd")])[0]["value"]
        .parse()
        .unwrap();
    assert!((pcd - 0.93).abs() < 0.02, "{pcd}");
}

#[test]
fn mistakes_are_refused_with_their_place() {
    for (old, new, message) in [
        ("target = 0.8", "target = 80", "write 90% as 0.9"),
        (
            "[30, 280]",
            "[280, 30]",
            "the least value and then the greatest",
        ),
        ("[30, 280]", "[30, 400]", "300 subjects"),
        ("'power'", "'powr'", "did you mean `power`"),
        ("'power'", "'coverage'", "no method gives `coverage`"),
        (
            "'power'",
            "'power', estimand = 'no_efect'",
            "did you mean `no_effect`",
        ),
        (
            "events = 'd'",
            "events = 100",
            "no formula uses the parameter `d`",
        ),
        (
            "events = 'd'",
            "events = ['d/2', 'd']",
            "choose one with `estimand`",
        ),
        (
            "n = 300",
            "n = 300\nparameters.d = [50, 60]",
            "cannot vary too",
        ),
        ("[solve]", "[solve]\nn = {}", "takes one entry"),
    ] {
        let scratch = Scratch::with("study.toml", quick_trial().replace(old, new));
        let refusal = scratch.refusal(&["run", "study.toml"]);
        assert!(
            refusal.contains(message) && refusal.contains("line "),
            "{new}: {refusal}"
        );
    }
}
