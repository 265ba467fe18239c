"""Fitting a family to pseudo-observations, with the methods and conventions of R's fitCopula."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pycredal._core.copula import Floats
from pycredal._input import check_choice, check_real
from pycredal._parallel import interruptible
from pycredal.copulas._arguments import as_matrix, check_probabilities, describe_first
from pycredal.copulas._base import Copula, Independence
from pycredal.copulas._family import FitOptions, family_named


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
    cls = family_named(family)
    check_choice(f"method for the {family} family", method, cls._methods)
    if df is not None:
        df = check_real("df", df, above=0)
        if "df" not in cls._fit_keywords:
            raise ValueError(f"df fixes degrees of freedom, and the {family} family has none.")
    options, points = FitOptions(family, method, df), _check_points(u, cls, method)
    n, d = points.shape
    estimate = interruptible(lambda: cls._fit(points, options), steps=d * d * (n + d))
    for message in estimate.warnings:
        warnings.warn(message, stacklevel=2)
    copula = estimate.copula
    loglik, k = float(copula._logpdf(points).sum()), len(copula._parameters(options))
    aic, bic = 2 * (k - loglik), k * float(np.log(n)) - 2 * loglik
    return CopulaFit(copula, loglik, aic, bic, estimate.converged)


def _check_points(u: ArrayLike, cls: type[Copula], method: str) -> Floats:
    points = np.ascontiguousarray(check_probabilities(as_matrix("u", u)))
    if cls is Independence:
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
