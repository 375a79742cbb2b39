//! Recurrent events, against answers by hand.

use survlab_core::stats;

use crate::custom::{figure, summary};
use crate::harness::{Row, Scratch, select};

const HEAD: &str = "[design]\nfamily = 'custom'\n";
const COX: &str = "[methods.cox]\nterms = 'treatment'";

/// The columns of the first sample of a design that has a `treatment`.
fn sample(design: &str) -> impl Fn(&str) -> Vec<f64> + use<> {
    let scratch = Scratch::with("study.toml", format!("{HEAD}{design}\n{COX}"));
    scratch.run(&[
        "replay",
        "study.toml",
        "--method=cox",
        "--rep=1",
        "--data=sample.parquet",
    ]);
    let rows = scratch.rows("sample.parquet");
    move |name| {
        let cells = rows.iter().filter_map(|row| row.get(name));
        cells.map(|cell| cell.parse().unwrap_or(f64::NAN)).collect()
    }
}

/// Fails for one sample in 16,000 whose expectation is `expected`.
#[track_caller]
fn assert_mean(values: &[f64], expected: f64) {
    let (mean, se) = (
        stats::mean(values),
        stats::sd(values) / (values.len() as f64).sqrt(),
    );
    assert!(
        (mean - expected).abs() < 4.0 * se,
        "{mean} ± {se} is not {expected}"
    );
}

fn of_cox(summary: &[Row], method: &str, measure: &str) -> [f64; 2] {
    let cells = [
        ("method", method),
        ("estimand", "log_hr:treatment"),
        ("measure", measure),
    ];
    figure(summary, &cells)
}

const WITH_DEATH: &str = "[design.variables]\nentry = 'uniform(0, 2)'\ntreatment = 'bernoulli(0.5)'\n\
    frailty = 'gamma(2, 2)'\ndeath = 'exponential(0.25)'\nleaving = 'uniform(1, 5)'\n\
    visits = { hazard = 'frailty*0.5^treatment', repeats = true, until = 'leaving', terminal = 'death' }";

#[test]
fn a_subjects_rows_tile_their_follow_up_and_end_in_death_or_censoring() {
    let column = sample(&format!("n = 300\n{WITH_DEATH}"));
    let [id, start, stop, event, cause, count, death, leaving, visits] = [
        "id", "start", "stop", "event", "cause", "count", "death", "leaving", "visits",
    ]
    .map(&column);
    assert_eq!(id[id.len() - 1], 300.0);
    for row in 0..id.len() {
        let is_first = row == 0 || id[row - 1] != id[row];
        let expected = if is_first {
            [0.0; 2]
        } else {
            [stop[row - 1], count[row - 1] + 1.0]
        };
        assert_eq!([start[row], count[row]], expected);
        assert!(start[row] < stop[row]);
        if id.get(row + 1) == Some(&id[row]) {
            assert_eq!([event[row], cause[row]], [1.0; 2]);
        } else {
            let died = f64::from(death[row] < leaving[row]);
            let last = [death[row].min(leaving[row]), 0.0, 2.0 * died, visits[row]];
            assert_eq!([stop[row], event[row], cause[row], count[row]], last);
        }
    }
}

/// The sum over a subject's rows of events less the cumulative hazard is a martingale, whose
/// variance is the mean number of events.
#[test]
fn events_have_their_hazard_in_total_time_in_gap_time_and_by_the_count() {
    type Integral = fn(f64, f64, f64) -> f64;
    let hazards: [(&str, Integral); 5] = [
        ("hazard = 't'", |a, b, _| (b * b - a * a) / 2.0),
        ("cumulative_hazard = 't^2/2', from = 1", |a, b, _| {
            (b * b - a * a) / 2.0
        }),
        ("hazard = '0.5/sqrt(t - start)'", |a, b, _| (b - a).sqrt()),
        ("cumulative_hazard = '(t - start)^2'", |a, b, _| {
            (b - a) * (b - a)
        }),
        ("hazard = 't*(1 + count)/4'", |a, b, k| {
            (b * b - a * a) * (1.0 + k) / 8.0
        }),
    ];
    for (hazard, integral) in hazards {
        let column = sample(&format!(
            "n = 2000\n[design.variables]\ntreatment = 'bernoulli(0.5)'\nend = 'uniform(2, 3)'\n\
             falls = {{ {hazard}, repeats = true, until = 'end' }}"
        ));
        let [id, start, stop, event, count] =
            ["id", "start", "stop", "event", "count"].map(&column);
        let (mut residuals, mut excess) = (vec![0.0; 2000], vec![0.0; 2000]);
        for row in 0..id.len() {
            residuals[id[row] as usize - 1] +=
                event[row] - integral(start[row], stop[row], count[row]);
            excess[id[row] as usize - 1] -= event[row];
        }
        (excess.iter_mut().zip(&residuals))
            .for_each(|(excess, residual)| *excess += residual * residual);
        assert_mean(&residuals, 0.0);
        assert_mean(&excess, 0.0);
        assert!(column("cause").is_empty());
    }
}

#[test]
fn a_formula_that_uses_the_count_sees_that_of_the_rows() {
    let column = sample(&format!(
        "n = 100\nkeep = 'visits > 0'\n{WITH_DEATH}\ntwice = '2*visits'"
    ));
    let doubled = Vec::from_iter(column("visits").iter().map(|count| 2.0 * count));
    assert_eq!(column("twice"), doubled);
    assert!(!doubled.contains(&0.0));
}

#[test]
fn a_truth_counts_events_by_a_time_with_death_and_without_censoring() {
    let rows = summary(&format!(
        "replications = 1\n{HEAD}n = 100\n{WITH_DEATH}\n[design.truth]\n\
         'log_hr:treatment' = {{ mean = 'visits', by = 3, set.treatment = 0, minus.treatment = 1 }}\n{COX}"
    ));
    let truth: f64 = select(&rows, &[("estimand", "log_hr:treatment")])[0]["truth"]
        .parse()
        .unwrap();
    let time_alive = (1.0 - libm::exp(-0.75)) / 0.25;
    assert!((truth - 0.5 * time_alive).abs() < 0.004, "{truth}");
}

#[test]
fn cox_takes_the_rows_by_default_and_only_its_robust_intervals_allow_for_a_frailty() {
    let rows = summary(&format!(
        "replications = 300\n{HEAD}n = 200\nobserved = ['treatment', 'visits']\n\
         truth = {{ 'log_hr:treatment' = 'log(0.5)' }}\n{}\n[methods.cox]\n\
         [methods.naive]\nmethod = 'cox'\nrobust = false\n\
         [methods.spelt]\nmethod = 'cox'\nterms = 'treatment'\nentry = 'start'\ntime = 'stop'\nid = 'id'\n\
         [methods.gap]\nmethod = 'cox'\ntime = 'stop - start'\n\
         [methods.gap-spelt]\nmethod = 'cox'\ntime = 'stop - start'\nentry = 0",
        WITH_DEATH.replace("gamma(2, 2)", "gamma(1, 1)")
    ));
    let estimands = survlab_core::distinct(rows.iter().map(|row| row["estimand"].as_str()));
    assert_eq!(estimands.len(), 2, "{estimands:?}");
    let [bias, error] = of_cox(&rows, "cox", "bias");
    assert!(bias.abs() < 4.0 * error);
    assert!((of_cox(&rows, "cox", "coverage")[0] - 0.95).abs() < 0.05);
    assert!(of_cox(&rows, "naive", "coverage")[0] < 0.88);
    for (usual, spelt) in [("cox", "spelt"), ("gap", "gap-spelt")] {
        assert_eq!(of_cox(&rows, usual, "se"), of_cox(&rows, spelt, "se"));
    }
}

/// The treatment halves the rate and doubles the hazard of death. Mean counts are proportional if
/// the treated arm's rate also grows as its survival falls behind.
#[test]
fn fine_gray_estimates_the_ratio_of_mean_counts_where_death_ends_them() {
    let variables = WITH_DEATH
        .replace("exponential(0.25)", "exponential(0.25*2^treatment)")
        .replace("0.5^treatment", "0.5^treatment*exp(0.25*t*treatment)");
    let rows = summary(&format!(
        "replications = 200\n{HEAD}n = 300\nobserved = ['treatment']\n\
         truth = {{ 'log_shr:treatment' = 'log(0.5)' }}\n{variables}\n[methods.fine-gray]"
    ));
    let of = |measure| {
        figure(
            &rows,
            &[("estimand", "log_shr:treatment"), ("measure", measure)],
        )
    };
    assert!(
        of("bias")[0].abs() < 4.0 * of("bias")[1],
        "{:?}",
        of("bias")
    );
    assert!(
        (of("coverage")[0] - 0.95).abs() < 0.06,
        "{:?}",
        of("coverage")
    );
}

#[test]
fn a_look_shows_the_whole_study_as_it_stood_at_its_date() {
    let whole = sample(&format!("n = 100\n{WITH_DEATH}"));
    let [entry, start, stop, cause] = ["entry", "start", "stop", "cause"].map(&whole);
    let date = |row: usize| entry[row] + stop[row];
    let mut dates = Vec::from_iter((0..stop.len()).filter(|&row| cause[row] == 1.0).map(date));
    dates.sort_by(f64::total_cmp);
    for events in [20, 110] {
        let cut = sample(&format!("n = 100\nlooks.events = {events}\n{WITH_DEATH}"));
        let look = dates[events - 1];
        let begun = (0..stop.len()).filter(|&row| entry[row] + start[row] < look);
        let expected = begun.map(|row| match date(row) > look {
            true => (look - entry[row], 0.0),
            false => (stop[row], cause[row]),
        });
        assert!(expected.eq(cut("stop").into_iter().zip(cut("cause"))));
        assert_eq!(cut("event").iter().sum::<f64>(), events as f64);
        for (name, is_seen) in [
            ("frailty", true),
            ("death", false),
            ("leaving", false),
            ("visits", false),
        ] {
            assert_eq!(!cut(name).is_empty(), is_seen, "{name}");
        }
    }
}

#[test]
fn a_design_that_gives_no_sound_rows_is_refused_with_the_remedy() {
    let sound = "falls = { hazard = 1, repeats = true, until = 2 }";
    for (variables, method, expected) in [
        (
            "falls = { hazard = 1, repeats = true }",
            COX,
            "needs an end of follow-up",
        ),
        (
            "falls = { hazard = 1, terminal = 2 }",
            COX,
            "needs `repeats = true`",
        ),
        (
            "falls = { hazard = 'exp(count)', repeats = true, until = 2 }",
            COX,
            "over 1000 events",
        ),
        (
            "falls = { hazard = '1 - t', repeats = true, until = 2 }",
            COX,
            "negative",
        ),
        (
            "falls = { hazard = 'sqrt(1 - t)', repeats = true, until = 2 }",
            COX,
            "undefined",
        ),
        (&format!("{sound}\nstop = 1"), COX, "`stop` is a column"),
        (
            &format!("{sound}\nmore = {{ hazard = 1, repeats = true, until = 2 }}"),
            COX,
            "only one",
        ),
        (sound, "[methods.turnbull]\nhorizon = 1", "count == 0"),
        (
            "time = 1\nevent = 1\n[design.truth]\nm = { mean = 'time', by = 1 }",
            COX,
            "`by` counts",
        ),
    ] {
        let config = format!(
            "{HEAD}n = 20\n[design.variables]\ntreatment = 'bernoulli(0.5)'\n{variables}\n{method}"
        );
        let message = Scratch::with("study.toml", config).refusal(&["check", "study.toml"]);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
#[ignore = "needs R"]
fn a_users_coxph_on_the_rows_agrees_with_the_built_in_model() {
    let config = format!(
        "replications = 20\n{HEAD}n = 80\nlooks.events = 60\n{WITH_DEATH}\n{COX}\n[methods.r]\nfile = 'fit.R'"
    );
    let scratch = Scratch::with("study.toml", config);
    scratch.write(
        "fit.R",
        "fit <- function(data) {
           model <- survival::coxph(survival::Surv(start, stop, event) ~ treatment, data, cluster = id)
           list(name = 'log_hr:treatment', estimate = unname(coef(model)), se = sqrt(c(vcov(model))))
         }",
    );
    scratch.run(&["run", "study.toml"]);
    let rows = scratch.rows("results/study/summary.parquet");
    for measure in ["mean", "sd", "se"] {
        let [ours, theirs] = ["cox", "r"].map(|method| of_cox(&rows, method, measure)[0]);
        assert!((ours - theirs).abs() < 1e-6, "{measure}: {ours}, {theirs}");
    }
}
