"""What the commands that fit and predict share: their cores, and the files that they write."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

_NUMBER = re.compile(r"[+-]?[0-9]+\.?[0-9]*(?:[eE][+-]?[0-9]+)?")
_NEVER_WRITTEN = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".arff")


@contextmanager
def all_cores(model: Any) -> Iterator[None]:
    """Let a model use every core for a while, unless it was given a number."""
    unset = model.get_params(deep=False).get("n_jobs", 1) is None
    if unset:
        model.set_params(n_jobs=-1)
    yield
    if unset:
        model.set_params(n_jobs=None)


def check_output(output: str | None, *inputs: str) -> None:
    """Refuse, before the work starts, a place that cannot or must not be written."""
    if output is None:
        return
    path = Path(output)
    if path.is_dir():
        raise ValueError(f"{output} is a folder; give a file's name after -o")
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {output}: there is no folder {path.parent}")
    for source in inputs:
        if path.is_file() and os.path.isfile(source) and path.samefile(source):
            raise ValueError(f"-o would overwrite {source}, which is being read; use another name")
    if path.suffix.lower() in _NEVER_WRITTEN:
        raise ValueError(f"-o does not write {path.suffix} files; tables are written as .csv")


def write_csv(table: pd.DataFrame, output: str | None) -> None:
    """Write a table to a file, or to standard output, so that a spreadsheet shows it as it is."""
    from pycredal.storage._atomic import write_atomically

    safe = table.apply(lambda column: column.map(_inert) if column.dtype.kind == "O" else column)
    text = safe.rename(columns=_inert).to_csv(index=False, lineterminator="\n")
    if output is None:
        sys.stdout.write(text)
    else:  # without the byte-order mark, Excel takes UTF-8 for the system's own encoding
        write_atomically(Path(output), text.encode("ascii" if text.isascii() else "utf-8-sig"))


def _inert(value: Any) -> Any:
    """Put a quote before text that a spreadsheet would run as a formula."""
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return value
    is_formula = value.startswith(("\t", "\r")) or value.lstrip().startswith(tuple("=+-@"))
    return f"'{value}" if is_formula else value
