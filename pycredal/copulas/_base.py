"""What all copulas share, and the independence copula."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pycredal._core.copula import Floats
from pycredal._input import check_integer
from pycredal.copulas._arguments import as_floats, as_generator, check_probabilities, run


class Copula(ABC):
    """A distribution on the unit cube whose margins are uniform."""

    if TYPE_CHECKING:

        @property
        def dim(self) -> int: ...

        @property
        def tau(self) -> Any: ...

    def logpdf(self, u: ArrayLike) -> Any:
        """Return the logarithm of the density, which is ``-inf`` where the density is 0.

        Parameters
        ----------
        u : array-like of shape (..., dim)
            Points of the unit cube. A coordinate of exactly 0 or 1 stands for the nearest
            floating-point number inside.

        Returns
        -------
        ndarray of shape (...), or a float for a single point
        """
        return self._at_points(self._logpdf, u)

    def pdf(self, u: ArrayLike) -> Any:
        """Return the density at points of shape (..., dim). Prefer `logpdf` in many dimensions."""
        with np.errstate(over="ignore"):
            return np.exp(self.logpdf(u))

    def cdf(self, u: ArrayLike) -> Any:
        """Return the distribution function at points of shape (..., dim)."""
        return self._at_points(self._bounded_cdf, u)

    def sample(self, n: int, random_state: Any = None) -> Floats:
        """Draw `n` points, all strictly inside the unit cube.

        Parameters
        ----------
        n : int
        random_state : int, Generator, RandomState or None

        Returns
        -------
        ndarray of shape (n, dim)
        """
        n, rng = check_integer("n", n), as_generator(random_state)

        def draw() -> Floats:
            with np.errstate(divide="ignore", over="ignore"):
                return np.clip(self._sample(n, rng), np.finfo(float).tiny, 1 - 2**-53)

        return run(draw, seconds=1e-6 * n * self.dim)

    def _at_points(self, function: Callable[[Floats], Floats], u: ArrayLike) -> Any:
        points = as_floats("u", u)
        if points.ndim == 0 or points.shape[-1] != self.dim:
            raise ValueError(
                f"u must have {self.dim} columns, one for each of the copula's dimensions; "
                f"got shape {points.shape}."
            )
        rows = check_probabilities(points).reshape(-1, self.dim)
        return function(rows).reshape(points.shape[:-1])[()]

    def _bounded_cdf(self, u: Floats) -> Floats:
        """Hold the CDF within Fréchet's bounds, which meet on the faces of the cube."""
        upper = u.min(axis=1)
        out = upper.copy()
        inner = (upper > 0) & (np.count_nonzero(u < 1, axis=1) > 1)
        if inner.any():
            lower = np.maximum(1 - (1 - u[inner]).sum(axis=1), 0)
            with np.errstate(divide="ignore", over="ignore"):
                out[inner] = np.clip(self._cdf(u[inner]), lower, upper[inner])
        return out

    @abstractmethod
    def _logpdf(self, u: Floats) -> Floats:
        """Return the log-density of checked rows, which hold no NaN."""

    def _logpdf_of_known(self, u: Floats) -> Floats:
        """Return the log-density of each row's known coordinates, those that are not NaN."""
        return self._logpdf(u)

    @abstractmethod
    def _cdf(self, u: Floats) -> Floats:
        """Return the CDF of rows that have no 0, and at least two coordinates below 1."""

    @abstractmethod
    def _sample(self, n: int, rng: np.random.Generator) -> Floats: ...


@dataclass(frozen=True)
class Independence(Copula):
    """The copula of independent variables, whose density is 1.

    Parameters
    ----------
    dim : int
        The number of variables.

    Examples
    --------
    >>> print(Independence(2).cdf([0.5, 0.4]))
    0.2
    """

    dim: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "dim", check_integer("dim", self.dim, at_least=1))

    @property
    def tau(self) -> float:
        """Kendall's tau of any two variables."""
        return 0.0

    def _logpdf(self, u: Floats) -> Floats:
        return np.zeros(len(u))

    def _cdf(self, u: Floats) -> Floats:
        return u.prod(axis=1)

    def _sample(self, n: int, rng: np.random.Generator) -> Floats:
        return rng.random((n, self.dim))
