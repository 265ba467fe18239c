"""The copula classifier's routines for many columns at once."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from twins import bayes as twin

from pycredal import CopulaBayesClassifier
from pycredal.bayes._margins import MarginFitter, apply_margins
from pycredal.bayes._shrinkage import SHRINKAGES, shrunk_log_densities


@pytest.mark.parametrize("weighted", [False, True])
def test_both_ways_to_the_margins_match_the_twin(weighted):
    rng = np.random.default_rng(0)
    shapes = rng.normal(size=300), rng.standard_cauchy(300), rng.poisson(0.3, 300), rng.random(300)
    X = np.column_stack([*shapes, rng.normal(size=300), 1e9 + rng.normal(size=300)])
    X[0, 4], X[200:, 3], X[::7, 0] = 1e3, X[200:, 3] * 9, np.nan
    counts = rng.integers(1, 40, 300) if weighted else np.ones(300, int)
    counts[0] = 1  # with weights, this outlier is too far for the series
    every, own = X.repeat(counts, axis=0), X[:200].repeat(counts[:200], axis=0)
    expected = [
        twin.margin(a[~np.isnan(a)], b[~np.isnan(b)], "robust", x)
        for a, b, x in zip(own.T, every.T, X.T, strict=True)
    ]
    logs, u = np.transpose(expected, (1, 2, 0))

    fitter = MarginFitter.of("kde", "robust", X, 1.0 * counts if weighted else None)
    weights = 1.0 * counts[:200] if weighted else None
    margins = fitter.fit(X[:200].T, weights)
    for total, actual in fitter.fit_and_apply(X.T, 200, weights), apply_margins(margins, X.T):
        # The last column has only seven digits after the point.
        assert_allclose(total, np.nansum(logs, axis=1), atol=1e-6)
        assert_allclose(actual[:, :-1], u[:, :-1], rtol=1e-10, atol=1e-14)
    assert_allclose(apply_margins(margins, X[-1:].T)[1][0, :-1], u[-1, :-1], rtol=1e-10)


@pytest.mark.parametrize("n", [6, 12, 40])
def test_eigenvalues_serve_every_shrinkage(n):
    rng = np.random.default_rng(0)
    z, counts = rng.normal(size=(n + 5, 12)).cumsum(axis=1) / 3, rng.integers(1, 4, n)
    z[:n, 0] = 0.3
    corr = np.corrcoef(z[:n, 1:].repeat(counts, axis=0).T)
    matrices = [(1 - amount) * corr + amount * np.eye(11) for amount in SHRINKAGES]
    expected = [stats.multivariate_normal(cov=matrix).logpdf(z[n:, 1:]) for matrix in matrices]
    actual = shrunk_log_densities(stats.norm.cdf(z), n, 1.0 * counts)
    assert_allclose(actual, expected - stats.norm.logpdf(z[n:, 1:]).sum(axis=1), atol=1e-7)


def test_more_columns_than_rows_choose_the_twins_shrinkage():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    X = (
        rng.normal(size=(40, 30))
        + 2 * rng.normal(size=(40, 1))
        + np.outer(y, rng.normal(size=30) / 2)
    )
    assert CopulaBayesClassifier().fit(X, y).shrinkage_[0] == twin.best_shrinkage(X, y) < 1
