"""From a file of any format to a data set."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pycredal.datasets._arff import ArffTable, looks_like_arff, read_arff
from pycredal.datasets._csv import read_csv
from pycredal.datasets._dataset import Dataset
from pycredal.datasets._mulan import xml_beside
from pycredal.datasets._source import read_text
from pycredal.datasets._table import Kind, Table
from pycredal.datasets._targets import Labels, choose_targets


def read(
    path: str | os.PathLike[str],
    *,
    target: str | None = None,
    labels: Labels | None = None,
    encoding: str | None = None,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    keep: Sequence[str] = (),
    missing: Sequence[str] | None = None,
) -> Dataset:
    """Read a data file."""
    table = open_table(Path(path), encoding=encoding, missing=missing)
    return dataset_of(
        table, target=target, labels=labels, ignore=ignore, categorical=categorical, keep=keep
    )


def open_table(path: Path, *, encoding: str | None, missing: Sequence[str] | None) -> Table:
    text = read_text(path, encoding)
    if ".arff" in path.name.lower() or looks_like_arff(text):
        return read_arff(path, text, missing)
    return read_csv(path, text)


def dataset_of(
    table: Table,
    *,
    target: str | None = None,
    labels: Labels | None = None,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    keep: Sequence[str] = (),
) -> Dataset:
    """Give the columns of a table their roles."""
    if target is not None and labels is not None:
        raise ValueError("give either target (one class column) or labels, not both")
    name = stem(table.path)
    if target is None and labels is None and isinstance(table, ArffTable):
        labels = xml_beside(table.path, name)
    aside = {*_columns(table, ignore, "to ignore"), *_columns(table, keep, "to keep")}
    candidates = [column for column in table.names if column not in aside]
    targets = choose_targets(table, candidates, target, labels)
    aside.update(targets.columns)
    forced = set(_columns(table, categorical, "to read as categorical"))
    inputs = set(table.declared_inputs()) - aside
    kinds: dict[str, Kind | None] = {
        column: "categorical" if column in forced else None
        for column in table.names
        if column in inputs
    }
    if not kinds:
        raise table.error("no column is left to be a feature")
    y = targets.values(table)
    return Dataset(
        table.features(kinds),
        y,
        name,
        feature_names=list(kinds),
        sample_weight=table.weights,
        lines=table.lines,
        kept=kept_columns(table, keep),
    )


def kept_columns(table: Table, keep: Sequence[str]) -> pd.DataFrame | None:
    names = _columns(table, keep, "to keep")
    return pd.DataFrame({name: table.text(name) for name in names}) if names else None


def stem(path: Path) -> str:
    """A file's name without its format's suffix and ``.gz``."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def _columns(table: Table, names: Sequence[str], purpose: str) -> list[str]:
    return [
        table.find(str(name), purpose) for name in ([names] if isinstance(names, str) else names)
    ]
