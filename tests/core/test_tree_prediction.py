"""The quick ways through large trees give what the plain one gives, bit for bit."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from pycredal._core.tree_data import prepare
from pycredal._core.tree_growth import TreeOptions, grow_trees
from pycredal._core.tree_prediction import sum_probabilities


def large_trees(n_classes, strategy, n_levels=0):
    rng = np.random.default_rng(n_classes)
    X = np.column_stack([rng.normal(size=(6000, 3)), rng.integers(n_levels or 9, size=6000)])
    y = (np.floor(X[:, :3]).sum(axis=1) + X[:, 3]).argsort().argsort() * n_classes // len(X)
    X[rng.random(X.shape) < 0.03] = np.nan
    options = TreeOptions(s=0, prune=False, max_features=2, missing_strategy=strategy)
    data = prepare(X, [0, 0, 0, n_levels])
    return X, grow_trees(data, options, y, n_classes, n_trees=3, seeds=[0, 1, 2])


@pytest.mark.parametrize("n_levels", [0, 6])
@pytest.mark.parametrize("strategy", ["fractional", "learned"])
@pytest.mark.parametrize("n_classes", [2, 7])
def test_many_dense_rows_get_what_a_few_sparse_ones_get(n_classes, strategy, n_levels):
    X, trees = large_trees(n_classes, strategy, n_levels)
    assert np.diff(trees.offsets).min() > 128  # so that dense rows go down one by one
    many = np.tile(X[:50], (trees.n_nodes // 50 + 1, 1))  # so that leaves are remembered
    few = sparse.csr_array(X[:50])
    for bound, model in ("point", "idm"), ("lower", "npi"), ("upper", "idm"):
        settings = {"bound": bound, "s": 1.0, "model": model}
        expected = sum_probabilities(trees, few, **settings)
        for layout in np.ascontiguousarray, np.asfortranarray:
            sums = sum_probabilities(trees, layout(many), **settings)
            assert_array_equal(sums, np.resize(expected, sums.shape))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("count", [-1, np.nan, np.inf])
def test_a_count_must_be_finite_and_not_negative(count, dtype):
    trees = large_trees(2, "learned")[1]
    counts = trees.counts.astype(dtype)
    assert replace(trees, counts=counts.copy()).counts.dtype == dtype
    counts[-1, -1] = count
    with pytest.raises(ValueError, match="damaged"):
        replace(trees, counts=counts)
