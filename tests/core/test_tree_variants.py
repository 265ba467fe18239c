"""The fast variants against the general loops, on data too large for the slow twin."""

import pickle
from itertools import product

import numpy as np
import pytest
from scipy import sparse

from pycredal._core.context import AVAILABLE_CPUS, forced_cpu
from pycredal._core.tree_data import prepare
from pycredal._core.tree_growth import TreeOptions, grow_trees
from pycredal._core.tree_prediction import apply_trees, sum_probabilities
from pycredal._core.tree_table import TableJoiner, TreeTable

# Weights this close to 1 change no split, but keep a tree from the scans for integer weights. A
# class that never occurs keeps it from those for two classes.
NEARLY_ONE = 1 + 2.0**-48


def assert_variants_agree(X, y, n_categories, options, weights=None):
    data = prepare(X, n_categories)
    nearly_ones = np.full(len(y), NEARLY_ONE)
    general = grow_trees(data, options, y, 3, weights=nearly_ones if weights is None else weights)
    assert general.n_nodes > 1
    for cpu, own in product(AVAILABLE_CPUS, [None, nearly_ones] if weights is None else [weights]):
        with forced_cpu(cpu):
            fast = grow_trees(data, options, y, 2, weights=own)
        np.testing.assert_array_equal(fast.feature, general.feature)
        np.testing.assert_array_equal(fast.threshold, general.threshold)


@pytest.mark.parametrize("s", [0, 1])
def test_long_columns_whose_gains_rise_by_less_than_the_tolerance(s):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150_000, 2))
    X[:, 1] = X[:, 1].round(3)
    y = X @ [0.05, 0.1] + rng.normal(size=len(X)) > 0
    assert_variants_agree(X, y, np.zeros(2), TreeOptions(s=s, max_depth=3, prune=False))


@pytest.mark.parametrize("s", [0, 1, 2.5])
@pytest.mark.parametrize("kinds", [[0], [2], [0, 2]], ids=["numeric", "categorical", "mixed"])
def test_noisy_chains_on_binary_columns(s, kinds):
    rng = np.random.default_rng(1)
    X = rng.random((700, 300)) < rng.beta(0.5, 12, 300)
    y = X[:, :20].any(axis=1) ^ (rng.random(700) < 0.2)
    assert_variants_agree(
        sparse.csr_array(X, dtype=float), y, np.resize(kinds, 300), TreeOptions(s)
    )


@pytest.mark.parametrize("s", [0, 1, 2.5])
@pytest.mark.parametrize("strategy", ["fractional", "learned"])
@pytest.mark.parametrize("spread", [0.3, 6])
def test_fractional_weights_of_any_size(s, strategy, spread):
    rng = np.random.default_rng(5)
    X = rng.normal(size=(3000, 3))
    X[:, 1] = X[:, 1].round(1)
    X[:, 2] *= rng.random(len(X)) < 0.1
    y = X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=len(X)) / 2 > 0
    X[:, :2][rng.random((len(X), 2)) < 0.1] = np.nan
    options = TreeOptions(s=s, max_depth=10, prune=False, missing_strategy=strategy)
    assert_variants_agree(X, y, np.zeros(3), options, rng.lognormal(0, spread, len(X)))


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("strategy", ["fractional", "learned"])
def test_dense_rows_go_down_a_large_tree_as_sets_of_sparse_rows_do(order, strategy):
    rng = np.random.default_rng(6)
    X = np.column_stack([rng.normal(size=(3000, 2)), rng.integers(6, size=(3000, 2))])
    y = np.digitize(X[:, 0] + X[:, 1] + X[:, 2] % 2 + rng.normal(size=len(X)), [0, 1])
    X[:, 1:3][rng.random((len(X), 2)) < 0.05] = np.nan
    options = TreeOptions(s=0, prune=False, missing_strategy=strategy)
    tree = grow_trees(prepare(X, [0, 0, 6, 7]), options, y, 3)
    assert tree.n_nodes > 500
    X[rng.random(X.shape) < 0.1] = np.nan
    X[::9, 3] = 6  # which ends in empty leaves
    for predict in apply_trees, sum_probabilities:
        expected = predict(tree, sparse.csr_array(X))
        np.testing.assert_array_equal(predict(tree, np.asarray(X, order=order)), expected)


def test_binary_columns_too_thin_for_bit_sets_are_found_in_their_rows():
    rng = np.random.default_rng(2)
    narrow = sparse.csr_array(rng.random((800, 40)) < 0.06, dtype=float)
    y = (narrow[:, :8].sum(axis=1) > 0) ^ (rng.random(800) < 0.2)
    wide = sparse.csr_array((narrow.data, narrow.indices, narrow.indptr), shape=(800, 100_000))
    data = [prepare(X, np.zeros(X.shape[1])) for X in (narrow, wide)]
    assert [len(each.arrays["binary_bits"]) > 0 for each in data] == [True, False]
    with_bits, without = (grow_trees(each, TreeOptions(s=0), y, 2) for each in data)
    np.testing.assert_array_equal(with_bits.feature, without.feature)
    np.testing.assert_array_equal(with_bits.counts, without.counts)


@pytest.mark.parametrize(
    "values",
    [
        np.r_[-1.7e308, np.linspace(-1, 1, 200), 1.7e308],
        np.arange(200) * 5e-324,
        2.0 ** np.arange(-500, 500),
        np.r_[np.zeros(50), -np.zeros(50), np.arange(-3, 4)],
        np.random.default_rng(0).standard_cauchy(70_000).round(2),
    ],
    ids=["huge range", "subnormal", "one crowded bucket", "signed zeros", "long"],
)
def test_prepared_columns_are_sorted(values):
    column = np.random.default_rng(3).permutation(values)
    arrays = prepare(column[:, None], np.zeros(1)).arrays
    if arrays["ranks"].size:
        np.testing.assert_array_equal(arrays["values"][arrays["ranks"]], column)
    np.testing.assert_array_equal(arrays["values"], np.unique(column))


def test_joined_tables_predict_the_sum_and_pickle():
    rng = np.random.default_rng(4)
    X = rng.normal(size=(200, 3))
    data, y = pickle.loads(pickle.dumps(prepare(X, np.zeros(3)))), X[:, 0] * X[:, 1] > 0.1
    tables = [grow_trees(data, TreeOptions(), y, 2, weights=w) for w in (None, rng.random(200) + 1)]
    assert [table.counts.dtype for table in tables] == [np.float32, np.float64]
    joiner = TableJoiner(2, data.n_categories)
    for table in tables:
        joiner.append(table)
    joined = pickle.loads(pickle.dumps(joiner.finish()))
    expected = sum(sum_probabilities(table, X) for table in tables)
    np.testing.assert_array_equal(sum_probabilities(joined, X), expected)


@pytest.mark.parametrize(
    "damage",
    [
        {"child": np.int32([0, -1, -1])},
        {"child": np.int32([1, -1])},
        {"child": np.int64([1, -1, -1])},
        {"feature": np.int32([1, -1, -1])},
        {"feature": np.int32([-1, -1, -1])},
        {"threshold": np.full(3, np.nan)},
        {"counts": -np.ones((3, 2))},
        {"counts": np.ones((3, 0))},
        {"offsets": np.int64([0, 4])},
        {"offsets": np.int64([])},
        {"n_categories": np.int32([3])},
    ],
)
def test_damaged_tables_never_reach_a_walk(damage):
    stump = {
        "offsets": np.int64([0, 3]),
        "feature": np.int32([0, -1, -1]),
        "child": np.int32([1, -1, -1]),
        "threshold": np.array([0.5, np.nan, np.nan]),
        "counts": np.ones((3, 2)),
        "n_categories": np.int32([0]),
    }
    assert TreeTable(**stump).n_nodes == 3
    with pytest.raises(ValueError, match=r"damaged|are needed"):
        TreeTable(**stump | damage)
