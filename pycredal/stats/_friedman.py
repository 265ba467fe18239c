"""Friedman's test, with Nemenyi's critical difference."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from pycredal._input import check_flag
from pycredal.stats._friedman_null import exact_tail, least_tail
from pycredal.stats._ranks import check_alpha, doubled_ranks, with_errors


@dataclass(frozen=True, eq=False)
class FriedmanResult:
    """The outcome of `friedman`."""

    statistic: float
    pvalue: float
    ranks: Any
    critical_difference: float
    method: str = "F"


def friedman(table: Any, *, higher_is_better: bool, alpha: float = 0.05) -> FriedmanResult:
    """Friedman's test of whether several learners rank alike across data sets.

    Scores that are equal but for rounding share their rank, and the statistic allows for ties.
    The p-value is exact, ties included, wherever it can be counted in a moment. Otherwise it is
    from the F distribution, but never below the chance that all data sets agree on an order.

    Parameters
    ----------
    table : array or data frame of shape (n_datasets, n_learners)
        Finite scores; at least two rows and two columns.
    higher_is_better : bool
        Whether the highest score of a row gets rank 1.
    alpha : float, default=0.05
        The level of the critical difference.

    Returns
    -------
    result
        With ``statistic`` (Iman and Davenport's F; infinite when all data sets agree on an order),
        ``pvalue``, ``ranks`` (the learners' mean ranks, 1 best; a series if `table` is a data
        frame), ``critical_difference`` (Nemenyi's) and ``method`` ("exact" or "F").

    References
    ----------
    Demšar (2006), Statistical comparisons of classifiers over multiple data sets, JMLR 7.

    Examples
    --------
    >>> result = friedman([[3, 2, 1], [3, 1, 2], [3, 2, 1], [3, 2, 1]], higher_is_better=True)
    >>> result.statistic, result.ranks
    (13.0, array([1.  , 2.25, 2.75]))
    >>> round(result.pvalue, 4), result.method
    (0.0417, 'exact')
    """
    check_flag("higher_is_better", higher_is_better)
    alpha = check_alpha(alpha)
    scores, errors = with_errors(table, "table", 2)
    n, k = scores.shape
    if n < 2 or k < 2:
        raise ValueError(
            f"table needs at least two data sets (rows) and two learners (columns), got {n} by {k}."
        )
    losses = -scores if higher_is_better else scores
    centred = np.array(list(map(doubled_ranks, losses, errors))) - (k + 1)

    # F is the two-way analysis of variance of the ranks. Whole numbers make a zero residual exact.
    between = sum(total**2 for total in centred.sum(axis=0).tolist())
    residual = n * int(np.sum(centred**2)) - between
    statistic = (n - 1) * between / residual if residual else (math.inf if between else 0.0)

    ranks = (centred.sum(axis=0) + n * (k + 1)) / (2 * n)
    if isinstance(table, pd.DataFrame):
        ranks = pd.Series(ranks, index=table.columns, name="rank")
    quantile = stats.studentized_range.ppf(1 - alpha, k, np.inf)
    exact = exact_tail(centred)
    pvalue = float(stats.f.sf(statistic, k - 1, (k - 1) * (n - 1))) if exact is None else exact
    return FriedmanResult(
        statistic=statistic,
        pvalue=min(1.0, max(pvalue, least_tail(centred))),
        ranks=ranks,
        critical_difference=float(quantile * math.sqrt(k * (k + 1) / (12 * n))),
        method="F" if exact is None else "exact",
    )
