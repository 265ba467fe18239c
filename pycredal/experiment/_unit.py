"""The unit of work: one learner, fitted to one noisy training fold and scored on its test rows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.pipeline import Pipeline

from pycredal._input import take_rows
from pycredal._seeds import seeded
from pycredal.datasets import Dataset
from pycredal.experiment._metrics import Metric, score
from pycredal.experiment._noise import add_label_noise
from pycredal.experiment._parcel import Parcel
from pycredal.experiment._store import Score


@dataclass(frozen=True)
class Fold:
    repeat: int
    index: int
    train: NDArray[np.intp]
    test: NDArray[np.intp]


@dataclass(frozen=True)
class Unit:
    """All that a worker needs but the data. `keys` holds the store's key for each metric wanted."""

    dataset: str
    learner: str
    estimator: Parcel[Any]
    is_thread_safe: bool
    fold: Fold
    noise: float
    scheme: str
    seed: int
    metrics: Parcel[dict[str, Metric]]
    ties: str
    keys: dict[str, str]


@dataclass
class Outcome:
    """Scores by key, and the warnings that were given in another process."""

    scores: dict[str, Score]
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def failed(cls, unit: Unit, reason: str) -> "Outcome":
        return cls(dict.fromkeys(unit.keys.values(), reason))


def run_unit(unit: Unit, dataset: Dataset) -> Outcome:
    """Fit and score. An error becomes part of the outcome, and so costs no other result."""
    try:
        model = _fit(unit, dataset)
        metrics = {name: m for name, m in unit.metrics.open().items() if name in unit.keys}
        X, y = take_rows(dataset.X, unit.fold.test), take_rows(dataset.y, unit.fold.test)
        values = score(model, X, y, metrics, unit.ties)
    except (Exception, SystemExit) as error:
        return Outcome.failed(unit, _message(error))
    return Outcome(
        {unit.keys[name]: v if isinstance(v, float) else _message(v) for name, v in values.items()}
    )


def _fit(unit: Unit, dataset: Dataset) -> Any:
    fold = unit.fold
    # The noise depends on nothing else in the experiment, so every learner meets the same.
    rng = np.random.default_rng([unit.seed, fold.repeat, fold.index])
    y = take_rows(dataset.y, fold.train)
    if unit.noise:
        y = add_label_noise(y, unit.noise, rng, scheme=unit.scheme)
    model = seeded(unit.estimator.open(), seed_of_repeat(unit.seed, fold.repeat))
    weights = dataset.sample_weight
    extras = {} if weights is None else {weight_argument(model): weights[fold.train]}
    model.fit(take_rows(dataset.X, fold.train), y, **extras)
    return model


def seed_of_repeat(seed: int, repeat: int) -> int:
    return (seed + repeat) % 2**32


def weight_argument(model: Any) -> str:
    """Return the name under which row weights reach the classifier in pipelines and searches."""
    if not get_config()["enable_metadata_routing"]:
        if isinstance(model, Pipeline):
            name, last = model.steps[-1]
            return f"{name}__{weight_argument(last)}"
        if hasattr(model, "refit") and hasattr(model, "estimator"):
            return weight_argument(model.estimator)
    return "sample_weight"


def _message(error: BaseException) -> str:
    text = " ".join(f"{type(error).__name__}: {error}".split())
    return text.encode(errors="backslashreplace").decode()  # SQLite refuses lone surrogates
