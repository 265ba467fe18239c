"""Kendall's tau of Frank's copula and its inverse, neither of which is elementary."""

from typing import Any

import numpy as np
from scipy import special

from pycredal._core.copula import Floats

_SERIES = (1 / 9, -1 / 900, 1 / 52920, -1 / 2721600, 1 / 131725440, -691 / 4249941696000)


def frank_tau(theta: Any) -> Floats:
    """Return ``1 - 4/θ + 4/θ² ∫ t/(e^t - 1) dt``, by its series where the terms cancel."""
    size = np.abs(theta)
    small, large = np.minimum(size, 0.5), np.maximum(size, 0.5)
    series = small * np.polynomial.polynomial.polyval(small**2, _SERIES)
    rest = -np.expm1(-large)
    integral = np.pi**2 / 6 + large * np.log(rest) - special.spence(rest)
    return np.copysign(np.where(size < 0.5, series, 1 - 4 / large * (1 - integral / large)), theta)


def frank_theta(tau: Any) -> Floats:
    """Invert `frank_tau` within (-1, 1), by the secant method.

    Tau is concave in θ >= 0 with slope 1/9 at 0, so from 0 and 9τ the steps rise to the root.
    """
    target = np.abs(tau)
    before, tau_before, theta = 0 * target, 0 * target, 9 * target
    for _ in range(100):
        reached = frank_tau(theta)
        moving = (reached > tau_before) & (target - reached > 2e-16 * target)
        if not moving.any():
            break
        step = (target - reached) / np.where(moving, reached - tau_before, 1) * (theta - before)
        before, tau_before, theta = theta, reached, theta + np.where(moving, step, 0)
    return np.copysign(theta, tau)
