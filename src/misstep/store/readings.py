"""The parts of an input that have been read, so that one which has not changed need not be read again."""

import sqlite3
from typing import NamedTuple

from msgspec import Struct, field

from misstep.core.mode import Problem
from misstep.core.notices import ScoreNotes, SessionNotes
from misstep.store.records import Packer


class Notes(Struct, omit_defaults=True):
    """What reading a part gave, beside its runs."""

    lines: int = 0
    records: int = 0
    problems: list[Problem] = []
    notices: list[str] = []
    copies: list[tuple[str, int]] = []
    """For each run with no id: what it is like, and which copy of that it was."""
    sessions: SessionNotes = field(default_factory=SessionNotes)
    scores: ScoreNotes = field(default_factory=ScoreNotes)
    beside: dict[str, tuple[int, ...] | None] = {}
    """The state of each file outside the input that a reader looked for, such as a run's score."""
    blocks: list[str] = []
    """For a large file as a whole: the stamp of each of its parts."""
    needs_company: bool = False
    """The file cannot be read by itself."""


class Reading(NamedTuple):
    keys: list[int]
    notes: Notes


class ReadingStore:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._packer = database, Packer()

    def find(self, place: str, stamp: str) -> Reading | None:
        """None unless every run that it gave is still held as it gave it."""
        query = "SELECT number, runs, body FROM readings WHERE place = ? AND stamp = ? AND runs IS NOT NULL"
        if not (row := self._database.execute(query, (place, stamp)).fetchone()):
            return None
        number, runs, body = row
        keys = [key for (key,) in self._database.execute("SELECT key FROM traces WHERE reading = ?", (number,))]
        return Reading(keys, self._packer.unpack(body, Notes)) if len(keys) == runs else None

    def begin(self, place: str, stamp: str) -> int:
        change = "INSERT OR REPLACE INTO readings VALUES (NULL, ?, ?, NULL, NULL)"
        return self._database.execute(change, (place, stamp)).lastrowid or 0

    def end(self, number: int, runs: int, notes: Notes) -> None:
        change = "UPDATE readings SET runs = ?, body = ? WHERE number = ?"
        self._database.execute(change, (runs, self._packer.pack(notes), number))

    def newest_key(self) -> int:
        return int(self._database.execute("SELECT coalesce(max(key), 0) FROM traces").fetchone()[0])

    def is_checked(self, trace_id: str, content: str, checked_with: str, newest_key: int) -> bool:
        query = (
            "SELECT 1 FROM traces JOIN assessments ON trace = key "
            "WHERE id = ? AND content = ? AND checked_with = ? AND key <= ?"
        )
        return bool(self._database.execute(query, (trace_id, content, checked_with, newest_key)).fetchall())
