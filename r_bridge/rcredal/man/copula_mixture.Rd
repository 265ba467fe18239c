\name{copula_mixture}
\alias{copula_mixture}
\alias{copula_mixture.formula}
\alias{copula_mixture.default}
\alias{simulate.copula_mixture}
\title{Copula Mixture Classifier}
\description{
A Bayes classifier in which each class is a mixture of copulas. It blends coarse and fine mixtures by
inner folds, so there is nothing to tune. It takes numbers, dates and factors; an ordered factor counts
as its positions. Missing predictors are integrated out.
}
\usage{
copula_mixture(x, ...)

\method{copula_mixture}{formula}(formula, data = NULL, ..., weights, subset,
  na.action = na.pass)

\method{copula_mixture}{default}(x, y, ..., weights = NULL, subset = NULL,
  na.action = na.pass)
}
\arguments{
  \item{formula}{The class on the left, and predictors joined by \code{+} on the right.}
  \item{data}{A data frame with the variables of \code{formula}.}
  \item{x}{A data frame or matrix of predictors.}
  \item{y}{The classes.}
  \item{\dots}{\code{n_components}, the most that a class is cut into; \code{priors},
    \code{categorical_features} and \code{n_jobs}, as in \code{\link{copula_bayes}}; and \code{random_state},
    which by default follows \code{\link{set.seed}}.}
  \item{weights}{Row weights. They are counts: a weight of 2 is the row written twice.}
  \item{subset}{The rows to use.}
  \item{na.action}{What to do with missing predictors. By default the learner takes them as they are.}
}
\value{
A fit with methods for \code{\link[=predict.rcredal]{predict}}, \code{print}, \code{summary}, \code{plot} and
\code{\link[=simulate.copula_bayes]{simulate}}.
}
\examples{
\dontshow{if (has_pycredal()) withAutoprint(\{}
set.seed(1)
fit <- copula_mixture(Species ~ ., iris)
predict(fit, iris[c(1, 71), ], type = "prob")
simulate(fit, 3)
\dontshow{\})}
}
