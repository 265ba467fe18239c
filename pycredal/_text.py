"""Users' text, made safe to print."""

from collections.abc import Iterator, Sequence
from typing import Any

_MAX_WIDTH = 40  # of a table's column; a longer cell pushes its row's other cells along


def printable(value: Any) -> str:
    """Return a name or value on one line, with control characters spelt out.

    Printed as they are, those could steer a terminal.
    """
    text = str(value)
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def quoted(value: object) -> str:
    """Return a user's text for a message: on one line, and short."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(values: Sequence[Any], most: int = 8) -> str:
    """Return the first few of a user's names for a message."""
    shown = ", ".join(map(quoted, values[:most]))
    return shown if len(values) <= most else f"{shown} and {len(values) - most} more"


def counted(count: float, noun: str) -> str:
    """Return "1 class" or "2 classes"."""
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{int(count)} {noun if count == 1 else plural}"


def aligned(rows: Sequence[Sequence[Any]]) -> Iterator[str]:
    """Yield the lines of a table."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), _MAX_WIDTH) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
