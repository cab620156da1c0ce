"""What a cluster's worker does: read its share of the sources, and leave the packed runs in shards."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, Any, NamedTuple
from uuid import uuid4

import msgspec

from misstep.core.code import code_digest
from misstep.core.errors import MisstepError
from misstep.formats import (
    BLOCK_BYTES,
    LARGEST_WHOLE_FILE,
    NotAloneError,
    Remote,
    blocks_of,
    read_traces,
    require_lines,
    selected,
)
from misstep.scanning.ingest.packing import Packed, Packing, Part, batches
from misstep.scanning.readings import Notes

MARKER = "made-by-misstep"
Shard = list[tuple[str, Packed | None]]
"""Parts of files, in order, by name. None for one that must be read with the rest of the input."""


class File(NamedTuple):
    name: str
    root: str
    """The path or the address that the user gave, which says what file system it is on."""
    path: str
    size: int

    def open(self) -> IO[bytes]:
        try:
            opened: IO[bytes] = file_system(self.root)[0].open(self.path, "rb")
        except FileNotFoundError:
            raise MisstepError(f"a worker cannot see {self.name}. Put the input where every worker can.") from None
        return opened


class Stretch(NamedTuple):
    """The lines of a file that begin after `start` and no later than `end`, or all of it."""

    file: File
    start: int = 0
    end: int | None = None


class Receipt(NamedTuple):
    """All that goes back through the scheduler."""

    shards: list[str]
    notes: Notes


def file_system(address: str) -> tuple[Any, str]:
    import fsspec

    if "://" not in address:
        return fsspec.filesystem("file"), address
    with storage_explained(f"cannot use the {address.partition('://')[0]}:// address"):
        found: tuple[Any, str] = fsspec.core.url_to_fs(address)
    return found


@contextmanager
def storage_explained(failure: str, advice: str = "") -> Iterator[None]:
    """Each of fsspec's back ends has errors of its own, such as for missing credentials."""
    try:
        yield
    except Exception as error:
        raise MisstepError(f"{failure}: {str(error).rstrip('.')}. {advice}".rstrip()) from None


def own_code() -> str:
    return code_digest("core", "facts", "checks", "rules", "formats", "store", "voice", "baseline", "modes", "scanning")


class WorkerTask(NamedTuple):
    packing: Packing
    folder: str
    code: str

    def read_apart(self, stretches: Sequence[Stretch]) -> Receipt:
        self._check()
        shards, shard, size = [], Shard(), 0
        for part in (part for stretch in stretches for part in _parts(stretch)):
            shard.append((part.name, self.packing.parts([part])[0]))
            if (size := size + len(part.data)) >= 8 * BLOCK_BYTES:
                shards.append(self._write(shard))
                shard, size = [], 0
        return Receipt([*shards, self._write(shard)] if shard else shards, Notes())

    def read_together(self, files: Sequence[File]) -> Receipt:
        self._check()
        options, notes = self.packing.options, Notes()
        given: list[Any] = [Remote(each.name, each.open) if "://" in each.root else each.path for each in files]
        traces = read_traces(given, notes.problems.append, options, names_them=not options.are_per_run)
        chosen = batches(selected(traces, options, notes.problems.append, notes.notices.append))
        return Receipt([self._write([("", self.packing.traces(msgspec.json.encode(some)))]) for some in chosen], notes)

    def _check(self) -> None:
        if own_code() != self.code:
            raise MisstepError("a worker has another version of misstep. Install the same one on every machine.")
        system, path = file_system(self.folder)
        if not system.exists(f"{path}/{MARKER}"):
            raise MisstepError(f"a worker cannot see {self.folder}. Name a place that all can write to with --shards.")

    def _write(self, shard: Shard) -> str:
        """Under a new name, since a task is run again when its worker dies."""
        system, folder = file_system(self.folder)
        with storage_explained(f"a worker cannot write a shard under {self.folder}"):
            system.pipe_file(path := f"{folder}/{uuid4().hex}", msgspec.msgpack.encode(shard))
        return path


def _parts(stretch: Stretch) -> Iterator[Part]:
    file = stretch.file
    part = partial(Part, file.name, is_whole=False)
    try:
        with file.open() as raw:
            if stretch.end is None and file.size <= LARGEST_WHOLE_FILE:
                yield Part(file.name, raw.read(), is_whole=True)
            else:
                yield from map(part, blocks_of(raw) if stretch.end is None else _lines(raw, stretch.start, stretch.end))
    except (NotAloneError, PermissionError):
        yield part(b"")


def _lines(raw: IO[bytes], start: int, end: int) -> Iterator[bytes]:
    require_lines(raw.read(2**16))
    raw.seek(start)
    position = start + len(raw.readline()) if start else 0
    while position <= end and (block := raw.read(min(BLOCK_BYTES, end - position)) + raw.readline()):
        position += len(block)
        yield block
