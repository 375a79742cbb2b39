\name{replay}
\alias{replay}
\title{Make one fit of a study again, at the prompt}
\description{
Calls your function in this session, with the sample, the arguments and the seed that it had in one
replication. By default that is the first in which a fit failed. An error is not caught, so
\code{\link{traceback}}, \code{\link{debugonce}} and \code{options(error = recover)} work. The
session's random numbers are left as they were.
}
\usage{
replay(study, method = NULL, scenario = NULL, rep = NULL, ...,
       methods = NULL, fun = NULL)
}
\arguments{
\item{study}{What \code{\link{run_study}} gave. It may be a \code{config} instead, if \code{rep} is
  given.}
\item{method}{The method's label.}
\item{scenario}{The scenario's number, its id, or its levels, as in \code{list(n = 500)}.}
\item{rep}{The replication, as in \code{study$replications$rep}. Without it, the first fit that
  failed is chosen among those of \code{method} and \code{scenario}.}
\item{\dots}{With a \code{config}, its \code{seed}, \code{resamples} and \code{out}.}
\item{methods}{With a \code{config}, as for \code{run_study}.}
\item{fun}{A function to call in place of the study's, such as a corrected one.}
}
\value{
What the function returns, or in a trial with several looks a list of those. A built-in method is
fitted by the program; its result prints the estimates or the reason for the failure.
}
\examples{
config <- list(design = list(family = "trial", n = 20, baseline = ~ exponential(1)))
fragile <- function(data) {
  if (max(data$time) > 4) stop("a time is too long")
  c(mean = mean(data$time))
}
study <- run_study(config, list(mine = fragile), 20, tempfile(), threads = 1)
try(replay(study))
replay(study, fun = function(data) max(data$time))
}
