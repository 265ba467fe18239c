"""A program that was written for release 0.1.0 still works.

released_api.txt is that release's public surface. Unlike public_api.txt, it is never rewritten.
"""

import argparse
import ast
import hashlib
import inspect
import pkgutil
from pathlib import Path

import pytest

from pycredal import cli
from pycredal.cli._learners import parse_learner

LINES = Path(__file__).with_name("released_api.txt").read_text().splitlines()
P = inspect.Parameter


def starting(*prefixes):
    return [line for line in LINES if line.startswith(prefixes)]


def test_the_list_is_the_released_one():
    digest = hashlib.sha256("\n".join(LINES).encode()).hexdigest()
    assert digest == "42c9f7b9a5df70d7c64cb95b2cd14d077a64c3fdb162d654ae41b1ecdc62ce0a"
    assert starting("pycredal.", "pycredal_r.", "pycredal ", "learner ", "wrapper ") == LINES


def assert_takes_the_same_calls(function, released):
    old = ast.parse(f"def f({released}: pass").body[0].args
    now = {n: p for n, p in inspect.signature(function).parameters.items() if n != "self"}
    positional = [n for n, p in now.items() if p.kind == P.POSITIONAL_OR_KEYWORD]
    assert positional[: len(old.args)] == [argument.arg for argument in old.args]
    assert not old.kwarg or P.VAR_KEYWORD in [p.kind for p in now.values()]

    defaults = [None] * (len(old.args) - len(old.defaults)) + old.defaults + old.kw_defaults
    for argument, default in zip(old.args + old.kwonlyargs, defaults, strict=True):
        found = now.pop(argument.arg).default
        assert default is None or found == ast.literal_eval(default), argument.arg
    for name, added in now.items():
        assert added.default is not P.empty or added.kind == P.VAR_KEYWORD, name


@pytest.mark.parametrize(
    "line", starting("pycredal.", "pycredal_r."), ids=lambda x: x.split("(")[0]
)
def test_names_positions_and_defaults(line):
    path, _, released = line.partition("(")
    owner_path, _, name = path.rpartition(".")
    owner = pkgutil.resolve_name(owner_path)
    assert hasattr(owner, name) or name in owner.__dataclass_fields__
    if released:
        assert_takes_the_same_calls(getattr(owner, name), released)


@pytest.mark.parametrize("command", sorted({line.split()[1] for line in starting("pycredal ")}))
def test_flags(command):
    actions = cli._build_parser()._actions
    (commands,) = (action for action in actions if isinstance(action, argparse._SubParsersAction))
    actions = commands.choices[command]._actions
    positional = [action for action in actions if not action.option_strings]
    by_flag = {flag: action for action in actions for flag in action.option_strings}
    released = set()
    for line in starting(f"pycredal {command} "):
        _, _, flags, details = line.split(" ", 3)
        for action in (
            map(by_flag.__getitem__, flags.split("/")) if flags[0] == "-" else [positional.pop(0)]
        ):
            assert f"nargs={action.nargs} default={action.default!r}" == details, flags
            released.add(action)
    assert not [action.dest for action in actions if action.required and action not in released]


@pytest.mark.parametrize("line", starting("learner ", "wrapper "))
def test_learners(line):
    kind, name = line.split()
    learner = parse_learner(name + "c45" * (kind == "wrapper"), multilabel=True)
    assert callable(learner.fit)
