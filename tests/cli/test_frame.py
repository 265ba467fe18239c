import os
import pkgutil
import subprocess
import sys
import warnings

import pytest

import pycredal
from pycredal import cli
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


def test_every_public_module_is_a_command():
    modules = [module.name for module in pkgutil.iter_modules(cli.__path__)]
    assert sorted(cli._COMMANDS) == [name for name in modules if not name.startswith("_")]


def test_help_and_version_import_nothing_heavy():
    code = (
        "import contextlib, sys; from pycredal.cli import main\n"
        "for flag in ('--help', '--version'):\n"
        "    with contextlib.suppress(SystemExit): main([flag])\n"
        "sys.exit(' '.join({'numpy', 'scipy', 'pandas', 'sklearn'} & set(sys.modules)) or 0)"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert all(name in run.stdout for name in cli._COMMANDS)


PRINTS = """
import resource, sys
from pycredal.cli import main, show
show.run = lambda args: sys.stdout.write("\\u6771\\u4eac\\n" * int(args.source))
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
sys.exit(main())
"""


@pytest.mark.skipif(os.name != "posix", reason="needs resource limits")
@pytest.mark.parametrize(
    ("n_lines", "unbuffered", "status"), [(3, "", 0), (3000, "1", 2), (600, "", 2)]
)
def test_redirected_output_is_utf8_and_whole_or_an_error(tmp_path, n_lines, unbuffered, status):
    settings = os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONIOENCODING": "cp1252"}
    with (tmp_path / "out").open("wb") as out:
        command = [sys.executable, "-c", PRINTS, "show", str(n_lines)]
        run = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, env=settings, text=True)
    assert (run.returncode, len(run.stderr.splitlines())) == (status, status // 2)
    assert (tmp_path / "out").read_bytes() == ("東京\n" * n_lines).encode()[:4096]
