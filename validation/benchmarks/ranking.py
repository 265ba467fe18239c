"""Calibrated label ranking beside the same ranking on scikit-learn's trees."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import config_context
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier

import pycredal
from pycredal.experiment import add_label_noise
from validation.benchmarks._harness import Row, best_time, mean_row, speed_row

_SETS = ("emotions", "scene", "yeast", "cal500", "medical", "enron")
_PEER = "the same ranking on scikit-learn's trees"


@dataclass(frozen=True)
class Fold:
    train: Any
    labels: NDArray[np.int64]
    test: Any


def first_fold(name: str, noise: float) -> Fold:
    """Return the first of five folds, as the data set holds it, with noisy training labels."""
    data = pycredal.datasets.load(name)
    train, test = next(KFold(5, shuffle=True, random_state=0).split(data.y))
    rows: Any = data.X if sparse.issparse(data.X) else data.X.iloc
    labels = add_label_noise(data.y.to_numpy()[train], noise, random_state=0)
    return Fold(rows[train], labels, rows[test])


def rank(fold: Fold) -> NDArray[np.int64]:
    model = pycredal.CalibratedLabelRanking(n_jobs=1, progress=False)
    return model.fit(fold.train, fold.labels).predict(fold.test)


def rank_with_scikit_learn(fold: Fold) -> NDArray[np.bool_]:
    """Give the peer its best case: its own formats, made once, and no checks of any kind."""
    is_sparse = sparse.issparse(fold.train)
    train: Any
    train, test = (
        _as_sparse(X) if is_sparse else np.ascontiguousarray(X, dtype=np.float32)
        for X in (fold.train, fold.test)
    )
    Y = fold.labels

    def holds(rows: NDArray[np.intp], label: int) -> NDArray[np.bool_]:
        y = Y[rows, label]
        if y.min() == y.max():
            return np.full(test.shape[0], y[0] == 1)
        tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
        tree.fit(train[rows].tocsc() if is_sparse else train[rows], y, check_input=False)
        return tree.predict_proba(test, check_input=False)[:, 1] >= 0.5

    with config_context(assume_finite=True, skip_parameter_validation=True):
        own = np.column_stack([holds(np.arange(len(Y)), j) for j in range(Y.shape[1])])
        votes = own.astype(int)
        for j, k in combinations(range(Y.shape[1]), 2):
            rows = np.flatnonzero(Y[:, j] != Y[:, k])
            if rows.size:
                for_j = holds(rows, j)
                votes[:, j] += for_j
                votes[:, k] += ~for_j
    return votes >= (~own).sum(axis=1, keepdims=True)


def _as_sparse(X: Any) -> Any:
    index = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    return sparse.csr_array((X.data.astype(np.float32), *index), shape=X.shape)


def rows() -> Iterator[Row]:
    measured = {}
    for noise in (0.0, 0.1):
        for name in _SETS:
            fold = first_fold(name, noise)
            ours, theirs = (
                best_time(partial(each, fold)) for each in (rank, rank_with_scikit_learn)
            )
            row = speed_row(f"label ranking, {name}, {noise:.0%} noise", _PEER, ours, theirs)
            measured[name, noise] = row
            yield row
    five = [measured[name, 0.0] for name in _SETS if name != "cal500"]
    yield mean_row("label ranking, clean, without cal500", five, at_least=15)
    yield mean_row("label ranking, all twelve", measured.values(), at_least=60)
