"""Searches in one dimension."""

from collections.abc import Callable
from functools import cache

from scipy import optimize


def maximise(
    function: Callable[[float], float], start: float, low: float, high: float, tolerance: float
) -> float:
    """Climb from `start` until the maximum is enclosed, then close in by Brent's method."""
    value = cache(function)
    step = 0.5
    best = min(max(start, low), high)
    left, right = max(best - step, low), min(best + step, high)
    while True:
        step *= 2
        if value(right) > value(best):
            left, best, right = best, right, min(right + step, high)
        elif value(left) > value(best):
            left, best, right = max(left - step, low), left, best
        else:
            break
    if best in (low, high):
        inward = min(10 * tolerance, right - left) * (1 if best == low else -1)
        if value(best + inward) <= value(best):
            return best
    found = optimize.minimize_scalar(
        lambda x: -value(x), bounds=(left, right), method="bounded", options={"xatol": tolerance}
    )
    return max(best, float(found.x), key=value)
