"""Other people's learners, and our own of release 0.1.0. Their results are kept between runs."""

import subprocess
from functools import cache
from pathlib import Path

from validation.noise.tasks import Task
from validation.peers.environment import FOLDER, PEERS, call
from validation.peers.store import Arrays, Stored

# Raise this with any change to what outside.py, released.py or `Task.numbers` computes.
_REVISION = 1
_RELEASE = "300ee34"
_HERE = Path(__file__).parent


def _peer(name: str, function: str) -> Stored:
    def fit(task: Task) -> Arrays:
        return call(_HERE / "outside.py", function, **_arguments(task))

    return Stored(name, fit, f"{_REVISION} {PEERS}")


def _released(name: str, function: str) -> Stored:
    def fit(task: Task) -> Arrays:
        return call(_HERE / "released.py", function, (release(),), **_arguments(task))

    return Stored(name, fit, f"{_REVISION} {_RELEASE}")


def _arguments(task: Task) -> Arrays:
    X, X_test, categorical = task.numbers()
    return {"X": X, "y": task.given(), "X_test": X_test, "categorical": categorical}


@cache
def release() -> str:
    """Return the path of the release's sources, which are taken from this checkout's history."""
    archive = FOLDER / f"pycredal-{_RELEASE}.tar"
    if not archive.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        command = "git", "archive", "--prefix=pycredal/", _RELEASE
        archive.write_bytes(subprocess.check_output(command, cwd=_HERE.parents[1]))
    return str(archive)


forest = _peer("forest", "forest")
regression = _peer("regression", "regression")
svm = _peer("svm", "svm")
lightgbm = _peer("lightgbm", "lightgbm")
catboost = _peer("catboost", "catboost")
boomer = _peer("boomer", "boomer")
cleanlab_forest = _peer("cleanlab-forest", "cleanlab_forest")
cleanlab_regression = _peer("cleanlab-regression", "cleanlab_regression")
before = _released("before", "ensemble")
before_audit = _released("before-audit", "audit")
