"""From a path to text, and the limits that every reader keeps."""

import gzip
import zlib
from pathlib import Path

import charset_normalizer

MAX_BYTES = 2**30  # of a compressed file, once decompressed
MAX_COLUMNS = 500_000
MAX_CELLS = 500_000_000  # of a table that is held dense


def file_error(path: Path, cause: str, line: int | None = None) -> ValueError:
    """The error for a file that cannot be read as it is."""
    return ValueError(f"{path}: {cause}" if line is None else f"{path}, line {line}: {cause}")


def option(name: str) -> str:
    """An option of `read`, as users of the command line and of Python know it."""
    return f"--{name} ({name}= in Python)"


def quoted(value: object) -> str:
    """A user's text in a message: on one line, and short."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(values: list[str], most: int = 8) -> str:
    """The first few of a user's names in a message."""
    shown = ", ".join(map(quoted, values[:most]))
    return shown if len(values) <= most else f"{shown} and {len(values) - most} more"


def check_size(path: Path, n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise file_error(path, f"it decompresses to more than the limit of {MAX_BYTES >> 20} MiB")


def check_shape(path: Path, n_rows: int, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise file_error(path, f"it has more than the limit of {MAX_COLUMNS:,} columns")
    if n_rows * n_columns > MAX_CELLS:
        raise file_error(
            path,
            f"{n_rows:,} rows by {n_columns:,} columns exceed the limit of {MAX_CELLS:,} cells",
        )


def read_text(path: Path, encoding: str | None) -> str:
    """The text of a file, which may be gzipped, with every line ending in a line feed."""
    data = _decompress(path) if path.suffix.lower() == ".gz" else path.read_bytes()
    if encoding is None:
        best = charset_normalizer.from_bytes(
            data, cp_isolation=["utf_8", "utf_16", "cp1252"]
        ).best()
        if best is None:
            raise file_error(
                path,
                "this is not text in UTF-8, UTF-16 or Windows-1252; "
                f"name its encoding with {option('encoding')}",
            )
        text = str(best)
    else:
        try:
            text = data.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise file_error(path, f"it cannot be read as {encoding!r}: {error}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise file_error(path, "a NUL character; the file is damaged or is not text", line)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _decompress(path: Path) -> bytes:
    try:
        with gzip.open(path) as stream:
            while stream.read(2**22):  # measured first, so that a refusal takes no memory
                check_size(path, stream.tell())
            stream.seek(0)
            return stream.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise file_error(path, f"the gzip file is damaged or cut short ({error})") from None
