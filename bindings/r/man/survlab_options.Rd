% `just packages` writes this file from the program's declarations.
\encoding{UTF-8}
\name{survlab_options}
\alias{survlab_options}
\title{The further arguments of studies and fits}
\description{
Each function takes these by name, in its \code{\dots}. A column is named in quotes. An option of
\code{fit_method} that only some methods take has their names after it.
}
\section{run_study}{
Runs a study, or goes on with it.
\describe{
\item{\code{out}}{The results folder. Default: results/<the file's name>.}
\item{\code{reps}}{Replications, in place of the file's count or precision.}
\item{\code{seed}}{The seed, in place of the file's.}
\item{\code{resamples}}{Resamples for every method that can resample; 0 for none.}
\item{\code{retry_failed}}{Make the fits that are stored as failed again, as after a time limit on a
  busy node.}
\item{\code{threads}}{Threads to use. Default: SLURM_CPUS_PER_TASK, or one for each CPU.}
}
}
\section{check_study}{
Validates a study, and shows its scenarios, its truths, a sample and its cost. It takes \code{reps},
\code{seed}, \code{resamples}, \code{threads} as run_study does.
\describe{
\item{\code{scenario}}{The scenario whose sample is shown: its id, its number, or
  \code{n=500,censoring=0.1}. Default: 1.}
\item{\code{generate}}{Run the design's generator, to show its samples.}
}
}
\section{summarise_results}{
Makes a study's tables and plots from anyone's per-replication results. It takes \code{threads} as
run_study does.
\describe{
\item{\code{estimate}}{The column of estimates; a fit with none has failed.}
\item{\code{se}}{The column of standard errors.}
\item{\code{lower}}{The column of the lower ends of 95\% intervals; without it they are Wald's.}
\item{\code{upper}}{The column of their upper ends.}
\item{\code{p_value}}{The column of p-values; without it tests are Wald's, of 0.}
\item{\code{truth}}{The true value, or the column that holds it.}
\item{\code{method}}{The column that names the method.}
\item{\code{estimand}}{The column that names the estimand, if there are several.}
\item{\code{rep}}{The column that numbers the replications, and so pairs the methods.}
\item{\code{by}}{The columns that tell scenarios apart.}
\item{\code{reference}}{The method that the others are compared with.}
\item{\code{alpha}}{The level of the tests behind power. Default: 0.05.}
\item{\code{aim}}{What the study is for, to open the report.}
\item{\code{rows}}{What runs down a table, outermost first: factors, scenario, method, estimand,
  measure.}
\item{\code{columns}}{What runs across a table, in the same words.}
\item{\code{measures}}{The measures to show, in order.}
\item{\code{estimands}}{The estimands to show, in order.}
\item{\code{digits}}{Decimal places; MSE gets one more, and percentages two fewer.}
\item{\code{out}}{The folder to write.}
\item{\code{title}}{The report's title. Default: the file's name.}
\item{\code{label}}{What to show in place of the name of a method, an estimand, a factor or a
  level.}
\item{\code{caption}}{The title of a table or a plot, by its file's name without the ending.}
\item{\code{missing}}{More words or numbers that mean a missing value, in one column or in all, as
  in Unknown,.a or time=9999.}
\item{\code{sheet}}{The sheet to read, if a workbook has several.}
}
}
\section{fit_method}{
Fits a standard method, such as "cox" or "kaplan-meier", as a study would. It takes \code{missing},
\code{sheet} as summarise_results does. It takes \code{threads} as run_study does.
\describe{
\item{\code{time}}{The end of follow-up; by default the column \code{time}. (cox, aft, flexible,
  fine-gray, kaplan-meier, cumulative-incidence, log-rank, modest-log-rank, maxcombo, concordance)}
\item{\code{event}}{Whether follow-up ends in the event; by default the column \code{event}. (cox,
  aft, flexible, fine-gray, kaplan-meier, cumulative-incidence, log-rank, modest-log-rank, maxcombo,
  concordance)}
\item{\code{entry}}{The time after which a row is at risk, for delayed entry. (cox, aft, flexible,
  fine-gray, kaplan-meier, cumulative-incidence, log-rank, modest-log-rank, maxcombo, concordance)}
\item{\code{strata}}{Rows that agree on all of these share a baseline hazard. (cox, aft, flexible,
  fine-gray, log-rank, modest-log-rank, maxcombo, concordance, win-ratio)}
\item{\code{weights}}{Each row's weight. (cox, aft, flexible, fine-gray, kaplan-meier,
  cumulative-incidence, interval-cox, log-rank, modest-log-rank, maxcombo, concordance, win-ratio)}
\item{\code{cluster}}{Rows that agree on this are not independent, and standard errors allow for
  that.}
\item{\code{id}}{Rows that agree on this are one subject's, as with (entry, time] rows. (cox, aft,
  flexible, fine-gray, kaplan-meier, cumulative-incidence, log-rank, modest-log-rank, maxcombo,
  concordance)}
\item{\code{treatment}}{Adds the term \code{treatment}, which is tested: 1 for treated and 0 for
  control, or name the value that means treated. (cox, aft, flexible, fine-gray, interval-cox)}
\item{\code{propensity}}{Weights the arms by a logistic regression of the treatment on these terms.
  (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence, interval-cox, log-rank,
  modest-log-rank, maxcombo, win-ratio)}
\item{\code{censoring}}{Weights for censoring, by a Cox model of these terms in each arm. (cox,
  fine-gray, kaplan-meier, cumulative-incidence, log-rank, modest-log-rank, maxcombo)}
\item{\code{dropout}}{Whether a row's censoring is one that the censoring weights make up for; by
  default all are. (cox, fine-gray, kaplan-meier, cumulative-incidence, log-rank, modest-log-rank,
  maxcombo)}
\item{\code{ties}}{The rule for tied events. One of "efron", "breslow". Default: efron. (cox)}
\item{\code{robust}}{Whether standard errors are the sandwich's; by default with weights, clusters,
  or several events for a subject. (cox)}
\item{\code{frailty}}{A frailty that the rows of a \code{cluster}, or else of an \code{id}, share.
  One of "gamma". (cox, aft, flexible)}
\item{\code{test}}{The term whose test is \code{no_effect}; by default \code{treatment}. (cox, aft,
  flexible, fine-gray, interval-cox)}
\item{\code{standardise}}{Whether to add survival and the restricted mean at \code{horizon} (with
  competing events, the risk and the time lost), averaged over the sample with everyone in each arm.
  (cox, aft, flexible, fine-gray, interval-cox)}
\item{\code{statistic}}{The statistic of \code{no_effect}. One of "wald", "likelihood-ratio".
  Default: wald. (cox, aft, flexible, interval-cox)}
\item{\code{horizon}}{The time at which this method reads its curves; by default the design's or, in
  \code{fit}, the end of follow-up. (cox, aft, flexible, fine-gray, kaplan-meier,
  cumulative-incidence, turnbull, interval-cox)}
\item{\code{shorten_horizon}}{Whether the horizon is brought forward to the earliest of the arms'
  last observed times. (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence, turnbull,
  interval-cox)}
\item{\code{null}}{The tested estimate's value under the null hypothesis, such as "log(1.3)" for
  non-inferiority. Default: 0. (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence,
  turnbull, interval-cox)}
\item{\code{suffix}}{Added to each estimand's name after a colon, so that another endpoint has
  truths of its own. (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence, turnbull,
  interval-cox, concordance, win-ratio)}
\item{\code{resamples}}{Bootstrap resamples, of clusters if there are any; by default 500 where the
  method has no standard errors of its own, and otherwise none.}
\item{\code{alternative}}{The side on which tests reject. One of "two-sided", "benefit", "harm",
  "less", "greater". Default: two-sided.}
\item{\code{target}}{Whom \code{propensity =} weights both arms to resemble: everyone (the default),
  the treated, or the overlap. One of "ate", "att", "overlap". (cox, aft, flexible, fine-gray,
  kaplan-meier, cumulative-incidence, interval-cox, log-rank, modest-log-rank, maxcombo, win-ratio)}
\item{\code{impute}}{The columns whose missing values are filled in by multiple imputation, with
  Rubin's rules. (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence, turnbull,
  interval-cox)}
\item{\code{impute_from}}{What those values are drawn from, beside the outcome; by default the
  method's other variables. (cox, aft, flexible, fine-gray, kaplan-meier, cumulative-incidence,
  turnbull, interval-cox)}
\item{\code{draws}}{The number of completed samples. Default: 30. (cox, aft, flexible, fine-gray,
  kaplan-meier, cumulative-incidence, turnbull, interval-cox)}
\item{\code{covariates}}{The model's terms, separated by commas: columns, formulas, factor(COL),
  ns(COL, 3), poly(COL, 2) and their products. Text is categorical, COL=VALUE is an indicator, and
  NAME=TERM names a term. (cox, aft, flexible, fine-gray, interval-cox)}
\item{\code{distribution}}{The distribution of the time; Weibull and exponential fits give hazard
  ratios as well. One of "lognormal", "weibull", "exponential", "loglogistic". Default: weibull.
  (aft)}
\item{\code{robust}}{Whether standard errors are the sandwich's; by default with weights or, unless
  there is a frailty, with clusters or several events for a subject. (aft, flexible)}
\item{\code{df}}{The spline's degrees of freedom, one more than its inner knots; 1 gives the Weibull
  model. Default: 3. (flexible)}
\item{\code{scale}}{Whether hazards or odds are proportional. One of "hazard", "odds". Default:
  hazard. (flexible)}
\item{\code{competing}}{Whether follow-up ends in a competing event; by default any other
  \code{cause} but 0. (fine-gray, cumulative-incidence)}
\item{\code{treatment}}{Whether a row is in the treated arm; by default the column \code{treatment}.
  With 0 there are no arms. (kaplan-meier, cumulative-incidence, turnbull, log-rank,
  modest-log-rank, maxcombo, win-ratio)}
\item{\code{left}}{The last time seen without the event; by default the one column whose name ends
  in \code{left}. (turnbull, interval-cox)}
\item{\code{right}}{The first time seen with the event, and missing or Inf if it never was; by
  default the one column whose name ends in \code{right}. (turnbull, interval-cox)}
\item{\code{knots}}{The interior knots of the baseline hazard; by default the cube root of the
  number of events, rounded down, and at least 3. (interval-cox)}
\item{\code{rho}}{Fleming and Harrington's rho, which stresses early differences. Default: 0.
  (log-rank)}
\item{\code{gamma}}{Their gamma, which stresses late ones. Default: 0. (log-rank)}
\item{\code{t_star}}{The time from which the weights 1/S(t-) stop growing. (modest-log-rank)}
\item{\code{s_star}}{The survival from which the weights stop growing, in place of that time.
  (modest-log-rank)}
\item{\code{rho}}{Fleming and Harrington's rho for each test. Default: [0, 0, 1, 1. (maxcombo)}
\item{\code{gamma}}{Fleming and Harrington's gamma for each test. Default: [0, 1, 0, 1. (maxcombo)}
\item{\code{score}}{The risk score: higher for a subject whose event should come earlier.
  (concordance)}
\item{\code{weighting}}{Harrell's C counts all comparable pairs alike; Uno's weights them for
  censoring. One of "harrell", "uno". Default: harrell. (concordance)}
\item{\code{horizon}}{Only events up to this time count; by default all or, for Uno's C, those up to
  the design's horizon. (concordance)}
\item{\code{outcomes}}{What is better, the most important first: later(TIME, EVENT), higher(VALUE)
  or lower(VALUE), each with any margin as a last argument. (win-ratio)}
\item{\code{where}}{Use only the rows on which a formula is true, as in 'etype == 2 & rx != "Lev"'.}
\item{\code{distinct}}{Of a patient's rows that are alike in the columns in use, use only the
  first.}
\item{\code{as_is}}{Only warn of repeated or summary rows, of codes such as 9999, and of times
  missing selectively.}
\item{\code{seed}}{The seed of everything random: a number, or the stream that \code{replay()}
  prints. Default: 2026.}
\item{\code{out}}{Write the results, with tables and plots, to this folder.}
\item{\code{replace}}{Let \code{out =} replace the files of another analysis.}
}
}
\section{fit_itr}{
Learns whom to treat. It takes \code{where}, \code{distinct}, \code{as_is}, \code{seed}, \code{out},
\code{replace} as fit_method does. It takes \code{missing}, \code{sheet} as summarise_results does.
It takes \code{threads} as run_study does.
\describe{
\item{\code{time}}{The follow-up time, such as months or 'end - start'. Rows with neither time nor
  event are unlabelled.}
\item{\code{event}}{1 for an event and 0 for censoring; or name the value that means an event.}
\item{\code{treatment}}{1 for treated and 0 for control; or name the value that means treated. A
  column with three to eight values gives a rule among them all.}
\item{\code{covariates}}{Columns or formulas, separated by commas. Text is categorical; so is
  factor(COL), and COL=VALUE is an indicator.}
\item{\code{confounders}}{Further columns or formulas that are adjusted for, but are no part of the
  rule.}
\item{\code{id}}{The patients' ids, for the table of recommendations.}
\item{\code{labelled}}{Use outcomes only where this formula is true; other rows are unlabelled.}
\item{\code{method}}{How the rule is fitted. One of "dr-logistic", "dr-smoothed", "owl", "sup",
  "ss", "dr-additive", "q-learning", "quantile", "published-sup", "published-ss",
  "bandwidth-control". Default: dr-logistic.}
\item{\code{propensity}}{The probability of treatment, if a trial fixed it, or "logistic" to
  estimate it. With three or more arms, a number is each arm's equal share. A study that does not
  set it uses the design's, if that is a constant. Default: logistic.}
\item{\code{horizon}}{The outcome is the time up to this one. If unset, a design's, or else the 90th
  percentile of the times; in place of that, the score "ipw" leaves times uncut.}
\item{\code{censoring_model}}{The working model of censoring. If unset, "additive", but "km" for the
  rules of q-learning, sup, ss and the published protocol. One of "additive", "km", "km-by-arm",
  "cox".}
\item{\code{outcome_model}}{The working model of the event time. If unset, "additive", but "aft" for
  those rules. One of "additive", "aft", "cox".}
\item{\code{labelling}}{The model of which rows are labelled. If unset, logistic for a value and
  constant for the rule of ss. One of "logistic", "constant", "labelled-only".}
\item{\code{folds}}{Folds for cross-fitting the value; 0 for no value. Default: 5.}
\item{\code{splits}}{Splits into folds, over which the value is averaged. If unset, from 20 for a
  small table down to 1 for a large one; in a study, 1.}
\item{\code{resamples}}{Refits on resampled data, for standard errors and intervals; 0 for none.
  Default: 200.}
\item{\code{score}}{A score in place of the method's own. One of "ipw", "pseudo-outcome",
  "doubly-robust".}
\item{\code{search}}{A search in place of the method's own; "global" maximises the unsmoothed value.
  One of "local-logistic", "logistic", "hinge", "smoothed", "global".}
\item{\code{start}}{The best ascent from the least-squares, AFT and random rules, or one from the
  start named (the truth is an oracle). One of "several", "aft", "least-squares", "truth".}
\item{\code{random_starts}}{How many of several starts are random. Default: 4.}
\item{\code{max_steps}}{The most steps of an ascent.}
\item{\code{tolerance}}{An ascent has converged when the rule moves by less than this. Default:
  0.00001.}
\item{\code{start_at}}{The first rule, in place of \code{start}: its intercept and a coefficient for
  each covariate.}
\item{\code{decision_bandwidth}}{c in the bandwidth c*m^(-1/5)*min(sd, IQR/1.34) that smooths the
  decision. Default: 0.9.}
\item{\code{numerics}}{The tuned kernels, or the slow formulas as written, for checking them. One of
  "fast", "plain". Default: fast.}
\item{\code{kernel_bandwidth}}{c in the bandwidth c*n^(-1/3) of the kernel imputation. Default:
  0.2.}
\item{\code{imputation}}{How ss predicts scores: by kernel on the rule's index, or by least squares
  on X. One of "kernel", "linear". Default: kernel.}
\item{\code{distribution}}{The distribution of the survival time in the AFT model. One of
  "lognormal", "weibull", "exponential", "loglogistic". Default: lognormal.}
\item{\code{level}}{The quantile of survival that the method quantile maximises. Default: 0.5.}
\item{\code{step_size}}{A step is the gradient times this: the paper's 1/(2r). Default: 0.25.}
}
}
\section{fit_ushape}{
Finds the biomarker value of lowest risk, if the data support a U shape. It takes \code{event} as
fit_itr does. It takes \code{where}, \code{distinct}, \code{as_is}, \code{seed}, \code{out},
\code{replace} as fit_method does. It takes \code{missing}, \code{sheet} as summarise_results does.
It takes \code{threads} as run_study does.
\describe{
\item{\code{time}}{The follow-up time, such as months or 'end - start'.}
\item{\code{entry}}{The time after which a patient is at risk, on the scale of \code{time =}: with
  age as the time scale, the age at enrolment.}
\item{\code{biomarker}}{The measurement whose value of lowest risk is sought.}
\item{\code{covariates}}{Covariates that move the risk, but not the critical point, separated by
  commas. Text is categorical; so is factor(COL), and COL=VALUE is an indicator.}
\item{\code{left}}{Covariates of the falling arm; they move the critical point.}
\item{\code{right}}{Covariates of the rising arm; one may be on the left too.}
\item{\code{subgroups}}{Give each value of this column its own critical point and right slope.}
\item{\code{at}}{The patient to report on; naming the biomarker asks for survival there. What is not
  named is at its median, or its commonest category.}
\item{\code{horizon}}{Risk means an event by this time; the median of the times, if unset.}
\item{\code{risk_from}}{With \code{entry =}, risk is that of a patient who is free of the event at
  this time; the median time of entry, if unset.}
\item{\code{risk_limit}}{Find the biomarker values whose risk is at most this, a fraction such as
  0.1.}
\item{\code{jitter}}{Spread each biomarker value at random within its recording step.}
\item{\code{method}}{A V and smooth curves, averaged by their fit; or the V with the largest
  C-index. One of "averaged", "mce". Default: averaged.}
\item{\code{search}}{The search of \code{mce}: 60 greedy generations of differential evolution, or
  150 exploring ones. One of "quick", "thorough". Default: quick.}
\item{\code{searches}}{Independent searches of \code{mce}, of which the best is kept. Default: 1.}
\item{\code{bandwidth}}{The bandwidth of the risk curve of \code{mce}: the authors' 1.06 sd(H)
  n^(-1/5), or half of it. One of "half", "authors". Default: half.}
\item{\code{interval}}{The bootstrap interval of a critical point. One of "percentile", "delta".
  Default: percentile.}
\item{\code{resamples}}{Bootstrap resamples, for standard errors and intervals; 0 for none. Default:
  500.}
}
}
\section{fit_cure}{
Fits a mixture cure model. It takes \code{where}, \code{distinct}, \code{as_is}, \code{seed},
\code{out}, \code{replace} as fit_method does. It takes \code{missing}, \code{sheet} as
summarise_results does. It takes \code{threads} as run_study does.
\describe{
\item{\code{origin}}{The columns of the interval (LEFT, RIGHT] that holds the origin; one column if
  it is known.}
\item{\code{event}}{The same for the event, on the same clock. An empty or Inf right end means
  censored, and equal ends are an exact time.}
\item{\code{covariates}}{The covariates of each part that has no list of its own, separated by
  commas. Text is categorical; so is factor(COL), and COL=VALUE is an indicator.}
\item{\code{method}}{Whether an origin known only to an interval is summed over Turnbull's estimate,
  or imputed at its midpoint, which shrinks hazard ratios. One of "sieve", "midpoint". Default:
  sieve.}
\item{\code{pool_origins}}{Whether all origins have one distribution, even where the data show that
  it depends on the covariates.}
\item{\code{cure}}{Whether the model has a cure part. Without one it is a Cox model with a linear
  tail. Default: true.}
\item{\code{incidence}}{The covariates of the odds of being susceptible; all if unset.}
\item{\code{latency}}{The covariates of the hazard; all if unset.}
\item{\code{tail}}{Susceptible subjects' survival after the last possible event: from a cumulative
  hazard that continues in a straight line, or zero, so that whoever is still free of it is cured.
  One of "zero", "linear". Default: linear.}
\item{\code{knots}}{The spline's interior knots; if unset, the fifth root of the number of rows,
  rounded down, and at least 3.}
\item{\code{plateau}}{The share of censored subjects who must outlast the last events, to identify a
  cure; 0 turns off this check and the tests against the model with no cure part. Default: 0.05.}
\item{\code{resamples}}{Bootstrap resamples of subjects; with 0, standard errors come from the
  information matrix. Default: 0.}
\item{\code{patterns}}{A table of covariate values at which to give cure fractions and curves.}
}
}
