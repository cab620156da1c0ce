"""An open store, and the traces in it. Each feature keeps its own tables beside them."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from misstep.core.errors import StoreError
from misstep.core.jsontext import storable
from misstep.core.label import Label, Skip
from misstep.core.masking.gate import Secrets, masked
from misstep.core.problem import Problem
from misstep.core.trace import Trace
from misstep.store.bodies import BODIES, STORED, Stored
from misstep.store.database import LISTED, as_array, transaction
from misstep.store.locks import claimed
from misstep.store.records import Packer

T = TypeVar("T")
Noted = TypeVar("Noted", Label, Skip)

FORGOTTEN = "a run was forgotten while it was being read. Try again."
IS_NEEDED = "(key IN (SELECT trace FROM labels) OR key IN (SELECT trace FROM cases))"
"""Of a row of `traces`: a label or a case rests on it, so it is never removed."""
_PROBLEMS_KEPT = 100


class TraceStore:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database, self.packer = database, Packer()

    def size(self) -> int:
        return int(self.database.execute("SELECT count(*) FROM traces").fetchone()[0])

    def writing(self) -> AbstractContextManager[None]:
        """One transaction, for the methods that say that they need one."""
        return transaction(self.database)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Every query within sees the store as it was at the first, whatever other processes write."""
        self.database.execute("SAVEPOINT reading")
        try:
            yield
        finally:
            self.database.execute("RELEASE reading")

    def key_of(self, trace_id: str) -> int | None:
        row = self.database.execute("SELECT key FROM traces WHERE id = ?", (storable(trace_id),)).fetchone()
        return row and int(row[0])

    def note_problems(self, files: Iterable[str], problems: Sequence[Problem]) -> None:
        """Replace what is known to be wrong with these files."""
        with transaction(self.database):
            read = as_array([*files, *{problem.file for problem in problems}])
            self.database.execute(f"DELETE FROM problems WHERE file IN {LISTED}", (read,))
            self.database.executemany("INSERT INTO problems VALUES (?, ?, ?)", map(msgspec.structs.astuple, problems))

    def add_problem(self, problem: Problem) -> None:
        """In a source that has no end, so only the latest are kept."""
        older = "SELECT rowid FROM problems WHERE file = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?"
        with transaction(self.database):
            self.database.execute("INSERT INTO problems VALUES (?, ?, ?)", msgspec.structs.astuple(problem))
            self.database.execute(f"DELETE FROM problems WHERE rowid IN ({older})", (problem.file, _PROBLEMS_KEPT))

    def problems(self) -> list[Problem]:
        return [Problem(*row) for row in self.database.execute("SELECT * FROM problems ORDER BY file, line")]

    def trace_as_json(self, key: int) -> bytes:
        """Perhaps without its system prompt and tools. Empty if another process has forgotten it."""
        row = self.database.execute("SELECT body FROM bodies WHERE trace = ?", (key,)).fetchone()
        return self.packer.inflate(row[0]) if row else b""

    def lengths(self, ids: Sequence[str] | None = None) -> dict[str, int]:
        """Each trace's id, or each of these that is held, with its number of steps."""
        if ids is None:
            return dict(self.database.execute("SELECT id, steps FROM traces"))
        query = f"SELECT id, steps FROM traces WHERE id IN {LISTED}"
        return dict(self.database.execute(query, (as_array(ids),)))

    def key_by_start(self, trace_id: str) -> int:
        """By its id, or by a start of it that no other shares."""
        trace_id = storable(trace_id)
        rows = self.database.execute("SELECT key FROM traces WHERE id = ?", (trace_id,)).fetchall()
        if not rows and trace_id:
            query = "SELECT key FROM traces WHERE substr(id, 1, length(:id)) = :id LIMIT 2"
            rows = self.database.execute(query, {"id": trace_id}).fetchall()
        if not rows:
            raise StoreError(f"no trace has the id {trace_id}. `misstep traces` lists them.")
        if len(rows) > 1:
            raise StoreError(f"several ids start with {trace_id}. Give more of it.")
        return int(rows[0][0])

    def trace(self, key: int) -> Trace:
        if not (row := self.database.execute(f"SELECT {STORED} FROM {BODIES} WHERE key = ?", (key,)).fetchone()):
            raise StoreError(FORGOTTEN)
        return Stored(*row).trace(self.packer)

    def shown(self, key: int) -> Trace:
        """Its id stays, so that it can be asked for again."""
        trace = self.trace(key)
        return replace(secrets.hide(trace), id=trace.id) if (secrets := Secrets.of(trace)) else trace

    def with_notes_masked(self, said: Iterable[Noted]) -> list[Noted]:
        """A reviewer's note may repeat a secret of the run."""
        query = "SELECT key FROM traces WHERE id = ?"
        return [
            replace(each, note=self.masked_for(self.database.execute(query, (each.trace,)).fetchone()[0], each.note))
            if each.note
            else each
            for each in said
        ]

    def masked_for(self, key: int, said: T) -> T:
        """Something said of a run, without that run's secrets."""
        return masked(Secrets.of(self.trace(key)).hide(said)) if said else said

    def wait_for_writers(self, seconds: float) -> None:
        self.database.execute(f"PRAGMA busy_timeout = {round(seconds * 1000)}")

    def work_in_bulk(self) -> None:
        """For work that can be done again. A power cut may undo the last of it, and damages nothing."""
        self.database.execute("PRAGMA synchronous = NORMAL")
        self.database.execute("PRAGMA cache_size = -24000")
        self.database.execute("PRAGMA wal_autocheckpoint = 4000")

    def claimed(self, work: str) -> AbstractContextManager[bool]:
        return claimed(self.database, work)

    def remove(self, keys: Sequence[int]) -> int:
        """Within a transaction. Gives how many went."""
        change = f"DELETE FROM traces WHERE key IN {LISTED} AND NOT {IS_NEEDED}"
        return self.database.execute(change, (as_array(keys),)).rowcount


class Tables:
    """Some of a feature's tables."""

    def __init__(self, store: TraceStore) -> None:
        self._store, self._database, self._packer = store, store.database, store.packer
