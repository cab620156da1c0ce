"""The parts of an input that have been read, so that one which has not changed need not be read again."""

from typing import NamedTuple

from msgspec import Struct, field

from misstep.core.problem import Problem
from misstep.formats import ScoreNotes, SessionNotes, Ties
from misstep.store import Tables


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
    company: str = ""
    """A stamp of all the files that its runs depend on. Set, as the rest are, if it cannot be read by itself."""
    companions: list[int] = []
    """The first few of those files, each by the number of its name."""
    has_lost_company: bool = False
    """One of them has at some time been removed or written afresh, so the store may know more of its runs."""
    ties: Ties = field(default_factory=Ties)
    how: str = ""
    size: int = 0
    ending: str = ""
    """A digest of its last bytes, by which to tell later whether it has only been added to."""


class Reading(NamedTuple):
    keys: list[int]
    notes: Notes


class Namesake(NamedTuple):
    key: int
    steps: int
    content: str
    is_labelled: bool


class ReadingStore(Tables):
    def find(self, place: str, stamp: str) -> Reading | None:
        """None unless every run that it gave is still held as it gave it."""
        reading, runs = self._reading("place = ? AND stamp = ?", place, stamp) or (None, 0)
        return reading if reading and len(reading.keys) == runs else None

    def latest(self, place: str) -> Reading | None:
        """Whatever has become of the part or its runs since."""
        return (self._reading("place = ?", place) or (None,))[0]

    def only_run(self, trace_id: str, format_name: str) -> Namesake | None:
        """The run of this format with this id, unless others came with the same id."""
        query = (
            "SELECT key, steps, content, EXISTS (SELECT 1 FROM labels WHERE trace = key) FROM traces "
            "WHERE id = :id AND format = :format "
            "AND NOT EXISTS (SELECT 1 FROM traces WHERE source_id = :id AND source_id != id)"
        )
        row = self._database.execute(query, {"id": trace_id, "format": format_name}).fetchone()
        return Namesake(*row) if row else None

    def assign(self, key: int, number: int | None) -> None:
        self._database.execute("UPDATE traces SET reading = ? WHERE key = ?", (number, key))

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

    def _reading(self, condition: str, *values: str) -> tuple[Reading, int] | None:
        """With the runs that are still held as it gave them, and how many it gave."""
        query = f"SELECT number, runs, body FROM readings WHERE {condition} AND runs IS NOT NULL"
        if not (row := self._database.execute(query, values).fetchone()):
            return None
        number, runs, body = row
        keys = [key for (key,) in self._database.execute("SELECT key FROM traces WHERE reading = ?", (number,))]
        return Reading(keys, self._packer.unpack(body, Notes)), runs
