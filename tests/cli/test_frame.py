import os
import subprocess
import sys
import warnings

import pytest

import pycredal
from pycredal.cli import compare, main


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"pycredal {pycredal.__version__}\n"


@pytest.mark.parametrize("argv", [[], ["comprae"], ["compare", "--folds", "five"]])
def test_a_wrong_argument_is_one_line(argv, capsys):
    assert main(argv) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith("pycredal: error: ")
    assert "--help" in line


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (ValueError("two\n  lines"), 2, "pycredal: error: two lines\n"),
        (PermissionError(13, "Not allowed", "a.csv"), 2, "pycredal: error: a.csv: Not allowed\n"),
        (MemoryError(), 2, "pycredal: error: out of memory\n"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_endings(monkeypatch, capsys, error, status, message):
    def run(args):
        raise error

    monkeypatch.setattr(compare, "run", run)
    assert (main(["compare"]), *capsys.readouterr()) == (status, "", message)


@pytest.mark.filterwarnings("always")
def test_a_warning_is_one_plain_line_shown_once(monkeypatch, capsys):
    def run(args):
        for _ in range(2):
            warnings.warn("a\ndoubt", stacklevel=1)

    monkeypatch.setattr(compare, "run", run)
    assert (main(["compare"]), *capsys.readouterr()) == (0, "", "pycredal: warning: a doubt\n")


@pytest.mark.skipif(os.name != "posix", reason="Windows reports a closed pipe in another way")
def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    arguments = ["compare", "iris", "--learners", "sklearn.dummy.DummyClassifier", "--jobs", "1"]
    command = [sys.executable, "-m", "pycredal", *arguments]
    run = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, timeout=120)
    os.close(writer)
    assert (run.returncode, run.stderr) == (141, b"")
