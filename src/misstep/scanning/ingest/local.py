"""Read an input on this machine.

Files of whole runs are cut into parts, which workers read at the same time and which are not read again while they
stay the same. All other files are read here, since any of them may hold a piece of another's run. Their runs are then
examined by the workers.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from misstep.core.code import code_digest
from misstep.core.trace import digest
from misstep.formats import (
    BLOCK_BYTES,
    LARGEST_WHOLE_FILE,
    Input,
    NotAloneError,
    blocks_of,
    in_company,
    read_traces,
    selected,
)
from misstep.scanning.ingest.examining import TASKS_WORTH_WORKERS, Examining
from misstep.scanning.ingest.linked import LinkedReading
from misstep.scanning.ingest.packing import Packed, Packing, Part
from misstep.scanning.ingest.sources import Source, sources_of, state_of, whereabouts
from misstep.scanning.ingest.writer import ScanWriter
from misstep.scanning.processes import Workers
from misstep.scanning.readings import Notes, Reading

_FILES_PER_TASK = 200


class _Entry(NamedTuple):
    source: Source
    place: str
    stamp: str | None
    data: bytes = b""
    known: Reading | None = None
    block: int | None = None

    @property
    def part(self) -> Part:
        return Part(self.source.name, self.data, is_whole=self.block is None)


class LocalReading:
    def __init__(
        self,
        writer: ScanWriter,
        packing: Packing,
        workers: Workers,
        store: Path | None,
        on_unscored: Callable[[str], None] | None = None,
    ) -> None:
        self._examining = Examining(packing, workers, on_unscored)
        self._writer, self._packing, self._workers, self._store = writer, packing, workers, store
        self._how = digest(packing.examiner.checked_with, packing.options, code_digest("formats"))
        self._refused: set[str] = set()
        self._cut: dict[Source, list[str]] = {}

    def read(self, given: Input) -> None:
        if (paths := paths_in(given)) is None:
            self._read_as_one(given, None, None)
        else:
            self.read_files(sources_of(paths, self._store), paths)

    def read_files(self, sources: Sequence[Source], paths: Sequence[str]) -> None:
        """`paths` is the input as it was named."""
        options = self._packing.options
        self._writer.files.update(each.name for each in sources)
        self._refused = in_company([each.name for each in sources]) | {s.name for s in sources if s.size is None}
        if options.are_per_run:
            self._read_apart([each for each in sources if each.name not in self._refused])
        if not (rest := [each for each in sources if each.name in self._refused or not options.are_per_run]):
            return
        # A pipe can be read only once. A sample, and which rows of a table match no run, take every run to tell.
        if options.outcomes or options.sample is not None or any(each.size is None for each in rest):
            stamped = [*rest, *sources_of([options.outcomes] if options.outcomes else [], None)]
            states = [(each.name, each.state) for each in stamped]
            stamp = digest(self._how, states) if all(each.state for each in stamped) else None
            self._read_as_one([each.path for each in rest], digest(list(map(whereabouts, paths))), stamp)
        else:
            LinkedReading(rest, self._how, self._writer, self._examining).read()

    def _read_apart(self, sources: Sequence[Source]) -> None:
        tasks = _tasks(entry for source in sources for entry in self._entries(source))
        answers = self._workers.map(self._packing.parts, tasks, worth_starting=TASKS_WORTH_WORKERS, work_in=_unread)
        for task, answer in answers:
            results = iter(answer or ())
            pairs = [(entry, None if entry.known else next(results)) for entry in task]
            if self._writer.is_open or any(packed and packed.runs for _, packed in pairs):
                with self._writer.held.writing():
                    for entry, packed in pairs:
                        self._take(entry, packed)
            else:
                self._refused.update(entry.source.name for entry in task)
        for source, blocks in self._cut.items():
            if source.name not in self._refused and (stamp := source.stamp(self._how)):
                number = self._writer.begin(source.place(), stamp)
                self._writer.end(number, source.place(), stamp, 0, Notes(blocks=blocks))

    def _take(self, entry: _Entry, packed: Packed | None) -> None:
        source, writer = entry.source, self._writer
        if source.name in self._refused:
            writer.start_again(source.name)
            return
        if entry.known:
            if writer.take_again(source.name, entry.known):
                return
            (packed,) = self._packing.parts([entry.part._replace(data=entry.data or _bytes_of(source, entry.block))])
        if packed:
            writer.take_part(source.name, packed, entry.place, entry.stamp)
            return
        self._refused.add(source.name)
        writer.start_again(source.name)

    def _entries(self, source: Source) -> Iterator[_Entry]:
        place, stamp = source.place(), source.stamp(self._how)
        known = self._writer.recall(place, stamp) if stamp else None
        if known and known.notes.company:
            self._refused.add(source.name)
        elif (source.size or 0) <= LARGEST_WHOLE_FILE:
            yield _Entry(source, place, stamp, b"" if known else _bytes_of(source), known)
        else:
            yield from self._known_blocks(source, known.notes.blocks if known else []) or self._blocks(source)

    def _known_blocks(self, source: Source, stamps: Sequence[str]) -> list[_Entry]:
        """All of them or none, for a file that has not changed. It need not even be opened."""
        placed = ((index, source.place(index), stamp) for index, stamp in enumerate(stamps))
        entries = [
            _Entry(source, place, stamp, b"", self._writer.recall(place, stamp), n) for n, place, stamp in placed
        ]
        return entries if all(entry.known for entry in entries) else []

    def _blocks(self, source: Source) -> Iterator[_Entry]:
        """Each is stamped with all the bytes up to its end, since its line numbers depend on them."""
        so_far, stamps = sha256(self._how.encode()), self._cut.setdefault(source, [])
        try:
            with Path(source.path).open("rb") as raw:
                for index, block in enumerate(blocks_of(raw)):
                    if source.name in self._refused:
                        return
                    so_far.update(block)
                    place, stamp = source.place(index), so_far.hexdigest()[:24]
                    stamps.append(stamp)
                    yield _Entry(source, place, stamp, block, self._writer.recall(place, stamp), index)
        except (NotAloneError, OSError):
            yield _Entry(source, "", None)

    def _read_as_one(self, given: Input, place: str | None, stamp: str | None) -> None:
        writer, options, notes = self._writer, self._packing.options, Notes()
        known = writer.recall(place, stamp) if place and stamp else None
        if known and all(state and state == state_of(name) for name, state in known.notes.beside.items()):
            with writer.held.writing():
                if writer.take_again(None, known):
                    return

        def look_beside(name: str) -> None:
            notes.beside.setdefault(name, state_of(name))

        traces = read_traces(
            given, notes.problems.append, options, names_them=not options.are_per_run, on_look_beside=look_beside
        )
        number, keys, was_read = None, set(), bool(place and writer.latest(place))
        for packed in self._examining.packed(selected(traces, options, notes.problems.append, notes.notices.append)):
            with writer.held.writing():
                number = number or (writer.begin(place, stamp) if place and stamp else None)
                keys.update(writer.take(packed, number, notes, was_read_before=was_read))
        if number and place and stamp:
            writer.end(number, place, stamp, len(keys), notes)
        writer.note(None, notes)


def paths_in(given: Input) -> list[str] | None:
    """None unless it is nothing but paths."""
    items: Any = given if isinstance(given, list | tuple) else [given]
    are_paths = items and all(isinstance(item, str | os.PathLike) for item in items)
    return [os.fspath(item) for item in items] if are_paths else None


def _tasks(entries: Iterable[_Entry]) -> Iterator[list[_Entry]]:
    task, size = list[_Entry](), 0
    for entry in entries:
        task.append(entry)
        size += len(entry.data)
        if size >= BLOCK_BYTES or len(task) >= _FILES_PER_TASK:
            yield task
            task, size = [], 0
    if task:
        yield task


def _unread(task: Sequence[_Entry]) -> list[Part]:
    return [entry.part for entry in task if not entry.known]


def _bytes_of(source: Source, block: int | None = None) -> bytes:
    """None at all if it cannot be read, which sends it to the reader that says why."""
    try:
        with Path(source.path).open("rb") as raw:
            return raw.read() if block is None else next(islice(blocks_of(raw), block, None), b"")
    except (NotAloneError, OSError):
        return b""
