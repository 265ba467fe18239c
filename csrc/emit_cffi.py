"""Write the C source of the cffi extension: ``emit_cffi.py HEADER OUTPUT``."""

import sys
from pathlib import Path

from cffi import FFI


def declarations(header: Path) -> str:
    """Return the part of a header that cffi can parse, which has no guards or includes."""
    text = header.read_text(encoding="utf-8")
    return text.split("/* cffi: begin */")[1].split("/* cffi: end */")[0]


if __name__ == "__main__":
    header, output = sys.argv[1:]
    ffi = FFI()
    ffi.cdef(declarations(Path(header)))
    ffi.set_source("pycredal._native", '#include "credal.h"')
    ffi.emit_c_code(output)
