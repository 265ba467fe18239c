import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError

from pycredal import C45Classifier, CredalC45Classifier
from pycredal.tree import export_graphviz, export_nodes, export_rules, export_text

X, Y = load_iris(return_X_y=True)
NAMES = ["sl", "sw", "pl", "pw"]


@pytest.fixture(scope="module")
def iris_tree():
    return C45Classifier().fit(X, np.array(["set", "ver", "vir"])[Y])


def test_text(iris_tree):
    assert export_text(iris_tree, feature_names=NAMES, max_depth=3).splitlines() == [
        "pw <= 0.6: set (50 of 50, p 1.00)",
        "pw > 0.6",
        "|   pw <= 1.7",
        "|   |   pl <= 4.9: ver (47 of 48, p 0.98)",
        "|   |   pl > 4.9: vir (4 of 6, p 0.67) ...",
        "|   pw > 1.7: vir (45 of 46, p 0.98)",
    ]


def test_each_rule_selects_the_rows_of_its_leaf(iris_tree):
    frame = pd.DataFrame(X, columns=NAMES)
    rules = export_rules(iris_tree, feature_names=NAMES)
    assert rules.rule.iloc[-1] == "pw > 1.7"
    assert rules.weight.sum() == 150
    assert rules.errors.sum() == 3
    for rule in rules.itertuples():
        assert frame.eval(rule.rule).tolist() == (iris_tree.apply(X) == rule.node).tolist()


def test_nodes_add_up_to_their_parents(iris_tree):
    nodes = export_nodes(iris_tree).set_index("node")
    sums = nodes.groupby("parent").count_vir.sum().drop(-1)
    assert sums.to_dict() == nodes[~nodes.is_leaf].count_vir.to_dict()
    assert len(export_nodes(iris_tree, max_depth=1)) == 3


def test_a_single_leaf():
    model = CredalC45Classifier().fit([[0]] * 3, ["a", "a", "b"])
    assert export_text(model) == "a (2 of 3, p 0.50 to 0.75)"
    assert export_rules(model).rule.tolist() == ["always"]
    assert "->" not in export_graphviz(model)


def test_names_stay_text():
    name, value = 'size"]; 9 [label="\\', "<b>&amp;\n\x1b"
    frame = pd.DataFrame({name: pd.Categorical([value] * 5 + ["é"] * 5, [value, "é", "none"])})
    model = CredalC45Classifier().fit(frame, ['"'] * 5 + ["\\N"] * 5)
    assert export_text(model).splitlines() == [
        name + r' = <b>&amp;\n\x1b: " (5 of 5, p 0.83 to 1.00)',
        name + r" = é: \N (5 of 5, p 0.83 to 1.00)",
        name + ' = none: " (no rows)',
    ]
    assert export_nodes(model).feature[0] == name
    statements = export_graphviz(model).splitlines()[3:-1]
    assert len(statements) == 7
    for statement in statements:
        assert re.fullmatch(
            r'  \d( -> \d)? \[label="([^"\\]|\\["\\n])*"(, style=\w+)?\];', statement
        )
    assert "&amp;amp;" in statements[2]


@pytest.mark.parametrize("export", [export_text, export_graphviz, export_nodes, export_rules])
def test_bad_arguments(export, iris_tree):
    with pytest.raises(NotFittedError):
        export(C45Classifier())
    with pytest.raises(TypeError, match="pair_estimator"):
        export("tree")
    with pytest.raises(ValueError, match="feature_names"):
        export(iris_tree, feature_names=["one"])
    with pytest.raises(ValueError, match="max_depth"):
        export(iris_tree, max_depth=-1)


def test_a_nearly_weightless_leaf_is_shown_as_it_predicts():
    table = pd.DataFrame({"c": list("aaaaaabbbbc")})
    model = C45Classifier().fit(table, [0] * 6 + [1] * 5, [1] * 10 + [1e-8])
    rule = export_rules(model).iloc[-1]
    assert rule.node == model.apply(table)[-1]
    assert rule.prediction == model.predict(table)[-1] == 0
    assert [rule.lower, rule.upper] == [end[-1, 0] for end in model.predict_interval(table)]
