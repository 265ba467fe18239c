"""Ctrl-C sets a flag (see test_parallel.py). Every call that may be long must heed it."""

import numpy as np
import pytest

import pycredal
from pycredal import copulas
from pycredal._core.binding import Cancelled
from pycredal._core.context import CancelFlag

rng = np.random.default_rng(0)
X = rng.normal(size=(300, 3))
U, Y = copulas.pseudo_observations(X), X > 0
MARGIN = copulas.KernelMargin(X[:, 0])

CALLS = {
    "kendall_tau": lambda: copulas.kendall_tau(X),
    "margin density": lambda: MARGIN.logpdf(X[:, 1]),
    "margin cdf": lambda: MARGIN.cdf(X[:, 1]),
    "clayton density": lambda: copulas.Clayton(2, 3).logpdf(U),
    "t density": lambda: copulas.StudentT(np.eye(3), 4).logpdf(U),
    "gaussian cdf": lambda: copulas.Gaussian((np.eye(3) + 1) / 2).cdf(U[:2]),
    "t fit": lambda: copulas.fit("t", U),
    "gumbel fit": lambda: copulas.fit("gumbel", U),
    "find_label_issues": lambda: pycredal.find_label_issues(X, Y),
}
TARGETS = {
    "CredalC45Classifier": Y[:, 0],
    "CredalForestClassifier": Y[:, 0],
    "CopulaBayesClassifier": Y[:, 0],
    "CalibratedLabelRanking": Y,
    "BinaryRelevance": Y,
    "EnsembleOfChains": Y,
    "BaggedLabelRanking": Y,
}


def assert_stops(call):
    flag = CancelFlag()
    flag.set()
    with flag.watched(), pytest.raises(Cancelled):
        call()


@pytest.mark.parametrize("name", CALLS)
def test_functions_stop(name):
    assert_stops(CALLS[name])


@pytest.mark.parametrize("name", TARGETS)
def test_estimators_stop_and_keep_their_last_fit(name):
    model = getattr(pycredal, name)().fit(X, TARGETS[name])
    expected = model.predict_proba(X)
    assert_stops(lambda: model.predict(X))
    assert_stops(lambda: model.fit(X[:, :2], TARGETS[name]))
    np.testing.assert_array_equal(model.predict_proba(X), expected)
