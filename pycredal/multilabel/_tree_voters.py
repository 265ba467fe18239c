"""Two-class problems solved by our own trees, grown in batches from data prepared once."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone

from pycredal._core.context import raise_if_cancelled
from pycredal._core.entropy import MODELS
from pycredal._core.tree_data import PreparedData, prepare
from pycredal._core.tree_growth import grow_label_trees
from pycredal._core.tree_prediction import count_votes
from pycredal._core.tree_table import TableJoiner, TreeTable
from pycredal._fields import REAL, TEXT, Part
from pycredal._input import Features, Schema, check_choice, check_real, class_factors
from pycredal._parallel import for_each_block, interruptible
from pycredal._registry import stored
from pycredal.multilabel._blocks import SHORT_BLOCK, split_work
from pycredal.multilabel._problems import Problems, Targets
from pycredal.tree import CredalC45Classifier
from pycredal.tree._fitted import NODES, FittedTree, check_loaded_nodes
from pycredal.tree._settings import tree_options

_CLASSES = np.arange(2)


@stored("tree voters", {"problems": Part(Problems), "nodes": NODES, "s": REAL, "model": TEXT})
@dataclass(frozen=True, eq=False)
class TreeVoters:
    """A tree for each problem, in one node table."""

    problems: Problems
    table: TreeTable
    s: float
    model: str

    def __post_init__(self) -> None:
        check_real("s", self.s, at_least=0)
        check_choice("model", self.model, MODELS)
        if self.table.n_trees != len(self.problems) or self.table.n_classes != 2:
            raise ValueError("The node table does not hold one two-class tree for each problem.")

    def check_loaded(self, schema: Schema | None) -> None:
        check_loaded_nodes(self.table, schema)

    def votes(self, rows: Features, *, soft: bool, bound: str = "point") -> NDArray[np.float64]:
        """Return each label's votes, or the fewest ("lower") or most ("upper") it could get."""
        sides = self.problems.n_labels, self.problems.first, self.problems.second
        credal_set: dict[str, Any] = {"bound": bound, "s": self.s, "model": self.model}
        return count_votes(self.table, rows.values, rows.absent, *sides, soft=soft, **credal_set)

    def estimator(
        self, problem: int, base: CredalC45Classifier, schema: Schema
    ) -> CredalC45Classifier | None:
        """Return one tree as a fitted estimator, or None if it had no rows."""
        table = self.table.select(problem, problem + 1)
        if not table.counts[0].any():
            return None
        # Copies, so that keeping one tree does not keep them all.
        arrays = ("feature", "child", "threshold", "counts")
        table = replace(table, **{name: getattr(table, name).copy() for name in arrays})
        is_seen = (table.counts[0] > 0) | (self.problems.second[problem] < 0)
        tree = clone(base)
        tree.tree_ = FittedTree(table, self.s, self.model, is_seen)
        tree.schema_ = schema
        tree.classes_ = _CLASSES.copy()
        tree.n_features_in_ = schema.n_columns
        if schema.names is not None:
            tree.feature_names_in_ = np.array(schema.names, dtype=object)
        return tree


def grow_voters(
    base: CredalC45Classifier,
    rows: Features,
    targets: Targets,
    groups: list[Problems],
    scheduling: dict[str, Any],
) -> list[TreeVoters]:
    """Grow the trees of several groups of problems, on the workers and under one progress bar."""
    options = tree_options(base)
    sort = partial(prepare, rows.values, rows.n_categories, rows.absent)
    data = sort() if rows.values.size < SHORT_BLOCK else interruptible(sort)
    blocks = [
        (group, problems[block])
        for group, problems in enumerate(groups)
        for block in split_work(len(problems), _cost(problems, rows, targets), scheduling["n_jobs"])
    ]
    joiners = [TableJoiner(2, rows.n_categories) for _ in groups]
    for_each_block(
        lambda block: grow_block(base, data, targets, block[1]),
        blocks,
        lambda block, table: joiners[block[0]].append(table),
        **scheduling,
    )
    return [
        TreeVoters(problems, joiner.finish(), options.s, options.model)
        for problems, joiner in zip(groups, joiners, strict=True)
    ]


def grow_block(
    base: CredalC45Classifier,
    data: PreparedData,
    targets: Targets,
    problems: Problems,
    features: NDArray[np.bool_] | None = None,
) -> TreeTable:
    """Grow the trees that `base` would grow for some problems, each on its row of `features`."""
    return grow_label_trees(
        data,
        tree_options(base),
        targets.labels,
        problems.first,
        problems.second,
        weights=targets.weights,
        class_weights=_class_weights(base.class_weight, targets, problems),
        features=None if features is None else features.view(np.uint8),
    )


def _class_weights(class_weight: Any, targets: Targets, problems: Problems) -> NDArray[Any] | None:
    if class_weight is None:
        return None
    if not isinstance(class_weight, str):
        return class_factors(class_weight, _CLASSES, np.ones(2))
    # Summed as a single tree sums them: balanced classes tie, so the last bit can decide a vote.
    totals = np.empty((len(problems), 2))
    for t, (first, second) in enumerate(zip(problems.first, problems.second, strict=True)):
        raise_if_cancelled()
        rows = targets.rows_of(first, second)
        weights = None if targets.weights is None else targets.weights[rows]
        totals[t] = np.bincount(targets.labels[first, rows], weights, 2)
    return class_factors(class_weight, _CLASSES, totals)


def _cost(problems: Problems, rows: Features, targets: Targets) -> float:
    """Estimate how many values the root of an average tree visits."""
    n_values = rows.values.nnz if sparse.issparse(rows.values) else rows.values.size
    share = 1.0
    if (problems.second >= 0).any():
        density = np.count_nonzero(targets.labels) / targets.labels.size
        share = 2 * density * (1 - density)
    return share * n_values + sum(rows.values.shape)
