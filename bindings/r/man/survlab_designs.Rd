% `just docs` writes this file from the program's declarations.
\encoding{UTF-8}
\name{survlab_designs}
\alias{survlab_designs}
\alias{survlab_formulas}
\title{The keys of a study and of each family of designs}
\description{
A study is a list of the keys in the first sections. Its \code{design} is a list with a
\code{family} and that family's keys. \code{NAME} stands for a name of your choice. \link{survlab}
has an example, and the last sections have the functions and distributions of formulas.
}
\section{Top-level keys}{
\describe{
\item{\code{title}}{The study's title; by default, the file's name. Takes a string.}
\item{\code{seed}}{The seed from which every random stream is derived. Takes a whole number from 0
  to 9223372036854775807. Default: 2026.}
\item{\code{replications}}{The number of samples for each scenario, by default 1000. With
  \code{precision} it is the most that are drawn, by default 100000. Takes a whole number from 1 to
  1000000.}
\item{\code{alpha}}{The significance level of the tests behind \code{power}, which efficacy bounds
  spend. Confidence intervals are always 95\%. Takes a number above 0 and below 1. Default: 0.05.}
\item{\code{alternative}}{The side on which every test rejects. Takes one of "two-sided", "benefit",
  "harm", "less", "greater". Default: "two-sided".}
\item{\code{precision}}{The Monte Carlo SE to reach for each measure named, as in list(coverage =
  0.005). A scenario stops at the first check at which every method and estimand meets these bounds
  on at least 200 usable fits, or has none. Checks come at 200 replications, then every 100, and
  beyond 2000 at steps of about a tenth. While fewer than 10 replications have the rarer of two
  outcomes, a check counts two more of it, so an outcome that never happens takes about 1.4/SE
  replications. Takes a named list, each entry a number above 0.}
}

\subsection{One-sided tests}{
\describe{
\item{\code{two-sided}}{Tests reject on either side.}
\item{\code{benefit}}{Tests reject for a later or rarer event: a hazard ratio below 1, a time ratio
  above 1, a longer restricted mean, a lower incidence, or a gain from a treatment rule.}
\item{\code{harm}}{Tests reject for an earlier or more frequent event.}
\item{\code{less}}{Benefit for the estimands of the standard methods, and below 0 for any other
  estimand.}
\item{\code{greater}}{Harm for the estimands of the standard methods, and above 0 for any other
  estimand.}
}

If the event is a good one, such as recovery, benefit and harm change places. The two tests of a
treatment rule have no side. Use \code{less} or \code{greater} where benefit has no meaning, as for
a U shape.

Your own function's estimates are judged by their names. If a name is not one of survlab's, give the
method \code{benefit}; the estimate must then be 0 without an effect. A one-sided study refuses the
function's own p-values unless it has an argument \code{alternative}, or the method sets
\code{p_values}. Two-sided p-values are then halved on the side of the estimate, which is impossible
for a ratio or a chi-squared statistic.
}
}
\section{design}{
How the data are drawn. A list of values makes an axis of the grid of scenarios.

\describe{
\item{\code{family}}{The kind of design, which decides its other keys. Takes one of "itr", "cure",
  "ushape", "trial", "custom". Required.}
}
}
\section{scenarios}{
Scenarios that do not form a full grid. Each starts from the design, and replaces the design keys
that it names. It adds to the design's tables, such as \code{parameters}, and may have axes of its
own. A dotted key such as \code{variables.death.until} changes one field of an entry. A new variable
is drawn before the first one that uses it.

\describe{
\item{\code{name}}{The scenario's name in tables and results. Takes a string.}
}
}
\section{methods}{
The methods, each under its label and with its own options. A list of values for an option makes one
method for each, labelled like \code{kaplan-meier[horizon=2]}.

\describe{
\item{\code{method}}{The built-in method to run, if the label is your own. This lets one method run
  twice. Takes a string.}
\item{\code{reference}}{The label of the method that paired differences, \code{eff} and
  \code{relative_precision} compare this one with. If both have the same list of options, they are
  compared value by value. Takes a string.}
}
}
\section{hypotheses}{
Families of hypotheses, each under its label. A family applies a multiple testing procedure to the
tests of several methods.

\describe{
\item{\code{methods}}{The label of the method that tests each hypothesis, in the order of a fixed
  sequence. Takes a vector of strings. Required.}
\item{\code{estimands}}{The estimand that each method tests, or one estimand for all; by default
  \code{no_effect}, or the method's only estimand. Takes a vector of strings.}
\item{\code{procedure}}{The multiple testing procedure, which shares the study's \code{alpha} among
  the hypotheses. "fixed-sequence" tests each at the whole level, but only if all before it are
  rejected. Takes one of "none", "fixed-sequence", "bonferroni", "holm". Default: "none".}
\item{\code{weights}}{The hypotheses' shares of \code{alpha} are in these proportions; by default
  they are equal. Takes a vector, each entry a number above 0.}
}
}
\section{solve}{
Finds the value at which a performance measure reaches a target. Its one entry is named after
\code{n}, a parameter, or another design key that takes a number.

\describe{
\item{\code{measure}}{The performance measure, such as "power". Takes a string. Required.}
\item{\code{target}}{The value that the measure should reach. A list gives a solution for each
  target. Takes a vector of numbers. Required.}
\item{\code{between}}{The least and the greatest value to try. The design must be valid at both.
  Takes a vector of numbers. Required.}
\item{\code{estimand}}{The estimand that is measured; by default \code{no_effect} for power, or else
  the only estimand that has the measure. Takes a string.}
\item{\code{tolerance}}{The half-width of the solution's 95\% interval, as a share of the solution:
  0.02 by default. If \code{between} contains 0, the solution counts as at least a tenth of that
  range. Takes a number above 0 and below 1.}
\item{\code{absolute_tolerance}}{In place of \code{tolerance}: the half-width of the solution's 95\%
  interval, in the parameter's units. Takes a number above 0.}
\item{\code{whole}}{Whether the solution is a whole number; by default, if it counts subjects or
  events. It is then rounded up, its interval is rounded outwards, and the tolerance is at least 1.
  Takes TRUE or FALSE.}
\item{\code{max_replications}}{The most replications of one search. Takes a whole number from 2000
  to 1000000. Default: 100000.}
}
}
\section{report}{
What the report shows, and how it is arranged. These keys change no result.

\describe{
\item{\code{aim}}{A sentence or two on what the study is for, with which the report opens. Takes a
  string.}
\item{\code{rows}}{What runs down a table, outermost first: names of factors, and the words
  scenario, method, estimand and measure. By default it is whatever \code{columns} does not name.
  Takes a vector of strings.}
\item{\code{columns}}{What runs across a table, in the same words as \code{rows}. By default it is
  the first of measure, estimand and method that \code{rows} does not name. A factor that is in
  neither list gets a table for each of its levels. Takes a vector of strings.}
\item{\code{measures}}{The performance measures to tabulate, in order, each by its name (coverage)
  or its heading (CP). By default the usual measures that apply are shown. Takes a vector of
  strings.}
\item{\code{estimands}}{The estimands to tabulate and plot, in order. By default all are shown.
  Takes a vector of strings.}
\item{\code{digits}}{The number of decimal places. MSE gets one more, PCD one fewer, and other
  percentages two fewer. By default it is 3, or what suits an estimand on a very small or large
  scale. Takes a whole number from 0 to 12.}
\item{\code{plots}}{The plots to write; the first opens the report. Each is a measure (coverage), a
  kind of plot (zip, distribution, over-time, nested-loop, paired, common, by-estimand, solved,
  bounds, stopping), the name of one plot's file (x1-bias), or one of the words default, all and
  none. By default a few plots are chosen to suit the study. Takes a vector of strings.}
\item{\code{plot_scenarios}}{The scenarios that the plots show, each by its name or as a level of a
  factor, such as "n = 200". A scenario is shown if it has one of the listed levels of every listed
  factor. By default all are shown, and the tables always have them all. Takes a vector of strings.}
\item{\code{labels}}{The text to show in place of the name of a method, an estimand, a factor, a
  level or a scenario. Takes a named list of strings.}
\item{\code{captions}}{The titles of tables and plots, by the names of their files without the
  extension. Takes a named list of strings.}
}
}
\section{trial}{
A two-arm trial or a regression, from a baseline distribution and a linear predictor. The manual
describes its model.

\describe{
\item{\code{allocation}}{The share of subjects in the treated arm, such as "2/3". The arms have
  fixed sizes. With 0 there are no arms and no \code{treatment}. Takes a formula. Default: 0.5.}
\item{\code{block_size}}{The size of the permuted blocks in which subjects are randomised, in order
  of entry. Takes a whole number from 2 to 10000.}
\item{\code{strata}}{Formulas in the covariates whose values define the strata of the block
  randomisation. Takes a vector of formulas.}
\item{\code{baseline}}{The distribution of the event time where the effect is 0: exponential(rate),
  weibull(shape, scale), gompertz(shape, rate), lognormal(meanlog, sdlog), loglogistic(shape, scale)
  or piecewise(rate, time, rate, ...). Its arguments may use parameters and covariates. Takes a
  formula. Required.}
\item{\code{effect}}{The linear predictor, a formula in \code{treatment} and the covariates. It is a
  log hazard ratio against the baseline, unless \code{effect_on} is "time". Takes a formula.
  Default: 0.}
\item{\code{effect_on}}{Whether the effects are log hazard ratios ("hazard") or log time ratios, as
  in an accelerated failure time model ("time"). Takes one of "hazard", "time". Default: "hazard".}
\item{\code{late_effect}}{The linear predictor from \code{change_time} on, for delayed and crossing
  effects. It replaces the whole of \code{effect}, so repeat any covariates in it. Takes a formula.}
\item{\code{change_time}}{The time since entry at which \code{late_effect} takes over. Takes a
  formula.}
\item{\code{study_end}}{The date of administrative censoring, counted from the start of accrual.
  Drop-out is calibrated to make up the rest of \code{censoring}, and with \code{censoring} at 0
  there is no drop-out. It may be a formula in the parameters. Takes a number above 0, or a
  formula.}
\item{\code{accrual}}{The length of the accrual period. Subjects enter uniformly over it, or in
  proportion to \code{accrual_rate}. It may be a formula in the parameters. Takes a number at least
  0, or a formula. Default: 0.}
\item{\code{accrual_rate}}{The expected number of subjects who enter per unit of time, a formula in
  \code{t} such as "ifelse(t < 6, 10, 30)". They arrive as a Poisson process until there are
  \code{n}. With \code{accrual}, which \code{study_end} requires, all arrive within that period.
  Takes a formula.}
\item{\code{censoring}}{The expected share of subjects who are censored, to which the censoring
  distribution is calibrated. Takes a number at least 0 and below 1. Default: 0.}
\item{\code{looks}}{The interim and final analyses, with their group-sequential bounds, as in
  list(events = c(100, 200), efficacy = "obrien-fleming"). Takes a named list.}
\item{\code{test_size}}{The number of new subjects drawn in each replication, on whom the methods'
  predictions are scored. It cannot be used with recurrent events or delayed entry. Takes a whole
  number from 0 to 1000000. Default: 0.}
\item{\code{horizon}}{The time tau at which survival is estimated, and up to which the restricted
  mean runs. Takes a number above 0.}
}

Shared keys: \code{n}, \code{covariates}, \code{censoring_model}, \code{censoring_time},
\code{cohort}, \code{parameters}, \code{calibrate} and \code{truth}.

Nested keys: \code{covariates}, \code{censoring_time}, \code{looks}, \code{cohort},
\code{calibrate}, \code{truth}.

Methods: \code{cox}, \code{aft}, \code{flexible}, \code{fine-gray}, \code{kaplan-meier},
\code{cumulative-incidence}, \code{turnbull}, \code{interval-cox}, \code{log-rank},
\code{modest-log-rank}, \code{maxcombo}, \code{concordance}, \code{win-ratio}, \code{r},
\code{python}.
}
\section{custom}{
Any data-generating mechanism, written as a list of variables that are drawn in order. The manual
describes its model.

\describe{
\item{\code{n}}{The number of subjects in each sample. A formula in the parameters is rounded up.
  Takes a whole number from 2 to 10000000, or a formula. Required.}
\item{\code{variables}}{The variables, in the order in which they are drawn. Each is a formula, or a
  table such as list(hazard = "0.1*sqrt(t)"). It may use the variables above it, the parameters,
  \code{n}, \code{horizon} and \code{row}, the subject's number. A value may be missing only where
  its formula says NA or uses a missing value. Takes a named list, each entry a formula, or a named
  list.}
\item{\code{observed}}{The variables that the methods receive; by default all. Reports take the
  share censored from an observed \code{cause}, \code{event} or \code{status}, which is 0 for a
  censored time. Takes a vector of strings.}
\item{\code{cluster_size}}{The number of subjects in a cluster: a number, or a formula that may use
  the \code{per_cluster} variables. It adds the variable \code{cluster}, which numbers the clusters.
  A sample ends at \code{n} subjects, even within a cluster. Takes a formula.}
\item{\code{per_cluster}}{The variables that are drawn once for each cluster, such as a shared
  frailty. Takes a named list, each entry a formula, or a named list.}
\item{\code{keep}}{A condition for being in the sample, such as "time > entry" for left truncation.
  Subjects are drawn until \code{n} meet it, with at most 1000 draws for each. It may not depend on
  \code{row} or \code{cluster}. Takes a formula.}
\item{\code{looks}}{The interim and final analyses, with their group-sequential bounds, as in
  list(events = c(100, 200), efficacy = "obrien-fleming"). Takes a named list.}
\item{\code{test_size}}{The number of new subjects drawn in each replication, on whom the methods'
  predictions are scored. It cannot be used with recurrent events or delayed entry. Takes a whole
  number from 0 to 1000000. Default: 0.}
\item{\code{horizon}}{The time tau at which survival and cumulative incidence are estimated, and up
  to which restricted means run. Formulas may use it as \code{horizon}. Takes a number above 0.}
\item{\code{generator}}{A function that returns the sample, as in list(language = "r", file =
  "gen.R"). The function is given \code{n}, \code{horizon} and each of the design's parameters, if
  it has an argument of that name. Takes a named list.}
}

Shared keys: \code{cohort}, \code{parameters}, \code{calibrate} and \code{truth}.

Nested keys: \code{variables}, \code{per_cluster}, \code{looks}, \code{generator}, \code{cohort},
\code{calibrate}, \code{truth}.

Methods: \code{cox}, \code{aft}, \code{flexible}, \code{fine-gray}, \code{kaplan-meier},
\code{cumulative-incidence}, \code{turnbull}, \code{interval-cox}, \code{log-rank},
\code{modest-log-rank}, \code{maxcombo}, \code{concordance}, \code{win-ratio}, \code{r},
\code{python}.
}
\section{itr}{
Treatment rules: log T = baseline + A*contrast + error, or any event time. The manual describes its
model.

\describe{
\item{\code{baseline}}{The mean log time without treatment. Takes a formula. Default: 0.}
\item{\code{contrast}}{What treatment adds to the log time; the optimal rule treats where it is
  positive. Takes a formula.}
\item{\code{error}}{The error term of the log time. Takes a formula. Default: "normal(0, 1)".}
\item{\code{event_time}}{In place of \code{baseline}, \code{contrast} and \code{error}: the event
  time, as a formula or a hazard in the covariates and \code{treatment}. The optimal rule then
  treats where that raises the restricted mean, and PCD is given only for new subjects. Takes a
  formula, or a named list.}
\item{\code{propensity}}{The probability of treatment. A formula in the covariates, such as
  "plogis(x1)", gives confounding. Takes a formula. Default: 0.5.}
\item{\code{arms}}{For three to eight arms, in place of \code{contrast} and \code{propensity}: a
  list of what arms 1, 2 and so on add to the log time of arm 0. With \code{event_time}, give the
  number of arms. \code{treatment} is then the arm's number, from 0. Takes a vector of formulas.}
\item{\code{arm_log_odds}}{With \code{arms}: a list of the log odds of arms 1, 2 and so on against
  arm 0. If unset, all arms are equally likely. Takes a vector of formulas.}
\item{\code{unlabelled}}{The number of further subjects, N, who have covariates and treatment but no
  outcome. The labelled rows do not depend on it. Takes a whole number from 0 to 10000000. Default:
  0.}
\item{\code{labelling}}{In place of \code{unlabelled}: the probability of having an outcome, given
  the covariates and \code{treatment}. Subjects are drawn until n have one; the others are
  unlabelled. Takes a formula.}
\item{\code{censoring}}{The expected share of subjects who are censored, to which the censoring
  distribution is calibrated. Takes a number at least 0 and below 1. Default: 0.}
\item{\code{censoring_effect}}{A formula in the covariates and \code{treatment} that is subtracted
  from the log censoring time. For exponential censoring, it is the log hazard ratio. Takes a
  formula. Default: 0.}
\item{\code{horizon}}{The horizon tau: values and regret are means of min(T, tau), and methods that
  need a horizon use it. If unset, values have no truth, regret uses the 90th percentile of T, and
  methods choose their own. Takes a number above 0.}
}

Shared keys: \code{covariates}, \code{n}, \code{censoring_model}, \code{censoring_time},
\code{cohort}, \code{parameters}, \code{calibrate} and \code{truth}.

Nested keys: \code{covariates}, \code{event_time}, \code{censoring_time}, \code{cohort},
\code{calibrate}, \code{truth}.

Methods: \code{dr-logistic}, \code{dr-smoothed}, \code{owl}, \code{sup}, \code{ss},
\code{dr-additive}, \code{q-learning}, \code{quantile}, \code{published-sup}, \code{published-ss},
\code{bandwidth-control}, \code{fixed-rule}, \code{fitted-rule}, \code{r}, \code{python}.
}
\section{cure}{
A mixture cure Cox model whose origin and event are seen only at visits. The manual describes its
model.

\describe{
\item{\code{incidence}}{The log odds of being susceptible, not cured. Only a linear formula has true
  coefficients. Takes a formula. Required.}
\item{\code{latency}}{The log hazard ratio of a susceptible subject. Only a linear formula has true
  coefficients. Takes a formula. Required.}
\item{\code{inverse_hazard}}{The inverse of the cumulative baseline hazard: the time from the origin
  at which that reaches \code{h}. Takes a formula. Default: "h".}
\item{\code{origin}}{The time of the origin; the first visit is at 0. Takes a formula. Required.}
\item{\code{gap}}{The time between two visits, drawn anew for each. Takes a formula. Required.}
\item{\code{follow_up}}{The time after which a subject whose origin has been seen has no more
  visits. Takes a formula. Required.}
\item{\code{exact}}{The probability that the visit which finds an event also learns its exact time;
  0 if unset. Takes a formula.}
}

Shared keys: \code{covariates}, \code{n}, \code{cohort}, \code{parameters}, \code{calibrate} and
\code{truth}.

Nested keys: \code{covariates}, \code{cohort}, \code{calibrate}, \code{truth}.

Methods: \code{sieve}, \code{midpoint}, \code{r}, \code{python}.
}
\section{ushape}{
U-shaped risk: T = link(error - index), where the index is lowest at a critical value of a
biomarker. The manual describes its model.

\describe{
\item{\code{index}}{The true risk index, such as "max(-x, 2*x)"; a higher one means earlier events.
  It may be any formula in the covariates, so it may be smooth or monotone. Takes a formula.
  Required.}
\item{\code{link}}{The event time as an increasing formula in \code{s}, which is error - index.
  Takes a formula. Default: "exp(s)".}
\item{\code{error}}{The error term, which may use no covariate. Takes a formula. Default: "normal(0,
  1)".}
\item{\code{censoring}}{The expected share of subjects who are censored, to which the censoring
  distribution is calibrated. Takes a number at least 0 and below 1.}
\item{\code{biomarker}}{The covariate that is the biomarker. Takes a string. Default: "x".}
\item{\code{step}}{The biomarker is recorded to the nearest multiple of this; 0 for exactly. Takes a
  number at least 0. Default: 0.}
\item{\code{left}}{The covariates that methods fit on the falling arm. Takes a vector of strings.}
\item{\code{right}}{The covariates that methods fit on the rising arm. Takes a vector of strings.}
\item{\code{shared}}{The covariates that methods fit with one coefficient on both arms. A covariate
  with no role is hidden from the methods. Takes a vector of strings.}
\item{\code{subgroups}}{A covariate that defines subgroups, each with its own critical point. Takes
  a string.}
\item{\code{at}}{The covariate profile whose critical point, survival and region are estimated. A
  covariate that is left out is at its median. Takes a named list of numbers.}
\item{\code{survival_time}}{Estimate survival to this time, for the profile \code{at}. Takes a
  number above 0.}
\item{\code{region_time}}{Estimate the biomarker values whose risk by this time is at most
  \code{region_risk}. Takes a number above 0.}
\item{\code{region_risk}}{The highest risk within the critical region. Takes a number above 0 and
  below 1.}
\item{\code{test_size}}{The number of new subjects on whom each fit's C-index is measured; 0 for
  none. Takes a whole number from 0 to 10000000. Default: 5000.}
}

Shared keys: \code{covariates}, \code{n}, \code{censoring_model}, \code{censoring_time},
\code{cohort}, \code{parameters}, \code{calibrate} and \code{truth}.

Nested keys: \code{covariates}, \code{censoring_time}, \code{cohort}, \code{calibrate},
\code{truth}.

Methods: \code{averaged}, \code{mce}, \code{cox-two-line}, \code{cox-quadratic}, \code{cox-spline},
\code{cox-known-point}, \code{r}, \code{python}.
}
\section{Keys that several families share}{
\describe{
\item{\code{n}}{The number of subjects with an outcome in each sample. A formula in the parameters
  is rounded up. Takes a whole number from 2 to 10000000, or a formula. Required.}
\item{\code{covariates}}{Each covariate's distribution, as in list(x1 = "normal(0, 1)"). A covariate
  may use those listed before it. Takes a named list, each entry a formula, or a named list.}
\item{\code{censoring_model}}{The distribution of censoring times, whose scale is calibrated to
  \code{censoring}. Takes one of "exponential", "uniform", "administrative". Default:
  "exponential".}
\item{\code{censoring_time}}{The distribution of the censoring time, such as "exponential(0.02)", in
  place of \code{censoring} and \code{censoring_model}. It may use the covariates and any
  \code{treatment}. With \code{looks} it is the only way to give drop-out. Takes a formula, or a
  named list.}
\item{\code{cohort}}{A table of patients whose rows are drawn with replacement to give the
  covariates: its path, or list(file = "patients.csv", columns = c("age", "stage")). Further
  covariates may use its columns. The cohort is the population for truths and calibration. Takes a
  string, or a named list.}
\item{\code{parameters}}{Named numbers that the design's formulas use and the grid may vary. A
  parameter may be a formula, such as "log(hr)", in \code{n}, \code{horizon} and the other
  parameters that are not calibrated. Takes a named list, each entry a number, or a formula.}
\item{\code{calibrate}}{Up to 20 parameters that are solved for together in each scenario, so that
  population means meet their targets, as in list(rate = list(mean = "event == 0", target = 0.3)).
  The means are over 65,536 evenly spread subjects, or a million for a share within 0.1 of 0 or 1.
  In the whole population a mean may then be off by about 0.002 SDs. Takes a named list, each entry
  a named list.}
\item{\code{truth}}{True values by estimand, which replace any that the family gives. Each is a
  formula in the parameters and the truths above it, "NA" for none, or a table that describes a
  population mean. A name such as "log_hr:treatment@1" gives one look its own truth. Takes a named
  list, each entry a formula, or a named list.}
}
}
\section{Nested keys}{
\subsection{covariates, censoring_time, variables, per_cluster, event_time}{
The keys inside \code{covariates.NAME}, \code{censoring_time}, \code{variables.NAME},
\code{per_cluster.NAME} and \code{event_time}.

\describe{
\item{\code{hazard}}{Makes the variable an event time with this hazard, a formula in the time
  \code{t} and earlier variables. Takes a formula.}
\item{\code{cumulative_hazard}}{Makes the variable an event time with this cumulative hazard, a
  formula in the time \code{t} and earlier variables. Takes a formula.}
\item{\code{baseline}}{Makes the variable an event time with this baseline distribution, such as
  "weibull(1.5, 10)", on which \code{effect} acts as in the family \code{trial}. Takes a formula.}
\item{\code{block}}{Makes the variable a treatment arm, assigned in permuted blocks of these values,
  as in c(0, 0, 1, 1). Blocks are filled in order of the variable \code{entry}, if there is one.
  Takes a vector of numbers.}
\item{\code{arrival_rate}}{Makes the variable a date of entry from a Poisson process with this rate,
  a formula in \code{t}. With \code{until}, all subjects arrive by that date, and only the shape of
  the rate matters. Takes a formula.}
\item{\code{visits}}{The event time to be interval-censored by visits. It gives the columns
  NAME_left, the last visit before the event or 0, and NAME_right, the next visit or Inf. A subject
  may have 10,000 visits. Takes a formula.}
\item{\code{from}}{The time at which the subject starts to be at risk; by default 0. Takes a
  formula.}
\item{\code{until}}{The time at which the hazard, the arrivals or the visits end. A subject with no
  event by then has the time Inf. For a recurrent event it is the censoring time. Takes a formula.}
\item{\code{repeats}}{With \code{true}, the event is recurrent, and the variable counts each
  subject's events. The hazard may then use \code{start}, the time of the previous event, and
  \code{count}, the number of events so far. It needs \code{until} or \code{terminal}. Takes TRUE or
  FALSE.}
\item{\code{terminal}}{The time of a terminal event, such as death, after which a recurrent event
  cannot happen. Takes a formula.}
\item{\code{effect}}{The linear predictor that acts on \code{baseline}. It is a log hazard ratio,
  unless \code{effect_on} is "time". Takes a formula.}
\item{\code{effect_on}}{Whether the effects are log hazard ratios ("hazard", the default) or log
  time ratios ("time"). Takes one of "hazard", "time".}
\item{\code{late_effect}}{The linear predictor that replaces \code{effect} from \code{change_time}
  on. Takes a formula.}
\item{\code{change_time}}{The time at which \code{late_effect} replaces \code{effect}. Takes a
  formula.}
\item{\code{strata}}{Formulas whose values define the strata within which \code{block} randomises.
  Takes a vector of formulas.}
\item{\code{gap}}{The time from one visit to the next, drawn anew for each visit. It may use
  \code{visit}, the visit's number, and \code{t}, the time of the previous visit: "visit +
  uniform(-0.1, 0.1) - t" scatters visits about a regular schedule. Takes a formula.}
\item{\code{missed}}{The probability that a visit is missed. It may use \code{visit}, the visit's
  number, and \code{t}, its time. Takes a formula.}
}
}

\subsection{looks}{
The keys inside \code{looks}.

\describe{
\item{\code{events}}{The number of events that triggers each look, as in c(100, 200); one number
  gives an event-driven trial. "NA" is no target, formulas such as "0.75*d" are allowed, and a list
  of lists makes a grid. Takes a vector of formulas.}
\item{\code{where}}{A condition, known at entry, that restricts the count of \code{events} to a
  subgroup. Takes a formula.}
\item{\code{counts}}{Further named counts of events that trigger looks, as in list(pfs = list(event
  = "pfs_event", events = c(200, "NA"))). Takes a named list, each entry a named list.}
\item{\code{counts.NAME.events}}{The number of these events that triggers each look; "NA" is no
  target. Takes a vector of formulas.}
\item{\code{counts.NAME.event}}{The event to count, as a formula in one status column, such as
  "pfs_event" or "cause == 2"; by default the first \code{event} of the looks. Takes a formula.}
\item{\code{counts.NAME.where}}{A condition, known at entry, that restricts this count to a
  subgroup. Takes a formula.}
\item{\code{dates}}{The calendar date of each look, counted from the start of accrual; "NA" is no
  date. Takes a vector of formulas.}
\item{\code{whichever}}{For a look with several targets among \code{events}, \code{counts} and
  \code{dates}: whether it takes place when the first is reached, or the last. Takes one of "first",
  "last".}
\item{\code{after_last_entry}}{The minimum follow-up of the last subject before a look: one number
  for all looks, or one for each, as in c("NA", 6). Takes a vector of formulas.}
\item{\code{min_gap}}{The minimum time between consecutive looks: one number, or one for each look
  after the first. Takes a vector of formulas.}
\item{\code{time}}{The time columns that are censored at each look; by default \code{time}. Takes a
  vector of strings.}
\item{\code{event}}{The status column of each \code{time}, which a look sets to 0 where it censors.
  \code{events} counts the rows where the first status is 1. Takes a vector of strings.}
\item{\code{baseline}}{Columns to treat as known at entry although they look like times, such as a
  planned duration of treatment. With a generator, list every column that the looks do not censor,
  except \code{entry}, \code{treatment} and \code{cluster}. Takes a vector of strings.}
\item{\code{efficacy}}{The efficacy bounds: an alpha-spending function ("obrien-fleming", "pocock"
  or "hwang-shih-decani"), or a critical z for each look, positive towards the \code{alternative},
  at or above which the trial stops and rejects. "NA" or inf is no bound. A list of functions makes
  a grid. Takes one of "obrien-fleming", "pocock", "hwang-shih-decani", or a vector of formulas.}
\item{\code{futility}}{The futility bounds: a beta-spending function, named as for \code{efficacy},
  or a z for each look but the last, at or below which the trial stops without rejecting. "NA" is no
  bound. The test must be one-sided. Takes one of "obrien-fleming", "pocock", "hwang-shih-decani",
  or a vector of formulas.}
\item{\code{alpha}}{The type I error that \code{efficacy} spends; by default the study's
  \code{alpha}. A two-sided test spends half of it on each side. Takes a formula.}
\item{\code{beta}}{The type II error that \code{futility} spends; by default 0.1. Takes a formula.}
\item{\code{efficacy_gamma}}{The parameter gamma of the "hwang-shih-decani" function for efficacy;
  by default -4. Takes a formula.}
\item{\code{futility_gamma}}{The parameter gamma of the "hwang-shih-decani" function for futility;
  by default -2. Takes a formula.}
\item{\code{efficacy_at}}{The numbers of the looks that spend alpha, as in c(2, 3); by default all.
  The last of them ends the trial. Takes a vector, each entry a whole number from 1 to 100.}
\item{\code{futility_at}}{The numbers of the looks that spend beta; by default all before the look
  that ends the trial. Takes a vector, each entry a whole number from 1 to 100.}
\item{\code{binding}}{Whether the futility bounds are binding, so that the efficacy bounds are
  lowered to allow for them; by default false. Takes TRUE or FALSE.}
\item{\code{spending_time}}{The spending time of each look, from 0 to 1, if the protocol fixes it.
  By default it is the look's events divided by the events planned for the last look. Takes a vector
  of formulas.}
\item{\code{planned_events}}{The number of events planned for the last look, or for each look. By
  default it is the number that the look waits for, or else the scenario's expected number. Set it
  to keep one protocol under several effects, or with a generator. Takes a vector of formulas.}
\item{\code{correlation}}{How the correlation between the looks' statistics is found: from the
  numbers of events ("events"), from the test's estimated information ("variance"), or taken as 0
  ("none"), which is conservative. The default is "events" for the plain log-rank and Cox tests and
  with \code{shorten_horizon}, and otherwise "variance". Takes one of "events", "variance", "none".}
}
}

\subsection{cohort}{
The keys inside \code{cohort}.

\describe{
\item{\code{file}}{The table's path, from the study file's folder. In R and Python it may be a data
  frame. Takes a string.}
\item{\code{columns}}{The columns that become covariates; by default all. Takes a vector of
  strings.}
\item{\code{factors}}{Numeric columns that are the codes of a factor. Text is a factor anyway. A
  factor has up to 50 levels, in a data frame's order or else alphabetically, and the first is the
  reference. In \code{trial} and \code{custom} its estimands have names such as
  \code{log_hr:stage=III}. In the other families it becomes indicators such as \code{stage=III}, and
  its name stands for all of them in a list of covariates. Takes a vector of strings.}
\item{\code{where}}{The rows to use, as a formula in any of the table's columns. A missing value in
  a row that is used is an error. Takes a formula.}
\item{\code{missing}}{Codes that mean a missing value, as "VALUE" or "COLUMN=VALUE". Takes a vector
  of strings.}
\item{\code{sheet}}{The sheet of a workbook. Takes a string.}
}
}

\subsection{calibrate}{
The keys inside \code{calibrate.NAME}.

\describe{
\item{\code{mean}}{A formula whose population mean is taken. In \code{custom} it may use every
  variable. In \code{trial}, \code{itr} and \code{ushape} it may use the covariates, any
  \code{treatment}, \code{event_time}, \code{censoring_time}, \code{time} and \code{event}. In
  \code{cure} it may use the covariates, \code{origin}, and \code{event_time}, which is measured
  from the origin. Takes a formula.}
\item{\code{target}}{The value that \code{mean} or \code{log_hr} should have. Takes a formula.}
\item{\code{between}}{The least and the greatest value of the parameter, in case two values would
  meet the target. Takes a vector of numbers.}
\item{\code{set}}{An intervention, as in list(treatment = 1). The variables get these values, and
  all that depends on them is drawn again with the same random numbers. Takes a named list of
  formulas.}
\item{\code{minus}}{A second intervention, whose mean is subtracted from the mean under \code{set}.
  Takes a named list of formulas.}
\item{\code{weight}}{Each subject's weight in the mean, computed from their variables before any
  intervention. Takes a formula.}
\item{\code{log_hr}}{In place of \code{mean}: an event time, whose marginal log hazard ratio is
  taken. This is the limit of Cox's estimate, with Efron's ties, in a very large trial of \code{set}
  against \code{minus}. The arms have the shares of subjects who have those values without
  intervention, or equal shares if no one has them. Takes a formula.}
\item{\code{event}}{The event indicator of the time in \code{log_hr}; 1 means no censoring. By
  default that time is censored as the design's \code{time} is. It is required if the design has
  looks, or if its \code{time} follows another endpoint. Takes a formula.}
\item{\code{by}}{The time up to which recurrent events are counted, as if no one were censored.
  Takes a formula.}
}
}

\subsection{truth}{
The keys inside \code{truth.NAME}.

\describe{
\item{\code{mean}}{A formula whose population mean is taken. In \code{custom} it may use every
  variable. In \code{trial}, \code{itr} and \code{ushape} it may use the covariates, any
  \code{treatment}, \code{event_time}, \code{censoring_time}, \code{time} and \code{event}. In
  \code{cure} it may use the covariates, \code{origin}, and \code{event_time}, which is measured
  from the origin. Takes a formula.}
\item{\code{set}}{An intervention, as in list(treatment = 1). The variables get these values, and
  all that depends on them is drawn again with the same random numbers. Takes a named list of
  formulas.}
\item{\code{minus}}{A second intervention, whose mean is subtracted from the mean under \code{set}.
  Takes a named list of formulas.}
\item{\code{weight}}{Each subject's weight in the mean, computed from their variables before any
  intervention. Takes a formula.}
\item{\code{per_sample}}{Whether the mean is over each sample's own subjects, not the population. A
  formula here is short for that \code{mean} over each sample. Takes TRUE or FALSE, or a formula.}
\item{\code{log_hr}}{In place of \code{mean}: an event time, whose marginal log hazard ratio is
  taken. This is the limit of Cox's estimate, with Efron's ties, in a very large trial of \code{set}
  against \code{minus}. The arms have the shares of subjects who have those values without
  intervention, or equal shares if no one has them. Takes a formula.}
\item{\code{event}}{The event indicator of the time in \code{log_hr}; 1 means no censoring. By
  default that time is censored as the design's \code{time} is. It is required if the design has
  looks, or if its \code{time} follows another endpoint. Takes a formula.}
\item{\code{by}}{The time up to which recurrent events are counted, as if no one were censored.
  Takes a formula.}
}
}

\subsection{generator}{
The keys inside \code{generator}.

\describe{
\item{\code{language}}{The function's language. Takes one of "r", "python".}
\item{\code{file}}{The file that defines the generator. Takes a file's path.}
\item{\code{function}}{The name of the generator's function; by default \code{generate}. Takes a
  string.}
\item{\code{command}}{The interpreter; by default \code{Rscript} or \code{python3}. Takes a string.}
\item{\code{depends}}{Files that the generator reads through compiled code or another program. Takes
  a vector of paths.}
\item{\code{timeout}}{The seconds after which a call is ended; by default 600. Takes a number above
  0.}
}
}
}
\section{Formula syntax}{
Formulas follow R's syntax and work row by row, with true as 1 and false as 0. Arguments are given
by position. Put a name that has spaces between backticks. Compare a factor with its quoted levels
by \code{==}, \code{!=} or \code{\%in\%}, as in \verb{stage == 'III'}. A formula may have 10000
characters, and may nest 100 deep.
}
\section{Operators}{
Each row binds more tightly than the rows below it.

\describe{
\item{\code{^}}{A power, also written \code{**}. Powers group from the right.}
\item{\code{-x} \code{+x}}{A sign.}
\item{\code{\%\%} \code{\%/\%} \code{\%in\%}}{The remainder, integer division, and membership of a
  list, as in \code{x \%in\% c(1, 2)}.}
\item{\code{*} \code{/}}{Multiplication and division.}
\item{\code{+} \code{-}}{Addition and subtraction.}
\item{\code{==} \code{!=} \code{<} \code{<=} \code{>} \code{>=}}{Comparisons. They do not chain, so
  write \code{a < b & b < c}.}
\item{\code{!x}}{Logical not.}
\item{\code{&}}{Logical and, also written \code{&&}.}
\item{\code{|}}{Logical or, also written \code{||}.}
}
}
\section{Functions}{
\describe{
\item{\code{abs(x)}}{The absolute value.}
\item{\code{sqrt(x)}}{The square root.}
\item{\code{exp(x)}}{The exponential function.}
\item{\code{expm1(x)}}{exp(x) - 1, accurate near 0.}
\item{\code{log(x)}}{The natural logarithm.}
\item{\code{log2(x)}}{The logarithm to base 2.}
\item{\code{log10(x)}}{The logarithm to base 10.}
\item{\code{log1p(x)}}{log(1 + x), accurate near 0.}
\item{\code{sin(x)}}{The sine of x radians.}
\item{\code{cos(x)}}{The cosine of x radians.}
\item{\code{tan(x)}}{The tangent of x radians.}
\item{\code{atan(x)}}{The inverse tangent.}
\item{\code{tanh(x)}}{The hyperbolic tangent.}
\item{\code{lgamma(x)}}{The logarithm of the gamma function.}
\item{\code{trunc(x)}}{x rounded towards 0.}
\item{\code{floor(x)}}{x rounded down.}
\item{\code{ceiling(x)}}{x rounded up.}
\item{\code{round(x)}}{The nearest whole number, and at a tie the even one.}
\item{\code{sign(x)}}{-1, 0 or 1.}
\item{\code{plogis(x)}}{The inverse logit, 1/(1 + exp(-x)).}
\item{\code{qlogis(x)}}{The logit, log(x/(1 - x)).}
\item{\code{pnorm(x)}}{The standard normal distribution function.}
\item{\code{dnorm(x)}}{The standard normal density.}
\item{\code{qnorm(x)}}{The standard normal quantile function.}
\item{\code{is.na(x)}}{Whether x is missing.}
\item{\code{log(x, base)}}{The logarithm to any base.}
\item{\code{round(x, digits)}}{x rounded to this number of decimal places.}
\item{\code{ifelse(test, yes, no)}}{\code{yes} in the rows where \code{test} is true, and \code{no}
  in the others.}
\item{\code{coalesce(a, b, ...)}}{The first argument that is not missing.}
\item{\code{pmin(a, b, ...)}}{The least argument in each row.}
\item{\code{pmax(a, b, ...)}}{The greatest argument in each row.}
\item{\code{min(a, b, ...)}}{Another name for \code{pmin}. Unlike R's \code{min}, it works row by
  row.}
\item{\code{max(a, b, ...)}}{Another name for \code{pmax}. Unlike R's \code{max}, it works row by
  row.}
}
}
\section{Constants}{
\describe{
\item{\code{pi}}{3.14159...}
\item{\code{TRUE}}{The number 1.}
\item{\code{FALSE}}{The number 0.}
\item{\code{Inf}}{Infinity, as for an event that never happens.}
\item{\code{NA}}{A missing value.}
}

A design's formulas may also use its parameters, its \code{n} and its \code{horizon}.
}
\section{Distributions}{
In a design's variables, covariates and errors, a distribution is a function, and each call is a
fresh draw for each subject. Its arguments may use earlier variables, so \code{normal(0.6*x1, 0.8)}
is correlated with \code{x1}. A missing argument gives a missing draw.

\describe{
\item{\code{normal(mean, sd)}}{The normal distribution. Call it with sd >= 0.}
\item{\code{uniform(min, max)}}{The continuous uniform distribution. Call it with min <= max.}
\item{\code{bernoulli(p)}}{1 with probability p, and otherwise 0. Call it with p from 0 to 1.}
\item{\code{choice(a, b, ...)}}{One of the arguments, each with equal probability. Call it with at
  least one value.}
\item{\code{categorical(p1, p2, ...)}}{1, 2, ... with probabilities in proportion to the arguments.
  Call it with weights >= 0, not all 0.}
\item{\code{binomial(size, p)}}{The number of successes in \code{size} trials. Call it with a whole
  size >= 0, and p from 0 to 1.}
\item{\code{poisson(mean)}}{The Poisson distribution. Call it with mean >= 0.}
\item{\code{gamma(shape, rate)}}{The gamma distribution with mean shape/rate, rounded to about 7
  digits. Call it with both finite and > 0.}
\item{\code{beta(shape1, shape2)}}{The beta distribution, rounded to about 7 digits. Call it with
  both > 0.}
\item{\code{exponential(rate)}}{An event time with the constant hazard \code{rate}. Call it with
  rate >= 0.}
\item{\code{logistic(location, scale)}}{The logistic distribution. Call it with scale >= 0.}
\item{\code{extreme_value(location, scale)}}{location + scale*log E with E ~ Exp(1): the error of a
  Weibull model. Call it with scale >= 0.}
\item{\code{t(df)}}{Student's t distribution. Call it with df > 0.}
\item{\code{lognormal(meanlog, sdlog)}}{An event time whose logarithm is normal. Call it with sdlog
  > 0.}
\item{\code{weibull(shape, scale)}}{An event time with cumulative hazard (t/scale)^shape. Call it
  with both > 0.}
\item{\code{loglogistic(shape, scale)}}{An event time with survival 1/(1 + (t/scale)^shape). Call it
  with both > 0.}
\item{\code{gompertz(shape, rate)}}{An event time with hazard rate*exp(shape*t). If shape < 0, some
  times are infinite. Call it with rate >= 0.}
\item{\code{piecewise(rate, time, rate, ...)}}{An event time whose hazard starts at the first rate,
  and changes at each time to the next. Call it with rates >= 0 and rising times >= 0.}
}
}
