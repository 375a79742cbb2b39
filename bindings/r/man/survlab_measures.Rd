% `just docs` writes this file from the program's declarations.
\encoding{UTF-8}
\name{survlab_measures}
\alias{survlab_measures}
\title{The performance measures, and the columns of a study's results}
\description{
\code{\link{run_study}} and \code{\link{summarise_results}} compute these measures. The data frames
of a study have the columns of the Parquet files below.
}
\section{Definitions}{
Here b is an estimate, s is its standard error, theta is the truth, S = sd(b), and n is the number
of replications used. A measure of the intervals has no value if one of them is infinite. A log
ratio is an estimand that a standard method gives on that scale, such as \code{log_hr:treatment}, or
an estimate of your own under the same name.

\describe{
\item{\code{mean}}{The mean of the estimates b. Monte Carlo SE: S/sqrtn. Label in tables: Mean.}
\item{\code{median}}{The median of the estimates b. Monte Carlo SE: (q+ - q-)/(2z), from the
  quantiles of b at ½ ± z/(2sqrtn), with z = 1.96. Label in tables: Median.}
\item{\code{bias}}{The mean of b - theta, the estimate minus the truth. Monte Carlo SE: sd(b -
  theta)/sqrtn. Label in tables: Bias.}
\item{\code{median_bias}}{The median of b - theta. Monte Carlo SE: as for \code{median}, from the
  quantiles of b - theta. Label in tables: Median bias.}
\item{\code{relative_bias}}{The mean of (b - theta)/theta, where theta != 0. Monte Carlo SE: sd((b -
  theta)/theta)/sqrtn. Label in tables: Relative bias.}
\item{\code{sd}}{The empirical standard error S: the standard deviation of the estimates. Monte
  Carlo SE: S/sqrt(2(n - 1)). Label in tables: SD.}
\item{\code{se}}{The mean of the estimated standard errors s. Monte Carlo SE: sd(s)/sqrtn. Label in
  tables: SE.}
\item{\code{model_se}}{The model standard error M = sqrtmean(s^2). Monte Carlo SE:
  sqrt(var(s^2)/(4nM^2)). Label in tables: Model SE.}
\item{\code{relative_se_error}}{The relative error of the model standard error, M/S - 1. Monte Carlo
  SE: (M/S)*sqrt((SE of M/M)^2 + (SE of S/S)^2). Label in tables: Relative error of SE.}
\item{\code{mse}}{The mean squared error, mean((b - theta)^2). Monte Carlo SE: sd((b -
  theta)^2)/sqrtn. Label in tables: MSE.}
\item{\code{rmse}}{The root mean squared error, sqrtMSE. Monte Carlo SE: (SE of MSE)/(2*RMSE). Label
  in tables: RMSE.}
\item{\code{mae}}{The mean absolute error, mean(|b - theta|). Monte Carlo SE: sd(|b - theta|)/sqrtn.
  Label in tables: MAE.}
\item{\code{coverage}}{The coverage probability: the share p of 95\% intervals that contain theta.
  Monte Carlo SE: sqrt(p(1 - p)/n). Label in tables: CP.}
\item{\code{bias_eliminated_coverage}}{The share p of 95\% intervals that contain theta + bias.
  Monte Carlo SE: sqrt(p(1 - p)/n). Label in tables: Bias-eliminated CP.}
\item{\code{interval_width}}{The mean of U - L, for the 95\% interval (L, U). Monte Carlo SE: sd(U -
  L)/sqrtn. Label in tables: Interval width.}
\item{\code{ratio}}{For a log ratio, the geometric mean of the estimated ratios, exp(mean(b)). Monte
  Carlo SE: the value times the SE of its logarithm. Label in tables: Ratio.}
\item{\code{median_ratio}}{For a log ratio, the median of the estimated ratios, exp(median(b)).
  Monte Carlo SE: the value times the SE of its logarithm. Label in tables: Median ratio.}
\item{\code{ratio_lower}}{For a log ratio, the geometric mean of the lower confidence limits,
  exp(mean(L)). Monte Carlo SE: the value times the SE of its logarithm. Label in tables: Lower
  limit.}
\item{\code{ratio_upper}}{For a log ratio, the geometric mean of the upper confidence limits,
  exp(mean(U)). Monte Carlo SE: the value times the SE of its logarithm. Label in tables: Upper
  limit.}
\item{\code{power}}{The share p of all replications with a p-value below \code{alpha}. Without an
  effect, this is the type I error. Monte Carlo SE: sqrt(p(1 - p)/n). Label in tables: Power.}
\item{\code{power_answered}}{The share p of rejections among the replications in which the test gave
  an answer. It is given only if some gave none. Monte Carlo SE: sqrt(p(1 - p)/n). Label in tables:
  Power if answered.}
\item{\code{eff}}{1 - R, where R = mean(A)/mean(B), and A and B are the squared errors of the method
  and of its reference method. Monte Carlo SE: sd(A - R*B)/(sqrtn*mean(B)). Label in tables: EFF.}
\item{\code{relative_precision}}{Q - 1, where Q is the variance of the reference method's estimates
  divided by S^2. Monte Carlo SE: 2Q*sqrt((1 - rho^2)/(n - 1)), where rho is the correlation of the
  two methods' estimates. Label in tables: Relative precision.}
\item{\code{pcd}}{The percentage of correct decisions of a treatment rule, on the rows that it was
  fitted to. Monte Carlo SE: sd/sqrtn, with the sd over the replications. Label in tables: PCD.}
\item{\code{pcd_fresh}}{The percentage of correct decisions of a treatment rule, on rows that it has
  not seen. Monte Carlo SE: sd/sqrtn, with the sd over the replications. Label in tables: Fresh
  PCD.}
\item{\code{regret}}{The mean loss of value of a treatment rule against the optimal rule. Monte
  Carlo SE: sd/sqrtn, with the sd over the replications. Label in tables: Regret.}
\item{\code{concordance}}{The mean concordance of predicted risks in a test set. Monte Carlo SE:
  sd/sqrtn, with the sd over the replications. Label in tables: C.}
\item{\code{brier}}{The mean Brier score of predicted risks in a test set. Monte Carlo SE: sd/sqrtn,
  with the sd over the replications. Label in tables: Brier score.}
\item{\code{calibration_slope}}{The mean calibration slope of predictions in a test set. Monte Carlo
  SE: sd/sqrtn, with the sd over the replications. Label in tables: Calibration slope.}
}

\code{eff} and the correlation in \code{relative_precision} use the replications in which both
methods are \code{ok}. Each variance in Q uses all of its own method's replications, as rsimsum
does. A test statistic has no \code{relative_precision}, and no paired difference except in power.
In \code{summarise_results()}, an infinite estimate is a failure whose p-value still counts.
}
\section{The Monte Carlo SE of a paired difference}{
\code{paired_mcse} is sd(u - v)/sqrtn, where u and v are one replication's contributions to the two
methods' measures. For a mean or a share, the contribution is the term that is averaged. By the
delta method it is (b - mean(b))^2/(2S) for \code{sd}, s^2/(2M) for \code{model_se}, and (b -
theta)^2/(2*RMSE) for \code{rmse}. For \code{relative_se_error} it is (m - d*M/S)/S, where m and d
are the contributions to M and S. For a median it is sqrtn times the median's SE, with the sign of b
- median(b). For a ratio it is the ratio times the contribution to its logarithm.
}
\section{The Parquet files}{
Each file starts with \code{scenario} and a column for each factor. \code{scenario} is the
scenario's name or a hash of its design, or both if several scenarios share the name. The factors
are the axes of the grid, every key that differs between scenarios, and the family's main keys.
Shares are fractions, and a figure that does not apply is null.

\subsection{replications.parquet}{
One row for each scenario, replication, method and estimand, in that order. A failed fit has its
rows too, with nulls, so methods can be paired by position.

\describe{
\item{\code{rep}}{The replication, counted from 1.}
\item{\code{method}}{The method's label.}
\item{\code{estimand}}{What is estimated. A score of predictions has a name such as
  \code{rule:pcd}.}
\item{\code{truth}}{The true value; null if the design gives none.}
\item{\code{estimate}}{The estimate; null if the fit failed.}
\item{\code{se}}{The standard error; null if the method gives none.}
\item{\code{ci_lower}}{The lower limit of the 95\% confidence interval.}
\item{\code{ci_upper}}{The upper limit of the 95\% confidence interval.}
\item{\code{p_value}}{The p-value; null if there is no test.}
\item{\code{status}}{\code{ok}; \code{flagged}, for an estimate that the method distrusts; or
  \code{failed}.}
\item{\code{message}}{The reason for a failure or a flag, or a note that the method left.}
}
}

\subsection{summary.parquet}{
One row for each scenario, method, estimand and performance measure.

\describe{
\item{\code{method}}{The method's label.}
\item{\code{estimand}}{What is estimated.}
\item{\code{truth}}{The true value; null if there is none, or if it varies between replications.}
\item{\code{measure}}{The performance measure.}
\item{\code{value}}{The measure's value.}
\item{\code{mcse}}{The Monte Carlo standard error of \code{value}.}
\item{\code{n_ok}}{The number of replications with the status \code{ok}.}
\item{\code{n_flagged}}{The number of replications with the status \code{flagged}.}
\item{\code{n_failed}}{The number of replications with the status \code{failed}.}
\item{\code{n_used}}{The number of replications that \code{value} is computed from.}
\item{\code{oracle}}{Whether the method was given a true value that an analyst would not know.}
\item{\code{common_value}}{The measure on the replications that all methods could analyse.}
\item{\code{common_mcse}}{The Monte Carlo standard error of \code{common_value}.}
\item{\code{n_common}}{The number of replications that \code{common_value} is computed from.}
\item{\code{paired_difference}}{The method's measure minus its reference method's.}
\item{\code{paired_mcse}}{The Monte Carlo standard error of \code{paired_difference}.}
\item{\code{n_paired}}{The number of replications that \code{paired_difference} is computed from.}
}
}

\subsection{scenarios.parquet}{
One row for each scenario and each calibrated constant or statistic of its samples.

\describe{
\item{\code{measure}}{The constant or statistic, such as \code{censoring hazard} or \code{censoring
  achieved}.}
\item{\code{value}}{The constant, or the statistic's mean over the samples.}
\item{\code{mcse}}{The Monte Carlo standard error; null if \code{value} does not vary between
  samples.}
}
}

\subsection{solved.parquet}{
With \code{solve}, one row for each scenario, method and target.

\describe{
\item{\code{method}}{The method's label.}
\item{\code{parameter}}{The name that was solved for.}
\item{\code{value}}{The solution; null unless the status is \code{solved} or \code{imprecise}.}
\item{\code{lower}}{The lower limit of the solution's 95\% Monte Carlo interval.}
\item{\code{upper}}{The upper limit of the solution's 95\% Monte Carlo interval.}
\item{\code{estimand}}{The estimand that was measured.}
\item{\code{measure}}{The performance measure.}
\item{\code{target}}{The value that the measure was to reach.}
\item{\code{status}}{How the search ended, as in the next table.}
\item{\code{replications}}{The number of replications that the search took.}
}

\describe{
\item{\code{solved}}{The value was found, to the tolerance.}
\item{\code{imprecise}}{The value was found, but the replications ran out before its interval met
  the tolerance.}
\item{\code{out_of_reach}}{The measure is on one side of the target at every value tried.}
\item{\code{not_monotone}}{The measure crosses the target more than once.}
\item{\code{undetermined}}{The replications ran out before the measure was seen to cross the
  target.}
\item{\code{not_measured}}{No fit of the method gives the measure.}
}
}

\subsection{looks.parquet}{
With stopping bounds, one row for each scenario, method, look and quantity.

\describe{
\item{\code{method}}{The method's label.}
\item{\code{look}}{The look, counted from 1. If a factor has this name, the column is
  \code{look_number}.}
\item{\code{measure}}{The quantity, as in the next table.}
\item{\code{value}}{The mean over the samples or, for a bound and for cumulative alpha, the median.}
\item{\code{mcse}}{The Monte Carlo standard error of \code{value}.}
}

\describe{
\item{\code{events}}{The events of the method's own endpoint, among the subjects that it analyses.}
\item{\code{date}}{The time since the start of accrual.}
\item{\code{patients}}{The subjects who have entered the trial.}
\item{\code{efficacy_z}}{The efficacy bound, as a z towards the alternative.}
\item{\code{efficacy_p}}{The efficacy bound, as a nominal p-value.}
\item{\code{futility_z}}{The futility bound, as a z towards the alternative.}
\item{\code{futility_p}}{The futility bound, as a nominal p-value.}
\item{\code{cumulative_alpha}}{The type I error that the efficacy bounds have spent up to this
  look.}
\item{\code{stop_efficacy}}{The share of trials that stop at this look for efficacy.}
\item{\code{stop_futility}}{The share of trials that stop at this look for futility.}
\item{\code{cumulative_power}}{The share of trials that have stopped for efficacy up to this look.}
}
}
}
