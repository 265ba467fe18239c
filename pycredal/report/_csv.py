"""CSV that a spreadsheet shows as it is."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from pycredal._atomic import write_atomically

_NUMBER = re.compile(r"[+-]?[0-9]+\.?[0-9]*(?:[eE][+-]?[0-9]+)?")


def to_csv(table: pd.DataFrame) -> str:
    safe = table.apply(lambda column: column.map(_inert) if column.dtype.kind == "O" else column)
    return safe.rename(columns=_inert).to_csv(index=False, lineterminator="\n")


def save_csv(table: pd.DataFrame, path: Path) -> None:
    text = to_csv(table)
    # Without the byte-order mark, Excel takes UTF-8 for the system's own encoding.
    write_atomically(path, text.encode("ascii" if text.isascii() else "utf-8-sig"))


def _inert(value: Any) -> Any:
    """Put a quote before text that a spreadsheet would run as a formula."""
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return value
    is_formula = value.startswith(("\t", "\r")) or value.lstrip().startswith(tuple("=+-@"))
    return f"'{value}" if is_formula else value
