\name{plot.survlab_result}
\alias{plot.survlab_result}
\alias{print.survlab_result}
\alias{knit_print.survlab_result}
\title{Plot, print or knit a study or a fit}
\description{
\code{plot} draws the report's plots on the current device, with lines and text. \code{x$plots} has
each as SVG, and a study's folder has them as SVG and PDF files.

In R Markdown, a study or a fit that stands alone in a chunk becomes the document's own tables. A call
of \code{plot} that stands alone in a web page becomes an SVG image. For one inside a loop or a
function, set the chunk's \code{dev = "svg"}.
}
\usage{
\method{plot}{survlab_result}(x, which = 1, ...)
}
\arguments{
\item{x}{A study or a fit.}
\item{which}{Names or positions among \code{names(x$plots)}.}
\item{\dots}{Not used.}
}
\value{
\code{x}, invisibly.
}
\examples{
if (requireNamespace("survival")) {
  curves <- fit_method("kaplan-meier", survival::lung, Surv(time, status) ~ sex)
  plot(curves)
}
}
