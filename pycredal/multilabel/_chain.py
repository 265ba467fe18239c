"""One fitted classifier chain, of our trees or of foreign estimators."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from pycredal._core.tree_data import prepare
from pycredal._core.tree_prediction import sum_probabilities
from pycredal._core.tree_table import TreeTable
from pycredal._fields import INTEGERS, require
from pycredal._input import Features, Schema, Table
from pycredal._registry import stored
from pycredal.multilabel._foreign_voters import (
    CLASSIFIERS,
    check_loaded_classifiers,
    fit_one,
    indexable,
    probability,
)
from pycredal.multilabel._problems import Problems, Targets
from pycredal.multilabel._tree_voters import grow_block
from pycredal.tree import CredalC45Classifier
from pycredal.tree._fitted import NODES, check_loaded_nodes, level_ties

_BLOCK_CELLS = 4_000_000  # rows to predict are laid out densely, this many values at a time


@stored("tree chain", {"order": INTEGERS, "nodes": NODES})
@dataclass(frozen=True, eq=False)
class TreeChain:
    """Tree t predicts the label ``order[t]``, from the features followed by ``order[:t]``."""

    order: NDArray[np.int32]
    table: TreeTable

    def __post_init__(self) -> None:
        is_permutation = np.array_equal(np.sort(self.order), np.arange(self.table.n_trees))
        if not is_permutation or self.table.n_classes != 2:
            raise ValueError("A chain needs one two-class tree for each label.")

    @classmethod
    def fit(
        cls, base: CredalC45Classifier, rows: Features, targets: Targets, order: NDArray[np.int32]
    ) -> "TreeChain":
        n_labels, n_features = len(order), len(rows.n_categories)
        data = prepare(
            _with_labels(rows.values, targets.labels[order].T),
            np.pad(rows.n_categories, (0, n_labels)),
            None if rows.absent is None else np.pad(rows.absent, (0, n_labels)),
        )
        problems = Problems(n_labels, order, np.full_like(order, -1))
        visible = np.tri(n_labels, n_features + n_labels, n_features - 1, dtype=bool)
        return cls(order, grow_block(base, data, targets, problems, visible))

    def check_loaded(self, schema: Schema | None) -> None:
        check_loaded_nodes(self.table, schema, n_extra=len(self.order))

    def predict_proba(self, rows: Features) -> NDArray[np.float64]:
        columns, table = self._on_tested_columns()
        n_labels, n_features = len(self.order), len(columns)
        trees = [table.select(t, t + 1) for t in range(n_labels)]
        probabilities = np.empty((rows.n_rows, n_labels))
        size = _BLOCK_CELLS // (n_features + n_labels) + 1
        for block in (slice(start, start + size) for start in range(0, rows.n_rows, size)):
            values = _dense_with_room(rows, block, columns, n_labels)
            for t, (label, tree) in enumerate(zip(self.order, trees, strict=True)):
                probabilities[block, label] = level_ties(sum_probabilities(tree, values))[:, 1]
                values[:, n_features + t] = probabilities[block, label] > 0.5
        return probabilities

    def _on_tested_columns(self) -> tuple[NDArray[np.intp], TreeTable]:
        """Return the columns of X that some tree tests, and the trees as if X had no others."""
        feature, n_categories = self.table.feature, self.table.n_categories
        is_kept = np.zeros(len(n_categories), dtype=bool)
        is_kept[feature[feature >= 0]] = is_kept[-len(self.order) :] = True
        kept = np.flatnonzero(is_kept)
        renumbered = np.where(feature < 0, -1, kept.searchsorted(feature)).astype(np.int32)
        table = replace(self.table, feature=renumbered, n_categories=n_categories[kept])
        return kept[: -len(self.order)], table


@stored("chain", {"order": INTEGERS, "classifiers": CLASSIFIERS})
@dataclass(frozen=True, eq=False)
class ForeignChain:
    """As `TreeChain`, with a classifier for each label, or its only class."""

    order: NDArray[np.int32]
    classifiers: list[Any]

    @classmethod
    def fit(
        cls, base: Any, table: Table, targets: Targets, order: NDArray[np.int32]
    ) -> "ForeignChain":
        table, labels = indexable(table), targets.labels[order].T
        classifiers = [
            fit_one(base, _with_labels(table, labels[:, :t]), targets, label)
            for t, label in enumerate(order)
        ]
        return cls(order, classifiers)

    def check_loaded(self, schema: Schema | None) -> None:
        check_loaded_classifiers(self.classifiers, len(self.order), schema)
        require(None not in self.classifiers, "a chain lacks a link")

    def predict_proba(self, table: Table) -> NDArray[np.float64]:
        probabilities = np.empty((table.shape[0], len(self.order)))
        for t, (label, classifier) in enumerate(zip(self.order, self.classifiers, strict=True)):
            earlier = probabilities[:, self.order[:t]] > 0.5
            probabilities[:, label] = probability(classifier, _with_labels(table, earlier))
        return probabilities


def _with_labels(table: Table, labels: NDArray[Any]) -> Table:
    """Return a table of the same kind, with 0/1 columns added on the right."""
    if labels.shape[1] == 0:
        return table
    if sparse.issparse(table):
        return sparse.hstack([table.tocsr(), sparse.csr_matrix(labels, dtype=bool)], format="csr")
    if not isinstance(table, pd.DataFrame):
        if table.dtype.kind in "biuf":
            return np.hstack([table, labels.astype(bool)])
        return np.hstack([table.astype(object), labels.astype(int).astype(object)])
    # scikit-learn wants column names to be all strings or none, and all different.
    if isinstance(table.columns[0], str):
        prefix = "label_"
        while any(name.startswith(prefix) for name in table.columns):
            prefix = "_" + prefix
        names: list[Any] = [f"{prefix}{t}" for t in range(labels.shape[1])]
    else:
        names = [*range(table.shape[1], table.shape[1] + labels.shape[1])]
        table = table.set_axis(range(table.shape[1]), axis=1)
    return pd.concat([table, pd.DataFrame(labels.astype(int), table.index, names)], axis=1)


def _dense_with_room(
    rows: Features, block: slice, columns: NDArray[np.intp], n_labels: int
) -> NDArray[np.float64]:
    part = rows.values[block][:, columns]
    values = np.zeros((part.shape[0], len(columns) + n_labels))
    if sparse.issparse(part):
        entries = part.tocoo()
        if rows.absent is not None:
            values[:, : len(columns)] = rows.absent[columns]
        values[entries.row, entries.col] = entries.data
    else:
        values[:, : len(columns)] = part
    return values
