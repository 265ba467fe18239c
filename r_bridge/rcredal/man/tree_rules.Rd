\name{tree_rules}
\alias{tree_rules}
\alias{tree_nodes}
\alias{as.party.credal_c45}
\alias{predict.credal_party}
\title{A Tree's Rules and Nodes}
\description{
A tree as data frames, or as an object of the \pkg{partykit} package.
}
\usage{
tree_rules(fit, digits = 15)

tree_nodes(fit, digits = 15)

\method{as.party}{credal_c45}(obj, ...)

\method{predict}{credal_party}(object, newdata = NULL,
  type = c("response", "prob", "node"), ...)
}
\arguments{
  \item{fit, obj}{A result of \code{\link{credal_c45}}.}
  \item{digits}{Significant digits of the thresholds in the conditions.}
  \item{object, newdata, type}{A result of \code{as.party}, the rows to predict, and what to return.}
  \item{\dots}{Must be empty.}
}
\value{
\code{tree_rules} has a row for each leaf: its \code{node}, its \code{rule}, the \code{prediction}, the \code{weight} of its
training rows and of the \code{errors} among them, and the \code{lower} and \code{upper} probability of the prediction.

\code{tree_nodes} has a row for each node, parents first: \code{node}, \code{parent}, the \code{condition} that leads to
it, the \code{feature} and \code{threshold} of its own split, \code{depth}, \code{is_leaf}, \code{prediction} and \code{weight}.
For each class \code{C}, \code{count_C}, \code{lower_C} and \code{upper_C} follow.

\code{as.party} gives a \code{"constparty"} with the same node numbers. It predicts as the tree does, but for one
case: where the tree shares a row with a missing value among the branches, the party sends it down the
heaviest. It shows dates and times as numbers, and prints \code{NA} at a leaf without rows, which predicts
as its parent does.
}
\examples{
\dontshow{if (has_pycredal()) withAutoprint(\{}
tree <- credal_c45(Species ~ ., iris)
tree_rules(tree)
if (requireNamespace("partykit", quietly = TRUE)) plot(partykit::as.party(tree))
\dontshow{\})}
}
