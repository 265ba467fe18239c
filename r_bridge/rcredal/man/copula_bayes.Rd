\name{copula_bayes}
\alias{copula_bayes}
\alias{copula_bayes.formula}
\alias{copula_bayes.default}
\alias{coef.copula_bayes}
\alias{simulate.copula_bayes}
\title{Copula Bayes Classifier}
\description{
A Bayes classifier. Each class has a density estimate for each numeric predictor, a copula that joins
them, and the frequencies of each factor. An ordered factor counts as its positions. Missing predictors
are integrated out, except by a vine, which refuses them.
}
\usage{
copula_bayes(x, ...)

\method{copula_bayes}{formula}(formula, data = NULL, copula = "gaussian", ...,
  weights, subset, na.action = na.pass)

\method{copula_bayes}{default}(x, y, copula = "gaussian", ...,
  weights = NULL, subset = NULL, na.action = na.pass)

\method{coef}{copula_bayes}(object, ...)

\method{simulate}{copula_bayes}(object, nsim = 1, seed = NULL, ...)
}
\arguments{
  \item{formula}{The class on the left, and predictors joined by \code{+} on the right.}
  \item{data}{A data frame with the variables of \code{formula}.}
  \item{x}{A data frame or matrix of predictors.}
  \item{y}{The classes: a factor, or a vector that \code{as.factor} makes one of.}
  \item{copula}{\code{"gaussian"}, \code{"t"}, \code{"clayton"}, \code{"frank"}, \code{"gumbel"},
    \code{"independence"} (naive Bayes), or \code{"auto"} to choose among these for each class by BIC.
    Also \code{"joe"}, \code{"nested-clayton"}, \code{"nested-gumbel"} and \code{"vine"}.}
  \item{\dots}{Options of the fit, by name; see below.}
  \item{weights}{How often each row counts. Weights whose mean is below 1 are scaled to a mean of 1.}
  \item{subset}{The rows to use.}
  \item{na.action}{What to do with missing predictors. By default the learner takes them as they are.}
  \item{object}{A fit.}
  \item{nsim}{The number of rows to draw.}
  \item{seed}{A whole number, or \code{NULL} to follow \code{\link{set.seed}}.}
}
\section{Options}{
\describe{
  \item{\code{margins = "kde"}}{Kernel estimates, or \code{"normal"}.}
  \item{\code{convention = "robust"}}{Or \code{"paper"}, for the estimators of Slechan and Górecki.}
  \item{\code{shrinkage = "auto"}}{How far correlations are pulled towards 0, from 0 to 1. By default
    it is chosen by cross-validation.}
  \item{\code{priors}}{Class probabilities, named or in the order of the levels. By default the
    class frequencies. The prior of a level without rows is shared among the others, in proportion.}
  \item{\code{categorical_features}}{Numeric columns to treat as categorical, by name or position.}
  \item{\code{n_jobs}}{The number of threads.}
}
}
\value{
A fit with methods for \code{\link[=predict.copula_bayes]{predict}},
\code{\link[=summary.rcredal]{print, summary}}, \code{\link[=plot.copula_bayes]{plot}} and
\code{\link{as_copula}}. \code{coef} lists each class's copula parameters. \code{simulate} gives a
data frame of new rows, with their class last.
}
\references{
Slechan and Górecki (2015), On the accuracy of copula-based Bayesian classifiers.
}
\encoding{UTF-8}
\examples{
\dontshow{if (has_pycredal()) withAutoprint(\{}
fit <- copula_bayes(Species ~ ., iris)
fit
predict(fit, iris[c(1, 71), ], type = "prob")
simulate(fit, 3, seed = 1)
\dontshow{\})}
}
