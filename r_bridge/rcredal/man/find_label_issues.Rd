\name{find_label_issues}
\alias{find_label_issues}
\alias{find_label_issues.formula}
\alias{find_label_issues.default}
\title{Find the Training Labels Most Likely to Be Wrong}
\description{
Scores each given label by the probability that it is wrong, according to the members of a
\code{\link{credal_forest}} or a \code{\link{bagged_label_ranking}} that did not learn from its row.
\code{\link{set.seed}} makes the result repeatable.
}
\usage{
find_label_issues(x, ...)

\method{find_label_issues}{formula}(formula, data = NULL, ..., subset, na.action = na.pass)

\method{find_label_issues}{default}(x, y, ..., subset = NULL, na.action = na.pass)
}
\arguments{
  \item{formula}{The class, or \code{cbind} of the labels, on the left.}
  \item{data}{A data frame with the variables of \code{formula}.}
  \item{x}{A data frame, matrix or sparse matrix of predictors.}
  \item{y}{The classes, or a table of 0 and 1 with a column for each label.}
  \item{\dots}{\code{n_jobs}, the number of threads.}
  \item{subset}{The rows to use.}
  \item{na.action}{What to do with missing predictors. By default the learner takes them as they are.}
}
\value{
A data frame, most suspect first: \code{row} (the position in the data as passed, whatever
\code{subset} is), \code{label} (only if there are several), \code{given}, \code{suggested} and
\code{score}.
}
\examples{
flowers <- iris
flowers$Species[7] <- "virginica"
set.seed(1)
head(find_label_issues(Species ~ ., flowers), 3)
}
