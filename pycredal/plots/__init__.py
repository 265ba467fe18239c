"""Pictures of models and of experiments. Each function takes ``ax=`` and returns the axes."""

from pycredal.plots._copula import copula, copula_diagnostics
from pycredal.plots._ranks import critical_difference
from pycredal.plots._scores import boxplot, noise_curves
from pycredal.plots._tree import tree

__all__ = ["boxplot", "copula", "copula_diagnostics", "critical_difference", "noise_curves", "tree"]
