\name{summary.rcredal}
\alias{summary.rcredal}
\alias{summary.credal_forest}
\alias{summary.label_ranking}
\alias{print.credal_c45}
\title{Print and Summarise Fits}
\description{
\code{print} describes a fit; for a tree it gives one line for each branch. \code{summary} adds how
the fit does on its training rows, which flatters it; but a \code{\link{credal_forest}}, a
\code{\link{noise_aware}} fit and a \code{\link{bagged_label_ranking}} judge each row by the members that did not draw it. Classes are counted with their weights, and labels without.
}
\usage{
\method{print}{credal_c45}(x, max_depth = Inf, digits = getOption("digits"), ...)

\method{summary}{rcredal}(object, ...)

\method{summary}{label_ranking}(object, ...)
}
\arguments{
  \item{x, object}{A fit.}
  \item{max_depth}{Subtrees at this depth are shown as leaves, marked with three dots.}
  \item{digits}{Significant digits of the thresholds.}
  \item{\dots}{Must be empty.}
}
\value{
\code{summary} gives a printable list of the \code{fit} with its \code{confusion} table and
\code{accuracy}, or with the counts of its \code{labels} and its \code{metrics}.
}
\examples{
\dontshow{if (has_pycredal()) withAutoprint(\{}
tree <- credal_c45(Species ~ ., iris)
print(tree, max_depth = 2)
summary(tree)$confusion
\dontshow{\})}
}
