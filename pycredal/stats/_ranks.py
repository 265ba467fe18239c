"""What the tests are given: scores that carry rounding errors, their ranks, and a level."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# A score is typically a mean of means, and so is off by several units in the last place.
_RELATIVE_ERROR = 16 * np.finfo(np.float64).eps


def with_errors(scores: Any, name: str, ndim: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Finite scores as doubles, and how far rounding may have moved each."""
    try:
        given = np.asarray(scores)
        if given.dtype.kind not in "biufO":
            raise TypeError(f"got {given.dtype}")
        values = np.where(pd.isna(given), np.nan, given).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None
    if values.ndim != ndim or values.size == 0:
        raise ValueError(f"{name} must be {ndim}-dimensional and not empty, got {values.shape}.")
    if not np.isfinite(values).all():
        place = np.argwhere(~np.isfinite(values))[0].tolist()
        raise ValueError(f"{name} has NaN or infinity at {place}; leave that data set out.")
    stored = float(np.finfo(given.dtype).eps) if given.dtype.kind == "f" else 0.0
    return values, np.abs(values) * max(_RELATIVE_ERROR, stored)


def paired(a: Any, b: Any) -> tuple[tuple[NDArray[Any], NDArray[Any]], ...]:
    """`with_errors` of two lists of scores that are paired by position."""
    first, second = with_errors(a, "a", 1), with_errors(b, "b", 1)
    if len(first[0]) != len(second[0]):
        raise ValueError(f"a and b must have one length, got {len(first[0])} and {len(second[0])}.")
    are_series = isinstance(a, pd.Series) and isinstance(b, pd.Series)
    if are_series and not a.index.equals(b.index) and set(a.index) == set(b.index):
        raise ValueError("a and b have the same index in different orders; pass b.loc[a.index].")
    return first, second


def check_alpha(alpha: Any) -> float:
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise ValueError(f"alpha must be a number between 0 and 1, such as 0.05; got {alpha!r}.")
    return float(alpha)


def doubled_ranks(values: NDArray[Any], errors: NDArray[Any]) -> NDArray[np.int64]:
    """Twice the average ranks, which are whole numbers. Neighbours within their errors tie."""
    order = np.argsort(values, kind="stable")
    apart = np.diff(values[order]) > errors[order][1:] + errors[order][:-1]
    bounds = np.concatenate([[0], np.flatnonzero(apart) + 1, [len(values)]])
    ranks = np.empty(len(values), dtype=np.int64)
    ranks[order] = np.repeat(bounds[:-1] + 1 + bounds[1:], np.diff(bounds))
    return ranks
