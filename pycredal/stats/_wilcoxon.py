"""Wilcoxon's signed-rank test."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from pycredal._input import check_choice, check_flag
from pycredal.stats._ranks import doubled_ranks, paired

_MAX_EXACT_PAIRS = 200
# Scores that come from a subtraction, such as 1 - accuracy, hide the size of their operands.
# This covers operands up to 10^5 times the difference.
_ERROR_OF_A_DIFFERENCE = 1e-10


@dataclass(frozen=True)
class WilcoxonResult:
    """The outcome of `wilcoxon`."""

    statistic: float
    pvalue: float
    method: str
    wins: int
    ties: int
    losses: int


def wilcoxon(
    a: Any,
    b: Any,
    *,
    alternative: str = "two-sided",
    method: str = "auto",
    zero_method: str = "wilcox",
    correction: bool = True,
) -> WilcoxonResult:
    """Wilcoxon's signed-rank test of paired scores, exact with tied ranks too.

    Differences that are equal, or zero, but for rounding count as such, so fractions and
    percentages give the same answer. If all are zero, the p-value is 1.

    Parameters
    ----------
    a, b : array of shape (n_pairs,)
        Finite scores, paired by position.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        "greater" is the hypothesis that `a` tends to exceed `b`.
    method : {"auto", "exact", "normal"}, default="auto"
        "auto" is exact up to 200 non-zero differences. The exact test's time is cubic in them.
    zero_method : {"wilcox", "pratt", "zsplit"}, default="wilcox"
        Zero differences are dropped before ranking, dropped after ranking, or give half of their
        ranks to each side.
    correction : bool, default=True
        Whether the normal approximation has a continuity correction.

    Returns
    -------
    result
        With ``statistic`` (R's V, the sum of the ranks where a > b), ``pvalue``, ``method``
        ("exact" or "normal"), and the counts ``wins`` (a > b), ``ties`` and ``losses``.

    Examples
    --------
    >>> wilcoxon([0.9, 0.8, 0.7, 0.9, 0.6, 0.5], [0.8, 0.7, 0.5, 0.6, 0.2, 0.5])
    WilcoxonResult(statistic=15.0, pvalue=0.0625, method='exact', wins=5, ties=1, losses=0)
    """
    check_choice("alternative", alternative, ("two-sided", "greater", "less"))
    check_choice("method", method, ("auto", "exact", "normal"))
    check_choice("zero_method", zero_method, ("wilcox", "pratt", "zsplit"))
    check_flag("correction", correction)
    signs, ranks = _signed_ranks(a, b, rank_zeros=zero_method != "wilcox")
    signed, won = ranks[signs != 0], int(ranks[signs > 0].sum())
    shared = ranks[signs == 0] if zero_method == "zsplit" else ranks[:0]
    if method == "auto":
        method = "exact" if len(signed) <= _MAX_EXACT_PAIRS else "normal"

    # Under the null hypothesis the two rank sums have one distribution, so every p-value is a
    # lower tail, which keeps its relative precision however small it is.
    lost = int(signed.sum()) - won
    bound = {"less": won, "greater": lost, "two-sided": min(won, lost)}[alternative]
    if len(signed) == 0:
        tail = 1.0
    elif method == "exact":
        tail = _exact_tail(signed, bound)
    else:
        deviation = np.linalg.norm(np.concatenate([signed, shared])) / 2
        tail = ndtr((bound - (won + lost) / 2 + correction) / deviation)  # 1 is half a rank
    return WilcoxonResult(
        statistic=float(won / 2 + shared.sum() / 4),
        pvalue=min(1.0, float(2 * tail if alternative == "two-sided" else tail)),
        method=method,
        wins=int(np.sum(signs > 0)),
        ties=int(np.sum(signs == 0)),
        losses=int(np.sum(signs < 0)),
    )


def _signed_ranks(a: Any, b: Any, rank_zeros: bool) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The signs of the differences and twice the ranks of their sizes."""
    (first, first_error), (second, second_error) = paired(a, b)
    halves = first / 2 - second / 2  # cannot overflow
    sizes = np.abs(halves)
    errors = np.maximum(first_error, second_error) / 2 + _ERROR_OF_A_DIFFERENCE * sizes
    zero = sizes <= errors
    n_below = int(zero.sum()) if rank_zeros else 0
    ranks = np.full(len(sizes), n_below + 1, dtype=np.int64)
    ranks[~zero] = 2 * n_below + doubled_ranks(sizes[~zero], errors[~zero])
    return np.where(zero, 0, np.sign(halves)), ranks


def _exact_tail(ranks: NDArray[np.int64], bound: int) -> float:
    """The chance that the ranks which fair coins pick sum to at most `bound`."""
    unit = int(np.gcd.reduce(ranks))
    chances = np.zeros(bound // unit + 1)
    chances[0] = 1.0
    reach = 1
    for rank in (np.sort(ranks) // unit).tolist():
        reach = min(reach + rank, len(chances))
        if rank < reach:
            chances[rank:reach] += chances[: reach - rank].copy()
        chances[:reach] /= 2
    return float(chances.sum())
