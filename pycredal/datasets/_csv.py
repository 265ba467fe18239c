"""Comma-separated text."""

import io
from pathlib import Path

import numpy as np
import pandas as pd

from pycredal.datasets._table import Column, Kind, Table


def read_csv(path: Path, text: str) -> Table:
    return _FrameTable(path, pd.read_csv(io.StringIO(text), float_precision="round_trip"))


class _FrameTable(Table):
    def __init__(self, path: Path, frame: pd.DataFrame) -> None:
        super().__init__(path, list(frame.columns), np.arange(len(frame)) + 2)
        self._frame = frame

    def column(self, name: str, kind: Kind | None = None) -> Column:
        column = self._frame[name]
        if kind != "categorical" and column.dtype.kind in "iuf":
            return column.to_numpy(np.float64)
        return pd.Categorical(column.map(str, na_action="ignore"))
