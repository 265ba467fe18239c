import numpy as np
import pandas as pd
import pytest
from scipy import stats
from twins.stats import signed_rank_test

from pycredal.stats import wilcoxon

every_alternative = pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
every_zero_method = pytest.mark.parametrize("zero_method", ["wilcox", "pratt", "zsplit"])


@every_alternative
@every_zero_method
def test_exact_test_equals_enumeration(alternative, zero_method):
    rng = np.random.default_rng(0)
    for n in list(range(1, 12)) * 3:
        a, b = rng.integers(5, size=(2, n))
        result = wilcoxon(a, b, alternative=alternative, zero_method=zero_method)
        expected = signed_rank_test(a - b, alternative, zero_method)
        assert (result.statistic, result.pvalue) == expected
        assert (result.wins, result.ties, result.losses) == (sum(a > b), sum(a == b), sum(a < b))


@every_alternative
@every_zero_method
@pytest.mark.parametrize("correction", [True, False])
def test_normal_approximation_equals_scipys(alternative, zero_method, correction):
    a, b = np.random.default_rng(1).integers(9, size=(2, 80))
    options = {"alternative": alternative, "zero_method": zero_method, "correction": correction}
    expected = stats.wilcoxon(a, b, method="approx", **options).pvalue
    assert wilcoxon(a, b, method="normal", **options).pvalue == pytest.approx(expected, rel=1e-12)


def test_far_tail_and_choice_of_method():
    assert wilcoxon(np.arange(1, 61), np.zeros(60)).pvalue == 2.0**-59
    assert wilcoxon(np.arange(201), np.zeros(201)).pvalue == 2.0**-199
    assert wilcoxon(np.arange(202), np.zeros(202)).method == "normal"


@pytest.mark.parametrize("scale", [1e-300, 0.01, 0.1, 1 / 3, 1e300])
def test_units_do_not_matter(scale):
    a, b = np.random.default_rng(2).integers(85, 95, size=(2, 40))
    assert wilcoxon(a * scale, (b - 7) * scale + 7 * scale) == wilcoxon(a, b)


def test_rounding_of_single_precision_and_of_given_differences():
    a, b = np.random.default_rng(3).integers(70, 95, size=(2, 40))
    assert wilcoxon(np.float32(a / 100), np.float32(b / 100)) == wilcoxon(a, b)
    assert wilcoxon(a / 100 - b / 100, np.zeros(40)) == wilcoxon(a, b)


def test_scores_that_come_from_a_subtraction():
    for a, b in np.random.default_rng(4).integers(99_980, 100_000, size=(100, 2, 12)):
        assert wilcoxon(1 - b / 1e5, 1 - a / 1e5) == wilcoxon(a, b)
        assert wilcoxon(a / 1e5 - b / 1e5, np.zeros(12)) == wilcoxon(a, b)


def test_reordered_series_are_refused():
    a = pd.Series([3, 2], ["x", "y"])
    assert wilcoxon(a, a - 1).wins == 2
    with pytest.raises(ValueError, match="different orders"):
        wilcoxon(a, a[::-1])


def test_small_real_differences_count():
    assert wilcoxon([1 + 1e-13, 1e-20, 1e9], [1, 2e-20, 0]).statistic == 5


@every_alternative
@pytest.mark.parametrize("method", ["exact", "normal"])
def test_all_zero(alternative, method):
    result = wilcoxon([0.1 + 0.2, 0], [0.3, 0], alternative=alternative, method=method)
    assert (result.statistic, result.pvalue, result.ties) == (0, 1, 2)


@pytest.mark.parametrize(
    ("a", "options", "message"),
    [
        ([1, np.nan], {}, r"a has NaN or infinity at \[1\]"),
        ([1, None], {}, "NaN"),
        ([1, np.inf], {}, "infinity"),
        ([1], {}, "one length"),
        ([], {}, "not empty"),
        ([[1, 2]], {}, "1-dimensional"),
        (["1", "2"], {}, "numbers"),
        ([1, 2], {"alternative": "both"}, "alternative"),
        ([1, 2], {"method": "approx"}, "method"),
        ([1, 2], {"zero_method": "drop"}, "zero_method"),
    ],
)
def test_bad_input_is_named(a, options, message):
    with pytest.raises(ValueError, match=message):
        wilcoxon(a, [0, 0], **options)
