"""The words in which a class says what a model file holds of it.

These only describe. `pycredal.storage` writes each kind, and checks it on reading.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any


class Value:
    """A number, text, date, collection or unfitted estimator; of one of `types`, if given."""

    def __init__(self, *types: type) -> None:
        self.types = types or (object,)


class Array:
    """An array of `ndim` dimensions; of one of `dtypes`, if given."""

    def __init__(self, ndim: int, *dtypes: str) -> None:
        self.ndim, self.dtypes = ndim, dtypes


class Part:
    """A registered object or fitted estimator, of one of `classes` or of a subclass."""

    def __init__(self, *classes: type) -> None:
        self.classes = classes


@dataclass(frozen=True)
class Each:
    """Any number of one kind, which come back as a list or a tuple."""

    item: "Kind"
    container: type = list


@dataclass(frozen=True)
class Maybe:
    """One kind, or else one of a few plain values that stand in its place."""

    item: "Kind"
    instead: tuple[int | None, ...] = (None,)


Kind = Value | Array | Part | Each | Maybe

FLAG, INTEGER, REAL, TEXT = Value(bool), Value(int), Value(int, float), Value(str)
INTEGERS, REALS, MATRIX = Array(1, "int32"), Array(1, "float64"), Array(2, "float64")

REQUIRED: Any = object()


@dataclass(frozen=True)
class Field:
    """A kind with further details. Where none is needed, the kind alone declares a field.

    Attributes
    ----------
    attribute : str, optional
        Where the object keeps the value, if not under the stored name (for an estimator, followed
        by an underscore). Stored names never change; attributes may.
    default : optional
        What a file means that was written before the field existed.
    optional : bool
        Whether an estimator may lack the attribute, which is then stored as null.
    """

    kind: Kind
    attribute: str | None = None
    _: KW_ONLY
    default: Any = REQUIRED
    optional: bool = False


class Upgrade:
    """How a class's fields in one format version become those of the next.

    `retired` gives the kinds of the fields that were then different, or are now gone. `convert`
    takes the loaded values by their stored names, and returns those of the next version.
    """

    def __init__(
        self, convert: Callable[[dict[str, Any]], dict[str, Any]], /, **retired: Kind
    ) -> None:
        self.convert, self.retired = convert, retired


def require(condition: Any, fault: str) -> None:
    """Refuse a model file whose contents do not fit together."""
    if not condition:
        raise ValueError(fault)
