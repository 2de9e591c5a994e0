"""A campaign's entries in one SQLite file. Each change is on disk whole, or not at all."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from dataset_builder.campaign.entry import Entry, State, label_from, structure_from, to_json
from dataset_builder.sampling.structure import Structure
from pyccreact.errors import FileFormatError, InputError

FORMAT_VERSION = 1
FILE_NAME = "store.sqlite"
_PAGE = 500  # rows in a read; between reads the driver is free to write

# The bulky texts have a table of their own, so that counting never reads them. `finished` numbers
# the outcomes in their order of arrival. A rollback journal works on network file systems.
_SCHEMA = f"""
BEGIN;
CREATE TABLE entries (
    id INTEGER PRIMARY KEY, key TEXT, level TEXT, stage TEXT, round INTEGER, sampler TEXT,
    formula TEXT, state TEXT, cause TEXT, estimate REAL, seconds REAL, finished INTEGER UNIQUE,
    UNIQUE (key, level)
);
CREATE INDEX by_formula ON entries (level, formula);
CREATE TABLE texts (id INTEGER PRIMARY KEY, structure TEXT, label TEXT, failure TEXT);
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class StorageError(InputError):
    """The campaign's folder cannot be read or written. What it held before is intact."""


@dataclass(frozen=True)
class Tally:
    """The entries that share these first seven fields, and their CPU seconds."""

    stage: str
    round: int
    level: str
    sampler: str
    formula: str
    state: State
    cause: str | None
    count: int
    estimate: float
    seconds: float


class Store:
    """The store in a campaign's folder. Any number may read it while one driver writes."""

    def __init__(self, folder: str | os.PathLike[str], *, create: bool = False) -> None:
        self.folder = Path(folder)
        self._path = self.folder / FILE_NAME
        if not (create or self._path.is_file()):
            raise InputError(f"{folder} holds no campaign: it has no {FILE_NAME}")
        with self._errors():
            if create:
                self.folder.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._path, timeout=120)
        try:
            self._check_format(create)
        except InputError:
            self._database.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._database.close()

    def entries(self, *, level: str | None = None) -> Iterator[Entry]:
        """The finished entries, rejected and failed ones too, in the order that they finished."""
        return (entry for _, entry in self.finished_since(0, level=level))

    def finished_since(
        self, after: int, *, level: str | None = None
    ) -> Iterator[tuple[int, Entry]]:
        """The entries that finished after the first `after`, each with its place in that order."""
        return self._paged("finished", after, "level = coalesce(?, level)", level)

    def pending(self) -> list[Entry]:
        """The entries that were chosen and have no outcome yet, in the order that they came."""
        return [entry for _, entry in self._paged("entries.id", 0, "finished IS NULL")]

    def structures(self, level: str, formula: str) -> list[Structure]:
        """All of one formula that were chosen at a level, whatever their state."""
        query = "SELECT structure FROM entries JOIN texts USING (id) WHERE level=? AND formula=?"
        return [structure_from(json.loads(text)) for (text,) in self._rows(query, level, formula)]

    def origins(self, level: str, sampler: str) -> set[str]:
        """The seeds of all that a sampler has added at a level."""
        query = (
            "SELECT DISTINCT json_extract(structure, '$.origin') FROM entries JOIN texts "
            "USING (id) WHERE level = ? AND sampler = ?"
        )
        return {origin for (origin,) in self._rows(query, level, sampler)}

    def tallies(self) -> list[Tally]:
        groups = "stage, round, level, sampler, formula, state, cause"
        sums = "count(*), sum(estimate), sum(seconds)"
        rows = self._rows(f"SELECT {groups}, {sums} FROM entries GROUP BY {groups}")
        return [Tally(*row) for row in rows]

    def n_finished(self) -> int:
        return int(self._rows("SELECT coalesce(max(finished), 0) FROM entries")[0][0])

    def add(self, entries: Iterable[Entry]) -> list[Entry]:
        """Add entries, and outcomes to pending ones, all or none; return those that were new.

        No label is ever replaced.
        """
        new = []
        with self._errors(), self._database:
            finished = self.n_finished()
            for entry in entries:
                if self._put(entry, finished + 1):
                    finished += entry.state != "pending"
                    new.append(entry)
        return new

    def forget_failures(self) -> None:
        """Make the failed entries pending again."""
        failed = "SELECT id FROM entries WHERE state = 'failed'"
        with self._errors(), self._database as database:
            database.execute(f"UPDATE texts SET failure = NULL WHERE id IN ({failed})")
            database.execute(
                "UPDATE entries SET state = 'pending', cause = NULL, seconds = 0, finished = NULL "
                "WHERE state = 'failed'"
            )

    def note(self, name: str) -> Any:
        """A value that `set_note` kept, or None."""
        rows = self._rows("SELECT value FROM notes WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    def set_note(self, name: str, value: Any) -> None:
        with self._errors(), self._database as database:
            database.execute("REPLACE INTO notes VALUES (?, ?)", (name, json.dumps(value)))

    def _put(self, entry: Entry, place: int) -> bool:
        structure, done = entry.structure, entry.state != "pending"
        query = "SELECT id, state FROM entries WHERE key = ? AND level = ?"
        [(row, state)] = self._rows(query, structure.key, entry.level) or [(None, "pending")]
        if state in ("accepted", "rejected") or (row and not done):
            return False
        if state == "failed" and entry.label is None:
            return False
        values = (
            row, structure.key, entry.level, entry.stage, entry.round, structure.sampler,
            structure.formula, entry.state, entry.reason and entry.reason.partition(":")[0],
            entry.estimate, entry.seconds, place if done else None,
        )  # fmt: skip
        cursor = self._database.execute(f"REPLACE INTO entries VALUES (?{', ?' * 11})", values)
        texts = to_json(structure), entry.label and to_json(entry.label), entry.failure
        cursor.execute("REPLACE INTO texts VALUES (?, ?, ?, ?)", (cursor.lastrowid, *texts))
        return True

    def _paged(
        self, order: str, after: int, condition: str, *values: object
    ) -> Iterator[tuple[int, Entry]]:
        query = (
            f"SELECT {order}, level, stage, round, estimate, seconds, structure, label, failure "
            f"FROM entries JOIN texts USING (id) WHERE {order} > ? AND {condition} "
            f"ORDER BY {order} LIMIT {_PAGE}"
        )
        while rows := self._rows(query, after, *values):
            for place, level, stage, index, estimate, seconds, structure, label, failure in rows:
                yield place, Entry(
                    structure=structure_from(json.loads(structure)),
                    label=label and label_from(json.loads(label)),
                    level=level, stage=stage, round=index, estimate=estimate, seconds=seconds,
                    failure=failure,
                )  # fmt: skip
            after = rows[-1][0]

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._errors():
            return self._database.execute(query, values).fetchall()

    def _check_format(self, create: bool) -> None:
        [(version,)] = self._rows("PRAGMA user_version")
        if version == 0 and create:
            with self._errors():
                self._database.executescript(_SCHEMA)
        elif version == 0:
            raise InputError(f"the campaign in {self.folder} has not started yet")
        elif version != FORMAT_VERSION:
            raise FileFormatError(
                f"{self._path} has format version {version}, but this release reads "
                f"{FORMAT_VERSION}; upgrade pyccreact"
            )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise StorageError(f"cannot use {self._path}: {error}") from error
