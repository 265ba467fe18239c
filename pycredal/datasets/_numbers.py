"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable

import numpy as np

_NOT_PLAIN = re.compile(r"[^0-9eE+\-. \t]")


def plain_numbers(texts: np.ndarray) -> np.ndarray:
    """The value of each text that is a finite number with a decimal point, and NaN for the rest."""
    # float() alone would also take "1_000", "nan" and the digits of other scripts.
    try:
        if _NOT_PLAIN.search("".join(texts)):
            raise ValueError
        values = texts.astype(np.float64)
    except ValueError:
        values = np.fromiter(_each_plain(texts), np.float64, len(texts))
    values[np.isinf(values)] = np.nan
    return values


def _each_plain(texts: Iterable[str]) -> Iterable[float]:
    for text in texts:
        try:
            yield np.nan if _NOT_PLAIN.search(text) else float(text)
        except ValueError:
            yield np.nan
