"""Results with chosen means, for testing what is made of them without fitting anything."""

import itertools
import string

import numpy as np

from pycredal.experiment import Results
from pycredal.experiment._results import Setup
from pycredal.experiment._store import Cell

AWKWARD_NAMES = [
    "<script>x()</script>",
    "R&D_50% #1",
    "=1+1",
    "_$x^$ ~{\\bad",
    '[*] "a"--`b`|',
    "Górecki α ß 中",
]


def made_up(means, learners=None, datasets=None, noise=(0.0,), failed=()):
    """Accuracy has `means` (data sets by learners) less the noise, and log_loss is 1 minus that.

    `failed` lists (data set, learner, fold).
    """
    means = np.asarray(means)
    datasets = datasets or [f"set{i}" for i in range(means.shape[0])]
    learners = learners or list(string.ascii_lowercase[: means.shape[1]])
    cells, scores = [], {}
    places = itertools.product(enumerate(datasets), noise, range(3), enumerate(learners))
    for (i, dataset), level, fold, (j, learner) in places:
        accuracy = means[i, j] - level + 0.01 * (fold - 1)
        for metric, value in [("accuracy", accuracy), ("log_loss", 1 - accuracy)]:
            key = str(len(cells))
            cells.append(Cell(dataset, learner, float(level), 0, fold, metric, key))
            scores[key] = "ValueError: <no>" if (dataset, learner, fold) in failed else value
    setup = Setup(
        learners={name: f"Learner({name!r})" for name in learners},
        datasets={name: {"rows": 1500, "features": 4, "classes": 3} for name in datasets},
        digests=dict.fromkeys(datasets, "0" * 64),
        higher_is_better={"accuracy": True, "log_loss": False},
        noise=[float(level) for level in noise],
        scheme="independent",
        cv=3,
        repeats=1,
        ties="neutral",
        seed=0,
        versions={"pycredal": "0"},
    )
    return Results._of(setup, cells, scores)
