\name{survlab-package}
\alias{survlab}
\alias{survlab-package}
\title{Monte Carlo studies of survival methods}
\description{
survlab draws samples from a design, fits each method to every sample, and sets the estimates
beside the truth. A method is built in, or a function of your own. The built-in methods also fit
your own data. \code{vignette("survlab")} goes through a study from its design to its report.
}
\section{Functions}{
\tabular{ll}{
\code{\link{check_study}}, \code{\link{draw_sample}} \tab Look at a design before it is run. \cr
\code{\link{run_study}} \tab Run a study, or go on with it. \cr
\code{\link{replay}} \tab Debug a replication that failed. \cr
\code{\link{summarise_results}} \tab Make the same tables from anyone's results. \cr
\code{\link{fit_method}}, \code{\link{fit_itr}} \tab Fit your own data. \cr
\code{\link{list_methods}} \tab List the families, the methods and their keys.
}
\link{survlab_designs} describes every key of a design and the language of its formulas,
\link{survlab_methods} every built-in method, \link{survlab_measures} every performance measure,
and \link{survlab_options} every further argument.
}
\section{A study}{
A study is a list. Its \code{design} names a \code{family}, which chooses the other keys.
\code{"trial"} has two randomised arms, and \code{"custom"} takes any design variable by variable.
A formula in a design is text or one-sided, as in \code{~ log(hr) * treatment}, and is arithmetic
that survlab works out for each subject. It does not see the variables of your session: give those as
\code{parameters}. Only \code{terms} and \code{strata} take a model formula, such as
\code{~ treatment * age}.

Several values for a key or a parameter make an axis of the grid, and the scenarios are every
combination. A key that takes a vector varies through a list of vectors. \code{scenarios} may
instead be a list of lists, or a data frame, in which each changes the keys that it names. A
\code{cohort} may be a data frame, whose rows are resampled for the covariates.
}
\section{Your own method}{
A function gets the sample as a data frame. In a trial its columns are \code{time},
\code{event}, \code{treatment} and the covariates. It also gets each of these for which it has a
parameter: \code{newdata}, the rows to predict on; \code{seed}, with which R's generator is already
seeded; and the study's \code{horizon} and \code{alternative}.

It returns named estimates, or a list or a data frame with some of \code{estimate}, \code{name},
\code{se}, \code{lower}, \code{upper}, \code{p_value} and \code{predictions}. The columns of
\code{broom::tidy} do too. An \code{se} gives a Wald interval and test. An estimate has a true
value, and so a bias and a coverage, if its name is one that \code{check_study} shows, such as
\code{"log_hr:treatment"} or \code{"rmst_difference"}, or one in the design's \code{truth}. A test of
the treatment is called \code{"no_effect"}.

An error is a result: it is stored with its message, and counted.
}
\examples{
design <- list(
  family = "trial", n = c(100, 200), parameters = list(hr = c(1, 0.7)),
  baseline = ~ exponential(0.1), effect = ~ log(hr) * treatment, censoring = 0.3
)
rates <- function(data) {
  events <- tapply(data$event, data$treatment, sum)
  rate <- events / tapply(data$time, data$treatment, sum)
  estimate <- log(rate[[2]] / rate[[1]])
  list(estimate = c("log_hr:treatment" = estimate), se = sqrt(sum(1 / events)))
}
study <- run_study(list(design = design), list("cox", "aft", rates = rates),
                   reps = 50, out = tempfile(), threads = 2)
study
plot(study, "log-hr-treatment-power")
}
