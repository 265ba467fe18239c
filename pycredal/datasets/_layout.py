"""Where the table lies on a sheet: its header, its columns and its rows."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pycredal._text import quoted
from pycredal.datasets._errors import check_shape, file_error, file_warning, option
from pycredal.datasets._header import Row, find_header, looks_like_data

_SAMPLE = 200  # rows in which the header is sought
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)


class Layout:
    """Finds the header among the rows of a sheet, and checks the rows below it against it.

    `header` is its line, 0 if there is none, or None to look for it. In a `delimited` file a row
    with fewer fields than the header is a fault; a workbook does not store trailing empty cells.
    """

    def __init__(
        self, path: Path, rows: Iterable[Row], header: int | None, delimited: bool
    ) -> None:
        self.path = path
        self.notes: list[str] = []
        self.empty_line: int | None = None  # known once the body has been read
        self._delimited = delimited
        rows = (row for row in rows if row.line >= (header or 0) and any(map(str.strip, row.cells)))
        sample = list(itertools.islice(rows, _SAMPLE))
        if header and (not sample or sample[0].line != header):
            raise file_error(path, "the header's line is empty", header)
        if not sample:
            raise file_error(path, "the file is empty")
        if header == 0:
            width = max(row.filled()[-1] for row in sample) + 1
            self._header = Row(0, [f"column{j + 1}" for j in range(width)], 0)
        else:
            start = 0 if header else self._skip_titles(sample)
            self._header, sample = sample[start], sample[start + 1 :]
        if not sample:
            raise file_error(path, "there are no rows below the header", self._header.line)
        self.row_names: str | None = None
        self.columns = self._name_columns(sample)
        self._rows = itertools.chain(sample, rows)

    def body(self) -> Iterator[Row]:
        """The rows of data, each checked."""
        width = max(self.columns) + 1
        gaps = [j for j in range(width) if j not in self.columns]
        key = min(self.columns)
        totals, next_line = 0, self._header.last_line + 1
        for row in self._rows:
            if self._delimited and len(row.cells) < width:
                raise self._ragged(row)
            for j in itertools.chain(gaps, range(width, len(row.cells))):
                if row.cell(j):
                    raise self._unnamed(row, j)
            if row.cells == self._header.cells:
                raise file_error(self.path, "the header is repeated; remove this row", row.line)
            totals += bool(_TOTAL.fullmatch(row.cell(key)))
            if row.line > next_line and self.empty_line is None:
                self.empty_line = next_line
            next_line = row.last_line + 1
            yield row
        words = [cell for cell in row.cells if any(map(str.isalpha, cell))]
        if totals == len(words) == 1 and _TOTAL.fullmatch(row.cell(key)):
            cause = f"{quoted(row.cell(key))} begins a row of totals, which is not data; remove it"
            raise file_error(self.path, cause, row.line)

    def _skip_titles(self, sample: list[Row]) -> int:
        start = find_header(sample)
        if start:
            note = f"the header is on line {sample[start].line}, and the lines above it are skipped"
            self.notes.append(note)
            if any(len(row.filled()) > 1 for row in sample[:start]):
                file_warning(self.path, f"{note}; if that is wrong, use {option('header')}")
        if looks_like_data(sample[start], sample[start + 1 :]):
            raise file_error(
                self.path,
                "this looks like a row of data, not like column names. Add a header, or give its "
                f"line with {option('header')}, or 0 there if the file has none",
                sample[start].line,
            )
        return start

    def _name_columns(self, below: list[Row]) -> dict[int, str]:
        header = self._header
        check_shape(self.path, 1, len(header.cells))
        columns = {j: " ".join(header.cells[j].split()) for j in header.filled()}
        if min(columns) == 1 and all(row.cells[0].strip() for row in below):
            # R and pandas write the row names there.
            self.row_names = "(row names)"
            columns = {0: self.row_names} | columns
            file_warning(self.path, "the first column has no name, so it is not used as a feature")
        seen: dict[str, int] = {}
        for j, name in columns.items():
            if seen.setdefault(name, j) != j:
                cause = f"columns {seen[name] + 1} and {j + 1} are both named {quoted(name)}"
                raise file_error(self.path, cause + "; rename one", header.line)
        return columns

    def _ragged(self, row: Row) -> ValueError:
        hint = (
            "a value that holds the separator must be in quotes"
            if len(row.cells) > len(self._header.cells)
            else "a missing value still needs its separator, and a note must be removed"
        )
        return file_error(
            self.path,
            f"the header has {len(self._header.cells)} fields, but this row has {len(row.cells)}; "
            + hint,
            row.line,
        )

    def _unnamed(self, row: Row, j: int) -> ValueError:
        if self._delimited and j >= len(self._header.cells):
            return self._ragged(row)
        return file_error(
            self.path,
            f"{quoted(row.cells[j])} is in column {j + 1}, which has no name in the header on line "
            f"{self._header.line}; name the column, or give the header's line with "
            + option("header"),
            row.line,
        )
