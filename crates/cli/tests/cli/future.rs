//! No method sees a column that depends on what happens after its look.

use crate::harness::{Row, Scratch, select};

/// A trial with one look at month 12, whose `variables` follow its entry and its arms.
fn trial(keys: &str, variables: &str, method: &str) -> Scratch {
    let config = format!(
        "replications = 200
        [design]
        family = 'custom'
        n = 400
        horizon = 6
        {keys}
        [design.looks]
        dates = [12]
        [design.variables]
        entry = 'uniform(0, 12)'
        treatment = 'bernoulli(0.5)'
        {variables}
        [methods.{method}"
    );
    Scratch::with("s.toml", config)
}

fn sample(scratch: &Scratch) -> Vec<Row> {
    scratch.run(&["replay", "s.toml", "--rep=1", "--data=sample.csv"]);
    scratch.rows("sample.csv")
}

const DEATH: &str = "death = 'exponential(0.05*0.8^treatment)'
    dropout = 'exponential(0.01)'
    time = 'pmin(death, dropout)'
    event = 'death < dropout'
";

#[test]
fn a_competing_event_in_a_column_of_its_own_is_cut() {
    let truth = "truth.'incidence:control' = '0.6*(1 - exp(-0.6))'";
    for died in [
        "death < relapse",
        "!event",
        "time == death",
        "ifelse(relapse > death, 1, 0)",
    ] {
        let variables = format!(
            "relapse = 'exponential(0.06*0.7^treatment)'
            death = 'exponential(0.04)'
            time = 'pmin(relapse, death)'
            event = 'relapse < death'
            died = '{died}'"
        );
        let scratch = trial(
            truth,
            &variables,
            "cumulative-incidence]\ncompeting = 'died'",
        );
        scratch.run(&["run", "s.toml"]);
        let summary = scratch.rows("results/s/summary.parquet");
        let bias = &select(
            &summary,
            &[("estimand", "incidence:control"), ("measure", "bias")],
        )[0];
        let [value, error] = ["value", "mcse"].map(|name| bias[name].parse::<f64>().unwrap());
        assert!(value.abs() < 3.5 * error, "{died}: {bias:?}");
    }
}

#[test]
fn another_endpoint_is_cut_however_it_is_written() {
    for endpoint in [
        "onset = 'exponential(0.1)'\nend = 'pmin(onset, death, dropout)'\nstatus2 = 'end < dropout'",
        "onset = { hazard = '0.05*sqrt(t)' }\nend = 'pmin(onset, time)'\nstatus2 = '(end == onset) + 2*(end == death)'",
        "onset = 'weibull(2, 8)'\nend = 'pmin(onset, 24)'\nstatus2 = 'onset <= 24'",
        "end = 'pmin(exponential(0.1*0.7^treatment), 24)'\nstatus2 = 'end < 24'",
        "onset = 'gamma(2, 0.3)'\nend = 'pmin(onset, 24)'\nstatus2 = 'end < 24'",
        "onset = 'lognormal(2, 1)'\nend = 'ifelse(onset < dropout, onset, dropout)'\nstatus2 = 'end == onset'",
    ] {
        let observed = "observed = ['entry', 'time', 'event', 'end', 'status2', 'treatment']";
        let rows = sample(&trial(observed, &format!("{DEATH}{endpoint}"), "log-rank]"));
        let number = |row: &Row, name: &str| row[name].parse::<f64>().unwrap();
        let date = |row: &Row| number(row, "entry") + number(row, "end");
        assert!(rows.iter().all(|row| date(row) < 12.0 + 1e-9), "{endpoint}");
        let (cut, others): (Vec<&Row>, Vec<&Row>) =
            rows.iter().partition(|row| date(row) > 12.0 - 1e-9);
        assert!(
            cut.len() > 50 && cut.iter().all(|row| row["status2"] == "0"),
            "{endpoint}"
        );
        assert!(
            others.iter().filter(|row| row["status2"] != "0").count() > 50,
            "{endpoint}"
        );
    }
}

#[test]
fn what_cannot_be_cut_is_refused_by_name_or_left_out() {
    for (name, variables) in [
        ("death", DEATH.to_owned()),
        ("alive", format!("{DEATH}alive = 'death > 6'")),
        ("censored", format!("{DEATH}censored = 'death > dropout'")),
        ("months", format!("{DEATH}months = 'time*12'")),
        ("marker", format!("{DEATH}marker = 'normal(log(death), 1)'")),
        (
            "toxic",
            format!("{DEATH}toxic = 'exponential(0.2*2^treatment)'"),
        ),
        (
            "wait",
            "wait = 'uniform(0, 9)'\ntime = { hazard = '0.1*0.5^(t > wait)' }\nevent = 1"
                .to_owned(),
        ),
    ] {
        let observed = format!("observed = ['time', 'event', 'treatment', '{name}']");
        let expected = format!("`{name}` would show what happens after a look");
        let listed = trial(&observed, &variables, "log-rank]").refusal(&["check", "s.toml"]);
        let used = trial("", &variables, &format!("cox]\nterms = ['{name}']"))
            .refusal(&["check", "s.toml"]);
        assert!(
            listed.contains(&expected) && used.contains(&expected),
            "{listed}{used}"
        );
        assert!(!sample(&trial("", &variables, "log-rank]"))[0].contains_key(name));
    }
}

#[test]
fn what_is_known_at_entry_is_seen_as_it_is() {
    let variables = "frailty = 'exponential(1)'
        crp = 'lognormal(0, 1)'
        high = 'crp > 2'
        noise = 'exponential(1)'
        longest = '30 - entry'
        death = { hazard = '0.1*exp(0.5*high + 0.1*pmin(crp, 3) + (crp + t > 5))' }
        dropout = 'weibull(1.5, 30)/frailty'
        time = 'pmin(death, dropout, longest)'
        event = 'time == death'";
    let row = &sample(&trial("", variables, "log-rank]"))[0];
    let seen = [
        "crp",
        "entry",
        "event",
        "frailty",
        "high",
        "longest",
        "noise",
        "time",
        "treatment",
    ];
    assert_eq!(Vec::from_iter(row.keys()), seen);

    let planned =
        "stop = 'choice(3, 6)'\ntime = { hazard = '0.1*0.5^(treatment & t < stop)' }\nevent = 1";
    let scratch = trial("", planned, "log-rank]");
    scratch.write(
        "s.toml",
        scratch
            .read("s.toml")
            .replace("dates =", "baseline = 'stop'\ndates ="),
    );
    assert!(sample(&scratch)[0].contains_key("stop"));
}

/// The effect starts after month 12, so up to the look the hazards are equal.
#[test]
fn a_marginal_hazard_ratio_must_be_censored_at_the_look() {
    let variables =
        "death = { hazard = '0.1*0.3^(treatment & t > 12)' }\ntime = 'death'\nevent = 1";
    let truth =
        |time: &str| format!("truth.hr = {{ {time}, set.treatment = 1, minus.treatment = 0 }}");
    let uncensored = trial(&truth("log_hr = 'death'"), variables, "log-rank]");
    assert!(
        uncensored
            .refusal(&["check", "s.toml"])
            .contains("depends on the date of the look")
    );
    let censored =
        truth("log_hr = 'pmin(death, pmax(12 - entry, 0))', event = 'entry + death < 12'");
    let scratch = trial(
        &censored.replace("truth.hr", "truth.'log_hr:treatment'"),
        variables,
        "cox]\nterms = 'treatment'",
    );
    scratch.run(&["run", "s.toml", "--reps=1"]);
    let rows = scratch.rows("results/s/replications.parquet");
    let truth: f64 = select(&rows, &[("estimand", "log_hr:treatment")])[0]["truth"]
        .parse()
        .unwrap();
    assert!(truth.abs() < 1e-3, "{truth}");
}

#[test]
fn a_treatment_that_is_decided_later_and_an_event_that_a_cut_would_make_are_refused() {
    let as_treated = trial(
        "",
        &format!("{DEATH}given = 'uniform(0, 9) < time'"),
        "log-rank]\ntreatment = 'given'",
    );
    assert!(
        as_treated
            .refusal(&["check", "s.toml"])
            .contains("`given` would show")
    );
    let reversed = trial(
        "",
        &format!("{DEATH}lost = 'death > dropout'"),
        "log-rank]\nevent = 'lost == 0'",
    );
    assert!(
        reversed
            .refusal(&["check", "s.toml"])
            .contains("would take that for an event")
    );
    let printed = trial("", DEATH, "log-rank]")
        .run(&["check", "s.toml"])
        .stdout;
    assert!(
        printed.contains("Methods do not see `death`, `dropout`"),
        "{printed}"
    );
}
