"""Which columns are to be predicted, and their values as a class or as labels."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from pycredal.datasets._arff_header import QUOTED, unquote
from pycredal.datasets._mulan import read_label_names
from pycredal.datasets._numbers import plain_numbers
from pycredal.datasets._source import check_shape, file_warning, option, quoted
from pycredal.datasets._table import Table

Labels = str | os.PathLike[str] | Sequence[str]
TRUTH = {"1": 1.0, "true": 1.0, "yes": 1.0, "0": 0.0, "false": 0.0, "no": 0.0}
_COUNTED = re.compile(r"(first|last):(.*)", re.IGNORECASE)
_QUOTED_LIST = re.compile(rf"\[\s*(?:(?:{QUOTED})[\s,]*)*\]")


@dataclass
class Targets:
    columns: list[str]
    form: Literal["class", "labels", "tags"]

    def values(self, table: Table, categorical: set[str]) -> pd.Series | pd.DataFrame:
        if self.form == "class":
            return _class(table, self.columns[0], self.columns[0] in categorical)
        if self.form == "tags":
            return _tags(table, self.columns[0])
        check_shape(table.path, len(table.lines), len(self.columns))
        labels = np.array([_label(table, name) for name in self.columns]).T
        whole = labels if np.isnan(labels).any() else labels.astype(np.int64)
        return pd.DataFrame(whole, columns=self.columns)


def choose_targets(
    table: Table, aside: set[str], target: str | None, labels: Labels | None
) -> Targets:
    """The caller's choice, else the file's, else the last column that is not set `aside`."""
    if target is not None:
        return Targets([table.find(str(target), "the target")], "class")
    candidates = [name for name in table.names if name not in aside and name != table.row_names]
    if labels is not None:
        targets = _chosen_labels(table, candidates, labels)
    else:
        columns, multilabel = table.declared_roles()
        targets = Targets(columns or candidates[-1:], "labels" if multilabel else "class")
    if targets.form == "labels":
        targets.columns = [name for name in targets.columns if name not in aside]
    if not targets.columns:
        raise table.error("no column is left to be the target")
    return targets


def _chosen_labels(table: Table, candidates: list[str], labels: Labels) -> Targets:
    purpose = "a label"
    if isinstance(labels, os.PathLike) or str(labels).lower().endswith(".xml"):
        path = Path(str(labels))
        labels, purpose = read_label_names(path), f"a label in {path.name}"
    elif isinstance(labels, str):
        if labels in table.positions:
            labels = [labels]
        elif labels.lower().startswith("tags:"):
            return Targets([table.find(labels[5:], "the tags")], "tags")
        elif found := _COUNTED.fullmatch(labels):
            count = int(found[2]) if found[2].strip().isdecimal() else 0
            if not 0 < count < len(candidates):
                raise table.error(
                    f"{quoted(labels)} needs a count from 1 to {len(candidates) - 1}, so that "
                    "a feature is left"
                )
            labels = candidates[:count] if found[1].lower() == "first" else candidates[-count:]
        else:
            labels = [name.strip() for name in labels.split(",")]
    if not len(labels):
        raise ValueError("labels is empty; name at least one column")
    names = {table.find(str(name), purpose) for name in labels}
    return Targets(sorted(names, key=table.positions.__getitem__), "labels")


def _class(table: Table, name: str, as_text: bool) -> pd.Series:
    column = table.column(name, "categorical") if as_text else table.classes(name)
    if isinstance(column, np.ndarray):
        known = column[~np.isnan(column)]
        if (known == np.rint(known)).all() and (np.abs(known) < 2**53).all():
            codes, classes = pd.factorize(column, sort=True)
            column = pd.Categorical.from_codes(codes, classes.astype(np.int64))
    return pd.Series(column, name=name)


def _label(table: Table, name: str) -> np.ndarray:
    column = table.column(name, "categorical")
    assert isinstance(column, pd.Categorical)
    texts = np.array([str(value) for value in column.categories], dtype=object)
    numbers = plain_numbers(np.array([text.replace(",", ".") for text in texts], dtype=object))
    truth = [
        number if number in (0, 1) else TRUTH.get(text.lower(), -1.0)
        for text, number in zip(texts, numbers, strict=True)
    ]
    values = np.array([*truth, np.nan])[column.codes]
    if -1 in truth:
        rows = np.flatnonzero(values == -1)
        word = column[rows[0]] if len(rows) else texts[truth.index(-1)]
        raise table.error(
            f"the label {quoted(name)} is not binary: it has the value {quoted(word)}. Labels are "
            f"0/1, true/false or yes/no; to predict one column of classes, use {option('target')}, "
            f"and for lists of tags give the labels as {quoted('tags:' + name)}",
            rows[0] if len(rows) else None,
        )
    return values


def _tags(table: Table, name: str) -> pd.DataFrame:
    """One label for each tag, in the order of first appearance. An empty cell has no labels."""
    codes, cells = pd.factorize(table.text(name))
    unknown = table.is_missing(name)
    if table.has_empty_cells:
        unknown = unknown & (cells != "")[codes]
    cells[codes[unknown]] = ""
    lists = _split_tags(cells)
    tags = {tag: j for j, tag in enumerate(dict.fromkeys(tag for row in lists for tag in row))}
    if not tags:
        raise table.error(f"the column {quoted(name)} holds no tags")
    check_shape(table.path, len(codes), len(tags))
    _warn_of_odd_tags(table, name, list(tags))
    patterns = np.zeros((len(lists), len(tags)), dtype=np.float64 if unknown.any() else np.int64)
    for pattern, row in zip(patterns, lists, strict=True):
        pattern[[tags[tag] for tag in row]] = 1
    labels = patterns[codes]
    if unknown.any():
        labels[unknown] = np.nan
    return pd.DataFrame(labels, columns=list(tags))


def _split_tags(cells: np.ndarray) -> list[list[str]]:
    if all(_QUOTED_LIST.fullmatch(cell) for cell in cells if cell):  # as pandas and JSON write them
        lists = [[unquote(tag) for tag in re.findall(QUOTED, cell)] for cell in cells]
    else:
        separator = next((mark for mark in ";|," if any(mark in cell for cell in cells)), ";")
        lists = [cell.split(separator) for cell in cells]
    return [[tag for tag in map(str.strip, row) if tag] for row in lists]


def _warn_of_odd_tags(table: Table, name: str, tags: list[str]) -> None:
    """Tags that are read as labels of their own, though they were probably not meant so."""
    first = {tag.casefold(): tag for tag in reversed(tags)}
    for tag in tags:
        parts = [part.strip().casefold() for part in re.split("[|,]", tag)]
        if (other := first[tag.casefold()]) != tag:
            fault = f"and {quoted(other)} differ only in letter case, and are read as two labels"
        elif len(parts) > 1 and any(part in first for part in parts):
            fault = "is read as one label; if it is several, separate them as in the other rows"
        else:
            continue
        file_warning(table.path, f"{quoted(tag)} in the column {quoted(name)} {fault}")
        return
