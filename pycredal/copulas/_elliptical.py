"""The Gaussian and t copulas."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from pycredal._core.copula import Floats, elliptical_log_density, elliptical_scores
from pycredal._input import check_real
from pycredal.copulas._arguments import run
from pycredal.copulas._base import Copula
from pycredal.copulas._correlation import check_correlation
from pycredal.copulas._elliptical_cdf import elliptical_cdf
from pycredal.copulas._logs import sample_log_gamma

# Beyond these degrees of freedom, the CDF and the samples are those of the limit.
_TINY_DF, _HUGE_DF = 1e-100, 1e20


@dataclass(frozen=True, eq=False)
class Elliptical(Copula):
    """A copula with a correlation matrix."""

    corr: Floats

    def __post_init__(self) -> None:
        corr, cholesky = check_correlation(self.corr)
        self._cholesky: Floats
        object.__setattr__(self, "corr", corr)
        object.__setattr__(self, "_cholesky", cholesky)

    def __eq__(self, other: Any) -> bool:
        same_kind = type(other) is type(self) and other._df == self._df
        return same_kind and np.array_equal(other.corr, self.corr)

    @property
    def dim(self) -> int:
        """The number of variables."""
        return len(self.corr)

    @property
    def tau(self) -> Floats:
        """The matrix of Kendall's taus, (2/π) asin ρ."""
        return np.arcsin(self.corr) / (np.pi / 2)

    @property
    def _df(self) -> float:
        return np.inf

    def _logpdf(self, u: Floats) -> Floats:
        return run(
            lambda: elliptical_log_density(
                self._cholesky, elliptical_scores(u, self._df), self._df
            ),
            seconds=u.size * ((3e-8 if self._df >= 1 else 3e-6) + 1e-9 * self.dim),
        )

    def _cdf(self, u: Floats) -> Floats:
        df = np.inf if self._df > _HUGE_DF else max(self._df, _TINY_DF)
        return elliptical_cdf(self._cholesky, self.corr, df, u)

    def _sample(self, n: int, rng: np.random.Generator) -> Floats:
        z = rng.standard_normal((n, self.dim)) @ self._cholesky.T
        if self._df > _HUGE_DF:
            return special.ndtr(z)
        a = max(self._df, _TINY_DF) / 2
        log_ratio = np.log(z**2 / 2) - sample_log_gamma(a, (n, 1), rng)  # of x² to df
        # Where x would overflow, the leading term of the tail probability is exact.
        near = special.stdtr(2 * a, -np.sqrt(2 * a) * np.exp(np.minimum(log_ratio, 100) / 2))
        tail = near * np.exp(-a * np.maximum(log_ratio - 100, 0))
        return np.where(z < 0, tail, 1 - tail)


class Gaussian(Elliptical):
    """The copula of a multivariate normal distribution.

    Parameters
    ----------
    corr : array-like of shape (dim, dim), or float
        A positive definite correlation matrix, or the correlation of two variables.

    Notes
    -----
    In two dimensions `cdf` is accurate to about 1e-12. In more it integrates over a fixed set of
    points, so that it always gives the same answer, to about 1e-5.

    Examples
    --------
    >>> print(Gaussian(0.5).cdf([0.5, 0.5]).round(6))
    0.333333
    """


@dataclass(frozen=True, eq=False)
class StudentT(Elliptical):
    """The copula of a multivariate t distribution, in which extremes tend to come together.

    Parameters
    ----------
    corr : array-like of shape (dim, dim), or float
        A positive definite correlation matrix, or the correlation of two variables.
    df : float
        The degrees of freedom, any positive number. As they grow this becomes `Gaussian`, whose
        notes on `cdf` apply here too.

    Examples
    --------
    >>> corr = [[1, 0.5, -0.2], [0.5, 1, 0.3], [-0.2, 0.3, 1]]
    >>> print(StudentT(corr, df=4).logpdf([0.1, 0.4, 0.8]).round(6))
    0.448953
    """

    df: float

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "df", check_real("df", self.df, above=0))

    @property
    def _df(self) -> float:
        return self.df
