import html
import re
import shlex
import sys

import pytest

from pycredal import C45Classifier, CalibratedLabelRanking, CredalC45Classifier
from pycredal.cli import main
from pycredal.experiment import Results, compare
from pycredal.report._text import to_text


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(["compare", *shlex.split(line)]), *capsys.readouterr())


@pytest.fixture
def no_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)


def test_the_default_is_the_papers_experiment_on_one_screen(run):
    status, out, err = run("--folds 2 --jobs 2")
    learners = {
        "c45": CalibratedLabelRanking(C45Classifier()),
        "credal-c45": CalibratedLabelRanking(CredalC45Classifier()),
    }
    results = compare(learners, ["digit-segments"], noise=[0, 0.05, 0.1], cv=2)
    assert (status, out) == (0, to_text(results) + "\n")
    assert len(re.findall(r"\d\.\d{4}", out)) == 48
    assert len(out.splitlines()) <= 24
    assert max(map(len, out.splitlines())) <= 80
    assert "Too few data sets" in out
    assert err.startswith("12 fits in ")


def test_a_long_name_keeps_the_eight_metrics_on_one_line(run):
    name = "br/credal-c45:s=2,max_depth=2"
    out = run(f"--learners {name} --noise 0 10% --folds 2 --jobs 1")[1]
    assert re.search(rf"\n{name}\n  no noise( +\d\.\d{{4}}){{8}}\n  10% noise ", out)


def test_default_learners_suit_the_features(run, tmp_path):
    assert "copula-gaussian" in run("iris --noise 0 --folds 2")[1]
    (tmp_path / "words.csv").write_text("sky,play\n" + "sun,yes\nrain,no\n" * 10)
    status, out, _ = run("words.csv --noise 0")
    assert status == 0
    assert "copula" not in out


@pytest.mark.filterwarnings("always")
@pytest.mark.usefixtures("no_matplotlib")
def test_out_works_without_matplotlib_and_says_how_to_repeat_the_run(run, tmp_path):
    status, out, err = run("iris --learners 'c45: prune=false' --noise 0.7% --seed 3 --out results")
    assert status == 0
    assert err.startswith("pycredal: warning: matplotlib is missing")
    names = {path.name for path in (tmp_path / "results").iterdir()}
    assert names == {"store.sqlite", "scores.csv", "tables.tex", "report.html"}
    assert Results.load("results")._setup.noise == [0.007]

    page = (tmp_path / "results" / "report.html").read_text(encoding="utf-8")
    assert "<img" not in page
    command = html.unescape(re.search("<code>pycredal compare (.*)</code>", page)[1])
    _, again, err = run(f"{command} --out results")
    assert again == out
    assert "5 from the store" in err


@pytest.mark.filterwarnings("always")
def test_a_learner_that_fails_on_one_dataset_is_reported(run, tmp_path):
    (tmp_path / "words.csv").write_text("sky,play\n" + "sun,yes\nrain,no\n" * 10)
    status, out, err = run("iris words.csv --learners c45 naive-normal --noise 0")
    assert status == 0
    assert "naive-normal failed on words" in out
    assert "warning: naive-normal failed on words" in err


def test_files_of_one_name_go_by_their_paths(run, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "d.csv").write_text("x,y\n" + "1,yes\n2,no\n" * 10)
    out = run("a/d.csv b/d.csv --learners c45 --noise 0")[1]
    assert re.findall(r"^(\S+): 20 rows", out, re.MULTILINE) == ["a/d.csv", "b/d.csv"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--noise 10", "write 10% or 0.1"),
        ("--noise 1", "write 1% or 0.01"),
        ("--noise 120%", "from 0 to 100%"),
        ("--noise 0,5%", "spaces between"),
        ("--folds 1", "--folds must be at least 2"),
        ("iris --folds 500", "Cannot split iris"),
        ("--jobs 0", "--jobs"),
        ("missing.csv", "missing.csv"),
        ("iris digit-segments", "separately"),
        ("iris --learners c46", "try c45"),
        ("iris --learners credal-c45:s=-1", "s must be"),
        ("iris --learners c45 credal-c45:s=-1", "s must be"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*failed on")
def test_a_mistake_is_one_line(run, line, message):
    status, _, err = run(line)
    assert status == 2
    [said] = err.splitlines()
    assert message in said
