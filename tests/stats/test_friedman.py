import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from twins.stats import friedman_pvalue

from pycredal.stats import friedman


@pytest.mark.parametrize("n_levels", [3, 10**6])
def test_statistic_follows_from_scipys_chi_square(n_levels):
    n, k = 30, 7
    table = np.random.default_rng(0).integers(n_levels, size=(n, k))
    chi2 = stats.friedmanchisquare(*table.T).statistic
    expected = (n - 1) * chi2 / (n * (k - 1) - chi2)
    result = friedman(table, higher_is_better=False)
    assert result.statistic == pytest.approx(expected, rel=1e-12)
    assert result.pvalue == pytest.approx(stats.f.sf(expected, 6, 174), rel=1e-12)
    assert result.method == "F"
    assert result.ranks == pytest.approx(stats.rankdata(table, axis=1).mean(axis=0))
    assert friedman(table, higher_is_better=True).ranks == pytest.approx(k + 1 - result.ranks)


@pytest.mark.parametrize(("k", "q"), [(2, 1.960), (4, 2.569), (10, 3.164)])
def test_critical_difference_follows_the_published_table(k, q):
    result = friedman(np.eye(14, k), higher_is_better=True)
    assert result.critical_difference == pytest.approx(q * np.sqrt(k * (k + 1) / 84), abs=1e-3)


def test_full_agreement_and_no_difference():
    agreed = friedman([[1, 2, 2], [4, 7, 7], [0, 1, 1]], higher_is_better=True)
    assert (agreed.statistic, agreed.pvalue) == (np.inf, pytest.approx(1 / 9))
    level = friedman([[0.1 + 0.2, 0.3], [1, 1]], higher_is_better=True)
    assert (level.statistic, level.pvalue) == (0, 1)


def test_a_frame_names_the_ranks():
    result = friedman(pd.DataFrame({"a": [1, 1], "b": [2, 2]}), higher_is_better=True)
    assert result.ranks.to_dict() == {"a": 2, "b": 1}


@pytest.mark.parametrize(
    ("table", "message"),
    [([[1, 2]], "two data sets"), ([1, 2], "2-dim"), ([[1, 2], [1, np.nan]], "NaN")],
)
def test_bad_input_is_named(table, message):
    with pytest.raises(ValueError, match=message):
        friedman(table, higher_is_better=True)


@pytest.mark.parametrize("n_levels", [2, 3, 10**6])
@pytest.mark.parametrize("shape", [(2, 2), (9, 2), (5, 3), (3, 4), (2, 5)])
def test_the_exact_p_value_is_that_of_trying_every_order(shape, n_levels):
    rng = np.random.default_rng(0)
    for lead in (0, 0, n_levels // 2):
        table = rng.integers(n_levels, size=shape) + lead * np.arange(shape[1])
        result = friedman(table, higher_is_better=True)
        assert (result.pvalue, result.method) == (pytest.approx(friedman_pvalue(table)), "exact")


@pytest.mark.parametrize(("n", "k"), [(2, 3), (5, 3), (30, 5), (2, 12), (6, 20)])
def test_a_unanimous_order_has_its_chance(n, k):
    pvalue = friedman([list(range(k))] * n, higher_is_better=True).pvalue
    assert pvalue == pytest.approx(math.factorial(k) ** (1.0 - n), rel=1e-9, abs=0)


def test_no_p_value_is_zero():
    assert friedman([list(range(12))] * 200, higher_is_better=True).pvalue > 0


def test_alpha_sets_the_critical_difference():
    result = friedman(np.eye(14, 4), higher_is_better=True, alpha=0.1)
    assert result.critical_difference == pytest.approx(2.291 * np.sqrt(20 / 84), abs=1e-3)
    with pytest.raises(ValueError, match="alpha"):
        friedman(np.eye(3), higher_is_better=True, alpha=5)
