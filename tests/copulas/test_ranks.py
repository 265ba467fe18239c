import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from twins import copulas as twin

from pycredal._core.context import AVAILABLE_CPUS, forced_cpu
from pycredal.copulas import kendall_tau, pseudo_observations


@pytest.mark.parametrize("cpu", AVAILABLE_CPUS)
@pytest.mark.parametrize("n", [1, 2, 17, 300])
def test_tau_matches_the_count_over_pairs(cpu, n):
    rng = np.random.default_rng(n)
    X = np.floor((rng.random((n, 1)) + rng.random((n, 5))) * [1e9, 1e9, -10, 1, 0])
    X[:, 1:][rng.random((n, 4)) < 0.2] = np.nan
    expected = np.array([[twin.kendall_tau(a, b) for a in X.T] for b in X.T])
    np.fill_diagonal(expected, 1)
    with forced_cpu(cpu):
        np.testing.assert_allclose(kendall_tau(X), expected, atol=1e-15)


def test_tau_with_more_pairs_than_32_bits_hold():
    X = np.round(np.random.default_rng(0).normal(size=(100_000, 2)).cumsum(axis=1), 4)
    assert kendall_tau(X)[0, 1] == pytest.approx(stats.kendalltau(*X.T).statistic, abs=1e-14)
    assert kendall_tau(X[:, [0, 0]] * [1, -1])[0, 1] == -1


def test_signed_zeros_tie_and_infinities_rank():
    X = [[-0.0, 1], [0.0, 2], [1, 2], [np.inf, 3]]
    assert kendall_tau(X)[0, 1] == pytest.approx(0.8)
    assert pseudo_observations(X)[:, 0].tolist() == [0.3, 0.3, 0.6, 0.8]


def test_pseudo_observations_are_average_ranks():
    X = np.random.default_rng(0).integers(0, 9, (40, 3))
    assert (pseudo_observations(X) == stats.rankdata(X, axis=0) / 41).all()
    assert (pseudo_observations(X[:, 0]) == stats.rankdata(X[:, 0]) / 41).all()


def test_missing_values_keep_their_place():
    frame = pd.DataFrame({"a": pd.array([5, None, 1, 3], dtype="Int64"), "b": np.nan})
    expected = np.column_stack([[0.75, np.nan, 0.25, 0.5], np.full(4, np.nan)])
    np.testing.assert_array_equal(pseudo_observations(frame), expected)


@pytest.mark.parametrize("function", [kendall_tau, pseudo_observations])
def test_errors(function):
    with pytest.raises(ValueError, match="must be a table"):
        function(np.empty((0, 2)))
    with pytest.raises(ValueError, match="real numbers"):
        function(pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}))
    with pytest.raises(TypeError, match="toarray"):
        function(sparse.eye_array(3))


def test_ordered_categories_and_times_rank_in_their_own_order():
    places = np.array([2, 0, np.nan, 1, 2])
    frame = pd.DataFrame(
        {
            "words": pd.Categorical(["hi", "lo", None, "mid", "hi"], ["lo", "mid", "hi"], True),
            "grades": pd.Categorical([1, 5, None, 3, 1], [5, 4, 3, 2, 1], True),
            "day": pd.to_datetime(places, unit="D", utc=True),
            "wait": pd.to_timedelta(places, unit="h"),
            "number": pd.array(places, dtype="Int64"),
        }
    )
    expected = [0.7, 0.2, np.nan, 0.4, 0.7]
    np.testing.assert_array_equal(pseudo_observations(frame).T, [expected] * 5)
    np.testing.assert_array_equal(pseudo_observations(frame["words"]), expected)
    np.testing.assert_allclose(kendall_tau(frame), 1)
    with pytest.raises(ValueError, match=r"'words' .* make it an ordered categorical"):
        pseudo_observations(frame.assign(words=frame["words"].cat.as_unordered()))
