\name{fit_copula}
\alias{fit_copula}
\alias{pseudo_observations}
\alias{as_copula}
\alias{coef.copula_fit}
\alias{logLik.copula_fit}
\alias{simulate.copula_fit}
\title{Fit a Copula}
\description{
Fits a copula by the methods of \code{fitCopula} in the \pkg{copula} package. Unlike there, a negative
Clayton or Frank parameter is raised to 0 in more than two dimensions, where it gives no copula, and
the degrees of freedom stop at 1000.
}
\usage{
fit_copula(u, family = "gaussian", method = "mpl", df = NULL)

pseudo_observations(x)

as_copula(x, ...)

\method{coef}{copula_fit}(object, ...)

\method{logLik}{copula_fit}(object, ...)

\method{simulate}{copula_fit}(object, nsim = 1, seed = NULL, ...)
}
\arguments{
  \item{u}{A matrix or data frame of pseudo-observations, strictly between 0 and 1.}
  \item{family}{\code{"gaussian"}, \code{"t"}, \code{"clayton"}, \code{"frank"}, \code{"gumbel"} or
    \code{"independence"}.}
  \item{method}{\code{"mpl"} maximises the pseudo-likelihood. \code{"itau"} inverts each pair's
    Kendall's tau, and \code{"mean_tau"} their mean. \code{"itau.mpl"}, for the t copula, takes the
    correlations from tau and the degrees of freedom from the likelihood.}
  \item{df}{Fixed degrees of freedom for the t copula.}
  \item{x}{For \code{pseudo_observations}, a numeric matrix or data frame. For \code{as_copula}, a fit
    of \code{fit_copula} or \code{\link{copula_bayes}}.}
  \item{object}{A fit.}
  \item{nsim}{The number of rows to draw.}
  \item{seed}{A whole number, or \code{NULL} to follow \code{\link{set.seed}}.}
  \item{\dots}{Not used.}
}
\value{
\code{fit_copula} gives a fit that also works with \code{print}, \code{summary},
\code{\link[=plot.copula_fit]{plot}}, \code{AIC} and \code{BIC}. \code{coef} names and orders the
parameters as the \pkg{copula} package does. \code{as_copula} gives an object of that package, or for a
classifier a list with one for each class. \code{pseudo_observations} gives each column's average
ranks, divided by the number of rows plus one.
}
\examples{
u <- pseudo_observations(iris[51:100, 1:4])
fit <- fit_copula(u, "gumbel")
coef(fit)
AIC(fit, fit_copula(u, "gaussian"))
if (requireNamespace("copula", quietly = TRUE)) copula::lambda(as_copula(fit))
}
