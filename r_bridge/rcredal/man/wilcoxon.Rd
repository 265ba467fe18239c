\name{wilcoxon}
\alias{wilcoxon}
\alias{friedman}
\title{Compare Learners Across Data Sets}
\description{
Wilcoxon's signed-rank test for two learners, with a p-value that is exact with ties too, and
Friedman's test for several. Scores that only rounding separates count as equal.
}
\usage{
wilcoxon(a, b, alternative = c("two.sided", "greater", "less"), method = "auto",
  zero_method = "wilcox", correction = TRUE)

friedman(table, higher_is_better)
}
\arguments{
  \item{a, b}{Paired scores, without \code{NA}.}
  \item{alternative}{\code{"greater"} is the hypothesis that \code{a} tends to exceed \code{b}.}
  \item{method}{\code{"exact"}, \code{"normal"}, or \code{"auto"}: exact up to 200 non-zero
    differences.}
  \item{zero_method}{Zero differences are dropped before ranking (\code{"wilcox"}) or after it
    (\code{"pratt"}), or are shared between the sides (\code{"zsplit"}).}
  \item{correction}{Whether the normal approximation has a continuity correction.}
  \item{table}{Scores, with a row for each data set and a column for each learner.}
  \item{higher_is_better}{Whether the highest score gets rank 1.}
}
\value{
An object of class \code{"htest"}. That of \code{wilcoxon} also counts the \code{wins}, \code{ties}
and \code{losses} of \code{a}. That of \code{friedman} has Iman and Davenport's F as its statistic,
the mean ranks as its \code{estimate}, and Nemenyi's \code{critical_difference} at 0.05.
}
\examples{
\dontshow{if (has_pycredal()) withAutoprint(\{}
a <- c(91, 85, 78, 88, 95, 70, 66)
b <- c(89, 83, 79, 82, 90, 61, 66)
wilcoxon(a, b)
friedman(cbind(a, b, c = 80), higher_is_better = TRUE)
\dontshow{\})}
}
