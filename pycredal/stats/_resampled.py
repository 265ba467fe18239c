"""Nadeau and Bengio's corrected resampled t-test."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from pycredal.stats._ranks import paired


class ResampledResult(NamedTuple):
    """The mean of ``a - b``, the ends of its interval, and the two-sided test of its being 0."""

    difference: float
    low: float
    high: float
    statistic: float
    pvalue: float


def corrected_t_test(a: Any, b: Any, test_ratio: float, alpha: float) -> ResampledResult:
    """Compare two learners' scores on the same n >= 2 splits of one data set.

    The splits share rows, so the mean difference varies more than s² / n. The correction takes
    (1 / n + `test_ratio`) s², where `test_ratio` is the test rows for each training row.
    """
    (first, first_error), (second, second_error) = paired(a, b)
    differences, n = first - second, len(first)
    mean, rounding = float(differences.mean()), float(np.max(first_error + second_error))
    if np.ptp(differences) <= 2 * rounding:
        # Equal differences tell nothing of their spread; they do not show that there is none.
        if abs(mean) <= rounding:
            return ResampledResult(0.0, math.nan, math.nan, 0.0, 1.0)
        return ResampledResult(mean, math.nan, math.nan, math.nan, math.nan)
    error = math.sqrt((1 / n + test_ratio) * differences.var(ddof=1))
    margin = float(stats.t.isf(alpha / 2, n - 1)) * error
    pvalue = float(2 * stats.t.sf(abs(mean) / error, n - 1))
    return ResampledResult(mean, mean - margin, mean + margin, mean / error, pvalue)
