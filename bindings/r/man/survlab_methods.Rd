% `just packages` writes this file from the program's declarations.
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
\section{dr-logistic (itr)}{
Local logistic regression on the doubly robust score, with sandwich errors and the tests of no
effect and of no heterogeneity.
\describe{
\item{\code{score}}{A score in place of the method's own. Takes one of "ipw", "pseudo-outcome",
  "doubly-robust".}
\item{\code{search}}{A search in place of the method's own; "global" maximises the unsmoothed value.
  Takes one of "local-logistic", "logistic", "hinge", "smoothed", "global".}
\item{\code{propensity}}{The probability of treatment, if a trial fixed it, or "logistic" to
  estimate it. With three or more arms, a number is each arm's equal share. A study that does not
  set it uses the design's, if that is a constant. Takes a number above 0 and below 1, or
  "logistic".}
\item{\code{horizon}}{The outcome is the time up to this one. If unset, a design's, or else the 90th
  percentile of the times; in place of that, the score "ipw" leaves times uncut. Takes a number
  above 0.}
\item{\code{censoring_model}}{The working model of censoring. If unset, "additive", but "km" for the
  rules of q-learning, sup, ss and the published protocol. Takes one of "additive", "km",
  "km-by-arm", "cox".}
\item{\code{outcome_model}}{The working model of the event time. If unset, "additive", but "aft" for
  those rules. Takes one of "additive", "aft", "cox".}
\item{\code{resamples}}{Refits on resampled data, for standard errors and intervals; 0 for none.
  Takes 0, or a whole number from 2 to 100000. Default: 0.}
\item{\code{confounders}}{Covariates that the working models adjust for, but that are no part of the
  rule. Takes a vector, each item text.}
}
}
\section{dr-smoothed (itr)}{
The smoothed value of the doubly robust score, maximised. It takes \code{score}, \code{search},
\code{propensity}, \code{horizon}, \code{censoring_model}, \code{outcome_model}, \code{resamples},
\code{confounders} as dr-logistic (itr) does.
\describe{
\item{\code{start}}{The best ascent from the least-squares, AFT and random rules, or one from the
  start named (the truth is an oracle). Takes one of "several", "aft", "least-squares", "truth".
  Default: "several".}
\item{\code{random_starts}}{How many of several starts are random. Takes a whole number from 0 to
  10000. Default: 4.}
\item{\code{max_steps}}{The most steps of an ascent. Takes a whole number from 0 to 100000. Default:
  1000.}
\item{\code{tolerance}}{An ascent has converged when the rule moves by less than this. Takes a
  number above 0 and below 1. Default: 0.00001.}
\item{\code{start_at}}{The first rule, in place of \code{start}: its intercept and a coefficient for
  each covariate. Takes a vector, each item a number.}
\item{\code{decision_bandwidth}}{c in the bandwidth c*m^(-1/5)*min(sd, IQR/1.34) that smooths the
  decision. Takes a number above 0. Default: 0.9.}
\item{\code{numerics}}{The tuned kernels, or the slow formulas as written, for checking them. Takes
  one of "fast", "plain". Default: "fast".}
}
}
\section{owl (itr)}{
Outcome weighted learning with a doubly robust pseudo-outcome (Zhao et al., 2015). It takes
\code{score}, \code{search}, \code{propensity}, \code{horizon}, \code{censoring_model},
\code{outcome_model}, \code{resamples}, \code{confounders} as dr-logistic (itr) does.
}
\section{sup (itr)}{
The supervised smoothed value search, run to convergence. It takes \code{score}, \code{search},
\code{propensity}, \code{horizon}, \code{censoring_model}, \code{outcome_model}, \code{resamples},
\code{confounders} as dr-logistic (itr) does. It takes \code{start}, \code{random_starts},
\code{max_steps}, \code{tolerance}, \code{start_at}, \code{decision_bandwidth}, \code{numerics} as
dr-smoothed (itr) does.
}
\section{ss (itr)}{
The semi-supervised smoothed value search, run to convergence. It takes \code{score}, \code{search},
\code{propensity}, \code{horizon}, \code{censoring_model}, \code{outcome_model}, \code{resamples},
\code{confounders} as dr-logistic (itr) does. It takes \code{start}, \code{random_starts},
\code{max_steps}, \code{tolerance}, \code{start_at}, \code{decision_bandwidth}, \code{numerics} as
dr-smoothed (itr) does.
\describe{
\item{\code{kernel_bandwidth}}{c in the bandwidth c*n^(-1/3) of the kernel imputation. Takes a
  number above 0. Default: 0.2.}
\item{\code{imputation}}{How ss predicts scores: by kernel on the rule's index, or by least squares
  on X. Takes one of "kernel", "linear". Default: "kernel".}
\item{\code{labelling}}{The model of which rows are labelled. If unset, logistic for a value and
  constant for the rule of ss. Takes one of "logistic", "constant", "labelled-only".}
}
}
\section{dr-additive (itr)}{
A rule that may curve: splines and products, fitted to the doubly robust score. It takes
\code{propensity}, \code{horizon}, \code{censoring_model}, \code{outcome_model}, \code{resamples},
\code{confounders} as dr-logistic (itr) does.
}
\section{q-learning (itr)}{
The treatment interactions of an AFT or Cox model, with delta-method standard errors. It takes
\code{propensity}, \code{horizon}, \code{censoring_model}, \code{outcome_model}, \code{resamples},
\code{confounders} as dr-logistic (itr) does.
\describe{
\item{\code{distribution}}{The distribution of the survival time in the AFT model. Takes one of
  "lognormal", "weibull", "exponential", "loglogistic". Default: "lognormal".}
}
}
\section{quantile (itr)}{
The rule with the highest quantile of survival (Zhou et al., 2023). It takes \code{propensity},
\code{horizon}, \code{censoring_model}, \code{outcome_model}, \code{resamples}, \code{confounders}
as dr-logistic (itr) does.
\describe{
\item{\code{level}}{The quantile of survival that the method quantile maximises. Takes a number
  above 0 and below 1. Default: 0.5.}
}
}
\section{published-sup (itr)}{
The supervised estimator of Li et al., with the settings that regenerate their tables. It takes
\code{start_at}, \code{decision_bandwidth}, \code{numerics} as dr-smoothed (itr) does. It takes
\code{propensity}, \code{horizon}, \code{censoring_model}, \code{outcome_model}, \code{resamples},
\code{confounders} as dr-logistic (itr) does.
\describe{
\item{\code{start}}{The first rule: the AFT model's, the least squares of the scores, or the true
  one (an oracle). Takes one of "aft", "least-squares", "truth". Default: "aft".}
\item{\code{step_size}}{A step is the gradient times this: the paper's 1/(2r). Takes a number above
  0. Default: 0.25.}
\item{\code{max_steps}}{The most steps of the protocol. Takes a whole number from 0 to 100000.
  Default: 30.}
}
}
\section{published-ss (itr)}{
The semi-supervised estimator of Li et al., with the settings that regenerate their tables. It takes
\code{start}, \code{step_size}, \code{max_steps} as published-sup (itr) does. It takes
\code{start_at}, \code{decision_bandwidth}, \code{numerics} as dr-smoothed (itr) does. It takes
\code{kernel_bandwidth}, \code{labelling} as ss (itr) does. It takes \code{propensity},
\code{horizon}, \code{censoring_model}, \code{outcome_model}, \code{resamples}, \code{confounders}
as dr-logistic (itr) does.
}
\section{bandwidth-control (itr)}{
published-sup with the bandwidth of published-ss, and no imputation. It takes \code{start},
\code{step_size}, \code{max_steps} as published-sup (itr) does. It takes \code{start_at},
\code{decision_bandwidth}, \code{numerics} as dr-smoothed (itr) does. It takes \code{propensity},
\code{horizon}, \code{censoring_model}, \code{outcome_model}, \code{resamples}, \code{confounders}
as dr-logistic (itr) does.
}
\section{fixed-rule (itr)}{
The value of a rule fixed in advance, beside treat-all and treat-none. It takes \code{propensity},
\code{censoring_model}, \code{outcome_model} as dr-logistic (itr) does. It takes \code{labelling} as
ss (itr) does.
\describe{
\item{\code{rule}}{Treat where this formula in the covariates is positive or true. With \code{arms},
  the formula gives the number of an arm. Takes a formula. Required.}
}
}
\section{fitted-rule (itr)}{
A fitted rule with its cross-fitted value, as \code{fit_itr()} gives them. It takes
\code{confounders}, \code{propensity}, \code{censoring_model}, \code{outcome_model},
\code{resamples}, \code{score}, \code{search} as dr-logistic (itr) does. It takes \code{labelling},
\code{kernel_bandwidth}, \code{imputation} as ss (itr) does. It takes \code{random_starts},
\code{tolerance}, \code{start_at}, \code{decision_bandwidth}, \code{numerics} as dr-smoothed (itr)
does. It takes \code{distribution} as q-learning (itr) does. It takes \code{level} as quantile (itr)
does. It takes \code{step_size} as published-sup (itr) does.
\describe{
\item{\code{learner}}{How the rule is fitted. Takes one of "dr-logistic", "dr-smoothed", "owl",
  "sup", "ss", "dr-additive", "q-learning", "quantile", "published-sup", "published-ss",
  "bandwidth-control". Default: "dr-logistic".}
\item{\code{folds}}{Folds for cross-fitting the value; 0 for no value. Takes 0, or a whole number
  from 2 to 1000. Default: 5.}
\item{\code{splits}}{Splits into folds, over which the value is averaged. If unset, from 20 for a
  small table down to 1 for a large one; in a study, 1. Takes a whole number from 1 to 1000.}
\item{\code{start}}{The best ascent from the least-squares, AFT and random rules, or one from the
  start named (the truth is an oracle). Takes one of "several", "aft", "least-squares", "truth".}
\item{\code{max_steps}}{The most steps of an ascent. Takes a whole number from 0 to 100000.}
}
}
\section{r (itr, cure, ushape)}{
A function in an R file.
\describe{
\item{\code{file}}{The file that defines the function. Editing it makes the stored fits stale. Takes
  a file's path. Required.}
\item{\code{function}}{The function's name. Takes text. Default: "fit".}
\item{\code{arguments}}{Further arguments of the function, by name. Takes a named list, each entry a
  number, text, true or false.}
\item{\code{returns}}{The labels of the methods whose results it returns by name, if it gives
  several in one call. Takes a vector, each item text.}
\item{\code{depends}}{Files that it reads through compiled code or another program, where survlab
  cannot see it. Takes a vector, each item a file's path.}
\item{\code{timeout}}{The seconds after which a fit is ended, and counts as failed. Takes a number
  above 0. Default: 600.}
\item{\code{warnings}}{Whether a fit that warns counts and keeps the text, or is left out of the
  measures. Takes one of "note", "flag". Default: "note".}
\item{\code{p_values}}{What its own p-values are, in a one-sided study, unless it has an argument
  \code{alternative}. Takes one of "two-sided", "one-sided".}
\item{\code{benefit}}{How a treatment that does good moves those of its estimates whose names
  survlab does not know. Takes one of "lower", "higher".}
\item{\code{command}}{The interpreter, with any arguments of its own. Takes text. Default:
  "Rscript".}
}
}
\section{python (itr, cure, ushape)}{
A function in a Python file. It takes \code{file}, \code{function}, \code{arguments},
\code{returns}, \code{depends}, \code{timeout}, \code{warnings}, \code{p_values}, \code{benefit} as
r (itr, cure, ushape) does.
\describe{
\item{\code{command}}{The interpreter, with any arguments of its own. Takes text. Default:
  "python3".}
}
}
\section{sieve (cure)}{
Sieve maximum likelihood, summed over Turnbull's estimate of the origin.
\describe{
\item{\code{pool_origins}}{Whether all origins have one distribution, even where the data show that
  it depends on the covariates. Takes TRUE or FALSE. Default: FALSE.}
\item{\code{cure}}{Whether the model has a cure part. Without one it is a Cox model with a linear
  tail. Takes TRUE or FALSE. Default: TRUE.}
\item{\code{incidence}}{The covariates of the odds of being susceptible; all if unset. Takes a
  vector, each item text.}
\item{\code{latency}}{The covariates of the hazard; all if unset. Takes a vector, each item text.}
\item{\code{tail}}{Susceptible subjects' survival after the last possible event: from a cumulative
  hazard that continues in a straight line, or zero, so that whoever is still free of it is cured.
  Takes one of "zero", "linear". Default: "linear".}
\item{\code{knots}}{The spline's interior knots; if unset, the fifth root of the number of rows,
  rounded down, and at least 3. Takes a whole number from 0 to 50.}
\item{\code{plateau}}{The share of censored subjects who must outlast the last events, to identify a
  cure; 0 turns off this check and the tests against the model with no cure part. Takes a number at
  least 0 and at most 1. Default: 0.05.}
\item{\code{resamples}}{Bootstrap resamples of subjects; with 0, standard errors come from the
  information matrix. Takes 0, or a whole number from 2 to 100000. Default: 0.}
}
}
\section{midpoint (cure)}{
The same sieve, with each origin imputed at its interval's midpoint. It takes \code{pool_origins},
\code{cure}, \code{incidence}, \code{latency}, \code{tail}, \code{knots}, \code{plateau},
\code{resamples} as sieve (cure) does.
}
\section{averaged (ushape)}{
The lowest points of a V and of splines, averaged by how well each Cox model fits.
\describe{
\item{\code{bandwidth}}{The bandwidth of the risk curve of \code{mce}: the authors' 1.06 sd(H)
  n^(-1/5), or half of it. Takes one of "half", "authors". Default: "half".}
\item{\code{interval}}{The bootstrap interval of a critical point. Takes one of "percentile",
  "delta". Default: "percentile".}
\item{\code{resamples}}{Bootstrap resamples, for standard errors and intervals; 0 for none. Takes 0,
  or a whole number from 2 to 100000. Default: 0.}
}
}
\section{mce (ushape)}{
The maximum C-index estimator of Fu, Wang, Du and Zhu. It takes \code{bandwidth}, \code{interval},
\code{resamples} as averaged (ushape) does.
\describe{
\item{\code{search}}{The search of \code{mce}: 60 greedy generations of differential evolution, or
  150 exploring ones. Takes one of "quick", "thorough". Default: "quick".}
\item{\code{searches}}{Independent searches of \code{mce}, of which the best is kept. Takes a whole
  number from 1 to 100. Default: 1.}
}
}
\section{cox-two-line (ushape)}{
A Cox model whose log hazard is the larger of two lines; \code{mce} starts from it.
}
\section{cox-quadratic (ushape)}{
A Cox model with the biomarker and its square.
\describe{
\item{\code{interactions}}{Whether the curve may differ with each arm's covariates and between
  subgroups. Takes TRUE or FALSE. Default: FALSE.}
}
}
\section{cox-spline (ushape)}{
A Cox model with a natural spline of 4 degrees of freedom in the biomarker. It takes
\code{interactions} as cox-quadratic (ushape) does.
}
\section{cox-known-point (ushape)}{
A Cox model with a slope on each side of every subject's true critical point.
}
\section{cox (trial, custom)}{
Cox's proportional hazards model, with Wald intervals and tests.
\describe{
\item{\code{ties}}{The rule for tied events. Takes one of "efron", "breslow". Default: "efron".}
\item{\code{robust}}{Whether standard errors are the sandwich's; by default with weights, clusters,
  or several events for a subject. Takes TRUE or FALSE.}
\item{\code{frailty}}{A frailty that the rows of a \code{cluster}, or else of an \code{id}, share.
  Takes "gamma".}
\item{\code{test}}{The term whose test is \code{no_effect}; by default \code{treatment}. Takes
  text.}
\item{\code{standardise}}{Whether to add survival and the restricted mean at \code{horizon} (with
  competing events, the risk and the time lost), averaged over the sample with everyone in each arm.
  Takes TRUE or FALSE. Default: FALSE.}
\item{\code{statistic}}{The statistic of \code{no_effect}. Takes one of "wald", "likelihood-ratio".
  Default: "wald".}
\item{\code{horizon}}{The time at which this method reads its curves; by default the design's or, in
  \code{fit}, the end of follow-up. Takes a number above 0.}
\item{\code{shorten_horizon}}{Whether the horizon is brought forward to the earliest of the arms'
  last observed times. Takes TRUE or FALSE. Default: FALSE.}
\item{\code{null}}{The tested estimate's value under the null hypothesis, such as "log(1.3)" for
  non-inferiority. Takes a formula. Default: 0.}
\item{\code{suffix}}{Added to each estimand's name after a colon, so that another endpoint has
  truths of its own. Takes text.}
\item{\code{resamples}}{Bootstrap resamples, of clusters if there are any, from which the standard
  errors come. Takes 0, or a whole number from 2 to 100000. Default: 0.}
\item{\code{terms}}{The model's terms, such as "x", "factor(stage)", "ns(age, 3)" or "treatment*x",
  or a table that names them; by default every column with no other role. Takes a vector, each item
  text, or a named list, each entry text.}
\item{\code{treatment}}{Whether a row is in the treated arm, for \code{standardise} and for
  estimated weights; by default the column \code{treatment}. With 0 there are no arms. Takes a
  formula.}
\item{\code{time}}{The end of follow-up; by default the column \code{time}. Takes a formula.}
\item{\code{event}}{Whether follow-up ends in the event; by default the column \code{event}. Takes a
  formula.}
\item{\code{where}}{Only the rows where this holds are used. Takes a formula.}
\item{\code{entry}}{The time after which a row is at risk, for delayed entry. Takes a formula.}
\item{\code{strata}}{Rows that agree on all of these share a baseline hazard. Takes a vector, each
  item a formula.}
\item{\code{weights}}{Each row's weight; or the models that estimate it, as in list(propensity =
  c("age"), target = "overlap"). Takes a formula, or a named list.}
\item{\code{weights.propensity}}{The terms of a logistic regression of the treatment, whose fit
  gives the weights. Takes a vector, each item text.}
\item{\code{weights.target}}{Whom both arms are weighted to resemble: everyone (the default), the
  treated, or the overlap. Takes one of "ate", "att", "overlap".}
\item{\code{weights.censoring}}{The terms of a Cox model of censoring in each arm, whose fit gives
  weights that change with time. Takes a vector, each item text.}
\item{\code{weights.dropout}}{Whether a row's censoring is one that those weights make up for; by
  default all are. Takes a formula.}
\item{\code{cluster}}{Rows that agree on this are not independent, and standard errors allow for
  that. Takes a formula.}
\item{\code{id}}{Rows that agree on this are one subject's, as with (entry, time] rows. Takes a
  formula.}
\item{\code{impute}}{Multiple imputation with Rubin's rules, as in list(columns = c("x"), from =
  c("z"), draws = 30). Takes a named list.}
\item{\code{impute.columns}}{The columns whose missing values are drawn. Takes a vector, each item
  text.}
\item{\code{impute.from}}{What they are drawn from, beside the outcome; by default the method's
  other variables. Takes a vector, each item text.}
\item{\code{impute.draws}}{The number of completed samples; by default 30. Takes a whole number from
  2 to 1000.}
\item{\code{looks}}{This method's own bounds, in place of the design's, as in list(efficacy =
  "pocock", alpha = 0.01). Takes a named list.}
\item{\code{looks.efficacy}}{A spending function for alpha or, for each look, the z towards the
  alternative from which the trial stops and rejects. Takes one of "obrien-fleming", "pocock",
  "hwang-shih-decani", or a vector, each item a formula.}
\item{\code{looks.futility}}{A spending function for beta or, for each look, the z up to which it
  stops and does not. Takes one of "obrien-fleming", "pocock", "hwang-shih-decani", or a vector,
  each item a formula.}
\item{\code{looks.alpha}}{The type I error that \code{efficacy} spends; by default the study's
  \code{alpha}. Takes a formula.}
\item{\code{looks.beta}}{The type II error that \code{futility} spends; by default 0.1. Takes a
  formula.}
\item{\code{looks.efficacy_gamma}}{The gamma of "hwang-shih-decani" for efficacy; by default -4.
  Takes a formula.}
\item{\code{looks.futility_gamma}}{The gamma of "hwang-shih-decani" for futility; by default -2.
  Takes a formula.}
\item{\code{looks.efficacy_at}}{The looks that spend alpha; by default all. The last of them ends
  the trial. Takes a vector, each item a whole number from 1 to 100.}
\item{\code{looks.futility_at}}{The looks that spend beta; by default all but the last. Takes a
  vector, each item a whole number from 1 to 100.}
\item{\code{looks.binding}}{Whether efficacy bounds are lowered for the trials that stop for
  futility; by default not. Takes TRUE or FALSE.}
\item{\code{looks.spending_time}}{For each look, the time from 0 to 1 at which spending functions
  are read; by default its share of the planned events. Takes a vector, each item a formula.}
\item{\code{looks.planned_events}}{The events planned for the last look, or for each; by default
  those that the design expects. Takes a vector, each item a formula.}
\item{\code{looks.correlation}}{What gives the correlation between looks; by default what suits the
  test. Takes one of "events", "variance", "none".}
\item{\code{looks.count}}{A formula that is true for the events which the method analyses, if its
  options do not say. Takes a formula.}
}
}
\section{aft (trial, custom)}{
An accelerated failure time model, with Wald intervals and tests. It takes \code{frailty},
\code{test}, \code{standardise}, \code{statistic}, \code{horizon}, \code{shorten_horizon},
\code{null}, \code{suffix}, \code{resamples}, \code{terms}, \code{treatment}, \code{time},
\code{event}, \code{where}, \code{entry}, \code{strata}, \code{weights}, \code{weights.propensity},
\code{weights.target}, \code{weights.censoring}, \code{weights.dropout}, \code{cluster}, \code{id},
\code{impute}, \code{impute.columns}, \code{impute.from}, \code{impute.draws}, \code{looks},
\code{looks.efficacy}, \code{looks.futility}, \code{looks.alpha}, \code{looks.beta},
\code{looks.efficacy_gamma}, \code{looks.futility_gamma}, \code{looks.efficacy_at},
\code{looks.futility_at}, \code{looks.binding}, \code{looks.spending_time},
\code{looks.planned_events}, \code{looks.correlation}, \code{looks.count} as cox (trial, custom)
does.
\describe{
\item{\code{distribution}}{The distribution of the time; Weibull and exponential fits give hazard
  ratios as well. Takes one of "lognormal", "weibull", "exponential", "loglogistic". Default:
  "weibull".}
\item{\code{robust}}{Whether standard errors are the sandwich's; by default with weights or, unless
  there is a frailty, with clusters or several events for a subject. Takes TRUE or FALSE.}
}
}
\section{flexible (trial, custom)}{
Royston and Parmar's model, whose baseline is a spline in log time, with Wald intervals and tests.
It takes \code{frailty}, \code{test}, \code{standardise}, \code{statistic}, \code{horizon},
\code{shorten_horizon}, \code{null}, \code{suffix}, \code{resamples}, \code{terms},
\code{treatment}, \code{time}, \code{event}, \code{where}, \code{entry}, \code{strata},
\code{weights}, \code{weights.propensity}, \code{weights.target}, \code{weights.censoring},
\code{weights.dropout}, \code{cluster}, \code{id}, \code{impute}, \code{impute.columns},
\code{impute.from}, \code{impute.draws}, \code{looks}, \code{looks.efficacy}, \code{looks.futility},
\code{looks.alpha}, \code{looks.beta}, \code{looks.efficacy_gamma}, \code{looks.futility_gamma},
\code{looks.efficacy_at}, \code{looks.futility_at}, \code{looks.binding},
\code{looks.spending_time}, \code{looks.planned_events}, \code{looks.correlation},
\code{looks.count} as cox (trial, custom) does. It takes \code{robust} as aft (trial, custom) does.
\describe{
\item{\code{df}}{The spline's degrees of freedom, one more than its inner knots; 1 gives the Weibull
  model. Takes a whole number from 1 to 20. Default: 3.}
\item{\code{scale}}{Whether hazards or odds are proportional. Takes one of "hazard", "odds".
  Default: "hazard".}
}
}
\section{fine-gray (trial, custom)}{
Fine and Gray's model of one cause's cumulative incidence; for recurrent events, Ghosh and Lin's. It
takes \code{test}, \code{standardise}, \code{horizon}, \code{shorten_horizon}, \code{null},
\code{suffix}, \code{resamples}, \code{terms}, \code{treatment}, \code{time}, \code{event},
\code{where}, \code{entry}, \code{strata}, \code{weights}, \code{weights.propensity},
\code{weights.target}, \code{weights.censoring}, \code{weights.dropout}, \code{cluster}, \code{id},
\code{impute}, \code{impute.columns}, \code{impute.from}, \code{impute.draws}, \code{looks},
\code{looks.efficacy}, \code{looks.futility}, \code{looks.alpha}, \code{looks.beta},
\code{looks.efficacy_gamma}, \code{looks.futility_gamma}, \code{looks.efficacy_at},
\code{looks.futility_at}, \code{looks.binding}, \code{looks.spending_time},
\code{looks.planned_events}, \code{looks.correlation}, \code{looks.count} as cox (trial, custom)
does.
\describe{
\item{\code{competing}}{Whether follow-up ends in a competing event; by default any other
  \code{cause} but 0. Takes a formula.}
}
}
\section{kaplan-meier (trial, custom)}{
Survival and the restricted mean at \code{horizon}, from each arm's Kaplan-Meier curve. It takes
\code{horizon}, \code{shorten_horizon}, \code{null}, \code{suffix}, \code{resamples}, \code{time},
\code{event}, \code{where}, \code{entry}, \code{weights}, \code{weights.propensity},
\code{weights.target}, \code{weights.censoring}, \code{weights.dropout}, \code{cluster}, \code{id},
\code{impute}, \code{impute.columns}, \code{impute.from}, \code{impute.draws}, \code{looks},
\code{looks.efficacy}, \code{looks.futility}, \code{looks.alpha}, \code{looks.beta},
\code{looks.efficacy_gamma}, \code{looks.futility_gamma}, \code{looks.efficacy_at},
\code{looks.futility_at}, \code{looks.binding}, \code{looks.spending_time},
\code{looks.planned_events}, \code{looks.correlation}, \code{looks.count} as cox (trial, custom)
does.
\describe{
\item{\code{treatment}}{Whether a row is in the treated arm; by default the column \code{treatment}.
  With 0 there are no arms. Takes a formula.}
}
}
\section{cumulative-incidence (trial, custom)}{
The risk by \code{horizon} and the time lost, from each arm's Aalen-Johansen curve. It takes
\code{horizon}, \code{shorten_horizon}, \code{null}, \code{suffix}, \code{resamples}, \code{time},
\code{event}, \code{where}, \code{entry}, \code{weights}, \code{weights.propensity},
\code{weights.target}, \code{weights.censoring}, \code{weights.dropout}, \code{cluster}, \code{id},
\code{impute}, \code{impute.columns}, \code{impute.from}, \code{impute.draws}, \code{looks},
\code{looks.efficacy}, \code{looks.futility}, \code{looks.alpha}, \code{looks.beta},
\code{looks.efficacy_gamma}, \code{looks.futility_gamma}, \code{looks.efficacy_at},
\code{looks.futility_at}, \code{looks.binding}, \code{looks.spending_time},
\code{looks.planned_events}, \code{looks.correlation}, \code{looks.count} as cox (trial, custom)
does. It takes \code{competing} as fine-gray (trial, custom) does. It takes \code{treatment} as
kaplan-meier (trial, custom) does.
}
\section{turnbull (trial, custom)}{
Survival and the restricted mean at \code{horizon}, from each arm's interval-censored times. It
takes \code{horizon}, \code{shorten_horizon}, \code{null}, \code{suffix}, \code{resamples},
\code{where}, \code{cluster}, \code{impute}, \code{impute.columns}, \code{impute.from},
\code{impute.draws}, \code{looks}, \code{looks.efficacy}, \code{looks.futility}, \code{looks.alpha},
\code{looks.beta}, \code{looks.efficacy_gamma}, \code{looks.futility_gamma},
\code{looks.efficacy_at}, \code{looks.futility_at}, \code{looks.binding},
\code{looks.spending_time}, \code{looks.planned_events}, \code{looks.correlation},
\code{looks.count} as cox (trial, custom) does. It takes \code{treatment} as kaplan-meier (trial,
custom) does.
\describe{
\item{\code{left}}{The last time seen without the event; by default the one column whose name ends
  in \code{left}. Takes a formula.}
\item{\code{right}}{The first time seen with the event, and missing or Inf if it never was; by
  default the one column whose name ends in \code{right}. Takes a formula.}
}
}
\section{interval-cox (trial, custom)}{
Cox's model for interval-censored times, with a spline as its baseline hazard. It takes \code{test},
\code{standardise}, \code{statistic}, \code{horizon}, \code{shorten_horizon}, \code{null},
\code{suffix}, \code{resamples}, \code{terms}, \code{treatment}, \code{where}, \code{weights},
\code{weights.propensity}, \code{weights.target}, \code{weights.censoring}, \code{weights.dropout},
\code{cluster}, \code{impute}, \code{impute.columns}, \code{impute.from}, \code{impute.draws},
\code{looks}, \code{looks.efficacy}, \code{looks.futility}, \code{looks.alpha}, \code{looks.beta},
\code{looks.efficacy_gamma}, \code{looks.futility_gamma}, \code{looks.efficacy_at},
\code{looks.futility_at}, \code{looks.binding}, \code{looks.spending_time},
\code{looks.planned_events}, \code{looks.correlation}, \code{looks.count} as cox (trial, custom)
does. It takes \code{left}, \code{right} as turnbull (trial, custom) does.
\describe{
\item{\code{knots}}{The interior knots of the baseline hazard; by default the cube root of the
  number of events, rounded down, and at least 3. Takes a whole number from 0 to 50.}
}
}
\section{log-rank (trial, custom)}{
The log-rank test of the arms. It takes \code{resamples}, \code{time}, \code{event}, \code{where},
\code{entry}, \code{strata}, \code{weights}, \code{weights.propensity}, \code{weights.target},
\code{weights.censoring}, \code{weights.dropout}, \code{cluster}, \code{id}, \code{looks},
\code{looks.efficacy}, \code{looks.futility}, \code{looks.alpha}, \code{looks.beta},
\code{looks.efficacy_gamma}, \code{looks.futility_gamma}, \code{looks.efficacy_at},
\code{looks.futility_at}, \code{looks.binding}, \code{looks.spending_time},
\code{looks.planned_events}, \code{looks.correlation}, \code{looks.count} as cox (trial, custom)
does. It takes \code{treatment} as kaplan-meier (trial, custom) does.
\describe{
\item{\code{rho}}{Fleming and Harrington's rho, which stresses early differences. Takes a number at
  least 0. Default: 0.}
\item{\code{gamma}}{Their gamma, which stresses late ones. Takes a number at least 0. Default: 0.}
}
}
\section{modest-log-rank (trial, custom)}{
Magirr and Burman's modestly weighted log-rank test. It takes \code{resamples}, \code{time},
\code{event}, \code{where}, \code{entry}, \code{strata}, \code{weights}, \code{weights.propensity},
\code{weights.target}, \code{weights.censoring}, \code{weights.dropout}, \code{cluster}, \code{id},
\code{looks}, \code{looks.efficacy}, \code{looks.futility}, \code{looks.alpha}, \code{looks.beta},
\code{looks.efficacy_gamma}, \code{looks.futility_gamma}, \code{looks.efficacy_at},
\code{looks.futility_at}, \code{looks.binding}, \code{looks.spending_time},
\code{looks.planned_events}, \code{looks.correlation}, \code{looks.count} as cox (trial, custom)
does. It takes \code{treatment} as kaplan-meier (trial, custom) does.
\describe{
\item{\code{t_star}}{The time from which the weights 1/S(t-) stop growing. Takes a number at least
  0.}
\item{\code{s_star}}{The survival from which the weights stop growing, in place of that time. Takes
  a number above 0 and below 1.}
}
}
\section{maxcombo (trial, custom)}{
The most extreme of several weighted log-rank tests. It takes \code{resamples}, \code{time},
\code{event}, \code{where}, \code{entry}, \code{strata}, \code{weights}, \code{weights.propensity},
\code{weights.target}, \code{weights.censoring}, \code{weights.dropout}, \code{cluster}, \code{id},
\code{looks}, \code{looks.efficacy}, \code{looks.futility}, \code{looks.alpha}, \code{looks.beta},
\code{looks.efficacy_gamma}, \code{looks.futility_gamma}, \code{looks.efficacy_at},
\code{looks.futility_at}, \code{looks.binding}, \code{looks.spending_time},
\code{looks.planned_events}, \code{looks.correlation}, \code{looks.count} as cox (trial, custom)
does. It takes \code{treatment} as kaplan-meier (trial, custom) does.
\describe{
\item{\code{rho}}{Fleming and Harrington's rho for each test. Takes a vector, each item a number at
  least 0. Default: c(0, 0, 1, 1).}
\item{\code{gamma}}{Fleming and Harrington's gamma for each test. Takes a vector, each item a number
  at least 0. Default: c(0, 1, 0, 1).}
}
}
\section{concordance (trial, custom)}{
Harrell's or Uno's C: how often the subject with the higher \code{score} has the event first. It
takes \code{suffix}, \code{resamples}, \code{time}, \code{event}, \code{where}, \code{entry},
\code{strata}, \code{weights}, \code{weights.propensity}, \code{weights.target},
\code{weights.censoring}, \code{weights.dropout}, \code{cluster}, \code{id}, \code{looks},
\code{looks.efficacy}, \code{looks.futility}, \code{looks.alpha}, \code{looks.beta},
\code{looks.efficacy_gamma}, \code{looks.futility_gamma}, \code{looks.efficacy_at},
\code{looks.futility_at}, \code{looks.binding}, \code{looks.spending_time},
\code{looks.planned_events}, \code{looks.correlation}, \code{looks.count} as cox (trial, custom)
does.
\describe{
\item{\code{weighting}}{Harrell's C counts all comparable pairs alike; Uno's weights them for
  censoring. Takes one of "harrell", "uno". Default: "harrell".}
\item{\code{horizon}}{Only events up to this time count; by default all or, for Uno's C, those up to
  the design's horizon. Takes a number above 0.}
\item{\code{score}}{The risk score: higher for a subject whose event should come earlier. Takes a
  formula.}
}
}
\section{win-ratio (trial, custom)}{
Compares each treated subject with each control, on the first of \code{outcomes} that tells them
apart. It takes \code{suffix}, \code{resamples}, \code{where}, \code{strata}, \code{weights},
\code{weights.propensity}, \code{weights.target}, \code{weights.censoring}, \code{weights.dropout},
\code{cluster}, \code{looks}, \code{looks.efficacy}, \code{looks.futility}, \code{looks.alpha},
\code{looks.beta}, \code{looks.efficacy_gamma}, \code{looks.futility_gamma},
\code{looks.efficacy_at}, \code{looks.futility_at}, \code{looks.binding},
\code{looks.spending_time}, \code{looks.planned_events}, \code{looks.correlation},
\code{looks.count} as cox (trial, custom) does. It takes \code{treatment} as kaplan-meier (trial,
custom) does.
\describe{
\item{\code{outcomes}}{What is better, the most important first: later(TIME, EVENT), higher(VALUE)
  or lower(VALUE), each with any margin as a last argument. Takes a vector, each item text.}
}
}
\section{r (trial, custom)}{
A function in an R file. It takes \code{file}, \code{function}, \code{arguments}, \code{returns},
\code{depends}, \code{timeout}, \code{warnings}, \code{p_values}, \code{benefit}, \code{command} as
r (itr, cure, ushape) does. It takes \code{looks}, \code{looks.efficacy}, \code{looks.futility},
\code{looks.alpha}, \code{looks.beta}, \code{looks.efficacy_gamma}, \code{looks.futility_gamma},
\code{looks.efficacy_at}, \code{looks.futility_at}, \code{looks.binding},
\code{looks.spending_time}, \code{looks.planned_events}, \code{looks.correlation},
\code{looks.count} as cox (trial, custom) does.
}
\section{python (trial, custom)}{
A function in a Python file. It takes \code{file}, \code{function}, \code{arguments},
\code{returns}, \code{depends}, \code{timeout}, \code{warnings}, \code{p_values}, \code{benefit} as
r (itr, cure, ushape) does. It takes \code{command} as python (itr, cure, ushape) does. It takes
\code{looks}, \code{looks.efficacy}, \code{looks.futility}, \code{looks.alpha}, \code{looks.beta},
\code{looks.efficacy_gamma}, \code{looks.futility_gamma}, \code{looks.efficacy_at},
\code{looks.futility_at}, \code{looks.binding}, \code{looks.spending_time},
\code{looks.planned_events}, \code{looks.correlation}, \code{looks.count} as cox (trial, custom)
does.
}
