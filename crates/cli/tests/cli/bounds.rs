//! Bounds from spending functions, and the protocol's table. The figures from rpact are those of
//! `getDesignGroupSequential`.

use survlab_core::normal;

use crate::custom::figure;
use crate::harness::{Row, Scratch, select};

/// A one-sided trial with no effect, which goes on with more keys of its design.
pub const TRIAL: &str =
    "alpha = 0.025\nalternative = 'benefit'\n[design]\nfamily = 'trial'\nn = 200
baseline = 'exponential(0.1)'\naccrual = 10\n";

/// Runs so many replications of a study, in a folder whose results are in `out`.
pub fn run(config: &str, replications: u32) -> Scratch {
    let scratch = Scratch::with("study.toml", config);
    let replications = format!("--reps={replications}");
    scratch.run(&["run", "study.toml", "--out=out", &replications]);
    scratch
}

/// One measure of a method at each look that has it.
pub fn by_look(looks: &[Row], method: &str, measure: &str) -> Vec<f64> {
    let rows = select(looks, &[("method", method), ("measure", measure)]);
    rows.iter()
        .map(|row| row["value"].parse().unwrap())
        .collect()
}

#[track_caller]
pub fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance;
    let are_near = found.len() == expected.len() && found.iter().zip(expected).all(is_near);
    assert!(are_near, "{found:?} is not {expected:?}");
}

fn looks_of(design: &str, replications: u32) -> Vec<Row> {
    run(&format!("{TRIAL}{design}"), replications).rows("out/looks.parquet")
}

#[test]
fn the_protocol_has_the_bounds_of_rpact_for_each_method_in_every_report() {
    let scratch = run(
        &format!(
            "{TRIAL}effect = '-0.5*treatment'
            looks = {{ events = [37, 79, 100], efficacy = 'obrien-fleming', futility = 'hwang-shih-decani', futility_gamma = 1 }}
            [methods]\nlog-rank = {{}}
            cox = {{ looks = {{ efficacy = 'pocock', alpha = 0.1, futility = 'NA' }} }}"
        ),
        200,
    );
    let looks = scratch.rows("out/looks.parquet");
    let of = |measure| by_look(&looks, "log-rank", measure);
    assert_near(&of("efficacy_z"), &[3.5044, 2.2702, 2.0227], 1e-4);
    assert_near(&of("futility_z"), &[0.5507, 1.6508], 1e-4);
    assert_near(
        &by_look(&looks, "cox", "efficacy_z"),
        &[1.6526, 1.5823, 1.6495],
        1e-4,
    );
    assert_eq!(by_look(&looks, "cox", "futility_z"), [0.0; 0]);
    assert_eq!(of("events"), [37.0, 79.0, 100.0]);
    assert_near(&of("cumulative_alpha")[2..], &[0.025], 1e-8);
    assert_near(&of("efficacy_p")[..1], &of("cumulative_alpha")[..1], 1e-8);

    // The trials that stop at the first look are those whose own test crosses its bound.
    let fits = scratch.rows("out/replications.parquet");
    let tests = select(
        &fits,
        &[("method", "log-rank"), ("estimand", "no_effect@1")],
    );
    let z = Vec::from_iter(
        tests
            .iter()
            .map(|row| -row["estimate"].parse::<f64>().unwrap()),
    );
    let futile = z.iter().filter(|&&z| z <= of("futility_z")[0]).count();
    assert!(futile > 0);
    assert_near(&of("stop_futility")[..1], &[futile as f64 / 200.0], 1e-12);
    let power = [
        ("method", "log-rank"),
        ("estimand", "no_effect"),
        ("measure", "power"),
    ];
    let power = figure(&scratch.rows("out/summary.parquet"), &power)[0];
    assert_near(&of("cumulative_power")[2..], &[power], 1e-12);

    let first = format!("{:.4}", of("efficacy_z")[0]);
    for report in [
        "summary.md",
        "summary.txt",
        "report.html",
        "tables/looks.tex",
    ] {
        assert!(
            scratch.read(&format!("out/{report}")).contains(&first),
            "{report}"
        );
    }
    assert!(
        scratch
            .read("out/summary.md")
            .contains("(plots/bounds.svg)")
    );
    assert!(scratch.read("out/plots/bounds.svg").contains("futility"));
    assert!(
        !scratch
            .read("out/tables/scenarios.csv")
            .contains("efficacy_z")
    );
}

#[test]
fn bounds_follow_the_level_and_the_sides_of_the_study() {
    let design = "looks = { events = [50, 100], efficacy = ['obrien-fleming', 'pocock'] }\n[methods.log-rank]";
    let scratch = run(&format!("{TRIAL}{design}"), 2);
    let bounds = || by_look(&scratch.rows("out/looks.parquet"), "log-rank", "efficacy_z");
    assert_near(&bounds(), &[2.9626, 1.9686, 2.1570, 2.2010], 1e-4);
    // The stored fits were decided at another level, so they cannot be reused.
    for (heading, expected) in [
        (
            "alpha = 0.1\nalternative = 'benefit'",
            [2.0536, 1.3165, 1.5381, 1.5161],
        ),
        ("alpha = 0.1", [2.5380, 1.6621, 1.8662, 1.8849]),
    ] {
        let trial = TRIAL.replace("alpha = 0.025\nalternative = 'benefit'", heading);
        scratch.write("study.toml", trial + design);
        scratch.run(&["run", "study.toml", "--out=out", "--reps=2"]);
        assert_near(&bounds(), &expected, 1e-4);
    }
}

#[test]
fn looks_at_dates_spend_by_each_samples_events_and_hold_the_level() {
    let trial = TRIAL.replace("0.025", "0.2");
    let design = "looks = { dates = [6, 10, 16], efficacy = 'pocock' }
        [methods]\nlog-rank = {}\nlate = { method = 'log-rank', gamma = 1 }";
    let scratch = run(&(trial + design), 3000);
    let (looks, summary) = (
        scratch.rows("out/looks.parquet"),
        scratch.rows("out/summary.parquet"),
    );
    for method in ["log-rank", "late"] {
        assert_near(
            &by_look(&looks, method, "cumulative_alpha")[2..],
            &[0.2],
            1e-8,
        );
        let cells = [
            ("method", method),
            ("estimand", "no_effect"),
            ("measure", "power"),
        ];
        let [level, error] = figure(&summary, &cells);
        assert_near(&[level], &[0.2], 4.0 * error);
    }
    // By integration, the design expects 29.76 events at date 6 and 130.62 at date 16. The
    // median sample has a whole number of events on one side of 29.76.
    let spent = |events: f64| 0.2 * libm::log1p((std::f64::consts::E - 1.0) * events / 130.62);
    let first = [
        ("method", "log-rank"),
        ("look", "1"),
        ("measure", "cumulative_alpha"),
    ];
    let [median, error] = figure(&looks, &first);
    let is_near = |events: f64| (median - spent(events)).abs() < 0.0005;
    assert!(error > 0.0 && (is_near(29.0) || is_near(30.0)), "{median}");
    // A test of late differences gains information later, so its looks are less correlated.
    let last = |method| by_look(&looks, method, "efficacy_z")[2];
    assert!(last("late") > last("log-rank") + 0.05);
}

#[test]
fn a_bound_does_not_depend_on_what_happens_after_its_look() {
    let bounds = |last: u32| {
        let design = format!(
            "looks = {{ dates = [6, 10, {last}], efficacy = 'pocock', planned_events = 130 }}\n[methods.maxcombo]"
        );
        by_look(&looks_of(&design, 1), "maxcombo", "efficacy_z")
    };
    let (soon, late) = (bounds(12), bounds(40));
    assert!(soon[..2] == late[..2] && soon[2] != late[2]);
}

#[test]
fn looks_that_coincide_or_have_no_answer_lose_no_alpha() {
    let z_of = |design: &str, method| by_look(&looks_of(design, 3), method, "efficacy_z");
    let single = -normal::quantile(0.025);
    // Follow-up ends at 12, so both looks see the same data.
    let same =
        "study_end = 12\nlooks = { dates = [13, 14], efficacy = 'pocock', planned_events = 900 }";
    assert_near(
        &z_of(&format!("{same}\n[methods.log-rank]"), "log-rank")[1..],
        &[single],
        1e-6,
    );
    // No one has been followed to the horizon at the first look.
    let early =
        "horizon = 8\nlooks = { dates = [6, 16], efficacy = 'pocock' }\n[methods.kaplan-meier]";
    assert_near(&z_of(early, "kaplan-meier"), &[single], 1e-6);

    // An interim look that already has the planned events is the final analysis.
    let overrun = "looks = { dates = [16, 20], efficacy = 'pocock', planned_events = 50 }\n[methods.log-rank]";
    let scratch = run(&format!("{TRIAL}{overrun}"), 3);
    assert_near(
        &by_look(&scratch.rows("out/looks.parquet"), "log-rank", "efficacy_z"),
        &[single],
        1e-6,
    );
    let duration = [("estimand", "duration"), ("measure", "mean")];
    assert_eq!(
        figure(&scratch.rows("out/summary.parquet"), &duration)[0],
        16.0
    );
}

#[test]
fn a_method_spends_by_its_own_events_at_its_own_looks() {
    let looks = looks_of(
        "covariates.marker = 'bernoulli(0.4)'\nlooks.events = [50, 100, 150]
        [methods]\nplain = { method = 'log-rank' }
        positive = { method = 'log-rank', where = 'marker', looks = { efficacy = 'pocock', planned_events = 80 } }
        early = { method = 'log-rank', looks = { efficacy = 'obrien-fleming', efficacy_at = [1, 2] } }
        timed = { method = 'log-rank', looks = { efficacy = 'hwang-shih-decani', efficacy_gamma = 0, spending_time = [0, 0.9, 1] } }",
        1,
    );
    assert_eq!(select(&looks, &[("method", "plain")]), []);
    let events = by_look(&looks, "positive", "events")[0];
    assert!((8.0..33.0).contains(&events));
    let spent = 0.025 * libm::log1p((std::f64::consts::E - 1.0) * events / 80.0);
    assert_near(
        &by_look(&looks, "positive", "cumulative_alpha")[..1],
        &[spent],
        1e-8,
    );
    assert_near(
        &by_look(&looks, "early", "efficacy_z"),
        &[2.9626, 1.9686],
        1e-4,
    );
    assert_near(
        &by_look(&looks, "timed", "cumulative_alpha"),
        &[0.0, 0.0225, 0.025],
        1e-8,
    );
}

#[test]
fn bounds_that_are_given_as_numbers_show_the_alpha_that_they_spend() {
    let design = "looks = { events = [25, 50, 100], efficacy = [inf, 2.96259, 1.96860], futility = [-inf, 0] }";
    let looks = looks_of(&format!("{design}\n[methods.log-rank]"), 2);
    assert_near(
        &by_look(&looks, "log-rank", "cumulative_alpha"),
        &[0.0, 0.001525, 0.025],
        1e-6,
    );
    assert_eq!(by_look(&looks, "log-rank", "futility_p"), [0.5]);
}

#[test]
fn mistakes_in_bounds_are_refused_with_a_remedy() {
    for (keys, expected) in [
        (
            "efficacy = 'obrien-flemming'",
            "did you mean `obrien-fleming`",
        ),
        (
            "efficacy = 'pocock', efficacy_gamma = 1",
            "no effect unless",
        ),
        (
            "efficacy = 'hwang-shih-decani', efficacy_gamma = inf",
            "from -40 to 40",
        ),
        ("efficacy = 'pocock', efficacy_at = [1, 3]", "from 1 to 2"),
        ("futility = 'pocock', futility_at = [2]", "from 1 to 1"),
        ("futility = 'pocock', beta = 0.9", "below 0.5"),
        ("futility = 0, beta = 0.2", "no effect unless"),
        (
            "efficacy = 'pocock', spending_time = [0.5]",
            "for each look",
        ),
        (
            "efficacy = 'pocock', planned_events = 0",
            "events of the last look",
        ),
    ] {
        let config = format!("{TRIAL}looks = {{ events = [50, 100], {keys} }}\n[methods.log-rank]");
        let message = Scratch::with("study.toml", config).refusal(&["check", "study.toml"]);
        assert!(
            message.contains(expected) && message.contains("study.toml:8:"),
            "{message}"
        );
    }
}

#[test]
fn a_method_cannot_have_bounds_in_a_study_with_no_looks() {
    let config = format!("{TRIAL}study_end = 20\n[methods.cox]\nlooks.efficacy = 'pocock'");
    let message = Scratch::with("study.toml", config).refusal(&["check", "study.toml"]);
    assert!(message.contains("give the times of the looks"), "{message}");
}

#[test]
#[ignore = "needs R"]
fn a_users_function_has_bounds_and_joins_a_family_of_hypotheses() {
    let scratch = Scratch::with(
        "own.R",
        "fit <- function(data) {
           test <- survival::survdiff(survival::Surv(time, event) ~ treatment, data[data$marker == 1, ])
           z <- (test$obs[2] - test$exp[2]) / sqrt(test$var[2, 2])
           list(estimate = c(no_effect = z), p_value = c(no_effect = pnorm(z)))
         }",
    );
    scratch.write(
        "study.toml",
        format!(
            "{TRIAL}covariates.marker = 'bernoulli(0.5)'\neffect = '-0.5*treatment'
            looks = {{ dates = [10, 20], efficacy = 'pocock' }}
            [methods]\nlog-rank = {{ where = 'marker' }}
            own = {{ method = 'r', file = 'own.R', p_values = 'one-sided', looks.count = 'event & marker' }}
            [hypotheses.twins]\nmethods = ['log-rank', 'own']\nprocedure = 'holm'"
        ),
    );
    scratch.run(&["run", "study.toml", "--out=out", "--reps=20"]);
    let looks = scratch.rows("out/looks.parquet");
    for measure in ["efficacy_z", "stop_efficacy"] {
        assert_eq!(
            by_look(&looks, "own", measure),
            by_look(&looks, "log-rank", measure)
        );
    }
    let summary = scratch.rows("out/summary.parquet");
    let [any, all] =
        ["any", "all"].map(|name| figure(&summary, &[("estimand", name), ("measure", "power")]));
    assert!(any == all && any[0] > 0.0);
}
