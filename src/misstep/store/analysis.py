"""What each trace shows by itself, and what was concluded once it had been set beside the others."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import TypeVar

from msgspec.structs import replace

from misstep.core.errors import StoreError
from misstep.core.finding import Assessment
from misstep.core.judgement import Judgement
from misstep.core.settings import Settings
from misstep.core.sketch import Examined
from misstep.core.trace import Trace
from misstep.facts import Facts
from misstep.facts.opinions import with_opinions, without_opinions
from misstep.facts.people import with_people
from misstep.facts.portrait import portrait_of
from misstep.store.database import transaction
from misstep.store.people import PeopleTables
from misstep.store.records import Packer
from misstep.store.summaries import SummaryStore

T = TypeVar("T")

_RUNS_PER_BATCH = 200


class AnalysisStore:
    def __init__(self, database: sqlite3.Connection, people: PeopleTables, summaries: SummaryStore) -> None:
        self._database, self._packer, self._people, self._summaries = database, Packer(), people, summaries

    def put(self, key: int, examined: Examined, checked_with: str | None = None, *, is_live: bool = False) -> None:
        """Within a transaction. Its assessment serves until the runs have been compared.

        A live run waits to be concluded by itself. Any other means concluding them all again.
        """
        assessment = examined.assessment
        row = (
            key,
            assessment.siblings or f"run {assessment.id}",
            bool(assessment.outcome),
            self._packer.pack(replace(examined, portrait=None)),
        )
        if examined.portrait:
            self._summaries.put_portrait(key, examined.portrait)
        self._database.execute("INSERT OR REPLACE INTO examinations VALUES (?, ?, ?, ?)", row)
        if checked_with:
            self._database.execute("INSERT OR REPLACE INTO assessments VALUES (?, ?, x'')", (key, checked_with))
        self._conclude(key, assessment)
        if is_live:
            self._database.execute("INSERT OR IGNORE INTO unconcluded VALUES (?)", (key,))
        else:
            self.unsettle()

    def unsettle(self) -> None:
        self._database.execute("UPDATE revisions SET examined = examined + 1")

    def amend(self, examined: Iterable[tuple[int, Examined]]) -> None:
        with transaction(self._database):
            for key, each in examined:
                self.put(key, each)

    def conclude(self, assessments: Iterable[tuple[int, Assessment]]) -> list[int]:
        """Within a transaction. Gives the keys, less those of runs that have since grown or been forgotten."""
        current = "SELECT 1 FROM traces WHERE key = ? AND id = ? AND conversation = ?"
        keys = []
        for key, assessment in assessments:
            if self._database.execute(current, (key, assessment.id, assessment.digest)).fetchone():
                self._conclude(key, assessment)
                keys.append(key)
        return keys

    def unconcluded(self, most: int) -> dict[int, Examined]:
        rows = self._database.execute("SELECT trace FROM unconcluded LIMIT ?", (most,)).fetchall()
        return self._examinations([key for (key,) in rows])

    def mark_concluded(self, keys: Sequence[int]) -> None:
        self._database.executemany("DELETE FROM unconcluded WHERE trace = ?", [(key,) for key in keys])

    def beside(self, tasks: Iterable[str], most_of_a_task: int) -> dict[int, Examined]:
        """Some runs of each task, the graded first."""
        query = "SELECT trace FROM examinations WHERE task = ? ORDER BY graded DESC LIMIT ?"
        found = [key for task in tasks for (key,) in self._database.execute(query, (task, most_of_a_task)).fetchall()]
        return self._examinations(found)

    def restate(self, key: int) -> None:
        """Within a transaction, once a judge or a person has said something new of the trace."""
        self._conclude(key, without_opinions(self.assessment(key)))

    def summarise_older_runs(self) -> None:
        """Those that were stored before there were summaries."""
        if not self._database.execute("SELECT 1 FROM unsummarised").fetchone():
            return
        with transaction(self._database):
            for (key,) in self._database.execute("DELETE FROM unsummarised RETURNING trace").fetchall():
                self._summaries.put_portrait(key, portrait_of(self._facts(key)))
                self.restate(key)
                self._summaries.put(key, self.assessment(key))

    def trace(self, key: int) -> Trace:
        return self._record("bodies", key, Trace)

    def assessment(self, key: int) -> Assessment:
        return self._record("assessments", key, Assessment)

    def examination(self, key: int) -> Examined:
        return self._record("examinations", key, Examined)

    def unexamined(self) -> list[int]:
        query = "SELECT key FROM traces WHERE key NOT IN (SELECT trace FROM examinations)"
        return [key for (key,) in self._database.execute(query)]

    def sample(self, most: int, most_of_a_task: int) -> list[Examined]:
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
        return list(self._examinations([key for (key,) in rows]).values())

    def batches(self) -> Iterator[dict[int, Examined]]:
        """Every examination by its trace's key, with no task split between two batches."""
        rows = self._database.execute("SELECT task, trace FROM examinations ORDER BY task").fetchall()
        keys: list[int] = []
        for _, task in groupby(rows, key=itemgetter(0)):
            keys += (key for _, key in task)
            if len(keys) >= _RUNS_PER_BATCH:
                yield self._examinations(keys)
                keys = []
        if keys:
            yield self._examinations(keys)

    def pending_revision(self) -> int | None:
        """None where the conclusions take in everything that has been examined."""
        examined, concluded = self._database.execute("SELECT examined, concluded FROM revisions").fetchone()
        return None if examined == concluded else int(examined)

    def labels_learned(self) -> int:
        """The count of changes to the labels that the risks take in."""
        return int(self._database.execute("SELECT taught FROM revisions").fetchone()[0])

    def settle(self, revision: int | None, labels_learned: int) -> None:
        change = "UPDATE revisions SET concluded = coalesce(?, concluded), taught = ?"
        self._database.execute(change, (revision, labels_learned))

    def _record(self, table: str, key: int, kind: type[T]) -> T:
        if not (row := self._database.execute(f"SELECT body FROM {table} WHERE trace = ?", (key,)).fetchone()):
            raise StoreError("a run was forgotten while it was being read. Try again.")
        return self._packer.unpack(row[0], kind)

    def _facts(self, key: int) -> Facts:
        return Facts(self.trace(key), Settings())

    def _examinations(self, keys: Sequence[int]) -> dict[int, Examined]:
        """Another process may have forgotten some of them."""
        query = "SELECT body FROM examinations WHERE trace = ?"
        rows = ((key, self._database.execute(query, (key,)).fetchone()) for key in keys)
        return {key: self._packer.unpack(row[0], Examined) for key, row in rows if row}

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
            self._with_opinions(key, assessment), self._people.current(key), curation, splits, lambda: self._facts(key)
        )
        change = "UPDATE assessments SET body = :body WHERE trace = :key AND body != :body"
        if self._database.execute(change, {"key": key, "body": self._packer.pack(assessment)}).rowcount:
            self._summaries.put(key, assessment)
