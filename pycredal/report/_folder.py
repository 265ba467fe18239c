"""The files of a finished experiment."""

import os
import uuid
from pathlib import Path

from pycredal.experiment import Results, _latex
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
    names = {key: results.scores[key].map(_inert) for key in ("dataset", "learner", "metric")}
    _replace(folder / "scores.csv", results.scores.assign(**names).to_csv(index=False))
    _replace(folder / "tables.tex", _latex.document(results.to_latex()))
    _replace(folder / "report.html", to_html(results, command))


def _inert(name: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def _replace(path: Path, text: str) -> None:
    """Write a file whole or not at all, also when another run writes it too."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        draft.write_bytes(text.encode(errors="backslashreplace"))
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
