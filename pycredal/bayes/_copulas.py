"""The copula of one class in the copula classifier, from rows that may be few or incomplete."""

import numpy as np

from pycredal._core.copula import Floats, elliptical_scores
from pycredal.copulas._archimedean import ARCHIMEDEAN
from pycredal.copulas._base import Copula, Independence
from pycredal.copulas._correlation import (
    LEAST_PAIRS,
    floor_eigenvalues,
    is_singular,
    pairwise_correlation,
    shrink,
)
from pycredal.copulas._elliptical import Gaussian, StudentT
from pycredal.copulas._fit import count_parameters
from pycredal.copulas._likelihood import MOST_DF, fit_df
from pycredal.copulas._matrix_likelihood import fit_student
from pycredal.copulas._ranks import mean_tau

_LEAST_DF = 1.0  # as in MATLAB's copulafit


def score_correlation(u: Floats) -> Floats:
    """Return the correlation of the normal scores, with no eigenvalue below 0."""
    corr = pairwise_correlation(elliptical_scores(u))
    return floor_eigenvalues(corr) if np.isnan(u).any() else corr


def fit_copula(family: str, X: Floats, u: Floats, shrinkage: float) -> tuple[Copula, bool]:
    """Return the class's copula, and whether a singular matrix had to be repaired for it."""
    d = u.shape[1]
    if family == "independence" or d < 2:
        return Independence(max(d, 1)), False
    if family == "auto":
        if len(u) < LEAST_PAIRS:  # no dependence shows, and on one row BIC has no penalty
            return Independence(d), False
        # Of equally good families the first, and simplest, wins.
        names = ("independence", *ARCHIMEDEAN, "gaussian", "t")
        fits = (fit_copula(name, X, u, shrinkage) for name in names)
        return min(fits, key=lambda fitted: _bic(fitted[0], u))
    if family in ARCHIMEDEAN:
        # Tau comes from X, because clipping can tie values of u that differ in X.
        return ARCHIMEDEAN[family](float(ARCHIMEDEAN[family]._theta_of(mean_tau(X))), d), False

    sample_corr = score_correlation(u)
    corr = shrink(sample_corr, shrinkage)
    repaired = is_singular(corr)
    if repaired:
        corr = floor_eigenvalues(corr)
    if family == "gaussian":
        return Gaussian(corr), repaired
    return _fit_t(u, sample_corr, corr, shrinkage), repaired


def _fit_t(u: Floats, sample_corr: Floats, shrunk_corr: Floats, shrinkage: float) -> StudentT:
    """Maximise the likelihood over matrix and df, or where that has no maximum over df alone.

    A feature that is constant in the class takes no part, and keeps its correlations of 0.
    """
    varying = np.flatnonzero(np.nanmax(u, axis=0) > np.nanmin(u, axis=0))
    if len(varying) < 2 or len(u) < LEAST_PAIRS:
        return StudentT(shrunk_corr, MOST_DF)
    u, block = np.ascontiguousarray(u[:, varying]), np.ix_(varying, varying)
    if not np.isnan(u).any() and not is_singular(sample_corr):
        fitted, converged = fit_student(u, sample_corr[block], least_df=_LEAST_DF)
        if converged:
            corr = np.eye(len(sample_corr))
            corr[block] = fitted.corr
            return StudentT(shrink(corr, shrinkage), fitted.df)
    return StudentT(shrunk_corr, fit_df(u, shrunk_corr[block], least_df=_LEAST_DF).df)


def _bic(copula: Copula, u: Floats) -> float:
    log_likelihood = copula._logpdf_of_known(u).sum()
    return float(count_parameters(copula) * np.log(len(u)) - 2 * log_likelihood)
