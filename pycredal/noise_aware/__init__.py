"""Classifiers that learn how their training labels are wrong."""

from pycredal.noise_aware._classifier import NoiseAwareClassifier
from pycredal.noise_aware._multilabel import NoiseAwareMultiLabelClassifier

__all__ = ["NoiseAwareClassifier", "NoiseAwareMultiLabelClassifier"]
