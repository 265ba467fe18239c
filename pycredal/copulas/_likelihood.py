"""Maximum likelihood for each family. The functions return a copula and whether they converged."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import optimize
from scipy.linalg import lapack

from pycredal._core.context import raise_if_cancelled
from pycredal._core.copula import (
    Floats,
    archimedean_log_density,
    elliptical_log_density,
    elliptical_scores,
)
from pycredal.copulas._archimedean import Archimedean, Clayton
from pycredal.copulas._elliptical import Gaussian, StudentT

LEAST_DF, MOST_DF = 1 / 32, 1000.0
_MOST_THETA = 1e8

# A matrix whose inverse has a larger trace than this counts as singular.
_MOST_PRECISION = 1e12


def _maximise(
    function: Callable[[float], float], start: float, low: float, high: float, tolerance: float
) -> float:
    """Climb from `start` until the maximum is enclosed, then close in by Brent's method."""
    value = cache(function)
    step = 0.5
    best = min(max(start, low), high)
    left, right = max(best - step, low), min(best + step, high)
    while True:
        step *= 2
        if value(right) > value(best):
            left, best, right = best, right, min(right + step, high)
        elif value(left) > value(best):
            left, best, right = max(left - step, low), left, best
        else:
            break
    if best in (low, high):
        inward = min(10 * tolerance, right - left) * (1 if best == low else -1)
        if value(best + inward) <= value(best):
            return best
    found = optimize.minimize_scalar(
        lambda x: -value(x), bounds=(left, right), method="bounded", options={"xatol": tolerance}
    )
    return max(best, float(found.x), key=value)


def fit_theta(family: type[Archimedean], u: Floats) -> tuple[Archimedean, bool]:
    """Search over asinh of the distance from independence, which suits every size of theta."""
    d, origin = u.shape[1], family._independent_theta

    def log_likelihood(x: float) -> float:
        return float(archimedean_log_density(family._name, origin + np.sinh(x), u).sum())

    high = float(np.arcsinh(_MOST_THETA))
    unbounded_below = np.isinf(family._least_theta(d))
    x = _maximise(log_likelihood, 1.0, -high if unbounded_below else 0.0, high, 1e-8)
    if family is Clayton and d == 2 and x == 0:
        # If the edge is below -1/2, the likelihood rises without bound towards it.
        edge = float(np.arcsinh(_clayton_edge(u)))
        x = max(_maximise(log_likelihood, edge / 2, edge, 0.0, 1e-8), edge, key=log_likelihood)
    return family(origin + np.sinh(x), d), abs(x) < high


def _clayton_edge(u: Floats) -> float:
    """Return, by bisection, a theta just above the least whose support holds all the points."""
    log_u = np.log(u[u.sum(axis=1) < 1]).T
    outside, inside = -1.0, 0.0
    for _ in range(46):
        theta = (outside + inside) / 2
        if (np.exp(-theta * log_u).sum(axis=0) > 1).all():
            inside = theta
        else:
            outside = theta
    return inside + 1e-12


def _fit_cholesky(scores: Floats, df: float, start: Floats) -> tuple[Floats, bool]:
    """Maximise the likelihood over the Cholesky factor C of the correlation matrix.

    C is ``start @ M`` with its rows scaled to unit length, for a lower triangular M whose diagonal
    is held in logs. Near M = I the curvature is about the same in all directions however strong
    the correlations are, so L-BFGS needs few steps.
    """
    n, d = scores.shape
    x = _whitening_data(scores, df)
    lower, identity = np.tri(d, dtype=bool), np.eye(d)

    def unpack(parameters: Floats) -> tuple[Floats, Floats, Floats]:
        m = np.zeros((d, d))
        m[lower] = parameters
        diagonal = np.exp(np.clip(m.diagonal(), -50, 50))
        m.flat[:: d + 1] = diagonal
        rows = start @ m
        lengths = np.sqrt((rows * rows).sum(axis=1, keepdims=True))
        return rows / lengths, lengths, diagonal

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        raise_if_cancelled()
        cholesky, lengths, diagonal = unpack(parameters)
        inverse = lapack.dtrtri(cholesky, lower=True)[0]
        if not np.vdot(inverse, inverse) < _MOST_PRECISION:
            return 1e6, np.ones_like(parameters)
        z = inverse @ x
        q = (z * z).sum(axis=0)
        if np.isinf(df):
            radial, weighted = q.sum(), z
        else:
            radial, weighted = (df + d) * np.log1p(q).sum(), z * ((df + d) / (1 + q))
        # The derivative in C is C'^-1 (I - mean of w z z'); the chain rule takes it back to M.
        gradient = inverse.T @ (identity - weighted @ z.T / n)
        gradient -= cholesky * (gradient * cholesky).sum(axis=1, keepdims=True)
        gradient = start.T @ (gradient / lengths)
        gradient.flat[:: d + 1] *= diagonal
        return np.log(cholesky.diagonal()).sum() + radial / (2 * n), gradient[lower]

    found = optimize.minimize(
        loss_and_gradient,
        np.zeros(d * (d + 1) // 2),
        jac=True,
        method="L-BFGS-B",
        options={"gtol": 1e-8, "ftol": 1e-15, "maxiter": 1000, "maxcor": 20},
    )
    return unpack(found.x)[0], bool(np.abs(found.jac).max() < 1e-5)


def _whitening_data(scores: Floats, df: float) -> Floats:
    """Return the columns x whose lengths |C⁻¹x| are all that the likelihood needs of the data."""
    if np.isinf(df):
        return np.transpose(np.linalg.qr(scores, mode="r"))  # d columns, the same sum of squares
    # Quantiles over sqrt(df). Scaling down a huge row only adds a constant to the loss.
    sizes = scores**2 / df
    sizes -= np.maximum(sizes.max(axis=1, keepdims=True) - 200, 0)
    return np.ascontiguousarray(np.copysign(np.sqrt(np.expm1(np.maximum(sizes, 0))), scores).T)


def fit_gaussian(u: Floats, start: Floats) -> tuple[Gaussian, bool]:
    """Fit the correlation matrix to complete rows, from a positive definite `start`."""
    cholesky, converged = _fit_cholesky(elliptical_scores(u), np.inf, np.linalg.cholesky(start))
    return Gaussian(cholesky @ cholesky.T), converged


def fit_student(
    u: Floats, start: Floats, *, df: float | None = None, least_df: float = LEAST_DF
) -> tuple[StudentT, bool]:
    """Fit the correlation matrix to complete rows, and unless it is given `df` on its profile."""
    first = np.linalg.cholesky(start)
    fits: dict[float, tuple[Floats, bool]] = {}

    def profile(df: float) -> float:
        scores = elliptical_scores(u, df)
        solved = [other for other, (_, converged) in fits.items() if converged]
        nearest = min(solved, key=lambda other: abs(np.log(other / df)), default=None)
        fits[df] = _fit_cholesky(scores, df, first if nearest is None else fits[nearest][0])
        return float(elliptical_log_density(fits[df][0], scores, df).sum())

    if df is None:
        df = _search_df(profile, least_df)
    else:
        profile(df)
    cholesky, converged = fits[df]
    return StudentT(cholesky @ cholesky.T, df), converged


def fit_df(u: Floats, corr: Floats, *, least_df: float = LEAST_DF) -> StudentT:
    """Fit the degrees of freedom alone, to each row's known coordinates."""
    cholesky = np.linalg.cholesky(corr)

    def log_likelihood(df: float) -> float:
        return float(elliptical_log_density(cholesky, elliptical_scores(u, df), df).sum())

    return StudentT(corr, _search_df(log_likelihood, least_df))


def _search_df(log_likelihood: Callable[[float], float], least_df: float) -> float:
    """Search over asinh(8/df), in which the likelihood is near a parabola up to the Gaussian."""
    low, high = float(np.arcsinh(8 / MOST_DF)), float(np.arcsinh(8 / least_df))

    def df_at(x: float) -> float:
        return MOST_DF if x == low else least_df if x == high else float(8 / np.sinh(x))

    return df_at(_maximise(lambda x: log_likelihood(df_at(x)), 0.8, low, high, 1e-6))
