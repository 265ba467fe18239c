"""What all copulas share, and the independence copula."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from pycredal._core.copula import Floats
from pycredal._fields import INTEGER
from pycredal._input import check_integer
from pycredal._parallel import interruptible
from pycredal._seeds import as_generator
from pycredal.copulas._arguments import as_floats, check_probabilities
from pycredal.copulas._correlation import MIN_PAIRS
from pycredal.copulas._family import ClassSample, Estimate, FitOptions, Parameter, register


class Copula(ABC):
    """A distribution on the unit cube whose margins are uniform."""

    _name: ClassVar[str]
    _methods: ClassVar[tuple[str, ...]] = ("mpl",)  # those that `_fit` knows
    _fit_keywords: ClassVar[tuple[str, ...]] = ()  # the fields of FitOptions that it heeds besides
    _uses_shrinkage: ClassVar[bool] = False  # whether a classifier must choose one for it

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

        return interruptible(draw, steps=n * self.dim**2)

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

    def _unavailable(self, what: str) -> NotImplementedError:
        return NotImplementedError(f"A {type(self).__name__} copula does not offer {what}.")

    # What a family defines. It may leave out whatever is not abstract.

    @abstractmethod
    def _logpdf(self, u: Floats) -> Floats:
        """Return the log-density of checked rows, which hold no NaN."""

    @abstractmethod
    def _sample(self, n: int, rng: np.random.Generator) -> Floats: ...

    @abstractmethod
    def _parameters(self, options: FitOptions) -> list[Parameter]:
        """Return what a fit with these options estimates. AIC and BIC count them."""

    def _cdf(self, u: Floats) -> Floats:
        """Return the CDF of rows that have no 0, and at least two coordinates below 1."""
        raise self._unavailable("a distribution function")

    def _margin(self, columns: Sequence[int]) -> "Copula":
        """Return the copula of two or more of the variables, in the order given."""
        raise self._unavailable("the copula of some of its variables, which missing values need")

    def _logpdf_of_known(self, u: Floats) -> Floats:
        """Return the log-density of each row's known coordinates, those that are not NaN."""
        known = ~np.isnan(u)
        if known.all():
            return self._logpdf(u)
        out = np.zeros(len(u))
        patterns, pattern_of_row = np.unique(known, axis=0, return_inverse=True)
        for k, pattern in enumerate(patterns):
            rows, columns = np.flatnonzero(pattern_of_row == k), np.flatnonzero(pattern)
            if len(columns) > 1:
                margin = self if pattern.all() else self._margin(columns.tolist())
                out[rows] = margin._logpdf(u[np.ix_(rows, columns)])
        return out

    def _describe(self, names: Sequence[str]) -> Iterator[str]:
        """Yield a headline for ``pycredal show``, and then any lines of detail."""
        facts = (f"{p.name} {p.value:.4g}" for p in self._parameters(FitOptions(self._name)))
        yield ", ".join([f"{type(self).__name__} copula", *facts])

    @classmethod
    def _family_names(cls) -> tuple[str, ...]:
        """Return the names under which `fit` and the classifiers offer this class."""
        return (cls._name,)

    @classmethod
    def _fit(cls, u: Floats, options: FitOptions) -> Estimate:
        """Fit complete rows of at least two columns, by one of `_methods`."""
        raise NotImplementedError(f"{cls.__name__} defines no way to fit it.")

    @classmethod
    def _fit_class(cls, sample: ClassSample) -> Estimate:
        """Fit one class of a classifier. By default, its complete rows by the first method."""
        u = sample.u[~np.isnan(sample.u).any(axis=1)]
        if len(u) < MIN_PAIRS:
            return Estimate(Independence(u.shape[1]))
        return cls._fit(u, FitOptions(sample.family, cls._methods[0]))


@register({"dim": INTEGER})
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

    _name = "independence"
    _methods = ("mpl", "itau", "mean_tau")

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

    def _parameters(self, options: FitOptions) -> list[Parameter]:
        return []

    def _margin(self, columns: Sequence[int]) -> Copula:
        return Independence(len(columns))

    def _logpdf_of_known(self, u: Floats) -> Floats:
        return self._logpdf(u)

    @classmethod
    def _fit(cls, u: Floats, options: FitOptions) -> Estimate:
        return Estimate(cls(u.shape[1]))
