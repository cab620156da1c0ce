"""Store packed runs in the order of the input, and keep count of what a scan has read."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from misstep.core.mode import Problem
from misstep.core.notices import ScoreNotes, SessionNotes
from misstep.formats import ReadOptions
from misstep.formats.reading import derived_id
from misstep.store import Change, Terms, TraceStore, connect
from misstep.store.readings import Notes, Reading
from misstep.workflows.examiner import Examiner
from misstep.workflows.ingest.packing import Packed


class Ledger:
    """The store is made only once there is a run for it, so that input with none leaves nothing behind."""

    def __init__(
        self,
        store: Path | None,
        examiner: Examiner,
        tag: str | None,
        open_store: ExitStack,
        on_progress: Callable[[int], None],
    ) -> None:
        self._path, self._examiner, self._tag = store, examiner, tag
        self._open_store, self._on_progress = open_store, on_progress
        self.existing = self._open() if store and store.exists() else None
        self._held = self.existing
        self.changes: dict[int, Change] = {}
        self.problems: list[Problem] = []
        self.files: set[str] = set()
        self._copies: Counter[str] = Counter()
        self._so_far: dict[str | None, Notes] = defaultdict(Notes)
        """By file, and under None for all that were read together."""
        self._altered: set[int] = set()
        self._read = 0

    @property
    def held(self) -> TraceStore:
        self._held = self._held or self._open()
        return self._held

    @property
    def is_open(self) -> bool:
        return self._held is not None

    def recall(self, place: str, stamp: str) -> Reading | None:
        return self.existing.readings.find(place, stamp) if self.existing else None

    def take_again(self, name: str | None, reading: Reading) -> bool:
        """False where what came before it has altered its runs, or added their likes so that they need other ids."""
        if not self._altered.isdisjoint(reading.keys):
            return False
        firsts = dict(reversed(reading.notes.copies))
        if any(self._copies[alike] + 1 != copy for alike, copy in firsts.items()):
            return False
        self._copies.update(alike for alike, _ in reading.notes.copies)
        self.held.writer.tag(reading.keys, self._tag)
        self._count((key, "known") for key in reading.keys)
        self.note(name, reading.notes)
        return True

    def take_part(self, name: str, packed: Packed, place: str, stamp: str | None) -> None:
        """Within a transaction, as `take_again` and `take` are."""
        before = self._so_far[name]
        for index, parcel in enumerate(packed.parcels):
            if (source := parcel.head.source) and index not in packed.restored:
                source.record, source.line = source.record + before.records, source.line + before.lines
        problems = [replace(each, line=each.line and each.line + before.lines) for each in packed.problems]
        notes = Notes(packed.lines, len(packed.parcels), problems)
        number = self.held.readings.begin(place, stamp) if stamp else None
        keys = self.take(packed, number, notes)
        if number:
            self.held.readings.end(number, len(set(keys)), notes)
        self.note(name, notes)

    def take(self, packed: Packed, reading: int | None, notes: Notes) -> list[int]:
        for index, alike in packed.likenesses.items():
            self._copies[alike] += 1
            notes.copies.append((alike, self._copies[alike]))
            packed.parcels[index].head.id = derived_id(alike, self._copies[alike])
        for parcel in packed.parcels:
            notes.sessions.see(parcel.head.session)
            notes.scores.see(parcel.head)
        terms = Terms(self._examiner, self._examiner.checked_with, self._tag, reading)
        added = [self.held.writer.add(parcel, terms) for parcel in packed.parcels]
        self.files.update(parcel.head.source.file for parcel in packed.parcels if parcel.head.source)
        self._altered.update(key for key, change in added if change in ("updated", "regraded"))
        self._count(added)
        return [key for key, _ in added]

    def note(self, name: str | None, notes: Notes) -> None:
        self.problems += notes.problems
        own = self._so_far[name]
        own.lines, own.records = own.lines + notes.lines, own.records + notes.records
        own.notices += notes.notices
        own.sessions.add(notes.sessions)
        own.scores.add(notes.scores)
        if name:
            own.copies += notes.copies

    def start_again(self, name: str) -> None:
        """The file will be read from its start, and the runs that it has given will be found to be known."""
        if own := self._so_far.pop(name, None):
            self._copies.subtract(alike for alike, _ in own.copies)
            self.problems = [problem for problem in self.problems if problem.file != name]

    def notices(self, options: ReadOptions) -> list[str]:
        if not options.are_per_run:
            return self._so_far[None].notices
        sessions, scores = SessionNotes(), ScoreNotes()
        for notes in self._so_far.values():
            sessions.add(notes.sessions)
            scores.add(notes.scores)
        return [*sessions.notices(), *scores.notices()]

    def _count(self, changes: Iterable[tuple[int, Change]]) -> None:
        for key, change in changes:
            self.changes[key] = change if change == "regraded" else self.changes.get(key, change)
            self._read += 1
        self._on_progress(self._read)

    def _open(self) -> TraceStore:
        held = TraceStore(self._open_store.enter_context(connect(self._path, create=True)), self._examiner.settings)
        held.upkeep.work_in_bulk()
        self._examiner.take_rules(held)
        return held
