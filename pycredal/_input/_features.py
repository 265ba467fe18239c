"""X as floats: learning which columns are categorical, and encoding new rows in the same way."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from pycredal._input._layout import as_floats, assemble, columns_of, plain_kinds
from pycredal._input._schema import BOOL_CATEGORIES, Category, Features, Schema
from pycredal._input._table import Table, as_table, check_columns, column_names

_MOST_COLUMNS_IN_A_WARNING = 10


def learn_features(
    table: Table,
    categorical_features: Any = "from_dtype",
    weights: NDArray[np.float64] | None = None,
) -> tuple[Schema, Features]:
    """Find the categories of a training table, leaving out rows of weight 0, and encode it."""
    n_columns = table.shape[1]
    mask = _categorical_mask(categorical_features, table)
    kinds = plain_kinds(table)
    if kinds is not None:
        is_numeric = "b" not in kinds if mask is None else not mask.any()
        is_boolean = kinds == {"b"} and (mask is None or mask.all())
        if is_numeric or is_boolean:
            each = None if is_numeric else BOOL_CATEGORIES
            schema = Schema((each,) * n_columns, column_names(table))
            return schema, Features(as_floats(table, kinds), schema.n_categories)

    is_counted = None if weights is None else weights > 0
    columns = list(columns_of(table))
    encoded: list[NDArray[Any]] = []
    categories: list[tuple[Category, ...] | None] = []
    for j, column in enumerate(columns):
        is_categorical = (column.is_categorical() or column.is_blank()) if mask is None else mask[j]
        cells, values = column.learn(is_counted) if is_categorical else (column.numbers(), None)
        encoded.append(cells)
        categories.append(values)
    schema = Schema(tuple(categories), column_names(table))
    matrix, absent = assemble(columns, encoded)
    return schema, Features(matrix, schema.n_categories, absent)


def encode_features(table: Table, schema: Schema) -> Features:
    """Encode rows to predict. Categories are matched by value; unknown ones count as missing."""
    if table.shape[1] != schema.n_features:
        raise ValueError(f"X has {table.shape[1]} features, but the model has {schema.n_features}.")
    kinds = plain_kinds(table) if schema.is_numeric or schema.is_boolean else None
    if kinds is not None:
        matrix = as_floats(table, kinds)
        if schema.is_numeric or kinds == {"b"} or _holds_only_bits(matrix):
            return Features(matrix, schema.n_categories)

    columns = list(columns_of(table))
    encoded: list[NDArray[Any]] = []
    unknown = []
    for column, categories in zip(columns, schema.categories, strict=True):
        cells, n_unknown = (column.numbers(), 0) if categories is None else column.match(categories)
        encoded.append(cells)
        if n_unknown:
            unknown.append((column, n_unknown))
    if unknown:
        shown = unknown[:_MOST_COLUMNS_IN_A_WARNING]
        places = [f"{count} in {column.describe()}" for column, count in shown]
        if len(unknown) > len(shown):
            places.append(f"others in {len(unknown) - len(shown)} more columns")
        warnings.warn(
            f"Unknown categories, not seen in fit, are treated as missing: {', '.join(places)}.",
            UserWarning,
            stacklevel=4,
        )
    matrix, absent = assemble(columns, encoded)
    return Features(matrix, schema.n_categories, absent)


def numeric_features(estimator: Any, X: Any, *, reset: bool) -> NDArray[np.float64]:
    """Return `X` as a dense float64 array, NaN where missing, for a model of numbers only.

    Unless `reset` marks a new fit, the columns are checked against those of `estimator`. The
    array is in C or Fortran order and may be the user's own, so never write to it.
    """
    table = as_table(X)
    owner = type(estimator).__name__
    if sparse.issparse(table):
        raise TypeError(f"{owner} needs dense data, but X is sparse; pass X.toarray().")
    if not reset:
        check_columns(estimator, table)
    kinds = plain_kinds(table)
    if kinds is not None and not (reset and "b" in kinds):
        return as_floats(table, kinds)

    columns = list(columns_of(table))
    for column in columns:
        if column.rows is not None:
            raise TypeError(
                f"{owner} needs dense data, but the {column.describe()} is sparse; "
                "convert it with .sparse.to_dense()."
            )
        if reset and column.is_categorical():
            raise ValueError(
                f"{owner} takes numeric features only, but the {column.describe()} is "
                "categorical. Drop it, convert it to numbers, or use CredalC45Classifier, which "
                "takes categories."
            )
    return assemble(columns, [column.numbers() for column in columns])[0]


def _holds_only_bits(matrix: Any) -> bool:
    cells = matrix.data if sparse.issparse(matrix) else matrix
    return bool(((cells == 0) | (cells == 1) | np.isnan(cells)).all())


def _categorical_mask(choice: Any, table: Table) -> NDArray[np.bool_] | None:
    """Return the columns that `categorical_features` picks, or None to go by their types."""
    if isinstance(choice, str) and choice == "from_dtype":
        return None
    n_columns = table.shape[1]
    mask = np.zeros(n_columns, dtype=np.bool_)
    if choice is None:
        return mask
    items = None if isinstance(choice, str) or not np.iterable(choice) else list(choice)
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != n_columns:
            raise ValueError(
                f"As a mask, categorical_features needs one entry for each of X's {n_columns} "
                f"columns; got {len(items)}."
            )
        mask[:] = items
    elif items is not None and all(isinstance(item, Integral) for item in items):
        if outside := [int(item) for item in items if not 0 <= item < n_columns]:
            raise ValueError(
                f"categorical_features has the index {outside[0]}, but X's columns are numbered "
                f"0 to {n_columns - 1}."
            )
        mask[np.array(items, dtype=np.intp)] = True
    elif items and all(isinstance(item, str) for item in items):
        if not isinstance(table, pd.DataFrame):
            raise ValueError(
                "categorical_features holds names, but X has none; pass a data frame, or indices."
            )
        if absent := [str(item) for item in items if item not in table.columns]:
            raise ValueError(f"categorical_features names {absent}, which X does not have.")
        mask[:] = table.columns.isin(items)
    else:
        raise ValueError(
            "categorical_features must be 'from_dtype', None, a bool mask, or a list of column "
            f"indices or of column names; got {choice!r}."
        )
    return mask
