"""What the bagged estimators share: seeds, bootstrap samples and shares of the features."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import pdtr
from sklearn.utils import check_random_state

_MOST_DRAWS = 15  # of one row; more have a chance below 1e-13


def draw_seeds(random_state: Any, count: int) -> NDArray[np.uint64]:
    """Return a seed for each unit of work, so that no result depends on which worker does it."""
    if isinstance(random_state, np.random.Generator):
        return random_state.integers(2**63, size=count, dtype=np.uint64)
    try:
        source = check_random_state(random_state)
    except ValueError as error:
        raise ValueError(
            "random_state must be None, a whole number from 0 to 2**32 - 1 or a NumPy random "
            f"generator; got {random_state!r}."
        ) from error
    return source.randint(2**63, size=count, dtype=np.uint64)


def bootstrap(
    rng: np.random.Generator, n_rows: int, weights: NDArray[np.float64] | None
) -> NDArray[np.float64]:
    """Return each row's weight times how often it was drawn. Rows of weight 0 take no part."""
    if weights is None:
        weights = np.ones(n_rows)
    rows = np.flatnonzero(weights)
    return weights * np.bincount(rows[rng.integers(len(rows), size=len(rows))], minlength=n_rows)


def balanced_bootstrap(
    rng: np.random.Generator, n_samples: int, takes_part: NDArray[np.bool_]
) -> NDArray[np.uint8]:
    """Return how often each sample draws each row, of shape (n_samples, n_rows).

    Every count is Poisson with mean 1, as in a large bootstrap. But a row's counts come one from
    each of `n_samples` equally likely strata, so it is left out of ``n_samples / e`` samples, give
    or take less than one.
    """
    n_rows = int(np.count_nonzero(takes_part))
    strata = rng.permuted(np.tile(np.arange(n_samples, dtype=np.int32), (n_rows, 1)), axis=1)
    cumulative = pdtr(np.arange(_MOST_DRAWS), 1)
    draws = np.zeros((n_samples, len(takes_part)), np.uint8)
    for counts, stratum in zip(draws, strata.T, strict=True):
        counts[takes_part] = cumulative.searchsorted((stratum + rng.random(n_rows)) / n_samples)
    return draws


def count_features(max_features: Any, n_features: int) -> int:
    """Return how many features `max_features` stands for, as scikit-learn's forests read it."""
    if max_features is None:
        return n_features
    if isinstance(max_features, str):
        if rule := {"sqrt": math.sqrt, "log2": math.log2}.get(max_features):
            return max(1, int(rule(n_features)))
    elif isinstance(max_features, Integral):
        if not isinstance(max_features, bool) and int(max_features) >= 1:
            return min(int(max_features), n_features)
    elif isinstance(max_features, Real) and 0 < float(max_features) <= 1:
        return max(1, int(float(max_features) * n_features))
    raise ValueError(
        "max_features must be a share above 0.0 and at most 1.0, a whole number of features, "
        f"'sqrt', 'log2' or None; got {max_features!r}."
    )
