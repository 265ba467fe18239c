"""Delimited text: CSV and TSV as spreadsheets save them."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import clevercsv
import pandas as pd

from pycredal.datasets._cells import CellFile
from pycredal.datasets._data_file import DataFile
from pycredal.datasets._errors import file_error, option
from pycredal.datasets._format import Format
from pycredal.datasets._header import Row
from pycredal.datasets._layout import Layout

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_EXCEL_HINT = re.compile(r'"?sep=([^"\n])"?[,;]*(?=\n)', re.IGNORECASE)
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 60, 2000  # of each line


def read_csv(path: Path, text: str, form: Format) -> DataFile:
    separator = form.separator
    if hint := _EXCEL_HINT.match(text):
        separator, text = separator or hint[1], text[hint.end() :]
    lines = text.split("\n")
    above_header = min((form.header or 1) - 1, len(lines))
    lines[:above_header] = [""] * above_header
    dialect = _dialect(lines, separator)
    layout = Layout(path, _rows(path, lines, dialect), form.header, delimited=True)
    spans = [(row.line, row.last_line) for row in layout.body()]
    body = "\n".join(line for first, last in spans for line in lines[first - 1 : last])
    frame = pd.read_csv(
        io.BytesIO(body.encode()),
        header=None,
        usecols=list(layout.columns),
        index_col=False,
        dtype=object,
        na_filter=False,
        **dialect,
    )
    if len(frame) != len(spans):
        raise file_error(path, "its quotes do not pair up, so that its rows cannot be told apart")
    separator = dialect["delimiter"]
    layout.notes.append(f"fields are separated by {_SEPARATORS.get(separator, repr(separator))}")
    columns = (frame[j].to_numpy() for j in layout.columns)
    return CellFile(layout, [first for first, _ in spans], columns, form, separator)


def _dialect(lines: list[str], separator: str | None) -> dict[str, Any]:
    """The separator and the quoting, as arguments that pandas and `csv` both take."""
    filled = (line[:_SAMPLE_CHARACTERS] for line in lines if line.strip(" ,;\t|"))
    sample = "\n".join(itertools.islice(filled, _SAMPLE_LINES)) + "\n"
    candidates = [separator] if separator else [mark for mark in _SEPARATORS if mark in sample]
    found = clevercsv.Detector().detect(sample, delimiters=candidates) if candidates else None
    separator = (found and found.delimiter) or max(candidates, key=sample.count, default=",")
    # Tab-separated text is often written without quoting, and its quotes are then part of it.
    literal = separator == "\t" and found and not found.quotechar and '"' in sample
    return {
        "delimiter": separator,
        "quotechar": "'" if found and found.quotechar == "'" and '"' not in sample else '"',
        "quoting": csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
        "skipinitialspace": True,
    }


def _rows(path: Path, lines: list[str], dialect: dict[str, Any]) -> Iterator[Row]:
    """The rows with their lines. pandas tells neither these nor that a row is short."""
    quote, separator = dialect["quotechar"], re.escape(dialect["delimiter"])
    padding = re.compile(f"{quote} +(?={separator}|$)")
    tidied = (padding.sub(quote, line) + "\n" for line in lines)
    reader = csv.reader(tidied, strict=True, **dialect)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells, reader.line_num)
            line = reader.line_num + 1
    except csv.Error as error:
        raise file_error(
            path,
            f"a quote is not closed where its field ends ({error}); write a quote inside a field "
            f"twice, or check {option('separator')}",
            line,
        ) from None
