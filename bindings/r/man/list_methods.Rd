\name{list_methods}
\alias{list_methods}
\alias{print.survlab_listing}
\title{List the families of designs, their methods, and the keys of each}
\description{
Gives as a data frame what \link{survlab_designs} and \link{survlab_methods} describe.
}
\usage{
list_methods(name = NULL)
}
\arguments{
\item{name}{A family such as \code{"trial"}, a method such as \code{"cox"}, or \code{"study"} for
  the keys that stand beside \code{design}.}
}
\value{
A data frame with the columns \code{family}, \code{method} and \code{help}. Without a \code{name} it
has a row for each family and each of its methods. With one it has a row for each \code{key}, with
what that \code{takes} and its \code{default}.
}
\examples{
subset(list_methods(), family == "trial")
list_methods("cox")
}
