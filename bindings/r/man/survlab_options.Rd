% `just docs` writes this file from the program's declarations.
\encoding{UTF-8}
\name{survlab_options}
\alias{survlab_options}
\title{The further arguments of studies and fits}
\description{
Each function takes these by name, in its \code{\dots}. A column is named in quotes. An option of
\code{fit_method} that only some methods take has their names after it.
}
\section{run_study}{
Runs or resumes a study.

\describe{
\item{\code{out}}{The results folder. Default: results/<the file's name>.}
\item{\code{reps}}{The number of replications, in place of the file's \code{replications} or
  \code{precision}.}
\item{\code{seed}}{The random seed, in place of the file's \code{seed}.}
\item{\code{resamples}}{The number of resamples for every method that can resample; 0 for none.}
\item{\code{retry_failed}}{Make the fits that are stored as failed again, as after a time limit on a
  busy node.}
}

Shared arguments: \code{threads}.
}
\section{check_study}{
Validates a study, and shows its scenarios, its truths, a sample and its cost.

\describe{
\item{\code{reps}}{The number of replications, in place of the file's \code{replications} or
  \code{precision}.}
\item{\code{seed}}{The random seed, in place of the file's \code{seed}.}
\item{\code{resamples}}{The number of resamples for every method that can resample; 0 for none.}
\item{\code{scenario}}{The scenario whose sample is shown: its id, its number, or
  \code{n=500,censoring=0.1}. Default: 1.}
\item{\code{generate}}{Run the design's generator, to show its samples.}
}

Shared arguments: \code{threads}.
}
\section{summarise_results}{
Makes a study's tables and plots from anyone's per-replication results.

\describe{
\item{\code{estimate}}{The column of estimates. A row with no estimate counts as a failed fit.
  Required.}
\item{\code{se}}{The column of standard errors.}
\item{\code{lower}}{The column of the lower limits of 95\% confidence intervals. Without it, Wald
  intervals are used.}
\item{\code{upper}}{The column of the upper limits of 95\% confidence intervals.}
\item{\code{p_value}}{The column of p-values. Without it, the Wald test of 0 is used.}
\item{\code{truth}}{The true value, or the column that holds it.}
\item{\code{method}}{The column that names the method.}
\item{\code{estimand}}{The column that names the estimand, if there are several.}
\item{\code{rep}}{The column that numbers the replications, and so pairs the methods. Required.}
\item{\code{by}}{The columns that tell scenarios apart.}
\item{\code{reference}}{The method that the others are compared with.}
\item{\code{alpha}}{The significance level of the tests behind power. Default: 0.05.}
\item{\code{aim}}{A sentence or two on what the study is for, with which the report opens.}
\item{\code{rows}}{What runs down a table, outermost first: names of factors, and the words
  scenario, method, estimand and measure. By default it is whatever \code{columns} does not name.}
\item{\code{columns}}{What runs across a table, in the same words as \code{rows}. By default it is
  the first of measure, estimand and method that \code{rows} does not name. A factor that is in
  neither list gets a table for each of its levels.}
\item{\code{measures}}{The performance measures to tabulate, in order, each by its name (coverage)
  or its heading (CP). By default the usual measures that apply are shown.}
\item{\code{estimands}}{The estimands to tabulate and plot, in order. By default all are shown.}
\item{\code{digits}}{The number of decimal places. MSE gets one more, PCD one fewer, and other
  percentages two fewer. By default it is 3, or what suits an estimand on a very small or large
  scale.}
\item{\code{plots}}{The plots to write; the first opens the report. Each is a measure (coverage), a
  kind of plot (zip, distribution, over-time, nested-loop, paired, common, by-estimand, solved,
  bounds, stopping), the name of one plot's file (x1-bias), or one of the words default, all and
  none. By default a few plots are chosen to suit the study.}
\item{\code{plot_scenarios}}{The scenarios that the plots show, each by its name or as a level of a
  factor, such as "n = 200". A scenario is shown if it has one of the listed levels of every listed
  factor. By default all are shown, and the tables always have them all.}
\item{\code{out}}{The folder in which to write the report. Required.}
\item{\code{title}}{The report's title. Default: the file's name.}
\item{\code{label}}{The text to show in place of the name of a method, an estimand, a factor or a
  level.}
\item{\code{caption}}{The title of a table or a plot, by the name of its file without the
  extension.}
}

Shared arguments: \code{missing}, \code{sheet} and \code{threads}.
}
\section{fit_method}{
Fits a standard method, such as "cox" or "kaplan-meier", as a study would.

\describe{
\item{\code{time}}{The observed time, to the event or to censoring; by default the column
  \code{time}. (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence, log-rank,
  modest-log-rank, maxcombo, concordance)}
\item{\code{event}}{The event indicator; by default the column \code{event} or, for competing risks,
  cause 1. (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence, log-rank,
  modest-log-rank, maxcombo, concordance)}
\item{\code{entry}}{The time after which a row is at risk, for delayed entry (left truncation) or
  (start, stop] rows. (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence, log-rank,
  modest-log-rank, maxcombo, concordance)}
\item{\code{strata}}{The variables that define strata. In a regression each stratum has its own
  baseline hazard (in \code{aft}, only its own scale). Tests and rank statistics compare subjects
  within strata. (cox, aft, flexible, fine-gray, log-rank, modest-log-rank, maxcombo, concordance,
  win-ratio)}
\item{\code{weights}}{Each row's weight, which is treated as known. (cox, aft, flexible, fine-gray,
  kaplan-meier, cumulative-incidence, interval-cox, log-rank, modest-log-rank, maxcombo,
  concordance, win-ratio)}
\item{\code{cluster}}{The cluster identifier. Standard errors allow for dependence between the rows
  of a cluster.}
\item{\code{id}}{The subject identifier, where a subject has several (entry, time] rows. (cox, aft,
  flexible, fine-gray, kaplan-meier, cumulative-incidence, log-rank, modest-log-rank, maxcombo,
  concordance)}
\item{\code{treatment}}{The treatment column, coded 1 for treated and 0 for control, or COL=VALUE
  for the value that means treated. It becomes the term \code{treatment}, which is the one tested.
  (cox, aft, flexible, fine-gray, interval-cox)}
\item{\code{propensity}}{The terms of a logistic regression of the treatment, whose fitted
  propensity scores weight the arms. (cox, aft, flexible, fine-gray, kaplan-meier,
  cumulative-incidence, interval-cox, log-rank, modest-log-rank, maxcombo, win-ratio)}
\item{\code{censoring}}{The terms of a Cox model of censoring, fitted in each arm, which gives
  inverse probability of censoring weights. (cox, fine-gray, kaplan-meier, cumulative-incidence,
  log-rank, modest-log-rank, maxcombo)}
\item{\code{dropout}}{Which censored rows count as drop-outs in the model for censoring weights; by
  default all. (cox, fine-gray, kaplan-meier, cumulative-incidence, log-rank, modest-log-rank,
  maxcombo)}
\item{\code{ties}}{The approximation to the partial likelihood for tied event times. (cox) Takes one
  of "efron", "breslow". Default: efron.}
\item{\code{robust}}{Whether to use robust (sandwich) standard errors. By default they are used with
  weights and, unless there is a frailty, with clusters or several events for a subject. Set it to
  false for frequency weights. (cox, aft, flexible)}
\item{\code{frailty}}{Adds a frailty shared by the rows of each \code{cluster}, or else of each
  \code{id}, and the estimand \code{frailty_variance}. (cox) Takes "gamma".}
\item{\code{test}}{The term that \code{no_effect} tests, or one level of it such as "stage=3"; by
  default \code{treatment}, if no other term uses it. A term of several columns gets a chi-squared
  test, which has no side. (cox, aft, flexible, fine-gray, interval-cox)}
\item{\code{standardise}}{Whether to add regression-standardised (marginal) survival and restricted
  means at \code{horizon} or, with competing events, cumulative incidence and time lost. Each
  subject's curve is predicted under both arms, and the curves are averaged. (cox, aft, flexible,
  fine-gray, interval-cox)}
\item{\code{statistic}}{The test that gives \code{no_effect}. For a single column the
  likelihood-ratio statistic is given as its signed root. That test cannot be used with weights,
  resamples or imputation, nor with clusters unless there is a frailty. (cox, aft, flexible,
  interval-cox) Takes one of "wald", "likelihood-ratio". Default: wald.}
\item{\code{horizon}}{The time at which this method estimates survival or incidence, and up to which
  restricted means run. By default it is the design's horizon or, in \code{fit}, the end of
  follow-up in the arm where that comes first. (cox, aft, flexible, fine-gray, kaplan-meier,
  cumulative-incidence, turnbull, interval-cox)}
\item{\code{shorten_horizon}}{Whether to reduce the horizon, where needed, to the earliest of the
  last observed times of the arms and strata. The estimand \code{horizon} gives the one that was
  used. (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence, turnbull, interval-cox)}
\item{\code{null}}{The value of the tested estimand under the null hypothesis. For example,
  "log(1.3)" with the alternative "benefit" tests non-inferiority of a hazard ratio. (cox, aft,
  flexible, fine-gray, kaplan-meier, cumulative-incidence, turnbull, interval-cox) Default: 0.}
\item{\code{suffix}}{A label added to each estimand's name after a colon, so that another endpoint
  has truths of its own: "pfs" gives \code{log_hr:treatment:pfs}. (cox, aft, flexible, fine-gray,
  kaplan-meier, cumulative-incidence, turnbull, interval-cox, concordance, win-ratio)}
\item{\code{resamples}}{Bootstrap resamples, of clusters if there are any; by default 500 where the
  method has no standard errors of its own, and otherwise none.}
\item{\code{alternative}}{The alternative hypothesis of the tests: two-sided, or the side on which
  they reject. Takes one of "two-sided", "benefit", "harm", "less", "greater". Default: two-sided.}
\item{\code{target}}{The target population of \code{propensity =} weights: everyone ("ate", the
  default), the treated ("att"), or the patients who could get either arm ("overlap"). (cox, aft,
  flexible, fine-gray, kaplan-meier, cumulative-incidence, interval-cox, log-rank, modest-log-rank,
  maxcombo, win-ratio) Takes one of "ate", "att", "overlap".}
\item{\code{impute}}{The covariates whose missing values are filled in by multiple imputation. The
  fits are pooled by Rubin's rules. (cox, aft, flexible, fine-gray, kaplan-meier,
  cumulative-incidence, turnbull, interval-cox)}
\item{\code{impute_from}}{The predictors of the imputation model, beside the outcome. By default
  they are the method's other variables, the treatment and up to 50 strata; if you list predictors,
  include those. (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence, turnbull,
  interval-cox)}
\item{\code{draws}}{The number of imputations. (cox, aft, flexible, fine-gray, kaplan-meier,
  cumulative-incidence, turnbull, interval-cox) Default: 30.}
\item{\code{covariates}}{The model's terms, separated by commas: columns, formulas, factor(COL),
  ns(COL, 3), poly(COL, 2) and their products. A column of text is a factor, COL=VALUE is an
  indicator, and NAME=TERM gives a term a name. (cox, aft, flexible, fine-gray, interval-cox)}
\item{\code{distribution}}{The distribution of the event time. Weibull and exponential fits also
  give log hazard ratios, unless there are strata. (aft) Takes one of "lognormal", "weibull",
  "exponential", "loglogistic". Default: weibull.}
\item{\code{frailty}}{Adds a frailty shared by the rows of each \code{cluster}, or else of each
  \code{id}, and the estimand \code{frailty_variance}. It needs the Weibull or the exponential
  distribution. (aft) Takes "gamma".}
\item{\code{df}}{The degrees of freedom of the baseline spline, which has one fewer interior knots.
  With 1 the model is Weibull or, on the odds scale, log-logistic. (flexible) Default: 3.}
\item{\code{scale}}{Proportional hazards ("hazard"), which gives \code{log_hr}, or proportional odds
  ("odds"), which gives \code{log_or}. (flexible) Takes one of "hazard", "odds". Default: hazard.}
\item{\code{frailty}}{Adds a frailty shared by the rows of each \code{cluster}, or else of each
  \code{id}, and the estimand \code{frailty_variance}. It needs the hazard scale. (flexible) Takes
  "gamma".}
\item{\code{competing}}{The indicator of a competing event; by default any \code{cause} other than 0
  and the cause of interest. (fine-gray, cumulative-incidence)}
\item{\code{treatment}}{The indicator of the treated arm; by default the column \code{treatment}.
  With 0 there are no arms. (kaplan-meier, cumulative-incidence, turnbull, log-rank,
  modest-log-rank, maxcombo, win-ratio)}
\item{\code{left}}{The last time seen without the event, and 0 or missing for a left-censored time;
  by default the one column whose name ends in \code{left}. (turnbull, interval-cox)}
\item{\code{right}}{The first time seen with the event, and missing or Inf if it never was; by
  default the one column whose name ends in \code{right}. (turnbull, interval-cox)}
\item{\code{knots}}{The number of interior knots of the baseline hazard. By default it is the cube
  root of the number of events, rounded down, and at least 3. (interval-cox)}
\item{\code{rho}}{The exponent rho of the Fleming-Harrington weight S(t-)^rho*(1 - S(t-))^gamma,
  where S is the pooled Kaplan-Meier curve. A value above 0 stresses early differences. (log-rank)
  Default: 0.}
\item{\code{gamma}}{The exponent gamma of the Fleming-Harrington weight. A value above 0 stresses
  late differences. (log-rank) Default: 0.}
\item{\code{t_star}}{The time t* after which the weights stop growing: they are 1/max(S(t-), S(t*)),
  where S is the pooled Kaplan-Meier curve. Set this or \code{s_star}. (modest-log-rank)}
\item{\code{s_star}}{The survival probability s* below which the weights stop growing: they are
  1/max(S(t-), s*). Set this or \code{t_star}. (modest-log-rank)}
\item{\code{rho}}{The Fleming-Harrington exponent rho of each weighted log-rank test. Up to three
  tests may be listed, or four if every exponent is 0 or 1. (maxcombo) Default: [0, 0, 1, 1].}
\item{\code{gamma}}{The Fleming-Harrington exponent gamma of each weighted log-rank test, in the
  order of \code{rho}. (maxcombo) Default: [0, 1, 0, 1].}
\item{\code{score}}{The risk score: higher for a subject whose event should come earlier.
  (concordance)}
\item{\code{weighting}}{How comparable pairs are weighted: equally, for Harrell's C, or by the
  inverse probability of censoring, for Uno's C. (concordance) Takes one of "harrell", "uno".
  Default: harrell.}
\item{\code{horizon}}{The time up to which events count. By default Harrell's C uses all events, and
  Uno's C uses those up to the design's horizon. (concordance)}
\item{\code{outcomes}}{The outcomes in order of priority: later(TIME, EVENT) for a censored time,
  and higher(VALUE) or lower(VALUE) for a measurement. Each argument is a formula. An optional last
  argument is a margin, and a smaller difference does not decide a pair. (win-ratio)}
}

Shared arguments: \code{where}, \code{missing}, \code{sheet}, \code{distinct}, \code{as_is},
\code{seed}, \code{out}, \code{replace} and \code{threads}.
}
\section{fit_itr}{
Estimates an individualised treatment rule.

\describe{
\item{\code{time}}{The follow-up time, such as months or 'end - start'. Rows with neither time nor
  event are unlabelled, and still get a recommendation. Rows with only one of the two are dropped.
  Required.}
\item{\code{event}}{The event indicator: 1 for an event and 0 for censoring, or name the value that
  means an event. Required.}
\item{\code{treatment}}{The arm: 1 for treated and 0 for control, or name the values that mean
  treated, as in rx=A,B. A column with three to eight values gives a rule among them all; each arm
  then needs 10 rows with an outcome. Required.}
\item{\code{covariates}}{The covariates that the rule may use: columns or formulas, separated by
  commas. Text is categorical; so is factor(COL), and COL=VALUE is an indicator.}
\item{\code{confounders}}{Further columns or formulas that are adjusted for but do not enter the
  rule, such as the hospital or the year of diagnosis. New patients do not need them.}
\item{\code{id}}{The column of patient ids, which is copied to the recommendations.}
\item{\code{labelled}}{Use outcomes only where this formula is true. Rows on which it is false or
  missing are unlabelled.}
\item{\code{method}}{The method that fits the rule. Takes one of "dr-logistic", "dr-smoothed",
  "owl", "sup", "ss", "dr-additive", "q-learning", "quantile", "published-sup", "published-ss",
  "bandwidth-control". Default: dr-logistic.}
\item{\code{propensity}}{The probability of treatment, if a trial fixed it, or "logistic" to
  estimate it from the covariates and confounders. With three or more arms, a number must be each
  arm's equal share. A study that does not set it uses the design's, if that is a constant; the
  published protocol then assumes equal allocation. Default: logistic.}
\item{\code{horizon}}{The horizon tau of the restricted mean survival time. If unset, it is a study
  design's horizon, or else the 90th percentile of the observed times, or the end of an arm's
  follow-up if that is earlier and its last patient is censored. With \code{score = "ipw"}, times
  are truncated only if this option is set. The rule of q-learning does not depend on it.}
\item{\code{censoring_model}}{The working model of censoring: a penalised additive Cox model, one
  Kaplan-Meier curve, one for each arm, or a linear Cox model with treatment interactions. If unset,
  it is "additive", but "km" for the rules of q-learning, sup, ss and the published protocol. Takes
  one of "additive", "km", "km-by-arm", "cox".}
\item{\code{outcome_model}}{The working model of the event time: a penalised additive model, or a
  linear lognormal AFT or Cox model with treatment interactions. If unset, it is "additive", but
  "aft" for the rules of q-learning, sup, ss and the published protocol. Takes one of "additive",
  "aft", "cox".}
\item{\code{labelling}}{The assumption about which rows have an outcome: "logistic" for missing at
  random, "constant" for missing completely at random, or "labelled-only" to ignore the other rows.
  If unset, it is "logistic" for a value and "constant" for the rule of ss. Takes one of "logistic",
  "constant", "labelled-only".}
\item{\code{folds}}{The number of folds for cross-fitting the rule's value; 0 for no value. Default:
  5.}
\item{\code{splits}}{The number of splits into folds, over which the value is averaged. If unset, it
  is about 9000/n with five folds and two arms, from 1 to 20; in a study it is 1.}
\item{\code{resamples}}{The number of resamples for the coefficients' standard errors: perturbations
  for the estimators of Li et al., and bootstrap samples otherwise. With 0, dr-logistic and
  q-learning use a formula. Default: 200.}
\item{\code{score}}{The estimate of each patient's treatment effect. If unset, it is "doubly-robust"
  for dr-logistic and dr-smoothed, "pseudo-outcome" for owl, and "ipw" for sup and ss. Takes one of
  "ipw", "pseudo-outcome", "doubly-robust".}
\item{\code{search}}{How the scores become a rule. If unset, it is "local-logistic" for dr-logistic,
  "hinge" for owl, and "smoothed" for dr-smoothed, sup and ss. "logistic" omits the local refits,
  and "global" maximises the unsmoothed value, with no intervals. Takes one of "local-logistic",
  "logistic", "hinge", "smoothed", "global".}
\item{\code{start}}{The starting rule of the search. "several" keeps the best ascent from the
  least-squares rule, the AFT rule and random rules. "truth" makes the method an oracle. Takes one
  of "several", "aft", "least-squares", "truth".}
\item{\code{random_starts}}{The number of random starting rules, when start is "several". Default:
  4.}
\item{\code{max_steps}}{The largest number of steps in a search.}
\item{\code{tolerance}}{A search has converged when the normalised coefficients move by less than
  this. Default: 0.00001.}
\item{\code{start_at}}{The starting rule, in place of \code{start}: an intercept and a coefficient
  for each covariate.}
\item{\code{decision_bandwidth}}{The constant c in the bandwidth c*m^(-1/5)*min(sd, IQR/1.34) that
  smooths the decision, for an index over m rows. Default: 0.9.}
\item{\code{numerics}}{The arithmetic: "fast" uses vector kernels and a grid, and "plain" computes
  the formulas as written, for checking. Takes one of "fast", "plain". Default: fast.}
\item{\code{kernel_bandwidth}}{The constant c in the bandwidth c*n^(-1/3) of the kernel regression
  that imputes scores. Default: 0.2.}
\item{\code{imputation}}{How ss imputes the scores of unlabelled rows: by kernel regression on the
  rule's index, or by linear regression on the covariates. Takes one of "kernel", "linear". Default:
  kernel.}
\item{\code{distribution}}{The distribution of the survival time in the AFT model. Takes one of
  "lognormal", "weibull", "exponential", "loglogistic". Default: lognormal.}
\item{\code{level}}{The quantile of survival that the rule maximises; 0.5 is the median. Default:
  0.5.}
\item{\code{step_size}}{The multiple of the gradient that makes one step, which is 1/(2r) in Li et
  al. Default: 0.25.}
}

Shared arguments: \code{where}, \code{missing}, \code{sheet}, \code{distinct}, \code{as_is},
\code{seed}, \code{out}, \code{replace} and \code{threads}.
}
\section{fit_ushape}{
Finds the biomarker value of lowest risk, if the data support a U shape.

\describe{
\item{\code{time}}{The follow-up time, such as months or 'end - start'. Required.}
\item{\code{event}}{The event indicator: 1 for an event and 0 for censoring, or name the value that
  means an event. Required.}
\item{\code{entry}}{The time of delayed entry (left truncation), on the scale of \code{time =}: with
  age as the time scale, the age at enrolment. Rows whose time is not after their entry are
  dropped.}
\item{\code{biomarker}}{The measurement whose value of lowest risk is sought. Required.}
\item{\code{covariates}}{Covariates that move the risk, but not the critical point, separated by
  commas. Text is categorical; so is factor(COL), and COL=VALUE is an indicator.}
\item{\code{left}}{Covariates of the falling arm of the U. They move the critical point.}
\item{\code{right}}{Covariates of the rising arm of the U. They move the critical point, and may be
  on the falling arm too.}
\item{\code{subgroups}}{Give each value of this column its own critical point and right slope.}
\item{\code{at}}{The covariate profile to report on, such as age=60,sex=f. Other covariates are at
  their median or commonest category. Naming the biomarker adds survival at that value.}
\item{\code{horizon}}{Risks are those of an event by this time, which is the median of the times if
  unset. It affects the curve, survival and the region, but not the critical point.}
\item{\code{risk_from}}{With \code{entry =}, risk is that of a patient who is free of the event at
  this time; the median time of entry, if unset.}
\item{\code{risk_limit}}{Add the critical region: the biomarker values whose risk is at most this, a
  fraction such as 0.1.}
\item{\code{jitter}}{Move each biomarker value at random by up to half its recording step, to see
  how much rounding matters.}
\item{\code{method}}{The estimator. "averaged" weights a V and smooth Cox curves by AICc; "mce"
  finds the V with the largest C-index. Takes one of "averaged", "mce". Default: averaged.}
\item{\code{search}}{The differential evolution of \code{mce}: "quick" has 60 greedy generations,
  and "thorough" has 150 that explore more widely. Takes one of "quick", "thorough". Default:
  quick.}
\item{\code{searches}}{The number of independent searches of \code{mce}. The best is kept, and their
  spread shows whether they agree. Default: 1.}
\item{\code{bandwidth}}{The kernel bandwidth of the risk curve of \code{mce}. "authors" is 1.06
  sd(H) n^(-1/5), and "half" is half of that, which is rougher but less biased. Takes one of "half",
  "authors". Default: half.}
\item{\code{interval}}{The bootstrap interval of a critical point or of a difference: percentiles,
  or ±1.96 standard errors. For \code{mce} that standard error is by the delta method, and a few
  large slopes can inflate it in small samples. Takes one of "percentile", "delta". Default:
  percentile.}
\item{\code{resamples}}{The number of bootstrap resamples, for standard errors and intervals; 0 for
  none. Default: 500.}
}

Shared arguments: \code{where}, \code{missing}, \code{sheet}, \code{distinct}, \code{as_is},
\code{seed}, \code{out}, \code{replace} and \code{threads}.
}
\section{fit_cure}{
Fits a mixture cure model.

\describe{
\item{\code{origin}}{The two columns of the interval (LEFT, RIGHT] that contains the origin, or one
  column if the origin is known exactly. Required.}
\item{\code{event}}{The two columns of the interval (LEFT, RIGHT] that contains the event, on the
  same time scale as the origin. An empty or Inf right end means right-censored, and equal ends mean
  an exact time. Required.}
\item{\code{covariates}}{The covariates of both incidence and latency, separated by commas, unless a
  part has its own list. Text is categorical; so is factor(COL), and COL=VALUE is an indicator.}
\item{\code{method}}{How to treat an interval-censored origin. "sieve" sums the likelihood over
  Turnbull's estimate of its distribution; "midpoint" imputes the interval's midpoint, which
  attenuates hazard ratios. Takes one of "sieve", "midpoint". Default: sieve.}
\item{\code{pool_origins}}{Whether to give all origins one distribution, even where the data show
  that it depends on the covariates.}
\item{\code{cure}}{Whether the model has a cure part. Without one it is a Cox model, whose
  cumulative hazard has a linear tail. Default: true.}
\item{\code{incidence}}{The covariates of the incidence part, the odds of being susceptible; all
  covariates if unset.}
\item{\code{latency}}{The covariates of the latency part, the hazard of susceptible subjects; all
  covariates if unset.}
\item{\code{tail}}{The survival of susceptible subjects after the last possible event. With
  "linear", their cumulative hazard continues in a straight line. With "zero", whoever is still free
  of the event is cured, and intervals cover too seldom if events in fact go on. Takes one of
  "zero", "linear". Default: linear.}
\item{\code{knots}}{The number of interior knots of the baseline hazard. If unset, it is the fifth
  root of the number of rows, rounded down, and at least 3. With fewer, a falling hazard is more
  often mistaken for cure; with very many, a true cure is missed.}
\item{\code{plateau}}{The share of censored subjects who must be followed beyond the last events for
  a cure fraction to be reported. 0 turns off this check and the tests against the model with no
  cure part. Default: 0.05.}
\item{\code{resamples}}{The number of bootstrap resamples of subjects; with 0, standard errors come
  from the information matrix. Default: 0.}
\item{\code{patterns}}{A table of covariate values at which to give cure fractions and curves.}
}

Shared arguments: \code{where}, \code{missing}, \code{sheet}, \code{distinct}, \code{as_is},
\code{seed}, \code{out}, \code{replace} and \code{threads}.
}
\section{Shared arguments}{
\describe{
\item{\code{threads}}{The number of threads. Default: SLURM_CPUS_PER_TASK, or one for each CPU.}
\item{\code{missing}}{Further codes for a missing value, in all columns or in one, as in Unknown,.a
  or time=9999.}
\item{\code{sheet}}{The sheet to read, if a workbook has several.}
\item{\code{where}}{Use only the rows on which a formula is true, as in 'etype == 2 & rx != "Lev"'.}
\item{\code{distinct}}{Keep only the first of a patient's rows that are identical in the columns in
  use.}
\item{\code{as_is}}{Warn, and do not stop, at repeated or summary rows, codes such as 9999, and
  selectively missing times.}
\item{\code{seed}}{The random seed: a number, or the stream that \code{replay()} prints. Default:
  2026.}
\item{\code{out}}{Write the results, with tables and plots, to this folder.}
\item{\code{replace}}{Let \code{out =} replace the files of another analysis.}
}
}
