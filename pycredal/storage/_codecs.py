"""The vocabulary of the schema: each codec writes one kind of thing, and checks it on reading."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from sklearn.utils.validation import check_is_fitted

from pycredal.storage._archive import NewerFileError, Reader, Writer
from pycredal.storage._values import dump_value, load_value


class Codec(Protocol):
    def dump(self, value: Any, writer: Writer) -> Any: ...

    def load(self, stored: Any, reader: Reader) -> Any: ...


Fields = Mapping[str, tuple[str, Codec]]  # stored name: attribute and codec


class ForeignEstimatorError(TypeError, ValueError):
    """The model is, or holds, something that is not ours."""

    def __init__(self, thing: Any) -> None:
        kind = type(thing)
        super().__init__(
            f"{kind.__module__}.{kind.__qualname__} is not one of pycredal's estimators, so the "
            "model cannot be saved as arrays and JSON. In Python, use joblib.dump or skops."
        )


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


class Value:
    """A user's value, of one of `types` if any are given."""

    def __init__(self, *types: type) -> None:
        self._types = types or (object,)

    def dump(self, value: Any, writer: Writer) -> Any:
        return dump_value(value, writer)

    def load(self, stored: Any, reader: Reader) -> Any:
        value = load_value(stored, reader)
        require(isinstance(value, self._types), f"a {type(value).__name__} is out of place")
        return value


class Jobs(Value):
    """`n_jobs`. A file must not make us start more threads than any machine has cores."""

    def load(self, stored: Any, reader: Reader) -> Any:
        value = super().load(stored, reader)
        return -1 if isinstance(value, int) and value > 1024 else value


class Array:
    """An array of `ndim` dimensions, of one of `dtypes` if any are given."""

    def __init__(self, ndim: int, *dtypes: type) -> None:
        self._ndim, self._dtypes = ndim, dtypes

    def dump(self, value: np.ndarray, writer: Writer) -> Any:
        return dump_value(value, writer)

    def load(self, stored: Any, reader: Reader) -> np.ndarray:
        array = Value(np.ndarray).load(stored, reader)
        fits = array.ndim == self._ndim and (not self._dtypes or array.dtype in self._dtypes)
        require(fits, f"an array of {array.dtype} and shape {array.shape} is out of place")
        return array


@dataclass
class Each:
    """A JSON list, which comes back as a list or a tuple."""

    item: Codec
    container: type = list

    def dump(self, value: Any, writer: Writer) -> Any:
        return [self.item.dump(item, writer) for item in value]

    def load(self, stored: Any, reader: Reader) -> Any:
        require(isinstance(stored, list), "a list is missing")
        return self.container(self.item.load(item, reader) for item in stored)


@dataclass
class Maybe:
    """Something, or else one of a few plain values that stand in its place."""

    item: Codec
    instead: tuple[Any, ...] = (None,)

    def dump(self, value: Any, writer: Writer) -> Any:
        return value if value is None or type(value) is int else self.item.dump(value, writer)

    def load(self, stored: Any, reader: Reader) -> Any:
        return stored if stored in self.instead else self.item.load(stored, reader)


@dataclass
class Record:
    """An object whose class takes, and checks, its attributes as keywords."""

    name: str
    cls: type
    fields: Fields

    def dump(self, value: Any, writer: Writer) -> Any:
        return {"type": self.name, **_dump_fields(self.fields, value, writer)}

    def load(self, stored: Any, reader: Reader) -> Any:
        require(stored["type"] == self.name, f"a {self.name} is missing")
        return self.cls(**_load_fields(self.fields, stored, reader, ("type",)))


@dataclass
class Estimator:
    """A fitted estimator. `check` raises ValueError unless its parts agree with each other.

    `parameters` are stored under their public names. One that a file lacks takes its default.
    """

    name: str
    cls: type
    parameters: Mapping[str, Codec]
    fields: Fields
    check: Callable[[Any], None]

    def dump(self, value: Any, writer: Writer) -> Any:
        check_is_fitted(value)
        stored = self.dump_unfitted(value, writer)
        return stored | _dump_fields(self.fields, value, writer)

    def load(self, stored: Any, reader: Reader) -> Any:
        estimator = self.load_unfitted(stored, reader)
        fitted = _load_fields(self.fields, stored, reader, ("type", "parameters"))
        for attribute, value in fitted.items():
            if value is not None or attribute != _OPTIONAL:
                setattr(estimator, attribute, value)
        self.check(estimator)
        return estimator

    def dump_unfitted(self, value: Any, writer: Writer) -> dict[str, Any]:
        return {"type": self.name, "parameters": _dump_fields(self._parameters, value, writer)}

    def load_unfitted(self, stored: Any, reader: Reader) -> Any:
        given = stored["parameters"]
        known = {name: entry for name, entry in self._parameters.items() if name in given}
        return self.cls(**_load_fields(known, given, reader, ()))

    @property
    def _parameters(self) -> Fields:
        return {name: (name, codec) for name, codec in self.parameters.items()}


@dataclass
class OneOf:
    """Any of several records or estimators, told apart by their exact class and stored type."""

    options: list[Any] = field(default_factory=list)

    def dump(self, value: Any, writer: Writer) -> Any:
        return self.for_value(value).dump(value, writer)

    def load(self, stored: Any, reader: Reader) -> Any:
        return self.for_stored(stored).load(stored, reader)

    def for_value(self, value: Any) -> Any:
        for option in self.options:
            if type(value) is option.cls:
                return option
        raise ForeignEstimatorError(value)

    def for_stored(self, stored: Any) -> Any:
        for option in self.options:
            if stored["type"] == option.name:
                return option
        raise NewerFileError(f"it holds the unknown type {stored['type']!r}")


@dataclass
class Unfitted:
    """One of `estimators`, by its parameters alone."""

    estimators: OneOf

    def dump(self, value: Any, writer: Writer) -> Any:
        return self.estimators.for_value(value).dump_unfitted(value, writer)

    def load(self, stored: Any, reader: Reader) -> Any:
        return self.estimators.for_stored(stored).load_unfitted(stored, reader)


_OPTIONAL = "feature_names_in_"  # scikit-learn leaves it out where X had no names


def _dump_fields(fields: Fields, value: Any, writer: Writer) -> dict[str, Any]:
    def get(attribute: str) -> Any:
        return (
            getattr(value, attribute, None) if attribute == _OPTIONAL else getattr(value, attribute)
        )

    return {name: codec.dump(get(attribute), writer) for name, (attribute, codec) in fields.items()}


def _load_fields(
    fields: Fields, stored: Any, reader: Reader, others: tuple[str, ...]
) -> dict[str, Any]:
    if unknown := stored.keys() - fields.keys() - set(others):
        raise NewerFileError(f"it holds the unknown field {min(unknown)!r}")
    return {
        attribute: codec.load(stored[name], reader) for name, (attribute, codec) in fields.items()
    }
