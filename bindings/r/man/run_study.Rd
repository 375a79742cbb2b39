\name{run_study}
\alias{run_study}
\alias{draw_sample}
\alias{summary.survlab_study}
\title{Run a simulation study}
\description{
\code{run_study} computes the fits that the results folder lacks, and gives the
study's tables. An interrupt stores the finished fits, and the same call goes on
from there. \code{draw_sample} gives the sample that every method gets in one
replication.
}
\usage{
run_study(config, methods = NULL, reps = NULL, out = NULL, ..., quiet = FALSE)

draw_sample(config, scenario = 1, rep = 1, ...)
}
\arguments{
\item{config}{The path of a study file, the name of a shipped study such as
  \code{"case1"}, or a list with the file's structure. In a list, a formula may be
  text or one-sided, as in \code{~ 0.5 * age}, and a \code{generator} may be a function.}
\item{methods}{Methods to add, by label. Each is a function, a built-in method's
  name, or a list of options that may also hold a function, as in
  \code{list(f, reference = "dr-logistic")}. Unnamed text chooses which of the
  study's methods run.}
\item{reps}{Replications, in place of the study's.}
\item{out}{The results folder. By default it is under \file{results}, and named
  after the file, or after a list's \code{title}.}
\item{\dots}{\code{seed}, \code{resamples}, \code{threads} and \code{retry_failed}.}
\item{quiet}{Whether to hide progress.}
\item{scenario}{A scenario's number, its id, or its levels, as in
  \code{list(n = 500)}.}
\item{rep}{The replication.}
}
\details{
A function gets a sample as a data frame, and \code{newdata} and \code{seed} if it
has those parameters. It returns named estimates, or a list with some of
\code{estimate}, \code{se}, \code{lower}, \code{upper}, \code{p_value} and
\code{predictions}.

It runs in other R processes, with the attached packages, and with copies of the
functions and values that it uses. Its stored fits are reused until one of those
changes. Connections, compiled code, and S4 or reference classes that were made at
the prompt cannot be copied: make them inside the function, or in a package.
}
\value{
\code{draw_sample} gives a data frame. \code{run_study} gives an object that prints
and \link[=plot.survlab_result]{plots}, with:
\item{summary}{A row for each scenario, method, estimand and measure.}
\item{replications}{A row for each estimate. It is unpacked when first used.}
\item{solved}{If the study has a \code{solve}, a row for each value solved for.}
\item{computed, reused}{How many fits were computed, and how many were stored.}
\item{out}{The results folder, which holds \file{report.html}.}
}
\examples{
\dontrun{
mine <- function(data, newdata) {
  model <- survival::coxph(survival::Surv(time, event) ~ treatment * x2, data)
  list(predictions = -coef(model)[1] - coef(model)[3] * newdata$x2)
}
study <- run_study("case1", list("dr-logistic", mine = mine), reps = 20)
plot(study)
}
}
