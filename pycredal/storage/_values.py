"""Users' own values as JSON: parameters, classes, categories and names.

What JSON lacks is written as an object with one key, which names the type.
"""

import datetime
import decimal
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pycredal.storage._archive import NewerFileError, Reader, Writer

# Types that are stored as text: the type, how to write it and how to read it. Subclasses first.
_AS_TEXT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "float": (float, repr, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (decimal.Decimal, str, decimal.Decimal),
    "timestamp": (pd.Timestamp, pd.Timestamp.isoformat, pd.Timestamp),
    "datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "time": (datetime.time, datetime.time.isoformat, datetime.time.fromisoformat),
}
_COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_BIT_GENERATORS = {
    kind.__name__: kind
    for kind in (
        np.random.MT19937,
        np.random.PCG64,
        np.random.PCG64DXSM,
        np.random.Philox,
        np.random.SFC64,
    )
}


def dump_value(value: Any, writer: Writer) -> Any:
    def each(values: Any) -> list[Any]:
        return [dump_value(item, writer) for item in values]

    if isinstance(value, np.datetime64 | np.timedelta64):
        return {"scalar": writer.add(np.array(value))}
    if isinstance(value, np.generic):
        value = float(value) if isinstance(value, np.floating) else value.item()
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    for key, (kind, write, _) in _AS_TEXT.items():
        if isinstance(value, kind):
            return {key: write(value)}
    for key, kind in _COLLECTIONS.items():
        if isinstance(value, kind):
            return {key: each(value)}
    if isinstance(value, list | range):
        return each(value)
    if isinstance(value, dict):
        return {"dict": [each(pair) for pair in value.items()]}
    if isinstance(value, pd.Series):
        return {"series": each([value.to_numpy(), value.index])}
    if isinstance(value, np.ndarray | pd.Index | pd.api.extensions.ExtensionArray):
        array = np.asarray(value)
        return (
            {"objects": each(array)} if array.dtype.kind in "OT" else {"array": writer.add(array)}
        )
    if isinstance(value, np.random.RandomState):
        return {"random_state": dump_value(value.get_state(legacy=False), writer)}
    if isinstance(value, np.random.Generator):
        return {"generator": dump_value(value.bit_generator.state, writer)}
    raise TypeError(
        f"{value!r} is a {type(value).__name__}, which cannot be saved. Use strings, numbers, "
        "bools or dates for names and parameters."
    )


def load_value(stored: Any, reader: Reader) -> Any:
    if isinstance(stored, list):
        return [load_value(item, reader) for item in stored]
    if not isinstance(stored, dict):
        return stored
    ((key, content),) = stored.items()
    content = load_value(content, reader)
    if key in _AS_TEXT:
        return _AS_TEXT[key][2](content)
    if key in _COLLECTIONS:
        return _COLLECTIONS[key](content)
    if key == "dict":
        return dict(content)
    if key == "series":
        return pd.Series(content[0], content[1])
    if key == "objects":
        return np.fromiter(content, object, len(content))
    if key in ("array", "scalar"):
        return reader.array(content) if key == "array" else reader.array(content)[()]
    if key in ("random_state", "generator"):
        bits = _BIT_GENERATORS[content["bit_generator"]]()
        # NumPy indexes its buffers with these positions, unchecked.
        if not (0 <= content["state"].get("pos", 0) <= 624 and content.get("buffer_pos", 0) >= 0):
            raise ValueError("a random generator's position is out of range")
        if key == "generator":
            bits.state = content
            return np.random.Generator(bits)
        legacy = np.random.RandomState(bits)
        legacy.set_state(content)
        return legacy
    raise NewerFileError(f"it holds a value of the unknown type {key!r}")
