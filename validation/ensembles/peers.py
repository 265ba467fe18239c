"""Other people's learners, with their default settings, on one thread."""

import json
import os
import subprocess
import tempfile
import time
import venv
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold

from validation.ensembles.store import FOLDER, Arrays, remembered
from validation.ensembles.tasks import N_FOLDS, Task

# BOOMER pins its own scikit-learn and NumPy, hence the separate environment.
REQUIREMENTS = ("mlrl-boomer==0.12.3", "lightgbm==4.7.0", "cleanlab==2.9.0")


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
    worker = _worker()
    with tempfile.TemporaryDirectory() as folder:
        source, target = (os.path.join(folder, name) for name in ("input.npz", "output.npz"))
        np.savez(source, **arrays)
        print(json.dumps([peer, source, target]), file=worker.stdin, flush=True)
        if not worker.stdout.readline():
            raise RuntimeError(f"{peer} ended with the status {worker.wait()}")
        with np.load(target) as result:
            return dict(result)


@cache
def _worker() -> Any:
    """Start the one process that runs all outside peers. It ends when this one does."""
    return subprocess.Popen(
        [_python(), "-I", "-W", "ignore", Path(__file__).with_name("outside.py")],
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def _python() -> Path:
    """Return the interpreter of the peers' environment, which is made on first use."""
    home = FOLDER / "environment"
    python = home / ("Scripts" if os.name == "nt" else "bin") / "python"
    stamp = home / "requirements.txt"
    if not stamp.exists() or tuple(stamp.read_text().split()) != REQUIREMENTS:
        venv.create(home, with_pip=True, clear=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *REQUIREMENTS], check=True)
        stamp.write_text("\n".join(REQUIREMENTS))
    return python
