"""From a file of any format to a data set."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pycredal.datasets._arff import ArffTable, looks_like_arff, read_arff
from pycredal.datasets._csv import read_csv
from pycredal.datasets._dataset import Dataset
from pycredal.datasets._frame import read_parquet
from pycredal.datasets._mulan import xml_beside
from pycredal.datasets._source import Format, file_error, option, quoted, read_text
from pycredal.datasets._table import Table
from pycredal.datasets._targets import Labels, Targets, choose_targets
from pycredal.datasets._xlsx import read_xlsx

_UNREAD = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".xml", ".zip", ".bz2", ".xz")


def read(
    path: str | os.PathLike[str],
    *,
    target: str | None = None,
    labels: Labels | None = None,
    encoding: str | None = None,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    keep: Sequence[str] = (),
    missing: Sequence[str] | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    sheet: str | None = None,
) -> Dataset:
    """Read a CSV, TSV, ARFF, KEEL, xlsx or Parquet file. Text formats may be gzipped.

    Unless the caller or the file says otherwise, the last column is the class. An ARFF file says
    so through Mulan's XML file beside it, MEKA's ``-C`` or KEEL's ``@outputs``.

    Parameters
    ----------
    path : str or path
        The file.
    target : str, optional
        The class column.
    labels : str, path or list of str, optional
        The label columns: ``"first:N"``, ``"last:N"``, their names, Mulan's XML file, or
        ``"tags:COLUMN"`` for one column of lists such as ``billing;urgent``.
    encoding : str, optional
        Needed only if the text is not UTF-8, UTF-16 or Windows-1252.
    ignore : list of str, optional
        Columns to leave out.
    categorical : list of str, optional
        Columns to read as categories of text, even if they hold numbers.
    keep : list of str, optional
        Columns to carry along as text in ``Dataset.kept``, and not to use as features.
    missing : list of str, optional
        The texts that mean a missing value. In CSV and xlsx they replace ``?``, ``NA``, ``N/A``,
        ``n/a``, ``#N/A``, ``NaN``, ``nan``, ``NULL``, ``null`` and ``<NA>``. An empty cell, and a
        bare ``?`` in ARFF, are always missing.
    separator : str, optional
        The character between fields, if it is not to be detected.
    decimal : {".", ","}, optional
        The decimal mark, for a file whose numbers leave it open.
    header : int, optional
        The line of the column names, counted from 1, or 0 if there are none.
    sheet : str, optional
        The sheet of a workbook; by default the first that holds a table.

    Returns
    -------
    Dataset
        Rows whose target is missing are kept.

    Raises
    ------
    ValueError
        If the file is faulty or ambiguous. The message gives the file, the line and the cause.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "tickets.csv")
    ...     _ = path.write_text("hours;tags\\n1,5;billing|urgent\\n0,25;billing\\n")
    ...     data = read(path, labels="tags:tags")
    >>> data.X.join(data.y)
       hours  billing  urgent
    0   1.50        1       1
    1   0.25        1       0
    """
    form = Format(encoding, separator, decimal, header, sheet, missing)
    table = open_table(Path(path).expanduser(), form)
    return dataset_of(
        table, target=target, labels=labels, ignore=ignore, categorical=categorical, keep=keep
    )


def open_table(path: Path, form: Format) -> Table:
    """Read a file with the reader for its format."""
    suffix = path.suffix.lower()
    if suffix in _UNREAD and path.exists():
        raise file_error(path, f"{suffix} files are not read; use CSV, xlsx, ARFF or Parquet")
    try:
        if suffix in (".xlsx", ".xlsm"):
            return read_xlsx(path, form)
        if suffix in (".parquet", ".pq"):
            return read_parquet(path, form)
        text, encoding = read_text(path, form.encoding)
        arff = path.name.lower().endswith((".arff", ".arff.gz")) or looks_like_arff(text)
        table = (read_arff if arff else read_csv)(path, text, form)
        table.notes.append(f"the text was decoded as {encoding}")
        return table
    except MemoryError:
        raise file_error(path, "it does not fit in the memory at hand") from None


def dataset_of(
    table: Table,
    *,
    target: str | None = None,
    labels: Labels | None = None,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    keep: Sequence[str] = (),
) -> Dataset:
    """The data set that a table holds; the options are those of `read`."""
    aside = [*_columns(table, ignore, "to ignore"), *_columns(table, keep, "to keep")]
    forced = set(_columns(table, categorical, "to read as categorical"))
    features, targets = assign_roles(table, target, labels, aside)
    y = targets.values(table, forced)
    return Dataset(
        table.features({name: "categorical" if name in forced else None for name in features}),
        y,
        stem(table.path),
        feature_names=features,
        sample_weight=table.weights,
        lines=table.lines,
        kept=kept_columns(table, keep),
    )


def assign_roles(
    table: Table, target: str | None, labels: Labels | None, aside: Sequence[str]
) -> tuple[list[str], Targets]:
    """The features and the targets among the columns that are not set `aside`."""
    if target is not None and labels is not None:
        raise ValueError("give either target (one class column) or labels, not both")
    if len(table.names) == 1:
        raise table.error(
            f"it has only one column, {quoted(table.names[0])}; if it should have more, give the "
            f"character between them with {option('separator')}"
        )
    if target is None and labels is None and isinstance(table, ArffTable):
        labels = xml_beside(table.path, stem(table.path))
    targets = choose_targets(table, set(aside), target, labels)
    inputs = set(table.inputs).difference(aside, targets.columns)
    if not inputs:
        raise table.error("no column is left to be a feature")
    return [name for name in table.names if name in inputs], targets


def kept_columns(table: Table, keep: Sequence[str]) -> pd.DataFrame | None:
    names = _columns(table, keep, "to keep")
    return pd.DataFrame({name: table.text(name) for name in names}) if names else None


def stem(path: Path) -> str:
    """A file's name without its format's suffix and ``.gz``."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def _columns(table: Table, names: Sequence[str], purpose: str) -> list[str]:
    names = [names] if isinstance(names, str) else names
    return [table.find(str(name), purpose) for name in names]
