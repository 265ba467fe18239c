\name{rcredal-package}
\alias{rcredal-package}
\alias{rcredal}
\docType{package}
\title{Credal Trees, Label Ranking and Copula Bayes Classifiers}
\description{
Classifiers for noisy or scarce data. For one class column there are \code{\link{credal_c45}},
\code{\link{credal_forest}} and \code{\link{copula_bayes}}; for several labels a row,
\code{\link{label_ranking}} and \code{\link{bagged_label_ranking}}. See also
\code{\link{find_label_issues}}, \code{\link{fit_copula}}, the \link{metrics} and
\code{\link{wilcoxon}}.
}
\section{Python}{
The Python package pycredal does the computing. Install it with \samp{pip install .} in its source
folder, and name that Python in the environment variable \env{RETICULATE_PYTHON} or with
\code{reticulate::\link[reticulate]{use_python}} before the first fit. Python's errors and warnings
arrive as ordinary R conditions; where they give the position of a row, it counts from 0.
}
\section{Data}{
Factors, characters and logicals are categorical. So are ordered factors: a split has a branch for
each level. Numbers, dates, times and durations are numeric, and must keep their class in new data.
\code{NA} is a missing value in all of them. A sparse matrix of the \pkg{Matrix} package stays
sparse. Rows with a missing response are left out, with a warning.
}
\section{Saving}{
A fit is plain R data, so \code{\link{saveRDS}} and \code{\link{readRDS}} work across R processes.
The model is in the field \code{model}: a \code{version}, and the \code{bytes} of a pycredal model
file. Like a fit of \code{\link{lm}}, it also holds its training rows, as \code{x} and \code{y}.
}
\keyword{package}
