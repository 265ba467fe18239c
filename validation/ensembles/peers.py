"""Other people's learners, with their default settings, on one thread."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold

from validation.ensembles.tasks import N_FOLDS, Task
from validation.peers.environment import PEERS, call
from validation.peers.store import Arrays, Stored


def remembered(fit: Callable[[Task], Arrays]) -> Stored:
    return Stored(f"ensembles-{fit.__name__}", fit, f"{PEERS} {sklearn.__version__}")


@remembered
def forest(task: Task) -> Arrays:
    """scikit-learn's random forest, with its out-of-bag probabilities for the control."""
    (X, X_test), y = task.numbers(), task.given_targets()
    start = time.process_time()
    model = RandomForestClassifier(random_state=0).fit(X, y)
    if y.ndim == 1:
        return {"classes": model.predict(X_test), "seconds": time.process_time() - start}
    scores = _holds(model.predict_proba(X_test), model.classes_)
    seconds = time.process_time() - start

    sums, counts = np.zeros(y.shape), np.zeros((len(y), 1))
    for tree, drawn in zip(model.estimators_, model.estimators_samples_, strict=True):
        rows = np.setdiff1d(np.arange(len(y)), drawn)
        sums[rows] += _holds(tree.predict_proba(X[rows]), model.classes_)
        counts[rows] += 1
    return {"scores": scores, "sets": scores > 0.5, "seconds": seconds, "oob": sums / counts}


@remembered
def lightgbm(task: Task) -> Arrays:
    X, X_test = task.numbers()
    return _outside("lightgbm", X=X, Y=task.given_targets(), X_test=X_test)


@remembered
def boomer(task: Task) -> Arrays:
    X, X_test = task.numbers()
    return _outside("boomer", X=X, Y=task.given_targets(), X_test=X_test)


@remembered
def cleanlab(task: Task) -> Arrays:
    """How suspect cleanlab finds each label, from the forest's out-of-fold probabilities."""
    X, Y = task.numbers()[0], task.given_targets()
    proba = np.empty(Y.shape)
    for train, test in KFold(N_FOLDS, shuffle=True, random_state=0).split(X):
        model = RandomForestClassifier(random_state=0).fit(X[train], Y[train])
        proba[test] = _holds(model.predict_proba(X[test]), model.classes_)
    return _outside("cleanlab", Y=Y, proba=proba)


def _holds(per_label: list[NDArray[Any]], classes: list[NDArray[Any]]) -> NDArray[np.float64]:
    """Return the probability of class 1 from a forest's array for each label."""
    return np.column_stack([p @ values for p, values in zip(per_label, classes, strict=True)])


def _outside(peer: str, **arrays: Any) -> Arrays:
    return call(Path(__file__).with_name("outside.py"), peer, **arrays)
