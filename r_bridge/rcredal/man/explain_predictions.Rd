\name{explain_predictions}
\alias{explain_predictions}
\title{Why This Prediction?}
\description{
Names the predictors or words on which each prediction rests. This describes the model, and not what
causes what. Effects do not add up: of two predictors that each suffice, neither has one.
}
\usage{
explain_predictions(fit, newdata, top = 3)
}
\arguments{
  \item{fit}{A fit of any learner.}
  \item{newdata}{The rows to explain. That takes hundreds of times as long as predicting them.}
  \item{top}{The most predictors or words to name for one prediction.}
}
\value{
A data frame of the largest effects above 0: the \code{row} of \code{newdata}, its \code{prediction} (with
several labels, each predicted one), the \code{feature}, its \code{value} as text, and the \code{effect}. That
is how far the prediction's probability falls when the predictor is averaged over its values in
training. For a column of text, \code{value} is a word, and the effect is that of removing it.
}
\examples{
\dontshow{if (has_pycredal()) withAutoprint(\{}
explain_predictions(credal_c45(Species ~ ., iris), iris[c(1, 121), ])
\dontshow{\})}
}
