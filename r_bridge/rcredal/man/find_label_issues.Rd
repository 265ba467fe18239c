\name{find_label_issues}
\alias{find_label_issues}
\alias{find_label_issues.formula}
\alias{find_label_issues.default}
\title{Find the Training Labels Most Likely to Be Wrong}
\description{
Scores each given label by how little a \code{\link{noise_aware}} judge believes it, without having seen
its row. Where labels are forgotten more often than added, this order puts right ones first, so prefer
\code{\link{audit_labels}}.
\code{\link{set.seed}} makes the result repeatable.
}
\usage{
find_label_issues(x, ...)

\method{find_label_issues}{formula}(formula, data = NULL, ..., proba = NULL, groups,
  subset, na.action = na.pass)

\method{find_label_issues}{default}(x, y, ..., proba = NULL, groups = NULL,
  subset = NULL, na.action = na.pass)
}
\arguments{
  \item{formula}{The class, or \code{cbind} of the labels, on the left.}
  \item{data}{A data frame with the variables of \code{formula}.}
  \item{x}{A data frame, matrix or sparse matrix of predictors.}
  \item{y}{The classes, or a table of 0 and 1 with a column for each label.}
  \item{\dots}{\code{estimator}, \code{cv}, \code{n_jobs} and \code{random_state}.}
  \item{proba, groups}{As in \code{\link{audit_labels}}.}
  \item{subset}{The rows to use.}
  \item{na.action}{What to do with missing predictors. By default the learner takes them as they are.}
}
\value{
A data frame, most suspect first: \code{row} (the position in the data as passed, whatever
\code{subset} is), \code{label} (only if there are several), \code{given}, \code{suggested} and
\code{score}.
}
\examples{
\dontshow{if (has_pycredal()) withAutoprint(\{}
flowers <- iris
flowers$Species[7] <- "virginica"
set.seed(1)
head(find_label_issues(Species ~ ., flowers), 3)
\dontshow{\})}
}
