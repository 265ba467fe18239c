"""Distribution functions of the Gaussian (df = inf) and t copulas, by fixed integration rules."""

import numpy as np
from scipy import special

from pycredal._core.context import raise_if_cancelled
from pycredal._core.copula import Floats, elliptical_scores
from pycredal._memory import row_blocks
from pycredal._parallel import interruptible
from pycredal.copulas._logs import log_expm1

_LOG2_POINTS = 16


def elliptical_cdf(cholesky: Floats, corr: Floats, df: float, u: Floats) -> Floats:
    """Return the CDF of each row. A coordinate of 1 is dropped, so that margins are exact."""
    return interruptible(lambda: _cdf_by_rows(cholesky, corr, df, u), steps=u.size << _LOG2_POINTS)


@np.errstate(divide="ignore", over="ignore")
def _cdf_by_rows(cholesky: Floats, corr: Floats, df: float, u: Floats) -> Floats:
    # The smallest coordinate goes first, where the integration is most accurate.
    order = np.argsort(u, axis=1, kind="stable")
    u = np.take_along_axis(u, order, axis=1)
    n_binding = np.count_nonzero(u < 1, axis=1)
    out = np.empty(len(u))

    pairs = np.flatnonzero(n_binding == 2)
    for block in row_blocks(len(pairs), 1, max_cells=256):
        raise_if_cancelled()
        rows = pairs[block]
        out[rows] = _bivariate(corr[order[rows, 0], order[rows, 1]], df, u[rows, :2])

    if len(pairs) < len(u):
        points, log_radius = _integration_points(n_binding.max(), df)
        for row in np.flatnonzero(n_binding > 2):
            k = n_binding[row]
            factor = np.linalg.qr(cholesky[order[row, :k]].T).R.T
            factor *= np.sign(np.diag(factor))
            out[row] = _separated(factor, *_quantiles(u[row, :k], df), points, log_radius)
    return out


def _quantiles(u: Floats, df: float) -> tuple[Floats, Floats]:
    """Return the signs of the quantiles x and log |x|, or for the t log(|x|/sqrt(df))."""
    scores = elliptical_scores(u, df)
    log_size = np.log(np.abs(scores)) if np.isinf(df) else log_expm1(scores**2 / df) / 2
    return np.sign(scores), log_size


def _bivariate(rho: Floats, df: float, u: Floats) -> Floats:
    """Integrate the CDF's derivative in the correlation, up from -1 (Plackett 1954, Genz 2004).

    With ρ = -cos 2φ that derivative is g(q)/π, where q = ((x + y)/(2 sin φ))² + ((x - y)/(2 cos
    φ))² and g is exp(-q/2) or (1 + q/df)^(-df/2). It is positive, so small values stay accurate.
    It changes abruptly near the ends, which the tanh-sinh rule resolves.
    """
    steps = np.arange(-100, 101) / 32
    share = special.expit(np.pi * np.sinh(steps))
    weights = np.cosh(steps) * share * share[::-1] / 32

    signs, log_size = _quantiles(u, df)
    log_scale = np.maximum(log_size.max(axis=1, keepdims=True), 0)
    x, y = np.hsplit(signs * np.exp(log_size - log_scale), 2)
    end = np.arccos(-rho) / 2
    angle = end[:, None] * share
    q = ((x + y) / (2 * np.sin(angle))) ** 2 + ((x - y) / (2 * np.cos(angle))) ** 2
    log_q = np.log(q) + 2 * log_scale
    g = np.exp(-np.exp(log_q) / 2 if np.isinf(df) else -df / 2 * np.logaddexp(0, log_q))
    return np.maximum(u[:, 0] - (1 - u[:, 1]), 0) + end * (g * weights).sum(axis=1)


def _integration_points(d: int, df: float) -> tuple[Floats, Floats]:
    """Return Sobol' points by coordinate, and for the t the log of a chi variable at each."""
    from scipy.stats import qmc  # slow to import, and needed nowhere else

    points = qmc.Sobol(d, scramble=False).random_base2(_LOG2_POINTS).T + 0.5 ** (_LOG2_POINTS + 1)
    points = np.ascontiguousarray(points)
    if np.isinf(df):
        return points, np.zeros(1)
    # Where the gamma quantile underflows, the leading term of its series is exact.
    gamma = special.gammaincinv(df / 2, points[0])
    leading = (np.log(points[0]) + special.gammaln(df / 2 + 1)) / (df / 2)
    return points[1:], (np.where(gamma < 1e-100, leading, np.log(gamma)) + np.log(2)) / 2


def _separated(
    factor: Floats, signs: Floats, log_size: Floats, points: Floats, log_radius: Floats
) -> float:
    """Average the product of conditional normal probabilities over the points (Genz 1992)."""
    normals = np.empty((len(factor) - 1, points.shape[1]))
    product = np.ones(points.shape[1])
    for j, row in enumerate(factor):
        raise_if_cancelled()
        limit = signs[j] * np.exp(log_size[j] + log_radius)
        probability = special.ndtr((limit - row[:j] @ normals[:j]) / row[j])
        product *= probability
        if j < len(normals):
            normals[j] = elliptical_scores(points[j] * probability)
    return float(product.mean())
