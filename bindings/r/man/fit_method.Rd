\name{fit_method}
\alias{fit_method}
\alias{fit_itr}
\alias{fit_ushape}
\alias{fit_cure}
\title{Fit a standard method, a treatment rule, a U shape or a cure model}
\description{
\code{fit_method} fits any standard method of a study to your own data, with the same numbers.
\code{fit_itr} learns whom to treat, \code{fit_ushape} finds a biomarker's value of lowest risk, and
\code{fit_cure} fits a mixture cure model to doubly censored data.
}
\usage{
fit_method(method, data, time = NULL, event = NULL, covariates = NULL, ...,
           strata = NULL, formula = NULL)

fit_itr(data, time = NULL, event = NULL, treatment, covariates = NULL, ...,
        confounders = NULL, formula = NULL)

fit_ushape(data, time = NULL, event = NULL, biomarker, covariates = NULL, ...,
           left = NULL, right = NULL, formula = NULL)

fit_cure(data, origin, event, covariates = NULL, ...,
         incidence = NULL, latency = NULL, patterns = NULL)
}
\arguments{
\item{method}{A standard method, such as \code{"cox"} or \code{"kaplan-meier"}. They are those of
  the family \code{trial} in \link{survlab_methods}.}
\item{data}{A data frame, or the path of a table.}
\item{formula}{A formula such as \code{Surv(time, status) ~ age + strata(site)}, in place of
  \code{time}, \code{event} and \code{covariates}. Without its name it may come just before or
  after \code{data}.}
\item{time}{A column's name, or a formula such as \code{~ end - start}.}
\item{event, treatment}{The name of a column of 0 and 1, or a name with the value that means yes,
  as in \code{"status=dead"} or \code{c(status = "dead")}. A \code{treatment} with three to eight
  values gives a rule among them all. For \code{fit_cure}, \code{event} is like \code{origin}.}
\item{covariates}{Names, or a formula such as \code{~ ns(age, 3) + factor(grade)}.}
\item{strata}{Names, or a formula such as \code{~ site + sex}.}
\item{biomarker}{A column's name.}
\item{origin}{The names of the two ends of an interval, or of one exact time.}
\item{confounders}{Further covariates that are adjusted for, but are no part of the rule.}
\item{left, right}{Covariates of the falling and of the rising arm.}
\item{incidence, latency}{The covariates of each part, if they differ.}
\item{patterns}{Covariate values at which to give cure fractions and curves.}
\item{\dots}{\code{where}, \code{weights}, \code{horizon}, \code{resamples}, \code{out} and the
  others in \link{survlab_options}. As in \code{coxph}, \code{subset}, \code{weights},
  \code{cluster} and \code{id} may be code in the columns, or have a value for each row.}
}
\section{Formulas}{
A formula gives the columns that it gives \code{survival::coxph}. It may have \code{*}, \code{:},
\code{/}, \code{^}, \code{-}, \code{.}, \code{strata()}, \code{cluster()} and any function of the
columns, such as \code{I}, \code{ns}, \code{poly}, \code{cut} or \code{relevel}. An ordered factor
has R's polynomial contrasts. \code{offset}, \code{tt}, \code{frailty}, penalised terms and
\code{- 1} are refused.

The left side may be \code{Surv(time, status)}, \code{Surv(start, stop, status)} or an
interval-censored \code{Surv}, if the method takes that kind of outcome. A status that is a factor
has censoring as its first level and the event of interest as its second; any others compete. For
curves and tests the right side is the arm, whose second value is the treated one, or \code{1}.

Covariates that are given as text are arithmetic, so \code{"age*nodes"} is one product.
A labelled column of haven is categorical if all of its values have labels.
}
\value{
A fit, which prints, knits, \link[=plot.survlab_result]{plots} and answers
\link[=predict.survlab_fit]{R's usual generics}. \code{$estimates} is a data frame, and
\code{$details} has all that was found. A fit keeps its data.
}
\examples{
if (requireNamespace("survival")) {
  gbsg <- survival::gbsg
  print(fit_method("cox", gbsg, Surv(rfstime, status) ~ hormon + ns(age, 3) + strata(grade)))
  rule <- fit_itr(gbsg, Surv(rfstime, status) ~ age + nodes, treatment = "hormon",
                  resamples = 20, threads = 2)
  predict(rule, data.frame(age = 50, nodes = 3))
}
}
