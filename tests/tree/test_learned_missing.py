"""Splits that learn where missing values go."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pycredal
from pycredal import BaggedLabelRanking, C45Classifier, CredalC45Classifier, CredalForestClassifier
from pycredal.tree import export_graphviz, export_rules, export_text


def learned(x, y):
    return CredalC45Classifier(missing_strategy="learned").fit(pd.DataFrame({"x": x}), y)


def conditions(tree):
    return [line.split(":")[0] for line in export_text(tree).splitlines()]


LOW, HIGH, GAPS = list(range(10)), list(range(10, 22)), [None] * 10


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        (LOW + HIGH + GAPS, "a" * 10 + "b" * 12 + "a" * 10, ["x <= 9 or missing", "x > 9"]),
        (LOW + HIGH + GAPS, "a" * 10 + "b" * 22, ["x <= 9", "x > 9 or missing"]),
        (LOW + HIGH + GAPS, "a" * 22 + "b" * 10, ["x is known", "x is missing"]),
        ([0] * 90 + GAPS, "a" * 90 + "b" * 10, ["x is known", "x is missing"]),
        (LOW + HIGH, "a" * 10 + "b" * 12, ["x <= 9", "x > 9 or missing"]),
        ([*"p" * 9, *"q" * 9, *GAPS], "a" * 9 + "b" * 19, ["x = p", "x = q or missing"]),
        ([*"pq" * 9, *GAPS], "a" * 18 + "b" * 10, ["x = p", "x = q", "x is missing"]),
        ([*"p" * 9, *"q" * 9], "a" * 9 + "b" * 9, ["x = p", "x = q"]),
    ],
)
def test_where_missing_values_go(x, y, expected, tmp_path):
    tree = learned(x, list(y))
    assert conditions(tree) == expected
    assert all(f'"{each[2:]}"' in export_graphviz(tree) for each in expected)
    pycredal.save(tree, tmp_path / "tree")
    for copy in tree, pickle.loads(pickle.dumps(tree)), pycredal.load(tmp_path / "tree"):
        assert conditions(copy) == expected
        assert "".join(copy.predict(pd.DataFrame({"x": x}))) == y


def test_values_beyond_the_training_range_are_still_known():
    tree = learned(LOW + GAPS, ["a"] * 10 + ["b"] * 10)
    assert tree.predict(pd.DataFrame({"x": [-1e308, 1e308, None]})).tolist() == ["a", "a", "b"]


def test_categories_that_were_never_missing_are_averaged_for_a_new_one():
    tree = learned([*"p" * 10, *"q" * 30], [*"a" * 10, *"b" * 30])
    with pytest.warns(UserWarning, match="Unknown categories"):
        assert_allclose(tree.predict_proba(pd.DataFrame({"x": ["new"]})), [[0.25, 0.75]])


def test_each_rule_holds_for_exactly_the_rows_of_its_leaf():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 3)), columns=[*"uvw"])
    y = (np.sin(3 * X.u) + X.v > 0) ^ (X.w > 1)
    X = X.mask(rng.random(X.shape) < 0.2)
    y ^= X.w.isna()
    tree = C45Classifier(missing_strategy="learned").fit(X, y)
    rules = export_rules(tree)
    for words in "is known", "is missing", "or missing":
        assert rules.rule.str.contains(words).any()
    for node, rule in zip(rules.node, rules.rule, strict=True):
        query = pd.Series([rule]).replace(
            {
                r"\((\w)([^)]*) or missing\)": r"(\1\2 or \1 != \1)",
                r"(\w) is missing": r"\1 != \1",
                r"(\w) is known": r"\1 == \1",
            },
            regex=True,
        )
        assert_array_equal(X.eval(query[0]), tree.apply(X) == node)


def test_complete_data_grow_the_same_tree_either_way():
    rng = np.random.default_rng(1)
    X = np.c_[rng.normal(size=(400, 3)), rng.integers(4, size=400)]
    y = X[:, 0] * X[:, 1] + (X[:, 3] == 2) + rng.normal(0, 0.3, 400) > 0
    trees = [
        CredalC45Classifier(categorical_features=[3], missing_strategy=each).fit(X, y)
        for each in ("fractional", "learned")
    ]
    assert export_text(trees[0]) == export_text(trees[1]).replace(" or missing", "")


@pytest.mark.parametrize("ensemble", [CredalForestClassifier, BaggedLabelRanking])
def test_ensembles_learn_from_what_is_missing_by_default(ensemble):
    rng = np.random.default_rng(2)
    y = rng.random((600, 2)) < 0.4
    X = np.where(y, np.nan, rng.normal(size=y.shape))
    y = y if ensemble is BaggedLabelRanking else y[:, 0]
    model = ensemble(10, max_features=None, random_state=0)
    assert model.fit(X[:400], y[:400]).score(X[400:], y[400:]) == 1
    model.set_params(missing_strategy="fractional")
    assert model.fit(X[:400], y[:400]).score(X[400:], y[400:]) < 0.8


@pytest.mark.parametrize("estimator", [C45Classifier, CredalForestClassifier, BaggedLabelRanking])
def test_an_unknown_strategy_is_refused(estimator):
    y = np.eye(4)[:, :2] if estimator is BaggedLabelRanking else [0, 0, 1, 1]
    with pytest.raises(ValueError, match=r"missing_strategy.*'fractional'.*'learned'"):
        estimator(missing_strategy="mean").fit(np.eye(4), y)
