"""How a file is written, as far as its content may leave that open."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

MISSING = ("?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>")


@dataclass(frozen=True)
class Format:
    """What the caller says about how a file is written. None leaves it to the reader."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: int | None = None
    sheet: str | None = None
    missing: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise ValueError(f"separator must be one character, got {self.separator!r}")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', got {self.decimal!r}")
        is_line = isinstance(self.header, Integral) and self.header is not True and self.header >= 0
        if self.header is not None and not is_line:
            raise ValueError(f"header must be a line number, or 0 for none, got {self.header!r}")

    def markers(self, default: Sequence[str] = ()) -> set[str]:
        """The texts that stand for a missing value."""
        if self.missing is None:
            return set(default)
        given = [self.missing] if isinstance(self.missing, str) else self.missing
        return {str(marker).strip() for marker in given}
