\name{fit_itr}
\alias{fit_itr}
\alias{fit_method}
\alias{fit_ushape}
\alias{fit_cure}
\alias{predict.survlab_fit}
\alias{coef.survlab_fit}
\alias{confint.survlab_fit}
\alias{summary.survlab_fit}
\title{Fit a standard method, a treatment rule, a U shape or a cure model}
\description{
These are \command{survlab fit} on a data frame. \code{fit_method} fits any
standard method of a study, with the same numbers. \code{fit_itr} learns whom to
treat, \code{fit_ushape} finds a biomarker's value of lowest risk, and
\code{fit_cure} fits a mixture cure model to doubly censored data.
}
\usage{
fit_method(method, data, time = NULL, event = NULL, covariates = NULL, ...,
           strata = NULL)

fit_itr(data, time, event, treatment, covariates = NULL, ...,
        confounders = NULL)

fit_ushape(data, time, event, biomarker, covariates = NULL, ...,
           left = NULL, right = NULL)

fit_cure(data, origin, event, covariates = NULL, ...,
         incidence = NULL, latency = NULL, patterns = NULL)

\method{predict}{survlab_fit}(object, newdata = NULL, ...)

\method{confint}{survlab_fit}(object, parm, level = 0.95, ...)
}
\arguments{
\item{method}{A standard method, such as \code{"cox"}, \code{"aft"},
  \code{"kaplan-meier"} or \code{"log-rank"}. \command{survlab fit --help} lists them.}
\item{strata}{Names, or a formula such as \code{~ site + sex}.}
\item{data, newdata}{A data frame, or the path of a table.}
\item{time}{A column's name, or a formula such as \code{~ end - start}.}
\item{event, treatment}{The name of a column of 0 and 1, or a name with the value
  that means yes, as in \code{"status=dead"} or \code{c(status = "dead")}. A
  \code{treatment} with three to eight values gives a rule among them all. For
  \code{fit_cure}, \code{event} is like \code{origin}.}
\item{biomarker}{A column's name.}
\item{origin}{The names of the two ends of an interval, or of one exact time.}
\item{covariates}{Names, or a formula such as \code{~ ns(age, 3) + factor(grade)}.}
\item{confounders}{Further covariates that are adjusted for, but are no part of the rule.}
\item{left, right}{Covariates of the falling and of the rising arm.}
\item{incidence, latency}{The covariates of each part, if they differ.}
\item{patterns}{Covariate values at which to give cure fractions and curves.}
\item{\dots}{Any flag of the command, with \code{_} for \code{-}: \code{where},
  \code{method}, \code{horizon}, \code{resamples}, \code{seed}, \code{out} and so
  on. \command{survlab fit itr --help} lists them.}
\item{object}{A fit.}
\item{parm}{The coefficients wanted; by default, all.}
\item{level}{Only 0.95.}
}
\details{
A factor's first level is its reference. A formula may have interactions,
\code{ns} and \code{poly}. A labelled column of haven is categorical
if all of its values have labels, and a value may be named by its code or its label.
}
\value{
A fit, which prints and \link[=plot.survlab_result]{plots}. \code{$estimates} is a
data frame, and \code{$details} is the command's JSON. \code{coef} and
\code{confint} give the coefficients as they are printed.

\code{predict} gives a data frame: a rule's advice for each row, or a cure model's
cure fraction, for which it fits the model again. A U shape has no predictions.
}
\examples{
\dontrun{
fit_method("cox", survival::gbsg, "rfstime", "status", ~ hormon + ns(age, 3))
rule <- fit_itr(survival::gbsg, time = "rfstime", event = "status",
                treatment = "hormon", covariates = ~ age + nodes)
predict(rule, data.frame(age = 50, nodes = 3))
}
}
