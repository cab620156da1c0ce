"""Store packed runs in the order of the input, and keep count of what a scan has read."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from misstep.core.problem import Problem
from misstep.formats import ReadOptions, ScoreNotes, SessionNotes, derived_id, span_formats
from misstep.modes import Store, open_store
from misstep.scanning.examiner import Examiner
from misstep.scanning.ingest.changes import Changes
from misstep.scanning.ingest.packing import Packed
from misstep.scanning.packed import PackedRun, trace_in
from misstep.scanning.readings import Namesake, Notes, Reading, ReadingStore
from misstep.scanning.writing import Change, Terms, Writer
from misstep.store import Packer

Again = Literal["from more", "perhaps from less"]
"""How a run that was put together before has been put together now."""
Memory = dict[str, tuple[str, Notes]]
"""The stamp and the notes of each part that a watch has read, by its place."""


class ScanWriter:
    """The store is made only once there is a run for it, so that input with none leaves nothing behind."""

    def __init__(
        self,
        store: Path | None,
        examiner: Examiner,
        tag: str | None,
        running: ExitStack,
        on_progress: Callable[[int], None],
        watched: Memory | None = None,
    ) -> None:
        """A watch's runs are live. It goes by its own memory, so that runs which are forgotten meanwhile stay so."""
        self._watched = watched
        self._path, self._examiner, self._tag = store, examiner, tag
        self._running, self._on_progress = running, on_progress
        self.existing = self._open() if store and store.exists() else None
        self._held = self.existing
        self.changes = Changes()
        self.problems: list[Problem] = []
        self.files: set[str] = set()
        self._copies: Counter[str] = Counter()
        self._so_far: dict[str | None, Notes] = defaultdict(Notes)
        """By file, and under None for all that were read together."""
        self._altered: set[int] = set()
        self._read = 0

    @property
    def held(self) -> Store:
        self._held = self._held or self._open()
        return self._held

    @property
    def is_open(self) -> bool:
        return self._held is not None

    def recall(self, place: str, stamp: str) -> Reading | None:
        if self._watched and (seen := self._watched.get(place)) and seen[0] == stamp:
            return Reading([], seen[1])
        found = ReadingStore(self.existing).find(place, stamp) if self.existing else None
        if found and self._watched is not None:
            self._watched[place] = stamp, found.notes
        return found

    def latest(self, place: str) -> Reading | None:
        found = ReadingStore(self.existing).latest(place) if self.existing else None
        seen = self._watched and self._watched.get(place)
        return found or (Reading([], seen[1]) if seen else None)

    def begin(self, place: str, stamp: str) -> int:
        return ReadingStore(self.held).begin(place, stamp)

    def end(self, number: int, place: str, stamp: str, runs: int, notes: Notes) -> None:
        ReadingStore(self.held).end(number, runs, notes)
        if self._watched is not None:
            self._watched[place] = stamp, notes

    def leaves_as_they_were(self, keys: Iterable[int], first_copies: Mapping[str, int]) -> bool:
        """False where what came before has altered these runs, or added their likes so that they need other ids."""
        are_next = all(self._copies[alike] + 1 == copy for alike, copy in first_copies.items())
        return are_next and self._altered.isdisjoint(keys)

    def count_again(self, reading: Reading) -> None:
        self._copies.update(alike for alike, _ in reading.notes.copies)
        Writer(self.held).tag(reading.keys, self._tag)
        self._count((key, "known") for key in reading.keys)

    def take_again(self, name: str | None, reading: Reading) -> bool:
        """False if it has to be read again."""
        if not self.leaves_as_they_were(reading.keys, dict(reversed(reading.notes.copies))):
            return False
        self.count_again(reading)
        self.note(name, reading.notes)
        return True

    def take_part(self, name: str, packed: Packed, place: str, stamp: str | None) -> None:
        """Within a transaction, as is all that takes or counts runs."""
        before = self._so_far[name]
        for index, packed_run in enumerate(packed.runs):
            if (source := packed_run.head.source) and index not in packed.restored:
                source.record, source.line = source.record + before.records, source.line + before.lines
        problems = [replace(each, line=each.line and each.line + before.lines) for each in packed.problems]
        notes = Notes(packed.lines, len(packed.runs), problems)
        number = self.begin(place, stamp) if stamp else None
        keys = self.take(packed, number, notes)
        if number and stamp:
            self.end(number, place, stamp, len(set(keys)), notes)
        self.note(name, notes)

    def take(self, packed: Packed, reading: int | None, notes: Notes, *, was_read_before: bool = False) -> list[int]:
        keys = []
        for packed_run, alike in packed.each():
            notes.scores.see(packed_run.head)
            again: Again | None = "perhaps from less" if was_read_before and _is_of_spans(packed_run) else None
            keys.append(self.take_run(packed_run, alike, reading, notes, again))
        return keys

    def take_run(
        self, packed_run: PackedRun, alike: str | None, reading: int | None, notes: Notes, again: Again | None
    ) -> int:
        """`alike` is given for a run with no id."""
        head = packed_run.head
        if alike:
            self._copies[alike] += 1
            notes.copies.append((alike, self._copies[alike]))
            head.id = derived_id(alike, self._copies[alike])
        notes.sessions.see(head.session)
        self.files.update([head.source.file] if head.source else [])
        terms = Terms(self._examiner, self._examiner.checked_with, self._tag, reading, self._watched is not None)
        if not again and self._watched is not None and _is_of_spans(packed_run):
            again = "perhaps from less"
        key, change = self._add_again(packed_run, terms, again) if again else Writer(self.held).add(packed_run, terms)
        if change in ("updated", "regraded"):
            self._altered.add(key)
        self._count([(key, change)])
        return key

    def _add_again(self, packed_run: PackedRun, terms: Terms, again: Again) -> tuple[int, Change]:
        """A late part may change a run anywhere, and it is still the same run."""
        held, format_name = self.held, packed_run.head.source.format if packed_run.head.source else ""
        earlier, is_of_spans = ReadingStore(held).only_run(packed_run.head.id, format_name), _is_of_spans(packed_run)
        if earlier and is_of_spans and again == "perhaps from less" and self._says_less(packed_run, earlier):
            # Some of its spans were in a file that has since been removed.
            ReadingStore(held).assign(earlier.key, terms.reading)
            Writer(held).tag([earlier.key], terms.tag)
            return earlier.key, "known"
        # A session may have been rewound, and then what people said was of another conversation.
        is_same = earlier and (is_of_spans or (earlier.steps <= packed_run.steps and not earlier.is_labelled))
        return Writer(held).add(packed_run, terms, earlier.key if earlier and is_same else None)

    def _says_less(self, packed_run: PackedRun, earlier: Namesake) -> bool:
        if packed_run.content == earlier.content:
            return False
        now, before = trace_in(packed_run, Packer()), self.held.trace(earlier.key)
        starts_later = bool(before.started_at) and (now.started_at or "") > (before.started_at or "")
        return starts_later or packed_run.steps < earlier.steps or sum(now.usage.values()) < sum(before.usage.values())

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
            self.changes.note(key, change)
            self._read += 1
        self._on_progress(self._read)

    def _open(self) -> Store:
        held = self._running.enter_context(open_store(self._path, self._examiner.settings, create=True))
        held.work_in_bulk()
        self._examiner.take_rules(held)
        return held


def _is_of_spans(packed_run: PackedRun) -> bool:
    return packed_run.head.source is not None and packed_run.head.source.format in span_formats()
