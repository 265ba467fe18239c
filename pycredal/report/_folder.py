"""The files of a finished experiment."""

import os
from pathlib import Path

from pycredal._atomic import write_atomically
from pycredal.experiment import Results, _latex
from pycredal.report._csv import save_csv
from pycredal.report._html import to_html


def write_report(
    results: Results, folder: str | os.PathLike[str], *, command: str | None = None
) -> None:
    """Write ``scores.csv``, ``tables.tex`` and the self-contained ``report.html`` into `folder`.

    Without matplotlib, the page has no figures.

    Parameters
    ----------
    results : Results
    folder : path
        Made if it is missing.
    command : str, optional
        The command that repeats the experiment, to be shown on the page.

    Examples
    --------
    >>> import os, tempfile
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from pycredal.experiment import compare
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report(compare({"bayes": GaussianNB()}, ["iris"]), folder)
    ...     sorted(os.listdir(folder))
    ['report.html', 'scores.csv', 'tables.tex']
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    save_csv(results.scores, folder / "scores.csv")
    write_atomically(folder / "tables.tex", _latex.document(results.to_latex()).encode())
    page = to_html(results, command)
    write_atomically(folder / "report.html", page.encode(errors="backslashreplace"))
