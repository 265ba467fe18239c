"""Maximum likelihood over one parameter: an Archimedean theta, or the t's degrees of freedom."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import optimize

from pycredal._core.copula import (
    Floats,
    archimedean_log_density,
    elliptical_log_density,
    elliptical_scores,
)
from pycredal.copulas._archimedean import Archimedean, Clayton
from pycredal.copulas._elliptical import StudentT

LEAST_DF, MOST_DF = 1 / 32, 1000.0
_MOST_THETA = 1e8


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
    """Return the best copula, and whether its theta is short of the search's limit.

    The search is over asinh of the distance from independence, which suits every size of theta.
    """
    d, origin = u.shape[1], family._independent_theta

    def log_likelihood(x: float) -> float:
        return float(archimedean_log_density(family._name, origin + np.sinh(x), u).sum())

    high = float(np.arcsinh(_MOST_THETA))
    unbounded_below = np.isinf(family._least_theta(d))
    x = _maximise(log_likelihood, 1.0, -high if unbounded_below else 0.0, high, 1e-8)
    if family is Clayton and d == 2 and x == 0:
        # If the edge is below -1/2, the likelihood rises without bound towards it. The edge is
        # then a sound estimate, as a sample's maximum is of a uniform distribution's end.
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


def fit_df(u: Floats, corr: Floats, *, least_df: float = LEAST_DF) -> StudentT:
    """Fit the degrees of freedom alone, to each row's known coordinates."""
    cholesky, axis = np.linalg.cholesky(corr), DfAxis(least_df)
    x = _maximise(lambda x: t_log_likelihood(u, cholesky, axis.df(x)), axis.start, *axis.ends, 1e-7)
    return StudentT(corr, axis.df(x))


def t_log_likelihood(u: Floats, cholesky: Floats, df: float) -> float:
    return float(elliptical_log_density(cholesky, elliptical_scores(u, df), df).sum())


class DfAxis:
    """Degrees of freedom as asinh(8/df), in which a likelihood stays curved up to the Gaussian."""

    start = float(np.arcsinh(1))

    def __init__(self, least_df: float) -> None:
        # Searches that stop at an end report the limit itself, free of rounding.
        self._limits = {float(np.arcsinh(8 / df)): df for df in (MOST_DF, least_df)}
        self.ends = min(self._limits), max(self._limits)

    def df(self, x: float) -> float:
        return self._limits.get(x, float(8 / np.sinh(x)))
