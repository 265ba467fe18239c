"""Verdicts on figures, of which a missing one is never a pass."""

import math
from collections.abc import Sequence

from validation.noise.run import Measured
from validation.noise.scores import LOSSES
from validation.peers.store import Stored
from validation.peers.verdicts import Target


def within(comparison: str, value: float, low: float = -math.inf, high: float = math.inf) -> Target:
    if math.isinf(high):
        target = f"at least {low:g}"
    else:
        target = f"at most {high:.3g}" if math.isinf(low) else f"{low:g} to {high:g}"
    if math.isnan(value):
        return Target(comparison, target, "", None)
    return Target(comparison, target, f"{value:.4f}", bool(low <= value <= high))


def lead(
    title: str, measured: Measured, metric: str, ours: Stored, rivals: Sequence[Stored], by: float
) -> Target:
    """Judge the lead over the best rival. While one has not run, a lead is shown but not met."""
    means = measured.means(metric) * (-1 if metric in LOSSES else 1)
    theirs = means[[rival.name for rival in rivals]]
    best = theirs.idxmax() if theirs.notna().any() else "the others"
    target = within(f"{title}: {metric}, lead over {best}", means[ours.name] - theirs.max(), by)
    if target.is_met and theirs.hasnans:
        absent = ", ".join(theirs.index[theirs.isna()])
        return target._replace(measured=f"{target.measured} without {absent}", is_met=None)
    return target
