% `just packages` writes this file from the program's declarations.
\encoding{UTF-8}
\name{survlab_designs}
\alias{survlab_designs}
\alias{survlab_formulas}
\title{The keys of a study and of each family of designs}
\description{
A study is a list of the keys in the first section. Its \code{design} is a list with a \code{family}
and that family's keys. \code{looks.events} means the entry \code{events} of the list \code{looks},
and \code{NAME} stands for a name of your choice. \link{survlab} has an example, and the last
section has the functions and distributions of formulas.
}
\section{The study}{
These keys stand beside \code{design}.
\describe{
\item{\code{title}}{The study's title; by default, the file's name.}
\item{\code{seed}}{The root of every random stream. Default: 2026.}
\item{\code{replications}}{Samples for each scenario: 1000 by default. With \code{precision}, the
  most: 100000.}
\item{\code{alpha}}{The level of the tests behind \code{power}. Default: 0.05.}
\item{\code{alternative}}{The side on which they reject. Takes one of "two-sided", "benefit",
  "harm", "less", "greater". Default: "two-sided".}
\item{\code{precision}}{The Monte Carlo SE to reach for each measure named, as in list(coverage =
  0.005).}
\item{\code{design}}{How data are drawn. A list of values makes an axis of the grid.}
\item{\code{design.family}}{The kind of design. Takes one of "itr", "cure", "ushape", "trial",
  "custom".}
\item{\code{scenarios}}{Scenarios that are no full grid; each changes the keys that it names.}
\item{\code{methods}}{The methods, each under its label.}
\item{\code{hypotheses}}{Families of the methods' tests, each under its label.}
\item{\code{hypotheses.NAME.methods}}{The label of the method that tests each hypothesis, in the
  order of a fixed sequence.}
\item{\code{hypotheses.NAME.estimands}}{The estimand that each method tests, or one for all; by
  default \code{no_effect}, or its only one.}
\item{\code{hypotheses.NAME.procedure}}{How the study's \code{alpha} is shared among the hypotheses.
  Default: "none".}
\item{\code{hypotheses.NAME.weights}}{The hypotheses' shares of \code{alpha} are in these
  proportions; by default they are equal.}
\item{\code{solve}}{The parameter, or \code{n}, at which a measure is to reach its target.}
\item{\code{solve.NAME.measure}}{The performance measure, such as "power".}
\item{\code{solve.NAME.target}}{What the measure should be. A list gives a value for each.}
\item{\code{solve.NAME.between}}{The least and the greatest value to try.}
\item{\code{solve.NAME.estimand}}{The estimand that is measured; by default \code{no_effect} for
  power, or else the only one.}
\item{\code{solve.NAME.tolerance}}{The half-width of the value's 95\% interval, as a share of the
  value: 0.02 by default.}
\item{\code{solve.NAME.absolute_tolerance}}{In place of \code{tolerance}: that half-width in the
  parameter's units.}
\item{\code{solve.NAME.whole}}{Whether the value is a whole number; by default, if it counts
  subjects or events.}
\item{\code{solve.NAME.max_replications}}{The most replications of one search. Default: 100000.}
\item{\code{report.aim}}{What the study is for, to open the report.}
\item{\code{report.rows}}{What runs down a table, outermost first: factors, scenario, method,
  estimand, measure.}
\item{\code{report.columns}}{What runs across a table, in the same words.}
\item{\code{report.measures}}{The measures to show, in order.}
\item{\code{report.estimands}}{The estimands to show, in order.}
\item{\code{report.digits}}{Decimal places; MSE gets one more, and percentages two fewer.}
\item{\code{report.labels}}{What to show in place of the name of a method, an estimand, a factor, a
  level or a scenario.}
\item{\code{report.captions}}{The titles of tables and plots, by their files' names without the
  ending.}
}
}
\section{Family itr}{
Treatment rules: log T = baseline + A*contrast + error, or any event time. Its methods are
\code{dr-logistic}, \code{dr-smoothed}, \code{owl}, \code{sup}, \code{ss}, \code{dr-additive},
\code{q-learning}, \code{quantile}, \code{published-sup}, \code{published-ss},
\code{bandwidth-control}, \code{fixed-rule}, \code{fitted-rule}, \code{r}, \code{python}.
\describe{
\item{\code{covariates}}{Each covariate's distribution, as in list(x1 = "normal(0, 1)"); it may use
  earlier ones. Takes a named list, each entry a formula, or a named list.}
\item{\code{covariates.NAME.hazard}}{The variable is the time of an event with this hazard, a
  formula in \code{t}. Takes a formula.}
\item{\code{covariates.NAME.cumulative_hazard}}{Or with this cumulative hazard. Takes a formula.}
\item{\code{covariates.NAME.baseline}}{Or with this distribution where the effect is 0, as in a
  trial. Takes a formula.}
\item{\code{covariates.NAME.block}}{The variable is an arm, by permuted blocks of these values.
  Takes a vector, each item a number.}
\item{\code{covariates.NAME.arrival_rate}}{The variable is a date of entry, at this many subjects in
  each unit of \code{t}. Takes a formula.}
\item{\code{covariates.NAME.visits}}{NAME_left and NAME_right are the visits before and after this
  time. Takes a formula.}
\item{\code{covariates.NAME.from}}{The time from which a hazard acts. Takes a formula.}
\item{\code{covariates.NAME.until}}{The time at which a hazard, arrivals or visits end. Takes a
  formula.}
\item{\code{covariates.NAME.repeats}}{With \code{true}, the event may happen again, and the variable
  counts the events. The hazard may then use \code{start}, the time of the previous event, and
  \code{count}, their number so far. Takes TRUE or FALSE.}
\item{\code{covariates.NAME.terminal}}{The time of an event that ends the repeats, such as death.
  Takes a formula.}
\item{\code{covariates.NAME.effect}}{The log hazard ratio against the baseline. Takes a formula.}
\item{\code{covariates.NAME.effect_on}}{With "time", the effects are log time ratios. Takes one of
  "hazard", "time".}
\item{\code{covariates.NAME.late_effect}}{What replaces \code{effect} from \code{change_time} on.
  Takes a formula.}
\item{\code{covariates.NAME.change_time}}{The time at which it does. Takes a formula.}
\item{\code{covariates.NAME.strata}}{Subjects who agree on all of these share blocks. Takes a
  vector, each item a formula.}
\item{\code{covariates.NAME.gap}}{The time from one visit to the next. Takes a formula.}
\item{\code{covariates.NAME.missed}}{The probability that a visit is missed. Takes a formula.}
\item{\code{baseline}}{The mean log time without treatment. Takes a formula. Default: 0.}
\item{\code{contrast}}{What treatment adds to the log time; the optimal rule treats where it is
  positive. Takes a formula.}
\item{\code{error}}{The error of the log time. Takes a formula. Default: "normal(0, 1)".}
\item{\code{event_time}}{In place of those three: the event time, in the covariates and
  \code{treatment}. Takes a formula, or a named list.}
\item{\code{event_time.hazard}}{The variable is the time of an event with this hazard, a formula in
  \code{t}. Takes a formula.}
\item{\code{event_time.cumulative_hazard}}{Or with this cumulative hazard. Takes a formula.}
\item{\code{event_time.baseline}}{Or with this distribution where the effect is 0, as in a trial.
  Takes a formula.}
\item{\code{event_time.block}}{The variable is an arm, by permuted blocks of these values. Takes a
  vector, each item a number.}
\item{\code{event_time.arrival_rate}}{The variable is a date of entry, at this many subjects in each
  unit of \code{t}. Takes a formula.}
\item{\code{event_time.visits}}{NAME_left and NAME_right are the visits before and after this time.
  Takes a formula.}
\item{\code{event_time.from}}{The time from which a hazard acts. Takes a formula.}
\item{\code{event_time.until}}{The time at which a hazard, arrivals or visits end. Takes a formula.}
\item{\code{event_time.repeats}}{With \code{true}, the event may happen again, and the variable
  counts the events. The hazard may then use \code{start}, the time of the previous event, and
  \code{count}, their number so far. Takes TRUE or FALSE.}
\item{\code{event_time.terminal}}{The time of an event that ends the repeats, such as death. Takes a
  formula.}
\item{\code{event_time.effect}}{The log hazard ratio against the baseline. Takes a formula.}
\item{\code{event_time.effect_on}}{With "time", the effects are log time ratios. Takes one of
  "hazard", "time".}
\item{\code{event_time.late_effect}}{What replaces \code{effect} from \code{change_time} on. Takes a
  formula.}
\item{\code{event_time.change_time}}{The time at which it does. Takes a formula.}
\item{\code{event_time.strata}}{Subjects who agree on all of these share blocks. Takes a vector,
  each item a formula.}
\item{\code{event_time.gap}}{The time from one visit to the next. Takes a formula.}
\item{\code{event_time.missed}}{The probability that a visit is missed. Takes a formula.}
\item{\code{propensity}}{The probability of treatment; a formula in the covariates confounds it.
  Takes a formula. Default: 0.5.}
\item{\code{arms}}{For three or more arms, in place of \code{contrast} and \code{propensity}: a list
  of what arms 1, 2 and so on add to the log time of arm 0. With \code{event_time}, the number of
  arms. Takes a vector, each item a formula.}
\item{\code{arm_log_odds}}{With \code{arms}: a list of the log odds of arms 1, 2 and so on against
  arm 0. If unset, all arms are equally likely. Takes a vector, each item a formula.}
\item{\code{n}}{Subjects with an outcome in each sample. A formula in the parameters is rounded up.
  Takes a whole number from 2 to 10000000, or a formula. Required.}
\item{\code{unlabelled}}{N: further subjects with covariates and treatment, but no outcome. Takes a
  whole number from 0 to 10000000. Default: 0.}
\item{\code{labelling}}{In place of \code{unlabelled}: the probability of having an outcome, given
  the covariates and \code{treatment}. Subjects are drawn until n have one; the others are
  unlabelled. Takes a formula.}
\item{\code{censoring}}{The share of the population that is censored. Takes a number at least 0 and
  below 1. Default: 0.}
\item{\code{censoring_model}}{The distribution of censoring times, whose scale is calibrated to
  \code{censoring}. Takes one of "exponential", "uniform", "administrative". Default:
  "exponential".}
\item{\code{censoring_time}}{In place of \code{censoring}: the censoring time, such as
  "exponential(0.02)". It may use the covariates and any \code{treatment}. Takes a formula, or a
  named list.}
\item{\code{censoring_time.hazard}}{The variable is the time of an event with this hazard, a formula
  in \code{t}. Takes a formula.}
\item{\code{censoring_time.cumulative_hazard}}{Or with this cumulative hazard. Takes a formula.}
\item{\code{censoring_time.baseline}}{Or with this distribution where the effect is 0, as in a
  trial. Takes a formula.}
\item{\code{censoring_time.block}}{The variable is an arm, by permuted blocks of these values. Takes
  a vector, each item a number.}
\item{\code{censoring_time.arrival_rate}}{The variable is a date of entry, at this many subjects in
  each unit of \code{t}. Takes a formula.}
\item{\code{censoring_time.visits}}{NAME_left and NAME_right are the visits before and after this
  time. Takes a formula.}
\item{\code{censoring_time.from}}{The time from which a hazard acts. Takes a formula.}
\item{\code{censoring_time.until}}{The time at which a hazard, arrivals or visits end. Takes a
  formula.}
\item{\code{censoring_time.repeats}}{With \code{true}, the event may happen again, and the variable
  counts the events. The hazard may then use \code{start}, the time of the previous event, and
  \code{count}, their number so far. Takes TRUE or FALSE.}
\item{\code{censoring_time.terminal}}{The time of an event that ends the repeats, such as death.
  Takes a formula.}
\item{\code{censoring_time.effect}}{The log hazard ratio against the baseline. Takes a formula.}
\item{\code{censoring_time.effect_on}}{With "time", the effects are log time ratios. Takes one of
  "hazard", "time".}
\item{\code{censoring_time.late_effect}}{What replaces \code{effect} from \code{change_time} on.
  Takes a formula.}
\item{\code{censoring_time.change_time}}{The time at which it does. Takes a formula.}
\item{\code{censoring_time.strata}}{Subjects who agree on all of these share blocks. Takes a vector,
  each item a formula.}
\item{\code{censoring_time.gap}}{The time from one visit to the next. Takes a formula.}
\item{\code{censoring_time.missed}}{The probability that a visit is missed. Takes a formula.}
\item{\code{censoring_effect}}{What the covariates and \code{treatment} take off the log censoring
  time; for exponential censoring, the log hazard ratio. Takes a formula. Default: 0.}
\item{\code{horizon}}{tau: values and regret are means of min(T, tau), and methods that need a
  horizon use it. If unset, regret uses the 90th percentile of T, and methods choose their own.
  Takes a number above 0.}
\item{\code{cohort}}{Patients whose rows are resampled for the covariates, as in list(file =
  "patients.csv", columns = c("age", "stage")). Takes text, or a named list.}
\item{\code{cohort.file}}{The table's path, from the study file's folder. Takes text.}
\item{\code{cohort.columns}}{The columns that become covariates; by default all. Takes a vector,
  each item text.}
\item{\code{cohort.factors}}{Columns of numbers that are the codes of a factor. Takes a vector, each
  item text.}
\item{\code{cohort.where}}{The rows to use, as a formula in any of the table's columns. Takes a
  formula.}
\item{\code{cohort.missing}}{Codes that mean a missing value, as "VALUE" or "COLUMN=VALUE". Takes a
  vector, each item text.}
\item{\code{cohort.sheet}}{The sheet of a workbook. Takes text.}
\item{\code{parameters}}{Named numbers that the design's formulas use and the grid may vary. One may
  be a formula in the others, such as "log(hr)". Takes a named list, each entry a number, or a
  formula.}
\item{\code{calibrate}}{Parameters that are solved for, as in list(rate = list(mean = "event == 0",
  target = 0.3)). Takes a named list, each entry a named list.}
\item{\code{calibrate.NAME.mean}}{A formula in the design's variables, whose mean is taken. Takes a
  formula.}
\item{\code{calibrate.NAME.target}}{What the mean should be. Takes a formula.}
\item{\code{calibrate.NAME.between}}{The least and the greatest value of the parameter. Takes a
  vector, each item a number.}
\item{\code{calibrate.NAME.set}}{Variables that are given these values first. Takes a named list,
  each entry a formula.}
\item{\code{calibrate.NAME.minus}}{The mean with these values instead is subtracted. Takes a named
  list, each entry a formula.}
\item{\code{calibrate.NAME.weight}}{Each subject's weight, from their variables with nothing set.
  Takes a formula.}
\item{\code{calibrate.NAME.log_hr}}{In place of \code{mean}: a time, whose marginal log hazard ratio
  under \code{set} against \code{minus} is taken. Takes a formula.}
\item{\code{calibrate.NAME.event}}{Whether that time is an event's; by default it is censored as the
  design's \code{time} is. Takes a formula.}
\item{\code{calibrate.NAME.by}}{Recurrent events are counted to this time, as if no one were
  censored. Takes a formula.}
\item{\code{truth}}{Each estimand's true value: a formula in the parameters, or a mean over the
  population. Takes a named list, each entry a formula, or a named list.}
\item{\code{truth.NAME.mean}}{A formula in the design's variables, whose mean is taken. Takes a
  formula.}
\item{\code{truth.NAME.set}}{Variables that are given these values first. Takes a named list, each
  entry a formula.}
\item{\code{truth.NAME.minus}}{The mean with these values instead is subtracted. Takes a named list,
  each entry a formula.}
\item{\code{truth.NAME.weight}}{Each subject's weight, from their variables with nothing set. Takes
  a formula.}
\item{\code{truth.NAME.per_sample}}{Whether the mean is over each sample's own subjects; or the
  formula of such a mean. Takes TRUE or FALSE, or a formula.}
\item{\code{truth.NAME.log_hr}}{In place of \code{mean}: a time, whose marginal log hazard ratio
  under \code{set} against \code{minus} is taken. Takes a formula.}
\item{\code{truth.NAME.event}}{Whether that time is an event's; by default it is censored as the
  design's \code{time} is. Takes a formula.}
\item{\code{truth.NAME.by}}{Recurrent events are counted to this time, as if no one were censored.
  Takes a formula.}
}
}
\section{Family cure}{
A mixture cure Cox model whose origin and event are seen only at visits. Its methods are
\code{sieve}, \code{midpoint}, \code{r}, \code{python}. It takes \code{covariates},
\code{covariates.NAME.hazard}, \code{covariates.NAME.cumulative_hazard},
\code{covariates.NAME.baseline}, \code{covariates.NAME.block}, \code{covariates.NAME.arrival_rate},
\code{covariates.NAME.visits}, \code{covariates.NAME.from}, \code{covariates.NAME.until},
\code{covariates.NAME.repeats}, \code{covariates.NAME.terminal}, \code{covariates.NAME.effect},
\code{covariates.NAME.effect_on}, \code{covariates.NAME.late_effect},
\code{covariates.NAME.change_time}, \code{covariates.NAME.strata}, \code{covariates.NAME.gap},
\code{covariates.NAME.missed}, \code{n}, \code{cohort}, \code{cohort.file}, \code{cohort.columns},
\code{cohort.factors}, \code{cohort.where}, \code{cohort.missing}, \code{cohort.sheet},
\code{parameters}, \code{calibrate}, \code{calibrate.NAME.mean}, \code{calibrate.NAME.target},
\code{calibrate.NAME.between}, \code{calibrate.NAME.set}, \code{calibrate.NAME.minus},
\code{calibrate.NAME.weight}, \code{calibrate.NAME.log_hr}, \code{calibrate.NAME.event},
\code{calibrate.NAME.by}, \code{truth}, \code{truth.NAME.mean}, \code{truth.NAME.set},
\code{truth.NAME.minus}, \code{truth.NAME.weight}, \code{truth.NAME.per_sample},
\code{truth.NAME.log_hr}, \code{truth.NAME.event}, \code{truth.NAME.by} as Family itr does.
\describe{
\item{\code{incidence}}{The log odds of being susceptible, not cured. Takes a formula. Required.}
\item{\code{latency}}{The log hazard ratio of a susceptible subject. Takes a formula. Required.}
\item{\code{inverse_hazard}}{The time from the origin at which the cumulative baseline hazard
  reaches \code{h}. Takes a formula. Default: "h".}
\item{\code{origin}}{The time of the origin; the first visit is at 0. Takes a formula. Required.}
\item{\code{gap}}{The time between two visits, drawn anew for each. Takes a formula. Required.}
\item{\code{follow_up}}{The time after which a subject whose origin has been seen has no more
  visits. Takes a formula. Required.}
\item{\code{exact}}{The probability that the visit which finds an event also learns its exact time.
  Takes a formula.}
}
}
\section{Family ushape}{
U-shaped risk: T = link(error - index), where the index is lowest at a critical value of a
biomarker. Its methods are \code{averaged}, \code{mce}, \code{cox-two-line}, \code{cox-quadratic},
\code{cox-spline}, \code{cox-known-point}, \code{r}, \code{python}. It takes \code{covariates},
\code{covariates.NAME.hazard}, \code{covariates.NAME.cumulative_hazard},
\code{covariates.NAME.baseline}, \code{covariates.NAME.block}, \code{covariates.NAME.arrival_rate},
\code{covariates.NAME.visits}, \code{covariates.NAME.from}, \code{covariates.NAME.until},
\code{covariates.NAME.repeats}, \code{covariates.NAME.terminal}, \code{covariates.NAME.effect},
\code{covariates.NAME.effect_on}, \code{covariates.NAME.late_effect},
\code{covariates.NAME.change_time}, \code{covariates.NAME.strata}, \code{covariates.NAME.gap},
\code{covariates.NAME.missed}, \code{n}, \code{censoring_model}, \code{censoring_time},
\code{censoring_time.hazard}, \code{censoring_time.cumulative_hazard},
\code{censoring_time.baseline}, \code{censoring_time.block}, \code{censoring_time.arrival_rate},
\code{censoring_time.visits}, \code{censoring_time.from}, \code{censoring_time.until},
\code{censoring_time.repeats}, \code{censoring_time.terminal}, \code{censoring_time.effect},
\code{censoring_time.effect_on}, \code{censoring_time.late_effect},
\code{censoring_time.change_time}, \code{censoring_time.strata}, \code{censoring_time.gap},
\code{censoring_time.missed}, \code{cohort}, \code{cohort.file}, \code{cohort.columns},
\code{cohort.factors}, \code{cohort.where}, \code{cohort.missing}, \code{cohort.sheet},
\code{parameters}, \code{calibrate}, \code{calibrate.NAME.mean}, \code{calibrate.NAME.target},
\code{calibrate.NAME.between}, \code{calibrate.NAME.set}, \code{calibrate.NAME.minus},
\code{calibrate.NAME.weight}, \code{calibrate.NAME.log_hr}, \code{calibrate.NAME.event},
\code{calibrate.NAME.by}, \code{truth}, \code{truth.NAME.mean}, \code{truth.NAME.set},
\code{truth.NAME.minus}, \code{truth.NAME.weight}, \code{truth.NAME.per_sample},
\code{truth.NAME.log_hr}, \code{truth.NAME.event}, \code{truth.NAME.by} as Family itr does.
\describe{
\item{\code{index}}{The true risk index, such as "max(-x, 2*x)"; a higher one means earlier events.
  Takes a formula. Required.}
\item{\code{link}}{The event time as an increasing formula in \code{s}, which is error - index.
  Takes a formula. Default: "exp(s)".}
\item{\code{error}}{The error, which may use no covariate. Takes a formula. Default: "normal(0,
  1)".}
\item{\code{censoring}}{The share of the population that is censored. Takes a number at least 0 and
  below 1.}
\item{\code{biomarker}}{The covariate that is the biomarker. Takes text. Default: "x".}
\item{\code{step}}{The biomarker is recorded to the nearest multiple of this; 0 for exactly. Takes a
  number at least 0. Default: 0.}
\item{\code{left}}{The covariates that methods fit on the falling arm. Takes a vector, each item
  text.}
\item{\code{right}}{The covariates that methods fit on the rising arm. Takes a vector, each item
  text.}
\item{\code{shared}}{The covariates that methods fit with one coefficient on both arms. Takes a
  vector, each item text.}
\item{\code{subgroups}}{A covariate each of whose values gets its own critical point. Takes text.}
\item{\code{at}}{The subject whose critical point, survival and region are estimated; a covariate
  left out is at its median. Takes a named list, each entry a number.}
\item{\code{survival_time}}{Estimate that subject's survival to this time. Takes a number above 0.}
\item{\code{region_time}}{Estimate the biomarker values whose risk by this time is at most
  \code{region_risk}. Takes a number above 0.}
\item{\code{region_risk}}{The highest risk within the critical region. Takes a number above 0 and
  below 1.}
\item{\code{test_size}}{Fresh subjects on whom each fit's C-index is measured; 0 for none. Takes a
  whole number from 0 to 10000000. Default: 5000.}
}
}
\section{Family trial}{
Two arms or a regression: a baseline hazard, and effects on it. Its methods are \code{cox},
\code{aft}, \code{flexible}, \code{fine-gray}, \code{kaplan-meier}, \code{cumulative-incidence},
\code{turnbull}, \code{interval-cox}, \code{log-rank}, \code{modest-log-rank}, \code{maxcombo},
\code{concordance}, \code{win-ratio}, \code{r}, \code{python}. It takes \code{n}, \code{covariates},
\code{covariates.NAME.hazard}, \code{covariates.NAME.cumulative_hazard},
\code{covariates.NAME.baseline}, \code{covariates.NAME.block}, \code{covariates.NAME.arrival_rate},
\code{covariates.NAME.visits}, \code{covariates.NAME.from}, \code{covariates.NAME.until},
\code{covariates.NAME.repeats}, \code{covariates.NAME.terminal}, \code{covariates.NAME.effect},
\code{covariates.NAME.effect_on}, \code{covariates.NAME.late_effect},
\code{covariates.NAME.change_time}, \code{covariates.NAME.strata}, \code{covariates.NAME.gap},
\code{covariates.NAME.missed}, \code{censoring}, \code{censoring_model}, \code{censoring_time},
\code{censoring_time.hazard}, \code{censoring_time.cumulative_hazard},
\code{censoring_time.baseline}, \code{censoring_time.block}, \code{censoring_time.arrival_rate},
\code{censoring_time.visits}, \code{censoring_time.from}, \code{censoring_time.until},
\code{censoring_time.repeats}, \code{censoring_time.terminal}, \code{censoring_time.effect},
\code{censoring_time.effect_on}, \code{censoring_time.late_effect},
\code{censoring_time.change_time}, \code{censoring_time.strata}, \code{censoring_time.gap},
\code{censoring_time.missed}, \code{cohort}, \code{cohort.file}, \code{cohort.columns},
\code{cohort.factors}, \code{cohort.where}, \code{cohort.missing}, \code{cohort.sheet},
\code{parameters}, \code{calibrate}, \code{calibrate.NAME.mean}, \code{calibrate.NAME.target},
\code{calibrate.NAME.between}, \code{calibrate.NAME.set}, \code{calibrate.NAME.minus},
\code{calibrate.NAME.weight}, \code{calibrate.NAME.log_hr}, \code{calibrate.NAME.event},
\code{calibrate.NAME.by}, \code{truth}, \code{truth.NAME.mean}, \code{truth.NAME.set},
\code{truth.NAME.minus}, \code{truth.NAME.weight}, \code{truth.NAME.per_sample},
\code{truth.NAME.log_hr}, \code{truth.NAME.event}, \code{truth.NAME.by} as Family itr does.
\describe{
\item{\code{allocation}}{The share of subjects in the treated arm, such as "2/3"; 0 for a regression
  without arms. Takes a formula. Default: 0.5.}
\item{\code{block_size}}{Subjects are randomised in permuted blocks of this size, in order of entry.
  Takes a whole number from 2 to 10000.}
\item{\code{strata}}{Subjects who agree on all of these formulas in the covariates share blocks.
  Takes a vector, each item a formula.}
\item{\code{baseline}}{The event time where the effect is 0: exponential(rate), weibull(shape,
  scale), gompertz(shape, rate), lognormal(meanlog, sdlog), loglogistic(shape, scale) or
  piecewise(rate, time, rate, ...). Takes a formula. Required.}
\item{\code{effect}}{The log hazard ratio against the baseline, in \code{treatment} and the
  covariates. Takes a formula. Default: 0.}
\item{\code{effect_on}}{With "time", the effects are log time ratios, as in an AFT model. Takes one
  of "hazard", "time". Default: "hazard".}
\item{\code{late_effect}}{What replaces \code{effect} from \code{change_time} on, for delayed and
  crossing effects. Takes a formula.}
\item{\code{change_time}}{The time since entry at which \code{late_effect} takes over. Takes a
  formula.}
\item{\code{study_end}}{When follow-up ends, counted from the start of accrual. Drop-out then makes
  up the rest of \code{censoring}; with \code{censoring} at 0 there is none. It may be a formula in
  the parameters. Takes a number above 0, or a formula.}
\item{\code{accrual}}{Subjects enter over this long: evenly, or in proportion to
  \code{accrual_rate}. It may be a formula in the parameters. Takes a number at least 0, or a
  formula. Default: 0.}
\item{\code{accrual_rate}}{The subjects who enter in each unit of time, a formula in \code{t}. Takes
  a formula.}
\item{\code{looks}}{Analyses in calendar time, as in list(events = c(100, 200), efficacy =
  "obrien-fleming"). Takes a named list.}
\item{\code{looks.events}}{The number of events that each look waits for; "NA" is none. Takes a
  vector, each item a formula.}
\item{\code{looks.where}}{Those events are counted only among the subjects who meet this condition.
  Takes a formula.}
\item{\code{looks.counts}}{Other events that looks wait for, as in list(pfs = list(event =
  "pfs_event", events = c(200, "NA"))). Takes a named list, each entry a named list.}
\item{\code{looks.counts.NAME.events}}{The number of these events that each look waits for; "NA" is
  none. Takes a vector, each item a formula.}
\item{\code{looks.counts.NAME.event}}{A formula in a status that is 1 for such an event; by default
  the looks' first \code{event}. Takes a formula.}
\item{\code{looks.counts.NAME.where}}{They are counted only among the subjects who meet this
  condition. Takes a formula.}
\item{\code{looks.dates}}{The date that each look waits for; "NA" is none. Takes a vector, each item
  a formula.}
\item{\code{looks.whichever}}{With several of those: whether a look comes when the first is reached,
  or the last. Takes one of "first", "last".}
\item{\code{looks.after_last_entry}}{The least time from the last entry to every look, or to each;
  "NA" is none. Takes a vector, each item a formula.}
\item{\code{looks.min_gap}}{The least time between any two looks, or before each look after the
  first. Takes a vector, each item a formula.}
\item{\code{looks.time}}{The times that a look cuts; by default \code{time}. Takes a vector, each
  item text.}
\item{\code{looks.event}}{The status of each. Events are counted where the first is 1. Takes a
  vector, each item text.}
\item{\code{looks.baseline}}{Columns that are known at entry, though they look like times or come
  from a generator. Takes a vector, each item text.}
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
\item{\code{test_size}}{Fresh subjects in each replication, on whom predictions are scored. Takes a
  whole number from 0 to 1000000. Default: 0.}
\item{\code{horizon}}{tau: the time at which survival is read, and up to which the restricted mean
  runs. Takes a number above 0.}
}
}
\section{Family custom}{
Any design: variables in order, of which methods see some. Its methods are \code{cox}, \code{aft},
\code{flexible}, \code{fine-gray}, \code{kaplan-meier}, \code{cumulative-incidence},
\code{turnbull}, \code{interval-cox}, \code{log-rank}, \code{modest-log-rank}, \code{maxcombo},
\code{concordance}, \code{win-ratio}, \code{r}, \code{python}. It takes \code{looks},
\code{looks.events}, \code{looks.where}, \code{looks.counts}, \code{looks.counts.NAME.events},
\code{looks.counts.NAME.event}, \code{looks.counts.NAME.where}, \code{looks.dates},
\code{looks.whichever}, \code{looks.after_last_entry}, \code{looks.min_gap}, \code{looks.time},
\code{looks.event}, \code{looks.baseline}, \code{looks.efficacy}, \code{looks.futility},
\code{looks.alpha}, \code{looks.beta}, \code{looks.efficacy_gamma}, \code{looks.futility_gamma},
\code{looks.efficacy_at}, \code{looks.futility_at}, \code{looks.binding},
\code{looks.spending_time}, \code{looks.planned_events}, \code{looks.correlation}, \code{test_size}
as Family trial does. It takes \code{cohort}, \code{cohort.file}, \code{cohort.columns},
\code{cohort.factors}, \code{cohort.where}, \code{cohort.missing}, \code{cohort.sheet},
\code{parameters}, \code{calibrate}, \code{calibrate.NAME.mean}, \code{calibrate.NAME.target},
\code{calibrate.NAME.between}, \code{calibrate.NAME.set}, \code{calibrate.NAME.minus},
\code{calibrate.NAME.weight}, \code{calibrate.NAME.log_hr}, \code{calibrate.NAME.event},
\code{calibrate.NAME.by}, \code{truth}, \code{truth.NAME.mean}, \code{truth.NAME.set},
\code{truth.NAME.minus}, \code{truth.NAME.weight}, \code{truth.NAME.per_sample},
\code{truth.NAME.log_hr}, \code{truth.NAME.event}, \code{truth.NAME.by} as Family itr does.
\describe{
\item{\code{n}}{Subjects in each sample. A formula in the parameters is rounded up. Takes a whole
  number from 2 to 10000000, or a formula. Required.}
\item{\code{variables}}{Each variable's formula, or a table such as list(hazard = "0.1*sqrt(t)"). It
  may use those before it. Takes a named list, each entry a formula, or a named list.}
\item{\code{variables.NAME.hazard}}{The variable is the time of an event with this hazard, a formula
  in \code{t}. Takes a formula.}
\item{\code{variables.NAME.cumulative_hazard}}{Or with this cumulative hazard. Takes a formula.}
\item{\code{variables.NAME.baseline}}{Or with this distribution where the effect is 0, as in a
  trial. Takes a formula.}
\item{\code{variables.NAME.block}}{The variable is an arm, by permuted blocks of these values. Takes
  a vector, each item a number.}
\item{\code{variables.NAME.arrival_rate}}{The variable is a date of entry, at this many subjects in
  each unit of \code{t}. Takes a formula.}
\item{\code{variables.NAME.visits}}{NAME_left and NAME_right are the visits before and after this
  time. Takes a formula.}
\item{\code{variables.NAME.from}}{The time from which a hazard acts. Takes a formula.}
\item{\code{variables.NAME.until}}{The time at which a hazard, arrivals or visits end. Takes a
  formula.}
\item{\code{variables.NAME.repeats}}{With \code{true}, the event may happen again, and the variable
  counts the events. The hazard may then use \code{start}, the time of the previous event, and
  \code{count}, their number so far. Takes TRUE or FALSE.}
\item{\code{variables.NAME.terminal}}{The time of an event that ends the repeats, such as death.
  Takes a formula.}
\item{\code{variables.NAME.effect}}{The log hazard ratio against the baseline. Takes a formula.}
\item{\code{variables.NAME.effect_on}}{With "time", the effects are log time ratios. Takes one of
  "hazard", "time".}
\item{\code{variables.NAME.late_effect}}{What replaces \code{effect} from \code{change_time} on.
  Takes a formula.}
\item{\code{variables.NAME.change_time}}{The time at which it does. Takes a formula.}
\item{\code{variables.NAME.strata}}{Subjects who agree on all of these share blocks. Takes a vector,
  each item a formula.}
\item{\code{variables.NAME.gap}}{The time from one visit to the next. Takes a formula.}
\item{\code{variables.NAME.missed}}{The probability that a visit is missed. Takes a formula.}
\item{\code{observed}}{The variables that methods see; by default all. Takes a vector, each item
  text.}
\item{\code{cluster_size}}{The subjects in a cluster, a number or a formula. It adds the variable
  \code{cluster}. Takes a formula.}
\item{\code{per_cluster}}{The variables that are drawn once for each cluster. Takes a named list,
  each entry a formula, or a named list.}
\item{\code{per_cluster.NAME.hazard}}{The variable is the time of an event with this hazard, a
  formula in \code{t}. Takes a formula.}
\item{\code{per_cluster.NAME.cumulative_hazard}}{Or with this cumulative hazard. Takes a formula.}
\item{\code{per_cluster.NAME.baseline}}{Or with this distribution where the effect is 0, as in a
  trial. Takes a formula.}
\item{\code{per_cluster.NAME.block}}{The variable is an arm, by permuted blocks of these values.
  Takes a vector, each item a number.}
\item{\code{per_cluster.NAME.arrival_rate}}{The variable is a date of entry, at this many subjects
  in each unit of \code{t}. Takes a formula.}
\item{\code{per_cluster.NAME.visits}}{NAME_left and NAME_right are the visits before and after this
  time. Takes a formula.}
\item{\code{per_cluster.NAME.from}}{The time from which a hazard acts. Takes a formula.}
\item{\code{per_cluster.NAME.until}}{The time at which a hazard, arrivals or visits end. Takes a
  formula.}
\item{\code{per_cluster.NAME.repeats}}{With \code{true}, the event may happen again, and the
  variable counts the events. The hazard may then use \code{start}, the time of the previous event,
  and \code{count}, their number so far. Takes TRUE or FALSE.}
\item{\code{per_cluster.NAME.terminal}}{The time of an event that ends the repeats, such as death.
  Takes a formula.}
\item{\code{per_cluster.NAME.effect}}{The log hazard ratio against the baseline. Takes a formula.}
\item{\code{per_cluster.NAME.effect_on}}{With "time", the effects are log time ratios. Takes one of
  "hazard", "time".}
\item{\code{per_cluster.NAME.late_effect}}{What replaces \code{effect} from \code{change_time} on.
  Takes a formula.}
\item{\code{per_cluster.NAME.change_time}}{The time at which it does. Takes a formula.}
\item{\code{per_cluster.NAME.strata}}{Subjects who agree on all of these share blocks. Takes a
  vector, each item a formula.}
\item{\code{per_cluster.NAME.gap}}{The time from one visit to the next. Takes a formula.}
\item{\code{per_cluster.NAME.missed}}{The probability that a visit is missed. Takes a formula.}
\item{\code{keep}}{Subjects are drawn until n meet this condition, as with delayed entry. Takes a
  formula.}
\item{\code{horizon}}{tau: the time at which curves are read. Formulas may use it by name. Takes a
  number above 0.}
\item{\code{generator}}{A function that returns the sample, as in list(language = "r", file =
  "gen.R"). It is given those of \code{n}, \code{horizon} and the parameters that it has arguments
  for. Takes a named list.}
\item{\code{generator.language}}{The function's language. Takes one of "r", "python".}
\item{\code{generator.file}}{The file that defines it. Takes a file's path.}
\item{\code{generator.function}}{Its name; by default \code{generate}. Takes text.}
\item{\code{generator.command}}{The interpreter; by default \code{Rscript} or \code{python3}. Takes
  text.}
\item{\code{generator.depends}}{Files that it reads through compiled code or another program. Takes
  a vector, each item a file's path.}
\item{\code{generator.timeout}}{The seconds after which a call is ended; by default 600. Takes a
  number above 0.}
}
}
\section{Formulas}{
Formulas follow R, with true as 1 and false as 0. Backticks quote a name, as in \code{} \code{tumour
size} \code{}. Arguments are given by position.

Operators, tightest first: \code{^}; unary \code{-}; \code{\%\%} \code{\%/\%} \code{\%in\% c(...)};
\code{*} \code{/}; \code{+} \code{-}; \code{==} \code{!=} \code{<} \code{<=} \code{>} \code{>=};
\code{!}; \code{&}; \code{|}

Functions: \code{abs} \code{sqrt} \code{exp} \code{expm1} \code{log} \code{log2} \code{log10}
\code{log1p} \code{sin} \code{cos} \code{tan} \code{atan} \code{tanh} \code{lgamma} \code{trunc}
\code{floor} \code{ceiling} \code{round} \code{sign} \code{plogis} \code{qlogis} \code{dnorm}
\code{pnorm} \code{qnorm} \code{is.na} \code{coalesce} \code{ifelse} \code{pmin} \code{pmax}

Constants: \code{pi} \code{TRUE} \code{FALSE} \code{Inf} \code{NA}; in a design also its \code{n}
and \code{horizon}

Where a formula, a parameter or \code{study_end} is expected, TOML's own \code{inf} and \code{-inf}
may stand without quotes. Unlike R's, \code{min} and \code{max} work row by row, as \code{pmin} and
\code{pmax} do.

In variables, covariates and errors a distribution is a function, and each call is a fresh draw for
each subject. Its arguments may use earlier covariates, so \code{x2 = "normal(0.6*x1, 0.8)"}
correlates two of them, and \code{"round(uniform(0, 10))"} or \code{"2*t(5)"} mean what they say.

\code{normal(mean, sd)}, \code{lognormal(meanlog, sdlog)}, \code{logistic(location, scale)}: as in R

\code{uniform(min, max)}, \code{exponential(rate)}, \code{weibull(shape, scale)}, \code{t(df)}: as
in R

\code{extreme_value(location, scale)}: location + scale*log E with E ~ Exp(1): the error of a
Weibull model

\code{gamma(shape, rate)}, \code{beta(shape1, shape2)}, \code{poisson(mean)}, \code{binomial(size,
p)}: as in R; the first two to 7 digits

\code{gompertz(shape, rate)}, \code{loglogistic(shape, scale)}, \code{piecewise(rate, time, rate,
...)}: as a trial's baselines

\code{bernoulli(p)}: 0 or 1

\code{categorical(p1, p2, ...)}: 1, 2, ... with chances in these proportions

\code{choice(a, b, ...)}: each with equal probability
}
