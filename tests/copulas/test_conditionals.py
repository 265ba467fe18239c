"""The Rosenblatt transform, conditional draws, measures of dependence, and rotations."""

import numpy as np
import pytest
from scipy import integrate, stats
from twins import copula_inference as twin

import pycredal
from pycredal.copulas import (
    Clayton,
    Frank,
    Gaussian,
    Gumbel,
    Independence,
    Joe,
    Rotated,
    StudentT,
    kendall_tau,
)

pytestmark = pytest.mark.filterwarnings("error")

CORR = np.array([[1, 0.5, -0.2], [0.5, 1, 0.3], [-0.2, 0.3, 1]])
PLAIN = [
    *(family(theta, 4) for family in (Clayton, Frank, Gumbel, Joe) for theta in (1.0001, 3, 25)),
    Clayton(-0.6),
    Frank(-7),
    Gaussian(CORR),
    StudentT(CORR, 4),
    StudentT(CORR, 0.3),
]
ROTATED = [
    Rotated(Clayton(2), [True, False]),
    Rotated(Joe(2), [False, True]),
    Rotated(Gumbel(2, 3), [True, True, True]),
    Rotated(Frank(4, 3), [True, False, True]),
    Rotated(StudentT(CORR, 4), [False, True, False]),
]


def of_pair(value, copula, i=0, j=1):
    return np.broadcast_to(value, (copula.dim, copula.dim))[i, j]


@pytest.mark.parametrize("copula", PLAIN, ids=repr)
def test_rosenblatt_matches_its_definition(copula):
    u = copula.sample(2000, random_state=0)
    u = u[[0, u[:, 0].argmin(), u[:, 0].argmax(), u[:, 1].argmin()]]
    exact = [twin.rosenblatt(copula, row) for row in u]
    np.testing.assert_allclose(copula.rosenblatt(u), exact, rtol=1e-9)


@pytest.mark.parametrize("copula", [*PLAIN, *ROTATED, Joe(3, 40), Independence(2)], ids=repr)
def test_rosenblatt_makes_draws_uniform_and_is_inverted(copula):
    u = copula.sample(1000, random_state=0)
    v = copula.rosenblatt(u)
    assert stats.kstest(v.ravel(), "uniform").pvalue > 1e-4
    assert np.abs(kendall_tau(v) - np.eye(copula.dim)).max() < 0.1
    np.testing.assert_allclose(copula.inverse_rosenblatt(v), u, atol=1e-9)
    assert copula.rosenblatt(u[0]).shape == (copula.dim,)
    assert copula.inverse_rosenblatt(v[:0]).shape == (0, copula.dim)


@pytest.mark.parametrize("copula", [*ROTATED[:2], Clayton(-0.4)], ids=repr)
def test_the_second_coordinate_is_the_slope_of_the_cdf(copula):
    u, step = np.random.default_rng(0).uniform(0.02, 0.98, (30, 2)), np.array([1e-6, 0])
    slope = (copula.cdf(u + step) - copula.cdf(u - step)) / 2e-6
    np.testing.assert_allclose(copula.rosenblatt(u)[:, 1], slope, atol=1e-7)


@pytest.mark.parametrize(
    "copula", [Clayton(2, 3), Joe(2, 3), *PLAIN[-3:-1], *ROTATED[2:]], ids=repr
)
def test_conditional_draws_follow_the_density(copula):
    draws = copula.sample(20_000, random_state=0, given={2: 0.9, 0: 0.1})
    assert (draws[:, [0, 2]] == [0.1, 0.9]).all()
    grid = (np.arange(4000) + 0.5) / 4000
    density = copula.pdf(np.column_stack([np.full(4000, 0.1), grid, np.full(4000, 0.9)]))
    cdf = np.cumsum(density) / density.sum()
    assert np.abs(np.searchsorted(np.sort(draws[:, 1]), grid) / 20_000 - cdf).max() < 0.015


@pytest.mark.parametrize("copula", [Gumbel(2, 3), StudentT(CORR, 3)], ids=repr)
def test_draws_given_one_coordinate_are_like_the_draws_near_it(copula):
    free = copula.sample(200_000, random_state=0)
    near = free[np.abs(free[:, 1] - 0.8) < 0.01]
    given = copula.sample(4000, random_state=1, given={1: 0.8})
    for weights in ([1, 0, 0], [0, 0, 1], [1, 0, -1]):
        assert stats.ks_2samp(near @ weights, given @ weights).pvalue > 1e-3


def test_given_nothing_or_everything():
    copula = Frank(3)
    assert (copula.sample(4, 0, given={}) == copula.sample(4, 0)).all()
    assert copula.sample(2, given={1: 0.2, 0: 0.7}).tolist() == [[0.7, 0.2]] * 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Frank(2).sample(1, given={2: 0.5}), "key 2, but the columns are 0 to 1"),
        (lambda: Frank(2).sample(1, given={-1: 0.5}), "column's position"),
        (lambda: Frank(2).sample(1, given={"dax": 0.5}), "column's position"),
        (lambda: Frank(2).sample(1, given={0: 1}), r"given\[0\] .* above 0 and below 1"),
        (lambda: Frank(2).sample(1, given=[0.5]), "must map columns"),
        (lambda: Frank(2).inverse_rosenblatt([0.5, 2]), r"v\[1\] is 2.0"),
        (lambda: Frank(2).rosenblatt([0.5]), "2 columns"),
        (lambda: Rotated(Frank(2), [True]), "each of the copula's 2 coordinates"),
        (lambda: Rotated(Frank(2), [0, 1]), "True or False"),
        (lambda: Rotated("frank", [True, True]), "must be a copula"),
        (lambda: Rotated(Frank(2, 30), [True] * 30).cdf([0.5] * 30), "too many"),
    ],
)
def test_errors(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize(
    "copula",
    [Clayton(2), Clayton(40), Clayton(-0.7), Frank(-5), Gumbel(2), Joe(3), StudentT(0.6, 1)],
    ids=repr,
)
def test_spearman_rho_is_the_integral_of_the_cdf(copula):
    nodes, weights = np.polynomial.legendre.leggauss(120 if hasattr(copula, "corr") else 700)
    cdf = copula.cdf(np.stack(np.meshgrid(nodes, nodes), axis=-1) / 2 + 0.5)
    expected = 3 * weights @ cdf @ weights - 3
    assert of_pair(copula.spearman_rho, copula) == pytest.approx(expected, abs=1e-7)


def test_spearman_rho_where_it_has_a_closed_form():
    debye = [integrate.quad(lambda t, k=k: k * t**k / np.expm1(t), 0, 5)[0] / 5**k for k in (1, 2)]
    assert Frank(5, 3).spearman_rho == pytest.approx(1 - 12 / 5 * (debye[0] - debye[1]), abs=1e-12)
    assert Clayton(1).spearman_rho == pytest.approx(4 * np.pi**2 - 39, abs=1e-12)
    assert Clayton(0).spearman_rho == Independence(3).spearman_rho == 0
    np.testing.assert_allclose(Gaussian(CORR).spearman_rho, 6 / np.pi * np.arcsin(CORR / 2))
    np.testing.assert_allclose(StudentT(CORR, 1e9).spearman_rho, Gaussian(CORR).spearman_rho)


@pytest.mark.parametrize(
    "copula",
    [Clayton(2), Frank(5), Gumbel(2), Joe(2), Gaussian(0.2), StudentT(CORR, 2), *ROTATED],
    ids=repr,
)
def test_tail_dependence_is_the_limit_of_the_cdf(copula):
    q, rest = 1e-9, [1] * (copula.dim - 2)
    limits = copula.cdf([q, q, *rest]) / q, (copula.cdf([1 - q, 1 - q, *rest]) - 1 + 2 * q) / q
    for coefficient, limit in zip(copula.tail_dependence, limits, strict=True):
        assert np.shape(coefficient) == np.shape(copula.spearman_rho) == np.shape(copula.tau)
        assert of_pair(coefficient, copula) == pytest.approx(limit, abs=1e-3)


@pytest.mark.parametrize("copula", ROTATED, ids=repr)
def test_a_rotation_is_the_law_of_the_flipped_draws(copula):
    inner = copula.copula.sample(20_000, random_state=0)
    u = np.where(copula.flip, 1 - inner, inner)
    np.testing.assert_allclose(copula.logpdf(u), copula.copula.logpdf(inner), atol=1e-7)
    frequencies = [(u <= corner).all(axis=1).mean() for corner in u[:5]]
    assert copula.cdf(u[:5]) == pytest.approx(frequencies, abs=0.015)
    for j in range(1, copula.dim):
        assert of_pair(copula.tau, copula, 0, j) == pytest.approx(kendall_tau(u)[0, j], abs=0.02)
        rho = np.corrcoef(u.T)[0, j]
        assert of_pair(copula.spearman_rho, copula, 0, j) == pytest.approx(rho, abs=0.02)


def test_rotations_compose():
    twice = Rotated(Rotated(Clayton(2), [True, False]), np.array([True, True]))
    assert twice == Rotated(Clayton(2), [False, True])


def test_the_new_families_are_saved_and_loaded(tmp_path):
    X = Joe(2, 3).sample(60, random_state=0)
    model = pycredal.CopulaBayesClassifier("joe").fit(X, np.arange(60) % 2)
    model.copulas_[1] = Rotated(model.copulas_[1], [True, False, True])
    pycredal.save(model, tmp_path / "model")
    loaded = pycredal.load(tmp_path / "model")
    assert loaded.copulas_ == model.copulas_
    assert "before flipping 'a', 'c'" in "".join(loaded._describe(list("abc"), None))
