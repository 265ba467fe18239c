"""A nested copula's distribution function from its definition, and its derivative."""

import math
from itertools import product

import mpmath
import numpy as np


def _archimedean(family, theta, u):
    theta = mpmath.mpf(theta)
    if family == "gumbel":
        return mpmath.exp(-(sum((-mpmath.log(x)) ** theta for x in u) ** (1 / theta)))
    return (1 + sum(x**-theta - 1 for x in u)) ** (-1 / theta) if theta else mpmath.fprod(u)


def cdf(copula, u):
    grouped = [j for _, columns in copula.children for j in columns]
    inner = [_archimedean(copula.family, t, [u[j] for j in own]) for t, own in copula.children]
    rest = [x for j, x in enumerate(u) if j not in grouped]
    return _archimedean(copula.family, copula.theta, inner + rest)


@mpmath.workdps(220)
def logpdf(copula, row):
    """Take the mass of a tiny box. A coordinate that is NaN spans the whole of its side."""
    width, mass = mpmath.mpf("1e-24"), 0
    sides = [
        [(1, mpmath.mpf(1))] if np.isnan(x) else [(1, width + x), (-1, mpmath.mpf(x))] for x in row
    ]
    for corner in product(*sides):
        signs, point = zip(*corner, strict=True)
        mass += math.prod(signs) * cdf(copula, point)
    return float(mpmath.log(mass / width ** np.count_nonzero(~np.isnan(row))))
