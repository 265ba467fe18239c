"""What the file of a user's own module holds, and which modules it draws on."""

import ast
import functools
import hashlib
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import FunctionType, ModuleType

# By module name. Each import or reload makes a new spec.
_FIRST_SEEN: dict[str, tuple[object, str]] = {}


def source_digests(module: ModuleType, file: Path) -> list[str]:
    """Return the file's digest and, if it was edited without a reload, the earlier one too.

    The old code is then still running, and its results must not be filed under the new source.
    """
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    seen = _FIRST_SEEN.get(module.__name__)
    if seen is None or seen[0] is not module.__spec__:
        seen = _FIRST_SEEN[module.__name__] = (module.__spec__, digest)
    return list(dict.fromkeys([digest, seen[1]]))


def imported_modules(module: ModuleType, file: Path) -> list[ModuleType]:
    """Return the modules that `module` imports at its top, or whose code it holds."""
    held = {
        value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
        for value in vars(module).values()
        if isinstance(value, ModuleType | type | FunctionType)
    }
    # A package also holds whichever of its submodules anyone has imported so far.
    names = {name for name in held if not name.startswith(f"{module.__name__}.")}
    if file.suffix == ".py":  # only the source tells where an imported constant came from
        names |= _named_in(file.read_bytes(), module.__package__)
    return [sys.modules[name] for name in sorted(names) if name in sys.modules]


@functools.cache
def _named_in(source: bytes, package: str | None) -> frozenset[str]:
    return frozenset(_imports(ast.parse(source).body, package))


def _imports(statements: Iterable[ast.AST], package: str | None) -> Iterator[str]:
    for statement in statements:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom) and (package or not statement.level):
            written = "." * statement.level + (statement.module or "")
            parent = importlib.util.resolve_name(written, package)
            yield parent
            yield from (f"{parent}.{alias.name}" for alias in statement.names)
        elif isinstance(statement, ast.Try | ast.ExceptHandler | ast.With) or (
            isinstance(statement, ast.If) and "__name__" not in ast.unparse(statement.test)
        ):
            yield from _imports(ast.iter_child_nodes(statement), package)
