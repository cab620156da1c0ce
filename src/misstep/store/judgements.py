"""Judges' proposals. They are kept apart from people's labels, so that one can never pass for the other."""

import sqlite3
from collections.abc import Iterable, Sequence

from misstep.core.judgement import Judgement
from misstep.store.analysis import AnalysisStore
from misstep.store.database import transaction
from misstep.store.records import Packer
from misstep.store.scoping import as_array


class JudgementStore:
    def __init__(self, database: sqlite3.Connection, analysis: AnalysisStore) -> None:
        self._database, self._analysis, self._packer = database, analysis, Packer()

    def put(self, judgements: Iterable[Judgement], *, mode: str | None = None) -> None:
        """Each replaces its judge's last on that trace and subject. With a `mode`, they say who belongs in it."""
        with transaction(self._database):
            for each in judgements:
                subject = ("mode", mode) if mode else ("question", each.question) if each.question else ("verdict", "")
                # A judge that fails today has not taken back what it said before.
                conflict = "IGNORE" if each.status == "not_assessed" else "REPLACE"
                rows = self._database.execute(
                    f"INSERT OR {conflict} INTO judgements "
                    "SELECT key, conversation, ?, ?, ?, ?, ? FROM traces WHERE id = ? RETURNING trace",
                    (*subject, each.by, each.status, self._packer.pack(each), each.id),
                )
                for (key,) in rows.fetchall():
                    self._analysis.restate(key)

    def verdicts(self, keys: Sequence[int], question: str | None = None) -> list[Judgement]:
        """Each single judge's, on the traces as they now stand."""
        rows = self._database.execute(
            "SELECT body FROM judgements AS j JOIN traces AS t ON trace = key AND j.conversation = t.conversation "
            "WHERE about = ? AND subject = ? AND key IN (SELECT value FROM json_each(?)) ORDER BY j.rowid",
            ("question" if question else "verdict", question or "", as_array(keys)),
        )
        return [each for (body,) in rows if not (each := self._packer.unpack(body, Judgement)).votes]
