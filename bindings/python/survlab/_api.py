"""The functions that take the program's options. `just docs` writes this file."""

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
    """Runs or resumes a study.

    `config` is a dict, the path of a study file, or the name of a shipped study. `help(survlab)`
    has an example, and `list_methods` lists the keys. `methods` adds methods by label: each is a
    function, a built-in method's name, or a dict of options, with any function under "function". In
    a list, bare names choose which methods run. `quiet` hides progress. Without `out`, the stored
    fits and a file for each table and plot go to a folder under results/, which is named after the
    study's title.

    Args:
        out: The results folder. Default: results/<the file's name>.
        reps: The number of replications, in place of the file's `replications` or `precision`.
        seed: The random seed, in place of the file's `seed`.
        resamples: The number of resamples for every method that can resample; 0 for none.
        retry_failed: Make the fits that are stored as failed again, as after a time limit on a busy
            node.
        threads: The number of threads. Default: SLURM_CPUS_PER_TASK, or one for each CPU.

    Formula syntax:
        Formulas follow R's syntax and work row by row, with true as 1 and false as 0. Arguments are
        given by position. Put a name that has spaces between backticks. Compare a factor with its
        quoted levels by `==`, `!=` or `%in%`, as in `stage == 'III'`. A formula may have 10000
        characters, and may nest 100 deep.

    Operators:
        Each row binds more tightly than the rows below it.
        `^`: A power, also written `**`. Powers group from the right.
        `-x` `+x`: A sign.
        `%%` `%/%` `%in%`: The remainder, integer division, and membership of a list, as in `x %in%
            c(1, 2)`.
        `*` `/`: Multiplication and division.
        `+` `-`: Addition and subtraction.
        `==` `!=` `<` `<=` `>` `>=`: Comparisons. They do not chain, so write `a < b & b < c`.
        `!x`: Logical not.
        `&`: Logical and, also written `&&`.
        `|`: Logical or, also written `||`.

    Functions:
        `abs(x)`: The absolute value.
        `sqrt(x)`: The square root.
        `exp(x)`: The exponential function.
        `expm1(x)`: exp(x) − 1, accurate near 0.
        `log(x)`: The natural logarithm.
        `log2(x)`: The logarithm to base 2.
        `log10(x)`: The logarithm to base 10.
        `log1p(x)`: log(1 + x), accurate near 0.
        `sin(x)`: The sine of x radians.
        `cos(x)`: The cosine of x radians.
        `tan(x)`: The tangent of x radians.
        `atan(x)`: The inverse tangent.
        `tanh(x)`: The hyperbolic tangent.
        `lgamma(x)`: The logarithm of the gamma function.
        `trunc(x)`: x rounded towards 0.
        `floor(x)`: x rounded down.
        `ceiling(x)`: x rounded up.
        `round(x)`: The nearest whole number, and at a tie the even one.
        `sign(x)`: −1, 0 or 1.
        `plogis(x)`: The inverse logit, 1/(1 + exp(−x)).
        `qlogis(x)`: The logit, log(x/(1 − x)).
        `pnorm(x)`: The standard normal distribution function.
        `dnorm(x)`: The standard normal density.
        `qnorm(x)`: The standard normal quantile function.
        `is.na(x)`: Whether x is missing.
        `log(x, base)`: The logarithm to any base.
        `round(x, digits)`: x rounded to this number of decimal places.
        `ifelse(test, yes, no)`: `yes` in the rows where `test` is true, and `no` in the others.
        `coalesce(a, b, ...)`: The first argument that is not missing.
        `pmin(a, b, ...)`: The least argument in each row.
        `pmax(a, b, ...)`: The greatest argument in each row.
        `min(a, b, ...)`: Another name for `pmin`. Unlike R's `min`, it works row by row.
        `max(a, b, ...)`: Another name for `pmax`. Unlike R's `max`, it works row by row.

    Constants:
        `pi`: 3.14159…
        `TRUE`: The number 1.
        `FALSE`: The number 0.
        `Inf`: Infinity, as for an event that never happens.
        `NA`: A missing value.
        A design's formulas may also use its parameters, its `n` and its `horizon`.

    Distributions:
        In a design's variables, covariates and errors, a distribution is a function, and each call
        is a fresh draw for each subject. Its arguments may use earlier variables, so
        `normal(0.6*x1, 0.8)` is correlated with `x1`. A missing argument gives a missing draw.
        `normal(mean, sd)`: The normal distribution. Call it with sd ≥ 0.
        `uniform(min, max)`: The continuous uniform distribution. Call it with min ≤ max.
        `bernoulli(p)`: 1 with probability p, and otherwise 0. Call it with p from 0 to 1.
        `choice(a, b, ...)`: One of the arguments, each with equal probability. Call it with at
            least one value.
        `categorical(p1, p2, ...)`: 1, 2, … with probabilities in proportion to the arguments. Call
            it with weights ≥ 0, not all 0.
        `binomial(size, p)`: The number of successes in `size` trials. Call it with a whole size ≥
            0, and p from 0 to 1.
        `poisson(mean)`: The Poisson distribution. Call it with mean ≥ 0.
        `gamma(shape, rate)`: The gamma distribution with mean shape/rate, rounded to about 7
            digits. Call it with both finite and > 0.
        `beta(shape1, shape2)`: The beta distribution, rounded to about 7 digits. Call it with both
            > 0.
        `exponential(rate)`: An event time with the constant hazard `rate`. Call it with rate ≥ 0.
        `logistic(location, scale)`: The logistic distribution. Call it with scale ≥ 0.
        `extreme_value(location, scale)`: location + scale·log E with E ~ Exp(1): the error of a
            Weibull model. Call it with scale ≥ 0.
        `t(df)`: Student's t distribution. Call it with df > 0.
        `lognormal(meanlog, sdlog)`: An event time whose logarithm is normal. Call it with sdlog >
            0.
        `weibull(shape, scale)`: An event time with cumulative hazard (t/scale)^shape. Call it with
            both > 0.
        `loglogistic(shape, scale)`: An event time with survival 1/(1 + (t/scale)^shape). Call it
            with both > 0.
        `gompertz(shape, rate)`: An event time with hazard rate·exp(shape·t). If shape < 0, some
            times are infinite. Call it with rate ≥ 0.
        `piecewise(rate, time, rate, ...)`: An event time whose hazard starts at the first rate, and
            changes at each time to the next. Call it with rates ≥ 0 and rising times ≥ 0.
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
        reps: The number of replications, in place of the file's `replications` or `precision`.
        seed: The random seed, in place of the file's `seed`.
        resamples: The number of resamples for every method that can resample; 0 for none.
        scenario: The scenario whose sample is shown: its id, its number, or `n=500,censoring=0.1`.
            Default: 1.
        generate: Run the design's generator, to show its samples.
        threads: The number of threads. Default: SLURM_CPUS_PER_TASK, or one for each CPU.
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
    plots: Columns | None = None,
    plot_scenarios: Columns | None = None,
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
        estimate: The column of estimates. A row with no estimate counts as a failed fit. Required.
        se: The column of standard errors.
        lower: The column of the lower limits of 95% confidence intervals. Without it, Wald
            intervals are used.
        upper: The column of the upper limits of 95% confidence intervals.
        p_value: The column of p-values. Without it, the Wald test of 0 is used.
        truth: The true value, or the column that holds it.
        method: The column that names the method.
        estimand: The column that names the estimand, if there are several.
        rep: The column that numbers the replications, and so pairs the methods. Required.
        by: The columns that tell scenarios apart.
        reference: The method that the others are compared with.
        alpha: The significance level of the tests behind power. Default: 0.05.
        aim: A sentence or two on what the study is for, with which the report opens.
        rows: What runs down a table, outermost first: names of factors, and the words scenario,
            method, estimand and measure. By default it is whatever `columns` does not name.
        columns: What runs across a table, in the same words as `rows`. By default it is the first
            of measure, estimand and method that `rows` does not name. A factor that is in neither
            list gets a table for each of its levels.
        measures: The performance measures to tabulate, in order, each by its name (coverage) or its
            heading (CP). By default the usual measures that apply are shown.
        estimands: The estimands to tabulate and plot, in order. By default all are shown.
        digits: The number of decimal places. MSE gets one more, PCD one fewer, and other
            percentages two fewer. By default it is 3, or what suits an estimand on a very small or
            large scale.
        plots: The plots to write; the first opens the report. Each is a measure (coverage), a kind
            of plot (zip, distribution, over-time, nested-loop, paired, common, by-estimand, solved,
            bounds, stopping), the name of one plot's file (x1-bias), or one of the words default,
            all and none. By default a few plots are chosen to suit the study.
        plot_scenarios: The scenarios that the plots show, each by its name or as a level of a
            factor, such as "n = 200". A scenario is shown if it has one of the listed levels of
            every listed factor. By default all are shown, and the tables always have them all.
        out: The folder in which to write the report. Required.
        title: The report's title. Default: the file's name.
        label: The text to show in place of the name of a method, an estimand, a factor or a level.
        caption: The title of a table or a plot, by the name of its file without the extension.
        missing: Further codes for a missing value, in all columns or in one, as in Unknown,.a or
            time=9999.
        sheet: The sheet to read, if a workbook has several.
        threads: The number of threads. Default: SLURM_CPUS_PER_TASK, or one for each CPU.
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
        time: The observed time, to the event or to censoring; by default the column `time`. (cox,
            aft, flexible, fine-gray, kaplan-meier, cumulative-incidence, log-rank, modest-log-rank,
            maxcombo, concordance)
        event: The event indicator; by default the column `event` or, for competing risks, cause 1.
            (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence, log-rank,
            modest-log-rank, maxcombo, concordance)
        entry: The time after which a row is at risk, for delayed entry (left truncation) or (start,
            stop] rows. (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence,
            log-rank, modest-log-rank, maxcombo, concordance)
        strata: The variables that define strata. In a regression each stratum has its own baseline
            hazard (in `aft`, only its own scale). Tests and rank statistics compare subjects within
            strata. (cox, aft, flexible, fine-gray, log-rank, modest-log-rank, maxcombo,
            concordance, win-ratio)
        weights: Each row's weight, which is treated as known. (cox, aft, flexible, fine-gray,
            kaplan-meier, cumulative-incidence, interval-cox, log-rank, modest-log-rank, maxcombo,
            concordance, win-ratio)
        cluster: The cluster identifier. Standard errors allow for dependence between the rows of a
            cluster.
        id: The subject identifier, where a subject has several (entry, time] rows. (cox, aft,
            flexible, fine-gray, kaplan-meier, cumulative-incidence, log-rank, modest-log-rank,
            maxcombo, concordance)
        treatment: The treatment column, coded 1 for treated and 0 for control, or COL=VALUE for the
            value that means treated. It becomes the term `treatment`, which is the one tested.
            (cox, aft, flexible, fine-gray, interval-cox)
        propensity: The terms of a logistic regression of the treatment, whose fitted propensity
            scores weight the arms. (cox, aft, flexible, fine-gray, kaplan-meier,
            cumulative-incidence, interval-cox, log-rank, modest-log-rank, maxcombo, win-ratio)
        censoring: The terms of a Cox model of censoring, fitted in each arm, which gives inverse
            probability of censoring weights. (cox, fine-gray, kaplan-meier, cumulative-incidence,
            log-rank, modest-log-rank, maxcombo)
        dropout: Which censored rows count as drop-outs in the model for censoring weights; by
            default all. (cox, fine-gray, kaplan-meier, cumulative-incidence, log-rank,
            modest-log-rank, maxcombo)
        ties: The approximation to the partial likelihood for tied event times. (cox) Takes one of
            "efron", "breslow". Default: efron.
        robust: Whether to use robust (sandwich) standard errors. By default they are used with
            weights and, unless there is a frailty, with clusters or several events for a subject.
            Set it to false for frequency weights. (cox, aft, flexible)
        frailty: Adds a frailty shared by the rows of each `cluster`, or else of each `id`, and the
            estimand `frailty_variance`. (cox) Takes "gamma".
        test: The term that `no_effect` tests, or one level of it such as "stage=3"; by default
            `treatment`, if no other term uses it. A term of several columns gets a chi-squared
            test, which has no side. (cox, aft, flexible, fine-gray, interval-cox)
        standardise: Whether to add regression-standardised (marginal) survival and restricted means
            at `horizon` or, with competing events, cumulative incidence and time lost. Each
            subject's curve is predicted under both arms, and the curves are averaged. (cox, aft,
            flexible, fine-gray, interval-cox)
        statistic: The test that gives `no_effect`. For a single column the likelihood-ratio
            statistic is given as its signed root. That test cannot be used with weights, resamples
            or imputation, nor with clusters unless there is a frailty. (cox, aft, flexible,
            interval-cox) Takes one of "wald", "likelihood-ratio". Default: wald.
        horizon: The time at which this method estimates survival or incidence, and up to which
            restricted means run. By default it is the design's horizon or, in `fit`, the end of
            follow-up in the arm where that comes first. (cox, aft, flexible, fine-gray,
            kaplan-meier, cumulative-incidence, turnbull, interval-cox)
        shorten_horizon: Whether to reduce the horizon, where needed, to the earliest of the last
            observed times of the arms and strata. The estimand `horizon` gives the one that was
            used. (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence, turnbull,
            interval-cox)
        null: The value of the tested estimand under the null hypothesis. For example, "log(1.3)"
            with the alternative "benefit" tests non-inferiority of a hazard ratio. (cox, aft,
            flexible, fine-gray, kaplan-meier, cumulative-incidence, turnbull, interval-cox)
            Default: 0.
        suffix: A label added to each estimand's name after a colon, so that another endpoint has
            truths of its own: "pfs" gives `log_hr:treatment:pfs`. (cox, aft, flexible, fine-gray,
            kaplan-meier, cumulative-incidence, turnbull, interval-cox, concordance, win-ratio)
        resamples: Bootstrap resamples, of clusters if there are any; by default 500 where the
            method has no standard errors of its own, and otherwise none.
        alternative: The alternative hypothesis of the tests: two-sided, or the side on which they
            reject. Takes one of "two-sided", "benefit", "harm", "less", "greater". Default:
            two-sided.
        target: The target population of `propensity=` weights: everyone ("ate", the default), the
            treated ("att"), or the patients who could get either arm ("overlap"). (cox, aft,
            flexible, fine-gray, kaplan-meier, cumulative-incidence, interval-cox, log-rank,
            modest-log-rank, maxcombo, win-ratio) Takes one of "ate", "att", "overlap".
        impute: The covariates whose missing values are filled in by multiple imputation. The fits
            are pooled by Rubin's rules. (cox, aft, flexible, fine-gray, kaplan-meier,
            cumulative-incidence, turnbull, interval-cox)
        impute_from: The predictors of the imputation model, beside the outcome. By default they are
            the method's other variables, the treatment and up to 50 strata; if you list predictors,
            include those. (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence,
            turnbull, interval-cox)
        draws: The number of imputations. (cox, aft, flexible, fine-gray, kaplan-meier,
            cumulative-incidence, turnbull, interval-cox) Default: 30.
        covariates: The model's terms, separated by commas: columns, formulas, factor(COL), ns(COL,
            3), poly(COL, 2) and their products. A column of text is a factor, COL=VALUE is an
            indicator, and NAME=TERM gives a term a name. (cox, aft, flexible, fine-gray,
            interval-cox)
        distribution: The distribution of the event time. Weibull and exponential fits also give log
            hazard ratios, unless there are strata. (aft) Takes one of "lognormal", "weibull",
            "exponential", "loglogistic". Default: weibull.
        frailty: Adds a frailty shared by the rows of each `cluster`, or else of each `id`, and the
            estimand `frailty_variance`. It needs the Weibull or the exponential distribution. (aft)
            Takes "gamma".
        df: The degrees of freedom of the baseline spline, which has one fewer interior knots. With
            1 the model is Weibull or, on the odds scale, log-logistic. (flexible) Default: 3.
        scale: Proportional hazards ("hazard"), which gives `log_hr`, or proportional odds ("odds"),
            which gives `log_or`. (flexible) Takes one of "hazard", "odds". Default: hazard.
        frailty: Adds a frailty shared by the rows of each `cluster`, or else of each `id`, and the
            estimand `frailty_variance`. It needs the hazard scale. (flexible) Takes "gamma".
        competing: The indicator of a competing event; by default any `cause` other than 0 and the
            cause of interest. (fine-gray, cumulative-incidence)
        treatment: The indicator of the treated arm; by default the column `treatment`. With 0 there
            are no arms. (kaplan-meier, cumulative-incidence, turnbull, log-rank, modest-log-rank,
            maxcombo, win-ratio)
        left: The last time seen without the event, and 0 or missing for a left-censored time; by
            default the one column whose name ends in `left`. (turnbull, interval-cox)
        right: The first time seen with the event, and missing or Inf if it never was; by default
            the one column whose name ends in `right`. (turnbull, interval-cox)
        knots: The number of interior knots of the baseline hazard. By default it is the cube root
            of the number of events, rounded down, and at least 3. (interval-cox)
        rho: The exponent ρ of the Fleming–Harrington weight S(t−)^ρ·(1 − S(t−))^γ, where S is the
            pooled Kaplan–Meier curve. A value above 0 stresses early differences. (log-rank)
            Default: 0.
        gamma: The exponent γ of the Fleming–Harrington weight. A value above 0 stresses late
            differences. (log-rank) Default: 0.
        t_star: The time t* after which the weights stop growing: they are 1/max(S(t−), S(t*)),
            where S is the pooled Kaplan–Meier curve. Set this or `s_star`. (modest-log-rank)
        s_star: The survival probability s* below which the weights stop growing: they are
            1/max(S(t−), s*). Set this or `t_star`. (modest-log-rank)
        rho: The Fleming–Harrington exponent ρ of each weighted log-rank test. Up to three tests may
            be listed, or four if every exponent is 0 or 1. (maxcombo) Default: [0, 0, 1, 1].
        gamma: The Fleming–Harrington exponent γ of each weighted log-rank test, in the order of
            `rho`. (maxcombo) Default: [0, 1, 0, 1].
        score: The risk score: higher for a subject whose event should come earlier. (concordance)
        weighting: How comparable pairs are weighted: equally, for Harrell's C, or by the inverse
            probability of censoring, for Uno's C. (concordance) Takes one of "harrell", "uno".
            Default: harrell.
        horizon: The time up to which events count. By default Harrell's C uses all events, and
            Uno's C uses those up to the design's horizon. (concordance)
        outcomes: The outcomes in order of priority: later(TIME, EVENT) for a censored time, and
            higher(VALUE) or lower(VALUE) for a measurement. Each argument is a formula. An optional
            last argument is a margin, and a smaller difference does not decide a pair. (win-ratio)
        where: Use only the rows on which a formula is true, as in 'etype == 2 & rx != "Lev"'.
        missing: Further codes for a missing value, in all columns or in one, as in Unknown,.a or
            time=9999.
        sheet: The sheet to read, if a workbook has several.
        distinct: Keep only the first of a patient's rows that are identical in the columns in use.
        as_is: Warn, and do not stop, at repeated or summary rows, codes such as 9999, and
            selectively missing times.
        seed: The random seed: a number, or the stream that `replay()` prints. Default: 2026.
        out: Write the results, with tables and plots, to this folder.
        replace: Let `out=` replace the files of another analysis.
        threads: The number of threads. Default: SLURM_CPUS_PER_TASK, or one for each CPU.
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
    """Estimates an individualised treatment rule.

    `data` is a data frame or the path of a table. `event="status=dead"` names the value that means
    an event.

    Args:
        time: The follow-up time, such as months or 'end - start'. Rows with neither time nor event
            are unlabelled, and still get a recommendation. Rows with only one of the two are
            dropped. Required.
        event: The event indicator: 1 for an event and 0 for censoring, or name the value that means
            an event. Required.
        treatment: The arm: 1 for treated and 0 for control, or name the values that mean treated,
            as in rx=A,B. A column with three to eight values gives a rule among them all; each arm
            then needs 10 rows with an outcome. Required.
        covariates: The covariates that the rule may use: columns or formulas, separated by commas.
            Text is categorical; so is factor(COL), and COL=VALUE is an indicator.
        confounders: Further columns or formulas that are adjusted for but do not enter the rule,
            such as the hospital or the year of diagnosis. New patients do not need them.
        id: The column of patient ids, which is copied to the recommendations.
        labelled: Use outcomes only where this formula is true. Rows on which it is false or missing
            are unlabelled.
        method: The method that fits the rule. Takes one of "dr-logistic", "dr-smoothed", "owl",
            "sup", "ss", "dr-additive", "q-learning", "quantile", "published-sup", "published-ss",
            "bandwidth-control". Default: dr-logistic.
        propensity: The probability of treatment, if a trial fixed it, or "logistic" to estimate it
            from the covariates and confounders. With three or more arms, a number must be each
            arm's equal share. A study that does not set it uses the design's, if that is a
            constant; the published protocol then assumes equal allocation. Default: logistic.
        horizon: The horizon τ of the restricted mean survival time. If unset, it is a study
            design's horizon, or else the 90th percentile of the observed times, or the end of an
            arm's follow-up if that is earlier and its last patient is censored. With `score =
            "ipw"`, times are truncated only if this option is set. The rule of q-learning does not
            depend on it.
        censoring_model: The working model of censoring: a penalised additive Cox model, one
            Kaplan–Meier curve, one for each arm, or a linear Cox model with treatment interactions.
            If unset, it is "additive", but "km" for the rules of q-learning, sup, ss and the
            published protocol. Takes one of "additive", "km", "km-by-arm", "cox".
        outcome_model: The working model of the event time: a penalised additive model, or a linear
            lognormal AFT or Cox model with treatment interactions. If unset, it is "additive", but
            "aft" for the rules of q-learning, sup, ss and the published protocol. Takes one of
            "additive", "aft", "cox".
        labelling: The assumption about which rows have an outcome: "logistic" for missing at
            random, "constant" for missing completely at random, or "labelled-only" to ignore the
            other rows. If unset, it is "logistic" for a value and "constant" for the rule of ss.
            Takes one of "logistic", "constant", "labelled-only".
        folds: The number of folds for cross-fitting the rule's value; 0 for no value. Default: 5.
        splits: The number of splits into folds, over which the value is averaged. If unset, it is
            about 9000/n with five folds and two arms, from 1 to 20; in a study it is 1.
        resamples: The number of resamples for the coefficients' standard errors: perturbations for
            the estimators of Li et al., and bootstrap samples otherwise. With 0, dr-logistic and
            q-learning use a formula. Default: 200.
        score: The estimate of each patient's treatment effect. If unset, it is "doubly-robust" for
            dr-logistic and dr-smoothed, "pseudo-outcome" for owl, and "ipw" for sup and ss. Takes
            one of "ipw", "pseudo-outcome", "doubly-robust".
        search: How the scores become a rule. If unset, it is "local-logistic" for dr-logistic,
            "hinge" for owl, and "smoothed" for dr-smoothed, sup and ss. "logistic" omits the local
            refits, and "global" maximises the unsmoothed value, with no intervals. Takes one of
            "local-logistic", "logistic", "hinge", "smoothed", "global".
        start: The starting rule of the search. "several" keeps the best ascent from the
            least-squares rule, the AFT rule and random rules. "truth" makes the method an oracle.
            Takes one of "several", "aft", "least-squares", "truth".
        random_starts: The number of random starting rules, when start is "several". Default: 4.
        max_steps: The largest number of steps in a search.
        tolerance: A search has converged when the normalised coefficients move by less than this.
            Default: 0.00001.
        start_at: The starting rule, in place of `start`: an intercept and a coefficient for each
            covariate.
        decision_bandwidth: The constant c in the bandwidth c·m^(−1/5)·min(sd, IQR/1.34) that
            smooths the decision, for an index over m rows. Default: 0.9.
        numerics: The arithmetic: "fast" uses vector kernels and a grid, and "plain" computes the
            formulas as written, for checking. Takes one of "fast", "plain". Default: fast.
        kernel_bandwidth: The constant c in the bandwidth c·n^(−1/3) of the kernel regression that
            imputes scores. Default: 0.2.
        imputation: How ss imputes the scores of unlabelled rows: by kernel regression on the rule's
            index, or by linear regression on the covariates. Takes one of "kernel", "linear".
            Default: kernel.
        distribution: The distribution of the survival time in the AFT model. Takes one of
            "lognormal", "weibull", "exponential", "loglogistic". Default: lognormal.
        level: The quantile of survival that the rule maximises; 0.5 is the median. Default: 0.5.
        step_size: The multiple of the gradient that makes one step, which is 1/(2r) in Li et al.
            Default: 0.25.
        where: Use only the rows on which a formula is true, as in 'etype == 2 & rx != "Lev"'.
        missing: Further codes for a missing value, in all columns or in one, as in Unknown,.a or
            time=9999.
        sheet: The sheet to read, if a workbook has several.
        distinct: Keep only the first of a patient's rows that are identical in the columns in use.
        as_is: Warn, and do not stop, at repeated or summary rows, codes such as 9999, and
            selectively missing times.
        seed: The random seed: a number, or the stream that `replay()` prints. Default: 2026.
        out: Write the results, with tables and plots, to this folder.
        replace: Let `out=` replace the files of another analysis.
        threads: The number of threads. Default: SLURM_CPUS_PER_TASK, or one for each CPU.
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
        time: The follow-up time, such as months or 'end - start'. Required.
        event: The event indicator: 1 for an event and 0 for censoring, or name the value that means
            an event. Required.
        entry: The time of delayed entry (left truncation), on the scale of `time=`: with age as the
            time scale, the age at enrolment. Rows whose time is not after their entry are dropped.
        biomarker: The measurement whose value of lowest risk is sought. Required.
        covariates: Covariates that move the risk, but not the critical point, separated by commas.
            Text is categorical; so is factor(COL), and COL=VALUE is an indicator.
        left: Covariates of the falling arm of the U. They move the critical point.
        right: Covariates of the rising arm of the U. They move the critical point, and may be on
            the falling arm too.
        subgroups: Give each value of this column its own critical point and right slope.
        at: The covariate profile to report on, such as age=60,sex=f. Other covariates are at their
            median or commonest category. Naming the biomarker adds survival at that value.
        horizon: Risks are those of an event by this time, which is the median of the times if
            unset. It affects the curve, survival and the region, but not the critical point.
        risk_from: With `entry=`, risk is that of a patient who is free of the event at this time;
            the median time of entry, if unset.
        risk_limit: Add the critical region: the biomarker values whose risk is at most this, a
            fraction such as 0.1.
        jitter: Move each biomarker value at random by up to half its recording step, to see how
            much rounding matters.
        method: The estimator. "averaged" weights a V and smooth Cox curves by AICc; "mce" finds the
            V with the largest C-index. Takes one of "averaged", "mce". Default: averaged.
        search: The differential evolution of `mce`: "quick" has 60 greedy generations, and
            "thorough" has 150 that explore more widely. Takes one of "quick", "thorough". Default:
            quick.
        searches: The number of independent searches of `mce`. The best is kept, and their spread
            shows whether they agree. Default: 1.
        bandwidth: The kernel bandwidth of the risk curve of `mce`. "authors" is 1.06 sd(H)
            n^(−1/5), and "half" is half of that, which is rougher but less biased. Takes one of
            "half", "authors". Default: half.
        interval: The bootstrap interval of a critical point or of a difference: percentiles, or
            ±1.96 standard errors. For `mce` that standard error is by the delta method, and a few
            large slopes can inflate it in small samples. Takes one of "percentile", "delta".
            Default: percentile.
        resamples: The number of bootstrap resamples, for standard errors and intervals; 0 for none.
            Default: 500.
        where: Use only the rows on which a formula is true, as in 'etype == 2 & rx != "Lev"'.
        missing: Further codes for a missing value, in all columns or in one, as in Unknown,.a or
            time=9999.
        sheet: The sheet to read, if a workbook has several.
        distinct: Keep only the first of a patient's rows that are identical in the columns in use.
        as_is: Warn, and do not stop, at repeated or summary rows, codes such as 9999, and
            selectively missing times.
        seed: The random seed: a number, or the stream that `replay()` prints. Default: 2026.
        out: Write the results, with tables and plots, to this folder.
        replace: Let `out=` replace the files of another analysis.
        threads: The number of threads. Default: SLURM_CPUS_PER_TASK, or one for each CPU.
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
        origin: The two columns of the interval (LEFT, RIGHT] that contains the origin, or one
            column if the origin is known exactly. Required.
        event: The two columns of the interval (LEFT, RIGHT] that contains the event, on the same
            time scale as the origin. An empty or Inf right end means right-censored, and equal ends
            mean an exact time. Required.
        covariates: The covariates of both incidence and latency, separated by commas, unless a part
            has its own list. Text is categorical; so is factor(COL), and COL=VALUE is an indicator.
        method: How to treat an interval-censored origin. "sieve" sums the likelihood over
            Turnbull's estimate of its distribution; "midpoint" imputes the interval's midpoint,
            which attenuates hazard ratios. Takes one of "sieve", "midpoint". Default: sieve.
        pool_origins: Whether to give all origins one distribution, even where the data show that it
            depends on the covariates.
        cure: Whether the model has a cure part. Without one it is a Cox model, whose cumulative
            hazard has a linear tail. Default: true.
        incidence: The covariates of the incidence part, the odds of being susceptible; all
            covariates if unset.
        latency: The covariates of the latency part, the hazard of susceptible subjects; all
            covariates if unset.
        tail: The survival of susceptible subjects after the last possible event. With "linear",
            their cumulative hazard continues in a straight line. With "zero", whoever is still free
            of the event is cured, and intervals cover too seldom if events in fact go on. Takes one
            of "zero", "linear". Default: linear.
        knots: The number of interior knots of the baseline hazard. If unset, it is the fifth root
            of the number of rows, rounded down, and at least 3. With fewer, a falling hazard is
            more often mistaken for cure; with very many, a true cure is missed.
        plateau: The share of censored subjects who must be followed beyond the last events for a
            cure fraction to be reported. 0 turns off this check and the tests against the model
            with no cure part. Default: 0.05.
        resamples: The number of bootstrap resamples of subjects; with 0, standard errors come from
            the information matrix. Default: 0.
        where: Use only the rows on which a formula is true, as in 'etype == 2 & rx != "Lev"'.
        missing: Further codes for a missing value, in all columns or in one, as in Unknown,.a or
            time=9999.
        sheet: The sheet to read, if a workbook has several.
        distinct: Keep only the first of a patient's rows that are identical in the columns in use.
        as_is: Warn, and do not stop, at repeated or summary rows, codes such as 9999, and
            selectively missing times.
        seed: The random seed: a number, or the stream that `replay()` prints. Default: 2026.
        out: Write the results, with tables and plots, to this folder.
        replace: Let `out=` replace the files of another analysis.
        patterns: A table of covariate values at which to give cure fractions and curves.
        threads: The number of threads. Default: SLURM_CPUS_PER_TASK, or one for each CPU.
    """
    return _fit.Fit("cure", **locals())
