"""The store as a whole: its parts, and finding runs in it."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import msgspec

from misstep.core.errors import StoreError
from misstep.core.finding import Assessment
from misstep.core.jsontext import storable
from misstep.core.mode import Problem, Recurring, SourceCount
from misstep.core.scope import Scope
from misstep.core.settings import Settings
from misstep.core.trace import Trace
from misstep.store.alerts import AlertStore
from misstep.store.analysis import AnalysisStore
from misstep.store.cases import CaseStore
from misstep.store.census import CensusStore
from misstep.store.database import transaction
from misstep.store.fits import FitStore
from misstep.store.groups import GroupStore
from misstep.store.inbox import Inbox
from misstep.store.jobs import JobStore
from misstep.store.journal import Journal
from misstep.store.judgements import JudgementStore
from misstep.store.people import PeopleTables
from misstep.store.pulls import PullStore
from misstep.store.readings import ReadingStore
from misstep.store.recordings import RecordingStore
from misstep.store.records import Packer
from misstep.store.review import ReviewStore
from misstep.store.rules import RuleStore
from misstep.store.samples import SampleStore
from misstep.store.scoping import CAUSES, Scoping, as_array
from misstep.store.summaries import SummaryStore
from misstep.store.upkeep import Upkeep
from misstep.store.writing import Writer

_PROBLEMS_KEPT = 100


class _MetadataAlone(msgspec.Struct):
    metadata: dict[str, Any] = {}


class TraceStore:
    def __init__(self, database: sqlite3.Connection, settings: Settings | None = None) -> None:
        self._database = database
        self._packer = Packer()
        self.people = PeopleTables(database)
        scoping = Scoping(database, self.people, (settings or Settings()).scan.min_runs)
        self.groups = GroupStore(database)
        self._in_scope, self.resolve = scoping.rows, scoping.resolve
        self.summaries = SummaryStore(database, scoping)
        self.analysis = AnalysisStore(database, self.people, self.summaries, self.groups)
        self.trace = self.analysis.trace
        self.rules = RuleStore(database)
        self.judgements = JudgementStore(database, self.analysis)
        self.review = ReviewStore(database, self.people, self.analysis)
        self.samples = SampleStore(database)
        self.cases = CaseStore(database)
        self.jobs = JobStore(database)
        self.inbox = Inbox(database)
        self.alerts = AlertStore(database)
        self.upkeep = Upkeep(database, scoping)
        self.pulls = PullStore(database)
        self.recordings = RecordingStore(database)
        self.writer = Writer(database, self.analysis)
        self.readings = ReadingStore(database)
        self.fits = FitStore(database, self.people, self.groups)
        self.census = CensusStore(scoping)

    def journal(self, job: int) -> Journal:
        return Journal(self._database, job)

    def size(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM traces").fetchone()[0])

    def writing(self) -> AbstractContextManager[None]:
        """One transaction, for the methods that say that they need one."""
        return transaction(self._database)

    def key_of(self, trace_id: str) -> int | None:
        row = self._database.execute("SELECT key FROM traces WHERE id = ?", (storable(trace_id),)).fetchone()
        return row and int(row[0])

    def note_problems(self, files: Iterable[str], problems: Sequence[Problem]) -> None:
        """Replace what is known to be wrong with these files."""
        with transaction(self._database):
            read = as_array([*files, *{problem.file for problem in problems}])
            self._database.execute("DELETE FROM problems WHERE file IN (SELECT value FROM json_each(?))", (read,))
            self._database.executemany("INSERT INTO problems VALUES (?, ?, ?)", map(msgspec.structs.astuple, problems))

    def add_problem(self, problem: Problem) -> None:
        """In a source that has no end, so only the latest are kept."""
        older = "SELECT rowid FROM problems WHERE file = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?"
        with transaction(self._database):
            self._database.execute("INSERT INTO problems VALUES (?, ?, ?)", msgspec.structs.astuple(problem))
            self._database.execute(f"DELETE FROM problems WHERE rowid IN ({older})", (problem.file, _PROBLEMS_KEPT))

    def problems(self) -> list[Problem]:
        return [Problem(*row) for row in self._database.execute("SELECT * FROM problems ORDER BY file, line")]

    def assessments(self, scope: Scope) -> list[Assessment]:
        rows = self._in_scope("SELECT body FROM assessments JOIN traces ON trace = key WHERE {}", scope)
        return [self._packer.unpack(body, Assessment) for (body,) in rows]

    def scope_of(self, keys: Sequence[int]) -> Scope:
        """Exactly these distinct runs, until it is next called."""
        if len(keys) == self.size():
            return Scope()
        self.resolve("", keys)
        return Scope(where="")

    def keys(self, scope: Scope) -> list[int]:
        return [key for (key,) in self._in_scope("SELECT key FROM traces WHERE {} ORDER BY id", scope)]

    def trace_as_json(self, key: int) -> bytes:
        """Perhaps without its system prompt and tools. Empty if another process has forgotten it."""
        row = self._database.execute("SELECT body FROM bodies WHERE trace = ?", (key,)).fetchone()
        return self._packer.inflate(row[0]) if row else b""

    def metadata(self, scope: Scope) -> Iterator[tuple[int, dict[str, Any]]]:
        rows = self._in_scope("SELECT key, body FROM bodies JOIN traces ON trace = key WHERE {}", scope)
        return ((key, self._packer.unpack(body, _MetadataAlone).metadata) for key, body in rows)

    def sources(self, scope: Scope) -> list[SourceCount]:
        query = "SELECT file, format, count(*) FROM traces WHERE {} GROUP BY 1, 2 ORDER BY 3 DESC, 1"
        return [SourceCount(*row) for row in self._in_scope(query, scope)]

    def recurring_causes(self) -> Recurring:
        """The causes that count as modes, judged on all of an agent's runs so that no filter changes the answer."""
        rows = set(self._in_scope(f"SELECT slug, agent_id FROM {CAUSES} WHERE recurs", Scope()))
        labelled = self.people.slugs_used() & {slug for slug, _ in rows}
        return Recurring(rows, self.people.curation().slugs | labelled)

    def count(self, scope: Scope, *, not_checked_with: Collection[str] = ()) -> int:
        rows = self._in_scope(
            "SELECT checked_with, count(*) FROM assessments JOIN traces ON trace = key WHERE {} GROUP BY 1", scope
        )
        return sum(runs for checked_with, runs in rows if checked_with not in not_checked_with)

    def lengths(self, ids: Sequence[str] | None = None) -> dict[str, int]:
        """Each trace's id, or each of these that is held, with its number of steps."""
        if ids is None:
            return dict(self._database.execute("SELECT id, steps FROM traces"))
        query = "SELECT id, steps FROM traces WHERE id IN (SELECT value FROM json_each(?))"
        return dict(self._database.execute(query, (as_array(ids),)))

    def causes(self) -> list[str]:
        return [slug for (slug,) in self._database.execute("SELECT DISTINCT slug FROM members ORDER BY slug")]

    def find(self, trace_id: str) -> tuple[Trace, Assessment]:
        """With its secrets masked, to be shown or sent. `trace` gives it as it was read."""
        key = self.key_by_start(trace_id)
        return self.analysis.shown(key), self.analysis.assessment(key)

    def key_by_start(self, trace_id: str) -> int:
        """By its id, or by a start of it that no other shares."""
        trace_id = storable(trace_id)
        rows = self._database.execute("SELECT key FROM traces WHERE id = ?", (trace_id,)).fetchall()
        if not rows and trace_id:
            query = "SELECT key FROM traces WHERE substr(id, 1, length(:id)) = :id LIMIT 2"
            rows = self._database.execute(query, {"id": trace_id}).fetchall()
        if not rows:
            raise StoreError(f"no trace has the id {trace_id}. `misstep traces` lists them.")
        if len(rows) > 1:
            raise StoreError(f"several ids start with {trace_id}. Give more of it.")
        return int(rows[0][0])
