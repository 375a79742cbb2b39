//! The parametric and frailty models against R's, on data with ties and missing values.

use crate::against_r::agree_with;
use crate::harness::{Scratch, select};

const DESIGN: &str = "replications = 2
[design]
family = 'custom'
n = 240
cluster_size = 4
per_cluster.u = 'gamma(1.5, 1.5)'
per_cluster.v = 'uniform(0.5, 2)'
[design.variables]
treatment = 'bernoulli(0.5)'
site = 'categorical(1, 1)'
z = 'normal(0, 1)'
x = 'ifelse(bernoulli(0.1), NA, z)'
w = 'uniform(0.2, 3)'
entry = 'bernoulli(0.5)*choice(0.25, 0.5, 1.5)'
onset = 'weibull(1.3, 4/u^(1/1.3))*exp(0.3*treatment - 0.3*z)'
end = 'uniform(2, 12)'
time = 'ceiling(16*pmin(onset, end))/16'
event = 'onset < end'
";

/// Our method's settings, an R function, and its arguments.
type Case = (&'static str, &'static str, &'static str);

const SURVIVAL: [Case; 6] = [
    ("'aft', strata = 'site'", "aft", "more = 'strata(site)'"),
    (
        "'aft', cluster = 'cluster'",
        "aft",
        "more = 'cluster(cluster)'",
    ),
    (
        "'aft', distribution = 'exponential', weights = 'w', robust = false",
        "aft",
        "distribution = 'exponential', weighted = true",
    ),
    (
        "'cox', frailty = 'gamma', cluster = 'cluster'",
        "cox_frailty",
        "ties = 'efron'",
    ),
    (
        "'cox', frailty = 'gamma', cluster = 'cluster', ties = 'breslow'",
        "cox_frailty",
        "ties = 'breslow'",
    ),
    (
        "'cox', frailty = 'gamma', cluster = 'cluster', strata = 'site', entry = 'entry'",
        "cox_frailty",
        "ties = 'efron', late = true, more = 'strata(site)'",
    ),
];

/// The cases that need flexsurv, rstpm2, or a `survreg` whose sandwich uses its weights, which that of
/// survival 3.5 does not.
const PEERS: [Case; 13] = [
    (
        "'aft', distribution = 'lognormal', weights = 'w', strata = 'site'",
        "aft",
        "distribution = 'lognormal', weighted = true, more = 'strata(site) + cluster(row)'",
    ),
    (
        "'aft', distribution = 'loglogistic', weights = 'w', cluster = 'cluster'",
        "aft",
        "distribution = 'loglogistic', weighted = true, more = 'cluster(cluster)'",
    ),
    (
        "'aft', entry = 'entry'",
        "late_aft",
        "distribution = 'weibull'",
    ),
    (
        "'aft', entry = 'entry', distribution = 'lognormal'",
        "late_aft",
        "distribution = 'lnorm'",
    ),
    ("'flexible'", "flexible", "df = 3"),
    ("'flexible', df = 1", "flexible", "df = 1"),
    (
        "'flexible', df = 5, entry = 'entry'",
        "flexible",
        "df = 5, late = true",
    ),
    (
        "'flexible', scale = 'odds'",
        "flexible",
        "df = 3, scale = 'odds'",
    ),
    (
        "'flexible', weights = 'w', robust = false",
        "flexible",
        "df = 3, weighted = true",
    ),
    (
        "'flexible', df = 2, strata = 'site'",
        "stratified_flexible",
        "df = 2",
    ),
    (
        "'flexible', frailty = 'gamma', cluster = 'cluster'",
        "flexible_frailty",
        "df = 3",
    ),
    (
        "'flexible', frailty = 'gamma', cluster = 'cluster', entry = 'entry'",
        "flexible_frailty",
        "df = 3, late = true",
    ),
    (
        "'aft', frailty = 'gamma', cluster = 'cluster'",
        "flexible_frailty",
        "df = 1",
    ),
];

/// Runs both sides of the `cases` in one study, with `rscript` as R.
fn assert_agreement(cases: &[Case], rscript: &str) {
    let settings = cases
        .iter()
        .map(|(ours, ..)| format!("terms = ['treatment', 'x'], method = {ours}"));
    let settings = Vec::from_iter(settings);
    let cases = settings
        .iter()
        .zip(cases)
        .map(|(ours, case)| (ours.as_str(), case.1, case.2));
    agree_with(
        rscript,
        DESIGN,
        "likelihoods.R",
        &Vec::from_iter(cases),
        1e-6,
    );
}

#[test]
#[ignore = "needs R"]
fn aft_and_cox_frailty_fits_equal_the_survival_packages_in_every_replication() {
    assert_agreement(&SURVIVAL, "Rscript");
}

#[test]
#[ignore = "needs R with flexsurv and rstpm2"]
fn weighted_spline_and_late_entry_fits_equal_their_peers_in_every_replication() {
    let rscript = std::env::var("SURVLAB_PEERS_RSCRIPT").expect("SURVLAB_PEERS_RSCRIPT");
    assert_agreement(&PEERS, &rscript);
}

#[test]
fn options_that_contradict_each_other_are_refused_before_any_fit() {
    for (method, reason) in [
        (
            "'aft', distribution = 'lognormal', frailty = 'gamma'",
            "multiplies the hazard",
        ),
        (
            "'flexible', scale = 'odds', frailty = 'gamma'",
            "multiplies the hazard",
        ),
        (
            "'aft', distribution = 'exponential', strata = 'site'",
            "add a factor() term",
        ),
    ] {
        let config = format!("{DESIGN}[methods]\nown = {{ terms = ['x'], method = {method} }}");
        let message = Scratch::with("study.toml", config).refusal(&["run", "study.toml"]);
        assert!(message.contains(reason), "{message}");
    }
}

/// If the copies of a cluster shared a frailty, the resamples would have too few clusters, each too
/// alike. A standard error from 300 resamples is within 4% or so of its limit.
#[test]
fn the_bootstrap_of_a_frailty_model_agrees_with_its_sandwich() {
    let own = "terms = ['treatment'], cluster = 'cluster', frailty = 'gamma'";
    let design = DESIGN.replace("n = 240", "n = 600");
    let methods = format!(
        "[methods]\naft = {{ {own}, robust = true }}\nresampled = {{ method = 'aft', {own}, resamples = 300 }}"
    );
    let scratch = Scratch::with("study.toml", design + &methods);
    scratch.run(&["run", "study.toml", "--reps=1"]);
    let rows = scratch.rows("results/study/replications.parquet");
    let [sandwich, bootstrap] = ["aft", "resampled"].map(|method| {
        let cells = [("method", method), ("estimand", "frailty_variance")];
        select(&rows, &cells)[0]["se"].parse::<f64>().unwrap()
    });
    assert!(
        (bootstrap / sandwich - 1.0).abs() < 0.13,
        "{bootstrap} against {sandwich}"
    );
}
