//! The methods of `trial` and `custom` against R, on data with ties, gaps and every kind of column.

use crate::against_r::agree;

const DESIGN: &str = "replications = 3
[design]
family = 'custom'
n = 240
cluster_size = 3
horizon = 4
per_cluster.u = 'gamma(3, 3)'
[design.variables]
treatment = 'bernoulli(0.5)'
site = 'categorical(1, 1, 2)'
z = 'normal(0, 1)'
x = 'ifelse(bernoulli(0.1), NA, z)'
w = 'uniform(0.2, 3)'
entry = 'bernoulli(0.5)*choice(0.25, 0.5, 1.5)'
time = 'ceiling(4*pmin(weibull(1.3, 5/u)*exp(0.3*treatment - 0.3*z), uniform(1, 12)))/4'
cause = 'categorical(2, 5, 2) - 1'
event = 'cause == 1'
";

/// Our method's settings, and the arguments of the R function of its name.
const CASES: [(&str, &str, &str); 20] = [
    (
        "cox",
        "terms = ['treatment', 'x', 'treatment*x']",
        "formula = 'Surv(time, event) ~ treatment*x'",
    ),
    (
        "cox",
        "terms = ['treatment', 'x'], strata = ['site', 'w > 1'], entry = 'entry'",
        "formula = 'Surv(entry, time, event) ~ treatment + x + strata(site, w > 1)'",
    ),
    (
        "cox",
        "terms = ['treatment', 'x'], cluster = 'cluster'",
        "formula = 'Surv(time, event) ~ treatment + x + cluster(cluster)'",
    ),
    (
        "cox",
        "terms = ['treatment', 'x'], weights = 'w'",
        "formula = 'Surv(time, event) ~ treatment + x', weighted = true",
    ),
    (
        "cox",
        "terms = ['treatment', 'x'], weights = 'w', cluster = 'cluster', strata = 'site', entry = 'entry', ties = 'breslow'",
        "formula = 'Surv(entry, time, event) ~ treatment + x + strata(site) + cluster(cluster)', weighted = true, ties = 'breslow'",
    ),
    (
        "cox",
        "terms = ['treatment', 'x'], weights = 'w', cluster = 'cluster', strata = 'site', entry = 'entry'",
        "formula = 'Surv(entry, time, event) ~ treatment + x + strata(site) + cluster(cluster)', weighted = true",
    ),
    (
        "cox",
        "terms = ['treatment', 'x'], strata = 'cluster'",
        "formula = 'Surv(time, event) ~ treatment + x + strata(cluster)'",
    ),
    (
        "cox",
        "terms = ['treatment', 'x'], time = 'ceiling(time/3)*3', weights = 'w', strata = 'cluster', entry = 'entry', where = 'entry < time'",
        "formula = 'Surv(entry, ceiling(time/3)*3, event) ~ treatment + x + strata(cluster)', weighted = true",
    ),
    (
        "aft",
        "terms = ['treatment', 'x'], distribution = 'exponential'",
        "distribution = 'exponential'",
    ),
    (
        "aft",
        "terms = ['treatment', 'x'], distribution = 'loglogistic'",
        "distribution = 'loglogistic'",
    ),
    ("kaplan-meier", "weights = 'w'", "weighted = true"),
    ("kaplan-meier", "entry = 'entry'", "late = true"),
    (
        "kaplan-meier",
        "weights = 'w', cluster = 'cluster'",
        "weighted = true, clustered = true",
    ),
    ("cumulative-incidence", "", "weighted = false"),
    (
        "cumulative-incidence",
        "weights = 'w', entry = 'entry'",
        "weighted = true, late = true",
    ),
    ("log-rank", "strata = 'site'", "rho = 0"),
    ("log-rank", "strata = 'site', rho = 1", "rho = 1"),
    (
        "modest-log-rank",
        "strata = 'site', t_star = 2.1",
        "t_star = 2.1",
    ),
    ("maxcombo", "strata = 'site'", "count = 4"),
    (
        "maxcombo",
        "strata = 'site', rho = [0, 0, 1], gamma = [0, 1, 0]",
        "count = 3",
    ),
];

#[test]
#[ignore = "needs R"]
fn every_method_equals_rs_in_every_replication() {
    for heading in ["", "alternative = 'less'", "alternative = 'greater'"] {
        let cases = CASES
            .iter()
            .filter(|case| heading.is_empty() || case.0 == "maxcombo");
        let texts = Vec::from_iter(cases.map(|(method, ours, theirs)| {
            let comma = if ours.is_empty() { "" } else { "," };
            (
                format!("method = '{method}'{comma} {ours}"),
                method.replace('-', "_"),
                *theirs,
            )
        }));
        let cases = Vec::from_iter(
            texts
                .iter()
                .map(|(ours, function, theirs)| (&**ours, &**function, *theirs)),
        );
        agree(
            &format!("{heading}\n{DESIGN}"),
            "standard_methods.R",
            &cases,
            1e-6,
        );
    }
}
