\name{plot.survlab_result}
\alias{plot.survlab_result}
\alias{print.survlab_result}
\title{Plot a study or a fit}
\description{
Draws plots of the report on the current device, at 300 dots an inch.
\code{x$plots} has each as SVG, and a study's folder has them as files.
}
\usage{
\method{plot}{survlab_result}(x, which = 1, ...)
}
\arguments{
\item{x}{A study or a fit.}
\item{which}{Names or positions among \code{names(x$plots)}, such as
  \code{"rule-pcd"}.}
\item{\dots}{Not used.}
}
\value{
\code{x}, invisibly.
}
