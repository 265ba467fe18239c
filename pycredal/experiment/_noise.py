"""Label noise, as the label ranking paper adds it."""

import math
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

SCHEMES = ("independent", "weka")


def add_label_noise(
    y: Any, rate: float, random_state: Any = None, *, scheme: str = "independent"
) -> Any:
    """Return a copy of `y` in which a fixed share of the labels is wrong.

    Parameters
    ----------
    y : array-like of shape (n,), or array, data frame or sparse matrix of shape (n, q)
        One class column, or a 0/1 matrix of labels.
    rate : float
        The share to change, from 0 to 1. Counts are rounded half up.
    random_state : int, numpy.random.Generator or numpy.random.RandomState, optional
        With one seed, a higher rate changes the same cells and further ones.
    scheme : {"independent", "weka"}, default="independent"
        ``"independent"`` flips each label in `rate` of the rows, drawn anew for each label.
        ``"weka"`` shuffles the rows once, then flips the first `rate` of each label's ones and of
        its zeros, so that nearly the same rows are hit for every label.
        In a class column, `rate` of the rows (``"weka"``: of each class) get one of the other
        classes that occur, drawn uniformly.

    Returns
    -------
    noisy : the kind, shape and dtype of `y`

    Examples
    --------
    >>> import numpy as np
    >>> add_label_noise(np.zeros((50, 3), dtype=int), 0.1, random_state=0).sum(axis=0)
    array([5, 5, 5])
    """
    check_noise(rate, scheme)
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    rng = np.random.default_rng(random_state)
    if sparse.issparse(y):
        return type(y)(add_label_noise(y.toarray(), rate, rng, scheme=scheme))
    if not isinstance(y, pd.Series | pd.DataFrame):
        y = np.asarray(y)
    if y.ndim not in (1, 2):
        raise ValueError(f"y must be one class column or a matrix of labels, got shape {y.shape}.")
    if np.any(np.asarray(pd.isna(y))):
        raise ValueError("y has missing values; drop those rows before adding noise.")

    if y.ndim == 1:
        return _change_classes(y, rate, rng, scheme)
    flipped = _flip_labels(np.asarray(y), rate, rng, scheme)
    if isinstance(y, pd.DataFrame):
        noisy = pd.DataFrame(flipped.astype(np.int8), index=y.index).astype(
            dict(enumerate(y.dtypes))
        )
        return noisy.set_axis(y.columns, axis="columns")
    return flipped.astype(y.dtype)


def check_noise(rate: Any, scheme: str) -> None:
    if isinstance(rate, bool) or not isinstance(rate, Real):
        raise TypeError(f"A noise rate must be a number, such as 0.1 for 10%, got {rate!r}.")
    if not 0 <= float(rate) <= 1:
        raise ValueError(f"A noise rate is a fraction from 0 to 1 (0.1 for 10%), got {rate}.")
    if scheme not in SCHEMES:
        raise ValueError(f"scheme must be 'independent' or 'weka', got {scheme!r}.")


def _flip_labels(
    values: NDArray[Any], rate: float, rng: np.random.Generator, scheme: str
) -> NDArray[np.bool_]:
    labels: NDArray[np.bool_] = values == 1
    others = values[~labels & (values != 0)]
    if others.size:
        raise ValueError(
            f"A matrix of labels must hold only 0 and 1, got {others.tolist()[0]!r}; "
            "pass a class column as a one-dimensional y."
        )
    order = rng.permutation(len(labels))
    for column in labels.T:
        if scheme == "independent":
            order = rng.permutation(len(labels))
        column[_victims(column, order, rate, scheme)] ^= True
    return labels


def _change_classes(y: Any, rate: float, rng: np.random.Generator, scheme: str) -> Any:
    codes, _ = pd.factorize(y)
    first_rows = np.unique(codes, return_index=True)[1]
    n_classes = len(first_rows)
    victims = _victims(codes, rng.permutation(len(y)), rate, scheme)
    if victims.size == 0:
        return y.copy()
    if n_classes < 2:
        raise ValueError("y has a single class, so there is no other class to give a row.")
    shifts = rng.integers(1, n_classes, size=len(y))
    # Each victim copies a row of its new class, which keeps any dtype as it is.
    source = np.arange(len(y))
    source[victims] = first_rows[(codes + shifts)[victims] % n_classes]
    return y.iloc[source].set_axis(y.index) if isinstance(y, pd.Series) else y[source]


def _victims(
    values: NDArray[Any], order: NDArray[np.intp], rate: float, scheme: str
) -> NDArray[np.intp]:
    """Return the first `rate` of the rows in `order`; for Weka, of the rows of each value."""
    if scheme == "weka" and order.size:
        groups = [order[values[order] == value] for value in np.unique(values)]
    else:
        groups = [order]
    # The allowance rounds 14.5% of 100, which is 14.499999999999998 in binary, up to 15.
    counts = [math.floor(float(rate) * len(rows) * (1 + 1e-12) + 0.5) for rows in groups]
    return np.concatenate([rows[:count] for rows, count in zip(groups, counts, strict=True)])
