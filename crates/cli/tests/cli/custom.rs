//! Designs of the family `custom`, against answers by hand.

use survlab_core::stats;

use crate::harness::{Row, Scratch, repository, select};

const HEAD: &str = "[design]\nfamily = 'custom'\n";

/// Runs a study, and gives its summary.
pub fn summary(config: &str) -> Vec<Row> {
    let scratch = Scratch::with("study.toml", config);
    scratch.run(&["run", "study.toml"]);
    scratch.rows("results/study/summary.parquet")
}

/// The value of one measure, and its Monte Carlo error.
pub fn figure(summary: &[Row], cells: &[(&str, &str)]) -> [f64; 2] {
    let [row] = &select(summary, cells)[..] else {
        panic!("not one row has {cells:?}");
    };
    ["value", "mcse"].map(|name| row[name].parse().unwrap())
}

/// The columns of one sample, with NaN for a missing value.
pub fn sample(design: &str) -> impl Fn(&str) -> Vec<f64> + use<> {
    let method = "[methods.aft]\ntime = 1\nevent = 1\nterms = '1'";
    let scratch = Scratch::with("study.toml", format!("{design}\n{method}"));
    scratch.run(&[
        "replay",
        "study.toml",
        "--method=aft",
        "--rep=1",
        "--data=sample.parquet",
    ]);
    let rows = scratch.rows("sample.parquet");
    move |name| {
        rows.iter()
            .map(|row| row[name].parse().unwrap_or(f64::NAN))
            .collect()
    }
}

/// The truth of each estimand in the first replication.
fn truths(config: &str) -> impl Fn(&str) -> f64 + use<> {
    let scratch = Scratch::with("study.toml", config);
    scratch.run(&["run", "study.toml", "--reps=1"]);
    let rows = scratch.rows("results/study/replications.parquet");
    move |name| {
        select(&rows, &[("estimand", name)])[0]["truth"]
            .parse()
            .unwrap_or(f64::NAN)
    }
}

fn assert_unbiased(summary: &[Row], method: &str, estimand: &str) {
    let of = |measure| {
        figure(
            summary,
            &[
                ("method", method),
                ("estimand", estimand),
                ("measure", measure),
            ],
        )
    };
    // Four standard errors each.
    assert!(
        of("bias")[0].abs() < 4.0 * of("bias")[1],
        "{method} {estimand} {:?}",
        of("bias")
    );
    assert!(
        (of("coverage")[0] - 0.95).abs() < 0.044,
        "{method} {estimand} {:?}",
        of("coverage")
    );
}

#[test]
fn competing_risks_with_missing_values_are_calibrated_and_estimated_without_bias() {
    let summary = summary(&format!(
        "replications = 400\n{HEAD}n = 600\nhorizon = 4
        observed = ['time', 'cause', 'treatment', 'x_seen']
        [design.variables]
        x = 'normal(0, 1)'
        treatment = 'bernoulli(0.5)'
        t1 = {{ hazard = '0.15*sqrt(t)*exp(-0.5*treatment + x)' }}
        t2 = 'exponential(0.05)'
        time = 'pmin(t1, t2, exponential(rate), 10)'
        cause = '(time == t1) + 2*(time == t2)'
        x_seen = 'ifelse(bernoulli(plogis(-x - 1)), NA, x)'
        [design.calibrate]
        rate = {{ mean = 'cause == 0', target = 0.35 }}
        [design.truth]
        'log_hr:treatment' = -0.5
        'log_hr:treatment*x_seen' = 0
        incidence_difference = {{ mean = 't1 < pmin(t2, horizon)', set.treatment = 1, minus.treatment = 0 }}
        'rmtl:treated' = {{ mean = '(t1 < t2)*pmax(horizon - t1, 0)', set.treatment = 1 }}
        [methods]
        cox = {{ event = 'cause == 1', terms = ['treatment', 'x_seen', 'treatment*x_seen'] }}
        cumulative-incidence = {{}}"
    ));
    for (method, estimand) in [
        ("cox", "log_hr:treatment"),
        ("cox", "log_hr:treatment*x_seen"),
        ("cumulative-incidence", "incidence_difference"),
        ("cumulative-incidence", "rmtl:treated"),
    ] {
        assert_unbiased(&summary, method, estimand);
    }
}

#[test]
fn delayed_entry_keeps_n_subjects_and_only_the_method_that_allows_for_it_is_right() {
    let config = format!(
        "replications = 400\n{HEAD}n = 500\nhorizon = 1\nkeep = 'time > entry'
        truth.survival = {{ mean = 'time > horizon' }}
        variables = {{ entry = 'pmax(uniform(-1, 1), 0)', time = 'exponential(1)', event = 1 }}
        [methods]\nnaive.method = 'kaplan-meier'\nkaplan-meier.entry = 'entry'"
    );
    assert!((truths(&config)("survival") - libm::exp(-1.0)).abs() < 2e-4);
    let summary = summary(&config);
    assert_unbiased(&summary, "kaplan-meier", "survival");
    assert!(
        figure(
            &summary,
            &[
                ("method", "naive"),
                ("estimand", "survival"),
                ("measure", "bias")
            ]
        )[0] > 0.05
    );
    let column = sample(config.split("[methods]").next().unwrap());
    assert_eq!(
        column("time")
            .iter()
            .zip(column("entry"))
            .filter(|it| *it.0 > it.1)
            .count(),
        500
    );
}

#[test]
fn clusters_share_their_variables_and_large_ones_weigh_more_in_the_truth() {
    let design = format!(
        "{HEAD}n = 1000\nhorizon = 9\ncluster_size = '1 + 2*large'
        per_cluster = {{ large = 'bernoulli(0.5)', u = 'gamma(2, 2)' }}
        variables = {{ time = 1, event = 1 }}
        truth.survival = {{ mean = 'large' }}"
    );
    let column = sample(&design);
    let (cluster, u, large) = (column("cluster"), column("u"), column("large"));
    let rows = Vec::from_iter(0..1000);
    for members in rows
        .chunk_by(|&a, &b| cluster[a] == cluster[b])
        .rev()
        .skip(1)
    {
        assert_eq!(members.len() as f64, 1.0 + 2.0 * large[members[0]]);
        assert!(members.iter().all(|&row| u[row] == u[members[0]]));
    }
    assert!((truths(&format!("{design}\n[methods.kaplan-meier]"))("survival") - 0.75).abs() < 2e-4);
}

#[test]
fn visits_bracket_the_time_and_stop_with_follow_up() {
    let column = sample(&format!(
        "{HEAD}n = 4000\n[design.variables]\nonset = 'exponential(1)'
        regular = {{ visits = 'onset', gap = 0.1, until = 1 }}
        seen = {{ visits = 'onset', gap = 'uniform(0.2, 0.4)', until = 2, missed = 0.5 }}"
    ));
    let onset = column("onset");
    for (name, end) in [("regular", 1.0), ("seen", 2.0)] {
        let (left, right) = (
            column(&format!("{name}_left")),
            column(&format!("{name}_right")),
        );
        for row in 0..4000 {
            assert!(left[row] < onset[row] && onset[row] <= right[row] && left[row] <= end + 1e-9);
        }
    }
    for (row, right) in column("regular_right").into_iter().enumerate() {
        assert_eq!(right.is_finite(), onset[row] < 1.0);
        assert!(right.is_infinite() || (right - (10.0 * onset[row]).ceil() / 10.0).abs() < 1e-9);
    }
    let early = column("seen_right")
        .into_iter()
        .zip(&onset)
        .filter(|it| *it.1 < 0.2);
    let at_first = Vec::from_iter(early.map(|(right, _)| f64::from(right < 0.4)));
    // Four standard errors.
    assert!((stats::mean(&at_first) - 0.5).abs() < 0.075);
}

#[test]
fn parameters_are_calibrated_together_whatever_their_sign_and_size() {
    // S(300) = 0.7 and S(500) = 0.3 fix a Weibull's shape and rate; a share of 0.1 fixes log odds.
    let truth = truths(&format!(
        "{HEAD}n = 50\nhorizon = 300
        variables = {{ time.cumulative_hazard = 'rate*t^shape', event = 1, x = 'bernoulli(plogis(odds))' }}
        truth = {{ survival = 'shape', rmst = 'odds' }}
        [design.calibrate]
        rate = {{ mean = 'time > 300', target = 0.7 }}
        shape = {{ mean = 'time > 500', target = 0.3 }}
        odds = {{ mean = 'x', target = 0.1 }}\n[methods.kaplan-meier]"
    ));
    let shape = libm::log(libm::log(0.3) / libm::log(0.7)) / libm::log(5.0 / 3.0);
    assert!(
        (truth("survival") - shape).abs() < 0.005,
        "{}",
        truth("survival")
    );
    assert!((truth("rmst") + libm::log(9.0)).abs() < 0.002);
}

#[test]
fn truths_follow_their_weights_interventions_and_samples() {
    let design = format!(
        "{HEAD}n = 40\nhorizon = 0.01\n[design.variables]
        x = 'uniform(0, 1)'\ntreatment = 'bernoulli(x)'\ntime = '1 + x*treatment + normal(0, 0.1)'\nevent = 1
        [design.truth]
        rmst_difference = {{ mean = 'time', set.treatment = 1, minus.treatment = 0, weight = 'treatment' }}
        survival_difference = {{ mean = 'time', set.treatment = 1, minus.treatment = 0, per_sample = true }}
        'survival:control' = {{ per_sample = 'x' }}
        'survival:treated' = 'log(rmst_difference) + `survival:control`'"
    );
    let (truth, mean) = (
        truths(&format!("{design}\n[methods.kaplan-meier]")),
        stats::mean(&sample(&design)("x")),
    );
    assert!((truth("rmst_difference") - 2.0 / 3.0).abs() < 5e-4);
    assert!((truth("survival_difference") - mean).abs() < 1e-12);
    assert_eq!(
        truth("survival:treated"),
        libm::log(truth("rmst_difference")) + mean
    );
}

#[test]
fn a_marginal_hazard_ratio_can_be_a_target_and_a_truth() {
    // With a positive stable frailty of index ½, which is 1/(2Z²), the marginal log hazard ratio is
    // half the conditional one.
    let arms = "set.treatment = 1, minus.treatment = 0";
    let truth = truths(&format!(
        "{HEAD}n = 50\n[design.variables]\ntreatment = 'bernoulli(0.5)'\nevent = 1
        time = 'exponential(exp(b*treatment)/(2*normal(0, 1)^2))'
        [design.calibrate]\nb = {{ log_hr = 'time', {arms}, target = -0.4 }}
        [design.truth]\n'log_hr:treatment' = 'b'
        'log_hr:treatment:early' = {{ log_hr = 'pmin(time, 1)', event = 'time < 1', {arms} }}
        [methods]\ncox.terms = 'treatment'\nearly = {{ method = 'cox', terms = 'treatment', suffix = 'early' }}"
    ));
    assert!((truth("log_hr:treatment") + 0.8).abs() < 0.01);
    assert!((truth("log_hr:treatment:early") + 0.4).abs() < 0.005);
}

#[test]
fn a_scenario_amends_a_table_field_by_field_replaces_it_in_braces_and_may_add_a_helper() {
    let scratch = Scratch::with("study.toml", format!(
        "replications = 1\n{HEAD}n = 50\nhorizon = 0.01\ntruth.survival.mean = 'time < Inf'
        [design.variables]\ndeath = {{ hazard = [1, 2], until = 1 }}\ntime = 'death'
        [[scenarios]]\nname = 'amended'\nvariables.death.hazard = 'log(2)'
        [[scenarios]]\nname = 'replaced'\nvariables.death = {{ hazard = 'log(2)' }}
        [[scenarios]]\nname = 'helped'\nvariables.a = 2\nvariables.b = 'a*log(2)'\nvariables.death.hazard = 'b'
        [methods.kaplan-meier]\ntime = 'pmin(time, 9)'\nevent = 1"
    ));
    scratch.run(&["run", "study.toml"]);
    let rows = select(
        &scratch.rows("results/study/replications.parquet"),
        &[("estimand", "survival")],
    );
    let truths = Vec::from_iter(
        rows.iter()
            .map(|row| (row["truth"].parse::<f64>().unwrap() * 100.0).round()),
    );
    assert_eq!(truths, [50.0, 100.0, 75.0]);
}

#[test]
fn the_population_has_as_many_clusters_as_a_sample_and_a_sample_the_same_people_under_any_intervention()
 {
    let method = "horizon = 0.01\n[methods.kaplan-meier]\ntreatment = 0";
    let truth = truths(&format!(
        "{HEAD}n = 1000\ncluster_size = '10 + poisson(40)'\nvariables = {{ time = 1, event = 1 }}
        truth.survival.mean = 'cluster > 10'\n{method}"
    ));
    assert!((truth("survival") - 0.5).abs() < 0.01);
    let truth = truths(&format!(
        "{HEAD}n = 50\nkeep = 'x > arm'
        variables = {{ x = 'normal(0, 1)', arm = 'bernoulli(0.5)', time = 1, event = 1 }}
        truth.survival = {{ per_sample = 'x', set.arm = 1, minus.arm = 0 }}\n{method}"
    ));
    assert_eq!(truth("survival"), 0.0);
}

#[test]
fn a_method_that_always_fails_has_its_row() {
    let variables = "variables = { time = 'exponential(1)', event = 1 }";
    let summary = summary(&format!(
        "replications = 3\n{HEAD}n = 9\n{variables}\n[methods.cox]\nterms = 'event'"
    ));
    assert_eq!(summary[0]["n_failed"], "3");
}

#[test]
fn every_family_takes_stated_truths_calibration_and_a_hazard_for_a_covariate() {
    let shared = "n = 300\ncovariates = { x = 'uniform(-1, 1)', z.hazard = '2*rate*t' }
        calibrate.rate = { mean = 'z > 1', target = 0.5 }";
    for (design, method, estimand) in [
        (
            "family = 'trial'\nbaseline = 'exponential(1)'\ncensoring_time = 'exponential(z)'",
            "cox",
            "log_hr:x",
        ),
        (
            "family = 'itr'\ncontrast = 'x'\ncensoring_time.hazard = '0.1 + 0.1*treatment'",
            "q-learning",
            "x",
        ),
        (
            "family = 'ushape'\nindex = 'abs(x)'\ncensoring_time.hazard = 0.1",
            "mce",
            "critical_point",
        ),
        (
            "family = 'cure'\nincidence = 1\nlatency = 'x'\norigin = 0\ngap = 0.5\nfollow_up = 9",
            "sieve",
            "latency:x",
        ),
    ] {
        let truth = "{ mean = 'z*z + x', set.x = 2 }";
        let config = format!(
            "[design]\n{design}\n{shared}\ntruth.'{estimand}' = {truth}\n[methods.{method}]"
        );
        let truth = truths(&config)(estimand);
        assert!(
            (truth - 2.0 - std::f64::consts::LOG2_E).abs() < 0.003,
            "{design}: {truth}"
        );
    }
}

#[test]
fn a_mistake_in_a_design_is_refused_at_its_line() {
    let usual =
        "variables.time = 'exponential(1)'\nvariables.event = 1\nvariables.x = 'normal(0, 1)'";
    for (line, message) in [
        ("variables.a = 'x + 1'", "`x` is used before it is defined"),
        (
            "variables.a = { hazard = '0.2 - 0.02*t' }",
            "the hazard is negative",
        ),
        ("variables.a = { hazard = 'log(t - 1)' }", "undefined"),
        ("variables.a = { cumulative_hazard = 'exp(-t)' }", "falls"),
        ("variables.a = { hazzard = 't' }", "did you mean `hazard`?"),
        (
            "variables.a = { hazard = 't', gap = 1 }",
            "does not go with `gap`",
        ),
        (
            "variables.a = { hazard = 'weibull(1, 2)' }",
            "draws at random",
        ),
        ("variables.a = 'rgamma(1, 2)'", "write gamma(shape, rate)"),
        ("variables.a = 'sqrt(normal(0, 1))'", "undefined"),
        (
            "calibrate.p = { mean = 'time > p^2 + 1', target = 0.5 }",
            "cannot be reached",
        ),
        (
            "calibrate.p = { mean = 'event > p', target = 0.5 }",
            "jumps past the target",
        ),
        (
            "truth.a = { mean = 'time', set = { y = 1 } }",
            "there is no variable `y`",
        ),
        ("truth.a = { per_sample = 'tiem' }", "did you mean `time`?"),
        ("truth.a = 'time'", "unknown name `time`"),
        (
            "looks = { events = 51 }",
            "no more events than the 50 subjects",
        ),
        (
            "looks = { events = [10, 20], futility = 0 }",
            "needs a direction",
        ),
        ("observed = ['time', 'evnt']", "did you mean `event`?"),
        ("keep = 'row > 9'", "not kept"),
        ("looks.dates = 1", "write `entry = 0`"),
        (
            "variables.a = 'ifelse(bernoulli(0.2), NA, log(normal(0, 1)))'",
            "undefined",
        ),
        ("keep = 'x > 9'", "subjects meets this condition"),
        ("cluster_size = 1.5", "whole number"),
    ] {
        let config = format!("{HEAD}n = 50\n{line}\n{usual}\n[methods.cox]\nterms = 'x'");
        let refusal = Scratch::with("study.toml", config).refusal(&["check", "study.toml"]);
        assert!(
            refusal.contains(message) && refusal.contains("line 4,"),
            "{line}: {refusal}"
        );
    }
}

#[test]
fn methods_cannot_see_a_hidden_variable_or_the_future() {
    for (lines, message) in [
        ("observed = ['time', 'event']", "add it to `observed`"),
        ("looks.dates = 1", "would show what happens after a look"),
        (
            "looks.dates = 1\nobserved = ['time', 'event', 'entry']\n[methods.aft]\ntime = 'entry'\nterms = 'entry'",
            "would see the future",
        ),
        (
            "looks.dates = 1\ntruth.a.mean = 'event'",
            "before any look censors",
        ),
    ] {
        let variables = "variables = { time = 'exponential(1)', event = 1, entry = 'uniform(0, 1)', late = 'time > 1' }";
        let config = format!("{HEAD}n = 50\n{variables}\n{lines}\n[methods.cox]\nterms = 'late'");
        let refusal = Scratch::with("study.toml", config).refusal(&["check", "study.toml"]);
        assert!(refusal.contains(message), "{refusal}");
    }
}

#[test]
fn check_shows_rows_shares_and_truths_and_no_report_claims_a_censoring_it_cannot_see() {
    let variables =
        "variables = { y = 'exponential(1)', cause = 'categorical(3, 1)', arm = 'row > n/2' }";
    let method = "[methods.cox]\ntime = 'y'\nevent = 'cause == 1'\nterms = 'arm'";
    let truths = "truth = { 'log_hr:amr' = 0.125 }";
    let scratch = Scratch::with(
        "study.toml",
        format!("{HEAD}n = 5000\n{variables}\n{truths}\n{method}"),
    );
    let ended = scratch.run(&["check", "study.toml"]);
    for expected in ["row 6", "share with cause 2", "0: 50.0%; 1: 50.0%", "0.125"] {
        assert!(
            ended.stdout.contains(expected),
            "{expected}: {}",
            ended.stdout
        );
    }
    assert!(ended.stderr.contains("`log_hr:arm`?"), "{}", ended.stderr);

    let renamed = scratch.read("study.toml").replace("cause", "kind");
    let trial = "[design]\nfamily = 'trial'\nn = 50\nbaseline = 'exponential(1)'\ncensoring_time = 'uniform(0, 2)'\n[methods.cox]";
    for (config, formula, claim) in [
        (&*renamed, "categorical(3, 1)", "censoring"),
        (trial, "uniform(0, 2)", "| censoring  "),
    ] {
        let scratch = Scratch::with("study.toml", config);
        scratch.run(&["run", "study.toml", "--reps=2"]);
        let report = scratch.read("results/study/summary.md");
        assert!(
            report.contains(formula) && !report.contains(claim),
            "{report}"
        );
    }
}

#[test]
#[ignore = "needs R and Python"]
fn a_generator_is_seeded_once_for_all_methods_and_its_edits_and_parameters_count() {
    let r = "generate <- function(n, rate) data.frame(time = rexp(n, rate), x = c(NA, 2:n %% 2))";
    let python = "import random\ndef generate(n, rate):\n    \
        return {'time': [random.expovariate(rate) for _ in range(n)], 'x': [None] + [k % 2 for k in range(2, n + 1)]}";
    for (language, file, text) in [("r", "g.R", r), ("python", "g.py", python)] {
        let scratch = Scratch::with(file, text);
        scratch.write(
            "study.toml",
            format!(
                "replications = 3\n{HEAD}n = 30\nhorizon = 1e6\nparameters.rate = [1, 1000]
            generator = {{ language = '{language}', file = '{file}' }}
            observed = ['time', 'event', 'x']\nvariables.event = 1\ntruth.rmst.per_sample = 'time'
            [methods]\nkaplan-meier = {{}}\ncox = {{}}"
            ),
        );
        assert!(
            !scratch
                .run(&["check", "study.toml"])
                .stdout
                .contains("row 1")
        );
        assert!(
            scratch
                .run(&["check", "study.toml", "--generate"])
                .stdout
                .contains("NA: 3.3%")
        );
        let means = || {
            scratch.run(&["run", "study.toml"]);
            let rows = scratch.rows("results/study/replications.parquet");
            assert!(rows.iter().all(|row| row["status"] == "ok"));
            let number = |row: &Row, name: &str| row[name].parse::<f64>().unwrap();
            let means = select(&rows, &[("estimand", "rmst")]);
            assert!(
                means
                    .iter()
                    .all(|row| (number(row, "estimate") - number(row, "truth")).abs() < 1e-8)
            );
            Vec::from_iter(means.iter().map(|row| number(row, "estimate")))
        };
        let first = means();
        assert!(first[0] != first[1] && first[0] > 0.3 && first[3] < 0.003);
        scratch.write(
            file,
            text.replace("(n, rate), x", "(n, rate / 100), x")
                .replace("(rate)", "(rate / 100)"),
        );
        assert!(means()[0] > 30.0);
    }
}

#[test]
fn every_example_in_the_manual_can_be_drawn_from() {
    let page = std::fs::read_to_string(repository("docs/methods/custom.md")).unwrap();
    let examples = page
        .split("```toml\n")
        .skip(1)
        .map(|it| it.split("```").next().unwrap());
    let scratch = Scratch::with("gen.R", "");
    for example in examples {
        let mut config = match example.contains("family =") {
            true => example.to_owned(),
            false => format!("{HEAD}n = 300\n{}", example.replace("[design]\n", "")),
        };
        if !config.contains("[methods") {
            config += "[methods.r]\nfile = 'gen.R'";
        }
        scratch.write("study.toml", &config);
        // A busy machine may also report its progress.
        let printed = scratch.run(&["check", "study.toml"]).stderr;
        let is_progress = |line: &str| line.starts_with("setting up for ");
        assert!(printed.lines().all(is_progress), "{config}: {printed}");
    }
}
