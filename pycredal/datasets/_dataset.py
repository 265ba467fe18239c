"""Features and targets that travel together."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse


class Dataset:
    """Features and targets, with types that say how to treat each column.

    Parameters
    ----------
    X : data frame, array or sparse matrix of shape (n_rows, n_features)
        The features.
    y : series of shape (n_rows,), or 0/1 data frame of shape (n_rows, n_labels)
        The class, or the labels. Arrays are converted. None for rows that are yet to be predicted.
    name : str, default="data"
        The name in tables and reports.
    feature_names : sequence of str, optional
        By default a frame's columns, otherwise ``x0``, ``x1`` and so on.
    sample_weight : array of shape (n_rows,), optional
        The weight of each row.
    lines : array of shape (n_rows,), optional
        The line of the file on which each row starts, counted from 1.
    kept : data frame of shape (n_rows, n_kept), optional
        Columns that are carried along as text, such as identifiers.

    Examples
    --------
    >>> data = Dataset([[0.5], [1.5]], [[1, 0], [1, 1]], name="tiny")
    >>> data.describe()
    {'rows': 2, 'features': 1, 'numeric': 1, 'categorical': 0,
     'labels': 2, 'cardinality': 1.5, 'density': 0.75}
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        name: str = "data",
        *,
        feature_names: Sequence[str] | None = None,
        sample_weight: Any = None,
        lines: Any = None,
        kept: pd.DataFrame | None = None,
    ) -> None:
        self.X: Any = _as_features(X)
        self.y: Any = None if y is None else _as_target(y)
        self.name = name
        self.sample_weight = None if sample_weight is None else np.asarray(sample_weight, float)
        self.lines = None if lines is None else np.asarray(lines)
        self.kept = kept
        n_rows, n_features = self.X.shape
        if feature_names is None:
            feature_names = getattr(X, "columns", None)
        if feature_names is None:
            feature_names = [f"x{j}" for j in range(n_features)]
        self.feature_names = list(feature_names)
        if len(self.feature_names) != n_features:
            raise ValueError(
                f"X has {n_features} columns, but feature_names has {len(self.feature_names)}"
            )
        for part in ("y", "sample_weight", "lines", "kept"):
            value = getattr(self, part)
            if value is not None and value.shape[:1] != (n_rows,):
                raise ValueError(f"X has {n_rows} rows, but {part} has shape {value.shape}")

    def describe(self) -> dict[str, Any]:
        """Count the rows, the features by kind, and the classes or labels.

        Returns
        -------
        dict
            ``rows``, ``features``, ``numeric`` and ``categorical``. For one class column also
            ``classes``, the number that occur. For labels also ``labels``, ``cardinality`` (the
            mean number of labels on a row) and ``density`` (cardinality over labels).
        """
        n_rows, n_features = self.X.shape
        n_categorical = sum(categorical_mask(self.X))
        facts = {
            "rows": n_rows,
            "features": n_features,
            "numeric": n_features - n_categorical,
            "categorical": n_categorical,
        }
        if isinstance(self.y, pd.Series):
            facts["classes"] = int(self.y.nunique())
        elif self.y is not None:
            n_labels = self.y.shape[1]
            cardinality = float(self.y.sum(axis=1).mean())
            facts |= {
                "labels": n_labels,
                "cardinality": cardinality,
                "density": cardinality / n_labels,
            }
        return facts

    def __repr__(self) -> str:
        facts = self.describe()
        parts = [key for key in ("rows", "features", "classes", "labels") if key in facts]
        return f"<Dataset {self.name!r}: {', '.join(f'{facts[key]} {key}' for key in parts)}>"


def categorical_mask(X: Any) -> list[bool]:
    """Which columns their types make categorical: all that do not hold numbers."""
    if not isinstance(X, pd.DataFrame):
        if X.dtype.kind != "O":
            return [X.dtype.kind not in "iuf"] * X.shape[1]
        X = pd.DataFrame(X)
    numbers = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
    return [
        pd.api.types.infer_dtype(X.iloc[:, j]) not in numbers
        if pd.api.types.is_object_dtype(dtype)
        else dtype.kind not in "iuf"
        for j, dtype in enumerate(X.dtypes)
    ]


def take_rows(data: Dataset, rows: np.ndarray) -> Dataset:
    """The data set of the rows at these positions, numbered anew."""

    def take(part: Any) -> Any:
        if isinstance(part, pd.DataFrame | pd.Series):
            return part.iloc[rows].reset_index(drop=True)
        return None if part is None else part[rows]

    return Dataset(
        take(data.X),
        take(data.y),
        data.name,
        feature_names=data.feature_names,
        sample_weight=take(data.sample_weight),
        lines=take(data.lines),
        kept=take(data.kept),
    )


def _as_features(X: Any) -> Any:
    if sparse.issparse(X):
        X = X if X.format in ("csr", "csc") else X.tocsr()
    elif not isinstance(X, pd.DataFrame | np.ndarray):
        # NumPy would turn the numbers of a list that also holds words into words.
        array = np.asarray(X)
        X = np.asarray(X, dtype=object) if array.dtype.kind == "U" else array
    if X.ndim != 2:
        raise ValueError(f"X must be a table of rows and columns, got shape {X.shape}")
    return X


def _as_target(y: Any) -> pd.Series | pd.DataFrame:
    if isinstance(y, pd.Series | pd.DataFrame):
        return y
    y = y.toarray() if sparse.issparse(y) else np.asarray(y)
    if y.ndim not in (1, 2):
        raise ValueError(f"y must be one class column or a matrix of labels, got shape {y.shape}")
    return pd.Series(y) if y.ndim == 1 else pd.DataFrame(y)
