import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pycredal.stats import friedman


@pytest.mark.parametrize("n_levels", [3, 10**6])
def test_statistic_follows_from_scipys_chi_square(n_levels):
    n, k = 12, 5
    table = np.random.default_rng(0).integers(n_levels, size=(n, k))
    chi2 = stats.friedmanchisquare(*table.T).statistic
    expected = (n - 1) * chi2 / (n * (k - 1) - chi2)
    result = friedman(table, higher_is_better=False)
    assert result.statistic == pytest.approx(expected, rel=1e-12)
    assert result.pvalue == pytest.approx(stats.f.sf(expected, 4, 44), rel=1e-12)
    assert result.ranks == pytest.approx(stats.rankdata(table, axis=1).mean(axis=0))
    assert friedman(table, higher_is_better=True).ranks == pytest.approx(k + 1 - result.ranks)


@pytest.mark.parametrize(("k", "q"), [(2, 1.960), (4, 2.569), (10, 3.164)])
def test_critical_difference_follows_the_published_table(k, q):
    result = friedman(np.eye(14, k), higher_is_better=True)
    assert result.critical_difference == pytest.approx(q * np.sqrt(k * (k + 1) / 84), abs=1e-3)


def test_full_agreement_and_no_difference():
    agreed = friedman([[1, 2, 2], [4, 7, 7], [0, 1, 1]], higher_is_better=True)
    assert (agreed.statistic, agreed.pvalue) == (np.inf, 0)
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
