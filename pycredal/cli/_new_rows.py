"""The columns of a file as a fitted model knows them."""

import argparse
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from pycredal._text import listed, quoted
from pycredal.cli._data import roles_of
from pycredal.datasets._data_file import DataFile, Kind, frame_of
from pycredal.datasets._errors import file_warning
from pycredal.datasets._roles import assign_roles
from pycredal.datasets._spelling import match_categories

if TYPE_CHECKING:
    from pycredal.storage._source import Source


def features_for(
    model: Any, source: "Source | None", file: DataFile, args: argparse.Namespace
) -> Any:
    """The model's features, in its order, each read as a number or as one of its categories."""
    named = hasattr(model, "feature_names_in_")
    if source is not None or named:
        names = _by_name(file, source.features if source else list(model.feature_names_in_))
    else:
        names = _by_position(file, model.n_features_in_, args)
    schema = getattr(model, "schema_", None)
    known = dict(zip(names, schema.categories if schema else [None] * len(names), strict=True))
    kinds: dict[str, Kind | None] = {
        name: "numeric" if categories is None else "categorical"
        for name, categories in known.items()
    }
    texts = {names[j] for j in schema.text_columns} if schema else set()
    X = file.features(kinds) if file.is_sparse and not texts else None
    as_it_is = schema and sparse.issparse(X) and (schema.is_numeric or schema.is_boolean)
    if not as_it_is or named:
        X = frame_of(
            {
                name: file.feature(name, "text" if name in texts else "numeric")
                if values is None
                else _match(file, name, values)
                for name, values in known.items()
            }
        )
        X.columns = model.feature_names_in_ if named else range(len(names))
    if source is not None and source.dates is not None:
        for name, recorded in zip(names, source.features, strict=True):
            _check_dates(file, name, expected=recorded in source.dates)
    return X


def _by_name(file: DataFile, wanted: list[str]) -> list[str]:
    found = [file.lookup(name) for name in wanted]
    uses = Counter(found)
    absent = [
        name
        for name, column in zip(wanted, found, strict=True)
        if column is None or (uses[column] > 1 and column != name)
    ]
    if absent:
        raise file.error(
            f"the model needs columns that it lacks: {listed(absent)}; it has {listed(file.names)}"
        )
    return [column for column in found if column is not None]


def _by_position(file: DataFile, count: int, args: argparse.Namespace) -> list[str]:
    """A model that was fitted on an array takes the file's features in the file's order."""
    aside = [file.find(name, "to set aside") for name in [*(args.ignore or ()), *args.keep]]
    names = [name for name in file.inputs if name not in aside]
    if len(names) > count:
        names = assign_roles(file, roles_of(args))[0]
    if len(names) != count:
        raise file.error(
            f"the model was fitted on {count} columns without names, and this file has "
            f"{len(names)} features; set the others aside with --ignore or --keep"
        )
    file_warning(file.path, f"the model has no column names, and is given {listed(names)}")
    return names


def _check_dates(file: DataFile, name: str, expected: bool) -> None:
    if (file.times.get(name) == "date") != expected and not pd.isna(
        file.column(name, "numeric")
    ).all():
        was, now = ("dates", "numbers") if expected else ("numbers", "dates")
        raise file.error(f"the column {quoted(name)} held {was} in training, but holds {now}")


def _match(file: DataFile, name: str, categories: Sequence[Any]) -> pd.Categorical:
    """A cell that spells a category is that category, even if it also marks a missing value."""
    cells, texts = pd.factorize(file.text(name))
    exact = {str(category): code for code, category in enumerate(categories)}
    codes = match_categories(texts, categories)[cells]
    is_exact = np.array([bool(text) and text in exact for text in texts])[cells]
    is_missing = file.is_missing(name) & ~is_exact
    codes[is_missing] = -1
    unknown = np.flatnonzero((codes < 0) & ~is_missing)
    if len(unknown):
        file_warning(
            file.path,
            f"the column {quoted(name)} has a category unknown to the model in {len(unknown)} of "
            f"its rows, first {quoted(texts[cells[unknown[0]]])} on line "
            f"{file.lines[unknown[0]]}; it counts as missing",
        )
    return pd.Categorical.from_codes(codes, pd.Index(categories, dtype=object))
