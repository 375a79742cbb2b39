\name{run_study}
\alias{run_study}
\alias{check_study}
\alias{draw_sample}
\alias{summary.survlab_summary}
\alias{tidy.survlab_summary}
\alias{glance.survlab_summary}
\title{Check and run a simulation study}
\description{
\code{run_study} computes the fits that the results folder lacks, and gives the study's tables. An
interrupt stores the finished fits, and the same call goes on from there.

\code{check_study} validates a study, and shows its scenarios, its true values, a sample and its
cost. It writes nothing. \code{draw_sample} gives the sample that every method gets in one
replication.
}
\usage{
run_study(config, methods = NULL, reps = NULL, out = NULL, ..., quiet = FALSE)

check_study(config, methods = NULL, ..., scenario = 1)

draw_sample(config, scenario = 1, rep = 1, ...)
}
\arguments{
\item{config}{A list of the keys in \link{survlab_designs}, the path of a study file, or the name
  of a shipped study such as \code{"case1"}. In a list, a \code{generator} may be a function.}
\item{methods}{Methods to add, by label. Each is a function, a \link[=survlab_methods]{built-in
  method}'s name, or a list of options that may also hold a function, as in
  \code{list(f, reference = "cox")}. Unnamed text chooses built-in methods, or some of the
  study's own; the study's others then do not run.}
\item{reps}{Replications, in place of the study's.}
\item{out}{The results folder. It holds the stored fits, \file{report.html}, and a file for each
  table and plot. By default it is under \file{results} in the working directory, and is named
  after the study's \code{title} or file; a message says when such a folder is made. Give
  \code{tempfile()} to keep nothing beyond the session.}
\item{\dots}{\code{seed}, \code{threads} and the others in \link{survlab_options}.}
\item{quiet}{Whether to hide progress.}
\item{scenario}{A scenario's number, its id, or its levels, as in \code{list(n = 500)}.}
\item{rep}{The replication.}
}
\details{
\link{survlab} says what a function of your own gets and returns. It runs in other R processes,
with copies of the functions and values that it uses. It is first called once in the session too, to
check that both give the same result. Its stored fits are reused until it, or something that it
reads, changes.
}
\value{
\code{run_study} gives an object that prints, knits and \link[=plot.survlab_result]{plots}, with:
\item{summary}{A row for each scenario, method, estimand and \code{measure}, such as
  \code{"bias"}, \code{"sd"}, \code{"mse"}, \code{"coverage"} or \code{"power"}. It has the
  \code{value} and its Monte Carlo standard error, \code{mcse}. \code{summary} and \code{tidy} give
  this table too, and \code{glance} gives the study's counts.}
\item{replications}{A row for each estimate, with its \code{status} and any \code{message}.}
\item{solved}{If the study has a \code{solve}, a row for each value solved for.}
\item{computed, reused}{How many fits were computed, and how many were stored already.}
\item{out}{The results folder.}

\code{update(study, reps = 1000)} runs it again with other arguments.

\code{check_study} gives an object that prints and knits, with its data frames in \code{tables}.
\code{draw_sample} gives a data frame.
}
\seealso{\code{\link{replay}}, and \code{vignette("survlab")}.}
\examples{
config <- list(design = list(
  family = "trial", n = c(100, 200), covariates = list(age = ~ normal(60, 10)),
  baseline = ~ weibull(1.5, 10), effect = ~ log(0.7) * treatment + 0.03 * (age - 60)
))
methods <- list("cox", weibull = list(method = "aft", reference = "cox"))
check_study(config, methods)
head(draw_sample(config, scenario = list(n = 200)))

study <- run_study(config, methods, reps = 50, out = tempfile(), threads = 2)
subset(summary(study), measure == "power" & estimand == "no_effect",
       c(n, method, value, mcse))
}
