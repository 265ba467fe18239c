"""From the arguments of `compare` to checked data sets, folds and fits."""

import importlib.metadata
import itertools
import os
import platform
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold, check_cv
from sklearn.pipeline import Pipeline

import pycredal
from pycredal._input import check_classes, check_integer, check_labels, check_weights
from pycredal._seeds import seeded
from pycredal.datasets import Dataset, load, read
from pycredal.experiment._fingerprint import fingerprint
from pycredal.experiment._metrics import Metric
from pycredal.experiment._pickled import Pickled
from pycredal.experiment._results import Setup
from pycredal.experiment._store import Cell
from pycredal.experiment._task import FitTask, Fold, seed_of_repeat

_PACKAGES = ("pycredal", "scikit-learn", "numpy", "scipy", "pandas")


@dataclass(frozen=True)
class Plan:
    """An experiment whose parts have been checked."""

    learners: dict[str, Any]
    datasets: dict[str, Dataset]
    metrics: dict[str, Metric]
    noise: list[float]
    scheme: str
    cv: Any
    repeats: int
    ties: str
    seed: int

    def lay_out(self) -> tuple[Setup, list[FitTask]]:
        """Return the experiment's description and every fit that it consists of."""
        contents = {
            name: fingerprint(data.X, data.y, data.sample_weight)
            for name, data in self.datasets.items()
        }
        return self._setup(contents), list(self._tasks(contents))

    def _tasks(self, contents: dict[str, str]) -> Iterator[FitTask]:
        # The two modules stand for their versions, which decide the noise and the metrics.
        common = fingerprint(self.scheme, self.seed, self.ties, pycredal, np)
        learners = {name: fingerprint(learner) for name, learner in self.learners.items()}
        scorers = {name: fingerprint(metric) for name, metric in self.metrics.items()}
        pickled = {name: Pickled(learner) for name, learner in self.learners.items()}
        is_ours = {name: _is_ours(learner) for name, learner in self.learners.items()}
        metrics = Pickled(self.metrics)
        for name, data in self.datasets.items():
            folds = [
                (fold, fingerprint(fold.repeat, fold.index, fold.train, fold.test))
                for fold in self._folds(data)
            ]
            for noise, (fold, rows), learner in itertools.product(self.noise, folds, learners):
                fit = (common, contents[name], learners[learner], noise, rows)
                yield FitTask(
                    dataset=name,
                    learner=learner,
                    estimator=pickled[learner],
                    is_thread_safe=is_ours[learner],
                    fold=fold,
                    noise=noise,
                    scheme=self.scheme,
                    seed=self.seed,
                    metrics=metrics,
                    ties=self.ties,
                    keys={metric: fingerprint(*fit, key) for metric, key in scorers.items()},
                )

    def _folds(self, data: Dataset) -> list[Fold]:
        rows = np.arange(len(data.y))
        try:
            folds = [
                Fold(repeat, index, rows[train], rows[test])
                for repeat, index, (train, test) in self._splits(data)
            ]
        except (ValueError, IndexError) as error:
            raise ValueError(f"Cannot split {data.name} into folds: {error}") from error
        if not folds:
            raise ValueError(f"cv gave no folds for {data.name}.")
        return folds

    def _splits(self, data: Dataset) -> Iterator[tuple[int, int, Any]]:
        if isinstance(self.cv, int):
            kind = RepeatedKFold if data.y.ndim == 2 else RepeatedStratifiedKFold
            splitters = [kind(n_splits=self.cv, n_repeats=self.repeats, random_state=self.seed)]
        else:
            splitters = [seeded(self.cv, seed_of_repeat(self.seed, r)) for r in range(self.repeats)]
        repeat = 0
        for splitter in splitters:
            splits = list(splitter.split(data.X, data.y))
            n_repeats = getattr(splitter, "n_repeats", 1)
            for position, split in enumerate(splits):
                within, index = divmod(position, max(1, len(splits) // n_repeats))
                yield repeat + within, index, split
            repeat += n_repeats

    def _setup(self, contents: dict[str, str]) -> Setup:
        versions = {package: importlib.metadata.version(package) for package in _PACKAGES}
        return Setup(
            learners={name: _one_line(learner) for name, learner in self.learners.items()},
            datasets={name: data.describe() for name, data in self.datasets.items()},
            digests=contents,
            higher_is_better={name: m.higher_is_better for name, m in self.metrics.items()},
            noise=self.noise,
            scheme=self.scheme,
            cv=self.cv if isinstance(self.cv, int) else _one_line(self.cv),
            repeats=self.repeats,
            ties=self.ties,
            seed=self.seed,
            versions={"Python": platform.python_version(), **versions},
        )


def cells_of(tasks: Iterable[FitTask]) -> list[Cell]:
    return [
        Cell(task.dataset, task.learner, task.noise, task.fold.repeat, task.fold.index, *metric_key)
        for task in tasks
        for metric_key in task.keys.items()
    ]


def check_learners(estimators: Any) -> dict[str, Any]:
    if not isinstance(estimators, Mapping):
        raise TypeError(
            f"estimators must be a dict from name to classifier, got {type(estimators).__name__}."
        )
    if not estimators:
        raise ValueError("estimators is empty; give at least one classifier.")
    for name, estimator in estimators.items():
        if not isinstance(name, str):
            raise TypeError(f"The names of estimators must be strings, got {name!r}.")
        if isinstance(estimator, type) or not hasattr(estimator, "fit"):
            raise TypeError(f"estimators[{name!r}] must be a classifier object, got {estimator!r}.")
    return {name: clone(estimator) for name, estimator in estimators.items()}


def check_datasets(datasets: Any) -> dict[str, Dataset]:
    if isinstance(datasets, Dataset | str | os.PathLike):
        datasets = [datasets]
    checked: dict[str, Dataset] = {}
    for data in map(_as_dataset, datasets):
        if str(data.name) in checked:
            raise ValueError(f"Two data sets are named {data.name!r}; give each its own name.")
        checked[str(data.name)] = data
    if not checked:
        raise ValueError("datasets is empty; give at least one data set.")
    examples = {data.y.ndim: name for name, data in checked.items()}
    if len(examples) > 1:
        raise ValueError(
            f"{examples[1]} has one class column and {examples[2]} has labels, "
            "so they share no metric; compare them separately."
        )
    return checked


def _as_dataset(data: Any) -> Dataset:
    if isinstance(data, str | os.PathLike):
        data = load(data) if isinstance(data, str) and "." not in data else read(data)
    if not isinstance(data, Dataset):
        raise TypeError(
            f"datasets must hold names or Dataset(X, y, name=...), got {type(data).__name__}."
        )
    n_rows = data.X.shape[0]
    try:
        if np.ndim(data.y) == 2:
            check_labels(data.y, n_rows)
        else:
            check_classes(data.y, n_rows)
        check_weights(data.sample_weight, n_rows)
    except ValueError as error:
        raise ValueError(f"{data.name}: {error}") from error
    return data


def check_splitter(cv: Any) -> Any:
    """Return a number of folds, or an object with a ``split`` method."""
    if cv is None or isinstance(cv, Number | str):
        return check_integer("cv, the number of folds,", cv, at_least=2)
    return check_cv(cv)


def _is_ours(learner: Any) -> bool:
    parts = [learner, *learner.get_params().values()]
    estimators = [part for part in parts if hasattr(part, "fit") and type(part) is not Pipeline]
    return all(type(part).__module__.startswith("pycredal.") for part in estimators)


def _one_line(thing: Any) -> str:
    return " ".join(repr(thing).split())
