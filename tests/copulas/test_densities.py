import numpy as np
import pandas as pd
import pytest
from twins import copula_grid as grid
from twins import copulas as twin

from pycredal._core.context import AVAILABLE_CPUS, forced_cpu
from pycredal.copulas import Clayton, Frank, Gaussian, Gumbel, Independence, Joe, StudentT

CORR = np.array([[1, 0.5, -0.2], [0.5, 1, 0.3], [-0.2, 0.3, 1]])
TRIVARIATE = [Clayton(2, 3), Frank(2, 3), Gumbel(2, 3), Gaussian(CORR), StudentT(CORR, 4)]
EXTREME = [
    *(Clayton(theta, d) for theta in (5e-324, 1e-90, 1e3, 1.7e308) for d in (2, 4)),
    *(Frank(theta, d) for theta in (5e-324, 1e-90, 1e3, 1.7e308) for d in (2, 4)),
    *(Gumbel(theta, d) for theta in (1 + 2e-16, 1e3, 1.7e308) for d in (2, 4)),
    *(Joe(theta, d) for theta in (1 + 2e-16, 1e3, 1.7e308) for d in (2, 4)),
    *(Clayton(theta) for theta in (-1, -1 + 1e-16, -0.5, -1e-90, -1e-300)),
    *(Frank(theta) for theta in (-1.7e308, -1e3, -1e-90)),
    *(StudentT(-0.9, df) for df in (5e-324, 1e-30, 1e-3, 1, 1e15, 1.7e308)),
    StudentT(CORR, 1e-3),
    Gaussian(1 - 1e-15),
    Gaussian(CORR),
]


def assert_matches_twin(copula):
    u = grid.hard_points(copula, np.random.default_rng(0))
    exact = grid.exact_logpdf(copula, u)
    for cpu in AVAILABLE_CPUS:
        with forced_cpu(cpu):
            assert twin.difference(copula.logpdf(u), exact) < 1e-10


@pytest.mark.parametrize("family", grid.FAMILIES)
@pytest.mark.parametrize(("d", "tau"), [(2, 0.99), (3, 1e-8), (8, 0.5), (20, 0.99)])
def test_log_density_matches_mpmath(family, d, tau):
    for copula in grid.copulas_with_tau(family, d, tau):
        assert_matches_twin(copula)


@pytest.mark.parametrize(
    "copula",
    [
        *(Clayton(theta) for theta in (-1e-8, -0.3, -0.8)),
        *(Frank(theta) for theta in (-1e-7, -4, -300)),
        *(StudentT(CORR, df) for df in (0.01, 0.9, 1000)),
        Clayton(3, 200),
        Frank(3, 200),
        Gumbel(1.2, 50),
        Joe(1.2, 200),
    ],
    ids=repr,
)
def test_negative_dependence_tiny_df_and_many_dimensions_match_mpmath(copula):
    assert_matches_twin(copula)


def test_known_values():
    expected = [-3.281731979977, -0.483609084893, -1.544624175682, 0.480070482441, 0.448952684424]
    assert [c.logpdf([0.1, 0.4, 0.8]) for c in TRIVARIATE] == pytest.approx(expected, abs=1e-12)


def test_the_t_tends_to_the_gaussian():
    u = Gaussian(CORR).sample(100, random_state=0)
    for df in (1e14, 1e300):
        assert twin.difference(StudentT(CORR, df).logpdf(u), Gaussian(CORR).logpdf(u)) < 1e-11


@pytest.mark.parametrize(
    "copula", [Clayton(0, 3), Frank(0, 3), Gumbel(1, 3), Joe(1, 3), Independence(3)]
)
def test_independence_is_exact(copula):
    u = np.random.default_rng(0).random((20, 3))
    assert (copula.logpdf(u) == 0).all()
    assert (copula.cdf(u) == u.prod(axis=1)).all()
    assert copula.tau == 0


@pytest.mark.parametrize("copula", [*TRIVARIATE, Joe(2, 3), Clayton(-0.2), Frank(-5)], ids=repr)
def test_density_integrates_to_one(copula):
    steps = np.linspace(-2.6, 2.6, 70 if copula.dim == 3 else 600)  # the tanh-sinh rule
    nodes = 1 / (1 + np.exp(-np.pi * np.sinh(steps)))
    weights = np.pi * np.cosh(steps) * nodes * (1 - nodes) * (steps[1] - steps[0])
    total = copula.pdf(np.stack(np.meshgrid(*[nodes] * copula.dim), axis=-1))
    for _ in range(copula.dim):
        total = total @ weights
    assert total == pytest.approx(1, abs=1e-5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("copula", EXTREME, ids=repr)
def test_extreme_but_valid_input_never_gives_nan(copula):
    rng = np.random.default_rng(0)
    values = [0, 5e-324, 1e-300, 1e-17, 0.3, 0.5, 0.5 + 1e-16, 1 - 1e-16, 1]
    u = np.vstack([rng.choice(values, (150, copula.dim)), np.outer(values, np.ones(copula.dim))])
    assert (copula.logpdf(u) < np.inf).all()
    assert (copula.pdf(u) >= 0).all()
    u = u[-20:] if isinstance(copula, Gaussian | StudentT) and copula.dim > 2 else u
    assert ((copula.cdf(u) >= 0) & (copula.cdf(u) <= u.min(axis=1))).all()
    assert (np.abs(copula.tau) <= 1).all()
    sample = copula.sample(2000, random_state=0)
    assert ((sample > 0) & (sample < 1)).all()
    assert np.abs(np.sort(sample, axis=0).T - np.linspace(0, 1, 2000)).max() < 0.05
    for transformed in (copula.rosenblatt(u), copula.inverse_rosenblatt(u)):
        assert ((transformed >= 0) & (transformed <= 1)).all()
    assert (np.abs([copula.spearman_rho, *copula.tail_dependence]) <= 1).all()
    if hasattr(copula, "generator"):
        assert not np.isnan(copula.generator([0, 1e-300, 1, 1e300, np.inf])).any()
        assert (copula.inverse_generator(values) >= 0).all()


def test_negative_clayton_has_no_density_outside_its_support():
    copula = Clayton(-0.5)
    assert copula.logpdf([0.2, 0.2]) == -np.inf
    assert copula.pdf([0.2, 0.2]) == copula.cdf([0.2, 0.2]) == 0
    assert copula.pdf([0.3, 0.3]) == pytest.approx(0.5 / 0.3)


@pytest.mark.parametrize("copula", TRIVARIATE, ids=repr)
def test_shapes_and_layouts(copula):
    u = np.random.default_rng(0).random((130, 3)).astype(np.float32)
    expected = copula.logpdf(u.astype(float))
    frozen = np.asfortranarray(u, dtype=float)
    frozen.flags.writeable = False
    for same in (u, frozen, np.repeat(u, 2, axis=1)[:, ::2], pd.DataFrame(u), u.tolist()):
        assert (copula.logpdf(same) == expected).all()
    assert copula.logpdf(u.reshape(10, 13, 3)).shape == (10, 13)
    assert isinstance(copula.logpdf(u[77]), float)
    assert copula.logpdf(u[77]) == expected[77]
    assert copula.logpdf(u[:0]).shape == copula.cdf(u[:0]).shape == (0,)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Clayton(-1.5), r"at least -1 .* got -1.5"),
        (lambda: Clayton(-0.1, 3), r"at least 0 .* 3 dimensions; got -0.1"),
        (lambda: Frank(-2, 3), r"at least 0 .* got -2"),
        (lambda: Gumbel(0.5), r"at least 1 .* got 0.5"),
        (lambda: Frank(np.nan), "theta must be a finite number"),
        (lambda: Gumbel(2, 1), "dim must be a whole number, at least 2"),
        (lambda: StudentT(CORR, 0), "df .* above 0; got 0"),
        (lambda: Gaussian(1.0), "between -1 and 1; got 1.0"),
        (lambda: Gaussian([[1, 0.5]]), "square"),
        (lambda: Gaussian([[2, 0], [0, 1]]), r"diagonal, but corr\[0, 0\] is 2.0"),
        (lambda: Gaussian([[1, 1.5], [1.5, 1]]), r"\(-1, 1\).*corr\[0, 1\] is 1.5"),
        (lambda: Gaussian([[1, np.nan], [np.nan, 1]]), "is nan"),
        (lambda: Gaussian([[1, 0.5], [0.4, 1]]), "symmetric"),
        (lambda: Gaussian(1.9 * np.eye(3) - 0.9), "positive definite.* -0.8"),
        (lambda: Frank(2).logpdf([[0.1, 0.2], [0.3, 1.5]]), r"\[0, 1\], but u\[1, 1\] is 1.5"),
        (lambda: Frank(2).cdf([np.nan, 0.2]), r"u\[0\] is nan"),
        (lambda: Frank(2).pdf([0.1, 0.2, 0.3]), r"2 columns.*\(3,\)"),
        (lambda: Frank(2).generator(-1), r"\[0, inf\], but t is -1.0"),
        (lambda: Frank(2).inverse_generator([0.5, 2]), r"u\[1\] is 2.0"),
        (lambda: Frank(2).sample(-1), "n must be"),
        (lambda: Frank(2).sample(1, random_state="seed"), "random_state must be"),
    ],
)
def test_errors_name_the_value_and_the_range(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_text_and_complex_numbers_are_refused():
    for u in (["a", "b"], [0.1j, 0.2]):
        with pytest.raises(TypeError, match="u must be an array of real numbers"):
            Frank(2).logpdf(u)


def test_a_copula_keeps_its_own_matrix():
    corr = CORR.copy()
    copula = Gaussian(corr)
    corr[0, 1] = 0
    assert copula == Gaussian(CORR) != StudentT(CORR, 4)
    assert not copula.corr.flags.writeable
