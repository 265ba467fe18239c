"""A sheet's last column, which ties each of its rows to the data and to the random sample.

A cell such as ``h3fa9c1-9f3-32-4b0`` holds a hash of the row's features and then, in hexadecimal,
the draw that made the sample. So any one row tells which other rows belong to the sample: those
that were checked before they were drawn, and those that have been deleted. The first letter keeps
spreadsheets from taking the cell for a number or a date.
"""

import hashlib
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from pycredal.cli._review._answers import plain
from pycredal.datasets import Dataset
from pycredal.datasets._internal import folded

_PATTERN = r"h([0-9a-f]{6})-([0-9a-f]{1,8})-([0-9a-f]{1,8})-([0-9a-f]{1,8})"


class Draw(NamedTuple):
    """The sample is the first `size` of `n_rows` rows, in the order that `seed` gives them."""

    seed: int
    size: int
    n_rows: int


class Stamp(NamedTuple):
    features: str
    draw: Draw

    @classmethod
    def parse(cls, text: str) -> "Stamp | None":
        found = re.fullmatch(_PATTERN, text.lower())
        if found is None:
            return None
        return cls(found[1], Draw(*(int(part, 16) for part in found.group(2, 3, 4))))

    def __str__(self) -> str:
        return "-".join([f"h{self.features}", *(f"{number:x}" for number in self.draw)])


def feature_hashes(data: Dataset, rows: Any) -> list[str]:
    """Hash the values and not their spelling, so that the data too may be saved again."""
    names = [folded(str(name)) for name in data.feature_names]
    cells: list[Any]
    if sparse.issparse(data.X):
        part = sparse.csr_array(data.X)[rows]
        spans = map(slice, part.indptr, part.indptr[1:])
        cells = [zip(part.indices[span], 1.0 * part.data[span], strict=True) for span in spans]
    else:
        cells = list(map(enumerate, pd.DataFrame(data.X).iloc[rows].to_numpy(dtype=object)))
    hashes = []
    for row in cells:
        values = (f"{names[j]}={text}" for j, cell in row if (text := _value(cell)) != "0")
        content = "\0".join(sorted(values)).encode(errors="replace")
        hashes.append(hashlib.sha256(content).hexdigest()[:6])
    return hashes


def _value(cell: Any) -> str:
    if pd.isna(cell):
        return ""
    if not isinstance(cell, float | np.floating):
        text = plain(str(cell))
        if not re.fullmatch(r"-?[0-9]+\.[0-9]+", text):
            return text
        cell = float(text)
    return f"{cell:.7g}" if cell % 1 else str(int(cell))
