//! Estimated weights, competing risks, standardisation, time-dependent terms, ranks and imputation,
//! against R on data with ties and missing values.

use crate::against_r::agree;

const FILE: &str = "analyses.R";

const DESIGN: &str = "replications = 2
[design]
family = 'custom'
n = 150
cluster_size = 6
horizon = 4
[design.variables]
site = 'categorical(1, 1, 2)'
z = 'normal(0, 1)'
x = 'ifelse(bernoulli(0.1), NA, normal(0.5*z, 1))'
treatment = 'bernoulli(plogis(0.8*z))'
w = 'uniform(0.2, 3)'
entry = 'bernoulli(0.5)*choice(0.25, 0.5, 1.5)'
wait = 'ifelse(bernoulli(0.3), NA, ceiling(uniform(0, 16))/4)'
onset = 'weibull(1.3, 6)*exp(0.3*treatment - 0.4*z)'
loss = 'pmin(exponential(0.08*exp(0.7*z)), 8)'
time = 'ceiling(4*pmin(onset, loss))/4'
cause = '(onset < loss)*categorical(3, 1)'
event = 'cause == 1'
";

#[test]
#[ignore = "needs R"]
fn regressions_and_rank_statistics_equal_rs() {
    let cases = [
        (
            "method = 'fine-gray', terms = ['treatment', 'x']",
            "fine_gray",
            "",
        ),
        (
            "method = 'cox', terms = { x = 'x', moving = 'x*log(t)', other = 'treatment*sqrt(t)' }",
            "time_dependent",
            "moving = 'x*log(t)', other = 'treatment*sqrt(t)'",
        ),
        (
            "method = 'cox', terms = { x = 'x', moving = 't > wait', other = 'z*((t <= 2) + (wait < t))' }",
            "time_dependent",
            "moving = 't > never', other = 'z*((t <= 2) + (never < t))'",
        ),
        (
            "method = 'cox', terms = { x = 'x', moving = 'pmax(t - wait, 0)', other = 'z*t' }, entry = 'entry', strata = 'site', weights = 'w', cluster = 'cluster'",
            "time_dependent",
            "moving = 'pmax(t - never, 0)', other = 'z*t', whole = true",
        ),
        (
            "method = 'cox', terms = { x = 'x', moving = 't >= wait', other = 'z*(t > 3)' }, entry = 'entry', strata = 'site', weights = 'w', cluster = 'cluster'",
            "time_dependent",
            "moving = 't >= never', other = 'z*(t > 3)', whole = true",
        ),
        (
            "method = 'cox', terms = ['factor(site)', 'x'], test = 'factor(site)', statistic = 'likelihood-ratio'",
            "likelihood_ratio",
            "model = 'coxph', tested = 'factor(site)', rest = 'x'",
        ),
        (
            "method = 'aft', terms = ['treatment'], statistic = 'likelihood-ratio', where = '!is.na(x)'",
            "likelihood_ratio",
            "model = 'survreg', tested = 'treatment', rest = '1'",
        ),
        (
            "method = 'concordance', score = 'x'",
            "c_index",
            "weighting = 'n'",
        ),
        (
            "method = 'concordance', score = 'x', weighting = 'uno'",
            "c_index",
            "weighting = 'n/G2'",
        ),
        (
            "method = 'win-ratio', outcomes = ['later(time, event)', 'lower(x, 0.5)', 'higher(site)']",
            "win_ratio",
            "",
        ),
    ];
    agree(DESIGN, FILE, &cases, 1e-6);
}

/// R's standard errors come from refitting all the models as each cluster's weight is moved.
#[test]
#[ignore = "needs R"]
fn standard_errors_allow_for_every_model_that_is_fitted() {
    let weighted = |method: &str, weights: &str| {
        format!("method = '{method}', cluster = 'cluster', weights = {{ {weights} }}")
    };
    let (propensity, censoring) = ("propensity = ['z', 'x']", "censoring = ['z', 'x']");
    let both = format!("{propensity}, {censoring}");
    let standardised = |method: &str| {
        format!(
            "method = '{method}', cluster = 'cluster', terms = ['treatment', 'x', 'treatment*x'], standardise = true"
        )
    };
    let cases = [
        (
            weighted("kaplan-meier", &format!("{propensity}, target = 'att'")),
            "curves",
            "target = 'att'",
        ),
        (
            weighted("kaplan-meier", &format!("{both}, target = 'overlap'")),
            "curves",
            "target = 'overlap', censoring = true",
        ),
        (
            weighted("cumulative-incidence", &both),
            "curves",
            "target = 'ate', censoring = true, competing = true",
        ),
        (
            weighted("cox", propensity) + ", terms = ['treatment']",
            "hazard_ratio",
            "target = 'ate'",
        ),
        (
            weighted("cox", &both) + ", terms = ['treatment']",
            "hazard_ratio",
            "target = 'ate', censoring = true",
        ),
        (
            weighted("fine-gray", censoring) + ", terms = ['treatment']",
            "hazard_ratio",
            "censoring = true, competing = true",
        ),
        (
            weighted("log-rank", &both),
            "log_rank",
            "target = 'ate', censoring = true",
        ),
        (
            standardised("cox") + ", strata = 'site > 2'",
            "standardised",
            "model = 'cox'",
        ),
        (
            standardised("aft") + ", distribution = 'lognormal'",
            "standardised",
            "model = 'aft'",
        ),
    ];
    agree(
        DESIGN,
        FILE,
        &cases
            .each_ref()
            .map(|(ours, r, given)| (ours.as_str(), *r, *given)),
        1e-6,
    );
}

#[test]
#[ignore = "needs R"]
fn recurrent_events_take_censoring_weights_and_ghosh_and_lins_model() {
    let design = "replications = 2
[design]
family = 'custom'
n = 60
observed = ['treatment', 'z', 'x', 'block']
[design.variables]
block = 'ceiling(row/3)'
treatment = 'bernoulli(0.5)'
z = 'normal(0, 1)'
x = 'ifelse(bernoulli(0.1), NA, z)'
frailty = 'gamma(2, 2)'
death = 'exponential(0.15*frailty)'
loss = 'pmin(exponential(0.15*frailty*exp(0.5*z)), 5)'
admissions = { hazard = '0.5*frailty*exp(-0.3*treatment)', repeats = true, until = 'loss', terminal = 'death' }
";
    let cases = [
        (
            "method = 'fine-gray', terms = ['treatment', 'x']",
            "ghosh_lin",
            "",
        ),
        (
            "method = 'cox', terms = ['treatment'], cluster = 'block', weights = { censoring = ['count', 'x'], dropout = 'cause == 0' }",
            "recurrent_weighted",
            "",
        ),
    ];
    agree(design, FILE, &cases, 1e-6);
}

#[test]
#[ignore = "needs R"]
fn a_regression_and_a_function_that_predict_alike_are_scored_alike() {
    let design = DESIGN.replace("horizon = 4", "horizon = 4\ntest_size = 400");
    let cases = [(
        "method = 'cox', terms = ['x', 'factor(site)'], strata = 'treatment'",
        "predicted_risks",
        "",
    )];
    agree(&design, FILE, &cases, 1e-6);
}

/// The draws differ, so the two agree only to their Monte Carlo error. With 10% missing and 200 draws
/// each, that of a difference is under 0.005.
#[test]
#[ignore = "needs R"]
fn imputation_agrees_with_mice() {
    let cases = [(
        "method = 'fine-gray', terms = ['x', 'z'], impute = { columns = ['x'], from = ['z'], draws = 200 }",
        "imputed",
        "",
    )];
    agree(DESIGN, FILE, &cases, 0.02);
}
