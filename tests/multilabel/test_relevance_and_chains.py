import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import ClassifierChain
from twins.tables import KINDS, as_frame, random_labels, random_table

from pycredal import BinaryRelevance, C45Classifier, CredalC45Classifier, EnsembleOfChains
from pycredal.multilabel import _chains


class Subclass(CredalC45Classifier):
    pass


def problem(kinds, missing=0.0):
    rng = np.random.default_rng(0)
    X, n_categories = random_table(rng, 150, kinds, missing)
    Y = random_labels(rng, X, 4)
    Y[:, 3] = Y[:, 0] ^ (rng.random(len(Y)) < 0.1)  # something for a chain to find
    return X, n_categories, Y


@pytest.mark.parametrize("base", [CredalC45Classifier(2), Subclass(2)], ids=repr)
def test_binary_relevance_is_a_tree_for_each_label(base):
    X, n_categories, Y = problem(KINDS, missing=0.1)
    X = as_frame(X, n_categories)
    model = BinaryRelevance(base).fit(X, Y)
    proba, predicted, partial = model.predict_proba(X), model.predict(X), model.predict_partial(X)
    for j in range(Y.shape[1]):
        tree = clone(base).fit(X, Y[:, j])
        lower, upper = (bound[:, 1] for bound in tree.predict_interval(X))
        assert_allclose(proba[:, j], tree.predict_proba(X)[:, 1], rtol=0, atol=1e-14)
        assert_array_equal(predicted[:, j], tree.predict(X))
        assert_array_equal(partial[:, j], np.select([lower > 0.5, upper <= 0.5], [1, 0], np.nan))
        assert_array_equal(model.label_estimator(j).apply(X), tree.apply(X))
    assert np.isnan(partial).any()


@pytest.mark.parametrize("container", [np.array, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("base", [C45Classifier(), Subclass(), LogisticRegression()], ids=repr)
def test_one_chain_equals_scikit_learns(base, container):
    X, _, Y = problem(["tied", "sparse", "binary", "tied"])
    order = [2, 0, 3, 1]
    expected = ClassifierChain(base, order=order).fit(X, Y)
    model = EnsembleOfChains(base, n_chains=1, order=order).fit(container(X), Y)
    assert_allclose(model.predict_proba(container(X)), expected.predict_proba(X), atol=1e-6)
    assert_array_equal(model.predict(container(X)), expected.predict(X))


@pytest.mark.parametrize("is_sparse", [False, True])
def test_batched_chains_equal_chains_fitted_tree_by_tree(is_sparse, monkeypatch):
    monkeypatch.setattr(_chains, "_MAX_DENSE_CELLS", 500)
    X, n_categories, Y = problem(KINDS, missing=0.1)
    X = as_frame(X, n_categories, is_sparse).rename(columns={"x0": "label_0"})
    if is_sparse:
        X["x1"] = pd.arrays.SparseArray(np.asarray(X.x1), fill_value=1.0)
    weights = np.arange(len(Y)) % 3
    batched, plain = (
        EnsembleOfChains(base(class_weight="balanced"), n_chains=3, random_state=0, n_jobs=2)
        .fit(X, Y, weights)
        .predict_proba(X)
        for base in (CredalC45Classifier, Subclass)
    )
    assert_array_equal(batched, plain)


def test_the_ensemble_is_the_mean_of_its_chains():
    X, _, Y = problem(["tied", "sparse", "continuous"])
    Y = pd.DataFrame(Y, columns=list("abcd"))
    model = EnsembleOfChains(n_chains=4, random_state=0).fit(X, Y)
    assert len(np.unique(model.orders_, axis=0)) > 1
    chains = [EnsembleOfChains(n_chains=1, order=Y.columns[o]).fit(X, Y) for o in model.orders_]
    assert_allclose(model.predict_proba(X), np.mean([c.predict_proba(X) for c in chains], axis=0))


@pytest.mark.parametrize("order", [[0], [0, 0], [0, 2], ["a", "b"], "random", 3])
def test_bad_orders(order):
    with pytest.raises(ValueError, match="order must"):
        EnsembleOfChains(order=order).fit([[0], [1]], [[0, 1], [1, 0]])


def test_chains_whose_mean_is_exactly_one_half_predict_no_label():
    X, Y = np.zeros((10, 1)), np.zeros((10, 1))
    model = EnsembleOfChains(n_chains=4).fit(X, Y)
    ones = [8, 9, 1, 2]
    assert 0.8 + 0.9 + 0.1 + 0.2 > 2
    model.chains_ = [clone(model).fit(X, np.arange(10)[:, None] < n).chains_[0] for n in ones]
    assert model.predict_proba(X[:1]).tolist() == [[0.5]]
    assert model.predict(X[:1]).tolist() == [[0]]


def test_chains_of_one_order_are_grown_once():
    X, _, Y = problem(["continuous", "tied"])
    model = EnsembleOfChains(n_chains=3, order=[3, 1, 0, 2]).fit(X, Y)
    assert len(model.chains_) == 3
    assert model.chains_[0] is model.chains_[2]
    single = clone(model).set_params(n_chains=1).fit(X, Y)
    assert_allclose(model.predict_proba(X), single.predict_proba(X), rtol=1e-15)


@pytest.mark.parametrize("n_rows", [1, 150])
def test_a_chain_lays_out_only_the_columns_that_it_tests(n_rows, monkeypatch):
    X, _, Y = problem(["sparse", "tied", "binary"])
    blank = sparse.csr_array((150, 5000))
    wide = sparse.hstack([blank, sparse.csr_array(X), blank], format="csr")
    model = EnsembleOfChains(n_chains=1, random_state=0)
    expected = model.fit(X[:n_rows], Y[:n_rows]).predict_proba(X)
    predict, widths = _chains.sum_probabilities, []

    def watched(tree, values):
        widths.append(values.shape[1])
        return predict(tree, values)

    monkeypatch.setattr(_chains, "sum_probabilities", watched)
    assert_array_equal(model.fit(wide[:n_rows], Y[:n_rows]).predict_proba(wide), expected)
    assert max(widths) <= 3 + 4
