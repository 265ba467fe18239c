"""Fitting a family to pseudo-observations, with the methods and conventions of R's fitCopula."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pycredal._core.copula import Floats, elliptical_scores
from pycredal._input import check_choice, check_real
from pycredal.copulas._archimedean import ARCHIMEDEAN, Archimedean, Gumbel
from pycredal.copulas._arguments import as_matrix, check_probabilities, describe_first, run
from pycredal.copulas._base import Copula, Independence
from pycredal.copulas._correlation import is_singular, nearest_correlation
from pycredal.copulas._elliptical import Gaussian, StudentT
from pycredal.copulas._likelihood import fit_df, fit_theta
from pycredal.copulas._matrix_likelihood import fit_gaussian, fit_student
from pycredal.copulas._ranks import kendall_tau, mean_tau

_METHODS = {
    "gaussian": ("mpl", "itau"),
    "t": ("mpl", "itau", "itau.mpl"),
    **dict.fromkeys(ARCHIMEDEAN, ("mpl", "itau", "mean_tau")),
    "independence": ("mpl", "itau", "mean_tau"),
}
FAMILIES = tuple(_METHODS)

_DEFAULT_DF = 4.0  # that of R's tCopula


@dataclass(frozen=True)
class CopulaFit:
    """The result of `fit`.

    Attributes
    ----------
    copula
        The fitted copula.
    loglik : float
        Its log-likelihood on the data, whichever method fitted it.
    aic, bic : float
        The information criteria, counting the estimated parameters. Lower is better.
    converged : bool
        False if a search found no maximum.
    """

    copula: Copula
    loglik: float
    aic: float
    bic: float
    converged: bool


def fit(family: str, u: ArrayLike, method: str = "mpl", *, df: float | None = None) -> CopulaFit:
    """Fit a copula to pseudo-observations.

    Parameters
    ----------
    family : {"gaussian", "t", "clayton", "frank", "gumbel", "independence"}
    u : array-like of shape (n, d)
        Points of the unit cube, usually from `pseudo_observations`. The methods that maximise a
        likelihood need them strictly inside.
    method : {"mpl", "itau", "itau.mpl", "mean_tau"}, default="mpl"
        - "mpl" maximises the likelihood. A fitted `df` is at most 1000.
        - "itau" inverts each pair's Kendall's tau. An Archimedean family takes the mean of the
          results, the others the nearest correlation matrix.
        - "itau.mpl", for the t, takes that matrix and maximises the likelihood over `df`.
        - "mean_tau", for the Archimedean families, inverts the mean tau, or 0 if that is
          negative. `CopulaBayesClassifier` uses it.
    df : float, optional
        Fixes the t copula's degrees of freedom. "itau" does not estimate them, and takes 4 unless
        they are given.

    Returns
    -------
    result
        With the attributes ``copula``, ``loglik``, ``aic``, ``bic`` and ``converged``.

    Examples
    --------
    >>> from pycredal.copulas import Clayton, pseudo_observations
    >>> u = pseudo_observations(Clayton(2, dim=3).sample(2000, random_state=0))
    >>> result = fit("clayton", u)
    >>> round(result.copula.theta), result.bic < fit("gumbel", u).bic
    (2, True)
    """
    check_choice("family", family, FAMILIES)
    check_choice(f"method for the {family} family", method, _METHODS[family])
    if df is not None:
        df = check_real("df", df, above=0)
        if family != "t" or method == "itau.mpl":
            raise ValueError(
                "df fixes the degrees of freedom of the family 't' under the methods 'mpl' and "
                f"'itau'; leave it out for {family!r} under {method!r}."
            )
    points = _check_points(u, family, method)
    n, d = points.shape

    if family == "independence":
        copula: Copula = Independence(d)
        converged = True
    elif family in ARCHIMEDEAN:
        copula, converged = _fit_archimedean(ARCHIMEDEAN[family], points, method)
    else:
        copula, converged = run(
            lambda: _fit_elliptical(family, points, method, df), seconds=1e-7 * d * d * (n + d * d)
        )

    loglik = float(copula._logpdf(points).sum())
    k = count_parameters(copula) - (family == "t" and (df is not None or method == "itau"))
    return CopulaFit(copula, loglik, 2 * (k - loglik), k * float(np.log(n)) - 2 * loglik, converged)


def count_parameters(copula: Copula) -> int:
    if isinstance(copula, Gaussian | StudentT):
        return copula.dim * (copula.dim - 1) // 2 + isinstance(copula, StudentT)
    return int(isinstance(copula, Archimedean))


def _check_points(u: ArrayLike, family: str, method: str) -> Floats:
    points = np.ascontiguousarray(check_probabilities(as_matrix("u", u)))
    if family == "independence":
        return points
    if min(points.shape) < 2:
        raise ValueError(f"u must have at least 2 rows and 2 columns; got shape {points.shape}.")
    constant = (points == points[0]).all(axis=0)
    if method != "mean_tau" and constant.any():
        raise ValueError(
            f"Column {constant.argmax()} of u is constant, so it shows no dependence; drop it."
        )
    on_edge = (points == 0) | (points == 1)
    if method.endswith("mpl") and on_edge.any():
        raise ValueError(
            f"u must lie strictly between 0 and 1 for a likelihood, but "
            f"{describe_first('u', points, on_edge)}. Pass pseudo_observations(u)."
        )
    return points


def _fit_archimedean(family: type[Archimedean], u: Floats, method: str) -> tuple[Archimedean, bool]:
    d = u.shape[1]
    if method == "mpl":
        return run(lambda: fit_theta(family, u), seconds=2e-6 * (u.size + d * d))
    if method == "mean_tau":
        return family(float(family._theta_of(mean_tau(u))), d), True

    first, second = np.triu_indices(d, 1)
    taus = kendall_tau(u)[first, second]
    if family is Gumbel and (taus < 0).any():
        warnings.warn(
            f"Gumbel's copula has no negative dependence, so the negative taus of "
            f"{np.count_nonzero(taus < 0)} pairs of columns count as 0.",
            stacklevel=3,
        )
        taus = np.maximum(taus, 0)
    infinite = (taus >= 1) | ((taus <= -1) & np.isinf(family._least_theta(2)))
    if infinite.any():
        pair = infinite.argmax()
        raise ValueError(
            f"Columns {first[pair]} and {second[pair]} of u have a tau of {taus[pair]:g}, for "
            "which theta is infinite. Drop one of them, or use method='mean_tau'."
        )
    theta = float(np.mean(family._theta_of(taus)))
    if theta < family._least_theta(d):
        warnings.warn(
            f"The pairs' mean theta is {theta:.3g}, but in {d} dimensions {family.__name__}'s "
            "copula has no negative dependence. The fit is independence.",
            stacklevel=3,
        )
    return family(max(theta, family._least_theta(d)), d), True


def _fit_elliptical(family: str, u: Floats, method: str, df: float | None) -> tuple[Copula, bool]:
    if method == "mpl":
        start = _starting_correlation(u)
        return fit_gaussian(u, start) if family == "gaussian" else fit_student(u, start, df=df)
    corr = nearest_correlation(np.sin(np.pi / 2 * kendall_tau(u)))
    if method == "itau.mpl":
        return fit_df(u, corr), True
    return Gaussian(corr) if family == "gaussian" else StudentT(corr, df or _DEFAULT_DF), True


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
