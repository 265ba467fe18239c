"""The data sets, folds and noise that every learner gets."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.model_selection import KFold

from pycredal.datasets import load
from pycredal.experiment import add_label_noise
from validation.peers.store import digest

DESIGN_SETS = ("flags", "emotions", "birds", "scene", "yeast", "genbase", "medical", "enron")
HELD_OUT_SETS = ("cal500", "bibtex", "corel5k")
CLASS_SETS = (
    *("anneal", "audiology", "autos", "balance-scale", "car", "cmc", "hypothyroid", "letter"),
    *("lymph", "primary-tumor", "segment", "soybean", "splice", "vehicle", "zoo"),
)
N_FOLDS = 5
LABEL_NOISE, CLASS_NOISE = 0.1, 0.2

_load = cache(load)


@dataclass(frozen=True)
class Task:
    """One fold of a set, with noise in its training rows. Without a fold, all rows are trained."""

    name: str
    noise: float
    fold: int | None = None

    def __str__(self) -> str:
        return f"{self.name}-{self.noise:g}-{'all' if self.fold is None else self.fold}"

    def fingerprint(self) -> str:
        return digest(*self.numbers(), self.given_targets())

    def rows(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        rows = np.arange(len(_load(self.name).y))
        if self.fold is None:
            return rows, rows[:0]
        return list(KFold(N_FOLDS, shuffle=True, random_state=0).split(rows))[self.fold]

    def features(self) -> list[Any]:
        """Return the training and the test features, as the file declares them."""
        X = _load(self.name).X
        return [X[rows] if sparse.issparse(X) else X.iloc[rows] for rows in self.rows()]

    def numbers(self) -> list[NDArray[np.float32]]:
        """Return them for peers: an indicator for each category, or one for two categories."""
        return [_as_numbers(self.name)[rows] for rows in self.rows()]

    def true_targets(self) -> list[NDArray[Any]]:
        y = _load(self.name).y
        cells = y.to_numpy() if y.ndim == 2 else pd.factorize(y, sort=True)[0]
        return [cells[rows] for rows in self.rows()]

    def given_targets(self) -> NDArray[Any]:
        seed = N_FOLDS if self.fold is None else self.fold
        return add_label_noise(self.true_targets()[0], self.noise, random_state=seed)


def folds(names: tuple[str, ...], noise: float, n_folds: int = N_FOLDS) -> list[Task]:
    return [Task(name, noise, fold) for fold in range(n_folds) for name in names]


@cache
def _as_numbers(name: str) -> NDArray[np.float32]:
    X = _load(name).X
    if sparse.issparse(X):
        return X.toarray().astype(np.float32)
    blocks = []
    for _, column in X.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = pd.get_dummies(column)
            if column.shape[1] == 2:
                column = column[column.sum().idxmin()]
        blocks.append(column.to_numpy(np.float32))
    return np.column_stack(blocks)
