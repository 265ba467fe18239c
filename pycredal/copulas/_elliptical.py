"""The Gaussian and t copulas."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from pycredal._core.copula import Floats, elliptical_log_density, elliptical_scores
from pycredal._fields import MATRIX, REAL
from pycredal._input import check_real
from pycredal._parallel import interruptible
from pycredal.copulas._base import Copula
from pycredal.copulas._correlation import (
    MIN_PAIRS,
    check_correlation,
    describe_correlation,
    floor_eigenvalues,
    is_singular,
    nearest_correlation,
    score_correlation,
    shrink,
)
from pycredal.copulas._elliptical_cdf import elliptical_cdf
from pycredal.copulas._elliptical_likelihood import (
    MAX_DF,
    MIN_DF,
    fit_df,
    fit_gaussian,
    fit_student,
)
from pycredal.copulas._family import ClassSample, Estimate, FitOptions, Parameter, register
from pycredal.copulas._logs import sample_log_gamma
from pycredal.copulas._ranks import kendall_tau

# Beyond these degrees of freedom, the CDF and the samples are those of the limit.
_TINY_DF, _HUGE_DF = 1e-100, 1e20
_DEFAULT_DF = 4.0  # that of R's tCopula
_MIN_CLASS_DF = 1.0  # as in MATLAB's copulafit


@dataclass(frozen=True, eq=False)
class Elliptical(Copula):
    """A copula with a correlation matrix."""

    corr: Floats

    _uses_shrinkage = True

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
        return interruptible(
            lambda: elliptical_log_density(
                self._cholesky, elliptical_scores(u, self._df), self._df
            ),
            steps=u.size * (self.dim + 100 * (self._df < 1)),  # such quantiles need iterations
        )

    def _logpdf_of_known(self, u: Floats) -> Floats:
        return self._logpdf(u)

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

    def _parameters(self, options: FitOptions) -> list[Parameter]:
        pairs = zip(*np.triu_indices(self.dim, 1), strict=True)
        return [Parameter(f"corr[{i}, {j}]", self.corr[i, j], -1, 1) for i, j in pairs]

    def _margin(self, columns: Sequence[int]) -> Copula:
        return replace(self, corr=self.corr[np.ix_(columns, columns)])

    def _describe(self, names: Sequence[str]) -> Iterator[str]:
        yield f"{type(self).__name__} copula" + f", df {self._df:.4g}" * (self._df < np.inf)
        yield from describe_correlation(self.corr, names)


@register({"corr": MATRIX})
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

    _name = "gaussian"
    _methods = ("mpl", "itau")

    @classmethod
    def _fit(cls, u: Floats, options: FitOptions) -> Estimate:
        if options.method == "itau":
            return Estimate(cls(_invert_taus(u)))
        corr, converged = fit_gaussian(u, _starting_correlation(u))
        return Estimate(cls(corr), converged)

    @classmethod
    def _fit_class(cls, sample: ClassSample) -> Estimate:
        corr, repaired = _shrink_and_repair(score_correlation(sample.u), sample.shrinkage)
        return Estimate(cls(corr), repaired=repaired)


@register({"corr": MATRIX, "df": REAL})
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

    _name = "t"
    _methods = ("mpl", "itau", "itau.mpl")
    _fit_keywords = ("df",)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "df", check_real("df", self.df, above=0))

    @property
    def _df(self) -> float:
        return self.df

    def _parameters(self, options: FitOptions) -> list[Parameter]:
        is_fixed = options.df is not None or options.method == "itau"
        df = [] if is_fixed else [Parameter("df", self.df, MIN_DF, MAX_DF)]
        return super()._parameters(options) + df

    @classmethod
    def _fit(cls, u: Floats, options: FitOptions) -> Estimate:
        if options.method == "mpl":
            corr, df, converged = fit_student(u, _starting_correlation(u), df=options.df)
            return Estimate(cls(corr, df), converged)
        corr = _invert_taus(u)
        if options.method == "itau":
            return Estimate(cls(corr, options.df or _DEFAULT_DF))
        if options.df is not None:
            raise ValueError(
                "df fixes the degrees of freedom, which 'itau.mpl' estimates. Leave it out, or use "
                "method='itau'."
            )
        return Estimate(cls(corr, fit_df(u, corr)))

    @classmethod
    def _fit_class(cls, sample: ClassSample) -> Estimate:
        """Maximise the likelihood over matrix and df, or where that has no maximum over df alone.

        A feature that is constant in the class takes no part, and keeps its correlations of 0.
        """
        u, sample_corr = sample.u, score_correlation(sample.u)
        shrunk, repaired = _shrink_and_repair(sample_corr, sample.shrinkage)
        varying = np.flatnonzero(np.nanmax(u, axis=0) > np.nanmin(u, axis=0))
        if len(varying) < 2 or len(u) < MIN_PAIRS:
            return Estimate(cls(shrunk, MAX_DF), repaired=repaired)
        u, block = np.ascontiguousarray(u[:, varying]), np.ix_(varying, varying)
        if not np.isnan(u).any() and not is_singular(sample_corr):
            corr = np.eye(len(sample_corr))
            fitted, df, converged = fit_student(u, sample_corr[block], min_df=_MIN_CLASS_DF)
            if converged:
                corr[block] = fitted
                return Estimate(cls(shrink(corr, sample.shrinkage), df), repaired=repaired)
        df = fit_df(u, shrunk[block], min_df=_MIN_CLASS_DF)
        return Estimate(cls(shrunk, df), repaired=repaired)


def _shrink_and_repair(corr: Floats, shrinkage: float) -> tuple[Floats, bool]:
    shrunk = shrink(corr, shrinkage)
    return (floor_eigenvalues(shrunk), True) if is_singular(shrunk) else (shrunk, False)


def _invert_taus(u: Floats) -> Floats:
    return nearest_correlation(np.sin(np.pi / 2 * kendall_tau(u)))


def _starting_correlation(u: Floats) -> Floats:
    scores = elliptical_scores(u)
    scores /= np.linalg.norm(scores, axis=0)
    start = scores.T @ scores
    if is_singular(start):
        raise ValueError(
            f"The likelihood has no maximum, because the {u.shape[1]} columns of u are linearly "
            f"dependent on the normal scale: some repeat others, or {len(u)} rows are too few. "
            "Drop such columns, or use method='itau'."
        )
    return start
