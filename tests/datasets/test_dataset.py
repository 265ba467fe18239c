import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from pycredal.datasets import Dataset, one_hot


def test_describe_counts_by_kind():
    X = pd.DataFrame({"x": [1, 2], "word": ["a", "b"], "flag": [True, False], "gap": [1, None]})
    facts = Dataset(X.astype({"gap": object}), ["p", "p"]).describe()
    assert facts == {"rows": 2, "features": 4, "numeric": 2, "categorical": 2, "classes": 1}
    assert Dataset([[1, "a"]], [0]).describe()["numeric"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": [1, 2]}, "X must be a table"),
        ({"y": [1]}, "2 rows, but y"),
        ({"sample_weight": [1]}, "2 rows, but sample_weight"),
        ({"feature_names": ["a", "b"]}, "feature_names has 2"),
    ],
)
def test_shapes_are_checked(arguments, message):
    with pytest.raises(ValueError, match=message):
        Dataset(**{"X": [[1], [2]], "y": [0, 1], **arguments})


def test_one_hot_learns_from_the_training_rows_alone():
    train = pd.DataFrame({"c": ["b", "a", None], "x": [1, np.nan, 3], "empty": np.nan})
    test = pd.DataFrame({"c": ["a", "new"], "x": [np.nan, 9], "empty": np.nan})
    model = clone(one_hot(GaussianNB())).fit(train, [0, 1, 1])
    assert model["encode"].transform(test).tolist() == [[2, 0, 1, 0], [9, 0, 0, 0]]
    with pytest.raises(ValueError, match="feature names"):
        model.predict(test.iloc[:, ::-1])


def test_one_hot_keeps_sparse_input_sparse_where_it_may():
    X = sparse.csr_array(np.eye(4, dtype=bool))
    for estimator, stays in ((LogisticRegression(), True), (GaussianNB(), False)):
        model = one_hot(estimator).fit(X, [0, 0, 1, 1])
        assert sparse.issparse(model["encode"].transform(X)) == stays
        assert model.predict(X).tolist() == [0, 0, 1, 1]
