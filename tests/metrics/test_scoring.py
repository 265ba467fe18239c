import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_multilabel_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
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
