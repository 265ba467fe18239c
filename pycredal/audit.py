"""The training labels that are most likely to be wrong."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone

from pycredal._foreign import class_probabilities, label_probabilities
from pycredal._held_out import Fold, make_folds, out_of_fold
from pycredal._input import (
    Table,
    as_table,
    check_classes,
    check_labels,
    check_n_jobs,
    take_rows,
)
from pycredal._seeds import draw_seed, seeded
from pycredal.multilabel._bagging import BaggedLabelRanking
from pycredal.tree._forest import CredalForestClassifier

__all__ = ["find_label_issues"]


def find_label_issues(
    X: Any,
    y: Any,
    *,
    estimator: Any = None,
    cv: Any = 5,
    n_jobs: int | None = None,
    random_state: Any = None,
) -> pd.DataFrame:
    """Rank the given labels by how likely they are to be wrong, worst first.

    Each label is judged by a model that did not train on its row. A high score is a reason to look
    at the row: a correct label on an unusual row scores high too.

    Parameters
    ----------
    X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
        The features.
    y : array-like of shape (n_rows,), or 0/1 matrix of shape (n_rows, n_labels)
        One column of classes, or labels. A table of one column counts as a label if it holds only
        0 and 1, and as classes otherwise.
    estimator : classifier with ``predict_proba``, optional
        The judge, which is fitted once for each fold. By default the probabilities are the
        out-of-bag ones of `CredalForestClassifier` or, for labels, `BaggedLabelRanking`.
    cv : int, splitter or iterable of splits, default=5
        The folds for `estimator`, which must test each row exactly once. A number gives shuffled
        folds, stratified for a column of classes.
    n_jobs : int, optional
        The number of threads; -1 for all cores. Results do not depend on it.
    random_state : int, numpy.random.RandomState or numpy.random.Generator, optional
        Seeds the default judge, the folds, and whatever `estimator` or `cv` leaves unseeded.

    Returns
    -------
    DataFrame
        A row for each cell of `y`, highest score first, with the columns

        - ``row``: the position in `X`;
        - ``label``: the name of the column of `y`, or its position if it has none;
        - ``given``: the value there;
        - ``suggested``: the most probable value, which for most cells is the given one;
        - ``score``: 1 minus the probability of the given value.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> y[7] = 2
    >>> issues = find_label_issues(X, y, random_state=0)
    >>> issues[["row", "given", "suggested"]].head(1)
       row  given  suggested
    0    7      2          0
    """
    table, n_jobs = as_table(X), check_n_jobs(n_jobs)
    if table.shape[0] < 2:
        raise ValueError("A label is judged by the other rows, so X needs at least 2; got 1.")
    y = _class_column_or_labels(y)
    if is_multilabel := np.ndim(y) == 2:
        given, names = check_labels(y, table.shape[0], name="y")
        y = given.astype(np.int64)
    else:
        classes, codes = check_classes(y, table.shape[0])
        name, y = getattr(y, "name", None), classes[codes]

    if estimator is None:
        default = BaggedLabelRanking if is_multilabel else CredalForestClassifier
        proba = default(n_jobs=n_jobs, random_state=random_state).fit(table, y).oob_proba_
    else:
        proba = _out_of_fold(estimator, table, y, cv, n_jobs, random_state)

    rows = np.arange(len(y))
    if is_multilabel:
        cells = {
            "row": np.repeat(rows, len(names)),
            "label": np.tile(names, len(y)),
            "given": y.ravel(),
            "suggested": (proba > 0.5).astype(np.int64).ravel(),
            "score": np.where(y, 1 - proba, proba).ravel(),
        }
    else:
        cells = {
            "row": rows,
            "label": [0 if name is None else name] * len(y),
            "given": y,
            "suggested": classes[proba.argmax(axis=1)],
            "score": 1 - proba[rows, codes],
        }
    issues = pd.DataFrame(cells)
    return issues.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def _class_column_or_labels(y: Any) -> Any:
    """Flatten a table of one column, unless it is a label."""
    if sparse.issparse(y):
        return y.toarray()
    if not hasattr(y, "shape") and y is not None:
        y = np.asarray(y, dtype=object)
    if np.ndim(y) == 2 and y.shape[1] == 1:
        column = pd.DataFrame(y).iloc[:, 0]
        if not column.astype(object).isin([0, 1]).all():
            return column
    return y


def _out_of_fold(
    estimator: Any, table: Table, y: NDArray[Any], cv: Any, n_jobs: int | None, random_state: Any
) -> NDArray[np.float64]:
    """Return the probabilities of each row's sorted classes, or of its labels."""
    if isinstance(estimator, type) or not hasattr(estimator, "predict_proba"):
        raise TypeError(
            "estimator must be None or an instance of a classifier with predict_proba; got "
            f"{estimator!r}. CalibratedClassifierCV adds probabilities to one that has none."
        )
    seed = draw_seed(random_state)
    estimator = seeded(estimator, seed)
    table = table.tocsr() if sparse.issparse(table) else table
    classes = np.unique(y)

    def judge(fold: Fold) -> NDArray[np.float64]:
        model = clone(estimator).fit(take_rows(table, fold.train), y[fold.train])
        if y.ndim == 2:
            return label_probabilities(model, take_rows(table, fold.test), y.shape[1])
        return class_probabilities(model, take_rows(table, fold.test), classes)

    folds = make_folds(cv, table, y, seed)
    return out_of_fold(judge, folds, n_jobs=n_jobs, progress="auto", description="Fitting folds")
