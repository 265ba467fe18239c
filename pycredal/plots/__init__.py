"""Pictures of models and of experiments. Each function takes ``ax=`` and returns the axes."""

from pycredal.plots._ranks import critical_difference
from pycredal.plots._scores import boxplot, noise_curves

__all__ = ["boxplot", "critical_difference", "noise_curves"]
