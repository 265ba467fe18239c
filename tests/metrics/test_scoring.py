import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.datasets import make_multilabel_classification
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from pycredal import metrics

X, Y = make_multilabel_classification(60, 6, n_classes=4, random_state=0)


class ScoredByFeatures(KNeighborsClassifier):
    def predict_scores(self, X):
        return X[:, :4]


def test_scores_are_found_inside_pipelines_and_searches():
    inner = GridSearchCV(ScoredByFeatures(), {"n_neighbors": [1, 3]}, cv=2)
    pipeline = make_pipeline(StandardScaler(), "passthrough", make_pipeline(inner))
    model = GridSearchCV(pipeline, {}, scoring=metrics.get_scorer("coverage"), cv=2).fit(X, Y)
    result = metrics.evaluate(model, X, Y)
    assert result["coverage"] == metrics.coverage(Y, StandardScaler().fit_transform(X)[:, :4])
    assert result["f1"] == metrics.f1(Y, model.predict(X))
    assert len(result) == 8


def test_lists_of_probabilities_with_constant_labels():
    constant = np.c_[Y, np.zeros(60, int), np.ones(60, int)]
    model = make_pipeline(StandardScaler(), DecisionTreeClassifier()).fit(X, constant)
    assert metrics.evaluate(model, X, constant)["ranking_loss"] == 0


def test_decision_function_is_the_last_resort():
    model = RidgeClassifier().fit(X, Y)
    expected = metrics.ranking_loss(Y, model.decision_function(X))
    assert metrics.get_scorer("ranking_loss")(model, X, Y) == -expected < 0


@pytest.mark.parametrize("model", [LogisticRegression(), RidgeClassifier()])
def test_one_label_stays_multi_label(model):
    result = metrics.evaluate(model.fit(X, Y[:, 0]), X, Y[:, :1])
    assert result["subset_accuracy"] == model.score(X, Y[:, 0])
    assert result["one_error"] == pytest.approx(1 - Y[:, 0].mean())


def test_a_model_without_scores_serves_the_label_metrics():
    model = MultiOutputClassifier(RidgeClassifier()).fit(X, Y)
    scorer = pickle.loads(pickle.dumps(metrics.get_scorer("f1")))
    assert scorer(model, X, Y) == metrics.f1(Y, model.predict(X))
    with pytest.raises(TypeError, match="cannot rank"):
        metrics.evaluate(model, X, Y)


def test_labels_in_another_order_than_the_models_are_refused():
    model = ScoredByFeatures().fit(X, Y)
    model.label_names_ = np.array(list("abcd"))
    with pytest.raises(ValueError, match="another order"):
        metrics.evaluate(model, X, pd.DataFrame(Y, columns=list("bacd")))


def test_unknown_names_are_refused():
    with pytest.raises(ValueError, match="choose from hamming_loss"):
        metrics.get_scorer("auc")


def test_weights_count_as_rows_in_every_scorer():
    model = KNeighborsClassifier().fit(X, Y)
    weights = np.arange(60) % 4
    rows = np.repeat(np.arange(60), weights)
    for name in metrics.evaluate(model, X, Y):
        scorer = metrics.get_scorer(name)
        expected = scorer(model, X[rows], Y[rows])
        assert scorer(model, X, Y, sample_weight=weights) == pytest.approx(expected)
        assert expected != pytest.approx(scorer(model, X, Y))


def test_weights_reach_the_scorers_in_scikit_learns_tools():
    weights = np.arange(60) % 4
    ours = {name: metrics.get_scorer(name) for name in ("hamming_loss", "subset_accuracy")}
    tree = DecisionTreeClassifier(max_depth=2, random_state=0)

    def searched(tree, theirs):
        search = GridSearchCV(tree, {}, scoring=ours | {"theirs": theirs}, refit=False, cv=2)
        found = search.fit(X, Y, sample_weight=weights).cv_results_
        return found["mean_test_subset_accuracy"], found["mean_test_theirs"]

    np.testing.assert_allclose(*searched(tree, "accuracy"))
    with config_context(enable_metadata_routing=True):
        theirs = get_scorer("accuracy").set_score_request(sample_weight=True)
        np.testing.assert_allclose(*searched(tree.set_fit_request(sample_weight=True), theirs))
    importances = [
        permutation_importance(
            tree.fit(X, Y), X, Y, scoring=s, sample_weight=weights, random_state=0
        )
        for s in (ours["subset_accuracy"], "accuracy")
    ]
    np.testing.assert_allclose(*(found.importances for found in importances), atol=1e-12)


@pytest.mark.parametrize("ties", ["neutral", "mulan", "sklearn"])
def test_a_row_is_judged_by_its_known_labels(ties):
    model = KNeighborsClassifier().fit(X, Y)
    predicted, scores = model.predict(X), np.array(model.predict_proba(X))[:, :, 1].T
    is_known = np.random.default_rng(0).random(Y.shape) < 0.6
    result = metrics.evaluate(model, X, np.where(is_known, Y, np.nan), ties=ties)
    assert result.pop("hamming_loss") == pytest.approx(np.mean((predicted != Y)[is_known]))
    for name, value in result.items():
        is_of_sets = name in ("subset_accuracy", "jaccard", "f1")
        answers, options = (predicted, {}) if is_of_sets else (scores, {"ties": ties})
        skips_empty = name == "ranking_average_precision" and ties != "sklearn"
        rows = [
            getattr(metrics, name)([y[known]], [answer[known]], **options)
            for y, answer, known in zip(Y, answers, is_known, strict=True)
            if (y[known] if skips_empty else known).any()
        ]
        assert value == pytest.approx(np.mean(rows))
