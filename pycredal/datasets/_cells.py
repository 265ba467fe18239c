"""A table whose cells are text, so that each column's type must be told from its values."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pycredal._input import is_prose
from pycredal._text import quoted
from pycredal.datasets._data_file import Column, DataFile, Kind
from pycredal.datasets._dates import date_readings
from pycredal.datasets._errors import file_warning, option
from pycredal.datasets._format import MISSING, Format
from pycredal.datasets._layout import Layout
from pycredal.datasets._numbers import might_group_thousands, plain_numbers, spelled_numbers

_PADDED = re.compile(r"0[0-9]+")
_DIGIT = re.compile(r"[0-9]")
_FEW = 10  # distinct whole numbers that may as well be codes
_SAMPLE = 100  # cells that tell whether a column is likely to hold measurements


@dataclass
class _Cells:
    """A column as its distinct texts and, for each row, which one it holds; -1 is missing."""

    name: str
    texts: np.ndarray
    codes: np.ndarray

    @functools.cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    def spread(self, values: np.ndarray) -> np.ndarray:
        return np.append(values, np.nan)[self.codes]

    def first(self, chosen: np.ndarray) -> tuple[str, int]:
        """The first of the chosen texts, for a message, and its row."""
        row = int(np.append(chosen, False)[self.codes].argmax())
        return f"{quoted(self.texts[self.codes[row]])} in the column {quoted(self.name)}", row


class CellFile(DataFile):
    """The cells of a delimited file, or with `separator` None those of a workbook."""

    def __init__(
        self,
        layout: Layout,
        lines: list[int],
        columns: Iterable[np.ndarray],
        form: Format,
        separator: str | None,
    ) -> None:
        super().__init__(layout.path, list(layout.columns.values()), np.array(lines))
        self.notes = layout.notes
        self.row_names = layout.row_names
        self.empty_line = layout.empty_line
        self.inputs = [name for name in self.names if name != layout.row_names]
        self._columns = dict(zip(self.names, columns, strict=True))
        self._missing = form.markers(MISSING) | {""}
        markers = plain_numbers(np.array(list(self._missing), dtype=object))
        self._missing_numbers = markers[~np.isnan(markers)]
        self._decimal = form.decimal
        self._separator = separator

    def text(self, name: str) -> np.ndarray:
        return np.array([cell.strip() for cell in self._columns[name]], dtype=object)

    def column(self, name: str, kind: Kind | None = None) -> Column:
        if kind != "categorical" and (measurements := self._measurements(name)) is not None:
            return measurements
        cells = self._cells(name)
        if kind == "categorical":
            return self._categories(cells)
        if len(cells.texts) <= 8 and {t.lower() for t in cells.texts} & {"true", "false"}:
            truth = [{"false": 0, "true": 1}.get(text.lower(), -1) for text in cells.texts]
            if -1 not in truth and kind == "numeric":
                return cells.spread(np.array(truth))
            if -1 not in truth:
                return pd.Categorical.from_codes(np.array([*truth, -1])[cells.codes], [False, True])
        values = self._numbers(cells)
        if np.isnan(values).all():
            values = self._dates(cells, values, kind)
        if kind is None and _are_categories(cells, values):
            self.times.pop(name, None)
            return self._categories(cells)
        if np.isnan(values).any():
            raise self._stray(cells, np.isnan(values), kind)
        values[np.isin(values, self._missing_numbers)] = np.nan
        return cells.spread(values)

    def classes(self, name: str) -> Column:
        cells = self._cells(name)
        values = self._numbers(cells)
        exact = (np.abs(values) < 2**53).all() and not any(map(_PADDED.fullmatch, cells.texts))
        return cells.spread(values) if exact else self._categories(cells)

    def is_missing(self, name: str) -> np.ndarray:
        return self._cells(name).codes < 0

    def _measurements(self, name: str) -> np.ndarray | None:
        """A short cut for plain numbers that seldom recur, which skips finding the distinct ones.

        One fraction whose point cannot be a mark between thousands rules out any other reading.
        """
        cells = self._columns[name]
        sample = np.array([*{cell.strip() for cell in cells[:_SAMPLE]} - self._missing], object)
        if 2 * len(sample) < _SAMPLE or might_group_thousands(sample):
            return None
        fractions = sample[plain_numbers(sample) % 1 > 0]
        if not any("." in text for text in fractions):
            return None
        known = ~pd.Series(cells, dtype=object, copy=False).isin(self._missing).to_numpy()
        values = np.full(len(cells), np.nan)
        values[known] = plain_numbers(cells[known])
        if np.isnan(values[known]).any():
            return None
        values[np.isin(values, self._missing_numbers)] = np.nan
        return values

    def _cells(self, name: str) -> _Cells:
        codes, raw = pd.factorize(self._columns[name])
        stripped = [None if (text := cell.strip()) in self._missing else text for cell in raw]
        if stripped == raw.tolist():
            return _Cells(name, raw, codes)
        merged, texts = pd.factorize(np.array(stripped, dtype=object))
        return _Cells(name, texts, merged[codes])

    def _categories(self, cells: _Cells) -> pd.Categorical:
        """Sorted categories. Only yes, no, true and false are the same in any letter case."""
        spelling: dict[str, str] = {}
        for text in cells.texts[np.argsort(-cells.counts, kind="stable")]:
            spelling.setdefault(text.casefold(), text)
        texts = cells.texts.tolist()
        if set(spelling) <= {"yes", "no", "true", "false"}:
            texts = [spelling[text.casefold()] for text in texts]
        elif len(spelling) < len(texts) and not _are_prose(cells):
            odd = next(text for text in texts if spelling[text.casefold()] != text)
            where, row = cells.first(cells.texts == odd)
            file_warning(
                self.path,
                f"{where} (line {self.lines[row]}) and {quoted(spelling[odd.casefold()])} differ "
                "only in letter case, and are read as two categories",
            )
        codes, categories = pd.factorize(np.array(texts, dtype=object), sort=True)
        return pd.Categorical.from_codes(np.append(codes, -1)[cells.codes], categories.tolist())

    def _readings(self, texts: np.ndarray) -> dict[str, np.ndarray]:
        """The numbers under each decimal mark that reads the most of them; NaN for words."""
        plain = plain_numbers(texts)
        # A workbook's own numbers, and the unquoted ones between commas, have decimal points.
        points_may_group = self._separator not in (",", None) or (
            self._decimal == "," and self._separator is not None
        )
        if not np.isnan(plain).any() and not (points_may_group and might_group_thousands(texts)):
            return {".": plain}
        if not _DIGIT.search("".join(texts)):
            return {".": plain}
        readings = {mark: spelled_numbers(texts, mark) for mark in self._decimal or ".,"}
        if "," in readings and not points_may_group:
            differs = ~np.isnan(plain) & (plain != readings[","])
            readings[","][differs] = plain[differs] if self._separator is None else np.nan
        fewest = min(np.isnan(values).sum() for values in readings.values())
        return {mark: v for mark, v in readings.items() if np.isnan(v).sum() == fewest}

    def _numbers(self, cells: _Cells) -> np.ndarray:
        readings = self._readings(cells.texts)
        values = next(iter(readings.values()))
        differs = np.abs(values - readings.get(",", values)) > 0
        if not differs.any() or _are_categories(cells, values):
            return values
        marks = self._decimal_marks
        if len(marks) == 1:
            return readings[next(iter(marks))]
        if not marks and self._separator != ";" and "," not in "".join(cells.texts):
            return values
        where, row = cells.first(differs)
        raise self.error(
            f"{where} may have a decimal mark or a mark between thousands; say which character is "
            f"the decimal mark with {option('decimal')}",
            row,
        )

    @functools.cached_property
    def _decimal_marks(self) -> set[str]:
        """The decimal marks of those columns that can be read in one way only."""
        marks = set()
        for name in self.names:
            texts = self._cells(name).texts
            (mark, values), *others = self._readings(texts).items()
            if not others and not np.isnan(values).any() and re.search("[.,]", "".join(texts)):
                marks.add(mark)
        return marks

    def _dates(self, cells: _Cells, otherwise: np.ndarray, kind: Kind | None) -> np.ndarray:
        values, *others = date_readings(cells.texts) or [otherwise]
        if np.isnan(values).all():
            return otherwise
        for other in others:
            if not np.array_equal(values, other, equal_nan=True):
                where, row = cells.first(values != other)
                remedy = "write dates as 2024-01-31"
                if kind is None:
                    remedy += f", or use {option('categorical')} or {option('ignore')}"
                raise self.error(f"{where} may give the day or the month first; {remedy}", row)
        self.times[cells.name] = "date"
        return values

    def _stray(self, cells: _Cells, words: np.ndarray, kind: Kind | None) -> ValueError:
        where, row = cells.first(words)
        expected = "a date" if cells.name in self.times else "a number"
        like = "" if words.all() else f" like {quoted(cells.texts[~words][0])}"
        remedy = f"correct it, or mark it as missing with {option('missing')}"
        if kind is None:
            remedy += f", or read the column as categories with {option('categorical')}"
        return self.error(f"{where} is not {expected}{like}; {remedy}", row)


def _are_prose(cells: _Cells) -> bool:
    n_cells = int(cells.counts.sum())
    return is_prose(cells.texts.tolist(), n_cells, lambda: n_cells)


def _are_categories(cells: _Cells, values: np.ndarray) -> bool:
    """Whether a column holds categories, and not numbers with perhaps a stray word among them."""
    words = np.isnan(values)
    numbers = values[~words]
    if not len(numbers):
        return bool(words.any())
    whole = not (numbers % 1).any()
    if whole and any(map(_PADDED.fullmatch, cells.texts)):
        widths = {len(text) for text in cells.texts[~words]}
        if len(widths) == 1 or len(numbers) <= _FEW:
            return True  # codes such as 01 and 02, whose zeros a number would lose
    word_cells = cells.counts[words].sum()
    if 20 * word_cells <= cells.counts.sum():
        return False
    if words.sum() > len(numbers) or (whole and words.sum() == len(numbers)):
        return True
    return bool(whole and len(numbers) <= _FEW and word_cells > words.sum())  # 2, 3, 4, 5more
