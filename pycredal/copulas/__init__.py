"""Copula families, their estimators, and kernel margins."""

from pycredal.copulas._base import Independence
from pycredal.copulas._clayton import Clayton
from pycredal.copulas._elliptical import Gaussian, StudentT
from pycredal.copulas._fit import fit
from pycredal.copulas._frank import Frank
from pycredal.copulas._gumbel import Gumbel
from pycredal.copulas._margins import KernelMargin
from pycredal.copulas._ranks import kendall_tau, pseudo_observations

__all__ = [
    "Clayton",
    "Frank",
    "Gaussian",
    "Gumbel",
    "Independence",
    "KernelMargin",
    "StudentT",
    "fit",
    "kendall_tau",
    "pseudo_observations",
]
