"""Digests that are equal in any two processes exactly when two objects would act alike.

An object is its state and its code. Installed code stands for itself by its package's version.
The user's own code counts by content: its module's file and the modules which that one uses, or,
in a script or a notebook, its bytecode and whatever the bytecode refers to.
"""

import ast
import copyreg
import dis
import functools
import hashlib
import importlib.metadata
import importlib.util
import re
import sys
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

_PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes, range)
# Python or a library adds these to a class as it is used.
_CLASS_BOOKKEEPING = re.compile(r"__\w+__|_abc_impl")
# The spec and the digest of each own module, by name. Each import or reload makes a new spec.
_FIRST_SEEN: dict[str, tuple[object, str]] = {}


def fingerprint(*things: Any) -> str:
    """Return a hexadecimal digest of `things`."""
    return hashlib.sha256(ascii(_Describer().describe(things)).encode()).hexdigest()


def own_modules(thing: Any) -> list[ModuleType]:
    """Return the user's own modules that `thing` depends on."""
    describer = _Describer()
    describer.describe(thing)
    return describer.own_modules


class _Describer:
    """Turns an object into nested lists of plain values."""

    def __init__(self) -> None:
        self.own_modules: list[ModuleType] = []
        self._path: list[int] = []
        self._seen_code: list[Any] = []

    def describe(self, thing: Any) -> Any:
        if isinstance(thing, np.generic) and not isinstance(thing, np.datetime64 | np.timedelta64):
            return repr(thing.item())
        if type(thing) in _PLAIN or isinstance(thing, np.dtype):
            return repr(thing)
        if id(thing) in self._path:
            return ["cycle", self._path.index(id(thing))]
        self._path.append(id(thing))
        try:
            return self._describe_compound(thing)
        except Exception:
            return uuid.uuid4().hex  # what cannot be looked into is never taken for anything else
        finally:
            self._path.pop()

    def _describe_compound(self, thing: Any) -> Any:
        if type(thing) in (list, tuple):
            return [type(thing).__name__, *map(self.describe, thing)]
        if type(thing) is dict:
            return ["dict", *map(self.describe, thing.items())]
        if isinstance(thing, set | frozenset):
            return ["set", *sorted(ascii(_Describer().describe(part)) for part in thing)]
        if isinstance(thing, np.ndarray | pd.DataFrame | pd.Series) or sparse.issparse(thing):
            return self._describe_data(thing)
        if isinstance(thing, ModuleType | type | FunctionType):
            return self._describe_code(thing)
        if isinstance(thing, CodeType):
            return self.describe([thing.co_code, thing.co_consts, thing.co_names])
        if isinstance(thing, property):
            return self.describe([thing.fget, thing.fset])
        if isinstance(thing, functools.cached_property):
            return self.describe(thing.func)
        if isinstance(thing, staticmethod | classmethod):
            return self.describe(thing.__func__)
        return self._describe_instance(thing)

    def _describe_instance(self, thing: Any) -> Any:
        """Describe an object by what pickle would keep of it."""
        reducer = copyreg.dispatch_table.get(type(thing))
        reduced = thing.__reduce_ex__(4) if reducer is None else reducer(thing)
        if isinstance(reduced, str):  # a compiled or a decorated function, which goes by its name
            module = sys.modules.get(getattr(thing, "__module__", None) or "")
            return [reduced, self.describe([module, getattr(thing, "__wrapped__", None)])]
        return [self.describe(list(p) if isinstance(p, Iterator) else p) for p in reduced]

    def _describe_data(self, data: Any) -> Any:
        if sparse.issparse(data):
            rows = sparse.csr_array(data, copy=True)
            rows.sum_duplicates()
            positions = [rows.indptr.astype(np.int64), rows.indices.astype(np.int64)]
            return ["sparse", self.describe([rows.shape, *positions, rows.data])]
        if isinstance(data, pd.DataFrame):
            return ["frame", *(self._describe_data(column) for _, column in data.items())]
        if isinstance(data, pd.Series):
            if isinstance(data.dtype, pd.CategoricalDtype):
                values = [data.cat.categories.tolist(), data.cat.ordered, data.cat.codes.to_numpy()]
            else:
                values = [data.to_numpy()]
            return self.describe([data.name, str(data.dtype), *values])
        content = ascii(self.describe(data.tolist())).encode() if data.dtype.hasobject else None
        return [str(data.dtype), data.shape, hashlib.sha256(content or data.tobytes()).hexdigest()]

    def _describe_code(self, code: Any) -> Any:
        is_module = isinstance(code, ModuleType)
        module_name = code.__name__ if is_module else code.__module__
        name = [module_name, None if is_module else code.__qualname__]
        if any(code is seen for seen in self._seen_code):
            return name
        self._seen_code.append(code)
        module = code if is_module else sys.modules.get(module_name)
        version = _version(module)
        if version is not None:
            # A function made at run time differs from its siblings by what it has captured.
            is_made = isinstance(code, FunctionType) and "<" in code.__qualname__
            return [*name, version, self._describe_function(code, False) if is_made else None]
        if is_module:
            return [*name, self._describe_own_module(code)]

        has_file = _source_file(module) is not None
        if isinstance(code, FunctionType):
            body = self._describe_function(code, follow_globals=not has_file)
        else:
            body = self._describe_class(code, with_values=not has_file or "<" in code.__qualname__)
        return [*name, body, self.describe(module) if has_file else None]

    def _describe_own_module(self, module: ModuleType) -> Any:
        file = _source_file(module)
        if file is None:
            return None
        self.own_modules.append(module)
        return [_source_digests(module, file), self.describe(_imported_modules(module, file))]

    def _describe_class(self, cls: type, with_values: bool) -> Any:
        is_code = (FunctionType, property, staticmethod, classmethod)
        members = {
            name: member
            for name, member in sorted(vars(cls).items())
            if isinstance(member, is_code)
            or (with_values and not _CLASS_BOOKKEEPING.fullmatch(name) and _is_value(member))
        }
        return self.describe([cls.__bases__, members])

    def _describe_function(self, function: FunctionType, follow_globals: bool) -> Any:
        captured = [cell.cell_contents for cell in function.__closure__ or ()]
        names = sorted(_global_names(function.__code__)) if follow_globals else []
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        parts = [function.__code__, function.__defaults__, function.__kwdefaults__, captured, used]
        return self.describe(parts)


def _is_value(member: Any) -> bool:
    """Tell a class's constants and decorated methods from the descriptors of its slots."""
    return not hasattr(member, "__get__") or callable(member) or hasattr(member, "func")


def _global_names(code: CodeType) -> set[str]:
    inner = [_global_names(part) for part in code.co_consts if isinstance(part, CodeType)]
    loads = (i for i in dis.get_instructions(code) if i.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    return {load.argval for load in loads}.union(*inner)


def _source_file(module: ModuleType | None) -> Path | None:
    """Return a module's file. A script has none: it also holds the experiment, which may change."""
    file = getattr(module, "__file__", None)
    if module is None or module.__name__ == "__main__" or not file or not Path(file).is_file():
        return None
    return Path(file)


def _source_digests(module: ModuleType, file: Path) -> list[str]:
    """Return the file's digest and, if it was edited without a reload, the earlier one too.

    The old code is then still running, and its results must not be filed under the new source.
    """
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    seen = _FIRST_SEEN.get(module.__name__)
    if seen is None or seen[0] is not module.__spec__:
        seen = _FIRST_SEEN[module.__name__] = (module.__spec__, digest)
    return list(dict.fromkeys([digest, seen[1]]))


def _imported_modules(module: ModuleType, file: Path) -> list[ModuleType]:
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


@functools.cache
def _version(module: ModuleType | None) -> str | None:
    """Return the version of the installed package that `module` is part of, if there is one."""
    if module is None or module.__name__ == "__main__":
        return None
    package = module.__name__.partition(".")[0]
    file = getattr(module, "__file__", None)
    folders = {*Path(file).parts, *Path(file).resolve().parts} if file else set()
    if package == "pycredal" or folders & {"site-packages", "dist-packages"}:
        version = getattr(sys.modules.get(package), "__version__", None)
        if isinstance(version, str):
            return version
        names = sorted(_distributions().get(package, ()))
        return " ".join(map(importlib.metadata.version, names)) or None
    if package in sys.stdlib_module_names:
        return "Python {}.{}".format(*sys.version_info)
    return None


_distributions = functools.cache(importlib.metadata.packages_distributions)
