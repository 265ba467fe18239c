"""The copulas against high-precision arithmetic, and against statsmodels."""

from collections.abc import Iterator

from validation import mpmath_grid
from validation.reference.outcome import Outcome
from validation.reference.plan import Plan


def check(plan: Plan) -> Iterator[Outcome]:
    for row in mpmath_grid.run(quick=plan.quick):
        yield Outcome(row.check, row.cases, row.difference, row.tolerance)
