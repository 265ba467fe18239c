"""Seeded random tables with the features that trip a tree builder."""

import numpy as np
import pandas as pd

KINDS = (
    "continuous",
    "tied",
    "categorical",
    "many",
    "binary",
    "flag",
    "rare",
    "sparse",
    "constant",
)


def random_column(rng, kind, n):
    """Return a column's values and its number of categories, 0 if it is numeric."""
    if kind == "continuous":
        return rng.normal(size=n) * 10.0 ** rng.integers(-3, 4), 0
    if kind == "tied":
        return rng.integers(-2, 5, n), 0
    if kind == "categorical":
        size = int(rng.integers(3, 7))  # some categories get no rows
        return rng.choice(size, n, p=rng.dirichlet(np.full(size, 0.8))), size
    if kind == "many":
        return rng.integers(0, n // 3 + 1, n), n // 3 + 1
    if kind == "binary":
        return rng.random(n) < rng.uniform(0.1, 0.9), 0
    if kind == "flag":
        return rng.random(n) < rng.uniform(0.1, 0.9), 2
    if kind == "rare":
        return (rng.random(n) < rng.uniform(0.03, 0.15)) ^ (rng.random() < 0.2), 2
    if kind == "sparse":
        return (rng.random(n) < 0.2) * rng.normal(size=n).round(1), 0
    return np.full(n, rng.integers(0, 2)), 0


def random_table(rng, n, kinds, missing=0.0):
    """Return values as floats, with codes for categories, and the numbers of categories."""
    columns, n_categories = zip(*(random_column(rng, kind, n) for kind in kinds), strict=True)
    X = np.column_stack(columns).astype(float)
    if len(kinds) > 2 and rng.random() < 0.3:  # two equal columns tie in every score
        X[:, -1], n_categories = X[:, 0], (*n_categories[:-1], n_categories[0])
    X[rng.random(X.shape) < missing * (rng.random(len(kinds)) < 0.7)] = np.nan
    return X, n_categories


def random_classes(rng, X, n_classes, noise):
    """Return classes that depend on the features, with a share drawn at random."""
    known = np.nan_to_num(X)
    waves = np.sin(2 * known / (known.std(axis=0) + 1e-9) + rng.normal(size=X.shape[1]))
    y = ((waves - waves.mean(axis=0)) @ rng.normal(size=(X.shape[1], n_classes))).argmax(axis=1)
    return np.where(rng.random(len(y)) < noise, rng.integers(0, n_classes, len(y)), y)


def random_weights(rng, n, kind):
    return {"none": None, "whole": rng.integers(0, 4, n), "fractional": rng.gamma(2, 0.6, n)}[kind]


def as_frame(X, n_categories, sparse=False):
    """Return a table as a frame whose types declare the categories."""
    columns = {}
    for j, size in enumerate(n_categories):
        if size:
            codes = np.nan_to_num(X[:, j], nan=-1).astype(int)
            columns[f"x{j}"] = pd.Categorical.from_codes(codes, range(size))
        else:
            columns[f"x{j}"] = pd.arrays.SparseArray(X[:, j], fill_value=0.0) if sparse else X[:, j]
    return pd.DataFrame(columns)


def random_labels(rng, X, n_labels):
    return np.column_stack([random_classes(rng, X, 2, noise=0.2) for _ in range(n_labels)])
