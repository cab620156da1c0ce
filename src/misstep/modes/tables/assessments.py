"""Each run's features, and its one assessment."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, TypeVar

from msgspec.structs import astuple, replace

from misstep.baseline import Features, GroupStore
from misstep.core.errors import StoreError
from misstep.core.finding import Assessment, Finding
from misstep.core.settings import Settings
from misstep.facts.view import Facts
from misstep.modes.analysis import PackedAnalysis
from misstep.modes.clearing import Cleared, Likeness, cleared_among, with_dismissals
from misstep.modes.consequences import with_later_failures
from misstep.modes.curation import Curation
from misstep.modes.judgement import Judgement
from misstep.modes.opinions import with_opinions, without_opinions
from misstep.modes.people import with_people
from misstep.modes.tables.people import PeopleTables
from misstep.modes.tables.rows import PackedAssessment
from misstep.modes.tables.summaries import SummaryStore
from misstep.store import BODIES, FORGOTTEN, LISTED, STORED, Packer, Stored, Tables, TraceStore, as_array

T = TypeVar("T")


_RUNS_PER_BATCH = 200
_MOST_OF_A_TASK_AT_ONCE = 1000


class StoredFeatures(NamedTuple):
    """Still packed. The rest is kept beside them, since other runs can change it."""

    body: bytes
    id: str
    agent: str | None
    task: str | None

    def unpacked(self, packer: Packer) -> Features:
        run = packer.unpack(self.body, Features)
        run.id, run.siblings = self.id, run.siblings and (self.task or run.siblings)
        return run


class StoredRun(NamedTuple):
    key: int
    features: StoredFeatures
    assessment: bytes
    trace: Stored


class Batch(NamedTuple):
    """Runs of one agent to conclude, still packed, so that another process can take them."""

    agent: str
    runs: list[StoredRun]
    beside: list[StoredFeatures]
    """More of their siblings."""


class Checked(NamedTuple):
    """A stored run as the checks and rules left it, before it was set beside any other."""

    key: int
    features: Features
    assessment: Assessment
    withheld: list[Finding]
    """What other agents' rules find in it. The run may yet turn out to be theirs."""


class AnalysisStore(Tables):
    def __init__(self, store: TraceStore, people: PeopleTables, summaries: SummaryStore, groups: GroupStore) -> None:
        super().__init__(store)
        self._people, self._summaries = people, summaries
        self._groups = groups
        self._cleared: tuple[int, dict[Likeness, Cleared]] = 0, {}

    def add(self, key: int, analysis: PackedAnalysis, checked_with: str, *, is_live: bool = False) -> None:
        """Within a transaction, for a new run. Its assessment serves until it has been set beside the others."""
        run = analysis.assessment
        run = self._curated(key, run, self._people.curation()) if run.is_diagnosed else run
        self._database.execute("INSERT INTO assessments VALUES (?, ?, ?, NULL)", (key, checked_with, run.body))
        self._summaries.add(key, run)
        self._add_beside(key, analysis, is_live)

    def replace(self, key: int, analysis: PackedAnalysis, checked_with: str, *, is_live: bool = False) -> None:
        """As `add`, for a run that is held."""
        for table in ("features", "dimensions", "unconcluded"):
            self._database.execute(f"DELETE FROM {table} WHERE trace = ?", (key,))
        self._add_beside(key, analysis, is_live)
        self._database.execute("INSERT OR REPLACE INTO assessments VALUES (?, ?, x'', NULL)", (key, checked_with))
        self._conclude(key, analysis.assessment.unpacked(self._packer))

    def _add_beside(self, key: int, analysis: PackedAnalysis, is_live: bool) -> None:
        # Before a statement that may replace a row, SQLite copies each page that it touches. So these only insert.
        execute = self._database.execute
        execute("INSERT INTO features VALUES (?, ?)", (key, analysis.features))
        execute("INSERT INTO dimensions VALUES (?, ?, ?, ?, ?, ?, ?)", (key, *astuple(analysis.dimensions)))
        execute("INSERT INTO unconcluded VALUES (?, ?)", (key, is_live))
        self._groups.put(key, analysis.signs, is_graded=bool(analysis.assessment.outcome))
        execute("UPDATE revisions SET added = added + 1")

    def checked_with(self, key: int) -> str:
        return str(self._database.execute("SELECT checked_with FROM assessments WHERE trace = ?", (key,)).fetchone()[0])

    def amend(self, runs: Iterable[Checked]) -> None:
        """Within a transaction."""
        for key, features, assessment, withheld in runs:
            body, kept = self._packer.pack(features.assessed(assessment)), self._packer.pack(withheld)
            if self._database.execute("UPDATE features SET body = ? WHERE trace = ?", (body, key)).rowcount:
                self._database.execute("UPDATE assessments SET withheld = ? WHERE trace = ?", (kept, key))
                self._conclude(key, assessment)
                self._database.execute("INSERT OR IGNORE INTO unconcluded VALUES (?, 0)", (key,))

    def conclude(self, assessments: Sequence[tuple[int, PackedAssessment]]) -> list[int]:
        """Within a transaction. Gives the keys, less those of runs that have since grown, been regraded or gone."""
        said = (f"EXISTS (SELECT 1 FROM {table} WHERE trace = key)" for table in ("judgements", "labels", "splits"))
        outcome = "SELECT outcome FROM summaries WHERE trace = key"
        query = f"SELECT key, id, conversation, ({outcome}), {' OR '.join(said)} FROM traces WHERE key IN {LISTED}"
        rows = self._database.execute(query, (as_array([key for key, _ in assessments]),))
        is_spoken_of = {row[:-1]: row[-1] for row in rows}
        curation, keys = self._people.curation(), []
        for key, run in assessments:
            if (spoken := is_spoken_of.get((key, run.id, run.conversation, run.outcome))) is None:
                continue
            if spoken:
                self._conclude(key, run.unpacked(self._packer))
            else:
                self._write(key, self._curated(key, run, curation))
            keys.append(key)
        return keys

    def unconcluded(self, *, is_live: bool, most: int = -1) -> Sequence[int]:
        rows = self._database.execute("SELECT trace FROM unconcluded WHERE is_live = ? LIMIT ?", (is_live, most))
        return array("q", (key for (key,) in rows))

    def mark_concluded(self, keys: Sequence[int], *, is_live: bool) -> None:
        change = f"DELETE FROM unconcluded WHERE trace IN {LISTED} AND is_live = ?"
        self._database.execute(change, (as_array(keys), is_live))

    def batches(self, keys: Sequence[int], agents: Collection[str], panel: int) -> Iterator[Batch]:
        """These runs and these agents', a few at a time, with the first `panel` runs of each of their tasks at hand."""
        rows = self._database.execute(
            "SELECT g.agent, g.task, key FROM groups AS g JOIN traces ON trace = key WHERE g.task NOT NULL "
            f"AND (trace IN {LISTED} OR g.agent IN {LISTED}) ORDER BY 1, 2, graded DESC, conversation, id",
            (as_array(keys), as_array(list(agents))),
        )
        # A list of a million keys would take five times the memory.
        planned: list[tuple[str, array[int], array[int]]] = []
        for (agent, name), task in groupby(rows, key=itemgetter(0, 1)):
            own = [key for *_, key in task]
            first = own[:panel] if agent in agents else self._first_of(name, panel)
            for start in range(0, len(own), _MOST_OF_A_TASK_AT_ONCE):
                if not planned or planned[-1][0] != agent or len(planned[-1][1]) >= _RUNS_PER_BATCH:
                    planned.append((agent, array("q"), array("q")))
                planned[-1][1].extend(some := own[start : start + _MOST_OF_A_TASK_AT_ONCE])
                planned[-1][2].extend(set(first).difference(some))
        return (self._batch(agent, list(own), beside) for agent, own, beside in planned)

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
                    min(conversation || id) OVER (PARTITION BY g.task) AS digest,
                    row_number() OVER (PARTITION BY g.task ORDER BY graded DESC, conversation, id) AS place
                FROM groups AS g JOIN traces ON g.trace = key JOIN summaries AS s ON s.trace = key
                WHERE g.agent = ? AND g.task NOT NULL AND NOT generated
            ) WHERE place <= ? ORDER BY any_graded DESC, digest, place LIMIT ?
        """
        return [key for (key,) in self._database.execute(query, (agent, most_of_a_task, most))]

    def checked(self, keys: Sequence[int] | None = None) -> Iterator[list[Checked]]:
        """These runs or all, a few at a time. Their diagnoses are not yet drawn from their own findings alone."""
        keys = [key for (key,) in self._database.execute("SELECT key FROM traces")] if keys is None else keys
        for start in range(0, len(keys), _RUNS_PER_BATCH):
            stored, runs = self.stored_features(some := keys[start : start + _RUNS_PER_BATCH]), []
            query = f"SELECT trace, body, withheld FROM assessments WHERE trace IN {LISTED}"
            for key, body, withheld in self._database.execute(query, (as_array(some),)):
                features, run = stored[key].unpacked(self._packer), self._packer.unpack(body, Assessment)
                run = replace(
                    without_opinions(run), findings=features.own_findings(run), agent_id=stored[key].agent or ""
                )
                runs.append(
                    Checked(key, features, run, self._packer.unpack(withheld, list[Finding]) if withheld else [])
                )
            yield runs

    def stored_features(self, keys: Sequence[int]) -> dict[int, StoredFeatures]:
        """Another process may have forgotten some of them."""
        runs = "json_each(?) CROSS JOIN features ON features.trace = value JOIN groups USING (trace)"
        query = f"SELECT trace, body, t.id, groups.agent, groups.task FROM {runs} JOIN traces AS t ON t.key = trace"
        return {key: StoredFeatures(*rest) for key, *rest in self._database.execute(query, (as_array(keys),))}

    def _first_of(self, task: str, most: int) -> list[int]:
        query = (
            "SELECT key FROM groups JOIN traces ON trace = key WHERE groups.task = ? "
            "ORDER BY graded DESC, conversation, id LIMIT ?"
        )
        return [key for (key,) in self._database.execute(query, (task, most))]

    def _batch(self, agent: str, own: Sequence[int], beside: Sequence[int]) -> Batch:
        features = self.stored_features(own)
        tables = f"{BODIES} JOIN assessments ON assessments.trace = key"
        query = f"SELECT key, assessments.body, {STORED} FROM {tables} WHERE key IN {LISTED}"
        rows = self._database.execute(query, (as_array(own),))
        runs = [StoredRun(key, features[key], body, Stored(*rest)) for key, body, *rest in rows if key in features]
        return Batch(agent, runs, list(self.stored_features(sorted(set(beside).difference(own))).values()))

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
        assessment = with_later_failures(assessment, curation, partial(self._summaries.made_at, key))
        assessment = self._with_opinions(key, assessment)
        is_of_the_test = partial(self._people.is_of_the_test, but_for=key)
        assessment = with_people(assessment, labels, curation, splits, lambda: self._facts(key), is_of_the_test)
        self._write(key, PackedAssessment.of(self._with_dismissals(key, assessment, curation), self._packer))

    def _curated(self, key: int, run: PackedAssessment, curation: Curation) -> PackedAssessment:
        """For a run of which no judge or person has spoken. Only what is known of its modes can change it."""
        if not (run.is_diagnosed and (curation.decisions or curation.proofs or self._cleared_runs())):
            return run
        found = run.unpacked(self._packer)
        curated = with_later_failures(found, curation, partial(self._summaries.made_at, key))
        curated = with_people(curated, [], curation, (), partial(self._facts, key))
        curated = self._with_dismissals(key, curated, curation)
        return run if curated is found else PackedAssessment.of(curated, self._packer)

    def _with_dismissals(self, key: int, run: Assessment, curation: Curation) -> Assessment:
        if run.review or not run.diagnoses:
            return run
        (scanned_at,) = self._database.execute("SELECT scanned_at FROM traces WHERE key = ?", (key,)).fetchone()
        return with_dismissals(run, self._cleared_runs(), curation, scanned_at)

    def _cleared_runs(self) -> dict[Likeness, Cleared]:
        if (changes := self._people.changes()) != self._cleared[0]:
            labelled = as_array(list({label.trace for label in self._people.current()}))
            query = f"SELECT body FROM assessments JOIN traces ON trace = key WHERE id IN {LISTED} AND body != x''"
            bodies = self._database.execute(query, (labelled,))
            self._cleared = changes, cleared_among(self._packer.unpack(body, Assessment) for (body,) in bodies)
        return self._cleared[1]

    def restate_the_dismissed(self) -> None:
        """Within a transaction, once people have said something new of any run or mode."""
        for key in self._summaries.like_a_cleared_run():
            self.restate(key)

    def _write(self, key: int, run: PackedAssessment) -> None:
        change = "UPDATE assessments SET body = :body WHERE trace = :key AND body != :body"
        if self._database.execute(change, {"key": key, "body": run.body}).rowcount:
            self._summaries.replace(key, run)
