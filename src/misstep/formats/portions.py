"""Parts of an input that can be read apart from the rest, and so at the same time, or not again."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import IO, NamedTuple

from misstep.core.problem import Problem
from misstep.core.trace import Source, Trace
from misstep.formats import limits
from misstep.formats.dispatch import Dispatcher, NotAloneError
from misstep.formats.files import Files
from misstep.formats.frames import with_frames_as_rows
from misstep.formats.options import ReadOptions
from misstep.formats.reader import Context
from misstep.formats.reading import finished
from misstep.formats.record import Broken, Record
from misstep.formats.records import read_lines, read_records
from misstep.formats.unpacking import READ_ERRORS, decompressed

BLOCK_BYTES = 2**20
LARGEST_WHOLE_FILE = 2**17


class Portion(NamedTuple):
    """Its lines and records are numbered from its own start, and a run with no id has none yet."""

    traces: list[Trace]
    problems: list[Problem]
    lines: int
    restored: set[int]
    """The places of the runs that came with a source, having been converted before."""


def read_block(name: str, data: bytes, options: ReadOptions) -> Portion:
    """Raises NotAloneError, as the others here do, if the file must be read with the rest of the input."""
    return _read(name, read_lines(data), options)._replace(
        lines=len(data.splitlines()) if b"\r" in data else data.count(b"\n")
    )


def read_whole(name: str, data: bytes, options: ReadOptions) -> Portion:
    def records() -> Iterator[Record | Broken]:
        yield from read_records(decompressed(io.BytesIO(data)))

    return _read(name, records(), options)


def blocks_of(raw: IO[bytes]) -> Iterator[bytes]:
    """Whole lines. A file that is added to gives the same blocks again, but for its last."""
    try:
        stream = decompressed(raw)
        require_lines(stream.peek(2**16))
        while block := stream.read(BLOCK_BYTES):
            if len(rest := stream.readline(limits.LARGEST_RECORD - BLOCK_BYTES)) == limits.LARGEST_RECORD - BLOCK_BYTES:
                raise NotAloneError
            yield block + rest
    except READ_ERRORS:
        raise NotAloneError from None


def require_lines(head: bytes) -> None:
    first, ended, _ = head.removeprefix(b"\xef\xbb\xbf").lstrip().partition(b"\n")
    if b"\0" in head or not first.startswith(b'{"') or (ended and not first.rstrip().endswith(b"}")):
        raise NotAloneError


def in_company(names: Sequence[str]) -> set[str]:
    """Those that may look like runs and yet be part of another file's: a trial's raw logs, or a run's sidecar."""
    if any("agent/trajectory" in name for name in names):
        return set(names)
    stems = {name.partition(".json")[0] for name in names if ".json" in name}
    return {name for name in names if name.partition(".json")[0].rpartition(".")[0] in stems and ".jsonl" not in name}


def _read(name: str, records: Iterable[Record | Broken], options: ReadOptions) -> Portion:
    portion = Portion([], [], 0, set())
    report = portion.problems.append
    with closing(Files(report)) as files:
        dispatcher = Dispatcher(Context(files, options, report, name), is_alone=True)
        try:
            for record in with_frames_as_rows(iter(records)):
                for found, format_name in dispatcher.take(record):
                    if trace := finished(found, name, report):
                        portion.restored.update([len(portion.traces)] * bool(trace.source))
                        portion.traces.append(trace)
                        trace.source = trace.source or Source(
                            name, len(portion.traces), found.line, format_name, not trace.id
                        )
            list(dispatcher.finish())
        except READ_ERRORS:
            raise NotAloneError from None
    return portion
