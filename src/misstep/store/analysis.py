"""What each trace shows by itself, and what was concluded once it had been set beside the others."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, TypeVar

from misstep.core.errors import StoreError
from misstep.core.finding import Assessment
from misstep.core.judgement import Judgement
from misstep.core.settings import Settings
from misstep.core.sketch import Examined
from misstep.core.trace import Trace
from misstep.facts import Facts
from misstep.facts.opinions import with_opinions, without_opinions
from misstep.facts.people import with_people
from misstep.store.database import transaction
from misstep.store.parcels import Findings, Stored, findings_of
from misstep.store.people import PeopleTables
from misstep.store.records import Packer
from misstep.store.scoping import as_array
from misstep.store.summaries import SummaryStore

T = TypeVar("T")

_RUNS_PER_BATCH = 200
_MOST_OF_A_TASK_AT_ONCE = 1000
_BODIES = "traces JOIN bodies ON bodies.trace = key LEFT JOIN preambles ON digest = preamble"
_STORED = "id, file, format, origin, bodies.body, preambles.body"
_LISTED = "SELECT value FROM json_each(?)"
_FORGOTTEN = "a run was forgotten while it was being read. Try again."


class Lot(NamedTuple):
    """Runs to conclude, still packed, so that another process can take them."""

    runs: list[tuple[int, bytes, Stored]]
    """Each one's key, examination and trace."""
    beside: list[bytes]
    """The examinations of more of their siblings."""


class AnalysisStore:
    def __init__(self, database: sqlite3.Connection, people: PeopleTables, summaries: SummaryStore) -> None:
        self._database, self._packer, self._people, self._summaries = database, Packer(), people, summaries

    def put(
        self, key: int, findings: Findings, checked_with: str, *, is_live: bool = False, is_new: bool = False
    ) -> None:
        """Within a transaction. Its assessment serves until the run has been set beside the others."""
        self._put_examination(key, findings)
        if is_new:
            assessment = with_people(findings.assessment, [], self._people.curation(), (), lambda: self._facts(key))
            row = (key, checked_with, self._packer.pack(assessment))
            self._database.execute("INSERT INTO assessments VALUES (?, ?, ?)", row)
            self._summaries.put(key, assessment, is_new=True)
        else:
            self._database.execute("INSERT OR REPLACE INTO assessments VALUES (?, ?, x'')", (key, checked_with))
            self._conclude(key, findings.assessment)
        self._database.execute("INSERT OR REPLACE INTO unconcluded VALUES (?, ?)", (key, is_live))
        self._database.execute("UPDATE revisions SET added = added + 1")

    def checked_with(self, key: int) -> str:
        return str(self._database.execute("SELECT checked_with FROM assessments WHERE trace = ?", (key,)).fetchone()[0])

    def amend(self, examined: Iterable[tuple[int, Examined]]) -> None:
        with transaction(self._database):
            for key, each in examined:
                self._put_examination(key, findings_of(each, self._packer))
                self._conclude(key, each.assessment)
            self._database.execute("UPDATE revisions SET changed = changed + 1")

    def conclude(self, assessments: Sequence[tuple[int, Assessment]]) -> list[int]:
        """Within a transaction. Gives the keys, less those of runs that have since grown, been regraded or gone."""
        said = (f"EXISTS (SELECT 1 FROM {table} WHERE trace = key)" for table in ("judgements", "labels", "splits"))
        outcome = "SELECT outcome FROM summaries WHERE trace = key"
        query = f"SELECT key, id, conversation, ({outcome}), {' OR '.join(said)} FROM traces WHERE key IN ({_LISTED})"
        rows = self._database.execute(query, (as_array([key for key, _ in assessments]),))
        is_spoken_of = {row[:-1]: row[-1] for row in rows}
        curation, keys = self._people.curation(), []
        for key, run in assessments:
            if (spoken := is_spoken_of.get((key, run.id, run.digest, run.outcome))) is None:
                continue
            if spoken:
                self._conclude(key, run)
            else:
                self._write(key, with_people(run, [], curation, (), partial(self._facts, key)))
            keys.append(key)
        return keys

    def unconcluded(self, *, is_live: bool, most: int = -1) -> list[int]:
        rows = self._database.execute("SELECT trace FROM unconcluded WHERE is_live = ? LIMIT ?", (is_live, most))
        return [key for (key,) in rows]

    def mark_concluded(self, keys: Sequence[int], *, is_live: bool) -> None:
        change = "DELETE FROM unconcluded WHERE trace IN (SELECT value FROM json_each(?)) AND is_live = ?"
        self._database.execute(change, (as_array(keys), is_live))

    def lots(self, keys: Sequence[int] | None, panel: int) -> Iterator[Lot]:
        """These runs or all, a few at a time, with the first `panel` runs of each of their tasks at hand."""
        runs = "SELECT examinations.task, key FROM examinations JOIN traces ON trace = key"
        if keys is None:
            rows = self._database.execute(f"{runs} ORDER BY 1, graded DESC, conversation, id")
        else:
            rows = self._database.execute(
                f"{runs} WHERE key IN (SELECT value FROM json_each(?)) ORDER BY 1", (as_array(keys),)
            )
        planned: list[tuple[list[int], list[int]]] = [([], [])]
        for name, task in groupby(rows, key=itemgetter(0)):
            own = [key for _, key in task]
            first = own[:panel] if keys is None else self._first_of(name, panel)
            for start in range(0, len(own), _MOST_OF_A_TASK_AT_ONCE):
                if len(planned[-1][0]) >= _RUNS_PER_BATCH:
                    planned.append(([], []))
                planned[-1][0].extend(some := own[start : start + _MOST_OF_A_TASK_AT_ONCE])
                planned[-1][1].extend(set(first).difference(some))
        return (self._lot(own, beside) for own, beside in planned if own)

    def restate(self, key: int) -> None:
        """Within a transaction, once a judge or a person has said something new of the trace."""
        self._conclude(key, without_opinions(self.assessment(key)))

    def trace(self, key: int) -> Trace:
        if not (row := self._database.execute(f"SELECT {_STORED} FROM {_BODIES} WHERE key = ?", (key,)).fetchone()):
            raise StoreError(_FORGOTTEN)
        return Stored(*row).trace(self._packer)

    def assessment(self, key: int) -> Assessment:
        return self._record("assessments", key, Assessment)

    def examination(self, key: int) -> Examined:
        return self._record("examinations", key, Examined)

    def sample(self, most: int, most_of_a_task: int) -> list[int]:
        """Whole tasks, the graded or labelled first. Beyond that the order is by digest: arbitrary and repeatable."""
        query = """
            SELECT trace FROM (
                SELECT e.trace, e.task,
                    max(graded OR verdict IS NOT NULL) OVER (PARTITION BY e.task) AS any_graded,
                    min(conversation) OVER (PARTITION BY e.task) AS lot,
                    row_number() OVER (PARTITION BY e.task ORDER BY graded DESC, conversation, id) AS place
                FROM examinations AS e JOIN traces ON e.trace = key JOIN summaries AS s ON s.trace = key
                WHERE NOT generated
            ) WHERE place <= ? ORDER BY any_graded DESC, lot, task, place LIMIT ?
        """
        rows = self._database.execute(query, (most_of_a_task, most)).fetchall()
        return [key for (key,) in rows]

    def batches(self) -> Iterator[dict[int, Examined]]:
        """Every examination, by its trace's key."""
        keys = [key for (key,) in self._database.execute("SELECT key FROM traces")]
        return (self.examinations(keys[at : at + _RUNS_PER_BATCH]) for at in range(0, len(keys), _RUNS_PER_BATCH))

    def examinations(self, keys: Sequence[int]) -> dict[int, Examined]:
        """Another process may have forgotten some of them."""
        return {key: self._packer.unpack(body, Examined) for key, body in self._packed_examinations(keys)}

    def _packed_examinations(self, keys: Sequence[int]) -> list[tuple[int, bytes]]:
        query = "SELECT trace, body FROM json_each(?) CROSS JOIN examinations ON trace = value"
        return self._database.execute(query, (as_array(keys),)).fetchall()

    def _first_of(self, task: str, most: int) -> list[int]:
        query = (
            "SELECT key FROM examinations AS e JOIN traces ON trace = key WHERE e.task = ? "
            "ORDER BY graded DESC, conversation, id LIMIT ?"
        )
        return [key for (key,) in self._database.execute(query, (task, most))]

    def _lot(self, own: Sequence[int], beside: Sequence[int]) -> Lot:
        query = (
            f"SELECT key, e.body, {_STORED} FROM {_BODIES} JOIN examinations AS e ON e.trace = key "
            "WHERE key IN (SELECT value FROM json_each(?))"
        )
        rows = self._database.execute(query, (as_array(own),))
        runs = [(key, examination, Stored(*rest)) for key, examination, *rest in rows]
        return Lot(runs, [body for _, body in self._packed_examinations(sorted(set(beside).difference(own)))])

    def _put_examination(self, key: int, findings: Findings) -> None:
        run = findings.assessment
        row = (key, run.siblings or f"run {run.id}", bool(run.outcome), findings.examination)
        self._database.execute("INSERT OR REPLACE INTO examinations VALUES (?, ?, ?, ?)", row)
        if findings.portrait:
            self._summaries.put_portrait(key, findings.portrait)

    def _record(self, table: str, key: int, kind: type[T]) -> T:
        if not (row := self._database.execute(f"SELECT body FROM {table} WHERE trace = ?", (key,)).fetchone()):
            raise StoreError(_FORGOTTEN)
        return self._packer.unpack(row[0], kind)

    def _facts(self, key: int) -> Facts:
        return Facts(self.trace(key), Settings())

    def _with_opinions(self, key: int, assessment: Assessment) -> Assessment:
        rows = self._database.execute(
            "SELECT about, subject, body FROM judgements WHERE trace = ? AND conversation = ? "
            "AND about != 'question' AND status != 'not_assessed' ORDER BY rowid",
            (key, assessment.digest),
        )
        if not (latest := {(about, subject): self._packer.unpack(body, Judgement) for about, subject, body in rows}):
            return assessment
        return with_opinions(assessment, latest.pop(("verdict", ""), None), list(latest.values()))

    def _conclude(self, key: int, assessment: Assessment) -> None:
        curation = self._people.curation()
        splits = self._people.splits_of(key) if curation.moves else ()
        assessment = with_people(
            self._with_opinions(key, assessment),
            self._people.current(key),
            curation,
            splits,
            lambda: self._facts(key),
            partial(self._people.is_of_the_test, but_for=key),
        )
        self._write(key, assessment)

    def _write(self, key: int, assessment: Assessment) -> None:
        change = "UPDATE assessments SET body = :body WHERE trace = :key AND body != :body"
        if self._database.execute(change, {"key": key, "body": self._packer.pack(assessment)}).rowcount:
            self._summaries.put(key, assessment)
