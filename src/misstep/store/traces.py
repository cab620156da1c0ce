"""Put traces and their assessments in the store, and get them back."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from misstep.core.errors import StoreError
from misstep.core.finding import Assessment
from misstep.core.jsontext import storable
from misstep.core.mode import Problem, SourceCount
from misstep.core.scope import Scope
from misstep.core.sketch import Examined
from misstep.core.times import stamp
from misstep.core.trace import Source, Trace, conversation_digest
from misstep.store.alerts import AlertStore
from misstep.store.analysis import AnalysisStore
from misstep.store.cases import CaseStore
from misstep.store.database import transaction
from misstep.store.identity import content_digest, find_held, free_id, place_of
from misstep.store.inbox import Inbox
from misstep.store.jobs import JobStore
from misstep.store.journal import Journal
from misstep.store.judgements import JudgementStore
from misstep.store.people import PeopleTables
from misstep.store.pulls import PullStore
from misstep.store.recordings import RecordingStore
from misstep.store.records import Packer
from misstep.store.review import ReviewStore
from misstep.store.rules import RuleStore
from misstep.store.samples import SampleStore
from misstep.store.scoping import Scoping, as_array
from misstep.store.summaries import SummaryStore
from misstep.store.upkeep import Upkeep

Change = Literal["new", "updated", "regraded", "known"]

# A second export of a run may say less than the first, and what the first said still holds.
_KEPT_WHEN_OMITTED = "task agent model outcome goal expected scores tools started_at".split()
_PROBLEMS_KEPT = 100


class _MetadataAlone(msgspec.Struct):
    metadata: dict[str, Any] = {}


class TraceStore:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._packer = Packer()
        scoping = Scoping(database)
        self._in_scope, self.resolve = scoping.rows, scoping.resolve
        self.people = PeopleTables(database)
        self.summaries = SummaryStore(database, scoping)
        self.analysis = AnalysisStore(database, self.people, self.summaries)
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
        self.analysis.summarise_older_runs()

    def journal(self, job: int) -> Journal:
        return Journal(self._database, job)

    def add(
        self, traces: Sequence[Trace], examine: Callable[[Trace], Examined], checked_with: str, tag: str | None
    ) -> list[tuple[int, Change]]:
        """Store a batch whole or not at all, examining only what is new or was checked some other way."""
        results = []
        with transaction(self._database):
            for trace in traces:
                key, change, current = self._put(trace)
                checked = self._database.execute("SELECT checked_with FROM assessments WHERE trace = ?", (key,))
                if current or checked.fetchone() != (checked_with,):
                    self.analysis.put(key, examine(current or self.trace(key)), checked_with)
                self._enrol(key, tag)
                results.append((key, change))
        return results

    def add_live(
        self, trace: Trace, examine: Callable[[Trace], Examined], checked_with: str, tag: str | None, over: int | None
    ) -> int:
        """Within a transaction. `over` is the key of an earlier reading, which a late span may change anywhere."""
        key, _, current = self._put(trace) if over is None else self._update(over, trace, is_same=True)
        if current:
            self.analysis.put(key, examine(current), checked_with, is_live=True)
        self._enrol(key, tag)
        return key

    def size(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM traces").fetchone()[0])

    def writing(self) -> AbstractContextManager[None]:
        """One transaction, for the methods that say that they need one."""
        return transaction(self._database)

    def rewrite(self, key: int, trace: Trace, examined: Examined, checked_with: str) -> None:
        """Within a transaction. `trace` has the id of the one that it replaces."""
        self._database.execute("DELETE FROM splits WHERE trace = ?", (key,))
        self._write(trace, trace.source_id or trace.id)
        self.analysis.put(key, examined, checked_with)

    def key_of(self, trace_id: str) -> int | None:
        row = self._database.execute("SELECT key FROM traces WHERE id = ?", (storable(trace_id),)).fetchone()
        return row and int(row[0])

    def examine_the_rest(self, examine: Callable[[Trace], Examined], checked_with: str) -> None:
        """Traces that an older release stored have no examination."""
        for key in self.analysis.unexamined():
            examined = examine(self.trace(key))
            with transaction(self._database):
                self.analysis.put(key, examined, checked_with)

    def note_problems(self, files: Iterable[str], problems: Sequence[Problem]) -> None:
        """Replace what is known to be wrong with these files."""
        with transaction(self._database):
            read = {*files, *(problem.file for problem in problems)}
            self._database.executemany("DELETE FROM problems WHERE file = ?", ((file,) for file in read))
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
        """Exactly these runs, until it is next called."""
        self.resolve("", keys)
        return Scope(where="")

    def keys(self, scope: Scope) -> list[int]:
        return [key for (key,) in self._in_scope("SELECT key FROM traces WHERE {} ORDER BY id", scope)]

    def trace_as_json(self, key: int) -> bytes:
        (body,) = self._database.execute("SELECT body FROM bodies WHERE trace = ?", (key,)).fetchone()
        return self._packer.inflate(body)

    def metadata(self, scope: Scope) -> Iterator[tuple[int, dict[str, Any]]]:
        rows = self._in_scope("SELECT key, body FROM bodies JOIN traces ON trace = key WHERE {}", scope)
        return ((key, self._packer.unpack(body, _MetadataAlone).metadata) for key, body in rows)

    def sources(self, scope: Scope) -> list[SourceCount]:
        query = "SELECT file, format, count(*) FROM traces WHERE {} GROUP BY 1, 2 ORDER BY 3 DESC, 1"
        return [SourceCount(*row) for row in self._in_scope(query, scope)]

    def recurring_causes(self, min_runs: int) -> set[str]:
        """The causes that count as modes, judged on the whole store so that no filter changes the answer."""
        query = "SELECT slug FROM members GROUP BY slug HAVING count(*) >= ? OR max(critical)"
        return {slug for (slug,) in self._database.execute(query, (min_runs,))} | self.people.curation().slugs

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
        return self.trace(rows[0][0]), self.analysis.assessment(rows[0][0])

    def _put(self, trace: Trace) -> tuple[int, Change, Trace | None]:
        """The trace's key, and the trace as it is now stored if that has changed."""
        found = find_held(self._database, trace, self.trace)
        if found is None:
            own_id = free_id(self._database, trace)
            stored = trace if own_id == trace.id else replace(trace, id=own_id, source_id=trace.source_id or trace.id)
            return self._write(stored, trace.id), "new", stored
        held, relation = found
        if relation == "shorter" or held.content == content_digest(trace):
            return held.key, "known", None
        return self._update(held.key, trace, is_same=relation == "same")

    def _update(self, key: int, trace: Trace, *, is_same: bool) -> tuple[int, Change, Trace | None]:
        earlier = self.trace(key)
        stored = replace(trace, id=earlier.id, source_id=earlier.source_id)
        stored.recording = stored.recording or earlier.recording
        if is_same:
            omitted = (name for name in _KEPT_WHEN_OMITTED if not getattr(trace, name))
            stored = replace(stored, **{name: getattr(earlier, name) for name in omitted})
            if content_digest(earlier) == content_digest(stored):
                return key, "known", None
        self._database.execute("DELETE FROM splits WHERE trace = ?", (key,))
        regraded = is_same and earlier.outcome not in (None, stored.outcome)
        return self._write(stored, trace.id), "regraded" if regraded else "updated", stored

    def _enrol(self, key: int, tag: str | None) -> None:
        """A run that was kept only for its labels is part of the population again once it is read again."""
        self._database.execute("DELETE FROM spared WHERE trace = ?", (key,))
        if tag:
            self._database.execute("INSERT OR IGNORE INTO tags VALUES (?, ?)", (key, storable(tag)))

    def _write(self, trace: Trace, source_id: str) -> int:
        source = trace.source or Source("", 0)
        row = {
            "id": trace.id,
            "source_id": source_id,
            "place": place_of(trace),
            "conversation": conversation_digest(trace.messages),
            "content": content_digest(trace),
            "steps": len(trace.messages),
            "task": trace.task,
            "agent": trace.agent,
            "model": trace.model,
            "started_at": trace.started_at,
            "file": source.file,
            "format": source.format,
        }
        ((key,),) = self._database.execute(
            f"INSERT INTO traces (scanned_at, {', '.join(row)}) VALUES (:now, :{', :'.join(row)}) "
            f"ON CONFLICT (id) DO UPDATE SET {', '.join(f'{column} = :{column}' for column in row)} RETURNING key",
            row | {"now": stamp(datetime.now(UTC))},
        ).fetchall()
        self._database.execute("INSERT OR REPLACE INTO bodies VALUES (?, ?)", (key, self._packer.pack(trace)))
        return int(key)
