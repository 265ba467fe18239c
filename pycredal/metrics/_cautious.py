"""Scores of predictions that are sets of classes."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from pycredal.metrics._matrices import as_indicators


def set_scores(y_true: Any, sets: Any, classes: Any) -> dict[str, float]:
    """Score set-valued predictions, such as those of ``predict_set``.

    Parameters
    ----------
    y_true : array of shape (n_rows,)
        True classes. One that is not among `classes` is in no set.
    sets : bool array of shape (n_rows, n_classes)
        Which classes each row's set holds.
    classes : array of shape (n_classes,)
        The class of each column: the model's ``classes_``.

    Returns
    -------
    dict
        Means over rows. ``determinacy``: the set has one class. ``set_accuracy``: it holds the
        true class. With x = 1 / size for such a set and 0 for others, ``discounted_accuracy`` is
        x, ``u65`` is 1.6 x - 0.6 x² and ``u80`` is 2.2 x - 1.2 x².

    References
    ----------
    Zaffalon, Corani and Mauá (2012), Evaluating credal classifiers by utility-discounted
    predictive accuracy.

    Examples
    --------
    >>> scores = set_scores(["a", "b"], [[True, False], [True, True]], ["a", "b"])
    >>> scores["determinacy"], scores["discounted_accuracy"], round(scores["u65"], 3)
    (0.5, 0.75, 0.825)
    """
    members = as_indicators(sets, "sets")
    truth, names = np.asarray(y_true, dtype=object), np.asarray(classes, dtype=object)
    if truth.shape != members.shape[:1] or names.shape != members.shape[1:]:
        raise ValueError(
            f"sets has shape {members.shape}, so y_true needs a class for each row and classes "
            f"one for each column; got shapes {truth.shape} and {names.shape}."
        )
    if pd.isna(truth).any():
        raise ValueError("y_true has missing values; leave those rows out.")
    column_of = {name: column for column, name in enumerate(names)}
    if len(column_of) < len(names):
        raise ValueError("classes names a class twice.")
    columns = np.array([column_of.get(name, -1) for name in truth])
    if (columns < 0).all():
        warnings.warn(f"No value of y_true is among the classes {list(names)}.", stacklevel=2)
    holds_truth = (columns >= 0) & members[np.arange(len(truth)), columns]
    sizes = members.sum(axis=1)
    x = holds_truth / np.maximum(sizes, 1)
    return {
        "determinacy": float(np.mean(sizes == 1)),
        "set_accuracy": float(np.mean(holds_truth)),
        "discounted_accuracy": float(np.mean(x)),
        # Written so that x = 1 gives exactly 1.
        "u65": float(np.mean(x + 0.6 * x * (1 - x))),
        "u80": float(np.mean(x + 1.2 * x * (1 - x))),
    }
