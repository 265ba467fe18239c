"""Bayes classifiers whose classes each have kernel margins and a copula."""

from pycredal.bayes._classifier import CopulaBayesClassifier

__all__ = ["CopulaBayesClassifier"]
