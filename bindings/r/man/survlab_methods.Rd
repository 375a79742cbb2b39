% `just docs` writes this file from the program's declarations.
\encoding{UTF-8}
\name{survlab_methods}
\alias{survlab_methods}
\alias{dr-logistic}
\alias{dr-smoothed}
\alias{owl}
\alias{sup}
\alias{ss}
\alias{dr-additive}
\alias{q-learning}
\alias{quantile}
\alias{published-sup}
\alias{published-ss}
\alias{bandwidth-control}
\alias{fixed-rule}
\alias{fitted-rule}
\alias{r}
\alias{python}
\alias{sieve}
\alias{midpoint}
\alias{averaged}
\alias{mce}
\alias{cox-two-line}
\alias{cox-quadratic}
\alias{cox-spline}
\alias{cox-known-point}
\alias{cox}
\alias{aft}
\alias{flexible}
\alias{fine-gray}
\alias{kaplan-meier}
\alias{cumulative-incidence}
\alias{turnbull}
\alias{interval-cox}
\alias{log-rank}
\alias{modest-log-rank}
\alias{maxcombo}
\alias{concordance}
\alias{win-ratio}
\title{The built-in methods and their options}
\description{
In \code{\link{run_study}}, a method is its name, or a label with a list of options, as in
\code{list("cox", weibull = list(method = "aft", reference = "cox"))}. There \code{method} is the
name, and \code{reference} the label of the method that this one is compared with. Several values of
an option make a method of each. A function of your own takes the options of the method \code{r},
but for its file and its name.
}
\section{Standard methods}{
Families: \code{trial}, \code{custom}. The manual describes their models and assumptions.

\subsection{cox}{
Cox's proportional hazards model, with Wald intervals and tests.

\describe{
\item{\code{ties}}{The approximation to the partial likelihood for tied event times. Takes one of
  "efron", "breslow". Default: "efron".}
\item{\code{frailty}}{Adds a frailty shared by the rows of each \code{cluster}, or else of each
  \code{id}, and the estimand \code{frailty_variance}. Takes "gamma".}
}

Shared options: \code{robust}, \code{test}, \code{standardise}, \code{statistic}, \code{horizon},
\code{shorten_horizon}, \code{null}, \code{suffix}, \code{resamples}, \code{terms}, \code{impute}
and \code{looks}.

Shared column roles: \code{treatment}, \code{time}, \code{event}, \code{where}, \code{entry},
\code{strata}, \code{weights}, \code{cluster} and \code{id}.

Nested keys: \code{weights}, \code{impute}, \code{looks}.

Depending on its options, it gives these estimands:

\describe{
\item{\code{log_hr:TERM}}{The log hazard ratio for one unit of each term.}
\item{\code{frailty_variance}}{The frailty variance.}
\item{\code{no_effect}}{The test of no effect.}
}
}

\subsection{aft}{
An accelerated failure time model, with Wald intervals and tests.

\describe{
\item{\code{distribution}}{The distribution of the event time. Weibull and exponential fits also
  give log hazard ratios, unless there are strata. Takes one of "lognormal", "weibull",
  "exponential", "loglogistic". Default: "weibull".}
\item{\code{frailty}}{Adds a frailty shared by the rows of each \code{cluster}, or else of each
  \code{id}, and the estimand \code{frailty_variance}. It needs the Weibull or the exponential
  distribution. Takes "gamma".}
}

Shared options: \code{robust}, \code{test}, \code{standardise}, \code{statistic}, \code{horizon},
\code{shorten_horizon}, \code{null}, \code{suffix}, \code{resamples}, \code{terms}, \code{impute}
and \code{looks}.

Shared column roles: \code{treatment}, \code{time}, \code{event}, \code{where}, \code{entry},
\code{strata}, \code{weights}, \code{cluster} and \code{id}.

Nested keys: \code{weights}, \code{impute}, \code{looks}.

Depending on its options, it gives these estimands:

\describe{
\item{\code{log_time_ratio:TERM}}{The log time ratio for one unit of each term.}
\item{\code{log_hr:TERM}}{The log hazard ratio for one unit of each term.}
\item{\code{frailty_variance}}{The frailty variance.}
\item{\code{no_effect}}{The test of no effect.}
}
}

\subsection{flexible}{
Royston and Parmar's model, whose baseline is a spline in log time, with Wald intervals and tests.

\describe{
\item{\code{df}}{The degrees of freedom of the baseline spline, which has one fewer interior knots.
  With 1 the model is Weibull or, on the odds scale, log-logistic. Takes a whole number from 1 to
  20. Default: 3.}
\item{\code{scale}}{Proportional hazards ("hazard"), which gives \code{log_hr}, or proportional odds
  ("odds"), which gives \code{log_or}. Takes one of "hazard", "odds". Default: "hazard".}
\item{\code{frailty}}{Adds a frailty shared by the rows of each \code{cluster}, or else of each
  \code{id}, and the estimand \code{frailty_variance}. It needs the hazard scale. Takes "gamma".}
}

Shared options: \code{robust}, \code{test}, \code{standardise}, \code{statistic}, \code{horizon},
\code{shorten_horizon}, \code{null}, \code{suffix}, \code{resamples}, \code{terms}, \code{impute}
and \code{looks}.

Shared column roles: \code{treatment}, \code{time}, \code{event}, \code{where}, \code{entry},
\code{strata}, \code{weights}, \code{cluster} and \code{id}.

Nested keys: \code{weights}, \code{impute}, \code{looks}.

Depending on its options, it gives these estimands:

\describe{
\item{\code{log_hr:TERM}}{The log hazard ratio for one unit of each term.}
\item{\code{log_or:TERM}}{The log odds ratio for one unit of each term.}
\item{\code{frailty_variance}}{The frailty variance.}
\item{\code{no_effect}}{The test of no effect.}
}
}

\subsection{fine-gray}{
Fine and Gray's model of one cause's cumulative incidence; for recurrent events, Ghosh and Lin's.

Shared options: \code{test}, \code{standardise}, \code{horizon}, \code{shorten_horizon},
\code{null}, \code{suffix}, \code{resamples}, \code{terms}, \code{impute} and \code{looks}.

\describe{
\item{\code{competing}}{The indicator of a competing event; by default any \code{cause} other than 0
  and the cause of interest. Takes a formula.}
}

Shared column roles: \code{treatment}, \code{time}, \code{event}, \code{where}, \code{entry},
\code{strata}, \code{weights}, \code{cluster} and \code{id}.

Nested keys: \code{weights}, \code{impute}, \code{looks}.

Depending on its options, it gives these estimands:

\describe{
\item{\code{log_shr:TERM}}{The log subdistribution hazard ratio for one unit of each term.}
\item{\code{no_effect}}{The test of no effect.}
}
}

\subsection{kaplan-meier}{
Survival and the restricted mean at \code{horizon}, from each arm's Kaplan-Meier curve.

Shared options: \code{horizon}, \code{shorten_horizon}, \code{null}, \code{suffix},
\code{resamples}, \code{impute} and \code{looks}.

Shared column roles: \code{time}, \code{event}, \code{where}, \code{treatment}, \code{entry},
\code{weights}, \code{cluster} and \code{id}.

Nested keys: \code{weights}, \code{impute}, \code{looks}.

Depending on its options, it gives these estimands:

\describe{
\item{\code{rmst_difference}, \code{rmst:control}, \code{rmst:treated}}{The restricted mean survival
  time at the horizon: treated minus control, and in each arm. Without arms it is \code{rmst}.}
\item{\code{survival_difference}, \code{survival:control}, \code{survival:treated}}{The survival at
  the horizon: treated minus control, and in each arm. Without arms it is \code{survival}.}
\item{\code{no_effect}}{The test of no effect.}
}
}

\subsection{cumulative-incidence}{
The risk by \code{horizon} and the time lost, from each arm's Aalen-Johansen curve.

Shared options: \code{horizon}, \code{shorten_horizon}, \code{null}, \code{suffix},
\code{resamples}, \code{impute} and \code{looks}.

\describe{
\item{\code{competing}}{The indicator of a competing event; by default any \code{cause} other than 0
  and the cause of interest. Takes a formula.}
}

Shared column roles: \code{time}, \code{event}, \code{where}, \code{treatment}, \code{entry},
\code{weights}, \code{cluster} and \code{id}.

Nested keys: \code{weights}, \code{impute}, \code{looks}.

Depending on its options, it gives these estimands:

\describe{
\item{\code{incidence_difference}, \code{incidence:control}, \code{incidence:treated}}{The
  cumulative incidence at the horizon: treated minus control, and in each arm. Without arms it is
  \code{incidence}.}
\item{\code{rmtl_difference}, \code{rmtl:control}, \code{rmtl:treated}}{The restricted mean time
  lost at the horizon: treated minus control, and in each arm. Without arms it is \code{rmtl}.}
\item{\code{no_effect}}{The test of no effect.}
}
}

\subsection{turnbull}{
Survival and the restricted mean at \code{horizon}, from each arm's interval-censored times.

Shared options: \code{horizon}, \code{shorten_horizon}, \code{null}, \code{suffix},
\code{resamples}, \code{impute} and \code{looks}.

\describe{
\item{\code{left}}{The last time seen without the event, and 0 or missing for a left-censored time;
  by default the one column whose name ends in \code{left}. Takes a formula.}
\item{\code{right}}{The first time seen with the event, and missing or Inf if it never was; by
  default the one column whose name ends in \code{right}. Takes a formula.}
}

Shared column roles: \code{where}, \code{treatment} and \code{cluster}.

Nested keys: \code{impute}, \code{looks}.

Depending on its options, it gives these estimands:

\describe{
\item{\code{rmst_difference}, \code{rmst:control}, \code{rmst:treated}}{The restricted mean survival
  time at the horizon: treated minus control, and in each arm. Without arms it is \code{rmst}.}
\item{\code{survival_difference}, \code{survival:control}, \code{survival:treated}}{The survival at
  the horizon: treated minus control, and in each arm. Without arms it is \code{survival}.}
\item{\code{no_effect}}{The test of no effect.}
}
}

\subsection{interval-cox}{
Cox's model for interval-censored times, with a spline as its baseline hazard.

\describe{
\item{\code{knots}}{The number of interior knots of the baseline hazard. By default it is the cube
  root of the number of events, rounded down, and at least 3. Takes a whole number from 0 to 50.}
}

Shared options: \code{test}, \code{standardise}, \code{statistic}, \code{horizon},
\code{shorten_horizon}, \code{null}, \code{suffix}, \code{resamples}, \code{terms}, \code{impute}
and \code{looks}.

\describe{
\item{\code{left}}{The last time seen without the event, and 0 or missing for a left-censored time;
  by default the one column whose name ends in \code{left}. Takes a formula.}
\item{\code{right}}{The first time seen with the event, and missing or Inf if it never was; by
  default the one column whose name ends in \code{right}. Takes a formula.}
}

Shared column roles: \code{treatment}, \code{where}, \code{weights} and \code{cluster}.

Nested keys: \code{weights}, \code{impute}, \code{looks}.

Depending on its options, it gives these estimands:

\describe{
\item{\code{log_hr:TERM}}{The log hazard ratio for one unit of each term.}
\item{\code{no_effect}}{The test of no effect.}
}
}

\subsection{log-rank}{
The log-rank test of two arms, with optional Fleming-Harrington weights.

\describe{
\item{\code{rho}}{The exponent rho of the Fleming-Harrington weight S(t-)^rho*(1 - S(t-))^gamma,
  where S is the pooled Kaplan-Meier curve. A value above 0 stresses early differences. Takes a
  number at least 0. Default: 0.}
\item{\code{gamma}}{The exponent gamma of the Fleming-Harrington weight. A value above 0 stresses
  late differences. Takes a number at least 0. Default: 0.}
}

Shared options: \code{resamples} and \code{looks}.

Shared column roles: \code{time}, \code{event}, \code{where}, \code{treatment}, \code{entry},
\code{strata}, \code{weights}, \code{cluster} and \code{id}.

Nested keys: \code{weights}, \code{looks}.

Depending on its options, it gives these estimands:

\describe{
\item{\code{no_effect}}{The test of no effect.}
}
}

\subsection{modest-log-rank}{
Magirr and Burman's modestly weighted log-rank test.

\describe{
\item{\code{t_star}}{The time t* after which the weights stop growing: they are 1/max(S(t-), S(t*)),
  where S is the pooled Kaplan-Meier curve. Set this or \code{s_star}. Takes a number at least 0.}
\item{\code{s_star}}{The survival probability s* below which the weights stop growing: they are
  1/max(S(t-), s*). Set this or \code{t_star}. Takes a number above 0 and below 1.}
}

Shared options: \code{resamples} and \code{looks}.

Shared column roles: \code{time}, \code{event}, \code{where}, \code{treatment}, \code{entry},
\code{strata}, \code{weights}, \code{cluster} and \code{id}.

Nested keys: \code{weights}, \code{looks}.

Depending on its options, it gives these estimands:

\describe{
\item{\code{no_effect}}{The test of no effect.}
}
}

\subsection{maxcombo}{
The most extreme of several weighted log-rank tests.

\describe{
\item{\code{rho}}{The Fleming-Harrington exponent rho of each weighted log-rank test. Up to three
  tests may be listed, or four if every exponent is 0 or 1. Takes a vector, each entry a number at
  least 0. Default: c(0, 0, 1, 1).}
\item{\code{gamma}}{The Fleming-Harrington exponent gamma of each weighted log-rank test, in the
  order of \code{rho}. Takes a vector, each entry a number at least 0. Default: c(0, 1, 0, 1).}
}

Shared options: \code{resamples} and \code{looks}.

Shared column roles: \code{time}, \code{event}, \code{where}, \code{treatment}, \code{entry},
\code{strata}, \code{weights}, \code{cluster} and \code{id}.

Nested keys: \code{weights}, \code{looks}.

Depending on its options, it gives these estimands:

\describe{
\item{\code{no_effect}}{The test of no effect.}
}
}

\subsection{concordance}{
Harrell's or Uno's C: how often the subject with the higher \code{score} has the event first.

\describe{
\item{\code{weighting}}{How comparable pairs are weighted: equally, for Harrell's C, or by the
  inverse probability of censoring, for Uno's C. Takes one of "harrell", "uno". Default: "harrell".}
\item{\code{horizon}}{The time up to which events count. By default Harrell's C uses all events, and
  Uno's C uses those up to the design's horizon. Takes a number above 0.}
}

Shared options: \code{suffix}, \code{resamples} and \code{looks}.

\describe{
\item{\code{score}}{The risk score: higher for a subject whose event should come earlier. Takes a
  formula.}
}

Shared column roles: \code{time}, \code{event}, \code{where}, \code{entry}, \code{strata},
\code{weights}, \code{cluster} and \code{id}.

Nested keys: \code{weights}, \code{looks}.

Depending on its options, it gives these estimands:

\describe{
\item{\code{c_index}}{The concordance.}
}
}

\subsection{win-ratio}{
Compares each treated subject with each control, on the first of \code{outcomes} that tells them
apart.

\describe{
\item{\code{outcomes}}{The outcomes in order of priority: later(TIME, EVENT) for a censored time,
  and higher(VALUE) or lower(VALUE) for a measurement. Each argument is a formula. An optional last
  argument is a margin, and a smaller difference does not decide a pair. Takes a vector of strings.}
}

Shared options: \code{suffix}, \code{resamples} and \code{looks}.

Shared column roles: \code{where}, \code{treatment}, \code{strata}, \code{weights} and
\code{cluster}.

Nested keys: \code{weights}, \code{looks}.

Depending on its options, it gives these estimands:

\describe{
\item{\code{log_win_ratio}}{The log win ratio.}
\item{\code{net_benefit}}{The net benefit.}
\item{\code{share_tied}}{The share of pairs that tie.}
\item{\code{no_effect}}{The test of no effect.}
}
}

\subsection{Standard methods: shared options}{
\describe{
\item{\code{robust}}{Whether to use robust (sandwich) standard errors. By default they are used with
  weights and, unless there is a frailty, with clusters or several events for a subject. Set it to
  false for frequency weights. Takes TRUE or FALSE.}
\item{\code{test}}{The term that \code{no_effect} tests, or one level of it such as "stage=3"; by
  default \code{treatment}, if no other term uses it. A term of several columns gets a chi-squared
  test, which has no side. Takes a string.}
\item{\code{standardise}}{Whether to add regression-standardised (marginal) survival and restricted
  means at \code{horizon} or, with competing events, cumulative incidence and time lost. Each
  subject's curve is predicted under both arms, and the curves are averaged. Takes TRUE or FALSE.
  Default: FALSE.}
\item{\code{statistic}}{The test that gives \code{no_effect}. For a single column the
  likelihood-ratio statistic is given as its signed root. That test cannot be used with weights,
  resamples or imputation, nor with clusters unless there is a frailty. Takes one of "wald",
  "likelihood-ratio". Default: "wald".}
\item{\code{horizon}}{The time at which this method estimates survival or incidence, and up to which
  restricted means run. By default it is the design's horizon or, in \code{fit}, the end of
  follow-up in the arm where that comes first. Takes a number above 0.}
\item{\code{shorten_horizon}}{Whether to reduce the horizon, where needed, to the earliest of the
  last observed times of the arms and strata. The estimand \code{horizon} gives the one that was
  used. Takes TRUE or FALSE. Default: FALSE.}
\item{\code{null}}{The value of the tested estimand under the null hypothesis. For example,
  "log(1.3)" with the alternative "benefit" tests non-inferiority of a hazard ratio. Takes a
  formula. Default: 0.}
\item{\code{suffix}}{A label added to each estimand's name after a colon, so that another endpoint
  has truths of its own: "pfs" gives \code{log_hr:treatment:pfs}. Takes a string.}
\item{\code{resamples}}{The number of bootstrap resamples from which standard errors and tests come;
  0 keeps the method's own. Clusters are resampled if there are any, or else subjects, or else rows.
  Takes 0, or a whole number from 2 to 100000. Default: 0.}
\item{\code{terms}}{The model's terms, such as "x", "factor(stage)", "ns(age, 3)", "poly(age, 2)" or
  "treatment*x", as a list or as a table that names them; by default every column with no other
  role. A term may use the design's parameters. A factor may have 50 levels, a spline or polynomial
  20 columns, and a model 200 columns. Takes a vector of strings, or a named list of strings.}
\item{\code{impute}}{Multiple imputation of missing covariates, pooled by Rubin's rules, as in
  list(columns = c("x"), from = c("z"), draws = 30). Takes a named list.}
\item{\code{looks}}{This method's own group-sequential bounds, as in list(efficacy = "pocock", alpha
  = 0.01). Each key replaces the design's, and "NA" removes a bound. Takes a named list.}
}
}

\subsection{Standard methods: shared column roles}{
\describe{
\item{\code{treatment}}{For \code{cox}, \code{aft}, \code{flexible}, \code{fine-gray} and
  \code{interval-cox}: The treatment indicator that \code{standardise} and estimated weights use; by
  default the column \code{treatment}. With 0 there are no arms. Takes a formula.}
\item{\code{treatment}}{For \code{kaplan-meier}, \code{cumulative-incidence}, \code{turnbull},
  \code{log-rank}, \code{modest-log-rank}, \code{maxcombo} and \code{win-ratio}: The indicator of
  the treated arm; by default the column \code{treatment}. With 0 there are no arms. Takes a
  formula.}
\item{\code{time}}{The observed time, to the event or to censoring; by default the column
  \code{time}. Takes a formula.}
\item{\code{event}}{The event indicator; by default the column \code{event} or, for competing risks,
  cause 1. Takes a formula.}
\item{\code{where}}{A condition that selects the rows to analyse. Takes a formula.}
\item{\code{entry}}{The time after which a row is at risk, for delayed entry (left truncation) or
  (start, stop] rows. Takes a formula.}
\item{\code{strata}}{The variables that define strata. In a regression each stratum has its own
  baseline hazard (in \code{aft}, only its own scale). Tests and rank statistics compare subjects
  within strata. Takes a vector of formulas.}
\item{\code{weights}}{A formula for each row's weight, or the models from which weights are
  estimated, as in list(propensity = c("age"), target = "overlap"). Takes a formula, or a named
  list.}
\item{\code{cluster}}{The cluster identifier. Standard errors allow for dependence between the rows
  of a cluster. Takes a formula.}
\item{\code{id}}{The subject identifier, where a subject has several (entry, time] rows. Takes a
  formula.}
}
}
}
\section{Methods of the itr family}{
Families: \code{itr}. The manual describes their models and estimands.

\subsection{dr-logistic}{
A linear treatment rule from local logistic regression on doubly robust scores, with the tests of no
effect and of no heterogeneity.

Shared options: \code{score}, \code{search}, \code{propensity}, \code{horizon},
\code{censoring_model}, \code{outcome_model}, \code{resamples} and \code{confounders}.
}

\subsection{dr-smoothed}{
The linear treatment rule that maximises the smoothed value of doubly robust scores.

Shared options: \code{score}, \code{search}, \code{start}, \code{random_starts}, \code{max_steps},
\code{tolerance}, \code{start_at}, \code{decision_bandwidth}, \code{numerics}, \code{propensity},
\code{horizon}, \code{censoring_model}, \code{outcome_model}, \code{resamples} and
\code{confounders}.
}

\subsection{owl}{
Outcome weighted learning with a doubly robust pseudo-outcome (Zhao et al., 2015).

Shared options: \code{score}, \code{search}, \code{propensity}, \code{horizon},
\code{censoring_model}, \code{outcome_model}, \code{resamples} and \code{confounders}.
}

\subsection{sup}{
The supervised smoothed value search of Li et al., run to convergence.

Shared options: \code{score}, \code{search}, \code{start}, \code{random_starts}, \code{max_steps},
\code{tolerance}, \code{start_at}, \code{decision_bandwidth}, \code{numerics}, \code{propensity},
\code{horizon}, \code{censoring_model}, \code{outcome_model}, \code{resamples} and
\code{confounders}.
}

\subsection{ss}{
The semi-supervised smoothed value search of Li et al., run to convergence.

\describe{
\item{\code{imputation}}{How ss imputes the scores of unlabelled rows: by kernel regression on the
  rule's index, or by linear regression on the covariates. Takes one of "kernel", "linear". Default:
  "kernel".}
}

Shared options: \code{score}, \code{search}, \code{start}, \code{random_starts}, \code{max_steps},
\code{tolerance}, \code{start_at}, \code{decision_bandwidth}, \code{numerics},
\code{kernel_bandwidth}, \code{propensity}, \code{horizon}, \code{censoring_model},
\code{outcome_model}, \code{labelling}, \code{resamples} and \code{confounders}.
}

\subsection{dr-additive}{
A treatment rule with a non-linear boundary: penalised splines and interactions, fitted to doubly
robust scores.

Shared options: \code{propensity}, \code{horizon}, \code{censoring_model}, \code{outcome_model},
\code{resamples} and \code{confounders}.
}

\subsection{q-learning}{
The treatment rule given by the interactions of an AFT or Cox model, with delta-method standard
errors.

\describe{
\item{\code{distribution}}{The distribution of the survival time in the AFT model. Takes one of
  "lognormal", "weibull", "exponential", "loglogistic". Default: "lognormal".}
}

Shared options: \code{propensity}, \code{horizon}, \code{censoring_model}, \code{outcome_model},
\code{resamples} and \code{confounders}.
}

\subsection{quantile}{
The rule with the highest quantile of survival (Zhou et al., 2023).

\describe{
\item{\code{level}}{The quantile of survival that the rule maximises; 0.5 is the median. Takes a
  number above 0 and below 1. Default: 0.5.}
}

Shared options: \code{propensity}, \code{horizon}, \code{censoring_model}, \code{outcome_model},
\code{resamples} and \code{confounders}.
}

\subsection{published-sup}{
The supervised estimator of Li et al., with the settings that regenerate their tables.

Shared options: \code{start}, \code{step_size}, \code{max_steps}, \code{start_at},
\code{decision_bandwidth}, \code{numerics}, \code{propensity}, \code{horizon},
\code{censoring_model}, \code{outcome_model}, \code{resamples} and \code{confounders}.
}

\subsection{published-ss}{
The semi-supervised estimator of Li et al., with the settings that regenerate their tables.

Shared options: \code{start}, \code{step_size}, \code{max_steps}, \code{start_at},
\code{decision_bandwidth}, \code{numerics}, \code{kernel_bandwidth}, \code{propensity},
\code{horizon}, \code{censoring_model}, \code{outcome_model}, \code{labelling}, \code{resamples} and
\code{confounders}.
}

\subsection{bandwidth-control}{
published-sup with the bandwidth of published-ss, and no imputation.

Shared options: \code{start}, \code{step_size}, \code{max_steps}, \code{start_at},
\code{decision_bandwidth}, \code{numerics}, \code{propensity}, \code{horizon},
\code{censoring_model}, \code{outcome_model}, \code{resamples} and \code{confounders}.
}

\subsection{fixed-rule}{
The value (restricted mean survival time) of a rule fixed in advance, compared with treating
everyone and no one.

\describe{
\item{\code{rule}}{Treat where this formula in the covariates is positive or true. With \code{arms},
  the formula gives the number of an arm. Takes a formula. Required.}
}

Shared options: \code{propensity}, \code{censoring_model}, \code{outcome_model} and
\code{labelling}.
}

\subsection{fitted-rule}{
A fitted rule with its cross-fitted value, as \code{fit_itr()} gives them.

\describe{
\item{\code{learner}}{The method that fits the rule. Takes one of "dr-logistic", "dr-smoothed",
  "owl", "sup", "ss", "dr-additive", "q-learning", "quantile", "published-sup", "published-ss",
  "bandwidth-control". Default: "dr-logistic".}
\item{\code{folds}}{The number of folds for cross-fitting the rule's value; 0 for no value. Takes 0,
  or a whole number from 2 to 1000. Default: 5.}
\item{\code{splits}}{The number of splits into folds, over which the value is averaged. If unset, it
  is about 9000/n with five folds and two arms, from 1 to 20; in a study it is 1. Takes a whole
  number from 1 to 1000.}
\item{\code{start}}{The starting rule of the search. "several" keeps the best ascent from the
  least-squares rule, the AFT rule and random rules. "truth" makes the method an oracle. Takes one
  of "several", "aft", "least-squares", "truth".}
\item{\code{max_steps}}{The largest number of steps in a search. Takes a whole number from 0 to
  100000.}
\item{\code{imputation}}{How ss imputes the scores of unlabelled rows: by kernel regression on the
  rule's index, or by linear regression on the covariates. Takes one of "kernel", "linear". Default:
  "kernel".}
\item{\code{distribution}}{The distribution of the survival time in the AFT model. Takes one of
  "lognormal", "weibull", "exponential", "loglogistic". Default: "lognormal".}
\item{\code{level}}{The quantile of survival that the rule maximises; 0.5 is the median. Takes a
  number above 0 and below 1. Default: 0.5.}
}

Shared options: \code{confounders}, \code{propensity}, \code{censoring_model}, \code{outcome_model},
\code{labelling}, \code{resamples}, \code{score}, \code{search}, \code{random_starts},
\code{tolerance}, \code{start_at}, \code{decision_bandwidth}, \code{numerics},
\code{kernel_bandwidth} and \code{step_size}.
}

\subsection{Methods of the itr family: shared options}{
\describe{
\item{\code{score}}{The estimate of each patient's treatment effect. If unset, it is "doubly-robust"
  for dr-logistic and dr-smoothed, "pseudo-outcome" for owl, and "ipw" for sup and ss. Takes one of
  "ipw", "pseudo-outcome", "doubly-robust".}
\item{\code{search}}{How the scores become a rule. If unset, it is "local-logistic" for dr-logistic,
  "hinge" for owl, and "smoothed" for dr-smoothed, sup and ss. "logistic" omits the local refits,
  and "global" maximises the unsmoothed value, with no intervals. Takes one of "local-logistic",
  "logistic", "hinge", "smoothed", "global".}
\item{\code{propensity}}{The probability of treatment, if a trial fixed it, or "logistic" to
  estimate it from the covariates and confounders. With three or more arms, a number must be each
  arm's equal share. A study that does not set it uses the design's, if that is a constant; the
  published protocol then assumes equal allocation. Takes a number above 0 and below 1, or
  "logistic".}
\item{\code{horizon}}{The horizon tau of the restricted mean survival time. If unset, it is a study
  design's horizon, or else the 90th percentile of the observed times, or the end of an arm's
  follow-up if that is earlier and its last patient is censored. With \code{score = "ipw"}, times
  are truncated only if this option is set. The rule of q-learning does not depend on it. Takes a
  number above 0.}
\item{\code{censoring_model}}{The working model of censoring: a penalised additive Cox model, one
  Kaplan-Meier curve, one for each arm, or a linear Cox model with treatment interactions. If unset,
  it is "additive", but "km" for the rules of q-learning, sup, ss and the published protocol. Takes
  one of "additive", "km", "km-by-arm", "cox".}
\item{\code{outcome_model}}{The working model of the event time: a penalised additive model, or a
  linear lognormal AFT or Cox model with treatment interactions. If unset, it is "additive", but
  "aft" for the rules of q-learning, sup, ss and the published protocol. Takes one of "additive",
  "aft", "cox".}
\item{\code{resamples}}{The number of resamples for the coefficients' standard errors: perturbations
  for the estimators of Li et al., and bootstrap samples otherwise. With 0, dr-logistic and
  q-learning use a formula. Takes 0, or a whole number from 2 to 100000. Default: 0.}
\item{\code{confounders}}{Covariates that the working models adjust for, but that do not enter the
  rule. The truths remain those of the optimal rule in all covariates. Takes a vector of strings.}
\item{\code{start}}{For \code{dr-smoothed}, \code{sup} and \code{ss}: The starting rule of the
  search. "several" keeps the best ascent from the least-squares rule, the AFT rule and random
  rules. "truth" makes the method an oracle. Takes one of "several", "aft", "least-squares",
  "truth". Default: "several".}
\item{\code{start}}{For \code{published-sup}, \code{published-ss} and \code{bandwidth-control}: The
  starting rule of the search: from the AFT model, from the least-squares regression of the scores,
  or the true rule, which makes the method an oracle. Takes one of "aft", "least-squares", "truth".
  Default: "aft".}
\item{\code{random_starts}}{The number of random starting rules, when start is "several". Takes a
  whole number from 0 to 10000. Default: 4.}
\item{\code{max_steps}}{For \code{dr-smoothed}, \code{sup} and \code{ss}: The largest number of
  steps in a search. Takes a whole number from 0 to 100000. Default: 1000.}
\item{\code{max_steps}}{For \code{published-sup}, \code{published-ss} and \code{bandwidth-control}:
  The largest number of steps in a search. Takes a whole number from 0 to 100000. Default: 30.}
\item{\code{tolerance}}{A search has converged when the normalised coefficients move by less than
  this. Takes a number above 0 and below 1. Default: 0.00001.}
\item{\code{start_at}}{The starting rule, in place of \code{start}: an intercept and a coefficient
  for each covariate. Takes a vector of numbers.}
\item{\code{decision_bandwidth}}{The constant c in the bandwidth c*m^(-1/5)*min(sd, IQR/1.34) that
  smooths the decision, for an index over m rows. Takes a number above 0. Default: 0.9.}
\item{\code{numerics}}{The arithmetic: "fast" uses vector kernels and a grid, and "plain" computes
  the formulas as written, for checking. Takes one of "fast", "plain". Default: "fast".}
\item{\code{kernel_bandwidth}}{The constant c in the bandwidth c*n^(-1/3) of the kernel regression
  that imputes scores. Takes a number above 0. Default: 0.2.}
\item{\code{labelling}}{The assumption about which rows have an outcome: "logistic" for missing at
  random, "constant" for missing completely at random, or "labelled-only" to ignore the other rows.
  If unset, it is "logistic" for a value and "constant" for the rule of ss. Takes one of "logistic",
  "constant", "labelled-only".}
\item{\code{step_size}}{The multiple of the gradient that makes one step, which is 1/(2r) in Li et
  al. Takes a number above 0. Default: 0.25.}
}
}
}
\section{Methods of the cure family}{
Families: \code{cure}. The manual describes their models and estimands.

\subsection{sieve}{
The mixture cure Cox model by sieve maximum likelihood, averaged over Turnbull's estimate of the
origins' distribution.

Shared options: \code{pool_origins}, \code{cure}, \code{incidence}, \code{latency}, \code{tail},
\code{knots}, \code{plateau} and \code{resamples}.
}

\subsection{midpoint}{
The mixture cure Cox model by sieve maximum likelihood, with each origin imputed at its interval's
midpoint.

Shared options: \code{pool_origins}, \code{cure}, \code{incidence}, \code{latency}, \code{tail},
\code{knots}, \code{plateau} and \code{resamples}.
}

\subsection{Methods of the cure family: shared options}{
\describe{
\item{\code{pool_origins}}{Whether to give all origins one distribution, even where the data show
  that it depends on the covariates. Takes TRUE or FALSE. Default: FALSE.}
\item{\code{cure}}{Whether the model has a cure part. Without one it is a Cox model, whose
  cumulative hazard has a linear tail. Takes TRUE or FALSE. Default: TRUE.}
\item{\code{incidence}}{The covariates of the incidence part, the odds of being susceptible; all
  covariates if unset. Takes a vector of strings.}
\item{\code{latency}}{The covariates of the latency part, the hazard of susceptible subjects; all
  covariates if unset. Takes a vector of strings.}
\item{\code{tail}}{The survival of susceptible subjects after the last possible event. With
  "linear", their cumulative hazard continues in a straight line. With "zero", whoever is still free
  of the event is cured, and intervals cover too seldom if events in fact go on. Takes one of
  "zero", "linear". Default: "linear".}
\item{\code{knots}}{The number of interior knots of the baseline hazard. If unset, it is the fifth
  root of the number of rows, rounded down, and at least 3. With fewer, a falling hazard is more
  often mistaken for cure; with very many, a true cure is missed. Takes a whole number from 0 to
  50.}
\item{\code{plateau}}{The share of censored subjects who must be followed beyond the last events for
  a cure fraction to be reported. 0 turns off this check and the tests against the model with no
  cure part. Takes a number at least 0 and at most 1. Default: 0.05.}
\item{\code{resamples}}{The number of bootstrap resamples of subjects; with 0, standard errors come
  from the information matrix. Takes 0, or a whole number from 2 to 100000. Default: 0.}
}
}
}
\section{Methods of the ushape family}{
Families: \code{ushape}. The manual describes their models and estimands.

\subsection{averaged}{
Model averaging: the minima of Cox models with a V, parabolas and splines in the biomarker, weighted
by AICc.

\describe{
\item{\code{bandwidth}}{The kernel bandwidth of the risk curve of \code{mce}. "authors" is 1.06
  sd(H) n^(-1/5), and "half" is half of that, which is rougher but less biased. Takes one of "half",
  "authors". Default: "half".}
\item{\code{interval}}{The bootstrap interval of a critical point or of a difference: percentiles,
  or ±1.96 standard errors. For \code{mce} that standard error is by the delta method, and a few
  large slopes can inflate it in small samples. Takes one of "percentile", "delta". Default:
  "percentile".}
\item{\code{resamples}}{The number of bootstrap resamples, for standard errors and intervals; 0 for
  none. Takes 0, or a whole number from 2 to 100000. Default: 0.}
}
}

\subsection{mce}{
The maximum C-index estimator of Fu, Wang, Du and Zhu.

\describe{
\item{\code{search}}{The differential evolution of \code{mce}: "quick" has 60 greedy generations,
  and "thorough" has 150 that explore more widely. Takes one of "quick", "thorough". Default:
  "quick".}
\item{\code{searches}}{The number of independent searches of \code{mce}. The best is kept, and their
  spread shows whether they agree. Takes a whole number from 1 to 100. Default: 1.}
\item{\code{bandwidth}}{The kernel bandwidth of the risk curve of \code{mce}. "authors" is 1.06
  sd(H) n^(-1/5), and "half" is half of that, which is rougher but less biased. Takes one of "half",
  "authors". Default: "half".}
\item{\code{interval}}{The bootstrap interval of a critical point or of a difference: percentiles,
  or ±1.96 standard errors. For \code{mce} that standard error is by the delta method, and a few
  large slopes can inflate it in small samples. Takes one of "percentile", "delta". Default:
  "percentile".}
\item{\code{resamples}}{The number of bootstrap resamples, for standard errors and intervals; 0 for
  none. Takes 0, or a whole number from 2 to 100000. Default: 0.}
}
}

\subsection{cox-two-line}{
A Cox model whose log hazard is the larger of two lines; \code{mce} starts from it.
}

\subsection{cox-quadratic}{
A Cox model with the biomarker and its square.

\describe{
\item{\code{interactions}}{Whether the curve may differ with each arm's covariates and between
  subgroups. Takes TRUE or FALSE. Default: FALSE.}
}
}

\subsection{cox-spline}{
A Cox model with a natural spline of 4 degrees of freedom in the biomarker.

\describe{
\item{\code{interactions}}{Whether the curve may differ with each arm's covariates and between
  subgroups. Takes TRUE or FALSE. Default: FALSE.}
}
}

\subsection{cox-known-point}{
A Cox model with a slope on each side of every subject's true critical point.
}
}
\section{Your own functions}{
Families: \code{trial}, \code{custom}, \code{itr}, \code{cure}, \code{ushape}. The manual describes
how to write one.

\subsection{r}{
A function in an R file.

\describe{
\item{\code{command}}{The interpreter, with any arguments of its own, as in "Rscript --vanilla" or
  ".venv/bin/python". A relative path starts where survlab is run. On Windows, \code{python3} stands
  for \code{python}. Takes a string. Default: "Rscript".}
}

Shared options: \code{file}, \code{function}, \code{arguments}, \code{returns}, \code{depends},
\code{timeout}, \code{warnings}, \code{p_values}, \code{benefit} and \code{looks}.

Nested keys: \code{looks}.
}

\subsection{python}{
A function in a Python file.

\describe{
\item{\code{command}}{The interpreter, with any arguments of its own, as in "Rscript --vanilla" or
  ".venv/bin/python". A relative path starts where survlab is run. On Windows, \code{python3} stands
  for \code{python}. Takes a string. Default: "python3".}
}

Shared options: \code{file}, \code{function}, \code{arguments}, \code{returns}, \code{depends},
\code{timeout}, \code{warnings}, \code{p_values}, \code{benefit} and \code{looks}.

Nested keys: \code{looks}.
}

\subsection{Your own functions: shared options}{
\describe{
\item{\code{file}}{The file that defines the function. Editing it makes the stored fits stale. Takes
  a file's path. Required.}
\item{\code{function}}{The function's name. Takes a string. Default: "fit".}
\item{\code{arguments}}{Further arguments of the function, by name. Takes a named list, each entry a
  number, a string, TRUE or FALSE.}
\item{\code{returns}}{If the function fits several methods in one call, their labels. It returns
  each result under its label. Takes a vector of strings.}
\item{\code{depends}}{Files that the function reads through compiled code or another program, where
  survlab cannot see the reading. Editing one makes the stored fits stale. Takes a vector of paths.}
\item{\code{timeout}}{The seconds after which a fit is ended, and counts as failed. Takes a number
  above 0. Default: 600.}
\item{\code{warnings}}{What happens to a fit that gives a warning. With "note" it counts, and the
  warning is stored. With "flag" it is left out of the performance measures, which biases them if
  warnings are related to the result. Takes one of "note", "flag". Default: "note".}
\item{\code{p_values}}{Whether the function's p-values are one-sided or two-sided. A one-sided study
  needs this, unless the function has an argument \code{alternative}. Takes one of "two-sided",
  "one-sided".}
\item{\code{benefit}}{The direction in which a beneficial treatment moves the function's estimates.
  It applies to estimands whose names survlab does not know. Takes one of "lower", "higher".}
\item{\code{looks}}{This method's own group-sequential bounds, as in list(efficacy = "pocock", alpha
  = 0.01). Each key replaces the design's, and "NA" removes a bound. Only in \code{trial} and
  \code{custom}. Takes a named list.}
}
}
}
\section{Nested keys}{
\subsection{weights}{
The keys inside \code{weights}.

\describe{
\item{\code{propensity}}{The terms of a logistic regression of the treatment, whose fitted
  propensity scores give the weights. A regression's default \code{terms} leave these covariates
  out. Takes a vector of strings.}
\item{\code{target}}{The target population of the propensity weights: everyone ("ate", the default),
  the treated ("att"), or the subjects who could get either arm ("overlap"). Takes one of "ate",
  "att", "overlap".}
\item{\code{censoring}}{The terms of a Cox model of censoring, fitted in each arm, which gives
  inverse probability of censoring weights. Takes a vector of strings.}
\item{\code{dropout}}{A formula that says which censored rows count as drop-outs in the model of
  censoring, such as "switched"; by default all. Use it to leave out administrative censoring. Takes
  a formula.}
}
}

\subsection{impute}{
The keys inside \code{impute}.

\describe{
\item{\code{columns}}{The covariates whose missing values are imputed. Takes a vector of strings.}
\item{\code{from}}{The predictors of the imputation model, beside the outcome. By default they are
  the method's other variables, the treatment and up to 50 strata; if you list predictors, include
  those. Takes a vector of strings.}
\item{\code{draws}}{The number of imputations; by default 30. Takes a whole number from 2 to 1000.}
}
}

\subsection{looks}{
The keys inside \code{looks}.

\describe{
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
\item{\code{count}}{A formula that is true for the events that this method analyses, such as
  "pfs_event & marker". Give it for your own function if that analyses another endpoint or a
  subgroup. Takes a formula.}
}
}
}
