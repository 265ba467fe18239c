"""The matrices that metrics are given, as checked arrays."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse


def as_numbers(matrix: Any, name: str, *, allow_nan: bool = False) -> NDArray[Any]:
    """A dense, non-empty, two-dimensional array of bools or numbers."""
    try:
        array = matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)
        if array.dtype == object:
            array = np.where(pd.isna(array), np.nan, array).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a matrix of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold numbers or bools, got {array.dtype}.")
    if array.ndim != 2 or array.size == 0:
        raise ValueError(
            f"{name} must be a matrix with at least one row and one column, got shape "
            f"{array.shape}. A single label is a matrix of one column."
        )
    if not allow_nan and array.dtype.kind == "f" and np.isnan(array).any():
        row, column = np.argwhere(np.isnan(array))[0]
        raise ValueError(f"{name} has a missing value (NaN) in row {row}, column {column}.")
    return array


def as_indicators(matrix: Any, name: str) -> NDArray[np.bool_]:
    """A 0/1 matrix as bools."""
    array = as_numbers(matrix, name)
    indicators = array.astype(bool, copy=False)
    if (wrong := indicators != array).any():
        raise ValueError(f"{name} must hold only 0 and 1, or bools, got {array[wrong][0]}.")
    return indicators


def as_partly_known(matrix: Any, name: str) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """A 0/1 matrix as bools, and which of its cells are known."""
    array = as_numbers(matrix, name, allow_nan=True)
    is_known = ~np.isnan(array)
    return as_indicators(np.where(is_known, array, False), name), is_known


def check_same_shape(truth: NDArray[Any], other: NDArray[Any], name: str) -> None:
    if truth.shape != other.shape:
        raise ValueError(f"The true labels have shape {truth.shape}, but {name} {other.shape}.")


def check_label_order(Y_true: Any, other_names: Any, name: str) -> None:
    """Refuse the same labels in another order: columns are matched by position."""
    if not isinstance(Y_true, pd.DataFrame) or other_names is None:
        return
    ours, theirs = list(Y_true.columns), list(other_names)
    if ours != theirs and set(ours) == set(theirs):
        raise ValueError(
            f"The true labels are in another order than those of {name}; "
            f"reorder their columns to {theirs}."
        )
