"""C4.5 (s = 0, with Weka's fixed gap between values) against Weka's J48."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pycredal
from validation.reference.environment import ensure
from validation.reference.outcome import Outcome, distance, worst
from validation.reference.plan import Plan

# J48's options, and the parameters that mean the same.
_SETTINGS: dict[str, dict[str, Any]] = {
    "": {},
    "-U": {"prune": False},
    "-S": {"subtree_raising": False},
    "-C 0.125 -M 5": {"confidence": 0.125, "min_samples_leaf": 5},
}


@dataclass(frozen=True)
class _Case:
    name: str
    options: str
    X: pd.DataFrame
    y: pd.Series
    # How often each row is in the training set. J48 gets the copies, and we get the weights.
    copies: Any


def check(plan: Plan) -> Iterator[Outcome]:
    named = [pycredal.datasets.load(name) for name in plan.tree_sets]
    rng = np.random.default_rng(0)
    whole = [_Case(d.name, "", d.X, d.y, np.ones(len(d.y), int)) for d in named]
    tables = [(d.name, d.X, d.y) for d in named]
    tables += [(f"table {i}", *_simulate(rng)) for i in range(10 if plan.quick else 60)]
    resampled = [
        _Case(f"{name} {options}", options, X, y, rng.poisson(1.0, len(y)))
        for name, X, y in tables
        for options in _SETTINGS
    ]
    for title, cases in (("whole sets", whole), ("resampled, 4 settings", resampled)):
        nodes, probabilities = [], []
        for case, theirs in zip(cases, _run_j48(cases), strict=True):
            tree = pycredal.CredalC45Classifier(s=0, min_gap=1e-5, **_SETTINGS[case.options])
            tree.fit(case.X, case.y, sample_weight=case.copies)
            nodes.append((case.name, abs(tree.n_nodes_ - theirs[0])))
            proba = tree.predict_proba(case.X)[:, np.isin(tree.classes_, _classes(case))]
            probabilities.append((case.name, distance(proba, theirs[1:]).max()))
        yield worst(f"J48, {title}: nodes", nodes, 0)
        yield worst(f"J48, {title}: probabilities", probabilities, 1e-12)


def _simulate(rng: np.random.Generator) -> tuple[pd.DataFrame, pd.Series]:
    """Numbers with ties, categories, missing values and noisy classes."""
    n_rows, n_classes = rng.integers(40, 500), rng.integers(2, 6)
    hidden = rng.normal(size=(n_rows, 6))
    y = (hidden @ rng.normal(size=(6, n_classes)) + rng.normal(size=(n_rows, n_classes))).argmax(1)
    X = pd.DataFrame({f"n{j}": hidden[:, j].round(j) for j in range(3)})
    for j in range(3, 6):
        X[f"c{j}"] = pd.cut(hidden[:, j], rng.integers(2, 9))
    return X.mask(rng.random(X.shape) < rng.choice([0, 0.03, 0.2])), pd.Series(y)


def _classes(case: _Case) -> Any:
    """Those that occur in training: J48 would count every declared class, and we do not."""
    return np.unique(case.y.to_numpy()[case.copies > 0])


def _run_j48(cases: list[_Case]) -> list[Any]:
    environment = ensure()
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(i)) for i in range(len(cases))]
        for case, folder in zip(cases, folders, strict=True):
            folder.mkdir()
            header, rows = _as_arff(case)
            (folder / "train.arff").write_text("\n".join([*header, *rows.repeat(case.copies)]))
            (folder / "test.arff").write_text("\n".join([*header, *rows]))
            (folder / "options.txt").write_text(case.options)
        environment.run(
            *("java", "--add-opens", "java.base/java.lang=ALL-UNNAMED"),
            *("--class-path", environment.weka_jar, Path(__file__).with_name("RunJ48.java")),
            *folders,
            WEKA_HOME=scratch,
        )
        return [np.loadtxt(folder / "j48.txt") for folder in folders]


def _as_arff(case: _Case) -> tuple[list[str], Any]:
    """The header's lines and the rows' lines. Codes stand for categories, so none needs quotes."""
    classes = pd.Categorical(case.y.to_numpy(), categories=np.unique(case.y.to_numpy()))
    target = pd.Series(classes.set_categories(_classes(case)))
    header, columns = ["@relation case"], []
    for j, column in enumerate([*(column for _, column in case.X.items()), target]):
        if isinstance(column.dtype, pd.CategoricalDtype):
            kind = "{" + ",".join(map(str, range(len(column.cat.categories)))) + "}"
            cells = column.cat.codes.tolist()
        else:
            kind, cells = "numeric", column.tolist()
        header.append(f"@attribute a{j} {kind}")
        columns.append(np.where(column.isna(), "?", list(map(repr, cells))))
    rows = np.array([",".join(row) for row in zip(*columns, strict=True)], dtype=object)
    return [*header, "@data"], rows
