"""How a model's training data were read, so that new rows can be read alike."""

from dataclasses import dataclass

from pycredal._fields import TEXT, Each, Maybe
from pycredal._registry import stored

_TEXTS = Each(TEXT)


@stored(
    "source",
    {"features": _TEXTS, "target": Maybe(TEXT), "dates": Maybe(_TEXTS), "missing": Maybe(_TEXTS)},
)
@dataclass(frozen=True)
class Source:
    """A model that ``pycredal fit`` made keeps this as ``source_``, until it is fitted again."""

    features: list[str]
    target: str | None = None  # of one class column
    dates: list[str] | None = None  # the features that were written as dates
    missing: list[str] | None = None  # the markers, if they were not the usual ones
