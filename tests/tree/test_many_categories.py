"""In an ensemble, a split on many categories must beat chance."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from twins.tree import Tree

from pycredal import BaggedLabelRanking, CredalForestClassifier
from pycredal._core.tree_data import prepare
from pycredal._core.tree_growth import TreeOptions, grow_trees
from pycredal._core.tree_prediction import sum_probabilities


@pytest.mark.parametrize("strategy", ["fractional", "learned"])
def test_the_test_is_the_twins(strategy):
    n_changed = n_split = 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = np.c_[rng.integers(12, size=(150, 2)), rng.normal(size=150)]
        y = np.where(rng.random(150) < 0.4, X[:, 0] % 3, rng.integers(3, size=150)).astype(int)
        X[rng.random(X.shape) < 0.1 * (seed % 2)] = np.nan
        weights = rng.poisson(1, 150) * (rng.uniform(0.5, 2, 150) if seed % 3 == 0 else 1)
        options = {"s": seed % 4 / 2, "prune": False, "missing_strategy": strategy}
        data = prepare(X, [12, 12, 0])
        tree, untested = (
            grow_trees(
                data, TreeOptions(**options, max_untested_categories=n), y, 3, weights=weights
            )
            for n in (8, 0)
        )
        twin = Tree(**options, max_untested_categories=8).fit(X, y, [12, 12, 0], weights)
        assert_allclose(sum_probabilities(tree, X), twin.predict_proba(X), atol=1e-12)
        n_changed += tree.n_nodes != untested.n_nodes
        n_split += (tree.feature == 0).any()
    assert n_changed > 0
    assert n_split > 0


@pytest.mark.parametrize("n_weightless", [0, 200])
def test_the_rows_of_a_very_common_category_count_too(n_weightless):
    """Without the weightless rows one category fills 7/8 of the column, which is held as sparse."""
    codes = np.r_[np.zeros(400), np.arange(1, 41), np.ones(n_weightless)]
    X, y = codes[:, None], (codes > 0).astype(int)
    weights = np.r_[np.full(440, 2), np.zeros(n_weightless)]
    options = {"s": 0, "prune": False, "max_untested_categories": 8}
    tree = grow_trees(prepare(X, [41]), TreeOptions(**options), y, 2, weights=weights)
    twin = Tree(**options).fit(X, y, [41], weights)
    assert tree.n_nodes == 42
    assert_allclose(sum_probabilities(tree, X), twin.predict_proba(X), atol=1e-12)


def postcodes(effect):
    """Two weak features and a postcode, whose part in the two labels is `effect`."""
    rng = np.random.default_rng(0)
    X, code = rng.normal(size=(5500, 2)), rng.integers(147, size=5500)
    Y = X + effect * rng.normal(size=(147, 2))[code] + rng.logistic(size=X.shape) > 0
    return pd.DataFrame(X, columns=["u", "v"]).assign(postcode=pd.Categorical(code)), Y


def change_in_accuracy(ensemble, effect):
    X, Y = postcodes(effect)
    y = Y if ensemble is BaggedLabelRanking else Y[:, 0]
    model = ensemble(30, max_features=2, random_state=0)
    with_it, without = (
        (model.fit(each[:1500], y[:1500]).predict(each[1500:]) == y[1500:]).mean()
        for each in (X, X.assign(postcode=0))
    )
    return with_it - without


@pytest.mark.parametrize("ensemble", [CredalForestClassifier, BaggedLabelRanking])
def test_a_useless_postcode_does_no_harm_and_a_telling_one_helps(ensemble):
    assert change_in_accuracy(ensemble, effect=0) > -0.015
    assert change_in_accuracy(ensemble, effect=2) > 0.05


def test_a_useless_postcode_is_not_important():
    X, Y = postcodes(effect=0)
    forest = CredalForestClassifier(30, random_state=0).fit(X[:1500], Y[:1500, 0])
    assert forest.feature_importances_.argmax() == 0
    assert forest.feature_importances_[2] < 0.05
