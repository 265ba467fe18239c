"""Two-class problems solved one by one, by clones of any scikit-learn classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier

from pycredal._core.context import raise_if_cancelled
from pycredal._fields import Each, Maybe, Part, require
from pycredal._input import Schema, Table, take_rows
from pycredal._parallel import for_each_block, map_blocks
from pycredal._registry import stored
from pycredal.multilabel._problems import Problems, Targets

# Enough blocks to balance the workers and move the progress bar, however many problems there are.
_MOST_BLOCKS = 200

CLASSIFIERS = Each(Maybe(Part(BaseEstimator), instead=(None, 0, 1)))


@stored("voters", {"problems": Part(Problems), "classifiers": CLASSIFIERS})
@dataclass(frozen=True, eq=False)
class ForeignVoters:
    """For each problem a fitted classifier, the only class that occurred, or None without rows."""

    problems: Problems
    classifiers: list[Any]

    def check_loaded(self, schema: Schema | None) -> None:
        check_loaded_classifiers(self.classifiers, len(self.problems), schema)

    def votes(
        self, table: Table, scheduling: dict[str, Any], *, soft: bool, bound: str = "point"
    ) -> NDArray[np.float64]:
        """Return each label's votes, or the fewest ("lower") or most ("upper") it could get."""
        votes = np.zeros((table.shape[0], self.problems.n_labels))

        def predict(block: tuple[Problems, list[Any]]) -> NDArray[np.float64]:
            return _count_votes(*block, table, soft, bound)

        def add(_: Any, part: NDArray[np.float64]) -> None:
            np.add(votes, part, out=votes)

        blocks = [(self.problems[b], self.classifiers[b]) for b in _blocks(len(self.problems))]
        for_each_block(predict, blocks, add, **scheduling)
        return votes

    def estimator(self, problem: int) -> Any:
        """Return one problem's classifier, or None if it had no rows."""
        classifier = self.classifiers[problem]
        if isinstance(classifier, int):
            return DummyClassifier(strategy="constant", constant=classifier).fit([[0], [0]], [0, 1])
        return classifier


def check_loaded_classifiers(classifiers: list[Any], count: int, schema: Schema | None) -> None:
    """Raise unless there are `count` for two classes, in a model that hands them X as it came."""
    require(schema is None and len(classifiers) == count, "a classifier is missing")
    for classifier in classifiers:
        if isinstance(classifier, BaseEstimator):
            require(classifier.classes_.tolist() == [0, 1], "a classifier has other classes")


def fit_voters(
    base: Any, table: Table, targets: Targets, problems: Problems, scheduling: dict[str, Any]
) -> ForeignVoters:
    """Fit a clone of `base` to each problem, on the workers."""
    table = indexable(table)

    def fit(block: Problems) -> list[Any]:
        sides = zip(block.first, block.second, strict=True)
        return [fit_one(base, table, targets, first, second) for first, second in sides]

    fitted = map_blocks(fit, [problems[block] for block in _blocks(len(problems))], **scheduling)
    return ForeignVoters(problems, [classifier for block in fitted for classifier in block])


def fit_one(base: Any, table: Table, targets: Targets, first: int, second: int = -1) -> Any:
    """Return an entry of `ForeignVoters`. Many classifiers refuse one class, so none gets it."""
    raise_if_cancelled()
    rows = targets.rows_of(first, second)
    y = targets.labels[first, rows].astype(np.int64)
    if len(y) == 0:
        return None
    if y.min() == y.max():
        return int(y[0])
    weights = {} if targets.weights is None else {"sample_weight": targets.weights[rows]}
    classifier = clone(base)
    classifier.fit(table if len(rows) == table.shape[0] else take_rows(table, rows), y, **weights)
    return classifier


def indexable(table: Table) -> Table:
    """Return a table from which rows can be taken quickly."""
    return table.tocsr() if sparse.issparse(table) else table


def probability(classifier: Any, table: Table) -> NDArray[np.float64]:
    """Return each row's probability of class 1, which is 0 or 1 without `predict_proba`."""
    raise_if_cancelled()
    if isinstance(classifier, int):
        return np.full(table.shape[0], float(classifier))
    if hasattr(classifier, "predict_proba"):
        return np.asarray(classifier.predict_proba(table), dtype=np.float64)[:, 1]
    return np.asarray(classifier.predict(table), dtype=np.float64)


def _count_votes(
    problems: Problems, classifiers: list[Any], table: Table, soft: bool, bound: str
) -> NDArray[np.float64]:
    votes = np.zeros((problems.n_labels, table.shape[0]))
    for first, second, classifier in zip(problems.first, problems.second, classifiers, strict=True):
        if classifier is None:
            continue
        # The probability that counts for each side: what is least for one is most for the other.
        own = other = probability(classifier, table)
        if bound != "point" and hasattr(classifier, "predict_interval"):
            lower, upper = (np.asarray(end)[:, 1] for end in classifier.predict_interval(table))
            ends = np.minimum(lower, own), np.maximum(upper, own)
            own, other = ends if bound == "lower" else ends[::-1]
        votes[first] += own if soft else own >= 0.5
        if second >= 0:
            votes[second] += 1 - other if soft else other < 0.5
    return votes.T


def _blocks(n_problems: int) -> list[slice]:
    """Cut regardless of `n_jobs`, because the order of a sum decides its last bit."""
    size = n_problems // _MOST_BLOCKS + 1
    return [slice(start, start + size) for start in range(0, n_problems, size)]
