import numpy as np
import pytest
from twins import copulas as twin

from pycredal._core.context import AVAILABLE_CPUS, forced_cpu
from pycredal.copulas import KernelMargin
from pycredal.copulas._margins import HeavyTailedMargin, NormalMargin

pytestmark = pytest.mark.filterwarnings("error")

SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "heavy-tailed": lambda rng, n: rng.standard_cauchy(n) ** 3,
    "clustered": lambda rng, n: rng.choice([0, 0, 0, 1e-2, 50], n) + 1e-3 * rng.random(n),
    "tied": lambda rng, n: rng.poisson(2, n).astype(float),
    "far from zero": lambda rng, n: 1e12 + rng.random(n) / 100,
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [1, 30, 1500])
def test_matches_the_plain_sums(shape, n):
    rng = np.random.default_rng(n)
    x = SHAPES[shape](rng, n)
    margin = KernelMargin(x)
    h = margin.bandwidth
    far = h * np.concatenate([rng.uniform(30, 31, 200), np.geomspace(1, 1e12, 50)])
    queries = rng.permutation(np.concatenate([SHAPES[shape](rng, 600), min(x) - far, max(x) + far]))
    log_density, cdf = twin.kernel_sums(x, h, queries)
    for cpu in AVAILABLE_CPUS:
        with forced_cpu(cpu):
            assert twin.difference(margin.logpdf(queries), log_density) < 1e-11
            np.testing.assert_allclose(margin.cdf(queries), cdf, rtol=1e-11, atol=1e-300)


def test_default_bandwidth_is_matlabs():
    assert KernelMargin([1, 3, 2, 5]).bandwidth == pytest.approx(1.1901, abs=5e-5)
    assert KernelMargin([1, 1, 1, 4]).bandwidth == pytest.approx(3 * (1 / 3) ** 0.2)
    assert KernelMargin([7, 7]).bandwidth == 1
    assert KernelMargin([1, 2], bandwidth=0.25).bandwidth == 0.25


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_any_unit_serves(unit):
    x = np.random.default_rng(0).normal(size=100)
    plain, scaled = KernelMargin(x), KernelMargin(x * unit)
    np.testing.assert_allclose(scaled.cdf(x * unit), plain.cdf(x), rtol=1e-12)
    np.testing.assert_allclose(scaled.logpdf(x * unit), plain.logpdf(x) - np.log(unit), rtol=1e-12)


@pytest.mark.parametrize("x", [[0, 5e-324], [-1.7e308, 1.7e308], [1e-300, 2e-300, 1e300]])
def test_extremes_never_give_nan(x):
    margin, queries = KernelMargin(x), [-np.inf, -1.7e308, 0, 1e-300, 1e300, np.inf]
    assert (margin.pdf(queries) >= 0).all()
    assert (np.diff(margin.cdf(queries)) >= 0).all()
    assert margin.cdf([-np.inf, np.inf]).tolist() == [0, 1]


def test_missing_values_and_shapes():
    margin = KernelMargin([1, None, 3, 2, np.nan, 5])
    assert margin.x.tolist() == [1, 2, 3, 5]
    values = margin.cdf([[np.nan, 2], [4, np.nan]])
    np.testing.assert_allclose(values, [[np.nan, margin.cdf(2)], [margin.cdf(4), np.nan]])
    assert isinstance(margin.pdf(2), float)
    assert margin.logpdf([]).shape == (0,)


@pytest.mark.parametrize(
    "margin",
    [KernelMargin([0, 1, 9], 0.5), HeavyTailedMargin([0, 1, 9], 0.5, 3, 2), NormalMargin(1, 2)],
)
def test_quantiles_invert_the_cdf(margin):
    u = np.array([0.9, 1e-9, 0.2, 0.5, 1 - 1e-9])
    np.testing.assert_allclose(margin.cdf(margin._quantile(u)), u, rtol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([],), "at least one value"),
        (([np.nan],), "at least one value"),
        (([1, np.inf],), r"x\[1\] is inf"),
        ((np.ones((3, 2)),), "one column"),
        (([1, 2], 0), "bandwidth .* above 0; got 0"),
    ],
)
def test_errors(arguments, message):
    with pytest.raises(ValueError, match=message):
        KernelMargin(*arguments)
