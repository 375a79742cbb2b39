\name{predict.survlab_fit}
\alias{predict.survlab_fit}
\alias{coef.survlab_fit}
\alias{vcov.survlab_fit}
\alias{nobs.survlab_fit}
\alias{confint.survlab_fit}
\alias{update.survlab_fit}
\alias{summary.survlab_fit}
\alias{tidy.survlab_fit}
\alias{glance.survlab_fit}
\alias{tidy}
\alias{glance}
\title{Predictions, intervals and tidy tables from a fit}
\description{
A fit answers these generics, and \code{coef}, \code{vcov}, \code{nobs} and \code{glance}.
\code{nobs} counts the rows that were used, and \code{vcov} needs a standard regression. \code{tidy}
and \code{glance} are broom's generics, and need no other package to be attached.
}
\usage{
\method{predict}{survlab_fit}(object, newdata = NULL, type = NULL, times = NULL, ...)

\method{confint}{survlab_fit}(object, parm, level = 0.95, ...)

\method{update}{survlab_fit}(object, formula, ..., evaluate = TRUE)

\method{tidy}{survlab_fit}(x, conf.int = FALSE, conf.level = 0.95,
     exponentiate = FALSE, ...)
}
\arguments{
\item{object, x}{A fit from \code{\link{fit_method}} or its relatives.}
\item{newdata}{A data frame or the path of a table; by default the fitted data.}
\item{type}{For a regression: \code{"lp"}, the linear predictor; \code{"risk"}, its exponential; or
  \code{"survival"}. For a rule or a cure model, the name of one column of the predictions.}
\item{times}{The times at which to give survival.}
\item{\dots}{For \code{predict}, \code{where} and a rule's \code{id}. For \code{update}, the
  arguments to change.}
\item{parm}{The coefficients wanted; by default, all.}
\item{level, conf.level}{The confidence level. A bootstrap's percentile interval is known only at
  0.95.}
\item{formula}{Changes to the formula, as in \code{. ~ . + age}.}
\item{evaluate}{Whether to fit the new call, or only to give it.}
\item{conf.int}{Whether to add the intervals.}
\item{exponentiate}{Whether to give ratios in place of their logarithms.}
}
\value{
Without a \code{type}, \code{predict} gives a data frame: a regression's linear predictor and risk,
a rule's advice, or a cure model's cure fractions. With one it gives a vector, and for survival a
matrix with a column for each time. A row that lacks a covariate gets \code{NA}.

The linear predictor is not centred, as with \code{reference = "zero"} for \code{coxph}, and a larger
one always means an earlier event. A regression or a cure model is fitted again for each prediction.
}
\examples{
if (requireNamespace("survival")) {
  fit <- fit_method("cox", survival::lung, Surv(time, status) ~ sex + age)
  print(tidy(fit, conf.int = TRUE, exponentiate = TRUE))
  print(confint(update(fit, . ~ . - age), level = 0.9))
  predict(fit, data.frame(sex = 1:2, age = 60), type = "survival", times = c(180, 365))
}
}
