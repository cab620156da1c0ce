"""What each trace shows by itself, and what was concluded once it had been set beside the others."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from misstep.core.finding import Assessment
from misstep.core.judgement import Judgement
from misstep.core.sketch import Examined
from misstep.facts.opinions import with_opinions, without_opinions
from misstep.store.database import transaction
from misstep.store.records import Packer

_RUNS_PER_BATCH = 200


class AnalysisStore:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._packer = database, Packer()

    def put(self, key: int, examined: Examined, checked_with: str | None = None) -> None:
        """Within a transaction. Its assessment serves until the runs have been compared."""
        assessment = examined.assessment
        row = (
            key,
            assessment.siblings or f"run {assessment.id}",
            bool(assessment.outcome),
            self._packer.pack(examined),
        )
        self._database.execute("INSERT OR REPLACE INTO examinations VALUES (?, ?, ?, ?)", row)
        if checked_with:
            self._database.execute("INSERT OR REPLACE INTO assessments VALUES (?, ?, x'')", (key, checked_with))
        self._conclude(key, assessment)
        self._database.execute("UPDATE revisions SET examined = examined + 1")

    def amend(self, examined: Iterable[tuple[int, Examined]]) -> None:
        with transaction(self._database):
            for key, each in examined:
                self.put(key, each)

    def conclude(self, assessments: Iterable[tuple[int, Assessment]]) -> None:
        with transaction(self._database):
            for key, assessment in assessments:
                self._conclude(key, assessment)

    def restate(self, key: int) -> None:
        """Within a transaction, once a judge has said something new of the trace."""
        self._conclude(key, without_opinions(self.assessment(key)))

    def assessment(self, key: int) -> Assessment:
        (body,) = self._database.execute("SELECT body FROM assessments WHERE trace = ?", (key,)).fetchone()
        return self._packer.unpack(body, Assessment)

    def examination(self, key: int) -> Examined:
        (body,) = self._database.execute("SELECT body FROM examinations WHERE trace = ?", (key,)).fetchone()
        return self._packer.unpack(body, Examined)

    def unexamined(self) -> list[int]:
        query = "SELECT key FROM traces WHERE key NOT IN (SELECT trace FROM examinations)"
        return [key for (key,) in self._database.execute(query)]

    def sample(self, most: int, most_of_a_task: int) -> list[Examined]:
        """Whole tasks, the graded ones first. Their keys are digests, so the order is arbitrary and repeatable."""
        query = """
            SELECT trace FROM (
                SELECT trace, e.task, max(graded) OVER (PARTITION BY e.task) AS any_graded,
                    min(conversation) OVER (PARTITION BY e.task) AS lot,
                    row_number() OVER (PARTITION BY e.task ORDER BY graded DESC, conversation, id) AS place
                FROM examinations AS e JOIN traces ON trace = key
            ) WHERE place <= ? ORDER BY any_graded DESC, lot, task, place LIMIT ?
        """
        return [self.examination(key) for (key,) in self._database.execute(query, (most_of_a_task, most)).fetchall()]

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

    def settle(self, revision: int) -> None:
        self._database.execute("UPDATE revisions SET concluded = ?", (revision,))

    def _examinations(self, keys: Sequence[int]) -> dict[int, Examined]:
        return {key: self.examination(key) for key in keys}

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
        assessment = self._with_opinions(key, assessment)
        change = "UPDATE assessments SET body = :body WHERE trace = :key AND body != :body"
        if not self._database.execute(change, {"key": key, "body": self._packer.pack(assessment)}).rowcount:
            return
        self._database.execute("DELETE FROM causes WHERE trace = ?", (key,))
        self._database.executemany(
            "INSERT INTO causes VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET critical = critical OR excluded.critical",
            [(key, diagnosis.cause, diagnosis.critical) for diagnosis in assessment.causes],
        )
