"""The functions that take the program's options. `just packages` writes this file."""

# fmt: off
from __future__ import annotations

from typing import Any, Literal

from . import _fit, _study
from ._fit import Fit
from ._result import Report
from ._study import Study, Summary
from ._types import Columns, Config, FilePath, Methods, Numbers, Scenario


def run_study(
    config: Config,
    methods: Methods | None = None,
    reps: int | None = None,
    out: FilePath | None = None,
    *,
    quiet: bool = False,
    seed: int | None = None,
    resamples: int | None = None,
    retry_failed: bool | None = None,
    threads: int | None = None,
) -> Study:
    """Runs a study, or goes on with it.

    `config` is a dict, the path of a study file, or the name of a shipped study. `help(survlab)`
    has an example, and `list_methods` lists the keys. `methods` adds methods by label: each is a
    function, a built-in method's name, or a dict of options, with any function under "function". In
    a list, bare names choose which methods run. `quiet` hides progress. Without `out`, the stored
    fits and a file for each table and plot go to a folder under results/, which is named after the
    study's title.

    Args:
        out: The results folder. Default: results/<the file's name>.
        reps: Replications, in place of the file's count or precision.
        seed: The seed, in place of the file's.
        resamples: Resamples for every method that can resample; 0 for none.
        retry_failed: Make the fits that are stored as failed again, as after a time limit on a busy
            node.
        threads: Threads to use. Default: SLURM_CPUS_PER_TASK, or one for each CPU.

    The formulas of a design:
        Formulas follow R, with true as 1 and false as 0. Backticks quote a name, as in `` `tumour
            size` ``. Arguments are given by position.
        Operators, tightest first: `^`; unary `-`; `%%` `%/%` `%in% c(...)`; `*` `/`; `+` `-`; `==`
            `!=` `<` `<=` `>` `>=`; `!`; `&`; `|`
        Functions: `abs` `sqrt` `exp` `expm1` `log` `log2` `log10` `log1p` `sin` `cos` `tan` `atan`
            `tanh` `lgamma` `trunc` `floor` `ceiling` `round` `sign` `plogis` `qlogis` `dnorm`
            `pnorm` `qnorm` `is.na` `coalesce` `ifelse` `pmin` `pmax`
        Constants: `pi` `TRUE` `FALSE` `Inf` `NA`; in a design also its `n` and `horizon`
        Where a formula, a parameter or `study_end` is expected, TOML's own `inf` and `-inf` may
            stand without quotes. Unlike R's, `min` and `max` work row by row, as `pmin` and `pmax`
            do.
        In variables, covariates and errors a distribution is a function, and each call is a fresh
            draw for each subject. Its arguments may use earlier covariates, so `x2 =
            "normal(0.6*x1, 0.8)"` correlates two of them, and `"round(uniform(0, 10))"` or
            `"2*t(5)"` mean what they say.
        `normal(mean, sd)`, `lognormal(meanlog, sdlog)`, `logistic(location, scale)`: as in R
        `uniform(min, max)`, `exponential(rate)`, `weibull(shape, scale)`, `t(df)`: as in R
        `extreme_value(location, scale)`: location + scale·log E with E ~ Exp(1): the error of a
            Weibull model
        `gamma(shape, rate)`, `beta(shape1, shape2)`, `poisson(mean)`, `binomial(size, p)`: as in R;
            the first two to 7 digits
        `gompertz(shape, rate)`, `loglogistic(shape, scale)`, `piecewise(rate, time, rate, ...)`: as
            a trial's baselines
        `bernoulli(p)`: 0 or 1
        `categorical(p1, p2, ...)`: 1, 2, … with chances in these proportions
        `choice(a, b, ...)`: each with equal probability
    """
    return _study.run(**locals())


def check_study(
    config: Config,
    methods: Methods | None = None,
    *,
    scenario: Scenario = 1,
    reps: int | None = None,
    seed: int | None = None,
    resamples: int | None = None,
    generate: bool | None = None,
    threads: int | None = None,
) -> Report:
    """Validates a study, and shows its scenarios, its truths, a sample and its cost.

    It takes `config` and `methods` as `run_study` does, and writes nothing.

    Args:
        reps: Replications, in place of the file's count or precision.
        seed: The seed, in place of the file's.
        resamples: Resamples for every method that can resample; 0 for none.
        scenario: The scenario whose sample is shown: its id, its number, or `n=500,censoring=0.1`.
            Default: 1.
        generate: Run the design's generator, to show its samples.
        threads: Threads to use. Default: SLURM_CPUS_PER_TASK, or one for each CPU.
    """
    return _study.check(**locals())


def summarise_results(
    data: Any,
    *,
    out: FilePath | None = None,
    estimate: str,
    se: str | None = None,
    lower: str | None = None,
    upper: str | None = None,
    p_value: str | None = None,
    truth: str | float | None = None,
    method: str | None = None,
    estimand: str | None = None,
    rep: str,
    by: Columns | None = None,
    reference: str | None = None,
    alpha: float | None = None,
    aim: str | None = None,
    rows: Columns | None = None,
    columns: Columns | None = None,
    measures: Columns | None = None,
    estimands: Columns | None = None,
    digits: int | None = None,
    title: str | None = None,
    label: Columns | None = None,
    caption: Columns | None = None,
    missing: Columns | None = None,
    sheet: str | None = None,
    threads: int | None = None,
) -> Summary:
    """Makes a study's tables and plots from anyone's per-replication results.

    `data` is a data frame, or the path of a table, with a row for each fit.

    Args:
        estimate: The column of estimates; a fit with none has failed.
        se: The column of standard errors.
        lower: The column of the lower ends of 95% intervals; without it they are Wald's.
        upper: The column of their upper ends.
        p_value: The column of p-values; without it tests are Wald's, of 0.
        truth: The true value, or the column that holds it.
        method: The column that names the method.
        estimand: The column that names the estimand, if there are several.
        rep: The column that numbers the replications, and so pairs the methods.
        by: The columns that tell scenarios apart.
        reference: The method that the others are compared with.
        alpha: The level of the tests behind power. Default: 0.05.
        aim: What the study is for, to open the report.
        rows: What runs down a table, outermost first: factors, scenario, method, estimand, measure.
        columns: What runs across a table, in the same words.
        measures: The measures to show, in order.
        estimands: The estimands to show, in order.
        digits: Decimal places; MSE gets one more, and percentages two fewer.
        out: The folder to write.
        title: The report's title. Default: the file's name.
        label: What to show in place of the name of a method, an estimand, a factor or a level.
        caption: The title of a table or a plot, by its file's name without the ending.
        missing: More words or numbers that mean a missing value, in one column or in all, as in
            Unknown,.a or time=9999.
        sheet: The sheet to read, if a workbook has several.
        threads: Threads to use. Default: SLURM_CPUS_PER_TASK, or one for each CPU.
    """
    return _study.summarise(**locals())


def fit_method(
    method: str,
    data: Any,
    time: str | float | None = None,
    event: Columns | float | None = None,
    covariates: Columns | None = None,
    terms: Columns | None = None,
    *,
    entry: str | float | None = None,
    strata: Columns | None = None,
    weights: str | float | None = None,
    cluster: str | float | None = None,
    id: str | float | None = None,
    treatment: Columns | float | None = None,
    propensity: Columns | None = None,
    censoring: Columns | None = None,
    dropout: Columns | float | None = None,
    ties: Literal["efron", "breslow"] | None = None,
    robust: bool | None = None,
    frailty: Literal["gamma"] | None = None,
    test: str | None = None,
    standardise: bool | None = None,
    statistic: Literal["wald", "likelihood-ratio"] | None = None,
    horizon: float | None = None,
    shorten_horizon: bool | None = None,
    null: str | float | None = None,
    suffix: str | None = None,
    resamples: int | None = None,
    alternative: Literal["two-sided", "benefit", "harm", "less", "greater"] | None = None,
    target: Literal["ate", "att", "overlap"] | None = None,
    impute: Columns | None = None,
    impute_from: Columns | None = None,
    draws: int | None = None,
    distribution: Literal["lognormal", "weibull", "exponential", "loglogistic"] | None = None,
    df: int | None = None,
    scale: Literal["hazard", "odds"] | None = None,
    competing: Columns | float | None = None,
    left: str | float | None = None,
    right: str | float | None = None,
    knots: int | None = None,
    rho: float | Numbers | None = None,
    gamma: float | Numbers | None = None,
    t_star: float | None = None,
    s_star: float | None = None,
    score: str | float | None = None,
    weighting: Literal["harrell", "uno"] | None = None,
    outcomes: Columns | None = None,
    where: str | None = None,
    missing: Columns | None = None,
    sheet: str | None = None,
    distinct: bool | None = None,
    as_is: bool | None = None,
    seed: int | str | None = None,
    out: FilePath | None = None,
    replace: bool | None = None,
    threads: int | None = None,
) -> Fit:
    """Fits a standard method, such as "cox" or "kaplan-meier", as a study would.

    `data` is a data frame or the path of a table. An option that only some methods take has their
    names after it.

    Args:
        time: The end of follow-up; by default the column `time`. (cox, aft, flexible, fine-gray,
            kaplan-meier, cumulative-incidence, log-rank, modest-log-rank, maxcombo, concordance)
        event: Whether follow-up ends in the event; by default the column `event`. (cox, aft,
            flexible, fine-gray, kaplan-meier, cumulative-incidence, log-rank, modest-log-rank,
            maxcombo, concordance)
        entry: The time after which a row is at risk, for delayed entry. (cox, aft, flexible,
            fine-gray, kaplan-meier, cumulative-incidence, log-rank, modest-log-rank, maxcombo,
            concordance)
        strata: Rows that agree on all of these share a baseline hazard. (cox, aft, flexible,
            fine-gray, log-rank, modest-log-rank, maxcombo, concordance, win-ratio)
        weights: Each row's weight. (cox, aft, flexible, fine-gray, kaplan-meier,
            cumulative-incidence, interval-cox, log-rank, modest-log-rank, maxcombo, concordance,
            win-ratio)
        cluster: Rows that agree on this are not independent, and standard errors allow for that.
        id: Rows that agree on this are one subject's, as with (entry, time] rows. (cox, aft,
            flexible, fine-gray, kaplan-meier, cumulative-incidence, log-rank, modest-log-rank,
            maxcombo, concordance)
        treatment: Adds the term `treatment`, which is tested: 1 for treated and 0 for control, or
            name the value that means treated. (cox, aft, flexible, fine-gray, interval-cox)
        propensity: Weights the arms by a logistic regression of the treatment on these terms. (cox,
            aft, flexible, fine-gray, kaplan-meier, cumulative-incidence, interval-cox, log-rank,
            modest-log-rank, maxcombo, win-ratio)
        censoring: Weights for censoring, by a Cox model of these terms in each arm. (cox,
            fine-gray, kaplan-meier, cumulative-incidence, log-rank, modest-log-rank, maxcombo)
        dropout: Whether a row's censoring is one that the censoring weights make up for; by default
            all are. (cox, fine-gray, kaplan-meier, cumulative-incidence, log-rank, modest-log-rank,
            maxcombo)
        ties: The rule for tied events. One of "efron", "breslow". Default: efron. (cox)
        robust: Whether standard errors are the sandwich's; by default with weights, clusters, or
            several events for a subject. (cox)
        frailty: A frailty that the rows of a `cluster`, or else of an `id`, share. One of "gamma".
            (cox, aft, flexible)
        test: The term whose test is `no_effect`; by default `treatment`. (cox, aft, flexible,
            fine-gray, interval-cox)
        standardise: Whether to add survival and the restricted mean at `horizon` (with competing
            events, the risk and the time lost), averaged over the sample with everyone in each arm.
            (cox, aft, flexible, fine-gray, interval-cox)
        statistic: The statistic of `no_effect`. One of "wald", "likelihood-ratio". Default: wald.
            (cox, aft, flexible, interval-cox)
        horizon: The time at which this method reads its curves; by default the design's or, in
            `fit`, the end of follow-up. (cox, aft, flexible, fine-gray, kaplan-meier,
            cumulative-incidence, turnbull, interval-cox)
        shorten_horizon: Whether the horizon is brought forward to the earliest of the arms' last
            observed times. (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence,
            turnbull, interval-cox)
        null: The tested estimate's value under the null hypothesis, such as "log(1.3)" for
            non-inferiority. Default: 0. (cox, aft, flexible, fine-gray, kaplan-meier,
            cumulative-incidence, turnbull, interval-cox)
        suffix: Added to each estimand's name after a colon, so that another endpoint has truths of
            its own. (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence, turnbull,
            interval-cox, concordance, win-ratio)
        resamples: Bootstrap resamples, of clusters if there are any; by default 500 where the
            method has no standard errors of its own, and otherwise none.
        alternative: The side on which tests reject. One of "two-sided", "benefit", "harm", "less",
            "greater". Default: two-sided.
        target: Whom `propensity=` weights both arms to resemble: everyone (the default), the
            treated, or the overlap. One of "ate", "att", "overlap". (cox, aft, flexible, fine-gray,
            kaplan-meier, cumulative-incidence, interval-cox, log-rank, modest-log-rank, maxcombo,
            win-ratio)
        impute: The columns whose missing values are filled in by multiple imputation, with Rubin's
            rules. (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence, turnbull,
            interval-cox)
        impute_from: What those values are drawn from, beside the outcome; by default the method's
            other variables. (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence,
            turnbull, interval-cox)
        draws: The number of completed samples. Default: 30. (cox, aft, flexible, fine-gray,
            kaplan-meier, cumulative-incidence, turnbull, interval-cox)
        covariates: The model's terms, separated by commas: columns, formulas, factor(COL), ns(COL,
            3), poly(COL, 2) and their products. Text is categorical, COL=VALUE is an indicator, and
            NAME=TERM names a term. (cox, aft, flexible, fine-gray, interval-cox)
        distribution: The distribution of the time; Weibull and exponential fits give hazard ratios
            as well. One of "lognormal", "weibull", "exponential", "loglogistic". Default: weibull.
            (aft)
        robust: Whether standard errors are the sandwich's; by default with weights or, unless there
            is a frailty, with clusters or several events for a subject. (aft, flexible)
        df: The spline's degrees of freedom, one more than its inner knots; 1 gives the Weibull
            model. Default: 3. (flexible)
        scale: Whether hazards or odds are proportional. One of "hazard", "odds". Default: hazard.
            (flexible)
        competing: Whether follow-up ends in a competing event; by default any other `cause` but 0.
            (fine-gray, cumulative-incidence)
        treatment: Whether a row is in the treated arm; by default the column `treatment`. With 0
            there are no arms. (kaplan-meier, cumulative-incidence, turnbull, log-rank,
            modest-log-rank, maxcombo, win-ratio)
        left: The last time seen without the event; by default the one column whose name ends in
            `left`. (turnbull, interval-cox)
        right: The first time seen with the event, and missing or Inf if it never was; by default
            the one column whose name ends in `right`. (turnbull, interval-cox)
        knots: The interior knots of the baseline hazard; by default the cube root of the number of
            events, rounded down, and at least 3. (interval-cox)
        rho: Fleming and Harrington's ρ, which stresses early differences. Default: 0. (log-rank)
        gamma: Their γ, which stresses late ones. Default: 0. (log-rank)
        t_star: The time from which the weights 1/S(t−) stop growing. (modest-log-rank)
        s_star: The survival from which the weights stop growing, in place of that time.
            (modest-log-rank)
        rho: Fleming and Harrington's ρ for each test. Default: [0, 0, 1, 1. (maxcombo)
        gamma: Fleming and Harrington's γ for each test. Default: [0, 1, 0, 1. (maxcombo)
        score: The risk score: higher for a subject whose event should come earlier. (concordance)
        weighting: Harrell's C counts all comparable pairs alike; Uno's weights them for censoring.
            One of "harrell", "uno". Default: harrell. (concordance)
        horizon: Only events up to this time count; by default all or, for Uno's C, those up to the
            design's horizon. (concordance)
        outcomes: What is better, the most important first: later(TIME, EVENT), higher(VALUE) or
            lower(VALUE), each with any margin as a last argument. (win-ratio)
        where: Use only the rows on which a formula is true, as in 'etype == 2 & rx != "Lev"'.
        missing: More words or numbers that mean a missing value, in one column or in all, as in
            Unknown,.a or time=9999.
        sheet: The sheet to read, if a workbook has several.
        distinct: Of a patient's rows that are alike in the columns in use, use only the first.
        as_is: Only warn of repeated or summary rows, of codes such as 9999, and of times missing
            selectively.
        seed: The seed of everything random: a number, or the stream that `replay()` prints.
            Default: 2026.
        out: Write the results, with tables and plots, to this folder.
        replace: Let `out=` replace the files of another analysis.
        threads: Threads to use. Default: SLURM_CPUS_PER_TASK, or one for each CPU.
    """
    return _fit.fit_method(**locals())


def fit_itr(
    data: Any,
    time: str | float,
    event: Columns | float,
    treatment: Columns | float,
    covariates: Columns | None = None,
    *,
    confounders: Columns | None = None,
    id: str | None = None,
    labelled: str | None = None,
    method: Literal["dr-logistic", "dr-smoothed", "owl", "sup", "ss", "dr-additive", "q-learning", "quantile", "published-sup", "published-ss", "bandwidth-control"] | None = None,
    propensity: float | Literal["logistic"] | None = None,
    horizon: float | None = None,
    censoring_model: Literal["additive", "km", "km-by-arm", "cox"] | None = None,
    outcome_model: Literal["additive", "aft", "cox"] | None = None,
    labelling: Literal["logistic", "constant", "labelled-only"] | None = None,
    folds: int | None = None,
    splits: int | None = None,
    resamples: int | None = None,
    score: Literal["ipw", "pseudo-outcome", "doubly-robust"] | None = None,
    search: Literal["local-logistic", "logistic", "hinge", "smoothed", "global"] | None = None,
    start: Literal["several", "aft", "least-squares", "truth"] | None = None,
    random_starts: int | None = None,
    max_steps: int | None = None,
    tolerance: float | None = None,
    start_at: Numbers | None = None,
    decision_bandwidth: float | None = None,
    numerics: Literal["fast", "plain"] | None = None,
    kernel_bandwidth: float | None = None,
    imputation: Literal["kernel", "linear"] | None = None,
    distribution: Literal["lognormal", "weibull", "exponential", "loglogistic"] | None = None,
    level: float | None = None,
    step_size: float | None = None,
    where: str | None = None,
    missing: Columns | None = None,
    sheet: str | None = None,
    distinct: bool | None = None,
    as_is: bool | None = None,
    seed: int | str | None = None,
    out: FilePath | None = None,
    replace: bool | None = None,
    threads: int | None = None,
) -> Fit:
    """Learns whom to treat.

    `data` is a data frame or the path of a table. `event="status=dead"` names the value that means
    an event.

    Args:
        time: The follow-up time, such as months or 'end - start'. Rows with neither time nor event
            are unlabelled.
        event: 1 for an event and 0 for censoring; or name the value that means an event.
        treatment: 1 for treated and 0 for control; or name the value that means treated. A column
            with three to eight values gives a rule among them all.
        covariates: Columns or formulas, separated by commas. Text is categorical; so is
            factor(COL), and COL=VALUE is an indicator.
        confounders: Further columns or formulas that are adjusted for, but are no part of the rule.
        id: The patients' ids, for the table of recommendations.
        labelled: Use outcomes only where this formula is true; other rows are unlabelled.
        method: How the rule is fitted. One of "dr-logistic", "dr-smoothed", "owl", "sup", "ss",
            "dr-additive", "q-learning", "quantile", "published-sup", "published-ss",
            "bandwidth-control". Default: dr-logistic.
        propensity: The probability of treatment, if a trial fixed it, or "logistic" to estimate it.
            With three or more arms, a number is each arm's equal share. A study that does not set
            it uses the design's, if that is a constant. Default: logistic.
        horizon: The outcome is the time up to this one. If unset, a design's, or else the 90th
            percentile of the times; in place of that, the score "ipw" leaves times uncut.
        censoring_model: The working model of censoring. If unset, "additive", but "km" for the
            rules of q-learning, sup, ss and the published protocol. One of "additive", "km",
            "km-by-arm", "cox".
        outcome_model: The working model of the event time. If unset, "additive", but "aft" for
            those rules. One of "additive", "aft", "cox".
        labelling: The model of which rows are labelled. If unset, logistic for a value and constant
            for the rule of ss. One of "logistic", "constant", "labelled-only".
        folds: Folds for cross-fitting the value; 0 for no value. Default: 5.
        splits: Splits into folds, over which the value is averaged. If unset, from 20 for a small
            table down to 1 for a large one; in a study, 1.
        resamples: Refits on resampled data, for standard errors and intervals; 0 for none. Default:
            200.
        score: A score in place of the method's own. One of "ipw", "pseudo-outcome",
            "doubly-robust".
        search: A search in place of the method's own; "global" maximises the unsmoothed value. One
            of "local-logistic", "logistic", "hinge", "smoothed", "global".
        start: The best ascent from the least-squares, AFT and random rules, or one from the start
            named (the truth is an oracle). One of "several", "aft", "least-squares", "truth".
        random_starts: How many of several starts are random. Default: 4.
        max_steps: The most steps of an ascent.
        tolerance: An ascent has converged when the rule moves by less than this. Default: 0.00001.
        start_at: The first rule, in place of `start`: its intercept and a coefficient for each
            covariate.
        decision_bandwidth: c in the bandwidth c·m^(−1/5)·min(sd, IQR/1.34) that smooths the
            decision. Default: 0.9.
        numerics: The tuned kernels, or the slow formulas as written, for checking them. One of
            "fast", "plain". Default: fast.
        kernel_bandwidth: c in the bandwidth c·n^(−1/3) of the kernel imputation. Default: 0.2.
        imputation: How ss predicts scores: by kernel on the rule's index, or by least squares on X.
            One of "kernel", "linear". Default: kernel.
        distribution: The distribution of the survival time in the AFT model. One of "lognormal",
            "weibull", "exponential", "loglogistic". Default: lognormal.
        level: The quantile of survival that the method quantile maximises. Default: 0.5.
        step_size: A step is the gradient times this: the paper's 1/(2r). Default: 0.25.
        where: Use only the rows on which a formula is true, as in 'etype == 2 & rx != "Lev"'.
        missing: More words or numbers that mean a missing value, in one column or in all, as in
            Unknown,.a or time=9999.
        sheet: The sheet to read, if a workbook has several.
        distinct: Of a patient's rows that are alike in the columns in use, use only the first.
        as_is: Only warn of repeated or summary rows, of codes such as 9999, and of times missing
            selectively.
        seed: The seed of everything random: a number, or the stream that `replay()` prints.
            Default: 2026.
        out: Write the results, with tables and plots, to this folder.
        replace: Let `out=` replace the files of another analysis.
        threads: Threads to use. Default: SLURM_CPUS_PER_TASK, or one for each CPU.
    """
    return _fit.Fit("itr", **locals())


def fit_ushape(
    data: Any,
    time: str | float,
    event: Columns | float,
    biomarker: str | float,
    covariates: Columns | None = None,
    *,
    entry: str | float | None = None,
    left: Columns | None = None,
    right: Columns | None = None,
    subgroups: str | None = None,
    at: Columns | None = None,
    horizon: float | None = None,
    risk_from: float | None = None,
    risk_limit: float | None = None,
    jitter: bool | None = None,
    method: Literal["averaged", "mce"] | None = None,
    search: Literal["quick", "thorough"] | None = None,
    searches: int | None = None,
    bandwidth: Literal["half", "authors"] | None = None,
    interval: Literal["percentile", "delta"] | None = None,
    resamples: int | None = None,
    where: str | None = None,
    missing: Columns | None = None,
    sheet: str | None = None,
    distinct: bool | None = None,
    as_is: bool | None = None,
    seed: int | str | None = None,
    out: FilePath | None = None,
    replace: bool | None = None,
    threads: int | None = None,
) -> Fit:
    """Finds the biomarker value of lowest risk, if the data support a U shape.

    `data` is a data frame or the path of a table.

    Args:
        time: The follow-up time, such as months or 'end - start'.
        event: 1 for an event and 0 for censoring; or name the value that means an event.
        entry: The time after which a patient is at risk, on the scale of `time=`: with age as the
            time scale, the age at enrolment.
        biomarker: The measurement whose value of lowest risk is sought.
        covariates: Covariates that move the risk, but not the critical point, separated by commas.
            Text is categorical; so is factor(COL), and COL=VALUE is an indicator.
        left: Covariates of the falling arm; they move the critical point.
        right: Covariates of the rising arm; one may be on the left too.
        subgroups: Give each value of this column its own critical point and right slope.
        at: The patient to report on; naming the biomarker asks for survival there. What is not
            named is at its median, or its commonest category.
        horizon: Risk means an event by this time; the median of the times, if unset.
        risk_from: With `entry=`, risk is that of a patient who is free of the event at this time;
            the median time of entry, if unset.
        risk_limit: Find the biomarker values whose risk is at most this, a fraction such as 0.1.
        jitter: Spread each biomarker value at random within its recording step.
        method: A V and smooth curves, averaged by their fit; or the V with the largest C-index. One
            of "averaged", "mce". Default: averaged.
        search: The search of `mce`: 60 greedy generations of differential evolution, or 150
            exploring ones. One of "quick", "thorough". Default: quick.
        searches: Independent searches of `mce`, of which the best is kept. Default: 1.
        bandwidth: The bandwidth of the risk curve of `mce`: the authors' 1.06 sd(H) n^(−1/5), or
            half of it. One of "half", "authors". Default: half.
        interval: The bootstrap interval of a critical point. One of "percentile", "delta". Default:
            percentile.
        resamples: Bootstrap resamples, for standard errors and intervals; 0 for none. Default: 500.
        where: Use only the rows on which a formula is true, as in 'etype == 2 & rx != "Lev"'.
        missing: More words or numbers that mean a missing value, in one column or in all, as in
            Unknown,.a or time=9999.
        sheet: The sheet to read, if a workbook has several.
        distinct: Of a patient's rows that are alike in the columns in use, use only the first.
        as_is: Only warn of repeated or summary rows, of codes such as 9999, and of times missing
            selectively.
        seed: The seed of everything random: a number, or the stream that `replay()` prints.
            Default: 2026.
        out: Write the results, with tables and plots, to this folder.
        replace: Let `out=` replace the files of another analysis.
        threads: Threads to use. Default: SLURM_CPUS_PER_TASK, or one for each CPU.
    """
    return _fit.Fit("ushape", **locals())


def fit_cure(
    data: Any,
    origin: Columns | float,
    event: Columns | float,
    covariates: Columns | None = None,
    *,
    patterns: Any = None,
    method: Literal["sieve", "midpoint"] | None = None,
    pool_origins: bool | None = None,
    cure: bool | None = None,
    incidence: Columns | None = None,
    latency: Columns | None = None,
    tail: Literal["zero", "linear"] | None = None,
    knots: int | None = None,
    plateau: float | None = None,
    resamples: int | None = None,
    where: str | None = None,
    missing: Columns | None = None,
    sheet: str | None = None,
    distinct: bool | None = None,
    as_is: bool | None = None,
    seed: int | str | None = None,
    out: FilePath | None = None,
    replace: bool | None = None,
    threads: int | None = None,
) -> Fit:
    """Fits a mixture cure model.

    `data` is a data frame or the path of a table. `origin` and `event` each name the two ends of an
    interval.

    Args:
        origin: The columns of the interval (LEFT, RIGHT] that holds the origin; one column if it is
            known.
        event: The same for the event, on the same clock. An empty or Inf right end means censored,
            and equal ends are an exact time.
        covariates: The covariates of each part that has no list of its own, separated by commas.
            Text is categorical; so is factor(COL), and COL=VALUE is an indicator.
        method: Whether an origin known only to an interval is summed over Turnbull's estimate, or
            imputed at its midpoint, which shrinks hazard ratios. One of "sieve", "midpoint".
            Default: sieve.
        pool_origins: Whether all origins have one distribution, even where the data show that it
            depends on the covariates.
        cure: Whether the model has a cure part. Without one it is a Cox model with a linear tail.
            Default: true.
        incidence: The covariates of the odds of being susceptible; all if unset.
        latency: The covariates of the hazard; all if unset.
        tail: Susceptible subjects' survival after the last possible event: from a cumulative hazard
            that continues in a straight line, or zero, so that whoever is still free of it is
            cured. One of "zero", "linear". Default: linear.
        knots: The spline's interior knots; if unset, the fifth root of the number of rows, rounded
            down, and at least 3.
        plateau: The share of censored subjects who must outlast the last events, to identify a
            cure; 0 turns off this check and the tests against the model with no cure part. Default:
            0.05.
        resamples: Bootstrap resamples of subjects; with 0, standard errors come from the
            information matrix. Default: 0.
        where: Use only the rows on which a formula is true, as in 'etype == 2 & rx != "Lev"'.
        missing: More words or numbers that mean a missing value, in one column or in all, as in
            Unknown,.a or time=9999.
        sheet: The sheet to read, if a workbook has several.
        distinct: Of a patient's rows that are alike in the columns in use, use only the first.
        as_is: Only warn of repeated or summary rows, of codes such as 9999, and of times missing
            selectively.
        seed: The seed of everything random: a number, or the stream that `replay()` prints.
            Default: 2026.
        out: Write the results, with tables and plots, to this folder.
        replace: Let `out=` replace the files of another analysis.
        patterns: A table of covariate values at which to give cure fractions and curves.
        threads: Threads to use. Default: SLURM_CPUS_PER_TASK, or one for each CPU.
    """
    return _fit.Fit("cure", **locals())
