"""Ctrl-C sets a flag (see test_parallel.py). Every call into C must be given it, and heed it.

Python looks at the flag too, before each block of work. So that this cannot pass for C's answer,
the flag is set only as a C function is about to start, and the stop must come from its status.
"""

import inspect

import numpy as np
import pytest

import pycredal
from pycredal import copulas
from pycredal._core import context
from pycredal._core.binding import Cancelled, check, ffi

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


class Watcher:
    """Stands in for `ffi`, to see which functions ask for a context and to interrupt one."""

    NULL = ffi.NULL

    def __init__(self, flag, interrupted):
        self.flag, self.interrupted, self.callers = flag, interrupted, []

    def new(self, c_type, *fields):
        if c_type == "credal_context *":
            self.callers.append(inspect.currentframe().f_back.f_back.f_code)
            if self.callers[-1] is self.interrupted:
                self.flag.set()
        return ffi.new(c_type, *fields)


def run_watched(call, interrupted=None):
    """Make the call, with Ctrl-C as `interrupted` first enters C. Return all that entered it."""
    watcher = Watcher(context.CancelFlag(), interrupted)
    with pytest.MonkeyPatch.context() as patch, watcher.flag.watched():
        patch.setattr(context, "ffi", watcher)
        call()
    return set(watcher.callers)


def assert_stops(call, rehearsal=None):
    callers = run_watched(rehearsal or call)
    assert callers
    for caller in callers:
        with pytest.raises(Cancelled) as stop:
            run_watched(call, caller)
        raised_in = [entry.frame.code.raw for entry in stop.traceback[-2:]]
        assert raised_in == [caller, check.__code__]


@pytest.mark.parametrize("name", CALLS)
def test_functions_stop(name):
    assert_stops(CALLS[name])


@pytest.mark.parametrize("name", TARGETS)
def test_estimators_stop_and_keep_their_last_fit(name):
    model = getattr(pycredal, name)().fit(X, TARGETS[name])
    expected = model.predict_proba(X)
    assert_stops(lambda: model.predict(X))
    assert_stops(
        lambda: model.fit(X[:, :2], TARGETS[name]),
        rehearsal=lambda: getattr(pycredal, name)().fit(X[:, :2], TARGETS[name]),
    )
    np.testing.assert_array_equal(model.predict_proba(X), expected)
