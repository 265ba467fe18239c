"""Kernel ridge regression by one linear system, and held out by fitting again."""

from math import exp, sqrt

import numpy as np


def fit(kernel, y, weights, penalty):
    """Minimise sum w (y - K a - c)^2 + penalty a K a. Return a and c."""
    rows = np.flatnonzero(weights)
    system = np.ones((len(rows) + 1, len(rows) + 1))
    system[:-1, :-1] = kernel[np.ix_(rows, rows)] + np.diag(penalty / weights[rows])
    system[-1, -1] = 0
    *found, intercept = np.linalg.solve(system, [*y[rows], 0])
    coefficients = np.zeros(len(y))
    coefficients[rows] = found
    return coefficients, intercept


def held_out(kernel, y, weights, penalty, parts):
    """Each part's predictions from the others, plus what the mean of y lost without the part."""
    predictions = np.empty(len(y))
    for part in set(parts):
        others = weights * (parts != part)
        coefficients, intercept = fit(kernel, y, others, penalty)
        lost = np.average(y, weights=weights) - np.average(y, weights=others)
        predictions[parts == part] = kernel[parts == part] @ coefficients + intercept + lost
    return predictions


def kernels(a, b):
    """The linear, Gaussian and Laplacian kernels of two points."""
    distance = sum((x - y) ** 2 for x, y in zip(a, b, strict=True)) / 2
    return [np.dot(a, b), exp(-distance), exp(-1.5 * sqrt(distance + 1e-6))]


def points(frame):
    """Up to 50 rows of numbers and strings, as softened z-scores and centred indicators."""
    coordinates = []
    for _, column in frame.items():
        if column.dtype.kind == "f":
            z = (column - column.mean()) / column.std(ddof=0)
            coordinates.append((z / np.sqrt(1 + (z / 3) ** 2)).fillna(0))
        else:
            for level, share in column.value_counts(normalize=True).items():
                coordinates.append(((column == level) - share).where(column.notna(), 0))
    table = np.array(coordinates, dtype=float).T
    return table / sqrt((table**2).sum() / len(table))
