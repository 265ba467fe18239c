"""The public names, signatures and flags, which every later release must keep.

After adding one on purpose, run this file as a script to rewrite public_api.txt. A line may be
added or extended there, but not changed or removed.
"""

import argparse
import dataclasses
import importlib
import inspect
import subprocess
import sys
from pathlib import Path

import pycredal
from pycredal import cli
from pycredal._registry import wrappers
from pycredal.cli._learners import learners

PINNED = Path(__file__).with_name("public_api.txt")
MODULES = ["pycredal", *(f"pycredal.{name}" for name in pycredal._MODULES), "pycredal_r"]


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def members(cls):
    """Those that this project defines, rather than scikit-learn."""
    found = {}
    if dataclasses.is_dataclass(cls):
        found = {field.name: "" for field in dataclasses.fields(cls)}
    for base in cls.__mro__:
        for name in vars(base) if base.__module__.startswith("pycredal") else ():
            member = getattr(cls, name, None)
            found[name] = signature(member) if callable(member) else ""
    # scikit-learn generates set_fit_request and the like.
    return {n: s for n, s in found.items() if n[0] != "_" and not n.endswith("_request")}


def python_lines():
    seen = set()
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            item, path = getattr(module, name), f"{module.__name__}.{name}"
            yield path + signature(item)
            if inspect.isclass(item) and item not in seen:
                seen.add(item)
                yield from (f"{path}.{n}{s}" for n, s in sorted(members(item).items()))


def command_lines():
    actions = cli._build_parser()._actions
    (commands,) = (action for action in actions if isinstance(action, argparse._SubParsersAction))
    for name, parser in sorted(commands.choices.items()):
        for action in parser._actions:
            flags = "/".join(action.option_strings) or action.metavar or action.dest
            if action.dest != "help":
                yield f"pycredal {name} {flags} nargs={action.nargs} default={action.default!r}"
    yield from (f"learner {name}" for name in learners())
    yield from (f"wrapper {name}/" for name in wrappers())


def test_the_public_surface_is_the_pinned_one():
    assert [*python_lines(), *command_lines()] == PINNED.read_text().splitlines()


def test_importing_pays_for_no_extra():
    code = (
        "import sys, pycredal\n"
        "for name in dir(pycredal): getattr(pycredal, name)\n"
        "print(*{'matplotlib', 'statsmodels', 'rpy2', 'distributed'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_only_the_core_touches_the_extension():
    package = Path(pycredal.__file__).parent
    users = [p for p in package.rglob("*.py") if "pycredal._native" in p.read_text("utf-8")]
    assert users == [package / "_core/binding.py"]


if __name__ == "__main__":
    PINNED.write_text("\n".join([*python_lines(), *command_lines(), ""]))
