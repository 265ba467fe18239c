"""Data sets by name."""

import os
from pathlib import Path

import pandas as pd

from pycredal.datasets._builtin import BUILTIN, load_builtin
from pycredal.datasets._dataset import Dataset
from pycredal.datasets._read import read


def load(name: str) -> Dataset:
    """Load a built-in data set, or one of the papers' from ``PYCREDAL_DATA``."""
    if name in BUILTIN:
        return load_builtin(name)
    stem = "iris" if name == "iris-uci" else name
    stems = [f"{name}-train", f"{name}-test"] if name in ("scene", "birds") else [stem]
    parts = [read(_find(stem)) for stem in stems]
    if len(parts) == 1:
        parts[0].name = name
        return parts[0]
    X = pd.concat([part.X for part in parts], ignore_index=True).copy()
    return Dataset(X, pd.concat([part.y for part in parts], ignore_index=True), name)


def _find(stem: str) -> Path:
    folder = os.environ.get("PYCREDAL_DATA")
    for suffix in (".arff", ".arff.gz", ".csv") if folder else ():
        for path in sorted(Path(str(folder)).rglob(stem + suffix)):
            return path
    raise ValueError(f"no data set {stem!r} is built in or lies in the folder PYCREDAL_DATA")
