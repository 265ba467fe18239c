"""Gumbel's family."""

from typing import Any

import numpy as np

from pycredal._core.copula import Floats
from pycredal._fields import INTEGER, REAL
from pycredal.copulas._archimedean import Archimedean
from pycredal.copulas._family import register


@register({"theta": REAL, "dim": INTEGER})
class Gumbel(Archimedean):
    """Gumbel's copula, whose variables are most dependent when they are large.

    The generator is ``exp(-t^(1/θ))``.

    Parameters
    ----------
    theta : float
        At least 1, which is independence.
    dim : int, default=2
        The number of variables.

    Examples
    --------
    >>> Gumbel(2, dim=4).sample(100, random_state=0).shape
    (100, 4)
    """

    _name = "gumbel"
    _independent_theta = _min_bivariate_theta = 1.0

    @property
    def tau(self) -> float:
        """Kendall's tau of any two variables, 1 - 1/θ."""
        return (self.theta - 1) / self.theta

    @staticmethod
    def _theta_of(tau: Any) -> Any:
        return 1 / (1 - tau)

    def _psi(self, log_t: Floats) -> Floats:
        return np.exp(-np.exp(log_t / self.theta))

    def _log_inverse(self, u: Floats) -> Floats:
        return self.theta * np.log(-np.log(u))

    def _sample_log_frailty(self, n: int, rng: np.random.Generator) -> Floats:
        """Draw a positive stable variable of index 1/θ (Kanter 1975)."""
        angle, waiting = np.pi * (1 - rng.random(n)), rng.standard_exponential(n)
        return (
            np.log(np.sin(angle / self.theta))
            + (self.theta - 1) * np.log(np.sin(self.tau * angle) / waiting)
            - self.theta * np.log(np.sin(angle))
        )
