\name{summarise_results}
\alias{summarise_results}
\title{Summarise anyone's simulation results}
\description{
Makes a study's tables and plots, with Monte Carlo standard errors, from a table that has a row for
each fit.
}
\usage{
summarise_results(data, estimate, rep, ..., out = NULL)
}
\arguments{
\item{data}{A data frame, or the path of a table.}
\item{estimate}{The name of the column of estimates.}
\item{rep}{The name of the column that numbers the replications.}
\item{\dots}{\code{se}, \code{truth}, \code{method}, \code{by} and the others in
  \link{survlab_options}.}
\item{out}{A folder for the report's files. Without it nothing is written.}
}
\value{
An object that prints, knits and \link[=plot.survlab_result]{plots}. Its \code{summary} is that of
\code{\link{run_study}}.
}
\examples{
results <- expand.grid(rep = 1:200, n = c(10, 40))
results$se <- 1 / sqrt(results$n)
results$mean <- rnorm(nrow(results), 0.5, results$se)
summarise_results(results, "mean", "rep", se = "se", truth = 0.5, by = "n")
}
