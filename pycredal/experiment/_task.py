"""One learner, fitted to one noisy training fold and scored on its test rows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycredal._foreign import fit_weighted
from pycredal._input import take_rows
from pycredal._seeds import seeded
from pycredal.datasets import Dataset
from pycredal.experiment._metrics import Metric, score
from pycredal.experiment._pickled import Pickled
from pycredal.experiment._store import Score
from pycredal.noise._corrupt import add_label_noise


@dataclass(frozen=True)
class Fold:
    repeat: int
    index: int
    train: NDArray[np.intp]
    test: NDArray[np.intp]


@dataclass(frozen=True)
class FitTask:
    """All that a worker needs but the data. `keys` holds the store's key for each metric wanted."""

    dataset: str
    learner: str
    estimator: Pickled[Any]
    is_thread_safe: bool
    fold: Fold
    noise: float
    scheme: str
    seed: int
    metrics: Pickled[dict[str, Metric]]
    ties: str
    keys: dict[str, str]


@dataclass
class Outcome:
    """Scores by key, and the warnings that were given in another process."""

    scores: dict[str, Score]
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def failed(cls, task: FitTask, reason: str) -> "Outcome":
        return cls(dict.fromkeys(task.keys.values(), reason))


def run_task(task: FitTask, dataset: Dataset) -> Outcome:
    """Fit and score. An error becomes part of the outcome, and so costs no other result."""
    try:
        model = _fit(task, dataset)
        metrics = {name: m for name, m in task.metrics.open().items() if name in task.keys}
        X, y = take_rows(dataset.X, task.fold.test), take_rows(dataset.y, task.fold.test)
        values = score(model, X, y, metrics, task.ties)
    except (Exception, SystemExit) as error:
        return Outcome.failed(task, _message(error))
    return Outcome(
        {task.keys[name]: v if isinstance(v, float) else _message(v) for name, v in values.items()}
    )


def _fit(task: FitTask, dataset: Dataset) -> Any:
    fold = task.fold
    # The noise depends on nothing else in the experiment, so every learner meets the same.
    rng = np.random.default_rng([task.seed, fold.repeat, fold.index])
    y = take_rows(dataset.y, fold.train)
    if task.noise:
        y = add_label_noise(y, task.noise, rng, scheme=task.scheme)
    model = seeded(task.estimator.open(), seed_of_repeat(task.seed, fold.repeat))
    weights = None if dataset.sample_weight is None else dataset.sample_weight[fold.train]
    return fit_weighted(model, take_rows(dataset.X, fold.train), y, weights)


def seed_of_repeat(seed: int, repeat: int) -> int:
    return (seed + repeat) % 2**32


def _message(error: BaseException) -> str:
    text = " ".join(f"{type(error).__name__}: {error}".split())
    return text.encode(errors="backslashreplace").decode()  # SQLite refuses lone surrogates
