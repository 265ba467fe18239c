"""The Clayton, Frank and Gumbel copulas: ``C(u) = ψ(ψ⁻¹(u_1) + ... + ψ⁻¹(u_d))``.

The argument of the generator ψ overflows or underflows under strong dependence, so each family
states ψ and its inverse in terms of that argument's logarithm.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from pycredal._core.copula import Floats, archimedean_log_density
from pycredal._input import check_integer, check_real
from pycredal.copulas._arguments import as_floats, check_probabilities, describe_first, run
from pycredal.copulas._base import Copula
from pycredal.copulas._frank_tau import frank_tau, frank_theta
from pycredal.copulas._logs import log1mexp, log_expm1, log_minus_log1mexp, sample_log_gamma

# Beyond these sizes of theta, the CDF and the samples are those of the limit, to within rounding.
_TINY_THETA, _HUGE_THETA = 1e-100, 1e100


@dataclass(frozen=True)
class Archimedean(Copula):
    """A copula with one parameter, and the same dependence between all pairs of variables."""

    theta: float
    dim: int = 2

    _name: ClassVar[str]
    _independent_theta: ClassVar[float] = 0.0
    _least_bivariate_theta: ClassVar[float]

    def __post_init__(self) -> None:
        dim, theta = check_integer("dim", self.dim, at_least=2), check_real("theta", self.theta)
        if theta < self._least_theta(dim):
            raise ValueError(
                f"theta must be at least {self._least_theta(dim):g} for a {type(self).__name__} "
                f"copula in {dim} dimensions; got {theta!r}."
            )
        object.__setattr__(self, "theta", theta)
        object.__setattr__(self, "dim", dim)

    @property
    @abstractmethod
    def tau(self) -> float:
        """Kendall's tau of any two variables."""

    def generator(self, t: ArrayLike) -> Any:
        """Return ψ(t), which falls from 1 to 0 as `t` goes from 0 to infinity."""
        values = as_floats("t", t)
        if not (values >= 0).all():
            where = describe_first("t", values, ~(values >= 0))
            raise ValueError(f"t must lie in [0, inf], but {where}.")
        with np.errstate(divide="ignore", over="ignore"):
            u = np.exp(-values) if self._independent else self._psi(np.log(values))
        return np.where(values == 0, 1.0, np.clip(u, 0, 1))[()]

    def inverse_generator(self, u: ArrayLike) -> Any:
        """Return ψ⁻¹(u) for `u` in [0, 1]."""
        values = check_probabilities(as_floats("u", u))
        with np.errstate(divide="ignore", over="ignore"):
            return 0 - np.log(values) if self._independent else np.exp(self._log_inverse(values))

    @classmethod
    def _least_theta(cls, dim: int) -> float:
        return cls._least_bivariate_theta if dim == 2 else cls._independent_theta

    @staticmethod
    @abstractmethod
    def _theta_of(tau: Any) -> Any:
        """Invert Kendall's tau."""

    @abstractmethod
    def _psi(self, log_t: Floats) -> Floats: ...

    @abstractmethod
    def _log_inverse(self, u: Floats) -> Floats: ...

    @abstractmethod
    def _sample_log_frailty(self, n: int, rng: np.random.Generator) -> Floats:
        """Draw log V, where ψ is the Laplace transform of V."""

    @property
    def _independent(self) -> bool:
        return abs(self.theta - self._independent_theta) < _TINY_THETA

    def _moderate(self) -> "Archimedean":
        return replace(self, theta=min(max(self.theta, -_HUGE_THETA), _HUGE_THETA))

    def _logpdf(self, u: Floats) -> Floats:
        return run(
            lambda: archimedean_log_density(self._name, self.theta, u),
            seconds=5e-8 * (u.size + self.dim**2),
        )

    def _logpdf_of_known(self, u: Floats) -> Floats:
        n_known = np.count_nonzero(~np.isnan(u), axis=1)
        if (n_known == self.dim).all():
            return self._logpdf(u)
        # Any k coordinates follow the same family in k dimensions. Sorting puts NaN last.
        out = np.zeros(len(u))
        for k in np.unique(n_known[n_known > 1]):
            rows = n_known == k
            out[rows] = self._logpdf(np.sort(u[rows], axis=1)[:, :k])
        return out

    def _cdf(self, u: Floats) -> Floats:
        if self._independent:
            return u.prod(axis=1)
        copula = self._moderate()
        return copula._psi(np.logaddexp.reduce(copula._log_inverse(u), axis=1))

    def _sample(self, n: int, rng: np.random.Generator) -> Floats:
        """Draw ψ(E_j / V) with exponential E_j (Marshall and Olkin 1988)."""
        if self._independent:
            return rng.random((n, self.dim))
        copula = self._moderate()
        log_frailty = copula._sample_log_frailty(n, rng)
        return copula._psi(np.log(rng.standard_exponential((n, self.dim))) - log_frailty[:, None])


class Clayton(Archimedean):
    """Clayton's copula, whose variables are most dependent when they are small.

    The generator is ``(1 + t)^(-1/θ)``, or ``max(1 - t, 0)^(-1/θ)`` for a negative θ.

    Parameters
    ----------
    theta : float
        At least 0, which is independence. In two dimensions it may go down to -1; the density is
        then 0 near the origin.
    dim : int, default=2
        The number of variables.

    Examples
    --------
    >>> copula = Clayton(2, dim=3)
    >>> print(copula.tau, copula.logpdf([0.1, 0.4, 0.8]).round(6))
    0.5 -3.281732
    """

    _name = "clayton"
    _least_bivariate_theta = -1.0

    @property
    def tau(self) -> float:
        """Kendall's tau of any two variables, θ/(θ + 2)."""
        return self.theta / (self.theta + 2)

    @staticmethod
    def _theta_of(tau: Any) -> Any:
        return 2 * tau / (1 - tau)

    def _psi(self, log_t: Floats) -> Floats:
        log_base = np.logaddexp(0, log_t) if self.theta > 0 else log1mexp(np.maximum(-log_t, 0))
        return np.exp(-log_base / self.theta)

    def _log_inverse(self, u: Floats) -> Floats:
        return (log_expm1 if self.theta > 0 else log1mexp)(-abs(self.theta) * np.log(u))

    def _sample_log_frailty(self, n: int, rng: np.random.Generator) -> Floats:
        return sample_log_gamma(1 / self.theta, n, rng)

    def _sample(self, n: int, rng: np.random.Generator) -> Floats:
        if self.theta > -_TINY_THETA:
            return super()._sample(n, rng)
        # There is no frailty, so invert the distribution of the second variable given the first.
        u, size = rng.random(n), -self.theta
        log_share = log1mexp(rng.standard_exponential(n) * np.divide(size, 1 - size))
        return np.column_stack([u, self._psi(size * np.log(u) + log_share)])


class Frank(Archimedean):
    """Frank's copula, whose dependence fades in both tails.

    The generator is ``-log(1 - (1 - exp(-θ)) exp(-t)) / θ``.

    Parameters
    ----------
    theta : float
        At least 0, which is independence. In two dimensions it may be any number.
    dim : int, default=2
        The number of variables.

    Examples
    --------
    >>> round(Frank(-5.73628270702).tau, 10)
    -0.5
    """

    _name = "frank"
    _least_bivariate_theta = -np.inf

    @property
    def tau(self) -> float:
        """Kendall's tau of any two variables."""
        return float(frank_tau(self.theta))

    @staticmethod
    def _theta_of(tau: Any) -> Any:
        return frank_theta(tau)

    def _psi(self, log_t: Floats) -> Floats:
        theta, t = self.theta, np.exp(log_t)
        if theta < 0:
            return np.logaddexp(0, log_expm1(-theta) - t) / -theta
        # The logarithm is of 1 - w, which for w near 1 is summed as (1 - e^-t) + e^(-θ - t).
        w = -np.expm1(-theta) * np.exp(-t)
        summed = np.logaddexp(np.where(log_t < -40, log_t, log1mexp(t)), -theta - t)
        return -np.where(w < 0.5, np.log1p(-w), summed) / theta

    def _log_inverse(self, u: Floats) -> Floats:
        # For θ > 0 the inverse is -log r, and both r and 1 - r have forms that do not cancel.
        size = abs(self.theta)
        log_r = log1mexp(size * u) - log1mexp(size)
        log_rest = -size * u + log1mexp(size * (1 - u)) - log1mexp(size)
        log_t = np.where(
            log_r < log_rest, np.log(np.abs(log_r)), log_minus_log1mexp(np.abs(log_rest))
        )
        return log_t if self.theta > 0 else np.logaddexp(log_t, np.log(size * (1 - u)))

    def _sample_log_frailty(self, n: int, rng: np.random.Generator) -> Floats:
        """Draw from the logarithmic series, as a mixture of geometric laws (Kemp 1981)."""
        log_rate = log_minus_log1mexp(self.theta * (1 - rng.random(n)))
        log_count = np.log(rng.standard_exponential(n)) - log_rate
        return np.where(log_count > 40, log_count, np.log1p(np.floor(np.exp(log_count))))

    def _sample(self, n: int, rng: np.random.Generator) -> Floats:
        if self.theta >= 0:
            return super()._sample(n, rng)
        u = Frank(-self.theta)._sample(n, rng)
        return np.column_stack([u[:, 0], 1 - u[:, 1]])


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
    _independent_theta = _least_bivariate_theta = 1.0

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


ARCHIMEDEAN: dict[str, type[Archimedean]] = {"clayton": Clayton, "frank": Frank, "gumbel": Gumbel}
