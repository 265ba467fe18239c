"""Dates as numbers: milliseconds since 1970, as in Weka."""

import functools
import re
from datetime import datetime, timezone

import numpy as np
import pandas as pd

# Java's pattern letters, by the shortest run that selects each directive of strptime.
_DIRECTIVES = {
    "y": "%Y", "yy": "%y", "yyy": "%Y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j",
    "E": "%a", "EEEE": "%A", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "S": "%f",
    "Z": "%z", "X": "%z", "z": "%Z",
}  # fmt: skip


def milliseconds(text: str, java_pattern: str = "") -> float:
    """The time that `text` gives, in UTC unless it names a zone. No pattern means ISO 8601."""
    if java_pattern:
        time = datetime.strptime(text, _strptime_format(java_pattern))
    elif text[:1].isdigit():
        time = pd.to_datetime(text, format="ISO8601").to_pydatetime(warn=False)
    else:
        raise ValueError(f"{text!r} is not a date")
    time = time if time.tzinfo else time.replace(tzinfo=timezone.utc)
    return float(round(time.timestamp() * 1000))


@functools.lru_cache
def _strptime_format(java_pattern: str) -> str:
    used: set[str] = set()

    def translate(found: re.Match[str]) -> str:
        run = found[0]
        if not found[1]:
            return (run.strip("'") or "'").replace("%", "%%")
        for length in range(min(len(run), 4), 0, -1):
            directive = _DIRECTIVES.get(run[:length])
            if directive and directive not in used:
                used.add(directive)
                return directive
        raise ValueError(f"{run!r} is not supported in a date pattern")

    return re.sub(r"'[^']*'|([A-Za-z])\1*|%", translate, java_pattern)


_DATE = re.compile(r"[0-9]{1,4}([-/. ])(?:[0-9]{1,2}|[A-Za-z]{3})\1[0-9]{2,4}(?:[ T][0-9].*)?")
_VERSION = re.compile(r"(?:[0-9]\.[0-9]{1,2}|[0-9]{2}\.[0-9])\.[0-9]{2}")  # 1.2.10, not 01.02.10
_DAYS = (
    *("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%d %b %Y"),
    *("%d-%b-%Y", "%d-%b-%y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y"),
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_FORMATS = ("ISO8601", *(day + time for day in _DAYS for time in _TIMES))
_SAMPLE = 100  # texts, of which a format must read one to be tried on all


def date_readings(texts: np.ndarray) -> list[np.ndarray]:
    """The texts as times, in each usual format that reads the most of them; NaN for the rest."""
    shaped = np.array([_DATE.fullmatch(t) and not _VERSION.fullmatch(t) for t in texts], dtype=bool)
    if not shaped.any():
        return []
    cells = pd.Series(texts, dtype=object).where(shaped)
    sample = cells[shaped].iloc[:: 1 + shaped.sum() // _SAMPLE]
    parse = functools.partial(pd.to_datetime, errors="coerce", utc=True)
    readings = [
        as_milliseconds(parse(cells, format=form))
        for form in _FORMATS
        if parse(sample, format=form).notna().any()
    ]
    fewest = min((np.isnan(reading).sum() for reading in readings), default=0)
    return [reading for reading in readings if np.isnan(reading).sum() == fewest]


def as_milliseconds(times: pd.Series) -> np.ndarray:
    times = pd.to_datetime(times, utc=True).dt.tz_localize(None)
    ticks = times.to_numpy().astype("datetime64[ms]").astype(np.int64)
    return np.where(times.isna(), np.nan, ticks)
