"""The SQLite file in which an experiment keeps each result as soon as it has it."""

import json
import math
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"CRDL", "big")
_FILE_NAME = "store.sqlite"
_FILE_SUFFIXES = (".sqlite", ".sqlite3", ".db")
_LOCK_PATIENCE = 600.0  # seconds to wait for other runs, each of which writes for milliseconds

_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE results (key TEXT PRIMARY KEY, value REAL, error TEXT) WITHOUT ROWID",
    "CREATE TABLE setup (json TEXT NOT NULL)",
    """CREATE TABLE cells (dataset TEXT, learner TEXT, noise REAL, repeat INTEGER, fold INTEGER,
                           metric TEXT, key TEXT NOT NULL)""",
)

# A metric's value, or the message of the error that took its place.
Score = float | str


class Cell(NamedTuple):
    """One figure that an experiment asks for. `key` digests all that the figure depends on."""

    dataset: str
    learner: str
    noise: float
    repeat: int
    fold: int
    metric: str
    key: str


class Store:
    """Every result so far, by key, and the cells that the latest experiment asked for.

    Each write is one transaction, so a kill, a full disk or a second run cannot tear the file.
    Without a location, the store lives in memory.
    """

    def __init__(self, location: str | os.PathLike[str] | None, *, create: bool = True) -> None:
        self._path = ":memory:" if location is None else _find_file(Path(location), create)
        with self._explained():
            self._connection = sqlite3.connect(
                self._path, timeout=_LOCK_PATIENCE, isolation_level=None
            )
        try:
            with self._transaction(write=create) as database:
                self._check_format(database, create)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def begin(self, setup: dict[str, Any], cells: Iterable[Cell]) -> dict[str, Score]:
        """Make this experiment the latest one, and return the values that it can reuse."""
        with self._transaction(write=True) as database:
            database.execute("DELETE FROM setup")
            database.execute("DELETE FROM cells")
            database.execute("INSERT INTO setup VALUES (?)", [json.dumps(setup)])
            database.executemany("INSERT INTO cells VALUES (?, ?, ?, ?, ?, ?, ?)", cells)
            scores = _scores_of_cells(database)
        return {key: score for key, score in scores.items() if not isinstance(score, str)}

    def add(self, scores: dict[str, Score]) -> None:
        """Commit the results of one fit. A value, once stored, is never replaced."""
        with self._transaction(write=True) as database:
            database.executemany(
                """INSERT INTO results VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE
                   SET value = excluded.value, error = excluded.error WHERE error IS NOT NULL""",
                [(k, None, s) if isinstance(s, str) else (k, s, None) for k, s in scores.items()],
            )

    def latest(self) -> tuple[dict[str, Any], list[Cell], dict[str, Score]]:
        """Return the latest experiment's setup, its cells, and the scores that they have."""
        with self._transaction(write=False) as database:
            setup = database.execute("SELECT json FROM setup").fetchone()
            if setup is None:
                raise ValueError(f"The store {self._path} holds no experiment yet.")
            cells = [Cell(*row) for row in database.execute("SELECT * FROM cells ORDER BY rowid")]
            return json.loads(setup[0]), cells, _scores_of_cells(database)

    def _check_format(self, database: sqlite3.Connection, create: bool) -> None:
        if database.execute("SELECT 1 FROM sqlite_master").fetchone() is None:
            if not create:
                raise ValueError(f"The store {self._path} holds no experiment yet.")
            for statement in _SCHEMA:
                database.execute(statement)
        if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise ValueError(f"{self._path} is another program's database; choose another path.")
        version = database.execute("PRAGMA user_version").fetchone()[0]
        if version != FORMAT_VERSION:
            raise ValueError(
                f"The store {self._path} has format version {version}, and this pycredal reads "
                f"version {FORMAT_VERSION}; upgrade pycredal or choose another path."
            )

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[sqlite3.Connection]:
        # A writer locks at the start: SQLite does not wait for a lock asked for halfway.
        with self._explained(), self._connection as database:
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield database

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise OSError(
                f"Cannot use the store {self._path}: {error}. Check the disk's free space and the "
                "file's permissions, then run again; finished results are kept."
            ) from error
        except sqlite3.DatabaseError as error:
            raise ValueError(
                f"{self._path} is damaged or not a store ({error}); "
                "move it away or choose another path."
            ) from error


def _scores_of_cells(database: sqlite3.Connection) -> dict[str, Score]:
    rows = database.execute("SELECT key, value, error FROM cells JOIN results USING (key)")
    # SQLite keeps NaN as NULL.
    return {key: error or (math.nan if value is None else value) for key, value, error in rows}


def _find_file(location: Path, create: bool) -> Path:
    location = location.expanduser()
    is_file = location.is_file() or (location.suffix in _FILE_SUFFIXES and not location.is_dir())
    path = location if is_file else location / _FILE_NAME
    if create:
        path.parent.mkdir(parents=True, exist_ok=True)
    elif not path.is_file():
        raise FileNotFoundError(f"There is no store at {path}.")
    return path
