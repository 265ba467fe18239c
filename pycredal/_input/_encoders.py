"""The kinds of column. An encoder learns from one column of X, and turns it into features."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from pycredal._fields import FLAG, REALS, TEXT, Each, Value, require
from pycredal._input._columns import BOOL_CATEGORIES, Category, Column
from pycredal._input._times import DAY, date_text, duration_text
from pycredal._input._words import terms
from pycredal._registry import stored

Counted = NDArray[np.bool_] | None  # the rows whose weight is not 0; None for all
CATEGORIES = Each(Value(bool, int, float, str), tuple)


class ColumnEncoder(ABC):
    """What a model remembers of one column."""

    kind: ClassVar[str]
    categories: tuple[Category, ...] | None = None

    @classmethod
    @abstractmethod
    def learn(cls, column: Column, is_counted: Counted) -> tuple["ColumnEncoder", Any]:
        """Return the encoder of a training column, and that column encoded."""

    @abstractmethod
    def encode(self, column: Column) -> tuple[Any, int]:
        """Return the column's features, and in how many rows its value is an unknown one.

        One feature is an array of floats, or of codes with -1 for missing. Several are a CSR array.
        """

    @property
    def n_features(self) -> int:
        return 1

    @property
    def n_branches(self) -> int:
        """The number of ways in which a tree splits its feature; 0 for a split at a threshold."""
        return 0

    def feature_names(self, column_name: str) -> list[str]:
        return [column_name]

    def format(self, value: float, digits: int | None = None) -> str:
        """Return a value or a threshold as people read it; exact unless `digits` is given."""
        text = repr(float(value)) if digits is None else f"{value:.{digits}g}"
        return text.removesuffix(".0")


@stored("number column", {"takes_dates": FLAG})
@dataclass(frozen=True)
class NumberEncoder(ColumnEncoder):
    """Numbers. Dates pass for them only where those seen could be milliseconds since 1970."""

    kind = "number"
    takes_dates: bool = False

    @classmethod
    def learn(cls, column: Column, is_counted: Counted) -> tuple[ColumnEncoder, Any]:
        numbers = column.numbers()
        return cls.of(numbers), numbers

    @classmethod
    def of(cls, numbers: NDArray[np.float64]) -> "NumberEncoder":
        # Days and seconds since 1970 lie below these bounds, and microseconds above.
        largest = np.fmax.reduce(np.abs(numbers), initial=0.0)
        is_like_dates = DAY <= largest < 1e14 and (largest >= 1e10 or not (numbers % DAY > 0).any())
        return cls(takes_dates=True) if is_like_dates else NUMBER

    def encode(self, column: Column) -> tuple[Any, int]:
        if not self.takes_dates and column.time_kind() == "date":
            raise TypeError(
                f"The {column.describe()} holds dates, but in fit it held numbers that are not "
                "milliseconds since 1970. Convert it as you did then, or fit on the dates."
            )
        return column.numbers(), 0


class _TimeEncoder(ColumnEncoder):
    """Times of any unit, as milliseconds. A plain number is taken to be in those already."""

    def encode(self, column: Column) -> tuple[Any, int]:
        if (kind := column.time_kind()) not in (None, self.kind):
            raise TypeError(f"The {column.describe()} holds {kind}s, but held {self.kind}s in fit.")
        numbers = column.numbers()
        if kind is None and self.kind == "date" and (np.abs(numbers) >= 1e15).any():
            raise ValueError(
                f"The {column.describe()} held dates in fit, but holds numbers that are too large "
                "for milliseconds since 1970. Pass the dates themselves."
            )
        return numbers, 0


@stored("date column", {"has_zone": FLAG})
@dataclass(frozen=True)
class DateEncoder(_TimeEncoder):
    kind = "date"
    has_zone: bool = False

    @classmethod
    def learn(cls, column: Column, is_counted: Counted) -> tuple[ColumnEncoder, Any]:
        return cls(column.has_zone()), column.numbers()

    def format(self, value: float, digits: int | None = None) -> str:
        return date_text(value) + " UTC" * self.has_zone


@stored("duration column", {})
@dataclass(frozen=True)
class DurationEncoder(_TimeEncoder):
    kind = "duration"

    @classmethod
    def learn(cls, column: Column, is_counted: Counted) -> tuple[ColumnEncoder, Any]:
        return cls(), column.numbers()

    def format(self, value: float, digits: int | None = None) -> str:
        return duration_text(value)


@stored("category column", {"categories": CATEGORIES})
@dataclass(frozen=True)
class CategoryEncoder(ColumnEncoder):
    """Categories as their positions. They are matched by value, and an unknown one is missing."""

    kind = "category"
    categories: tuple[Category, ...] = ()

    @classmethod
    def learn(cls, column: Column, is_counted: Counted) -> tuple[ColumnEncoder, Any]:
        codes, categories = column.learn(is_counted)
        return cls(categories), codes

    def encode(self, column: Column) -> tuple[Any, int]:
        return column.match(self.categories)

    @property
    def n_branches(self) -> int:
        return len(self.categories)

    def format(self, value: float, digits: int | None = None) -> str:
        return str(self.categories[int(value)])


@stored("ordered column", {"categories": CATEGORIES})
@dataclass(frozen=True)
class OrderedEncoder(CategoryEncoder):
    """Categories whose positions are numbers, so that one without rows goes with its neighbours."""

    kind = "ordered"

    @property
    def n_branches(self) -> int:
        return 0


MAX_TERMS = 50_000


@stored("text column", {"terms": Each(TEXT, tuple), "idf": REALS})
@dataclass(frozen=True, eq=False)
class TextEncoder(ColumnEncoder):
    """TF-IDF of words and pairs of words.

    A term that occurs k times in a text has the value (1 + ln k) idf, and each row is then scaled
    to length 1. A term in d of n texts has idf = 1 + ln((1 + n) / (1 + d)). Equal texts count once
    in d and n, so that neither copies of rows nor weights change the features.
    """

    kind = "text"
    terms: tuple[str, ...]
    idf: NDArray[np.float64]

    def __post_init__(self) -> None:
        sound = self.idf.shape == (len(self.terms),) and len(self._positions) == len(self.terms) > 0
        require(sound, "a text column's terms must be distinct, and have one idf each")
        require(((self.idf >= 1) & (self.idf < 100)).all(), "a text column's idf is out of range")

    @classmethod
    def learn(cls, column: Column, is_counted: Counted) -> tuple[ColumnEncoder, Any]:
        positions, texts = column.texts()
        found = [terms(text) for text in texts]
        flat = np.array([*itertools.chain.from_iterable(found)], dtype=object)
        codes, vocabulary = pd.factorize(flat)
        counts = _counts(codes, found, len(vocabulary))
        seen = np.unique(positions if is_counted is None else positions[is_counted])
        seen = seen[np.diff(counts.indptr)[seen] > 0]
        frequency = np.bincount(counts[seen].indices, minlength=len(vocabulary))
        # Most pairs occur in one text only. They would be most of the model, and predict little.
        is_pair = np.array([" " in term for term in vocabulary], dtype=bool)
        kept = np.flatnonzero(frequency > is_pair)
        kept = np.array(sorted(kept, key=vocabulary.__getitem__), dtype=np.intp)
        kept = kept[np.sort(np.argsort(-frequency[kept], kind="stable")[:MAX_TERMS])]
        idf = 1 + np.log((1 + len(seen)) / (1 + frequency[kept]))
        if not len(kept):  # a feature that is always 0 spares the learners a table without any
            return cls(("",), np.ones(1)), sparse.csr_array((len(positions), 1))
        encoder = cls(tuple(vocabulary[kept]), idf)
        return encoder, encoder._weighted(counts[:, kept])[positions]

    def encode(self, column: Column) -> tuple[Any, int]:
        positions, texts = column.texts()
        return self.vectors(texts)[positions], 0

    def vectors(self, texts: Sequence[str]) -> sparse.csr_array:
        """Return a row for each text. Unknown terms are passed over."""
        known = self._positions
        found = [[known[term] for term in terms(text) if term in known] for text in texts]
        codes = np.fromiter(itertools.chain.from_iterable(found), np.intp)
        return self._weighted(_counts(codes, found, len(known)))

    def _weighted(self, counts: sparse.csr_array) -> sparse.csr_array:
        counts.sort_indices()
        values = (1 + np.log(counts.data)) * self.idf[counts.indices]
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        return sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {term: position for position, term in enumerate(self.terms)}

    @property
    def n_features(self) -> int:
        return len(self.terms)

    def feature_names(self, column_name: str) -> list[str]:
        return [f"{column_name}[{term}]" for term in self.terms]


def _counts(codes: NDArray[np.intp], texts: Sequence[Sequence[Any]], width: int) -> Any:
    """How often each term occurs in each text, from the codes of all their terms in a row."""
    # scikit-learn's estimators take only indices of 32 bits.
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) for text in texts])
    cells = rows, codes.astype(np.int32)
    return sparse.csr_array((np.ones(len(codes)), cells), shape=(len(texts), width))


NUMBER = NumberEncoder()
BOOLEAN = CategoryEncoder(BOOL_CATEGORIES)
