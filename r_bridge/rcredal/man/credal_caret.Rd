\name{credal_caret}
\alias{credal_caret}
\alias{caution}
\alias{pruning_confidence}
\alias{rcredal-parsnip}
\title{Use rcredal in caret and tidymodels}
\description{
\code{credal_caret} gives a model for the \code{method} of \code{caret::train}. Loading rcredal also gives
\pkg{parsnip} the engine \code{"rcredal"}, for classification. \code{caution} and \code{pruning_confidence} are the
\pkg{dials} ranges of its options \code{s} and \code{confidence}.
}
\usage{
credal_caret(learner = "credal_c45", tune = NULL)

caution(range = c(0, 4), trans = NULL)

pruning_confidence(range = c(0.01, 0.5), trans = NULL)
}
\arguments{
  \item{learner}{The name of a learner in the table below.}
  \item{tune}{The options to tune, which are the columns of \code{tuneGrid}; by default the first in the
    table. Give fixed options to \code{train} itself.}
  \item{range, trans}{As in \code{dials::new_quant_param}.}
}
\section{caret}{
\tabular{ll}{
  \code{credal_c45} \tab \code{s}, \code{confidence}, \code{min_samples_leaf}, \code{max_depth} \cr
  \code{credal_forest} \tab \code{s}, \code{max_features}, \code{n_estimators}, \code{min_samples_leaf}, \code{max_depth} \cr
  \code{copula_bayes} \tab \code{copula}, \code{margins} \cr
  \code{copula_mixture} \tab \code{n_components} \cr
  \code{noise_aware} \tab \code{noise}
}
Call \code{train} with \code{x} and \code{y} to keep factors whole: its formula method makes dummy columns. For
parallel work use \code{parallel::makeCluster}, whose workers start their own Python.
}
\section{parsnip}{
\tabular{lll}{
  \code{decision_tree} \tab \code{tree_depth} \tab \code{max_depth} \cr
  \tab \code{min_n} \tab \code{min_samples_leaf} \cr
  \code{rand_forest} \tab \code{mtry} \tab \code{max_features} \cr
  \tab \code{trees} \tab \code{n_estimators} \cr
  \tab \code{min_n} \tab \code{min_samples_leaf}
}
The other options of \code{\link{credal_c45}} go to \code{set_engine}, where \code{s} and \code{confidence} can be
\code{tune()}. C4.5 prunes by \code{confidence}, so \code{cost_complexity} is refused. Case weights are used, and
rows with missing predictors are kept.
}
\value{A list that describes the model to caret; and parameter objects of dials.}
\examples{
\dontshow{if (has_pycredal()) withAutoprint(\{}
if (requireNamespace("parsnip", quietly = TRUE)) {
  spec <- parsnip::set_engine(parsnip::decision_tree("classification"), "rcredal", s = 2)
  predict(parsnip::fit(spec, Species ~ ., iris), iris[c(1, 71), ], type = "prob")
}
credal_caret("credal_forest", tune = c("s", "max_features"))$grid(iris[1:4], iris$Species, 2)
\dontshow{\})}
}
