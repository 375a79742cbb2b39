//! The columns of the Parquet files, for the reference and for the names that no factor may have.

/// A Parquet file of a results folder.
#[derive(Clone, Copy, Debug)]
pub struct ResultsFile {
    /// The file's name.
    pub name: &'static str,
    /// What a row is.
    pub about: &'static str,
    /// The name and the meaning of each column that follows `scenario` and the factors, in order.
    pub columns: &'static [(&'static str, &'static str)],
}

const METHOD: (&str, &str) = ("method", "The method's label.");
const MCSE: (&str, &str) = ("mcse", "The Monte Carlo standard error of `value`.");

/// Every estimate.
#[rustfmt::skip]
pub const REPLICATIONS: ResultsFile = ResultsFile {
    name: "replications.parquet",
    about: "One row for each scenario, replication, method and estimand, in that order. A failed \
            fit has its rows too, with nulls, so methods can be paired by position.",
    columns: &[
        ("rep", "The replication, counted from 1."),
        METHOD,
        ("estimand", "What is estimated. A score of predictions has a name such as `rule:pcd`."),
        ("truth", "The true value; null if the design gives none."),
        ("estimate", "The estimate; null if the fit failed."),
        ("se", "The standard error; null if the method gives none."),
        ("ci_lower", "The lower limit of the 95% confidence interval."),
        ("ci_upper", "The upper limit of the 95% confidence interval."),
        ("p_value", "The p-value; null if there is no test."),
        ("status", "`ok`; `flagged`, for an estimate that the method distrusts; or `failed`."),
        ("message", "The reason for a failure or a flag, or a note that the method left."),
    ],
};

/// Every performance measure.
#[rustfmt::skip]
pub const SUMMARY: ResultsFile = ResultsFile {
    name: "summary.parquet",
    about: "One row for each scenario, method, estimand and performance measure.",
    columns: &[
        METHOD,
        ("estimand", "What is estimated."),
        ("truth", "The true value; null if there is none, or if it varies between replications."),
        ("measure", "The performance measure."),
        ("value", "The measure's value."),
        MCSE,
        ("n_ok", "The number of replications with the status `ok`."),
        ("n_flagged", "The number of replications with the status `flagged`."),
        ("n_failed", "The number of replications with the status `failed`."),
        ("n_used", "The number of replications that `value` is computed from."),
        ("oracle", "Whether the method was given a true value that an analyst would not know."),
        ("common_value", "The measure on the replications that all methods could analyse."),
        ("common_mcse", "The Monte Carlo standard error of `common_value`."),
        ("n_common", "The number of replications that `common_value` is computed from."),
        ("paired_difference", "The method's measure minus its reference method's."),
        ("paired_mcse", "The Monte Carlo standard error of `paired_difference`."),
        ("n_paired", "The number of replications that `paired_difference` is computed from."),
    ],
};

/// What was calibrated for each scenario, and what its samples achieved.
#[rustfmt::skip]
pub const SCENARIOS: ResultsFile = ResultsFile {
    name: "scenarios.parquet",
    about: "One row for each scenario and each calibrated constant or statistic of its samples.",
    columns: &[
        ("measure", "The constant or statistic, such as `censoring hazard` or `censoring achieved`."),
        ("value", "The constant, or the statistic's mean over the samples."),
        ("mcse", "The Monte Carlo standard error; null if `value` does not vary between samples."),
    ],
};

/// The values that `[solve]` found.
#[rustfmt::skip]
pub const SOLVED: ResultsFile = ResultsFile {
    name: "solved.parquet",
    about: "With `[solve]`, one row for each scenario, method and target.",
    columns: &[
        METHOD,
        ("parameter", "The name that was solved for."),
        ("value", "The solution; null unless the status is `solved` or `imprecise`."),
        ("lower", "The lower limit of the solution's 95% Monte Carlo interval."),
        ("upper", "The upper limit of the solution's 95% Monte Carlo interval."),
        ("estimand", "The estimand that was measured."),
        ("measure", "The performance measure."),
        ("target", "The value that the measure was to reach."),
        ("status", "How the search ended, as in the next table."),
        ("replications", "The number of replications that the search took."),
    ],
};

/// The stopping bounds and the chances of stopping of a group sequential trial.
#[rustfmt::skip]
pub const LOOKS: ResultsFile = ResultsFile {
    name: "looks.parquet",
    about: "With stopping bounds, one row for each scenario, method, look and quantity.",
    columns: &[
        METHOD,
        ("look", "The look, counted from 1. If a factor has this name, the column is `look_number`."),
        ("measure", "The quantity, as in the next table."),
        ("value", "The mean over the samples or, for a bound and for cumulative alpha, the median."),
        MCSE,
    ],
};

/// The names that no factor may have in any study.
pub(crate) fn reserved() -> impl Iterator<Item = &'static str> {
    let columns = REPLICATIONS.columns.iter().chain(SUMMARY.columns);
    ["scenario"]
        .into_iter()
        .chain(columns.map(|(name, _)| *name))
}
