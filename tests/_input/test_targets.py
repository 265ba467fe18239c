import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from pycredal._input import as_counts, check_classes, check_labels, check_weights, class_factors


@pytest.mark.parametrize(
    "y",
    [
        ["b", "a", "b"],
        np.array([7, 3, 7], dtype=">i4"),
        [2.0, -1.0, 2.0],
        [True, False, True],
        pd.Series([2, 1, 2], dtype=object),
        pd.Series([2, 1, 2], dtype="Int64"),
        pd.Series(pd.Categorical(["b", "a", "b"], categories=["c", "b", "a"])),
    ],
)
def test_classes_are_the_sorted_values_that_occur(y):
    classes, codes = check_classes(y, 3)
    assert_array_equal(codes, [1, 0, 1])
    assert classes[codes].tolist() == list(y)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0.5, 1], "continuous"),
        ([np.inf, 1], "infinity"),
        (["a", np.nan], "missing"),
        (pd.Series(["a", None], dtype="category"), "missing"),
        (["a", 1], "int and str"),
        ([1, 2, 3], "2 and 3 rows"),
        ([[0, 1], [1, 0]], "CalibratedLabelRanking"),
        (pd.Series([["a"], ["b"]]), "MultiLabelBinarizer"),
    ],
)
def test_bad_classes(y, message):
    with pytest.raises(ValueError, match=message):
        check_classes(y, 2)


@pytest.mark.parametrize("container", [list, np.array, sparse.coo_matrix, pd.DataFrame])
def test_labels(container):
    labels, names = check_labels(container([[0, 1, 1]]), 1)
    assert labels.tolist() == [[False, True, True]]
    assert names.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("Y", "message"),
    [
        ([0, 1], "reshape"),
        ([[0], [2]], "column 0 of Y has 2 in row 1"),
        ([["0"], ["1"]], "has '0' in row 0"),
        ([[0], [0.5]], "continuous"),
        (pd.DataFrame({"a": pd.array([True, None])}), "column 'a' of Y is missing"),
        ([[0], [0, 1]], "MultiLabelBinarizer"),
        ([[0]], "2 and 1 rows"),
    ],
)
def test_bad_labels(Y, message):
    with pytest.raises(ValueError, match=message):
        check_labels(Y, 2)


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, np.nan], [0, 0], ["a", "b"], [1e308] * 2])
def test_bad_weights(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        check_weights(weights, 2)


def test_only_weights_that_sum_to_one_are_scaled():
    assert_array_equal(as_counts(np.full(49, 1 / 49)), np.ones(49))
    assert_allclose(as_counts(np.array([0.25, 0, 0.75])), [0.5, 0, 1.5])
    assert_array_equal(as_counts(np.array([0.25, 0.5])), [0.25, 0.5])


def test_class_factors():
    classes, totals = np.array(["a", "b", "c"]), np.array([6.0, 2, 0])
    assert_allclose(class_factors("balanced", classes, totals), [2 / 3, 2, 1])
    assert_array_equal(class_factors({"b": 3}, classes, totals), [1, 3, 1])
    with pytest.raises(ValueError, match=r"keys \['B'\]"):
        class_factors({"B": 3}, classes, totals)
