"""What a model remembers of its columns, and a table encoded accordingly."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Category = bool | int | float | str

# The type declares both values, as a pandas categorical does, whether or not both occur.
BOOL_CATEGORIES = (False, True)


@dataclass(frozen=True)
class Schema:
    """The columns seen in `fit`.

    Attributes
    ----------
    categories : tuple
        For each column, its categories in the order of their codes, or None if it is numeric.
    names : tuple of str, or None
        The column names of a data frame.
    """

    categories: tuple[tuple[Category, ...] | None, ...]
    names: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.names is not None and len(self.names) != len(self.categories):
            raise ValueError(f"{len(self.names)} names do not fit {len(self.categories)} columns.")

    @property
    def n_features(self) -> int:
        return len(self.categories)

    @cached_property
    def n_categories(self) -> NDArray[np.int32]:
        """For each column, its number of categories; 0 if it is numeric."""
        if self.is_numeric or self.is_boolean:
            return np.full(self.n_features, 0 if self.is_numeric else 2, dtype=np.int32)
        return np.array([len(values or ()) for values in self.categories], dtype=np.int32)

    @cached_property
    def is_numeric(self) -> bool:
        return self.categories.count(None) == self.n_features

    @cached_property
    def is_boolean(self) -> bool:
        """Whether every column has the categories 0 and 1, which are then their own codes."""
        return self.categories.count(BOOL_CATEGORIES) == self.n_features

    def name(self, column: int) -> str:
        """Return the name under which exports show a column."""
        return f"x{column}" if self.names is None else self.names[column]


@dataclass(frozen=True)
class Features:
    """A table as the C core takes it. It may share memory with the user's, so never write to it.

    Attributes
    ----------
    values : float64 ndarray in C or Fortran order, or canonical float64 CSR array
        NaN is missing, and categorical columns hold codes.
    n_categories : int32 ndarray
        0 for a numeric column.
    absent : float64 ndarray, or None
        For each column of a sparse table, what an absent entry stands for. None means 0.
    """

    values: Any
    n_categories: NDArray[np.int32]
    absent: NDArray[np.float64] | None = None

    @property
    def n_rows(self) -> int:
        return int(self.values.shape[0])

    def rows(self, block: slice) -> "Features":
        """Return a block of consecutive rows."""
        if block.indices(self.n_rows) == (0, self.n_rows, 1):
            return self
        values = self.values[block]
        if isinstance(values, np.ndarray):
            values = np.ascontiguousarray(values)
        return Features(values, self.n_categories, self.absent)
