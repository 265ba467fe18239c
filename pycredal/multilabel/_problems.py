"""The two-class problems into which a multi-label one falls, and the data they learn from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycredal._fields import INTEGER, INTEGERS
from pycredal._input import (
    Table,
    as_counts,
    as_foreign_table,
    as_table,
    check_labels,
    check_weights,
)
from pycredal._registry import stored


@stored("problems", {"n_labels": INTEGER, "first": INTEGERS, "second": INTEGERS})
@dataclass(frozen=True, eq=False)
class Problems:
    """Problem t has the class 1 where the label ``first[t]`` holds.

    If ``second[t]`` is a label and not -1, it has only the rows in which the two differ.
    """

    n_labels: int
    first: NDArray[np.int32]
    second: NDArray[np.int32]

    def __post_init__(self) -> None:
        if self.first.ndim != 1 or self.first.shape != self.second.shape:
            raise ValueError("Every problem needs a first and a second label.")
        for side, lowest in (self.first, 0), (self.second, -1):
            if side.dtype.kind != "i" or ((side < lowest) | (side >= self.n_labels)).any():
                raise ValueError(f"A problem names a label outside the {self.n_labels} there are.")

    @classmethod
    def of_labels(cls, n_labels: int) -> "Problems":
        return cls(n_labels, np.arange(n_labels, dtype=np.int32), np.full(n_labels, -1, np.int32))

    @classmethod
    def of_pairs(cls, n_labels: int) -> "Problems":
        """Return the pairs j < k in the order (0, 1), (0, 2), ..., (1, 2), ..."""
        first, second = np.triu_indices(n_labels, 1)
        return cls(n_labels, first.astype(np.int32), second.astype(np.int32))

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, block: slice) -> "Problems":
        return Problems(self.n_labels, self.first[block], self.second[block])


@dataclass(frozen=True, eq=False)
class Targets:
    """Checked labels and weights."""

    labels: NDArray[np.uint8]  # Y transposed: a row for each label
    names: NDArray[Any]
    weights: NDArray[np.float64] | None

    @property
    def n_labels(self) -> int:
        return len(self.labels)

    def rows_of(self, first: int, second: int) -> NDArray[np.intp]:
        """Return the training rows of a problem, leaving out those of weight 0."""
        chosen = np.ones(self.labels.shape[1], bool) if self.weights is None else self.weights > 0
        if second >= 0:
            chosen &= self.labels[first] != self.labels[second]
        return np.flatnonzero(chosen)


def check_training_data(
    X: Any, Y: Any, sample_weight: Any, *, allow_texts: bool = False
) -> tuple[Table, Targets]:
    """Check the arguments of `fit`. Weights are scaled here, before any rows are picked."""
    table = as_foreign_table(X) if allow_texts else as_table(X)
    labels, names = check_labels(Y, table.shape[0])
    weights = as_counts(check_weights(sample_weight, table.shape[0]))
    return table, Targets(np.ascontiguousarray(labels.T).view(np.uint8), names, weights)
