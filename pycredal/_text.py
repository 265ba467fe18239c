"""Users' text, made safe to print."""

from typing import Any


def printable(value: Any) -> str:
    """Return a name or value on one line, with control characters spelt out.

    Printed as they are, those could steer a terminal.
    """
    text = str(value)
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
