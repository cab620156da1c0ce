"""What each trace shows by itself, and what was concluded once it had been set beside the others."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, starmap
from operator import itemgetter
from typing import NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from misstep.baseline import Dimensions, Examined, GroupStore, Signs
from misstep.core.errors import StoreError
from misstep.core.finding import Assessment
from misstep.core.settings import Settings
from misstep.facts.view import Facts
from misstep.modes.judgement import Judgement
from misstep.modes.opinions import with_opinions, without_opinions
from misstep.modes.people import with_people
from misstep.modes.tables.people import PeopleTables
from misstep.modes.tables.summaries import SummaryStore
from misstep.store import BODIES, FORGOTTEN, STORED, Packer, Stored, Tables, TraceStore, as_array

T = TypeVar("T")


_RUNS_PER_BATCH = 200
_MOST_OF_A_TASK_AT_ONCE = 1000
_LISTED = "SELECT value FROM json_each(?)"


class Findings(Struct):
    assessment: Assessment
    dimensions: Dimensions | None
    signs: Signs | None
    examination: bytes


def findings_of(examined: Examined, packer: Packer) -> Findings:
    packed = packer.pack(replace(examined, dimensions=None, signs=None))
    return Findings(examined.assessment, examined.dimensions, examined.signs, packed)


class Examination(NamedTuple):
    """Still packed. Its agent and its siblings are kept beside it, since other runs can change them."""

    body: bytes
    agent: str | None
    task: str | None

    def unpacked(self, packer: Packer) -> Examined:
        run = packer.unpack(self.body, Examined)
        run.assessment.agent_id = self.agent or ""
        run.assessment.siblings = run.assessment.siblings and (self.task or run.assessment.siblings)
        return run


class Lot(NamedTuple):
    """Runs of one agent to conclude, still packed, so that another process can take them."""

    agent: str
    runs: list[tuple[int, Examination, Stored]]
    """Each one's key, examination and trace."""
    beside: list[Examination]
    """More of their siblings."""


class AnalysisStore(Tables):
    def __init__(self, store: TraceStore, people: PeopleTables, summaries: SummaryStore, groups: GroupStore) -> None:
        super().__init__(store)
        self._people, self._summaries = people, summaries
        self._groups = groups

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
        """Within a transaction."""
        for key, each in examined:
            self._put_examination(key, findings_of(each, self._packer))
            self._conclude(key, each.assessment)
            self._database.execute("INSERT OR IGNORE INTO unconcluded VALUES (?, 0)", (key,))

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

    def lots(self, keys: Sequence[int], agents: Collection[str], panel: int) -> Iterator[Lot]:
        """These runs and these agents', a few at a time, with the first `panel` runs of each of their tasks at hand."""
        rows = self._database.execute(
            "SELECT g.agent, g.task, key FROM groups AS g JOIN traces ON trace = key WHERE g.task NOT NULL "
            f"AND (trace IN ({_LISTED}) OR g.agent IN ({_LISTED})) ORDER BY 1, 2, graded DESC, conversation, id",
            (as_array(keys), as_array(list(agents))),
        )
        planned: list[tuple[str, list[int], list[int]]] = []
        for (agent, name), task in groupby(rows, key=itemgetter(0, 1)):
            own = [key for *_, key in task]
            first = own[:panel] if agent in agents else self._first_of(name, panel)
            for start in range(0, len(own), _MOST_OF_A_TASK_AT_ONCE):
                if not planned or planned[-1][0] != agent or len(planned[-1][1]) >= _RUNS_PER_BATCH:
                    planned.append((agent, [], []))
                planned[-1][1].extend(some := own[start : start + _MOST_OF_A_TASK_AT_ONCE])
                planned[-1][2].extend(set(first).difference(some))
        return starmap(self._lot, planned)

    def restate(self, key: int) -> None:
        """Within a transaction, once a judge or a person has said something new of the trace."""
        self._conclude(key, without_opinions(self.assessment(key)))

    def assessment(self, key: int) -> Assessment:
        return self._record("assessments", key, Assessment)

    def sample(self, agent: str, most: int, most_of_a_task: int) -> list[int]:
        """Whole tasks, the graded or labelled first. Beyond that the order is by digest: arbitrary and repeatable."""
        query = """
            SELECT trace FROM (
                SELECT g.trace, g.task,
                    max(graded OR verdict IS NOT NULL) OVER (PARTITION BY g.task) AS any_graded,
                    min(conversation || id) OVER (PARTITION BY g.task) AS lot,
                    row_number() OVER (PARTITION BY g.task ORDER BY graded DESC, conversation, id) AS place
                FROM groups AS g JOIN traces ON g.trace = key JOIN summaries AS s ON s.trace = key
                WHERE g.agent = ? AND g.task NOT NULL AND NOT generated
            ) WHERE place <= ? ORDER BY any_graded DESC, lot, place LIMIT ?
        """
        return [key for (key,) in self._database.execute(query, (agent, most_of_a_task, most))]

    def batches(self, keys: Sequence[int] | None = None) -> Iterator[dict[int, Examined]]:
        """The examinations of these runs or of all, by key."""
        keys = [key for (key,) in self._database.execute("SELECT key FROM traces")] if keys is None else keys
        return (self.examinations(keys[at : at + _RUNS_PER_BATCH]) for at in range(0, len(keys), _RUNS_PER_BATCH))

    def examinations(self, keys: Sequence[int]) -> dict[int, Examined]:
        """Another process may have forgotten some of them."""
        return {key: each.unpacked(self._packer) for key, each in self._packed_examinations(keys).items()}

    def _packed_examinations(self, keys: Sequence[int]) -> dict[int, Examination]:
        runs = "json_each(?) CROSS JOIN examinations ON examinations.trace = value JOIN groups USING (trace)"
        rows = self._database.execute(f"SELECT trace, body, agent, task FROM {runs}", (as_array(keys),))
        return {key: Examination(*rest) for key, *rest in rows}

    def _first_of(self, task: str, most: int) -> list[int]:
        query = (
            "SELECT key FROM groups JOIN traces ON trace = key WHERE groups.task = ? "
            "ORDER BY graded DESC, conversation, id LIMIT ?"
        )
        return [key for (key,) in self._database.execute(query, (task, most))]

    def _lot(self, agent: str, own: Sequence[int], beside: Sequence[int]) -> Lot:
        examined = self._packed_examinations(own)
        rows = self._database.execute(f"SELECT key, {STORED} FROM {BODIES} WHERE key IN ({_LISTED})", (as_array(own),))
        runs = [(key, examined[key], Stored(*rest)) for key, *rest in rows if key in examined]
        return Lot(agent, runs, list(self._packed_examinations(sorted(set(beside).difference(own))).values()))

    def _put_examination(self, key: int, findings: Findings) -> None:
        self._database.execute("INSERT OR REPLACE INTO examinations VALUES (?, ?)", (key, findings.examination))
        if findings.dimensions:
            self._summaries.put_dimensions(key, findings.dimensions)
        if findings.signs:
            self._groups.put(key, findings.signs, is_graded=bool(findings.assessment.outcome))

    def _record(self, table: str, key: int, kind: type[T]) -> T:
        if not (row := self._database.execute(f"SELECT body FROM {table} WHERE trace = ?", (key,)).fetchone()):
            raise StoreError(FORGOTTEN)
        return self._packer.unpack(row[0], kind)

    def _facts(self, key: int) -> Facts:
        return Facts(self._store.shown(key), Settings())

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
        labels = self._store.with_notes_masked(self._people.current(key))
        assessment = self._with_opinions(key, assessment)
        is_of_the_test = partial(self._people.is_of_the_test, but_for=key)
        self._write(key, with_people(assessment, labels, curation, splits, lambda: self._facts(key), is_of_the_test))

    def _write(self, key: int, assessment: Assessment) -> None:
        change = "UPDATE assessments SET body = :body WHERE trace = :key AND body != :body"
        if self._database.execute(change, {"key": key, "body": self._packer.pack(assessment)}).rowcount:
            self._summaries.put(key, assessment)
