"""The margins of the copula classifier: how each convention fits them, and applying them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pycredal._core.context import raise_if_cancelled
from pycredal._core.copula import Floats
from pycredal.copulas._margins import (
    HeavyTailedMargin,
    KernelMargin,
    Margin,
    NormalMargin,
    median_of_sorted,
    normal_reference_factor,
    total_weight,
    usable_scale,
)

_EDGE = 1e-10  # how near u may come to 0 and 1
_MIN_LOG_DENSITY = -1e300  # keeps the sum over the features finite


def known_values(column: Floats, weights: Floats | None) -> tuple[Floats, Floats | None]:
    known = ~np.isnan(column)
    return column[known], None if weights is None else weights[known]


def _mean_and_std(values: Floats, weights: Floats | None) -> tuple[float, float]:
    """Work on a copy scaled to about 1, where squares neither overflow nor underflow."""
    size, n = float(np.abs(values).max()) or 1.0, total_weight(values, weights)
    scaled, factors = values / size, 1.0 if weights is None else weights
    mean = float((scaled * factors).sum()) / n
    scaled -= mean
    variance = float((scaled * scaled * factors).sum()) / max(n - 1, min(n, 1))
    return mean * size, variance**0.5 * size


@dataclass(frozen=True)
class FeatureScale:
    """A feature over the rows of all classes. It sets the floors, in the feature's own units."""

    mean: float
    std: float
    gap: float  # the median distance between consecutive distinct values

    @classmethod
    @np.errstate(over="ignore")
    def of(cls, column: Floats, weights: Floats | None) -> "FeatureScale":
        raise_if_cancelled()
        values, weights = known_values(column, weights)
        mean, std = _mean_and_std(values, weights)
        return cls(mean, usable_scale(std), median_of_sorted(np.sort(np.diff(np.unique(values)))))


def fit_margin(
    kind: str, convention: str, column: Floats, weights: Floats | None, scale: FeatureScale
) -> Margin:
    """Fit one class's margin to a column with at least one known value."""
    raise_if_cancelled()
    if kind == "kde" and convention == "paper":
        return KernelMargin(column, weights=weights)
    values, weights = known_values(column, weights)
    mean, std = _mean_and_std(values, weights)
    if kind == "normal":
        return NormalMargin(mean, usable_scale(max(std, 0.001 * scale.std)))
    factor = normal_reference_factor(total_weight(values, weights))
    bandwidth = max(factor * max(std, 0.1 * scale.std), scale.gap / 4)
    return HeavyTailedMargin(values, usable_scale(bandwidth), scale.mean, scale.std, weights)


def apply_margins(margins: Sequence[Margin], X: Floats) -> tuple[Floats, Floats]:
    """Return each row's sum of log-densities over its known values, and u, NaN where missing."""
    total, u = np.zeros(len(X)), np.empty((len(margins), len(X)))
    for j, margin in enumerate(margins):
        raise_if_cancelled()
        log_density, u[j] = margin._evaluate(np.ascontiguousarray(X[:, j]))
        log_density[np.isnan(log_density)] = 0
        total += np.maximum(log_density, _MIN_LOG_DENSITY)
    return total, np.ascontiguousarray(np.clip(u, _EDGE, 1 - _EDGE, out=u).T)
