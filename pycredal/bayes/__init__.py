"""Bayes classifiers whose classes each have kernel margins and a copula."""

from pycredal.bayes._classifier import CopulaBayesClassifier
from pycredal.bayes._mixture._classifier import CopulaMixtureClassifier

__all__ = ["CopulaBayesClassifier", "CopulaMixtureClassifier"]
