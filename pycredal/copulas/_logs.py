"""Arithmetic on logarithms, for quantities that a double cannot hold."""

from typing import Any

import numpy as np

from pycredal._core.copula import Floats


def log1mexp(x: Any) -> Floats:
    """Return ``log(1 - exp(-x))`` for x >= 0, accurate at both ends (Mächler 2012)."""
    with np.errstate(divide="ignore"):
        return np.where(x < np.log(2), np.log(-np.expm1(-x)), np.log1p(-np.exp(-x)))


def log_expm1(x: Any) -> Floats:
    """Return ``log(exp(x) - 1)`` for x >= 0."""
    return x + log1mexp(x)


def log_minus_log1mexp(x: Floats) -> Floats:
    """Return ``log(-log(1 - exp(-x)))``, which is -x to within rounding from 40 on."""
    return np.where(x > 40, -x, np.log(-log1mexp(np.minimum(x, 40))))


def sample_log_gamma(shape: float, size: Any, rng: np.random.Generator) -> Floats:
    """Draw logarithms of gamma variables, which themselves underflow for a small shape."""
    return np.log(rng.standard_gamma(shape + 1, size)) - rng.standard_exponential(size) / shape
