"""The columns of a file as a fitted model knows them."""

import argparse
import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from pycredal.datasets._read import assign_roles
from pycredal.datasets._source import file_warning, listed, quoted
from pycredal.datasets._table import Kind, Table, folded, frame_of, number_text
from pycredal.datasets._targets import TRUTH

if TYPE_CHECKING:
    from pycredal.storage._source import Source

_NUMBER = re.compile(r"[+-]?(?:0|[1-9][0-9]*)(?:[.,][0-9]+)?")


def features_for(
    model: Any, source: "Source | None", table: Table, args: argparse.Namespace
) -> Any:
    """The model's features, in its order, each read as a number or as one of its categories."""
    named = hasattr(model, "feature_names_in_")
    if source is not None or named:
        names = _by_name(table, source.features if source else list(model.feature_names_in_))
    else:
        names = _by_position(table, model.n_features_in_, args)
    schema = getattr(model, "schema_", None)
    known = dict(zip(names, schema.categories if schema else [None] * len(names), strict=True))
    kinds: dict[str, Kind | None] = {
        name: "numeric" if categories is None else "categorical"
        for name, categories in known.items()
    }
    X = table.features(kinds) if table.is_sparse else None
    as_it_is = schema and sparse.issparse(X) and (schema.is_numeric or schema.is_boolean)
    if not as_it_is or named:
        X = frame_of(
            {
                name: table.column(name, "numeric")
                if values is None
                else _match(table, name, values)
                for name, values in known.items()
            }
        )
        X.columns = model.feature_names_in_ if named else range(len(names))
    if source is not None and source.dates is not None:
        for name, recorded in zip(names, source.features, strict=True):
            _check_dates(table, name, expected=recorded in source.dates)
    return X


def _by_name(table: Table, wanted: list[str]) -> list[str]:
    found = [table.lookup(name) for name in wanted]
    uses = Counter(found)
    absent = [
        name
        for name, column in zip(wanted, found, strict=True)
        if column is None or (uses[column] > 1 and column != name)
    ]
    if absent:
        raise table.error(
            f"the model needs columns that it lacks: {listed(absent)}; it has {listed(table.names)}"
        )
    return [column for column in found if column is not None]


def _by_position(table: Table, count: int, args: argparse.Namespace) -> list[str]:
    """A model that was fitted on an array takes the file's features in the file's order."""
    aside = [table.find(name, "to set aside") for name in [*(args.ignore or ()), *args.keep]]
    names = [name for name in table.inputs if name not in aside]
    if len(names) > count:
        names = assign_roles(table, args.target, args.labels, aside)[0]
    if len(names) != count:
        raise table.error(
            f"the model was fitted on {count} columns without names, and this file has "
            f"{len(names)} features; set the others aside with --ignore or --keep"
        )
    file_warning(table.path, f"the model has no column names, and is given {listed(names)}")
    return names


def _check_dates(table: Table, name: str, expected: bool) -> None:
    if (name in table.dates) != expected and not pd.isna(table.column(name, "numeric")).all():
        was, now = ("dates", "numbers") if expected else ("numbers", "dates")
        raise table.error(f"the column {quoted(name)} held {was} in training, but holds {now}")


def _match(table: Table, name: str, categories: Sequence[Any]) -> pd.Categorical:
    """A cell that spells a category is that category, even if it also marks a missing value."""
    cells, texts = pd.factorize(table.text(name))
    exact = {str(category): code for code, category in enumerate(categories)}
    loose = _loose_spellings(categories)
    codes = np.array([exact.get(text, loose.get(_plain(text), -1)) for text in texts])[cells]
    is_exact = np.array([bool(text) and text in exact for text in texts])[cells]
    is_missing = table.is_missing(name) & ~is_exact
    codes[is_missing] = -1
    unknown = np.flatnonzero((codes < 0) & ~is_missing)
    if len(unknown):
        file_warning(
            table.path,
            f"the column {quoted(name)} has a category unknown to the model in {len(unknown)} of "
            f"its rows, first {quoted(texts[cells[unknown[0]]])} on line "
            f"{table.lines[unknown[0]]}; it counts as missing",
        )
    return pd.Categorical.from_codes(codes, pd.Index(categories, dtype=object))


def _loose_spellings(categories: Sequence[Any]) -> dict[str, int]:
    """Other ways to write the categories; -1 for a spelling that fits several."""
    codes: dict[str, int] = {}
    for code, category in enumerate(categories):
        spellings = {_plain(str(category))}
        if isinstance(category, bool):
            spellings |= {word for word, truth in TRUTH.items() if truth == category}
        for spelling in spellings:
            codes[spelling] = -1 if spelling in codes else code
    return codes


def _plain(text: str) -> str:
    """Text without what spreadsheets add or drop. Leading zeros stay, so 01 is not 1."""
    if len(text) < 16 and _NUMBER.fullmatch(text):
        return number_text(float(text.replace(",", ".")))
    return folded(text).removesuffix(" 00:00:00")
