"""One row of the table."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Outcome:
    check: str
    cases: int
    difference: float
    tolerance: float
    remark: str = ""

    @property
    def passed(self) -> bool:
        """False too if the difference is NaN, or if nothing was compared."""
        return self.cases > 0 and self.difference <= self.tolerance


def worst(check: str, differences: Iterable[tuple[str, Any]], tolerance: float) -> Outcome:
    """Summarise named groups of differences, and name the groups that are out of tolerance."""
    groups = [(name, np.ravel(values)) for name, values in differences]
    every = np.concatenate([np.empty(0), *(values for _, values in groups)])
    failed = [name for name, values in groups if not np.all(values <= tolerance)]
    remark = f"differs on {'; '.join(failed)}" if failed else ""
    return Outcome(check, len(every), float(every.max(initial=0.0)), tolerance, remark)


def distance(ours: Any, reference: Any, floor: float = 1.0) -> Any:
    """The absolute difference for references below `floor`, and the relative one above it."""
    ours, reference = np.asarray(ours, dtype=float), np.asarray(reference, dtype=float)
    if ours.size != reference.size:
        raise ValueError(f"{ours.size} values stand against {reference.size} of the reference")
    ours = ours.reshape(reference.shape)
    with np.errstate(invalid="ignore"):
        gap = np.abs(ours - reference) / np.maximum(floor, np.abs(reference))
    return np.where(ours == reference, 0.0, gap)
