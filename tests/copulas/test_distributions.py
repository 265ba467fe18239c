"""Distribution functions, samples, generators and tau."""

import numpy as np
import pytest
from scipy import integrate, stats
from twins import copula_grid as grid
from twins import copulas as twin

from pycredal.copulas import (
    Clayton,
    Frank,
    Gaussian,
    Gumbel,
    Independence,
    Joe,
    StudentT,
    kendall_tau,
)

CORR = np.array([[1, 0.5, -0.2], [0.5, 1, 0.3], [-0.2, 0.3, 1]])
ARCHIMEDEAN = [
    *(Clayton(theta, 3) for theta in (1e-8, 2, 200)),
    *(Frank(theta, 3) for theta in (1e-8, 5, 400)),
    *(Gumbel(theta, 3) for theta in (1 + 1e-8, 2, 100)),
    *(Joe(theta, 3) for theta in (1 + 1e-8, 2, 200)),
    *(Clayton(theta) for theta in (-1e-8, -0.4, -0.9, -1)),
    *(Frank(theta) for theta in (-1e-8, -5, -400)),
]
ELLIPTICAL = [Gaussian(CORR), StudentT(CORR, 3), StudentT(CORR, 0.002), StudentT(-0.7, 0.002)]


@pytest.mark.parametrize("copula", ARCHIMEDEAN, ids=repr)
def test_archimedean_cdf_matches_mpmath(copula):
    u = grid.hard_points(copula, np.random.default_rng(0))
    family = type(copula).__name__.lower()
    exact = [twin.archimedean_cdf(family, copula.theta, row) for row in u]
    np.testing.assert_allclose(copula.cdf(u), exact, rtol=1e-11, atol=1e-15 * (copula.theta < 0))


def conditional_cdf(w, v, rho, df):
    """P(V <= v | U = w) of an elliptical copula."""
    if df is None:
        return stats.norm.cdf((stats.norm.ppf(v) - rho * stats.norm.ppf(w)) / np.sqrt(1 - rho**2))
    x, y = stats.t.ppf(w, df), stats.t.ppf(v, df)
    return stats.t.cdf((y - rho * x) / np.sqrt((1 - rho**2) * (df + x * x) / (df + 1)), df + 1)


@pytest.mark.parametrize(("rho", "df"), [(0.99, None), (-0.6, None), (0.3, 1), (-0.95, 4.5)])
def test_bivariate_cdf_is_the_integral_of_the_conditional(rho, df):
    copula = Gaussian(rho) if df is None else StudentT(rho, df)
    for u, v in [(0.3, 0.8), (0.5, 0.5), (0.3, 0.70001), (1e-6, 1e-5)]:
        exact = integrate.quad(conditional_cdf, 0, u, (v, rho, df), epsabs=0, epsrel=1e-10)[0]
        assert copula.cdf([u, v]) == pytest.approx(exact, rel=1e-8, abs=1e-300)


@pytest.mark.parametrize("d", [3, 6])
@pytest.mark.parametrize("df", [None, 2.5])
def test_orthant_probabilities(d, df):
    corr = 0.5 + 0.5 * np.eye(d)
    copula = Gaussian(corr) if df is None else StudentT(corr, df)
    assert copula.cdf(np.full(d, 0.5)) == pytest.approx(1 / (d + 1), abs=1e-5)


@pytest.mark.parametrize("copula", ELLIPTICAL[:2], ids=repr)
def test_elliptical_cdf_is_deterministic_and_has_exact_margins(copula):
    u = [[0.2, 0.7, 0.4], [0.9, 1, 0.6], [1, 0.3, 1], [0, 0.5, 0.5], [1, 1, 1]]
    values = copula.cdf(u)
    assert values.tolist() == [copula.cdf(row) for row in u]
    pair = Gaussian(-0.2) if isinstance(copula, Gaussian) else StudentT(-0.2, copula.df)
    assert values[1:].tolist() == [pair.cdf([0.9, 0.6]), 0.3, 0, 1]


@pytest.mark.parametrize("copula", [*ARCHIMEDEAN, *ELLIPTICAL, Independence(3)], ids=repr)
def test_samples_follow_the_cdf_and_tau(copula):
    sample = copula.sample(20_000, random_state=0)
    corners = np.array([[0.1, 0.1, 0.2], [0.3, 0.8, 0.6], [0.9, 0.9, 0.95]])[:, : copula.dim]
    frequencies = [(sample <= corner).all(axis=1).mean() for corner in corners]
    assert frequencies == pytest.approx(copula.cdf(corners), abs=0.015)
    tau = np.broadcast_to(copula.tau, (copula.dim, copula.dim))[0, 1]
    assert kendall_tau(sample)[0, 1] == pytest.approx(tau, abs=0.025)


def test_seeds():
    sample = Gumbel(2).sample
    assert (sample(5, 3) == sample(5, np.random.default_rng(3))).all()
    assert (sample(5, np.random.RandomState(3)) == sample(5, np.random.RandomState(3))).all()
    assert (sample(5, 3) != sample(5, 4)).all()
    assert (sample(5) != sample(5)).all()
    assert sample(0).shape == (0, 2)


@pytest.mark.parametrize(
    ("copula", "psi"),
    [
        (Clayton(2), lambda t: (1 + t) ** -0.5),
        (Clayton(-0.5), lambda t: np.maximum(1 - t, 0) ** 2),
        (Clayton(0), lambda t: np.exp(-t)),
        (Frank(3), lambda t: -np.log1p(np.expm1(-3) * np.exp(-t)) / 3),
        (Frank(-3), lambda t: np.log1p(np.expm1(3) * np.exp(-t)) / 3),
        (Gumbel(2), lambda t: np.exp(-np.sqrt(t))),
        (Joe(2), lambda t: np.exp(-t) / (1 + np.sqrt(-np.expm1(-t)))),
    ],
)
def test_generators(copula, psi):
    t, u = np.array([0, 1e-9, 0.3, 2, 50, np.inf]), np.array([0, 1e-9, 0.3, 0.999, 1])
    np.testing.assert_allclose(copula.generator(t), psi(t), rtol=1e-13)
    np.testing.assert_allclose(copula.generator(copula.inverse_generator(u)), u, rtol=1e-11)


def test_tau():
    assert Clayton(2).tau == Gumbel(2).tau == 0.5
    np.testing.assert_allclose(Gaussian(0.5).tau, [[1, 1 / 3], [1 / 3, 1]])
    for theta in (1e-7, 0.499, 0.5, 5.73628270702, -3, 400):
        exact = twin.frank_tau(theta)
        assert Frank(theta).tau == pytest.approx(exact, rel=1e-12)
        assert Frank._theta_of(exact) == pytest.approx(theta, rel=1e-12)


def test_franks_tau_is_inverted_up_to_its_limits():
    taus = np.concatenate([np.linspace(-0.999, 0.999, 1001), [1e-300, 1 - 1e-8, 1 - 1e-15]])
    assert [Frank(theta).tau for theta in Frank._theta_of(taus)] == pytest.approx(taus, abs=1e-13)


def test_joes_tau_and_its_inverse():
    for theta in (1.001, 1.85, 2, 7):
        assert Joe(theta).tau == pytest.approx(twin.joe_tau(theta), abs=1e-14)
    taus = np.concatenate([np.linspace(0, 0.999, 301), [1e-300, 1 - 1e-8, 1 - 1e-15]])
    assert [Joe(theta).tau for theta in Joe._theta_of(taus)] == pytest.approx(taus, abs=1e-13)
