"""From a path to text, and the limits that every reader keeps."""

import gzip
import importlib
import math
import unicodedata
import warnings
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from types import ModuleType

import charset_normalizer

from pycredal._text import listed as listed
from pycredal._text import quoted as quoted

MISSING = ("?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>")

MAX_BYTES = 2**30  # of a compressed file, once decompressed
MAX_COLUMNS = 500_000
MAX_CELLS = 500_000_000  # of a table that is held dense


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


def file_warning(path: Path, text: str) -> None:
    warnings.warn(f"{path}: {text}", UserWarning, stacklevel=2)


def file_error(path: Path, cause: str, line: int | None = None) -> ValueError:
    """The error for a file that cannot be read as it is."""
    return ValueError(f"{path}: {cause}" if line is None else f"{path}, line {line}: {cause}")


def option(name: str) -> str:
    """An option of `read`, as users of the command line and of Python know it."""
    return f"--{name} ({name}= in Python)"


def needs_tables(module: str, path: Path) -> ModuleType:
    """Import a module of the extra ``tables``."""
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        cause = f"reading it needs {package}, of pycredal's extra 'tables': pip install {package}"
        raise file_error(path, cause) from None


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


def read_text(path: Path, encoding: str | None) -> tuple[str, str]:
    """The text of a file, which may be gzipped, with line feeds only; and its encoding."""
    data = _decompress(path) if path.suffix.lower() == ".gz" else path.read_bytes()
    if encoding is None:
        # The smallest sample lets validity decide. Judged by how it looks, valid UTF-8 with symbols
        # such as the minus sign U+2212 loses to Windows-1252, and is garbled. Nor may a first
        # character such as "°" rule an encoding out, or a cell that names a charset rule one in.
        best = charset_normalizer.from_bytes(
            data,
            steps=1,
            chunk_size=1,
            threshold=math.inf,
            preemptive_behaviour=False,
            cp_isolation=["utf_8", "utf_16", "cp1252"],
        ).best()
        if best is None:
            raise file_error(
                path,
                "this is not text in UTF-8, UTF-16 or Windows-1252; "
                f"name its encoding with {option('encoding')}",
            )
        text, encoding = str(best), best.encoding
    else:
        try:
            text = data.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise file_error(path, f"it cannot be read as {encoding!r}: {error}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        cause = f"a NUL character; the file is damaged, is not text, or needs {option('encoding')}"
        raise file_error(path, cause, line)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return composed(text), encoding


def composed(text: str) -> str:
    """Text in which a letter and its accent are one character, however they were typed."""
    return unicodedata.normalize("NFC", text)


def _decompress(path: Path) -> bytes:
    try:
        with gzip.open(path) as stream:
            while stream.read(2**22):  # measured first, so that a refusal takes no memory
                check_size(path, stream.tell())
            stream.seek(0)
            return stream.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise file_error(path, f"the gzip file is damaged or cut short ({error})") from None
